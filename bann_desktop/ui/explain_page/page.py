"""The Explain page: a list of questions, and the view that answers the chosen one. Wiring only."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QStackedWidget, QWidget

from bann_desktop.ui.document import Document
from bann_desktop.ui.explain_page.accuracy_views import AccuracyView, GroupsView, StandingOutView
from bann_desktop.ui.explain_page.comparing import DifferenceView
from bann_desktop.ui.explain_page.model_views import AmountsView, DependenceView, ImportanceView, NetworkView
from bann_desktop.ui.explain_page.row_views import WhatIfView, WhyView, with_row_picker
from bann_desktop.ui.explain_page.views import Context
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import side_list
from bann_desktop.ui.widgets.dialogs import Placeholder
from bann_desktop.ui.widgets.layouts import boxed, column, row

_ONE_COLUMN, _ONE_ROW = "How does a column act?", "Why this row?"
QUESTIONS: dict[str, tuple[str, Callable[[Context], QWidget]]] = {
    "What matters?": ("The columns and rules that move predictions most.", ImportanceView),
    _ONE_COLUMN: ("How a column's value goes with the prediction.", DependenceView),
    _ONE_ROW: ("How one row gets its prediction.", partial(with_row_picker, WhyView)),
    "What if?": ("Change a row's inputs, and watch the prediction.", partial(with_row_picker, WhatIfView)),
    "Why do two differ?": ("The gap between two groups, periods, rows or formulas.", DifferenceView),
    "Which rows stand out?": ("The rows that are dear or cheap: furthest from their predictions.", StandingOutView),
    "What about each group?": ("Actual and predicted, as totals or averages, by one or two columns.", GroupsView),
    "How good is it?": ("How near the predictions are to the truth, beside two yardsticks.", AccuracyView),
    "How sure is it?": ("Each amount's range, and whether its rule is found again.", AmountsView),
    "What is the network?": ("From columns to rules to the prediction.", NetworkView),
}


class ExplainPage(Panel):
    """A view is built when it first shows, so that opening a file never waits for this page's charts."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._context, self._stack = Context(document, self), QStackedWidget()
        self._views: dict[str, QWidget] = {}
        self.questions = side_list("Questions", {text: tip for text, (tip, _) in QUESTIONS.items()}, QSize(30, 16))
        self._ask(next(iter(QUESTIONS)))
        self.questions.currentRowChanged.connect(lambda _: self.invalidate())
        self._content = boxed(row(self.questions, (self._stack, 1), spacing=8))
        self._empty = Placeholder(
            "There is no formula to explain yet", "Choose the column to predict, then press Train."
        )
        self._content.hide()
        column(self._empty, self._content, on=self)
        self._context.row_wanted.connect(partial(self._ask, _ONE_ROW))
        self._context.column_wanted.connect(partial(self._ask, _ONE_COLUMN))

    def refresh(self) -> None:
        has_formula, question = self.document.formula is not None, self.questions.currentItem().text()
        if has_formula:
            if question not in self._views:
                self._views[question] = QUESTIONS[question][1](self._context)
                self._stack.addWidget(self._views[question])
            self._stack.setCurrentWidget(self._views[question])
        self._empty.setVisible(not has_formula)
        self._content.setVisible(has_formula)

    def _ask(self, question: str) -> None:
        self.questions.setCurrentRow(list(QUESTIONS).index(question))
