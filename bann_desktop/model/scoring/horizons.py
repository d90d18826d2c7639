"""The ranges of a forecast, from its misses on earlier stretches: they widen with time, and differ between places.

Misses go together, from one period to the next and from place to place, so a total has a range of its own.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ADD
from bann_desktop.model.scoring.ranges import Bands, ErrorRange
from bann_desktop.model.series import SHUT, Series, shuts
from bann_desktop.support.arrays import Floats

_SHARE = 0.9
_REACH = 2.06  # Nine in ten normal misses are within so many times their mean size.
_PRIOR_STRETCHES = 1.0  # A place's spread is drawn toward the usual one, as if by so many more stretches.
_DOUBT = 0.6  # A few stretches can be calm by luck, so a range widens by this over their number.
_LEAST_WIDENING, _MOST_WIDENING = 0.25, 4.0  # Over one stretch, as a share of the width at its start.
_LEAST_SHARED = 0.1  # Of a miss's variance, with the place's other periods.


@dataclass(frozen=True, eq=False)
class ForecastMisses:
    """The arrays are `[stretch, period, place]`, with NaN where there is no row."""

    series: Series
    places: tuple[str, ...]
    furthest: float  # The last date that can be forecast.
    power: float  # Misses grow as the prediction to this.
    years_ahead: Floats = field(repr=False)
    actual: Floats = field(repr=False)
    predicted: Floats = field(repr=False)

    @cached_property
    def _misses(self) -> Floats:
        """A place's forecast of nearly nothing must not make a share of it endless."""
        sizes = np.abs(self.predicted) ** self.power
        largest = np.fmax.reduce(sizes, axis=(0, 1))
        sizes[(self.actual == 0) & (sizes < 10 * SHUT * largest)] = np.nan  # A day on which it is shut is no test.
        least = np.abs(self.actual) ** self.power / 4 + 1e-300
        return np.asarray((self.actual - self.predicted) / np.maximum(sizes, least))

    @cached_property
    def _sizes(self) -> Floats:
        """Each place's typical miss. In amounts, places differ too much in size to learn from each other."""
        counts = np.isfinite(self._misses).sum(axis=(0, 1)) / self._misses.shape[1]
        totals = np.nansum(np.abs(self._misses), axis=(0, 1)) / self._misses.shape[1]
        prior = np.where(counts > 0, _PRIOR_STRETCHES * self.power, 1)
        usual = np.median(totals[counts > 0] / counts[counts > 0])
        return np.asarray(np.maximum((totals + prior * usual) / (counts + prior), 1e-90))

    @cached_property
    def _rate(self) -> float:
        """By how much of its first width a range widens in a year."""
        known = np.isfinite(self._misses)
        years, sizes = self.years_ahead[known], np.abs(self._misses / self._sizes)[known]
        slope = np.mean((years - years.mean()) * sizes) / (years.var() or np.inf)
        first = max(sizes.mean() - slope * years.mean(), 1e-9)
        # Few stretches, or short ones, cannot show that misses grow fast.
        usual = max(years.max(), self.series.usual_ahead / self.series.rhythm.year)
        most = min(_MOST_WIDENING, len(self.actual) / 2)
        return float(min(max(slope / first, _LEAST_WIDENING / years.max()), most / usual))

    @cached_property
    def _standard(self) -> Floats:
        return np.asarray(self._misses / self._sizes / (1 + self._rate * self.years_ahead))

    def error_range(self, formula: Formula, never_negative: bool) -> ErrorRange:
        """Its widths read only the columns that the formula does."""
        series, standard = self.series, np.abs(self._standard[np.isfinite(self._standard)])
        reach = max(_REACH * standard.mean(), np.quantile(standard, _SHARE)) * (1 + _DOUBT / len(self.actual))
        rate, rules = self._rate, []
        if series.date not in formula.columns:
            reach, rate = reach * (1 + rate * np.nanmean(self.years_ahead)), 0
        widths = [round_significant(reach * size, 3) for size in self._sizes.tolist()]
        usual, slope = sorted(widths)[len(widths) // 2], series.slope()
        if series.place and series.place in formula.columns:
            own = Lookup(series.place, self.places, tuple(round_significant(one - usual, 9) for one in widths), ADD)
            rules.append(Rule.of(Shape(lookup=own), 0.0))
            own = replace(own, amounts=tuple(round_significant(rate * one, 3) for one in widths))
            rules += [Rule.of(Shape(slope=slope, lookup=own), 0.0)] if rate else []
        elif rate:
            rules.append(Rule.of(Shape(slope=slope), round_significant(rate * usual, 3)))
        rules += (Rule(rule.condition, 1.0) for rule in formula.active_rules if shuts(rule))  # So as to hold 0.
        spread, width = Bands((), (-1.0,), (1.0,), self.power), Formula("width", usual, tuple(rules))
        return ErrorRange(_SHARE, spread, (), never_negative, widths=width, until=self.furthest)

    @cached_property
    def _shares(self) -> Floats:
        """Of a miss's variance: shared by all, by a place's periods, by a period's places, and its own."""
        known = np.isfinite(self._standard)
        standard = np.nan_to_num(self._standard).clip(-4, 4)
        # Sums over pairs of misses: all in one stretch, those of one place, of one period, and each with itself.
        products, pairs = (
            np.array([np.sum(one.sum(axis=axes) ** 2) for axes in ((1, 2), 1, 2, ())]) for one in (standard, known)
        )
        apart = np.array([[1, -1, -1, 1], [0, 1, 0, -1], [0, 0, 1, -1], [0, 0, 0, 1]])
        neither, place, period, variance = apart @ products / np.maximum(apart @ pairs, 1)
        neither = max(neither, 0)
        shared = np.array([neither, max(place - neither, _LEAST_SHARED * variance), max(period - neither, 0)])
        shares = np.append(shared, max(variance - shared.sum(), 0)) + 1e-300
        return np.asarray(shares / shares.sum())

    def reach_of_total(self, reaches: Floats) -> float:
        """How far the range of a sum reaches each way, given that of each `[period, place]` in it."""
        return float(np.sqrt(self._shares @ [np.sum(reaches.sum(axis=axes) ** 2) for axes in ((0, 1), 0, 1, ())]))
