"""How the formula is grown. Every option has a default."""

from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from bann_desktop.model.conditions import MOST_PARTS, RuleKind
from bann_desktop.model.formula import MOST_RULES
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Method, Options
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, button, check_box
from bann_desktop.ui.widgets.dialogs import decision_buttons
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.notice import Notice
from bann_desktop.ui.widgets.text import label, tooltip

_METHODS = {"Search (more accurate)": Method.SEARCH, "The paper's (Lasso direction)": Method.PAPER}
_KINDS = {
    RuleKind.THRESHOLD: ("One threshold", "Area is over 1,850"),
    RuleKind.SUM: ("A weighted sum of columns", "0.6 × Age + Rooms is over 12"),
    RuleKind.CATEGORIES: ("A set of categories", "Heating is electric or oil"),
    RuleKind.BLANK: ("A blank cell", "Floor is blank"),
    RuleKind.AND: (
        "Tests joined by “and”",
        "Smoker is yes and BMI is over 30. Untick it for a strict one-layer network.",
    ),
}
_LARGEST_SPIN = 2**31 - 1


class OptionsDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Training options")
        self._document = document
        self._form = QFormLayout()
        self._rules = self._number("Most rules", 1, MOST_RULES, "Training goes this far, then recommends a size.")
        self._per_rule = self._number("Columns in one rule", 1, MOST_PARTS, "One is the easiest to read aloud.")
        self._columns = self._number("Columns in the formula", 0, _LARGEST_SPIN, "Training picks the best ones.")
        self._columns.setSpecialValueText("No limit")
        self._kinds = {kind: check_box(text, f"Such as: {tip}", self._changed) for kind, (text, tip) in _KINDS.items()}
        self._form.addRow("Kinds of rule", column(*self._kinds.values(), spacing=2))
        self._method = Choice[Method]("Method", self._changed, _METHODS.items())
        self._method.setMinimumContentsLength(22)
        self._method.setToolTip(tooltip("Search tries many kinds of rule. The paper's method follows a straight line."))
        self._form.addRow("Method", self._method)
        self._seed = self._number("Seed", 0, _LARGEST_SPIN, "The same table and seed always give the same formula.")
        self.problem = Notice()
        defaults = button(
            "Restore defaults", "Go back to the settings that suit most tables.", lambda: self._show(Options())
        )
        buttons, _ = decision_buttons(self, "OK")
        column(
            self._form,
            label("These apply the next time you train.", "muted"),
            self.problem,
            row(defaults, buttons),
            on=self,
            margin=14,
            spacing=10,
        )
        self._show(document.analysis.options)

    def accept(self) -> None:
        if self._values() != self._values_shown or self._shown != self._document.analysis.options:
            try:
                self._document.set_options(Options(*self._values()))
            except UserError as error:
                self.problem.say(str(error))
                return
        super().accept()

    def _values(self) -> tuple[Method, int, frozenset[RuleKind], int, int | None, int]:
        kinds = frozenset(kind for kind, box in self._kinds.items() if box.isChecked())
        limit = self._columns.value() or None
        return self._method.value, self._per_rule.value(), kinds, self._rules.value(), limit, self._seed.value()

    def _show(self, options: Options) -> None:
        self._method.show_value(options.method)
        self._per_rule.setValue(options.max_columns)
        self._rules.setValue(options.max_rules)
        self._columns.setValue(min(options.max_formula_columns or 0, _LARGEST_SPIN))
        self._seed.setValue(min(options.seed, _LARGEST_SPIN))
        for kind, box in self._kinds.items():
            box.setChecked(kind in options.kinds)
        # The command line allows values that these boxes cannot hold, and only looking must not change them.
        self._shown, self._values_shown = options, self._values()

    def _number(self, name: str, lowest: int, highest: int, tip: str) -> QSpinBox:
        box = QSpinBox(minimum=lowest, maximum=highest)
        box.setAccessibleName(name)
        box.setToolTip(tooltip(tip))
        self._form.addRow(name, box)
        return box

    def _changed(self, _value: object) -> None:
        self.problem.clear()
