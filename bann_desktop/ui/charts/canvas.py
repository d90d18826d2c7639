"""Dots, bars, lines and text, placed by the data and painted in pixels, and their colouring by a value.

One item paints them all: that is several times quicker to rebuild than an item each, and gives a clean SVG.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QLinearGradient, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from bann_desktop.explain.figures.figure import color_shares
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.ui.theme import LOWERS, RAISES, Colors
from bann_desktop.ui.widgets.text import tooltip

_FAR = 1e5  # Pixels. A deep zoom, or an infinite guide, must not overflow the painter.
_PASSES = 3  # Dots are painted shade by shade; taking turns keeps the last shade from burying the others.
_TEXT_GAP = 5  # Pixels.
_SAMPLE_LENGTH = 18  # Pixels of a line in a key.
_SMALL = 0.85  # Of the usual size of text.

BLUE_TO_RED = (LOWERS, "#9B3FC4", RAISES)
# Rises in lightness, so that it can be read without telling colours apart.
DARK_TO_BRIGHT = ("#5B4BB5", "#2F86A6", "#3DB67E", "#E3C21D")
_SHADES = 24
_BAR, _KEY_WIDTH = 8, 52  # Pixels.


class Mark(Protocol):
    """Anything that paints itself on a canvas."""

    def paint(self, painter: QPainter, canvas: "Canvas") -> None: ...


class Canvas(QGraphicsItem):
    def __init__(self, box: pg.ViewBox) -> None:
        super().__init__(box)
        self._box = box
        self.marks: list[Mark] = []
        self.sideways = False  # The marks' x runs down the chart, and their y across it.
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        box.sigRangeChanged.connect(lambda *_: self.update())
        box.sigResized.connect(lambda *_: self.prepareGeometryChange())

    def pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        across, down = np.broadcast_arrays(*((y, x) if self.sideways else (x, y)))
        (left, right), (bottom, top) = self._box.viewRange()
        if self._box.yInverted():
            bottom, top = top, bottom
        return (
            np.clip((across - left) / (right - left) * self._box.width(), -_FAR, _FAR),
            np.clip((down - top) / (bottom - top) * self._box.height(), -_FAR, _FAR),
        )

    def point(self, x: float, y: float) -> QPointF:
        across, down = self.pixels(x, y)
        return QPointF(float(across), float(down))

    def boundingRect(self) -> QRectF:
        return QRectF(self._box.rect())

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        for mark in self.marks:
            painter.save()
            mark.paint(painter, self)
            painter.restore()


@dataclass(frozen=True, eq=False)
class Dots:
    x: Floats
    y: Floats
    shades: Ints  # Into `pens`.
    pens: Sequence[QPen]

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        across, down = canvas.pixels(self.x, self.y)
        box = canvas.boundingRect()
        inside = (across >= 0) & (across <= box.width()) & (down >= 0) & (down <= box.height())
        turns = np.arange(len(across)) % _PASSES * len(self.pens) + self.shades
        for turn in np.unique(turns[inside]).tolist():
            chosen = inside & (turns == turn)
            painter.setPen(self.pens[turn % len(self.pens)])
            painter.drawPointsNp(across[chosen], down[chosen])


@dataclass(frozen=True, eq=False)
class Bars:
    """Each from (x0, y0) to (x1, y1)."""

    x0: ArrayLike
    x1: ArrayLike
    y0: ArrayLike
    y1: ArrayLike
    color: QColor | str

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        corners = np.broadcast_arrays(*canvas.pixels(self.x0, self.y0), *canvas.pixels(self.x1, self.y1))
        painter.setClipRect(canvas.boundingRect(), Qt.ClipOperation.IntersectClip)
        for left, top, right, bottom in np.column_stack(corners).tolist():
            painter.fillRect(QRectF(QPointF(left, top), QPointF(right, bottom)).normalized(), QColor(self.color))


@dataclass(frozen=True, eq=False)
class Line:
    x: ArrayLike
    y: ArrayLike
    color: str
    width: float = 1
    dashed: bool = False

    @property
    def pen(self) -> QPen:
        return QPen(QColor(self.color), self.width, Qt.PenStyle.DashLine if self.dashed else Qt.PenStyle.SolidLine)

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        box = canvas.boundingRect()
        across, down = canvas.pixels(self.x, self.y)
        # A guide is endless, so it is cut just outside the plot: dashing all of it would be slow.
        across = np.clip(across, -5, box.width() + 5) if np.ptp(down) == 0 else across
        down = np.clip(down, -5, box.height() + 5) if np.ptp(across) == 0 else down
        painter.setPen(self.pen)
        painter.drawPolyline(list(map(QPointF, across.tolist(), down.tolist())))


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    color: QColor

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        across, down = canvas.pixels(np.append(self.x, self.x[::-1]), np.append(self.low, self.high[::-1]))
        painter.setClipRect(canvas.boundingRect(), Qt.ClipOperation.IntersectClip)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.color)
        painter.drawPolygon(list(map(QPointF, across.tolist(), down.tolist())))


@dataclass(frozen=True)
class Text:
    """`side` says where it stands from its point, on the screen: -1, 0 or 1 rightwards, and the same downwards."""

    x: float
    y: float
    text: str
    color: str
    side: tuple[int, int] = (1, 0)

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        point, box = canvas.point(self.x, self.y), canvas.boundingRect()
        if not box.adjusted(-1, -1, 1, 1).contains(point):
            return
        width, height = painter.fontMetrics().horizontalAdvance(self.text), painter.fontMetrics().height()
        left = point.x() - width / 2 + self.side[0] * (width / 2 + _TEXT_GAP)
        top = point.y() - height / 2 + self.side[1] * height / 2
        left, top = max(min(left, box.width() - width), 0), max(min(top, box.height() - height), 0)
        painter.setPen(QColor(self.color))
        painter.drawText(QPointF(left, top + painter.fontMetrics().ascent()), self.text)


@dataclass(frozen=True)
class Labels:
    """Small names for points, as many as fit: one that would overlap an earlier one is left out.

    Each has its `side` across the screen. If `upright`, they run up or down instead, whichever way has more room.
    """

    labels: Sequence[Text]
    upright: bool = False

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        font, box = painter.font(), canvas.boundingRect()
        font.setPointSizeF(font.pointSizeF() * _SMALL)
        painter.setFont(font)
        metrics, taken = painter.fontMetrics(), list[QRectF]()
        if self.upright:
            painter.rotate(-90)  # From here on, x runs up the screen and y across it.
        for label in self.labels:
            point = canvas.point(label.x, label.y)
            room = max(point.y(), box.height() - point.y()) - _TEXT_GAP if self.upright else box.width() / 3
            fitted = metrics.elidedText(" ".join(label.text.split()), Qt.TextElideMode.ElideRight, int(room))
            frame = QRectF(0, 0, metrics.horizontalAdvance(fitted) + _TEXT_GAP, metrics.ascent())
            if self.upright:
                side = 1 if point.y() > box.height() / 2 else -1
                frame.moveCenter(QPointF(-point.y() + side * (frame.width() + _TEXT_GAP) / 2, point.x()))
            else:
                frame.moveCenter(point + QPointF(label.side[0] * (frame.width() / 2 - _TEXT_GAP), 0))
                frame.moveLeft(max(min(frame.left(), box.width() - frame.width()), 0))
            if box.contains(point) and not any(map(frame.intersects, taken)):
                taken.append(frame)
                painter.setPen(QColor(label.color))
                painter.drawText(frame, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, fitted)


@dataclass(frozen=True)
class Key:
    """Names some lines, along the top of the plot, each after a sample of its stroke."""

    lines: Mapping[str, Line]
    color: str

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        metrics, left, top = painter.fontMetrics(), _TEXT_GAP, 0
        for name, line in self.lines.items():
            width = _SAMPLE_LENGTH + 2 * _TEXT_GAP + metrics.horizontalAdvance(name)
            if left > _TEXT_GAP and left + width > canvas.boundingRect().width():
                left, top = _TEXT_GAP, top + metrics.height()
            middle = top + metrics.height() // 2
            painter.setPen(line.pen)
            painter.drawLine(left, middle, left + _SAMPLE_LENGTH, middle)
            painter.setPen(QColor(self.color))
            painter.drawText(left + _SAMPLE_LENGTH + 2 * _TEXT_GAP, top + metrics.ascent(), name)
            left += width + _SAMPLE_LENGTH


def guide(color: str, *, x: float | None = None, y: float | None = None, dashed: bool = False) -> Line:
    """A line right across the chart, at one `x` or one `y`."""
    endless = [-np.inf, np.inf]
    return Line(endless if x is None else x, endless if y is None else y, color, dashed=dashed)


def faint(color: QColor | str, opacity: float) -> QColor:
    faded = QColor(color)
    faded.setAlphaF(opacity)
    return faded


def dot_pen(color: QColor | str, width: float) -> QPen:
    return QPen(QColor(color), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap)


def plain_dots(x: ArrayLike, y: ArrayLike, color: QColor | str, width: float) -> Dots:
    xs, ys = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    return Dots(xs, ys, np.zeros(len(xs), dtype=np.intp), [dot_pen(color, width)])


class ColorScale(QGraphicsWidget):
    """Make one per chart. It takes no room until `show_key` is called."""

    def __init__(self, plot: pg.PlotItem, stops: Sequence[str]) -> None:
        super().__init__()
        self._stops = stops
        ramp = pg.ColorMap(None, [QColor(stop) for stop in stops]).getLookupTable(nPts=_SHADES, mode="qcolor")
        self.colors: list[QColor] = [*ramp, QColor("#8A8F9C")]  # The last is for blanks.
        # A scatter plot is many times faster when its dots share brushes.
        self._brushes = np.array([*map(QBrush, self.colors)], dtype=object)
        self._key: tuple[str, str, str, Colors] | None = None
        plot.layout.addItem(self, 2, 3)
        self.hide_key()

    def brushes(self, values: Floats, low: float, high: float) -> list[QBrush]:
        return list(self._brushes[self.shades(values, low, high)])

    def shades(self, values: Floats, low: float, high: float) -> Ints:
        """Positions in `colors`. Values outside the range take the colour of its end, and NaN is grey."""
        shares = color_shares(values, low, high)
        return np.where(np.isnan(shares), _SHADES, np.round(np.nan_to_num(shares) * (_SHADES - 1))).astype(np.intp)

    def show_key(self, title: str, low: str, high: str, colors: Colors) -> None:
        self._key = title, low, high, colors
        self.setToolTip(tooltip(title))
        self._set_width(_KEY_WIDTH)

    def hide_key(self) -> None:
        self._key = None
        self._set_width(0)

    def _set_width(self, width: int) -> None:
        self.setMinimumWidth(width)
        self.setMaximumWidth(width)
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        if self._key is None:
            return
        title, low, high, colors = self._key
        height, line = self.size().height(), painter.fontMetrics().height()
        gradient = QLinearGradient(0, height, 0, 0)
        for index, stop in enumerate(self._stops):
            gradient.setColorAt(index / (len(self._stops) - 1), QColor(stop))
        painter.fillRect(QRectF(8, 0, _BAR, height), gradient)
        painter.setPen(QColor(colors.muted))
        painter.translate(10 + _BAR, height)
        painter.rotate(-90)
        ends = QRectF(0, 0, height, line)
        painter.drawText(ends, Qt.AlignmentFlag.AlignLeft, low)
        painter.drawText(ends, Qt.AlignmentFlag.AlignRight, high)
        fitted = painter.fontMetrics().elidedText(" ".join(title.split()), Qt.TextElideMode.ElideRight, int(height))
        painter.drawText(ends.translated(0, line), Qt.AlignmentFlag.AlignCenter, fitted)
