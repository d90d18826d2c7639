"""Handing on a chart or a table that is on screen: as cells to paste into a spreadsheet, or to the report."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QTableView, QToolButton, QWidget

from bann_desktop.export.rows import guarded
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import MINUS
from bann_desktop.project.report import MOST_EXHIBIT_COLUMNS, MOST_EXHIBIT_ROWS, Cells, Exhibit
from bann_desktop.ui.document import Document
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.controls import action, more_button

VALUE_ROLE = Qt.ItemDataRole.UserRole + 100  # What copying takes, where that is more exact than a cell's text.
_MOST_COPIED_CELLS = 200_000


def offer_copying(view: QTableView) -> None:
    """By the Copy key, and from a right click, which also offers any other action that is added to the view."""
    copy = action(view, "Copy as cells", lambda: copy_cells(cells_of(view)), QKeySequence.StandardKey.Copy)
    copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    view.addAction(copy)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


def actions_button(widget: QWidget, what: str) -> QToolButton:
    """Puts a table's actions in plain sight, as a chart's are. `what` names it: "the totals"."""
    return more_button(f"Copy {what}", f"Copy {what} as cells, or add them to the report.", widget.actions())


def copy_cells(rows: Iterable[Sequence[str | float | None]]) -> None:
    """For pasting into a spreadsheet: numbers in the user's locale, and text that cannot run as a formula."""
    decimal, text = local_style().decimal, io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [_copied(cell, decimal) for cell in row] for row in rows
    )
    QApplication.clipboard().setText(text.getvalue())


def _copied(cell: str | float | None, decimal: str) -> str:
    if isinstance(cell, str):
        # A spreadsheet takes a figure for a number only if its minus sign is the keyboard's.
        text = "-" + cell.removeprefix(MINUS) if cell.startswith(MINUS) else cell
        return guarded(text, "\t")
    return "" if cell is None or math.isnan(cell) else exact_text(cell).replace(".", decimal)


def cells_of(view: QTableView) -> Iterator[list[str | float | None]]:
    """The headings and the rows, as they stand on screen. A very long table is cut short, and its last line says so."""

    def value(read: Callable[[int], Any]) -> Any:
        exact = read(VALUE_ROLE)
        return read(Qt.ItemDataRole.DisplayRole) if exact is None else exact

    model, header = view.model(), view.horizontalHeader()
    places = [place for place in map(header.logicalIndex, range(header.count())) if not view.isColumnHidden(place)]
    copied = min(model.rowCount(), _MOST_COPIED_CELLS // max(len(places), 1))
    yield [value(partial(model.headerData, place, Qt.Orientation.Horizontal)) for place in places]
    for line in range(copied):
        yield [value(model.index(line, place).data) for place in places]
    if copied < model.rowCount():
        yield [f"And {local_style().count(model.rowCount() - copied, 'more row')}, which are too many to copy."]


def report_action(widget: QWidget, make: Callable[[], Exhibit]) -> QAction:
    """An action that adds an exhibit to the report of whichever window the widget is in by then."""

    def add() -> None:
        if (document := widget.window().findChild(Document)) is not None:
            document.add_to_report(make())

    return action(widget, "Add to report", add, tip="Keep this, as it is now, for the report.")


def model_exhibit(
    title: str,
    model: QAbstractItemModel,
    sentence: str = "",
    columns: Sequence[int] | None = None,
    most_rows: int = MOST_EXHIBIT_ROWS,
    caption: str = "",
    *,
    numbered: bool = False,
) -> Exhibit:
    """As many of a table's first rows and `columns` as suit a page, in the order on screen."""
    wanted = range(model.columnCount()) if columns is None else columns
    shown, rows = wanted[:MOST_EXHIBIT_COLUMNS], min(model.rowCount(), most_rows)
    cells = Cells(
        tuple(str(model.headerData(column, Qt.Orientation.Horizontal) or "") for column in shown),
        tuple(tuple(_text(model, row, column) for column in shown) for row in range(rows)),
        tuple(place for place, column in enumerate(shown) if rows and _is_aligned_right(model, column)),
    )
    if numbered:
        lines = ((str(model.headerData(at, Qt.Orientation.Vertical)), *line) for at, line in enumerate(cells.rows))
        cells = Cells(("Row", *cells.headings), tuple(lines), (0, *(place + 1 for place in cells.numeric)))
    style, notes = local_style(), [caption] if caption else []
    if rows < model.rowCount():
        notes.append(f"These are the first {style.exact(rows)} of {style.count(model.rowCount(), 'row')}.")
    if len(shown) < len(wanted):
        notes.append(f"Only the first {len(shown)} of {len(wanted)} columns fit on the page.")
    return Exhibit(title, (cells,), sentence, " ".join(notes))


def _text(model: QAbstractItemModel, row: int, column: int) -> str:
    shown = model.index(row, column).data()
    return "" if shown is None else str(shown)


def _is_aligned_right(model: QAbstractItemModel, column: int) -> bool:
    alignment = model.index(0, column).data(Qt.ItemDataRole.TextAlignmentRole)
    return bool(Qt.AlignmentFlag(alignment or 0) & Qt.AlignmentFlag.AlignRight)
