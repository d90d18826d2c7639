"""From a direction to a rule: sort the rows along it, and cut where the two sides' means explain the most."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import Condition, Term, WeightedSum
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.network.cuts import Ruler
from bann_desktop.training.network.inputs import Levelled, Ordered
from bann_desktop.training.network.sample import Sample
from bann_desktop.training.network.standard_form import scaled_terms

_CHEAP = 0.995  # A rounder number is taken if it keeps this share of the gain.


class Cut(NamedTuple):
    gain: float
    condition: Condition


def cut_along(
    sample: Sample, terms: Sequence[Term], residuals: Floats, digits: Sequence[int] = (1, 2, 3)
) -> Cut | None:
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


def cut_column(sample: Sample, source: Ordered, residuals: Floats) -> Cut | None:
    split = _best_split(sample, source.values, residuals, source.ruler)
    return split and Cut(split.gain, source.threshold(split.above, split.value))


def _cut_sum(sample: Sample, terms: tuple[Term, ...], residuals: Floats) -> Cut | None:
    values = sample.sums(terms)
    split = _best_split(sample, values, residuals, Ruler(values, noise=sample.sum_noise(terms)))
    return split and Cut(split.gain, WeightedSum(terms, split.above, split.value))


def _cut_levels(sample: Sample, source: Levelled, terms: Sequence[Term], residuals: Floats) -> Cut | None:
    """A sum of one column's levels only ever picks out a set of them."""
    cuts = []
    for sign in (1, -1):
        ranked = sorted((term for term in terms if sign * term.weight > 0), key=lambda term: -abs(term.weight))
        positions = [source.levels.index(str(term.level)) for term in ranked]
        for test in filter(None, (source.one_of(positions[: end + 1], False) for end in range(len(positions)))):
            for side in (test, replace(test, negated=not test.negated)) if source.has_blanks else (test,):
                held = sample.holds(side)
                gain = _gains(sample, np.array(residuals[held].sum()), np.array(held.sum()))
                cuts.append(Cut(float(gain), side))
    return max((cut for cut in cuts if cut.gain > 0), key=lambda cut: cut.gain, default=None)


class _Split(NamedTuple):
    gain: float
    above: bool
    value: float


def _best_split(sample: Sample, values: Floats, residuals: Floats, ruler: Ruler) -> _Split | None:
    known = len(ruler)
    if known < 2:
        return None
    running = residuals[np.argsort(values)[:known]].cumsum()
    ranks = ruler.ends
    below = running[ranks - 1]
    # Blanks fail both sides, so the two sides are different rules.
    gains = np.array([_gains(sample, below, ranks), _gains(sample, running[-1] - below, known - ranks)])
    if not gains.any():
        return None
    side, best = divmod(int(gains.argmax()), len(ranks))
    for slack in (known // 30, known // 100, known // 300, known // 1000, 0):
        value = ruler.cut(int(ranks[best]), slack)
        if value is not None:
            gain = gains[side, min(int(ranks.searchsorted(ruler.rank(value))), len(ranks) - 1)]
            if gain >= _CHEAP * gains[side, best]:
                return _Split(float(gain), bool(side), value)
    return None


def _gains(sample: Sample, totals: Floats, counts: Ints) -> Floats:
    allowed = np.minimum(counts, sample.rows - counts) >= sample.fewest_rows
    return allowed * totals**2 / np.maximum(counts * (1 - counts / sample.rows), 0.5)
