"""What a rule asks of a row. `holds` here is the one definition; training, SHAP and the exports are tested against it.

A blank fails every test except `is blank`, so a test and its opposite can both fail. The exception is a part with a
*stand-in*, which reads a blank as that number.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar, cast

import numpy as np

from bann_desktop.model.dates import EARLIEST, LATEST, Part
from bann_desktop.model.table import Kind, Table, fold
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.errors import UserError

MOST_PARTS = 3  # This limits the terms in a sum, the tests joined by `and`, and the columns in a rule.
# A sum must clear its threshold by this share of the sizes involved, so that 0.1 * 1 + 0.2 > 0.3 is false, as on paper.
TIE_MARGIN = 1e-13
LARGEST_NUMBER = 1e100  # Products and squares of such numbers still fit in a double.


class RuleKind(StrEnum):
    THRESHOLD = "threshold"
    SUM = "sum"
    CATEGORIES = "categories"
    BLANK = "blank"
    AND = "and"  # A network needs a second layer for this kind.
    SLOPE = "slope"


def require_finite(*numbers: float) -> None:
    if not all(math.isfinite(number) and abs(number) <= LARGEST_NUMBER for number in numbers):
        raise UserError("That number is too large.")


def require_value(value: float, is_date: bool) -> None:
    """A number, or a date in whole seconds, that a formula's text can hold."""
    require_finite(value)
    if is_date and not (EARLIEST <= value <= LATEST and value == round(value)):
        raise UserError("That is not a date.")


def stand_in_field() -> float | None:
    """Only a formula sets a part's stand-in. It is the same part with any, so an edited stand-in makes no new rule."""
    return field(default=None, compare=False, repr=False)


def filled(values: Floats, stand_in: float | None) -> Floats:
    if stand_in is None or not (blank := np.isnan(values)).any():
        return values
    return np.where(blank, stand_in, values)


def values_of(table: Table, name: str, kind: Kind) -> Floats:
    """A column's numbers or dates, if it is of the kind that a rule takes it for."""
    column = table[name]
    if column.kind is not kind:
        held = "categories" if column.kind is Kind.CATEGORY else f"{column.kind}s"
        raise UserError(f'"{name}" holds {held}, but the rule treats it as a {kind}.')
    return column.values


class _Test:
    """A condition on one column."""

    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def tests(self) -> tuple["Test", ...]:
        """The tests that must all pass."""
        return (cast("Test", self),)

    @property
    def parts(self) -> tuple["Test", ...]:
        """The parts of a condition each read one column."""
        return self.tests

    @property
    def cuts(self) -> tuple[float, ...]:
        """The values of its column at which a part's answer changes."""
        return ()


class _Comparison:
    """`above` picks the side. The value itself belongs to the low side, unless `ties_above`."""

    above: bool
    ties_above: bool

    @property
    def sign(self) -> str:
        if self.ties_above:
            return ">=" if self.above else "<"
        return ">" if self.above else "<="


# Each sign's `above` and `ties_above`.
SIGNS = {">": (True, False), ">=": (True, True), "<=": (False, False), "<": (False, True)}


@dataclass(frozen=True)
class Threshold(_Test, _Comparison):
    """A column compared with a value. A date's value is in seconds."""

    column: str
    above: bool
    value: float
    is_date: bool = False
    ties_above: bool = False
    stand_in: float | None = stand_in_field()

    kind: ClassVar = RuleKind.THRESHOLD
    pieces: ClassVar = 2

    def __post_init__(self) -> None:
        require_value(self.value, self.is_date)

    @property
    def needs(self) -> Kind:
        return Kind.DATE if self.is_date else Kind.NUMBER

    @property
    def cuts(self) -> tuple[float, ...]:
        return (self.value,)

    @property
    def opposite(self) -> "Threshold":
        return replace(self, above=not self.above)

    def holds(self, table: Table) -> Bools:
        values = filled(values_of(table, self.column, self.needs), self.stand_in)
        if self.ties_above:
            return values >= self.value if self.above else values < self.value
        return values > self.value if self.above else values <= self.value


