"""The range around a prediction, from the misses on held-out rows."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.support.arrays import Floats

_ONE_IN = (20, 10)  # One row in 20 may fall off each end of a range (90% inside); with few rows, one in 10 (80%).
_MOST_BANDS = 5
_FEWEST_BAND_ROWS = 100
_WIDTH_DIGITS = 3  # The ends of a range are as finely written as its width is with this many digits.
_CLEARLY_BETTER = 0.97  # A rival must bring the interval score below this share of the usual one.

# Misses grow as the prediction to one of these powers.
IN_AMOUNTS, AS_COUNTS, IN_PROPORTION = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class ErrorRange:
    """Quantiles of truth - prediction on held-out rows, between which `share` of those rows fell.

    Misses often grow with the prediction, so there is a pair per band: band `i` has the predictions over
    `edges[i - 1]` and at most `edges[i]`.
    """

    share: float
    edges: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    never_negative: bool = False  # The target never was, so a range stops at 0.
    power: float = IN_AMOUNTS  # The lows and highs are multiples of the prediction to this power.
    is_promised: bool = True  # False after a split by time, since later rows are not like the held-out ones.

    @classmethod
    def of(
        cls, actual: Floats, predicted: Floats, weights: Floats | None = None, power: float = IN_AMOUNTS
    ) -> "ErrorRange | None":
        """None if there are too few rows to promise anything."""
        one_in = next((one_in for one_in in _ONE_IN if len(actual) + 1 >= one_in), None)
        if one_in is None:
            return None
        misses = (actual - predicted) / np.abs(predicted) ** power
        weights = np.ones(len(misses)) if weights is None else weights
        edges = _band_edges(predicted)
        bands, lows, highs = np.searchsorted(edges, predicted), [], []
        for band in range(len(edges) + 1):
            rows = bands == band
            lows.append(_low_end(misses[rows], weights[rows], one_in))
            highs.append(-_low_end(-misses[rows], weights[rows], one_in))
        return cls((one_in - 2) / one_in, tuple(edges), tuple(lows), tuple(highs), power=power)

    @classmethod
    def best_of(cls, actual: Floats, predicted: Floats, weights: Floats | None, power: float) -> "ErrorRange | None":
        """With that power, unless the misses clearly go in proportion to the prediction."""
        usual = cls.of(actual, predicted, weights, power)
        if usual is None or power == IN_PROPORTION or predicted.min() <= 0 or actual.min() < 0:
            return usual
        in_proportion = cls.of(actual, predicted, weights, IN_PROPORTION)
        assert in_proportion is not None
        to_beat = _CLEARLY_BETTER * usual._interval_score(actual, predicted, weights)
        return in_proportion if in_proportion._interval_score(actual, predicted, weights) < to_beat else usual

    def around(self, predictions: Floats) -> tuple[Floats, Floats]:
        """The two ends, rounded outwards to short numbers. A range always holds its own prediction."""
        bands = np.searchsorted(self.edges, predictions)
        unit = np.abs(predictions) ** self.power
        below, above = np.take(self.lows, bands) * unit, np.take(self.highs, bands) * unit
        lows = _rounded_down(predictions + below, above - below)
        highs = 0.0 - _rounded_down(-predictions - above, above - below)  # A bare minus could give -0.
        if self.never_negative:
            lows, highs = lows.clip(0), highs.clip(0)
        return np.minimum(lows, predictions), np.maximum(highs, predictions)

    def _interval_score(self, actual: Floats, predicted: Floats, weights: Floats | None) -> float:
        """A range pays for its width, and for how far the truth falls outside it."""
        low, high = self.around(predicted)
        outside = np.abs(actual - actual.clip(low, high))
        return float(np.average(high - low + 2 / (1 - self.share) * outside, weights=weights))


def _low_end(misses: Floats, weights: Floats, one_in: int) -> float:
    """The miss that only one new row in so many will fall below.

    A new miss is as likely to land in any of the gaps that these leave, which are one more than they are (split
    conformal prediction).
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


def _band_edges(predicted: Floats) -> list[float]:
    """Cuts into bands of about equal size. Many rows share a prediction, so a cut can leave too few and be dropped."""
    ordered = np.sort(predicted)
    bands = min(_MOST_BANDS, len(ordered) // (2 * _FEWEST_BAND_ROWS))
    edges, rows_below = [], 0
    for band in range(1, bands):
        edge = float(ordered[band * len(ordered) // bands])
        at_most = int(np.searchsorted(ordered, edge, "right"))
        if min(at_most - rows_below, len(ordered) - at_most) >= _FEWEST_BAND_ROWS:
            edges.append(edge)
            rows_below = at_most
    return edges
