"""How a formula's rules combine, and by what loss their amounts are fitted.

On every scale the rules add up to a *score*, and one function turns the score into the prediction. An *amount* is a
number as the formula prints it, and its *effect* is what it adds to the score.
"""

import math
from abc import ABC, abstractmethod
from decimal import Decimal

import numpy as np

from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats

POINTS_TO_DOUBLE = 20
LARGEST_LOG = 230.0  # Its exponential is about 1e100, the largest number that a formula may hold.
_LEAST_CHANCE = 1e-15  # A chance of exactly 0 or 1 would have an infinite score.


class Scale(ABC):
    """Each scale pairs a loss with its natural link, so half the loss's gradient is always prediction - actual."""

    name: str
    suffix: str  # What follows an amount's reading.
    has_whole_amounts = False
    is_linear = False  # The score is the prediction, so one least-squares step fits the amounts.

    @abstractmethod
    def prediction(self, score: Floats) -> Floats: ...

    @abstractmethod
    def score(self, prediction: Floats) -> Floats: ...

    @abstractmethod
    def effect(self, amount: float) -> float: ...

    @abstractmethod
    def amount(self, effect: float) -> float: ...

    @abstractmethod
    def loss(self, actual: Floats, score: Floats) -> Floats:
        """Each row's deviance: zero for a perfect prediction, and near the best fit, a weighted squared error."""

    @abstractmethod
    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        """`loss` less a part that no score can change. Given the prediction too, it is much the quicker."""

    @abstractmethod
    def curvature(self, prediction: Floats) -> Floats:
        """Half the loss's second derivative in the score: how much a row says about the amounts."""

    def refusal(self, target: Target) -> str:
        """Why this scale cannot fit that target; empty if it can."""
        return ""

    def allows(self, amount: float) -> bool:
        return True

    def reading(self, amount: float) -> float:
        """The number that a person says for an amount: 15 for a factor of 1.15."""
        return amount

    def amount_read_as(self, reading: float) -> float:
        return reading

    @property
    def neutral(self) -> float:
        """The amount that changes nothing."""
        return self.amount(0.0)

    def __repr__(self) -> str:
        return self.name.upper()

    def __reduce__(self) -> str:
        return self.name.upper()  # There is one of each, so a copy or a pickle refers to it by name.


class _Add(Scale):
    """Amounts in the target's own units, fitted by squared error."""

    name, suffix, is_linear = "add", "", True

    def prediction(self, score: Floats) -> Floats:
        return score

    def score(self, prediction: Floats) -> Floats:
        return prediction

    def effect(self, amount: float) -> float:
        return amount

    def amount(self, effect: float) -> float:
        return effect

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return (actual - score) ** 2

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        return self.loss(actual, score)

    def curvature(self, prediction: Floats) -> Floats:
        return np.ones_like(prediction)


class _Percent(Scale):
    """Factors, fitted by Poisson deviance, which allows zeros and keeps totals right."""

    name, suffix = "percent", "%"

    def prediction(self, score: Floats) -> Floats:
        return np.exp(np.clip(score, -LARGEST_LOG, LARGEST_LOG))

    def score(self, prediction: Floats) -> Floats:
        return np.log(np.maximum(prediction, math.exp(-LARGEST_LOG)))

    def effect(self, amount: float) -> float:
        return math.log(amount)

    def amount(self, effect: float) -> float:
        return math.exp(min(max(effect, -LARGEST_LOG), LARGEST_LOG))

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return 2 * (actual * (self.score(actual) - score) - actual + self.prediction(score))

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        return 2 * (prediction - actual * score)

    def curvature(self, prediction: Floats) -> Floats:
        return prediction

    def refusal(self, target: Target) -> str:
        if np.any(target.values < 0):
            return f'"{target.name}" has negative values, which percentages cannot reach. Use amounts instead.'
        return ""

    def allows(self, amount: float) -> bool:
        return amount > 0

    # These two work in decimals, so that 1.026 reads as 2.6 and not as 2.6000000000000023.
    def reading(self, amount: float) -> float:
        return float(100 * (Decimal(repr(float(amount))) - 1))

    def amount_read_as(self, reading: float) -> float:
        return float(1 + Decimal(repr(float(reading))) / 100)


class _Odds(Scale):
    """Points, fitted by log loss. No points is an even chance."""

    name, suffix, has_whole_amounts = "odds", " points", True

    def prediction(self, score: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-np.clip(score, -LARGEST_LOG, LARGEST_LOG))))

    def score(self, prediction: Floats) -> Floats:
        chance = np.clip(prediction, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return np.log(chance / (1 - chance))

    def effect(self, amount: float) -> float:
        return amount * math.log(2) / POINTS_TO_DOUBLE

    def amount(self, effect: float) -> float:
        return effect * POINTS_TO_DOUBLE / math.log(2)

    def loss(self, actual: Floats, score: Floats) -> Floats:
        return np.asarray(2 * (np.maximum(score, 0) - actual * score + np.log1p(np.exp(-np.abs(score)))))

    def shifted_loss(self, actual: Floats, score: Floats, prediction: Floats) -> Floats:
        likelier = np.maximum(prediction, 1 - prediction)
        return np.asarray(2 * (np.maximum(score, 0) - actual * score - np.log(likelier)))

    def curvature(self, prediction: Floats) -> Floats:
        return prediction * (1 - prediction)

    def refusal(self, target: Target) -> str:
        if not target.is_yes_no:
            return f'Points give the chance of one of two answers, and "{target.name}" is not a yes/no column.'
        return ""


ADD, PERCENT, ODDS = _Add(), _Percent(), _Odds()
SCALES: dict[str, Scale] = {scale.name: scale for scale in (ADD, PERCENT, ODDS)}
