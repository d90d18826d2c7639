"""Telling a difference from noise: the 95% range of an estimate, and the one test by which two formulas compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np

from bann_desktop.support.arrays import Floats, Ints

_FEWEST_UNITS = 3
_WILD_ROWS = 3
_WILD = 4  # Those few rows count for at most this many times the next worst.


@dataclass(frozen=True)
class Range:
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, standard_error: float, degrees_of_freedom: int) -> "Range":
        reach = t_quantile(0.975, degrees_of_freedom) * standard_error
        return cls(estimate - reach, estimate + reach)

    @property
    def includes_no_effect(self) -> bool:
        return self.low <= 0 <= self.high


class Standing(StrEnum):
    BETTER = "better"
    LEVEL = "level"  # The difference is within noise.
    WORSE = "worse"


def standing_of(
    ours: Floats, theirs: Floats, weights: Floats | None, clusters: Ints | None, charges: Sequence[float] = ()
) -> Standing:
    """A paired t-test of each row's loss under two formulas, at 5% on each side.

    Each of `charges` is added to our total loss, for an amount that was fitted to these rows. It stands for twice a
    chi-squared of one degree, and brings that one's variance with it.
    """
    losses = totals(np.array([ours, theirs]), weights, clusters)
    if (count := losses.shape[1]) < _FEWEST_UNITS:
        return Standing.LEVEL
    ceiling, worst = _ceiling(losses), losses.max(axis=0)
    differences = (losses[0] - losses[1]) / np.maximum(worst, ceiling)
    charged = np.array(charges) / ceiling
    excess, variance = differences.sum() + charged.sum(), standard_errors(differences) ** 2 + charged @ charged / 2
    if not abs(excess) > t_quantile(0.95, count - 1) * np.sqrt(variance):
        return Standing.LEVEL
    return Standing.WORSE if excess > 0 else Standing.BETTER


def totals(values: Floats, weights: Floats | None, clusters: Ints | None) -> Floats:
    """[model, piece of evidence]: each row's weighted value, or each cluster's sum of them."""
    weighted = values if weights is None else values * weights
    return weighted if clusters is None else np.array([np.bincount(clusters, one) for one in weighted])


def tamed(losses: Floats) -> Floats:
    """[model, row]: the losses in a common unit, with a few wild rows scaled down so that they cannot decide."""
    return np.asarray(losses / np.maximum(losses.max(axis=0), _ceiling(losses)))


def _ceiling(losses: Floats) -> float:
    worst = losses.max(axis=0)
    place = len(worst) - 1 - min(_WILD_ROWS, len(worst) // 2)
    return float(_WILD * max(np.partition(worst, place)[place], 0) or max(worst.max(), 0) or 1)


def standard_errors(differences: Floats) -> Floats:
    """The standard errors of the sums over the rows, which are the last axis."""
    return np.asarray(differences.std(axis=-1) * np.sqrt(differences.shape[-1]))


def standardised(values: Floats) -> Floats:
    """With a mean of 0 and a spread of 1, so that the mean product of two is their correlation."""
    scaled = values / (np.abs(values).max() or 1)  # The squares of very large numbers do not fit in a double.
    return np.asarray((scaled - scaled.mean()) / (scaled.std() or 1))


def t_quantile(share: float, degrees_of_freedom: int) -> float:
    """A quantile of Student's t. Past two degrees it is the Cornish-Fisher series, which is right to three digits."""
    if degrees_of_freedom == 1:
        return float(np.tan(np.pi * (share - 0.5)))
    if degrees_of_freedom == 2:
        return float((2 * share - 1) / np.sqrt(2 * share * (1 - share)))
    z = NormalDist().inv_cdf(share)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))
