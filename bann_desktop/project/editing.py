"""Edits that consult the fit rows, and what they would cost before they are made."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.conditions import Condition
from bann_desktop.model.editing.rounding import Boldness, friendlier
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.project.run import alternative, next_rules
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.review import effect_of
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress
from bann_desktop.training.fitting.refit import best_amount, recentre
from bann_desktop.training.options import Options


@dataclass(frozen=True)
class Trial:
    """A rule that might be added, the state that it would lead to, and the typical miss on the judging rows."""

    rule: Rule
    state: State
    share: float
    miss_before: float
    miss_after: float


@dataclass(frozen=True)
class Rounding:
    state: State
    rows_moved: int  # Across the threshold of any rule.
    miss_before: float
    miss_after: float


def proposed_amount(state: State, condition: Condition) -> float:
    return best_amount(state.require_formula(), condition, *state.fit_data(*condition.columns))


def trial_of(state: State, rule: Rule) -> Trial:
    after = _recentred(state, state.require_formula().plus_rule(rule))
    share = float(rule.holds(state.setup.table)[state.background].mean())
    return Trial(rule, after, share, _miss(state), _miss(after))


def next_rule_trials(state: State, options: Options, progress: Progress) -> list[Trial]:
    return [trial_of(state, rule) for rule in next_rules(state, options, progress)]


def with_best_replacement(state: State, index: int, options: Options, progress: Progress) -> State:
    rule = alternative(state, index, options, progress)
    if rule is None:
        raise UserError("No other rule would help in its place.")
    return _recentred(state, state.require_formula().with_rule(index, rule))


def rounding_of(state: State, boldness: Boldness, only: Collection[int] | None) -> Rounding:
    table, old = state.setup.table, state.require_formula()
    new = friendlier(old, state.fit_data()[0], boldness, only)
    moved = np.zeros(table.rows, dtype=bool)
    for before, after in zip(old.active_rules, new.active_rules, strict=True):
        if before.condition != after.condition:
            moved |= before.holds(table) != after.holds(table)
    rounded = state.with_formula(new)
    return Rounding(rounded, int(np.count_nonzero(moved)), _miss(state), _miss(rounded))


def _recentred(state: State, formula: Formula) -> State:
    """The start moves with a new rule, or the rule's amount would shift the average prediction."""
    return state.with_formula(recentre(formula, *state.fit_data(*formula.columns)))


def _miss(state: State) -> float:
    return effect_of(None, state).typical_miss
