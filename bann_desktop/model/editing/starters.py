"""Putting a rule together from pick-lists: tests, slopes and weighted sums, with sensible first values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import MOST_PARTS, SIGNS, Blank, Term, Test, WeightedSum, all_of, sum_of_terms
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant, shortest_between, significant_digits
from bann_desktop.model.editing.parts import (
    Comparator,
    Subject,
    comparison_of,
    levels_of,
    levels_test,
    shape_from,
    subject_of,
    subjects,
    tests_in,
    value_test,
)
from bann_desktop.model.rules import RulePart, Shape
from bann_desktop.model.slopes import UP, Period, Slope
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

_END_SHARE = 0.02  # A new slope leaves out about this share of the rows at each end.
_FEWEST_UNITS = 10  # A new slope is at least this many units long, where its unit can be more than 1.

_KEPT_SHARE = 0.85  # Of the rows that a sum holds for, about this many pass each of the tests that replace it.
_ALONG_THE_LINE = 0.05  # This share of the rows, the nearest to a sum's threshold, is taken to lie on its line.
_WANTING_LESS = (Comparator.UNDER, Comparator.AT_MOST, Comparator.NONE_OF)

_MOST_VALUES = 20_000  # Enough to find the middle of a column.
_LEEWAY = 0.1  # The share of the rows by which a first value may be off, for the sake of being round.


def first_test(table: Table, subject: Subject) -> Test:
    """A test for being over the middle value, or in the commonest category."""
    if subject.values(table).blank.all():
        return Blank(subject.column)
    is_category = subject.kind(table) is Kind.CATEGORY
    return compared(Blank(subject.column), subject, Comparator.ONE_OF if is_category else Comparator.OVER, table)


def compared(test: Test, subject: Subject, comparison: Comparator, table: Table) -> Test:
    """Another comparison, with the test's own value or categories where it has them."""
    if comparison in (Comparator.BLANK, Comparator.FILLED):
        return Blank(subject.column, negated=comparison is Comparator.FILLED)
    column = subject.values(table)
    if column.kind is Kind.CATEGORY:
        if not (levels_of(test) or column.levels):
            raise UserError(f'"{subject.column}" is blank in every row, so it has no categories to choose from.')
        levels = levels_of(test) or [subject.commonest(table)]
        return levels_test(subject, levels, negated=comparison is Comparator.NONE_OF)
    is_date = column.kind is Kind.DATE
    cuts = test.cuts or (_round_quantile(column.values, is_date=is_date),)
    if comparison is Comparator.BETWEEN and len(cuts) == 1:
        higher = column.values[column.values > cuts[0]]
        cuts = cuts[0], max(cuts[0], _round_quantile(higher, is_date=is_date) if len(higher) else cuts[0])
    elif comparison in (Comparator.UNDER, Comparator.AT_MOST):
        cuts = cuts[-1:]
    return value_test(subject.column, comparison, cuts, is_date)


def slope_columns(table: Table) -> list[str]:
    return [column.name for column in table if column.kind is not Kind.CATEGORY]


def first_slope(table: Table, name: str) -> Slope:
    """A slope across nearly all of the column's values, in a unit that gives an amount of a readable size."""
    column = table[name]
    is_date, values = column.kind is Kind.DATE, _filled_sample(column.values)
    low = _round_quantile(values, _END_SHARE, is_date=is_date)
    # Counted from the top, so that the largest value can be the end. Subtracting from 0 never gives -0.
    high = 0 - _round_quantile(-values, _END_SHARE, is_date=is_date)
    length = high - low
    if is_date:
        period = next((one for one in (Period.YEAR, Period.MONTH) if length >= 2 * one.days * DAY), Period.DAY)
        return Slope(name, low, UP, period=period)
    if length <= 0:
        return Slope(name, low)
    power = math.floor(math.log10(length / _FEWEST_UNITS))
    is_fraction = length < 1 and not np.array_equal(values, values.round())
    power = power + 1 if is_fraction else max(power, 0)
    return Slope(name, low, high, unit=float(f"1e{power}"))


