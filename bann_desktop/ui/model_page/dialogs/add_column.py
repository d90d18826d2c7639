"""Adding a rule for every level or band of a column."""

from PySide6.QtWidgets import QDialog, QWidget

from bann_desktop.model.editing.subjects import Subject, subjects
from bann_desktop.model.language.words import amount_words, words_after_amount
from bann_desktop.project.editing.costs import cost_sentence
from bann_desktop.project.editing.trials import NewColumn, try_whole_column
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.dialogs import decision_buttons
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.notice import Notice
from bann_desktop.ui.widgets.text import label

_LANE = "whole column"
_MEANING = (
    "Each category, or each band of values, gets a rule with its best amount. The commonest is the base that the "
    "others are measured from, so it needs none."
)


class AddColumnDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a whole column")
        self._document, self._state = document, document.state
        self._found: NewColumn | None = None
        offered = [(str(one), one) for one in subjects(self._state.setup.readable)]
        self._subject = Choice[Subject]("Column", self._try, offered)
        self._subject.setMinimumContentsLength(24)
        self.rules = Grid("New rules", ["Amount", "Rule"], wide=[1], numeric=[0])
        self.outcome, self.problem = label(role="strong", wrap=True), Notice()
        buttons, self._add = decision_buttons(self, "Add")
        column(
            row(label("Column"), self._subject, STRETCH),
            label(_MEANING, "muted", wrap=True),
            (self.rules, 1),
            self.problem,
            self.outcome,
            buttons,
            on=self,
            margin=14,
            spacing=8,
        )
        self.resize(620, 500)
        self._try(self._subject.value)

    def done(self, result: int) -> None:
        document = self._document
        document.jobs.cancel(_LANE)
        if result == QDialog.DialogCode.Accepted and self._found and document.state is self._state:
            rules = document.style.count(len(self._found.added), "rule")
            document.commit(self._found.trial.state, f"Added {self._subject.value} as a whole column, in {rules}")
        super().done(result)

    def _try(self, subject: Subject) -> None:
        state, style = self._state, self._document.style
        self._found = None
        self._add.setEnabled(False)
        self.rules.setRowCount(0)
        self.problem.clear()
        self.outcome.setText("Fitting the amounts…")
        self._document.jobs.start(
            _LANE, lambda job: try_whole_column(state, subject, style, job.progress), self._show, refused=self._refuse
        )

    def _refuse(self, message: str) -> None:
        self.outcome.clear()
        self.problem.say(message)

    def _show(self, found: NewColumn) -> None:
        style, self._found = self._document.style, found
        rules = found.added
        self.rules.fill(
            [amount_words(one.scale, one.amount, style), words_after_amount(one.shape, style)] for one in rules
        )
        self._add.setEnabled(bool(rules))
        replaced = f"They replace {style.count(found.replaced, 'rule')} on this column. " if found.replaced else ""
        self.outcome.setText(replaced + cost_sentence(found.trial.effect, style))
