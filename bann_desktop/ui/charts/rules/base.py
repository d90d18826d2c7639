"""What the three pictures of a rule share."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from bann_desktop.explain.pictures.one_column import Contrast
from bann_desktop.model.conditions import Condition
from bann_desktop.model.language.words import condition_words
from bann_desktop.ui.charts.chart import Chart

_P = TypeVar("_P")
_SNAP_PIXELS = 2.5  # A dragged threshold takes the roundest number this near.


class RuleChart(Chart, Generic[_P]):
    """`_P` holds the numbers that the picture draws."""

    dragged = Signal(object)  # The condition as it would be if the mouse were let go now.
    dropped = Signal(object)

    def __init__(self) -> None:
        super().__init__("The selected rule")
        self._shown: tuple[_P, Contrast, str] | None = None

    def show_rule(self, picture: _P, contrast: Contrast, target: str, *, keep_zoom: bool) -> None:
        self._shown = picture, contrast, target
        self.redraw(keep_zoom=keep_zoom)

    def draw(self) -> None:
        if self._shown is not None:
            self.draw_rule(self.picture)

    def draw_rule(self, picture: _P) -> None:
        raise NotImplementedError

    @property
    def picture(self) -> _P:
        assert self._shown is not None
        return self._shown[0]

    @property
    def target(self) -> str:
        assert self._shown is not None
        return self._shown[2]

    def reading(self) -> str:
        assert self._shown is not None
        contrast = self._shown[1]
        if math.isnan(contrast.inside) or math.isnan(contrast.outside):
            return f"The rule holds for {'all' if contrast.share else 'no'} rows."
        inside, outside = map(self.numbers.rounded, (contrast.inside, contrast.outside))
        return f"{self.target} averages {inside} where the rule holds, and {outside} elsewhere."

    def leeway(self) -> tuple[float, float]:
        width, height = self.plot.vb.viewPixelSize()
        return _SNAP_PIXELS * width, _SNAP_PIXELS * height

    def add_shade(self) -> Callable[[Sequence[Iterable[float]]], None]:
        """A tint for where the rule holds. The function returned gives it its corners."""
        tint = QColor(self.colors.accent)
        tint.setAlpha(38)
        shade = QGraphicsPolygonItem()
        shade.setBrush(tint)
        shade.setPen(Qt.PenStyle.NoPen)
        shade.setZValue(-10)
        self.plot.addItem(shade, ignoreBounds=True)
        return lambda corners: shade.setPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    def add_line(
        self, position: object, angle: float, condition: Callable[[pg.InfiniteLine], Condition]
    ) -> pg.InfiniteLine:
        """A line that can be dragged. `condition` says what it means where it is."""
        pens = {"pen": pg.mkPen(self.colors.text, width=2), "hoverPen": pg.mkPen(self.colors.accent, width=7)}
        line = pg.InfiniteLine(position, angle, movable=True, **pens)
        line.setCursor(Qt.CursorShape.SizeHorCursor if angle == 90 else Qt.CursorShape.SizeVerCursor)
        line.sigDragged.connect(lambda: self._drag(condition(line)))
        line.sigPositionChangeFinished.connect(lambda: self.dropped.emit(condition(line)))
        self.plot.addItem(line, ignoreBounds=True)
        return line

    def add_handle(self, position: object, condition: Callable[[tuple[float, float]], Condition]) -> None:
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
        handle.sigPositionChanged.connect(lambda: self._drag(condition(tuple(handle.pos()))))
        handle.sigPositionChangeFinished.connect(lambda: self.dropped.emit(condition(tuple(handle.pos()))))
        self.plot.addItem(handle, ignoreBounds=True)

    def follow(self, condition: Condition) -> None:
        """Move whatever else shows the condition, during a drag."""

    def _drag(self, condition: Condition) -> None:
        # The caption takes the words, with its height fixed: a plot that changed size would slide under the mouse.
        self.caption.setFixedHeight(self.caption.height())
        self.caption.setText(condition_words(condition, self.numbers))
        self.follow(condition)
        self.dragged.emit(condition)

    def explain(self, sentence: str, caption: str = "") -> None:
        self.caption.setMinimumHeight(0)
        self.caption.setMaximumHeight(self.maximumHeight())
        super().explain(sentence, caption)
