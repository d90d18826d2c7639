"""What a part of a rule reads: a column, or the month, weekday or hour of a date."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.dates import Part
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind, Table

MOST_OFFERED = 500  # A pick-list holds at most this many categories.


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
    """Everything in the table that a rule could read."""
    for column in table:
        yield Subject(column.name)
        yield from (Subject(column.name, part) for part in column.useful_parts)


def commonest_levels(categories: Column, wanted: str = "") -> dict[str, int]:
    """The commonest categories that contain `wanted`, in the column's own order, with their counts."""
    counts, fragment = categories.level_counts(), fold(wanted)
    codes = np.array([code for key, code in categories.level_codes.items() if fragment in key], dtype=np.intp)
    codes = np.sort(codes[np.argsort(-counts[codes], kind="stable")][:MOST_OFFERED])
    return {categories.levels[code]: int(counts[code]) for code in codes}
