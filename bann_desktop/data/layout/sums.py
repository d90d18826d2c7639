"""The numbers in a table's rows, for testing whether one row is a statistic of others."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bann_desktop.data.cells.numbers import read_numbers
from bann_desktop.data.grid import CellGrid
from bann_desktop.model.decimals import decimal_places
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.progress import Progress

Statistic = Callable[[Floats], float]

_SAMPLE_ROWS = 200
_FOOT_ROWS = 8
_FLOAT_NOISE = 1e-9
_MOST_ROUNDING = 0.002  # The share of a sum by which rounded parts may miss it.
_HALF_A_DIGIT = 0.51  # With a little room for a tie.


class RowSums:
    """Whole columns are read only once some row is put to the test."""

    def __init__(self, grid: CellGrid, rows: Ints, columns: list[int], progress: Progress) -> None:
        self._grid, self._rows, self._columns, self._progress = grid, rows, columns, progress

    def numbers_in(self, place: int) -> int:
        """How many numbers the row has, other than zeros."""
        return int(np.count_nonzero(np.abs(self._values[place]) > 0))

    def columns_summed(self, place: int, others: Ints) -> int:
        """In how many columns the row holds the sum of the others, give or take their rounding."""
        agreeing = 0
        for stated, values in self._pairs(place, others):
            if np.count_nonzero(values) < min(2, len(others)):  # One value repeated among zeros is no sum.
                continue
            rounding = min(_last_digit(stated) * np.sqrt(len(values)), _MOST_ROUNDING * abs(stated))
            agreeing += _agrees(stated, np.sum, values, rounding if (values % 1).any() else 0)
        return agreeing

    def columns_matching(self, place: int, others: Ints, statistic: Statistic) -> int:
        """In how many columns the row holds that statistic of the others. That of one value is no evidence."""
        return sum(
            int(np.count_nonzero(values)) > 1
            and _agrees(stated, statistic, values, _HALF_A_DIGIT * _last_digit(stated))
            for stated, values in self._pairs(place, others)
        )

    def are_mostly_largest(self, place: int, times: float) -> bool:
        """Whether half of the row's numbers are `times` as large as any in the first rows. This reads few rows."""
        earlier = self._rows[: min(_SAMPLE_ROWS, place)]
        sizes = np.abs(self._read(np.append(earlier, self._rows[place])))
        with np.errstate(over="ignore"):
            larger = np.count_nonzero(sizes[-1] > times * np.fmax.reduce(sizes[:-1]))
        return bool(larger > 0 and 2 * larger >= np.count_nonzero(~np.isnan(sizes[-1])))

    def are_nearly_sums(self, place: int, others: Ints) -> bool:
        """Whether most of the row's numbers exceed every other row's, and half of their sum."""
        values = self._values[others]
        with np.errstate(over="ignore", invalid="ignore"):
            is_large = self._values[place] > np.maximum(np.fmax.reduce(values), np.nansum(values, axis=0) / 2)
        return 2 * int(is_large.sum()) > len(is_large)

    def _pairs(self, place: int, others: Ints) -> list[tuple[float, Floats]]:
        """Each of the row's numbers, with the others' in its column."""
        columns = zip(self._values[place].tolist(), self._values[others].T, strict=True)
        return [(stated, values[~np.isnan(values)]) for stated, values in columns if abs(stated) > 0]

    @cached_property
    def _values(self) -> Floats:
        """Rows by columns."""
        return self._read(self._rows)

    def _read(self, rows: Ints) -> Floats:
        columns = zip(self._columns, self._decimal_marks, strict=True)
        read = [read_numbers(self._grid.column(at, rows), mark, progress=self._progress) for at, mark in columns]
        return np.column_stack([numbers.values for numbers in read])

    @cached_property
    def _decimal_marks(self) -> list[str]:
        sample = np.union1d(self._rows[:_SAMPLE_ROWS], self._rows[-_FOOT_ROWS:])
        proven = [read_numbers(self._grid.column(at, sample), ".").proven_mark for at in self._columns]
        usual = next(filter(None, proven), ".")
        return [mark or usual for mark in proven]


def _last_digit(stated: float) -> float:
    """What the last digit is worth: 0.01 for 12.25."""
    return 10.0 ** -decimal_places(stated)


def _agrees(stated: float, statistic: Statistic, values: Floats, slack: float) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(statistic(values) - stated) <= slack + _FLOAT_NOISE * abs(stated))
