"""The account of a file's rows: those that may still be data, and why each of the others is not."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from bann_desktop.data.grid import CellGrid
from bann_desktop.data.layout.rows import Row
from bann_desktop.data.loaded import LeftOut
from bann_desktop.support.arrays import Ints

SHOWN_CHARACTERS = 60  # This much of a row is quoted in a notice.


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


class Account:
    def __init__(self, grid: CellGrid) -> None:
        self.rows: Ints = np.arange(grid.height)  # Those that may still be data.
        self._grid = grid
        self._by_reason = dict.fromkeys(Reason, self.rows[:0])

    def leave_out(self, reason: Reason, some: Ints | Sequence[int]) -> None:
        """A row that is out already keeps its first reason."""
        if len(some):
            is_leaving = np.isin(self.rows, some)
            self._by_reason[reason] = np.sort(np.append(self._by_reason[reason], self.rows[is_leaving]))
            self.rows = self.rows[~is_leaving]

    def set_apart(self, header: range) -> None:
        """The header's rows are neither data nor left out."""
        self._forget(np.array(header, dtype=np.intp))
        self.rows = self.rows[self.rows >= header.stop]

    def bring_back(self, some: Ints | Sequence[int]) -> None:
        if len(some):
            returning = self._forget(np.asarray(some))
            self.rows = np.sort(np.concatenate([self.rows, returning]))

    def left_out(self) -> tuple[LeftOut, ...]:
        """As runs of neighbouring rows."""
        runs = []
        for reason, rows in self._by_reason.items():
            starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
            for row, count in zip(rows[starts].tolist(), np.diff(starts, append=len(rows)).tolist(), strict=True):
                runs.append(LeftOut(row + 1, count, reason.value, "" if reason is Reason.BLANK else self._text(row)))
        return tuple(sorted(runs, key=lambda run: run.row))

    def notices(self) -> list[str]:
        notices = []
        for reason, rows in self._by_reason.items():
            if len(rows) and reason not in _NOT_WORTH_A_NOTICE:
                first = int(rows[0]) + 1
                which = f"Row {first} was" if len(rows) == 1 else f"{len(rows):,} rows, from row {first}, were"
                notices.append(f'{which} left out ({reason}): "{self._text(first - 1)}".')
        return notices

    def _forget(self, some: Ints) -> Ints:
        """Takes away the reasons of these rows, and returns those that had one."""
        had_one = []
        for reason, rows in self._by_reason.items():
            is_named = np.isin(rows, some)
            had_one.append(rows[is_named])
            self._by_reason[reason] = rows[~is_named]
        return np.concatenate(had_one)

    def _text(self, index: int) -> str:
        return Row.of(self._grid, index).text[:SHOWN_CHARACTERS]
