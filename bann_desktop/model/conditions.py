"""What a rule asks of a row. `holds` here is the one definition; training, SHAP and the exports are tested against it.

A blank fails every test except `is blank`, so a test and its opposite are different conditions.
"""

import math
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.dates import EARLIEST, LATEST, Part
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.errors import UserError

MOST_PARTS = 3  # Terms in a sum, and tests joined by `and`.
# A sum must clear its threshold by this share of the sizes involved, so that 0.1 * 1 + 0.2 > 0.3 is false, as on paper.
TIE_MARGIN = 1e-13
LARGEST_NUMBER = 1e100  # Products and squares of such numbers still fit in a double.


def require_finite(*numbers: float) -> None:
    if not all(math.isfinite(number) and abs(number) <= LARGEST_NUMBER for number in numbers):
        raise UserError("That number is too large.")


def _values(table: Table, name: str, kind: Kind) -> Floats:
    column = table[name]
    if column.kind is not kind:
        held = "categories" if column.kind is Kind.CATEGORY else f"{column.kind}s"
        raise UserError(f'"{name}" holds {held}, but the rule treats it as a {kind}.')
    return column.values


class _OneColumn:
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


@dataclass(frozen=True)
class Threshold(_OneColumn):
    """`column > value` when `above`, else `column <= value`. A date's value is in seconds."""

    column: str
    above: bool
    value: float
    is_date: bool = False

    def __post_init__(self) -> None:
        require_finite(self.value)
        if self.is_date and not (EARLIEST <= self.value <= LATEST and self.value == round(self.value)):
            raise UserError("That is not a date.")

    def holds(self, table: Table) -> Bools:
        values = _values(table, self.column, Kind.DATE if self.is_date else Kind.NUMBER)
        return values > self.value if self.above else values <= self.value


@dataclass(frozen=True)
class OneOf(_OneColumn):
    """The category (or a date's `part`) is one of `levels`. A level never seen passes only the negation."""

    column: str
    levels: tuple[str, ...]
    negated: bool = False
    part: Part | None = None

    def __post_init__(self) -> None:
        if not self.levels:
            raise UserError("Choose at least one category.")
        if not all(map(fold, self.levels)):
            raise UserError('A category cannot be empty. To test for empty cells, use "is blank".')
        if self.part is not None:
            known = set(map(fold, self.part.levels))
            if unknown := [level for level in self.levels if fold(level) not in known]:
                raise UserError(f'"{unknown[0]}" is not a {self.part}. Write it like "{self.part.levels[0]}".')

    def holds(self, table: Table) -> Bools:
        column = table[self.column].part(self.part)
        listed = column.is_one_of(self.levels)
        return ~listed & ~column.blank if self.negated else listed


@dataclass(frozen=True)
class Blank(_OneColumn):
    column: str
    negated: bool = False

    def holds(self, table: Table) -> Bools:
        blank = table[self.column].blank
        return ~blank if self.negated else blank


@dataclass(frozen=True)
class Term:
    """`weight * column`, or with a level, `weight * (column is level)`, which a blank makes 0."""

    column: str
    weight: float
    level: str | None = None
    part: Part | None = None

    def __post_init__(self) -> None:
        require_finite(self.weight)
        _ = self.test  # Building it checks the level.

    @property
    def test(self) -> OneOf | None:
        return None if self.level is None else OneOf(self.column, (self.level,), part=self.part)

    def inputs(self, table: Table) -> Floats:
        """What the weight multiplies."""
        if self.test is not None:
            return self.test.holds(table).astype(np.float64)
        return _values(table, self.column, Kind.NUMBER)

    def shaved(self, table: Table) -> Floats:
        """The term less its tie margin; NaN for a blank number."""
        term = self.weight * self.inputs(table)
        return term - TIE_MARGIN * np.abs(term)


@dataclass(frozen=True)
class WeightedSum:
    """The sum of `terms` is `> value` when `above`, else `<= value`. A blank number fails both."""

    terms: tuple[Term, ...]
    above: bool
    value: float

    def __post_init__(self) -> None:
        require_finite(self.value)
        if not 2 <= len(self.terms) <= MOST_PARTS:
            raise UserError("A weighted sum has two or three terms.")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.column for term in self.terms))

    @property
    def bar(self) -> float:
        """What the shaved terms must exceed."""
        return self.value + TIE_MARGIN * abs(self.value)

    def holds(self, table: Table) -> Bools:
        total = self.terms[0].shaved(table)
        for term in self.terms[1:]:
            total += term.shaved(table)
        return total > self.bar if self.above else total <= self.bar


Test = Threshold | OneOf | Blank


@dataclass(frozen=True)
class AllOf:
    """One-column tests joined by `and`."""

    tests: tuple[Test, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self.tests) <= MOST_PARTS:
            raise UserError('"and" joins two or three tests.')

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.column for test in self.tests))

    def holds(self, table: Table) -> Bools:
        held = self.tests[0].holds(table)
        for test in self.tests[1:]:
            held = held & test.holds(table)
        return held


Condition = Test | WeightedSum | AllOf


def tests_of(condition: Test | AllOf) -> tuple[Test, ...]:
    return condition.tests if isinstance(condition, AllOf) else (condition,)


def parts_of(condition: Condition) -> tuple[Test, ...] | tuple[Term, ...]:
    """The pieces of a condition that each read one column."""
    if isinstance(condition, AllOf):
        return condition.tests
    return condition.terms if isinstance(condition, WeightedSum) else (condition,)


def kind_needed(piece: Test | Term) -> Kind | None:
    """The kind of column that a test or term can read; None if any will do."""
    match piece:
        case Blank():
            return None
        case Threshold():
            return Kind.DATE if piece.is_date else Kind.NUMBER
        case Term(level=None):
            return Kind.NUMBER
        case _:
            return Kind.CATEGORY if piece.part is None else Kind.DATE
