"""The numbers behind the scatter of a step that reads two or three columns."""

from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.pictures.one_column import usual_range
from bann_desktop.model.conditions import Term, Test
from bann_desktop.model.editing.parts import tests_in
from bann_desktop.model.editing.sums import sum_in
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import condition_words, terms_words
from bann_desktop.model.lines import Shape
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats

_MOST_DOTS = 1500
_MOST_SHAKEN = 15  # Dots that share this few values are shaken apart.


@dataclass(frozen=True, eq=False)
class PlaneAxis:
    """One axis, with a value for each row. A test with no threshold is shown as 0 or 1."""

    title: str
    values: Floats
    is_date: bool = False
    shows_test: bool = False
    parts: tuple[int, ...] = ()  # Which of the shape's parts cut this axis.


@dataclass(frozen=True, eq=False)
class Plane:
    """Its axes and `actual` hold only the rows that are drawn."""

    x: PlaneAxis
    y: PlaneAxis
    actual: Floats
    drawable: int  # How many rows could have been.
    unshown: Test | None = None  # A third test, which all those rows pass.


def plane(shape: Shape, table: Table, target: Target, style: NumberStyle) -> Plane:
    """The third term of a sum shares the vertical axis with the second."""
    unshown = None
    if total := sum_in(shape):
        first, *rest = total.terms
        x, y = _term_axis(first, table, style), _term_axis(rest[0], table, style)
        if len(rest) > 1:
            y = PlaneAxis(terms_words(rest, style), np.sum([term.weight * term.inputs(table) for term in rest], axis=0))
    else:
        tests = tests_in(shape.parts)
        # Thresholds on one column share an axis, and go first. Any other test has an axis of its own.
        by_axis: dict[object, list[int]] = {}
        for index, test in enumerate(tests):
            by_axis.setdefault(test.column if test.cuts else index, []).append(index)
        groups = sorted(by_axis.values(), key=lambda group: not tests[group[0]].cuts)
        x, y = (_test_axis(tests[group[0]], group, table, style) for group in groups[:2])
        unshown = tests[groups[2][0]] if len(groups) > 2 else None
    rows = np.flatnonzero(~np.isnan(x.values + y.values) & (unshown.holds(table) if unshown else True))
    dots = np.random.default_rng(0).choice(rows, min(len(rows), _MOST_DOTS), replace=False)
    x, y = (replace(axis, values=axis.values[dots]) for axis in (x, y))
    return Plane(x, y, target.values[dots], len(rows), unshown)


def spread_out(axis: PlaneAxis, seed: int) -> Floats:
    """Where to draw the dots. Those that share a few values are shaken, but never past halfway to the next value."""
    distinct = np.unique(axis.values)
    if not axis.shows_test and not 1 < len(distinct) <= _MOST_SHAKEN:
        return axis.values
    gap = 1.0 if axis.shows_test else np.diff(distinct).min()
    return axis.values + gap * np.random.default_rng(seed).uniform(-0.25, 0.25, len(axis.values))


def axis_range(axis: PlaneAxis, *marks: float) -> tuple[float, float]:
    return (-0.4, 1.4) if axis.shows_test else usual_range(axis.values, *marks)


def color_range(actual: Floats) -> tuple[float, float]:
    """The ends of the colour scale: without the extremes, unless they are all that differs, as with a rare yes."""
    if not len(actual):
        return 0.0, 0.0
    low, high = np.quantile(actual, [0.05, 0.95]).tolist()
    return (low, high) if low < high else (float(actual.min()), float(actual.max()))


def _term_axis(term: Term, table: Table, style: NumberStyle) -> PlaneAxis:
    title = term.column if term.test is None else condition_words(term.test, style)
    return PlaneAxis(title, term.inputs(table), shows_test=term.test is not None)


def _test_axis(test: Test, group: list[int], table: Table, style: NumberStyle) -> PlaneAxis:
    if test.cuts:
        return PlaneAxis(test.column, table[test.column].values, test.needs is Kind.DATE, parts=tuple(group))
    return PlaneAxis(condition_words(test, style), test.holds(table).astype(np.float64), shows_test=True)
