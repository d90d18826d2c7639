"""Edits that need a dialog. Adding a rule, adding a column and rounding show their cost before they are made."""

import re
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from bann_desktop.explain.card.band_edits import Banding
from bann_desktop.model import words
from bann_desktop.model.bounds import PredictionBounds
from bann_desktop.model.cell_texts import quantity_text
from bann_desktop.model.conditions import Conjunction
from bann_desktop.model.editing.parts import Subject, parse_value, subjects
from bann_desktop.model.editing.reshaping import Boldness
from bann_desktop.model.editing.starters import first_test
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.table import Kind
from bann_desktop.project import trials
from bann_desktop.project.trials import NewColumn, NewRule, Rounding, Trial
from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.shape_editor import ShapeEditor
from bann_desktop.ui.widgets.controls import Choice, Field
from bann_desktop.ui.widgets.dialogs import DecisionDialog
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, form, row, scrolling
from bann_desktop.ui.widgets.text import label, option_text, shortened

_SUGGESTING, _TRYING = "suggest", "try an edit"  # Lanes of jobs.
_MEANING = (
    "Each category, or each band of values, gets a rule with its best amount. The others are measured from the base, "
    "so that needs none."
)
_HOW = {"a little": Boldness.GENTLE, "moderately": Boldness.MEDIUM, "a lot": Boldness.BOLD}


