"""The scale's loss near one score, as a weighted least-squares problem. That is all that the search knows of scales."""

import numpy as np

from bann_desktop.model.scale import ODDS, Scale
from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.sample import PlainSample, Singles

_LEAST_CURVATURE = 1e-3  # As a share of the average. Without it, a certain prediction asks for an endless step.
_RIDGE = 2.5  # Rows for each rule, where the rules explain about as much as the noise.
_MOST_RIDGE = 0.05  # As a share of the rows, so that a dozen can show a rule. A wide table may have a row a column.
_WITHIN_REACH = 0.5  # Even the true chances leave much of a log loss, so prices go by this share of it.
_PRECISION = 2e-6  # Single precision cannot see a gain below this share of the response's variance.


class WorkingProblem:
    """`response` is what a Newton step would fit with the start and the free rules, under `weights` that average 1.

    It is centred and divided by `spread`. Gains, prices and `noise` are weighted sums of its squares.
    `last_fall` is the share of the loss that the latest rule took away.
    """

    def __init__(self, sample: PlainSample, scale: Scale, offset: Floats, score: Floats, last_fall: float = 0) -> None:
        self._last_fall = last_fall
        self.sample, self.scale, self.offset, self.score = sample, scale, offset, score
        prediction = scale.prediction(score)
        curvature = scale.curvature(prediction)
        curvature = np.maximum(curvature, _LEAST_CURVATURE * curvature.mean() or 1.0)
        information = sample.weights * curvature
        weights = information / information.mean()
        miss = (sample.actual - prediction) / curvature
        response = score - offset + miss
        self.centre = float(weights @ response) / sample.rows
        response -= self.centre
        self.spread = float(np.sqrt(weights @ response**2 / sample.rows)) or 1.0
        self.weights: Singles = weights.astype(np.float32)
        self.roots: Singles = np.sqrt(self.weights)
        self.response: Singles = (response / self.spread).astype(np.float32)
        self.loss = float(sample.weights @ scale.loss(sample.actual, score))

        # What a rule that knows nothing gains by luck, on average.
        self.noise = max(float(np.mean((weights * miss / self.spread) ** 2)), _PRECISION * sample.rows / prices.LUCK)
        remaining = self.loss / information.mean() / self.spread**2
        if scale is ODDS:
            remaining *= _WITHIN_REACH
        self.coin = prices.coin(self.noise, remaining)
        self.packing = prices.PACKING * last_fall * remaining
        self._explained = float(weights @ (response - miss) ** 2) / sample.rows / self.spread**2

    def at(self, score: Floats) -> "WorkingProblem":
        """The same problem near another score."""
        return WorkingProblem(self.sample, self.scale, self.offset, score, self._last_fall)

    def ridge(self, rules: int) -> float:
        """How far to shrink, in rows: much where the rules explain little next to the noise."""
        noisiness = self.noise / (self._explained + 0.25 * self.noise)
        # It fades fast as the fit improves, because a ridge rewards spreading one large effect over several rules.
        rows = _RIDGE * (rules + 3) * noisiness * min(1, noisiness)
        return min(rows, max(_MOST_RIDGE * self.sample.rows, self.sample.width))

    def distance_to(self, score: Floats) -> float:
        """The typical change in the score. Off the add scale, the weights change by about that share."""
        return float(np.sqrt(self.weights @ (score - self.score) ** 2 / self.sample.rows))
