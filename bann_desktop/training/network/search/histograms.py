"""Every input in the same few bins, so that one small matrix turns a histogram into the totals of all its tests.

Bin 0 holds the blanks. Test t < CUTS is the low side of cut t, test CUTS + t its high side; the last two are
`is blank` and `is not blank`. An ordered input's bins are fixed. A category's levels are sorted afresh by their
residuals: the lowest fill the first bins, the highest the last, and the middle bin has the rest, which are never named.
"""

from dataclasses import dataclass

import numpy as np

from bann_desktop.model.conditions import RuleKind, Test
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.inputs import MOST_LISTED, Input, Levelled, Ordered
from bann_desktop.training.network.search import prices
from bann_desktop.training.network.standard_form import blank, one_of, threshold

# Closer together in the tails, where a few rows can matter a lot.
_SHARES = np.array([0.015, 0.05, 0.1, 0.17, 0.24, 0.31, 0.39, 0.46, 0.54, 0.61, 0.69, 0.76, 0.83, 0.9, 0.95, 0.985])
_LIST_LENGTHS = np.array([1, 2, 3, 4, 5, 6, 7, MOST_LISTED])
_MOST_ROWS_OF_A_PART = 4096
_BLOCK_CELLS = 16_384
STEADYING_ROWS = 2  # A ridge on screened gains, against splits of very few rows.
CUTS = len(_SHARES)
BINS = CUTS + 2
TESTS = 2 * CUTS + 2
_MIDDLE = CUTS // 2 + 1


def _membership() -> Floats:
    bins, cuts = np.arange(BINS), np.arange(1, CUTS + 1)[:, None]
    return np.vstack([(bins > 0) & (bins <= cuts), bins > cuts, bins == 0, bins > 0]).astype(np.float64)


MEMBERSHIP = _membership()  # [test, bin]


