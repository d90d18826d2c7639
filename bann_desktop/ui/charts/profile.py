"""The prediction as one input moves, with a line to drag."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bann_desktop.explain.figures.profiler import Profile
from bann_desktop.model.table import Kind
from bann_desktop.ui.charts.canvas import Bars, Line, Text, faint, guide, plain_dots
from bann_desktop.ui.charts.chart import Range, padded
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.widgets.text import shortened, tooltip

_SNAP_PIXELS = 1.5
_MOST_NAMED_LEVELS = 4


class ProfileChart(FigureChart[Profile]):
    moved = Signal(str, object)  # The column's name, and the cell that it was dragged to.

    def __init__(self) -> None:
        super().__init__("What if")
        self._outputs: Range = 0, 1
        self._line = pg.InfiniteLine(movable=True)
        self._line.setCursor(Qt.CursorShape.SizeHorCursor)
        self._line.sigDragged.connect(lambda: self.clicked_at(self._line.value(), 0))
        self._line.sigPositionChangeFinished.connect(lambda: self.redraw(keep_zoom=True))
        self.plot.vb.addItem(self._line, ignoreBounds=True)  # Not to the plot, which is emptied during a drag.

    def show_profile(self, profile: Profile, outputs: Range) -> None:
        """`outputs` is the range of predictions, which the plots of one row share so that they can be compared."""
        same_column = self.figure is not None and self.figure.name == profile.name
        self.figure, self._outputs = profile, outputs
        self.title.setText(shortened(profile.name, 20))
        self.title.setToolTip(tooltip(profile.name))
        self.view.setAccessibleName(f"What if {profile.name} changed")
        self.redraw(keep_zoom=same_column)

    def draw_figure(self, figure: Profile) -> None:
        colors, edges, place = self.colors, figure.edges, figure.place
        self.y_axis.show_numbers("Prediction")
        self.add(guide(colors.neutral, y=figure.prediction, dashed=True))
        (self._draw_levels if figure.kind is Kind.CATEGORY else self._draw_steps)(figure)
        across = self.plot.vb.viewRange()[0] if self._line.moving else padded(edges[0], edges[-1], 0.01)
        if place is None:
            self.add(Text(edges[0], figure.prediction, "blank", colors.muted, (1, -1)))
        self.add(plain_dots([edges[0] if place is None else place], [figure.prediction], colors.accent, 9))
        self._line.setPen(colors.accent, width=2)
        self._line.setHoverPen(colors.accent, width=4)
        if not self._line.moving:
            self._line.setBounds((edges[0], edges[-1]))
            self._line.setValue(edges[0] if place is None else place)
        self.frame(across, padded(*self._outputs, 0.1))

    def describe(self, figure: Profile, x: float, y: float) -> str:
        step = int(np.searchsorted(figure.edges, x)) - 1
        if not 0 <= step < len(figure.predictions):
            return ""
        numbers = self.numbers
        unseen = "\nShaded: not seen in training." if figure.seen and not figure.seen[0] <= x <= figure.seen[1] else ""
        return (
            f"{figure.name} = {numbers.lone_value(figure.cell_at(x, self._leeway()), figure.kind)}\n"
            f"Prediction: {numbers.rounded(figure.predictions[step], 12)}{unseen}\nClick, or drag the line, to try it."
        )

    def pick(self, figure: Profile, x: float, y: float) -> None:
        if (cell := figure.cell_at(x, self._leeway())) != figure.cell:
            self.moved.emit(figure.name, cell)

    def _draw_levels(self, figure: Profile) -> None:
        """Dots, since categories have no order for a line to follow."""
        few = len(figure.levels) <= _MOST_NAMED_LEVELS
        self.x_axis.show_names(figure.name, enumerate(figure.levels if few else ()), 24 // max(len(figure.levels), 1))
        self.add(plain_dots(np.arange(len(figure.levels)), figure.predictions, self.colors.text, 7 if few else 4))

    def _draw_steps(self, figure: Profile) -> None:
        self.x_axis.show_numbers(figure.name, dates=figure.kind is Kind.DATE, whole=figure.unit == 1)
        if figure.seen:
            unseen = [-np.inf, figure.seen[1]], [figure.seen[0], np.inf]
            self.add(Bars(*unseen, -np.inf, np.inf, faint(self.colors.neutral, 0.25)))
        self.add(Line(np.repeat(figure.edges, 2)[1:-1], np.repeat(figure.predictions, 2), self.colors.text, 1.5))

    def _leeway(self) -> float:
        return float(_SNAP_PIXELS * self.plot.vb.viewPixelSize()[0])
