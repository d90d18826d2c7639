"""A row's receipt: the formula's start, the rules ticked, and the total."""

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from bann_desktop.explain.figures.receipt import Receipt, ReceiptLine
from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.ui import theme
from bann_desktop.ui.exhibits import report_action
from bann_desktop.ui.widgets.copying import actions_button
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.table_view import Index, make_plain
from bann_desktop.ui.widgets.text import label, tooltip

_HEADINGS = ("✓", "Rule", "Amount", "So far")
_RULE, _AMOUNT, _RUNNING = 1, 2, 3
_PADDING = 12  # Pixels.
_LONGEST = 300  # Letters of a rule.


class _Spaced(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        inside = QStyleOptionViewItem(option)
        inside.rect = option.rect.adjusted(0, 0, -_PADDING, 0)  # Qt wraps to the whole cell here, but paints in less.
        return super().sizeHint(inside, index) + QSize(0, 6)


class ReceiptCard(QFrame):
    rule_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._receipt, self._subject = Receipt("", "", (), ""), ""
        self.sentence, self.start, self.total = label(wrap=True), label(role="strong"), label(role="heading")
        for number in (self.start, self.total):
            number.setMinimumWidth(1)  # Or a huge one would widen the window.
        self.lines = QTableWidget(0, len(_HEADINGS))
        self.lines.setHorizontalHeaderLabels(_HEADINGS)
        self.lines.setAccessibleName("Receipt")
        make_plain(self.lines)
        self.lines.addAction(report_action(self, self._exhibit))
        self.lines.setWordWrap(True)
        self.lines.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.lines.horizontalHeader().sectionResized.connect(self.lines.resizeRowsToContents)
        self.lines.setItemDelegate(_Spaced(self))
        self.lines.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.lines.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        for header in (self.lines.horizontalHeader(), self.lines.verticalHeader()):
            header.hide()
            header.setMinimumSectionSize(10)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.lines.horizontalHeader().setSectionResizeMode(_RULE, QHeaderView.ResizeMode.Stretch)
        self.lines.activated.connect(lambda index: self.rule_picked.emit(self._receipt.lines[index.row()].index))
        self.setProperty("role", "card")
        column(
            row(label("Receipt", "strong"), STRETCH, actions_button(self.lines, "the receipt")),
            self.sentence,
            row(label("The formula's start", "strong"), STRETCH, self.start),
            (self.lines, 1),
            row(label("Prediction", "heading"), STRETCH, self.total),
            on=self,
            margin=8,
            spacing=4,
        )

    def show_receipt(self, receipt: Receipt, subject: str) -> None:
        """`subject` says which row it is of."""
        self._receipt, self._subject = receipt, subject
        self.sentence.setText(receipt.sentence)
        self.start.setText(receipt.start)
        self.total.setText(receipt.total)
        self._fill()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._receipt.lines:
            self._fill()

    def _fill(self) -> None:
        lines = self._receipt.lines
        self.lines.setRowCount(len(lines))
        self.lines.setColumnHidden(_RUNNING, not any(line.running for line in lines))
        with QSignalBlocker(self.lines.model()):  # Or each item would have every line measured again.
            for place, line in enumerate(lines):
                for part, item in enumerate(_items(line)):
                    self.lines.setItem(place, part, item)
        self.lines.resizeColumnToContents(_AMOUNT)
        self.lines.resizeColumnToContents(_RUNNING)
        self.lines.resizeRowsToContents()
        self.lines.viewport().update()

    def _exhibit(self) -> Exhibit:
        receipt = self._receipt
        rows = [
            ("The formula's start", receipt.start, ""),
            *((line.words.replace("\n", "; "), line.amount, line.running) for line in receipt.lines if line.applies),
            ("Prediction", receipt.total, ""),
        ]
        width = 2 if self.lines.isColumnHidden(_RUNNING) else 3
        cells = Cells(_HEADINGS[_RULE:][:width], tuple(row[:width] for row in rows), tuple(range(1, width)))
        return Exhibit("Receipt", (cells,), self._subject, receipt.sentence)


def _items(line: ReceiptLine) -> list[QTableWidgetItem]:
    colors = theme.colors()
    words = line.words if len(line.words) <= _LONGEST else line.words[: _LONGEST - 1] + "…"
    items = [QTableWidgetItem(text) for text in ("✓" if line.applies else "", words, line.amount or "–", line.running)]
    inks = colors.text, colors.text, colors.raises_text if line.move > 0 else colors.lowers_text, colors.muted
    for item, ink in zip(items, inks, strict=True):
        item.setForeground(QColor(ink if line.applies else colors.muted))
        item.setToolTip(tooltip(f"{line.details} Double-click to edit it."))
    for item in items[_AMOUNT:]:
        item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return items
