"""Friendlier numbers: the roundest thresholds, weights and amounts that change little."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from enum import Enum

import numpy as np

from bann_desktop.model.conditions import AllOf, Condition, Test, Threshold, WeightedSum
from bann_desktop.model.dates import EARLIEST, LATEST, to_datetime
from bann_desktop.model.decimals import round_significant, significant_digits
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Table


class Boldness(Enum):
    """The digits left in an amount, and the share of the rows on its smaller side that a threshold may move."""

    GENTLE = (3, 0.03)
    MEDIUM = (2, 0.12)
    BOLD = (1, 0.35)

    def __init__(self, digits: int, moved: float) -> None:
        self.digits = digits
        self.moved = moved


def friendlier(formula: Formula, table: Table, boldness: Boldness, only: Collection[int] | None = None) -> Formula:
    """Round the unlocked rules in `only`; by default all of them, and the start."""
    average = formula.predict(table).mean()
    for index, rule in enumerate(formula.rules):
        if not rule.locked and (only is None or index in only):
            condition = _friendlier_condition(rule.condition, table, boldness)
            amount = round_significant(rule.amount, boldness.digits)
            formula = formula.with_rule(index, replace(rule, condition=condition, amount=amount))
    if only is not None or not formula.rules:
        return formula
    # The start makes up for the drift. It is added to the amounts, so it is rounded at their scale and not its own.
    start = float(formula.start + average - formula.predict(table).mean())
    usual = float(np.median([abs(rule.amount) for rule in formula.rules])) or 1
    return replace(formula, start=round(start, boldness.digits - 1 - math.floor(math.log10(usual))))


def _friendlier_condition(condition: Condition, table: Table, boldness: Boldness) -> Condition:
    if isinstance(condition, AllOf):
        return AllOf(tuple(_friendlier_test(test, table, boldness) for test in condition.tests))
    if isinstance(condition, WeightedSum):
        is_close = _Closeness(condition, table, boldness)
        return next(filter(is_close, _rounder_sums(condition, table)), condition)
    return _friendlier_test(condition, table, boldness)


def _friendlier_test(test: Test, table: Table, boldness: Boldness) -> Test:
    if not isinstance(test, Threshold):
        return test
    values = _rounder_dates(test.value) if test.is_date else _rounder_numbers(test.value)
    return next(filter(_Closeness(test, table, boldness), (replace(test, value=value) for value in values)), test)


class _Closeness:
    """Says whether another condition holds for nearly the same rows."""

    def __init__(self, condition: Condition, table: Table, boldness: Boldness) -> None:
        self._table = table
        self._held = condition.holds(table)
        count = np.count_nonzero(self._held)
        self._allowed = boldness.moved * min(count, table.rows - count)

    def __call__(self, other: Condition) -> bool:
        return bool(np.count_nonzero(other.holds(self._table) != self._held) <= self._allowed)


def _rounder_numbers(value: float) -> Iterator[float]:
    """Roundest first: for 73.4 these are 70, 75, 73, 73.5 and 73.4."""
    for digits in range(1, significant_digits(value)):
        yield round_significant(value, digits)
        places = digits - 1 - math.floor(math.log10(abs(value)))
        yield round(round(2 * value, places) / 2, places + 1)
    yield value


def _rounder_dates(seconds: float) -> Iterator[float]:
    """The nearest new year, first of a month and midnight."""
    moment = np.datetime64(to_datetime(seconds), "s")
    for unit in "YMD":
        floor = moment.astype(f"datetime64[{unit}]")
        ends = [float(end.astype("datetime64[s]").astype(np.int64)) for end in (floor, floor + 1)]
        yield min((end for end in ends if EARLIEST <= end <= LATEST), key=lambda end: abs(end - seconds))


def _rounder_sums(condition: WeightedSum, table: Table) -> Iterator[WeightedSum]:
    inputs = np.array([term.inputs(table) for term in condition.terms])
    inputs = inputs[:, ~np.isnan(inputs).any(axis=0)]
    if not inputs.size:
        return
    weights = np.array([term.weight for term in condition.terms])
    # Turn the line about the rows that lie along it, or a new weight would sweep it across the table.
    distance = np.abs(weights @ inputs - condition.value)
    pivot = inputs[:, distance <= np.quantile(distance, 0.05)].mean(axis=1)
    for digits in range(1, max(map(significant_digits, weights)) + 1):
        terms = tuple(replace(term, weight=round_significant(term.weight, digits)) for term in condition.terms)
        shift = float((np.array([term.weight for term in terms]) - weights) @ pivot)
        value = round_significant(condition.value + shift, 8) if shift else condition.value
        yield from (WeightedSum(terms, condition.above, rounder) for rounder in _rounder_numbers(value))
