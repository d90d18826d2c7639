"""A calculated column: a name for an expression, which may read calculated columns that were defined before it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.calculated.expressions import Calculation, Expression, Operation, Reference, walk
from bann_desktop.model.printing import name_text
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

MOST_DEFINITIONS = 50
# A calculated column is rounded, so that 8.2 - 3.2 is 5 as it is in a spreadsheet, and a rule on it agrees on ties.
SIGNIFICANT_DIGITS = 12
_SMALLEST_EXPONENT = -290  # This keeps the powers of ten within a double.
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(SIGNIFICANT_DIGITS - _SMALLEST_EXPONENT)])


@dataclass(frozen=True)
class Definition:
    name: str
    expression: Expression

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise UserError("A calculated column needs a name.")
        if self.expression.kind is not Kind.NUMBER:
            raise UserError("A calculated column must give a number.")
        if self.name in self.reads:
            raise UserError(f'"{self.name}" cannot be worked out from itself. Give it another name.')

    @property
    def reads(self) -> dict[str, Kind]:
        return {one.column: one.kind for one in walk(self.expression) if isinstance(one, Reference)}

    def column(self, table: Table) -> Column:
        return Column.of_numbers(self.name, _rounded(self.expression.values(table)))

    def rows_divided_by_zero(self, table: Table) -> int:
        divided_by_zero = np.zeros(table.rows, dtype=bool)
        for one in walk(self.expression):
            if isinstance(one, Calculation) and one.operation is Operation.DIVIDE:
                divided_by_zero |= one.arguments[1].values(table) == 0
        return int(np.count_nonzero(divided_by_zero))

    def __str__(self) -> str:
        return f"{name_text(self.name)} = {self.expression}"


def needed_definitions(definitions: Sequence[Definition], names: Iterable[str]) -> tuple[Definition, ...]:
    """The definitions of the named columns and of all that those are made from, in the order given."""
    needed = set(names)
    for definition in reversed(definitions):
        if definition.name in needed:
            needed.update(definition.reads)
    return tuple(definition for definition in definitions if definition.name in needed)


def in_working_order(definitions: Sequence[Definition]) -> tuple[Definition, ...]:
    """The definitions with each after those that it reads, and otherwise as given."""
    if len(definitions) > MOST_DEFINITIONS:
        raise UserError(f"A table can have at most {MOST_DEFINITIONS} calculated columns.")
    waiting = {definition.name: definition for definition in definitions}
    ordered = []
    while waiting:
        ready = next((name for name, one in waiting.items() if waiting.keys().isdisjoint(one.reads)), None)
        if ready is None:
            raise UserError(f'"{next(iter(waiting))}" cannot be worked out: the calculated columns read each other.')
        ordered.append(waiting.pop(ready))
    return tuple(ordered)


def workable(definitions: Iterable[Definition], table: Table) -> tuple[Definition, ...]:
    """The definitions for which the table has the columns, of the right kinds."""
    kinds, kept = {column.name: column.kind for column in table}, []
    for definition in definitions:
        if definition.reads.items() <= kinds.items():
            kept.append(definition)
            kinds[definition.name] = Kind.NUMBER
    return tuple(kept)


def with_calculated(table: Table, definitions: Iterable[Definition]) -> Table:
    """Each calculated column goes at the end, in place of any column of its name."""
    for definition in definitions:
        others = (column for column in table if column.name != definition.name)
        table = Table((*others, definition.column(table)), table.rows)
    return table


def _rounded(values: Floats) -> Floats:
    """To `SIGNIFICANT_DIGITS`. Only positive powers of ten can be exact, so large values are divided by them."""
    with np.errstate(all="ignore"):
        # Zeros and blanks have no exponent, and `fmax` gives them the smallest.
        exponents = np.fmax(np.floor(np.log10(np.abs(values))), _SMALLEST_EXPONENT)
        places = (SIGNIFICANT_DIGITS - 1 - np.minimum(exponents, -_SMALLEST_EXPONENT)).astype(np.intp)
        powers = _POWERS_OF_TEN[np.abs(places)]
        rounded = np.rint(values * powers) / powers
    if (is_large := places < 0).any():
        rounded[is_large] = np.rint(values[is_large] / powers[is_large]) * powers[is_large]
    return np.asarray(rounded + 0.0)  # Adding zero turns -0 into 0.
