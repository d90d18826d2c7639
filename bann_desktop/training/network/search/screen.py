"""A quick look at the residuals for promising rules. Its gains ignore refitting, so the pool has the last word."""

from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np

from bann_desktop.model.conditions import Condition, RuleKind, Test
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.directions import cut_column
from bann_desktop.training.network.search import prices
from bann_desktop.training.network.search.histograms import (
    BINS,
    CUTS,
    MEMBERSHIP,
    STEADYING_ROWS,
    TESTS,
    Binned,
    Histograms,
)
from bann_desktop.training.network.search.oblique import ObliqueCuts
from bann_desktop.training.network.standard_form import joined, lists_twice, side_of, threshold

_PAIRED_INPUTS = 9
_STRONGEST = 6  # Of those; the other places go by turns, to inputs that may matter only in a pair.
# How many candidates of each sort to pass on.
_SINGLES = 12
_RANGES = 6
_CORNERS = 28
_OBLIQUE_CUTS = 6
_PARTNERS = 2
_HAIR = 0.01  # Less than any row weighs.

# [side, test]: the low tests, then the high ones.
_BY_SIDE = np.array([[*range(CUTS), TESTS - 2], [*range(CUTS, 2 * CUTS), TESTS - 1]])

# [side, other side, test, other test]: its place in a pair's flattened table of gains.
_BY_CORNER = TESTS * _BY_SIDE[:, None, :, None] + _BY_SIDE[None, :, None, :]


