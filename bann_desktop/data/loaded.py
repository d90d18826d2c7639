"""Where a table comes from and how large it may be, what reading it takes, what that gives, and what it passed over.

Each limit is checked before the memory for it is spent.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date, time
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np

from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.table import Column, ColumnFormat, DateOrder, Kind, Table
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import open_for_reading

# What to offer in a file dialog. The content decides how a file is read, whatever it is called.
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

PASTED = "Pasted cells"

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 1_000 * MEGABYTE
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 25_000_000  # A workbook's cells are all in memory at once, at several times the cost of text.
MAX_CELL_BYTES = 131_072  # Room for the longest cell that Excel holds, in any script.

Cell = str | float | bool | date | time  # A blank is empty text.

ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
# What a project keeps of a workbook starts with this line, which gives the workbook's checksum and size.
LONE_SHEET = re.compile(rb"BANN sheet ([0-9a-f]{64}) ([0-9]{1,18})\n")
_BLOCK_BYTES, _SAMPLE_BYTES = 1 << 12, 1 << 18
_SURELY_LONG = 10_000_000  # Bytes.
_BETWEEN_WORDS = re.compile(rb"[\x00-\x2f]")  # A sample that ends before one of these cuts no UTF-8 character.


def made_up_name(number: int) -> str:
    """For a column that the header does not name."""
    return f"Column {number}"


def _require_file_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(
            f'"{name}" is too large: {size // MEGABYTE:,} MB, and the limit is {MAX_FILE_BYTES // MEGABYTE:,} MB. '
            "Save a sample of its rows, or fewer columns."
        )


def require_shape(name: str, rows: int, columns: int, max_cells: int | None = None) -> None:
    for count, limit, noun in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, max_cells or MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UserError(
                f'"{name}" is too large: it has at least {count:,} {noun}, and the limit is {limit:,}. '
                "Save just the rows and columns that you need, and open that."
            )


def require_cell_length(name: str, length: int) -> None:
    if length > MAX_CELL_BYTES:
        raise cell_too_long(name)


def cell_too_long(name: str) -> UserError:
    return UserError(
        f'"{name}" has a cell that is too long: the limit is {MAX_CELL_BYTES:,} bytes. '
        "Delete the column that holds it, or check that the file is a table."
    )


def require_unpacked_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(
            f'"{name}" is too large: it unpacks to {size // MEGABYTE:,} MB, and the limit is '
            f"{MAX_UNPACKED_BYTES // MEGABYTE:,} MB. Save the sheet that you need as CSV, and open that."
        )


@dataclass(frozen=True, eq=False)
class Source:
    """A file's bytes, or pasted text as UTF-8. Keeping them lets a table be read again after its file is gone."""

    name: str
    content: bytes = field(repr=False)
    path: Path | None = None

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith((ZIP, _OLD_OFFICE)) or LONE_SHEET.match(self.content) is not None

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the whole file, even if only a sheet of it was kept."""
        lone = LONE_SHEET.match(self.content)
        return lone[1].decode() if lone else hashlib.sha256(self.content).hexdigest()

    @property
    def identity(self) -> bytes:
        """Equal for two sources that came from the same bytes."""
        return self.checksum.encode() if self.is_workbook else self.content

    def is_kept_in(self, path: Path) -> bool:
        """Whether that file holds this source, perhaps with rows added."""
        lone = LONE_SHEET.match(self.content)
        size = int(lone[2]) if lone else len(self.content)
        with open_for_reading(path) as file:
            return Source(path.name, file.read(size)).identity == self.identity

    @cached_property
    def encoding_sample(self) -> bytes:
        """The file from its first block that is not ASCII, which may be far down; or from its start, if all are."""
        starts = range(0, 0 if self.content.isascii() else len(self.content), _BLOCK_BYTES)
        first = next((start for start in starts if not self.content[start : start + _BLOCK_BYTES].isascii()), 0)
        end_of_word = _BETWEEN_WORDS.search(self.content, first + _SAMPLE_BYTES)
        return self.content[first : end_of_word.start() if end_of_word else None]


def open_source(path: Path) -> Source:
    with open_for_reading(path) as file:
        _require_file_size(path.name, size := os.fstat(file.fileno()).st_size)
        try:
            with ThreadPoolExecutor(1) as reading:
                content = reading.submit(file.read)
                if size > _SURELY_LONG:
                    import_module("pandas")  # A long table needs it, and it loads while the disk is read.
                return Source(path.name, content.result(), path)
        except OSError as error:
            raise UserError(f'"{path.name}" could not be read: {error.strerror}.') from None


def pasted_source(text: str) -> Source:
    if not text.strip():
        raise UserError("There is nothing to paste. Copy the cells, with their header, and try again.")
    content = text.encode("utf-8", errors="replace")
    _require_file_size(PASTED, len(content))
    return Source(PASTED, content)


@dataclass(frozen=True)
class Summary:
    """One row for each period and place, in which each column of numbers is summed or averaged."""

    date: str
    per: PeriodLength
    place: str | None = None
    averages: bool = False

    @property
    def words(self) -> str:
        by = f'{self.per} and "{self.place}"' if self.place else self.per
        return f"Averaged by {by}" if self.averages else f"Summed by {by}"


@dataclass(frozen=True)
class ReadSettings:
    """None leaves a setting to be guessed."""

    sheet: str | None = None
    header_row: int | None = None  # The header's first row, counted from 1 as a spreadsheet does; 0 for no header.
    header_rows: int | None = None  # How many rows the header takes.
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # By column name.
    dropped_rows: frozenset[int] = frozenset()  # Rows of the file, counted from 1, that are not to be read.
    kept_rows: frozenset[int] = frozenset()  # Rows that are data, whatever they look like.
    # The table is then reshaped by these, in this order.
    turns_columns: bool = False  # Columns that are headed by periods become rows.
    joins_dates: bool = False  # A year and a month also become a date.
    summary: Summary | None = None

    @property
    def changes_rows(self) -> bool:
        """Whether the table's rows are no longer the file's."""
        return self.turns_columns or self.summary is not None

    def dropping(self, rows: Iterable[int]) -> "ReadSettings":
        chosen = frozenset(map(int, rows))
        return replace(self, dropped_rows=self.dropped_rows | chosen, kept_rows=self.kept_rows - chosen)

    def keeping(self, rows: Iterable[int]) -> "ReadSettings":
        chosen = frozenset(map(int, rows))
        return replace(self, dropped_rows=self.dropped_rows - chosen, kept_rows=self.kept_rows | chosen)


class RefusedError(UserError):
    """A file gave no table, but might with other settings."""

    def __init__(self, message: str, source: Source, asked: ReadSettings, sheets: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.source, self.asked, self.sheets = source, asked, sheets


@dataclass(frozen=True)
class LeftOut:
    """`count` rows of the file, from `row` on (counted from 1), that are neither header nor data."""

    row: int
    count: int
    reason: str  # A short noun phrase: "title", "total", "blank row", "footnote".
    text: str  # How the first of them begins.

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.count)


@dataclass(frozen=True, eq=False)
class Unreadable:
    """The cells of one column that were taken as blanks because they are not of its kind."""

    rows: Ints  # In the table, from 0.
    texts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class LoadedTable:
    source: Source
    table: Table
    asked: ReadSettings  # What the user set.
    used: ReadSettings  # The same, with the guesses filled in; None where a setting does not apply to this file.
    formats: Mapping[str, ColumnFormat]
    sheets: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # The notices about cells, which may have been misread.
    left_out: tuple[LeftOut, ...] = ()
    unreadable: Mapping[str, Unreadable] = field(default_factory=dict)  # Only columns that have such cells.

    @property
    def header(self) -> range:
        """The header's rows in the file, from 0."""
        first = (self.used.header_row or 1) - 1
        return range(first, first + (self.used.header_rows or 0))

    def with_doubt(self, notice: str) -> "LoadedTable":
        return replace(self, notices=(*self.notices, notice), doubts=(*self.doubts, notice))

    def file_rows(self) -> Ints:
        """Where each of the table's rows is in the file, from 0."""
        runs = [self.header, *(range(run.row - 1, run.row - 1 + run.count) for run in self.left_out)]
        is_data = np.ones(self.table.rows + sum(map(len, runs)), dtype=bool)
        for run in runs:
            is_data[run.start : run.stop] = False
        return np.flatnonzero(is_data)[: self.table.rows]


