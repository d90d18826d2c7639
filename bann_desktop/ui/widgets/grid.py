"""Short tables of text, which are rewritten in place, so that the scroll position and the focus survive."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from PySide6.QtCore import QAbstractItemModel, QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from bann_desktop.ui.theme import Icon, icon
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.handing_on import cells_of, copy_cells
from bann_desktop.ui.widgets.table_view import LEFT, RIGHT, Index
from bann_desktop.ui.widgets.text import tooltip

_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_TYPED_FROM = Qt.ItemDataRole.UserRole + 1  # The text that a cell's editor starts with.
_ROW_PADDING = 4
_SIDE_PADDING = 16
_ICON_ROOM = 24


class Grid(QTableWidget):
    """The `wide` columns share the spare width and wrap their text; the `numeric` ones are aligned right."""

    typed = Signal(int, int, str)  # A row, a column and its new text. The cell itself is left for the owner to rewrite.

    def __init__(self, name: str, headings: Sequence[str], *, wide: Sequence[int], numeric: Sequence[int] = ()) -> None:
        super().__init__()
        self.keys: dict[int, Callable[[], object]] = {}  # What each key does, as the owner sets it.
        # What copying gives, headings first.
        self.cells: Callable[[], Sequence[Sequence[str | float | None]]] = lambda: list(cells_of(self))
        self._wide = wide
        self._wrapping = set(wide)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QTableWidget.EditTrigger.DoubleClicked | QTableWidget.EditTrigger.EditKeyPressed)
        self.setItemDelegate(_Typing(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction(action(self, "Copy as cells", self.copy_cells, tip="Copy this table, for a spreadsheet."))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + 2 * _ROW_PADDING)
        self.horizontalHeader().setHighlightSections(False)
        # Queued, because a stretched column announces its new width before it has it.
        self.horizontalHeader().sectionResized.connect(self._rewrap, Qt.ConnectionType.QueuedConnection)
        self.set_headings(headings, numeric)

    def set_headings(self, headings: Sequence[str], numeric: Collection[int] = (), wide: Sequence[int] = ()) -> None:
        self._numeric, self._wide = numeric, wide or self._wide
        self._wrapping = {index for index in (*self._wrapping, *self._wide) if index < len(headings)}
        self.setColumnCount(len(headings))
        for index, heading in enumerate(headings):
            item = QTableWidgetItem(heading)
            item.setTextAlignment(self._alignment(index))
            self.setHorizontalHeaderItem(index, item)
            mode = QHeaderView.ResizeMode.Stretch if index in self._wide else QHeaderView.ResizeMode.Fixed
            self.horizontalHeader().setSectionResizeMode(index, mode)

    def put(
        self,
        row: int,
        column: int,
        text: str,
        *,
        color: str = "",
        tip: str = "",
        bold: bool = False,
        picture: Icon | None = None,
        typed_from: str | None = None,
    ) -> QTableWidgetItem:
        """Write one cell. It can be edited only if `typed_from` gives the text that its editor starts with."""
        with QSignalBlocker(self):
            item = self.item(row, column)
            if item is None:
                item = QTableWidgetItem()
                self.setItem(row, column, item)
            item.setText(text)
            item.setTextAlignment(self._alignment(column))
            item.setToolTip(tooltip(tip))
            item.setData(Qt.ItemDataRole.ForegroundRole, QColor(color) if color else None)
            item.setData(Qt.ItemDataRole.FontRole, self._bold_font() if bold else None)
            item.setData(Qt.ItemDataRole.DecorationRole, icon(picture) if picture else None)
            item.setData(_TYPED_FROM, typed_from)
            item.setFlags(_READ_ONLY if typed_from is None else _EDITABLE)
        return item

    def fill(self, rows: Iterable[Sequence[str]]) -> None:
        rows = list(rows)
        self.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                self.put(row, column, text)
        self.fit_to_text()

    def copy_cells(self) -> None:
        copy_cells(self.cells())

    def text_at(self, row: int, column: int) -> str:
        item = self.item(row, column)
        return item.text() if item else ""

    def width_for(self, texts: Iterable[str]) -> int:
        return max(map(self.fontMetrics().horizontalAdvance, texts), default=0) + _SIDE_PADDING + 2

    def fit_to_text(self, fixed: Mapping[int, int] = {}) -> None:
        """`fixed` gives some columns a width whatever their text, which then wraps."""
        self._wrapping |= fixed.keys()
        for index in set(range(self.columnCount())) - set(self._wide):
            needed = max(self.sizeHintForColumn(index), self.horizontalHeader().sectionSizeHint(index)) + 6
            self.setColumnWidth(index, fixed.get(index, needed))
        self.resizeRowsToContents()

    def sizeHintForRow(self, row: int) -> int:
        """Qt's own hint leaves out the theme's padding when it wraps, and the last word of a rule would be cut off."""
        metrics = self.fontMetrics()

        def height(column: int) -> int:
            width = sum(map(self.columnWidth, range(column, column + self.columnSpan(row, column))))
            if self.model().index(row, column).data(Qt.ItemDataRole.DecorationRole) is not None:
                width -= _ICON_ROOM
            room = QRect(0, 0, width - _SIDE_PADDING, 0)
            return metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.text_at(row, column)).height()

        return max(map(height, self._wrapping)) + 2 * _ROW_PADDING

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key.Key_Return if event.key() == Qt.Key.Key_Enter else event.key()  # The keypad has its own.
        # The Enter that ends an edit in a cell arrives here too.
        if (pressed := self.keys.get(key)) and self.state() != self.State.EditingState:
            pressed()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy_cells()
        else:
            super().keyPressEvent(event)

    def edit_in_current_row(self, column: int) -> None:
        self.setCurrentCell(self.currentRow(), column)
        self.edit(self.currentIndex())

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if column in self._numeric else LEFT

    def _bold_font(self) -> QFont:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def _rewrap(self, column: int) -> None:
        if column in self._wide:
            self.resizeRowsToContents()


class LabelGrid(QGridLayout):
    """A few figures, which take just the room that they need. `make` gives the label for a line and a place in it."""

    def __init__(self, make: Callable[[int, int], QLabel]) -> None:
        super().__init__()
        self._make = make
        self._labels: dict[tuple[int, int], QLabel] = {}
        self.setVerticalSpacing(2)

    def fill(self, rows: Iterable[Iterable[str]], numeric: Collection[int]) -> None:
        texts = {(line, place): text for line, cells in enumerate(rows) for place, text in enumerate(cells)}
        for line, place in texts:
            if (line, place) not in self._labels:
                self._labels[line, place] = cell = self._make(line, place)
                cell.setAlignment(RIGHT if place in numeric else LEFT)
                self.addWidget(cell, line, place)
        for at, cell in self._labels.items():
            cell.setText(texts.get(at, ""))
            cell.setVisible(at in texts)


class _Typing(QStyledItemDelegate):
    """Announces what is typed in a cell, in place of writing it there."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        editor.setProperty("text", index.data(_TYPED_FROM))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if (text := editor.property("text")) != index.data(_TYPED_FROM):
            self._grid.typed.emit(index.row(), index.column(), text)