@dataclass(frozen=True)
class Between(_Test):
    """A column lies from `low` to `high`, with both ends included."""

    column: str
    low: float
    high: float
    is_date: bool = False
    stand_in: float | None = stand_in_field()

    kind: ClassVar = RuleKind.THRESHOLD
    pieces: ClassVar = 3
    opposite: ClassVar = None

    def __post_init__(self) -> None:
        for end in self.cuts:
            require_value(end, self.is_date)
        if self.low > self.high:
            raise UserError('After "between", give the lower end first.')

    @property
    def needs(self) -> Kind:
        return Kind.DATE if self.is_date else Kind.NUMBER

    @property
    def cuts(self) -> tuple[float, ...]:
        return self.low, self.high

    @property
    def bounds(self) -> tuple[Threshold, Threshold]:
        """The two thresholds that say the same."""
        at_least = Threshold(self.column, True, self.low, self.is_date, ties_above=True, stand_in=self.stand_in)
        return at_least, Threshold(self.column, False, self.high, self.is_date, stand_in=self.stand_in)

    def holds(self, table: Table) -> Bools:
        at_least, at_most = self.bounds
        return at_least.holds(table) & at_most.holds(table)


@dataclass(frozen=True)
class OneOf(_Test):
    """The category (or a date's `part`) is one of `levels`. A level never seen passes only the negation."""

    column: str
    levels: tuple[str, ...]
    negated: bool = False
    part: Part | None = None

    kind: ClassVar = RuleKind.CATEGORIES

    def __post_init__(self) -> None:
        if not self.levels:
            raise UserError("Choose at least one category.")
        if not all(map(fold, self.levels)):
            raise UserError('A category cannot be empty. To test for empty cells, use "is blank".')
        if (part := self.part) is not None:
            known = set(map(fold, part.levels))
            if unknown := [level for level in self.levels if fold(level) not in known]:
                raise UserError(f'"{unknown[0]}" is not {part.with_article}. Write it like "{part.levels[0]}".')

    @property
    def needs(self) -> Kind:
        return Kind.CATEGORY if self.part is None else Kind.DATE

    @property
    def pieces(self) -> int:
        return 1 + len(self.levels)

    @property
    def opposite(self) -> "OneOf":
        return replace(self, negated=not self.negated)

    def holds(self, table: Table) -> Bools:
        column = table[self.column].part(self.part)
        listed = column.is_one_of(self.levels)
        return ~listed & ~column.blank if self.negated else listed


@dataclass(frozen=True)
class Blank(_Test):
    column: str
    negated: bool = False

    kind: ClassVar = RuleKind.BLANK
    needs: ClassVar = None  # Any kind of column will do.
    pieces: ClassVar = 1

    @property
    def opposite(self) -> "Blank":
        return replace(self, negated=not self.negated)

    def holds(self, table: Table) -> Bools:
        blank = table[self.column].blank
        return ~blank if self.negated else blank


Test = Threshold | Between | OneOf | Blank


@dataclass(frozen=True)
class Term:
    """`weight * column`, or with a level, `weight * (column is level)`, which a blank makes 0."""

    column: str
    weight: float
    level: str | None = None
    part: Part | None = None
    stand_in: float | None = stand_in_field()

    cuts: ClassVar[tuple[float, ...]] = ()  # Where a sum flips depends on its other terms.

    def __post_init__(self) -> None:
        require_finite(self.weight)
        _ = self.test  # Building it checks the level.

    @property
    def test(self) -> OneOf | None:
        return None if self.level is None else OneOf(self.column, (self.level,), part=self.part)

    @property
    def needs(self) -> Kind:
        return Kind.NUMBER if self.test is None else self.test.needs

    @property
    def pieces(self) -> int:
        return 1 + (abs(self.weight) != 1) + (self.level is not None)

    def inputs(self, table: Table) -> Floats:
        """What the weight multiplies."""
        if self.test is not None:
            return self.test.holds(table).astype(np.float64)
        return filled(values_of(table, self.column, Kind.NUMBER), self.stand_in)

    def shaved(self, table: Table) -> Floats:
        """The term's value less its tie margin; NaN for a blank number."""
        term = self.weight * self.inputs(table)
        return term - TIE_MARGIN * np.abs(term)