def as_slope(shape: Shape, table: Table) -> Shape:
    """A slope on the first of its columns that can have one, under the tests of its other columns."""
    possible = slope_columns(table)
    name = next((one for one in (*shape.columns, *possible) if one in possible), None)
    if name is None:
        raise UserError("A slope needs a column of numbers or dates.")
    tests = [test for test in tests_in(shape.parts) if subject_of(test) != Subject(name)]
    return Shape(all_of(*tests[: MOST_PARTS - 1]), first_slope(table, name))


def with_part(shape: Shape, index: int, part: RulePart) -> Shape:
    """`index` is a position in the shape's parts."""
    if (total := sum_in(shape)) and isinstance(part, Term):
        return Shape(_with_term(total, index, part))
    return shape_from((*shape.parts[:index], part, *shape.parts[index + 1 :]))


def with_another_part(shape: Shape, table: Table) -> Shape:
    """One more test or term, on a column that the rule does not read yet if there is one."""
    total = sum_in(shape)
    choices = summable(table) if total else list(subjects(table))
    subject = min(choices, key=lambda one: (one.column in shape.columns, one.kind(table) is not Kind.NUMBER))
    if total:
        return with_term_on(shape, len(total.terms), subject, table)
    return shape_from([*shape.parts, first_test(table, subject)])


def without_part(shape: Shape, index: int, table: Table) -> Shape:
    """A slope that was the only part leaves a step on its column."""
    if total := sum_in(shape):
        terms = total.terms[:index] + total.terms[index + 1 :]
        if len(terms) > 1:
            return _centred(replace(total, terms=terms), table)
        return Shape(_as_tests(total, table)[1 - index])
    parts = shape.parts[:index] + shape.parts[index + 1 :]
    return shape_from(parts or [first_test(table, subject_of(shape.parts[index]))])


def with_sum_toggled(shape: Shape, table: Table) -> Shape:
    """From separate tests to a weighted sum, or back."""
    if total := sum_in(shape):
        return shape_from(_as_tests(total, table))
    return _as_sum(tests_in(shape.parts), table)


def sum_in(shape: Shape) -> WeightedSum | None:
    return shape.condition if isinstance(shape.condition, WeightedSum) else None


def summable(table: Table) -> list[Subject]:
    """A sum has numbers and categories in it, and no dates."""
    return [subject for subject in subjects(table) if subject.kind(table) is not Kind.DATE]


def with_sign(total: WeightedSum, comparison: Comparator) -> WeightedSum:
    above, ties_above = SIGNS[comparison.value]
    return replace(total, above=above, ties_above=ties_above)


def _with_term(total: WeightedSum, index: int, term: Term) -> WeightedSum:
    return replace(total, terms=(*total.terms[:index], term, *total.terms[index + 1 :]))


def with_term_on(shape: Shape, index: int, subject: Subject, table: Table) -> Shape:
    """Term `index` reads `subject`, weighted to matter as much as its neighbour. The threshold moves to the middle."""
    total = sum_in(shape)
    assert total is not None
    term = _balanced(_unit_term(table, subject), total.terms[1 if index == 0 else 0], table)
    return _centred(_with_term(total, index, term), table)


def _centred(total: WeightedSum, table: Table) -> Shape:
    """The sum with its threshold near the middle of the rows."""
    return Shape(replace(total, value=_round_quantile(sum_of_terms(total.terms, table))))


