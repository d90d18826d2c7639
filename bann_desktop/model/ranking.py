"""Rows taken from the highest prediction down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bann_desktop.support.arrays import Floats, Ints

_SOUND_BITS = 40  # Predictions tie if they agree in so many bits, which is about twelve digits.


def without_noise(predictions: Floats) -> Floats:
    """Rounded, because rows that reach one score by different rules differ in their last digits, and should tie."""
    fractions, exponents = np.frexp(predictions)
    return np.asarray(np.ldexp(np.rint(np.ldexp(fractions, _SOUND_BITS)), exponents - _SOUND_BITS))


def highest_first(predictions: Floats) -> Ints:
    """The rows in order of prediction. Of rows that tie, the earlier go first."""
    return np.argsort(-without_noise(predictions), kind="stable")


def ranks(predictions: Floats) -> Ints:
    """Each row's place in that order, from 1."""
    places = np.empty(len(predictions), dtype=np.intp)
    places[highest_first(predictions)] = np.arange(1, len(predictions) + 1)
    return places


@dataclass(frozen=True, eq=False)
class RankedRows:
    """Yes/no rows, of which those that tie are taken together.

    `yeses[i]` and `noes[i]` weigh the rows with one of the `i` highest predictions, so both begin at 0.
    """

    predictions: Floats  # Each different one, the highest first.
    yeses: Floats
    noes: Floats

    @classmethod
    def of(cls, actual: Floats, predicted: Floats, weights: Floats | None = None) -> "RankedRows":
        negated, places = np.unique(-without_noise(predicted), return_inverse=True)
        counted = 1 if weights is None else weights

        def running_total(is_answer: Floats) -> Floats:
            return np.append(0, np.bincount(places, counted * is_answer).cumsum())

        return cls(-negated, running_total(actual), running_total(1 - actual))

    @property
    def has_both_answers(self) -> bool:
        return bool(self.yeses[-1] > 0 and self.noes[-1] > 0)

    @property
    def rate(self) -> float:
        """The share of all rows that are yeses."""
        return float(self.yeses[-1] / (self.yeses[-1] + self.noes[-1]))

    @property
    def auc(self) -> float:
        """The chance that a yes is ranked above a no, with a tie counting half."""
        return float(np.trapezoid(self.yeses / self.yeses[-1], self.noes / self.noes[-1]))

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def ks(self) -> float:
        """The widest lead, at any cut-off, of the share of yeses taken over the share of noes."""
        return float(np.max(self.yeses / self.yeses[-1] - self.noes / self.noes[-1]))

    @cached_property
    def taken(self) -> Floats:
        """The share of all rows that have one of the `i` highest predictions."""
        return np.asarray((self.yeses + self.noes) / (self.yeses[-1] + self.noes[-1]))

    def share_over(self, cut_off: float) -> float:
        return float(self.taken[np.count_nonzero(self.predictions > cut_off)])

    def caught_in_top(self, share: float) -> float:
        """The share of the yeses that is in this share of the rows, with ties broken at random."""
        return float(np.interp(share, self.taken, self.yeses) / self.yeses[-1])
