"""Totals, subtotals and averages. A label alone is not enough: Total is also a company, and Average a grade."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

from bann_desktop.data.cells.numbers import read_numbers
from bann_desktop.data.grid import Grid
from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.progress import Progress

_TOTAL_WORDS = (
    r"(?:grand |sub[- ]?|sous-)?(?:totals?|totale|totales|totaal|totalt|totaux)|sum|summe|summa|somme|suma|soma|"
    r"gesamt\w*|insgesamt|zwischensumme|\w*ergebnis|razem|celkem|итого|всего|合计|总计|合計|총계|σ"
)
_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\b.{{0,40}}|.{{0,40}}\b(?:{_TOTAL_WORDS})\W*", re.IGNORECASE)
_BARE_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\W*", re.IGNORECASE)
_OVERALL = re.compile(r"\W*(all|overall|alle|ensemble)\b.{0,30}", re.IGNORECASE)
_STATISTICS: dict[str, Callable[[Floats], float]] = {
    r"average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|media|média|gemiddelde?": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|anzahl|n": len,
    r"st(andar)?d\.? ?(dev(iation)?)?|stdev|sd": lambda values: float(np.std(values, ddof=1)),
}
_MOST_AT_FOOT = 8
_MOST_COLUMNS = 24
_SAMPLE_ROWS = 200
_CHEAP_ROWS = 50_000  # Up to here, reading the numbers an extra time costs too little to avoid.


class Totals:
    """Finds the rows that summarise the others. Numbers are read only once some row looks like a total."""

    def __init__(self, grid: Grid, rows: Ints, body: Body, progress: Progress) -> None:
        self._grid, self._rows, self._body, self._progress = grid, rows, body, progress
        self._columns = [at for at, kind in body.typed.items() if kind is Kind.NUMBER][:_MOST_COLUMNS]
        self._data = np.ones(len(rows), dtype=bool)

    def find(self) -> tuple[Ints, Row | None]:
        """The summary rows; and the last row, if it is labelled as a total but was kept because it is not one."""
        if not self._columns or len(self._rows) < 2:
            return self._rows[:0], None
        self._drop_subtotals()
        places = np.flatnonzero(self._data)[-_MOST_AT_FOOT:].tolist()
        start = len(places)
        while start > 1 and self._is_suspect(self._row(places[start - 1])):
            start -= 1
        for place in places[start:]:  # From the top, so that an average under a total is judged without it.
            above = self._data & (np.arange(len(self._rows)) < place)
            self._data[place] = not self._summarises(place, np.flatnonzero(above))
        if self._data[0] and _label(self._row(0), _TOTAL, _OVERALL):
            self._data[0] = not self._adds_up(0, np.flatnonzero(self._data)[1:], most=True)
        last = self._row(len(self._rows) - 1)
        doubtful = self._data[-1] and any(not self._body.recurs(last, at) for at in _label(last, _TOTAL))
        return self._rows[~self._data], last if doubtful else None

    def _row(self, place: int) -> Row:
        return Row.of(self._grid, self._rows[place])

    @cached_property
    def _values(self) -> Floats:
        """Rows by columns."""
        return self._read(self._rows)

    def _read(self, rows: Ints) -> Floats:
        strips = [self._grid.column(at, rows) for at in self._columns]
        return np.column_stack(
            [
                read_numbers(strip, mark, progress=self._progress).values
                for strip, mark in zip(strips, self._marks, strict=True)
            ]
        )

    @cached_property
    def _marks(self) -> list[str]:
        sample = np.union1d(self._rows[:_SAMPLE_ROWS], self._rows[-_MOST_AT_FOOT:])
        marks = [read_numbers(self._grid.column(at, sample), ".").proven_mark for at in self._columns]
        usual = next(filter(None, marks), ".")
        return [mark or usual for mark in marks]

    def _is_suspect(self, row: Row) -> bool:
        if _label(row, _TOTAL, _OVERALL) or _statistic(row):
            return True
        if self._has_gaps(row) and len(self._rows) < _CHEAP_ROWS:
            return True
        earlier = self._rows[: min(_SAMPLE_ROWS, int(np.searchsorted(self._rows, row.index)))]
        values = np.abs(self._read(np.append(earlier, row.index)))
        towers = np.count_nonzero(
            values[-1] > np.fmax.reduce(values[:-1]) * (1 if len(self._rows) < _CHEAP_ROWS else 10)
        )
        return bool(towers > 0 and 2 * towers >= np.count_nonzero(~np.isnan(values[-1])))

    def _has_gaps(self, row: Row) -> bool:
        """Whether the row lacks a category or a date that others have."""
        body = self._body
        return any(at not in row.cells for at in body.usually_filled if body.typed.get(at) is not Kind.NUMBER)

    def _summarises(self, place: int, above: Ints) -> bool:
        row, body = self._row(place), self._body
        if labels := _label(row, _TOTAL):
            if any(at in body.typed for at in labels):
                return True
            unique = [at for at in labels if not body.recurs(row, at)]
            bare = any(_BARE_TOTAL.fullmatch(row.cells[at]) for at in unique)
            return self._adds_up(place, above, most=not unique) or (bare and self._stands_out(place, above))
        if statistic := _statistic(row):
            agrees = 2 * self._agree(place, above, statistic) > self._filled(place)
            return not body.categories_in(row) and (agrees or self._has_gaps(row))
        # With no label, the sums must do all the work, and the fewer the rows the likelier a coincidence.
        hinted = self._has_gaps(row) or bool(_label(row, _OVERALL))
        needed = (1 if hinted else 2) + (len(above) < (3 if hinted else 4))
        sums = self._agree(place, above, np.sum) if len(above) > 1 else 0
        return not body.categories_in(row) and sums >= needed and 2 * sums >= self._filled(place)

    def _stands_out(self, place: int, above: Ints) -> bool:
        """A total that is out of date, or made of averages, is still unlike a row of data."""
        row, values = self._row(place), self._values[above]
        if self._has_gaps(row) or not self._body.values_in(row) or self._agree(place, above, np.mean) > 1:
            return True
        with np.errstate(over="ignore", invalid="ignore"):
            towers = self._values[place] > np.maximum(np.fmax.reduce(values), np.nansum(values, axis=0) / 2)
        described = sum(kind is not Kind.NUMBER for kind in row.kinds.values()) > 1
        return len(above) > 2 and not described and 2 * int(towers.sum()) > len(towers)

    def _drop_subtotals(self) -> None:
        labelled = np.zeros(len(self._rows), dtype=bool)
        head = [self._row(place) for place in range(min(len(self._rows) - 1, 2_000 * 20 // max(self._grid.width, 20)))]
        for at in {at for row in head for at in _label(row, _TOTAL)}:
            codes, texts = self._grid.column(at, self._rows).distinct(self._progress)
            labelled |= np.array([bool(_TOTAL.fullmatch(text.strip())) for text in texts])[codes]
        places = np.flatnonzero(labelled).tolist()
        runs = [(place, np.arange(start + 1, place)) for start, place in zip([-1, *places], places, strict=False)]
        runs = [(place, run) for place, run in runs if len(run)]
        agreeing = []
        for tried, (place, run) in enumerate(runs):
            self._progress.check()
            if self._adds_up(place, run, most=True):
                agreeing.append(place)
            elif tried > 2 * len(agreeing) + 20:
                return
        if 2 * len(agreeing) > len(runs) and any(len(run) > 1 for _, run in runs):
            self._data[agreeing] = False

    def _adds_up(self, place: int, others: Ints, *, most: bool) -> bool:
        sums = self._agree(place, others, np.sum)
        return sums > 0 and (not (most or len(others) == 1) or 2 * sums >= self._filled(place))

    def _filled(self, place: int) -> int:
        return int(np.count_nonzero(np.abs(self._values[place]) > 0))

    def _agree(self, place: int, others: Ints, statistic: Callable[[Floats], float]) -> int:
        """In how many columns the row holds that statistic of the others, give or take rounding."""
        count = 0
        for stated, values in zip(self._values[place].tolist(), self._values[others].T, strict=True):
            values = values[~np.isnan(values)]
            # One value repeated among zeros is no sum, and the average of one row is no evidence.
            if abs(stated) > 0 and np.count_nonzero(values) >= min(2, len(others)) > (statistic is not np.sum):
                with np.errstate(over="ignore", invalid="ignore"):
                    miss = abs(statistic(values) - stated)
                step = 10.0 ** -decimal_places(stated)
                whole_sum = statistic is np.sum and not (values % 1).any()
                slack = 0 if whole_sum else min(step * np.sqrt(len(values)), 0.002 * abs(stated))
                count += bool(miss <= (slack if statistic is np.sum else 0.51 * step) + 1e-9 * abs(stated))
        return count


def _label(row: Row, *patterns: re.Pattern[str]) -> list[int]:
    """Where among its first cells the row has such a label."""
    cells = list(row.cells.items())[:4]
    return [
        at
        for at, cell in cells
        if not cell[0].isdigit() or " " in cell
        for pattern in patterns
        if pattern.fullmatch(cell)
    ]


def _statistic(row: Row) -> Callable[[Floats], float] | None:
    for label, statistic in _STATISTICS.items():
        if re.fullmatch(rf"\W*(?:{label})\W*", row.first, re.IGNORECASE):
            return statistic
    return None
