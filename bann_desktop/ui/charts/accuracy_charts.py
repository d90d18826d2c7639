"""Charts of where the formula is wrong: by how much, for which groups, and over time.

For a yes/no formula, they show how well it ranks the rows, which are selected, and whether its chances come true.
"""

from itertools import repeat
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bann_desktop.explain.figures.chances import Calibration, Gains
from bann_desktop.explain.figures.figure import Figure, Pairs
from bann_desktop.explain.figures.forecasts import ForecastFigure
from bann_desktop.explain.figures.misses import Agreement, Spread
from bann_desktop.explain.figures.over_time import OverTime
from bann_desktop.model.number_style import Percentages
from bann_desktop.support.arrays import Floats
from bann_desktop.ui.charts.canvas import Band, Bars, Key, Line, Text, faint, guide, plain_dots
from bann_desktop.ui.charts.chart import Rows, padded
from bann_desktop.ui.charts.figure_chart import DotChart, FigureChart, line_at
from bann_desktop.ui.theme import LOWERS, RAISES
from bann_desktop.ui.widgets.text import shortened

_ROOM_FOR_NOTES = 0.4  # As a share of the bars' span.
_MOST_DOTTED_PERIODS = 60
_LONGEST_TITLE = 240  # Room for two whole labels. A title wraps.
_SERIES = ("Actual", "Predicted", "Same as a year before")
_TEXT_ROOM = 0.14  # This share of the values' span is kept free for the key above and the stretch's name below.

_ALL_SHARES = (-0.04, 1.07)  # With room for the label 100%.


class AgreementChart(DotChart[Agreement]):
    usual_title = "Predicted against actual"

    def draw_figure(self, figure: Agreement) -> None:
        self.y_axis.show_numbers(f"Predicted {figure.target}", style=self.numbers.for_target)
        self.x_axis.show_numbers(f"Actual {figure.target}", style=self.numbers.for_target)
        both = np.concatenate([figure.actual, figure.predicted])
        span, opacity = padded(both.min(), both.max()), 0.4 if len(figure.rows) > 1000 else 0.65
        self.add_dots(figure.rows, plain_dots(figure.actual, figure.predicted, faint(self.colors.accent, opacity), 5))
        self.add(Line(span, span, self.colors.muted, dashed=True))
        self.frame(span, span)

    def describe_dot(self, figure: Agreement, dot: int) -> str:
        actual, predicted, numbers = figure.actual[dot], figure.predicted[dot], self.numbers.for_target
        miss = numbers.signed(predicted - actual, 3)
        return f"Actual: {numbers.rounded(actual, 10)}\nPredicted: {numbers.rounded(predicted, 6)}\nMiss: {miss}"

    def cells_of(self, figure: Agreement) -> Rows:
        return [("Row", "Actual", "Predicted"), *zip(figure.rows + 1, figure.actual, figure.predicted, strict=True)]


class SpreadChart(FigureChart[Spread]):
    usual_title = "Spread of the misses"

    def draw_figure(self, figure: Spread) -> None:
        edges, counts = figure.edges, figure.counts
        self.x_axis.show_numbers(f"Miss in {figure.target}", style=self.numbers.for_target)
        self.y_axis.show_numbers("Rows", whole=True)
        gap, top = 0.05 * (edges[1] - edges[0]), 1.15 * counts.max()
        for side, color in ((edges[:-1] < 0, LOWERS), (edges[:-1] >= 0, RAISES)):
            self.add(Bars(edges[:-1][side] + gap, edges[1:][side] - gap, 0, counts[side], color))
        self.add(
            guide(self.colors.muted, x=0),
            Text(0, top, "too low", self.colors.lowers_text, (-1, 1)),
            Text(0, top, "too high", self.colors.raises_text, (1, 1)),
        )
        reach = 0.25 * (edges[-1] - edges[0])  # Both words need room.
        self.frame(padded(min(edges[0], -reach), max(edges[-1], reach), 0.02), (0, top))

    def describe(self, figure: Spread, x: float, y: float) -> str:
        bar = int(np.searchsorted(figure.edges, x)) - 1
        if not 0 <= bar < len(figure.counts):
            return ""
        low, high = (self.numbers.for_target.signed(edge, 6) for edge in figure.edges[bar : bar + 2])
        return f"{self.numbers.count(round(figure.counts[bar]), 'row')} with a miss from {low} to {high}"

    def cells_of(self, figure: Spread) -> Rows:
        return [("Miss from", "Miss to", "Rows"), *zip(figure.edges, figure.edges[1:], figure.counts, strict=False)]


