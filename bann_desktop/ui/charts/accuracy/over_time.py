"""Actual against predicted over time."""

import numpy as np

from bann_desktop.explain.figures.accuracy.over_time import OverTime
from bann_desktop.ui.charts.canvas import Bars, Line, Text, faint, plain_dots
from bann_desktop.ui.charts.chart import Rows, padded
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.theme import Colors

_MOST_DOTTED_PERIODS = 60
_SERIES = ("Actual", "Predicted", "Same as a year before")
_WIDTHS = (4, 1.5, 1)  # The actual line is broad, so that it still shows under a good prediction.
_KEY_ROOM = 0.16  # Of the values' span, kept free above them for the key.
_KEY_STEP = 0.11  # Of the chart's width, between the key's names.


class OverTimeChart(FigureChart[OverTime]):
    def __init__(self, colors: Colors | None = None) -> None:
        super().__init__("Actual and predicted over time", colors)

    def draw_figure(self, figure: OverTime) -> None:
        colors, middles = self.colors, figure.periods.mean(axis=1)
        self.x_axis.show_numbers(figure.question.column, dates=True)
        self.y_axis.show_numbers(figure.quantity, shares=figure.is_share, style=self.numbers.for_target)
        series = np.array([figure.actual, figure.predicted, figure.year_before])
        left, right = padded(figure.periods[0, 0], figure.periods[-1, 1], 0.01)
        bottom, highest = padded(np.nanmin(series), np.nanmax(series))
        top = highest + _KEY_ROOM * (highest - bottom)
        for shade, (name, (start, end)) in enumerate(figure.stretches.items(), 1):
            self.add(
                Bars(start, [end], bottom, top, faint(colors.neutral, 0.12 * shade)),
                Text(start, top, name.capitalize(), colors.muted, (1, 1)),
            )
        inks = colors.neutral, colors.accent, colors.warning
        for place in range(len(series)):
            known, is_yardstick = ~np.isnan(series[place]), place == len(series) - 1
            if not known.any():
                continue
            self.add(Line(middles[known], series[place][known], inks[place], _WIDTHS[place], is_yardstick))
            if len(middles) <= _MOST_DOTTED_PERIODS:
                self.add(plain_dots(middles[known], series[place][known], inks[place], 5))
            key = f"{'- -' if is_yardstick else '—'} {_SERIES[place]}"
            self.add(
                Text(
                    left + place * _KEY_STEP * (right - left), top, key, inks[place] if place else colors.muted, (1, 1)
                )
            )
        self.frame((left, right), (bottom, top))

    def describe(self, figure: OverTime, x: float, y: float) -> str:
        period = int(np.abs(figure.periods.mean(axis=1) - x).argmin())
        values = figure.actual[period], figure.predicted[period], figure.year_before[period]
        words = self.numbers.percent if figure.is_share else self.numbers.for_target.rounded
        lines = [f"{name}: {words(value)}" for name, value in zip(_SERIES, values, strict=True) if not np.isnan(value)]
        return "\n".join([figure.names[period], *lines])

    def cells_of(self, figure: OverTime) -> Rows:
        periods = zip(figure.names, figure.actual, figure.predicted, figure.year_before, strict=True)
        return [(figure.question.span.capitalize(), *_SERIES), *periods]
