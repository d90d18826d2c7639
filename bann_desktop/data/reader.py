"""From a source to a typed table: the cells, then the layout, then each column's kind."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bann_desktop.data.cells.column_reader import read_columns
from bann_desktop.data.formats.decoding import NotATableError
from bann_desktop.data.formats.text_files import NO_SEPARATOR, read_text, split_lone_column
from bann_desktop.data.formats.workbook import native, read_workbook
from bann_desktop.data.grid import BATCH_ROWS, CellGrid, Sheet, decoded
from bann_desktop.data.layout.finder import find_layout
from bann_desktop.data.layout.header import name_columns
from bann_desktop.data.layout.typical_rows import Row
from bann_desktop.data.loaded import Cell, LoadedTable, ReadSettings, RefusedError, Source, TypedCells, pasted_source
from bann_desktop.data.markers import labels_filled_down
from bann_desktop.data.reshaping import reshaped
from bann_desktop.model.table import Column, ColumnFormat, Table, match_name
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

_T = TypeVar("_T")

_GUESS_EVERYTHING = ReadSettings()
_SPLITTING_SHARE, _LAYOUT_SHARE = 0.6, 0.05  # Of the time that reading takes.
_TYPED_ROWS = 2048


def read_table(
    source: Source,
    settings: ReadSettings = _GUESS_EVERYTHING,
    *,
    known: Mapping[str, ColumnFormat] | None = None,
    usual_encoding: str | None = None,
    progress: Progress = SILENT,
) -> LoadedTable:
    """`known` are the formats that columns had in training. They fix the kinds, and settle what is ambiguous."""
    if settings.decimal not in (None, ".", ","):
        raise UserError(f'"{settings.decimal}" cannot be the decimal mark. Choose a point or a comma.')
    if not source.content or source.content.isspace():
        raise UserError(f'"{source.name}" is empty: there is nothing in it. Choose another file.')
    known, laid_out = known or {}, _SPLITTING_SHARE + _LAYOUT_SHARE
    sheet = _sheet(source, settings, known, usual_encoding, progress.part(0, _SPLITTING_SHARE))
    try:
        layout = find_layout(source.name, sheet, settings, known, progress.part(_SPLITTING_SHARE, laid_out))
    except UserError as error:
        raise RefusedError(str(error), source, settings, sheet.sheets) from None
    strips = {name: sheet.grid.column(at, layout.rows) for name, at in layout.positions.items()}
    applied = replace(settings, separator=sheet.used.separator, kinds=_matched(settings.kinds, strips))
    columns = read_columns(strips, applied, _matched(known, strips), progress.part(laid_out, 1))
    formats = {name: column.format for name, column in columns.items()}
    table = Table(tuple(column.column for column in columns.values()), len(layout.rows))
    labels = labels_filled_down(table)
    doubts = tuple(notice for column in columns.values() for notice in column.notices) + tuple(
        f'"{label.name}" is written once for each group, as in a pivot table. Its blanks were filled from above.'
        for label in labels
    )
    used = replace(
        sheet.used,
        header_row=layout.header_row,
        header_rows=layout.header_rows,
        decimal=_commonest(written.decimal for written in formats.values()),
        date_order=_commonest(written.date_order for written in formats.values()),
        kinds=applied.kinds,
    )
    loaded = LoadedTable(
        source=source,
        table=Table((*labels, *table.columns[len(labels) :]), table.rows),
        asked=settings,
        used=used,
        formats=formats,
        sheets=sheet.sheets,
        notices=(*sheet.notices, *layout.notices, *doubts),
        doubts=doubts,
        left_out=layout.left_out,
        unreadable={name: column.unreadable for name, column in columns.items() if column.unreadable},
    )
    return reshaped(loaded, read_texts)


def read_texts(texts: Sequence[str]) -> Column:
    """As the cells of one column, such as headings that may be dates."""
    lines = "\n".join(" ".join(text.replace('"', "").split()) for text in ("Texts", *texts))
    settings = ReadSettings(header_row=1, header_rows=1, encoding="utf-8", separator="\t")
    return read_table(pasted_source(lines), settings.keeping(range(2, len(texts) + 2))).table.columns[0]


def read_again(loaded: LoadedTable, settings: ReadSettings, progress: Progress = SILENT) -> LoadedTable:
    """The same source with other settings. Columns that come out the same are shared, so undo keeps no copy of them."""
    again = read_table(loaded.source, settings, progress=progress)
    columns = tuple(loaded.table[new.name] if _is_in(new, loaded.table) else new for new in again.table)
    return replace(again, table=Table(columns, again.table.rows))


def read_cells(loaded: LoadedTable, rows: Ints | None = None) -> TypedCells | None:
    """The table's rows, or these of them in this order, as they were typed. Nothing is guessed again.

    None if an earlier release split the file otherwise, so that its cells no longer line up with the table.
    """
    used = loaded.used
    settings = replace(used, encoding=loaded.asked.encoding, separator=used.separator or NO_SEPARATOR)
    grid = _sheet(loaded.source, settings, loaded.table.names, used.encoding, SILENT).grid
    in_file = loaded.file_rows()
    if grid.height != len(in_file) + len(loaded.header) + sum(run.count for run in loaded.left_out):
        return None
    positions, _ = name_columns(grid, [Row.of(grid, index) for index in loaded.header], in_file)
    if len(positions) != len(loaded.table.names):
        return None
    wanted = in_file if rows is None else in_file[rows]
    return TypedCells(tuple(positions), tuple(_as_typed(grid, at, wanted) for at in positions.values()))


def _sheet(
    source: Source, settings: ReadSettings, expected: Collection[str], usual_encoding: str | None, progress: Progress
) -> Sheet:
    # A workbook gives its own refusals, which name its sheets.
    sheet = read_workbook(source, settings, expected, progress) if source.is_workbook else None
    try:
        sheet = sheet or read_text(source, settings, expected, usual_encoding, progress)
        return split_lone_column(source.name, sheet, settings.separator, expected, progress.unreported())
    except NotATableError:
        raise
    except UserError as error:
        raise RefusedError(str(error), source, settings) from None


def _as_typed(grid: CellGrid, at: int, rows: Ints) -> Iterator[Cell]:
    for first in range(0, len(rows), BATCH_ROWS):
        ascending, places = np.unique(rows[first : first + BATCH_ROWS], return_inverse=True)
        texts = grid.column(at, ascending).texts()[places]
        for start in range(0, len(texts), _TYPED_ROWS):
            typed = decoded(texts[start : start + _TYPED_ROWS])
            yield from map(native, typed) if grid.is_workbook else typed


def _is_in(new: Column, table: Table) -> bool:
    if new.name not in table:
        return False
    old = table[new.name]
    same_labels = (old.kind, old.levels, old.spellings) == (new.kind, new.levels, new.spellings)
    return same_labels and np.array_equal(old.data, new.data, equal_nan=True)


def _matched(by_name: Mapping[str, _T], names: Collection[str]) -> dict[str, _T]:
    """The same values under the table's own spelling of each name."""
    loose = {
        found: value for name, value in by_name.items() if name not in names and (found := match_name(name, names))
    }
    return loose | {name: value for name, value in by_name.items() if name in names}


def _commonest(values: Iterable[_T | None]) -> _T | None:
    counts = Counter(value for value in values if value is not None)
    return counts.most_common(1)[0][0] if counts else None
