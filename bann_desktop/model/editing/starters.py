"""Sensible first values for a rule that is being put together from pick-lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

_MOST_VALUES = 20_000  # Enough to find the middle of a column.


@dataclass(frozen=True)
class Subject:
    """What a test or a term reads: a column, or a part of a date."""

    column: str
    part: Part | None = None

    @classmethod
    def of(cls, piece: Test | Term) -> "Subject":
        return cls(piece.column, piece.part if isinstance(piece, OneOf | Term) else None)

    def kind(self, table: Table) -> Kind:
        return Kind.CATEGORY if self.part else table[self.column].kind

    def __str__(self) -> str:
        return self.column if self.part is None else f"{self.part} of {self.column}"


def subjects(table: Table) -> Iterator[Subject]:
    for column in table:
        yield Subject(column.name)
        if column.kind is Kind.DATE:
            yield from (Subject(column.name, part) for part in column.useful_parts)


def summable(table: Table) -> list[Subject]:
    """A sum has numbers and categories in it, and no dates."""
    return [subject for subject in subjects(table) if subject.kind(table) is not Kind.DATE]


def first_test(table: Table, subject: Subject) -> Test:
    """Over the middle value, or the commonest category."""
    column = table[subject.column].part(subject.part)
    if column.blank.all():
        return Blank(column.name)
    if column.kind is Kind.CATEGORY:
        return OneOf(column.name, (column.levels[column.level_counts().argmax()],), part=subject.part)
    if column.kind is Kind.DATE:
        return Threshold(column.name, True, float(np.median(_known(column.values)) // DAY * DAY), is_date=True)
    return Threshold(column.name, True, _middle(column.values))


def joined(tests: Sequence[Test]) -> Condition:
    return tests[0] if len(tests) == 1 else AllOf(tuple(tests))


def with_another_part(condition: Condition, table: Table) -> Condition:
    """One more test or term, on a column that the condition does not read yet if there is one."""
    is_sum = isinstance(condition, WeightedSum)
    choices = summable(table) if is_sum else list(subjects(table))
    subject = min(choices, key=lambda one: (one.column in condition.columns, one.kind(table) is not Kind.NUMBER))
    if isinstance(condition, WeightedSum):
        return with_term(condition, len(condition.terms), subject, table)
    return joined([*condition.tests, first_test(table, subject)])


def with_term(condition: WeightedSum, index: int, subject: Subject, table: Table) -> WeightedSum:
    """Term `index` reads `subject`, weighted to matter as much as its neighbour. The threshold moves to the middle."""
    term = _balanced_term(table, subject, condition.terms[1 if index == 0 else 0])
    return _centred((*condition.terms[:index], term, *condition.terms[index + 1 :]), condition.above, table)


def without_part(condition: Condition, index: int, table: Table) -> Condition:
    if not isinstance(condition, WeightedSum):
        return joined([test for position, test in enumerate(condition.tests) if position != index])
    terms = condition.terms[:index] + condition.terms[index + 1 :]
    return _centred(terms, condition.above, table) if len(terms) > 1 else first_test(table, Subject.of(terms[0]))


def as_sum(condition: Condition, table: Table) -> WeightedSum:
    """A sum over the same columns as far as it can be, and else over the first numbers of the table."""
    possible = sorted(summable(table), key=lambda one: one.kind(table) is not Kind.NUMBER)
    own = [subject for subject in map(Subject.of, condition.parts) if subject in possible]
    chosen = list(dict.fromkeys([*own, *possible]))[:2]
    if len(chosen) < 2:
        raise UserError("A weighted sum needs two columns of numbers or categories.")
    first = _unit_term(table, chosen[0])
    return _centred((first, _balanced_term(table, chosen[1], first)), True, table)


def as_tests(condition: WeightedSum, table: Table) -> Condition:
    return joined([term.test or first_test(table, Subject.of(term)) for term in condition.terms])


def _unit_term(table: Table, subject: Subject) -> Term:
    test = first_test(table, subject)
    if isinstance(test, Blank):
        raise UserError(f'"{subject.column}" is blank in every row, so it cannot be added up.')
    return Term(subject.column, 1.0, test.levels[0] if isinstance(test, OneOf) else None, subject.part)


def _balanced_term(table: Table, subject: Subject, other: Term) -> Term:
    term = _unit_term(table, subject)
    spread, wanted = (float(_known(one.weight * one.inputs(table)).std()) for one in (term, other))
    return replace(term, weight=round_significant(wanted / spread, 1)) if spread and wanted else term


def _centred(terms: tuple[Term, ...], above: bool, table: Table) -> WeightedSum:
    return WeightedSum(terms, above, _middle(np.sum([term.weight * term.inputs(table) for term in terms], axis=0)))


def _middle(values: Floats) -> float:
    known = _known(values)
    low, high = np.quantile(known, [0.4, 0.6], method="lower")
    if low == known.max() > known.min():  # Or no row would be over it.
        low = known[known < low].max()
    return shortest_between(low, high)


def _known(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    return known[:: len(known) // _MOST_VALUES + 1] if len(known) else np.zeros(1)
