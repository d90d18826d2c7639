"""The default method: screen the residuals, pool the candidates, and choose and swap by the gain after refitting."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from bann_desktop.model.conditions import MOST_PARTS, Condition, RuleKind, Test, Threshold, WeightedSum
from bann_desktop.training.fitting.bitsets import sizes
from bann_desktop.training.network.admission import Limits
from bann_desktop.training.network.directions import cut_along
from bann_desktop.training.network.lasso import Lasso
from bann_desktop.training.network.least_squares import LEAST_RIDGE, WORTHWHILE, Fit
from bann_desktop.training.network.search.choice import BARRED, Choice
from bann_desktop.training.network.search.neighbours import neighbours
from bann_desktop.training.network.search.pool import Pool
from bann_desktop.training.network.search.screen import Screen
from bann_desktop.training.network.search.tilts import Band
from bann_desktop.training.network.standard_form import joined

_POOL_SIZE = 400
_PRICED_ROWS = 4000  # On longer tables prices stop shrinking: a rule must still be worth reading, not just significant.
_RIDGE, _RIDGE_PER_RULE = 20.0, 6.0  # In rows, if the rules explain nothing.
_FINAL_RIDGE = 0.5  # Of that. Shrinking steadies the choice of rules more than it helps their amounts.
_ROUNDS = 4
_SHAKES = 8
_SHORT = 6  # Up to this size each rule counts for much, and the search tries harder.


class Search:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._sample = limits, limits.sample
        self._screen, self._pool = Screen(limits), Pool(limits)
        self._lasso = Lasso(self._sample, numbers=True, levels=limits.allows(RuleKind.CATEGORIES))
        self._polished: set[Condition] = set()
        self._partnered_at: dict[Hashable, int] = {}

    def ridge(self, fit: Fit) -> float:
        return _FINAL_RIDGE * _ridge(fit)

    def add(self, fit: Fit) -> Fit | None:
        fit = replace(fit, ridge=max(_ridge(fit), LEAST_RIDGE))
        if fit.loss <= WORTHWHILE * self._sample.rows:
            return None
        self._prune(fit)
        screened = self._screen.candidates(fit.residuals(), self._unit(fit), fit.conditions)
        self._pool.offer([*screened, *self._lasso_rule(fit)])
        gains = self._choice(fit).addition_gains(least=WORTHWHILE * self._sample.rows)
        return fit.put(len(fit), self._pool.conditions[gains.argmax()]) if (gains > BARRED).any() else None

    def improve(self, fit: Fit) -> Fit:
        """Pool the alternatives to each rule that is new, and swap, until the formula has no new rule."""
        first_shakes = 0 if len(fit) < 2 else _SHAKES if len(fit) <= _SHORT else _SHAKES // 3
        for shakes in (first_shakes, *[0] * (_ROUNDS - 1)):
            fresh = [index for index, rule in enumerate(fit.conditions) if rule not in self._polished]
            if not (fresh or shakes):
                break
            self._polished.update(fit.conditions)
            self._pool.offer([rule for index in fresh for rule in self._alternatives(fit, index)])
            choice = self._choice(fit).descended()
            for _ in range(shakes):
                choice = choice.shaken(self._sample.random)
            conditions = tuple(self._pool.conditions[member] for member in choice.members)
            if conditions != fit.conditions:
                fit = replace(fit, conditions=conditions, bits=self._pool.bits[list(choice.members)])
        return fit

    def _choice(self, fit: Fit) -> Choice:
        return Choice(self._pool, self._pool.offer(fit.conditions), fit.ridge, self._unit(fit))

    def _unit(self, fit: Fit) -> float:
        """What a price of one costs in loss."""
        return max(fit.loss, WORTHWHILE * self._sample.rows) / min(self._sample.rows, _PRICED_ROWS)

    def _lasso_rule(self, fit: Fit) -> Iterator[Condition]:
        """The screen finds sums of two numbers better, but not level terms or sums of three."""
        due = self._limits.options.max_columns > 2 or len(fit) < _SHORT or len(fit) % 2 == 0
        if due and self._limits.allows(RuleKind.SUM):
            residuals = fit.residuals()
            terms = self._lasso.direction(residuals, self._limits.options.max_columns)
            cut = cut_along(self._sample, terms, residuals, digits=(2,)) if terms else None
            if cut and self._limits.allows_kinds_of(cut.condition):
                yield cut.condition

    def _alternatives(self, fit: Fit, index: int) -> Iterator[Condition]:
        """Rules that might do better in this one's place."""
        self._sample.progress.check()
        rule, limits = fit.conditions[index], self._limits
        if not limits.allows_kinds_of(rule):
            return
        pull = fit.pull(index)
        nearby = neighbours(self._sample, rule, pull)
        yield from (near for near in nearby if type(near) is type(rule) or limits.allows_kinds_of(near))
        if (
            limits.allows(RuleKind.SUM)
            and isinstance(rule, Threshold | WeightedSum)
            and self._has_room_for_a_term(rule)
        ):
            yield from Band(self._sample, rule, pull).widened()
        if limits.allows(RuleKind.AND) and not isinstance(rule, WeightedSum):
            yield from self._partnered(fit, index, rule.tests)

    def _has_room_for_a_term(self, rule: Threshold | WeightedSum) -> bool:
        if isinstance(rule, Threshold):
            return self._sample.ordered[rule.column].summable
        return len(rule.terms) < self._limits.options.max_columns

    def _partnered(self, fit: Fit, index: int, tests: tuple[Test, ...]) -> Iterator[Condition]:
        """The rule's tests with one more, and with another in place of each."""
        for kept in (tests, *combinations(tests, len(tests) - 1)):
            if 0 < len(kept) < MOST_PARTS and self._is_due(joined(kept), len(fit)):
                yield from self._screen.partners(kept, fit.residuals(without=index), self._unit(fit))

    def _is_due(self, tests: Condition, size: int) -> bool:
        """Tests that cover much the same rows have much the same partners, which are sought once in two sizes."""
        likeness = tests.columns, round(20 * float(sizes(self._sample.bits([tests]))[0]) / self._sample.rows)
        if size <= self._partnered_at.get(likeness, -1) + 1:
            return False
        self._partnered_at[likeness] = size
        return True

    def _prune(self, fit: Fit) -> None:
        """Keep the candidates that come nearest to being added or swapped in."""
        if len(self._pool) <= 1.3 * _POOL_SIZE or not len(fit):
            return
        choice = self._choice(fit)
        swaps = (choice.swap_gains() / (choice.removal_costs[:, None] + self._unit(fit))).max(axis=0)
        ranks = np.minimum(*((-gains).argsort(kind="stable").argsort() for gains in (choice.addition_gains(), swaps)))
        ranks[list(choice.members)] = -1
        self._pool.keep(ranks <= np.sort(ranks)[_POOL_SIZE])


def _ridge(fit: Fit) -> float:
    """The noisier the table and the longer the formula, the more is shrunk; a perfect fit is not shrunk at all."""
    unexplained = max(0.0, fit.unshrunk_loss) / fit.sample.rows
    return (_RIDGE + _RIDGE_PER_RULE * len(fit)) * math.pow(unexplained, 1.5)
