"""The error at each size, drawn live. Clicking a point takes that size."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bann_desktop.training.step import Step
from bann_desktop.ui.charts.canvas import faint
from bann_desktop.ui.charts.chart import Chart, padded
from bann_desktop.ui.theme import Colors


class TrainingCurve(Chart):
    picked = Signal(int)  # An index into the steps.

    def __init__(self, colors: Colors | None = None) -> None:
        super().__init__("Error by size", colors)
        self._steps: Sequence[Step] = ()
        self._taken: int | None = None
        self._recommended: int | None = None
        self._widest = 0
        self._legend = self.plot.addLegend(offset=(-1, 1), verSpacing=-7)
        self._legend.setZValue(1)  # Over the line that marks the size.
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.redraw()

    def show_steps(self, steps: Sequence[Step], taken: int | None, recommended: int | None, widest: int = 0) -> None:
        """While the curve grows, `widest` keeps its axis still."""
        if (steps, taken, recommended, widest) != (self._steps, self._taken, self._recommended, self._widest):
            self._steps, self._taken, self._recommended, self._widest = steps, taken, recommended, widest
            self.redraw()

    def series(self) -> dict[str, dict[int, float]]:
        """By the name of the rows, the MSE at each size."""
        series: dict[str, dict[int, float]] = {}
        for step in self._steps:
            for name, mse in _errors(step).items():
                series.setdefault(name, {})[len(step.formula.rules)] = mse
        return series

    def draw(self) -> None:
        colors = self.colors
        self.x_axis.show_numbers("Number of rules", whole=True)
        self.y_axis.show_numbers("Error (MSE)")
        self._legend.setLabelTextColor(colors.text)
        self._legend.setBrush(faint(colors.surface, 0.9))
        looks = {
            "Fit rows": (colors.neutral, "s", Qt.PenStyle.SolidLine),
            "Validation rows": (colors.accent, "o", Qt.PenStyle.SolidLine),
            "Cross-validation": (colors.warning, "t1", Qt.PenStyle.DotLine),
        }
        series = self.series()
        for name, errors in series.items():
            color, symbol, dashes = looks[name]
            pen = pg.mkPen(color, width=1.5, style=dashes)
            marks = {"symbol": symbol, "symbolSize": 6, "symbolBrush": color, "symbolPen": None}
            self.plot.plot(list(errors), list(errors.values()), name=name, pen=pen, **marks)
        if self._taken is not None:
            size = len(self._steps[self._taken].formula.rules)
            self.plot.addItem(pg.InfiniteLine(size, pen=pg.mkPen(colors.text, style=Qt.PenStyle.DashLine)))
        sizes = series.get("Fit rows", {0: 0})
        highest = max((mse for errors in series.values() for mse in errors.values()), default=0) or 1
        self.set_home(padded(min(sizes), max(*sizes, self._widest, 1), 0.03), (0, 1.08 * highest))
        self.explain(self._reading())

    def details_at(self, x: float, y: float) -> str:
        if (index := self._step_at(x)) is None:
            return ""
        step = self._steps[index]
        lines = [f"{name}: {self.numbers.rounded(mse, 4)}" for name, mse in _errors(step).items()]
        return "\n".join([self._size(index), *lines, "MSE is the mean of the squared misses. Lower is better."])

    def clicked_at(self, x: float, y: float) -> None:
        if (index := self._step_at(x)) is not None:
            self.picked.emit(index)

    def _step_at(self, x: float) -> int | None:
        return next((index for index, step in enumerate(self._steps) if len(step.formula.rules) == round(x)), None)

    def _size(self, index: int) -> str:
        return self.numbers.count(len(self._steps[index].formula.rules), "rule")

    def _reading(self) -> str:
        if self._recommended is not None:
            return f"Recommended: {self._size(self._recommended)}. Click a point to take another size."
        return f"{self._size(-1)} so far." if self._steps else "Press Train to watch the error fall, rule by rule."


def _errors(step: Step) -> dict[str, float]:
    errors = {"Fit rows": step.fit_mse, "Validation rows": step.validation_mse, "Cross-validation": step.folds_mse}
    return {name: mse for name, mse in errors.items() if mse is not None}
