"""How far predictions are from the truth."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.support.arrays import Floats


@dataclass(frozen=True)
class Errors:
    rows: int
    typical_miss: float  # The mean absolute error.
    mse: float
    r2: float | None  # None where the truth does not vary.
    bias: float  # Mean of prediction - truth: negative when predictions run low.

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))


def measure(actual: Floats, predicted: Floats) -> Errors | None:
    """The errors over the rows whose truth is known; None if there are none."""
    known = ~np.isnan(actual)
    if not known.all():
        actual, predicted = actual[known], predicted[known]
    if not len(actual):
        return None
    misses = predicted - actual
    mse, variance = float(np.mean(misses**2)), float(actual.var())
    r2 = 1 - mse / variance if variance > 0 and actual.min() < actual.max() else None
    return Errors(len(actual), float(np.abs(misses).mean()), mse, r2, float(misses.mean()))
