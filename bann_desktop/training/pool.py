"""Candidate rules, and the exact gain of adding or swapping in each one, without a pass over the rows."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from bann_desktop.model.arrays import Bools, Floats, Ints
from bann_desktop.model.conditions import Condition
from bann_desktop.training.bitsets import Bits, overlaps, sizes
from bann_desktop.training.least_squares import Fit
from bann_desktop.training.limits import Limits
from bann_desktop.training.prices import price

BARRED = -np.inf


class Pool:
    """Each candidate's rows, count, total of the goal and price, and its overlap with each rule of the last fit seen."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._sample = limits, limits.sample
        self.conditions: list[Condition] = []
        self._offered: set[Condition] = set()
        self._avoided: list[tuple[Bits, float]] = []
        self._store = self._sample.bits([])  # Has room to spare, so that an offer does not copy the whole pool.
        self._counts, self._totals, self.prices = np.empty(0), np.empty(0), np.empty(0)
        self._rules = Fit.of(self._sample, ())
        self._covariances = np.empty((0, 0))  # [rule, candidate]
        self._alike = np.empty((0, 0), dtype=bool)

    def __len__(self) -> int:
        return len(self.conditions)

    def offer(self, conditions: Iterable[Condition]) -> None:
        fresh = []
        for condition in conditions:
            known = len(self._offered)
            self._offered.add(condition)
            if len(self._offered) > known:
                fresh.append(condition)
        if not fresh:
            return
        bits = self._sample.bits(fresh)
        counts = sizes(bits)
        admitted = self._limits.admits(bits, counts) & self._unlike_avoided(bits, counts)
        fresh, bits, counts = list(compress(fresh, admitted)), bits[admitted], counts[admitted]
        if len(self) + len(fresh) > len(self._store):
            self._store = np.resize(self._store, (2 * (len(self) + len(fresh)), bits.shape[1]))
        self._store[len(self) : len(self) + len(fresh)] = bits
        self.conditions += fresh
        self._counts = np.concatenate([self._counts, counts])
        self._totals = np.concatenate([self._totals, self._sample.totals.over(bits)])
        self.prices = np.concatenate([self.prices, [price(condition) for condition in fresh]])
        covariances, alike = self._compare(overlaps(self._rules.bits, bits), self._rules.counts, counts)
        self._covariances = np.concatenate([self._covariances, covariances], axis=1)
        self._alike = np.concatenate([self._alike, alike], axis=1)

    def avoid(self, rules: Bits, correlation: float) -> None:
        self._avoided.append((rules, correlation))
        self.keep(np.flatnonzero(self._unlike_avoided(self._store[: len(self)], self._counts)))

    def _unlike_avoided(self, bits: Bits, counts: Floats) -> Bools:
        unlike = np.ones(len(bits), dtype=bool)
        for rules, correlation in self._avoided:
            unlike &= ~self._limits.alike(overlaps(rules, bits), sizes(rules), counts, correlation).any(axis=0)
        return unlike

    def keep(self, positions: Ints) -> None:
        self.conditions = [self.conditions[position] for position in positions.tolist()]
        self._offered = set(self.conditions)
        self._store[: len(positions)] = self._store[positions]
        self._counts, self._totals = self._counts[positions], self._totals[positions]
        self.prices = self.prices[positions]
        self._covariances, self._alike = self._covariances[:, positions], self._alike[:, positions]

    def addition_gains(self, fit: Fit) -> Floats:
        """How far the loss falls when each candidate is added and all the amounts are refitted."""
        _, explained, unexplained = self._project(fit)
        gains = explained**2 / unexplained
        gains[self._alike.any(axis=0) | self._too_many_columns(fit.conditions)] = BARRED
        return gains

    def swap_gains(self, fit: Fit) -> Floats:
        """[rule, candidate]: how far the loss falls when the candidate takes the rule's place."""
        loadings, explained, unexplained = self._project(fit)
        released = loadings / fit.inverse.diagonal()[:, None]
        gains = (explained + released * fit.amounts[:, None]) ** 2
        gains /= unexplained + released * loadings
        gains -= fit.removal_costs[:, None]
        gains[self._alike.sum(axis=0) > self._alike] = BARRED  # It is like a rule other than the one that leaves.
        if self._limits.options.max_formula_columns is not None:
            for index in range(len(fit)):
                gains[index, self._too_many_columns(fit.conditions[:index] + fit.conditions[index + 1 :])] = BARRED
        return gains

    def _project(self, fit: Fit) -> tuple[Floats, Floats, Floats]:
        """Each candidate's regression on the rules, its product with the residuals, and its variance left over."""
        self._follow(fit)
        loadings = fit.inverse @ self._covariances
        variances = self._counts * (1 - self._counts / self._sample.rows)
        unexplained = np.maximum(variances - np.einsum("rc,rc->c", loadings, self._covariances), 1e-6) + fit.ridge
        return loadings, self._totals - fit.amounts @ self._covariances, unexplained

    def _follow(self, fit: Fit) -> None:
        """Count overlaps only for the rules that are new since the last fit."""
        if fit.conditions is self._rules.conditions:
            return
        old = {id(condition): index for index, condition in enumerate(self._rules.conditions)}
        covariances, alike = np.empty((len(fit), len(self))), np.empty((len(fit), len(self)), dtype=bool)
        for index, condition in enumerate(fit.conditions):
            if (was := old.get(id(condition))) is not None:
                covariances[index], alike[index] = self._covariances[was], self._alike[was]
            else:
                rule = slice(index, index + 1)
                shared = overlaps(fit.bits[rule], self._store[: len(self)])
                covariances[rule], alike[rule] = self._compare(shared, fit.counts[rule], self._counts)
        self._rules, self._covariances, self._alike = fit, covariances, alike

    def _compare(self, shared: Floats, rules: Floats, candidates: Floats) -> tuple[Floats, Bools]:
        covariances = shared - rules[:, None] * (candidates / self._sample.rows)
        return covariances, self._limits.alike(shared, rules, candidates)

    def _too_many_columns(self, rules: tuple[Condition, ...]) -> Bools:
        spare = self._limits.spare_columns(rules)
        if spare >= self._limits.options.max_columns:
            return np.zeros(len(self), dtype=bool)
        used = self._limits.columns_with(rules)
        return np.array([len(set(condition.columns) - used) > spare for condition in self.conditions], dtype=bool)
