"""Choosing from the pool: the exact gain of adding or swapping in each candidate, without a pass over the rows."""

from functools import cached_property

import numpy as np

from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.search.pool import BitSetPool

BARRED = -np.inf
_NEGLIGIBLE = 0.5  # As a price: enough to drop a digit, but not to chase noise.


class Lineup:
    """Some of the pool's candidates, with their ridge-regression amounts. It is valid until the pool changes.

    `cost` is the loss plus the members' prices, which `loss_per_price` turns into loss.
    """

    def __init__(self, pool: BitSetPool, members: tuple[int, ...], ridge: float, loss_per_price: float) -> None:
        self.pool, self.members, self._ridge, self._loss_per_price = pool, members, ridge, loss_per_price
        sample, places = pool.admission.sample, np.array(members, dtype=np.intp)
        sample.progress.check()
        covariances, self._alike = pool.relations(members)
        self._gram, totals = covariances.take(places, axis=1), pool.totals[places]
        self._gram.flat[:: len(members) + 1] += ridge
        inverse = np.linalg.inv(self._gram)
        self._amounts, self._diagonal = inverse @ totals, inverse.diagonal()
        self._paid = loss_per_price * pool.prices[places]
        self.cost = float(sample.squares - self._amounts @ totals + self._paid.sum())
        # Each candidate's regression on the members, its product with the residuals, and its variance left over.
        self._loadings = inverse @ covariances
        self._explained = pool.totals - self._amounts @ covariances
        spanned = np.einsum("mc,mc->c", self._loadings, covariances)
        self._unexplained = np.maximum(pool.variances - spanned, 1e-6) + ridge
        self._met: dict[tuple[int, ...], Lineup] = {}
        self._has_directions = bool(pool.admission.knowledge.directions)
        self._wrong_signs = np.count_nonzero(pool.signs[places] * self._amounts < 0) if self._has_directions else 0
        self._has_column_limit = pool.admission.options.max_formula_columns is not None

    def _of(self, members: tuple[int, ...]) -> "Lineup":
        """Another choice under the same terms. The shakes of a short formula often meet the same ones again."""
        if members not in self._met:
            self._met[members] = Lineup(self.pool, members, self._ridge, self._loss_per_price)
            self._met[members]._met = self._met
        return self._met[members]

    @property
    def removal_costs(self) -> Floats:
        """How far the loss rises when each member is taken out and the others refitted."""
        costs: Floats = self._amounts**2 / self._diagonal
        return costs

    def addition_gains(self, least: float = 0) -> Floats:
        """How far the cost falls when each candidate is added. It must lower the loss by more than `least`."""
        gains = self._explained**2 / self._unexplained
        barred = self.pool.barred | self._alike.any(axis=0) | (gains <= least)
        if self._has_directions:
            barred |= self.pool.signs * self._explained < 0
        if self._has_column_limit:
            barred |= self.pool.too_wide_for(self.members)
        return np.where(barred, BARRED, gains - self._loss_per_price * self.pool.prices)

    @cached_property
    def swap_gains(self) -> Floats:
        """[member, candidate]: how far the cost falls when the candidate takes the member's place."""
        # Without the member, a candidate regains what the member accounted for of its product and of its variance.
        regained = self._loadings / self._diagonal[:, None]
        explained = self._explained + regained * self._amounts[:, None]
        gains: Floats = explained**2 / (self._unexplained + regained * self._loadings)
        gains -= (self.removal_costs - self._paid)[:, None]
        gains -= np.where(self.pool.barred, np.inf, self._loss_per_price * self.pool.prices)
        is_like_one_that_stays = self._alike.sum(axis=0, dtype=np.uint8) > self._alike
        gains[is_like_one_that_stays] = BARRED
        if self._has_directions:
            gains[self.pool.signs * explained < 0] = BARRED
        for place in range(len(self.members) if self._has_column_limit else 0):
            gains[place, self.pool.too_wide_for(self.members[:place] + self.members[place + 1 :])] = BARRED
        return gains

    def improved(self, shakes: int, random: np.random.Generator) -> tuple[int, ...]:
        """The members after a descent and so many shakes."""
        choice = self._descended()
        for _ in range(shakes):
            choice = choice._shaken(random)
        self._met.clear()  # They refer to each other, and would otherwise wait for the cycle collector.
        return choice.members

    def _descended(self, settled: "Lineup | None" = None) -> "Lineup":
        """Take the best swap until none helps, or until it leads back to a choice that is known to be `settled`."""
        choice, gains = self, self.swap_gains
        for _ in range(3 * len(self.members)):
            place, candidate = divmod(int(gains.argmax()), len(self.pool))
            if gains[place, candidate] < _NEGLIGIBLE * self._loss_per_price:
                break
            members = (*choice.members[:place], candidate, *choice.members[place + 1 :])
            if settled and set(members) == set(settled.members):
                return settled
            swapped = self._of(members)
            if swapped._wrong_signs > choice._wrong_signs:
                gains[place, candidate] = BARRED
            else:
                choice, gains = swapped, swapped.swap_gains
        return choice

    def _shaken(self, random: np.random.Generator) -> "Lineup":
        """Drop a few related members, refill their places from a random start and descend; the better of the two.

        This escapes formulas that no single swap improves.
        """
        size = len(self.members)
        closeness_to_one = np.abs(self._gram[random.integers(size)]) / np.sqrt(self._gram.diagonal())
        closest_first = np.argsort(-closeness_to_one * random.random(size))
        dropped = random.integers(2, 4)
        staying = np.sort(closest_first[dropped:])
        choice = self._of(tuple(self.members[place] for place in staying))
        luck = random.random(len(self.pool)) + 1e-9
        luck[list(self.members)] = 1e-9
        while len(choice.members) < size:
            gains = choice.addition_gains()
            if len(choice.members) == len(staying):  # The first refill is by luck, with no regard to price.
                gains = (gains + self._loss_per_price * self.pool.prices) * luck
            if gains.max() == BARRED:
                return self
            choice = self._of((*choice.members, int(gains.argmax())))
        choice = choice._descended(settled=self)
        is_cheaper = choice.cost < self.cost - _NEGLIGIBLE * self._loss_per_price
        return choice if is_cheaper and choice._wrong_signs <= self._wrong_signs else self
