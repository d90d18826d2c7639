"""The formula in plain words: a line for the start, and one for each rule."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, StrEnum
from itertools import groupby

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableWidgetItem

from bann_desktop.model import words
from bann_desktop.model.bounds import UNBOUNDED
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.project.verdicts.review import RuleFacts
from bann_desktop.support.errors import UserError
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.theme import Icon
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.table_view import Index
from bann_desktop.ui.widgets.text import shortened, tooltip


class Clause(Enum):
    """A line after the rules. Its value is its tooltip."""

    BLANKS = "The rules read a blank as this value. Double-click to change it, or press Delete."
    BOUNDS = "The bounds apply last, to what the rules come to. Double-click to change them, or press Delete."

    def sentence(self, formula: Formula, style: NumberStyle) -> str:
        """Empty if the formula has no such line."""
        return (words.stand_ins_sentence if self is Clause.BLANKS else words.bounds_sentence)(formula, style)

    def removed_from(self, formula: Formula) -> Formula:
        return replace(formula, stand_ins=()) if self is Clause.BLANKS else replace(formula, bounds=UNBOUNDED)


# What a row of the list shows: a rule's index, a group's heading, a clause, or None for the start.
Listed = int | str | Clause | None

SWITCH, AMOUNT, WORDS, ROWS, IMPORTANCE = range(5)
_ANSWERS_THAT_FIT, _WORDS_WIDTH = 3, 40
_BAR_SHARE = Qt.ItemDataRole.UserRole
_START_TIP = "What a row gets when no rule holds, which is not the average prediction. Double-click it to change it."

ON_THE_CARD = "Each category has an amount of its own. See and change them on the Card."


class RuleOrder(StrEnum):
    NUMBER = "By number"
    IMPORTANCE = "By importance"
    AMOUNT = "By amount"
    ROWS = "By rows"
    COLUMN = "Grouped by column"


def listing_of(formula: Formula, facts: Sequence[RuleFacts], order: RuleOrder) -> list[Listed]:
    """Without `facts`, an order that needs them falls back on the formula's own."""
    indices = range(len(formula.rules))
    if order is RuleOrder.COLUMN:

        def columns(index: int) -> list[str]:
            return sorted(formula.rules[index].columns, key=str.casefold)

        lines: list[Listed] = [None]
        for names, group in groupby(sorted(indices, key=columns), key=columns):
            lines += [words.listed(names), *group]
        return lines
    sizes = {
        RuleOrder.AMOUNT: [rule.effect for rule in formula.rules],
        RuleOrder.IMPORTANCE: [fact.importance for fact in facts],
        RuleOrder.ROWS: [fact.share for fact in facts],
    }.get(order)
    return [None, *(sorted(indices, key=lambda index: -sizes[index]) if sizes else indices)]


_COLUMNS = (
    ("On", RuleOrder.NUMBER, "Untick a rule to see the formula without it."),
    ("Amount", RuleOrder.AMOUNT, "How the rule moves the prediction of each row that it holds for."),
    ("Rule", RuleOrder.COLUMN, "Rules are not branches: every one that holds counts."),
    ("Holds for", RuleOrder.ROWS, "The share and the count of the rows that the rule holds for."),
    (
        "Importance",
        RuleOrder.IMPORTANCE,
        "The rule's share of how far predictions move from the average (mean |SHAP|).",
    ),
)


