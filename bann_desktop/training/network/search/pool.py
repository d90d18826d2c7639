"""Candidate rules, with all that least squares needs to know of them: their variances, totals and overlaps."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from bann_desktop.model.conditions import MOST_PARTS, Condition
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.fitting.bitsets import Bits, overlaps, sizes
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.search.prices import price


class BitSetPool:
    """A candidate is known by its position, which only `keep` changes."""

    def __init__(self, admission: Admission) -> None:
        self.admission, self._sample = admission, admission.sample
        self.conditions: list[Condition] = []
        self._counts, self._weights, self.totals, self.prices = (np.empty(0) for _ in range(4))
        self.variances = np.empty(0)
        self.signs = np.empty(0)  # What the limits ask of each amount; 0 if nothing.
        self.barred = np.empty(0, dtype=bool)  # May stay in a formula, but not join one.
        self._positions: dict[Condition, int] = {}
        self._store = self._sample.bits([])  # Has room to spare, so that an offer does not copy the whole pool.
        self._columns = np.empty((0, MOST_PARTS), dtype=np.intp)  # Places in the table; -1 fills the row.
        self._followed: dict[int, int] = {}  # Recent members of formulas, and their rows in the two tables below.
        self._covariances, self._alike = np.empty((0, 0)), np.empty((0, 0), dtype=bool)

    def __len__(self) -> int:
        return len(self.conditions)

    @property
    def bits(self) -> Bits:
        return self._store[: len(self)]

    def reweigh(self) -> None:
        """Catch up with a new working response."""
        self._set_weights(self._sample.weights.of(self.bits, self._counts))
        self.totals = self._sample.totals.over(self.bits)
        self._follow_only([])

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
            self._counts = np.concatenate([self._counts, counts])
            self._set_weights(np.concatenate([self._weights, self._sample.weights.of(bits, counts)]))
            self.totals = np.concatenate([self.totals, self._sample.totals.over(bits)])
            self.prices = np.concatenate([self.prices, [price(condition, self._sample) for condition in fresh]])
            signs = np.array([self.admission.sign(condition) for condition in fresh])
            self.signs = np.concatenate([self.signs, np.nan_to_num(signs)])
            self.barred = np.concatenate([self.barred, np.isnan(signs) | ~self.admission.admits(bits, counts)])
        return tuple(positions)

    def keep(self, kept: Bools) -> None:
        new_positions = (kept.cumsum() - 1).tolist()
        self._follow_only([member for member in self._followed if kept[member]])
        self._followed = {new_positions[member]: row for member, row in self._followed.items()}
        compared = kept[: self._covariances.shape[1]]
        self._covariances, self._alike = self._covariances[:, compared], self._alike[:, compared]
        self._store[: np.count_nonzero(kept)] = self.bits[kept]
        self._columns = self._columns[kept[: len(self._columns)]]
        self.conditions = list(compress(self.conditions, kept))
        self._positions = {condition: position for position, condition in enumerate(self.conditions)}
        self._counts, self.totals = self._counts[kept], self.totals[kept]
        self._set_weights(self._weights[kept])
        self.prices, self.signs, self.barred = self.prices[kept], self.signs[kept], self.barred[kept]

    def relations(self, members: Sequence[int]) -> tuple[Floats, Bools]:
        """[member, candidate]: their covariances, and which nearly repeat each other. Each is counted only once."""
        if (compared := self._covariances.shape[1]) < len(self):
            self._follow_only([member for member in members if member in self._followed])
            self._extend(list(self._followed), first=compared, axis=1)
        if unknown := [member for member in dict.fromkeys(members) if member not in self._followed]:
            self._followed |= {member: row for row, member in enumerate(unknown, len(self._followed))}
            self._extend(unknown, first=0, axis=0)
        rows = np.array([self._followed[member] for member in members], dtype=np.intp)
        return self._covariances.take(rows, axis=0), self._alike.take(rows, axis=0)

    def _set_weights(self, weights: Floats) -> None:
        self._weights, self.variances = weights, weights * (1 - weights / self._sample.rows)

    def _follow_only(self, members: list[int]) -> None:
        members = list(dict.fromkeys(members))
        rows = [self._followed[member] for member in members]
        self._followed = {member: row for row, member in enumerate(members)}
        self._covariances, self._alike = self._covariances[rows], self._alike[rows]

    def _extend(self, members: list[int], first: int, axis: int) -> None:
        """Compare these members with the candidates from `first` on, as new rows (axis 0) or columns of the tables."""
        few, many = self._store[members], self.bits[first:]
        shared = overlaps(few, many)
        by_chance = self._weights[members, None] * (self._weights[first:] / self._sample.rows)
        covariances = self._sample.weights.shared(few, many, shared) - by_chance
        alike = self.admission.alike(shared, self._counts[members], self._counts[first:])
        self._covariances = np.concatenate([self._covariances, covariances], axis=axis)
        self._alike = np.concatenate([self._alike, alike], axis=axis)

    def too_wide_for(self, members: Sequence[int]) -> Bools:
        """Which candidates would take a formula of these members past its limit of columns."""
        rules, names = [self.conditions[member] for member in members], self._sample.table.names
        if unplaced := self.conditions[len(self._columns) :]:
            places = [[names.index(name) for name in rule.columns] for rule in unplaced]
            places = [found + [-1] * (MOST_PARTS - len(found)) for found in places]
            self._columns = np.concatenate([self._columns, places])
        used = self.admission.columns_with(rules)
        is_new = np.array([*(name not in used for name in names), False])
        new_columns: Ints = is_new[self._columns].sum(axis=1)
        return new_columns > self.admission.spare_columns(rules)
