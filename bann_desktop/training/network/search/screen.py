"""A quick look at the residuals for promising rules. Its gains ignore refitting, so the pool has the last word."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from bann_desktop.model.conditions import Condition, OneOf, RuleKind, Test, Threshold
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.network.admission import Limits
from bann_desktop.training.network.search import prices
from bann_desktop.training.network.search.histograms import BINS, CUTS, MEMBERSHIP, TESTS, Binned, Histograms
from bann_desktop.training.network.search.oblique import Slopes
from bann_desktop.training.network.standard_form import joined

_PAIRED_INPUTS = 9
_STRONGEST = 6  # Of those; the other places go by turns, to inputs that may matter only in a pair.
# How many candidates of each sort to pass on.
_SINGLES = 12
_RANGES = 6
_CORNERS = 28
_SLOPES = 6
_PARTNERS = 2
_BY_SIDE = [*range(CUTS), TESTS - 2, *range(CUTS, 2 * CUTS), TESTS - 1]  # The low tests, then the high ones.


class Screen:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._sample = limits, limits.sample
        self._binned = Binned(limits)
        self._slopes = Slopes(limits.sample, self._binned)
        self._names = [source.name for source in self._binned.inputs]
        self._grid_counts: dict[tuple[int, int], Ints] = {}

    def candidates(self, residuals: Floats, unit: float, rules: tuple[Condition, ...]) -> Iterator[Condition]:
        """The best tests of single inputs, and the best corners and slopes of pairs. `unit` turns prices into loss."""
        if not self._names:
            return
        seen = self._binned.histograms(residuals)
        unpriced = self._gains(seen.totals @ MEMBERSHIP.T, seen.counts @ MEMBERSHIP.T)
        gains = unpriced - unit * seen.prices
        used = self._limits.columns_with(rules)
        readable = np.array([name in used for name in self._names]) | (self._limits.spare_columns(rules) > 0)
        gains[~readable] = -np.inf
        for index, test in _best_of_each(gains, _SINGLES):
            if found := seen.test(index, test):
                yield found
        if self._limits.allows(RuleKind.AND):
            yield from self._ranges(seen, unit, readable)
        if self._limits.allows(RuleKind.AND) or self._limits.allows(RuleKind.SUM):
            # Where thresholds are not allowed, a column is still a candidate for a sum.
            strengths = np.where(np.isfinite(seen.prices), gains, unpriced - unit * prices.EXTRA_TEST).max(axis=1)
            yield from self._pairs(seen, residuals, unit, self._promising(np.where(readable, strengths, -np.inf), used))

    def partners(self, tests: tuple[Test, ...], residuals: Floats, unit: float) -> Iterator[Condition]:
        """`tests` and one more: from any input while the rule has room for a column, and otherwise from its own."""
        held = joined(tests)
        rows = np.flatnonzero(self._sample.holds(held))
        if len(rows) < 2 * self._sample.fewest_rows or not self._names:
            return
        if len(held.columns) >= self._limits.options.max_columns:
            yield from self._closings(tests, rows, residuals)
            return
        seen = self._binned.histograms(residuals, rows)
        totals, counts = seen.totals @ MEMBERSHIP.T, seen.counts @ MEMBERSHIP.T
        # The first suits a rule that stands alone; the second, one beside a rule that has all these rows.
        alone = np.where(counts < len(rows) - 0.5, self._gains(totals, counts), -np.inf)
        within = self._gains(totals - counts * (seen.totals[0].sum() / len(rows)), counts, len(rows))
        listed = {(test.column, test.part) for test in tests if isinstance(test, OneOf)}
        for gains in (alone, within):
            for index, test in _best_of_each(gains - unit * seen.prices, _PARTNERS):
                found = seen.test(index, test)
                if found and not (isinstance(found, OneOf) and (found.column, found.part) in listed):
                    yield joined((*tests, found))

    def _closings(self, tests: tuple[Test, ...], rows: Ints, residuals: Floats) -> Iterator[Condition]:
        """`tests`, with one threshold closed into a range."""
        for test in tests:
            if isinstance(test, Threshold):
                index = self._names.index(test.column)
                cuts, slots = self._binned.cuts[index], self._binned.slots[index].take(rows)
                sides = MEMBERSHIP[0 if test.above else CUTS :][: len(cuts)]
                totals, counts = (sides @ np.bincount(slots, weights, BINS) for weights in (residuals[rows], None))
                gains = np.where(counts < len(rows), self._gains(totals, counts), -np.inf)
                if (gains > -np.inf).any():
                    yield joined((*tests, replace(test, above=not test.above, value=cuts[gains.argmax()])))

    def _gains(self, totals: Floats, counts: Floats, rows: int | None = None) -> Floats:
        """The fall in squared error from splitting `counts` rows off, given their total of the centred residuals."""
        rows = rows or self._sample.rows
        fewest = self._sample.fewest_rows
        variances = counts * (1 - counts / rows)
        return np.where(variances >= fewest * (1 - fewest / rows) - 1e-9, totals**2 / (variances + 2), -np.inf)

    def _promising(self, strengths: Floats, used: Collection[str]) -> list[int]:
        ranked = [index for index in np.argsort(-strengths, kind="stable").tolist() if strengths[index] > -np.inf]
        others = ranked[_STRONGEST:]
        turns = self._sample.random.random(len(others)) * [3 if self._names[index] in used else 1 for index in others]
        lucky = [others[place] for place in np.argsort(-turns)[: _PAIRED_INPUTS - _STRONGEST].tolist()]
        return sorted(ranked[:_STRONGEST] + lucky)

    def _ranges(self, seen: Histograms, unit: float, readable: Bools) -> Iterator[Condition]:
        """`x > a and x <= b`."""
        ordered = len(self._binned.ordered)
        totals, counts = (by_bin[:ordered] @ MEMBERSHIP[:CUTS].T for by_bin in (seen.totals, seen.counts))
        gains = self._gains(totals[:, None] - totals[:, :, None], np.maximum(counts[:, None] - counts[:, :, None], 0))
        gains -= unit * seen.prices[:ordered, None, :CUTS]
        gains[~readable[:ordered]] = -np.inf
        for index, cuts in _best_of_each(gains.reshape(ordered, CUTS * CUTS), _RANGES):
            yield from _both(seen.test(index, CUTS + cuts // CUTS), seen.test(index, cuts % CUTS))

    def _pairs(self, seen: Histograms, residuals: Floats, unit: float, inputs: list[int]) -> Iterator[Condition]:
        pairs = list(combinations(inputs, 2))
        if not pairs:
            return
        totals, counts = self._grids(seen, residuals, inputs)
        if self._limits.allows(RuleKind.SUM):
            yield from self._slopes.best(pairs, totals, _SLOPES)
        if not self._limits.allows(RuleKind.AND):
            return
        first, second = np.array(pairs).T
        totals, counts = (MEMBERSHIP @ grid.reshape(-1, BINS, BINS) @ MEMBERSHIP.T for grid in (totals, counts))
        gains = self._gains(totals, counts)
        gains -= unit * seen.prices[first, :, None]
        gains -= unit * seen.prices[second, None, :]
        # Each quarter of a pair's tests is one kind of corner; the pool may rank them quite differently.
        half = TESTS // 2
        quarters = gains[:, _BY_SIDE][:, :, _BY_SIDE].reshape(-1, 2, half, 2, half).swapaxes(2, 3)
        for quarter, tests in _best_of_each(quarters.reshape(-1, half * half), _CORNERS):
            one, other = pairs[quarter // 4]
            test, partner = (
                _BY_SIDE[quarter // 2 % 2 * half + tests // half],
                _BY_SIDE[quarter % 2 * half + tests % half],
            )
            yield from _both(seen.test(one, test), seen.test(other, partner))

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
                counted = np.bincount(cells, minlength=BINS * BINS)
                if pair[1] < len(self._binned.ordered):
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
