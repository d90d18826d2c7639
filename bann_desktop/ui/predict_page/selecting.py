"""Choosing which rows to act on, by a cut-off, a top N or the costs of the two mistakes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import NoneType

import numpy as np
from PySide6.QtWidgets import QLabel, QWidget

from bann_desktop.explain.figures.chances import gains
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Costs, CutOff, Decision, Top, decision_words, require_suits
from bann_desktop.model.words import listed
from bann_desktop.project.report import Exhibit
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.scoring.selection import Selector, decisions_for, first_cut_off, first_top
from bann_desktop.project.state import State
from bann_desktop.support.errors import UserError
from bann_desktop.ui.charts.accuracy_charts import SelectionChart
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import PointsChoice
from bann_desktop.ui.widgets.controls import Choice, Field
from bann_desktop.ui.widgets.grid import Grid, LabelGrid
from bann_desktop.ui.widgets.handing_on import actions_button, model_exhibit, report_action
from bann_desktop.ui.widgets.layouts import boxed, column, framed, row
from bann_desktop.ui.widgets.text import label, say, shortened, tooltip

_FIELD_WIDTH = 68
_SHOWN_DIGITS = 6
_INVITATION = "Choose a way, to rank the rows and mark those to act on."

_OUTCOMES = {
    "Selected": "Rows that are acted on.",
    "Caught": '"Yes" rows that are selected.',
    "Missed": '"Yes" rows that are not selected.',
    "Wrongly taken": "Other rows that are selected.",
}
_Way = type[Decision | None]
_WAYS: dict[_Way, str] = {NoneType: "No selection", CutOff: "From a cut-off", Top: "The top N", Costs: "By costs"}


class Selecting(QWidget):
    """One line of controls. For a yes/no target, `cut_offs` shows what this and other decisions would do."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._asked: tuple[State, ScoredView | None] | None = None  # What `show_for` last showed.
        self._selector: Selector | None = None
        tip = "Rank the rows, and mark those to act on. Exports carry the same decision."
        self._way = Choice[_Way]("How to select rows", self._choose_way, tip=tip, letters=13)
        self._cut_off = self._field("Cut-off", self._enter_cut_off)
        self._points = self._field("Cut-off in points", self._enter_points)
        self._points_label = label()
        self._count = self._field("Number of rows to select", self._enter_count)
        self._missed = self._field("Cost of a missed yes", partial(self._enter_cost, "missed"))
        self._wrong = self._field("Cost of a wrongly taken no", partial(self._enter_cost, "wrongly_taken"))
        self._missed_label = label()
        self._controls: dict[_Way, list[QWidget]] = {
            NoneType: [],
            CutOff: [label("at least"), self._cut_off, self._points_label, self._points],
            Top: [self._count, label("rows")],
            Costs: [self._missed_label, self._missed, label("taking another:"), self._wrong],
        }
        self.complaint, self.sentence = label(role="error", wrap=True), label(wrap=True)
        self._tally_grid = LabelGrid(_tally_cell)
        self._tally_grid.setContentsMargins(0, 0, 0, 0)
        self.tallies, self.chart = boxed(self._tally_grid), SelectionChart()
        self.chart.dragged.connect(lambda share: self._show_outcome(self._decision_at(share)))
        self.chart.dropped.connect(self._drop)
        self.table, self._scope = Grid("By cut-off", [""], wide=[0]), label(role="muted", wrap=True)
        self.table.addAction(report_action(self.table, self._exhibit))
        heading = row((self._scope, 1), PointsChoice(document), actions_button(self.table, "the cut-offs"))
        tables = framed(heading, (self.table, 1), self.tallies)
        self.cut_offs = boxed(row((tables, 2), (self.chart, 1), spacing=8))
        self.cut_offs.setContentsMargins(0, 6, 0, 0)
        fields = (widget for widgets in self._controls.values() for widget in widgets)
        controls = row(label("Select", "strong"), self._way, *fields, (self.sentence, 1), spacing=8)
        column(controls, self.complaint, on=self)
        self._show_controls(NoneType)
        self._show_selector(None)

    def show_for(self, scored: ScoredView | None) -> None:
        """With no scored rows, it selects from those of the open table."""
        state = self._document.state
        offered, decision = decisions_for(state), state.decision
        self.setVisible(Costs in offered or scored is not None or decision is not None)
        if self._asked == (state, scored):
            return
        self._asked, way = (state, scored), type(decision)
        self._way.offer((NoneType, *offered), way, _WAYS.__getitem__)
        formula, style = state.require_formula(), self._document.style
        answers = [f'"{shortened(answer, 12)}"' for answer in formula.outcome.answers]
        self._missed_label.setText(f"missing a {listed(answers, 'or') or 'yes'}:")
        self._show_controls(way)
        side = "least" if ODDS.shown_sign(style) > 0 else "most"
        self._points_label.setText(f"or {ODDS.total_name(style).lower()} at {side}")
        for widget in (self._points_label, self._points):
            widget.setVisible(way is CutOff and formula.scale is ODDS and not formula.among)
        if decision:
            self._show_fields(decision)
        candidates = scored.scored.predictions if scored else None
        self._document.compute("selector", lambda: Selector.of(state, candidates), self._show_selector)

    @property
    def _cut_off_style(self) -> NumberStyle:
        return self._document.state.require_formula().scale.prediction_style(self._document.style.per_unit)

    def _field(self, name: str, entered: Callable[[str], object]) -> Field:
        field = Field(name, entered, tip=f"{name}.")
        field.setFixedWidth(_FIELD_WIDTH)
        field.complained.connect(lambda message: say(self.complaint, message))
        return field

    def _show_controls(self, way: _Way) -> None:
        """The others are hidden first, since all at once they would widen the window."""
        for other in _WAYS.keys() - {way}:
            for widget in self._controls[other]:
                widget.hide()
        for widget in self._controls[way]:
            widget.show()
        say(self.complaint, "")

    def _show_selector(self, selector: Selector | None) -> None:
        state, scored = self._asked or (None, None)
        self._selector, decision, style = selector, state.decision if state else None, self._document.style
        self.chart.setVisible(selector is not None)
        self.tallies.setVisible(bool(selector and decision))
        self.sentence.setText(scored.selection if scored and decision else "" if decision else _INVITATION)
        if selector is None:
            self._scope.setText("The held-out rows all have the same answer, so mistakes cannot be counted.")
            self.table.setRowCount(0)
            return
        cells, figure = selector.by_cut_off(style), gains(selector.held_out, style)
        self._scope.setText(f"{selector.held_out.scope(style)} Caught is the share of all the {figure.yeses}.")
        self.table.set_headings(cells.headings, cells.numeric, wide=cells.numeric)
        self.table.fill(cells.rows)
        self.chart.show_figure(figure)
        self.chart.show_share(selector.share(decision) if decision else 0)
        if decision:
            self._show_outcome(decision)

    def _show_fields(self, decision: Decision) -> None:
        style = self._document.style
        if isinstance(decision, Top):
            self._count.show_text(style.exact(decision.count))
        elif isinstance(decision, Costs):
            self._missed.show_text(style.exact(decision.missed))
            self._wrong.show_text(style.exact(decision.wrongly_taken))
        else:
            self._cut_off.show_text(self._cut_off_style.rounded(decision.least, _SHOWN_DIGITS))
            if self._document.state.require_formula().scale is ODDS:
                self._points.show_text(style.exact(round(float(ODDS.total_at(np.array(decision.least), style)), 1)))

    def _show_outcome(self, decision: Decision) -> None:
        selector, style = self._selector, self._document.style
        assert selector is not None
        assert self._asked is not None
        self._show_fields(decision)
        scored = self._asked[1]
        applied = scored.selection if scored and scored.scored.model.decision == decision else ""
        self.sentence.setText(f"{applied} {selector.reading(decision, style)}".strip())
        counted = f"Counted on {style.count(len(selector.held_out.rows), selector.held_out.noun)}"
        expected = f"Expected of {style.count(len(selector.candidates), 'scored row' if scored else 'row')}"
        tallies = {counted: selector.counted(decision), expected: selector.expected(decision)}
        lines = ((name, *map(style.exact, tally)) for name, tally in tallies.items())
        self._tally_grid.fill([("", *_OUTCOMES), *lines], numeric=range(1, 1 + len(_OUTCOMES)))

    def _decision_at(self, share: float) -> Decision:
        """Costs cannot be dragged, so they give way to the cut-off."""
        assert self._selector is not None
        is_top = isinstance(self._document.state.decision, Top)
        return self._selector.top_at(share) if is_top else self._selector.cut_off_at(share)

    def _drop(self, share: float) -> None:
        self._decide(self._decision_at(share))
        self._show_selector(self._selector)  # The line goes to where the decision is, also if that has not changed.

    def _choose_way(self, way: _Way) -> None:
        assert self._asked is not None
        state, scored = self._asked
        if way is NoneType:
            self._document.set_decision(None, "Stopped selecting rows")
        elif way is Costs:
            self._decide(Costs(1, 1))
        else:
            candidates = scored.scored.predictions if scored else None
            self._decide((first_top if way is Top else first_cut_off)(state, candidates))

    def _enter_cut_off(self, text: str) -> None:
        self._decide(CutOff(self._cut_off_style.parse(text)))

    def _enter_points(self, text: str) -> None:
        self._decide(CutOff(ODDS.chance_at(self._document.style.parse(text), self._document.style)))

    def _enter_count(self, text: str) -> None:
        count = self._document.style.parse(text)
        if not count.is_integer():
            raise UserError("Type a whole number of rows.")
        self._decide(Top(int(count)))

    def _enter_cost(self, mistake: str, text: str) -> None:
        if isinstance(costs := self._document.state.decision, Costs):
            self._decide(replace(costs, **{mistake: self._document.style.parse(text)}))

    def _decide(self, decision: Decision) -> None:
        formula = self._document.state.require_formula()
        require_suits(decision, formula)
        self._document.set_decision(decision, f"Selected {decision_words(decision, formula, self._document.style)}")

    def _exhibit(self) -> Exhibit:
        return model_exhibit("Where to draw the line", self.table.model(), self._scope.text())


def _tally_cell(line: int, place: int) -> QLabel:
    if line:
        return label(role="strong" if place else "")
    heading = label(role="muted")
    heading.setToolTip(tooltip(["", *_OUTCOMES.values()][place]))
    return heading
