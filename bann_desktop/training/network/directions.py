"""The paper's way to one rule. The Lasso picks a few inputs and least squares weighs them, which gives a direction.

The rows are then sorted along it, and cut where the two sides' means explain the most.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import Condition, Term, WeightedSum
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.network.neurons import one_of, scaled_terms, threshold
from bann_desktop.training.network.sorted_columns import Inputs, Levelled, Ordered, Residuals, SortedValues

_Cutter = Callable[[bool, float], Condition]  # From whether it holds above the cut, and the cut.

_TINY = 1e-9

_CHEAP = 0.995  # A rounder number is taken if it keeps this share of the gain.
_SLACK_PARTS = (30, 100, 300, 1000)  # A rounder number is sought within one part in so many of the rows.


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

    def __init__(self, inputs: Inputs, *, numbers: bool, levels: bool) -> None:
        self._sample = inputs.sample
        self._numbers = [source for source in inputs.ordered.values() if numbers and source.summable]
        self._levelled = list(inputs.levelled.values()) if levels else []
        self._terms = [Term(source.name, 1.0) for source in self._numbers]
        spreads = []
        for source in self._numbers:
            inputs.sample.progress.check()
            spreads.append(float(source.standardised.std()))
        self._level_slots: list[tuple[Levelled, int]] = []
        for category in self._levelled:
            inputs.sample.progress.check()
            self._terms += [Term(category.name, 1.0, level, category.part) for level in category.levels]
            self._level_slots += [(category, Levelled.FIRST_SLOT + place) for place in range(len(category.levels))]
            shares = category.slot_counts[Levelled.FIRST_SLOT :] / inputs.sample.rows
            spreads += np.sqrt(shares * (1 - shares)).tolist()
        self._varies = np.array(spreads) > 0
        self._spreads = np.where(self._varies, spreads, 1)
        self._gram: dict[int, Floats] = {}

    def direction(self, gradients: Floats, most: int, columns: Collection[str] | None = None) -> list[Term]:
        """Up to `most` terms in the user's units, from `columns` if those are given."""
        if not self._terms:
            return []
        allowed = self._varies if columns is None else self._varies & [term.column in columns for term in self._terms]
        correlations = self._correlations(gradients)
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


class ScoredCondition(NamedTuple):
    """A condition, and the fall in squared error from splitting the residuals by it."""

    gain: float
    condition: Condition


def cut_along(
    inputs: Inputs, terms: Sequence[Term], residuals: Residuals, digits: Sequence[int] = (1, 2, 3)
) -> ScoredCondition | None:
    """The best rule along this direction, in its shortest numbers and its plainest kind."""
    first = terms[0]
    if len(terms) == 1 and first.level is None:
        return cut_column(inputs, inputs.ordered[first.column], residuals)
    if all(term.level is not None and (term.column, term.part) == (first.column, first.part) for term in terms):
        return _cut_levels(inputs, inputs.levelled[first.column, first.part], terms, residuals)
    roundings = dict.fromkeys(scaled_terms(inputs, terms, count)[0] for count in digits)
    cuts = [_cut_sum(inputs, rounded, residuals) for rounded in roundings]
    found = [cut for cut in cuts if cut]
    return next((cut for cut in found if cut.gain >= _CHEAP * max(other.gain for other in found)), None)


def cut_column(inputs: Inputs, source: Ordered, residuals: Residuals, direction: int = 0) -> ScoredCondition | None:
    """With a `direction` of 1 the high side must gain by the cut, and with -1 the low side."""
    return _best_split(inputs, source.order, residuals, source.ranked, partial(threshold, source), direction)


def _cut_sum(inputs: Inputs, terms: tuple[Term, ...], residuals: Residuals) -> ScoredCondition | None:
    values = inputs.sample.sums(terms)
    ranked = SortedValues(values, noise=inputs.sum_noise(terms))
    return _best_split(inputs, np.argsort(values)[: len(ranked)], residuals, ranked, partial(WeightedSum, terms))


def _cut_levels(
    inputs: Inputs, source: Levelled, terms: Sequence[Term], residuals: Residuals
) -> ScoredCondition | None:
    """A sum of one column's levels only ever picks out a set of them."""
    tests: list[Condition | None] = []
    for sign in (1, -1):
        ranked = sorted((term for term in terms if sign * term.weight > 0), key=lambda term: -abs(term.weight))
        positions = [source.levels.index(str(term.level)) for term in ranked]
        for test in filter(None, (one_of(source, positions[: end + 1], False) for end in range(len(positions)))):
            tests += [test, test.opposite] if source.has_blanks else [test]
    return best_of(inputs, filter(None, tests), residuals)


def best_of(inputs: Inputs, conditions: Iterable[Condition], residuals: Residuals) -> ScoredCondition | None:
    cuts = []
    for condition in conditions:
        held = inputs.sample.holds(condition)
        gain = _gains(inputs, residuals.gradients[held].sum(), held.sum(), residuals.weights[held].sum())
        cuts.append(ScoredCondition(float(gain), condition))
    return max((cut for cut in cuts if cut.gain > 0), key=lambda cut: cut.gain, default=None)


def _best_split(
    inputs: Inputs, order: Ints, residuals: Residuals, ranked: SortedValues, cut: _Cutter, direction: int = 0
) -> ScoredCondition | None:
    """`order` has the row of each of the ranked values."""
    known = len(ranked)
    if known < 2:
        return None
    ranks = ranked.ends
    totals, weights = (values[order].cumsum() for values in residuals)
    total_below, weight_below = totals[ranks - 1], weights[ranks - 1]
    # Blanks fail both sides, so the two sides are different rules.
    below = _gains(inputs, total_below, ranks, weight_below)
    gains = np.array([below, _gains(inputs, totals[-1] - total_below, known - ranks, weights[-1] - weight_below)])
    gains[direction * np.array([-total_below, totals[-1] - total_below]) < 0] = 0
    if not gains.any():
        return None
    side, best = divmod(int(gains.argmax()), len(ranks))
    for slack in (*(known // parts for parts in _SLACK_PARTS), 0):
        value = ranked.cut(int(ranks[best]), slack)
        if value is not None:
            gain = gains[side, min(int(ranks.searchsorted(ranked.rank(value))), len(ranks) - 1)]
            if gain >= _CHEAP * gains[side, best]:
                return ScoredCondition(float(gain), cut(bool(side), value))
    return None


def _gains(inputs: Inputs, totals: Floats, counts: Ints, weights: Floats) -> Floats:
    """The fall in squared error from splitting off so many rows, of this weight and this total of residuals."""
    allowed = np.minimum(counts, inputs.sample.rows - counts) >= inputs.fewest_rows
    return np.where(allowed, totals**2 / np.maximum(weights * (1 - weights / inputs.sample.rows), 0.1), 0)
