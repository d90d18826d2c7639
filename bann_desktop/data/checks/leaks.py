"""Columns that give the target away: made from it, or filled in only once it is known.

A column is set aside only for an exact relation. However strong a predictor is, it has noise, and stays in use.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, sample_of, set_aside
from bann_desktop.data.checks.identifiers import name_words
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats

_FEWEST_ROWS = 8
_FEWEST_EACH = 5  # Rows on each side of a yes/no pattern; fewer could agree by chance.
_EXACT = 1e-5  # The share of variance left over that still counts as none.
_ROUNDED = 5e-3  # The most that may be put down to the rounding of a column.
_AGREEING = 0.95  # A few corrected or mistyped rows do not hide a copy.
_PURE = 0.99
_PAIR_ROWS, _PAIR_COLUMNS = 200, 60


def leaks(inputs: Table, target: Target) -> list[Finding]:
    rows = sample_of(target.known_rows())
    actual, columns = target.values[rows], inputs.take(rows).columns
    found = {}
    with np.errstate(all="ignore"):
        for column in columns:
            if how := _relation(column, actual, target):
                found[column.name] = _gives_away(column.name, target, how)
        numbers = [column for column in columns if column.kind is Kind.NUMBER and column.name not in found]
        return [*found.values(), *_pairs(numbers[:_PAIR_COLUMNS], actual, target)]


def _gives_away(name: str, target: Target, how: str) -> Finding:
    return set_aside(name, Code.GIVES_AWAY, f'it gives "{target.name}" away, since {how}')


def _relation(column: Column, actual: Floats, target: Target) -> str | None:
    values, counts = np.unique(actual, return_counts=True)
    usual = actual == values[counts.argmax()]  # The commoner answer, or the 0 of an amount that is often 0.
    if (len(values) == 2 or values[counts.argmax()] == 0) and _marks(column.blank, usual):
        return "whether it is blank tells the answer"
    if len(values) == 2:
        return "its value alone tells the answer" if _tells_answer(column, usual) else None
    filled = ~column.blank
    if filled.sum() < _FEWEST_ROWS or column.kind is Kind.DATE:
        return None
    if column.kind is Kind.CATEGORY:
        return f'its values are bands of "{target.name}"' if _is_banding(column.take(filled), actual[filled]) else None
    return _formula(column.values[filled], actual[filled])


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
    ranked, codes = actual[order], column.codes[order]
    edges = np.flatnonzero(np.diff(codes)) + 1
    if len(edges) == 0 or len(edges) + 1 != len(np.unique(codes)) or len(actual) < 20 * (len(edges) + 1):
        return False
    widths = ranked[np.r_[edges - 1, -1]] - ranked[np.r_[0, edges]]
    gaps = ranked[edges] - ranked[edges - 1]
    # Tied rows keep their order in the file, which may be sorted by this column, so a tie proves nothing.
    return bool((gaps > 0).all() and (gaps <= 0.25 * np.minimum(widths[:-1], widths[1:])).all())


def _formula(values: Floats, actual: Floats) -> str | None:
    if min(len(np.unique(values)), len(np.unique(actual))) < 3:
        return None
    if np.mean(values == actual) >= _AGREEING and _agree_beyond_zero(values == actual, actual):
        return "it is a copy of it"
    if not abs(np.corrcoef(_ranks(values), _ranks(actual))[0, 1]) > 0.85:
        return None
    if _on_a_line(actual, values):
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
        if _on_a_line(made, values):
            return how
    if _on_a_line(np.log(values), actual):
        return "the answer is its logarithm"
    ordered = np.diff(values[np.lexsort((values, actual))])
    shuffled = abs(np.corrcoef(np.arange(len(actual)), _ranks(actual))[0, 1]) < 0.9  # Any two trends rise together.
    if shuffled and len(np.unique(values)) >= 100 and ((ordered >= 0).all() or (ordered <= 0).all()):
        return "it puts the rows in exactly the same order, like a rank"
    return None


def _agree_beyond_zero(agrees: Bools, actual: Floats) -> bool:
    """Two columns that are both nearly always 0 agree without being related."""
    return bool(agrees[actual != np.median(actual)].mean() >= _AGREEING)


def _ranks(values: Floats) -> Floats:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes], dtype=np.float64)


def _on_a_line(cause: Floats, values: Floats) -> bool:
    """Whether `values` is `a + b * cause` in nearly every row, give or take its own rounding."""
    usable = np.isfinite(cause) & np.isfinite(values)
    if usable.mean() < _AGREEING:
        return False
    cause, values = cause[usable], values[usable]
    # Slopes between the two halves of the rows, so that a few wild rows cannot tilt the line.
    order, half = np.argsort(cause), len(cause) // 2
    low, high = order[:half], order[-half:]
    slopes = (values[high] - values[low]) / (cause[high] - cause[low])
    if not np.isfinite(slopes).any():
        return False
    offsets = values - np.median(slopes[np.isfinite(slopes)]) * cause
    kept = np.argsort(np.abs(offsets - np.median(offsets)))[: int(np.ceil(_AGREEING * len(cause)))]
    cause, values = cause[kept] - cause[kept].mean(), values[kept]
    misses = values - values.mean() - cause * (cause @ values) / (cause @ cause)
    spread = np.mean(np.abs(values - np.median(values))) ** 2  # Less swayed by a few giants than the variance.
    left = np.mean(misses**2) / spread
    if len(np.unique(values)) < 3:
        return False
    return bool(left <= _EXACT or (left <= _ROUNDED and np.abs(misses).max() <= 0.6 * _rounding_step(values)))


def _rounding_step(values: Floats) -> float:
    """The largest power of ten of which all the values are multiples."""
    for power in range(9, -10, -1):
        scaled = values / 10.0**power
        if np.abs(scaled).max() >= 1 and np.allclose(scaled, np.rint(scaled), rtol=0, atol=1e-6):
            return 10.0**power
    return 0.0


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
            yield _gives_away(named[0], target, f'"{target.name}" is {how}')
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
        if np.mean((np.abs(made - actual) <= tolerance)[filled]) >= _AGREEING:
            return words.format(*names)
    return None
