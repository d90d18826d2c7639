"""Pictures of one rule, to drag: bars for categories, a histogram for a cut, a scatter for two columns, and a slope."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from bann_desktop.explain import rule_plots
from bann_desktop.explain.figures.figure import color_span
from bann_desktop.explain.rule_plots import Histogram, LevelBars, Picture, Plane, PlaneAxis, SlopeDots
from bann_desktop.model.dates import date_text
from bann_desktop.model.editing import reshaping
from bann_desktop.model.editing.parts import passing_range
from bann_desktop.model.editing.reshaping import Boundary, Cut, Point
from bann_desktop.model.editing.starters import sum_in
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Kind
from bann_desktop.model.words import condition_words, rule_words, trade_off
from bann_desktop.support.errors import UserError
from bann_desktop.ui.charts.canvas import DARK_TO_BRIGHT, ColorScale, faint
from bann_desktop.ui.charts.chart import Chart, Rows, padded

_F = TypeVar("_F")
_SNAP_PIXELS = 2.5  # A dragged threshold takes the roundest number this near.
UPRIGHT, LEVEL = 90, 0  # The angles of lines.
_LONGEST_NAME = 20
_FAR = 4  # The shade reaches this many views out.


class RuleChart(Chart, Generic[_F]):
    """`_F` is the kind of figure that it draws."""

    dragged = Signal(object)  # The rule as it would be if the mouse were let go now.
    dropped = Signal(object)
    usual_title = "The selected rule"
    picture: Picture[_F]  # It is given one as soon as it is made.

    def show_rule(self, picture: Picture[_F], *, keep_zoom: bool) -> None:
        self.picture, self.numbers = picture, picture.style
        self.redraw(keep_zoom=keep_zoom)

    def leeway(self) -> tuple[float, float]:
        """How far a dragged number may be from the mouse, across and up, in the data's own units."""
        width, height = self.plot.vb.viewPixelSize()
        return _SNAP_PIXELS * width, _SNAP_PIXELS * height

    def add_shade(self) -> Callable[[Sequence[Iterable[float]]], None]:
        """A tint for where the rule holds. The function returned gives it its corners."""
        shade = QGraphicsPolygonItem()
        shade.setBrush(faint(self.colors.accent, 0.15))
        shade.setPen(Qt.PenStyle.NoPen)
        shade.setZValue(-10)
        self.plot.addItem(shade, ignoreBounds=True)
        return lambda corners: shade.setPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    def add_cut(self, cut: Cut, value: float, angle: int) -> pg.InfiniteLine:
        """A threshold or a slope's end, to drag."""

        def meaning(line: pg.InfiniteLine) -> Rule:
            across, up = self.leeway()
            return reshaping.with_cut_near(self.picture.rule, cut, line.value(), across if angle == UPRIGHT else up)

        return self.add_line(value, angle, meaning)

    def add_line(self, position: object, angle: float, meaning: Callable[[pg.InfiniteLine], Rule]) -> pg.InfiniteLine:
        """A line that can be dragged. `meaning` gives the rule for where it is."""
        pens = {"pen": pg.mkPen(self.colors.text, width=2), "hoverPen": pg.mkPen(self.colors.accent, width=7)}
        line = pg.InfiniteLine(position, angle, movable=True, **pens)
        line.setCursor(Qt.CursorShape.SizeHorCursor if angle == UPRIGHT else Qt.CursorShape.SizeVerCursor)
        line.sigDragged.connect(lambda: self._drag(meaning(line)))
        line.sigPositionChangeFinished.connect(lambda: self.dropped.emit(meaning(line)))
        self.plot.addItem(line, ignoreBounds=True)
        return line

    def add_handle(self, position: object, meaning: Callable[[tuple[float, float]], Rule]) -> None:
        handle = pg.TargetItem(
            position,
            size=13,
            symbol="o",
            pen=pg.mkPen(self.colors.text, width=2),
            hoverPen=pg.mkPen(self.colors.accent, width=2),
            brush=pg.mkBrush(self.colors.surface),
            hoverBrush=pg.mkBrush(self.colors.accent),
        )
        handle.setCursor(Qt.CursorShape.SizeAllCursor)
        handle.setZValue(10)
        handle.sigPositionChanged.connect(lambda: self._drag(meaning(tuple(handle.pos()))))
        handle.sigPositionChangeFinished.connect(lambda: self.dropped.emit(meaning(tuple(handle.pos()))))
        self.plot.addItem(handle, ignoreBounds=True)

    def follow(self, rule: Rule) -> None:
        """Move whatever else shows the rule, during a drag."""

    def _drag(self, rule: Rule) -> None:
        # The caption takes the words, with its height fixed: a plot that changed size would slide under the mouse.
        self.caption.setFixedHeight(self.caption.height())
        self.caption.setText(rule_words(rule, self.numbers))
        self.follow(rule)
        self.dragged.emit(rule)

    def explain(self, sentence: str, caption: str = "") -> None:
        self.caption.setMinimumHeight(0)
        self.caption.setMaximumHeight(self.maximumHeight())
        super().explain(sentence, caption)


