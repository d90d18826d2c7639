"""The best amounts for a set of rules on the sample, from their overlaps alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.model.conditions import Condition
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.bitsets import Bits, overlaps, unpack
from bann_desktop.training.network.sample import NetworkSample

LEAST_RIDGE = 1e-7  # In rows. It keeps the equations solvable when a user's rules repeat each other.
WORTHWHILE = 1e-9  # A gain below this share of the response's variance is rounding noise.


@dataclass(frozen=True, eq=False)
class SampleFit:
    """Rules with their ridge-regression amounts. Everything is centred, so the start needs no equation."""

    sample: NetworkSample
    conditions: tuple[Condition, ...]
    bits: Bits
    ridge: float = LEAST_RIDGE

    @classmethod
    def of(cls, sample: NetworkSample, conditions: tuple[Condition, ...], ridge: float = LEAST_RIDGE) -> "SampleFit":
        return cls(sample, conditions, sample.bits(conditions), ridge)

    def put(self, index: int, condition: Condition) -> "SampleFit":
        """The fit with `condition` at `index`, which may be one past the end."""
        conditions = (*self.conditions[:index], condition, *self.conditions[index + 1 :])
        bits = np.concatenate([self.bits[:index], self.sample.bits([condition]), self.bits[index + 1 :]])
        return replace(self, conditions=conditions, bits=bits)

    def without(self, index: int) -> "SampleFit":
        conditions = self.conditions[:index] + self.conditions[index + 1 :]
        return replace(self, conditions=conditions, bits=np.delete(self.bits, index, axis=0))

    def __len__(self) -> int:
        return len(self.conditions)

    @cached_property
    def shared(self) -> Floats:
        """How many rows each two rules share."""
        return overlaps(self.bits, self.bits)

    @property
    def counts(self) -> Floats:
        return self.shared.diagonal()

    @cached_property
    def _shared_weights(self) -> Floats:
        return self.sample.weights.shared(self.bits, self.bits, self.shared)

    @property
    def _weights(self) -> Floats:
        return self._shared_weights.diagonal()

    @cached_property
    def gram(self) -> Floats:
        return self._shared_weights - np.outer(self._weights, self._weights / self.sample.rows)

    @cached_property
    def redundant_rules(self) -> int:
        """How many of them say nothing that the start and the others cannot, as a fifth list of five levels does."""
        return int(np.count_nonzero(np.linalg.eigvalsh(self.gram) < 1e-6))

    @cached_property
    def inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.gram + self.ridge * np.eye(len(self))), dtype=np.float64)

    @cached_property
    def totals(self) -> Floats:
        return self.sample.totals.over(self.bits)

    @cached_property
    def amounts(self) -> Floats:
        return self.inverse @ self.totals

    @cached_property
    def loss(self) -> float:
        """The sum of squared residuals, plus the ridge's penalty."""
        return float(self.sample.squares - self.amounts @ self.totals)

    @property
    def unshrunk_loss(self) -> float:
        amounts = np.linalg.solve(self.gram + LEAST_RIDGE * np.eye(len(self)), self.totals)
        return float(self.sample.squares - amounts @ self.totals)

    @cached_property
    def _held(self) -> Floats:
        return unpack(self.bits, self.sample.rows).astype(np.float64)

    def _weighted(self, values: Floats) -> Floats:
        return values if self.sample.weights.are_equal else self.sample.weights.values * values

    def _left_by(self, amounts: Floats) -> Floats:
        """Each row's residual times its weight."""
        fitted = amounts @ self._held - amounts @ self._weights / self.sample.rows
        return self._weighted(self.sample.response - fitted)

    @cached_property
    def _residuals(self) -> Floats:
        return self._left_by(self.amounts)

    def residuals(self, without: int | None = None) -> Floats:
        """The weighted residuals of all the rules, or of all but one with the others refitted."""
        if without is None:
            return self._residuals
        knock_on = self.inverse[without] / self.inverse[without, without]  # How the amounts move with that one.
        return self._left_by(self.amounts - knock_on * self.amounts[without])

    def inside_gains(self, index: int) -> Floats:
        """Half of what each row would gain from being inside this rule rather than outside, the amounts staying put."""
        amount = float(self.amounts[index])
        gains: Floats = amount * self._residuals + amount**2 * self._weighted(self._held[index] - 0.5)
        return gains
