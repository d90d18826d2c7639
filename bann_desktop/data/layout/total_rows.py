"""Totals, subtotals and averages, found by testing whether a row's numbers are a statistic of others.

A label alone is not enough: Total is also a company, and Average a grade.
"""

import math
import re
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from bann_desktop.data.cells.written_numbers import read_numbers
from bann_desktop.data.grid import CellGrid
from bann_desktop.data.layout.typical_rows import Body, Row
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.progress import Progress

Statistic = Callable[[Floats], float]

_SAMPLE_ROWS = 200
_FOOT_ROWS = 8
_MOST_ROUNDING = 0.002  # The share of a sum by which rounded parts may miss it.
_HALF_A_DIGIT = 0.51  # With a little room for a tie.

_TOTAL_WORDS = (
    r"(?:grand |sub[- ]?|sous-)?(?:totals?|totale|totales|totaal|totalt|totaux)|sum|summe|summa|somme|suma|soma|"
    r"gesamt\w*|insgesamt|zwischensumme|\w*ergebnis|razem|celkem|итого|всего|合计|总计|合計|총계|σ"
)
_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\b.{{0,40}}|.{{0,40}}\b(?:{_TOTAL_WORDS})\W*", re.IGNORECASE)
_BARE_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\W*", re.IGNORECASE)
_OVERALL = re.compile(r"\W*(all|overall|alle|ensemble)\b.{0,30}", re.IGNORECASE)
_STATISTICS: dict[str, Statistic] = {
    r"average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|media|média|gemiddelde?": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|anzahl|n": len,
    r"st(andar)?d\.? ?(dev(iation)?)?|stdev|sd": lambda values: float(np.std(values, ddof=1)),
}
_MOST_COLUMNS = 24
_LABEL_CELLS = 4  # A label is among a row's first cells.
_SEARCHED_ROWS = 2_000  # The first label of a subtotal is within this many rows.
_PATIENCE = 20  # This many labelled rows may fail to add up before the search for subtotals is given up.
_CHEAP_ROWS = 50_000  # Up to here, reading the numbers an extra time costs too little to avoid.


