"""Choosing from the pool: the exact gain of adding or swapping in each candidate, without a pass over the rows."""

import numpy as np

from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.search.pool import Pool

BARRED = -np.inf
_NEGLIGIBLE = 0.5  # Of a price of one: enough to drop a digit, but not to chase noise.


class Choice:
    """Some of the pool's candidates, with their ridge-regression amounts. It is valid until the pool changes.

    `cost` is the loss plus the members' prices, each price of one counting as `unit`.
    """

    def __init__(self, pool: Pool, members: tuple[int, ...], ridge: float, unit: float) -> None:
        self.pool, self.members, self._ridge, self._unit = pool, members, ridge, unit
        sample, places = pool.limits.sample, np.array(members, dtype=np.intp)
        sample.progress.check()
        covariances, self._alike = pool.relations(members)
        self._gram, totals = covariances.take(places, axis=1), pool.totals[places]
        self._gram.flat[:: len(members) + 1] += ridge
        inverse = np.linalg.inv(self._gram)
        self._amounts, self._diagonal = inverse @ totals, inverse.diagonal()
        self._paid = unit * pool.prices[places]
        self.cost = float(sample.squares - self._amounts @ totals + self._paid.sum())
        # Each candidate's regression on the members, its product with the residuals, and its variance left over.
        self._loadings = inverse @ covariances
        self._explained = pool.totals - self._amounts @ covariances
        spanned = np.einsum("mc,mc->c", self._loadings, covariances)
        self._unexplained = np.maximum(pool.variances - spanned, 1e-6) + ridge
        self._limited = pool.limits.options.max_formula_columns is not None

    def of(self, members: tuple[int, ...]) -> "Choice":
        return Choice(self.pool, members, self._ridge, self._unit)

    @property
    def removal_costs(self) -> Floats:
        """How far the loss rises when each member is taken out and the others refitted."""
        costs: Floats = self._amounts**2 / self._diagonal
        return costs

    def addition_gains(self, least: float = 0) -> Floats:
        """How far the cost falls when each candidate is added. It must lower the loss by more than `least`."""
        gains = self._explained**2 / self._unexplained
        barred = self.pool.barred | self._alike.any(axis=0) | (gains <= least)
        if self._limited:
            barred |= self.pool.too_wide_for(self.members)
        return np.where(barred, BARRED, gains - self._unit * self.pool.prices)

    def swap_gains(self) -> Floats:
        """[member, candidate]: how far the cost falls when the candidate takes the member's place."""
        released = self._loadings / self._diagonal[:, None]
        gains: Floats = (self._explained + released * self._amounts[:, None]) ** 2
        gains /= self._unexplained + released * self._loadings
        gains -= (self.removal_costs - self._paid)[:, None]
        gains -= np.where(self.pool.barred, np.inf, self._unit * self.pool.prices)
        gains[self._alike.sum(axis=0, dtype=np.uint8) > self._alike] = BARRED  # It is like a member that stays.
        for place in range(len(self.members) if self._limited else 0):
            gains[place, self.pool.too_wide_for(self.members[:place] + self.members[place + 1 :])] = BARRED
        return gains

    def descended(self) -> "Choice":
        """Take the best swap until none helps."""
        choice = self
        for _ in range(3 * len(self.members)):
            gains = choice.swap_gains()
            place, candidate = divmod(int(gains.argmax()), len(self.pool))
            if gains[place, candidate] < _NEGLIGIBLE * self._unit:
                break
            choice = self.of((*choice.members[:place], candidate, *choice.members[place + 1 :]))
        return choice

    def shaken(self, random: np.random.Generator) -> "Choice":
        """Drop a few related members, refill their places from a random start and descend; the better of the two.

        This escapes formulas that no single swap improves.
        """
        size = len(self.members)
        related = np.abs(self._gram[random.integers(size)]) * random.random(size) / np.sqrt(self._gram.diagonal())
        staying = np.sort(np.argsort(-related)[random.integers(2, 4) :])
        choice = self.of(tuple(self.members[place] for place in staying))
        luck = random.random(len(self.pool)) + 1e-9
        luck[list(self.members)] = 1e-9
        while len(choice.members) < size:
            gains = choice.addition_gains()
            if len(choice.members) == len(staying):
                gains = (gains + self._unit * self.pool.prices) * luck
            if gains.max() == BARRED:
                return self
            choice = self.of((*choice.members, int(gains.argmax())))
        choice = choice.descended()
        return choice if choice.cost < self.cost - _NEGLIGIBLE * self._unit else self
