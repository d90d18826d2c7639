"""The rows on which rules are chosen: all the fit rows, or a seeded sample of a long table's."""

from collections.abc import Collection, Sequence
from functools import lru_cache, reduce

import numpy as np

from bann_desktop.model.conditions import TIE_MARGIN, AllOf, Condition, Term, WeightedSum
from bann_desktop.model.dates import CALENDAR_PARTS, Part
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import Progress
from bann_desktop.training.fitting.bitsets import Bits, Totals, pack, stack, unpack
from bann_desktop.training.network.inputs import Levelled, Ordered

MOST_ROWS = 16_384


def fewest_rows(rows: int) -> int:
    """How many of this many rows must lie on each side of a rule."""
    return max(1, min(rows // 5, max(10, min(rows // 200, 30))))


class Sample:
    """The sampled rows' inputs, their goal (centred and scaled), and where any condition holds among them."""

    def __init__(
        self, table: Table, goal: Floats, fit: Ints, usable: Collection[str], seed: int, progress: Progress
    ) -> None:
        self.usable, self.progress = frozenset(usable), progress
        self.random = np.random.default_rng(seed)
        picked = self.random.choice(
            fit, min(len(fit), MOST_ROWS), replace=False
        )  # Shuffled, so the first few are a sample too.
        self.rows = len(picked)
        self.fewest_rows = fewest_rows(self.rows)
        centred = goal[picked] - goal[picked].mean()
        self.goal: Floats = centred / (centred.std() or 1)
        self.squares = float(self.goal @ self.goal)
        self.totals = Totals(self.goal)
        self.ordered: dict[str, Ordered] = {}
        self.levelled: dict[tuple[str, Part | None], Levelled] = {}
        columns = []
        # In order of name, so that the order of the table's columns never breaks a tie.
        for name in sorted(table.names):
            progress.check()
            columns.append(table[name].take(picked))
            if name in self.usable:
                self._add_inputs(columns[-1])
        self.table = Table(tuple(columns), self.rows)
        self._rows = _RowSets(self.table)
        self.sums = self._rows.sums

    def _add_inputs(self, column: Column) -> None:
        if column.kind is not Kind.CATEGORY:
            self.ordered[column.name] = Ordered(column)
        parts = {Kind.NUMBER: (), Kind.CATEGORY: (None,), Kind.DATE: CALENDAR_PARTS}[column.kind]
        for part in parts:
            self.levelled[column.name, part] = Levelled(column, part, max(1, self.fewest_rows // 2))

    def bits(self, conditions: Sequence[Condition]) -> Bits:
        return stack([self._rows.of(condition) for condition in conditions], self.rows)

    def sum_noise(self, terms: Sequence[Term]) -> float:
        """How far these terms' sums may be from what they are on paper."""
        sizes = [abs(term.weight) * (1 if term.level else self.ordered[term.column].magnitude) for term in terms]
        return 10 * TIE_MARGIN * sum(sizes)

    def holds(self, condition: Condition) -> Bools:
        return unpack(self._rows.of(condition), self.rows)


class _RowSets:
    """`Condition.holds`, remembering the tests and terms that many candidates share."""

    def __init__(self, table: Table) -> None:
        @lru_cache(maxsize=64)
        def shaved(term: Term) -> Floats:
            return term.shaved(table)

        @lru_cache(maxsize=64)
        def total(terms: tuple[Term, ...]) -> Floats:
            return reduce(np.add, map(shaved, terms))

        self.sums = total
        self._test = lru_cache(maxsize=4096)(lambda test: pack(test.holds(table)))

    def of(self, condition: Condition) -> Bits:
        if isinstance(condition, AllOf):
            return reduce(np.bitwise_and, map(self._test, condition.tests))
        if isinstance(condition, WeightedSum):
            total = self.sums(condition.terms)
            return pack(total > condition.bar if condition.above else total <= condition.bar)
        return self._test(condition)
