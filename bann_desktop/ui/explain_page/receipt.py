"""A row's receipt: the formula's start, the rules ticked, and the total."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from bann_desktop.explain.figures.ranking import rule_in_full, rule_label
from bann_desktop.explain.what_if import Receipt, RuleOutcome
from bann_desktop.ui import theme
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.text import label, tooltip

_TICK, _RULE, _AMOUNT = range(3)


class ReceiptCard(QFrame):
    rule_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._style = local_style()
        self._outcomes: list[RuleOutcome] = []
        self.sentence, self.start, self.total = label(wrap=True), label(role="strong"), label(role="heading")
        self.lines = QTreeWidget()
        self.lines.setAccessibleName("Receipt")
        self.lines.setColumnCount(3)
        self.lines.setHeaderHidden(True)
        self.lines.setRootIsDecorated(False)
        self.lines.setUniformRowHeights(True)
        header = self.lines.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(10)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_RULE, QHeaderView.ResizeMode.Stretch)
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
        self.lines.clear()
        self.lines.addTopLevelItems([self._item(outcome) for outcome in self._outcomes])

    def _item(self, outcome: RuleOutcome) -> QTreeWidgetItem:
        colors, rule, number = theme.colors(), outcome.rule, outcome.index + 1
        tick, amount = ("✓", self._style.signed(rule.amount)) if outcome.holds else ("", "–")
        item = QTreeWidgetItem([tick, " ".join(rule_label(number, rule, self._style).split()), amount])
        signed = colors.raises_text if rule.amount > 0 else colors.lowers_text
        item.setForeground(_RULE, QColor(colors.text if outcome.holds else colors.muted))
        item.setForeground(_AMOUNT, QColor(signed if outcome.holds else colors.muted))
        item.setTextAlignment(_AMOUNT, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        verdict = f"It {'holds' if outcome.holds else 'does not hold'} for this row. Double-click to edit it."
        for part in (_TICK, _RULE, _AMOUNT):
            item.setToolTip(part, tooltip(f"{rule_in_full(number, rule, self._style)}\n{verdict}"))
        return item