def _as_sum(tests: Sequence[Test], table: Table) -> Shape:
    """A sum of two of the tests' columns, each pulling the way that it did. Other columns make up any lack."""
    possible = sorted(summable(table), key=lambda one: one.kind(table) is not Kind.NUMBER)
    own = {subject_of(test): test for test in tests if subject_of(test) in possible}
    chosen = list(dict.fromkeys([*own, *possible]))[:2]
    if len(chosen) < 2:
        raise UserError("A weighted sum needs two columns of numbers or categories.")
    first, second = (_term_like(own[one], table) if one in own else _unit_term(table, one) for one in chosen)
    return _centred(WeightedSum((first, _balanced(second, first, table)), above=True, value=0), table)


def _as_tests(total: WeightedSum, table: Table) -> list[Test]:
    """A test for each term, on the side that the term pulls toward, near the rows that the sum holds for."""
    held = total.holds(table)
    tests = []
    for term in total.terms:
        wants_more = total.above == (term.weight >= 0)
        if term.level is not None:
            tests.append(levels_test(subject_of(term), [term.level], negated=not wants_more))
            continue
        values = term.inputs(table)[held] if held.any() else term.inputs(table)
        cut = _round_quantile(values, 1 - _KEPT_SHARE if wants_more else _KEPT_SHARE)
        comparison = Comparator.OVER if wants_more else Comparator.AT_MOST
        tests.append(value_test(term.column, comparison, (cut,), is_date=False))
    return tests


def with_rounder_weights(total: WeightedSum, table: Table) -> Iterator[WeightedSum]:
    """The sum with its weights to one digit, then to two, and so on up to those that it has."""
    inputs = np.array([term.inputs(table) for term in total.terms])
    inputs = inputs[:, ~np.isnan(inputs).any(axis=0)]
    if not inputs.size:
        return
    weights = np.array([term.weight for term in total.terms])
    # Turn the line about the rows that lie along it, or a new weight would sweep it across the table.
    distance = np.abs(weights @ inputs - total.value)
    pivot = inputs[:, distance <= np.quantile(distance, _ALONG_THE_LINE)].mean(axis=1)
    for digits in range(1, max(map(significant_digits, weights)) + 1):
        terms = tuple(replace(term, weight=round_significant(term.weight, digits)) for term in total.terms)
        shift = float((np.array([term.weight for term in terms]) - weights) @ pivot)
        yield replace(total, terms=terms, value=round_significant(total.value + shift, 8) if shift else total.value)


def _unit_term(table: Table, subject: Subject) -> Term:
    if subject.values(table).blank.all():
        raise UserError(f'"{subject.column}" is blank in every row, so it cannot be added up.')
    level = subject.commonest(table) if subject.kind(table) is Kind.CATEGORY else None
    return Term(subject.column, 1.0, level, subject.part)


def _term_like(test: Test, table: Table) -> Term:
    term = _unit_term(table, subject_of(test))
    weight = -1.0 if comparison_of(test) in _WANTING_LESS else 1.0
    return replace(term, weight=weight, level=next(iter(levels_of(test)), term.level))


def _balanced(term: Term, other: Term, table: Table) -> Term:
    """The term with a round weight that makes it vary about as much as the other."""
    spread, wanted = (float(_filled_sample(one.weight * one.inputs(table)).std()) for one in (term, other))
    return replace(term, weight=term.weight * round_significant(wanted / spread, 1)) if spread and wanted else term


def _filled_sample(values: Floats) -> Floats:
    """Enough of the values that are not blank; a single 0 if all are."""
    filled = values[~np.isnan(values)]
    return filled[:: len(filled) // _MOST_VALUES + 1] if len(filled) else np.zeros(1)


def _round_quantile(values: Floats, share: float = 0.5, *, is_date: bool = False) -> float:
    """A round value that about that share of the values are not over. Some are over it, unless all are the same."""
    filled = _filled_sample(values)
    if is_date:
        return float(np.quantile(filled, share) // DAY * DAY)
    leeway = min(_LEEWAY, share, 1 - share)
    low, high = np.quantile(filled, [share - leeway, share + leeway], method="lower")
    if low == filled.max() > filled.min():
        low = filled[filled < low].max()
    return shortest_between(low, high)
