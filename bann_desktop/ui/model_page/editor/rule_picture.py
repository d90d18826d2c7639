"""The picture of the selected rule. A drag in it is previewed as it goes, and is one edit when it ends."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from bann_desktop.explain.pictures.one_column import Contrast, bars, contrast, histogram
from bann_desktop.explain.pictures.two_columns import plane
from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Threshold, WeightedSum
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import target_words
from bann_desktop.project.state import State
from bann_desktop.ui.charts.rules.bars import RuleBars, TestedLevels
from bann_desktop.ui.charts.rules.base import RuleChart
from bann_desktop.ui.charts.rules.histogram import CutColumn, RuleHistogram
from bann_desktop.ui.charts.rules.scatter import CutPlane, RuleScatter
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.layouts import card, column
from bann_desktop.ui.widgets.notice import Placeholder

_Picture = CutColumn | TestedLevels | CutPlane


class RulePicture(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._shown: object = None
        self._columns: tuple[str, ...] = ()
        self._charts: dict[type, RuleChart[Any]] = {
            CutColumn: RuleHistogram(),
            TestedLevels: RuleBars(),
            CutPlane: RuleScatter(),
        }
        self._empty = card(Placeholder("", "Select a rule to see its picture, and to drag its threshold."))
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty)
        for chart in self._charts.values():
            self._stack.addWidget(chart)
            chart.dragged.connect(self._preview)
            # Queued, since the edit redraws the chart and so removes the item whose event is being handled.
            chart.dropped.connect(self._apply, Qt.ConnectionType.QueuedConnection)
        column(self._stack, on=self)

    def refresh(self) -> None:
        document = self.document
        state, rule = document.state, document.rule
        if self._shown == (shown := rule and (state.setup, rule.condition, document.selected_rule)):
            return
        self._shown = shown
        if rule is None:
            document.jobs.cancel("picture")
            self._stack.setCurrentWidget(self._empty)
        else:
            self._stack.setEnabled(False)  # Until it shows this rule, a drag would edit the wrong one.
            document.compute("picture", lambda: _picture(state, rule.condition, document.style), self._show)

    def _show(self, result: tuple[_Picture, Contrast, str]) -> None:
        picture = result[0]
        chart = self._charts[type(picture)]
        self._stack.setCurrentWidget(chart)
        self._stack.setEnabled(True)
        chart.show_rule(*result, keep_zoom=picture.condition.columns == self._columns)
        self._columns = picture.condition.columns

    def _preview(self, condition: Condition) -> None:
        document = self.document
        if document.formula and document.rule and (index := document.selected_rule) is not None:
            document.preview(document.formula.with_rule(index, replace(document.rule, condition=condition)))

    def _apply(self, condition: Condition) -> None:
        document = self.document
        self._shown = None  # Even if nothing changes, the line snaps back to its threshold.
        if (index := document.selected_rule) is not None:
            document.edit_rule(index, lambda rule: replace(rule, condition=condition))
        document.end_preview()
        self.invalidate()


def _picture(state: State, condition: Condition, style: NumberStyle) -> tuple[_Picture, Contrast, str]:
    table, actual = state.fit_data()
    picture: _Picture
    if isinstance(condition, OneOf | Blank):
        picture = TestedLevels(condition, bars(condition, table, actual))
    elif isinstance(condition, WeightedSum) or (isinstance(condition, AllOf) and not _is_band(condition)):
        picture = CutPlane(condition, plane(condition, table, style), actual)
    else:
        picture = CutColumn(condition, histogram(table[condition.columns[0]].values, actual))
    return picture, contrast(condition, table, actual), target_words(state.require_formula())


def _is_band(condition: AllOf) -> bool:
    return len(condition.columns) == 1 and all(isinstance(test, Threshold) for test in condition.tests)
