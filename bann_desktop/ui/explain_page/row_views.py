"""One row: picking it, why it gets its prediction, and what if its inputs were changed, by typing or dragging."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from bann_desktop.explain.extremes import output_range_words
from bann_desktop.explain.figures.profiles import ChangedRow, Profiler, profile, shared_outputs
from bann_desktop.explain.figures.waterfalls import Receipt, ReceiptLine, Waterfall, receipt, waterfall
from bann_desktop.explain.probes import Cell, row_of
from bann_desktop.model.table import Kind, Table
from bann_desktop.project.explanation import (
    Explanation,
    consequence_words,
    describe_row,
    find_rows,
    naming_columns,
    searchable_columns,
)
from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.ui import theme
from bann_desktop.ui.charts.effect_charts import WaterfallChart
from bann_desktop.ui.charts.profile import ProfileChart
from bann_desktop.ui.document import Document
from bann_desktop.ui.explain_page.views import Context, Show, View
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.theme import Icon
from bann_desktop.ui.widgets.controls import Choice, Field, button, icon_button
from bann_desktop.ui.widgets.dialogs import Notice, Severity
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.handing_on import actions_button, report_action
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, row, splitter
from bann_desktop.ui.widgets.table_view import TableView
from bann_desktop.ui.widgets.text import label, say, shortened, tooltip

_HEADINGS = "Rule", "Amount", "So far"
_RULE, _AMOUNT, _RUNNING = range(3)
_START, _TOTAL = "The formula's start", "Prediction"
_LONGEST_RULE = 300  # Letters of a rule.

_ACROSS, _CARDS = 3, 6  # Further inputs are on later pages, so that a drag redraws only a few plots.
_LONGEST_SENTENCE, _LONGEST_WARNINGS = 200, 260  # Letters. Long names must not squeeze out the cards.


class RowPicker(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._setup: Setup | None = None
        self._matches: Ints | None = None  # The rows that match the text in the field.
        tip = "Find a row by its number in the table, by its ID or date, or by any other column."
        self._by = Choice[str | None]("Find by", lambda _: self._find(self._field.text()), tip=tip)
        tip = "Type the row's number, ID or date, and press Enter."
        self._field = Field("Find a row", self._find, tip=tip, hint="Find…")
        self._notice = Notice()
        self._table = TableView("Rows to explain")
        self._table.row_chosen.connect(document.select_row)
        row(framed(row((self._by, 1), (self._field, 1)), self._notice, (self._table, 1)), on=self)

    def refresh(self) -> None:
        setup, chosen = self.document.setup, self.document.selected_row
        is_new = setup is not self._setup
        if is_new:
            self._setup = setup
            usual = next(iter(naming_columns(setup)), None)
            self._by.offer([None, *searchable_columns(setup)], usual, lambda name: shortened(name or "Row number"))
        if is_new or (self._matches is not None and chosen is not None and chosen not in self._matches):
            self._field.show_text("")
            self._list(None)
        self._table.show_row(chosen)

    def _find(self, text: str) -> None:
        document = self.document
        if not text.strip():
            self._list(None)
            return
        work = partial(find_rows, document.setup.table, self._by.value, text, document.style)
        document.compute("explain-find", work, partial(self._found, document.setup, text.strip()))

    def _found(self, setup: Setup, text: str, matches: Ints) -> None:
        if setup is not self.document.setup:
            return
        self._list(matches if len(matches) else None)
        style, name = self.document.style, self._by.value
        if len(matches):
            self.document.select_row(int(matches[0]))
        elif name is None:
            self._notice.say(f'There is no row "{text}". Type a number from 1 to {style.exact(setup.table.rows)}.')
        elif setup.table[name].kind is Kind.DATE:
            self._notice.say(f'No row has "{text}" in {name}. Type a date like 2024-03-31, or 2024-03 for a month.')
        else:
            self._notice.say(f'No row has "{text}" in {name}. Check it, or find by another column.')
        if len(matches) > 1:
            self._notice.say(f"{style.exact(len(matches))} rows match. Clear the box to see all.", Severity.INFO)

    def _list(self, matches: Ints | None) -> None:
        """The table narrows to several matches, and only scrolls to a single one."""
        setup, self._matches = self.document.setup, matches
        names = dict.fromkeys(
            [*naming_columns(setup), *([setup.target.name] if setup.target else []), *setup.table.names]
        )
        self._notice.clear()
        listed = matches if matches is not None and len(matches) > 1 else None
        self._table.show_table(setup.table.select(names), listed, self.document.style)
        self._table.show_row(self.document.selected_row)


def with_row_picker(view: Callable[[Context], QWidget], context: Context) -> QWidget:
    """Until a row is picked, the view is of the first."""
    return splitter("explain-row", Qt.Orientation.Horizontal, (RowPicker(context.document), 1), (view(context), 4))


class ReceiptCard(QFrame):
    rule_picked = Signal(object)  # Its index, or None for the bounds.

    def __init__(self) -> None:
        super().__init__()
        self._receipt, self._subject = Receipt("", "", (), ""), ""
        self.sentence = label(wrap=True)
        self.start, self.total = label(role="strong", shrinks=True), label(role="heading", shrinks=True)
        self.lines = Grid("Receipt", _HEADINGS, wide=[_RULE], numeric=[_AMOUNT, _RUNNING])
        self.lines.horizontalHeader().hide()
        self.lines.cells = self._cells
        self.lines.addAction(report_action(self, self._exhibit))
        self.lines.activated.connect(lambda index: self.rule_picked.emit(self._receipt.lines[index.row()].index))
        framed(
            row(label("Receipt", "strong"), STRETCH, actions_button(self.lines, "the receipt")),
            self.sentence,
            row(label(_START, "strong"), STRETCH, self.start),
            (self.lines, 1),
            row(label(_TOTAL, "heading"), STRETCH, self.total),
            on=self,
            spacing=4,
        )

    def show_receipt(self, receipt: Receipt, subject: str) -> None:
        """`subject` says which row it is of."""
        self._receipt, self._subject = receipt, subject
        self.sentence.setText(receipt.sentence)
        self.start.setText(receipt.start)
        self.total.setText(receipt.total)
        self.lines.setRowCount(len(receipt.lines))
        self.lines.setColumnHidden(_RUNNING, not self._has_running_totals)
        for place, line in enumerate(receipt.lines):
            self._put(place, line)
        self.lines.fit_to_text()

    @property
    def _has_running_totals(self) -> bool:
        return any(line.running for line in self._receipt.lines)

    def _put(self, place: int, line: ReceiptLine) -> None:
        colors, tip = theme.colors(), f"{line.details} Double-click to edit it."
        if line.applies:
            tick, rule_ink, amount_ink = Icon.TICK, "", colors.raises_text if line.move > 0 else colors.lowers_text
        else:
            tick, rule_ink, amount_ink = None, colors.muted, colors.muted
        self.lines.put(place, _RULE, shortened(line.words, _LONGEST_RULE), color=rule_ink, tip=tip, picture=tick)
        self.lines.put(place, _AMOUNT, line.amount or "–", color=amount_ink, tip=tip)
        self.lines.put(place, _RUNNING, line.running, color=colors.muted, tip=tip)

    def _cells(self) -> list[tuple[str, ...]]:
        """The headings, then the start, the rules that apply and the total."""
        receipt = self._receipt
        applying = ((line.words, line.amount, line.running) for line in receipt.lines if line.applies)
        rows = [_HEADINGS, (_START, receipt.start, ""), *applying, (_TOTAL, receipt.total, "")]
        return [cells if self._has_running_totals else cells[:_RUNNING] for cells in rows]

    def _exhibit(self) -> Exhibit:
        headings, *rows = self._cells()
        cells = Cells(headings, tuple(rows), numeric=tuple(range(_AMOUNT, len(headings))))
        return Exhibit("Receipt", (cells,), self._subject, self._receipt.sentence)


class WhyView(View[int]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._description = label(role="strong", wrap=True)
        self._chart, self._receipt = WaterfallChart(), ReceiptCard()
        self._receipt.rule_picked.connect(self._point_at)
        panes = splitter("explain-why", Qt.Orientation.Horizontal, (self._chart, 1), (self._receipt, 1))
        column(self._description, (panes, 1), on=self)

    def question(self) -> int:
        return self.document.selected_row or 0

    def answer(self, explanation: Explanation, index: int) -> Show:
        setup, explainer = explanation.state.setup, explanation.explainer
        row = row_of(setup.table.select(explainer.columns), index)
        prediction = float(explainer.formula.predict(row)[0])
        consequence = consequence_words(explanation.state, index, prediction, self.numbers)
        description = f"{describe_row(setup, index, self.numbers)} {consequence}".strip()
        figure, lines = waterfall(explainer, row, self.numbers), receipt(explainer.reading, row, self.numbers)
        return partial(self._show, description, figure, lines)

    def _show(self, description: str, figure: Waterfall, lines: Receipt) -> None:
        self._description.setText(shortened(description, 300))
        self._chart.subject = description
        self._chart.show_figure(figure)
        self._receipt.show_receipt(lines, description)

    def _point_at(self, index: int | None) -> None:
        if self.is_current:
            self.document.point_at_rule(index)


class WhatIfView(View[int]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._profiler: Profiler | None = None
        self._table_and_row: tuple[Table, int] | None = None  # The changes last while this is the same.
        self._changes: dict[str, Cell] = {}
        self._warnings = ""
        self._first = 0  # The first input that has a card.
        self.prediction, self.outcome = label(role="heading", shrinks=True), label(wrap=True)
        self.notice, self._footnote, self._position = Notice(), label(role="muted", wrap=True), label(role="muted")
        self._consequence = label(role="strong", wrap=True)
        self._reset = button("Reset inputs", "Go back to the row's own values.", self._forget_changes)
        self._earlier = icon_button(
            Icon.PREVIOUS, "Previous inputs", "Inputs that matter more.", lambda: self._turn(-_CARDS)
        )
        self._later = icon_button(Icon.NEXT, "Next inputs", "Inputs that matter less.", lambda: self._turn(_CARDS))
        self._cards = [ProfileChart() for _ in range(_CARDS)]
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        for position, card in enumerate(self._cards):
            card.moved.connect(self._change)
            card.complained.connect(self._complain)
            self._grid.addWidget(card, *divmod(position, _ACROSS))
        top = row(self.prediction, (self.outcome, 1), self._reset, spacing=10)
        bottom = row((self._footnote, 1), self._position, self._earlier, self._later)
        column(top, self._consequence, (self._grid, 1), self.notice, bottom, on=self, spacing=4)

    def question(self) -> int:
        return self.document.selected_row or 0

    def answer(self, explanation: Explanation, index: int) -> Show:
        profiler = explanation.profiler
        return partial(self._take_row, profiler, index, output_range_words(profiler.formula, self.numbers))

    def _take_row(self, profiler: Profiler, index: int, output_range: str) -> None:
        self._profiler = profiler
        table_and_row = self.document.setup.table, index
        if table_and_row != self._table_and_row:
            self._table_and_row, self._changes = table_and_row, {}
        if self._first >= len(profiler.inputs):
            self._first = 0
        self._footnote.setText(shortened(output_range, _LONGEST_SENTENCE))
        self._show()

    def _show(self) -> None:
        assert self._profiler is not None
        assert self._table_and_row is not None
        profiler, (table, index) = self._profiler, self._table_and_row
        trial = profiler.trial(row_of(table.select(profiler.seen), index), self._changes, self.numbers)
        shown = profiler.inputs[self._first : self._first + _CARDS]
        profiles = [profile(profiler, trial, subject, self.numbers) for subject in shown]
        outputs = shared_outputs(profiles, trial)
        for card, plotted in zip(self._cards, profiles, strict=False):
            card.show_profile(plotted, outputs, changed=trial.has_changed(plotted.subject))
        self._arrange(len(shown), len(profiler.inputs))
        self._report(trial, index)

    def _arrange(self, shown: int, inputs: int) -> None:
        for position, card in enumerate(self._cards):
            card.setVisible(position < shown)
        for position in range(_ACROSS):
            self._grid.setColumnStretch(position, int(position < shown))
        for line in range(_CARDS // _ACROSS):
            self._grid.setRowStretch(line, int(line * _ACROSS < max(shown, 1)))
        self._position.setText(f"Inputs {self._first + 1}–{self._first + shown} of {inputs}")
        self._earlier.setEnabled(self._first > 0)
        self._later.setEnabled(self._first + shown < inputs)
        for widget in (self._position, self._earlier, self._later):
            widget.setVisible(inputs > _CARDS)

    def _report(self, trial: ChangedRow, index: int) -> None:
        style = self.numbers
        consequence = consequence_words(self.document.state, index, trial.prediction, style)
        formula = self.document.state.require_formula()
        what = f"Chance of “{shortened(str(formula.positive))}”" if formula.among else "Prediction"
        self.prediction.setText(f"{what} for row {style.exact(index + 1)}: {trial.text}")
        say(self._consequence, shortened(consequence, _LONGEST_SENTENCE))
        which = f"row {style.exact(index + 1)}{', as changed,' if trial.is_changed else ''}"
        for card in self._cards:
            card.subject = f"How the prediction for {which} would follow this input."
        self.outcome.setText(shortened(trial.sentence, _LONGEST_SENTENCE))
        self.outcome.setToolTip(tooltip(f"{trial.sentence}\n{trial.details}" if trial.details else ""))
        self._reset.setEnabled(trial.is_changed)
        self._warnings = shortened(" ".join(trial.warnings), _LONGEST_WARNINGS)
        self._complain("")

    def _complain(self, problem: str) -> None:
        self.notice.say(problem or self._warnings, Severity.PROBLEM if problem else Severity.WARNING)

    def _change(self, name: str, cell: Cell) -> None:
        self._changes[name] = cell
        self._show()

    def _forget_changes(self) -> None:
        self._changes = {}
        self._show()

    def _turn(self, step: int) -> None:
        self._first += step
        self._show()
