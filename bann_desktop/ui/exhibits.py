"""Handing a chart or a table on screen over to the report."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QAbstractItemModel, QBuffer, QObject, Qt
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QWidget

from bann_desktop.project.report import MOST_EXHIBIT_COLUMNS, MOST_EXHIBIT_ROWS, Cells, Drawing, Exhibit
from bann_desktop.ui.document import Document
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.controls import action


def report_action(widget: QWidget, make: Callable[[], Exhibit]) -> QAction:
    """An action that adds an exhibit to the report of whichever window the widget is in by then."""

    def add() -> None:
        if (document := _document_of(widget)) is not None:
            document.add_to_report(make())

    return action(widget, "Add to report", add, tip="Keep this, as it is now, for the report.")


def drawing_of(image: QImage, width: int, height: int) -> Drawing:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return Drawing(bytes(buffer.data().data()), width, height)


def model_exhibit(
    title: str, model: QAbstractItemModel, sentence: str = "", columns: Sequence[int] | None = None
) -> Exhibit:
    """As many of a table's first rows and `columns` as suit a page, in the order on screen."""
    wanted = range(model.columnCount()) if columns is None else columns
    shown, rows = wanted[:MOST_EXHIBIT_COLUMNS], min(model.rowCount(), MOST_EXHIBIT_ROWS)
    cells = Cells(
        tuple(str(model.headerData(column, Qt.Orientation.Horizontal) or "") for column in shown),
        tuple(tuple(_text(model, row, column) for column in shown) for row in range(rows)),
        tuple(place for place, column in enumerate(shown) if rows and _is_aligned_right(model, column)),
    )
    style, notes = local_style(), []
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


def _document_of(widget: QWidget) -> Document | None:
    holder: QObject | None = widget
    while holder is not None:
        if document := holder.findChild(Document, options=Qt.FindChildOption.FindDirectChildrenOnly):
            return document
        holder = holder.parent()
    return None
