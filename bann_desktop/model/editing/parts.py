"""Reading, making and changing the parts of a rule, so that the card, the pictures and the editor need no kinds."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from typing import assert_never

import numpy as np

from bann_desktop.model.conditions import SIGNS, Between, Blank, Conjunction, OneOf, Term, Test, Threshold, all_of
from bann_desktop.model.dates import Part, to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import RulePart, Shape
from bann_desktop.model.slopes import DOUBLING, DOWN, UP, Slope
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.model.words import value_words
from bann_desktop.support.errors import UserError

MOST_OFFERED = 500  # A pick-list holds at most this many categories.

_OPEN_ENDS = {"up": UP, "down": DOWN}


@dataclass(frozen=True)
class Subject:
    column: str
    part: Part | None = None

    def kind(self, table: Table) -> Kind:
        return Kind.CATEGORY if self.part else table[self.column].kind

    def values(self, table: Table) -> Column:
        return table[self.column].part(self.part)

    def commonest(self, table: Table) -> str:
        column = self.values(table)
        return column.levels[column.level_counts().argmax()]

    def __str__(self) -> str:
        return self.column if self.part is None else f"{self.part} of {self.column}"


def subjects(table: Table) -> Iterator[Subject]:
    """Everything in the table that a rule could read."""
    for column in table:
        yield Subject(column.name)
        yield from (Subject(column.name, part) for part in column.useful_parts)


def commonest_levels(categories: Column, wanted: str = "") -> dict[str, int]:
    """The commonest categories that contain `wanted`, in the column's own order, with their counts."""
    counts, fragment = categories.level_counts(), fold(wanted)
    codes = np.array([code for key, code in categories.level_codes.items() if fragment in key], dtype=np.intp)
    codes = np.sort(codes[np.argsort(-counts[codes], kind="stable")][:MOST_OFFERED])
    return {categories.levels[code]: int(counts[code]) for code in codes}


class Comparator(Enum):
    """What a test asks of its subject. The values of the first four are the signs that a formula's text uses."""

    OVER = ">"
    AT_LEAST = ">="
    UNDER = "<"
    AT_MOST = "<="
    BETWEEN = "between"
    ONE_OF = "one of"
    NONE_OF = "none of"
    BLANK = "blank"
    FILLED = "not blank"


@dataclass(frozen=True)
class Span:
    """A stretch of a column's values. An infinite end is open."""

    low: float = -math.inf
    high: float = math.inf
    has_low: bool = True  # Whether the end itself belongs to the span.
    has_high: bool = True

    @property
    def ends(self) -> tuple[float, ...]:
        return tuple(end for end in (self.low, self.high) if math.isfinite(end))


def subject_of(part: RulePart) -> Subject:
    return Subject(part.column, part.part if isinstance(part, OneOf | Term) else None)


def levels_of(part: RulePart) -> tuple[str, ...]:
    """The categories that the part names."""
    test = part.test if isinstance(part, Term) else part
    return test.levels if isinstance(test, OneOf | Lookup) else ()


def levels_named(formula: Formula, column: str) -> list[str]:
    """The categories of this column that the active rules name."""
    return [level for part in formula.parts if part.column == column for level in levels_of(part)]


def comparison_of(test: Test) -> Comparator:
    match test:
        case Threshold():
            return Comparator(test.sign)
        case Between():
            return Comparator.BETWEEN
        case OneOf():
            return Comparator.NONE_OF if test.negated else Comparator.ONE_OF
        case Blank():
            return Comparator.FILLED if test.negated else Comparator.BLANK
        case _:
            assert_never(test)


def value_test(column: str, comparison: Comparator, cuts: tuple[float, ...], is_date: bool) -> Test:
    """`between` takes two cuts, and the other comparisons of values take one."""
    if comparison is Comparator.BETWEEN:
        return Between(column, cuts[0], cuts[1], is_date)
    above, ties_above = SIGNS[comparison.value]
    return Threshold(column, above, cuts[0], is_date, ties_above)


def levels_test(subject: Subject, levels: Iterable[str], *, negated: bool = False) -> Test:
    return OneOf(subject.column, tuple(levels), negated, subject.part)


