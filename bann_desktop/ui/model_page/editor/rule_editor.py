"""The selected rule's fields, or the start's."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.editor.condition_editor import ConditionEditor
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import button_for, check_box
from bann_desktop.ui.widgets.fields import Field
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.notice import Notice
from bann_desktop.ui.widgets.text import label


class RuleEditor(Panel):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document)
        self._shown: object = None
        self._start = Field("Start", self._enter_start)
        self._start_form = QWidget()
        meaning = "What a row gets when no rule holds. It is not the average prediction. Select a rule to edit it."
        column(row(label("Start"), self._start, STRETCH), label(meaning, "muted", wrap=True), on=self._start_form)
        self._amount = Field("Amount", lambda text: self._change(amount=document.style.parse(text)))
        self._name = Field("Name of the rule", lambda text: self._change(name=text.strip()))
        self._name.setPlaceholderText("Give it a name, if you like")
        self._locked = check_box("Locked", commands.lock.statusTip(), lambda locked: self._change(locked=locked))
        self._condition = ConditionEditor(
            lambda condition: self._change(condition=condition),
            button_for(commands.replace, "Replace"),
            button_for(commands.delete, "Delete"),
        )
        self._rule_form = QWidget()
        first_line = row(label("Amount"), (self._amount, 1), (self._name, 2), self._locked)
        column(first_line, self._condition, on=self._rule_form, spacing=4)
        self.problem = Notice()
        column(self.problem, self._start_form, self._rule_form, STRETCH, on=self, spacing=4).setContentsMargins(
            2, 6, 2, 0
        )
        for source in (self._start, self._amount, self._name, self._condition):
            source.complained.connect(self.problem.say)

    def take_focus(self) -> None:
        field = self._amount if self.document.rule else self._start
        field.setFocus()
        field.selectAll()

    def refresh(self) -> None:
        document = self.document
        # Anything else that changes, such as figures arriving, must not wipe what is being typed.
        if self._shown == (shown := (document.state, document.selected_rule)):
            return
        self._shown = shown
        formula, rule = document.formula, document.rule
        self.problem.clear()
        self._start_form.setVisible(formula is not None and rule is None)
        self._rule_form.setVisible(rule is not None)
        if formula is not None:
            self._start.show_text(document.style.exact(formula.start))
        if rule is not None:
            self._amount.show_text(document.style.signed(rule.amount))
            self._name.show_text(rule.name)
            self._locked.setChecked(rule.locked)
            self._condition.show_condition(rule.condition, document.setup.readable)

    def _enter_start(self, text: str) -> None:
        start = self.document.style.parse(text)
        self.document.edit(lambda formula: replace(formula, start=start))

    def _change(self, **fields: Any) -> None:
        if (index := self.document.selected_rule) is not None:
            self.document.edit_rule(index, lambda rule: replace(rule, **fields))
