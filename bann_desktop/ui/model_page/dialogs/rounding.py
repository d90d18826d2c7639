"""Rounding to friendlier numbers, with the cost shown first."""

from PySide6.QtWidgets import QDialog, QWidget

from bann_desktop.model.editing.rounding import Boldness
from bann_desktop.model.language.words import rule_words, start_words
from bann_desktop.project.editing.costs import cost_sentence
from bann_desktop.project.editing.trials import Rounding, try_rounding
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.dialogs import decision_buttons
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.text import label

_LANE = "rounding"
_HOW = {"a little": Boldness.GENTLE, "moderately": Boldness.MEDIUM, "a lot": Boldness.BOLD}


class RoundDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Round to friendlier numbers")
        self._document, self._state = document, document.state
        self._rounding: Rounding | None = None
        scopes: dict[str, tuple[int] | None] = {"all unlocked rules": None}
        if (index := document.selected_rule) is not None:
            scopes[f"rule {index + 1} only"] = (index,)
        self._scope = Choice[tuple[int] | None]("Which rules", self._try, scopes.items())
        self._scope.setMinimumContentsLength(14)
        self._boldness = Choice[Boldness]("How much", self._try, _HOW.items())
        self._boldness.show_value(Boldness.MEDIUM)
        self._changes = Grid("Changes", ["Now", "Rounded"], wide=[0, 1])
        self.cost = label(role="strong", wrap=True)
        buttons, self._apply = decision_buttons(self, "Round")
        choices = row(label("Round"), self._scope, self._boldness, STRETCH)
        column(choices, (self._changes, 1), self.cost, buttons, on=self, margin=14, spacing=8)
        self.resize(860, 480)
        self._try(None)

    def done(self, result: int) -> None:
        document = self._document
        document.jobs.cancel(_LANE)
        if result == QDialog.DialogCode.Accepted and self._rounding and document.state is self._state:
            document.commit(
                self._rounding.trial.state, f"Rounded {self._scope.currentText()}, {self._boldness.currentText()}"
            )
        super().done(result)

    def _try(self, _choice: object) -> None:
        state, boldness, only = self._state, self._boldness.value, self._scope.value
        self._rounding = None
        self._apply.setEnabled(False)
        self.cost.setText("Working out the cost…")
        self._document.compute(_LANE, lambda: try_rounding(state, boldness, only), self._show)

    def _show(self, rounding: Rounding) -> None:
        style = self._document.style
        old, new = (
            [f"Start at {start_words(formula, style)}", *(rule_words(rule, style) for rule in formula.rules)]
            for formula in (self._state.require_formula(), rounding.trial.formula)
        )
        changes = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
        self._changes.fill(changes)
        self._rounding = rounding
        self._apply.setEnabled(bool(changes))
        moved = f"Rows that move across a threshold: {style.exact(rounding.rows_moved)}."
        cost = f"{moved} {cost_sentence(rounding.trial.effect, style)}"
        self.cost.setText(cost if changes else "These numbers are that round already.")
