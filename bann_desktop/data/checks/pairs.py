"""Two columns that make the target between them, by one step of arithmetic."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from bann_desktop.data.checks.column_names import is_named_like_ratio, name_words
from bann_desktop.data.checks.finding import Code, Finding, gives_away
from bann_desktop.data.checks.relations import AGREEING, FEWEST_POINTS
from bann_desktop.model.table import Column
from bann_desktop.support.arrays import Floats

# Every pair is tried, so the work is bounded in both directions.
_MOST_ROWS = 200
_MOST_COLUMNS = 60
_FEWEST_FILLED_ROWS = 16
_TOLERANCE = 0.005  # As a share of the target's value, or of its spread if that is less.


def pairs_that_make(actual: Floats, target: str, numbers: Sequence[Column]) -> Iterator[Finding]:
    """Which column came first shows only in a name like "Price per m²". Any other pair gets a warning."""
    rows = np.flatnonzero(actual != 0)
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    actual = actual[rows]
    if len(np.unique(actual)) < FEWEST_POINTS:
        return
    for pair in combinations([column.take(rows) for column in numbers[:_MOST_COLUMNS]], 2):
        if (how := _arithmetic(*pair, actual)) is None:
            continue
        named_after_target = [one.name for one in pair if set(name_words(target)) < set(name_words(one.name))]
        if len(named_after_target) == 1 and is_named_like_ratio(named_after_target[0]):
            yield gives_away(named_after_target[0], target, f'"{target}" is {how}')
        else:
            message = f'"{target}" is {how}. If either is known only once the answer is, do not use it as an input.'
            yield Finding(None, Code.ADDS_UP, message)


def _arithmetic(first: Column, second: Column, actual: Floats) -> str | None:
    a, b = first.values, second.values
    filled = ~np.isnan(a + b)
    if filled.sum() < _FEWEST_FILLED_ROWS:
        return None
    tolerance = _TOLERANCE * np.minimum(np.abs(actual), np.std(actual))
    for made, words in (
        (a + b, '"{a}" plus "{b}"'),
        (a - b, '"{a}" minus "{b}"'),
        (b - a, '"{b}" minus "{a}"'),
        (a * b, '"{a}" times "{b}"'),
        (a / b, '"{a}" divided by "{b}"'),
        (b / a, '"{b}" divided by "{a}"'),
    ):
        if np.mean((np.abs(made - actual) <= tolerance)[filled]) >= AGREEING:
            return words.format(a=first.name, b=second.name)
    return None