class PairsChart(FigureChart[Pairs]):
    usual_title = "Actual and predicted"

    def draw_figure(self, figure: Pairs) -> None:
        colors, places = self.colors, np.arange(len(figure.names))
        self.title.setText(shortened(figure.title, _LONGEST_TITLE))
        first, last = self.list_down(figure.axis, figure.names, 40)
        self.value_axis.show_numbers(figure.quantity, style=figure.numbers)
        sides, lines = np.nan_to_num([figure.actual, figure.predicted]), {}
        for name, values, reach, ink in zip(_SERIES, sides, (0.4, 0.14), (colors.line, colors.accent), strict=False):
            if values.any():
                self.add(Bars(places - reach, places + reach, 0, values, ink))
                lines[name] = Line([], [], ink, 20 * reach)
        tips = sides.max(axis=0).clip(0)
        self.add(
            *map(Text, places.tolist(), tips.tolist(), figure.notes, repeat(colors.text)), Key(lines, colors.muted)
        )
        low, high = min(sides.min(), 0), tips.max()
        if isinstance(figure.numbers, Percentages):  # The room for the notes is no part of the scale.
            self.value_axis.last_tick = max(high, 1)
        self.frame((first - max(0.1 * len(places), 0.5), last), (low, high + _ROOM_FOR_NOTES * (high - low or 1)))

    def describe(self, figure: Pairs, x: float, y: float) -> str:
        if (group := line_at(x, len(figure.names))) is None:
            return ""
        actual, predicted = (figure.numbers.rounded(side[group]) for side in (figure.actual, figure.predicted))
        return f"{figure.names[group]}\nActual: {actual}\nPredicted: {predicted}"

    def cells_of(self, figure: Pairs) -> Rows:
        return figure.cells


class OverTimeChart(FigureChart[OverTime]):
    usual_title = "Actual and predicted over time"

    def draw_figure(self, figure: OverTime) -> None:
        colors, middles = self.colors, figure.periods.mean(axis=1)
        self.x_axis.show_numbers(self.numbers.name(figure.question.column), dates=True)
        style = self.numbers.for_shares if figure.is_share else self.numbers.per_unit.for_target
        self.y_axis.show_numbers(figure.quantity, style=style)
        series = np.array([figure.actual, figure.predicted, figure.year_before])
        left, right = padded(figure.periods[0, 0], figure.periods[-1, 1], 0.01)
        bottom, top = padded(np.nanmin(series), np.nanmax(series), _TEXT_ROOM)
        if figure.later:
            start, end = figure.later
            self.add(Bars(start, [end], bottom, top, faint(colors.neutral, 0.12)))
            self.add(Text(start, bottom, "Predicted from earlier rows", colors.muted, (1, -1)))
        # The actual line is broad, so that it still shows under a good prediction.
        strokes = (colors.neutral, 4, False), (colors.accent, 1.5, False), (colors.warning, 1, True)
        lines = {}
        for name, values, (ink, width, dashed) in zip(_SERIES, series, strokes, strict=True):
            if (known := ~np.isnan(values)).any():
                lines[name] = Line(middles[known], values[known], ink, width, dashed)
                self.add(lines[name])
                if len(middles) <= _MOST_DOTTED_PERIODS:
                    self.add(plain_dots(middles[known], values[known], ink, 5))
        self.add(Key(lines, colors.muted))
        self.frame((left, right), (bottom, top))

    def describe(self, figure: OverTime, x: float, y: float) -> str:
        period = int(np.abs(figure.periods.mean(axis=1) - x).argmin())
        values = figure.actual[period], figure.predicted[period], figure.year_before[period]
        words = self.numbers.percent if figure.is_share else self.numbers.per_unit.for_target.rounded
        lines = [f"{name}: {words(value)}" for name, value in zip(_SERIES, values, strict=True) if not np.isnan(value)]
        return "\n".join([figure.names[period], *lines])

    def cells_of(self, figure: OverTime) -> Rows:
        periods = zip(figure.names, figure.actual, figure.predicted, figure.year_before, strict=True)
        return [(figure.question.span.capitalize(), *_SERIES), *periods]


class ForecastChart(FigureChart[ForecastFigure]):
    usual_title = "Forecast"
    _NAMES = "Actual", "As forecast then", "Forecast", "Low", "High"

    def draw_figure(self, figure: ForecastFigure) -> None:
        colors, times, in_years = self.colors, figure.times, figure.series.in_years
        self.x_axis.show_numbers("", dates=not in_years, whole=in_years)
        self.y_axis.show_numbers(figure.quantity, style=self.numbers.for_target)
        # The forecast starts from the last actual value, so that even one period shows.
        *past, predicted, low, high = values = self._values(figure)
        last = np.flatnonzero(~np.isnan(figure.actual))[-1:]
        predicted[last] = low[last] = high[last] = figure.actual[last]
        ahead, lines = ~np.isnan(predicted), {}
        self.add(Band(times[ahead], low[ahead], high[ahead], faint(colors.accent, 0.2)))
        strokes = (colors.muted, 1.5, False), (colors.accent, 1, True), (colors.accent, 2.5, False)
        for name, line, stroke in zip(self._NAMES, (*past, predicted), strokes, strict=False):
            if (known := ~np.isnan(line)).any():
                lines[name] = Line(times[known], line[known], *stroke)
        self.add(*lines.values(), Key(lines, colors.muted))
        self.frame(padded(times[0], times[-1], 0.01), padded(np.nanmin(values), np.nanmax(values), _TEXT_ROOM))

    @staticmethod
    def _values(figure: ForecastFigure) -> Floats:
        return np.array([figure.actual, figure.tested, figure.predicted, figure.low, figure.high])

    def describe(self, figure: ForecastFigure, x: float, y: float) -> str:
        period, words = int(np.abs(figure.times - x).argmin()), self.numbers.for_target.rounded
        values = zip(self._NAMES, self._values(figure)[:, period].tolist(), strict=True)
        return "\n".join(
            [figure.names[period], *(f"{name}: {words(one)}" for name, one in values if not np.isnan(one))]
        )

    def cells_of(self, figure: ForecastFigure) -> Rows:
        return [(figure.series.per.capitalize(), *self._NAMES), *zip(figure.names, *self._values(figure), strict=True)]


