"""Moving a rule's numbers: by a drag in its picture, or to friendlier ones.

A dragged number takes the roundest value near the mouse. Rounding takes the roundest thresholds, ends and weights that
change little.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from bann_desktop.model.conditions import Between, Condition, Threshold, WeightedSum, all_of
from bann_desktop.model.dates import DAY, EARLIEST, LATEST, to_datetime
from bann_desktop.model.decimals import round_significant, shortest_between, significant_digits
from bann_desktop.model.editing.parts import levels_of, shape_from, tests_in, with_cut, with_levels
from bann_desktop.model.editing.starters import sum_in, with_part, with_rounder_weights
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, RulePart, Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Kind, Table, fold
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

Cut = tuple[int, int]  # A position in a shape's parts, and one in that part's cuts.

_LEAST_PERCENT = -99.9  # A factor must stay above 0, however far down it is dragged.
_TIME_STEPS = (DAY, 3600, 60)  # A dragged date takes whole days, until the picture is zoomed in to hours or minutes.
_LEEWAYS_IN_A_STEP = 20

Point = tuple[float, float]

_HANDLE_REACHES = (0.35, -0.35, 0.2, -0.2, 0.1, -0.1)  # In views from the pivot, the best place first.
_TURNED_DIGITS, _ALL_DIGITS = 2, 15


def cuts_to_drag(shape: Shape, indices: Iterable[int] | None = None) -> dict[Cut, float]:
    """The thresholds and ends of the shape's parts at these indices; by default, of all its parts."""
    indices = range(len(shape.parts)) if indices is None else indices
    return {(index, which): value for index in indices for which, value in enumerate(shape.parts[index].cuts)}


def with_cut_near(rule: Rule, cut: Cut, value: float, leeway: float) -> Rule:
    """The rule with that cut within `leeway` of `value`. One end of a range or a slope stops at the other."""
    index, which = cut
    part = rule.shape.parts[index]
    if part.needs is Kind.DATE:
        unit = next((step for step in _TIME_STEPS if step < _LEEWAYS_IN_A_STEP * leeway), 1)
        value = float(min(max(round(value / unit) * unit, EARLIEST), LATEST))
    else:
        value = shortest_between(value - leeway, value + leeway)
    if len(part.cuts) == 2:
        own, other = part.cuts[which], part.cuts[1 - which]
        has_crossed = own < other <= value or value <= other < own
        if has_crossed:
            return rule
    try:
        return rule.with_shape(with_part(rule.shape, index, with_cut(part, which, value)))
    except UserError:  # A range of one value was pulled inside out.
        return rule


def with_slope_through(rule: Rule, value: float, reading: float, leeway: float) -> Rule:
    """The rule with an amount whose effect at `value` of its column reads as `reading`, give or take `leeway`."""
    assert rule.slope is not None
    scale, distance = rule.scale, float(rule.slope.distance_at(np.array([value]))[0])
    if not distance:
        return rule

    def per_unit(total: float) -> float:
        amount = scale.amount_read_as(total)
        effect = scale.effect(amount if scale.allows(amount) else scale.amount_read_as(_LEAST_PERCENT))
        return scale.reading(scale.amount(effect / distance))

    amount = scale.amount_read_as(shortest_between(*sorted((per_unit(reading - leeway), per_unit(reading + leeway)))))
    return replace(rule, amount=amount) if scale.allows(amount) else rule


def with_level_toggled(rule: Rule, level: str) -> Rule:
    """The rule, which is one test of categories, with that category put in or taken out."""
    (test,) = tests_in(rule.shape.parts)
    others = tuple(one for one in levels_of(test) if fold(one) != fold(level))
    if not others:
        raise UserError("A rule needs at least one category. Add another before taking this one out.")
    return replace(rule, condition=with_levels(test, others if others != levels_of(test) else (*others, level)))


