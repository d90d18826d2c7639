"""What can be done to the formula, as actions for the menu, the buttons and the keys, and the training options."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QFormLayout, QSpinBox, QWidget

from bann_desktop.model.conditions import MOST_PARTS, RuleKind
from bann_desktop.model.rules import MOST_RULES
from bann_desktop.project.trials import with_best_replacement
from bann_desktop.training.options import Options
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page import edit_dialogs
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import action, button, check_box
from bann_desktop.ui.widgets.dialogs import DecisionDialog, present
from bann_desktop.ui.widgets.layouts import column
from bann_desktop.ui.widgets.text import label, tooltip

_KINDS = {
    RuleKind.SLOPE: ("A slope", "+5,800 for each 100 that Area is above 500, up to 3000"),
    RuleKind.THRESHOLD: ("One threshold", "Area is over 1850"),
    RuleKind.SUM: ("A weighted sum of columns", "0.6 × Age + Rooms is over 12"),
    RuleKind.CATEGORIES: ("A set of categories", "Heating is electric or oil"),
    RuleKind.BLANK: ("A blank cell", "Floor is blank"),
    RuleKind.AND: (
        "Tests joined by “and”",
        "Smoker is yes and BMI is over 30. Untick it for a strict one-layer network.",
    ),
}
_LARGEST_SPIN = 2**31 - 1


class Commands(QObject):
    text_asked = Signal()

    def __init__(self, document: Document, training: Training, page: QWidget) -> None:
        super().__init__(page)
        self._document, self._training = document, training

        def opening(dialog: Callable[[Document, QWidget], QDialog]) -> Callable[[], None]:
            return lambda: present(dialog(document, page))

        self.options = action(self, "&Options…", opening(OptionsDialog), tip="Change how the formula is grown.")
        self.copy = action(self, "&Copy the formula", self._copy, "Ctrl+Shift+C", "Copy the formula as text.")
        tip = "Choose among the best next rules, or make your own."
        self.add = self._edit("&Add rule…", opening(edit_dialogs.AddRuleDialog), "Ctrl+N", tip)
        tip = "Give every category or band of a column its own rule."
        self.add_column = self._edit("Add a w&hole column…", opening(edit_dialogs.AddColumnDialog), "Ctrl+Shift+N", tip)
        tip = "Find the best start and amounts. Locked rules keep theirs."
        self.refit = self._edit("Re&fit amounts", self._refit, "Ctrl+R", tip)
        tip = "See what friendlier numbers would cost."
        self.round = self._edit("Rou&nd…", opening(edit_dialogs.RoundDialog), "Ctrl+U", tip)
        tip = "Set what a blank counts as in each column."
        self.blanks = self._edit("&Values for blanks…", opening(edit_dialogs.BlanksDialog), "", tip)
        tip = "Set the least and the most that it predicts."
        self.bounds = self._edit("Bo&unds…", opening(edit_dialogs.BoundsDialog), "", tip)
        self.as_text = self._edit("Edit as te&xt", self.text_asked.emit, "Ctrl+E", "Type or paste the whole formula.")
        self.switch = self._edit("S&witch rule on or off", self._switch, "Ctrl+K", "See the formula without this rule.")
        self.lock = self._edit(
            "&Lock or unlock rule", self._lock, "Ctrl+L", "Refitting, rounding and training leave a locked rule alone."
        )
        self.replace = self._edit(
            "Replace with the &best other rule", self._replace, "Ctrl+B", "Put the best different rule in its place."
        )
        self.delete = self._edit("&Delete rule", self._delete, "Ctrl+D", "Take this rule out of the formula.")
        self.for_rule = [self.switch, self.lock, self.replace, self.delete]
        self.groups = (
            [self.add, self.add_column, self.refit, self.round, self.blanks, self.bounds, self.as_text],
            self.for_rule,
        )
        for signal in (document.changed, document.selection_changed, document.jobs.changed, training.progressed):
            signal.connect(self._follow)
        self._follow()

    def _edit(self, text: str, edit: Callable[[], object], keys: str, tip: str) -> QAction:
        def run() -> None:
            self._document.rule_pointed_at.emit()  # A shortcut pressed on another page must not act unseen.
            edit()

        return action(self, text, run, keys, tip)

    def _follow(self) -> None:
        document = self._document
        free = document.is_open and self._training.run is None and not document.is_changing
        formula, rule = (document.formula, document.rule) if free else (None, None)
        for command in (self.options, self.as_text):
            command.setEnabled(free)
        for command in (self.copy, self.refit, self.round, self.bounds):
            command.setEnabled(formula is not None)
        self.blanks.setEnabled(formula is not None and bool(formula.number_columns))
        self.add_column.setEnabled(formula is not None and bool(document.setup.inputs))
        has_room = formula is not None and len(formula.rules) < MOST_RULES
        self.add.setEnabled(has_room and bool(document.setup.readable.columns))
        for command in (self.switch, self.lock, self.delete):
            command.setEnabled(rule is not None)
        self.replace.setEnabled(rule is not None and not rule.locked)

    @property
    def _selected(self) -> int:
        assert self._document.selected_rule is not None
        return self._document.selected_rule

    def _copy(self) -> None:
        QApplication.clipboard().setText(str(self._document.formula))
        self._document.announced.emit("The formula is on the clipboard.")

    def _refit(self) -> None:
        self._document.change(lambda state, job: state.refitted(job.progress), "Refitted the amounts", "Refitting")

    def _switch(self) -> None:
        self._document.edit_rule(self._selected, lambda rule: replace(rule, enabled=not rule.enabled))

    def _lock(self) -> None:
        self._document.edit_rule(self._selected, lambda rule: replace(rule, locked=not rule.locked))

    def _delete(self) -> None:
        self._document.delete_rule(self._selected)

    def _replace(self) -> None:
        document, index, options = self._document, self._selected, self._document.analysis.options
        document.change(
            lambda state, job: with_best_replacement(state, index, options, job.progress),
            document.describe_edit,
            "Looking for another rule",
        )


class OptionsDialog(DecisionDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent, "Training options", "OK")
        self._document = document
        self._form = QFormLayout()
        self._rules = self._number("Most rules", 1, MOST_RULES, "Training goes this far, then recommends a size.")
        self._per_rule = self._number("Columns in one rule", 1, MOST_PARTS, "One is the easiest to read aloud.")
        self._columns = self._number("Columns in the formula", 0, _LARGEST_SPIN, "Training picks the best ones.")
        self._columns.setSpecialValueText("No limit")
        self._kinds = {
            kind: check_box(text, f"Such as: {tip}", lambda _: self.problem.clear())
            for kind, (text, tip) in _KINDS.items()
        }
        self._form.addRow("Kinds of rule", column(*self._kinds.values(), spacing=2))
        self._seed = self._number("Seed", 0, _LARGEST_SPIN, "The same table and seed always give the same formula.")
        defaults = button("Restore defaults", "Go back to the settings that suit most tables.", self._restore_defaults)
        self.buttons.addButton(defaults, self.buttons.ButtonRole.ResetRole)
        about = label("These apply the next time you train. The style and the scale are beside Train.", "muted")
        self.lay_out(self._form, about)
        self._show(document.analysis.options)

    def carry_out(self) -> None:
        """The command line allows values that these boxes cannot hold, so only what was changed is taken from them."""
        changed = {name: value for name, value in self._values().items() if value != self._values_shown[name]}
        self._document.set_options(replace(self._shown, **changed))

    def _values(self) -> dict[str, Any]:
        return {
            "max_columns": self._per_rule.value(),
            "kinds": frozenset(kind for kind, box in self._kinds.items() if box.isChecked()),
            "max_rules": self._rules.value(),
            "max_formula_columns": self._columns.value() or None,
            "seed": self._seed.value(),
        }

    def _restore_defaults(self) -> None:
        """The style and the scale are chosen beside Train, and stay."""
        self._show(Options(method=self._shown.method, style=self._shown.style, scale=self._shown.scale))

    def _show(self, options: Options) -> None:
        self._per_rule.setValue(options.max_columns)
        self._rules.setValue(options.max_rules)
        self._columns.setValue(min(options.max_formula_columns or 0, _LARGEST_SPIN))
        self._seed.setValue(min(options.seed, _LARGEST_SPIN))
        for kind, box in self._kinds.items():
            box.setChecked(kind in options.kinds)
            box.setVisible(kind in options.style.kinds)
        self._shown, self._values_shown = options, self._values()

    def _number(self, name: str, lowest: int, highest: int, tip: str) -> QSpinBox:
        box = QSpinBox(minimum=lowest, maximum=highest)
        box.setAccessibleName(name)
        box.setToolTip(tooltip(tip))
        self._form.addRow(name, box)
        return box