class SelectionChart(FigureChart[Gains]):
    dragged = Signal(float)
    dropped = Signal(float)  # Also for a click.
    usual_title = "What the top rows catch"

    def __init__(self) -> None:
        super().__init__()
        self._line = pg.InfiniteLine(movable=True, bounds=(0, 1))
        self._line.setCursor(Qt.CursorShape.SizeHorCursor)
        self._line.sigDragged.connect(lambda: self.dragged.emit(self._line.value()))
        self._line.sigPositionChangeFinished.connect(lambda: self.dropped.emit(self._line.value()))
        self.plot.vb.addItem(self._line, ignoreBounds=True)  # Not to the plot, which each drawing empties.
        self.plot.vb.setMouseEnabled(False, False)

    def show_share(self, share: float) -> None:
        self._line.setValue(share)

    def draw_figure(self, figure: Gains) -> None:
        self.x_axis.show_numbers("Rows taken, from the top", style=self.numbers.for_shares)
        self.y_axis.show_numbers("Caught", style=self.numbers.for_shares)
        self.add(
            Line([0, figure.rate, 1], [0, 1, 1], self.colors.line),
            Line([0, 1], [0, 1], self.colors.muted, dashed=True),
            Line(figure.taken, figure.caught, self.colors.accent, 2),
        )
        self.frame(_ALL_SHARES, _ALL_SHARES)
        self.explain(figure.sentence, "Drag the line to select more rows or fewer.")
        self._line.setPen(self.colors.text, width=2)
        self._line.setHoverPen(self.colors.accent, width=4)

    def describe(self, figure: Gains, x: float, y: float) -> str:
        if not 0 < x <= 1:
            return ""
        caught = float(np.interp(x, figure.taken, figure.caught))
        return (
            f"The top {self.numbers.percent(x)} of rows hold {self.numbers.percent(caught)} of the {figure.yeses}.\n"
            f"Lift: {self.numbers.fixed(caught / x, 1)}"
        )

    def cells_of(self, figure: Gains) -> Rows:
        headings = "Share of rows taken", f"Share of {figure.yeses} caught"
        return [headings, *zip(figure.taken, figure.caught, strict=True)]

    def pick(self, figure: Gains, x: float, y: float) -> None:
        self.dropped.emit(float(np.clip(x, 0, 1)))


class CalibrationChart(FigureChart[Calibration]):
    usual_title = "Chances against what happened"

    def draw_figure(self, figure: Calibration) -> None:
        self.x_axis.show_numbers("Chance given", style=self.numbers.for_shares)
        self.y_axis.show_numbers(f"Share that were {figure.yeses}", style=self.numbers.for_shares)
        both = padded(min(figure.predicted.min(), 0), max(figure.predicted.max(), figure.highs.max()), 0.03)
        self.add(Line(both, both, self.colors.muted, dashed=True))
        for predicted, low, high in zip(figure.predicted, figure.lows, figure.highs, strict=True):
            self.add(Line([predicted, predicted], [low, high], self.colors.neutral, 2))
        self.add(plain_dots(figure.predicted, figure.actual, self.colors.accent, 9))
        self.frame(both, both)

    def describe(self, figure: Calibration, x: float, y: float) -> str:
        if (band := self.nearest(figure.predicted, figure.actual, x, y)) is None:
            return ""
        given, actual, low, high = (
            self.numbers.percent(shares[band])
            for shares in (figure.predicted, figure.actual, figure.lows, figure.highs)
        )
        rows = self.numbers.count(figure.counts[band], "row")
        return f"Of {rows} given about {given}, {actual} were {figure.yeses}.\nLikely {low} to {high}."

    def cells_of(self, figure: Calibration) -> Rows:
        bands = zip(figure.predicted, figure.actual, figure.lows, figure.highs, figure.counts, strict=True)
        return [("Chance given", f"Share that were {figure.yeses}", "Low", "High", "Rows"), *bands]


ACCURACY_CHARTS: dict[type[Figure], type[FigureChart[Any]]] = {
    Agreement: AgreementChart,
    Pairs: PairsChart,
    Spread: SpreadChart,
    Calibration: CalibrationChart,
    OverTime: OverTimeChart,
}
