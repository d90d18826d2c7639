"""A table's column widths. Qt shares out the room evenly, however long each column's cells are."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QFontMetricsF, QTextLength, QTextTable, QTextTableCell

from bann_desktop.support.arrays import Floats
from bann_desktop.ui.report.blocks import WIDTH

_STEP = 4  # Pixels given out at a time.
_SLACK = 4
_WIDEST_WORD = 140  # A longer word may be broken.


@dataclass
class _ColumnWidth:
    cells: Floats  # What each would take on one line.
    given: float

    @property
    def need(self) -> float:
        """About how many lines one more pixel would save."""
        return float(self.cells[self.cells > self.given].sum()) / self.given**2


def share_out_width(table: QTextTable) -> None:
    """Each column gets the least that it can do with, and the rest goes wherever it saves the most lines."""
    columns = []
    for column in range(table.columns()):
        least, whole = np.array([_widths(table.cellAt(row, column)) for row in range(table.rows())]).T
        columns.append(_ColumnWidth(whole, least.max()))
    spare = WIDTH - sum(column.given for column in columns)
    while spare >= _STEP and (neediest := max(columns, key=lambda column: column.need)).need:
        neediest.given += _STEP
        spare -= _STEP
    stretch = WIDTH / (WIDTH - max(spare, 0))
    look = table.format()
    look.setColumnWidthConstraints([QTextLength(QTextLength.Type.FixedLength, stretch * one.given) for one in columns])
    look.setWidth(stretch * sum(column.given for column in columns))
    table.setFormat(look)


def _widths(cell: QTextTableCell) -> tuple[float, float]:
    """The least that it can be, and its width on one line."""
    cursor, look = cell.lastCursorPosition(), cell.format().toTableCellFormat()
    text, metrics = cursor.block().text(), QFontMetricsF(cursor.charFormat().font())
    padding = look.leftPadding() + look.rightPadding() + _SLACK
    whole = max(map(metrics.horizontalAdvance, text.splitlines()), default=0)
    if cursor.blockFormat().nonBreakableLines():
        return whole + padding, whole + padding
    return min(max(map(metrics.horizontalAdvance, text.split()), default=0), _WIDEST_WORD) + padding, whole + padding