class Binned:
    """The sample's inputs, ordered ones first, with each row's slot: its bin, or for a category its level."""

    def __init__(self, admission: Admission) -> None:
        sample = admission.sample
        self.ordered, self.levelled = list(sample.ordered.values()), list(sample.levelled.values())
        self.inputs: list[Input] = [*self.ordered, *self.levelled]
        self.cuts: list[list[float]] = []
        self.slots = np.empty((len(self.inputs), sample.rows), dtype=np.uint8)
        self.base_prices = np.full((len(self.inputs), TESTS), np.inf)  # Infinite for a test that is not on offer.
        for index, source in enumerate(self.inputs):
            sample.progress.check()
            if isinstance(source, Ordered):
                self._bin(index, source, admission.allows(RuleKind.THRESHOLD))
            else:
                self.slots[index] = source.slots
                self.base_prices[index, :-2] = 0 if admission.allows(RuleKind.CATEGORIES) else np.inf
            if source.has_blanks and admission.allows(RuleKind.BLANK):
                self.base_prices[index, -2:] = 0
        self.width = max([BINS, *(len(source.slot_counts) for source in self.levelled)])
        self._level_prices = np.array([prices.extra_level(source) for source in self.levelled])[:, None]
        self._sample = sample
        self.reweigh()

    def reweigh(self) -> None:
        """Catch up with the sample's weights. A *count* here is a sum of them."""
        self.weights = None if self._sample.weights.are_equal else self._sample.weights.values
        self._counts = self._tally(self.slots, self.weights)

    def _bin(self, index: int, source: Ordered, offered: bool) -> None:
        cuts = source.ranked.spread_cuts(_SHARES)
        self.cuts.append(cuts)
        passed = (source.values > np.array(cuts)[:, None]).sum(axis=0, dtype=np.uint8)
        self.slots[index] = passed + ~np.isnan(source.values)
        if offered:
            self.base_prices[index, : len(cuts)] = self.base_prices[index, CUTS : CUTS + len(cuts)] = 0

    def _tally(self, slots: Ints, weights: Floats | None) -> Floats:
        """[input, slot]. Short inputs are counted several to a call."""
        tally = np.empty((len(slots), self.width))
        block = max(1, min(len(slots), _BLOCK_CELLS // slots.shape[1]))
        offsets = self.width * np.arange(block)[:, None]
        repeated = None if weights is None else np.tile(weights, block)
        for first in range(0, len(slots), block):
            self._sample.progress.check()
            part = slots[first : first + block]
            cells = (part + offsets[: len(part)]).ravel()
            counted = np.bincount(cells, None if repeated is None else repeated[: len(cells)], len(part) * self.width)
            tally[first : first + block] = counted.reshape(-1, self.width)
        return tally

    def histograms(self, residuals: Floats, rows: Ints | None = None) -> "Histograms":
        """The histograms of the whole sample, or only of `rows`. Of very many `rows` they are estimates."""
        if rows is None:
            counts, totals = self._counts, self._tally(self.slots, residuals)
        else:
            some = rows[:_MOST_ROWS_OF_A_PART]
            slots, scale = self.slots.take(some, axis=1), len(rows) / len(some)
            weights = None if self.weights is None else self.weights[some]
            counts, totals = scale * self._tally(slots, weights), scale * self._tally(slots, residuals[some])
        if not self.levelled:
            return Histograms(self, counts, totals, self.base_prices, self.slots[:0])
        first = len(self.ordered)
        bin_of_slot, lengths = _sort_levels(counts[first:], totals[first:])
        test_prices = self.base_prices.copy()
        test_prices[first:, :-2] += np.tile(np.where(lengths > 0, self._level_prices * (lengths - 1), np.inf), 2)
        cells = (bin_of_slot + BINS * np.arange(len(bin_of_slot))[:, None]).ravel()

        def by_bin(by_slot: Floats) -> Floats:
            levels = np.bincount(cells, by_slot[first:].ravel(), BINS * len(bin_of_slot)).reshape(-1, BINS)
            return np.concatenate([by_slot[:first, :BINS], levels])

        return Histograms(self, by_bin(counts), by_bin(totals), test_prices, bin_of_slot)


def _sort_levels(counts: Floats, totals: Floats) -> tuple[Ints, Ints]:
    """[category, slot]: each level's bin; and [category, cut]: how many levels the cut's tests name."""
    rows = np.maximum(counts[:, Levelled.RARE_SLOT :].sum(axis=1, keepdims=True), 1)
    mean = totals[:, Levelled.RARE_SLOT :].sum(axis=1, keepdims=True) / rows
    # Shrunk by a typical level's size, since a place in a short list is better spent on a large level.
    typical = rows / np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
    scores = (totals - counts * mean) / (counts + 5 + typical / 4)
    scores[:, : Levelled.FIRST_SLOT] = 0
    ranks = scores.argsort(axis=1, kind="stable").argsort(axis=1, kind="stable")
    # The n-th level from either end goes in the bin of the shortest list that is long enough to name it.
    depths = np.searchsorted(_LIST_LENGTHS, np.arange(1, scores.shape[1] + 1))
    from_low_end, from_high_end = 1 + depths[ranks], BINS - 1 - depths[::-1][ranks]
    bins = np.where(scores < 0, from_low_end, np.where(scores > 0, from_high_end, _MIDDLE))
    bins[:, Levelled.BLANK_SLOT] = 0
    low, high = (np.minimum(side.sum(axis=1, keepdims=True), _LIST_LENGTHS) for side in (scores < 0, scores > 0))
    return bins, np.concatenate([low, high[:, ::-1]], axis=1)


@dataclass(frozen=True, eq=False)
class Histograms:
    binned: Binned
    counts: Floats  # [input, bin]
    totals: Floats  # [input, bin], of the residuals
    prices: Floats  # [input, test]
    bin_of_slot: Ints  # [category, slot]

    def bins(self, index: int) -> Ints:
        """Each row's bin in one input."""
        category = index - len(self.binned.ordered)
        slots = self.binned.slots[index]
        bins: Ints = slots.astype(np.intp) if category < 0 else self.bin_of_slot[category].take(slots)
        return bins

    def test(self, index: int, test: int) -> Test | None:
        source = self.binned.inputs[index]
        side, cut = divmod(test, CUTS)
        if side == 2:
            return blank(source, negated=bool(cut))
        if isinstance(source, Ordered):
            return threshold(source, bool(side), self.binned.cuts[index][cut])
        bins = self.bin_of_slot[index - len(self.binned.ordered), Levelled.FIRST_SLOT :]
        # A test names the levels on the side of its cut that is away from the middle bin.
        names_high = cut + 1 >= _MIDDLE
        listed = np.flatnonzero((bins > cut + 1) == names_high)
        return one_of(source, listed.tolist(), negated=names_high != bool(side))
