"""Candidate rules, with all that least squares needs to know of them: their sizes, totals and overlaps."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from bann_desktop.model.arrays import Bools, Floats, Ints
from bann_desktop.model.conditions import MOST_PARTS, Condition
from bann_desktop.training.bitsets import Bits, overlaps, sizes
from bann_desktop.training.limits import Limits
from bann_desktop.training.prices import price


class Pool:
    """A candidate is known by its position, which only `keep` changes."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self._sample = limits, limits.sample
        self.conditions: list[Condition] = []
        self.counts, self.totals, self.prices = np.empty(0), np.empty(0), np.empty(0)
        self.barred = np.empty(0, dtype=bool)  # May stay in a formula, but not join one.
        self._positions: dict[Condition, int] = {}
        self._store = self._sample.bits([])  # Has room to spare, so that an offer does not copy the whole pool.
        self._columns = np.empty((0, MOST_PARTS), dtype=np.intp)  # Places in the table; -1 fills the row.
        self._relations: dict[int, tuple[Floats, Bools]] = {}
        self._related = 0  # How many candidates those cover.

    def __len__(self) -> int:
        return len(self.conditions)

    @property
    def bits(self) -> Bits:
        return self._store[: len(self)]

    def offer(self, conditions: Iterable[Condition]) -> tuple[int, ...]:
        """The positions of these conditions, once the new ones have been added."""
        first, positions = len(self), []
        for condition in conditions:
            positions.append(self._positions.setdefault(condition, len(self.conditions)))
            if positions[-1] == len(self.conditions):
                self.conditions.append(condition)
        if fresh := self.conditions[first:]:
            bits = self._sample.bits(fresh)
            if len(self) > len(self._store):
                self._store, old = np.empty((2 * len(self), bits.shape[1]), bits.dtype), self._store
                self._store[:first] = old[:first]
            self._store[first : len(self)] = bits
            counts = sizes(bits)
            self.counts = np.concatenate([self.counts, counts])
            self.totals = np.concatenate([self.totals, self._sample.totals.over(bits)])
            self.prices = np.concatenate([self.prices, [price(condition, self._sample) for condition in fresh]])
            self.barred = np.concatenate([self.barred, ~self.limits.admits(bits, counts)])
        return tuple(positions)

    def keep(self, kept: Bools) -> None:
        moved = (kept.cumsum() - 1).tolist()
        self._relations = {
            moved[member]: (covariances[kept[: self._related]], alike[kept[: self._related]])
            for member, (covariances, alike) in self._relations.items()
            if kept[member]
        }
        self._related = int(kept[: self._related].sum())
        self._store[: moved[-1] + 1] = self.bits[kept]
        self._columns = self._columns[kept[: len(self._columns)]]
        self.conditions = list(compress(self.conditions, kept))
        self._positions = {condition: position for position, condition in enumerate(self.conditions)}
        self.counts, self.totals = self.counts[kept], self.totals[kept]
        self.prices, self.barred = self.prices[kept], self.barred[kept]

    def relations(self, members: Sequence[int]) -> tuple[Floats, Bools]:
        """[member, candidate]: their covariances, and which nearly repeat each other. Each is counted only once."""
        if self._related < len(self):
            known = [member for member in members if member in self._relations]
            self._relations = {
                member: (
                    np.append(self._relations[member][0], covariances),
                    np.append(self._relations[member][1], alike),
                )
                for member, covariances, alike in zip(known, *self._compare(known, self._related), strict=True)
            }
            self._related = len(self)
        if unknown := [member for member in members if member not in self._relations]:
            self._relations.update(zip(unknown, zip(*self._compare(unknown, 0), strict=True), strict=True))
        shape = len(members), len(self)
        return (
            np.array([self._relations[member][0] for member in members]).reshape(shape),
            np.array([self._relations[member][1] for member in members], dtype=bool).reshape(shape),
        )

    def _compare(self, members: list[int], first: int) -> tuple[Floats, Bools]:
        shared = overlaps(self._store[members], self.bits[first:])
        few, many = self.counts[members], self.counts[first:]
        return shared - few[:, None] * (many / self._sample.rows), self.limits.alike(shared, few, many)

    def too_wide_for(self, members: Sequence[int]) -> Bools:
        """Which candidates would take a formula of these members past its limit of columns."""
        rules, names = [self.conditions[member] for member in members], self._sample.table.names
        if unplaced := self.conditions[len(self._columns) :]:
            places = [[*map(names.index, rule.columns), -1, -1][:MOST_PARTS] for rule in unplaced]
            self._columns = np.concatenate([self._columns, places])
        used = self.limits.columns_with(rules)
        is_new = np.array([*(name not in used for name in names), False])
        new_columns: Ints = is_new[self._columns].sum(axis=1)
        return new_columns > self.limits.spare_columns(rules)
