"""Edits that consult the rows, and what they would cost before they are made."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.card.band_edits import Banding, WholeColumn, whole_column
from bann_desktop.explain.card.rate_card import rules_by_subject
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.editing.reshaping import Boldness, with_rounder_shapes
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import broken_limits, limits_kept
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.table import Table
from bann_desktop.project.run import problem_of
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Effect, effect_of
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress
from bann_desktop.training.fitting.edits import fitted_rule, refit, round_amounts
from bann_desktop.training.options import Options
from bann_desktop.training.suggest import best_replacement, suggest_rules


@dataclass(frozen=True)
class Trial:
    """An edit that has not been made yet: the state that it would lead to, and its effect."""

    state: State
    effect: Effect

    @classmethod
    def of(cls, before: State, formula: Formula) -> "Trial":
        after = before.with_formula(formula)
        return cls(after, effect_of(before, after))

    @property
    def formula(self) -> Formula:
        return self.state.require_formula()


@dataclass(frozen=True)
class NewRule:
    rule: Rule
    share: float  # The share of the rows that it touches.
    trial: Trial


@dataclass(frozen=True)
class NewColumn:
    """The rules `added` for a whole column, which end the trial's formula, and how many old ones they replace."""

    whole: WholeColumn
    added: tuple[Rule, ...]
    replaced: int
    trial: Trial


@dataclass(frozen=True)
class Rounding:
    rows_moved: int  # How many rows cross the threshold of any rule.
    trial: Trial


def best_rule(state: State, shape: Shape) -> Rule:
    formula, rows = state.ready_for(shape.columns), state.fit_cases(*shape.columns)
    return fitted_rule(formula, shape, *rows, knowledge=state.setup.limits)


def try_rule(state: State, rule: Rule) -> NewRule:
    setup, rows = state.setup, state.background
    longer = state.ready_for(rule.columns).plus_rule(rule)
    share = np.average(longer.rules[-1].holds(setup.table)[rows], weights=setup.require_target().weights_of(rows))
    return NewRule(rule, float(share), Trial.of(state, state.recentred(longer)))


def try_next_rules(state: State, options: Options, progress: Progress) -> list[NewRule]:
    rules = suggest_rules(problem_of(state, options, progress), state.ready_for(state.setup.inputs))
    return [try_rule(state, rule) for rule in rules]


def try_whole_column(
    state: State, subject: Subject, banding: Banding, style: NumberStyle, progress: Progress
) -> NewColumn:
    """New rules take the place of the unlocked ones that read only that subject. Other amounts stay as they are."""
    formula = state.ready_for([subject.column])
    table, target = state.fit_cases(subject.column)
    own = rules_by_subject(formula)[0].get(subject, [])
    kept = tuple(rule for index, rule in enumerate(formula.rules) if rule.locked or index not in own)
    taken = {rule.shape for rule in kept if rule.enabled}
    whole = whole_column(subject, table, target.weights, style, formula.scale, banding)
    shapes = [shape for shape in whole.shapes if shape not in taken]
    held = (replace(rule, locked=True) for rule in kept)
    fresh = (Rule.neutral(shape, formula.scale) for shape in shapes)
    unfitted = replace(formula, rules=(*held, *fresh))
    fitted = refit(unfitted, table, target, knowledge=state.setup.limits, progress=progress)
    added, fitted = fitted.rules[len(kept) :], state.recentred(fitted) if state.series else fitted
    trial = Trial.of(state, replace(fitted, rules=(*kept, *added)))
    return NewColumn(whole, added, len(formula.rules) - len(kept), trial)


def with_best_replacement(state: State, index: int, options: Options, progress: Progress) -> State:
    formula = state.ready_for(state.setup.inputs)
    rule = best_replacement(problem_of(state, options, progress), formula, index)
    if rule is None:
        raise UserError("No other rule would help in its place.")
    return state.with_formula(state.recentred(formula.with_rule(index, rule)))


def needs_new_amount(rule: Rule, shape: Shape) -> bool:
    """An amount for each unit of one column means nothing for another column, for a doubling, or for a step."""
    before, after = (slope and (slope.column, slope.doubles) for slope in (rule.slope, shape.slope))
    return before != after


def with_shape_fitted(state: State, index: int, shape: Shape) -> State:
    formula = state.ready_for(shape.columns)
    fitted = best_rule(replace(state, formula=formula.without_rule(index)), shape)
    rule = formula.rules[index].with_shape(fitted.shape).with_amounts(fitted.by_answer, fitted.place)
    return state.with_formula(state.recentred(formula.with_rule(index, rule)))


def try_rounding(state: State, boldness: Boldness, only: Collection[int] | None) -> Rounding:
    """Rounds the unlocked rules in `only`, or with None, all of them. A limit that held still holds."""
    old, (table, target) = state.require_formula(), state.fit_cases()
    kept = limits_kept(old, state.setup.knowledge)
    free = [index for index, rule in enumerate(old.rules) if not rule.locked and (only is None or index in only)]
    rounder = with_rounder_shapes(old, table, boldness, free, lambda formula: not broken_limits(formula, kept))
    new = round_amounts(rounder, table, target, boldness.digits, only=only, knowledge=kept)
    new = state.recentred(new) if state.series else new
    return Rounding(_rows_moved(old.active_rules, new.active_rules, state.setup.table), Trial.of(state, new))


def _rows_moved(old: Sequence[Rule], new: Sequence[Rule], table: Table) -> int:
    moved = np.zeros(table.rows, dtype=bool)
    for before, after in zip(old, new, strict=True):
        if before.condition != after.condition:
            moved |= before.condition.holds(table) != after.condition.holds(table)
    return int(np.count_nonzero(moved))
