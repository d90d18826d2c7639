"""Where a number or date column can be cut, at values that are easy to say."""

import math
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import shortest_between, significant_digits
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Bools, Floats, Ints

# One mark goes between each two of these quantiles. They are closer in the tails, where a few rows can differ much.
_WINDOWS = np.array([0, 0.003, 0.015, 0.04, *np.linspace(0.08, 0.92, 14), 0.96, 0.985, 0.997, 1])
_FEW_VALUES = 26  # A column with no more gets a mark at each, if they are whole or much repeated.
_HEAP = 0.01  # A value is a heap if this share of the rows has it.
_WILD = 0.5  # A value this many times the usual range beyond that range may be a slip, so no slope runs out to it.
_FAIR_WIDTH, _FAIR_ROWS = 0.15, 0.25  # A stretch is narrow with less than these shares of the range and of the rows.
_FEW_STEPS = 31  # In a short run of whole numbers, such as hours or days of the month, each can matter by itself.

_DATE_UNITS = ("Y", "M", "D", "h", "m")
_MOST_DIGITS = 16
_SAYABLE_DIGITS, _CLOSE_BY = 4, 0.03  # A year has four. The second is a share of the value.


class Cut(NamedTuple):
    """The rows with `value` itself are on the high side, unless `ties_below`. Cuts sort from low to high."""

    value: float
    ties_below: bool = False

    @property
    def bound(self) -> float:
        """The least value on the high side."""
        return math.nextafter(self.value, math.inf) if self.ties_below else self.value


class Ruler:
    def __init__(self, column: Column) -> None:
        self.is_date = column.kind is Kind.DATE
        self.values: Floats = column.values.clip(-LARGEST_NUMBER, LARGEST_NUMBER)
        self.sorted: Floats = np.sort(self.values[~np.isnan(self.values)])
        step = DAY if self.is_date else 1
        is_whole = bool(np.all(np.rint(self.sorted / step) * step == self.sorted))
        self.step = step if is_whole else 0  # From one whole number, or whole day, to the next.

    @cached_property
    def order(self) -> Ints:
        """The row of each sorted value."""
        return self.values.argsort()[: len(self.sorted)]

    @cached_property
    def gaps(self) -> Ints:
        """The places in `sorted` at which a new value begins."""
        return np.flatnonzero(np.diff(self.sorted)) + 1

    @cached_property
    def usual(self) -> tuple[float, float]:
        """The lowest and highest values that are not wild."""
        tail = len(self.sorted) // 100 + (1 if len(self.sorted) > 20 else 0)  # So many at each end may be wild.
        low, high = self.sorted[tail], self.sorted[-1 - tail]
        reach = _WILD * (high - low) or math.inf
        first, last = self.sorted.searchsorted(low - reach), self.sorted.searchsorted(high + reach, "right")
        return float(self.sorted[first]), float(self.sorted[last - 1])

    @cached_property
    def bulk(self) -> tuple[float, float]:
        """Where the middle nine in ten of the values begin and end."""
        return quantile(self.sorted, 0.05), quantile(self.sorted, 0.95)

    @cached_property
    def marks(self) -> list[Cut]:
        """About twenty cuts within the values seen, from low to high."""
        if not len(self.gaps):
            return []
        distinct = self.sorted[[0, *self.gaps]] if len(self.gaps) < _FEW_VALUES else None
        if distinct is not None and (self.step or 3 * len(distinct) <= len(self.sorted)):
            return sorted({self.shortened(Cut(value)) for value in distinct.tolist()})
        ends = self.sorted[np.rint(_WINDOWS * (len(self.sorted) - 1)).astype(np.intp)].clip(*self.usual).tolist()
        if self.is_date:
            ends[-2] = ends[-1]  # A trend runs to the very last date.
        marks = set()
        for low, high in pairwise(ends):
            marks.add(Cut(roundest(low, high, self.is_date)))
            if low == high < self.sorted[-1] and self.is_heap(low):
                marks.add(Cut(low + self.step, ties_below=not self.step))
        return sorted({*map(self.shortened, marks)})

    def shortened(self, cut: Cut) -> Cut:
        """A cut at a value such as 51.285714 moves to a round one close by, with the same rows on each side."""
        if self.is_date or significant_digits(cut.value) <= _SAYABLE_DIGITS:
            return cut
        rank, reach = self.rank(cut), _CLOSE_BY * abs(cut.value)
        below = float(self.sorted[rank - 1]) if rank else -math.inf
        above = float(self.sorted[rank]) if rank < len(self.sorted) else math.inf
        low = max(math.nextafter(below + self.step / 2, math.inf), cut.value - reach)
        value = self.roundest_value(low, min(above, cut.value + reach))
        return Cut(value) if below < value <= above else cut

    @property
    def is_smooth(self) -> bool:
        """Whether it measures something that varies by degrees. A date does not, as it can mark an event."""
        return not self.is_date and len(self.gaps) >= _FEW_STEPS

    def is_heap(self, value: float) -> bool:
        ties = self.sorted.searchsorted(value, "right") - self.sorted.searchsorted(value)
        return bool(ties > max(2, _HEAP * len(self.sorted)))

    def is_narrow(self, low: Floats | float, high: Floats | float) -> Bools:
        """Whether the values from `low` to `high` are too slight a stretch for an effect of its own to be believed.

        A short stretch of time can be an event, so it is never too narrow.
        """
        lowest, highest = self.usual
        if self.is_date or (self.step and highest - lowest <= _FEW_STEPS):
            return np.zeros(np.shape(low), dtype=bool)
        first, end = self.sorted.searchsorted(low), self.sorted.searchsorted(high, "right")
        width = self.sorted.take(end - 1, mode="clip") - self.sorted.take(first, mode="clip")
        # Heaps can put many rows in a stretch that is slight even beside the middle half of the values.
        middle = quantile(self.sorted, 0.75) - quantile(self.sorted, 0.25)
        has_few_rows = end - first < _FAIR_ROWS * len(self.sorted)
        return np.asarray(width < _FAIR_WIDTH * np.where(has_few_rows, highest - lowest, middle))

    def rank(self, cut: Cut) -> int:
        """How many values lie on its low side."""
        return int(self.sorted.searchsorted(cut.bound))

    def roundest_cut(self, first: int, last: int) -> Cut:
        """The roundest cut that has from `first` to `last` values on its low side."""
        low, high = float(self.sorted[first - 1]), float(self.sorted[last])
        value = roundest(low + self.step, high, self.is_date)
        return Cut(value, ties_below=value == low)

    def roundest_value(self, low: float, high: float) -> float:
        """The roundest from `low` to `high`. It is whole if the column's values are, even if that lies outside."""
        value = roundest(low, high, self.is_date)
        step = self.step or (1 if self.is_date else 0)  # A date is at least a whole second.
        return float(round(value / step) * step) if step else value

    def last_before(self, cut: Cut) -> float:
        """Where a range that stops at this cut ends, given that it includes its end."""
        if cut.ties_below or not (self.step or self.is_heap(cut.value)):
            return cut.value
        if self.step:
            return cut.value - self.step
        last = float(self.sorted[max(0, self.rank(cut) - 1)])
        return last if self.is_date or last >= cut.value else shortest_between(last, cut.value)


