"""Keeping a formula under a name, and two side by side: their errors, their cards, and where they disagree most."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from bann_desktop.explain.card.cells import effect_text
from bann_desktop.explain.card.rate_card import Card
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.table import unused_name
from bann_desktop.model.words import closing_lines, start_words
from bann_desktop.project.explanation import Explanation, naming_columns, row_name
from bann_desktop.project.report import MOST_EXHIBIT_ROWS, Cells, Exhibit
from bann_desktop.project.verdicts.comparison import Comparison, Contender, Rival, compare, made_current, rivals_of
from bann_desktop.project.verdicts.headline import errors_words
from bann_desktop.support.errors import UserError
from bann_desktop.ui.document import Document
from bann_desktop.ui.explain_page.views import Context, Show, View
from bann_desktop.ui.widgets.controls import Choice, action, button, button_for
from bann_desktop.ui.widgets.dialogs import DecisionDialog, Notice, Severity, ask, present
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.handing_on import report_action
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, framed, row, splitter
from bann_desktop.ui.widgets.text import label

_REPORTED_ROWS = 10


def keep_action(document: Document, parent: QWidget) -> QAction:
    def follow() -> None:
        keep.setEnabled(document.formula is not None)

    tip = "Put it by under a name, to compare with others or to come back to."
    keep = action(parent, "&Keep this formula…", lambda: present(_KeepDialog(document, parent)), tip=tip)
    document.changed.connect(follow)
    follow()
    return keep


class _KeepDialog(DecisionDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent, "Keep this formula", "Keep")
        self._document = document
        rules = document.style.count(len(document.state.require_formula().active_rules), "rule")
        self._name = QLineEdit(unused_name(rules, [kept.name for kept in document.analysis.kept]))
        self._name.setAccessibleName("Name")
        self._name.selectAll()
        about = label("It is saved with the project. Compare it under Explain, “Why do two differ?”.", "muted")
        self.lay_out(label("Name", "strong"), self._name, about)

    def carry_out(self) -> None:
        self._document.amend(lambda analysis: analysis.keeping(self._name.text()))


class _Pane(QFrame):
    """One of the two formulas."""

    def __init__(self, document: Document, name: str, chosen: Callable[[], None]) -> None:
        super().__init__()
        self._document = document
        self._rivals: dict[str, Rival] = {}
        self._choice = Choice[str](name, lambda _: chosen(), letters=16)
        self._take = button(
            "Make current", "Put it in the present formula's place, to edit or use.", self._make_current
        )
        self._forget = button("Forget", "Remove it from the project.", self._ask_to_forget)
        self._figures = label(role="muted", wrap=True)
        self.card = Grid(f"Card of the {name.lower()}", ["Column", "Band", "Effect"], wide=range(3))
        header = row(self._choice, STRETCH, self._take, self._forget)
        framed(header, self._figures, (self.card, 1), on=self)

    def offer(self, rivals: dict[str, Rival], usual: str) -> Rival:
        """The one that the user chose, for as long as it is on offer and nothing new is."""
        chosen = self._choice.value if self._choice.count() and rivals.keys() <= self._rivals.keys() else usual
        self._rivals = rivals
        self._choice.offer(rivals, chosen if chosen in rivals else usual)
        rival = rivals[self._choice.value]
        self._take.setVisible(rival.as_trained or rival.state is not self._document.state)
        self._forget.setVisible(rival.is_kept)
        return rival

    def show_side(self, side: Contender, card: Card) -> None:
        style, formula, errors = self._document.style, side.formula, side.errors
        size = f"{style.count(len(formula.active_rules), 'rule')} on {style.count(len(formula.columns), 'column')}"
        self._figures.setText(f"{size}; {errors.measure} {errors_words(errors, style)}")
        lines = [("Start", "", start_words(formula, style))]
        for block in card.blocks:
            lines += [
                ("" if place else block.heading, band.label, effect_text(formula, block, band, style))
                for place, band in enumerate(block.listed_bands)
            ]
        lines += [(heading, "", words) for heading, words in closing_lines(formula, style).items()]
        self.card.fill(lines)

    def clear(self) -> None:
        self._figures.clear()
        self.card.setRowCount(0)

    def _make_current(self) -> None:
        rival = self._rivals[self._choice.value]
        self._document.change(lambda state, _: made_current(rival, state), f"Took “{rival.name}”", "Taking the formula")

    def _ask_to_forget(self) -> None:
        name, document = self._choice.value, self._document
        forget = {"Forget it": lambda: document.amend(lambda analysis: analysis.forgetting(name))}
        ask(self, f"Forget “{name}”?", "Undo does not bring a kept formula back.", forget)


class SideBySideView(View[tuple[Rival, Rival]]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._shown: Comparison | None = None
        self.sentence, self.notice = label(role="strong", wrap=True), Notice()
        self.panes = [_Pane(self.document, name, self.invalidate) for name in ("First formula", "Second formula")]
        headings = ["Row", "Actual", "First", "Second", "Difference"]
        self.rows = Grid("Where they disagree most", headings, wide=range(5), numeric=range(1, 5))
        self.rows.cellDoubleClicked.connect(lambda line, _: self._explain(line))
        cards = boxed(row(*((pane, 1) for pane in self.panes), spacing=8))
        self._report = report_action(self, self._exhibit)
        header = row((self.sentence, 1), button_for(keep_action(self.document, self)), button_for(self._report))
        disagreements = framed(label("Where they disagree most", "strong"), (self.rows, 1))
        panes = splitter("explain-formulas", Qt.Orientation.Vertical, (cards, 2), (disagreements, 1))
        column(header, self.notice, (panes, 1), on=self)

    def question(self) -> tuple[Rival, Rival]:
        rivals = {rival.name: rival for rival in rivals_of(self.document.state, self.document.analysis.kept)}
        present, likeliest, *_ = rivals
        return self.panes[0].offer(rivals, present), self.panes[1].offer(rivals, likeliest)

    def answer(self, explanation: Explanation, question: tuple[Rival, Rival]) -> Show:
        try:
            comparison = compare(explanation.state, *question)
        except UserError as error:  # These two cannot be compared.
            return partial(self._refuse, str(error))
        return partial(self._show, comparison, [side.card(self.numbers) for side in comparison.sides])

    def _refuse(self, message: str) -> None:
        self._report.setEnabled(False)
        self.sentence.clear()
        self.notice.say(message)
        self.rows.setRowCount(0)
        for pane in self.panes:
            pane.clear()

    def _show(self, comparison: Comparison, cards: list[Card]) -> None:
        self._shown = comparison
        self._report.setEnabled(True)
        self.sentence.setText(comparison.sentence(self.numbers))
        self.notice.say(comparison.caveat, Severity.WARNING)
        for pane, side, card in zip(self.panes, comparison.sides, cards, strict=True):
            pane.show_side(side, card)
        self.rows.setHorizontalHeaderLabels(["Row", "Actual", *(side.name for side in comparison.sides), "Difference"])
        self.rows.fill([self._disagreement(comparison, at) for at in comparison.disagreements.tolist()])

    def _disagreement(self, comparison: Comparison, at: int) -> tuple[str, ...]:
        setup, style = self.document.setup, self.numbers
        target = setup.require_target()
        actual = style.rounded(target.values[at]) if target.exposure else cell_text(setup.table[target.name], at, style)
        predictions = (side.formula.scale.prediction_words(side.predictions[at], style, 4) for side in comparison.sides)
        difference = comparison.difference_words(at, style)
        return row_name(setup.table, naming_columns(setup), at, style), actual, *predictions, difference

    def _explain(self, line: int) -> None:
        if self._shown and self.is_current:
            self.context.explain_row(int(self._shown.disagreements[line]))

    def _exhibit(self) -> Exhibit:
        assert self._shown is not None
        names = [side.name for side in self._shown.sides]
        parts = [
            Cells((name, "Band", "Effect"), _texts(pane.card)) for pane, name in zip(self.panes, names, strict=True)
        ]
        headings = ("Where they disagree most", "Actual", *names, "Difference")
        parts.append(Cells(headings, _texts(self.rows)[:_REPORTED_ROWS], numeric=(1, 2, 3, 4)))
        return Exhibit(f"Side by side: {' and '.join(names)}", tuple(parts), self.sentence.text(), self._shown.caveat)


def _texts(grid: Grid) -> tuple[tuple[str, ...], ...]:
    lines = range(min(grid.rowCount(), MOST_EXHIBIT_ROWS))
    return tuple(tuple(grid.text_at(line, place) for place in range(grid.columnCount())) for line in lines)
