"""A rule's condition, put together from pick-lists."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bann_desktop.model.conditions import MOST_PARTS, Condition, Term, Test, WeightedSum
from bann_desktop.model.editing import starters
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.errors import UserError
from bann_desktop.ui.model_page.editor.part_rows import COMPARISONS, TermRow, TestRow, lead_label
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.controls import Choice, button
from bann_desktop.ui.widgets.fields import Field
from bann_desktop.ui.widgets.layouts import STRETCH, column, row


class ConditionEditor(QWidget):
    """Keeps no draft: `edited` gets each change, and its owner shows the result. `extras` go on the last line."""

    complained = Signal(str)

    def __init__(self, edited: Callable[[Condition], None], *extras: QWidget) -> None:
        super().__init__()
        self._edited = edited
        self._numbers = local_style()
        self._tests = [
            TestRow("and" if index else "if", partial(self._set_test, index), partial(self._remove, index))
            for index in range(MOST_PARTS)
        ]
        self._terms = [
            TermRow(
                "+" if index else "if",
                partial(self._set_term, index),
                partial(self._move_term, index),
                partial(self._remove, index),
            )
            for index in range(MOST_PARTS)
        ]
        self._direction = Choice[bool](
            "Comparison",
            lambda above: edited(replace(self._sum, above=above)),
            zip(COMPARISONS[Kind.NUMBER], (True, False), strict=True),
        )
        self._bar = Field("Threshold", lambda text: edited(replace(self._sum, value=self._numbers.parse(text))))
        self._bar_row = QWidget()
        row(lead_label(""), (self._direction, 2), (self._bar, 4), (QWidget(), 4), on=self._bar_row)
        self._add = button(
            "", "", lambda: self._attempt(lambda: starters.with_another_part(self._condition, self._table))
        )
        self._convert = button("", "", lambda: self._attempt(self._converted))
        last_line = row(lead_label(""), self._add, self._convert, STRETCH, *extras)
        column(*self._tests, *self._terms, self._bar_row, last_line, on=self, spacing=4)
        for field in self.findChildren(Field):
            field.complained.connect(self.complained)

    def show_condition(self, condition: Condition, table: Table) -> None:
        """`table` has the columns to offer."""
        self._condition, self._table = condition, table
        is_sum, parts = isinstance(condition, WeightedSum), condition.parts
        for index, (test_row, term_row) in enumerate(zip(self._tests, self._terms, strict=True)):
            part = parts[index] if index < len(parts) else None
            if isinstance(part, Term):
                term_row.show_term(part, table)
            elif part is not None:
                test_row.show_test(part, table)
            test_row.setVisible(part is not None and not is_sum)
            test_row.remove.setEnabled(len(parts) > 1)
            term_row.setVisible(part is not None and is_sum)
        self._bar_row.setVisible(is_sum)
        if isinstance(condition, WeightedSum):
            self._direction.show_value(condition.above)
            self._bar.show_text(self._numbers.threshold(condition.value))
        self._add.setEnabled(len(parts) < MOST_PARTS)
        self._add.setText("Add a term" if is_sum else "Add a test")
        self._add.setToolTip("Add a column to the sum." if is_sum else "Make the rule need one more thing to be true.")
        self._convert.setText("Use separate tests" if is_sum else "Use a sum")
        self._convert.setToolTip(
            "Test each column on its own." if is_sum else "Let more of one column make up for less of another."
        )

    @property
    def _sum(self) -> WeightedSum:
        assert isinstance(self._condition, WeightedSum)
        return self._condition

    def _converted(self) -> Condition:
        if isinstance(self._condition, WeightedSum):
            return starters.as_tests(self._condition, self._table)
        return starters.as_sum(self._condition, self._table)

    def _set_test(self, index: int, test: Test) -> None:
        assert not isinstance(self._condition, WeightedSum)
        tests = self._condition.tests
        self._change_to(starters.joined([*tests[:index], test, *tests[index + 1 :]]))

    def _set_term(self, index: int, term: Term) -> None:
        terms = self._sum.terms
        self._change_to(replace(self._sum, terms=(*terms[:index], term, *terms[index + 1 :])))

    def _move_term(self, index: int, subject: starters.Subject) -> None:
        self._attempt(lambda: starters.with_term(self._sum, index, subject, self._table))

    def _remove(self, index: int) -> None:
        self._attempt(lambda: starters.without_part(self._condition, index, self._table))

    def _attempt(self, make: Callable[[], Condition]) -> None:
        try:
            self._change_to(make())
        except UserError as error:
            self.show_condition(self._condition, self._table)
            self.complained.emit(str(error))

    def _change_to(self, condition: Condition) -> None:
        if condition == self._condition:  # A pick-list may still show a choice that came to nothing.
            self.show_condition(condition, self._table)
        else:
            self._edited(condition)
