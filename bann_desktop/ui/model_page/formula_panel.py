"""The formula in its three views, and the buttons that reshape it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.notation import Notation
from bann_desktop.ui.model_page.rule_list import RuleList
from bann_desktop.ui.model_page.rule_order import Order
from bann_desktop.ui.model_page.text_view import TextView
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import Choice, button, button_for, menu_button
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.notice import Notice, Placeholder


class FormulaPanel(Panel):
    editor_asked = Signal()

    def __init__(self, document: Document, training: Training, commands: Commands) -> None:
        super().__init__(document)
        self._training = training
        self._was_growing = False
        self.rules = RuleList(document, commands)
        self.text = TextView(document)
        self.problem = Notice(closable=True)
        self._order = Choice[Order]("Order of the rules", lambda _: self.invalidate(), ((one, one) for one in Order))
        self._order.setMinimumContentsLength(14)
        self._empty = Placeholder(
            "No formula yet",
            "Choose the column to predict and press Train, and the rules will appear here.",
            button("Type a formula instead", "Write or paste a formula of your own.", self.show_text),
        )
        self._words = QStackedWidget()
        listing = QWidget()
        buttons = [button_for(command) for command in (commands.add, commands.refit, commands.round)]
        more = menu_button("More", "Other things to do with the formula.", [commands.refit_all, commands.copy])
        column((self.rules, 1), self.problem, row(*buttons, more, STRETCH), on=listing)
        for view in (self._empty, listing):
            self._words.addWidget(view)
        self.views = QTabWidget()
        self.views.setAccessibleName("Views of the formula")
        self.views.addTab(self._words, "In words")
        self.views.addTab(Notation(document), "As maths")
        self.views.addTab(self.text, "As text")
        self.views.setCornerWidget(self._order)
        column(self.views, on=self)

        self.views.currentChanged.connect(lambda index: self._order.setVisible(index == 0))
        self.rules.order_asked.connect(self._sort)
        self.rules.complained.connect(self._complain)
        self.rules.opened.connect(self.editor_asked)
        document.stepped.connect(self.problem.clear)
        training.progressed.connect(self.invalidate)
        for signal in (training.started, document.opened, document.rule_pointed_at):
            signal.connect(lambda: self.views.setCurrentIndex(0))

    def show_text(self) -> None:
        self.views.setCurrentWidget(self.text)
        self.text.editor.setFocus()

    def refresh(self) -> None:
        document, steps = self.document, self._training.steps
        formula = steps[-1].formula if steps else document.formula
        self._words.setCurrentIndex(formula is not None)
        self.views.setEnabled(self._training.run is None)
        if formula is not None:
            facts = document.review.rules if document.review and not steps else ()
            self.rules.show_formula(formula, facts, self._order.value, None if steps else document.selected_rule)
        if steps:
            self.rules.scrollToBottom()
        elif self._was_growing:
            self.rules.scrollToTop()
        self._was_growing = bool(steps)

    def _sort(self, order: Order) -> None:
        self._order.show_value(order)
        self.invalidate()

    def _complain(self, message: str) -> None:
        self.invalidate()
        self.problem.say(message)
