"""One line of a condition's editor: a test, or a term of a sum. Each shows a value, and reports the user's change."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum

from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from bann_desktop.model.conditions import Blank, OneOf, Term, Test, Threshold
from bann_desktop.model.dates import date_text
from bann_desktop.model.editing.starters import Subject, first_test, subjects, summable
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind, Table
from bann_desktop.ui.model_page.editor.levels_picker import LevelsPicker, commonest_levels
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.controls import Choice, button
from bann_desktop.ui.widgets.dialogs import present
from bann_desktop.ui.widgets.fields import Field, parse_date
from bann_desktop.ui.widgets.layouts import row
from bann_desktop.ui.widgets.text import label, menu_text, shortened, tooltip


class Comparison(StrEnum):
    OVER = "is over"
    AT_MOST = "is at most"
    AFTER = "is after"
    UNTIL = "is on or before"
    ONE_OF = "is one of"
    NONE_OF = "is not one of"
    BLANK = "is blank"
    FILLED = "is not blank"


# For each kind: the comparison, and its opposite.
COMPARISONS = {
    Kind.NUMBER: (Comparison.OVER, Comparison.AT_MOST),
    Kind.DATE: (Comparison.AFTER, Comparison.UNTIL),
    Kind.CATEGORY: (Comparison.ONE_OF, Comparison.NONE_OF),
}
_BLANKS = (Comparison.BLANK, Comparison.FILLED)
_LEAD_WIDTH = 30


class TestRow(QWidget):
    def __init__(self, lead: str, edited: Callable[[Test], None], removed: Callable[[], None]) -> None:
        super().__init__()
        self._edited = edited
        self._numbers = local_style()
        self._subject = Choice[Subject]("Column", lambda subject: edited(first_test(self._table, subject)))
        self._comparison = Choice[Comparison]("Comparison", self._compare)
        self.value = Field("Threshold", self._enter_value)
        self._levels = button("", "", self._pick_levels)
        self._levels.setAccessibleName("Choose categories")
        self._levels.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._gap = QWidget()
        self.remove = _remove_button(removed)
        row(
            lead_label(lead),
            (self._subject, 3),
            (self._comparison, 2),
            *((widget, 4) for widget in (self.value, self._levels, self._gap)),
            self.remove,
            on=self,
        )

    def show_test(self, test: Test, table: Table) -> None:
        self._test, self._table = test, table
        subject = Subject.of(test)
        pair = COMPARISONS[subject.kind(table)]
        self._subject.set_options((str(one), one) for one in subjects(table))
        self._subject.show_value(subject)
        self._comparison.set_options((one, one) for one in (*pair, *_BLANKS))
        opposite = not test.above if isinstance(test, Threshold) else test.negated
        self._comparison.show_value((_BLANKS if isinstance(test, Blank) else pair)[opposite])
        self.value.setVisible(isinstance(test, Threshold))
        self._levels.setVisible(isinstance(test, OneOf))
        self._gap.setVisible(isinstance(test, Blank))
        if isinstance(test, Threshold):
            self.value.show_text(date_text(test.value) if test.is_date else self._numbers.threshold(test.value))
        elif isinstance(test, OneOf):
            names = shortened(test.levels[0], 22) + (f" and {len(test.levels) - 1} more" if test.levels[1:] else "")
            self._levels.setText(menu_text(names) + "…")
            self._levels.setToolTip(tooltip(listed(test.levels, "or")))

    def _compare(self, comparison: Comparison) -> None:
        test = self._test
        opposite = comparison in (Comparison.AT_MOST, Comparison.UNTIL, Comparison.NONE_OF, Comparison.FILLED)
        if comparison in _BLANKS:
            test = Blank(test.column)
        elif isinstance(test, Blank):
            test = first_test(self._table, Subject.of(test))
        self._edited(
            replace(test, above=not opposite) if isinstance(test, Threshold) else replace(test, negated=opposite)
        )

    def _enter_value(self, text: str) -> None:
        if isinstance(test := self._test, Threshold):
            self._edited(replace(test, value=parse_date(text) if test.is_date else self._numbers.parse(text)))

    def _pick_levels(self) -> None:
        test = self._test
        assert isinstance(test, OneOf)

        def picked(levels: tuple[str, ...]) -> None:
            if set(levels) != set(test.levels):
                self._edited(replace(test, levels=levels))

        present(LevelsPicker(self, self._table[test.column], test.part, test.levels, picked))


class TermRow(QWidget):
    def __init__(
        self, lead: str, edited: Callable[[Term], None], moved: Callable[[Subject], None], removed: Callable[[], None]
    ) -> None:
        super().__init__()
        self._numbers = local_style()
        self.weight = Field("Weight", lambda text: edited(replace(self._term, weight=self._numbers.parse(text))))
        self._subject = Choice[Subject]("Column", moved)
        self._level = Choice[str]("Category that counts as 1", lambda level: edited(replace(self._term, level=level)))
        self._level.setToolTip(tooltip("This category counts as 1, and every other as 0."))
        self._gap = QWidget()
        self.remove = _remove_button(removed)
        row(
            lead_label(lead),
            (self.weight, 2),
            label("×"),
            (self._subject, 4),
            (self._level, 3),
            (self._gap, 3),
            self.remove,
            on=self,
        )

    def show_term(self, term: Term, table: Table) -> None:
        self._term = term
        self.weight.show_text(self._numbers.exact(term.weight))
        self._subject.set_options((str(one), one) for one in summable(table))
        self._subject.show_value(Subject.of(term))
        self._level.setVisible(term.level is not None)
        self._gap.setVisible(term.level is None)
        if term.level is not None:
            levels = {fold(level): level for level in (*commonest_levels(table[term.column], term.part), term.level)}
            self._level.set_options((f"is {level}", level) for level in levels.values())
            self._level.show_value(term.level)


def lead_label(text: str) -> QWidget:
    lead = label(text, "muted")
    lead.setFixedWidth(_LEAD_WIDTH)
    return lead


def _remove_button(removed: Callable[[], None]) -> QToolButton:
    remove = QToolButton()
    remove.setText("×")
    remove.setAutoRaise(True)
    remove.setAccessibleName("Remove this part")
    remove.setToolTip("Remove this part of the rule.")
    remove.clicked.connect(lambda: removed())
    return remove
