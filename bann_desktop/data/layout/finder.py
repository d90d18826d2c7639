"""Where the table is in a grid. Every row ends up as header, as data, or as left out with a reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np

from bann_desktop.data.grid import CellGrid, Sheet
from bann_desktop.data.layout import misfits
from bann_desktop.data.layout.header import find_header, name_columns
from bann_desktop.data.layout.total_rows import TotalRows
from bann_desktop.data.layout.typical_rows import Body, Row
from bann_desktop.data.loaded import LeftOut, ReadSettings
from bann_desktop.model.number_style import PLAIN
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_SHOWN_CHARACTERS = 60  # This much of a row is quoted in a notice.

_MOST_HEAD_ROWS, _FEWEST_HEAD_ROWS, _HEAD_CELLS = 200, 20, 20_000


class Reason(StrEnum):
    ABOUT = "about the columns"
    TABLE = "another table"
    BLANK = "blank row"
    FOOTNOTE = "footnote"
    HEADING = "heading"
    NOTE = "note"
    HEADER = "repeated header"
    RULED = "ruled line"
    HINT = "separator hint"
    TITLE = "title"
    TOTAL = "total"
    CHOICE = "your choice"


_NOT_WORTH_A_NOTICE = (Reason.BLANK, Reason.HINT, Reason.RULED)
_DATA, _HEADER = 0, -1
_REASONS = dict(enumerate(Reason, 1))
_CODES = {reason: code for code, reason in _REASONS.items()}


class _Account:
    def __init__(self, grid: CellGrid) -> None:
        self.rows: Ints = np.arange(grid.height)  # Those that may still be data.
        self._grid = grid
        self._codes = np.zeros(grid.height, dtype=np.int8)  # For each row: `_DATA`, `_HEADER` or one of `_CODES`.

    def leave_out(self, reason: Reason, some: Ints | Sequence[int]) -> None:
        """A row that is out already keeps its first reason."""
        self._mark(some, _CODES[reason], among=[_DATA])

    def set_apart(self, header: range) -> None:
        """The header's rows are neither data nor left out."""
        self._mark(header, _HEADER, among=[_DATA, *_CODES.values()])

    def bring_back(self, some: Ints | Sequence[int]) -> None:
        self._mark(some, _DATA, among=list(_CODES.values()))

    def out_for(self, *reasons: Reason) -> Ints:
        return np.concatenate([np.flatnonzero(self._codes == _CODES[reason]) for reason in reasons])

    def left_out(self) -> tuple[LeftOut, ...]:
        """As runs of neighbouring rows."""
        runs = []
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(self._codes)) + 1).tolist(), len(self._codes)]):
            if reason := _REASONS.get(int(self._codes[start])):
                text = "" if reason is Reason.BLANK else self._text(start)
                runs.append(LeftOut(start + 1, stop - start, reason.value, text))
        return tuple(runs)

    def notices(self) -> list[str]:
        notices = []
        for reason in Reason:
            if reason not in _NOT_WORTH_A_NOTICE and len(rows := self.out_for(reason)):
                first = int(rows[0]) + 1
                which = f"Row {first} was" if len(rows) == 1 else f"{len(rows):,} rows, from row {first}, were"
                notices.append(f'{which} left out ({reason}): "{self._text(first - 1)}".')
        return notices

    def _mark(self, some: Ints | Sequence[int], code: int, among: list[int]) -> None:
        if len(some):
            rows = np.array(some)
            rows = rows[(rows >= 0) & (rows < len(self._codes))]  # The user may name rows that this file lacks.
            self._codes[rows[np.isin(self._codes[rows], among)]] = code
            self.rows = np.flatnonzero(self._codes == _DATA)

    def _text(self, index: int) -> str:
        return Row.of(self._grid, index).text[:_SHOWN_CHARACTERS]


@dataclass(frozen=True, eq=False)
class Layout:
    rows: Ints
    positions: dict[str, int]  # Each column's position in the grid, by name.
    header_row: int  # As in `ReadSettings`.
    header_rows: int
    left_out: tuple[LeftOut, ...]
    notices: tuple[str, ...]


