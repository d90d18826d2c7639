"""From a source to a typed table: the cells, then the layout, then each column's kind."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bann_desktop.data.cells.columns import ColumnReader
from bann_desktop.data.formats.sheet import Sheet
from bann_desktop.data.formats.signatures import is_workbook
from bann_desktop.data.formats.text import NO_SEPARATOR, read_text
from bann_desktop.data.formats.workbook import native, read_workbook
from bann_desktop.data.grid import Grid
from bann_desktop.data.layout.finder import find_layout
from bann_desktop.data.layout.names import name_columns
from bann_desktop.data.layout.rows import Row
from bann_desktop.data.loaded import Cell, Cells, LoadedTable, ReadSettings, Source
from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.names import match_name
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

_T = TypeVar("_T")

_GUESS_EVERYTHING = ReadSettings()
_TYPED_BLOCK = 2048


def read_table(
    source: Source,
    settings: ReadSettings = _GUESS_EVERYTHING,
    *,
    known: Mapping[str, ColumnFormat] | None = None,
    progress: Progress = SILENT,
) -> LoadedTable:
    """`known` are the formats that columns had in training. They fix the kinds, and settle what is ambiguous."""
    if settings.decimal not in (None, ".", ","):
        raise UserError(f'"{settings.decimal}" cannot be the decimal mark. Choose a point or a comma.')
    _keep_freed_memory()
    known, whole = known or {}, progress
    split = 0.8 if is_workbook(source) else 0.2
    sheet = _sheet(source, settings, known, whole.part(0, split))
    layout = find_layout(source.name, sheet.grid, settings, known, whole.part(split, split + 0.04))
    names = layout.positions
    applied = replace(settings, separator=sheet.used.separator, kinds=_matched(settings.kinds, names))
    reader = ColumnReader(sheet.grid, layout.rows, names, applied, _matched(known, names), whole.part(split + 0.04, 1))
    typed = reader.read_all()
    formats = {name: column.format for name, column in typed.items()}
    used = replace(
        sheet.used,
        header_row=layout.header_row,
        header_rows=layout.header_rows,
        decimal=_commonest(written.decimal for written in formats.values()),
        date_order=_commonest(written.date_order for written in formats.values()),
        kinds=applied.kinds,
    )
    return LoadedTable(
        source=source,
        table=Table(tuple(column.column for column in typed.values()), len(layout.rows)),
        asked=settings,
        used=used,
        formats=formats,
        sheets=sheet.sheets,
        notices=(*sheet.notices, *layout.notices, *reader.notices),
        doubts=tuple(reader.notices),
        left_out=layout.left_out,
        unreadable={name: column.unreadable for name, column in typed.items() if column.unreadable},
    )


def read_again(loaded: LoadedTable, settings: ReadSettings, progress: Progress = SILENT) -> LoadedTable:
    """The same source with other settings. Columns that come out the same are shared, so undo keeps no copy of them."""
    again = read_table(loaded.source, settings, progress=progress)
    columns = tuple(loaded.table[new.name] if _is_in(new, loaded.table) else new for new in again.table)
    return replace(again, table=Table(columns, again.table.rows))


def _is_in(new: Column, table: Table) -> bool:
    if new.name not in table:
        return False
    old = table[new.name]
    same_labels = (old.kind, old.levels, old.spellings) == (new.kind, new.levels, new.spellings)
    return same_labels and np.array_equal(old.data, new.data, equal_nan=True)


def read_cells(loaded: LoadedTable, rows: Ints | None = None) -> Cells:
    """The table's rows as they were typed. What was guessed is taken from `loaded`, and not guessed again."""
    used = loaded.used
    settings = replace(used, encoding=loaded.asked.encoding, separator=used.separator or NO_SEPARATOR)
    grid = _sheet(loaded.source, settings, loaded.table.names, SILENT).grid
    in_file = loaded.file_rows()
    positions, _ = name_columns(grid, [Row.of(grid, index) for index in loaded.header], in_file)
    rows = in_file if rows is None else in_file[rows]
    return Cells(tuple(positions), tuple(_as_typed(grid, at, rows) for at in positions.values()))


def _keep_freed_memory() -> None:
    """glibc returns each block's scratch arrays to the system, and faults them in again: a fifth of a long read.

    Freeing one allocation just under 32 MB raises the size that it keeps (see the dynamic threshold in mallopt(3)).
    """
    np.empty(31 << 20, dtype=np.uint8)


def _sheet(source: Source, settings: ReadSettings, expected: Collection[str], progress: Progress) -> Sheet:
    return (read_workbook if is_workbook(source) else read_text)(source, settings, expected, progress)


def _as_typed(grid: Grid, column: int, rows: Ints) -> Iterator[Cell]:
    for first in range(0, len(rows), _TYPED_BLOCK):
        ascending, places = np.unique(rows[first : first + _TYPED_BLOCK], return_inverse=True)
        typed = grid.column(column, ascending).typed()
        texts = [typed[place] for place in places.tolist()]
        yield from texts if grid.quoted else map(native, texts)


def _matched(by_name: Mapping[str, _T], names: Collection[str]) -> dict[str, _T]:
    """The same values under the table's own spelling of each name."""
    loose = {
        found: value for name, value in by_name.items() if name not in names and (found := match_name(name, names))
    }
    return loose | {name: value for name, value in by_name.items() if name in names}


def _commonest(values: Iterable[_T | None]) -> _T | None:
    counts = Counter(value for value in values if value is not None)
    return counts.most_common(1)[0][0] if counts else None
