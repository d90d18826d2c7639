"""The rows on which rules are chosen: all the fit rows, or a seeded sample of a long table's."""

from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from bann_desktop.model.conditions import Test, all_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.problem import Problem

Singles = NDArray[np.float32]  # Whatever has a value for every row is in single precision, which is twice as quick.
Factor = Slope | Test  # A plain rule's activity is the product of its factors, each of which reads one column.

_MOST_ROWS = 8192
_ORDINARY = 2  # A row is ordinary if its squared distance from the average is within this many variances.
_COMPOUND_ROWS = 2  # A rule of several factors needs this many times the rows of a simple one.
_STREAM = 1  # Keeps the draw independent of a table that was made or shuffled with the same seed.
_COLUMNS_KEPT = 96


def rule_shape(factors: Iterable[Factor]) -> Shape:
    """The rule with these factors, at most one of which is a slope. Its shortest test is said first."""
    slope, tests = None, []
    for factor in factors:
        if isinstance(factor, Slope):
            slope = factor
        else:
            tests.append(factor)
    return Shape(all_of(*sorted(tests, key=lambda test: (test.pieces, test.column))), slope)


class PlainSample:
    """`weights` include the correction for how the rows were drawn, and average 1."""

    def __init__(self, problem: Problem, most_rows: int = _MOST_ROWS) -> None:
        self.random = np.random.default_rng([problem.options.seed, _STREAM])
        picked, weights = _draw(problem, most_rows, self.random)
        self.rows, self.width = len(picked), len(problem.usable)
        self.actual: Floats = problem.target.values[picked]
        self.weights: Floats = weights / weights.mean()
        self.deviation: Floats = _standardised(self.actual, self.weights)  # Of each target from the average.
        # Each side of a rule needs half a percent of the rows, from 6 to 20, but never more than a fifth of them.
        self.fewest_rows = max(1, min(self.rows // 5, int(np.clip(self.rows // 200, 6, 20))))
        # Columns are copied as they are needed, because a wide table's folds would otherwise each hold all of it.
        self.column = lru_cache(_COLUMNS_KEPT)(partial(_take, problem.table, picked))

    def fewest_rows_of(self, factors: int) -> int:
        """Among the many ways to join two factors, one can always be found that picks out a few odd rows."""
        return self.fewest_rows if factors == 1 else max(1, min(self.rows // 5, _COMPOUND_ROWS * self.fewest_rows))

    def table(self, names: Iterable[str]) -> Table:
        return Table(tuple(map(self.column, names)), self.rows)

    def score(self, formula: Formula) -> Floats:
        return formula.score(self.table(formula.columns))

    def activity(self, shape: Shape) -> tuple[Singles, float]:
        """The activity as a share of its largest value, and that value."""
        table = self.table(shape.columns)
        if shape.slope is None:
            return shape.condition.holds(table).astype(np.float32), 1.0
        activity = shape.activity(table)
        peak = float(np.abs(activity).max()) or 1.0
        return (activity / peak).astype(np.float32), peak


def _take(table: Table, rows: Ints, name: str) -> Column:
    return table[name].take(rows)


def _standardised(values: Floats, weights: Floats) -> Floats:
    centred = values - np.average(values, weights=weights)
    return np.asarray(centred / (np.sqrt(np.average(centred**2, weights=weights)) or 1))


def _draw(problem: Problem, most_rows: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows and their weights. Heavy and unusual rows are drawn more often, so that a rare answer is not missed."""
    fit = problem.fit
    weights = problem.target.weights_of(fit)
    weights = np.ones(len(fit)) if weights is None else weights
    if len(fit) <= most_rows:
        return fit, weights
    interest = weights * np.maximum(1, _standardised(problem.target.values[fit], weights) ** 2 / _ORDINARY)
    # Priority sampling: of the rows with the highest priorities, each stands for interest up to the next priority.
    priority = interest / (1 - random.random(len(fit)))
    threshold = np.partition(priority, -most_rows - 1)[-most_rows - 1]
    drawn = np.flatnonzero(priority > threshold)
    return fit[drawn], weights[drawn] * np.maximum(1, threshold / interest[drawn])
