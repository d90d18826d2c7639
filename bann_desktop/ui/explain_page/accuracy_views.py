"""The views of how good the formula is: over all the rows, group by group, and row by row."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel

from bann_desktop.explain.figures.breakdown import Breakdown, breakdown
from bann_desktop.explain.figures.chances import accuracy_figures
from bann_desktop.explain.figures.figure import Basis, Figure
from bann_desktop.explain.figures.likeliest import Confusion, confusion
from bann_desktop.explain.figures.over_time import Summing, TimeQuestion, easy_span
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.project.analysis import ScoringRequest
from bann_desktop.project.explanation import Explanation, bases, dated_columns
from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.project.scoring.scored import Scored, score_request, scored_file
from bann_desktop.project.scoring.scored_view import Order, ScoredView
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.ui.explain_page.views import Charts, Context, Show, View
from bann_desktop.ui.predict_page.results import ScoredRows
from bann_desktop.ui.widgets.controls import Choice, action, button
from bann_desktop.ui.widgets.grid import Grid, LabelGrid
from bann_desktop.ui.widgets.handing_on import actions_button, copy_cells, model_exhibit, report_action
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, row, splitter
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView
from bann_desktop.ui.widgets.text import label, option_text

_OWN_ROWS = "This table"
_Grouping = tuple[Scored | None, tuple[Basis, ...], Summing]  # With no scored file, it is of the table's rows.


class ScoreTable(QFrame):
    """The measures of the formula and of its two yardsticks."""

    def __init__(self) -> None:
        super().__init__()
        self.sentence, self._key = label(wrap=True), label(role="muted", wrap=True)
        self.cells = Cells((), ())
        self._grid = LabelGrid(self._cell)
        copy = action(self, "Copy as cells", lambda: copy_cells([self.cells.headings, *self.cells.rows]))
        self.addActions([copy, report_action(self, self._exhibit)])
        heading = row((self.sentence, 1), actions_button(self, "the scores"))
        framed(heading, self._grid, self._key, on=self, spacing=4)

    def show_scores(self, scorecard: Scorecard, style: NumberStyle) -> None:
        self.cells = scorecard.cells(style)
        self.sentence.setText(scorecard.reading())
        self._key.setText(scorecard.key)
        self._grid.fill([self.cells.headings, *self.cells.rows], self.cells.numeric)

    def _cell(self, line: int, place: int) -> QLabel:
        cell = label(role={0: "muted", 1: "strong"}.get(line, ""), shrinks=place in self.cells.numeric)
        cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return cell

    def _exhibit(self) -> Exhibit:
        return Exhibit("The formula beside two yardsticks", (self.cells,), self.sentence.text(), self._key.text())


class AccuracyView(View[None]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._charts, self._scores = Charts(context), ScoreTable()
        self._sentence, self._caption = label(wrap=True), label(role="muted", wrap=True)
        self._grid = Grid("Actual against likeliest", [""], wide=[0])
        self._grid.addAction(report_action(self._grid, self._exhibit))
        heading = row((self._sentence, 1), actions_button(self._grid, "this table"))
        self._likeliest = framed(heading, (self._grid, 1), self._caption)
        column((row((self._likeliest, 1), (self._charts, 1), spacing=8), 1), self._scores, on=self, spacing=8)

    def question(self) -> None:
        self._charts.mark(self.document.selected_row)

    def answer(self, explanation: Explanation, _: None) -> Show:
        misses, style = explanation.state.assessment, self.numbers
        table = confusion(misses, style) if misses.truth.among else None
        figures = [] if table else accuracy_figures(misses, style)
        return partial(self._show, figures, table, Scorecard.of(explanation.state))

    def _show(self, figures: list[Figure], table: Confusion | None, scores: Scorecard) -> None:
        self._charts.show_figures(figures, self.numbers)
        self._charts.mark(self.document.selected_row)
        self._scores.show_scores(scores, self.numbers)
        self._likeliest.setVisible(table is not None)
        self._charts.setVisible(table is None)
        if table:
            self._sentence.setText(table.sentence)
            self._caption.setText(table.caption)
            self._grid.set_headings(table.headings, range(1, len(table.headings)))
            self._grid.fill(table.lines)
            for place, line in enumerate(table.lines):
                self._grid.put(place, place + 1, line[place + 1], bold=True)

    def _exhibit(self) -> Exhibit:
        title = "Actual against likeliest answers"
        return model_exhibit(title, self._grid.model(), self._sentence.text(), caption=self._caption.text())


class GroupsView(View[_Grouping]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._rows = Choice[bool]("Rows to add up", lambda _: self.refresh(), letters=16)
        self._found: Breakdown | None = None
        self._scored: Scored | None = None  # The Predict page's file.
        self._read_for: tuple[State, ScoringRequest | None] | None = None
        self._bases = [
            Choice[Basis | None](name, lambda _: self.refresh(), tip=tip, letters=20)
            for name, tip in (("Group by", "Any column will do. Numbers are cut into bands."), ("And by", ""))
        ]
        ways = ((f"{summing.capitalize()}s", summing) for summing in Summing)
        self._summing = Choice[Summing]("Averages or totals", lambda _: self.refresh(), ways)
        self._charts, self.table = Charts(context), TableView("Groups")
        self.table.verticalHeader().hide()
        self.table.addAction(report_action(self.table, self._exhibit))
        by = label("By"), self._bases[0], label("and"), self._bases[1]
        controls = row(*by, self._summing, self._rows, STRETCH, actions_button(self.table, "the groups"), spacing=8)
        panes = splitter("explain-groups", Qt.Orientation.Horizontal, (self.table, 5), (self._charts, 4))
        column(controls, (panes, 1), on=self)

    def refresh(self) -> None:
        """The scored file is read in the background, since it may be far longer than the table."""
        analysis, style = self.document.analysis, self.document.style
        request, wanted = analysis.scoring, (analysis.state, analysis.scoring)
        is_read = self._read_for == wanted
        name = request.source.name if request and request.source and (self._scored or not is_read) else ""
        sources = [False, True] if name else [False]
        is_of_file = self._rows.offer_again(sources, False, lambda is_file: name if is_file else _OWN_ROWS)
        self._rows.setVisible(bool(name))
        if is_read or not is_of_file or self.document.formula is None:
            super().refresh()
            return

        def take(scored: Scored | None) -> None:
            self._read_for, self._scored = wanted, scored
            if scored is None:
                self.document.informed.emit(f'"{name}" cannot be scored by this formula. The Predict page says why.')
            self.invalidate()

        self.wait()
        self.document.jobs.start("explain-file", lambda job: scored_file(analysis, style, job.progress), take)

    def question(self) -> _Grouping:
        document, style = self.document, self.document.style
        scored = self._scored if self._rows.value else None
        table = scored.loaded.table if scored else document.setup.table
        offered = [one for one in bases(document.state, table) if not table[one.column].blank.all()]

        def words(basis: Basis | None) -> str:
            return option_text(basis.words(style) if basis else "(nothing)")

        usual = next(iter(offered), None)
        if usual and usual.span and (easy := replace(usual, span=easy_span(table[usual.column]))) in offered:
            usual = easy
        first = self._bases[0].offer_again(offered or [None], usual, words)
        second = self._bases[1].offer_again([None, *(one for one in offered if one != first)], None, words)
        return scored, tuple(filter(None, (first, second))), self._summing.value

    def answer(self, explanation: Explanation, question: _Grouping) -> Show:
        (scored, by, summing), state = question, explanation.state
        if not by:  # The table has nothing but the target.
            return partial(self._show, None)
        is_by_time = state.assessment.folds.time_column is not None  # Only its later rows can show a drift.
        misses = scored.misses if scored else state.assessment if is_by_time else state.misses_of_all_rows()
        clusters = None if scored else state.setup.folds.clusters_of(misses.rows)
        found = breakdown(misses, by, summing, self.numbers, clusters)
        if not scored and len(by) == 1 and by[0].span and by[0].column in dated_columns(state.setup):
            timeline = explanation.timeline(TimeQuestion(by[0].column, by[0].span, summing), self.numbers)
            return partial(self._show, found, timeline)
        return partial(self._show, found, found.figure)

    def _show(self, found: Breakdown | None, *figures: Figure) -> None:
        self._found = found
        self._charts.show_figures(figures, self.numbers)
        columns = [ShownColumn(one, words=found.words.get(one.name)) for one in found.table] if found else []
        self.table.show_columns(columns)

    def _exhibit(self) -> Exhibit:
        if self._found is None:
            return model_exhibit("", self.table.model())
        figure = self._found.figure
        return model_exhibit(figure.title, self.table.model(), figure.sentence, caption=self._found.scope)


class StandingOutView(View[None]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rows = ScoredRows(self.document, Order.ABOVE)
        self.rows.view.activated.connect(self._explain)
        self.sentence = label(wrap=True)
        explain = button("Explain this row", "See why the selected row gets its prediction.", self._explain)
        column(row((self.sentence, 1), explain), (self.rows, 1), on=self)

    def answer(self, explanation: Explanation, _: None) -> Show:
        """Sealed rows stay unseen."""
        state = explanation.state
        shown = ScoredView.of(score_request(ScoringRequest(), state, self.numbers))
        is_open = np.isin(np.arange(shown.scored.rows), state.setup.folds.sealed, invert=True)
        subsets = {name: members & is_open for name, members in shown.subsets.items()}
        return partial(self._show, replace(shown, subsets=subsets))

    def _show(self, shown: ScoredView) -> None:
        self.sentence.setText(shown.outside_words())
        self.rows.show_scored(shown)

    def _explain(self) -> None:
        if self.is_current:
            chosen = self.rows.view.chosen_row
            self.context.explain_row(int(next(iter(self.rows.listed), 0)) if chosen is None else chosen)
