"""The lowest and highest output of a formula, whatever its inputs.

Adding up all the positive amounts overshoots, because rules exclude each other. Each column has only a few cases that
the rules tell apart, so the best case can be chosen one column at a time (variable elimination).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.probes import levels_of, reads_calendar, thresholds_of, unlisted_level
from bann_desktop.model.conditions import AllOf, Test, WeightedSum
from bann_desktop.model.dates import DAY
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_MOST_CASES = 1_000_000


@dataclass(frozen=True)
class OutputRange:
    """No row's prediction is outside it. If `exact`, some row reaches each end; otherwise the ends are only limits."""

    lowest: float
    highest: float
    exact: bool


class _Gains(NamedTuple):
    """What some rules add, with one axis per column (in sorted order) and one entry per case of that column."""

    columns: tuple[str, ...]
    amounts: Floats


def output_range(formula: Formula) -> OutputRange:
    cases = {name: _cases(formula, name) for name in formula.columns}
    gains, free_amounts = [], []
    for rule in formula.active_rules:
        if isinstance(rule.condition, WeightedSum):  # Taken to hold or not as suits, whatever the other rules do.
            free_amounts.append(rule.amount)
        else:
            gains.append(_gains(rule.condition, rule.amount, cases))
    rise, rise_exact = _largest_total(gains)
    fall, fall_exact = _largest_total([_Gains(columns, -amounts) for columns, amounts in gains])
    return OutputRange(
        round(formula.start - fall + sum(min(amount, 0) for amount in free_amounts), formula.places),
        round(formula.start + rise + sum(max(amount, 0) for amount in free_amounts), formula.places),
        rise_exact and fall_exact and not free_amounts,
    )


def _cases(formula: Formula, name: str) -> Table:
    """A value for each way in which the tests on one column can come out."""
    kind = formula.kinds().get(name, Kind.NUMBER)
    if kind is Kind.CATEGORY:
        levels = levels_of(formula, name)
        column = Column.of_texts(name, [*levels, unlisted_level(levels), None])
    else:
        cuts = np.array(thresholds_of(formula, name) or [0.0])
        values = np.append(cuts, cuts + 1 if kind is Kind.DATE else np.nextafter(cuts, np.inf))
        if reads_calendar(formula, name):
            values = np.append(values, (cuts[:, None] // DAY + np.arange(-400, 400)) * DAY)
        column = Column(name, kind, np.append(values, np.nan))
    table = Table.of(column)
    tests = [test for rule in formula.active_rules for test in _tests(rule.condition) if test.column == name]
    outcomes = np.array([column.blank, *(test.holds(table) for test in tests)])
    return table.take(np.unique(outcomes, axis=1, return_index=True)[1])


def _tests(condition: Test | AllOf | WeightedSum) -> tuple[Test, ...]:
    if isinstance(condition, WeightedSum):
        return ()
    return condition.tests


def _gains(condition: Test | AllOf, amount: float, cases: dict[str, Table]) -> _Gains:
    columns = tuple(sorted(condition.columns))
    amounts: Floats = np.array(amount, dtype=np.float64)
    for test in _tests(condition):
        amounts = amounts * _spread(_Gains((test.column,), test.holds(cases[test.column]).astype(np.float64)), columns)
    return _Gains(columns, amounts)


def _spread(gains: _Gains, columns: tuple[str, ...]) -> Floats:
    """With an axis of length one for each of `columns` that it does not depend on."""
    return np.expand_dims(gains.amounts, [axis for axis, name in enumerate(columns) if name not in gains.columns])


def _largest_total(gains: list[_Gains]) -> tuple[float, bool]:
    """And whether it is exact: rules too entangled to be tried together are each given their own best case."""
    sizes = {name: size for columns, amounts in gains for name, size in zip(columns, amounts.shape, strict=True)}
    while names := sorted({name for part in gains for name in part.columns}):
        linked = {name: {other for part in gains if name in part.columns for other in part.columns} for name in names}
        work, name = min((math.prod(sizes[other] for other in linked[name]), name) for name in names)
        if work > _MOST_CASES:
            break
        columns = tuple(sorted(linked[name]))
        together = sum((_spread(part, columns) for part in gains if name in part.columns), np.zeros(()))
        best = _Gains(tuple(other for other in columns if other != name), together.max(axis=columns.index(name)))
        gains = [*(part for part in gains if name not in part.columns), best]
    return sum(float(part.amounts.max()) for part in gains), not names
