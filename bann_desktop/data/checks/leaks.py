"""Columns that give the target away: made from it, or filled in only once it is known.

A column is set aside only for an exact relation. However strong a predictor is, it has noise, and stays in use.
"""

import numpy as np

from bann_desktop.data.checks.bands import holds_bands
from bann_desktop.data.checks.column_names import is_named_like_measure, is_named_like_rank
from bann_desktop.data.checks.finding import Finding, gives_away, sample_of
from bann_desktop.data.checks.pairs import pairs_that_make
from bann_desktop.data.checks.relations import AGREEING, FEWEST_POINTS, in_same_order, on_a_line, rank_correlation
from bann_desktop.data.checks.two_sides import Sides, blanks_tell_side, deciding_cut, sides_of, value_tells_side
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats

_LEAST_CORRELATION = 0.85  # Any formula of the target ranks the rows at least this much as the target does.
_CORRELATION_OF_A_RANK = 0.999
_CORRELATION_OF_A_SORTED_FILE = 0.9
_FEWEST_PLACES = 20  # Different values in a column of 1, 2, 3 and so on, before it is taken for a rank.
_FEWEST_IN_ORDER = 100  # Different values in any other column, before its order alone counts.


def leaks(inputs: Table, target: Target) -> list[Finding]:
    """Also warns of columns that decide the answer, or add up to it, but may do so honestly."""
    rows = sample_of(target.known_rows())
    actual = target.values[rows]
    sides = sides_of(actual)
    findings, honest_numbers = [], []
    with np.errstate(all="ignore"):
        for column in inputs.take(rows):
            if how := _how_it_gives_away(column, actual, sides, target.name):
                findings.append(gives_away(column.name, target.name, how))
                continue
            if sides is not None and (warning := deciding_cut(column, sides, target.name)):
                findings.append(warning)
            if column.kind is Kind.NUMBER:
                honest_numbers.append(column)
        return [*findings, *pairs_that_make(actual, target.name, honest_numbers)]


def _how_it_gives_away(column: Column, actual: Floats, sides: Sides | None, target: str) -> str | None:
    if sides is not None and blanks_tell_side(column, sides):
        return "whether it is blank tells the answer"
    if sides is not None and sides.are_the_only_values:
        return "its value alone tells the answer" if value_tells_side(column, sides) else None
    filled = ~column.blank
    if filled.sum() < FEWEST_POINTS or column.kind is Kind.DATE:
        return None
    column, actual = column.take(filled), actual[filled]
    if column.kind is Kind.NUMBER and (how := _how_it_is_calculated(column, actual)):
        return how
    return f'its values are bands of "{target}"' if holds_bands(column, actual) else None


def _how_it_is_calculated(column: Column, actual: Floats) -> str | None:
    values, distinct_answers = column.values, len(np.unique(actual))
    if min(len(np.unique(values)), distinct_answers) < 3:  # A line passes through any two points.
        return None
    if _is_copy(values, actual):
        return "it is a copy of it"
    if rank_correlation(values, actual) <= _LEAST_CORRELATION:
        return None
    if on_a_line(actual, values):
        return "it is a fixed share or multiple of it, or the same in other units"
    if distinct_answers < FEWEST_POINTS:
        return None
    for how, made in (
        ("it is its logarithm", np.log(actual)),
        ("it is its logarithm", np.log1p(actual)),
        ("it is its square root", np.sqrt(actual)),
        ("it is its square", np.square(actual)),
        ("it is its inverse", 1 / actual),
    ):
        if on_a_line(made, values):
            return how
    if on_a_line(np.log(values), actual):
        return "the answer is its logarithm"
    return "it puts the rows in the same order, like a rank" if _is_rank(column, actual) else None


def _is_copy(values: Floats, actual: Floats) -> bool:
    """The unusual rows must agree too, since two columns that are nearly always 0 agree without being related."""
    agrees = values == actual
    return bool(agrees.mean() >= AGREEING and agrees[actual != np.median(actual)].mean() >= AGREEING)


def _is_rank(column: Column, actual: Floats) -> bool:
    values = column.values
    if is_named_like_rank(column.name):
        return in_same_order(values, actual) or rank_correlation(values, actual) > _CORRELATION_OF_A_RANK
    distinct = len(np.unique(values))
    counts_places = values.min() == 1 and values.max() <= len(values)
    if counts_places and distinct >= max(_FEWEST_PLACES, len(values) / 2) and not is_named_like_measure(column.name):
        return in_same_order(values, actual)
    # Any two trends rise together, so in a file that is sorted by the answer, the same order proves nothing.
    is_shuffled = rank_correlation(np.arange(len(actual), dtype=np.float64), actual) < _CORRELATION_OF_A_SORTED_FILE
    return is_shuffled and distinct >= _FEWEST_IN_ORDER and in_same_order(values, actual)
