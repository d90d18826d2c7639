"""From a direction to a rule: sort the rows along it, and cut where the two sides' means explain the most."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import Condition, Term
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.network.cuts import SortedValues
from bann_desktop.training.network.inputs import Levelled, Ordered
from bann_desktop.training.network.sample import NetworkSample
from bann_desktop.training.network.standard_form import one_of, scaled_terms, threshold, weighted_sum

_CHEAP = 0.995  # A rounder number is taken if it keeps this share of the gain.
_SLACK_PARTS = (30, 100, 300, 1000)  # A rounder number is sought within one part in so many of the rows.


class ScoredCondition(NamedTuple):
    """A condition, and the fall in squared error from splitting the residuals by it."""

    gain: float
    condition: Condition


def cut_along(
    sample: NetworkSample, terms: Sequence[Term], residuals: Floats, digits: Sequence[int] = (1, 2, 3)
) -> ScoredCondition | None:
    """The best rule along this direction, in its shortest numbers and its plainest kind."""
    first = terms[0]
    if len(terms) == 1 and first.level is None:
        return cut_column(sample, sample.ordered[first.column], residuals)
    if all(term.level is not None and (term.column, term.part) == (first.column, first.part) for term in terms):
        return _cut_levels(sample, sample.levelled[first.column, first.part], terms, residuals)
    roundings = dict.fromkeys(scaled_terms(sample, terms, count)[0] for count in digits)
    cuts = [_cut_sum(sample, rounded, residuals) for rounded in roundings]
    found = [cut for cut in cuts if cut]
    return next((cut for cut in found if cut.gain >= _CHEAP * max(other.gain for other in found)), None)


def cut_column(sample: NetworkSample, source: Ordered, residuals: Floats, direction: int = 0) -> ScoredCondition | None:
    """With a `direction` of 1 the high side must gain by the cut, and with -1 the low side."""
    split = _best_split(sample, source.order, residuals, source.ranked, direction)
    return split and ScoredCondition(split.gain, threshold(source, split.above, split.value))


def _cut_sum(sample: NetworkSample, terms: tuple[Term, ...], residuals: Floats) -> ScoredCondition | None:
    values = sample.sums(terms)
    ranked = SortedValues(values, noise=sample.sum_noise(terms))
    split = _best_split(sample, np.argsort(values)[: len(ranked)], residuals, ranked)
    return split and ScoredCondition(split.gain, weighted_sum(terms, split.above, split.value))


def _cut_levels(
    sample: NetworkSample, source: Levelled, terms: Sequence[Term], residuals: Floats
) -> ScoredCondition | None:
    """A sum of one column's levels only ever picks out a set of them."""
    tests: list[Condition | None] = []
    for sign in (1, -1):
        ranked = sorted((term for term in terms if sign * term.weight > 0), key=lambda term: -abs(term.weight))
        positions = [source.levels.index(str(term.level)) for term in ranked]
        for test in filter(None, (one_of(source, positions[: end + 1], False) for end in range(len(positions)))):
            tests += [test, test.opposite] if source.has_blanks else [test]
    return best_of(sample, filter(None, tests), residuals)


def best_of(sample: NetworkSample, conditions: Iterable[Condition], residuals: Floats) -> ScoredCondition | None:
    cuts = []
    for condition in conditions:
        held = sample.holds(condition)
        gain = _gains(sample, residuals[held].sum(), held.sum(), sample.weights.values[held].sum())
        cuts.append(ScoredCondition(float(gain), condition))
    return max((cut for cut in cuts if cut.gain > 0), key=lambda cut: cut.gain, default=None)


class _Split(NamedTuple):
    gain: float
    above: bool
    value: float


def _best_split(
    sample: NetworkSample, order: Ints, residuals: Floats, ranked: SortedValues, direction: int = 0
) -> _Split | None:
    """`order` has the row of each of the ranked values."""
    known = len(ranked)
    if known < 2:
        return None
    ranks = ranked.ends
    totals = residuals[order].cumsum()
    weights = np.arange(1.0, known + 1) if sample.weights.are_equal else sample.weights.values[order].cumsum()
    total_below, weight_below = totals[ranks - 1], weights[ranks - 1]
    # Blanks fail both sides, so the two sides are different rules.
    below = _gains(sample, total_below, ranks, weight_below)
    gains = np.array([below, _gains(sample, totals[-1] - total_below, known - ranks, weights[-1] - weight_below)])
    gains[direction * np.array([-total_below, totals[-1] - total_below]) < 0] = 0
    if not gains.any():
        return None
    side, best = divmod(int(gains.argmax()), len(ranks))
    for slack in (*(known // parts for parts in _SLACK_PARTS), 0):
        value = ranked.cut(int(ranks[best]), slack)
        if value is not None:
            gain = gains[side, min(int(ranks.searchsorted(ranked.rank(value))), len(ranks) - 1)]
            if gain >= _CHEAP * gains[side, best]:
                return _Split(float(gain), bool(side), value)
    return None


def _gains(sample: NetworkSample, totals: Floats, counts: Ints, weights: Floats) -> Floats:
    """The fall in squared error from splitting off so many rows, of this weight and this total of residuals."""
    allowed = np.minimum(counts, sample.rows - counts) >= sample.fewest_rows
    return np.where(allowed, totals**2 / np.maximum(weights * (1 - weights / sample.rows), 0.1), 0)
