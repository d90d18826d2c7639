"""Everything that undo brings back: the setup, the training curve and the formula."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from bann_desktop.explain.figures.misses import Misses
from bann_desktop.explain.shap import Explainer, summarise
from bann_desktop.model.calculated import needed_definitions
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, Caption
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Decision
from bann_desktop.model.scoring.model import ScoringModel, make_scoring_model
from bann_desktop.model.series import Series
from bann_desktop.model.spelling import column_called
from bann_desktop.model.table import Table, fold
from bann_desktop.model.target import Target
from bann_desktop.project.assessment import Assessment, CrossValidation, assess
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.blanks import typical_values
from bann_desktop.training.fitting.edits import recentre, refit
from bann_desktop.training.forecast.forecaster import Forecaster, at_level_of
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.trainer import Step, problem_on

_FEW_NEW_ROWS = 0.02  # So small a share would hardly move the figure.


_Tested = TypeVar("_Tested", Step, CrossValidation)


@dataclass(frozen=True)
class Curve:
    """The formula of each size that training reached, the shortest first."""

    steps: tuple[Step, ...]
    recommended: int  # An index into `steps`.

    @property
    def formulas(self) -> tuple[Formula, ...]:
        """Each size's, with those of its folds."""
        return tuple(formula for step in self.steps for formula in (step.formula, *step.fold_formulas))

    @property
    def scale_reason(self) -> str:
        return self.steps[-1].scale_reason

    def __hash__(self) -> int:
        return hash(self.steps[-1])  # Saving looks a curve up once for each step of the history.


@dataclass(frozen=True)
class FutureValue:
    column: str
    time: float  # As the series' column of dates holds it.
    place: str
    value: float | str


@dataclass(frozen=True)
class Outlook:
    """What the user has said of a forecast."""

    periods: int | None = None  # How far ahead it goes, if not as far as usual.
    values: tuple[FutureValue, ...] = ()


