"""Where to put a threshold: short decimals and whole days, chosen by rank."""

from bisect import bisect_left, bisect_right

import numpy as np

from bann_desktop.model.arrays import Floats
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import shortest_between

_TIME_UNITS = (DAY, 3600, 60, 1)
_NOISE = 1e-12  # Sums that differ by less than this share are the same number on paper.


class Ruler:
    """The known values of a column or a weighted sum, in order. A cut at rank r has r values at or below it."""

    def __init__(self, values: Floats, *, is_date: bool = False) -> None:
        ordered = np.sort(values)  # Blanks sort last.
        self.values = ordered[: np.searchsorted(ordered, np.nan)]
        self._items = self.values.data  # Indexing a memoryview gives Python floats, several times faster.
        self._is_date = is_date

    def __len__(self) -> int:
        return len(self._items)

    def rank(self, value: float) -> int:
        return bisect_right(self._items, value)

    def cut(self, rank: int, slack: int = 0) -> float | None:
        """The roundest threshold within `slack` rows of `rank`; inside a run of ties, at the run's nearer end."""
        items, last = self._items, len(self._items) - 1
        if not 0 < rank <= last:
            return None
        low, high = items[max(rank - 1 - slack, 0)], items[min(rank + slack, last)]
        if low == high:
            first, end = bisect_left(items, low), bisect_right(items, low)
            if first == 0 and end > last:
                return None
            rank = end if first == 0 or (end <= last and end - rank <= rank - first) else first
            low, high = items[rank - 1], items[rank]
        if max(-low, high) > LARGEST_NUMBER:
            return None
        if self._is_date:
            return _roundest_moment(low, high)
        return shortest_between(low, max(low, high - _NOISE * abs(high)))

    def adjacent_cuts(self, value: float) -> list[float | None]:
        """The thresholds one distinct value below and above `value`."""
        rank, items = self.rank(value), self._items
        below = self.cut(bisect_left(items, items[rank - 1])) if rank > 0 else None
        above = self.cut(bisect_right(items, items[rank])) if rank < len(items) else None
        return [below, above]

    def spread_cuts(self, shares: Floats) -> list[float]:
        """Up to one threshold at each of these shares of the rows; a much repeated value does not use up several."""
        ends = np.flatnonzero(self.values[1:] != self.values[:-1]) + 1
        if len(ends) <= len(shares):
            cuts = [self.cut(rank) for rank in ends.tolist()]
        else:
            weights = np.minimum(np.diff(ends, prepend=0, append=len(self)), len(self) / len(shares)).cumsum()
            ranks = ends[np.minimum(np.searchsorted(weights, shares * weights[-1]), len(ends) - 1)].tolist()
            cuts = [self.cut(rank, min(rank, len(self) - rank, len(self) // len(shares)) // 6) for rank in ranks]
        return sorted({cut for cut in cuts if cut is not None})


def _roundest_moment(low: float, high: float) -> float:
    """A midnight in `low <= t < high` if there is one; otherwise a whole hour, minute or second."""
    for unit in _TIME_UNITS:
        earlier = (low + high) / 2 // unit * unit
        for moment in (earlier, earlier + unit):
            if low <= moment < high:
                return moment
    return float(round(low))
