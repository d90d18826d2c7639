"""Dots and bars coloured by a value, with the key beside the plot."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QLinearGradient, QPainter
from PySide6.QtWidgets import QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from bann_desktop.explain.figures.figure import color_shares
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.ui.theme import LOWERS, RAISES, Colors
from bann_desktop.ui.widgets.text import tooltip

BLUE_TO_RED = (LOWERS, "#9B3FC4", RAISES)
# Rises in lightness, so that it can be read without telling colours apart.
DARK_TO_BRIGHT = ("#5B4BB5", "#2F86A6", "#3DB67E", "#E3C21D")
_SHADES = 24
_BAR, _KEY_WIDTH = 8, 52  # Pixels.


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
