"""Columns that give the target away: made from it, or filled in only once it is known.

A column is set aside only for an exact relation. However strong a predictor is, it has noise, and stays in use.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, gives_away, sample_of
from bann_desktop.data.checks.identifiers import RANKINGS, is_named_like_measure, name_words
from bann_desktop.data.checks.relations import AGREEING, in_same_order, on_a_line, ranks
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats

_FEWEST_ROWS = 8
_FEWEST_EACH = 5  # Rows on each side of a yes/no pattern; fewer could agree by chance.
_PURE = 0.99
_MOST_BANDS = 12  # Of a column of numbers.
_THINNING = 1.4
_PAIR_ROWS, _PAIR_COLUMNS = 200, 60


def leaks(inputs: Table, target: Target) -> list[Finding]:
    """Also warns of columns that decide the answer, or add up to it, but may do so honestly."""
    rows = sample_of(target.known_rows())
    actual, columns = target.values[rows], inputs.take(rows).columns
    values, counts = np.unique(actual, return_counts=True)
    commonest = values[counts.argmax()]
    # The commoner of two answers, or the 0 of an amount that is often 0.
    usual = actual == commonest if len(values) == 2 or commonest == 0 else None
    findings, numbers = [], []
    with np.errstate(all="ignore"):
        for column in columns:
            if how := _relation(column, actual, usual, len(values) == 2, target.name):
                findings.append(gives_away(column.name, target.name, how))
                continue
            if usual is not None and column.kind is not Kind.CATEGORY:
                findings += _deciding_cut(column, usual, len(values) == 2, target.name)
            if column.kind is Kind.NUMBER:
                numbers.append(column)
        return [*findings, *_pairs(numbers[:_PAIR_COLUMNS], actual, target)]


def _relation(column: Column, actual: Floats, usual: Bools | None, is_two_valued: bool, target: str) -> str | None:
    if usual is not None and _marks(column.blank, usual):
        return "whether it is blank tells the answer"
    if usual is not None and is_two_valued:
        return "its value alone tells the answer" if _tells_answer(column, usual) else None
    filled = ~column.blank
    if filled.sum() < _FEWEST_ROWS or column.kind is Kind.DATE:
        return None
    column, actual = column.take(filled), actual[filled]
    if column.kind is Kind.NUMBER and (how := _formula(column, actual)):
        return how
    may_be_bands = column.kind is Kind.CATEGORY or len(np.unique(column.data)) <= _MOST_BANDS
    return f'its values are bands of "{target}"' if may_be_bands and _is_banding(column, actual) else None


def _deciding_cut(column: Column, usual: Bools, is_two_valued: bool, target: str) -> Iterator[Finding]:
    """One cut that parts the answers. It may be the true rule, such as a pass mark, so the column stays in use."""
    filled = ~column.blank
    rarer = min(np.count_nonzero(usual[filled]), np.count_nonzero(~usual[filled]))
    if rarer < 2 * _FEWEST_EACH or filled.mean() < 0.5:
        return
    values, codes, counts = np.unique(column.values[filled], return_inverse=True, return_counts=True)
    usual_below, rows_below = np.cumsum(np.bincount(codes, weights=usual[filled])), np.cumsum(counts)
    wrong_if_usual_is_low = (rows_below - usual_below) + (usual_below[-1] - usual_below)
    wrong = np.minimum(wrong_if_usual_is_low, rows_below[-1] - wrong_if_usual_is_low)
    if wrong.min() <= 2 * (1 - _PURE) * rarer:
        cut = PLAIN.lone_value(float(values[wrong.argmin()]), column.kind)
        decided = f'"{target}"' if is_two_valued else f'whether "{target}" is 0'
        message = (
            f'Whether "{column.name}" is {"after" if column.kind is Kind.DATE else "over"} {cut} decides {decided} in '
            f"{'nearly ' if wrong.min() else ''}every row. If the one was made from the other, or it is known only "
            "afterwards, do not use it as an input."
        )
        yield Finding(column.name, Code.DECIDES, message)


def _marks(flag: Bools, answer: Bools) -> bool:
    """Whether one side of `flag` nearly always means one answer, and catches most rows with that answer."""
    rarer = answer if answer.mean() < 0.5 else ~answer
    for side in (flag, ~flag):
        for meaning, caught in ((rarer, 0.6), (~rarer, 0.95)):
            both = np.count_nonzero(side & meaning)
            rest = np.count_nonzero(~side & ~meaning)
            pure = both >= _PURE * side.sum() and both >= caught * meaning.sum()
            if pure and min(both, rest) >= _FEWEST_EACH and rest >= 0.6 * np.count_nonzero(~side):
                return True
    return False


def _tells_answer(column: Column, answer: Bools) -> bool:
    """A relabelled copy of a yes/no, or an amount that has one value, such as 0, exactly when the answer is no."""
    if min(answer.sum(), (~answer).sum()) < _FEWEST_EACH:
        return False
    _, codes, counts = np.unique(column.data, return_inverse=True, return_counts=True)
    yes = np.bincount(codes, weights=answer)
    allowed = 2 * (1 - _PURE) * min(answer.sum(), (~answer).sum())
    if column.kind is Kind.CATEGORY and len(counts) * _FEWEST_EACH <= len(answer):
        return bool(np.minimum(yes, counts - yes).sum() <= allowed)
    wrong = np.count_nonzero((codes == counts.argmax()) != answer)
    return bool(min(wrong, len(answer) - wrong) <= allowed)


def _is_banding(column: Column, actual: Floats) -> bool:
    """Bands meet edge to edge. Groups that merely differ a lot overlap, or leave a gap."""
    order = np.argsort(actual, kind="stable")
    ranked, codes = actual[order], column.data[order].astype(np.float64)
    edges = np.flatnonzero(np.diff(codes)) + 1
    if len(edges) == 0 or len(edges) + 1 != len(np.unique(codes)) or len(actual) < 20 * (len(edges) + 1):
        return False
    widths = ranked[np.r_[edges - 1, -1]] - ranked[np.r_[0, edges]]
    gaps = ranked[edges] - ranked[edges - 1]
    narrower = np.minimum(widths[:-1], widths[1:])
    # Tied rows keep their order in the file, which may be sorted by this column, so a tie proves nothing.
    if not ((gaps > 0).all() and (gaps <= 0.25 * narrower).all()):
        return False
    return column.kind is Kind.CATEGORY or not _thins_out_at_edges(np.split(ranked, edges))


def _thins_out_at_edges(bands: list[Floats]) -> bool:
    """A cut goes through the thick of the rows. Two heaps that happen not to overlap meet only with their tails."""
    thinning = []
    for low, high in pairwise(bands):
        near = max(min(len(low), len(high)) // 4, 1)
        spacing_at_edge = (high[near - 1] - low[-near]) / (2 * near - 1)
        spacing_within = max(np.ptp(np.quantile(band, [0.25, 0.75])) / (len(band) / 2) for band in (low, high))
        thinning.append(spacing_at_edge / spacing_within)
    return bool(np.median(thinning) > _THINNING)


def _formula(column: Column, actual: Floats) -> str | None:
    values = column.values
    if min(len(np.unique(values)), len(np.unique(actual))) < 3:
        return None
    if np.mean(values == actual) >= AGREEING and _agree_beyond_zero(values == actual, actual):
        return "it is a copy of it"
    if not abs(np.corrcoef(ranks(values), ranks(actual))[0, 1]) > 0.85:
        return None
    if on_a_line(actual, values):
        return "it is a fixed share or multiple of it, or the same in other units"
    if len(np.unique(actual)) < _FEWEST_ROWS:  # Some curve passes through any few points.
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


def _is_rank(column: Column, actual: Floats) -> bool:
    values = column.values
    if not RANKINGS.isdisjoint(name_words(column.name)):
        return in_same_order(values, actual) or abs(np.corrcoef(ranks(values), ranks(actual))[0, 1]) > 0.999
    distinct = len(np.unique(values))
    counts_places = values.min() == 1 and values.max() <= len(values) and distinct >= max(20, len(values) / 2)
    if counts_places and not is_named_like_measure(column.name):
        return in_same_order(values, actual)
    # Any two trends rise together, so in a file that is sorted by the answer, the same order proves nothing.
    is_shuffled = abs(np.corrcoef(np.arange(len(actual)), ranks(actual))[0, 1]) < 0.9
    return is_shuffled and distinct >= 100 and in_same_order(values, actual)


def _agree_beyond_zero(agrees: Bools, actual: Floats) -> bool:
    """Two columns that are both nearly always 0 agree without being related."""
    return bool(agrees[actual != np.median(actual)].mean() >= AGREEING)


def _pairs(columns: list[Column], actual: Floats, target: Target) -> Iterator[Finding]:
    """Two columns that make the target between them. Which came first shows only in a name like "Price per m²"."""
    rows = np.flatnonzero(actual != 0)
    rows = rows[:: len(rows) // _PAIR_ROWS + 1]
    actual = actual[rows]
    if len(np.unique(actual)) < _FEWEST_ROWS:
        return
    for first, second in combinations([column.take(rows) for column in columns], 2):
        if (how := _arithmetic(first, second, actual)) is None:
            continue
        named = [c.name for c in (first, second) if set(name_words(target.name)) < set(name_words(c.name))]
        if len(named) == 1 and not {"per", "ratio", "share"}.isdisjoint(name_words(named[0].replace("/", " per "))):
            yield gives_away(named[0], target.name, f'"{target.name}" is {how}')
        else:
            message = (
                f'"{target.name}" is {how}. If either is known only once the answer is, do not use it as an input.'
            )
            yield Finding(None, Code.ADDS_UP, message)


def _arithmetic(first: Column, second: Column, actual: Floats) -> str | None:
    a, b, names = first.values, second.values, (f'"{first.name}"', f'"{second.name}"')
    filled = ~np.isnan(a + b)
    if filled.sum() < 2 * _FEWEST_ROWS:
        return None
    tolerance = 0.005 * np.minimum(np.abs(actual), np.std(actual))
    for made, words in (
        (a + b, "{0} plus {1}"),
        (a - b, "{0} minus {1}"),
        (b - a, "{1} minus {0}"),
        (a * b, "{0} times {1}"),
        (a / b, "{0} divided by {1}"),
        (b / a, "{1} divided by {0}"),
    ):
        if np.mean((np.abs(made - actual) <= tolerance)[filled]) >= AGREEING:
            return words.format(*names)
    return None