def _first_rows(grid: CellGrid, rows: Ints, seen: Sequence[Row] = ()) -> list[Row]:
    """A wide table gives fewer. Those `seen` already keep what was worked out about them."""
    count = min(_MOST_HEAD_ROWS, max(_HEAD_CELLS // grid.width, _FEWEST_HEAD_ROWS))
    by_index = {row.index: row for row in seen}
    return [by_index.get(index) or Row.of(grid, index) for index in rows[:count].tolist()]


def find_layout(
    name: str, sheet: Sheet, settings: ReadSettings, expected: Collection[str], progress: Progress
) -> Layout:
    """`expected` are names that the header is likely to hold. They are given when the file is to be scored."""
    grid = sheet.grid
    account = _Account(grid)
    blank = grid.blank_rows(account.rows, range(grid.width))
    account.leave_out(Reason.BLANK, blank)
    account.leave_out(Reason.CHOICE, [row - 1 for row in settings.dropped_rows])
    account.leave_out(Reason.HINT, [0] if sheet.starts_with_hint else [])
    if not len(account.rows):
        raise UserError(f'"{name}" is empty: there is no table in it. Choose another file or sheet.')
    ruled = misfits.ruled_lines(grid, account.rows)
    account.leave_out(Reason.RULED, ruled if len(ruled) < len(account.rows) else [])
    head = _first_rows(grid, account.rows)
    header, start = _header(name, grid, head, settings, expected)
    header_rows = range(header[0].index if header else start, start)
    account.leave_out(Reason.TITLE, account.rows[account.rows < header_rows.start])
    account.set_apart(header_rows)
    progress(0.5)
    first_rows = _first_rows(grid, account.rows, head)
    doubtful_total = first_rows and _leave_out_all_but_data(account, grid, first_rows, header, bool(expected), progress)
    account.bring_back([row - 1 for row in settings.kept_rows])
    if not len(account.rows):
        what = "only notes" if first_rows else "no rows"
        raise UserError(f'"{name}" has no data: there are {what} under its header. Choose another file or sheet.')
    positions, name_notices = name_columns(grid, header, account.rows)
    if len(positions) == 1 and expected:  # With one column, a blank line is a row to be scored, with a blank in it.
        account.bring_back(blank[(blank > account.rows[0]) & (blank < account.rows[-1])])
    notices = [*account.notices(), *_header_notices(header, settings), *name_notices]
    if doubtful_total and doubtful_total.index + 1 not in settings.kept_rows:
        text = doubtful_total.text[:_SHOWN_CHARACTERS]
        notices.append(
            f'Row {doubtful_total.index + 1} ("{text}") may be a total, but it is not the sum '
            "of the rows above, so it was kept as data. If it is a total, leave it out."
        )
    header_row = header_rows.start + 1 if header else 0
    return Layout(account.rows, positions, header_row, len(header_rows), account.left_out(), tuple(notices))


def _leave_out_all_but_data(
    account: _Account, grid: CellGrid, first_rows: list[Row], header: list[Row], is_scored: bool, progress: Progress
) -> Row | None:
    """Returns the last row if it is labelled as a total, and was kept."""
    if header:
        about = misfits.about_the_columns(first_rows, is_scored=is_scored)
        account.leave_out(Reason.ABOUT, [row.index for row in about])
    body = Body(header[-1:] + [row for row in first_rows if row.index >= account.rows[0]])
    if body.value_columns:
        account.leave_out(Reason.HEADER, list(misfits.repeated_headers(grid, account.rows, header, body)))
        account.leave_out(Reason.TABLE, misfits.second_table(grid, account.rows, body, header))
    account.leave_out(Reason.FOOTNOTE, misfits.footnotes(grid, account.rows, body))
    if body.usual_cells > 1:
        lone = grid.blank_rows(account.rows, range(body.start + 1, grid.width))
        account.leave_out(Reason.NOTE, misfits.inner_notes(grid, lone, body))
        lone = lone[np.isin(lone, account.rows)] if len(lone) else lone  # The search is slow in a long table.
        account.leave_out(Reason.HEADING, misfits.headings(grid, account.rows, lone, body))
    totals, doubtful = TotalRows(grid, account.rows, body, progress).find()
    if len(totals):
        account.leave_out(Reason.TOTAL, totals)
        account.leave_out(Reason.FOOTNOTE, misfits.footnotes(grid, account.rows, body))  # Those above the totals.
    if is_scored:  # A heading that is scored does no harm, and a person who gave only a name must not be lost.
        doubtful_rows = account.out_for(Reason.ABOUT, Reason.HEADING, Reason.NOTE)
        foot = account.out_for(Reason.FOOTNOTE)
        adjoining = foot[foot - np.arange(len(foot)) == account.rows.max(initial=-1) + 1]
        account.bring_back(misfits.fitting(grid, np.append(doubtful_rows, adjoining), body))
    return doubtful


def _header(
    name: str, grid: CellGrid, head: list[Row], settings: ReadSettings, expected: Collection[str]
) -> tuple[list[Row], int]:
    """The header's rows, if there are any, and the index at which the data starts."""
    if settings.header_row == 0 or settings.header_rows == 0:
        return [], head[0].index
    if settings.header_row is not None:
        first = settings.header_row - 1
    else:
        header, start = find_header(head, expected)
        first = header[0].index if header else start
        if settings.header_rows is None:
            # A row that the user says is data ends the header.
            end = min((row - 1 for row in settings.kept_rows if first < row <= start), default=start)
            return [row for row in header if row.index < end], end
    end = first + (settings.header_rows or 1)
    if not 0 <= first < end <= grid.height:
        raise UserError(f'The header cannot be at row {first + 1}: "{name}" has {PLAIN.count(grid.height, "row")}.')
    return [Row.of(grid, index) for index in range(first, end)], end


def _header_notices(header: Sequence[Row], settings: ReadSettings) -> list[str]:
    if settings.header_row is not None or settings.header_rows is not None or len(header) == 1:
        return []
    if not header:
        return [
            "No header was found, so the first row is data and the columns are numbered. If not, set the header row."
        ]
    return [f"Rows {header[0].index + 1} to {header[-1].index + 1} were read together as the header."]