@dataclass(frozen=True)
class Boundary:
    """A weighted sum in its plane: `a * x + b * y = value`. `view` is the width and height of what is on screen."""

    total: WeightedSum
    view: Point

    @property
    def weights(self) -> Point:
        """`a` and `b`. A third term shares the vertical axis with the second, which then shows their weighted total."""
        first, *rest = self.total.terms
        return first.weight, rest[0].weight if len(rest) == 1 else 1.0

    @property
    def normal(self) -> Floats:
        """One view's length square to the line as it looks on screen, toward larger sums. Zero if there is no line."""
        on_screen = np.multiply(self.weights, self.view)
        return np.asarray(on_screen / (np.hypot(*on_screen) or 1) * self.view)

    @property
    def along(self) -> Floats:
        """One view's length in the direction of the line."""
        across, up = self.normal / self.view
        return np.asarray(np.array([up, -across]) * self.view)

    @property
    def degrees(self) -> float:
        across, up = self.along
        return float(np.degrees(np.arctan2(up, across)))

    def nearest_to(self, point: Point) -> Floats:
        gap = self.total.value - np.dot(self.weights, point)
        return np.asarray(point + self.normal * gap / (np.dot(self.weights, self.normal) or 1))

    def holding_side(self, middle: Point, reach: float) -> list[Floats]:
        """The corners of the side on which the sum holds, out to `reach` views from the middle."""
        centre, along = self.nearest_to(middle), reach * self.along
        away = reach * self.normal * (1 if self.total.above else -1)
        return [centre - along, centre + along, centre + along + away, centre - along + away]

    def handle_within(self, pivot: Floats, ranges: Sequence[Point]) -> Floats:
        """A point on the line to turn it by: as far from the pivot as stays in view."""
        low, high = np.transpose(ranges)
        points = [pivot + reach * self.along for reach in _HANDLE_REACHES]
        return next((point for point in points if np.all((low < point) & (point < high))), points[0])

    def moved_to(self, point: Point, leeway: Point) -> WeightedSum:
        """The sum with the roundest threshold that puts its line within `leeway` of the point."""
        value, reach = float(np.dot(self.weights, point)), float(np.abs(self.weights) @ leeway)
        return replace(self.total, value=shortest_between(value - reach, value + reach))

    def turned(self, pivot: Point, handle: Point, leeway: Point) -> WeightedSum:
        """The sum whose line passes through both points.

        The weight that was 1 keeps its size, and the rule keeps its side of the line.
        """
        across, up = np.subtract(handle, pivot)
        weights = np.array([-up, across])
        weights *= 1 if weights @ self.normal >= 0 else -1
        kept = 1 if abs(self.weights[1]) == 1 or not self.weights[0] else 0
        if not weights[kept]:
            return self.total
        weights *= abs(self.weights[kept] / weights[kept])
        digits = (_ALL_DIGITS, _TURNED_DIGITS) if kept == 0 else (_TURNED_DIGITS, _ALL_DIGITS)
        a, b = map(round_significant, weights, digits)
        first, *rest = self.total.terms
        terms = (replace(term, weight=b * term.weight if len(rest) > 1 else b) for term in rest)
        turned = replace(self.total, terms=(replace(first, weight=a), *terms))
        return replace(self, total=turned).moved_to(pivot, leeway)


class Boldness(Enum):
    """The digits left in an amount, and how many rows may cross a threshold, as a share of its smaller side."""

    GENTLE = (3, 0.03)
    MEDIUM = (2, 0.12)
    BOLD = (1, 0.35)

    def __init__(self, digits: int, moved: float) -> None:
        self.digits = digits
        self.moved = moved


def with_rounder_shapes(
    formula: Formula,
    table: Table,
    boldness: Boldness,
    indices: Collection[int],
    is_allowed: Callable[[Formula], bool] = lambda _: True,
) -> Formula:
    """A value that several of these rules share is rounded once, so bands that met still meet."""
    before = {index: formula.rules[index].shape for index in indices}
    for index, shape in before.items():
        formula = _with_shapes(formula, {index: _rounder_sum(shape, table, boldness)})
    cuts = dict.fromkeys((part.column, cut) for shape in before.values() for part in shape.parts for cut in part.cuts)
    for column, cut in cuts:
        users = [index for index, shape in before.items() if any(_has_cut(one, column, cut) for one in shape.parts)]
        shapes = {index: formula.rules[index].shape for index in users}
        for value in _rounder_dates(cut) if table[column].kind is Kind.DATE else _rounder_numbers(cut):
            # "Over 0.99" rounds to "at least 1", where "over 1" would lose every row that is exactly 1.
            tries = [_moved(shapes, column, cut, value, flipped) for flipped in (False, True)]
            costs = [_worst_cost(before, moved, column, table) for moved in tries]
            rounder = _with_shapes(formula, tries[costs.index(min(costs))])
            if min(costs) <= boldness.moved and is_allowed(rounder):
                formula = rounder
                break
    return formula


