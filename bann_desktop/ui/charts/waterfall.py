"""From the average prediction at the bottom to this row's at the top."""

import numpy as np

from bann_desktop.explain.figures.waterfall import Move, Waterfall
from bann_desktop.ui.charts.canvas import Bars, Line, Text, guide, plain_dots
from bann_desktop.ui.charts.chart import padded
from bann_desktop.ui.charts.figure_chart import FigureChart, line_at
from bann_desktop.ui.theme import LOWERS, RAISES, Colors
from bann_desktop.ui.widgets.text import shortened

_TOP, _BOTTOM = "This row", "Average prediction"
_HALF = 0.32  # Of a bar's thickness.


class WaterfallChart(FigureChart[Waterfall]):
    def __init__(self, colors: Colors | None = None) -> None:
        super().__init__("Why it differs from the average", colors)

    def draw_figure(self, figure: Waterfall) -> None:
        colors, numbers = self.colors, self.numbers
        down = self.list_down("Column", [_TOP, *map(_label, figure.moves), _BOTTOM], 40)
        self.x_axis.show_numbers(f"Predicted {figure.target}")
        # Move i runs from reached[i + 1] to reached[i].
        reached = figure.prediction - np.cumsum([0, *(move.size for move in figure.moves)])
        self.add(guide(colors.line, y=figure.baseline))
        self.add(*(Line([line, line + 1], level, colors.neutral) for line, level in enumerate(reached)))
        for line, move in enumerate(figure.moves, 1):
            start, end = reached[line], reached[line - 1]
            fill, ink = (RAISES, colors.raises_text) if move.size > 0 else (LOWERS, colors.lowers_text)
            self.add(Bars(line - _HALF, line + _HALF, start, end, fill))
            self.add(Text(line, max(start, end), numbers.signed(move.size), ink if move.size else colors.muted))
        for line, level in ((0, figure.prediction), (len(reached), figure.baseline)):
            self.add(
                plain_dots([line], [level], colors.text, 7), Text(line, level, f" {numbers.exact(level)}", colors.text)
            )
        low, high = padded(reached.min(), reached.max())
        self.frame(down, (low, high + 0.3 * (high - low)))

    def describe(self, figure: Waterfall, x: float, y: float) -> str:
        numbers = self.numbers
        details = [
            f"The formula predicts {numbers.exact(figure.prediction)} for this row.",
            *(
                f"{move.name}{'' if move.cell is None else f' = {move.cell}'}\n"
                f"Move of {figure.target}: {numbers.signed(move.size)}"
                for move in figure.moves
            ),
            f"Over the fit rows, the formula predicts {numbers.exact(figure.baseline)} on average.",
        ]
        return "" if (line := line_at(x, len(details))) is None else details[line]


def _label(move: Move) -> str:
    return move.name if move.cell is None else f"{shortened(move.name, 18)} = {shortened(move.cell, 16)}"