class TotalRows:
    """Finds the rows that summarise the others. Whole columns are read only once some row is put to the test."""

    def __init__(self, grid: CellGrid, rows: Ints, body: Body, progress: Progress) -> None:
        self._grid, self._rows, self._body, self._progress = grid, rows, body, progress
        self._columns = [at for at, kind in body.value_columns.items() if kind is Kind.NUMBER][:_MOST_COLUMNS]
        self._is_data = np.ones(len(rows), dtype=bool)

    @np.errstate(over="ignore", invalid="ignore")
    def find(self) -> tuple[Ints, Row | None]:
        """The summary rows; and the last row, if it is labelled as a total but was kept because it is not one."""
        if not self._columns or len(self._rows) < 2:
            return self._rows[:0], None
        self._is_data[self._subtotals()] = False
        for place in self._suspects_at_foot():  # From the top, so that an average under a total is judged without it.
            self._is_data[place] = not self._summarises(place, np.flatnonzero(self._is_data[:place]))
        if self._is_data[0] and _labels(self._row(0), _TOTAL, _OVERALL):
            self._is_data[0] = not self._mostly_adds_up(0, np.flatnonzero(self._is_data)[1:])
        last = self._row(-1)
        is_doubtful = self._is_data[-1] and self._own_labels(last)
        return self._rows[~self._is_data], last if is_doubtful else None

    def _row(self, place: int) -> Row:
        return Row.of(self._grid, self._rows[place])

    def _own_labels(self, row: Row) -> list[int]:
        """Where the row is called a total, and no other row is."""
        return [at for at in _labels(row, _TOTAL) if not self._body.recurs(row, at)]

    def _has_gaps(self, row: Row) -> bool:
        """Whether the row lacks a category or a date that others have."""
        body = self._body
        return any(at not in row.cells for at in body.usually_filled if body.value_columns.get(at) is not Kind.NUMBER)

    def _suspects_at_foot(self) -> list[int]:
        places = np.flatnonzero(self._is_data)[-_FOOT_ROWS:].tolist()
        return sorted(takewhile(self._is_suspect, reversed(places[1:])))

    def _is_suspect(self, place: int) -> bool:
        row, is_cheap = self._row(place), len(self._rows) < _CHEAP_ROWS
        if _labels(row, _TOTAL, _OVERALL) or _statistic(row) or (is_cheap and self._has_gaps(row)):
            return True
        return self._are_mostly_largest(place, times=1 if is_cheap else 10)

    def _summarises(self, place: int, above: Ints) -> bool:
        row = self._row(place)
        if _labels(row, _TOTAL):
            return self._is_labelled_total(place, above)
        if self._body.categories_in(row):
            return False
        if statistic := _statistic(row):
            mostly_agrees = 2 * self._columns_matching(place, above, statistic) > self._numbers_in(place)
            return mostly_agrees or self._has_gaps(row)
        return self._is_unlabelled_total(place, above)

    def _is_labelled_total(self, place: int, above: Ints) -> bool:
        row = self._row(place)
        if any(at in self._body.value_columns for at in _labels(row, _TOTAL)):
            return True  # The label is where a number or a date belongs.
        own_labels = self._own_labels(row)
        if own_labels and len(above) > 1:
            adds_up = self._columns_summed(place, above) > 0
        else:
            adds_up = self._mostly_adds_up(place, above)
        says_only_total = any(_BARE_TOTAL.fullmatch(row.cells[at]) for at in own_labels)
        return adds_up or (says_only_total and self._is_unlike_data(place, above))

    def _is_unlabelled_total(self, place: int, above: Ints) -> bool:
        """The sums must do all the work, and the fewer the rows the likelier a coincidence."""
        if len(above) < 2:
            return False
        row = self._row(place)
        if self._has_gaps(row) or _labels(row, _OVERALL):
            needed = 1 if len(above) >= 3 else 2
        else:
            needed = 2 if len(above) >= 4 else 3
        return self._columns_summed(place, above) >= needed and self._mostly_adds_up(place, above)

    def _is_unlike_data(self, place: int, above: Ints) -> bool:
        """A total that is out of date, or made of averages, still stands out."""
        row = self._row(place)
        if self._has_gaps(row) or not self._body.values_in(row) or self._columns_matching(place, above, np.mean) > 1:
            return True
        has_only_its_label = sum(kind is not Kind.NUMBER for kind in row.kinds.values()) <= 1
        return len(above) > 2 and has_only_its_label and self._are_nearly_sums(place, above)

    def _mostly_adds_up(self, place: int, others: Ints) -> bool:
        sums = self._columns_summed(place, others)
        return sums > 0 and 2 * sums >= self._numbers_in(place)

    def _subtotals(self) -> list[int]:
        """Rows labelled as totals, if most of them are the sums of the rows since the one before."""
        places = self._labelled_places()
        groups = [(place, np.arange(before + 1, place)) for before, place in pairwise([-1, *places])]
        groups = [(place, members) for place, members in groups if len(members)]
        agreeing: list[int] = []
        for tried, (place, members) in enumerate(groups):
            self._progress.check()
            if self._mostly_adds_up(place, members):
                agreeing.append(place)
            elif tried > 2 * len(agreeing) + _PATIENCE:  # So many have failed that Total must be a category.
                return []
        has_real_groups = any(len(members) > 1 for _, members in groups)
        return agreeing if has_real_groups and 2 * len(agreeing) > len(groups) else []

    def _labelled_places(self) -> list[int]:
        is_labelled = np.zeros(len(self._rows), dtype=bool)
        for at in range(self._body.start, min(self._body.start + 2 * _LABEL_CELLS, self._grid.width)):
            strip = self._grid.column(at, self._rows)
            head = strip.take(slice(min(_SEARCHED_ROWS, len(strip) - 1)))
            if any(map(_is_total_label, head.take(head.text_places()).distinct()[1])):
                codes, texts = strip.distinct(self._progress)
                is_labelled |= np.array(list(map(_is_total_label, texts)))[codes]
        return np.flatnonzero(is_labelled).tolist()

    def _numbers_in(self, place: int) -> int:
        """How many numbers the row has, other than zeros."""
        return int(np.count_nonzero(np.abs(self._values[place]) > 0))

    def _columns_summed(self, place: int, others: Ints) -> int:
        """In how many columns the row holds the sum of the others, give or take their rounding."""
        agreeing = 0
        for stated, values in self._pairs(place, others):
            if np.count_nonzero(values) < min(2, len(others)):  # One value repeated among zeros is no sum.
                continue
            rounding = min(_last_digit(stated) * np.sqrt(len(values)), _MOST_ROUNDING * abs(stated))
            agreeing += math.isclose(stated, values.sum(), abs_tol=rounding if (values % 1).any() else 0)
        return agreeing

    def _columns_matching(self, place: int, others: Ints, statistic: Statistic) -> int:
        """In how many columns the row holds that statistic of the others. That of one value is no evidence."""
        return sum(
            int(np.count_nonzero(values)) > 1
            and math.isclose(stated, statistic(values), abs_tol=_HALF_A_DIGIT * _last_digit(stated))
            for stated, values in self._pairs(place, others)
        )

    def _are_mostly_largest(self, place: int, times: float) -> bool:
        """Whether half of the row's numbers are `times` as large as any in the first rows. This reads few rows."""
        earlier = self._rows[: min(_SAMPLE_ROWS, place)]
        sizes = np.abs(self._read(np.append(earlier, self._rows[place])))
        larger = np.count_nonzero(sizes[-1] > times * np.fmax.reduce(sizes[:-1]))
        return bool(larger > 0 and 2 * larger >= np.count_nonzero(~np.isnan(sizes[-1])))

    def _are_nearly_sums(self, place: int, others: Ints) -> bool:
        """Whether most of the row's numbers exceed every other row's, and half of their sum."""
        values = self._values[others]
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
        proven = [read_numbers(self._grid.column(at, sample), ".").proven for at in self._columns]
        usual = next(filter(None, proven), ".")
        return [mark or usual for mark in proven]


def _last_digit(stated: float) -> float:
    """What the last digit is worth: 0.01 for 12.25."""
    return 10.0 ** -decimal_places(stated)


def _is_total_label(text: str) -> bool:
    has_letters = any(map(str.isalpha, text))  # Much quicker than the pattern, and most cells are numbers.
    return has_letters and _TOTAL.fullmatch(text.strip()) is not None


def _labels(row: Row, *patterns: re.Pattern[str]) -> list[int]:
    """Where among its first cells the row has such a label."""
    first_cells = list(row.cells.items())[:_LABEL_CELLS]
    return [at for at, cell in first_cells if any(pattern.fullmatch(cell) for pattern in patterns)]


def _statistic(row: Row) -> Statistic | None:
    for label, statistic in _STATISTICS.items():
        if re.fullmatch(rf"\W*(?:{label})\W*", row.first, re.IGNORECASE):
            return statistic
    return None
