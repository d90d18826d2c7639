"""A quick look at every column and at many pairs, on coarse histograms, to tell which deserve an exact scan."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.plain.axes.levels import telling_levels
from bann_desktop.training.plain.catalogue import Catalogue, Source
from bann_desktop.training.plain.sample import Sample, Singles
from bann_desktop.training.plain.selection import Selection

_BINS = 16  # The last is for blanks.
_QUANTILES = np.array([0.02, *np.linspace(0.08, 0.92, _BINS - 4), 0.98])


def _probes() -> Singles:
    """[probe, bin]: a rough factor. They are each low side and high side, each bin, a few ranges, and last a slope."""
    bins = np.arange(_BINS)
    present = bins < _BINS - 1
    low = bins < np.arange(1, _BINS - 1)[:, None]
    ranges = [(bins >= first) & (bins < first + length) for length in (3, 6) for first in range(2, 14 - length, 2)]
    return np.vstack([low, present & ~low, np.eye(_BINS), ranges, present * bins / _BINS], dtype=np.float32)


_PROBES = _probes()


class Hunch(NamedTuple):
    """Two axes that seem to act together, with a rough test on the first."""

    gated: Source
    gate: Singles
    other: Source


class Screen:
    def __init__(self, catalogue: Catalogue) -> None:
        sample, self._progress = catalogue.sample, catalogue.problem.progress
        self.sources: list[Source] = []
        self._bins = np.empty((len(catalogue.sources), sample.rows), dtype=np.uint8)
        for source in catalogue.sources:
            self._progress.check()
            bins = _coarse_bins(sample.column(source.column).part(source.part), sample)
            if bins.min() < bins.max():
                self._bins[len(self.sources)] = bins
                self.sources.append(source)
        self._places = {source: place for place, source in enumerate(self.sources)}
        self._bins = self._bins[: len(self.sources)]

    def ranked(self, selection: Selection) -> list[Source]:
        """Those whose bins differ most in their residuals come first."""
        if not self.sources:
            return []
        pulls, weights = self._histograms(self._bins, _BINS, selection)
        weights += selection.pool.working.noise + 1e-9
        one_rule = _gains(pulls @ _PROBES.T, weights @ _PROBES.T, weights @ _PROBES.T**2, weights.sum(axis=1)[:, None])
        beyond_luck = (pulls**2 / weights - selection.pool.working.noise * (pulls != 0)).sum(axis=1)
        promise = np.maximum(one_rule.max(axis=1), 0.7 * beyond_luck)
        return [self.sources[place] for place in np.argsort(-promise, kind="stable").tolist()]

    def hunches(self, selection: Selection, pairs: Sequence[tuple[Source, Source]]) -> Iterator[Hunch]:
        """One for each pair, the most promising first."""
        if not pairs:
            return
        firsts, seconds = (self._bins[[self._places[source] for source in side]] for side in zip(*pairs, strict=True))
        histograms = self._histograms(firsts * np.uint8(_BINS) + seconds, _BINS**2, selection)
        pulls, weights = (histogram.reshape(-1, _BINS, _BINS).astype(np.float32) for histogram in histograms)
        for along in (1, 2):  # What either axis explains alone is no reason to pair them.
            pulls -= weights * pulls.sum(along, keepdims=True) / (weights.sum(along, keepdims=True) + 1e-9)
        sample, squared = selection.pool.working.sample, _PROBES**2
        sums = _PROBES @ pulls @ _PROBES.T, _PROBES @ weights @ _PROBES.T, squared @ weights @ squared.T
        gains = _gains(*sums, sample.rows, sample.fewest_rows)
        gains[:, -1, -1] = 0  # A rule has only one slope.
        gains = gains.reshape(len(pairs), -1)
        for place in np.argsort(-gains.max(axis=1), kind="stable").tolist():
            probes = divmod(int(gains[place].argmax()), len(_PROBES))
            side = int(probes[0] == len(_PROBES) - 1)
            gate = _PROBES[probes[side]][(firsts, seconds)[side][place]]
            yield Hunch(pairs[place][side], gate, pairs[place][1 - side])

    def _histograms(self, bins: Ints, size: int, selection: Selection) -> tuple[Floats, Floats]:
        """[line of `bins`, bin]: the sums of weighted residuals, and of weights."""
        sums = np.empty((2, len(bins), size))
        row_values = selection.probes[-2:].astype(np.float64)
        for line, line_bins in enumerate(bins):
            if line % 64 == 0:
                self._progress.check()
            cells = line_bins.astype(np.intp)
            sums[0, line], sums[1, line] = (
                np.bincount(cells, row_values[0], size),
                np.bincount(cells, row_values[1], size),
            )
        return sums[0], sums[1]


def _gains(pulls: Floats, weights: Floats, squares: Floats, total: Floats | float, damping: float = 1) -> Floats:
    """Of rules fitted to the residual alone, given their weighted sums of it, of 1 and of themselves."""
    return pulls**2 / (np.maximum(squares - weights**2 / total, 0) + damping)


def _coarse_bins(column: Column, sample: Sample) -> Ints:
    """A number's follow its quantiles, and a category's the mean target of each level."""
    if column.kind is not Kind.CATEGORY:
        blank = column.blank
        values = np.sort(column.values[~blank])
        if not len(values):
            return np.zeros(len(column), dtype=np.uint8)
        edges = values[(_QUANTILES * len(values)).astype(np.intp)]
        # A heap at either end gets a bin of its own.
        edges[0] = np.nextafter(values[0], np.inf) if edges[0] == values[0] else edges[0]
        edges[-1] = values[-1] if edges[-1] == edges[-2] else edges[-1]
        bins: Ints = (column.values >= edges[:, None]).sum(axis=0, dtype=np.uint8)
        bins[blank] = _BINS - 1
        return bins
    named = telling_levels(column, sample, _BINS - 2)
    group_of_code = np.full(len(column.levels) + 1, len(named))
    group_of_code[named] = np.arange(len(named))
    groups = group_of_code[column.codes]
    means = np.bincount(groups, sample.weights * sample.deviation) / (np.bincount(groups, sample.weights) + 1e-9)
    ranks: Ints = means.argsort(kind="stable").argsort()
    return np.where(column.blank, _BINS - 1, ranks[groups])
