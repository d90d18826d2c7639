"""Sensible first values for a rule that is being put together from pick-lists."""

import math
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import MOST_PARTS, Test, all_of
from bann_desktop.model.dates import DAY
from bann_desktop.model.editing import sums
from bann_desktop.model.editing.parts import (
    Comparator,
    blank_test,
    levels_of,
    levels_test,
    shape_from,
    subject_of,
    tests_in,
    value_test,
)
from bann_desktop.model.editing.round_values import filled_sample, round_quantile
from bann_desktop.model.editing.subjects import Subject, subjects
from bann_desktop.model.lines import Shape
from bann_desktop.model.slopes import UP, Period, Slope
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.errors import UserError

_END_SHARE = 0.02  # A new slope leaves out about this share of the rows at each end.
_FEWEST_UNITS = 10  # A new slope is at least this many units long, where its unit can be more than 1.


def first_test(table: Table, subject: Subject) -> Test:
    """A test for being over the middle value, or in the commonest category."""
    if subject.values(table).blank.all():
        return blank_test(subject.column)
    is_category = subject.kind(table) is Kind.CATEGORY
    return compared(blank_test(subject.column), subject, Comparator.ONE_OF if is_category else Comparator.OVER, table)


def compared(test: Test, subject: Subject, comparison: Comparator, table: Table) -> Test:
    """Another comparison, with the test's own value or categories where it has them."""
    if comparison in (Comparator.BLANK, Comparator.FILLED):
        return blank_test(subject.column, negated=comparison is Comparator.FILLED)
    column = subject.values(table)
    if column.kind is Kind.CATEGORY:
        if not (levels_of(test) or column.levels):
            raise UserError(f'"{subject.column}" is blank in every row, so it has no categories to choose from.')
        levels = levels_of(test) or [subject.commonest(table)]
        return levels_test(subject, levels, negated=comparison is Comparator.NONE_OF)
    is_date = column.kind is Kind.DATE
    cuts = test.cuts or (round_quantile(column.values, is_date=is_date),)
    if comparison is Comparator.BETWEEN and len(cuts) == 1:
        higher = column.values[column.values > cuts[0]]
        cuts = cuts[0], max(cuts[0], round_quantile(higher, is_date=is_date) if len(higher) else cuts[0])
    elif comparison in (Comparator.UNDER, Comparator.AT_MOST):
        cuts = cuts[-1:]
    return value_test(subject.column, comparison, cuts, is_date)


def slope_columns(table: Table) -> list[str]:
    return [column.name for column in table if column.kind is not Kind.CATEGORY]


def first_slope(table: Table, name: str) -> Slope:
    """A slope across nearly all of the column's values, in a unit that gives an amount of a readable size."""
    column = table[name]
    is_date, values = column.kind is Kind.DATE, filled_sample(column.values)
    low = round_quantile(values, _END_SHARE, is_date=is_date)
    # Counted from the top, so that the largest value can be the end. Subtracting from 0 never gives -0.
    high = 0 - round_quantile(-values, _END_SHARE, is_date=is_date)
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


def with_another_part(shape: Shape, table: Table) -> Shape:
    """One more test or term, on a column that the rule does not read yet if there is one."""
    total = sums.sum_in(shape)
    choices = sums.summable(table) if total else list(subjects(table))
    subject = min(choices, key=lambda one: (one.column in shape.columns, one.kind(table) is not Kind.NUMBER))
    if total:
        return Shape(sums.with_term_on(total, len(total.terms), subject, table))
    return shape_from([*shape.parts, first_test(table, subject)])


def without_part(shape: Shape, index: int, table: Table) -> Shape:
    """A slope that was the only part leaves a step on its column."""
    if total := sums.sum_in(shape):
        terms = total.terms[:index] + total.terms[index + 1 :]
        if len(terms) > 1:
            return Shape(sums.centred(replace(total, terms=terms), table))
        return Shape(sums.as_tests(total, table)[1 - index])
    parts = shape.parts[:index] + shape.parts[index + 1 :]
    return shape_from(parts or [first_test(table, subject_of(shape.parts[index]))])


def with_sum_toggled(shape: Shape, table: Table) -> Shape:
    """From separate tests to a weighted sum, or back."""
    if total := sums.sum_in(shape):
        return shape_from(sums.as_tests(total, table))
    return Shape(sums.as_sum(tests_in(shape.parts), table))
