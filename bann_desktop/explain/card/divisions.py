"""Dividing a column into the bands inside which its rules are constant or straight."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bann_desktop.explain.probes import with_each_level
from bann_desktop.model.conditions import Blank, Conjunction
from bann_desktop.model.editing import parts
from bann_desktop.model.editing.parts import Span, Subject
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Shape
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.model.words import cut_words, flag_words

_MOST_LISTED_LEVELS = 12  # Past this, the levels that no rule names share a band.

Edge = tuple[float, bool]  # A value, and whether the edge lies just above it (True) or just below it (False).


@dataclass(frozen=True)
class Division:
    """`sample` is a table of one row that meets the condition."""

    label: str
    condition: Conjunction
    sample: Table
    span: Span | None = None


def divide(subject: Subject, shapes: Sequence[Shape], table: Table, style: NumberStyle) -> list[Division]:
    """`shapes` are those of the rules that read only the subject. Blanks come last."""
    column = table[subject.column]
    if subject.kind(table) is Kind.CATEGORY:
        filled = list(_levels(subject, shapes, column, style))
    else:
        filled = list(_spans(column, shapes, style))
    blank = Table.of(Column.of_a_blank(column.name, column.kind))
    stand_in = dict(pair for shape in shapes for pair in shape.stand_ins).get(column.name)
    is_tested = any(isinstance(part, Blank) for shape in shapes for part in shape.parts)
    if stand_in is not None and not is_tested and not column.blank.any():
        return filled  # The card's closing line says all that there is to say.
    return [*filled, Division("blank", Blank(column.name), blank)]


def samples(column: Column, *values: float) -> Table:
    """A table of those numbers or dates, under the column's name."""
    return Table.of(Column(column.name, column.kind, np.array(values, dtype=np.float64)))


def _levels(subject: Subject, shapes: Sequence[Shape], column: Column, style: NumberStyle) -> Iterator[Division]:
    if subject.part:
        for level, date in zip(subject.part.levels, with_each_level(0.0, subject.part), strict=True):
            yield Division(level, parts.levels_test(subject, [level]), samples(column, date))
        return
    named = {fold(level): level for shape in shapes for part in shape.parts for level in parts.levels_of(part)}
    order = style.wording(column.name).order
    seen = column.levels if len(column.levels) <= _MOST_LISTED_LEVELS else ()
    levels = {fold(level): level for level in (*order, *seen, *sorted(named.values(), key=fold))}
    for level in levels.values():
        yield Division(level, parts.levels_test(subject, [level]), Table.of(Column.of_texts(column.name, [level])))
    # A name longer than any level stands for every category that is not listed.
    stranger = Table.of(Column.of_texts(column.name, [max(levels, key=len, default="") + "?"]))
    has_others = sum(key in column.level_codes for key in levels) < len(column.levels)
    if not levels:
        yield Division("not blank", Blank(column.name, negated=True), stranger)
    elif has_others or any(shape.activity(stranger)[0] for shape in shapes):
        yield Division("any other", parts.levels_test(subject, levels.values(), negated=True), stranger)


def _spans(column: Column, shapes: Sequence[Shape], style: NumberStyle) -> Iterator[Division]:
    is_date = column.kind is Kind.DATE
    known = column.values[~column.blank]
    has_numbers = not is_date and len(known) > 0
    is_whole = has_numbers and np.array_equal(known, known.round())
    is_never_negative = has_numbers and known.min() >= 0
    edges = [(-math.inf, False), *_edges(column, shapes), (math.inf, True)]
    for (low, above_low), (high, above_high) in pairwise(edges):
        span = Span(low, high, has_low=not above_low, has_high=above_high)
        spoken = _whole_span(span) if is_whole else span
        is_below_zero = is_never_negative and high == 0 and not above_high
        if is_never_negative and high == 0:
            spoken = Span(0, 0)
        # A band is left out where the column can have no value: between two whole numbers, or below zero.
        if spoken.low <= spoken.high and not is_below_zero:
            condition = parts.span_condition(column.name, span, is_date)
            label = flag_words(column.name, condition, style) or _span_label(column, spoken, span, style)
            told = spoken if is_whole and spoken.low == spoken.high else span  # One whole number has no slope.
            yield Division(label, condition, samples(column, _inside(told)), told)


def _edges(column: Column, shapes: Sequence[Shape]) -> list[Edge]:
    """Where one of the shapes jumps or bends, in order."""
    edges = set()
    for shape in shapes:
        for part in shape.condition.parts:
            for cut in part.cuts:
                around = samples(column, math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf))
                below, at, above = shape.condition.holds(around)
                if below != at:
                    edges.add((cut, False))
                if at != above:
                    edges.add((cut, True))
    slopes = [shape.slope for shape in shapes if shape.slope]
    # Nothing jumps at a slope's end, so either side will do. A slope keeps its own ends where it can.
    lower = [(min(slope.cuts), False) for slope in slopes if slope.is_closed or (slope.cuts and slope.rises)]
    upper = [(max(slope.cuts), True) for slope in slopes if slope.is_closed or not slope.rises]
    for cut, side in (*lower, *upper):
        if (cut, not side) not in edges:
            edges.add((cut, side))
    return sorted(edges)


def _inside(span: Span) -> float:
    """Some value in the span."""
    if len(span.ends) == 2:
        return (span.low + span.high) / 2
    end = span.ends[0] if span.ends else 0.0
    return end + (abs(end) + 1) * (1 if span.high == math.inf else -1)


def _whole_span(span: Span) -> Span:
    """The span from its first whole number to its last."""
    low = np.ceil(span.low) if span.has_low else np.floor(span.low) + 1
    high = np.floor(span.high) if span.has_high else np.ceil(span.high) - 1
    return Span(float(low), float(high))


def _span_label(column: Column, spoken: Span, span: Span, style: NumberStyle) -> str:
    """A band of whole numbers with two ends is `3 to 5`. One with an open end keeps the rule's own number."""
    if not span.ends:
        return "any value"
    is_date = column.kind is Kind.DATE
    span = spoken if len(span.ends) == 2 else span
    low, high = cut_words(column.name, (span.ends[0], span.ends[-1]), is_date, style)
    over, under, more = ("after", "before", "later") if is_date else ("over", "under", "more")
    if span.high == math.inf:  # Its one end is both, and the second has the unit.
        return f"{high} or {more}" if span.has_low else f"{over} {high}"
    if span.low == -math.inf:
        return f"up to {high}" if span.has_high else f"{under} {high}"
    if span.low == span.high:
        return high
    first = low if span.has_low else f"{over} {low}"
    last = high if span.has_high else f"{under} {high}"
    return f"{first} to {last}"