@dataclass(frozen=True, eq=False)
class State:
    """States compare by identity. A method that would change nothing returns the same state, and so makes no step."""

    setup: Setup
    formula: Formula | None = None
    curve: Curve | None = None
    trained: Formula | None = None  # The point on the curve that the formula was edited from.
    validation: CrossValidation | None = None  # Of the formula before any edits. It outlasts the curve.
    decision: Decision | None = None  # Which rows to select. It outlasts edits and training.
    retrainings: tuple[Formula, ...] = ()  # From resampled rows. They outlast edits, but not training or a new setup.
    trained_with: Options | None = None  # The options of the run that made `trained`, where they are known.
    outlook: Outlook = Outlook()  # It outlasts edits and training.

    def require_formula(self) -> Formula:
        if self.formula is None:
            raise UserError("There is no formula yet. Train one first.")
        return self.formula

    @property
    def is_edited(self) -> bool:
        return self.formula is not None and self.formula != self.trained

    @property
    def is_as_recommended(self) -> bool:
        """Whether it is the size that training chose, which has rules only if they are beyond luck."""
        return self.curve is not None and self.formula == self.curve.steps[self.curve.recommended].formula

    @property
    def series(self) -> Series | None:
        """The table's, if the formula is a forecast of it."""
        tested = self.formula and self.validation and self.validation.folds.series
        series = self.setup.folds.series
        return series if tested and series and (tested.columns, tested.per) == (series.columns, series.per) else None

    @property
    def favours_recent(self) -> bool:
        return self.trained_with is None or self.trained_with.favours_recent

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.setup, self.require_formula(), self.validation)

    @cached_property
    def picked(self) -> frozenset[Shape]:
        """The shapes that training chose from many, as against those that the user wrote."""
        if self.trained is None:
            return frozenset()
        for step in self.curve.steps if self.curve else ():
            if step.formula == self.trained:
                return step.picked
        return frozenset(rule.shape for rule in self.trained.rules)  # Only the curve knows which the user wrote.

    @property
    def background(self) -> Ints:
        """The rows that the amounts were fitted on, which SHAP values are measured against."""
        return self.setup.folds.learnt

    @property
    def caveat(self) -> str:
        """Why the error figures need care, if they do."""
        wanted, tested = self.setup.folds, self.validation.folds if self.validation else None
        if not wanted.holds_out:
            return "No rows were held out, so the errors are those of the rows learnt from. Expect larger ones."
        if tested is None:
            return (
                "Training has not tested these rules on this table. If they were chosen by looking at its rows, "
                "expect larger misses than these."
            )
        if not self.is_seal_whole:
            return "This formula has learnt from rows that are now sealed, so they cannot test it. Train again, afresh."
        if not tested.tests_like(wanted):
            return "The way of testing has changed since training. Train again for the new figure."
        is_new = ~np.isin(wanted.learnt, np.append(tested.learnt, tested.held_out), kind="table")
        if self.series and is_new.any():
            return "Rows have come since training, and the forecast has not learnt from them. Train again, or Refit."
        if is_new.mean() > _FEW_NEW_ROWS:
            return "The figure leaves out the rows that have come since training. Train again to count them too."
        return ""

    @property
    def is_seal_whole(self) -> bool:
        """Whether no training has learnt from a row that is now sealed."""
        sealed = self.setup.folds.sealed
        if self.validation is None:
            return self.trained is None or not len(sealed)
        return bool(np.isin(sealed, self.validation.folds.sealed).all())

    def fit_rows(self) -> tuple[Table, Target]:
        """The rows to learn from, with the formula's columns, and their target."""
        names, rows = self.require_formula().all_columns, self.background
        return self.setup.table.select(names).take(rows), self.setup.require_target().take(rows)

    def fit_cases(self, *columns: str) -> tuple[Table, Target]:
        """The same as training saw them, with `columns` too. The rows differ only in a table of counts.

        They are for whatever weighs evidence.
        """
        names, folds = dict.fromkeys((*self.require_formula().all_columns, *columns)), self.setup.folds
        cases = folds.cases(self.background)
        return self.setup.table.select(names).take(cases), folds.by_case(self.setup.require_target()).take(cases)

    def misses_of_all_rows(self) -> Misses:
        """For figures by group, whose actual values must match a pivot table's. Most are predicted as held out."""
        return self.assessment.over(self.background, self.setup.require_target())

    def predictions(self) -> Floats:
        """For every row of the table. With an exposure these are totals, which is what a decision goes by."""
        return self.require_formula().totals(self.setup.table)

    def explainer(self) -> Explainer:
        table, target = self.fit_rows()
        return Explainer(self.require_formula(), table, target.weights, self.setup.style(PLAIN))

    def scoring_model(self) -> ScoringModel:
        setup, assessment = self.setup, self.assessment
        model = make_scoring_model(
            self.require_formula(),
            setup.table,
            setup.formats,
            setup.require_target(),
            background=self.background,
            promised=assessment.errors if assessment.folds.holds_out else None,
            error_range=assessment.error_range(setup),
        )
        summary, encoding = summarise(self.explainer()), setup.loaded.used.encoding
        named = {*model.columns, model.formula.target, model.formula.exposure}
        model = replace(model, captions={name: one for name, one in setup.captions.items() if name in named})
        return replace(model, summary=summary, encoding=encoding, decision=self.decision, weight=setup.weight)

    def with_captions(self, captions: Mapping[str, Caption]) -> "State":
        """Only words change, so all that was trained and tested still holds."""
        setup = self.setup.with_captions(captions)
        return self if setup is self.setup else replace(self, setup=setup)

    def with_formula(self, formula: Formula) -> "State":
        """An edit. A pasted formula brings its target, its exposure and its calculated columns with it."""
        state = self.with_setup(self.setup.with_definitions((*self.setup.definitions, *formula.definitions)))
        state = state._asking_as(formula)
        setup, target = state.setup, state.setup.require_target()
        if target.among and not formula.among:
            example = Formula.flat(target.for_answer(target.among[0]), ODDS)
            raise UserError(f'"{target.name}" has several answers, so begin with the points of each: {example}')
        if refusal := formula.scale.refusal(target):
            raise UserError(refusal)
        formula = formula.for_answer(target.positive) if formula.among else formula
        formula = replace(formula, target=target.name, positive=target.positive, exposure=target.exposure)
        formula = formula.defined_by(setup.definitions)
        if target.name in formula.all_columns:
            raise UserError(f'A rule cannot read "{target.name}": that is the column being predicted.')
        _require_columns(setup.table, formula)
        return state if formula == state.formula else replace(state, formula=formula)

    def ready_for(self, columns: Iterable[str]) -> Formula:
        """The formula, with a typical blank for any of these that is new to it, unless it leaves blanks unsaid."""
        formula, table = self.require_formula(), self.setup.table
        if not dict(formula.stand_ins).keys() >= set(formula.number_columns):
            return formula
        new = table.select(name for name in columns if name in table and name not in formula.number_columns)
        typical = typical_values(new, self.setup.require_target(), self.background)
        return formula.with_stand_ins(typical | dict(formula.stand_ins))

    def with_edit(self, formula: Formula) -> "State":
        """An edit by the controls, which may bring in a column without saying what its blanks count as."""
        old, ready = self.require_formula(), self.ready_for(formula.number_columns)
        added = {name: value for name, value in ready.stand_ins if name not in old.number_columns}
        return self.with_formula(formula.with_stand_ins(added | dict(formula.stand_ins)))

    def _asking_as(self, formula: Formula) -> "State":
        """With the formula's target and exposure. A formula that names no answer or exposure takes those in use."""
        setup, target = self.setup, self.setup.target
        name = column_called(formula.target, setup.table.names)
        if target is None or target.name != name or not _can_predict(formula, target):
            keep_numbers = formula.scale.made_for.has_units
            setup = setup.with_target(name, formula.positive, among=formula.among, keep_numbers=keep_numbers)
        if formula.exposure is not None:
            setup = setup.with_weighting(setup.weight, column_called(formula.exposure, setup.table.names))
        return self.with_setup(setup)

    def with_curve(self, curve: Curve, options: Options) -> "State":
        """After training, at the recommended size."""
        return replace(self, curve=curve, trained_with=options).at_step(curve.recommended)

    def at_step(self, index: int) -> "State":
        """Take a point on the curve."""
        assert self.curve is not None
        step, folds = self.curve.steps[index], self.setup.folds
        tested = CrossValidation(step.formula, step.fold_formulas, folds, bool(step.written))
        validation = tested if folds.holds_out else None
        return replace(self, formula=step.formula, trained=step.formula, validation=validation, retrainings=())

    def refitted(self, progress: Progress = SILENT) -> "State":
        formula, knowledge, setup = self.require_formula(), self.setup.knowledge, self.setup
        if self.series:
            options = Options(scale=ScaleChoice(formula.scale.name), favours_recent=self.favours_recent)
            table = setup.table.select(dict.fromkeys((*self.series.columns, *formula.all_columns)))
            problem = problem_on(table, setup.require_target(), options, setup.folds, (), knowledge, progress)
            step = Forecaster(problem, setup.folds, formula.bounds).refitted(formula)
            tested = CrossValidation(step.formula, step.fold_formulas, setup.folds, bool(step.written))
            return self if step.formula == formula else replace(self, formula=step.formula, validation=tested)
        cases, method = self.fit_cases(), (self.trained_with or Options()).method
        formula = refit(formula, *cases, picked=self.picked, method=method, knowledge=knowledge, progress=progress)
        return self if formula == self.formula else replace(self, formula=formula)

    def favouring_recent(self, favours_recent: bool, progress: Progress = SILENT) -> "State":
        options = replace(self.trained_with or Options(style=Style.PLAIN), favours_recent=favours_recent)
        state = replace(self, trained_with=options).refitted(progress)
        return state if self.is_edited else replace(state, trained=state.formula, curve=None)

    def recentred(self, formula: Formula) -> Formula:
        """With its start moved to make up for a change of rules. A forecast stays at its present level."""
        if self.series is None:
            return recentre(formula, *self.fit_cases(*formula.columns))
        return at_level_of(self.require_formula(), formula, self.setup.table, self.setup.layout(self.series))

    def with_setup(self, setup: Setup) -> "State":
        """Keep the formula if it still answers the question."""
        if setup is self.setup:
            return self
        old, new = self.setup.target, setup.target
        if not (self.formula and old and new):
            return State(setup)
        if old.name == new.name and old.among != new.among == old.in_order(new.among).among:
            reordered = self._with_each(lambda one: one.with_answers_in(new.among))
            return replace(reordered, setup=self.setup.with_answers_in(new.among)).with_setup(setup)
        if question_of(old) != question_of(new):
            return State(setup)
        if not can_read(setup.table, self.formula) or self.formula.scale.refusal(new):
            return State(setup)
        if new.among and new.positive != self.formula.positive:
            return self.for_answer(str(new.positive)).with_setup(setup)
        validation = self.validation
        if validation and not can_read(setup.table, validation.formula, *validation.fold_formulas):
            validation = None
        state = replace(
            self,
            setup=setup,
            formula=self.formula.defined_by(setup.definitions),
            validation=validation and validation.carried(self.setup, setup),
            retrainings=(),
        )
        if self._curve_holds_for(setup):
            return state
        # Even without its curve, the trained formula tells whether there have been edits.
        if self.trained and can_read(setup.table, self.trained):
            return replace(state, curve=None, trained=self.trained.defined_by(setup.definitions))
        return replace(state, curve=None, trained=None)

    def for_answer(self, answer: str) -> "State":
        """With another of several answers in view. A decision was about the chance of the old one."""
        return replace(
            self._with_each(lambda one: one.for_answer(answer)), setup=self.setup.for_answer(answer), decision=None
        )

    def by_answer(self) -> list["State"]:
        """With each of several answers in view, or else itself alone."""
        return [*map(self.for_answer, self.require_formula().among)] or [self]

    def _with_each(self, change: Callable[[Formula], Formula]) -> "State":
        """With every formula that it holds changed alike."""

        def changed(tested: _Tested) -> _Tested:
            return replace(
                tested, formula=change(tested.formula), fold_formulas=tuple(map(change, tested.fold_formulas))
            )

        return replace(
            self,
            formula=self.formula and change(self.formula),
            trained=self.trained and change(self.trained),
            curve=self.curve and replace(self.curve, steps=tuple(map(changed, self.curve.steps))),
            validation=self.validation and changed(self.validation),
            retrainings=tuple(map(change, self.retrainings)),
        )

    def _curve_holds_for(self, setup: Setup) -> bool:
        """Whether its errors were measured on the same rows, weights and values, with the same definitions."""
        old, name = self.setup, setup.require_target().name
        formulas = filter(None, (self.trained, *(self.curve.formulas if self.curve else ())))
        read = {name, *setup.weighting, *(name for formula in formulas for name in formula.all_columns)}
        return (
            setup.weighting == old.weighting
            and needed_definitions(setup.definitions, read) == needed_definitions(old.definitions, read)
            and setup.folds.deals_like(old.folds)
            and all(_same_column(name, old.table, setup.table) for name in read)
        )


