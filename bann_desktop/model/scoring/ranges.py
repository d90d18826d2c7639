"""The range around a prediction, from the misses on held-out rows (split conformal prediction).

Rows share a spread until their misses show that they should not: first by the size of the prediction, then by group.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Floats, Ints

_ONE_IN = (20, 10)  # One row in 20 may fall off each end of a range (90% inside); with few rows, one in 10 (80%).
_FEWEST_ROWS, _LEAST_SHARE = 40, 0.02  # Of a band or a group with a spread of its own.
_MOST_HALVINGS = 3
_CLEAR_CUT = 16  # A chi-squared of two degrees, which the best of many cuts seldom reaches by luck.
_CLEAR_GROUPS = 5  # Standard deviations of a chi-squared, which the best of many columns seldom reaches.
_CLEARLY_BETTER = 0.97  # A rival must bring the interval score below this share of the usual one.
_SMALL_COUNT = 20  # Above this median, whole numbers are as smooth as any other amount.
_MANY_ZEROS = 0.2
_WIDTH_DIGITS = 3  # The ends of a range are as finely written as its width is with this many digits.
_POWERS = (0.0, 0.5, 1.0)  # Misses grow as the prediction to one of these: not at all, as counts do, or in proportion.

Group = OneOf | Threshold


def range_headings(share: float = 0.9) -> tuple[str, str]:
    return f"Low ({share:.0%} range)", f"High ({share:.0%} range)"


class HeldOutMisses(NamedTuple):
    actual: Floats
    predicted: Floats
    weights: Floats
    rows_per_cluster: float = 1.0  # So many rows are one piece of evidence.
    usual_power: float = 0.0

    def among(self, rows: Bools | Ints) -> "HeldOutMisses":
        return self._replace(actual=self.actual[rows], predicted=self.predicted[rows], weights=self.weights[rows])

    def scaled(self, power: float) -> Floats:
        return np.asarray((self.actual - self.predicted) / np.abs(self.predicted) ** power)

    @property
    def fewest_apart(self) -> float:
        return max(_FEWEST_ROWS * self.rows_per_cluster, _LEAST_SHARE * len(self.actual))


@dataclass(frozen=True)
class Bands:
    """Quantiles of truth - prediction. Band `i` has the predictions over `edges[i - 1]` and at most `edges[i]`."""

    edges: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    power: float = 0.0  # The lows and highs are multiples of the prediction to this power.

    def ends(self, predictions: Floats, share: float) -> tuple[Floats, Floats]:
        bands, unit = np.searchsorted(self.edges, predictions), np.abs(predictions) ** self.power
        return predictions + np.take(self.lows, bands) * unit, predictions + np.take(self.highs, bands) * unit


@dataclass(frozen=True)
class Counts:
    """A negative binomial count, whose variance is its mean plus `overdispersion` times the mean's square."""

    overdispersion: float

    def ends(self, predictions: Floats, share: float) -> tuple[Floats, Floats]:
        """By the Wilson-Hilferty cube, which once rounded is close to the true quantile."""
        means, reach = np.maximum(predictions, 1e-9), NormalDist().inv_cdf((1 + share) / 2)
        ninth = (1 / means + self.overdispersion) / 9
        low, high = (means * np.maximum(1 - ninth + side * reach * np.sqrt(ninth), 0) ** 3 for side in (-1, 1))
        return low, high


Spread = Bands | Counts


