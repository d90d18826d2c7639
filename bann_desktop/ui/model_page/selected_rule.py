"""The selected rule's fields, and its picture.

A drag in the picture is previewed as it goes, and is one edit when it ends.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt

from bann_desktop.explain.rule_plots import Figure, Histogram, LevelBars, Picture, Plane, SlopeDots, picture_of
from bann_desktop.model import words
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.project.trials import needs_new_amount, with_shape_fitted
from bann_desktop.ui.charts.rule_charts import RuleBars, RuleChart, RuleHistogram, RuleScatter, RuleSlope
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.rule_list import ON_THE_CARD
from bann_desktop.ui.model_page.shape_editor import ShapeEditor, lead_width
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import Field, button, button_for, check_box
from bann_desktop.ui.widgets.dialogs import Notice, Placeholder
from bann_desktop.ui.widgets.layouts import column, framed, row, stacked
from bann_desktop.ui.widgets.text import label, tooltip

_CHARTS: dict[type, Callable[[], RuleChart[Any]]] = {
    Histogram: RuleHistogram,
    LevelBars: RuleBars,
    Plane: RuleScatter,
    SlopeDots: RuleSlope,
}


class RuleEditor(Panel):
    """Its owner shows it only while a rule is selected."""

    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document)
        self._shown: object = None
        self._number = label(role="strong")
        self._number.setFixedWidth(lead_width(self))
        self._amount = Field("Amount", self._enter_amount)
        self._name = Field(
            "Name of the rule", lambda text: self._change(name=text.strip()), hint="Give it a name, if you like"
        )
        self._locked = check_box("Locked", commands.lock.statusTip(), lambda locked: self._change(locked=locked))
        self._shape = ShapeEditor(
            self._reshape,
            button_for(commands.replace, "Replace"),
            button_for(commands.delete, "Delete"),
            button("Done", "Put the editor away. Your changes are already made.", lambda: document.select_rule(None)),
        )
        self.problem = Notice()
        first_line = row(self._number, (self._amount, 1), (self._name, 2), self._locked)
        column(framed(column(first_line, self._shape, self.problem, spacing=4), margin=6), on=self)
        for source in (self._amount, self._name, self._shape):
            source.complained.connect(self.problem.say)

    def take_focus(self) -> None:
        self._amount.setFocus()
        self._amount.selectAll()

    def refresh(self) -> None:
        document = self.document
        rule, index = document.rule, document.selected_rule
        # Anything else that changes, such as figures arriving, must not wipe what is being typed.
        if rule is None or index is None or self._shown == (shown := (document.state, index)):
            return
        self._shown = shown
        self.problem.clear()
        self._number.setText(f"Rule {index + 1}")
        self._amount.show_text(words.amount_words(rule, document.style))
        self._amount.setEnabled(rule.lookup is None)
        self._amount.setToolTip(tooltip(ON_THE_CARD) if rule.lookup else "")
        self._name.show_text(rule.name)
        self._locked.setChecked(rule.locked)
        self._shape.show_shape(rule.shape, document.setup.readable, document.style)

    def _enter_amount(self, text: str) -> None:
        if rule := self.document.rule:
            self._change(amount=rule.scale.parse_amount(text, self.document.style))

    def _change(self, **fields: Any) -> None:
        if (index := self.document.selected_rule) is not None:
            self.document.edit_rule(index, lambda rule: replace(rule, **fields))

    def _reshape(self, shape: Shape) -> None:
        document = self.document
        rule, index = document.rule, document.selected_rule
        if rule is None or index is None:
            return
        if needs_new_amount(rule, shape):
            fitting = "Fitting the amount"
            document.change(lambda state, _: with_shape_fitted(state, index, shape), document.describe_edit, fitting)
        else:
            document.edit_rule(index, lambda one: one.with_shape(shape))


class RulePicture(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._shown: object = None
        self._columns: tuple[str, ...] = ()
        self._charts: dict[type, RuleChart[Any]] = {}  # Each is built when it is first needed.
        self._empty = framed(Placeholder("", "Select a rule to edit it, and to see it over the rows that it reads."))
        self._stack = stacked(self._empty)
        column(self._stack, on=self)

    def refresh(self) -> None:
        document = self.document
        state, rule, index, style = document.state, document.rule, document.selected_rule, document.style
        # A slope's dots depend on the other rules too.
        shown = rule and (state.setup, rule, rule.shape.stand_ins, index, state.formula if rule.slope else None)
        if shown == self._shown:
            return
        self._shown = shown
        if index is None:
            document.jobs.cancel("picture")
            self._stack.setCurrentWidget(self._empty)
            self._stack.setEnabled(True)
            return
        self._stack.setEnabled(False)  # Until it shows this rule, a drag would edit the wrong one.
        document.compute(
            "picture", lambda: picture_of(state.require_formula(), index, *state.fit_rows(), style), self._show
        )

    def _show(self, picture: Picture[Figure]) -> None:
        kind = type(picture.figure)
        chart = self._charts.get(kind) or self._new_chart(kind)
        is_same_view = chart is self._stack.currentWidget() and picture.rule.columns == self._columns
        self._stack.setCurrentWidget(chart)
        self._stack.setEnabled(True)
        chart.show_rule(picture, keep_zoom=is_same_view)
        self._columns = picture.rule.columns

    def _new_chart(self, kind: type) -> RuleChart[Any]:
        chart = self._charts[kind] = _CHARTS[kind]()
        self._stack.addWidget(chart)
        chart.dragged.connect(self._preview)
        # Queued, since the edit redraws the chart and so removes the item whose event is being handled.
        chart.dropped.connect(self._apply, Qt.ConnectionType.QueuedConnection)
        return chart

    def _preview(self, rule: Rule) -> None:
        document = self.document
        if document.formula and (index := document.selected_rule) is not None:
            document.preview(document.formula.with_rule(index, rule))

    def _apply(self, rule: Rule) -> None:
        document = self.document
        self._shown = None  # Even if nothing changes, the line snaps back to its threshold.
        if (index := document.selected_rule) is not None:
            document.edit_rule(index, lambda _: rule)
        document.end_preview()
        self.invalidate()