class TrialDialog(DecisionDialog):
    """Accepting makes the edit that is on offer. Its jobs end with it."""

    def __init__(self, document: Document, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.document, self.state = document, document.state
        self._offered: tuple[Trial, str] | None = None

    def offer(self, trial: Trial, description: str) -> None:
        self._offered = trial, description
        self.confirm.setEnabled(trial.state is not self.state)

    def withdraw(self) -> None:
        self._offered = None
        self.confirm.setEnabled(False)

    def done(self, result: int) -> None:
        for lane in (_SUGGESTING, _TRYING):
            self.document.jobs.cancel(lane)
        if result == QDialog.DialogCode.Accepted and self._offered and self.document.state is self.state:
            trial, description = self._offered
            self.document.commit(trial.state, description)
        super().done(result)


class AddRuleDialog(TrialDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Add a rule", "Add")
        self._suggested: list[NewRule] = []
        self._searching = label("Looking for the best next rules…", "strong")
        headings = ["Amount", "Rule", "Holds for", self.state.setup.require_target().kind.measure.capitalize()]
        self.suggestions = Grid("Suggested rules", headings, wide=[1], numeric=[0, 2, 3])
        self.suggestions.currentCellChanged.connect(self._take_suggestion)
        self._editor = ShapeEditor(self._try_shape)
        self._amount = Field("Amount", self._try_amount)
        self.outcome = label(wrap=True)
        self.resize(760, 520)
        self.lay_out(
            self._searching,
            (self.suggestions, 1),
            label("Those that gain most come first. A gain that is within noise may be luck.", "muted"),
            label("Or make your own", "strong"),
            self._editor,
            row(label("Amount"), self._amount, label("The best amount is filled in for you.", "muted"), STRETCH),
            self.outcome,
        )
        for source in (self._editor, self._amount):
            source.complained.connect(self.problem.say)
        state, options = self.state, document.analysis.options
        document.jobs.start(
            _SUGGESTING,
            lambda job: trials.try_next_rules(state, options, job.progress),
            self._show_suggestions,
            refused=self._searching.setText,
        )
        table = state.setup.readable
        self._try_shape(Shape(first_test(table, Subject((state.setup.inputs or table.names)[0]))))

    def accept(self) -> None:
        if any(field.is_refused for field in self.findChildren(Field)):
            return
        super().accept()
        if self.document.state is not self.state:
            self.document.select_rule(len(self.document.state.require_formula().rules) - 1)

    def _show_suggestions(self, found: list[NewRule]) -> None:
        style = self.document.style
        self._suggested = found
        self._searching.setText("Choose one of the best next rules" if found else "No further rule would help")
        self.suggestions.fill(
            (
                words.whole_amount_words(one.rule, style),
                words.words_after_amount(one.rule.shape, style),
                style.percent(one.share),
                one.trial.effect.words(style),
            )
            for one in found
        )

    def _take_suggestion(self, position: int) -> None:
        if position >= 0:
            self.document.jobs.cancel(_TRYING)
            self._show(self._suggested[position])

    def _try_shape(self, shape: Shape) -> None:
        state = self.state
        self._show_shape(shape)
        self._try(lambda: trials.try_rule(state, trials.best_rule(state, shape)))

    def _try_amount(self, text: str) -> None:
        state, scale = self.state, self.state.require_formula().scale
        rule = Rule.of(self._shape, scale.parse_amount(text, self.document.style), scale)
        self._try(lambda: trials.try_rule(state, rule))

    def _try(self, work: Callable[[], NewRule]) -> None:
        self.withdraw()
        self.suggestions.setCurrentCell(-1, -1)
        self.document.compute(_TRYING, work, self._show)

    def _show_shape(self, shape: Shape) -> None:
        self._shape = shape
        self._editor.show_shape(shape, self.state.setup.readable, self.document.style)

    def _show(self, new: NewRule) -> None:
        style = self.document.style
        self._show_shape(new.rule.shape)
        self._amount.show_text(new.rule.scale.amount_words(new.rule.amount, style))
        self.problem.clear()
        self.offer(new.trial, f"Added {words.whole_rule_words(new.rule, style)}")
        if among := new.trial.formula.among:
            by_answer = zip(among, new.trial.formula.rules[-1].by_answer, strict=True)
            points = words.listed([f"{style.signed(one)} to “{name}”" for name, one in by_answer])
            self.outcome.setText(f"It gives {points}. {new.trial.effect.sentence(style)}")
            return
        self.outcome.setText(
            f"It holds for {style.percent(new.share)} of rows. {new.trial.effect.sentence(style)} The start will "
            f"be {words.start_words(new.trial.formula, style)}, so that predictions are right on average."
        )


class AddColumnDialog(TrialDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Add a whole column", "Add")
        setup = self.state.setup
        offered = [(str(one), one) for one in subjects(setup.readable) if one.column not in setup.weighting]
        self._subject = Choice[Subject]("Column", lambda _: self._try(Banding()), offered)
        self._banding = Banding()
        tip = "Where each band but the first begins, with semicolons between: 25; 40; 65"
        self._starts = Field("Bands start at", self._enter_starts, tip=tip)
        self._base = Choice[Conjunction]("Base", lambda base: self._try(replace(self._banding, base=base)))
        self.rules = Grid("New rules", ["Amount", "Rule"], wide=[1], numeric=[0])
        self.outcome = label(role="strong", wrap=True)
        self._starts.complained.connect(self.problem.say)
        self._form = form(self._subject, self._starts, self._base)
        self.lay_out(self._form, label(_MEANING, "muted", wrap=True), (self.rules, 1), self.outcome)
        self.resize(620, 520)
        self._try(self._banding)

    def _enter_starts(self, text: str) -> None:
        name, style = self._subject.value.column, self.document.style
        is_date = self.state.setup.table[name].kind is Kind.DATE
        starts = (parse_value(name, part, is_date, style) for part in re.split(r";|,\s", text) if part.strip())
        self._try(Banding(tuple(starts)))

    def _try(self, banding: Banding) -> None:
        state, style, subject = self.state, self.document.style, self._subject.value
        self.withdraw()
        self.rules.setRowCount(0)
        self.problem.clear()
        self.outcome.setText("Fitting the amounts…")
        self.document.jobs.start(
            _TRYING,
            lambda job: trials.try_whole_column(state, subject, banding, style, job.progress),
            self._show,
            refused=self._refuse,
        )

    def _refuse(self, message: str) -> None:
        self.outcome.clear()
        self.problem.say(message)

    def _show(self, found: NewColumn) -> None:
        style, rules, self._banding = self.document.style, found.added, found.whole.banding
        column = self.state.setup.table[self._subject.value.column]
        starts = (quantity_text(column.name, column.kind, start, style.uncaptioned) for start in self._banding.starts)
        self._starts.show_text("; ".join(starts))
        self._form.setRowVisible(self._starts, bool(self._banding.starts))
        self._base.offer(
            found.whole.bases, self._banding.base, lambda one: option_text(words.condition_words(one, style))
        )
        self.rules.fill(
            [words.whole_amount_words(one, style), words.words_after_amount(one.shape, style)] for one in rules
        )
        self.offer(found.trial, f"Added {self._subject.value} as a whole column, in {style.count(len(rules), 'rule')}")
        replaced = f"They replace {style.count(found.replaced, 'rule')} on this column. " if found.replaced else ""
        self.outcome.setText(replaced + found.trial.effect.sentence(style))


class RoundDialog(TrialDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Round to friendlier numbers", "Round")
        scopes: dict[str, tuple[int] | None] = {"all unlocked rules": None}
        if (index := document.selected_rule) is not None:
            scopes[f"rule {index + 1} only"] = (index,)
        self._scope = Choice[tuple[int] | None]("Which rules", lambda _: self._try(), scopes.items(), letters=14)
        self._boldness = Choice[Boldness]("How much", lambda _: self._try(), _HOW.items())
        self._boldness.show_value(Boldness.MEDIUM)
        self._changes = Grid("Changes", ["Now", "Rounded"], wide=[0, 1])
        self.cost = label(role="strong", wrap=True)
        choices = row(label("Round"), self._scope, self._boldness, STRETCH)
        self.lay_out(choices, (self._changes, 1), self.cost)
        self.resize(860, 520)
        self._try()

    def _try(self) -> None:
        state, boldness, only = self.state, self._boldness.value, self._scope.value
        self.withdraw()
        self.cost.setText("Working out the cost…")
        self.document.compute(_TRYING, lambda: trials.try_rounding(state, boldness, only), self._show)

    def _show(self, rounding: Rounding) -> None:
        style = self.document.style
        old, new = (
            [
                f"Start at {words.start_words(formula, style)}",
                *(words.whole_rule_words(rule, style) for rule in formula.rules),
            ]
            for formula in (self.state.require_formula(), rounding.trial.formula)
        )
        changes = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
        self._changes.fill(changes)
        self.offer(rounding.trial, f"Rounded {self._scope.currentText()}, {self._boldness.currentText()}")
        moved = f"Rows that move across a threshold: {style.exact(rounding.rows_moved)}."
        cost = f"{moved} {rounding.trial.effect.sentence(style)}"
        self.cost.setText(cost if changes else "These numbers are that round already.")


class NumbersDialog(DecisionDialog):
    """A box for each of some numbers of the formula. An empty box is None."""

    def __init__(self, document: Document, parent: QWidget, title: str, meaning: str) -> None:
        super().__init__(parent, title, "OK")
        self.document, self.formula = document, document.state.require_formula()
        self._boxes: dict[str, tuple[QLineEdit, NumberStyle]] = {}
        self._form = QFormLayout()
        self.lay_out(label(meaning, "muted", wrap=True), (scrolling(boxed(self._form)), 1))
        self.setMinimumWidth(420)

    def add_box(self, name: str, value: float | None, numbers: NumberStyle) -> None:
        box = QLineEdit("" if value is None else numbers.exact(value), placeholderText="None")
        box.setAccessibleName(name)
        self._form.addRow(label(shortened(name, 40)), box)
        self._boxes[name] = box, numbers

    def edited(self, formula: Formula, values: dict[str, float | None]) -> Formula:
        raise NotImplementedError

    def carry_out(self) -> None:
        typed = ((name, box.text().strip(), numbers) for name, (box, numbers) in self._boxes.items())
        values = {name: numbers.parse(text) if text else None for name, text, numbers in typed}
        self.document.edit(lambda formula: self.edited(formula, values))


class BoundsDialog(NumbersDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        meaning = "A prediction that would pass a bound stops at it. Empty a box to remove its bound."
        super().__init__(document, parent, "Bounds", meaning)
        bounds, numbers = self.formula.bounds, self.formula.scale.prediction_style(document.style)
        self.add_box("Never below", bounds.least, numbers)
        self.add_box("Never above", bounds.most, numbers)

    def edited(self, formula: Formula, values: dict[str, float | None]) -> Formula:
        return replace(formula, bounds=PredictionBounds(*values.values()))


class BlanksDialog(NumbersDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        meaning = "The rules read a blank as this value. Empty a box, and a blank there fails each test of its number."
        super().__init__(document, parent, "What a blank counts as", meaning)
        for name in self.formula.number_columns:
            self.add_box(name, dict(self.formula.stand_ins).get(name), document.style.for_column(name))

    def edited(self, formula: Formula, values: dict[str, float | None]) -> Formula:
        return formula.with_stand_ins({name: value for name, value in values.items() if value is not None})
