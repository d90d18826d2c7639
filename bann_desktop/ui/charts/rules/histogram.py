"""A rule that cuts one column: its histogram, with thresholds to drag."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyqtgraph as pg

from bann_desktop.explain.pictures.one_column import Histogram
from bann_desktop.explain.pictures.two_columns import passing_range, thresholds, with_threshold_near
from bann_desktop.model.conditions import AllOf, Condition, Threshold, WeightedSum
from bann_desktop.model.dates import date_text
from bann_desktop.ui.charts.chart import padded
from bann_desktop.ui.charts.color_scale import DARK_TO_BRIGHT, ColorScale
from bann_desktop.ui.charts.rules.base import RuleChart


@dataclass(frozen=True)
class CutColumn:
    condition: Threshold | AllOf
    histogram: Histogram


class RuleHistogram(RuleChart[CutColumn]):
    def __init__(self) -> None:
        super().__init__()
        self._scale = ColorScale(self.plot, DARK_TO_BRIGHT)

    def draw_rule(self, picture: CutColumn) -> None:
        bins, cuts = picture.histogram, _cuts(picture.condition)
        low, high = (np.nanmin(bins.means), np.nanmax(bins.means)) if bins.counts.any() else (0, 0)
        brushes = self._scale.brushes(bins.means, low, high)
        pen = pg.mkPen(self.colors.surface)
        self.plot.addItem(
            pg.BarGraphItem(x0=bins.edges[:-1], x1=bins.edges[1:], height=bins.counts, brushes=brushes, pen=pen)
        )
        self._scale.show_key(
            f"Average {self.target}", self.numbers.rounded(low), self.numbers.rounded(high), self.colors
        )
        self.x_axis.show_numbers(cuts[0].column, dates=cuts[0].is_date)
        self.y_axis.show_numbers("Rows", whole=True)
        ends = [bins.edges[0], bins.edges[-1], *(cut.value for cut in cuts.values())]
        self._across, self._top = padded(min(ends), max(ends), 0.03), 1.08 * max(bins.counts.max(), 1)
        self._shade = self.add_shade()
        self.follow(picture.condition)
        for index, cut in cuts.items():
            self.add_line(cut.value, 90, partial(self._cut_at, index))
        self.set_home(self._across, (0, self._top))
        unshown = f" Not shown: {self.numbers.count(bins.unshown, 'blank or far-out row')}." if bins.unshown else ""
        self.explain(self.reading(), "The rule holds in the shade. Drag the line." + unshown)

    def follow(self, condition: Condition) -> None:
        left, right = passing_range(_cuts(condition), *padded(*self._across, 2))
        self._shade([(left, 0), (right, 0), (right, 3 * self._top), (left, 3 * self._top)])

    def details_at(self, x: float, y: float) -> str:
        bins = self.picture.histogram
        index = int(np.searchsorted(bins.edges, x)) - 1
        if not 0 <= index < len(bins.counts) or not bins.counts[index]:
            return ""
        is_date = _cuts(self.picture.condition)[0].is_date
        low, high = (
            date_text(end) if is_date else self.numbers.rounded(end, 5) for end in bins.edges[index : index + 2]
        )
        rows, mean = self.numbers.count(bins.counts[index], "row"), self.numbers.rounded(bins.means[index])
        return f"{low} to {high}: {rows}\nAverage {self.target}: {mean}"

    def _cut_at(self, index: int, line: pg.InfiniteLine) -> Condition:
        return with_threshold_near(self.picture.condition, index, line.value(), self.leeway()[0])


def _cuts(condition: Condition) -> dict[int, Threshold]:
    assert not isinstance(condition, WeightedSum)
    return thresholds(condition, tuple(range(len(condition.parts))))