class RuleBars(RuleChart[LevelBars]):
    def draw(self) -> None:
        rule, figure = self.picture.rule, self.picture.figure
        means, positions = np.nan_to_num(figure.means), np.arange(len(figure.names))
        fills = [self.colors.accent if held else self.colors.line for held in figure.held]
        if figure.names:
            bars = pg.BarGraphItem(x0=0, width=means, y=positions, height=0.75, brushes=fills, pen=pg.mkPen(None))
            self.plot.addItem(bars)
        self.y_axis.show_names(self.numbers.name(figure.subject), enumerate(figure.names), _LONGEST_NAME)
        self.x_axis.show_numbers(self.picture.mean_title, style=rule.scale.prediction_style(self.numbers))
        low, high = padded(means.min(initial=0), means.max(initial=0))
        self.set_home((low if means.min(initial=0) else 0, high), (-0.6, max(len(positions), 1) - 0.4))
        caption = "The rule holds for the coloured bars."
        if rule.lookup:
            caption = "It raises the coloured ones most, and lowers the others most. The card has every amount."
        if figure.are_levels:
            caption += " Click one to put it in or out."
        if figure.unshown:
            caption += f" {self.numbers.exact(figure.unshown)} rarer ones are not shown."
        self.explain(self.picture.sentence, caption)

    def cells(self) -> Rows:
        bars = self.picture.figure
        held = ["yes" if one else "no" for one in bars.held]
        rows = list(zip(bars.names, bars.counts.tolist(), bars.means.tolist(), held, strict=True))
        marked = "It raises" if self.picture.rule.lookup else "The rule holds"
        return [[bars.subject, "Rows", self.picture.mean_title, marked], *reversed(rows)]

    def details_at(self, x: float, y: float) -> str:
        bars, index = self.picture.figure, round(y)
        if not 0 <= index < len(bars.names):
            return ""
        rows, mean = self.numbers.count(bars.counts[index], "row"), self.picture.mean_words(bars.means[index])
        return f"{bars.names[index]}: {rows}\n{self.picture.mean_title}: {mean}"

    def clicked_at(self, x: float, y: float) -> None:
        bars, index = self.picture.figure, round(y)
        if bars.are_levels and 0 <= index < len(bars.names):
            try:
                self.dropped.emit(reshaping.with_level_toggled(self.picture.rule, bars.names[index]))
            except UserError as error:
                self.caption.setText(str(error))


class RuleHistogram(RuleChart[Histogram]):
    def __init__(self) -> None:
        super().__init__()
        self._scale = ColorScale(self.plot, DARK_TO_BRIGHT)

    def draw(self) -> None:
        rule, figure = self.picture.rule, self.picture.figure
        picture, edges = self.picture, figure.edges
        cuts = reshaping.cuts_to_drag(rule.shape)
        low, high = (np.nanmin(figure.means), np.nanmax(figure.means)) if figure.counts.any() else (0, 0)
        brushes, pen = self._scale.brushes(figure.means, low, high), pg.mkPen(self.colors.surface)
        self.plot.addItem(pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=figure.counts, brushes=brushes, pen=pen))
        self._scale.show_key(picture.target, picture.mean_words(low), picture.mean_words(high), self.colors)
        self.x_axis.show_column(figure.column, self.numbers, dates=figure.is_date)
        self.y_axis.show_numbers("Rows", whole=True)
        ends = [edges[0], edges[-1], *cuts.values()]
        self._across, self._top = padded(min(ends), max(ends), 0.03), 1.08 * max(figure.counts.max(), 1)
        self._shade = self.add_shade()
        self.follow(rule)
        for cut, value in cuts.items():
            self.add_cut(cut, value, UPRIGHT)
        self.set_home(self._across, (0, self._top))
        caption = f"The rule holds in the shade. Drag {'a' if len(cuts) > 1 else 'the'} line."
        if figure.unshown:
            caption += f" Not shown: {self.numbers.count(figure.unshown, 'blank or far-out row')}."
        self.explain(picture.sentence, caption)

    def follow(self, rule: Rule) -> None:
        left, right = passing_range(rule.shape.parts, *padded(*self._across, 2))
        self._shade([(left, 0), (right, 0), (right, 3 * self._top), (left, 3 * self._top)])

    def cells(self) -> Rows:
        bins = self.picture.figure
        edges = [date_text(edge) if bins.is_date else edge for edge in bins.edges.tolist()]
        rows = zip(edges, edges[1:], bins.counts.tolist(), bins.means.tolist(), strict=False)
        return [[f"{bins.column} from", "To", "Rows", self.picture.mean_title], *rows]

    def details_at(self, x: float, y: float) -> str:
        bins = self.picture.figure
        index = int(np.searchsorted(bins.edges, x)) - 1
        if not 0 <= index < len(bins.counts) or not bins.counts[index]:
            return ""
        style = self.numbers.for_column(bins.column)
        low, high = (date_text(end) if bins.is_date else style.rounded(end, 5) for end in bins.edges[index : index + 2])
        rows, mean = self.numbers.count(bins.counts[index], "row"), self.picture.mean_words(bins.means[index])
        return f"{low} to {high}: {rows}\n{self.picture.mean_title}: {mean}"


