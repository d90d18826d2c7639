"""Where to put a threshold: short decimals and whole days, chosen by rank."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import shortest_between
from bann_desktop.support.arrays import Bools, Floats, Ints

_TIME_UNITS = (DAY, 3600, 60, 1)
_SLACKS = (0, 0.012, 0.05)  # Moves of a threshold, in rows, as shares of its reach.
_SHIFTS = (0.06, 0.25)  # Longer moves, in the same unit.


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

    def rounder_cuts(self, rank: int, reach: float) -> list[float]:
        """The threshold at `rank`, and rounder ones near it. `reach` is the geometric mean of a rule's two sides."""
        return _distinct(self.cut(rank, slack) for slack in {round(reach * share) for share in _SLACKS})

    def shifted_cuts(self, rank: int, reach: float) -> list[float]:
        """Longer moves from `rank`, which may pay only once the amounts are refitted."""
        shifts = {round(reach * share) for share in _SHIFTS}
        return _distinct(self.cut(rank + sign * shift, shift // 2) for shift in shifts for sign in (-1, 1))

    def adjacent_cuts(self, rank: int) -> list[float]:
        place = int(self.ends.searchsorted(rank))
        return _distinct(self.cut(end) for end in self.ends[max(0, place - 1) : place + 2].tolist())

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
