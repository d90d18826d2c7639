"""Columns that give the target away: made from it, or filled in only once it is known.

A column is set aside only for an exact relation. However strong a predictor is, it has noise, and stays in use.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from bann_desktop.data.checks.disguises import AGREEING, on_a_line
from bann_desktop.data.checks.finding import Code, Finding, gives_away, sample_of
from bann_desktop.data.checks.lone_columns import (
    is_named_like_measure,
    is_named_like_rank,
    is_named_like_ratio,
    name_words,
)
from bann_desktop.data.exclusions import count_repeats
from bann_desktop.model.calculated import Definition, needed_definitions
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.arrays import Bools, Floats

_FEWEST_POINTS = 8  # Some curve passes through any fewer.
_LEAST_CORRELATION = 0.85  # Any formula of the target ranks the rows at least this much as the target does.
_CORRELATION_OF_A_RANK = 0.999
_CORRELATION_OF_A_SORTED_FILE = 0.9
_FEWEST_PLACES = 20  # Different values in a column of 1, 2, 3 and so on, before it is taken for a rank.
_FEWEST_IN_ORDER = 100  # Different values in any other column, before its order alone counts.

_FEWEST_EACH = 5  # Rows on each side of a pattern; fewer could agree by chance.
_FEWEST_EACH_FOR_A_CUT = 10  # The best of many cuts agrees by chance more easily.
_MOST_EXCEPTIONS = 0.02  # As a share of the rows on the rarer side.
_PURE = 0.99
_MOST = 0.6
_NEARLY_ALL = 0.95

_MOST_NUMBERED_BANDS = 12
_FEWEST_ROWS_PER_BAND = 20
_WIDEST_GAP = 0.25  # Between two bands, as a share of the narrower.
_MOST_THINNING = 1.4  # How many times further apart the rows may lie at a band's edge than in its middle.

# Every pair is tried, so the work is bounded in both directions.
_MOST_ROWS = 200
_MOST_COLUMNS = 60
_FEWEST_FILLED_ROWS = 16
_TOLERANCE = 0.005  # As a share of the target's value, or of its spread if that is less.


class _Sides(NamedTuple):
    is_usual: Bools  # The row has the commoner of two answers, or the 0 of an amount that is often 0.
    are_the_only_values: bool


def leaks(inputs: Table, target: Target) -> list[Finding]:
    """Also warns of columns that decide the answer, or add up to it, but may do so honestly."""
    rows = sample_of(target.known_rows())
    actual = target.values[rows]
    sides = _sides_of(actual)
    findings, honest_numbers = [], []
    with np.errstate(all="ignore"):
        for column in inputs.take(rows):
            how = _how_it_gives_away(column, actual, sides, target.name)
            if how and not _lays_out_a_series(inputs[column.name], inputs):
                findings.append(gives_away(column.name, target.name, how))
                continue
            if sides is not None and (warning := _deciding_cut(column, sides, target.name)):
                findings.append(warning)
            if column.kind is Kind.NUMBER:
                honest_numbers.append(column)
        return [*findings, *_pairs_that_make(actual, target.name, honest_numbers)]


def _lays_out_a_series(column: Column, table: Table) -> bool:
    """Places of unlike sizes look like bands of the target, and the years of steady growth like its logarithm."""
    times = [
        one for one in table if one.kind is Kind.DATE or name_words(one.name) in (["year"], ["month"], ["quarter"])
    ]
    if column in times:
        return bool(np.all(np.diff(np.sort(column.data)) == 1))
    is_repeated = times and column.kind is Kind.CATEGORY and 3 * count_repeats(Table.of(*times)) > table.rows
    return bool(is_repeated) and not count_repeats(Table.of(*times, column))


def _how_it_gives_away(column: Column, actual: Floats, sides: _Sides | None, target: str) -> str | None:
    if sides is not None and _blanks_tell_side(column, sides):
        return "whether it is blank tells the answer"
    if sides is not None and sides.are_the_only_values:
        return "its value alone tells the answer" if _value_tells_side(column, sides) else None
    # A shop that is shut sells nothing, and is known to be shut. But a rare amount comes with its own count.
    if sides is not None and sides.is_usual.mean() > 0.5:
        if _value_tells_side(column, sides):
            return f'its value alone tells whether "{target}" is 0'
        if _counts_the_cases(column, sides):
            return f'"{target}" is 0 wherever it is 0, and seldom elsewhere'
    filled = ~column.blank
    if filled.sum() < _FEWEST_POINTS or column.kind is Kind.DATE:
        return None
    column, actual = column.take(filled), actual[filled]
    if column.kind is Kind.NUMBER and (how := _how_it_is_calculated(column, actual)):
        return how
    return f'its values are bands of "{target}"' if _holds_bands(column, actual) else None


def _how_it_is_calculated(column: Column, actual: Floats) -> str | None:
    values, distinct_answers = column.values, len(np.unique(actual))
    if min(len(np.unique(values)), distinct_answers) < 3:  # A line passes through any two points.
        return None
    if _is_copy(values, actual):
        return "it is a copy of it"
    if _rank_correlation(values, actual) <= _LEAST_CORRELATION:
        return None
    if on_a_line(actual, values):
        return "it is a fixed share or multiple of it, or the same in other units"
    if distinct_answers < _FEWEST_POINTS:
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
        return _in_same_order(values, actual) or _rank_correlation(values, actual) > _CORRELATION_OF_A_RANK
    distinct = len(np.unique(values))
    counts_places = values.min() == 1 and values.max() <= len(values)
    if counts_places and distinct >= max(_FEWEST_PLACES, len(values) / 2) and not is_named_like_measure(column.name):
        return _in_same_order(values, actual)
    # Any two trends rise together, so in a file that is sorted by the answer, the same order proves nothing.
    is_shuffled = _rank_correlation(np.arange(len(actual), dtype=np.float64), actual) < _CORRELATION_OF_A_SORTED_FILE
    return is_shuffled and distinct >= _FEWEST_IN_ORDER and _in_same_order(values, actual)


def _rank_correlation(values: Floats, others: Floats) -> float:
    """Spearman's, without its sign."""
    return float(abs(np.corrcoef(_middle_ranks(values), _middle_ranks(others))[0, 1]))


