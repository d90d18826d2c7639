"""Columns worked out from other columns: a name for an expression, which is a tree and is never run as code.

Whatever has no answer is a blank, and a blank makes blank whatever is worked out from it. A definition may read
calculated columns that were defined before it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, require_value
from bann_desktop.model.dates import DAY, Part, PeriodLength
from bann_desktop.model.spelling import name_text, value_text
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError

MOST_ARGUMENTS = 8  # Only MIN and MAX take more than two.

MOST_DEFINITIONS = 50
# A calculated column is rounded, so that 8.2 - 3.2 is 5 as it is in a spreadsheet, and a rule on it agrees on ties.
SIGNIFICANT_DIGITS = 12
_SMALLEST_EXPONENT = -290  # This keeps the powers of ten within a double.
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(SIGNIFICANT_DIGITS - _SMALLEST_EXPONENT)])


class Operation(StrEnum):
    """The functions are named as in a spreadsheet, and mean the same."""

    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    NEGATE = "negate"
    LN = "LN"
    LOG10 = "LOG10"
    ABS = "ABS"
    MIN = "MIN"
    MAX = "MAX"
    DAYS = "DAYS"  # DAYS(end, start) counts the midnights between them.
    YEAR = "YEAR"
    QUARTER = "QUARTER"
    MONTH = "MONTH"
    DAY = "DAY"
    HOUR = "HOUR"

    @property
    def takes(self) -> Kind:
        return Kind.DATE if self in _ON_DATES else Kind.NUMBER

    @property
    def argument_counts(self) -> range:
        if self in (Operation.MIN, Operation.MAX):
            return range(2, MOST_ARGUMENTS + 1)
        count = 2 if self in BINDING or self is Operation.DAYS else 1
        return range(count, count + 1)


# How tightly each operator holds its two sides: the higher goes first.
BINDING = {Operation.ADD: 1, Operation.SUBTRACT: 1, Operation.MULTIPLY: 2, Operation.DIVIDE: 2}
_TIGHTEST = 3


@dataclass(frozen=True)
class Constant:
    """A number, or a date in seconds."""

    value: float
    kind: Kind = Kind.NUMBER

    def __post_init__(self) -> None:
        require_value(self.value, self.kind is Kind.DATE)

    def values(self, table: Table) -> Floats:
        return np.full(table.rows, self.value)

    def __str__(self) -> str:
        return value_text(self.value, self.kind is Kind.DATE)


@dataclass(frozen=True)
class Reference:
    """A column of numbers or dates."""

    column: str
    kind: Kind = Kind.NUMBER

    def values(self, table: Table) -> Floats:
        column = table[self.column]
        if column.kind is not self.kind:
            held = "categories" if column.kind is Kind.CATEGORY else f"{column.kind}s"
            hint = " For the time between two dates, use DAYS(end, start)." if column.kind is Kind.DATE else ""
            raise UserError(f'"{self.column}" holds {held}, where a {self.kind} is needed.{hint}')
        return column.values

    def __str__(self) -> str:
        return name_text(self.column)


@dataclass(frozen=True)
class Calculation:
    operation: Operation
    arguments: tuple["Expression", ...]

    def __post_init__(self) -> None:
        counts = self.operation.argument_counts
        if len(self.arguments) not in counts:
            most = counts[-1]
            wanted = {1: "one value", 2: "two values"}.get(most, f"2 to {most} values")
            raise UserError(f"{self.operation} takes {wanted}.")
        if any(argument.kind is not self.operation.takes for argument in self.arguments):
            raise UserError(f"{self.operation} works on {self.operation.takes}s.")

    @property
    def kind(self) -> Kind:
        return Kind.NUMBER

    def values(self, table: Table) -> Floats:
        arguments = [argument.values(table) for argument in self.arguments]
        with np.errstate(all="ignore"):
            values = (_ON_DATES | _ON_NUMBERS)[self.operation](*arguments)
        values[np.abs(values) > LARGEST_NUMBER] = np.nan  # Dividing by 0 and the logarithm of 0 are infinite.
        return values

    def __str__(self) -> str:
        if self.operation is Operation.NEGATE:
            return "-" + _bracketed(self.arguments[0], _TIGHTEST)
        if self.operation not in BINDING:
            return f"{self.operation}({', '.join(map(str, self.arguments))})"
        # The right side keeps its brackets even in a + (b + c), since the order of a sum can change its last digit.
        (left, right), binding = self.arguments, BINDING[self.operation]
        return f"{_bracketed(left, binding)} {self.operation} {_bracketed(right, binding + 1)}"


Expression = Constant | Reference | Calculation


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all those within it."""
    yield expression
    for argument in expression.arguments if isinstance(expression, Calculation) else ():
        yield from walk(argument)


def _bracketed(expression: Expression, least_binding: int) -> str:
    is_loose = isinstance(expression, Calculation) and BINDING.get(expression.operation, _TIGHTEST) < least_binding
    return f"({expression})" if is_loose else str(expression)


def _calendar(seconds: Floats, of_days: Callable[[Floats], Floats | Ints]) -> Floats:
    """A part of each date. It is worked out once for each day, as a long table has far fewer days than rows."""
    days = np.floor(seconds / DAY)
    blank = np.isnan(days)
    if blank.all():
        return days
    first, last = int(np.nanmin(days)), int(np.nanmax(days))
    by_day = np.append(of_days(np.arange(first, last + 1.0) * DAY), np.nan)
    return np.asarray(by_day[np.where(blank, -1, days - first).astype(np.intp)])


_ON_NUMBERS: dict[Operation, Callable[..., Floats]] = {
    Operation.ADD: np.add,
    Operation.SUBTRACT: np.subtract,
    Operation.MULTIPLY: np.multiply,
    Operation.DIVIDE: np.divide,
    Operation.NEGATE: np.negative,
    Operation.LN: np.log,
    Operation.LOG10: np.log10,
    Operation.ABS: np.abs,
    Operation.MIN: lambda *values: reduce(np.minimum, values),
    Operation.MAX: lambda *values: reduce(np.maximum, values),
}
_ON_DATES: dict[Operation, Callable[..., Floats]] = {
    Operation.DAYS: lambda end, start: np.floor(end / DAY) - np.floor(start / DAY),
    Operation.YEAR: lambda dates: _calendar(dates, lambda days: PeriodLength.YEAR.numbers(days) + 1970),
    Operation.QUARTER: lambda dates: _calendar(dates, lambda days: PeriodLength.QUARTER.numbers(days) % 4 + 1),
    Operation.MONTH: lambda dates: _calendar(dates, lambda days: PeriodLength.MONTH.numbers(days) % 12 + 1),
    Operation.DAY: lambda dates: _calendar(dates, lambda days: (days - PeriodLength.MONTH.bounds(days)[0]) / DAY + 1),
    Operation.HOUR: lambda dates: np.where(np.isnan(dates), np.nan, Part.HOUR.codes(dates)),
}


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
        return Column.of_numbers(self.name, rounded(self.expression.values(table)))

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


def rounded(values: Floats) -> Floats:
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
