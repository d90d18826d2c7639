"""What there is to say of a table and its set-up before any training: each column's values and its role."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from bann_desktop.data.category_orders import MOST_ORDERED_LEVELS
from bann_desktop.data.checks import Finding
from bann_desktop.data.fold_plans import FoldColumns, fold_columns
from bann_desktop.data.loaded import LoadedTable, unreadable_listing
from bann_desktop.model.dates import date_text
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column, Kind, Table, commonest
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Floats
from bann_desktop.support.progress import SILENT, Progress

MOST_BARS = 16
_TOP_CATEGORIES = 4
_LONGEST_CATEGORY = 30
_DIGITS = 5
_WIDEST_WHOLE_SPAN = 2**40  # Well within what a float counts exactly.


@dataclass(frozen=True)
class ColumnProfile:
    blanks: int
    bars: tuple[int, ...]  # Rows in each step from lowest to highest, or in each of the commonest categories.
    words: str
    level_rows: Mapping[str, int] = field(default_factory=dict)  # For categories that are few enough to be ordered.

    def bars_in_order(self, order: Sequence[str]) -> tuple[int, ...]:
        """The bars of a column whose categories have an order. In a long order, neighbours share a bar."""
        rows = [self.level_rows.get(level, 0) for level in order]
        step = math.ceil(len(rows) / MOST_BARS)
        return tuple(sum(rows[first : first + step]) for first in range(0, len(rows), step))


def column_profile(column: Column, style: NumberStyle) -> ColumnProfile:
    level_rows = {}
    if column.kind is Kind.CATEGORY and len(column.levels) <= MOST_ORDERED_LEVELS:
        level_rows = dict(zip(column.levels, column.level_counts().tolist(), strict=True))
    return ColumnProfile(int(np.count_nonzero(column.blank)), _bars(column), values_in_words(column, style), level_rows)


def values_in_words(column: Column, style: NumberStyle) -> str:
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
        return tuple(counts[commonest(counts)[:MOST_BARS]].tolist())
    values = column.values[~column.blank]
    if not len(values):
        return ()
    low, high = float(values.min()), float(values.max())
    return (len(values),) if low == high else _histogram(values, low, high)


def _short(number: float, style: NumberStyle) -> str:
    """Every digit before the decimal mark, and few after it."""
    return style.exact(round(number)) if abs(number) >= 10 ** (_DIGITS - 1) else style.rounded(number, _DIGITS)


def _histogram(values: Floats, low: float, high: float) -> tuple[int, ...]:
    """A few whole numbers get a bar each, so that no gaps show where none exist."""
    is_whole = bool((values == np.rint(values)).all())
    half_span = high / 2 - low / 2  # Halved, so that the widest of ranges does not overflow.
    if is_whole and half_span < _WIDEST_WHOLE_SPAN:
        step = np.ceil((high - low + 1) / MOST_BARS)
        return tuple(np.bincount(((values - low) / step).astype(np.intp)).tolist())
    places = ((values / 2 - low / 2) / (half_span or 1) * MOST_BARS).astype(np.intp)
    return tuple(np.bincount(np.minimum(places, MOST_BARS - 1)).tolist())


def _categories(column: Column, style: NumberStyle) -> str:
    counts = column.level_counts()
    codes = commonest(counts)

    def named(code: int) -> str:
        level = column.levels[code]
        level = level if len(level) <= _LONGEST_CATEGORY else level[: _LONGEST_CATEGORY - 1] + "…"
        return f"{level} ({style.percent(counts[code] / len(column))})" if counts[code] > 1 else level

    top = ", ".join(map(named, codes[:_TOP_CATEGORIES].tolist()))
    return top if len(codes) <= _TOP_CATEGORIES else f"{style.exact(len(codes))} different: {top}, …"


def describe(loaded: LoadedTable, findings: Sequence[Finding], inputs: Collection[str]) -> dict[str, Any]:
    return {
        "rows": loaded.table.rows,
        "notices": [*loaded.notices, *(finding.message for finding in findings)],
        "columns": [_column(column, column.name in inputs) for column in loaded.table],
    }


def _column(column: Column, used: bool) -> dict[str, Any]:
    blank = column.blank
    facts = {"name": column.name, "kind": column.kind.value, "use": used, "missing": int(np.count_nonzero(blank))}
    if column.kind is Kind.CATEGORY:
        return facts | {"levels": len(column.levels)}
    values = column.values[~blank]
    keys = ("min", "max") if column.kind is Kind.DATE else ("min", "max", "mean")
    if not len(values):
        return facts | dict.fromkeys(keys)
    lowest, highest = float(values.min()), float(values.max())
    if column.kind is Kind.DATE:
        return facts | {"min": date_text(lowest), "max": date_text(highest)}
    with np.errstate(over="ignore", invalid="ignore"):
        mean = values.mean()
    mean = mean if np.isfinite(mean) else (values / len(values)).sum()
    return facts | {"min": lowest, "max": highest, "mean": float(mean)}


class Role(StrEnum):
    INPUT = "Input"
    TARGET = "To predict"
    IGNORED = "Ignored"
    WEIGHT = "Weight"
    EXPOSURE = "Exposure"


@dataclass(frozen=True, eq=False)
class Overview:
    """The part that depends on the table alone, and is slow on a long one."""

    table: Table
    profiles: Mapping[str, ColumnProfile]
    fold_columns: FoldColumns  # Those worth offering, the likeliest first.
    unreadable: Table  # A line for each cell that could not be read.


def overview(setup: Setup, style: NumberStyle, earlier: Overview | None, progress: Progress = SILENT) -> Overview:
    """Columns that the `earlier` table had too are not looked at again."""
    table, profiles = setup.table, {}
    known = {column: earlier.profiles[column.name] for column in earlier.table} if earlier else {}
    for column in table:
        progress.check()
        profiles[column.name] = known.get(column) or column_profile(column, style)
    return Overview(table, profiles, fold_columns(table), unreadable_listing(setup.loaded))


def roles(setup: Setup) -> dict[str, Role]:
    special = {setup.weight: Role.WEIGHT, setup.exposure: Role.EXPOSURE, setup.target_name: Role.TARGET}
    plain = dict.fromkeys(setup.table.names, Role.IGNORED) | dict.fromkeys(setup.inputs, Role.INPUT)
    return {name: special.get(name, role) for name, role in plain.items()}