def _in_same_order(values: Floats, others: Floats) -> bool:
    """Whether `values` never falls, or never rises, as `others` rises."""
    return any(bool((np.diff(way[np.lexsort((way, others))]) >= 0).all()) for way in (values, -values))


def _middle_ranks(values: Floats) -> Floats:
    """Values that tie share the middle of their places."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes], dtype=np.float64)


def _sides_of(actual: Floats) -> _Sides | None:
    values, counts = np.unique(actual, return_counts=True)
    commonest, is_two_valued = values[counts.argmax()], len(values) == 2
    return _Sides(actual == commonest, is_two_valued) if is_two_valued or commonest == 0 else None


def _blanks_tell_side(column: Column, sides: _Sides) -> bool:
    """Whether a blank, or else a filled cell, nearly always means one side, and marks most of that side's rows."""
    blank, rarer = column.blank, sides.is_usual if sides.is_usual.mean() < 0.5 else ~sides.is_usual
    # Any mark tends to fall on the commoner side, so it must catch more of that one.
    for marked, (side, least_caught) in product((blank, ~blank), ((rarer, _MOST), (~rarer, _NEARLY_ALL))):
        both, neither = np.count_nonzero(marked & side), np.count_nonzero(~marked & ~side)
        means_side = both >= _PURE * marked.sum() and both >= least_caught * side.sum()
        others_differ = neither >= _MOST * np.count_nonzero(~marked)
        if means_side and others_differ and min(both, neither) >= _FEWEST_EACH:
            return True
    return False


def _value_tells_side(column: Column, sides: _Sides) -> bool:
    """Whether it is a relabelled copy of a yes/no, or has one value, such as 0, exactly when the answer is no."""
    is_usual, rarer = sides.is_usual, _rows_on_rarer_side(sides.is_usual)
    if rarer < _FEWEST_EACH:
        return False
    _, codes, counts = np.unique(column.data, return_inverse=True, return_counts=True)
    if column.kind is Kind.CATEGORY and len(counts) * _FEWEST_EACH <= len(column):
        usual_counts = np.bincount(codes, weights=is_usual)
        exceptions = np.minimum(usual_counts, counts - usual_counts).sum()
    else:
        has_commonest_value = codes == counts.argmax()
        exceptions = _rows_on_rarer_side(has_commonest_value == is_usual)
    return bool(exceptions <= _MOST_EXCEPTIONS * rarer)


def _counts_the_cases(column: Column, sides: _Sides) -> bool:
    """As the number of claims does beside their cost, although some claims cost nothing."""
    if column.kind is not Kind.NUMBER:
        return False
    has_any, has_amount = column.values != 0, ~sides.is_usual
    both, amounts = np.count_nonzero(has_any & has_amount), np.count_nonzero(has_amount)
    is_needed = amounts - both <= _MOST_EXCEPTIONS * amounts and both >= _FEWEST_EACH_FOR_A_CUT
    return bool(is_needed and has_any.mean() < 0.5 and both >= _MOST * np.count_nonzero(has_any))


