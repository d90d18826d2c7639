"""The greedy loop on one set of rows: add a rule, remove and replace, fit and round, and never let the error rise."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from bann_desktop.model.conditions import Condition
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.fitting.amounts import AmountFitter
from bann_desktop.training.fitting.bitsets import sizes
from bann_desktop.training.network.admission import Limits
from bann_desktop.training.network.coverage import Coverage
from bann_desktop.training.network.least_squares import WORTHWHILE, Fit
from bann_desktop.training.network.paper import Paper
from bann_desktop.training.network.sample import Sample
from bann_desktop.training.network.search.learner import Search
from bann_desktop.training.options import Method, Options
from bann_desktop.training.reading_order import other_side, reading_order


class Learner(Protocol):
    """A method's way of choosing rules."""

    def add(self, fit: Fit) -> Fit | None:
        """With one more rule; None if no rule helps."""

    def improve(self, fit: Fit) -> Fit:
        """With rules removed and replaced."""

    def ridge(self, fit: Fit) -> float:
        """How far to shrink these rules' amounts, in rows."""


LEARNERS: dict[Method, type[Search | Paper]] = {Method.SEARCH: Search, Method.PAPER: Paper}


class Fitted(NamedTuple):
    formula: Formula
    mse: float


class Growth:
    """Carries `start` on, over the rows `fit`. Its locked and switched-off rules are kept as they are."""

    def __init__(
        self, coverage: Coverage, actual: Floats, fit: Ints, start: Formula, options: Options, usable: Collection[str]
    ) -> None:
        self._coverage, self._actual, self._rows, self._start, self._options = coverage, actual, fit, start, options
        kept = [rule for rule in start.rules if not _is_free(rule)]
        locked = [rule for rule in kept if rule.enabled]
        goal = actual
        for rule in locked:
            goal = goal - rule.amount * coverage.holds(rule.condition)
        self._fitter = AmountFitter(coverage, goal, fit)
        self._sample = Sample(coverage.table, goal, fit, usable, options.seed, coverage.progress)
        reserved = self._sample.bits([rule.condition for rule in kept])
        columns = frozenset(name for rule in locked for name in rule.columns)
        self._learner: Learner = LEARNERS[options.method](Limits(self._sample, options, reserved, columns))

    def sizes(self) -> Iterator[Fitted]:
        fit = Fit.of(self._sample, tuple(rule.condition for rule in self._start.rules if _is_free(rule)))
        best = self._refitted_start(fit)
        yield best
        while len(best.formula.rules) < self._options.max_rules and (added := self._learner.add(fit)) is not None:
            # Swaps answer to the sample and to prices, so on all the rows the plain addition can be the better one.
            for fit in (self._learner.improve(added), added):
                if (fitted := self._within(fit, best.mse * (1 - WORTHWHILE))) is not None:
                    break
            else:
                return
            best = fitted
            yield best

    def _refitted_start(self, fit: Fit) -> Fitted:
        if not self._start.rules:
            return next(self._formulas(fit, 0))
        given = Fitted(self._start, self._coverage.mse(self._start, self._actual, self._rows))
        return self._within(fit, given.mse) or given

    def _within(self, fit: Fit, ceiling: float) -> Fitted | None:
        """The formula of these rules, with less shrinking or more digits if its error would pass `ceiling`."""
        ridge, given = self._learner.ridge(fit), [rule.condition for rule in self._start.rules]
        for shrinking in dict.fromkeys([ridge, 0.8 * ridge, ridge / 2, 0.0]):
            for fitted in islice(self._formulas(fit, shrinking), 3):
                idle = any(not rule.amount and rule.condition not in given for rule in fitted.formula.rules)
                if fitted.mse <= ceiling and not idle:
                    return fitted
        return None

    def _formulas(self, fit: Fit, ridge: float) -> Iterator[Fitted]:
        conditions = [self._readable(condition) for condition in fit.conditions]
        for start, amounts, mse in self._fitter.roundings(conditions, ridge):
            formula = replace(self._start, start=start, rules=self._arrange(list(map(Rule, conditions, amounts))))
            yield Fitted(formula, self._coverage.mse(formula, self._actual, self._rows) if mse is None else mse)

    def _readable(self, condition: Condition) -> Condition:
        if any(rule.condition == condition for rule in self._start.rules):
            return condition
        return readable_side(self._sample, self._fitter, condition, len(self._rows))

    def _arrange(self, fitted: list[Rule]) -> tuple[Rule, ...]:
        """The user's surviving rules, in their places and with their names, and then the new ones."""
        rules = []
        for rule in self._start.rules:
            if not _is_free(rule):
                rules.append(rule)
            elif survivor := next((new for new in fitted if new.condition == rule.condition), None):
                fitted.remove(survivor)
                rules.append(replace(rule, amount=survivor.amount))
        shares = sizes(self._sample.bits([rule.condition for rule in fitted])) / self._sample.rows
        return (*rules, *reading_order(fitted, shares.tolist()))


def readable_side(sample: Sample, fitter: AmountFitter, condition: Condition, rows: int) -> Condition:
    """The condition or its opposite, whichever reads better, provided that the two split the fit rows between them."""
    opposite = other_side(sample, condition)
    if opposite is None:
        return condition
    return opposite if np.sum(sizes(fitter.bits([condition, opposite]))) == rows else condition


def _is_free(rule: Rule) -> bool:
    return rule.enabled and not rule.locked
