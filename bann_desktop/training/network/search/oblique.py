"""Screening weighted sums of two columns: straight lines across a pair's grid of residuals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.conditions import Condition, Term
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.network.cuts import SortedValues
from bann_desktop.training.network.sample import NetworkSample
from bann_desktop.training.network.search.histograms import BINS, STEADYING_ROWS, Binned
from bann_desktop.training.network.standard_form import scaled_terms, weighted_sum

_ANGLES = (np.arange(12) + 0.5) * np.pi / 12
_STRIPS = 24
_RANKED_ROWS = 2048  # Enough to place a sum's threshold by rank.
_MOST_PAIRS_KEPT = 1000


@dataclass(frozen=True, eq=False)
class _Lines:
    """At each angle, a pair's cells fall into parallel strips with about as many rows in each."""

    weights: Floats  # [angle, column], in the columns' own units
    cells: Ints  # Those that hold rows with neither column blank.
    strips: Ints  # [angle * cell]: angle * _STRIPS + strip
    below: Floats  # [angle, strip]: the rows in this strip and those before it
    scales: Floats  # [side, angle, strip]: turns a side's squared total into its gain


class ObliqueCuts:
    def __init__(self, sample: NetworkSample, binned: Binned) -> None:
        self._sample, self._binned = sample, binned
        self._lines: dict[tuple[int, int], _Lines | None] = {}
        self._centres: dict[int, Floats] = {}

    def best(self, pairs: list[tuple[int, int]], totals: Floats, count: int) -> Iterator[Condition]:
        """The best line of each of the best `count` pairs, given their grids' totals."""
        if len(self._lines) > _MOST_PAIRS_KEPT:
            self._lines.clear()
        ordered = self._binned.ordered
        drawn, by_strip = [], []
        for pair, grid in zip(pairs, totals, strict=True):
            is_summable = all(index < len(ordered) and ordered[index].summable for index in pair)
            if is_summable and pair not in self._lines:
                self._lines[pair] = self._draw(*pair)
            if lines := self._lines.get(pair):
                drawn.append((pair, lines))
                repeated = grid[lines.cells][None].repeat(len(_ANGLES), axis=0).ravel()
                by_strip.append(np.bincount(lines.strips, repeated, len(_ANGLES) * _STRIPS))
        if not drawn:
            return
        below = np.array(by_strip).reshape(len(drawn), -1, _STRIPS).cumsum(axis=2)
        gains = np.stack([below, below[:, :, -1:] - below], axis=1) ** 2 * [lines.scales for _, lines in drawn]
        gains = gains.reshape(len(drawn), -1)
        for place in np.argsort(-gains.max(axis=1), kind="stable")[:count].tolist():
            pair, lines = drawn[place]
            yield from self._sum(pair, lines, int(gains[place].argmax()))

    def _sum(self, pair: tuple[int, int], lines: _Lines, position: int) -> Iterator[Condition]:
        side, angle, strip = np.unravel_index(position, lines.scales.shape)
        weights = lines.weights[angle].tolist()
        if not all(weights):
            return
        names = [self._binned.ordered[index].name for index in pair]
        terms, turned = scaled_terms(self._sample, list(map(Term, names, weights)), digits=2)
        share = lines.below[angle, strip] / lines.below[angle, -1]
        ranked = SortedValues(self._sample.sums(terms)[:_RANKED_ROWS], noise=self._sample.sum_noise(terms))
        value = ranked.cut(round(len(ranked) * (1 - share if turned else share)), len(ranked) // 200)
        if value is not None:
            yield weighted_sum(terms, bool(side) != turned, value)

    def _draw(self, one: int, other: int) -> _Lines | None:
        self._sample.progress.check()
        rows, slots = self._sample.rows, self._binned.slots
        grid = np.bincount(slots[one].astype(np.intp) * BINS + slots[other], minlength=BINS * BINS).reshape(BINS, BINS)
        grid[0] = grid[:, 0] = 0  # A blank fails a sum on either side.
        cells = np.flatnonzero(grid)
        if len(cells) < 5:  # Any line across so few cells is a threshold or a corner.
            return None
        counts = grid.ravel()[cells].astype(np.float64)
        points = np.array([self._bin_centres(one)[cells // BINS], self._bin_centres(other)[cells % BINS]])
        correlation = points[0] * points[1] @ counts / counts.sum()
        directions = _directions(float(np.clip(correlation, -0.95, 0.95)))
        order = (directions @ points).argsort(axis=1)
        ordered = counts[order]
        middles = ordered.cumsum(axis=1) - ordered / 2
        # Strips are narrower at both ends, where a few rows can matter a lot.
        position = np.arccos(1 - 2 * middles / counts.sum()) * (_STRIPS / np.pi)
        strips = np.empty_like(order)
        angles = np.arange(len(_ANGLES))[:, None]
        strips[angles, order] = position.astype(np.intp) + _STRIPS * angles
        by_strip = np.bincount(strips[angles, order].ravel(), ordered.ravel(), len(_ANGLES) * _STRIPS)
        below = by_strip.reshape(-1, _STRIPS).cumsum(axis=1, dtype=np.float64)
        sides = np.array([below, counts.sum() - below])
        has_enough_rows = sides.min(axis=0) >= self._sample.fewest_rows
        scales = np.where(has_enough_rows, 1 / (sides * (1 - sides / rows) + STEADYING_ROWS), 0)
        spreads = [self._binned.ordered[index].spread for index in (one, other)]
        return _Lines(directions / spreads, cells, strips.ravel(), below, scales)

    def _bin_centres(self, index: int) -> Floats:
        if index not in self._centres:
            slots = self._binned.slots[index]
            totals = np.bincount(slots, self._binned.ordered[index].standardised, BINS)
            self._centres[index] = totals / np.maximum(np.bincount(slots, minlength=BINS), 1)
        return self._centres[index]


def _directions(correlation: float) -> Floats:
    """[angle, column]: evenly spread once the pair is decorrelated, so as not to miss a difference of like columns."""
    along = np.cos(_ANGLES) / np.sqrt(1 + correlation)
    across = np.sin(_ANGLES) / np.sqrt(1 - correlation)
    return np.column_stack([along + across, along - across])