class RuleList(Grid):
    order_asked = Signal(object)
    complained = Signal(str)
    opened = Signal()  # The user wants to edit the selected rule in full.

    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__("Rules", [title for title, *_ in _COLUMNS], wide=[WORDS], numeric=[AMOUNT, ROWS, IMPORTANCE])
        self._document, self._commands = document, commands
        self._listing: list[Listed] = []
        self._answers: dict[int, int] = {AMOUNT: 0}  # The place of the answer whose points each column has.
        self._shown: object = None
        self._rows_shown: dict[int, object] = {}
        self._lay_out((), 0)
        self.setItemDelegateForColumn(IMPORTANCE, _ShareBar(self))
        self.horizontalHeader().sectionClicked.connect(
            lambda index: self.order_asked.emit(_COLUMNS[index if index <= IMPORTANCE else AMOUNT][1])
        )
        self.horizontalHeader().sectionPressed.disconnect()  # Or it selects the whole column.
        self.insertActions(self.actions()[0], commands.for_rule)
        self.keys = {
            Qt.Key.Key_Return: self._open,
            Qt.Key.Key_Escape: lambda: document.select_rule(None),
            Qt.Key.Key_F2: lambda: self.edit_in_current_row(AMOUNT),
            Qt.Key.Key_Delete: self._delete,
            Qt.Key.Key_Backspace: self._delete,
            Qt.Key.Key_Space: commands.switch.trigger,
        }
        # The editor takes its room from the foot of the list, where the selected rule may be.
        self.verticalScrollBar().rangeChanged.connect(self._scroll_to_selected, Qt.ConnectionType.QueuedConnection)
        self.currentCellChanged.connect(self._row_chosen)
        self.itemChanged.connect(self._ticked)
        self.typed.connect(self._typed)
        self.cellDoubleClicked.connect(self._double_clicked)

    def show_formula(
        self, formula: Formula, facts: Sequence[RuleFacts], order: RuleOrder, selected: int | None
    ) -> None:
        with QSignalBlocker(self):
            if self._shown != (shown := (formula, facts, order, theme.colors(), self._document.style)):
                self._shown = shown
                self._fill(formula, facts, order)
            if selected in self._listing and not (selected is None and self._clause):
                self.setCurrentCell(self._listing.index(selected), max(self.currentColumn(), AMOUNT))

    def _lay_out(self, among: Sequence[str], in_view: int) -> None:
        """`AMOUNT` is the answer in view's. Any others are the last columns, moved to stand beside it."""
        self._laid_out, self._rows_shown, header = (among, in_view), {}, self.horizontalHeader()
        others = [place for place in range(len(among)) if place != in_view]
        self._answers = {AMOUNT: in_view} | dict(enumerate(others, len(_COLUMNS)))
        titles = [*(title for title, *_ in _COLUMNS), *(shortened(among[place], 16) for place in others)]
        titles[AMOUNT] = shortened(among[in_view], 16) if among else titles[AMOUNT]
        self.set_headings(titles, [ROWS, IMPORTANCE, *self._answers])
        amounts = sorted(self._answers, key=self._answers.__getitem__)
        in_order = [SWITCH, *([WORDS, *amounts] if among else [AMOUNT, WORDS]), ROWS, IMPORTANCE]
        for position, index in enumerate(in_order):
            header.moveSection(header.visualIndex(index), position)
        if len(among) > _ANSWERS_THAT_FIT:  # The words keep their room, and the list scrolls sideways.
            header.setSectionResizeMode(WORDS, header.ResizeMode.Interactive)
            self.setColumnWidth(WORDS, _WORDS_WIDTH * self.fontMetrics().averageCharWidth())
        for index, (*_, tip) in enumerate(_COLUMNS):
            if heading := self.horizontalHeaderItem(index):
                heading.setToolTip(tooltip(tip + " Click to sort."))

    def _fill(self, formula: Formula, facts: Sequence[RuleFacts], order: RuleOrder) -> None:
        if self._laid_out != (formula.among, formula.place):
            self._lay_out(formula.among, formula.place)
        clauses = (clause for clause in Clause if clause.sentence(formula, self._document.style))
        self._listing = [*listing_of(formula, facts, order), *clauses]
        self.setRowCount(len(self._listing))
        if heading := self.horizontalHeaderItem(ROWS):
            weighting = self._document.setup.weighting
            heading.setText(f"% of {shortened(weighting[-1], 12)} (rows)" if weighting else _COLUMNS[ROWS][0])
        largest = max((fact.importance for fact in facts), default=0) or 1
        look = self._document.style, theme.colors(), largest
        before, self._rows_shown = self._rows_shown, {}
        for place, line in enumerate(self._listing):
            if not isinstance(line, int):
                self._put_other_line(place, formula, line)
                continue
            rule, rule_facts = formula.rules[line], facts[line] if facts else None
            text = _rule_text(formula, rule, self._document.style)
            # While training, most rows stay as they are from one size to the next.
            self._rows_shown[place] = line, rule, text, rule_facts, look
            if self._rows_shown[place] != before.get(place):
                self._put_rule(place, line + 1, rule, text, rule_facts, largest)
        self.fit_to_text()

    def _put_other_line(self, row: int, formula: Formula, line: str | Clause | None) -> None:
        cells = [self.put(row, column, "") for column in range(self.columnCount())]
        cells[SWITCH].setData(Qt.ItemDataRole.CheckStateRole, None)
        cells[IMPORTANCE].setData(_BAR_SHARE, None)
        style = self._document.style
        if isinstance(line, Clause):
            self.put(row, WORDS, line.sentence(formula, style), tip=line.value)
        elif line is None:
            for index, place in self._answers.items():
                start = style.exact(formula.starts[place]) if formula.among else words.start_words(formula, style)
                self.put(row, index, start, bold=True, tip=_START_TIP, typed_from=start)
            self.put(row, WORDS, words.start_sentence(formula, style), tip=_START_TIP)
        else:
            self.put(row, WORDS, line, color=theme.colors().accent)
            for cell in cells:
                cell.setFlags(Qt.ItemFlag.NoItemFlags)

    def _put_rule(self, row: int, number: int, rule: Rule, text: str, facts: RuleFacts | None, largest: float) -> None:
        style, colors = self._document.style, theme.colors()
        faded = "" if rule.enabled else colors.muted
        switch = self.put(row, SWITCH, str(number), color=colors.muted)
        switch.setFlags(switch.flags() | Qt.ItemFlag.ItemIsUserCheckable)
        switch.setCheckState(Qt.CheckState.Checked if rule.enabled else Qt.CheckState.Unchecked)
        for index, place in self._answers.items():
            amount = style.signed(rule.by_answer[place]) if rule.others else words.amount_words(rule, style)
            if rule.lookup:
                self.put(row, index, amount, color=faded, tip=ON_THE_CARD)
            else:
                self.put(row, index, amount, color=faded or colors.of_effect(rule.effects[place]), typed_from=amount)
        if facts and facts.warning:
            self.put(row, WORDS, f"{text}\n{facts.warning}", color=colors.warning, picture=Icon.WARNING)
        else:
            self.put(row, WORDS, text, color=faded)
        self.put(row, ROWS, f"{style.percent(facts.share)} ({style.exact(facts.rows)})" if facts else "", color=faded)
        importance = self.put(row, IMPORTANCE, style.percent(facts.importance) if facts and rule.enabled else "")
        importance.setData(_BAR_SHARE, facts.importance / largest if facts else None)

    def _scroll_to_selected(self) -> None:
        if self.isEnabled() and self._document.selected_rule is not None:
            self.scrollTo(self.currentIndex())

    def _row_chosen(self, row: int) -> None:
        if row >= 0 and not isinstance(line := self._listing[row], str):
            self._document.select_rule(line if isinstance(line, int) else None)

    @property
    def _clause(self) -> Clause | None:
        """The one on the current row, if any."""
        line = self._listing[self.currentRow()] if 0 <= self.currentRow() < len(self._listing) else None
        return line if isinstance(line, Clause) else None

    def _delete(self) -> None:
        if clause := self._clause:
            self._document.edit(clause.removed_from)
        else:
            self._commands.delete.trigger()

    def _double_clicked(self, _row: int, column: int) -> None:
        if self._clause or (column > AMOUNT and column not in self._answers):
            self._open()

    def _open(self) -> None:
        """The start has no editor but its cell."""
        if clause := self._clause:
            (self._commands.blanks if clause is Clause.BLANKS else self._commands.bounds).trigger()
        elif self._document.rule is None:
            self.edit_in_current_row(AMOUNT)
        else:
            self.opened.emit()

    def _ticked(self, item: QTableWidgetItem) -> None:
        self._shown, self._rows_shown = None, {}  # Whatever comes of it, the box goes back to showing the formula.
        if isinstance(index := self._listing[item.row()], int):
            enabled = item.checkState() == Qt.CheckState.Checked
            self._document.edit_rule(index, lambda rule: replace(rule, enabled=enabled))

    def _typed(self, row: int, column: int, text: str) -> None:
        document, line, style = self._document, self._listing[row], self._document.style

        def edited(formula: Formula) -> Formula:
            view, scale = formula.by_answer[self._answers[column]], formula.scale
            if isinstance(line, int):
                view = view.with_rule(line, replace(view.rules[line], amount=scale.parse_amount(text, style)))
            else:
                view = replace(view, start=scale.parse_start(text, style))
            return view.for_answer(formula.positive)

        try:
            document.edit(edited)
        except UserError as error:
            self.complained.emit(str(error))


def _rule_text(formula: Formula, rule: Rule, style: NumberStyle) -> str:
    marks = [
        words.overlap_words(formula, rule),
        f"“{rule.name}”" if rule.name else "",
        "(locked)" if rule.locked else "",
        "" if rule.enabled else "(off)",
    ]
    return "  ".join([words.words_after_amount(rule.shape, style), *filter(None, marks)])


class _ShareBar(QStyledItemDelegate):
    """Paints a bar to the left of the cell's percentage."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if share := index.data(_BAR_SHARE):
            cell = option.rect
            room = cell.width() - option.fontMetrics.horizontalAdvance("100%") - 14
            painter.fillRect(
                cell.left() + 10, cell.center().y() - 3, max(1, round(share * room)), 8, QColor(theme.colors().neutral)
            )
