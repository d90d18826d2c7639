"""The start and the amounts, fitted on all the fit rows and rounded to the fewest digits that cost next to nothing."""

import math
from collections.abc import Iterator, Sequence
from operator import mul
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import Condition
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.fitting.bitsets import Bits, overlaps, pack, stack
from bann_desktop.training.network.coverage import Coverage
from bann_desktop.training.network.least_squares import LEAST_RIDGE

_ROUNDING_COST = 5e-4  # Of the squared error.
_TRIFLE = 2e-5  # Of the variance. A nearly perfect formula may give up that much, which R² would not show.
_MOST_DIGITS = 15
_RELIABLE = 1e-4  # An error below this share of the variance is lost in the cancellation of the quick way to find it.
_FLOAT_NOISE = 1e-12  # So is one below this share of the squared start, in adding up a prediction.


class Amounts(NamedTuple):
    start: float
    amounts: list[float]
    mse: float | None  # None where only a pass over the rows can tell.


class AmountFitter:
    """Least squares of `goal` over the rows `fit`, from the overlaps of the rules."""

    def __init__(self, coverage: Coverage, goal: Floats, fit: Ints) -> None:
        self._coverage, self._rows = coverage, len(fit)
        self._mean = float(goal[fit].mean())
        self._centred = np.zeros(len(goal))
        self._centred[fit] = goal[fit] - self._mean
        self._squares = float(self._centred @ self._centred)
        in_fit = np.zeros(len(goal), dtype=bool)
        in_fit[fit] = True
        self._in_fit = pack(in_fit)
        self._last_shared: tuple[dict[Condition, int], Floats] = {}, np.zeros((1, 1))
        self._totals: dict[Condition, float] = {}

    def bits(self, conditions: Sequence[Condition]) -> Bits:
        sets = [self._coverage.bits(condition) & self._in_fit for condition in conditions]
        return stack(sets, len(self._centred))

    def roundings(self, conditions: Sequence[Condition], ridge: float) -> Iterator[Amounts]:
        """The shortest numbers that fit about as well as exact ones, then ever longer ones."""
        bits = self.bits(conditions)
        shared = self._shared(conditions, bits)
        shares = shared.diagonal() / self._rows
        gram = shared - self._rows * np.outer(shares, shares)
        totals = np.array([self._total(condition) for condition in conditions])
        system = gram + max(ridge, LEAST_RIDGE * max(1, self._rows / 1e4)) * np.eye(len(bits))
        inverse, responses = np.linalg.inv(system), _responses(system)
        exact = inverse @ totals
        exact += inverse @ (totals - gram @ exact - ridge * exact)  # Undoes the bias of LEAST_RIDGE.
        error = max(0.0, self._squares - exact @ (2 * totals - gram @ exact))
        largest = max(abs(self._mean), math.sqrt(self._squares / self._rows), *np.abs(exact)) or 1
        coarsest = -math.floor(math.log10(largest))
        affordable = max(_ROUNDING_COST * error, min(_TRIFLE * self._squares, 0.02 * error), 1e-16 * self._squares)
        for places in range(coarsest, coarsest + _MOST_DIGITS):
            amounts = _round_together(exact, responses, places)
            exact_start = self._mean - float(amounts @ shares)
            start = round(exact_start, places) + 0.0
            off_centre = self._rows * (start - exact_start) ** 2
            cost = (amounts - exact) @ gram @ (amounts - exact) + off_centre
            vanishes = (amounts == 0) & (np.abs(exact) > 1e-9 * largest)
            cheap = cost <= affordable and not vanishes.any()
            if cheap or places == coarsest + _MOST_DIGITS - 1:
                squares = self._squares - amounts @ (2 * totals - gram @ amounts) + off_centre
                reliable = squares > _RELIABLE * self._squares + _FLOAT_NOISE * self._rows * start**2
                yield Amounts(start, amounts.tolist(), float(squares / self._rows) if reliable else None)

    def _shared(self, conditions: Sequence[Condition], bits: Bits) -> Floats:
        """The rules' overlaps. Most are carried over from the last formula."""
        places, known = self._last_shared
        was = np.array([places.get(condition, -1) for condition in conditions], dtype=np.intp)
        shared: Floats = known[np.ix_(was, was)]
        for index in np.flatnonzero(was < 0).tolist():
            self._coverage.progress.check()
            shared[index] = shared[:, index] = overlaps(bits[index : index + 1], bits)[0]
        if len(conditions):
            self._last_shared = {condition: place for place, condition in enumerate(conditions)}, shared
        return shared

    def _total(self, condition: Condition) -> float:
        if condition not in self._totals:
            self._totals[condition] = float(np.einsum("i,i", self._centred, self._coverage.holds(condition)))
        return self._totals[condition]


def _round_together(exact: Floats, responses: list[list[float]], places: int) -> Floats:
    """Round one amount at a time, and let the later ones make up for it."""
    rounded: list[float] = []
    errors: list[float] = []
    for amount, response in zip(exact.tolist(), responses, strict=True):
        wanted = amount + sum(map(mul, response, errors))
        rounded.append(round(wanted, places) + 0.0)
        errors.append(rounded[-1] - wanted)
    return np.array(rounded)


def _responses(system: Floats) -> list[list[float]]:
    """[later, earlier]: how far the best value of an amount moves when an earlier one is fixed one unit higher."""
    factor = np.linalg.inv(np.linalg.cholesky(system[::-1, ::-1])[::-1, ::-1]).T
    responses: list[list[float]] = (factor / factor.diagonal()).tolist()
    return responses
