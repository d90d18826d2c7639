"""A short table of text that is rewritten in place, so that the scroll position and the focus survive."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from bann_desktop.ui.widgets.text import tooltip

_Flag = Qt.ItemFlag
_ROW_PADDING = 4
_SIDE_PADDING = 16


class Grid(QTableWidget):
    """The `wide` columns share the spare width and wrap their text; the `numeric` ones are aligned right."""

    def __init__(self, name: str, headings: Sequence[str], *, wide: Sequence[int], numeric: Sequence[int] = ()) -> None:
        super().__init__(0, len(headings))
        self.keys: dict[int, Callable[[], object]] = {}
        self._wide = wide
        self._wrapping = set(wide)
        self._alignments = [
            Qt.AlignmentFlag.AlignVCenter
            | (Qt.AlignmentFlag.AlignRight if index in numeric else Qt.AlignmentFlag.AlignLeft)
            for index in range(len(headings))
        ]
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked | QAbstractItemView.EditTrigger.EditKeyPressed)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + 2 * _ROW_PADDING)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # Queued, because a stretched column announces its new width before it has it.
        header.sectionResized.connect(self._rewrap, Qt.ConnectionType.QueuedConnection)
        for index, heading in enumerate(headings):
            item = QTableWidgetItem(heading)
            item.setTextAlignment(self._alignments[index])
            self.setHorizontalHeaderItem(index, item)
            header.setSectionResizeMode(
                index, QHeaderView.ResizeMode.Stretch if index in wide else QHeaderView.ResizeMode.Fixed
            )

    def put(
        self, row: int, column: int, text: str, *, color: str = "", tip: str = "", editable: bool = False
    ) -> QTableWidgetItem:
        with QSignalBlocker(self):
            item = self.item(row, column)
            if item is None:
                item = QTableWidgetItem()
                item.setTextAlignment(self._alignments[column])
                self.setItem(row, column, item)
            item.setText(text)
            item.setToolTip(tooltip(tip))
            item.setData(Qt.ItemDataRole.ForegroundRole, QColor(color) if color else None)
            item.setFlags(
                _Flag.ItemIsEnabled | _Flag.ItemIsSelectable | (_Flag.ItemIsEditable if editable else _Flag.NoItemFlags)
            )
        return item

    def text_at(self, row: int, column: int) -> str:
        item = self.item(row, column)
        return item.text() if item else ""

    def fit_to_text(self, fixed: Mapping[int, int] = {}) -> None:
        """`fixed` gives some columns a width whatever their text, which then wraps."""
        self._wrapping |= fixed.keys()
        for index in set(range(self.columnCount())) - set(self._wide):
            needed = max(self.sizeHintForColumn(index), self.horizontalHeader().sectionSizeHint(index)) + 6
            self.setColumnWidth(index, fixed.get(index, needed))
        self.resizeRowsToContents()

    def sizeHintForRow(self, row: int) -> int:
        """Qt's own leaves out the theme's padding when it wraps, and the last word of a rule would be cut off."""
        metrics = self.fontMetrics()

        def height(column: int) -> int:
            room = QRect(0, 0, self.columnWidth(column) - _SIDE_PADDING, 0)
            return metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.text_at(row, column)).height()

        return max(map(height, self._wrapping)) + 2 * _ROW_PADDING

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # The Enter that ends an edit in a cell arrives here too.
        if (pressed := self.keys.get(event.key())) and self.state() != self.State.EditingState:
            pressed()
        else:
            super().keyPressEvent(event)

    def edit_in_current_row(self, column: int) -> None:
        self.setCurrentCell(self.currentRow(), column)
        self.edit(self.currentIndex())

    def _rewrap(self, column: int) -> None:
        if column in self._wide:
            self.resizeRowsToContents()
