"""The range around a prediction, from the misses on held-out rows."""

import math
from dataclasses import dataclass

import numpy as np

from bann_desktop.support.arrays import Floats

_TAIL_ODDS = (20, 10)  # One row in 20 may fall off each end of a range (90% inside); with few rows, one in 10 (80%).
_MOST_BANDS = 5
_FEWEST_BAND_ROWS = 100
_WIDTH_DIGITS = 3  # The ends of a range are as finely written as its width is with this many digits.


@dataclass(frozen=True)
class ErrorRange:
    """Quantiles of truth - prediction on held-out rows, between which `share` of new rows should fall.

    Misses often grow with the prediction, so there is a pair per band: band `i` has the predictions over
    `edges[i - 1]` and at most `edges[i]`.
    """

    share: float
    edges: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    never_negative: bool = False  # The target never was, so a range stops at 0.

    @classmethod
    def of(cls, actual: Floats, predicted: Floats) -> "ErrorRange | None":
        """None if there are too few rows to promise anything."""
        odds = next((odds for odds in _TAIL_ODDS if len(actual) + 1 >= odds), None)
        if odds is None:
            return None
        edges = _band_edges(predicted)
        bands, lows, highs = np.searchsorted(edges, predicted), [], []
        for band in range(len(edges) + 1):
            misses = np.sort((actual - predicted)[bands == band])
            # A new miss is as likely to land in any of the len + 1 gaps between these (split conformal prediction).
            gaps_outside = (len(misses) + 1) // odds
            lows.append(float(misses[gaps_outside - 1]))
            highs.append(float(misses[-gaps_outside]))
        return cls((odds - 2) / odds, tuple(edges), tuple(lows), tuple(highs))

    def around(self, predictions: Floats) -> tuple[Floats, Floats]:
        """The two ends, rounded outwards to short numbers."""
        bands = np.searchsorted(self.edges, predictions)
        lows, highs = np.empty_like(predictions), np.empty_like(predictions)
        for band, (low, high) in enumerate(zip(self.lows, self.highs, strict=True)):
            rows = bands == band
            lows[rows] = _rounded_down(predictions[rows] + low, high - low)
            highs[rows] = 0.0 - _rounded_down(-predictions[rows] - high, high - low)
        return (lows.clip(0), highs.clip(0)) if self.never_negative else (lows, highs)


def _rounded_down(ends: Floats, width: float) -> Floats:
    """A range of no width, as a perfect fit has, only loses the noise in its last digits."""
    finest = max(1e-12 * float(np.abs(ends).max(initial=0)), 1e-100)
    places = -math.floor(math.log10(max(width / 10 ** (_WIDTH_DIGITS - 1), finest)))
    steps = np.floor(ends * 10.0**places + 0.01)  # An end that is a whole step but for noise stays where it is.
    return steps / 10.0**places if places > 0 else steps * 10.0**-places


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
