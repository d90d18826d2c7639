"""Bars of how much each column, or each rule, moves the prediction."""

import numpy as np
from PySide6.QtCore import Signal

from bann_desktop.explain.figures.ranking import Ranking
from bann_desktop.ui.charts.canvas import Bars, Text
from bann_desktop.ui.charts.figure_chart import FigureChart, line_at
from bann_desktop.ui.theme import Colors

_LONGEST_RULE = 50


class ImportanceChart(FigureChart[Ranking]):
    column_picked = Signal(str)
    rule_picked = Signal(int)

    def __init__(self, colors: Colors | None = None) -> None:
        super().__init__("What matters most", colors)

    def draw_figure(self, figure: Ranking) -> None:
        names, sizes = [rank.name for rank in figure.ranks], np.array([rank.size for rank in figure.ranks])
        if figure.noun == "rule":  # Cut in the middle, a rule would read as another rule.
            names = [name if len(name) <= _LONGEST_RULE else name[: _LONGEST_RULE - 1] + "…" for name in names]
        down = self.list_down(figure.noun.capitalize(), names, _LONGEST_RULE if figure.noun == "rule" else 30)
        self.x_axis.show_numbers(f"Average move of {figure.target}")
        lines = np.arange(len(names))
        # These sizes have no sign, so they are neither red nor blue.
        pooled = np.array([rank.key is None for rank in figure.ranks], dtype=bool)
        for which, color in ((~pooled, self.colors.accent), (pooled, self.colors.neutral)):
            self.add(Bars(lines[which] - 0.33, lines[which] + 0.33, 0, sizes[which], color))
        self.add(*(Text(line, size, self.numbers.rounded(size), self.colors.text) for line, size in enumerate(sizes)))
        largest = sizes.max(initial=0) or 1
        self.frame(down, (-0.02 * largest, 1.3 * largest))

    def describe(self, figure: Ranking, x: float, y: float) -> str:
        if (line := line_at(x, len(figure.ranks))) is None:
            return ""
        rank = figure.ranks[line]
        size = self.numbers.rounded(rank.size)
        if rank.key is None:
            return f"{rank.name}\nTheir average moves add up to {size}."
        return f"{rank.full_name}\nMoves {figure.target} by {size} on average.\nClick to see this {figure.noun}."

    def pick(self, figure: Ranking, x: float, y: float) -> None:
        if (line := line_at(x, len(figure.ranks))) is not None and (key := figure.ranks[line].key) is not None:
            (self.column_picked if isinstance(key, str) else self.rule_picked).emit(key)
