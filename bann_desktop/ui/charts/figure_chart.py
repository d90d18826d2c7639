"""A chart of one of `explain.figures`."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.ui.charts.axis import Axis
from bann_desktop.ui.charts.canvas import BLUE_TO_RED, ColorScale, Dots, dot_pen, faint, plain_dots
from bann_desktop.ui.charts.chart import Chart, Range, Rows
from bann_desktop.ui.widgets.text import shortened

_F = TypeVar("_F", bound=Figure)
_FEWEST_LINES = 3  # Room is kept for this many, so that one bar does not fill the chart.
_SMALLEST_DOT, _LARGEST_DOT = 3.2, 6.0


class FigureChart(Chart, Generic[_F]):
    def __init__(self) -> None:
        super().__init__()
        self.figure: _F | None = None
        self.marked: int | None = None
        self.plot.vb.sigYRangeChanged.connect(self._fit_numbers)

    def draw_figure(self, figure: _F) -> None:
        """Add the marks, name the axes and set the home view."""
        raise NotImplementedError

    def describe(self, figure: _F, x: float, y: float) -> str:
        """Hover details at a point, given as the marks give theirs."""
        raise NotImplementedError

    def cells_of(self, figure: _F) -> Rows:
        raise NotImplementedError

    def pick(self, figure: _F, x: float, y: float) -> None:
        """Called for a click at such a point. By default it does nothing."""

    def show_figure(self, figure: _F) -> None:
        self.figure = figure
        self.redraw()

    def mark(self, index: int | None) -> None:
        """Single out the selected row or rule, where the chart shows those."""
        if index != self.marked:
            self.marked = index
            self.redraw(keep_zoom=True)

    def draw(self) -> None:
        self.plot.vb.invertY(False)
        if self.figure is not None:
            self.explain(self.figure.sentence, self.figure.caption)
            self.draw_figure(self.figure)

    def details_at(self, x: float, y: float) -> str:
        return self.describe(self.figure, *self._turned(x, y)) if self.figure else ""

    def cells(self) -> Rows:
        return self.cells_of(self.figure) if self.figure else []

    def clicked_at(self, x: float, y: float) -> None:
        if self.figure:
            self.pick(self.figure, *self._turned(x, y))

    def add_control(self, control: QWidget) -> None:
        """Put a control beside the title."""
        self.header.insertWidget(self.header.count() - 1, control)

    def list_down(self, title: str, names: Sequence[str], longest: int = 30) -> Range:
        """Lay the chart sideways, with these names down its left at x = 0, 1, 2... Returns the range of x."""
        self.canvas.sideways = True
        self.plot.vb.invertY(True)
        self.y_axis.show_names(title, enumerate(names), longest)
        self._fit_left_axis([shortened(name, longest) for name in names])
        return self.lines_range(len(names))

    def lines_range(self, count: int) -> Range:
        spare = max(_FEWEST_LINES - count, 0) / 2
        return -0.6 - spare, count - 0.4 + spare

    @property
    def value_axis(self) -> Axis:
        """The axis of the marks' y."""
        return self.x_axis if self.canvas.sideways else self.y_axis

    def frame(self, x: Range, y: Range) -> None:
        """Set the home view, with `x` and `y` as the marks give theirs."""
        if self.canvas.sideways:
            self.set_home(y, x)
        else:
            self.set_home(x, y)
            self._fit_numbers()

    def _fit_numbers(self) -> None:
        if not self.canvas.sideways:
            texts = self.y_axis.likely_texts(*self.plot.vb.viewRange()[1])
            self._fit_left_axis([f"{text}0" for text in texts])  # With a digit to spare, for when it is resized.

    def _fit_left_axis(self, texts: Sequence[str]) -> None:
        """pyqtgraph finds the width while painting: too late for a picture, and at the cost of painting twice."""
        metrics = self.view.fontMetrics()
        title = metrics.height() if self.y_axis.label.isVisible() else 0
        self.y_axis.setWidth(max(map(metrics.horizontalAdvance, texts), default=0) + title + 14)

    def _turned(self, x: float, y: float) -> tuple[float, float]:
        return (y, x) if self.canvas.sideways else (x, y)


class DotChart(FigureChart[_F]):
    """A chart whose dots are rows of the table. The marked row's are ringed."""

    row_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.dots: Dots | None = None
        self.color_scale = ColorScale(self.plot, BLUE_TO_RED)
        self._rows: Ints = np.arange(0)

    def describe_dot(self, figure: _F, dot: int) -> str:
        raise NotImplementedError

    def add_dots(self, rows: Ints, dots: Dots) -> None:
        self._rows, self.dots = rows, dots
        self.add(dots)
        if (marked := rows == self.marked).any():
            rings = (self.colors.text, 12), (self.colors.surface, 8), (self.colors.text, 4)
            self.add(*(plain_dots(dots.x[marked], dots.y[marked], color, width) for color, width in rings))
            ringed = f"A ring marks row {self.numbers.exact(rows[marked][0] + 1)}."
            self.explain(self.sentence.text(), f"{self.caption.text()} {ringed}")

    def describe(self, figure: _F, x: float, y: float) -> str:
        if (dot := self._dot_at(x, y)) is None:
            return ""
        number = self.numbers.exact(self._rows[dot] + 1)
        return f"Row {number}\n{self.describe_dot(figure, dot)}\nClick to explain this row."

    def pick(self, figure: _F, x: float, y: float) -> None:
        if (dot := self._dot_at(x, y)) is not None:
            self.row_picked.emit(int(self._rows[dot]))

    def _dot_at(self, x: float, y: float) -> int | None:
        if self.dots is None:
            return None
        if self.canvas.sideways:
            return self.nearest(self.dots.y, self.dots.x, y, x)
        return self.nearest(self.dots.x, self.dots.y, x, y)

    def tinted_dots(self, x: Floats, y: Floats, values: Floats, span: Range) -> Dots:
        """Dots grow with the value as well as redden, for readers who cannot tell red from blue."""
        *ramp, grey = self.color_scale.colors
        widths = np.linspace(_SMALLEST_DOT, _LARGEST_DOT, len(ramp)).tolist()
        pens = [*map(dot_pen, ramp, widths), dot_pen(faint(grey, 0.8), 4)]
        return Dots(x, y, self.color_scale.shades(values, *span), pens)


def line_at(x: float, count: int) -> int | None:
    """Which of the names given to `list_down` a point is beside."""
    return round(x) if 0 <= round(x) < count else None
