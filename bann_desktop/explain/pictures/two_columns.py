"""The numbers behind the scatter of a rule that reads two or three columns, and what dragging in it does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.pictures.one_column import usual_range
from bann_desktop.model.conditions import AllOf, Condition, Term, Test, Threshold, WeightedSum
from bann_desktop.model.dates import DAY, EARLIEST, LATEST
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.editing.starters import joined
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import condition_words, terms_words
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats, Ints

MOST_DOTS = 1500
Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Side:
    """One axis. A test that is not a threshold is shown as 0 or 1."""

    title: str
    values: Floats
    is_date: bool = False
    is_yes_no: bool = False
    thresholds: tuple[int, ...] = ()  # Which of the condition's tests cut this axis.


@dataclass(frozen=True, eq=False)
class Plane:
    x: Side
    y: Side
    dots: Ints  # The rows that are drawn.
    drawable: int  # How many could have been.
    unshown: Test | None = None  # A third test, which all those rows pass.


def plane(condition: AllOf | WeightedSum, table: Table, style: NumberStyle) -> Plane:
    """The third term of a sum shares the vertical axis with the second."""
    unshown = None
    if isinstance(condition, WeightedSum):
        first, *rest = condition.terms
        x, y = _term_side(first, table, style), _term_side(rest[0], table, style)
        if len(rest) > 1:
            y = Side(terms_words(rest, style), np.sum([term.weight * term.inputs(table) for term in rest], axis=0))
    else:
        by_axis: dict[object, list[int]] = {}
        for index, test in enumerate(condition.tests):
            by_axis.setdefault(test.column if isinstance(test, Threshold) else index, []).append(index)
        groups = sorted(by_axis.values(), key=lambda group: not isinstance(condition.tests[group[0]], Threshold))
        x, y = (_test_side(condition, group, table, style) for group in groups[:2])
        unshown = condition.tests[groups[2][0]] if len(groups) > 2 else None
    rows = np.flatnonzero(~np.isnan(x.values + y.values) & (unshown.holds(table) if unshown else True))
    dots = np.random.default_rng(0).choice(rows, min(len(rows), MOST_DOTS), replace=False)
    return Plane(x, y, dots, len(rows), unshown)


def spread_out(side: Side, dots: Ints, seed: int) -> Floats:
    """Where to draw the dots. Those that share a few values are shaken, but never past halfway to the next value."""
    values = side.values[dots]
    distinct = np.unique(values)
    if not side.is_yes_no and not 1 < len(distinct) <= 15:
        return values
    gap = 1.0 if side.is_yes_no else np.diff(distinct).min()
    return values + gap * np.random.default_rng(seed).uniform(-0.25, 0.25, len(values))


def thresholds(condition: Test | AllOf, indices: tuple[int, ...]) -> dict[int, Threshold]:
    tests = condition.tests
    return {index: test for index in indices if isinstance(test := tests[index], Threshold)}


def passing_range(cuts: dict[int, Threshold], low: float, high: float) -> tuple[float, float]:
    """The part of `low` to `high` that passes all the thresholds."""
    start = max([low, *(cut.value for cut in cuts.values() if cut.above)])
    return start, max(start, min([high, *(cut.value for cut in cuts.values() if not cut.above)]))


def with_threshold_near(condition: Test | AllOf, index: int, value: float, leeway: float) -> Condition:
    """The threshold takes the roundest number within `leeway` of where it was dragged."""
    tests = list(condition.tests)
    test = tests[index]
    assert isinstance(test, Threshold)
    if test.is_date:
        unit = next((unit for unit in (DAY, 3600, 60) if leeway > unit / 20), 1)
        value = float(min(max(round(value / unit) * unit, EARLIEST), LATEST))
    else:
        value = shortest_between(value - leeway, value + leeway)
    tests[index] = replace(test, value=value)
    return joined(tests)


@dataclass(frozen=True)
class Line:
    """A weighted sum in its plane: `a * x + b * y = value`. `scale` is the width and height of the view."""

    condition: WeightedSum
    scale: Point

    @property
    def weights(self) -> Point:
        first, *rest = self.condition.terms
        return first.weight, rest[0].weight if len(rest) == 1 else 1.0

    @property
    def normal(self) -> Floats:
        """One view's length square to the line as it looks on screen, toward larger sums. Zero if there is no line."""
        on_screen = np.multiply(self.weights, self.scale)
        return np.asarray(on_screen / (np.hypot(*on_screen) or 1) * self.scale)

    @property
    def along(self) -> Floats:
        across, up = self.normal / self.scale
        return np.asarray(np.array([up, -across]) * self.scale)

    def nearest_to(self, point: Point) -> Floats:
        gap = self.condition.value - np.dot(self.weights, point)
        return np.asarray(point + self.normal * gap / (np.dot(self.weights, self.normal) or 1))

    def handle_within(self, pivot: Floats, view: Sequence[Point]) -> Floats:
        """A point on the line to turn it by: as far from the pivot as stays in view."""
        low, high = np.transpose(view)
        points = [pivot + reach * self.along for reach in (0.35, -0.35, 0.2, -0.2, 0.1, -0.1)]
        return next((point for point in points if np.all((low < point) & (point < high))), points[0])

    def moved_to(self, point: Point, pixel: Point) -> WeightedSum:
        value, leeway = float(np.dot(self.weights, point)), float(np.abs(self.weights) @ pixel)
        return replace(self.condition, value=shortest_between(value - leeway, value + leeway))

    def turned(self, pivot: Point, handle: Point, pixel: Point) -> WeightedSum:
        """Through both points. The weight that was 1 keeps its size, and the rule keeps its side of the line."""
        across, up = np.subtract(handle, pivot)
        weights = np.array([-up, across])
        weights *= 1 if weights @ self.normal >= 0 else -1
        kept = 1 if abs(self.weights[1]) == 1 or not self.weights[0] else 0
        if not weights[kept]:
            return self.condition
        weights *= abs(self.weights[kept] / weights[kept])
        a, b = (round_significant(weight, 15 if index == kept else 2) for index, weight in enumerate(weights))
        first, *rest = self.condition.terms
        terms = (replace(term, weight=b * term.weight if len(rest) > 1 else b) for term in rest)
        turned = replace(self.condition, terms=(replace(first, weight=a), *terms))
        return replace(self, condition=turned).moved_to(pivot, pixel)


def side_range(side: Side, dots: Ints, *marks: float) -> tuple[float, float]:
    return (-0.4, 1.4) if side.is_yes_no else usual_range(side.values[dots], *marks)


def _term_side(term: Term, table: Table, style: NumberStyle) -> Side:
    title = term.column if term.test is None else condition_words(term.test, style)
    return Side(title, term.inputs(table), is_yes_no=term.test is not None)


def _test_side(condition: AllOf, group: list[int], table: Table, style: NumberStyle) -> Side:
    test = condition.tests[group[0]]
    if isinstance(test, Threshold):
        return Side(test.column, table[test.column].values, test.is_date, thresholds=tuple(group))
    return Side(condition_words(test, style), test.holds(table).astype(np.float64), is_yes_no=True)
