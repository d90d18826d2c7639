"""What a formula could do with a column if its direction were lifted."""

from dataclasses import replace
from typing import NamedTuple

from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.lines import Rule
from bann_desktop.training.fitting.fitter import Fitter
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.problem import Problem
from bann_desktop.training.suggest import suggest_rules

_EXTRA_RULES = 2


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
    fitter = Fitter(Rows(problem.table, problem.target, problem.fit, problem.progress), problem.knowledge)

    def refitted(*more: Rule) -> Formula:
        longer = replace(formula, rules=(*formula.active_rules, *more))
        return next(fitter.candidates(longer, {rule.shape for rule in longer.rules}))[0]

    formula = refitted()
    for _ in range(min(_EXTRA_RULES, MOST_RULES - len(formula.rules))):
        formula = refitted(*suggest_rules(problem, formula, count=1))
    return formula
