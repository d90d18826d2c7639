"""A dot per row on each column's line, at how far that column moves the row."""

import numpy as np

from bann_desktop.explain.figures.swarm import Swarm
from bann_desktop.ui.charts.canvas import guide
from bann_desktop.ui.charts.chart import padded
from bann_desktop.ui.charts.color_scale import BLUE_TO_RED, ColorScale
from bann_desktop.ui.charts.figure_chart import DotChart, tinted_dots
from bann_desktop.ui.theme import Colors


class BeeswarmChart(DotChart[Swarm]):
    def __init__(self, colors: Colors | None = None) -> None:
        super().__init__("Which way each column pulls", colors)
        self._scale = ColorScale(self.plot, BLUE_TO_RED)

    def draw_figure(self, figure: Swarm) -> None:
        lines = figure.lines
        down = self.list_down("Column", [line.name for line in lines], 24)
        self.x_axis.show_numbers(f"Move of {figure.target} from the average prediction")
        self._scale.show_key("Value", "Low", "High", self.colors)
        places = np.ravel([position + line.offsets for position, line in enumerate(lines)])
        effects, tints = np.ravel([line.effects for line in lines]), np.ravel([line.tints for line in lines])
        self.add(
            *(guide(self.colors.line, x=position) for position in range(len(lines))), guide(self.colors.neutral, y=0)
        )
        self.add_dots(np.tile(figure.rows, len(lines)), tinted_dots(places, effects, self._scale, tints, (0, 1)))
        self.frame(down, padded(effects.min(initial=0), effects.max(initial=0)))

    def describe_dot(self, figure: Swarm, dot: int) -> str:
        position, row = divmod(dot, len(figure.rows))
        line = figure.lines[position]
        subject = f"{line.name} = {self.numbers.cell(line.column, row)}" if line.column else line.name
        return f"{subject}\nMove of {figure.target}: {self.numbers.signed(line.effects[row], 3)}"
