"""The sample's columns as the network reads them, and where a threshold can go: short decimals and whole days.

A column is ordered, or has levels. A date is ordered, and its parts have levels.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, TIE_MARGIN, Term
from bann_desktop.model.dates import CALENDAR_PARTS, DAY, Part
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.table import Column, Kind, commonest
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.search.forward_selection import Selection
from bann_desktop.training.search.sample import Sample

_TIME_UNITS = (DAY, 3600, 60, 1)
_SLACKS, _SHIFT = (0, 0.012, 0.05), 0.15  # Moves of a threshold, in rows, as shares of its reach.

MOST_LISTED = 8  # Levels named in one test.
_MOST_COMMON = 250  # Levels of one column that can be named; the rest are pooled with the rare ones.
_SUMMABLE = 1e40  # Beyond this size, or its inverse, a weight could leave the range that a formula allows.


def gaps(ordered: Floats, noise: float) -> Bools:
    """Which of these sorted values differ from the next."""
    return ordered[..., :-1] + noise < ordered[..., 1:]


class SortedValues:
    """The known values of a column or a weighted sum, in order. A cut at rank r has r values at or below it.

    Sums that differ by no more than `noise` are the same number on paper.
    """

    def __init__(self, values: Floats, *, is_date: bool = False, noise: float = 0) -> None:
        ordered = np.sort(values)  # Blanks sort last.
        self.values = ordered[: ordered.searchsorted(np.nan)]
        self._items = self.values.data  # Indexing a memoryview gives Python floats, several times faster.
        self._is_date, self._noise = is_date, noise

    def __len__(self) -> int:
        return len(self._items)

    @cached_property
    def ends(self) -> Ints:
        """The ranks at which a cut can be made."""
        return np.flatnonzero(gaps(self.values, self._noise)) + 1

    def rank(self, value: float) -> int:
        return bisect_right(self._items, value + self._noise)

    def cut(self, rank: int, slack: int = 0) -> float | None:
        """The roundest threshold within `slack` rows of `rank`; inside a run of ties, at the run's nearer end."""
        items, last, noise = self._items, len(self._items) - 1, self._noise
        if not 0 < rank <= last:
            return None
        low, high = items[max(rank - 1 - slack, 0)], items[min(rank + slack, last)]
        if high <= low + noise:
            first, end = bisect_left(items, low - noise), bisect_right(items, low + noise)
            can_cut_before, can_cut_after = first > 0, end <= last
            if not (can_cut_before or can_cut_after):
                return None
            is_end_nearer = end - rank <= rank - first
            rank = end if can_cut_after and (is_end_nearer or not can_cut_before) else first
            low, high = items[rank - 1], items[rank]
        if max(-low, high) > LARGEST_NUMBER:
            return None
        if self._is_date:
            return _roundest_moment(low, high)
        return shortest_between(low - noise, high - noise)

    def cuts_near(self, rank: int, reach: float) -> list[float]:
        """The threshold at `rank`, and rounder ones near it. `reach` is the geometric mean of a rule's two sides."""
        cuts = [self.cut(rank, slack) for slack in {round(reach * share) for share in _SLACKS}]
        shift = round(reach * _SHIFT)  # A longer move may pay only once the amounts are refitted.
        return _distinct([*cuts, self.cut(rank - shift, shift // 2), self.cut(rank + shift, shift // 2)])

    def spread_cuts(self, shares: Floats) -> list[float]:
        """Up to one threshold at each of these shares of the rows; a much repeated value does not use up several."""
        ends = self.ends
        if len(ends) <= len(shares):
            cuts = [self.cut(rank) for rank in ends.tolist()]
        else:
            repeats = np.diff(ends, prepend=0, append=len(self))
            passed = np.minimum(repeats, len(self) / len(shares)).cumsum()
            ranks = ends[np.minimum(np.searchsorted(passed, shares * passed[-1]), len(ends) - 1)].tolist()
            # Each may move by a sixth of the rows to its neighbour, or to the end, for a rounder number.
            cuts = [self.cut(rank, min(rank, len(self) - rank, len(self) // len(shares)) // 6) for rank in ranks]
        return _distinct(cuts)


def _distinct(cuts: Iterable[float | None]) -> list[float]:
    return sorted({cut for cut in cuts if cut is not None})


def _roundest_moment(low: float, high: float) -> float:
    """A midnight in `low <= t < high` if there is one; otherwise a whole hour, minute or second."""
    for unit in _TIME_UNITS:
        earlier = (low + high) / 2 // unit * unit
        for moment in (earlier, earlier + unit):
            if low <= moment < high:
                return moment
    return float(round(low))


class Ordered:
    """A number or date column."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        self.values = column.values
        self.is_date = column.kind is Kind.DATE
        self.ranked = SortedValues(self.values, is_date=self.is_date)
        self.has_blanks = len(self.ranked) < len(column)

    @cached_property
    def order(self) -> Ints:
        """The row of each of the ranked values."""
        return self.values.argsort()[: len(self.ranked)]

    @cached_property
    def summable(self) -> bool:
        """Whether it can be a term of a weighted sum."""
        if self.is_date or not len(self.ranked):
            return False
        low, high = float(self.ranked.values[0]), float(self.ranked.values[-1])
        return max(-low, high) < _SUMMABLE and high - low > 1 / _SUMMABLE

    def _tamed(self, values: Floats) -> Floats:
        """With the column's outer hundredths pulled in, so that one wild value does not set its scale."""
        ordered = self.ranked.values
        edge = len(ordered) // 100 + 1
        if len(ordered) > 2 * edge and ordered[edge] < ordered[-1 - edge]:
            return values.clip(ordered[edge], ordered[-1 - edge])
        return values

    @cached_property
    def magnitude(self) -> float:
        return float(np.abs(self._tamed(self.ranked.values)).max(initial=0))

    @cached_property
    def spread(self) -> float:
        tamed = self._tamed(self.values)
        return float(np.nanstd(tamed) if self.has_blanks else tamed.std())  # The second is much the quicker.

    @cached_property
    def standardised(self) -> Floats:
        """Zero for a blank."""
        tamed = self._tamed(self.values)
        if not self.has_blanks:
            return (tamed - float(tamed.mean())) / self.spread
        return np.nan_to_num((tamed - float(np.nanmean(tamed))) / self.spread)


class Levelled:
    """A category column, or a date's month or weekday. Rare levels are pooled: a test never names one."""

    BLANK_SLOT, RARE_SLOT, FIRST_SLOT = range(3)

    def __init__(self, column: Column, part: Part | None, fewest_rows: int) -> None:
        self.name, self.part = column.name, part
        column = column.part(part)
        counts = column.level_counts()
        common = np.sort(commonest(counts, fewest_rows)[:_MOST_COMMON])
        self.levels = tuple(column.levels[code] for code in common.tolist())
        slot_of_code = np.full(len(counts) + 1, self.RARE_SLOT)
        slot_of_code[common] = self.FIRST_SLOT + np.arange(len(common))
        slot_of_code[-1] = self.BLANK_SLOT
        self.slots = slot_of_code[column.codes]
        self.slot_counts = np.bincount(self.slots, minlength=self.FIRST_SLOT + len(common))
        self.has_blanks = bool(self.slot_counts[self.BLANK_SLOT])
        self.has_rare = bool(self.slot_counts[self.RARE_SLOT])
        self.has_unlisted = self.has_rare or (part is None and len(common) < len(counts))  # Even outside the sample.


class Inputs:
    """Every usable column of the sample. Each side of a rule needs `fewest_rows`."""

    def __init__(self, sample: Sample, usable: Iterable[str], fewest_rows: int) -> None:
        self.sample, self.fewest_rows = sample, fewest_rows
        self.ordered: dict[str, Ordered] = {}
        self.levelled: dict[tuple[str, Part | None], Levelled] = {}
        # In order of name, so that the order of the table's columns never breaks a tie.
        for column in map(sample.column, sorted(usable)):
            sample.progress.check()
            if column.kind is not Kind.CATEGORY:
                self.ordered[column.name] = Ordered(column)
            for part in {Kind.NUMBER: (), Kind.CATEGORY: (None,), Kind.DATE: CALENDAR_PARTS}[column.kind]:
                self.levelled[column.name, part] = Levelled(column, part, max(1, fewest_rows // 2))

    def sum_noise(self, terms: Sequence[Term]) -> float:
        """How far these terms' sums may be from what they are on paper."""
        sizes = [abs(term.weight) * (1 if term.level else self.ordered[term.column].magnitude) for term in terms]
        return 10 * TIE_MARGIN * sum(sizes)


class Residuals(NamedTuple):
    """Each row's residual times its weight, and that weight."""

    gradients: Floats
    weights: Floats

    @classmethod
    def of(cls, selection: Selection) -> "Residuals":
        weights = selection.pool.working.weights.astype(np.float64)
        return cls(weights * selection.residual, weights)
