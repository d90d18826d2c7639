"""The rows on which rules are chosen, and the scale's loss on them as a weighted least-squares problem.

That problem is all that the search knows of scales. It is the one that a step of Newton's method solves.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from bann_desktop.model.conditions import Condition, Term, Test, WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.problem import Problem

Singles = NDArray[np.float32]  # Whatever has a value for every row is in single precision, which is twice as quick.

MOST_ROWS = 8192
_ORDINARY = 2  # A row is ordinary if its squared distance from the average is within this many variances.
_STREAM = 1  # Keeps the draw independent of a table that was made or shuffled with the same seed.
_ARRAYS_KEPT = 96
_WILD_ROWS = 8
_FEW_CLUSTERS = 0.8  # As a share of the rows.

_LEAST_CURVATURE = 1e-3  # As a share of the average. Without it, a certain prediction asks for an endless step.
_PRECISION = 4e-7  # Single precision cannot tell a gain below this share of the response's variance from noise.


class Sample:
    """All the fit rows, or a seeded sample of a long table's. `weights` correct for the draw, and average 1."""

    def __init__(self, problem: Problem, most_rows: int = MOST_ROWS) -> None:
        self.random = np.random.default_rng([problem.options.seed, _STREAM])
        picked, weights = _draw(problem, most_rows, self.random)
        self.rows, self.width, self.progress = len(picked), len(problem.usable), problem.progress
        self.actual: Floats = problem.target.values[picked]
        self.weights: Floats = weights / weights.mean()
        self.deviations: Floats = self.weights * _standardised(self.actual, self.weights)  # From the average target.
        self._clusters = problem.clusters_of(picked)
        # Columns are copied as they are needed, because a wide table's folds would otherwise each hold all of it.
        self.column = column = lru_cache(_ARRAYS_KEPT)(lambda name: problem.table[name].take(picked))

        # Many candidates share a test or a term. No cache refers to the sample, which can thus be freed at once.
        @lru_cache(_ARRAYS_KEPT)
        def passes(test: Test) -> Bools:
            return test.holds(Table.of(column(test.column)))

        @lru_cache(_ARRAYS_KEPT)
        def shaved(term: Term) -> Floats:
            return term.shaved(Table.of(column(term.column)))

        self._passes, self._shaved = passes, shaved

    def design_effects(self, gradients: Singles) -> Floats | float:
        """For each line of [candidate, row]: how many times its sum varies more for the rows being clustered."""
        if self._runs is None:
            return 1.0
        order, firsts = self._runs
        sums = np.add.reduceat(gradients[:, order], firsts, axis=1)
        return np.asarray(np.maximum(1, (sums**2).sum(axis=1) / ((gradients**2).sum(axis=1) + 1e-30)), np.float64)

    @cached_property
    def _runs(self) -> tuple[Ints, Ints] | None:
        """The rows cluster by cluster, and where each cluster begins; None if nearly every row is its own."""
        if self._clusters is None:
            return None
        order = np.argsort(self._clusters, kind="stable")
        firsts = np.flatnonzero(np.diff(self._clusters[order], prepend=-1))
        return (order, firsts) if len(firsts) < _FEW_CLUSTERS * self.rows else None

    def table(self, names: Iterable[str]) -> Table:
        return Table(tuple(map(self.column, names)), self.rows)

    def score(self, formula: Formula) -> Floats:
        return formula.score(self.table(formula.columns))

    def sums(self, terms: Iterable[Term]) -> Floats:
        return reduce(np.add, map(self._shaved, terms))

    def holds(self, condition: Condition) -> Bools:
        if not isinstance(condition, WeightedSum):
            return reduce(np.logical_and, map(self._passes, condition.tests))
        condition = condition.with_ties_below
        return condition.passes(self.sums(condition.terms))

    def activity(self, shape: Shape) -> tuple[Singles, float]:
        """The activity as a share of its largest value, and that value."""
        if shape.is_step:
            return self.holds(shape.condition).astype(np.float32), 1.0
        activity = shape.activity(self.table(shape.columns))
        peak = float(np.abs(activity).max()) or 1.0
        return (activity / peak).astype(np.float32), peak


class WorkingProblem:
    """`response` is what a Newton step would fit with the start and the free rules, under `weights` that average 1.

    It is centred and divided by `spread`. Gains, penalties, `noise` and `remaining` are weighted sums of its squares.
    `last_fall` is the share of the loss that the latest rule took away.
    """

    def __init__(self, sample: Sample, scale: Scale, offset: Floats, score: Floats, last_fall: float = 0) -> None:
        self.sample, self.scale, self.offset, self.score, self.last_fall = sample, scale, offset, score, last_fall
        prediction = scale.prediction(score)
        curvature = np.maximum(scale.curvature(prediction), scale.least_curvature(prediction))
        curvature = np.maximum(curvature, _LEAST_CURVATURE * curvature.mean() or 1.0)
        information = sample.weights * curvature
        weights = information / information.mean()
        miss = (sample.actual - prediction) / curvature
        response = score - offset + miss
        self.centre = float(weights @ response) / sample.rows
        response -= self.centre
        self.spread = float(np.sqrt(weights @ response**2 / sample.rows)) or 1.0
        self.weights: Singles = weights.astype(np.float32)
        self.roots: Singles = np.sqrt(self.weights)
        self.response: Singles = (response / self.spread).astype(np.float32)
        self.loss = float(sample.weights @ scale.loss(sample.actual, score))

        # What a rule that knows nothing gains by luck, on average.
        self.noise = max(float(np.mean((weights * miss / self.spread) ** 2)), _PRECISION * sample.rows)
        self.misses: Singles = (self.roots * miss / self.spread).astype(np.float32)  # In the terms of a pool's rows.
        self.remaining = float(self.loss / information.mean() / self.spread**2) * scale.within_reach
        # The shares of the response's variance that the present rules explain and leave.
        self.unexplained = float(weights @ miss**2) / sample.rows / self.spread**2
        self.explained = float(weights @ (response - miss) ** 2) / sample.rows / self.spread**2

    @cached_property
    def wildest(self) -> Ints:
        """The few rows that are missed by the most."""
        return np.argpartition(-np.abs(self.misses), min(_WILD_ROWS, len(self.misses)) - 1)[:_WILD_ROWS]

    def at(self, score: Floats) -> "WorkingProblem":
        """The same problem near another score."""
        return WorkingProblem(self.sample, self.scale, self.offset, score, self.last_fall)

    def distance_to(self, score: Floats) -> float:
        """The typical change in the score. Off the add scale, the weights change by about that share."""
        return float(np.sqrt(self.weights @ (score - self.score) ** 2 / self.sample.rows))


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
