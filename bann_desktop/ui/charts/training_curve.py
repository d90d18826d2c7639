"""The typical miss or the log loss at each size, drawn live. Clicking a point takes that size."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QColor, QPainter

from bann_desktop.model.metrics import Measure
from bann_desktop.project.verdicts.headline import figure_words
from bann_desktop.training.step import Step
from bann_desktop.ui.charts.canvas import Canvas, Line, dot_pen, plain_dots
from bann_desktop.ui.charts.chart import Chart, Rows, padded

_ROWS = _FIT, _VALIDATION, _FOLDS = "Fit rows", "Validation rows", "Cross-validation"
_HEADROOM = 1.25  # The key stands above the highest point, so it covers none.
_DOT = 6  # Pixels.


class TrainingCurve(Chart):
    picked = Signal(int)  # An index into the steps.

    def __init__(self) -> None:
        super().__init__("Error by size")
        self._measure = Measure.TYPICAL_MISS
        self._steps: Sequence[Step] = ()
        self._taken: int | None = None
        self._recommended: int | None = None
        self._widest = 0
        self._canvas = Canvas(self.plot.vb)
        self.redraw()

    def show_steps(
        self, steps: Sequence[Step], measure: Measure, taken: int | None, recommended: int | None, widest: int = 0
    ) -> None:
        """`taken` and `recommended` are indices of steps. While the curve grows, `widest` keeps its axis still."""
        shown = steps, measure, taken, recommended, widest
        if shown != (self._steps, self._measure, self._taken, self._recommended, self._widest):
            self._steps, self._measure, self._taken, self._recommended, self._widest = shown
            self.redraw()

    def series(self) -> dict[str, dict[int, float]]:
        """By the name of the rows, the error at each size."""
        series: dict[str, dict[int, float]] = {}
        for step in self._steps:
            for name, error in self._errors(step).items():
                series.setdefault(name, {})[len(step.formula.rules)] = error
        return series

    def draw(self) -> None:
        colors, series, marks = self.colors, self.series(), self._canvas.marks
        self.x_axis.show_numbers("Number of rules", whole=True)
        is_in_target_units = self._has_figures and self._measure is Measure.TYPICAL_MISS
        self.y_axis.show_numbers(self._error_name, style=self.numbers.for_target if is_in_target_units else None)
        tints = {_FIT: colors.neutral, _VALIDATION: colors.accent, _FOLDS: colors.warning}
        highest = max((error for errors in series.values() for error in errors.values()), default=0) or 1
        marks.clear()
        if self._taken is not None:
            size = len(self._steps[self._taken].formula.rules)
            marks.append(Line(size, [0, highest], colors.text, dashed=True))
        for name, errors in series.items():
            sizes, heights = list(errors), list(errors.values())
            marks.append(Line(sizes, heights, tints[name], 1.5, dashed=name == _FOLDS))
            marks.append(plain_dots(sizes, heights, tints[name], _DOT))
        marks.append(_Key({name: tints[name] for name in series}, colors.muted))
        self._canvas.update()
        reached = series.get(_FIT, {0: 0})
        self.set_home(padded(min(reached), max(*reached, self._widest, 1), 0.03), (0, _HEADROOM * highest))
        self.explain(self._reading())

    def cells(self) -> Rows:
        series = self.series()
        rows = ([size, *(errors.get(size) for errors in series.values())] for size in series.get(_FIT, ()))
        return [["Rules", *(f"{self._error_name}, {name.lower()}" for name in series)], *rows]

    def details_at(self, x: float, y: float) -> str:
        if (index := self._step_at(x)) is None:
            return ""
        lines = [f"{name}: {self._error_words(error)}" for name, error in self._errors(self._steps[index]).items()]
        return "\n".join([f"{self._error_name} with {self._size(index)}; lower is better.", *lines])

    def clicked_at(self, x: float, y: float) -> None:
        if (index := self._step_at(x)) is not None:
            self.picked.emit(index)

    @property
    def _has_figures(self) -> bool:
        """A curve that was saved by release 1 has only its mean squared errors."""
        return all(step.fit_figure is not None for step in self._steps)

    @property
    def _error_name(self) -> str:
        return self._measure.capitalize() if self._has_figures else "Mean squared miss"

    def _errors(self, step: Step) -> dict[str, float]:
        figures = step.fit_figure, step.validation_figure, step.folds_figure
        errors = figures if self._has_figures else (step.fit_mse, step.validation_mse, step.folds_mse)
        return {name: error for name, error in zip(_ROWS, errors, strict=True) if error is not None}

    def _error_words(self, error: float) -> str:
        return figure_words(self._measure, error, self.numbers) if self._has_figures else self.numbers.rounded(error)

    def _step_at(self, x: float) -> int | None:
        return next((index for index, step in enumerate(self._steps) if len(step.formula.rules) == round(x)), None)

    def _size(self, index: int) -> str:
        return self.numbers.count(len(self._steps[index].formula.rules), "rule")

    def _reading(self) -> str:
        if self._recommended is not None:
            return f"Recommended: {self._size(self._recommended)}. Click a point to take another size."
        return f"{self._size(-1)} so far." if self._steps else "Press Train to watch the error fall, rule by rule."


@dataclass(frozen=True)
class _Key:
    """The names of the series with their colours, in one line along the top."""

    tints: dict[str, str]
    text_color: str

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        metrics, right = painter.fontMetrics(), canvas.boundingRect().width()
        for name, tint in reversed(self.tints.items()):
            left = right - metrics.horizontalAdvance(name)
            painter.setPen(QColor(self.text_color))
            painter.drawText(QPointF(left, metrics.ascent()), name)
            painter.setPen(dot_pen(tint, _DOT + 2))
            painter.drawPoint(QPointF(left - _DOT - 2, metrics.height() / 2 + 1))
            right = left - 4 * _DOT
