"""What a part of a rule reads: a column, or the month, weekday or hour of a date."""

from collections.abc import Iterator
from dataclasses import dataclass

from bann_desktop.model.dates import Part
from bann_desktop.model.table import Column, Kind, Table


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
