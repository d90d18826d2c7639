"""What a plain rule is made of. Its activity is the product of its *factors*, each of which reads one column.

An *axis* is a column, or a part of a date, cut into bins, with the factors that those bins can express.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bann_desktop.model.conditions import OneOf, RuleKind, Test, all_of
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.rules import Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.search.pool import PairPenalty
from bann_desktop.training.search.sample import Singles

Factor = Slope | Test

NO_ORDER = np.nan  # The trend of a factor that both rises and falls along its column.
_BLOCKS_IN_A_BIN = 3  # On average. With fewer, more places are to spare.


def rule_shape(factors: Iterable[Factor]) -> Shape:
    """The rule with these factors, at most one of which is a slope. Its shortest test is said first."""
    slope, tests = None, []
    for factor in factors:
        if isinstance(factor, Slope):
            slope = factor
        else:
            tests.append(factor)
    return Shape(all_of(*sorted(tests, key=lambda test: (test.pieces, test.column))), slope)


def factors_of(shape: Shape) -> tuple[Factor, ...]:
    """A weighted sum or a lookup, neither of which is searched for, has none."""
    if shape.kind is RuleKind.SUM or shape.lookup:
        return ()
    return shape.parts  # type: ignore[return-value]


def subject_of(factor: Factor) -> Subject:
    """Each subject has one axis."""
    return Subject(factor.column, factor.part if isinstance(factor, OneOf) else None)


@dataclass(frozen=True, eq=False)
class FactorSet:
    """Factors with values from 0 to 1. On a row, one is `height + climb * position`, for the row's bin."""

    heights: Singles  # [factor, bin]
    climbs: Singles | None  # [factor, bin]; None where every factor is level within each bin.
    penalties: Floats
    trends: Floats  # 1 if the factor rises along the column, -1 if it falls, 0 for a test of blanks, or NO_ORDER.
    kinds: dict[RuleKind, Bools]
    factor: Callable[[int], Factor]

    @cached_property
    def linear(self) -> Singles:
        """What turns the bins' sums, and those times the position, into sums over each factor."""
        return self.heights if self.climbs is None else np.hstack([self.heights, self.climbs])

    @cached_property
    def quadratic(self) -> Singles:
        """What turns the bins' moments of position into each factor's sum of squares."""
        if self.climbs is None:
            return self.heights
        return np.hstack([self.heights**2, 2 * self.heights * self.climbs, self.climbs**2])

    @cached_property
    def touches(self) -> Singles:
        """[factor, bin]: 1 where the factor is not 0 throughout."""
        return self.heights if self.climbs is None else (self.heights + np.abs(self.climbs) > 0).astype(np.float32)

    @cached_property
    def falls_short(self) -> Singles:
        """[factor, bin]: 1 where the factor is not 1 throughout."""
        lowest = self.heights if self.climbs is None else self.heights + np.minimum(self.climbs, 0)
        return (lowest < 1).astype(np.float32)


class Axis(ABC):
    """The last bin holds the blanks."""

    column: str
    bins: Ints  # Each row's bin.
    size: int
    positions: Singles | None = None  # How far each row is across its bin, from 0 to 1.

    @abstractmethod
    def factors(self, gradients: Singles, weights: Singles, in_use: Sequence[Factor], alone: bool) -> FactorSet:
        """`gradients` and `weights` are each bin's sums of weighted residuals and of weights.

        A factor that stands `alone` in its rule says the same as its opposite, unless there are blanks.
        """

    @abstractmethod
    def penalty(self, factor: Factor, alone: bool) -> float: ...

    @abstractmethod
    def plainest(self, factor: Factor) -> Factor:
        """A test that stands alone, or its opposite if that says the same and reads better."""

    @abstractmethod
    def pair_penalty(self, first: Factor, second: Factor) -> PairPenalty:
        """The penalty for having each of these as a rule of its own in one formula."""

    def allows(self, factor: Factor) -> bool:
        """Whether training may use a factor that did not come straight from `factors`."""
        return True

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.bins, minlength=self.size).astype(np.float64)

    def sums(self, values: Singles) -> Floats:
        return np.bincount(self.bins, values, self.size).astype(np.float64, copy=False)

    def moments(self, values: Singles, gates: Singles | None = None) -> Singles:
        """[gate, power and bin, line]: each bin's sum of [row, line] values, times each of the [gate, row].

        With positions, the same sums follow times the position, and then times its square.
        """
        rows, powers, firsts = self._blocks
        if gates is not None:
            powers = (gates.take(rows, axis=1).swapaxes(0, 1)[:, :, None] * powers[:, None]).reshape(
                len(rows), -1, rows.shape[1]
            )
        sums = np.add.reduceat(powers @ values.take(rows, axis=0), firsts)
        return sums.swapaxes(0, 1).reshape(1 if gates is None else len(gates), -1, values.shape[1])

    @cached_property
    def _blocks(self) -> tuple[Ints, Singles, Ints]:
        """The rows bin by bin, in [block, place]; their [block, power, place]; and each bin's first block.

        Blocks are of one length, so that one product sums them all. A place to spare has no weight.
        """
        length = len(self.bins) // (_BLOCKS_IN_A_BIN * self.size) + 1
        counts = self.counts.astype(np.intp)
        blocks = counts // length + 1
        firsts = blocks.cumsum() - blocks
        order = self.bins.astype(np.min_scalar_type(self.size)).argsort(kind="stable")
        places = np.arange(len(order)) + np.repeat(firsts * length - (counts.cumsum() - counts), counts)
        rows = np.zeros(blocks.sum() * length, dtype=np.intp)
        powers = np.zeros((1 if self.positions is None else 3, len(rows)), dtype=np.float32)
        rows[places], powers[0, places] = order, 1
        if self.positions is not None:
            powers[1] = powers[0] * self.positions[rows]
            powers[2] = powers[1] ** 2
        return rows.reshape(-1, length), powers.reshape(len(powers), -1, length).swapaxes(0, 1).copy(), firsts
