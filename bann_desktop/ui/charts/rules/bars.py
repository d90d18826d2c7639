"""A rule on categories or blanks: the target's average in each, with bars to click."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from bann_desktop.explain.pictures.one_column import Bars, with_level_toggled
from bann_desktop.model.conditions import Blank, OneOf
from bann_desktop.model.editing.starters import Subject
from bann_desktop.ui.charts.chart import padded
from bann_desktop.ui.charts.rules.base import RuleChart
from bann_desktop.ui.widgets.text import shortened


@dataclass(frozen=True)
class TestedLevels:
    condition: OneOf | Blank
    bars: Bars


class RuleBars(RuleChart[TestedLevels]):
    def draw_rule(self, picture: TestedLevels) -> None:
        bars = picture.bars
        means, positions = np.nan_to_num(bars.means), np.arange(len(bars.names))
        fills = [self.colors.accent if held else self.colors.line for held in bars.held]
        if bars.names:
            self.plot.addItem(
                pg.BarGraphItem(x0=0, width=means, y=positions, height=0.75, brushes=fills, pen=pg.mkPen(None))
            )
        names = (("✓ " if held else "") + shortened(name, 20) for name, held in zip(bars.names, bars.held, strict=True))
        self.y_axis.show_names(str(Subject.of(picture.condition)), enumerate(names))
        self.x_axis.show_numbers(f"Average {self.target}")
        low, high = padded(means.min(initial=0), means.max(initial=0))
        self.set_home((low if means.min(initial=0) else 0, high), (-0.6, max(len(positions), 1) - 0.4))
        caption = "The rule holds for ✓."
        if isinstance(picture.condition, OneOf):
            caption += " Click a bar to put it in or out."
        if bars.unshown:
            caption += f" {self.numbers.exact(bars.unshown)} rarer ones are not shown."
        self.explain(self.reading(), caption)

    def details_at(self, x: float, y: float) -> str:
        bars, index = self.picture.bars, round(y)
        if not 0 <= index < len(bars.names):
            return ""
        rows, mean = self.numbers.count(bars.counts[index], "row"), self.numbers.rounded(bars.means[index])
        return f"{bars.names[index]}: {rows}\nAverage {self.target}: {mean}"

    def clicked_at(self, x: float, y: float) -> None:
        test, bars, index = self.picture.condition, self.picture.bars, round(y)
        if isinstance(test, OneOf) and 0 <= index < len(bars.names):
            if len(test.levels) == 1 and bars.held[index] != test.negated:
                self.caption.setText("A rule needs at least one category. Add another before taking this one out.")
            else:
                self.dropped.emit(with_level_toggled(test, bars.names[index]))