def quantile(ascending: Floats, share: float) -> float:
    """As `np.quantile`, which would pass over values that are sorted already."""
    place, fraction = divmod(share * (len(ascending) - 1), 1)
    low, *high = ascending[int(place) : int(place) + 2].tolist()
    return float(low + fraction * (max(high, default=low) - low))


def roundest(low: float, high: float, is_date: bool = False) -> float:
    """From `low` to `high`, both included: a multiple of 100 before one of 50, and that before one of 10."""
    if low >= high:
        return low
    if is_date:
        return _roundest_date(low, high)
    middle = (low + high) / 2
    coarsest = -math.floor(math.log10(high - low)) - 1
    for places in range(coarsest, coarsest + _MOST_DIGITS):
        for candidate in (round(middle, places), round(round(2 * middle, places) / 2, places + 1)):
            if low <= candidate <= high:
                return candidate + 0.0
    return low


@lru_cache(maxsize=4096)
def digits(value: float, is_date: bool = False) -> float:
    """How hard it is to say. A final 5 is half a digit, and each part of a date is one."""
    if is_date:
        return 1 + sum(_floor(value, unit) != value for unit in _DATE_UNITS)
    count = significant_digits(value)
    return count - 0.5 * (significant_digits(2 * value) < count)


def _roundest_date(low: float, high: float) -> float:
    middle = (low + high) / 2
    for unit in _DATE_UNITS:
        nearest = min(_floor(middle, unit), _floor(middle, unit, later=1), key=lambda moment: abs(moment - middle))
        if low <= nearest <= high:
            return nearest
    return float(math.ceil(low))


def _floor(seconds: float, unit: str, later: int = 0) -> float:
    """The start of that year, month, day, hour or minute, or of a `later` one."""
    start = np.datetime64(int(seconds), "s").astype(f"datetime64[{unit}]") + np.array(later, f"timedelta64[{unit}]")
    return float(start.astype("datetime64[s]").astype(np.int64))
