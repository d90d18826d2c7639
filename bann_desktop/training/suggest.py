"""Rules to offer someone who is editing a formula, and what a column could add if its direction were lifted."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import limits_kept
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.support.errors import CancelledError
from bann_desktop.training.fitting.edits import fitter_for, with_best_amount
from bann_desktop.training.fitting.fitter import Fitted, Fitter
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.growth import learner_for
from bann_desktop.training.options import Method
from bann_desktop.training.problem import Problem

_EXTRA_RULES = 2


def suggest_rules(problem: Problem, formula: Formula, count: int = 5) -> list[Rule]:
    """The best next rules, best first and unlike each other; after a cancel, those found so far.

    Each amount is the best with the other amounts held and the start refitted.
    """
    found: list[Fitted] = []
    with suppress(CancelledError):
        rows = Rows.of(problem)
        fitter = fitter_for(rows, limits_kept(formula, problem.knowledge))
        active = replace(formula, rules=formula.active_rules)
        searched = replace(problem, options=replace(problem.options, method=Method.SEARCH))  # The paper offers one.
        shapes = learner_for(searched, formula).suggestions(formula, count)
        found.extend(with_best_amount(fitter, active, shape) for shape in shapes)
    rules = (fitted.formula.rules[-1] for fitted in sorted(found, key=lambda fitted: fitted.loss))
    return [rule for rule in rules if rule.effects.any()]


def best_replacement(problem: Problem, formula: Formula, index: int) -> Rule | None:
    """The best rule to stand in for rule `index` that is not a near-duplicate of it, or of any other."""
    without = formula.with_rule(index, replace(formula.rules[index], enabled=False))
    return next(iter(suggest_rules(problem, without, count=3)), None)


class LimitTrial(NamedTuple):
    """Both are refitted and may add rules on the column, so that the limit is the only difference between them."""

    kept: Formula
    lifted: Formula


def try_lifting(problem: Problem, formula: Formula, column: str) -> LimitTrial:
    others = {name: direction for name, direction in problem.knowledge.directions.items() if name != column}
    kept = replace(problem, usable=(column,), options=replace(problem.options, max_formula_columns=None))
    lifted = replace(kept, knowledge=replace(problem.knowledge, directions=others))
    return LimitTrial(_at_its_best(kept, formula), _at_its_best(lifted, formula))


def _at_its_best(problem: Problem, formula: Formula) -> Formula:
    fitter = Fitter(Rows.of(problem), problem.knowledge)

    def refitted(*more: Rule) -> Formula:
        longer = replace(formula, rules=(*formula.active_rules, *more))
        return next(fitter.candidates(longer, {rule.shape for rule in longer.rules}))[0]

    formula = refitted()
    for _ in range(min(_EXTRA_RULES, MOST_RULES - len(formula.rules))):
        formula = refitted(*suggest_rules(problem, formula, count=1))
    return formula
