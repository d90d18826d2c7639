"""A rule's line moved, tilted, or given one more term. Only the rows near the line can change sides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, Condition, Term
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.cuts import SortedValues, gaps
from bann_desktop.training.network.sample import NetworkSample
from bann_desktop.training.network.standard_form import threshold, weighted_sum

_BAND_ROWS = 1500
_TILTS = (-0.7, -0.25, -0.09, -0.03, 0.03, 0.09, 0.25, 0.7)  # As shares of the band's half-width.
_NEW_TERM_TILTS = (0.15, 0.4, 0.9)
_BEST_LINES = 2


class NearRows:
    """The rows nearest to the line of a rule that compares the sum of `terms` with `value`.

    `inside_gains` is how much each row would gain from being inside the rule.
    """

    def __init__(
        self, sample: NetworkSample, terms: tuple[Term, ...], above: bool, value: float, inside_gains: Floats
    ) -> None:
        self._sample, self._terms, self._above, self._value = sample, terms, above, value
        heights = sample.sums(terms) - value
        distances = np.abs(heights)
        known, held = (int(np.count_nonzero(rows)) for rows in (np.isfinite(heights), heights > 0))
        size = min(_BAND_ROWS, known // 2, 3 * min(held, known - held))
        self._rows = distances.argpartition(size)[:size]
        self._half_width = float(distances[self._rows].max(initial=0))
        self._reach = (held * (known - held)) ** 0.5  # Moves of the line are shares of so many rows.
        self._gains_below = -inside_gains[self._rows] if above else inside_gains[self._rows]
        self._has_blanks = known < sample.rows

    def tilted(self) -> Iterator[Condition]:
        """The same terms with other numbers, and each column's threshold alone."""
        if len(self._rows) < 2:
            return
        terms, inputs = self._terms, self._inputs(self._terms)
        weights = [term.weight for term in terms]
        lines = [weights, [round_significant(weight, 1) for weight in weights]]
        leading = next((index for index, weight in enumerate(weights) if abs(weight) == 1), 0)
        for index, spread in enumerate(inputs.std(axis=1).tolist()):
            if index != leading:
                moved = self._moved(weights[index], spread, _TILTS)
                lines += [[*weights[:index], weight, *weights[index + 1 :]] for weight in moved]
        yield from self._best_cuts(terms, inputs, lines, always=2)
        ranked = SortedValues(weights @ inputs, noise=self._sample.sum_noise(terms))
        shifted = ranked.shifted_cuts(ranked.rank(self._value), self._reach)
        yield from (weighted_sum(terms, self._above, cut) for cut in shifted)
        if self._has_blanks:
            yield weighted_sum(terms, not self._above, self._value)
        for term, values in zip(terms, inputs, strict=True):
            if (
                term.level is None
                and (middle := SortedValues(values).cut(len(values) // 2, len(values) // 10)) is not None
            ):
                yield threshold(self._sample.ordered[term.column], self._above == (term.weight > 0), middle)

    def widened(self) -> Iterator[Condition]:
        """With a term for the column that best tells which of these rows want to change sides."""
        sources = [source for source in self._sample.ordered.values() if source.summable and not source.has_blanks]
        read = {term.column for term in self._terms}
        sources = [source for source in sources if source.name not in read]
        if len(self._rows) < 2 or not sources:
            return
        # Only what a column adds to the present sum can turn the line.
        along = self._sample.sums(self._terms)[self._rows]
        along = (along - along.mean()) / (along.std() or 1)
        columns = np.array([source.standardised.take(self._rows) for source in sources])
        columns -= columns.mean(axis=1, keepdims=True) + np.outer(columns @ along / len(along), along)
        # A column leans upward if its high values mark the rows that would gain from being above the line.
        leanings = -(columns @ self._gains_below) / (columns.std(axis=1) + 1e-3)
        best = int(np.abs(leanings).argmax())
        terms = (*self._terms, Term(sources[best].name, 1.0))
        inputs, tilts = self._inputs(terms), np.copysign(_NEW_TERM_TILTS, leanings[best]).tolist()
        weights = [term.weight for term in self._terms]
        if lines := [[*weights, weight] for weight in self._moved(0, float(inputs[-1].std()), tilts)]:
            yield from self._best_cuts(terms, inputs, lines, always=0)

    def _inputs(self, terms: Sequence[Term]) -> Floats:
        return np.array([term.inputs(self._sample.table)[self._rows] for term in terms])

    def _moved(self, weight: float, spread: float, tilts: Sequence[float]) -> list[float]:
        """Short decimals about this far from `weight`, for a term whose input has this spread in the band."""
        if not spread * self._half_width > 0:
            return []
        steps = [tilt * self._half_width / spread for tilt in tilts]
        moved = {shortest_between(*sorted([weight + step / 2, weight + step * 1.5])) for step in steps}
        return sorted(new for new in moved - {0, weight} if abs(new) < LARGEST_NUMBER)

    def _best_cuts(
        self, terms: Sequence[Term], inputs: Floats, lines: list[list[float]], always: int
    ) -> Iterator[Condition]:
        """The best few of these lists of weights, and the first `always` however they fare, each at its best cut."""
        sums = np.array(lines) @ inputs
        order = sums.argsort(axis=1)
        sums = np.take_along_axis(sums, order, axis=1)
        weighed = [replace(term, weight=weight) for term, weight in zip(terms, lines[0], strict=True)]
        noise = self._sample.sum_noise(weighed)
        gains = np.where(gaps(sums, noise), self._gains_below.take(order).cumsum(axis=1)[:, :-1], -np.inf)
        best = np.argsort(-gains.max(axis=1), kind="stable")[:_BEST_LINES].tolist()
        for line in sorted({*range(always), *best}):
            tilted = tuple(replace(term, weight=weight) for term, weight in zip(terms, lines[line], strict=True))
            cuts = SortedValues(sums[line], noise=noise).rounder_cuts(int(gains[line].argmax()) + 1, self._reach)
            yield from (weighted_sum(tilted, self._above, cut) for cut in cuts)
