"""The rows on which rules are chosen: all the fit rows, or a seeded sample of a long table's.

On every scale the search is a weighted least-squares problem. Its target is the *working response*: what the rules
being chosen add to the score now, plus the move that Newton's method asks for on each row.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np

from bann_desktop.model.conditions import TIE_MARGIN, Condition, Term, WeightedSum
from bann_desktop.model.dates import CALENDAR_PARTS, Part
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.fitting.bitsets import Bits, SetTotals, pack, stack, unpack
from bann_desktop.training.network.inputs import Levelled, Ordered
from bann_desktop.training.network.weights import Weights
from bann_desktop.training.problem import Problem

MOST_ROWS = 16_384
_MOST_EXTREME_ROWS = 1024
_EXTREME = 8  # Standard deviations from the average.


def fewest_rows(target: Target) -> int:
    """How many of these rows must lie on each side of a rule: half a percent, from 10 to 30, and at most a fifth.

    A handful of rare answers can have a rule to themselves, on any scale.
    """
    rows = len(target.values)
    fewest = min(rows // 5, int(np.clip(rows // 200, 10, 30)))
    if target.is_yes_no:
        yeses = int(target.values.sum())
        fewest = min(fewest, max(3, min(yeses, rows - yeses) // 2))
    return max(1, fewest)


class NetworkSample:
    """The sampled rows' inputs, their working response (centred and scaled), and where any condition holds."""

    def __init__(self, problem: Problem) -> None:
        self.usable, self.progress = frozenset(problem.usable), problem.progress
        self.random = np.random.default_rng(problem.options.seed)
        drawn, stands_for = _draw(problem.target, problem.fit, self.random)
        self.rows, self._target = len(drawn), problem.target.take(drawn)
        self.telling_rows = self.rows  # Those among which the error is spread.
        if stands_for is not None:
            self._target = self._target.weighted(stands_for)
            self.telling_rows = int(np.count_nonzero(stands_for < stands_for.max()))  # They are the extreme ones.
        self.fewest_rows = fewest_rows(self._target)
        self.ordered: dict[str, Ordered] = {}
        self.levelled: dict[tuple[str, Part | None], Levelled] = {}
        columns = []
        # In order of name, so that the order of the table's columns never breaks a tie.
        for name in sorted(problem.table.names):
            self.progress.check()
            columns.append(problem.table[name].take(drawn))
            if name in self.usable:
                self._add_inputs(columns[-1])
        self.table = Table(tuple(columns), self.rows)
        self._row_sets = _RowSets(self.table)
        self.sums = self._row_sets.sums

    @property
    def is_weighted(self) -> bool:
        return self._target.weights is not None

    def aim(self, scale: Scale, score: Floats, chosen_part: Floats) -> None:
        """Set the working response. `chosen_part` is what the rules being chosen add to the present `score`."""
        predicted, given = scale.prediction(score), self._target.weights
        counted = np.ones(self.rows) if given is None else given
        information = counted * scale.curvature(predicted)
        self.weights = Weights(self.rows, information)
        weights = self.weights.values
        response = chosen_part + counted * (self._target.values - predicted) / (weights * (information.mean() or 1))
        response -= np.average(response, weights=weights)
        spread = response.std() if self.weights.are_equal else np.sqrt(np.average(response**2, weights=weights))
        self.response: Floats = response / (spread or 1)
        self.squares = float(self.response @ (weights * self.response))
        self.totals = SetTotals(weights * self.response)

    def _add_inputs(self, column: Column) -> None:
        if column.kind is not Kind.CATEGORY:
            self.ordered[column.name] = Ordered(column)
        parts = {Kind.NUMBER: (), Kind.CATEGORY: (None,), Kind.DATE: CALENDAR_PARTS}[column.kind]
        for part in parts:
            self.levelled[column.name, part] = Levelled(column, part, max(1, self.fewest_rows // 2))

    def bits(self, conditions: Sequence[Condition]) -> Bits:
        return stack([self._row_sets.of(condition) for condition in conditions], self.rows)

    def sum_noise(self, terms: Sequence[Term]) -> float:
        """How far these terms' sums may be from what they are on paper."""
        sizes = [abs(term.weight) * (1 if term.level else self.ordered[term.column].magnitude) for term in terms]
        return 10 * TIE_MARGIN * sum(sizes)

    def holds(self, condition: Condition) -> Bools:
        return unpack(self._row_sets.of(condition), self.rows)


def _draw(target: Target, fit: Ints, random: np.random.Generator) -> tuple[Ints, Floats | None]:
    """Rows in random order, so that the first few are a sample too; and how many rows each stands for, if not alike.

    A long table's few extreme targets, such as its rare yeses, may hold most of what there is to explain. An even
    sample would have hardly any of them, so they are drawn apart.
    """
    if len(fit) <= MOST_ROWS:
        return random.choice(fit, len(fit), replace=False), None
    values = target.values[fit]
    deviations = np.abs(values - values.mean())
    is_extreme = deviations > _EXTREME * values.std()
    extreme, usual = fit[is_extreme], fit[~is_extreme]
    hold_most_variance = deviations[is_extreme] @ deviations[is_extreme] > deviations @ deviations / 2
    if not hold_most_variance or len(extreme) / len(fit) >= _MOST_EXTREME_ROWS / MOST_ROWS:
        return random.choice(fit, MOST_ROWS, replace=False), None
    count = min(len(extreme), _MOST_EXTREME_ROWS)
    groups = ((extreme, count), (usual, MOST_ROWS - count))
    drawn = np.concatenate([random.choice(rows, taken, replace=False) for rows, taken in groups])
    stands_for = np.concatenate([np.full(taken, len(rows) / taken) for rows, taken in groups])
    order = random.permutation(MOST_ROWS)
    return drawn[order], stands_for[order]


class _RowSets:
    """`Condition.holds`, remembering the tests and terms that many candidates share."""

    def __init__(self, table: Table) -> None:
        @lru_cache(maxsize=64)
        def shaved(term: Term) -> Floats:
            return term.shaved(table)

        @lru_cache(maxsize=64)
        def total(terms: tuple[Term, ...]) -> Floats:
            return reduce(np.add, map(shaved, terms))

        self.sums = total
        self._test = lru_cache(maxsize=4096)(lambda test: pack(test.holds(table)))

    def of(self, condition: Condition) -> Bits:
        if not isinstance(condition, WeightedSum):
            return reduce(np.bitwise_and, map(self._test, condition.tests))
        condition = condition.with_ties_below
        return pack(condition.passes(self.sums(condition.terms)))
