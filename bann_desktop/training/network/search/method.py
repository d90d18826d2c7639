"""The default method: screen the residuals, pool the candidates, and choose and swap by the gain after refitting."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from bann_desktop.model.conditions import MOST_PARTS, Condition, RuleKind, Test
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.fitting.bitsets import sizes
from bann_desktop.training.fitting.objective import ridge_rows
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.directions import cut_along
from bann_desktop.training.network.lasso import Lasso
from bann_desktop.training.network.least_squares import LEAST_RIDGE, WORTHWHILE, SampleFit
from bann_desktop.training.network.search.choice import BARRED, Lineup
from bann_desktop.training.network.search.neighbours import neighbours, tests_of, with_another_term
from bann_desktop.training.network.search.pool import BitSetPool
from bann_desktop.training.network.search.screen import ConditionScreen
from bann_desktop.training.network.standard_form import cuts_of_order, joined

_POOL_SIZE, _CROWDED_SIZE = 400, 520  # The pool is cut back to the first when it passes the second.
_PRICED_ROWS = 4000  # On longer tables prices stop shrinking: a rule must still be worth reading, not just significant.
_STEADYING = 2  # Times the fitter's ridge. Shrinking steadies the choice of rules more than it helps their amounts.
_ADDITIONS = 3  # Offered for one size, in case the best on the sample does not help on all the rows.
_ROUNDS = 4
_SHAKES = 8
_SHORT = 6  # Up to this size each rule counts for much, and the search tries harder.


class Search:
    def __init__(self, admission: Admission) -> None:
        self._admission, self._sample = admission, admission.sample
        self._screen, self._pool = ConditionScreen(admission), BitSetPool(admission)
        self._lasso = Lasso(self._sample, numbers=True, levels=admission.allows(RuleKind.CATEGORIES))
        self._polished: set[Condition] = set()
        self._partnered_at: dict[Hashable, int] = {}
        self._response = self._sample.response
        orders = admission.knowledge.orders.items() if admission.allows(RuleKind.CATEGORIES) else ()
        usable = self._sample.usable
        self._ordered_cuts = [cut for name, order in orders if name in usable for cut in cuts_of_order(name, order)]

    def additions(self, fit: SampleFit) -> Iterator[SampleFit]:
        if self._response is not self._sample.response:
            self._response = self._sample.response
            self._pool.reweigh()
            self._screen.reweigh()
        unexplained = fit.unshrunk_loss / self._sample.rows
        fit = replace(fit, ridge=max(_STEADYING * ridge_rows(len(fit), unexplained), LEAST_RIDGE))
        if fit.loss <= WORTHWHILE * self._sample.rows:
            return
        self._prune(fit)
        screened = self._screen.candidates(fit.residuals(), self._loss_per_price(fit), fit.conditions)
        self._pool.offer([*screened, *self._lasso_rule(fit), *self._ordered_cuts])
        gains = self._choice(fit).addition_gains(least=WORTHWHILE * self._sample.rows)
        best_first = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > BARRED)]
        longer = (fit.put(len(fit), self._pool.conditions[candidate]) for candidate in best_first)
        yield from islice((one for one in longer if self._admission.admits_change(fit, one)), _ADDITIONS)

    def improve(self, fit: SampleFit) -> SampleFit:
        """Pool the alternatives to each rule that is new, and swap, until the formula has no new rule."""
        shakes = _shakes(len(fit))
        for _ in range(_ROUNDS):
            fresh = [index for index, rule in enumerate(fit.conditions) if rule not in self._polished]
            if not (fresh or shakes):
                break
            self._polished.update(fit.conditions)
            self._pool.offer([rule for index in fresh for rule in self._alternatives(fit, index)])
            members = self._choice(fit).improved(shakes, self._sample.random)
            shakes = 0  # Only the first round is shaken.
            conditions = tuple(self._pool.conditions[member] for member in members)
            if conditions != fit.conditions:
                fit = replace(fit, conditions=conditions, bits=self._pool.bits[list(members)])
        return fit

    def _choice(self, fit: SampleFit) -> Lineup:
        return Lineup(self._pool, self._pool.offer(fit.conditions), fit.ridge, self._loss_per_price(fit))

    def _loss_per_price(self, fit: SampleFit) -> float:
        """Prices are counted in residual variances."""
        return max(fit.loss, WORTHWHILE * self._sample.rows) / min(self._sample.telling_rows, _PRICED_ROWS)

    def _lasso_rule(self, fit: SampleFit) -> Iterator[Condition]:
        """The screen finds sums of two numbers better, but not level terms or sums of three."""
        due = self._admission.options.max_columns > 2 or len(fit) < _SHORT or len(fit) % 2 == 0
        if due and self._admission.allows(RuleKind.SUM):
            residuals = fit.residuals()
            terms = self._lasso.direction(residuals, self._admission.options.max_columns)
            cut = cut_along(self._sample, terms, residuals, digits=(2,)) if terms else None
            if cut and self._admission.allows_kinds_of(cut.condition):
                yield cut.condition

    def _alternatives(self, fit: SampleFit, index: int) -> Iterator[Condition]:
        """Rules that might do better in this one's place."""
        self._sample.progress.check()
        rule, admission = fit.conditions[index], self._admission
        if not admission.allows_kinds_of(rule):
            return
        inside_gains = fit.inside_gains(index)
        nearby = neighbours(self._sample, rule, inside_gains)
        yield from (near for near in nearby if near.kind is rule.kind or admission.allows_kinds_of(near))
        if admission.allows(RuleKind.SUM) and len(rule.parts) < admission.options.max_columns:
            yield from with_another_term(self._sample, rule, inside_gains)
        if admission.allows(RuleKind.AND) and (tests := tests_of(rule)):
            yield from self._partnered(fit, index, tests)

    def _partnered(self, fit: SampleFit, index: int, tests: tuple[Test, ...]) -> Iterator[Condition]:
        """The rule's tests with one more, and with another in place of each."""
        for kept in (tests, *combinations(tests, len(tests) - 1)):
            if 0 < len(kept) < MOST_PARTS and self._is_due(joined(kept), len(fit)):
                yield from self._screen.partners(kept, fit.residuals(without=index), self._loss_per_price(fit))

    def _is_due(self, tests: Condition, size: int) -> bool:
        """Tests that cover much the same rows have much the same partners, which are sought once in two sizes."""
        twentieths = round(20 * float(sizes(self._sample.bits([tests]))[0]) / self._sample.rows)
        likeness = tests.columns, twentieths
        if size <= self._partnered_at.get(likeness, -1) + 1:
            return False
        self._partnered_at[likeness] = size
        return True

    def _prune(self, fit: SampleFit) -> None:
        """Keep the candidates that come nearest to being added or swapped in."""
        if len(self._pool) <= _CROWDED_SIZE or not len(fit):
            return
        choice = self._choice(fit)
        # A swap is measured against what the member is worth, so that each member keeps some understudies.
        worth = choice.removal_costs[:, None] + self._loss_per_price(fit)
        ranks = np.minimum(_ranks(choice.addition_gains()), _ranks((choice.swap_gains / worth).max(axis=0)))
        ranks[list(choice.members)] = -1
        self._pool.keep(ranks <= np.sort(ranks)[_POOL_SIZE])


def _shakes(size: int) -> int:
    if size < 2:
        return 0
    return _SHAKES if size <= _SHORT else _SHAKES // 3


def _ranks(gains: Floats) -> Ints:
    """The best is 0."""
    return (-gains).argsort(kind="stable").argsort()
