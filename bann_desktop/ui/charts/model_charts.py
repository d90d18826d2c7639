"""The formula as a whole: its error at each size, drawn live, and its network.

Clicking a point of the curve takes that size. The network joins columns, rules and the prediction by lines as wide as
their shares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from bann_desktop.explain.figures.what_matters import Network
from bann_desktop.explain.reading import Reading
from bann_desktop.model.target import Measure
from bann_desktop.project.verdicts.headline import figure_words
from bann_desktop.support.arrays import Floats
from bann_desktop.training.trainer import Step
from bann_desktop.ui.charts.canvas import Canvas, Key, Line, faint, plain_dots
from bann_desktop.ui.charts.chart import Chart, Range, Rows, padded
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.theme import LOWERS, RAISES, Colors

_LEARNT, _HELD_OUT = "Rows learnt from", "Held-out rows"
_MEANING = "MSE is the mean of the squared misses; lower is better."
_HEADROOM = 1.25  # The key stands above the highest point, so it covers none.
_DOT = 6  # Pixels.

# The picture is 1 across and 1 down. Each layer has this stretch across it.
_COLUMNS, _RULES, _OUTPUT = (0.0, 0.16), (0.26, 0.84), (0.88, 1.0)
_FEWEST_SLOTS = 7
_WIDEST_LINE, _TALLEST_BOX = 11, 28  # Pixels.
_INSET = 6


class TrainingCurve(Chart):
    picked = Signal(int)  # An index into the steps.
    usual_title = "MSE by size"

    def __init__(self) -> None:
        super().__init__()
        self._measure = Measure.TYPICAL_MISS
        self._steps: Sequence[Step] = ()
        self._taken: int | None = None
        self._recommended: int | None = None
        self._widest = 0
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
        """By the name of the rows, the MSE at each size."""
        series: dict[str, dict[int, float]] = {}
        for step in self._steps:
            for name, (mse, _) in _errors(step).items():
                series.setdefault(name, {})[len(step.formula.rules)] = mse
        return series

    def draw(self) -> None:
        colors, series = self.colors, self.series()
        self.x_axis.show_numbers("Number of rules", whole=True)
        self.y_axis.show_numbers("MSE", style=self.numbers.for_squares)
        tints = {_LEARNT: colors.neutral, _HELD_OUT: colors.accent}
        highest = max((error for errors in series.values() for error in errors.values()), default=0) or 1
        if self._taken is not None:
            size = len(self._steps[self._taken].formula.rules)
            self.add(Line(size, [0, highest], colors.text, dashed=True))
        lines = {name: Line(list(mses), list(mses.values()), tints[name], 1.5) for name, mses in series.items()}
        for line in lines.values():
            self.add(line, plain_dots(line.x, line.y, line.color, _DOT))
        self.add(Key(lines, colors.muted))
        reached = series.get(_LEARNT, {0: 0})
        self.set_home(padded(min(reached), max(*reached, self._widest, 1), 0.03), (0, _HEADROOM * highest))
        self.explain(self._reading())

    def cells(self) -> Rows:
        series = self.series()
        rows = ([size, *(errors.get(size) for errors in series.values())] for size in series.get(_LEARNT, ()))
        return [["Rules", *(f"MSE, {name.lower()}" for name in series)], *rows]

    def details_at(self, x: float, y: float) -> str:
        if (index := self._step_at(x)) is None:
            return ""
        lines = [f"With {self._size(index)}:"]
        for name, (mse, figure) in _errors(self._steps[index]).items():
            beside = "" if figure is None else f", {self._measure} {figure_words(self._measure, figure, self.numbers)}"
            lines.append(f"{name}: MSE {self.numbers.for_squares.rounded(mse)}{beside}")
        return "\n".join([*lines, _MEANING])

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


def _errors(step: Step) -> dict[str, tuple[float, float | None]]:
    """By the name of the rows, the MSE and the figure. A curve that was saved by release 1 has no figures."""
    errors = {_LEARNT: (step.fit_mse, step.fit_figure)}
    return errors if step.held_out_mse is None else errors | {_HELD_OUT: (step.held_out_mse, step.held_out_figure)}


@dataclass(frozen=True)
class Box:
    across: Range
    middle: float
    slot: float  # The height that it may fill.
    name: str
    share: str
    colors: Colors
    selected: bool = False

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        corner = canvas.point(self.across[0], self.middle - self.slot / 2)
        frame = QRectF(corner, canvas.point(self.across[1], self.middle + self.slot / 2))
        spare = max((frame.height() - _TALLEST_BOX) / 2, 1)
        frame.adjust(1, spare, -1, -spare)
        painter.setPen(QPen(QColor(self.colors.accent), 1.5) if self.selected else QPen(QColor(self.colors.line)))
        painter.setBrush(QColor(self.colors.selection if self.selected else self.colors.window))
        painter.drawRoundedRect(frame, 4, 4)
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * min(max((frame.height() + 3) / painter.fontMetrics().height(), 0.6), 1))
        painter.setFont(font)
        inside, metrics = frame.adjusted(_INSET, -4, -_INSET, 4), painter.fontMetrics()
        room = inside.width() - metrics.horizontalAdvance(f" {self.share}")
        name = metrics.elidedText(" ".join(self.name.split()), Qt.TextElideMode.ElideRight, int(room))
        painter.setPen(QColor(self.colors.text))
        painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft, name)
        painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.share)


@dataclass(frozen=True)
class Link:
    start: tuple[float, float]
    end: tuple[float, float]
    width: float
    color: QColor

    def paint(self, painter: QPainter, canvas: Canvas) -> None:
        start, end = canvas.point(*self.start), canvas.point(*self.end)
        bend = QPointF((end.x() - start.x()) / 2, 0)
        path = QPainterPath(start)
        path.cubicTo(start + bend, end - bend, end)
        painter.strokePath(path, QPen(self.color, self.width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))


class NetworkChart(FigureChart[Network]):
    column_picked = Signal(object)  # A player.
    rule_picked = Signal(int)
    on_paper = QSize(960, 560)  # Small text is better than rules cut short.
    usual_title = "The formula as a network"

    def __init__(self) -> None:
        super().__init__()
        self.plot.hideAxis("left")

    def draw_figure(self, figure: Network) -> None:
        colors, percent = self.colors, self.numbers.percent
        self.plot.vb.invertY(True)
        layers = {"Columns (features)": _COLUMNS, "Rules (neurons), with their amounts": _RULES, "Prediction": _OUTPUT}
        self.x_axis.show_names("", ((sum(across) / 2, name) for name, across in layers.items()), 40)
        (lefts, left_slot), (rights, right_slot) = _slots(len(figure.columns)), _slots(len(figure.rules))
        features, neurons = figure.shares.sum(axis=1), figure.shares.sum(axis=0)
        scale = _WIDEST_LINE / (neurons.max(initial=0) or 1)
        for position, (rule, y) in enumerate(zip(figure.rules, rights, strict=True)):
            selected = rule.key is not None and rule.key == self.marked
            readers, shares = np.flatnonzero(figure.connected[:, position]), figure.shares[:, position]
            ink = faint(colors.accent, 0.9) if selected else faint(colors.neutral, 0.75)
            self.add(*(Link((_COLUMNS[1], lefts[i]), (_RULES[0], y), max(scale * shares[i], 1), ink) for i in readers))
            sign = colors.neutral if not rule.effect else RAISES if rule.effect > 0 else LOWERS
            self.add(Link((_RULES[1], y), (_OUTPUT[0], 0.5), max(scale * neurons[position], 1), faint(sign, 0.65)))
            share = percent(neurons[position])
            if rule.key is not None and len(readers) > 1:
                share = f"({' + '.join(percent(shares[i]) for i in readers)})  {share}"
            self.add(Box(_RULES, y, right_slot, rule.name, share, colors, selected))
        for column, y, share in zip(figure.columns, lefts, features, strict=True):
            self.add(Box(_COLUMNS, y, left_slot, column.name, percent(share), colors))
        self.add(Box(_OUTPUT, 0.5, 1, _output_name(figure.reading), "", colors))
        self.frame((0, 1), (0, 1))

    def describe(self, figure: Network, x: float, y: float) -> str:
        if x >= _OUTPUT[0]:
            return f"{figure.reading.target}. {figure.reading.scale.words.combining}"
        is_column = x < (_COLUMNS[1] + _RULES[0]) / 2
        nodes, others = (figure.columns, figure.rules) if is_column else (figure.rules, figure.columns)
        if (position := _slot_at(y, len(nodes))) is None:
            return ""
        shares, connected = (
            one[position] if is_column else one[:, position] for one in (figure.shares, figure.connected)
        )
        percent = self.numbers.percent
        lines = [
            f"{percent(shares[i])} {'to' if is_column else 'from'} {others[i].name}" for i in np.flatnonzero(connected)
        ]
        return "\n".join([nodes[position].full_name, f"{percent(shares.sum())} of the formula's effect:", *lines])

    def pick(self, figure: Network, x: float, y: float) -> None:
        layers = (_COLUMNS, figure.columns, self.column_picked), (_RULES, figure.rules, self.rule_picked)
        for (left, right), nodes, picked in layers:
            position = _slot_at(y, len(nodes))
            if left <= x <= right and position is not None and nodes[position].key is not None:
                picked.emit(nodes[position].key)

    def cells_of(self, figure: Network) -> Rows:
        links = (
            (figure.columns[i].name, figure.rules[j].full_name, 100 * float(figure.shares[i, j]))
            for i, j in np.argwhere(figure.connected).tolist()
        )
        return [["Column", "Rule", "Share of the formula's effect, in %"], *links]


def _output_name(reading: Reading) -> str:
    """Its box has room for a word or two."""
    return reading.scale.words.output.format(name=reading.target if reading.formula.exposure is None else "Rate")


def _slots(count: int) -> tuple[Floats, float]:
    """The middles of a layer's nodes, and the height that each has."""
    slot = 1 / max(count, _FEWEST_SLOTS)
    return 0.5 + slot * (np.arange(count, dtype=np.float64) - (count - 1) / 2), slot


def _slot_at(y: float, count: int) -> int | None:
    middles, slot = _slots(count)
    return next(iter(np.flatnonzero(np.abs(middles - y) <= slot / 2).tolist()), None)