class ConditionScreen:
    def __init__(self, admission: Admission) -> None:
        self._admission, self._sample = admission, admission.sample
        self._binned = Binned(admission)
        self._oblique = ObliqueCuts(admission.sample, self._binned)
        self._names = [source.name for source in self._binned.inputs]
        self._grid_counts: dict[tuple[int, int], Floats] = {}
        # [input, test]: the sign that a direction asks of a threshold's amount; 0 if none does.
        self._signs = np.zeros((len(self._names), TESTS))
        for index, source in enumerate(self._binned.ordered):
            direction = admission.knowledge.directions.get(source.name, 0)
            self._signs[index, :CUTS], self._signs[index, CUTS : 2 * CUTS] = -direction, direction

    def reweigh(self) -> None:
        self._binned.reweigh()
        self._grid_counts.clear()

    def candidates(self, residuals: Floats, loss_per_price: float, rules: tuple[Condition, ...]) -> Iterator[Condition]:
        """The best tests of single inputs, and the best corners and oblique cuts of pairs."""
        if not self._names:
            return
        seen = self._binned.histograms(residuals)
        totals = seen.totals @ MEMBERSHIP.T
        unpriced = self._gains(totals * (self._signs * totals >= 0), seen.counts @ MEMBERSHIP.T)
        gains = unpriced - loss_per_price * seen.prices
        used = self._admission.columns_with(rules)
        readable = np.array([name in used for name in self._names]) | (self._admission.spare_columns(rules) > 0)
        gains[~readable] = -np.inf
        singles = _best_of_each(gains, _SINGLES)
        yield from filter(None, (seen.test(index, test) for index, test in singles))
        if singles and not rules:
            yield from self._cut_in_tail(*singles[0], residuals)
        if self._admission.allows(RuleKind.AND):
            yield from self._ranges(seen, loss_per_price, readable)
        if self._admission.allows(RuleKind.AND) or self._admission.allows(RuleKind.SUM):
            # Where thresholds are not allowed, a column is still a candidate for a sum.
            in_a_pair = np.where(np.isfinite(seen.prices), gains, unpriced - loss_per_price * prices.EXTRA_TEST)
            strengths = np.where(readable, in_a_pair.max(axis=1), -np.inf)
            yield from self._pairs(seen, residuals, loss_per_price, self._promising(strengths, used))

    def partners(self, tests: tuple[Test, ...], residuals: Floats, loss_per_price: float) -> Iterator[Condition]:
        """`tests` and one more: from any input while the rule has room for a column, and otherwise from its own."""
        held = joined(tests)
        rows = np.flatnonzero(self._sample.holds(held))
        if len(rows) < 2 * self._sample.fewest_rows or not self._names:
            return
        if len(held.columns) >= self._admission.options.max_columns:
            yield from self._closings(tests, rows, residuals)
            return
        seen = self._binned.histograms(residuals, rows)
        totals, counts = seen.totals @ MEMBERSHIP.T, seen.counts @ MEMBERSHIP.T
        # The first suits a rule that stands alone; the second, one beside a rule that has all these rows.
        whole_count, whole_total = seen.counts[0].sum(), seen.totals[0].sum()
        alone = np.where(counts < whole_count - _HAIR, self._gains(totals, counts), -np.inf)
        within = self._gains(totals - counts * (whole_total / whole_count), counts, whole_count)
        for gains in (alone, within):
            for index, test in _best_of_each(gains - loss_per_price * seen.prices, _PARTNERS):
                found = seen.test(index, test)
                if found and not lists_twice((*tests, found)):
                    yield joined((*tests, found))

    def _cut_in_tail(self, index: int, test: int, residuals: Floats) -> Iterator[Condition]:
        """If the best test is a column's outermost, the exact best threshold, which may lie further out.

        Otherwise a second column that merely trims the tail would win, and the threshold would never be polished.
        """
        is_threshold = index < len(self._binned.ordered) and test < 2 * CUTS
        is_outermost = is_threshold and test % CUTS in (0, len(self._binned.cuts[index]) - 1)
        if is_outermost and (cut := cut_column(self._sample, self._binned.ordered[index], residuals)):
            yield cut.condition

    def _closings(self, tests: tuple[Test, ...], rows: Ints, residuals: Floats) -> Iterator[Condition]:
        """`tests`, with one threshold closed into a range."""
        weights = self._sample.weights.values[rows]
        for test in tests:
            if (is_above := side_of(test)) is not None:
                index = self._names.index(test.column)
                cuts, slots = self._binned.cuts[index], self._binned.slots[index].take(rows)
                other_sides = (MEMBERSHIP[:CUTS] if is_above else MEMBERSHIP[CUTS:])[: len(cuts)]
                totals, counts = (other_sides @ np.bincount(slots, one, BINS) for one in (residuals[rows], weights))
                gains = np.where(counts < weights.sum() - _HAIR, self._gains(totals, counts), -np.inf)
                if (gains > -np.inf).any():
                    yield joined((*tests, threshold(self._binned.ordered[index], not is_above, cuts[gains.argmax()])))

    def _gains(self, totals: Floats, counts: Floats, whole: float | None = None) -> Floats:
        """The fall in squared error from splitting `counts` off the `whole`, given their total of centred residuals."""
        whole = whole or self._sample.rows
        fewest = min(self._sample.fewest_rows * self._sample.weights.least, whole / 2)
        variances = counts * (1 - counts / whole)
        gains: Floats = totals**2 / (variances + STEADYING_ROWS)
        gains[variances < fewest * (1 - fewest / whole) - 1e-9] = -np.inf  # One side has too few rows.
        return gains

    def _promising(self, strengths: Floats, used: Collection[str]) -> list[int]:
        """The inputs to pair: the strongest, and a few by lot."""
        ranked = [index for index in np.argsort(-strengths, kind="stable").tolist() if strengths[index] > -np.inf]
        others = ranked[_STRONGEST:]
        chances = [3 if self._names[index] in used else 1 for index in others]  # The formula's columns come first.
        turns = self._sample.random.random(len(others)) * chances
        lucky = [others[place] for place in np.argsort(-turns)[: _PAIRED_INPUTS - _STRONGEST].tolist()]
        return sorted(ranked[:_STRONGEST] + lucky)

    def _ranges(self, seen: Histograms, loss_per_price: float, readable: Bools) -> Iterator[Condition]:
        """`x > a and x <= b`."""
        ordered = len(self._binned.ordered)
        totals, counts = (by_bin[:ordered] @ MEMBERSHIP[:CUTS].T for by_bin in (seen.totals, seen.counts))
        # [input, lower cut, upper cut]: what lies below the upper cut and not below the lower.
        gains = self._gains(totals[:, None] - totals[:, :, None], np.maximum(counts[:, None] - counts[:, :, None], 0))
        gains -= loss_per_price * seen.prices[:ordered, None, :CUTS]
        gains[~readable[:ordered]] = -np.inf
        for index, cuts in _best_of_each(gains.reshape(ordered, CUTS * CUTS), _RANGES):
            lower, upper = divmod(cuts, CUTS)
            yield from _both(seen.test(index, CUTS + lower), seen.test(index, upper))

    def _pairs(
        self, seen: Histograms, residuals: Floats, loss_per_price: float, inputs: list[int]
    ) -> Iterator[Condition]:
        pairs = list(combinations(inputs, 2))
        if not pairs:
            return
        totals, counts = self._grids(seen, residuals, inputs)
        if self._admission.allows(RuleKind.SUM):
            yield from self._oblique.best(pairs, totals, _OBLIQUE_CUTS)
        if not self._admission.allows(RuleKind.AND):
            return
        first, second = np.array(pairs).T
        totals, counts = (MEMBERSHIP @ grid.reshape(-1, BINS, BINS) @ MEMBERSHIP.T for grid in (totals, counts))
        gains = self._gains(totals, counts)
        gains -= loss_per_price * seen.prices[first, :, None]
        gains -= loss_per_price * seen.prices[second, None, :]
        # A pair has four kinds of corner, as each test is low or high, and the pool may rank them quite differently.
        corners = gains.reshape(len(pairs), -1).take(_BY_CORNER, axis=1)
        per_side = _BY_SIDE.shape[1]
        for kind, tests in _best_of_each(corners.reshape(-1, per_side**2), _CORNERS):
            pair, sides = divmod(kind, 4)
            one, other = pairs[pair]
            side, other_side = divmod(sides, 2)
            test, other_test = divmod(tests, per_side)
            chosen, partner = int(_BY_SIDE[side, test]), int(_BY_SIDE[other_side, other_test])
            yield from _both(seen.test(one, chosen), seen.test(other, partner))

    def _grids(self, seen: Histograms, residuals: Floats, inputs: list[int]) -> tuple[Floats, Floats]:
        """[pair, cell]: the residuals' totals and the counts."""
        bins = {index: seen.bins(index) for index in inputs}
        scaled = {index: BINS * bins[index] for index in inputs}
        totals, counts = [], []
        for pair in combinations(inputs, 2):
            self._sample.progress.check()
            cells = scaled[pair[0]] + bins[pair[1]]
            totals.append(np.bincount(cells, residuals, BINS * BINS))
            counted = self._grid_counts.get(pair)
            if counted is None:
                counted = np.bincount(cells, self._binned.weights, BINS * BINS).astype(np.float64)
                if pair[1] < len(self._binned.ordered):  # A category's bins change with the residuals.
                    self._grid_counts[pair] = counted
            counts.append(counted)
        return np.array(totals), np.array(counts, dtype=np.float64)


def _best_of_each(gains: Floats, count: int) -> list[tuple[int, int]]:
    """The row and column of each row's best gain, for the best `count` rows."""
    columns = gains.argmax(axis=1)
    best = gains[np.arange(len(gains)), columns]
    rows = np.argsort(-best, kind="stable")[:count]
    rows = rows[best[rows] > -np.inf]
    return list(zip(rows.tolist(), columns[rows].tolist(), strict=True))


def _both(one: Test | None, other: Test | None) -> Iterator[Condition]:
    if one and other:
        yield joined((one, other))
