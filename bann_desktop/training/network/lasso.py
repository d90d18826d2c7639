"""The paper's choice of a direction: the Lasso picks a few inputs, and least squares weighs them."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import Term
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.network.inputs import Levelled
from bann_desktop.training.network.sample import NetworkSample

_TINY = 1e-9


def lasso_support(correlations: Floats, gram_row: Callable[[int], Floats], most: int, allowed: Bools) -> list[int]:
    """The inputs with a weight on the Lasso's path, just before there are first more than `most`.

    Along the path, the active inputs' correlations with the residuals are equal in size and fall together. The path
    bends where another input's correlation catches up with theirs, or where an active weight crosses zero.
    """
    correlations = np.where(allowed, correlations, 0)
    if not correlations.any():
        return []
    active, weights = [int(np.abs(correlations).argmax())], np.zeros(1)
    allowed = allowed.copy()
    for _ in range(10 * most):
        rows = np.array([gram_row(index) for index in active])
        common = abs(correlations[active[0]])
        heading = np.linalg.solve(rows[:, active], np.sign(correlations[active]))  # Of the weights.
        drift = heading @ rows  # How fast each input's correlation falls.
        # An input that the active ones already span can never join them.
        free = allowed & (1 - np.einsum("ai,ai->i", np.linalg.solve(rows[:, active], rows), rows) > 1e-8)
        with np.errstate(divide="ignore", invalid="ignore"):
            meets = np.array([(common - correlations) / (1 - drift), (common + correlations) / (1 + drift)])
            crossings = -weights / heading
        joins = np.where(free & (meets > _TINY * common), meets, np.inf).min(axis=0)
        crossings = np.where(crossings > _TINY * common, crossings, np.inf)
        step = min(joins.min(), crossings.min())
        if step >= common or (step == joins.min() and len(active) == most):
            break
        weights, correlations = weights + step * heading, correlations - step * drift
        if step == joins.min():
            active, weights = [*active, int(joins.argmin())], np.append(weights, 0)
        else:
            del active[crossings.argmin()]
            weights = np.delete(weights, crossings.argmin())
    return active


class Lasso:
    """The sample's numbers, standardised with blanks at the mean, and its levels as standardised 0/1 inputs."""

    def __init__(self, sample: NetworkSample, *, numbers: bool, levels: bool) -> None:
        self._sample = sample
        self._numbers = [source for source in sample.ordered.values() if numbers and source.summable]
        self._levelled = list(sample.levelled.values()) if levels else []
        self._terms = [Term(source.name, 1.0) for source in self._numbers]
        spreads = []
        for source in self._numbers:
            sample.progress.check()
            spreads.append(float(source.standardised.std()))
        self._level_slots: list[tuple[Levelled, int]] = []
        for category in self._levelled:
            sample.progress.check()
            self._terms += [Term(category.name, 1.0, level, category.part) for level in category.levels]
            self._level_slots += [(category, Levelled.FIRST_SLOT + place) for place in range(len(category.levels))]
            shares = category.slot_counts[Levelled.FIRST_SLOT :] / sample.rows
            spreads += np.sqrt(shares * (1 - shares)).tolist()
        self._varies = np.array(spreads) > 0
        self._spreads = np.where(self._varies, spreads, 1)
        self._gram: dict[int, Floats] = {}

    def direction(self, residuals: Floats, most: int, columns: Collection[str] | None = None) -> list[Term]:
        """Up to `most` terms in the user's units, from `columns` if those are given."""
        if not self._terms:
            return []
        allowed = self._varies if columns is None else self._varies & [term.column in columns for term in self._terms]
        correlations = self._correlations(residuals)
        active = lasso_support(correlations, self._gram_row, most, allowed)
        if not active:
            return []
        weights = np.linalg.solve(np.array([self._gram_row(index)[active] for index in active]), correlations[active])
        return [
            replace(self._terms[index], weight=float(weight / self._standard_deviation(index)))
            for index, weight in zip(active, weights, strict=True)
            if abs(weight) > _TINY * np.abs(weights).max()
        ]

    def _standard_deviation(self, index: int) -> float:
        return float(self._spreads[index] * (self._numbers[index].spread if index < len(self._numbers) else 1))

    def _correlations(self, centred: Floats) -> Floats:
        self._sample.progress.check()
        numbers = [source.standardised @ centred for source in self._numbers]
        levels = [np.bincount(source.slots, centred, len(source.slot_counts)) for source in self._levelled]
        products: Floats = np.concatenate([numbers, *(totals[Levelled.FIRST_SLOT :] for totals in levels)])
        products /= self._sample.rows * self._spreads
        return products

    def _gram_row(self, index: int) -> Floats:
        """Only the rows of inputs that join the path are ever needed, which spares a wide table the whole matrix."""
        if index not in self._gram:
            if index < len(self._numbers):
                values = self._numbers[index].standardised
            else:
                source, slot = self._level_slots[index - len(self._numbers)]
                values = (source.slots == slot).astype(np.float64)
            self._gram[index] = self._correlations((values - values.mean()) / self._spreads[index])
        return self._gram[index]
