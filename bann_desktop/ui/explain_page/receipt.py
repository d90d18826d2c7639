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

from bann_desktop.explain.figures.ranking import rule_in_full, rule_label
from bann_desktop.explain.what_if import Receipt, RuleOutcome
from bann_desktop.model.language.words import condition_words
from bann_desktop.ui import theme
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.table_view import Index, make_plain
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_RULE, _AMOUNT = 1, 2  # The tick comes first.
_LONGEST = 110  # A rule in more letters than this is given in brief.


class _Spaced(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return super().sizeHint(option, index) + QSize(0, 6)


class ReceiptCard(QFrame):
    rule_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._style = local_style()
        self._outcomes: list[RuleOutcome] = []
        self.sentence, self.start, self.total = label(wrap=True), label(role="strong"), label(role="heading")
        for number in (self.start, self.total):
            number.setMinimumWidth(1)  # Or a huge one would widen the window.
        self.lines = QTableWidget(0, 3)
        self.lines.setAccessibleName("Receipt")
        make_plain(self.lines)
        self.lines.setWordWrap(True)
        self.lines.setItemDelegate(_Spaced(self))
        self.lines.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.lines.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        for header in (self.lines.horizontalHeader(), self.lines.verticalHeader()):
            header.hide()
            header.setMinimumSectionSize(10)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.lines.horizontalHeader().setSectionResizeMode(_RULE, QHeaderView.ResizeMode.Stretch)
        self.lines.activated.connect(lambda index: self.rule_picked.emit(self._outcomes[index.row()].index))
        self.setProperty("role", "card")
        column(
            label("Receipt", "strong"),
            self.sentence,
            row(label("The formula's start", "strong"), STRETCH, self.start),
            (self.lines, 1),
            row(label("Prediction", "heading"), STRETCH, self.total),
            on=self,
            margin=8,
            spacing=4,
        )

    def show_receipt(self, receipt: Receipt) -> None:
        style, held = self._style, sum(line.holds for line in receipt.lines)
        self._outcomes = sorted(receipt.lines, key=lambda line: not line.holds)
        rules = f"{held} of {style.count(len(receipt.lines), 'rule')} {'holds' if held == 1 else 'hold'}"
        self.sentence.setText(f"{rules}. Each ticked rule adds its amount.")
        self.start.setText(style.exact(receipt.start))
        self.total.setText(style.exact(receipt.total))
        self._fill()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._outcomes:
            self._fill()

    def _fill(self) -> None:
        self.lines.setRowCount(len(self._outcomes))
        with QSignalBlocker(self.lines.model()):  # Or each item would have every line measured again.
            for line, outcome in enumerate(self._outcomes):
                for part, item in enumerate(self._items(outcome)):
                    self.lines.setItem(line, part, item)
        self.lines.resizeColumnToContents(_AMOUNT)
        self.lines.resizeRowsToContents()
        self.lines.viewport().update()

    def _items(self, outcome: RuleOutcome) -> list[QTableWidgetItem]:
        colors, style, rule, number = theme.colors(), self._style, outcome.rule, outcome.index + 1
        tick, amount = ("✓", style.signed(rule.amount)) if outcome.holds else ("", "–")
        words = condition_words(rule.condition, style)
        text = f"{number}. {words}" if len(words) <= _LONGEST and not rule.name else rule_label(number, rule, style)
        items = [QTableWidgetItem(one) for one in (tick, shortened(text, 2 * _LONGEST), amount)]
        inks = colors.text, colors.text, colors.raises_text if rule.amount > 0 else colors.lowers_text
        verdict = f"It {'holds' if outcome.holds else 'does not hold'} for this row. Double-click to edit it."
        for item, ink in zip(items, inks, strict=True):
            item.setForeground(QColor(ink if outcome.holds else colors.muted))
            item.setToolTip(tooltip(f"{rule_in_full(number, rule, style)}\n{verdict}"))
        items[_AMOUNT].setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return items
