"""The columns as training reads them: ordered, or with levels. A date is ordered, and its parts have levels."""

from functools import cached_property

import numpy as np

from bann_desktop.model.dates import Part
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.network.cuts import SortedValues

MOST_LISTED = 8  # Levels named in one test.
_MOST_COMMON = 250  # Levels of one column that can be named; the rest are pooled with the rare ones.
_SUMMABLE = 1e40  # Beyond this size, or its inverse, a weight could leave the range that a formula allows.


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
        common = np.flatnonzero(counts >= fewest_rows)
        common = np.sort(common[np.argsort(-counts[common], kind="stable")[:_MOST_COMMON]])
        self.levels = tuple(column.levels[code] for code in common.tolist())
        slot_of_code = np.full(len(counts) + 1, self.RARE_SLOT)
        slot_of_code[common] = self.FIRST_SLOT + np.arange(len(common))
        slot_of_code[-1] = self.BLANK_SLOT
        self.slots = slot_of_code[column.codes]
        self.slot_counts = np.bincount(self.slots, minlength=self.FIRST_SLOT + len(common))
        self.has_blanks = bool(self.slot_counts[self.BLANK_SLOT])
        self.has_rare = bool(self.slot_counts[self.RARE_SLOT])
        self.has_unlisted = self.has_rare or (part is None and len(common) < len(counts))  # Even outside the sample.


Input = Ordered | Levelled
