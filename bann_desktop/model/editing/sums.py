"""Editing a weighted sum: its terms, its change to and from separate tests, and rounder weights."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import SIGNS, Term, Test, WeightedSum
from bann_desktop.model.decimals import round_significant, significant_digits
from bann_desktop.model.editing.parts import Comparator, comparison_of, levels_of, levels_test, subject_of, value_test
from bann_desktop.model.editing.round_values import filled_sample, round_quantile
from bann_desktop.model.editing.subjects import Subject, subjects
from bann_desktop.model.lines import Shape
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.errors import UserError

_KEPT_SHARE = 0.85  # Of the rows that a sum holds for, about this many pass each of the tests that replace it.
_ALONG_THE_LINE = 0.05  # This share of the rows, the nearest to a sum's threshold, is taken to lie on its line.
_WANTING_LESS = (Comparator.UNDER, Comparator.AT_MOST, Comparator.NONE_OF)


def sum_in(shape: Shape) -> WeightedSum | None:
    return shape.condition if isinstance(shape.condition, WeightedSum) else None


def summable(table: Table) -> list[Subject]:
    """A sum has numbers and categories in it, and no dates."""
    return [subject for subject in subjects(table) if subject.kind(table) is not Kind.DATE]


def with_sign(total: WeightedSum, comparison: Comparator) -> WeightedSum:
    above, ties_above = SIGNS[comparison.value]
    return replace(total, above=above, ties_above=ties_above)


def with_term(total: WeightedSum, index: int, term: Term) -> WeightedSum:
    return replace(total, terms=(*total.terms[:index], term, *total.terms[index + 1 :]))


def with_term_on(total: WeightedSum, index: int, subject: Subject, table: Table) -> WeightedSum:
    """Term `index` reads `subject`, weighted to matter as much as its neighbour. The threshold moves to the middle."""
    term = _balanced(_unit_term(table, subject), total.terms[1 if index == 0 else 0], table)
    return centred(with_term(total, index, term), table)


def centred(total: WeightedSum, table: Table) -> WeightedSum:
    """The sum with its threshold near the middle of the rows."""
    sums = np.sum([term.weight * term.inputs(table) for term in total.terms], axis=0)
    return replace(total, value=round_quantile(sums))


def as_sum(tests: Sequence[Test], table: Table) -> WeightedSum:
    """A sum of two of the tests' columns, each pulling the way that it did. Other columns make up any lack."""
    possible = sorted(summable(table), key=lambda one: one.kind(table) is not Kind.NUMBER)
    own = {subject_of(test): test for test in tests if subject_of(test) in possible}
    chosen = list(dict.fromkeys([*own, *possible]))[:2]
    if len(chosen) < 2:
        raise UserError("A weighted sum needs two columns of numbers or categories.")
    first, second = (_term_like(own[one], table) if one in own else _unit_term(table, one) for one in chosen)
    return centred(WeightedSum((first, _balanced(second, first, table)), above=True, value=0), table)


def as_tests(total: WeightedSum, table: Table) -> list[Test]:
    """A test for each term, on the side that the term pulls toward, near the rows that the sum holds for."""
    held = total.holds(table)
    tests = []
    for term in total.terms:
        wants_more = total.above == (term.weight >= 0)
        if term.level is not None:
            tests.append(levels_test(subject_of(term), [term.level], negated=not wants_more))
            continue
        values = term.inputs(table)[held] if held.any() else term.inputs(table)
        cut = round_quantile(values, 1 - _KEPT_SHARE if wants_more else _KEPT_SHARE)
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
    spread, wanted = (float(filled_sample(one.weight * one.inputs(table)).std()) for one in (term, other))
    return replace(term, weight=term.weight * round_significant(wanted / spread, 1)) if spread and wanted else term
