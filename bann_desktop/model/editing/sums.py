"""Editing a weighted sum: its terms, its change to and from separate tests, rounder weights, and its line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.model.conditions import SIGNS, Term, Test, WeightedSum
from bann_desktop.model.decimals import round_significant, shortest_between, significant_digits
from bann_desktop.model.editing.parts import Comparator, comparison_of, levels_of, levels_test, subject_of, value_test
from bann_desktop.model.editing.subjects import Subject, known, round_value, subjects
from bann_desktop.model.lines import Shape
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

Point = tuple[float, float]

_KEPT_SHARE = 0.85  # Of the rows that a sum holds for, about this many pass each of the tests that replace it.
_AGAINST = (Comparator.UNDER, Comparator.AT_MOST, Comparator.NONE_OF)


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
    return replace(total, value=round_value(np.sum([term.weight * term.inputs(table) for term in total.terms], axis=0)))


def as_sum(tests: Sequence[Test], table: Table) -> WeightedSum:
    """Over the same columns, each pulling the way that it did, as far as it can be; then over the table's numbers."""
    possible = sorted(summable(table), key=lambda one: one.kind(table) is not Kind.NUMBER)
    own = {subject_of(test): test for test in tests if subject_of(test) in possible}
    chosen = list(dict.fromkeys([*own, *possible]))[:2]
    if len(chosen) < 2:
        raise UserError("A weighted sum needs two columns of numbers or categories.")
    first, second = (_term_like(own[one], table) if one in own else _unit_term(table, one) for one in chosen)
    return centred(WeightedSum((first, _balanced(second, first, table)), True, 0), table)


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
        cut = round_value(values, 1 - _KEPT_SHARE if wants_more else _KEPT_SHARE)
        tests.append(value_test(term.column, Comparator.OVER if wants_more else Comparator.AT_MOST, (cut,), False))
    return tests


def with_rounder_weights(total: WeightedSum, table: Table) -> Iterator[WeightedSum]:
    """Roundest first."""
    inputs = np.array([term.inputs(table) for term in total.terms])
    inputs = inputs[:, ~np.isnan(inputs).any(axis=0)]
    if not inputs.size:
        return
    weights = np.array([term.weight for term in total.terms])
    # Turn the line about the rows that lie along it, or a new weight would sweep it across the table.
    distance = np.abs(weights @ inputs - total.value)
    pivot = inputs[:, distance <= np.quantile(distance, 0.05)].mean(axis=1)
    for digits in range(1, max(map(significant_digits, weights)) + 1):
        terms = tuple(replace(term, weight=round_significant(term.weight, digits)) for term in total.terms)
        shift = float((np.array([term.weight for term in terms]) - weights) @ pivot)
        yield replace(total, terms=terms, value=round_significant(total.value + shift, 8) if shift else total.value)


@dataclass(frozen=True)
class Boundary:
    """A weighted sum in its plane: `a * x + b * y = value`. `view` is the width and height of what is on screen."""

    total: WeightedSum
    view: Point

    @property
    def weights(self) -> Point:
        """A third term shares the vertical axis with the second, and that axis then shows their weighted total."""
        first, *rest = self.total.terms
        return first.weight, rest[0].weight if len(rest) == 1 else 1.0

    @property
    def normal(self) -> Floats:
        """One view's length square to the line as it looks on screen, toward larger sums. Zero if there is no line."""
        on_screen = np.multiply(self.weights, self.view)
        return np.asarray(on_screen / (np.hypot(*on_screen) or 1) * self.view)

    @property
    def along(self) -> Floats:
        across, up = self.normal / self.view
        return np.asarray(np.array([up, -across]) * self.view)

    @property
    def degrees(self) -> float:
        across, up = self.along
        return float(np.degrees(np.arctan2(up, across)))

    def nearest_to(self, point: Point) -> Floats:
        gap = self.total.value - np.dot(self.weights, point)
        return np.asarray(point + self.normal * gap / (np.dot(self.weights, self.normal) or 1))

    def holding_side(self, middle: Point, reach: float) -> list[Floats]:
        """The corners of the side on which the sum holds, out to `reach` views from the middle."""
        centre, along = self.nearest_to(middle), reach * self.along
        away = reach * self.normal * (1 if self.total.above else -1)
        return [centre - along, centre + along, centre + along + away, centre - along + away]

    def handle_within(self, pivot: Floats, ranges: Sequence[Point]) -> Floats:
        """A point on the line to turn it by: as far from the pivot as stays in view."""
        low, high = np.transpose(ranges)
        points = [pivot + reach * self.along for reach in (0.35, -0.35, 0.2, -0.2, 0.1, -0.1)]
        return next((point for point in points if np.all((low < point) & (point < high))), points[0])

    def moved_to(self, point: Point, leeway: Point) -> WeightedSum:
        value, reach = float(np.dot(self.weights, point)), float(np.abs(self.weights) @ leeway)
        return replace(self.total, value=shortest_between(value - reach, value + reach))

    def turned(self, pivot: Point, handle: Point, leeway: Point) -> WeightedSum:
        """Through both points. The weight that was 1 keeps its size, and the rule keeps its side of the line."""
        across, up = np.subtract(handle, pivot)
        weights = np.array([-up, across])
        weights *= 1 if weights @ self.normal >= 0 else -1
        kept = 1 if abs(self.weights[1]) == 1 or not self.weights[0] else 0
        if not weights[kept]:
            return self.total
        weights *= abs(self.weights[kept] / weights[kept])
        a, b = (round_significant(weight, 15 if index == kept else 2) for index, weight in enumerate(weights))
        first, *rest = self.total.terms
        terms = (replace(term, weight=b * term.weight if len(rest) > 1 else b) for term in rest)
        turned = replace(self.total, terms=(replace(first, weight=a), *terms))
        return replace(self, total=turned).moved_to(pivot, leeway)


def _unit_term(table: Table, subject: Subject) -> Term:
    if subject.values(table).blank.all():
        raise UserError(f'"{subject.column}" is blank in every row, so it cannot be added up.')
    level = subject.commonest(table) if subject.kind(table) is Kind.CATEGORY else None
    return Term(subject.column, 1.0, level, subject.part)


def _term_like(test: Test, table: Table) -> Term:
    term = _unit_term(table, subject_of(test))
    weight = -1.0 if comparison_of(test) in _AGAINST else 1.0
    return replace(term, weight=weight, level=next(iter(levels_of(test)), term.level))


def _balanced(term: Term, other: Term, table: Table) -> Term:
    spread, wanted = (float(known(one.weight * one.inputs(table)).std()) for one in (term, other))
    return replace(term, weight=term.weight * round_significant(wanted / spread, 1)) if spread and wanted else term
