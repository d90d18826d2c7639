"""How much of the background would carry a weighted sum over its bar: a rank, so no loop over pairs of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bann_desktop.model.conditions import TIE_MARGIN, Term
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Ranks:
    """Some number of each background row, in order. `below[i]` is the share of the rows that come before `i`."""

    ascending: Floats
    below: Floats  # One longer than `ascending`.
    known: float  # The share of the rows in which the number is not blank.

    def share(self, needed: Floats, above: bool, weight: float | None) -> Floats:
        """The share of the rows that give more than `needed` (`above`), or at most that. A blank does neither.

        With a `weight`, the numbers are a column as it stands, which the weight has yet to multiply. Moving terms
        across the comparison changes only the last bits, which the tie margin keeps clear of any tie.
        """
        if weight is None:
            at_most = self.below.take(np.searchsorted(self.ascending, needed, "right"))
        else:
            with np.errstate(over="ignore"):  # Infinity ranks last, as it should.
                limit = (needed + TIE_MARGIN * np.abs(needed)) / weight
            if weight > 0:
                at_most = self.below.take(np.searchsorted(self.ascending, limit, "right"))
            else:
                at_most = self.known - self.below.take(np.searchsorted(self.ascending, limit, "left"))
        shares = self.known - at_most if above else at_most
        shares[np.isnan(needed)] = 0
        return shares


class SortedRows:
    """A table and how much each row counts, with the sorting that its rules can share done at most once per column."""

    def __init__(self, table: Table, weights: Floats | None = None) -> None:
        self.table = table
        self.shares = None if weights is None else weights / weights.sum()
        self._ranks: dict[str, Ranks] = {}
        self._distinct: dict[str, tuple[Table, Ints]] = {}

    def mean(self, values: Floats | Bools) -> float:
        if self.shares is not None:
            return float(self.shares @ values)
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum()) / len(values)

    def ranks(self, terms: Sequence[Term]) -> Ranks:
        """Ranks what the terms come to. A lone term ranks its column, once for every rule that weighs it."""
        if lone_weight(terms) is None:
            return self.ranks_of(shaved_total(terms, self.table))
        name = terms[0].column
        if name not in self._ranks:
            self._ranks[name] = self.ranks_of(self.table[name].values)
        return self._ranks[name]

    def distinct(self, name: str) -> tuple[Table, Ints]:
        """A column's different values in order, as a table, and each row's position among them."""
        if name not in self._distinct:
            column = self.table[name]
            values, positions = np.unique(column.data, return_inverse=True)
            self._distinct[name] = Table.of(Column(name, column.kind, values, column.levels)), positions
        return self._distinct[name]

    def ranks_of(self, values: Floats) -> Ranks:
        if self.shares is None:
            ordered, below = np.sort(values), self._even_shares
        else:
            order = np.argsort(values)
            ordered, below = values[order], np.append(0, self.shares[order].cumsum())
        count = int(np.searchsorted(ordered, np.nan))  # Blanks sort last.
        return Ranks(ordered[:count], below[: count + 1], float(below[count]))

    @cached_property
    def _even_shares(self) -> Floats:
        return np.arange(self.table.rows + 1) / self.table.rows


def lone_weight(terms: Sequence[Term]) -> float | None:
    """The weight, if these terms are just one multiple of a column of numbers."""
    first = terms[0]
    return first.weight if len(terms) == 1 and first.level is None and first.weight else None


def shaved_total(terms: Sequence[Term], table: Table) -> Floats:
    total = terms[0].shaved(table)
    for term in terms[1:]:
        total += term.shaved(table)
    return total