@dataclass(frozen=True)
class ErrorRange:
    """The ends between which `share` of the held-out rows fell."""

    share: float
    spread: Spread
    groups: tuple[tuple[Group, Spread], ...] = ()  # Of one column. A row in none of them has the common `spread`.
    never_negative: bool = False  # The target never was, so a range stops at 0.
    is_whole: bool = False  # The target always was, so the ends are too.
    is_promised: bool = True  # False after folds by time, since later rows are not like the held-out ones.
    widths: Formula | None = None  # Of a forecast: how far each row's range reaches.
    until: float | None = None  # And the last date that it can be made for.

    @classmethod
    def of(
        cls, misses: HeldOutMisses, groupers: Table, known: Floats, *, is_promised: bool = True
    ) -> "ErrorRange | None":
        """None for too few rows. `groupers` has the rows of `misses`, and `known` is every value of the target."""
        one_in = next((one_in for one_in in _ONE_IN if len(misses.actual) + 1 >= one_in), None)
        if one_in is None:
            return None
        is_whole = bool(np.allclose(known, known.round(), rtol=1e-12, atol=0))
        blank = cls((one_in - 2) / one_in, Counts(0), (), bool(known.min() >= 0), is_whole, is_promised)
        common = replace(blank, spread=blank._best_spread(misses))
        groups = common._unlike_groups(misses, groupers)
        return replace(common, groups=tuple((group, blank._best_spread(misses.among(rows))) for group, rows in groups))

    @property
    def is_relative(self) -> bool:
        """Whether `widths` are shares of the prediction."""
        return isinstance(self.spread, Bands) and self.spread.power > 0

    @property
    def ahead(self) -> Threshold | None:
        """The dates that a forecast's range is for. Its misses say nothing of how well it fits the past."""
        slope = next((rule.slope for rule in self.widths.rules if rule.slope), None) if self.widths else None
        return Threshold(slope.column, True, slope.span[0], slope.is_date) if slope else None

    def around(
        self, predictions: Floats, grouper: Column | None = None, inputs: Table | None = None
    ) -> tuple[Floats, Floats]:
        """The two ends. A range always holds its own prediction. `inputs` are the formula's, which `widths` reads."""
        if self.widths is not None and inputs is not None:  # They are not shortened, so that exports can match them.
            reach = self.widths.score(inputs) * (np.abs(predictions) if self.is_relative else 1)
            reach = np.where(self.ahead.holds(inputs), reach, np.nan) if self.ahead else reach
            return np.maximum(predictions - reach, 0 if self.never_negative else -np.inf), predictions + reach
        lows, highs = self.spread.ends(predictions, self.share)
        if grouper is not None:
            for group, spread in self.groups:
                members = group.holds(Table.of(grouper))
                lows[members], highs[members] = spread.ends(predictions[members], self.share)
        # A bare minus could give -0.
        lows, highs = _rounded_down(lows, highs - lows), 0.0 - _rounded_down(-highs, highs - lows)
        if self.never_negative:
            lows, highs = lows.clip(0), highs.clip(0)
        if self.is_whole:
            below, above = np.floor(predictions), np.ceil(predictions)
            return np.minimum(lows.round(), below) + 0.0, np.maximum(highs.round(), above) + 0.0
        return np.minimum(lows, predictions), np.maximum(highs, predictions)

    def _best_spread(self, misses: HeldOutMisses) -> Spread:
        power = self._best_power(misses)
        if self.is_whole and self.never_negative and np.median(misses.actual) <= _SMALL_COUNT:
            means = np.maximum(misses.predicted, 0)
            excess = misses.weights @ ((misses.actual - means) ** 2 - means)
            counts = Counts(max(float(excess / (misses.weights @ means**2 or 1)), 0.0))
            band, to_beat = self._bands(misses, power, []), _CLEARLY_BETTER * self._interval_score(counts, misses)
            if self._interval_score(band, misses) >= to_beat:
                return counts
            if np.mean(misses.actual == 0) > _MANY_ZEROS:  # Their misses follow the prediction, and would feign bands.
                return band
        return self._bands(misses, power, _edges(misses, power, misses.fewest_apart, _MOST_HALVINGS))

    def _best_power(self, misses: HeldOutMisses) -> float:
        if misses.predicted.min() <= 0:
            return 0.0
        if not self.never_negative or len(misses.actual) < misses.fewest_apart:
            return misses.usual_power
        powers = _POWERS[1:] if misses.usual_power else _POWERS  # What multiplies is missed by more when it is large.
        scores = {power: self._interval_score(self._bands(misses, power, []), misses) for power in powers}
        scores[misses.usual_power] *= _CLEARLY_BETTER
        return min(scores, key=scores.__getitem__)

    def _bands(self, misses: HeldOutMisses, power: float, edges: list[float]) -> Bands:
        one_in, bands, lows, highs = round(2 / (1 - self.share)), np.searchsorted(edges, misses.predicted), [], []
        for band in range(len(edges) + 1):
            members = misses.among(bands == band)
            scaled = members.scaled(power)
            low, high = _low_end(scaled, members.weights, one_in), -_low_end(-scaled, members.weights, one_in)
            if not self.is_promised:  # The formula has since learnt from these rows, so it need not lean as they did.
                is_ratio = power == 1 and self.never_negative and high > 0  # Twice as much then mirrors half.
                low, high = min(low, -high / (1 + high) if is_ratio else -high), max(high, -low)
            dearer = members.actual[members.predicted >= np.median(members.predicted)]
            if self.never_negative and np.mean(dearer == 0) > 1 / one_in:  # Any row here may well be 0.
                low = min(low, -float(np.abs(members.predicted).max() ** (1 - power)))
            lows.append(low)
            highs.append(high)
        return Bands(tuple(edges), tuple(lows), tuple(highs), power)

    def _interval_score(self, spread: Spread, misses: HeldOutMisses) -> float:
        """A range pays for its width, and for how far the truth falls outside it."""
        low, high = replace(self, spread=spread).around(misses.predicted)
        outside = np.abs(misses.actual - misses.actual.clip(low, high))
        return float(np.average(high - low + 2 / (1 - self.share) * outside, weights=misses.weights))

    def _unlike_groups(self, misses: HeldOutMisses, groupers: Table) -> list[tuple[Group, Bools]]:
        """The sizeable groups of the column that the common spread suits least, if any is clearly ill suited."""
        if isinstance(self.spread, Counts):
            standard = misses.scaled(0) / np.sqrt(np.maximum(misses.predicted, 1))
        else:
            low, high = self.spread.ends(misses.predicted, self.share)
            standard = (misses.actual - (low + high) / 2) / np.where(high > low, high - low, 1)
        scores, best, clearest = _rank_scores(standard), [], float(_CLEAR_GROUPS)
        for column in groupers:
            for groups in _sizeable_groups(column, misses.fewest_apart):
                chi_squared = sum(float(np.sum(scores[:, rows].sum(axis=1) ** 2)) / rows.sum() for _, rows in groups)
                degrees = 2 * len(groups)
                clearness = (chi_squared / misses.rows_per_cluster - degrees) / np.sqrt(2 * degrees)
                if clearness > clearest:
                    best, clearest = groups, clearness
        return best


