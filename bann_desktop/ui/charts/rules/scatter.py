"""A rule on two columns: a scatter coloured by the target, with its line or corner to drag."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyqtgraph as pg

from bann_desktop.explain.pictures.two_columns import (
    Line,
    Plane,
    Point,
    Side,
    passing_range,
    side_range,
    spread_out,
    thresholds,
    with_threshold_near,
)
from bann_desktop.model.conditions import AllOf, Condition, Threshold, WeightedSum
from bann_desktop.model.language.words import condition_words, trade_off
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Floats
from bann_desktop.ui.charts.chart import padded
from bann_desktop.ui.charts.color_scale import DARK_TO_BRIGHT, ColorScale
from bann_desktop.ui.charts.rules.base import RuleChart

_FAR = 4  # The shade reaches this many views out.


@dataclass(frozen=True, eq=False)
class CutPlane:
    condition: AllOf | WeightedSum
    plane: Plane
    actual: Floats


class RuleScatter(RuleChart[CutPlane]):
    def __init__(self) -> None:
        super().__init__()
        self._scale = ColorScale(self.plot, DARK_TO_BRIGHT)
        self._lines: dict[int, pg.InfiniteLine] = {}  # By the test that each shows; a sum has one.

    def draw_rule(self, picture: CutPlane) -> None:
        condition, plane = picture.condition, picture.plane
        self._draw_dots(picture)
        across, up = self._view = [
            padded(*side_range(side, plane.dots, *(cut.value for cut in self._cuts(side).values())), 0.07)
            for side in (plane.x, plane.y)
        ]
        self._shade, self._lines = self.add_shade(), {}
        hint = self._add_sloping_line(condition) if isinstance(condition, WeightedSum) else self._add_corner()
        self.follow(condition)
        self.set_home(across, up)
        notes = ["The rule holds in the shade.", hint]
        if plane.unshown:
            notes.append(f"Only rows where {condition_words(plane.unshown, self.numbers)}.")
        if len(plane.dots) < plane.drawable:
            notes.append(f"{self.numbers.exact(len(plane.dots))} rows sampled.")
        trade = trade_off(condition, self.numbers) if isinstance(condition, WeightedSum) else ""
        self.explain(trade or self.reading(), " ".join(filter(None, notes)))

    def follow(self, condition: Condition) -> None:
        if isinstance(condition, WeightedSum):
            line = self._line(condition)
            middle, along = line.nearest_to(self._middle), _FAR * line.along
            away = _FAR * line.normal * (1 if condition.above else -1)
            self._shade([middle - along, middle + along, middle + along + away, middle - along + away])
            if self._lines and not self._lines[0].moving:
                self._lines[0].setPos(tuple(middle))
                self._lines[0].setAngle(_angle(line))
            return
        assert isinstance(condition, AllOf)
        spans = []
        for side, view in zip((self.picture.plane.x, self.picture.plane.y), self._view, strict=True):
            cuts, (low, high) = thresholds(condition, side.thresholds), padded(*view, _FAR)
            spans.append(passing_range(cuts, 0.5 if side.is_yes_no else low, high))
            for index, cut in cuts.items():
                if not self._lines[index].moving:
                    self._lines[index].setValue(cut.value)
        (left, right), (bottom, top) = spans
        self._shade([(left, bottom), (right, bottom), (right, top), (left, top)])

    def details_at(self, x: float, y: float) -> str:
        plane = self.picture.plane
        if (dot := self.nearest(self._xs, self._ys, x, y)) is None:
            return ""
        row = plane.dots[dot]
        lines = [f"{side.title}: {self._value(side, side.values[row])}" for side in (plane.x, plane.y)]
        return "\n".join([*lines, f"{self.target}: {self.numbers.rounded(self.picture.actual[row], 6)}"])

    def _value(self, side: Side, value: float) -> str:
        if side.is_yes_no:
            return "yes" if value else "no"
        return self.numbers.value(float(value), Kind.DATE if side.is_date else Kind.NUMBER)

    def _draw_dots(self, picture: CutPlane) -> None:
        plane, actual = picture.plane, picture.actual[picture.plane.dots]
        self._xs, self._ys = spread_out(plane.x, plane.dots, 0), spread_out(plane.y, plane.dots, 1)
        low, high = np.quantile(actual, [0.05, 0.95]) if len(actual) else (0, 0)
        if low == high and len(actual):  # As for a rare "yes".
            low, high = actual.min(), actual.max()
        brushes = self._scale.brushes(actual, low, high)
        self.plot.addItem(pg.ScatterPlotItem(self._xs, self._ys, size=4, pen=None, brush=brushes or None))
        self._scale.show_key(self.target, self.numbers.rounded(low), self.numbers.rounded(high), self.colors)
        for axis, side in ((self.x_axis, plane.x), (self.y_axis, plane.y)):
            if side.is_yes_no:
                axis.show_names(side.title, [(0, "no"), (1, "yes")])
            else:
                axis.show_numbers(side.title, dates=side.is_date)

    def _cuts(self, side: Side) -> dict[int, Threshold]:
        condition = self.picture.condition
        return thresholds(condition, side.thresholds) if isinstance(condition, AllOf) else {}

    @property
    def _middle(self) -> Point:
        across, up = self._view
        return sum(across) / 2, sum(up) / 2

    def _line(self, condition: WeightedSum) -> Line:
        (left, right), (bottom, top) = self._view
        return Line(condition, (right - left, top - bottom))

    def _add_sloping_line(self, condition: WeightedSum) -> str:
        line = self._line(condition)
        if not line.normal.any():
            return ""
        pivot = line.nearest_to(self._middle)
        self._lines[0] = self.add_line(
            tuple(pivot), _angle(line), lambda moved: line.moved_to(moved.getPos(), self.leeway())
        )
        self.add_handle(
            tuple(line.handle_within(pivot, self._view)), lambda point: line.turned(tuple(pivot), point, self.leeway())
        )
        return "Drag the line or its knob."

    def _add_corner(self) -> str:
        plane = self.picture.plane
        for axis, side in enumerate((plane.x, plane.y)):
            for index, cut in self._cuts(side).items():
                self._lines[index] = self.add_line(cut.value, 0 if axis else 90, partial(self._cut_at, index, axis))
        if not (plane.x.thresholds and plane.y.thresholds):
            return "Drag the line." if self._lines else ""
        corner = tuple(self._lines[side.thresholds[0]].value() for side in (plane.x, plane.y))
        self.add_handle(corner, self._corner_at)
        return "Drag a line or the corner."

    def _cut_at(self, index: int, axis: int, line: pg.InfiniteLine) -> Condition:
        assert isinstance(self.picture.condition, AllOf)
        return with_threshold_near(self.picture.condition, index, line.value(), self.leeway()[axis])

    def _corner_at(self, point: Point) -> Condition:
        condition: Condition = self.picture.condition
        plane = self.picture.plane
        for side, value, leeway in zip((plane.x, plane.y), point, self.leeway(), strict=True):
            assert isinstance(condition, AllOf)
            condition = with_threshold_near(condition, side.thresholds[0], value, leeway)
        return condition


def _angle(line: Line) -> float:
    across, up = line.along
    return math.degrees(math.atan2(up, across))
