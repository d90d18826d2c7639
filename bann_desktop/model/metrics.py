"""How far predictions are from the truth, and how well they rank the rows."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from bann_desktop.model.target import Measure, Target
from bann_desktop.support.arrays import Floats, Ints

TIE = 1e-9  # Chances within this share of each other tie.
_SOUND_BITS = 40  # Predictions tie if they agree in so many bits, which is about twelve digits.

# Predictions lean only if their bias is over this many standard errors, and over this share of the typical miss.
_CLEAR_OF_CHANCE = 3
_WORTH_SAYING = 0.2
_MOST = 2 / 3  # With a larger share of yeses, not even a perfect top tenth could hold many of them.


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
    """Yes/no rows, of which those that tie are taken together. For a rate, the "yeses" are its total.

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

    def tenths(self) -> tuple[Floats, Floats]:
        """The actual and the predicted mean of each tenth, the highest first."""
        expected = np.append(0, np.cumsum(np.diff(self.taken) * self.predictions))
        actual = self.yeses / (self.yeses[-1] + self.noes[-1])
        ends = np.linspace(0, 1, 11)
        return 10 * np.diff(np.interp(ends, self.taken, actual)), 10 * np.diff(np.interp(ends, self.taken, expected))

    @property
    def lifts(self) -> tuple[float, float]:
        """How many times the overall rate the highest tenth has, and the lowest."""
        highest, lowest = (self.tenths()[0][[0, -1]] / self.rate).round(12).tolist()
        return highest, lowest


class Lean(StrEnum):
    """The way that predictions run, on average."""

    LOW = "low"
    HIGH = "high"


@dataclass(frozen=True)
class Errors:
    """Every mean is weighted as the target's rows are."""

    rows: int
    typical_miss: float  # The mean absolute error.
    mse: float
    r2: float | None  # None where the truth does not vary.
    bias: float  # Mean of prediction - truth: negative when predictions run low.
    relative_miss: float | None = None  # The typical miss as a share of the truth's typical size.
    # These are for a yes/no target, and those about ranking need rows of both answers.
    log_loss: float | None = None
    auc: float | None = None
    top_tenth: float | None = None  # The share of the yeses among the tenth of rows that are predicted highest.
    bottom_tenth: float | None = None  # Where most rows are yeses: the share of the noes in the lowest tenth.
    share_right: float | None = None  # With several answers, how often the likeliest is the actual one.
    ks: float | None = None
    lifts: tuple[float, float] | None = None  # For a rate, or a target that is mostly 0. See `RankedRows.lifts`.
    is_estimate: bool = False  # They are not measured on the formula as it stands, so they are said with "about".

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.mse))

    @property
    def gini(self) -> float | None:
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def actual_over_expected(self) -> float | None:
        """For a target that is never negative."""
        mean = self.typical_miss / self.relative_miss if self.relative_miss else 0
        return mean / (mean + self.bias) if mean and mean + self.bias > 0 else None

    def ranking(self, ranked: RankedRows) -> "Errors":
        """With the figures that say how well the rows are ranked."""
        if self.log_loss is None:
            return replace(self, lifts=ranked.lifts)
        bottom = 1 - float(np.interp(0.9, ranked.taken, ranked.noes) / ranked.noes[-1]) if ranked.rate > _MOST else None
        return replace(self, auc=ranked.auc, top_tenth=ranked.caught_in_top(0.1), bottom_tenth=bottom, ks=ranked.ks)

    @property
    def lean(self) -> Lean | None:
        """None unless the bias is both beyond chance and large enough to mind."""
        if self.rows < 2:
            return None
        standard_error = math.sqrt(max(self.mse - self.bias * self.bias, 0) / (self.rows - 1))
        if abs(self.bias) <= max(_CLEAR_OF_CHANCE * standard_error, _WORTH_SAYING * self.typical_miss):
            return None
        return Lean.LOW if self.bias < 0 else Lean.HIGH

    @property
    def measure(self) -> Measure:
        return Measure.TYPICAL_MISS if self.log_loss is None else Measure.LOG_LOSS

    @property
    def figure(self) -> float:
        """The value of `measure`."""
        return self.typical_miss if self.log_loss is None else self.log_loss


def likeliest(chances: Floats) -> Ints:
    """Each row's answer, from [answer, row]. Of those that tie, it is the first."""
    return np.asarray((chances >= chances.max(axis=0) * (1 - TIE)).argmax(axis=0))


def squared_misses(truths: Floats, outputs: Floats) -> Floats:
    """Of each row. Over several answers it is half their sum, which for two is the same as a yes/no's."""
    squares = (outputs - truths) ** 2
    return squares if squares.ndim == 1 else np.asarray(squares.sum(axis=0) / 2)


def measure(target: Target, outputs: Floats) -> Errors | None:
    """The errors over the rows whose truth is known; None if there are none.

    With several answers, the ranking figures are of the one in view, and the log loss and the MSE of them all.
    """
    known = target.known_rows()
    if not len(known):
        return None
    if len(known) < len(target.values):
        target, outputs = target.take(known), outputs[..., known]
    predicted, truths = target.in_view(outputs), target.truths
    actual, misses = target.values, predicted - target.values

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=target.weights))

    typical_miss, mse, size = mean(np.abs(misses)), mean(squared_misses(truths, outputs)), mean(np.abs(actual))
    variance = mean(squared_misses(truths, np.average(truths, -1, target.weights, keepdims=True)))
    r2 = 1 - mse / variance if variance > 0 and actual.min() < actual.max() else None
    errors = Errors(len(actual), typical_miss, mse, r2, mean(misses), typical_miss / size if size else None)
    if target.kind.measure is Measure.TYPICAL_MISS:
        return errors.ranking(RankedRows.of(actual, predicted, target.weights)) if target.is_rate else errors
    errors = replace(errors, log_loss=mean(Measure.LOG_LOSS.by_row(truths, outputs)))
    if target.among:
        errors = replace(errors, share_right=mean(1.0 * (likeliest(outputs) == target.codes)))
    ranked = RankedRows.of(actual, predicted, target.weights)
    return errors.ranking(ranked) if ranked.has_both_answers else errors
