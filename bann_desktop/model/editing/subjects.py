"""What a part of a rule reads, a column or a part of a date, and where the middle of its values is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_MOST_VALUES = 20_000  # Enough to find the middle of a column.
_LEEWAY = 0.1  # The share of the rows by which a first value may be off, for the sake of being round.


@dataclass(frozen=True)
class Subject:
    column: str
    part: Part | None = None

    def kind(self, table: Table) -> Kind:
        return Kind.CATEGORY if self.part else table[self.column].kind

    def values(self, table: Table) -> Column:
        return table[self.column].part(self.part)

    def commonest(self, table: Table) -> str:
        column = self.values(table)
        return column.levels[column.level_counts().argmax()]

    def __str__(self) -> str:
        return self.column if self.part is None else f"{self.part} of {self.column}"


def subjects(table: Table) -> Iterator[Subject]:
    for column in table:
        yield Subject(column.name)
        yield from (Subject(column.name, part) for part in column.useful_parts)


def known(values: Floats) -> Floats:
    """Enough of the values that are not blank; a single 0 if all are."""
    filled = values[~np.isnan(values)]
    return filled[:: len(filled) // _MOST_VALUES + 1] if len(filled) else np.zeros(1)


def round_value(values: Floats, share: float = 0.5, *, is_date: bool = False) -> float:
    """A round value that about that share of the values are not over. Some are over it, unless all are the same."""
    filled = known(values)
    if is_date:
        return float(np.quantile(filled, share) // DAY * DAY)
    leeway = min(_LEEWAY, share, 1 - share)
    low, high = np.quantile(filled, [share - leeway, share + leeway], method="lower")
    if low == filled.max() > filled.min():
        low = filled[filled < low].max()
    return shortest_between(low, high)
