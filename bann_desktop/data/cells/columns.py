"""Typing the columns of a table, with a notice for everything that was guessed or could not be read."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bann_desktop.data.cells import kinds
from bann_desktop.data.cells.conventions import Evidence, guess_decimal, guess_order, looks_grouped
from bann_desktop.data.cells.dates import CENTURY_PIVOT, Dates, read_dates
from bann_desktop.data.cells.numbers import Numbers, is_measure, read_number_columns, read_numbers
from bann_desktop.data.cells.shapes import unguarded
from bann_desktop.data.grid import TAGS, Grid, Strip
from bann_desktop.data.loaded import ReadSettings, Unreadable
from bann_desktop.data.markers import is_error
from bann_desktop.model.column_format import ColumnFormat, DateOrder
from bann_desktop.model.dates import date_text
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.language.words import listed
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import Progress

_SAMPLE_ROWS = 2_000
_WORTH_TRYING = 0.3  # A sample with less than this share of numbers, or of dates, rules them out.
_SHOWN = 30


@dataclass(frozen=True, eq=False)
class Typed:
    column: Column
    format: ColumnFormat
    unreadable: Unreadable | None = None


class ColumnReader:
    """Looks at a sample of every column first, since one column can settle how another is written."""

    def __init__(
        self,
        grid: Grid,
        rows: Ints,
        positions: Mapping[str, int],
        settings: ReadSettings,
        known: Mapping[str, ColumnFormat],
        progress: Progress,
    ) -> None:
        """`positions` are the columns' places in the grid. `settings.kinds` and `known` use exactly their names."""
        self.notices: list[str] = []
        self._grid, self._rows, self._positions, self._progress = grid, rows, positions, progress
        self._separator = settings.separator
        self._kinds = {name: written.kind for name, written in known.items()} | dict(settings.kinds)
        self._possible: dict[str, set[Kind]] = {}
        marks, orders = {}, {}
        for name, position in positions.items():
            progress.check()
            sample = _sample(grid, position, rows)
            numbers = read_numbers(sample, ".")
            self._possible[name] = {Kind.NUMBER} if _is_possible(numbers) else set()
            if kinds.read_share(numbers) > 0.5:
                if numbers.proven_mark and self._kinds.get(name, Kind.NUMBER) is Kind.NUMBER:
                    marks[name] = numbers.proven_mark
            elif _is_possible(dates := read_dates(sample, DateOrder.DAY_FIRST)) or dates.proofs:
                self._possible[name].add(Kind.DATE)
                if dates.proven_order:
                    orders[name] = dates.proven_order
        self._possible |= {name: {kind} for name, kind in self._kinds.items()}
        self.decimals = Evidence(settings.decimal, marks, {n: f.decimal for n, f in known.items() if f.decimal})
        self.orders = Evidence(settings.date_order, orders, {n: f.date_order for n, f in known.items() if f.date_order})

    def read_all(self) -> dict[str, Typed]:
        positions, strict = self._positions, self.decimals.asked is not None
        marks = {at: self._first_mark(name) for name, at in positions.items() if Kind.NUMBER in self._possible[name]}
        share = 0.9 * len(marks) / len(positions)
        ahead = read_number_columns(
            self._grid, self._rows, marks, strict=strict, progress=self._progress.part(0, share)
        )
        typed = {}
        for name, at in positions.items():
            typed[name] = self._read(name, ahead.pop(at, None))
            self._progress.part(share, 1)(len(typed) / len(positions))
        return typed

    def _first_mark(self, name: str) -> str:
        """The decimal mark as far as the samples tell."""
        return self.decimals.settle(name, self.decimals.proven.get(name)) or "."

    def _read(self, name: str, numbers: Numbers | None) -> Typed:
        """`numbers` is the column read with its first mark, if it may hold numbers."""
        kind = self._kinds.get(name)
        if numbers is not None:
            numbers, decimal, doubtful = self._settle_numbers(name, numbers)
            if kind is None and kinds.could_be_dates(name, numbers):
                dates = read_dates(self._cells(name), DateOrder.DAY_FIRST, from_numbers=True, progress=self._progress)
                if not dates.unreadable.any():
                    row = int(np.nanargmin(dates.values))
                    self.notices.append(
                        f'"{name}" was read as dates, so "{self._text(name, row)}" is {date_text(dates.values[row])}. '
                        "If it holds amounts, set it to numbers."
                    )
                    return Typed(Column.of_dates(name, dates.values), ColumnFormat(Kind.DATE))
            if kind or kinds.are_numbers(numbers, self._cells(name, numbers.unreadable)):
                self._explain_numbers(name, numbers, doubtful)
                unreadable = self._unreadable(name, numbers.unreadable, Kind.NUMBER)
                return Typed(Column.of_numbers(name, numbers.values), ColumnFormat(Kind.NUMBER, decimal), unreadable)
        if Kind.DATE in self._possible[name]:
            dates, order, doubtful = self._dates(name, from_numbers=kind is not None)
            if kind or kinds.are_dates(dates):
                self._explain_dates(name, dates, order if doubtful else None)
                unreadable = self._unreadable(name, dates.unreadable, Kind.DATE)
                return Typed(Column.of_dates(name, dates.values), ColumnFormat(Kind.DATE, None, order), unreadable)
        if numbers is not None and kinds.read_share(numbers) >= 0.5:
            self._explain_categories(name, numbers)
        codes, texts = self._cells(name).distinct(self._progress)
        texts = [text if text[:1] not in "#E='" else "" if is_error(text) else unguarded(text) for text in texts]
        return Typed(Column.of_codes(name, codes, texts), ColumnFormat(Kind.CATEGORY))

    def _settle_numbers(self, name: str, numbers: Numbers) -> tuple[Numbers, str | None, bool]:
        """The final reading; the decimal mark, if anything shows it; and whether that is in doubt."""
        evidence = self.decimals
        decimal, doubtful = evidence.settle(name, numbers.proven_mark), False
        if not numbers.ambiguous or evidence.asked:
            return numbers, decimal, False
        if decimal is None:
            decimal, doubtful = guess_decimal(numbers, self._separator)
        elif not numbers.proofs and evidence.trained.get(name) != decimal:
            # Other columns settled it. Say so if this one, taken alone, points the other way.
            doubtful = looks_grouped(numbers) if decimal in numbers.ambiguous else decimal == "," and not numbers.short
        if decimal != self._first_mark(name):
            numbers = read_numbers(self._cells(name), decimal, progress=self._progress)
        return numbers, decimal, doubtful

    def _dates(self, name: str, *, from_numbers: bool) -> tuple[Dates, DateOrder | None, bool]:
        """Also the order, if anything shows it, and whether that is in doubt."""
        strip = self._cells(name)
        first = self.orders.settle(name, self.orders.proven.get(name)) or DateOrder.DAY_FIRST
        dates = read_dates(strip, first, from_numbers=from_numbers, progress=self._progress)
        order, doubtful = self.orders.settle(name, dates.proven_order), False
        if order is None and dates.ambiguous_row is not None:
            example = self._text(name, dates.ambiguous_row)
            order, doubtful = guess_order(strip.take(slice(_SAMPLE_ROWS)), example), True
        if order is not None and order is not first:
            dates = read_dates(strip, order, from_numbers=from_numbers, progress=self._progress)
        return dates, order, doubtful

    def _explain_numbers(self, name: str, numbers: Numbers, doubtful: bool) -> None:
        if doubtful:
            row = numbers.ambiguous_row
            self.notices.append(
                f'The numbers in "{name}" are ambiguous: the mark in "{self._text(name, row)}" could be a decimal '
                f"mark or a thousands mark. It was read as {exact_text(numbers.values[row])}. If that is wrong, set "
                "the decimal mark."
            )
        if len(numbers.proofs) > 1 and self.decimals.asked is None:
            self.notices.append(
                f'"{name}" mixes decimal points and decimal commas. Each cell was read as it is written.'
            )
        units = sorted(unit for unit in numbers.units if unit)
        if "%" in units and len(numbers.units) > 1:
            self.notices.append(f'"{name}" mixes percentages with plain numbers: 12% was read as 0.12, and 12 as 12.')
        elif len({unit.removesuffix("s") for unit in units}) > 1:
            self.notices.append(f'"{name}" mixes {listed(units)}. The amounts were read as they stand, not converted.')
        elif units and is_measure(units[0]):
            self.notices.append(f'"{name}" was read as numbers, without the unit "{units[0]}".')

    def _explain_dates(self, name: str, dates: Dates, guessed: DateOrder | None) -> None:
        if guessed and (row := dates.ambiguous_row) is not None:
            self.notices.append(
                f'The dates in "{name}" are ambiguous: "{self._text(name, row)}" could have the day or the month '
                f"first. They were read {guessed}, so that one is {date_text(dates.values[row])}. If that is wrong, "
                "set the date order."
            )
        if len(dates.proofs) > 1:
            self.notices.append(f'"{name}" mixes day-first and month-first dates, so any of them may be misread.')
        if (row := dates.short_year_row) is not None:
            self.notices.append(
                f'"{name}" has two-digit years, as in "{self._text(name, row)}". They were read as '
                f"{1900 + CENTURY_PIVOT} to {1999 + CENTURY_PIVOT}."
            )

    def _explain_categories(self, name: str, numbers: Numbers) -> None:
        if kinds.are_codes(numbers):
            why = "its digits are codes, with leading zeros or too long for a number"
        elif numbers.unreadable.any():
            row = int(numbers.unreadable.argmax())
            why = f'it mixes numbers with text, such as "{self._text(name, row)}" in row {self._rows[row] + 1}'
        else:
            why = f"it mixes units ({listed(sorted(filter(None, numbers.units)))})"
        self.notices.append(f'"{name}" was read as categories, because {why}. If it holds amounts, set it to numbers.')

    def _unreadable(self, name: str, unreadable: Bools, kind: Kind) -> Unreadable | None:
        rows = np.flatnonzero(unreadable)
        if not len(rows):
            return None
        self.notices.append(
            f'"{name}" has {PLAIN.count(len(rows), "cell")} that could not be read as a {kind}, such as '
            f'"{self._text(name, int(rows[0]))}" in row {self._rows[rows[0]] + 1}. Such cells are taken as blank.'
        )
        codes, texts = self._cells(name, rows).distinct(self._progress)
        return Unreadable(rows, tuple(texts[code] for code in codes.tolist()))

    def _cells(self, name: str, rows: Ints | Bools | slice = slice(None)) -> Strip:
        return self._grid.column(self._positions[name], self._rows[rows])

    def _text(self, name: str, row: int) -> str:
        return " ".join(self._cells(name, slice(row, row + 1)).typed()[0].lstrip(TAGS).split())[:_SHOWN]


def _sample(grid: Grid, position: int, rows: Ints) -> Strip:
    """Cells from all along a column; if it is mostly blank, from those that are not."""
    sample = grid.column(position, rows[:: len(rows) // _SAMPLE_ROWS + 1])
    if len(sample) == len(rows) or sample.blank().mean() < 0.9:
        return sample
    filled = rows[~grid.column(position, rows).blank()]
    return grid.column(position, filled[:: len(filled) // _SAMPLE_ROWS + 1])


def _is_possible(sample: Numbers | Dates) -> bool:
    return not sample.unreadable.any() or kinds.read_share(sample) >= _WORTH_TRYING
