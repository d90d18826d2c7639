"""A column at a glance: its blanks, the shape of its values, and a line that sums them up."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

MOST_BARS = 16
_TOP_CATEGORIES = 4
_LONGEST_CATEGORY = 30


@dataclass(frozen=True)
class ColumnProfile:
    blanks: int
    bars: tuple[int, ...]  # Rows in each step from lowest to highest, or in each of the commonest categories.
    words: str


def profile(column: Column, style: NumberStyle) -> ColumnProfile:
    return ColumnProfile(int(np.count_nonzero(column.blank)), _bars(column), range_words(column, style))


def range_words(column: Column, style: NumberStyle) -> str:
    """From the lowest value to the highest, or the commonest categories."""
    if column.blank.all():
        return "No values"
    if column.kind is Kind.CATEGORY:
        return _categories(column, style)
    low, high = float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))
    style = style.for_column(column.name)
    if low == high:
        return f"Always {style.value(low, column.kind)}"
    style = style.for_size(max(abs(low), abs(high)))
    ends = (style.value(end, Kind.DATE) if column.kind is Kind.DATE else _short(end, style) for end in (low, high))
    return " to ".join(ends)


def _bars(column: Column) -> tuple[int, ...]:
    if column.kind is Kind.CATEGORY:
        counts = column.level_counts()
        return tuple(counts[_commonest(counts)[:MOST_BARS]].tolist())
    values = column.values[~column.blank]
    if not len(values):
        return ()
    low, high = float(values.min()), float(values.max())
    return (len(values),) if low == high else _histogram(values, low, high)


def _commonest(counts: Ints) -> Ints:
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def _short(number: float, style: NumberStyle) -> str:
    """Every digit before the decimal mark, and few after it."""
    return style.exact(round(number)) if abs(number) >= 10_000 else style.rounded(number, 5)


def _histogram(values: Floats, low: float, high: float) -> tuple[int, ...]:
    """A few whole numbers get a bar each, so that no gaps show where none exist."""
    is_whole = bool((values == np.rint(values)).all())
    span = high / 2 - low / 2  # Halved, so that the widest of ranges does not overflow.
    if is_whole and span < 2**40:
        step = np.ceil((high - low + 1) / MOST_BARS)
        return tuple(np.bincount(((values - low) / step).astype(np.intp)).tolist())
    places = ((values / 2 - low / 2) / (span or 1) * MOST_BARS).astype(np.intp)
    return tuple(np.bincount(np.minimum(places, MOST_BARS - 1)).tolist())


def _categories(column: Column, style: NumberStyle) -> str:
    counts = column.level_counts()
    commonest = _commonest(counts)

    def named(code: int) -> str:
        level = column.levels[code]
        level = level if len(level) <= _LONGEST_CATEGORY else level[: _LONGEST_CATEGORY - 1] + "…"
        return f"{level} ({style.percent(counts[code] / len(column))})" if counts[code] > 1 else level

    top = ", ".join(map(named, commonest[:_TOP_CATEGORIES].tolist()))
    return top if len(commonest) <= _TOP_CATEGORIES else f"{style.exact(len(commonest))} different: {top}, …"
