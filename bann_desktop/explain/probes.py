"""The values of one input at which a formula can change, and trying many of them on one row."""

from collections.abc import Collection, Iterator
from fractions import Fraction

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.names import unused_name
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats


def predict_with(formula: Formula, row: Table, tried: Column) -> Floats:
    """The row's prediction with each value of `tried` in place of its own."""
    others = row.select(name for name in formula.columns if name != tried.name).take(np.zeros(len(tried), np.intp))
    return formula.predict(Table.of(tried, *others))


def cuts_of(formula: Formula, row: Table, name: str) -> Floats:
    """Where a threshold or a sum flips as one number or date moves, ascending."""
    sums = [rule.condition for rule in formula.active_rules if isinstance(rule.condition, WeightedSum)]
    solved = [cut for condition in sums if (cut := _solve(condition, row, name)) is not None]
    return np.unique(np.array([*thresholds_of(formula, name), *solved], dtype=np.float64))


def thresholds_of(formula: Formula, name: str) -> list[float]:
    return [test.value for test in _tests_of(formula, name) if isinstance(test, Threshold)]


def levels_of(formula: Formula, name: str) -> list[str]:
    """The categories that the rules name."""
    return [level for test in _tests_of(formula, name) if isinstance(test, OneOf) for level in test.levels]


def reads_calendar(formula: Formula, name: str) -> bool:
    """Does a rule ask for this date's month or weekday?"""
    return any(isinstance(test, OneOf) and test.part is not None for test in _tests_of(formula, name))


def unlisted_level(levels: Collection[str]) -> str:
    return unused_name("new", levels)


def _tests_of(formula: Formula, name: str) -> Iterator[Test]:
    for rule in formula.active_rules:
        for piece in rule.condition.parts:
            test = piece.test if isinstance(piece, Term) else piece
            if test is not None and test.column == name:
                yield test


def _solve(condition: WeightedSum, row: Table, name: str) -> float | None:
    """The value that puts the sum on its threshold, worked out in decimals as on paper; None if no value does."""
    weight, gap = Fraction(0), _decimal(condition.value)
    for term in condition.terms:
        if term.column == name and term.level is None:
            weight += _decimal(term.weight)
        elif np.isnan(value := term.inputs(row)[0]):
            return None
        else:
            gap -= _decimal(term.weight) * _decimal(value)
    return float(gap / weight) if weight and abs(gap / weight) <= LARGEST_NUMBER else None


def _decimal(number: float) -> Fraction:
    return Fraction(repr(float(number)))
