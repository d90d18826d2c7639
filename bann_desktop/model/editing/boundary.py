"""The line that a weighted sum draws across a scatter, and what moving or turning it does to the sum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.model.conditions import WeightedSum
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.support.arrays import Floats

Point = tuple[float, float]

_HANDLE_REACHES = (0.35, -0.35, 0.2, -0.2, 0.1, -0.1)  # In views from the pivot, the best place first.
_TURNED_DIGITS, _ALL_DIGITS = 2, 15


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
