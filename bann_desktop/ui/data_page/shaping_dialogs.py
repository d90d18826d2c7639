"""The dialogs that shape the table: calculating, leaving out rows, ordering, summing by period, and labelling."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from bann_desktop.data.category_orders import order_to_edit
from bann_desktop.data.exclusions import Filter, parse_filter
from bann_desktop.data.loaded import Summary
from bann_desktop.model.calculated import Definition
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.parsing import DEEPEST, FUNCTIONS, MOST_VALUES
from bann_desktop.model.spelling import FormulaTextError, name_text
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.words import listed
from bann_desktop.project.series import date_columns, place_columns
from bann_desktop.project.shaping import drafts
from bann_desktop.project.shaping.drafts import DraftResult, Recipe
from bann_desktop.project.shaping.reshaping import with_summary
from bann_desktop.support.errors import UserError
from bann_desktop.ui.data_page.changes import change_setup
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, button, leave_field
from bann_desktop.ui.widgets.dialogs import DecisionDialog, Notice, Severity
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, column, form, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView
from bann_desktop.ui.widgets.text import label, option_text, shortened

_T = TypeVar("_T")
_LANE = "draft"
_LONGEST_TEXT = 4_000

_CALCULATION_HINT = (
    f"Type as in a spreadsheet, with + - * / ( ) and {', '.join(FUNCTIONS)}: up to {MOST_VALUES} columns and numbers, "
    f"and brackets {DEEPEST} deep. A name of several words goes in [square brackets]."
)
_LONGEST_NAME = 200

_FILTER_HINT = 'Nothing is learnt from these rows, and they still get predictions. Join up to three tests with "and".'
_MOST_LISTED_LEVELS = 500  # More categories than this are typed.

_ORDER_ADVICE = (
    "Drag the categories into order, the lowest at the top. Rules then keep neighbours together, as in "
    '"Good or higher". Untick any that has no place, such as "Unknown".'
)
_MOST_NAMED = 3
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def _hinted(name: str, chosen: Callable[[], None], options: Iterable[tuple[str, _T]] = ()) -> Choice[_T]:
    """A pick-list that shows its own name until something is chosen."""
    return Choice(name, lambda _: chosen(), options, hint=name)


class DraftDialog(DecisionDialog):
    def __init__(self, parent: QWidget, document: Document, title: str, verb: str, hint: str) -> None:
        super().__init__(parent, title, verb)
        self.resize(720, 520)
        self.document = document
        self.setup = document.setup
        self.form = QFormLayout()
        self.text = QLineEdit(maxLength=_LONGEST_TEXT)
        self.text.textChanged.connect(self.review)
        self.notice = Notice()
        self.summary = label(role="strong", wrap=True)
        self.view = TableView("Preview")
        self.confirm.setEnabled(False)
        help_line = label(hint, "muted", wrap=True)
        self.lay_out(self.form, help_line, self.notice, self.summary, (self.view, 1))
        self.finished.connect(lambda: document.jobs.cancel(_LANE))

    def draft(self) -> Callable[[], DraftResult]:
        """Read what is typed, or raise UserError. The result does the slow part, and may run on another thread."""
        raise NotImplementedError

    def review(self) -> None:
        """Show what is typed, or what is wrong with it."""
        if not self.text.text().strip():
            self.complain("")
            return
        try:
            work = self.draft()
        except UserError as error:
            self.complain(error.problem if isinstance(error, FormulaTextError) else str(error))
        else:
            self.confirm.setEnabled(True)
            self.document.compute(_LANE, work, self._show)

    def complain(self, problem: str) -> None:
        self.document.jobs.cancel(_LANE)
        self.confirm.setEnabled(False)
        self._show(DraftResult(Table((), 0), None, ""))
        self.notice.say(problem)

    def _show(self, preview: DraftResult) -> None:
        self.summary.setText(preview.summary)
        self.notice.say(preview.warning, Severity.WARNING)
        columns = [ShownColumn(one, style=self.document.style, is_aligned=True) for one in preview.table]
        self.view.show_columns(columns, preview.rows)


class CalculationDialog(DraftDialog):
    def __init__(self, parent: QWidget, document: Document, existing: Definition | None = None) -> None:
        title, verb = ("Change the calculation", "Change") if existing else ("Calculate a column", "Add the column")
        super().__init__(parent, document, title, verb, _CALCULATION_HINT)
        self._is_new = existing is None
        self._name = QLineEdit(maxLength=_LONGEST_NAME, readOnly=not self._is_new)
        self._name.setAccessibleName("Name")
        self.text.setAccessibleName("Calculation")
        self.text.setPlaceholderText("Debt / Income")
        columns = self._columns(*drafts.CALCULATIONS)
        self._first = _hinted("First column", self._offer_recipes, columns)
        self._recipe: Choice[Recipe] = _hinted("Operation", self._offer_second_column)
        self._second: Choice[str] = _hinted("Second column", self._write_calculation)
        self._insert = Choice[str]("Insert a column", self._insert_column, columns, hint="Insert a column", letters=14)
        self._recipe.setEnabled(False)
        self._second.setEnabled(False)
        self.form.addRow("Pick", row((self._first, 1), (self._recipe, 1), (self._second, 1)))
        self.form.addRow("or type", row((self.text, 1), self._insert))
        self.form.addRow("Name", self._name)
        self._name.setText(existing.name if existing else "Calculated")
        self._name.textChanged.connect(self.review)
        self.text.setText(str(existing.expression) if existing else "")

    def carry_out(self) -> None:
        new = self._definition()
        change_setup(
            self.document, lambda setup: setup.with_definitions((*setup.definitions, new)), f"Calculated {new}"
        )

    def draft(self) -> Callable[[], DraftResult]:
        return partial(drafts.preview_definition, self.setup, self._definition(), self.document.style)

    def _definition(self) -> Definition:
        return drafts.draft_definition(self.setup, self._name.text(), self.text.text(), is_new=self._is_new)

    def _columns(self, *kinds: Kind) -> list[tuple[str, str]]:
        return [(option_text(one.name), one.name) for one in self.setup.table if one.kind in kinds]

    def _offer_recipes(self) -> None:
        kind = self.setup.table[self._first.value].kind
        self._recipe.set_options((recipe.words, recipe) for recipe in drafts.CALCULATIONS[kind])
        if self._recipe.currentIndex() < 0:
            self._recipe.show_value(drafts.CALCULATIONS[kind][0])
        self._recipe.setEnabled(True)
        self._second.set_options(self._columns(kind))
        self._offer_second_column()

    def _offer_second_column(self) -> None:
        self._second.setEnabled(self._recipe.value.takes_more)
        self._write_calculation()

    def _write_calculation(self) -> None:
        recipe = self._recipe.value
        if recipe.takes_more and self._second.currentIndex() < 0:
            return
        names = [self._first.value, *([self._second.value] if recipe.takes_more else [])]
        if self._is_new and not self._name.isModified():
            self._name.setText(recipe.name.format(*names))
        self.text.setText(recipe.text.format(*map(name_text, names)))

    def _insert_column(self, name: str) -> None:
        self.text.insert(name_text(name))
        self._insert.show_value(None)
        self.text.setFocus()


class FilterDialog(DraftDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, "Leave out rows", "Leave them out", _FILTER_HINT)
        self.text.setAccessibleName("Condition")
        self.text.setPlaceholderText("Year < 2010")
        names = ((option_text(name), name) for name in document.setup.table.names)
        self._name = _hinted("Column", self._offer_tests, names)
        self._test: Choice[Recipe] = _hinted("Test", self._write_condition)
        self._level: Choice[str] = _hinted("Category", self._write_condition)
        self._value = QLineEdit(placeholderText="Value")
        self._value.setAccessibleName("Value")
        self._value.textEdited.connect(self._write_condition)
        self._test.setEnabled(False)
        self._value.setEnabled(False)
        self._level.hide()
        self.form.addRow("Rows where", row((self._name, 1), (self._test, 1), (self._value, 1), (self._level, 1)))
        self.form.addRow("or type", self.text)

    def carry_out(self) -> None:
        chosen = self._filter()
        description = f"Left out rows where {chosen.words(self.document.style)}"
        change_setup(self.document, lambda setup: setup.leaving_out(chosen), description)

    def draft(self) -> Callable[[], DraftResult]:
        return partial(drafts.preview_filter, self.setup, self._filter(), self.document.style)

    def _filter(self) -> Filter:
        return Filter(parse_filter(self.text.text(), self.setup.table))

    @property
    def _column(self) -> Column:
        return self.setup.table[self._name.value]

    @property
    def _is_listed(self) -> bool:
        return self._column.kind is Kind.CATEGORY and len(self._column.levels) <= _MOST_LISTED_LEVELS

    def _offer_tests(self) -> None:
        tests = drafts.TESTS[self._column.kind]
        self._test.offer(tests, tests[0], lambda test: test.words)
        self._test.setEnabled(True)
        self._level.offer(self._column.levels if self._is_listed else (), None, option_text)
        self._level.setVisible(self._is_listed)
        self._value.setVisible(not self._is_listed)
        self._value.clear()
        self._write_condition()

    def _write_condition(self) -> None:
        test = self._test.value
        self._value.setEnabled(test.takes_more)
        self._level.setEnabled(test.takes_more)
        typed = self._level.value if self._is_listed and self._level.currentIndex() >= 0 else self._value.text()
        self.text.clear()
        try:
            if typed.strip() or not test.takes_more:
                self.text.setText(drafts.filter_text(self._column, test, typed, self.document.style))
            else:
                self.complain("")
        except UserError as error:
            self.complain(str(error))


class OrderDialog(DecisionDialog):
    def __init__(self, parent: QWidget, document: Document, name: str) -> None:
        super().__init__(parent, f"Order of {shortened(name, 40)}", "Use this order")
        self.resize(440, 420)
        self._document, self._name = document, name
        self.list = QListWidget()
        self.list.setAccessibleName("Categories, the lowest first")
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        order = order_to_edit(document.setup.table[name], document.setup.knowledge)
        for level in dict.fromkeys((*order.levels, *document.setup.table[name].levels)):
            QListWidgetItem(level, self.list).setCheckState(_TICKED if level in order.levels else _UNTICKED)
        self.notice = Notice()
        self.notice.say(_unplaced_words(order.unplaced), Severity.INFO)
        self.list.setCurrentRow(0)
        moves = column(
            button("Move up", "Put the selected category one place lower in the order.", partial(self._move, -1)),
            button("Move down", "Put the selected category one place higher in the order.", partial(self._move, 1)),
            button("Reverse", "Turn the order round.", self._reverse),
            STRETCH,
        )
        if name in document.setup.knowledge.orders:
            remove = button("No order", "Let rules group the categories in any way.", self.reject)
            remove.clicked.connect(lambda: self._set_order(()))
            self.buttons.addButton(remove, QDialogButtonBox.ButtonRole.ResetRole)
        advice = label(_ORDER_ADVICE, "muted", wrap=True)
        self.lay_out(advice, self.notice, (row((self.list, 1), moves), 1))
        self.list.itemChanged.connect(lambda: self.confirm.setEnabled(len(self.levels) > 1))
        self.accepted.connect(lambda: self._set_order(self.levels))

    @property
    def levels(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.text() for item in items if item.checkState() == _TICKED]

    def _set_order(self, levels: Sequence[str]) -> None:
        name = self._name
        description = f"Ordered {name} from {levels[0]} to {levels[-1]}" if levels else f"Removed the order of {name}"
        change_setup(self._document, lambda setup: setup.with_order(name, levels), description)

    def _move(self, step: int) -> None:
        place = self.list.currentRow()
        if place >= 0 and 0 <= place + step < self.list.count():
            self.list.insertItem(place + step, self.list.takeItem(place))
            self.list.setCurrentRow(place + step)

    def _reverse(self) -> None:
        for place in range(1, self.list.count()):
            self.list.insertItem(0, self.list.takeItem(place))


def _unplaced_words(levels: Sequence[str]) -> str:
    if not levels:
        return ""
    names = [f'"{shortened(level)}"' for level in levels]
    which = listed(names) if len(levels) <= _MOST_NAMED else f"the last {len(levels)} ticked categories"
    return f"Check the place of {which}, which the app could not tell from the words."


class SummaryDialog(DecisionDialog):
    def __init__(self, parent: QWidget, document: Document, offer: Summary) -> None:
        super().__init__(parent, "Sum by period", "Gather the rows")
        table = document.setup.loaded.table
        dates = Choice[str]("Dates", options=((option_text(name), name) for name in date_columns(table)))
        per = Choice[PeriodLength]("A row for each", options=((one.value, one) for one in PeriodLength))
        names = [("Nothing else", None), *((option_text(name), name) for name in place_columns(table))]
        place = Choice[str | None]("And for each", options=names)
        averages = Choice[bool]("Numbers are", options=[("Summed", False), ("Averaged", True)])
        dates.show_value(offer.date)
        per.show_value(offer.per)
        hint = "An unfinished first or last period is left out. The file is not changed, and Undo brings its rows back."
        self.lay_out(form(dates, per, place, averages), label(hint, "muted", wrap=True))

        def gather() -> None:
            summary = Summary(dates.value, per.value, place.value, averages.value)
            document.change_setup(lambda old, job: with_summary(old, summary, job.progress), summary.words, "Reshaping")

        self.accepted.connect(gather)


class CaptionsDialog(DecisionDialog):
    """The labels and units of all the columns at once, with the one to predict first."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, "Labels and units", "OK")
        self._document, setup, style = document, document.setup, document.style
        read = document.formula.all_columns if document.formula else ()
        self._names = list(dict.fromkeys(filter(None, (setup.target_name, *read, *setup.table.names))))
        self.grid = Grid("Labels and units", ["Column", "Label", "Unit"], wide=range(3))
        self.grid.setEditTriggers(Grid.EditTrigger.AllEditTriggers)
        self.grid.setTabKeyNavigation(True)
        self.grid.setRowCount(len(self._names))
        for line, name in enumerate(self._names):
            wording = style.wording(name)
            self.grid.put(line, 0, name)
            self._put(line, 1, wording.caption.label)
            if setup.table[name].kind is Kind.NUMBER and not (wording.is_flag or wording.notation):
                self._put(line, 2, wording.caption.unit)
            else:
                self.grid.put(line, 2, "–")
        self._typed: dict[str, dict[str, Any]] = {}
        self.grid.typed.connect(self._keep)
        about = (
            "Sentences, charts and reports use these: “+$95 for each sq ft of Living area”. Click a cell and type. "
            "Files to score keep their own column names."
        )
        self.lay_out(label(about, "muted", wrap=True), (self.grid, 1))
        self.resize(620, 480)

    def _put(self, line: int, place: int, text: str) -> None:
        self.grid.put(line, place, text, typed_from=text)

    def _keep(self, line: int, place: int, text: str) -> None:
        self._put(line, place, text)
        self._typed.setdefault(self._names[line], {})["label" if place == 1 else "unit"] = " ".join(text.split())

    def carry_out(self) -> None:
        leave_field()
        captions = {name: replace(self._document.setup.caption(name), **one) for name, one in self._typed.items()}
        self._document.step(lambda state: state.with_captions(captions), "Changed the labels and units")