def _sizeable_groups(column: Column, fewest: float) -> Iterator[list[tuple[Group, Bools]]]:
    """Each way in which the column groups the rows: by level, by a part of its dates, or as a flag."""
    ways: list[list[Group]] = []
    if column.is_flag:
        ways.append([Threshold(column.name, above, 0.0) for above in (False, True)])
    for part in (None,) if column.kind is Kind.CATEGORY else column.useful_parts:
        levels = column.part(part)
        codes = np.flatnonzero(levels.level_counts() >= fewest)
        ways.append([OneOf(column.name, (levels.levels[code],), part=part) for code in codes])
    for way in ways:
        members = ((group, group.holds(Table.of(column))) for group in way)
        if groups := [(group, rows) for group, rows in members if rows.sum() >= fewest]:
            yield groups


def _edges(misses: HeldOutMisses, power: float, fewest: float, halvings: int) -> list[float]:
    """Cuts the predictions in two where the misses on the two sides differ most, for as long as they clearly do."""
    count = len(misses.actual)
    if not halvings or count < 2 * fewest:
        return []
    misses = misses.among(np.argsort(misses.predicted, kind="stable"))
    below = np.arange(1, count)
    sums = np.cumsum(_rank_scores(misses.scaled(power)), axis=1)[:, :-1]
    chi_squared = np.sum(sums**2, axis=0) * count / (below * (count - below)) / misses.rows_per_cluster
    chi_squared[(np.minimum(below, count - below) < fewest) | (np.diff(misses.predicted) == 0)] = 0
    last = int(chi_squared.argmax())
    if chi_squared[last] < _CLEAR_CUT:
        return []
    low, high = misses.predicted[last : last + 2].tolist()
    edge = (low + high) / 2 if (low + high) / 2 < high else low
    lower, upper = (misses.among(side) for side in (misses.predicted <= edge, misses.predicted > edge))
    return [*_edges(lower, power, fewest, halvings - 1), edge, *_edges(upper, power, fewest, halvings - 1)]


def _rank_scores(misses: Floats) -> Floats:
    """[2, row]: how high each miss ranks and how far from the middle, each with mean 0 and variance 1 (Lepage)."""
    ordered = np.sort(misses)
    ranks = (np.searchsorted(ordered, misses) + np.searchsorted(ordered, misses, "right") - len(misses)).astype(float)
    scores = np.array([ranks, ranks**2])
    scores -= scores.mean(axis=1, keepdims=True)
    return np.asarray(scores / np.maximum(scores.std(axis=1, keepdims=True), 1e-9))


def _low_end(misses: Floats, weights: Floats, one_in: int) -> float:
    """The miss that only one new row in so many will fall below.

    A new miss is as likely to land in any of the gaps that these leave, which are one more than they are.
    """
    order = np.argsort(misses)
    gaps_outside = (len(misses) + 1) // one_in
    rows_reached = np.cumsum(weights[order] / weights.mean()).round(6)
    return float(misses[order[np.searchsorted(rows_reached, gaps_outside)]])


def _rounded_down(ends: Floats, widths: Floats) -> Floats:
    """A range of no width, as a perfect fit has, only loses the noise in its last digits."""
    finest = np.maximum(1e-12 * np.abs(ends), 1e-100)
    places = -np.floor(np.log10(np.maximum(widths / 10 ** (_WIDTH_DIGITS - 1), finest)))
    power = 10.0 ** np.abs(places)
    # An end that is a whole step but for noise stays where it is.
    steps = np.floor(ends * 10.0**places + 0.01)
    return np.asarray(np.where(places > 0, steps / power, steps * power))
