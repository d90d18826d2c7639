"""The formula in its four views, with the buttons that reshape it and the selected rule's editor."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QShortcut, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import broken_limits
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.spelling import FormulaTextError
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.review import LimitCost, breach_sentence, limit_costs
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.formula_views import CardView, ChanceStrip, MathsView
from bann_desktop.ui.model_page.rule_list import RuleList, RuleOrder
from bann_desktop.ui.model_page.selected_rule import RuleEditor
from bann_desktop.ui.panel import Draft, Panel
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import Choice, action, button, button_for, menu_button
from bann_desktop.ui.widgets.dialogs import Notice, Placeholder, Severity
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, row, stacked, tabbed
from bann_desktop.ui.widgets.text import label

_WORDS, _CARD, _MATHS, _TEXT = range(4)
_COSTS_LANE = "limit costs"

_SAMPLE = """Type or paste a formula, like this one:

Price = 92000
  + 58 per [Living area] from 500 to 3000
  + 41000 if Garage >= 2
  - 12000 if Heating is one of ("electric", "oil") and Age > 40

For percentages, multiply: * 1.15 if Garage >= 2
For a chance, start with points: Left = -40 points + 12 if Tenure < 6"""


class FormulaPanel(Panel):
    def __init__(self, document: Document, training: Training, commands: Commands) -> None:
        super().__init__(document)
        self._training = training
        self._was_growing = False
        self.rules, self.card, self.text = RuleList(document, commands), CardView(document), TextView(document)
        self.editor = RuleEditor(document, commands)
        self.chances = ChanceStrip()
        self.problem, self.limits = Notice(closable=True), LimitNotes(document)
        self.reason = label(role="muted", wrap=True)
        self._order = Choice[RuleOrder](
            "Order of the rules", lambda _: self.invalidate(), ((one, one) for one in RuleOrder), letters=14
        )
        empty = Placeholder(
            "No formula yet",
            "Choose the column to predict and press Train, and the rules will appear here.",
            button("Type a formula instead", "Write or paste a formula of your own.", self.show_text),
        )
        self._words = stacked(empty, self.rules)
        titles = {self._words: "In words", self.card: "Card", MathsView(document): "As maths", self.text: "As text"}
        self.views = tabbed("Views of the formula", titles)
        self.views.setCornerWidget(self._order)
        self._buttons = self._button_row(commands)
        beneath = (self.chances, self.reason, self.limits, self.problem, self.editor, self._buttons)
        column((self.views, 1), *beneath, on=self, spacing=5)

        self.views.currentChanged.connect(lambda _: self.invalidate())
        self.rules.order_asked.connect(self._sort)
        self.rules.complained.connect(self.problem.say)
        self.rules.opened.connect(self.editor.take_focus)
        document.stepped.connect(self.problem.clear)
        document.rule_pointed_at.connect(self._show_rule)
        document.draft_pointed_at.connect(self.show_text)
        training.progressed.connect(self.invalidate)
        # The keyboard follows, or the arrow keys would go on working whatever was used to start the run.
        training.finished.connect(self.rules.setFocus)
        for signal in (training.started, document.opened):
            signal.connect(lambda: self.views.setCurrentIndex(_WORDS))

    def show_text(self) -> None:
        self.views.setCurrentIndex(_TEXT)
        self.text.editor.setFocus()

    def refresh(self) -> None:
        document, steps, review = self.document, self._training.steps, self.document.review
        formula = steps[-1].formula if steps else document.formula
        is_settled = formula is not None and self._training.run is None
        self._words.setCurrentIndex(formula is not None)
        self.views.setEnabled(self._training.run is None)
        for tab in (_CARD, _MATHS):
            self.views.setTabVisible(tab, formula is not None)
        tab = self.views.currentIndex()
        self._order.setVisible(tab == _WORDS and formula is not None)
        self._buttons.setVisible(tab in (_WORDS, _CARD) and formula is not None)
        self.editor.setVisible(tab == _WORDS and is_settled and document.rule is not None)
        self.limits.setVisible(is_settled and bool(document.setup.knowledge.directions))
        forecast = Forecast.of(document.state) if is_settled else None
        self.reason.setText(forecast.summary(document.style) if forecast else self._training.scale_reason)
        self.reason.setVisible(tab == _WORDS and self.editor.isHidden() and bool(self.reason.text()))
        if not is_settled or tab not in (_WORDS, _CARD):
            self.chances.hide()
        elif review and formula:
            self.chances.show_chances(formula.chance_table(review.predictions, document.style), document.style)
        if formula is not None:
            facts = review.rules if review and not steps else ()
            self.rules.show_formula(formula, facts, self._order.value, None if steps else document.selected_rule)
        if steps:
            self.rules.scrollToBottom()
        elif self._was_growing:
            self.rules.scrollToTop()
        self._was_growing = bool(steps)

    def _button_row(self, commands: Commands) -> QWidget:
        buttons = [
            button_for(command) for command in (commands.add, commands.add_column, commands.refit, commands.round)
        ]
        copy = action(self, "Copy as cells", self._copy_cells, tip="Copy this view, to paste into a spreadsheet.")
        others = [commands.blanks, commands.bounds, commands.copy, copy]
        more = menu_button("More", "Other things to do with the formula.", others)
        return boxed(row(*buttons, more, STRETCH))

    def _copy_cells(self) -> None:
        (self.card.grid if self.views.currentIndex() == _CARD else self.rules).copy_cells()
        self.document.announced.emit("The cells are on the clipboard.")

    def _show_rule(self) -> None:
        """The card stays for a command that is about the whole formula."""
        if self.document.rule is not None or self.views.currentIndex() != _CARD:
            self.views.setCurrentIndex(_WORDS)

    def _sort(self, order: RuleOrder) -> None:
        self._order.show_value(order)
        self.invalidate()


class LimitNotes(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._costed: object = None
        self.breaches, self.costs = Notice(), Notice(closable=True)
        column(self.breaches, self.costs, on=self, spacing=4)

    def refresh(self) -> None:
        document = self.document
        state, options = document.state, document.analysis.options
        broken = broken_limits(state.formula, state.setup.knowledge) if state.formula else ()
        mend = ["Refit the amounts to mend that, unless the rules are locked."] if broken else []
        self.breaches.say(" ".join([*map(breach_sentence, broken), *mend]), Severity.WARNING)
        # Costing a limit takes some training, so it is done for a formula as trained, and not after each edit.
        costed = None if state.formula is None or state.is_edited else (state.setup, state.trained)
        if costed == self._costed:
            return
        self._costed = costed
        self.costs.clear()
        document.jobs.cancel(_COSTS_LANE)
        if costed:
            document.jobs.start(_COSTS_LANE, lambda job: limit_costs(state, options, job.progress), self._show_costs)

    def _show_costs(self, costs: tuple[LimitCost, ...]) -> None:
        self.costs.say(" ".join(cost.sentence(self.document.style) for cost in costs), Severity.INFO)


class TextView(Draft):
    """A draft stays until it is applied or reverted, whatever else happens to the formula."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._base: Formula | None = None  # What the draft started from.
        self._applied_to: State | None = None
        self.editor = QPlainTextEdit(tabChangesFocus=True, placeholderText=_SAMPLE)
        self.editor.setAccessibleName("The formula as text")
        self.editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.problem = Notice()
        self._apply = button("Apply", "Make this text the formula. (Ctrl+Enter)", self.apply_draft, primary=True)
        self._revert = button("Revert", "Throw away what you typed.", self.discard_draft)
        hint = label("Use a decimal point, and [brackets] around a name with spaces.", "muted", wrap=True)
        column(self.editor, self.problem, row((hint, 1), self._revert, self._apply), on=self)
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self, self._apply.click, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.editor.textChanged.connect(self._typed)
        document.opened.connect(self.discard_draft)
        self._typed()

    @property
    def has_draft(self) -> bool:
        return self.editor.toPlainText() != _as_shown(self._base) and not self._is_applied

    @property
    def _is_applied(self) -> bool:
        return self._applied_to is not None and self._applied_to is not self.document.state

    def refresh(self) -> None:
        if self._is_applied:
            self.discard_draft()
        elif self.document.formula != self._base:
            if self.has_draft:
                self.problem.say("The formula has changed since you began typing. Revert shows it.", Severity.WARNING)
            else:
                self.discard_draft()

    def discard_draft(self) -> None:
        self._base = self.document.formula
        self.editor.setPlainText(str(self._base or ""))

    def _typed(self) -> None:
        self._applied_to = None
        self.problem.clear()
        self.editor.setExtraSelections([])
        for control in (self._apply, self._revert):
            control.setEnabled(self.has_draft)

    def apply_draft(self) -> None:
        document = self.document
        try:
            formula = parse_formula(self.editor.toPlainText(), document.setup.table, document.setup.target_name or "")
        except FormulaTextError as error:
            self._point_at(error)
            return
        if not formula.target:
            self.problem.say("Choose the column to predict above, or begin with its name, like this: Price = 1000")
            return
        if formula == document.formula:
            self.discard_draft()
            return

        def describe(old: State, new: State) -> str:
            if old.formula is None or old.setup is not new.setup:
                return f"Typed in a formula of {document.style.count(len(formula.rules), 'rule')}"
            return document.describe_edit(old, new)

        self._applied_to = document.state
        document.change(lambda state, _: state.with_formula(formula), describe, "Applying the formula")

    def _point_at(self, error: FormulaTextError) -> None:
        text = self.editor.document()
        mark = QTextEdit.ExtraSelection()
        mark.cursor = QTextCursor(text.findBlockByNumber(min(error.line, text.blockCount()) - 1))
        mark.format.setBackground(QColor(theme.colors().error_fill))
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.editor.setTextCursor(mark.cursor)
        self.editor.setExtraSelections([mark])
        self.editor.setFocus()
        self.problem.say(str(error))


def _as_shown(formula: Formula | None) -> str:
    """An editor hands back plain spaces and line ends for any special ones in a name."""
    return str(formula or "").replace("\r\n", "\n").translate(str.maketrans("\xa0\r\u2028\u2029", " \n\n\n"))
