"""Where the table is in a grid. Every row ends up as header, as data, or as left out with a reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bann_desktop.data.formats.text import SEPARATOR_HINT
from bann_desktop.data.grid import Grid
from bann_desktop.data.layout import notes
from bann_desktop.data.layout.header import find_header
from bann_desktop.data.layout.names import name_columns
from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.data.layout.totals import Totals
from bann_desktop.data.loaded import LeftOut, ReadSettings
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_HEAD_ROWS, _HEAD_CELLS = 200, 20_000
_SHOWN = 60
_BLANK = "blank row"


@dataclass(frozen=True, eq=False)
class Layout:
    rows: Ints
    positions: dict[str, int]  # Each column's place in the grid, by name.
    header_row: int  # As in `ReadSettings`.
    header_rows: int
    left_out: tuple[LeftOut, ...]
    notices: tuple[str, ...]


def find_layout(name: str, grid: Grid, settings: ReadSettings, expected: Collection[str], progress: Progress) -> Layout:
    """`expected` are names that the header is likely to hold."""
    everything = np.arange(grid.height)
    lone = grid.blank_rows(everything, range(1, grid.width))
    blank = grid.blank_rows(lone, [0])
    rows = np.delete(everything, blank)
    reasons = {_BLANK: blank}

    def leave_out(reason: str, some: Ints | Sequence[int]) -> None:
        nonlocal rows
        if len(some):
            taken = np.isin(rows, some) & ~np.isin(rows + 1, list(settings.kept_rows))
            reasons[reason], rows = np.append(reasons.get(reason, rows[:0]), rows[taken]), rows[~taken]

    leave_out("your choice", [row - 1 for row in settings.dropped_rows])
    if grid.quoted and grid.height and SEPARATOR_HINT.match(grid.content[:20].decode(errors="ignore")):
        leave_out("separator hint", [0])
    if not len(rows):
        raise UserError(f'"{name}" is empty: there is no table in it. Choose another file or sheet.')
    header, start = _header(name, grid, rows, settings, expected)
    leave_out("title", rows[rows < (header[0].index if header else start)])
    rows = rows[rows >= start]
    leave_out("ruled line", notes.ruled_lines(grid, rows))
    if not len(rows):
        raise UserError(f'"{name}" has no data: there are no rows under its header. Choose another file or sheet.')
    progress(0.5)
    body = Body(header[-1:] + _head(grid, rows))
    if body.typed:
        leave_out("repeated header", list(notes.repeated_headers(grid, rows, header)))
        leave_out("another table", notes.second_table(grid, rows, body, header))
    leave_out("footnote", notes.footnotes(grid, rows, body))
    if body.filled > 1:
        leave_out("note", notes.inner_notes(grid, lone[np.isin(lone, rows)], body))
    totals, doubtful = Totals(grid, rows, body, progress).find()
    leave_out("total", totals)
    if not len(rows):
        raise UserError(f'"{name}" has no data: there are only notes under its header. Choose another file or sheet.')
    if len(totals):
        leave_out("footnote", notes.footnotes(grid, rows, body))
    positions, notices = name_columns(grid, header, rows)
    if len(positions) == 1 and expected:  # With one column, a blank line is a row to be scored, with a blank in it.
        inner = (blank > rows[0]) & (blank < rows[-1])
        rows, reasons[_BLANK] = np.union1d(rows, blank[inner]), blank[~inner]
    left_out = _runs(grid, reasons)
    notices = _left_out_notices(left_out) + _header_notices(header, settings) + notices
    if doubtful:
        notices.append(
            f'Row {doubtful.index + 1} ("{doubtful.text[:_SHOWN]}") may be a total, but it is not the sum of the rows '
            "above, so it was kept as data. If it is a total, delete it."
        )
    first = header[0].index + 1 if header else 0
    return Layout(rows, positions, first, start - first + 1 if header else 0, left_out, tuple(notices))


def _head(grid: Grid, rows: Ints) -> list[Row]:
    return [Row.of(grid, index) for index in rows[: min(_HEAD_ROWS, max(_HEAD_CELLS // grid.width, 20))]]


def _header(
    name: str, grid: Grid, rows: Ints, settings: ReadSettings, expected: Collection[str]
) -> tuple[list[Row], int]:
    if settings.header_row == 0 or settings.header_rows == 0:
        return [], int(rows[0])
    if settings.header_row is None:
        head = _head(grid, rows)
        header, start = find_header(head, Body(head), expected)
        if settings.header_rows is None:
            return header, start
        first = header[0].index if header else start
    else:
        first = settings.header_row - 1
    end = first + (settings.header_rows or 1)
    if not 0 <= first < end <= grid.height:
        raise UserError(f'The header cannot be at row {first + 1}: "{name}" has {PLAIN.count(grid.height, "row")}.')
    return [Row.of(grid, index) for index in range(first, end)], end


def _runs(grid: Grid, reasons: dict[str, Ints]) -> tuple[LeftOut, ...]:
    runs = []
    for reason, rows in reasons.items():
        rows = np.sort(rows)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
        for row, count in zip(rows[starts].tolist(), np.diff(starts, append=len(rows)).tolist(), strict=True):
            runs.append(LeftOut(row + 1, count, reason, "" if reason == _BLANK else Row.of(grid, row).text[:_SHOWN]))
    return tuple(sorted(runs, key=lambda run: run.row))


def _left_out_notices(left_out: Sequence[LeftOut]) -> list[str]:
    notices = []
    worth_telling = [run for run in left_out if run.reason not in (_BLANK, "separator hint", "ruled line")]
    for reason, group in groupby(sorted(worth_telling, key=lambda run: run.reason), key=lambda run: run.reason):
        runs = list(group)
        count, first = sum(run.count for run in runs), runs[0]
        which = f"Row {first.row} was" if count == 1 else f"{count:,} rows, from row {first.row}, were"
        notices.append(f'{which} left out ({reason}): "{first.text}".')
    return notices


def _header_notices(header: Sequence[Row], settings: ReadSettings) -> list[str]:
    if settings.header_row is not None or settings.header_rows is not None or len(header) == 1:
        return []
    if not header:
        return [
            "No header was found, so the first row is data and the columns are numbered. If not, set the header row."
        ]
    return [f"Rows {header[0].index + 1} to {header[-1].index + 1} were read together as the header."]
