"""The gains curve, with a line to drag at the share of rows that are selected."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bann_desktop.explain.figures.accuracy.ranking import Gains
from bann_desktop.ui.charts.accuracy.ranking import GainsChart


class SelectionChart(GainsChart):
    dragged = Signal(float)
    dropped = Signal(float)  # Also for a click.

    def __init__(self) -> None:
        super().__init__(title="Drag the line to select more rows or fewer")
        self._line = pg.InfiniteLine(movable=True, bounds=(0, 1))
        self._line.setCursor(Qt.CursorShape.SizeHorCursor)
        self._line.sigDragged.connect(lambda: self.dragged.emit(self._line.value()))
        self._line.sigPositionChangeFinished.connect(lambda: self.dropped.emit(self._line.value()))
        self.plot.vb.addItem(self._line, ignoreBounds=True)  # Not to the plot, which each drawing empties.
        self.plot.vb.setMouseEnabled(False, False)

    def show_share(self, share: float) -> None:
        self._line.setValue(share)

    def draw_figure(self, figure: Gains) -> None:
        super().draw_figure(figure)
        self.explain("")  # The counts beside it say more, and the room is needed.
        self._line.setPen(self.colors.text, width=2)
        self._line.setHoverPen(self.colors.accent, width=4)

    def pick(self, figure: Gains, x: float, y: float) -> None:
        self.dropped.emit(float(np.clip(x, 0, 1)))