@dataclass(frozen=True, eq=False)
class TypedCells:
    """A table's cells as they were typed: text from a CSV, and a workbook's own values."""

    names: tuple[str, ...]
    columns: tuple[Iterator[Cell], ...]  # Made as they are taken: as Python objects, a long table is gigabytes.


def left_out_listing(loaded: LoadedTable) -> Table:
    runs = loaded.left_out
    return Table.of(
        Column.of_numbers("Row of the file", [run.row for run in runs]),
        Column.of_numbers("Rows", [run.count for run in runs]),
        Column.of_texts("Why", [run.reason for run in runs]),
        Column.verbatim("Begins with", [run.text for run in runs]),
    )


def unreadable_listing(loaded: LoadedTable) -> Table:
    """The cells that were taken as blank, column by column. Rows are counted from 1."""
    names, cells = tuple(loaded.unreadable), loaded.unreadable.values()
    columns = np.repeat(np.arange(len(names), dtype=np.int32), [len(lost.rows) for lost in cells])
    rows = np.concatenate([np.arange(0), *(lost.rows for lost in cells)])
    return Table.of(
        Column.of_numbers("Row of the file", loaded.file_rows()[rows] + 1),
        Column.of_numbers("Row of the table", rows + 1),
        Column("Column", Kind.CATEGORY, columns, names),
        Column.verbatim("The cell holds", [text for lost in cells for text in lost.texts]),
        Column("Which is not a", Kind.CATEGORY, columns, tuple(loaded.table[name].kind.value for name in names)),
    )