@dataclass(frozen=True)
class Kept:
    """A formula kept under a name. Its whole state is kept, which tells what it has learnt from."""

    name: str
    state: State


def question_of(target: Target) -> tuple[object, ...]:
    """Two targets that agree in this can be predicted by the same formulas."""
    return target.name, target.among or target.positive, target.exposure


def _can_predict(formula: Formula, target: Target) -> bool:
    if formula.among or (target.among and formula.positive):
        return formula.among == target.among
    named = {*map(fold, formula.outcome.answers)}
    return named in (set(), {*map(fold, target.answers)}) and not formula.scale.refusal(target)


def _same_column(name: str, old: Table, new: Table) -> bool:
    if name not in new or (old[name].kind, old[name].levels) != (new[name].kind, new[name].levels):
        return False
    return old[name].data is new[name].data or np.array_equal(old[name].data, new[name].data, equal_nan=True)


def _require_columns(table: Table, *formulas: Formula) -> None:
    empty = table.emptied()
    # A curve's sizes share most of their shapes, and to tell those apart by identity is far quicker than by value.
    shapes = {id(rule.shape): rule.shape for formula in formulas for rule in formula.rules}
    for shape in dict.fromkeys(shapes.values()):
        shape.activity(empty)


def can_read(table: Table, *formulas: Formula | None) -> bool:
    """Whether the table has every column that the rules read, and of the kind that they need."""
    try:
        _require_columns(table, *filter(None, formulas))
    except UserError:
        return False
    return True
