"""The whole model: what matters, how one column acts, the network, and how sure each amount is."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from bann_desktop.explain.card.cells import range_text
from bann_desktop.explain.figures import what_matters
from bann_desktop.explain.figures.column_effect import Dependence, EffectBand, dependence
from bann_desktop.explain.figures.what_matters import Network, Ranking, Swarm
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.words import amount_words, shape_words
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import (
    SELDOM,
    Certainty,
    band_of,
    certainty_of,
    columns_found_again,
    with_stability_checked,
)
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.intervals import RETRAININGS
from bann_desktop.ui import theme
from bann_desktop.ui.charts.effect_charts import BandChart, BeeswarmChart, DependenceChart, ImportanceChart
from bann_desktop.ui.charts.model_charts import NetworkChart
from bann_desktop.ui.explain_page.views import Context, Show, View
from bann_desktop.ui.widgets.controls import Choice, button, button_for
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.handing_on import model_exhibit, report_action
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, row, splitter
from bann_desktop.ui.widgets.text import label, option_text

_OVERALL, _BY_COLUMN, _BY_RULE = "All answers", "By column", "By rule"
_HALLMARKS = 4
_HALLMARKS_WIDTH = 28  # Letters.

_STABILITY_LANE = "stability"
_TITLE = "How sure each amount is"
NUMBER, RULE, AMOUNT, RANGE, FOUND = range(5)


class ImportanceView(View[str]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._bars, self._swarm = ImportanceChart(), BeeswarmChart()
        self._ranked = Choice[str]("Importance of", lambda _: self.refresh(), tip="Rank the columns, or the rules.")
        self._bars.add_control(self._ranked)
        self._bars.column_picked.connect(context.explain_column)
        self._bars.rule_picked.connect(self.document.point_at_rule)
        self._swarm.row_picked.connect(context.explain_row)
        row(splitter("explain-importance", Qt.Orientation.Horizontal, (self._bars, 1), (self._swarm, 1)), on=self)

    def question(self) -> str:
        self._swarm.mark(self.document.selected_row)
        ways = [*([_OVERALL] if self.document.state.require_formula().among else []), _BY_COLUMN, _BY_RULE]
        return self._ranked.offer_again(ways, ways[0])

    def answer(self, explanation: Explanation, way: str) -> Show:
        shap, style = explanation.shap, self.numbers
        if way == _BY_RULE:
            ranking = what_matters.rule_ranking(shap.reading, explanation.importances, style)
        elif way == _BY_COLUMN:
            ranking = what_matters.column_ranking(shap, style)
        else:
            ranking = explanation.overall_ranking(style)
        return partial(self._show, ranking, what_matters.swarm(shap, style))

    def _show(self, ranking: Ranking, dots: Swarm) -> None:
        self._bars.show_figure(ranking)
        self._swarm.show_figure(dots)


class DependenceView(View[Subject | None]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chart = DependenceChart()
        tip = "The columns that matter most come first."
        self._column = Choice[Subject]("Column to look at", context.explain_column, tip=tip, letters=24)
        self._chart.add_control(self._column)
        self._chart.row_picked.connect(context.explain_row)
        context.column_wanted.connect(self.invalidate)
        row(self._chart, on=self)

    def question(self) -> Subject | None:
        self._chart.mark(self.document.selected_row)
        return self.context.column

    def answer(self, explanation: Explanation, wanted: Subject | None) -> Show:
        shap, players = explanation.shap, explanation.players_by_importance()
        formula = shap.explainer.formula
        used = {*formula.columns, *formula.source_columns}
        names = {one: option_text(shap.name(one)) + ("" if one.column in used else " (not used)") for one in players}
        figure = dependence(shap, wanted if wanted and wanted in players else players[0], self.numbers)
        return partial(self._show, names, figure)

    def _show(self, names: dict[Subject, str], figure: Dependence) -> None:
        self._column.offer(names, figure.player, names.__getitem__)
        self._chart.show_figure(figure)


class NetworkView(View[None]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chart = NetworkChart()
        self._chart.column_picked.connect(context.explain_column)
        self._chart.rule_picked.connect(self.document.point_at_rule)
        self._hallmarks = [(label(role="strong"), label(wrap=True)) for _ in range(_HALLMARKS)]
        heading = label("Four marks of a model that can be read", "muted", wrap=True)
        side = framed(column(heading, *(column(*pair, spacing=1) for pair in self._hallmarks), STRETCH, spacing=14))
        side.setFixedWidth(_HALLMARKS_WIDTH * self.fontMetrics().averageCharWidth())
        row((self._chart, 1), side, on=self, spacing=8)

    def question(self) -> None:
        self._chart.mark(self.document.selected_rule)

    def answer(self, explanation: Explanation, _: None) -> Show:
        reading, inputs = explanation.explainer.reading, explanation.state.setup.inputs
        figure = what_matters.network(reading, explanation.importances, self.numbers)
        return partial(self._show, figure, what_matters.hallmarks(reading, inputs, self.numbers))

    def _show(self, figure: Network, hallmarks: dict[str, str]) -> None:
        self._chart.show_figure(figure)
        for (heading, text), (name, finding) in zip(self._hallmarks, hallmarks.items(), strict=True):
            heading.setText(name)
            text.setText(finding)


class AmountsView(View[str | None]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sentence, self._note = label(wrap=True), label(role="muted", wrap=True)
        headings = ["#", "Rule", "Amount", "95% range", "Found again"]
        self.rules = Grid("Amounts and ranges", headings, wide=[RULE], numeric=[NUMBER, AMOUNT, RANGE, FOUND])
        self.rules.cellDoubleClicked.connect(lambda line, _: self._point_at(line))
        self._check = button(
            "Check stability",
            f"Train {RETRAININGS} more times on resampled rows, and see which rules come up again.",
            self._check_stability,
        )
        report = report_action(self, lambda: model_exhibit(_TITLE, self.rules.model(), self.sentence.text()))
        self._column = Choice[str]("Column", lambda _: self.invalidate(), letters=18)
        self.chart = BandChart()
        self.chart.add_control(self._column)
        header = row((label(_TITLE, "strong"), 1), self._check, button_for(report))
        table = framed(header, self.sentence, (self.rules, 1), self._note)
        column(splitter("explain-sure", Qt.Orientation.Horizontal, (table, 3), (self.chart, 2)), on=self)
        self.document.jobs.changed.connect(self._follow_jobs)

    def question(self) -> str | None:
        """The column whose band is wanted."""
        shares, chosen = columns_found_again(self.document.state), self._column.value_if_any
        self._column.offer(
            shares,
            chosen if chosen in shares else next(iter(shares), None),
            lambda name: f"{self.document.style.name(name)}: {self.numbers.percent(shares[name])}",
        )
        self._follow_jobs()
        return self._column.value_if_any

    def answer(self, explanation: Explanation, name: str | None) -> Show:
        state = explanation.state
        return partial(self._show, certainty_of(state), None if name is None else band_of(state, name, self.numbers))

    def _show(self, certainty: Certainty, band: EffectBand | None) -> None:
        style, warning = self.numbers, theme.colors().warning
        formula = certainty.state.require_formula()
        self.sentence.setText(certainty.sentence(style))
        self._note.setText(" ".join([certainty.note, *certainty.rule_notes]))
        self.rules.setRowCount(len(formula.active_rules))
        for line, (number, rule) in enumerate(formula.numbered_rules):
            found, again = certainty.of_rule(number - 1), certainty.found_again[number - 1]
            self.rules.put(line, NUMBER, str(number))
            self.rules.put(line, RULE, rule.name or shape_words(rule.shape, style))
            self.rules.put(line, AMOUNT, amount_words(rule, style))
            ends = range_text(rule.scale, found, style, of_rate=False)
            if found and found.includes_no_effect:
                self.rules.put(line, RANGE, ends, color=warning, tip="This range includes no effect at all.")
            else:
                self.rules.put(line, RANGE, ends or "–")
            if again is not None:
                self.rules.put(line, FOUND, style.percent(again), color=warning if again < SELDOM else "")
        self.rules.setColumnHidden(FOUND, not certainty.state.retrainings)
        self.rules.fit_to_text()
        self.chart.setVisible(band is not None)
        if band:
            self.chart.show_figure(band)

    def _point_at(self, line: int) -> None:
        if self.is_current:
            self.document.point_at_rule(self.document.state.require_formula().numbered_rules[line][0] - 1)

    def _follow_jobs(self) -> None:
        formula, is_busy = self.document.formula, self.document.jobs.is_busy(_STABILITY_LANE)
        self._check.setEnabled(bool(formula and formula.active_rules) and not is_busy)

    def _check_stability(self) -> None:
        """It runs in a lane of its own, so that editing can go on. Edits do not spoil the retrainings."""
        document, state, options = self.document, self.document.state, self.document.analysis.options

        def done(checked: State) -> None:
            document.change(lambda now, _: _taking_retrainings(now, checked), "Checked stability", "Checking stability")

        document.jobs.start(
            _STABILITY_LANE,
            lambda job: with_stability_checked(state, options, job.progress),
            done,
            label="Checking stability",
        )


def _taking_retrainings(now: State, checked: State) -> State:
    has_same_scale = now.formula is not None and now.formula.scale is checked.require_formula().scale
    if now.setup is not checked.setup or not has_same_scale:
        raise UserError("The analysis changed while its stability was being checked. Check it again.")
    return now if now.retrainings == checked.retrainings else replace(now, retrainings=checked.retrainings)
