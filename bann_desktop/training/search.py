"""The default method: screen the residuals, pool the candidates, and choose and swap by the gain after refitting."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.model.arrays import Floats
from bann_desktop.model.conditions import AllOf, Condition, WeightedSum
from bann_desktop.training.directions import cut_along
from bann_desktop.training.lasso import Lasso
from bann_desktop.training.least_squares import LEAST_RIDGE, Fit
from bann_desktop.training.limits import Limits
from bann_desktop.training.neighbours import neighbours
from bann_desktop.training.options import RuleKind
from bann_desktop.training.pool import BARRED, Pool
from bann_desktop.training.prices import price
from bann_desktop.training.sample import stop_if
from bann_desktop.training.screen import Screen

_POOL_SIZE = 600
_PRICED_ROWS = 4000  # On longer tables prices stop shrinking: a rule must still be worth reading, not just significant.
_RIDGE = 20.0
_ROUNDS = 4
_RUNNERS_UP = 2
_WORTHWHILE = 1e-9  # Of the goal's variance; less is rounding noise.


class Search:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._sample = limits, limits.sample
        self._screen, self._pool = Screen(limits), Pool(limits)
        self._lasso = Lasso(self._sample, numbers=True, levels=limits.allows(RuleKind.CATEGORIES))
        self._polished: set[Condition] = set()

    def ridge(self, fit: Fit) -> float:
        """In rows. The noisier the table, the further the amounts are shrunk; a perfect fit is not shrunk at all."""
        return _RIDGE * max(0.0, replace(fit, ridge=LEAST_RIDGE).loss) / self._sample.rows

    def add(self, fit: Fit) -> Fit | None:
        fit = replace(fit, ridge=max(self.ridge(fit), LEAST_RIDGE))
        if fit.loss <= _WORTHWHILE * self._sample.rows:
            return None
        unit, residuals = self._unit(fit), fit.residuals()
        self._prune(fit, unit)
        self._pool.offer(self._screen.candidates(residuals, unit, fit.conditions))
        self._pool.offer(self._lasso_rule(residuals))
        if not len(self._pool):
            return None
        gains = self._pool.addition_gains(fit)
        net = np.where(gains > _WORTHWHILE * self._sample.rows, gains - unit * self._pool.prices, BARRED)
        return fit.put(len(fit), self._pool.conditions[net.argmax()]) if net.max() > BARRED else None

    def improve(self, fit: Fit) -> Fit:
        unit = self._unit(fit)
        for _ in range(_ROUNDS):
            fresh = [index for index, rule in enumerate(fit.conditions) if rule not in self._polished]
            if not fresh:
                break
            self._polished.update(fit.conditions)
            for index in fresh:
                stop_if(self._sample.cancelled)
                self._pool.offer(self._alternatives(fit, index, unit))
            fit = self._swap(fit, unit)
        return fit

    def avoid(self, fit: Fit, correlation: float) -> None:
        """From now on, find no rule that is this strongly correlated with one of these."""
        self._pool.avoid(fit.bits, correlation)

    def _unit(self, fit: Fit) -> float:
        """What a price of one costs in loss."""
        return max(fit.loss, _WORTHWHILE * self._sample.rows) / min(self._sample.rows, _PRICED_ROWS)

    def _lasso_rule(self, residuals: Floats) -> Iterator[Condition]:
        if self._limits.allows(RuleKind.SUM):
            terms = self._lasso.direction(residuals, self._limits.options.max_columns)
            cut = cut_along(self._sample, terms, residuals) if terms else None
            if cut and self._limits.allows_kinds_of(cut.condition):
                yield cut.condition

    def _alternatives(self, fit: Fit, index: int, unit: float) -> Iterator[Condition]:
        rule, amount = fit.conditions[index], fit.amounts[index]
        if not self._limits.allows_kinds_of(rule):
            return
        residuals = fit.residuals(without=index)
        share = fit.counts[index] / self._sample.rows
        yield rule
        yield from neighbours(self._sample, rule, amount * (residuals - amount * (0.5 - share)))
        if isinstance(rule, WeightedSum) or not self._limits.allows(RuleKind.AND):
            return
        tests = rule.tests if isinstance(rule, AllOf) else (rule,)
        if len(tests) < self._limits.options.max_columns:
            yield from self._screen.partners(tests, residuals, unit)
        if len(tests) > 1:
            for leaving in range(len(tests)):
                yield from self._screen.partners(tests[:leaving] + tests[leaving + 1 :], residuals, unit)

    def _net_swap_gains(self, fit: Fit, unit: float) -> Floats:
        paid = np.array([price(rule) for rule in fit.conditions])
        return self._pool.swap_gains(fit) - unit * (self._pool.prices - paid[:, None])

    def _swap(self, fit: Fit, unit: float) -> Fit:
        """Take the best swap until none helps."""
        for _ in range(3 * len(fit) if len(self._pool) else 0):
            stop_if(self._sample.cancelled)
            gains = self._net_swap_gains(fit, unit)
            index, candidate = divmod(int(gains.argmax()), len(self._pool))
            if gains[index, candidate] < 0.05 * unit:
                break
            fit = fit.put(index, self._pool.conditions[candidate])
        return fit

    def _prune(self, fit: Fit, unit: float) -> None:
        if len(self._pool) <= _POOL_SIZE or not len(fit):
            return
        additions = self._pool.addition_gains(fit) - unit * self._pool.prices
        swaps = (self._net_swap_gains(fit, unit) / (fit.removal_costs[:, None] + unit)).max(axis=0)
        ranks = np.minimum(
            np.argsort(np.argsort(-additions, kind="stable")), np.argsort(np.argsort(-swaps, kind="stable"))
        )
        self._pool.keep(np.sort(np.argsort(ranks, kind="stable")[:_POOL_SIZE]))
