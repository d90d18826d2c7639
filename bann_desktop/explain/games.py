"""A condition as a game whose players are its columns.

A coalition's worth, for a row, is how often the condition holds when the coalition's columns come from that row and
the others from a background row. Coalitions are bit sets: bit `i` stands for `condition.columns[i]`.
"""

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from bann_desktop.explain.ranks import Ranks, Rows, shaved_total
from bann_desktop.model.conditions import AllOf, Condition, Term, Test, WeightedSum
from bann_desktop.support.arrays import Floats, Ints


class PatternGame:
    """One test, or several joined by `and`. All that matters of a row is its pattern: the set of columns that pass."""

    def __init__(self, condition: Test | AllOf, background: Rows) -> None:
        self._tests = condition.tests
        self._columns = condition.columns
        self._everyone = 2 ** len(self._columns) - 1
        patterns, seen = np.arange(self._everyone + 1), self._patterns(background)
        self._worths: list[Floats] = []  # By coalition, then pattern.
        for coalition in range(self._everyone + 1):
            others = self._everyone ^ coalition
            passing = np.count_nonzero(seen & others == others) / len(seen)
            self._worths.append((patterns & coalition == coalition) * passing)
        self.share = float(self._worths[0][0])
        self._values = list(_shapley_values(self._worths))

    def worth(self, coalition: int, rows: Rows) -> Floats:
        return self._worths[coalition].take(self._patterns(rows))

    def values(self, rows: Rows, amount: float) -> Iterator[Floats]:
        patterns = self._patterns(rows).astype(np.intp)
        return ((amount * by_pattern).take(patterns) for by_pattern in self._values)

    def _patterns(self, rows: Rows) -> Ints:
        failing = np.zeros(rows.table.rows, dtype=np.uint8)
        for test in self._tests:
            failing |= (~test.holds(rows.table)).view(np.uint8) * np.uint8(1 << self._columns.index(test.column))
        return failing ^ np.uint8(self._everyone)


class SumGame:
    """A weighted sum. A coalition's terms leave a gap to the bar; its worth is that gap's rank in the background."""

    def __init__(self, condition: WeightedSum, background: Rows) -> None:
        self._condition = condition
        self._everyone = 2 ** len(condition.columns) - 1
        self._background_rows = background.table.rows
        self._ranks = {
            coalition: Ranks.of(self._terms(self._everyone ^ coalition), background)
            for coalition in range(1, self._everyone)
        }
        self.share = np.count_nonzero(condition.holds(background.table)) / self._background_rows

    def worth(self, coalition: int, rows: Rows) -> Floats:
        if coalition == 0:
            return np.broadcast_to(self.share, rows.table.rows)
        if coalition == self._everyone:
            return self._condition.holds(rows.table).astype(np.float64)
        # Each different value is looked up once, and in order, which is several times faster on a long table.
        terms = self._terms(coalition)
        if coalition.bit_count() == 1:
            distinct, positions = rows.distinct(terms[0].column)
            totals = shaved_total(terms, distinct)
        else:
            totals, positions = np.unique(shaved_total(terms, rows.table), return_inverse=True)
        counts = self._ranks[coalition].count(self._condition.bar - totals, self._condition.above)
        return (counts / self._background_rows).take(positions)

    def values(self, rows: Rows, amount: float) -> Iterator[Floats]:
        worths = [self.worth(coalition, rows) for coalition in range(self._everyone + 1)]
        return _shapley_values(worths, amount)

    def _terms(self, coalition: int) -> list[Term]:
        columns = self._condition.columns
        return [term for term in self._condition.terms if coalition >> columns.index(term.column) & 1]


Game = PatternGame | SumGame


def game_of(condition: Condition, background: Rows) -> Game:
    return SumGame(condition, background) if isinstance(condition, WeightedSum) else PatternGame(condition, background)


def _shapley_values(worths: Sequence[Floats], amount: float = 1.0) -> Iterator[Floats]:
    """Each player's value, given the worth of every coalition."""
    players = len(worths).bit_length() - 1
    for player in (1 << index for index in range(players)):
        value = np.zeros(len(worths[-1]))
        for coalition in range(len(worths)):
            if not coalition & player:
                gain = worths[coalition | player] - worths[coalition]
                gain *= amount / (players * comb(players - 1, coalition.bit_count()))
                value += gain
        yield value