def _with_shapes(formula: Formula, shapes: dict[int, Shape]) -> Formula:
    for index, shape in shapes.items():
        formula = formula.with_rule(index, formula.rules[index].with_shape(shape))
    return formula


def _has_cut(part: RulePart, column: str, cut: float) -> bool:
    return part.column == column and cut in part.cuts


def _moved(shapes: dict[int, Shape], column: str, cut: float, value: float, flipped: bool) -> dict[int, Shape]:
    """The shapes with that cut at `value`; nothing if one of them cannot have it there.

    When `flipped`, `over` becomes `at least`, and `under` becomes `at most`.
    """

    def moved(part: RulePart) -> RulePart:
        if not _has_cut(part, column, cut):
            return part
        if flipped and isinstance(part, Threshold):
            part = replace(part, ties_above=not part.ties_above)
        return with_cut(part, part.cuts.index(cut), value)

    parts = (part for shape in shapes.values() for part in shape.parts if _has_cut(part, column, cut))
    if flipped and any(isinstance(part, Between) for part in parts):  # That always has its ends.
        return {}
    try:
        return {index: shape_from(map(moved, shape.parts)) for index, shape in shapes.items()}
    except UserError:  # Two ends met or crossed.
        return {}


def _worst_cost(old: dict[int, Shape], new: dict[int, Shape], column: str, table: Table) -> float:
    return max((_cost(old[index], shape, column, table) for index, shape in new.items()), default=math.inf)


def _cost(old: Shape, new: Shape, column: str, table: Table) -> float:
    """How much of what the shape does along that column has changed, as a share."""
    was, now = (all_of(*(test for test in tests_in(one.parts) if test.column == column)) for one in (old, new))
    cost = _share_moved(was, now, table) if was != now else 0.0
    if old.slope and new.slope and old.slope != new.slope and old.slope.column == column:
        cost = max(cost, _slope_shift(old.slope, new.slope, table))
    return cost


def _share_moved(old: Condition, new: Condition, table: Table) -> float:
    held = old.holds(table)
    moved, count = np.count_nonzero(new.holds(table) != held), np.count_nonzero(held)
    smaller_side = min(count, table.rows - count)
    if not moved:
        return 0.0
    return float(moved / smaller_side) if smaller_side else math.inf


def _slope_shift(old: Slope, new: Slope, table: Table) -> float:
    """The farthest that an end moves, against how far apart the slope sets the rows."""
    shift = max(abs(before - after) / old.stride_at(before) for before, after in zip(old.cuts, new.cuts, strict=True))
    spread = 2 * float(old.distance(table).std())
    return shift / spread if spread and old.rises == new.rises else math.inf


def _rounder_sum(shape: Shape, table: Table, boldness: Boldness) -> Shape:
    total = sum_in(shape)
    if total is None:
        return shape
    for turned in with_rounder_weights(total, table):
        for value in _rounder_numbers(turned.value):
            tries = [replace(turned, value=value, ties_above=ties) for ties in (total.ties_above, not total.ties_above)]
            costs = [_share_moved(total, one, table) for one in tries]
            if min(costs) <= boldness.moved:
                return Shape(tries[costs.index(min(costs))])
    return shape


def _rounder_numbers(value: float) -> Iterator[float]:
    """Roundest first: for 73.4 these are 70, 75, 73, 73.5 and 73.4."""
    for digits in range(1, significant_digits(value)):
        yield round_significant(value, digits)
        # Then the nearest half of that last digit's unit.
        places = digits - 1 - math.floor(math.log10(abs(value)))
        yield round(round(2 * value, places) / 2, places + 1)
    yield value


def _rounder_dates(seconds: float) -> Iterator[float]:
    """The nearest new year, first of a month and midnight."""
    moment = np.datetime64(to_datetime(seconds), "s")
    for unit in "YMD":
        floor = moment.astype(f"datetime64[{unit}]")
        following = floor + np.array(1, f"timedelta64[{unit}]")
        ends = [float(end.astype("datetime64[s]").astype(np.int64)) for end in (floor, following)]
        yield min((end for end in ends if EARLIEST <= end <= LATEST), key=lambda end: abs(end - seconds))