def span_condition(column: str, span: Span, is_date: bool) -> Conjunction:
    """The shortest way to ask that a value lies in the span."""
    if not span.ends:
        return Blank(column, negated=True)
    if len(span.ends) == 2 and span.has_low and span.has_high:
        return Between(column, span.low, span.high, is_date)
    bounds = (
        (Comparator.AT_LEAST if span.has_low else Comparator.OVER, span.low),
        (Comparator.AT_MOST if span.has_high else Comparator.UNDER, span.high),
    )
    return all_of(*(value_test(column, sign, (end,), is_date) for sign, end in bounds if math.isfinite(end)))


def passing_range(parts: Iterable[RulePart], low: float, high: float) -> tuple[float, float]:
    """The stretch of `low` to `high` that passes all these tests of one column."""
    for part in parts:
        for bound in part.bounds if isinstance(part, Between) else (part,):
            if isinstance(bound, Threshold):
                low, high = (max(low, bound.value), high) if bound.above else (low, min(high, bound.value))
    return low, max(low, high)


def with_levels(test: Test, levels: Iterable[str]) -> Test:
    return levels_test(subject_of(test), levels, negated=comparison_of(test) is Comparator.NONE_OF)


def with_cut(part: RulePart, which: int, value: float) -> RulePart:
    """`which` is a position in the part's `cuts`."""
    if isinstance(part, Slope):
        return replace(part, end=value) if which else replace(part, origin=value)
    if isinstance(part, Between):
        return replace(part, high=value) if which else replace(part, low=value)
    return replace(part, value=value) if isinstance(part, Threshold) else part


def shape_from(parts: Iterable[RulePart]) -> Shape:
    """The shape that these tests make, with the slope and the lookup if they are among them."""
    parts = tuple(parts)
    slope = next((part for part in parts if isinstance(part, Slope)), None)
    return Shape(all_of(*tests_in(parts)), slope, next((part for part in parts if isinstance(part, Lookup)), None))


def tests_in(parts: Iterable[RulePart]) -> list[Test]:
    return [part for part in parts if not isinstance(part, Slope | Term | Lookup)]


def parse_date(text: str) -> float:
    try:
        return to_seconds(datetime.fromisoformat(text.strip()))
    except ValueError:
        raise UserError(f'"{text.strip()}" is not a date. Type one like 2024-03-31.') from None


def parse_value(column: str, text: str, is_date: bool, style: NumberStyle) -> float:
    return parse_date(text) if is_date else style.for_column(column).parse(text)


def slope_ends(slope: Slope, style: NumberStyle) -> tuple[str, str]:
    """The slope's two ends as they are typed: a plain product has neither, and an open end is `up` or `down`."""
    if slope.origin is None:
        return "", ""
    origin, *end = (value_words(slope.column, cut, slope.is_date, style) for cut in slope.cuts)
    return origin, end[0] if end else "up" if slope.rises else "down"


def unit_text(slope: Slope, style: NumberStyle) -> str:
    return DOUBLING if slope.doubles else style.for_column(slope.column).exact(slope.unit)


def with_typed_unit(slope: Slope, text: str, style: NumberStyle) -> Slope:
    if fold(text).startswith("doubl"):
        return replace(slope, unit=1.0, doubles=True)
    return replace(slope, unit=style.for_column(slope.column).parse(text), doubles=False)


def with_typed_origin(slope: Slope, text: str, style: NumberStyle) -> Slope:
    if not text.strip():
        return replace(slope, origin=None, end=UP)
    return replace(slope, origin=parse_value(slope.column, text, slope.is_date, style))


def with_typed_end(slope: Slope, text: str, style: NumberStyle) -> Slope:
    """An empty end is open. A plain product that is given an end starts from 0."""
    word = text.strip().lower() or ("up" if slope.rises else "down")
    end = _OPEN_ENDS.get(word) or parse_value(slope.column, text, slope.is_date, style)
    return replace(slope, origin=0.0 if slope.origin is None else slope.origin, end=end)