class RuleScatter(RuleChart[Plane]):
    def __init__(self) -> None:
        super().__init__()
        self._scale = ColorScale(self.plot, DARK_TO_BRIGHT)
        self._cut_lines: dict[Cut, pg.InfiniteLine] = {}
        self._sum_line: pg.InfiniteLine | None = None

    def draw(self) -> None:
        rule, figure = self.picture.rule, self.picture.figure
        self._draw_dots(figure)
        across, up = self._view = [
            padded(*rule_plots.axis_range(axis, *reshaping.cuts_to_drag(rule.shape, axis.parts).values()), 0.07)
            for axis in self._axes
        ]
        self._shade, self._cut_lines, self._sum_line = self.add_shade(), {}, None
        boundary = self._boundary(rule)
        hint = self._add_sloping_line(rule, boundary) if boundary else self._add_corner(rule)
        self.follow(rule)
        self.set_home(across, up)
        notes = ["The rule holds in the shade.", hint]
        if figure.unshown:
            notes.append(f"Only rows where {condition_words(figure.unshown, self.numbers)}.")
        if len(figure.actual) < figure.drawable:
            notes.append(f"{self.numbers.exact(len(figure.actual))} rows sampled.")
        trade = trade_off(boundary.total, self.numbers) if boundary else ""
        self.explain(trade or self.picture.sentence, " ".join(filter(None, notes)))

    def follow(self, rule: Rule) -> None:
        if boundary := self._boundary(rule):
            self._shade(boundary.holding_side(self._middle, _FAR))
            if self._sum_line and not self._sum_line.moving:
                self._sum_line.setPos(tuple(boundary.nearest_to(self._middle)))
                self._sum_line.setAngle(boundary.degrees)
            return
        spans = []
        for axis, view in zip(self._axes, self._view, strict=True):
            low, high = padded(*view, _FAR)
            parts = [rule.shape.parts[index] for index in axis.parts]
            spans.append(passing_range(parts, 0.5 if axis.shows_test else low, high))
            for cut, value in reshaping.cuts_to_drag(rule.shape, axis.parts).items():
                if not self._cut_lines[cut].moving:
                    self._cut_lines[cut].setValue(value)
        (left, right), (bottom, top) = spans
        self._shade([(left, bottom), (right, bottom), (right, top), (left, top)])

    def cells(self) -> Rows:
        xs, ys = ([date_text(one) if axis.is_date else one for one in axis.values.tolist()] for axis in self._axes)
        headings = [*(axis.title for axis in self._axes), self.picture.target]
        return [headings, *zip(xs, ys, self.picture.figure.actual.tolist(), strict=True)]

    def details_at(self, x: float, y: float) -> str:
        if (dot := self.nearest(self._xs, self._ys, x, y)) is None:
            return ""
        lines = [f"{axis.title}: {self._value(axis, axis.values[dot])}" for axis in self._axes]
        actual = self.numbers.for_target.rounded(self.picture.figure.actual[dot], 6)
        return "\n".join([*lines, f"{self.picture.target}: {actual}"])

    @property
    def _axes(self) -> tuple[PlaneAxis, PlaneAxis]:
        return self.picture.figure.x, self.picture.figure.y

    @property
    def _middle(self) -> Point:
        across, up = self._view
        return sum(across) / 2, sum(up) / 2

    def _boundary(self, rule: Rule) -> Boundary | None:
        (left, right), (bottom, top) = self._view
        total = sum_in(rule.shape)
        return Boundary(total, (right - left, top - bottom)) if total else None

    def _value(self, axis: PlaneAxis, value: float) -> str:
        if axis.shows_test:
            return "yes" if value else "no"
        return self.numbers.for_column(axis.title).value(float(value), Kind.DATE if axis.is_date else Kind.NUMBER)

    def _draw_dots(self, figure: Plane) -> None:
        picture, (low, high) = self.picture, color_span(figure.actual)
        self._xs, self._ys = rule_plots.spread_out(figure.x, 0), rule_plots.spread_out(figure.y, 1)
        brushes = self._scale.brushes(figure.actual, low, high)
        self.plot.addItem(pg.ScatterPlotItem(self._xs, self._ys, size=4, pen=None, brush=brushes or None))
        self._scale.show_key(picture.target, picture.mean_words(low), picture.mean_words(high), self.colors)
        for drawn, axis in zip((self.x_axis, self.y_axis), self._axes, strict=True):
            if axis.shows_test:
                drawn.show_names(self.numbers.name(axis.title), [(0, "no"), (1, "yes")])
            else:
                drawn.show_column(axis.title, self.numbers, dates=axis.is_date)

    def _add_sloping_line(self, rule: Rule, boundary: Boundary) -> str:
        if not boundary.normal.any():
            return ""
        pivot = boundary.nearest_to(self._middle)
        self._sum_line = self.add_line(
            tuple(pivot),
            boundary.degrees,
            lambda line: replace(rule, condition=boundary.moved_to(line.getPos(), self.leeway())),
        )
        self.add_handle(
            tuple(boundary.handle_within(pivot, self._view)),
            lambda point: replace(rule, condition=boundary.turned(tuple(pivot), point, self.leeway())),
        )
        return "Drag the line or its knob."

    def _add_corner(self, rule: Rule) -> str:
        for axis, angle in zip(self._axes, (UPRIGHT, LEVEL), strict=True):
            for cut, value in reshaping.cuts_to_drag(rule.shape, axis.parts).items():
                self._cut_lines[cut] = self.add_cut(cut, value, angle)
        if not all(axis.parts for axis in self._axes):
            return "Drag the line." if self._cut_lines else ""
        self.add_handle(tuple(self._cut_lines[axis.parts[0], 0].value() for axis in self._axes), self._corner_at)
        return "Drag a line or the corner."

    def _corner_at(self, point: Point) -> Rule:
        rule = self.picture.rule
        for axis, value, leeway in zip(self._axes, point, self.leeway(), strict=True):
            rule = reshaping.with_cut_near(rule, (axis.parts[0], 0), value, leeway)
        return rule