def _deciding_cut(column: Column, sides: _Sides, target: str) -> Finding | None:
    """A warning if one cut parts the sides. That may be the true rule, such as a pass mark, so the column stays."""
    filled = ~column.blank
    is_usual = sides.is_usual[filled]
    rarer = _rows_on_rarer_side(is_usual)
    if column.kind is Kind.CATEGORY or rarer < _FEWEST_EACH_FOR_A_CUT or filled.mean() < 0.5:
        return None
    values, codes, counts = np.unique(column.values[filled], return_inverse=True, return_counts=True)
    # Each of these arrays has an entry for the cut just above each value.
    usual_below, rows_below = np.cumsum(np.bincount(codes, weights=is_usual)), np.cumsum(counts)
    wrong_if_usual_is_low = (rows_below - usual_below) + (usual_below[-1] - usual_below)
    wrong = np.minimum(wrong_if_usual_is_low, len(is_usual) - wrong_if_usual_is_low)
    if wrong.min() > _MOST_EXCEPTIONS * rarer:
        return None
    cut = PLAIN.lone_value(float(values[wrong.argmin()]), column.kind)
    decided = f'"{target}"' if sides.are_the_only_values else f'whether "{target}" is 0'
    message = (
        f'Whether "{column.name}" is {"after" if column.kind is Kind.DATE else "over"} {cut} decides {decided} in '
        f"{'nearly ' if wrong.min() else ''}every row. If the one was made from the other, or it is known only "
        "afterwards, do not use it as an input."
    )
    return Finding(column.name, Code.DECIDES, message)


def _rows_on_rarer_side(flags: Bools) -> int:
    return int(min(np.count_nonzero(flags), np.count_nonzero(~flags)))


def _holds_bands(column: Column, actual: Floats) -> bool:
    """Bands meet edge to edge. Groups that merely differ a lot overlap, or leave a gap. The column has no blanks."""
    count = len(np.unique(column.data))
    if count < 2 or len(actual) < _FEWEST_ROWS_PER_BAND * count:
        return False
    if column.kind is not Kind.CATEGORY and count > _MOST_NUMBERED_BANDS:
        return False
    order = np.argsort(actual, kind="stable")
    labels = column.data[order]
    edges = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    if len(edges) != count - 1:  # Some label comes up in two stretches of the target.
        return False
    bands = np.split(actual[order], edges)
    if not all(_meet(low, high) for low, high in pairwise(bands)):
        return False
    if column.kind is Kind.CATEGORY:
        return True
    return bool(np.median([_thinning(low, high) for low, high in pairwise(bands)]) <= _MOST_THINNING)


def _meet(low: Floats, high: Floats) -> bool:
    """Tied rows keep their order in the file, which may be sorted by this column, so a tie proves nothing."""
    return bool(0 < high[0] - low[-1] <= _WIDEST_GAP * min(np.ptp(low), np.ptp(high)))


def _thinning(low: Floats, high: Floats) -> float:
    """A cut goes through the thick of the rows. Two heaps that happen not to overlap meet only with their tails."""
    near = max(min(len(low), len(high)) // 4, 1)  # The rows on each side that count as the edge.
    spacing_at_edge = (high[near - 1] - low[-near]) / (2 * near - 1)
    spacing_in_middle = max(np.ptp(np.quantile(band, [0.25, 0.75])) / (len(band) / 2) for band in (low, high))
    return float(spacing_at_edge / spacing_in_middle)


def _pairs_that_make(actual: Floats, target: str, numbers: Sequence[Column]) -> Iterator[Finding]:
    """Which column came first shows only in a name like "Price per m²". Any other pair gets a warning."""
    rows = np.flatnonzero(actual != 0)
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    actual = actual[rows]
    if len(np.unique(actual)) < _FEWEST_POINTS:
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


def made_from(
    leaking: Collection[str], definitions: Sequence[Definition], target: str, inputs: Collection[str]
) -> Iterator[Finding]:
    """The `inputs` that are worked out from a `leaking` column, directly or through other calculated columns."""
    for name in (definition.name for definition in definitions if definition.name in inputs):
        if source := next((read for read in _read_by(name, definitions) if read in leaking), None):
            yield gives_away(name, target, f'it is worked out from "{source}"')


def sources_of_target(definitions: Sequence[Definition], target: str, inputs: Collection[str]) -> Iterator[Finding]:
    """Of the columns that make a calculated target, only the user knows which can be had beforehand."""
    calculated = {definition.name for definition in definitions}
    sources = [name for name in _read_by(target, definitions) if name not in calculated]
    if not any(name in inputs for name in sources):
        return
    if len(sources) == 1:
        yield gives_away(sources[0], target, f'"{target}" is worked out from it')
    else:
        names = listed(quoted(sources))
        message = f'"{target}" is worked out from {names}. Ignore any that is known only once the answer is.'
        yield Finding(None, Code.ADDS_UP, message)


def _read_by(name: str, definitions: Sequence[Definition]) -> list[str]:
    """Every column that goes into this one, directly or through other calculated columns."""
    return list(dict.fromkeys(read for one in needed_definitions(definitions, [name]) for read in one.reads))
