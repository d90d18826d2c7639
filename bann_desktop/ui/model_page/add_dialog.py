"""Adding a rule: one of the best next few, or one made from pick-lists."""

from PySide6.QtWidgets import QDialog, QWidget

from bann_desktop.model.conditions import Condition
from bann_desktop.model.editing.starters import Subject, first_test
from bann_desktop.model.language.changes import change_words
from bann_desktop.model.language.words import condition_words, rule_words
from bann_desktop.model.lines import Rule
from bann_desktop.project.editing import Trial, next_rule_trials, proposed_amount, trial_of
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.editor.condition_editor import ConditionEditor
from bann_desktop.ui.widgets.dialogs import decision_buttons
from bann_desktop.ui.widgets.fields import Field
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.notice import Notice
from bann_desktop.ui.widgets.text import label

_SUGGESTING, _TRYING = "suggest", "try a rule"


class AddRuleDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a rule")
        self._document, self._state = document, document.state
        self._suggested: list[Trial] = []
        self._trial: Trial | None = None
        self._searching = label("Looking for the best next rules…", "strong")
        self.suggestions = Grid(
            "Suggested rules", ["Amount", "Rule", "Holds for", "Typical miss"], wide=[1], numeric=[0, 2, 3]
        )
        self.suggestions.currentCellChanged.connect(self._take_suggestion)
        self._editor = ConditionEditor(self._try_condition)
        self._amount = Field("Amount", self._try_amount)
        self.outcome = label(wrap=True)
        self.problem = Notice()
        buttons, self._add = decision_buttons(self, "Add")
        column(
            self._searching,
            (self.suggestions, 1),
            label("Or make your own", "strong"),
            self._editor,
            row(label("Amount"), self._amount, label("The best amount is filled in for you.", "muted"), STRETCH),
            self.problem,
            self.outcome,
            buttons,
            on=self,
            margin=14,
            spacing=8,
        )
        self.resize(760, 520)
        for source in (self._editor, self._amount):
            source.complained.connect(self.problem.say)
        state, options = self._state, document.analysis.options
        document.jobs.start(
            _SUGGESTING,
            lambda job: next_rule_trials(state, options, job.progress),
            self._show_suggestions,
            refused=self._searching.setText,
        )
        table = state.setup.readable
        self._try_condition(first_test(table, Subject((state.setup.inputs or table.names)[0])))

    def done(self, result: int) -> None:
        document, trial = self._document, self._trial
        if result == QDialog.DialogCode.Accepted:
            if trial is None or any(field.is_refused for field in self.findChildren(Field)):
                return
            if document.state is self._state:
                document.commit(trial.state, f"Added {rule_words(trial.rule, document.style)}")
                document.select_rule(len(trial.state.require_formula().rules) - 1)
        for lane in (_SUGGESTING, _TRYING):
            document.jobs.cancel(lane)
        super().done(result)

    def _show_suggestions(self, trials: list[Trial]) -> None:
        style = self._document.style
        self._suggested = trials
        self._searching.setText("Choose one of the best next rules" if trials else "No further rule would help")
        self.suggestions.setRowCount(len(trials))
        for position, trial in enumerate(trials):
            cells = (
                style.signed(trial.rule.amount),
                f"if {condition_words(trial.rule.condition, style)}",
                style.percent(trial.share),
                change_words(trial.miss_before, trial.miss_after, style),
            )
            for index, text in enumerate(cells):
                self.suggestions.put(position, index, text)
        self.suggestions.fit_to_text()

    def _take_suggestion(self, position: int) -> None:
        if position >= 0:
            self._document.jobs.cancel(_TRYING)
            self._show_trial(self._suggested[position])

    def _try_condition(self, condition: Condition) -> None:
        state = self._state
        self._editor.show_condition(condition, state.setup.readable)
        self._condition = condition
        self._begin_trial()
        self._document.compute(
            _TRYING, lambda: trial_of(state, Rule(condition, proposed_amount(state, condition))), self._show_trial
        )

    def _try_amount(self, text: str) -> None:
        state, rule = self._state, Rule(self._condition, self._document.style.parse(text))
        self._begin_trial()
        self._document.compute(_TRYING, lambda: trial_of(state, rule), self._show_trial)

    def _begin_trial(self) -> None:
        self._trial = None
        self._add.setEnabled(False)
        self.suggestions.setCurrentCell(-1, -1)

    def _show_trial(self, trial: Trial) -> None:
        style = self._document.style
        self._trial, self._condition = trial, trial.rule.condition
        self._editor.show_condition(self._condition, self._state.setup.readable)
        self._amount.show_text(style.signed(trial.rule.amount))
        self.problem.clear()
        self._add.setEnabled(True)
        before, after = (style.rounded(miss, 4) for miss in (trial.miss_before, trial.miss_after))
        self.outcome.setText(
            f"It holds for {style.percent(trial.share)} of rows. The typical miss goes from ±{before} to ±{after} "
            f"({change_words(trial.miss_before, trial.miss_after, style)}). The start will be "
            f"{style.exact(trial.state.require_formula().start)}, so that predictions are right on average."
        )