class RuleSlope(RuleChart[SlopeDots]):
    def draw(self) -> None:
        rule, figure = self.picture.rule, self.picture.figure
        assert rule.slope is not None
        self._across = padded(*figure.across, 0.06)
        values, readings = rule_plots.slope_line(rule, *self._across)
        dots = pg.ScatterPlotItem(figure.values, figure.readings, size=7, pen=None, brush=self.colors.neutral)
        self.plot.addItem(dots)
        self._line = pg.PlotCurveItem(values, readings, pen=pg.mkPen(self.colors.accent, width=3), antialias=True)
        self.plot.addItem(self._line)
        ends = reshaping.cuts_to_drag(rule.shape, (0,))
        for cut, value in ends.items():
            self.add_cut(cut, value, UPRIGHT)
        self.add_handle(
            rule_plots.knob(rule, figure.across),
            lambda point: reshaping.with_slope_through(rule, *point, self.leeway()[1]),
        )
        self.x_axis.show_column(rule.slope.column, self.numbers, dates=rule.slope.is_date)
        self.y_axis.show_numbers(self._effect_title, style=rule.scale.amount_style(self.numbers))
        heights = [*readings, *figure.readings]
        self.set_home(self._across, padded(min(heights), max(heights), 0.12))
        hint = "Drag an end, or the knob for its steepness." if ends else "Drag the knob for its steepness."
        self.explain(self.picture.sentence, f"Dots are what the rows ask for, given the other rules. {hint}")

    def follow(self, rule: Rule) -> None:
        self._line.setData(*rule_plots.slope_line(rule, *self._across))

    def cells(self) -> Rows:
        slope, dots = self.picture.rule.slope, self.picture.figure
        assert slope is not None
        values = [date_text(one) if slope.is_date else one for one in dots.values.tolist()]
        rows = zip(values, dots.counts.tolist(), dots.readings.tolist(), strict=True)
        return [[slope.column, "Rows", f"{self._effect_title} that fits best"], *rows]

    @property
    def _effect_title(self) -> str:
        unit = self.picture.rule.scale.unit
        return f"Effect ({unit})" if unit else "Effect"

    def details_at(self, x: float, y: float) -> str:
        rule, dots = self.picture.rule, self.picture.figure
        if rule.slope is None or (dot := self.nearest(dots.values, dots.readings, x, y)) is None:
            return ""
        style, value = self.numbers.for_column(rule.slope.column), float(dots.values[dot])
        near = style.value(value, Kind.DATE) if rule.slope.is_date else style.for_size(abs(value)).rounded(value, 4)
        asked = rule.scale.amount_words(rule.scale.amount_read_as(dots.readings[dot]), self.numbers, digits=3)
        return f"{self.numbers.count(dots.counts[dot], 'row')} near {near}\nThey would be fitted best by {asked}."
