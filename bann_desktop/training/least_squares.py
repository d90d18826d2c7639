"""The best amounts for a set of rules on the sample, from their overlaps alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.model.arrays import Floats
from bann_desktop.model.conditions import Condition
from bann_desktop.training.bitsets import Bits, overlaps, unpack
from bann_desktop.training.sample import Sample

LEAST_RIDGE = 1e-7  # In rows. It keeps the equations solvable when a user's rules repeat each other.


@dataclass(frozen=True, eq=False)
class Fit:
    """Rules with their ridge-regression amounts. Everything is centred, so the start needs no equation."""

    sample: Sample
    conditions: tuple[Condition, ...]
    bits: Bits
    ridge: float = LEAST_RIDGE

    @classmethod
    def of(cls, sample: Sample, conditions: tuple[Condition, ...], ridge: float = LEAST_RIDGE) -> "Fit":
        return cls(sample, conditions, sample.bits(conditions), ridge)

    def put(self, index: int, condition: Condition) -> "Fit":
        """With `condition` at `index`, which may be one past the end."""
        conditions = (*self.conditions[:index], condition, *self.conditions[index + 1 :])
        bits = np.concatenate([self.bits[:index], self.sample.bits([condition]), self.bits[index + 1 :]])
        return replace(self, conditions=conditions, bits=bits)

    def without(self, index: int) -> "Fit":
        conditions = self.conditions[:index] + self.conditions[index + 1 :]
        return replace(self, conditions=conditions, bits=np.delete(self.bits, index, axis=0))

    def __len__(self) -> int:
        return len(self.conditions)

    @cached_property
    def shared(self) -> Floats:
        return overlaps(self.bits, self.bits)

    @property
    def counts(self) -> Floats:
        return self.shared.diagonal()

    @cached_property
    def gram(self) -> Floats:
        return self.shared - np.outer(self.counts, self.counts / self.sample.rows)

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
        return float(self.sample.goal @ self.sample.goal - self.amounts @ self.totals)

    @property
    def removal_costs(self) -> Floats:
        """How far the loss rises when each rule is taken out and the others refitted."""
        return self.amounts**2 / self.inverse.diagonal()

    @cached_property
    def _held(self) -> Floats:
        return unpack(self.bits, self.sample.rows).astype(np.float64)

    def residuals(self, without: int | None = None) -> Floats:
        amounts = self.amounts
        if without is not None:
            amounts = amounts - self.inverse[without] * amounts[without] / self.inverse[without, without]
        return self.sample.goal - amounts @ self._held + amounts @ self.counts / self.sample.rows