def sum_of_terms(terms: Sequence[Term], table: Table) -> Floats:
    return np.asarray(np.sum([term.weight * term.inputs(table) for term in terms], axis=0))


def shaved_total(terms: Sequence[Term], table: Table) -> Floats:
    total = terms[0].shaved(table)
    for term in terms[1:]:
        total += term.shaved(table)
    return total


@dataclass(frozen=True)
class WeightedSum(_Comparison):
    """The sum of `terms` compared with a value. A blank number fails both sides."""

    terms: tuple[Term, ...]
    above: bool
    value: float
    ties_above: bool = False

    kind: ClassVar = RuleKind.SUM

    def __post_init__(self) -> None:
        require_finite(self.value)
        if not 2 <= len(self.terms) <= MOST_PARTS:
            raise UserError("A weighted sum has two or three terms.")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.column for term in self.terms))

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.terms

    @property
    def pieces(self) -> int:
        return 1 + sum(term.pieces for term in self.terms)

    @property
    def opposite(self) -> "WeightedSum":
        return replace(self, above=not self.above)

    @property
    def with_ties_below(self) -> "WeightedSum":
        """The same condition with `>` or `<=`, for which the tie margin is defined: `s >= v` is `-s <= -v`."""
        if not self.ties_above:
            return self
        negated = tuple(replace(term, weight=-term.weight) for term in self.terms)
        return WeightedSum(negated, not self.above, -self.value)

    @property
    def bar(self) -> float:
        """The value plus its tie margin, which the sum of the shaved terms must exceed to be above it."""
        return self.value + TIE_MARGIN * abs(self.value)

    def holds(self, table: Table) -> Bools:
        condition = self.with_ties_below
        return condition.passes(shaved_total(condition.terms, table))

    def passes(self, total: Floats) -> Bools:
        """Ask this of `with_ties_below`, with the shaved total of that condition's own terms."""
        return total > self.bar if self.above else total <= self.bar


@dataclass(frozen=True)
class AllOf:
    """One-column tests joined by `and`."""

    tests: tuple[Test, ...]

    kind: ClassVar = RuleKind.AND
    opposite: ClassVar = None

    def __post_init__(self) -> None:
        if not 2 <= len(self.tests) <= MOST_PARTS:
            raise UserError('"and" joins two or three tests.')

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.column for test in self.tests))

    @property
    def parts(self) -> tuple[Test, ...]:
        return self.tests

    @property
    def pieces(self) -> int:
        return sum(test.pieces for test in self.tests)

    def holds(self, table: Table) -> Bools:
        held = self.tests[0].holds(table)
        for test in self.tests[1:]:
            held = held & test.holds(table)
        return held


@dataclass(frozen=True)
class Always:
    """No test at all: the condition of a slope that applies to every row."""

    kind: ClassVar = RuleKind.SLOPE
    columns: ClassVar[tuple[str, ...]] = ()
    tests: ClassVar[tuple[Test, ...]] = ()
    parts: ClassVar[tuple[Test, ...]] = ()
    pieces: ClassVar = 0
    opposite: ClassVar = None

    def holds(self, table: Table) -> Bools:
        return np.ones(table.rows, dtype=bool)


ALWAYS = Always()

Conjunction = Always | Test | AllOf  # Each of these has `tests`, which must all pass.
Condition = Conjunction | WeightedSum


def all_of(*tests: Test) -> Conjunction:
    """Any number of tests as one condition."""
    if len(tests) > 1:
        return AllOf(tests)
    return tests[0] if tests else ALWAYS
