"""How many background rows would carry a weighted sum over its bar: a rank, so no loop over pairs of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.conditions import TIE_MARGIN, Term
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints


class Rows:
    """A table, with the sorting that its rules can share done at most once per column."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._ascending: dict[str, Floats] = {}
        self._distinct: dict[str, tuple[Table, Ints]] = {}

    def ascending(self, name: str) -> Floats:
        """A column's numbers in order, without its blanks."""
        if name not in self._ascending:
            self._ascending[name] = _ascending(self.table[name].values)
        return self._ascending[name]

    def distinct(self, name: str) -> tuple[Table, Ints]:
        """A column's different values in order, as a table, and each row's position among them."""
        if name not in self._distinct:
            column = self.table[name]
            values, positions = np.unique(column.data, return_inverse=True)
            self._distinct[name] = Table.of(Column(name, column.kind, values, column.levels)), positions
        return self._distinct[name]


@dataclass(frozen=True, eq=False)
class Ranks:
    """What some terms of a sum come to in each background row, in order.

    With a `weight`, `ascending` is a column as it stands, shared by every rule that weighs that column.
    """

    ascending: Floats
    weight: float | None = None

    @classmethod
    def of(cls, terms: Sequence[Term], background: Rows) -> "Ranks":
        first = terms[0]
        if len(terms) == 1 and first.level is None and first.weight:
            return cls(background.ascending(first.column), first.weight)
        return cls(_ascending(shaved_total(terms, background.table)))

    def count(self, needed: Floats, above: bool) -> Ints:
        """How many rows give more than `needed` (`above`), or at most that. A blank, on either side, does neither.

        Moving terms across the comparison changes only the last bits, which the tie margin keeps clear of any tie.
        """
        known = len(self.ascending)
        if self.weight is None:
            at_most = np.searchsorted(self.ascending, needed, "right")
        else:
            with np.errstate(over="ignore"):  # Infinity ranks last, as it should.
                limit = (needed + TIE_MARGIN * np.abs(needed)) / self.weight
            if self.weight > 0:
                at_most = np.searchsorted(self.ascending, limit, "right")
            else:
                at_most = known - np.searchsorted(self.ascending, limit, "left")
        counts = known - at_most if above else at_most
        counts[np.isnan(needed)] = 0
        return counts


def shaved_total(terms: Sequence[Term], table: Table) -> Floats:
    total = terms[0].shaved(table)
    for term in terms[1:]:
        total += term.shaved(table)
    return total


def _ascending(values: Floats) -> Floats:
    ordered = np.sort(values)  # Blanks sort last.
    return ordered[: np.searchsorted(ordered, np.nan)]
