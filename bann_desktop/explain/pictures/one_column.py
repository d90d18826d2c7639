"""The numbers behind the picture of a rule that reads one column."""

from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.model.conditions import Blank, Condition, OneOf
from bann_desktop.model.names import fold
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints

_BINS = 40
_MOST_BARS = 12


@dataclass(frozen=True)
class Contrast:
    """The share of rows that a rule holds for, and the target's mean in and out of them; NaN where there are none."""

    share: float
    inside: float
    outside: float


def contrast(condition: Condition, table: Table, actual: Floats) -> Contrast:
    held = condition.holds(table)
    outside, inside = _means(held.astype(np.intp), actual, 2)[1]
    return Contrast(float(held.mean()), float(inside), float(outside))


def usual_range(values: Floats, *marks: float) -> tuple[float, float]:
    """Takes in the `marks`, and all values but those so far out that they would squeeze the rest into a corner."""
    known = values[~np.isnan(values)]
    if not len(known):
        return min(marks, default=0), max(marks, default=1)
    low, high = np.quantile(known, [0.01, 0.99])
    reach = 0.25 * (high - low) or np.inf
    near = known[(known >= low - reach) & (known <= high + reach)]
    ends = [float(near.min()), float(near.max()), *marks]
    return min(ends), max(ends)


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: Floats
    counts: Ints
    means: Floats  # Of the target.
    unshown: int  # Rows that are blank, or beyond the edges.


def histogram(values: Floats, actual: Floats) -> Histogram:
    low, high = usual_range(values)
    shown = (values >= low) & (values <= high)
    if np.array_equal(values[shown], np.round(values[shown])) and high - low < 1e9:
        # Bins of whole width, or some would hold more possible values than others and the bars would comb.
        width = np.ceil((high - low + 1) / _BINS)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.linspace(low, high if high > low else low + (abs(low) or 1) / 100, _BINS + 1)
    bins = np.clip(np.searchsorted(edges, values[shown]) - 1, 0, len(edges) - 2)
    return Histogram(edges, *_means(bins, actual[shown], len(edges) - 1), len(values) - len(bins))


@dataclass(frozen=True, eq=False)
class Bars:
    """Highest mean last, except that months and weekdays keep their order."""

    names: tuple[str, ...]
    counts: Ints
    means: Floats
    held: Bools
    unshown: int  # Rarer categories that have no bar.


def bars(test: OneOf | Blank, table: Table, actual: Floats) -> Bars:
    if isinstance(test, Blank):
        counts, means = _means(table[test.column].blank.astype(np.intp), actual, 2)
        return Bars(("not blank", "blank"), counts, means, np.array([test.negated, not test.negated]), 0)
    column = table[test.column].part(test.part)
    counts, means = _means(column.codes[~column.blank], actual[~column.blank], len(column.levels))
    named = set(map(fold, test.levels))
    listed = np.array([key in named for key in column.level_codes], dtype=bool)
    present = np.flatnonzero(counts)
    most = max(_MOST_BARS, min(int(listed.sum()) + 3, 2 * _MOST_BARS))
    shown = present[np.lexsort((-counts[present], ~listed[present]))][:most]
    shown = np.sort(shown)[::-1] if test.part else shown[np.argsort(means[shown], kind="stable")]
    names = tuple(column.levels[code] for code in shown)
    return Bars(names, counts[shown], means[shown], listed[shown] != test.negated, len(present) - len(shown))


def with_level_toggled(test: OneOf, level: str) -> OneOf:
    others = tuple(one for one in test.levels if fold(one) != fold(level))
    return replace(test, levels=others if others != test.levels else (*others, level))


def _means(groups: Ints, actual: Floats, count: int) -> tuple[Ints, Floats]:
    counts = np.bincount(groups, minlength=count)
    return counts, np.bincount(groups, actual, count) / np.where(counts, counts, np.nan)
