"""Some rows of a table with their target, and each shape's activity on them.

A shape lasts for many sizes of a growing formula, so its activity is worked out once. A step's is kept as bits,
64 rows to a word, so that the overlap of two steps costs one popcount.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import squared_misses
from bann_desktop.model.rules import MOST_RULES, Shape
from bann_desktop.model.scale import Scale, losses_of
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.problem import Problem

Bits = NDArray[np.uint64]  # The last axis holds the words of one set of rows.

_BLOCK_ROWS = 8192  # Several passes over a block this long stay in the processor's cache. A multiple of 64.
_MOST_KEPT_BYTES = 250e6
_CANCELLED = 1e-7  # A difference below this share of its terms has too few right digits left.


@dataclass(frozen=True, eq=False)
class Activity:
    """`span` is a typical difference between two rows. For a step it is 1, and it is 0 if all rows are alike."""

    kept: NDArray[Any]  # A step's bits, or else each row's value.
    mean: float
    span: float

    @property
    def is_step(self) -> bool:
        return bool(self.kept.dtype == np.uint64)

    @property
    def varies(self) -> bool:
        return self.span > 0

    def between(self, first: int, end: int) -> Bools | Floats:
        """On these rows, of which the first is a multiple of 64."""
        return unpack(self.kept[first // 64 :], end - first) if self.is_step else self.kept[first:end]


class RowMisses(NamedTuple):
    losses: Floats  # Of each row.
    mse: float
    figure: float  # The mean of the target's own `Measure`.


class Rows:
    """`rows` are places in the table, and each has a target. By default they are all that have one."""

    def __init__(self, table: Table, target: Target, rows: Ints | None = None, progress: Progress = SILENT) -> None:
        self._table, self._target, self.progress = table, target, progress
        self._rows = target.known_rows() if rows is None else rows
        self.count, self.among = len(self._rows), target.among
        self.actual, self.weights = target.values[self._rows], target.weights_of(self._rows)
        self.total_weight = float(self.count if self.weights is None else self.weights.sum())
        self._is_whole_table = np.array_equal(self._rows, np.arange(table.rows))
        self._columns: dict[str, Column] = {}
        self._activities: dict[Shape, Activity] = {}  # The most recently used are last.
        self._kept_bytes = 0
        self._loss_shifts: dict[Scale, float] = {}

    @classmethod
    def of(cls, problem: Problem, rows: Ints | None = None) -> "Rows":
        """By default, its fit rows."""
        return cls(problem.table, problem.target, problem.fit if rows is None else rows, problem.progress)

    def every(self, stride: int) -> "Rows":
        return Rows(self._table, self._target, self._rows[::stride], self.progress)

    def weighted(self, values: Floats, part: slice = slice(None)) -> Floats:
        """The last axis of `values` is this part of the rows."""
        return values if self.weights is None else values * self.weights[part]

    def total(self, values: Floats | Bools, part: slice = slice(None)) -> float:
        return float(values.sum() if self.weights is None else np.einsum("i,i", self.weights[part], values))

    def mean(self, values: Floats | Bools) -> float:
        return self.total(values) / self.total_weight

    @cached_property
    def truths(self) -> Floats:
        return self._target.take(self._rows).truths

    @cached_property
    def average(self) -> float:
        return self.mean(self.actual)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._table[name] if self._is_whole_table else self._table[name].take(self._rows)
        return self._columns[name]

    def table(self, names: Sequence[str]) -> Table:
        return Table.of(*map(self.column, names))

    def activity(self, shape: Shape) -> Activity:
        self.progress.check()
        activity = self._activities.pop(shape, None)
        if activity is None:
            activity = self._step(shape) if shape.is_step else self._distances(shape)
            self._kept_bytes += activity.kept.nbytes
        self._activities[shape] = activity
        while len(self._activities) > 2 * MOST_RULES or self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes -= self._activities.pop(next(iter(self._activities))).kept.nbytes
        return activity

    def blocks(self, activities: Sequence[Activity]) -> Iterator[tuple[slice, Floats]]:
        """Each block of rows, with [1 + activity, row]: ones for the start, and then each activity less its mean.

        The matrix is filled afresh for each block, so the caller may overwrite it.
        """
        matrix = np.empty((1 + len(activities), min(self.count, _BLOCK_ROWS)))
        for part in self._parts(_BLOCK_ROWS):
            block = matrix[:, : part.stop - part.start]
            block[0] = 1
            for line, activity in zip(block[1:], activities, strict=True):
                np.subtract(activity.between(part.start, part.stop), activity.mean, out=line)
            yield part, block

    def score(self, formula: Formula) -> Floats:
        return np.concatenate([score for _, score in self._scores(formula)])

    def scores(self, formula: Formula) -> Floats:
        """As `Formula.scores`."""
        if not formula.among:
            return self.score(formula)
        scores = np.outer([*map(formula.scale.effect, formula.starts)], np.ones(self.count))
        for rule in formula.active_rules:
            scores += np.outer(rule.effects, self.activity(rule.shape).between(0, self.count))
        return scores

    def misses(self, formula: Formula) -> RowMisses:
        """The losses are the score's, which is what is fitted. The other figures are of the bounded prediction."""
        scores, scale = self.scores(formula), formula.scale
        outputs = formula.outputs_at(scores)
        return RowMisses(
            losses=losses_of(scale, self.truths, outputs) if formula.among else scale.loss(self.actual, scores),
            mse=self.mean(squared_misses(self.truths, outputs)),
            figure=self.mean(self._target.kind.measure.by_row(self.truths, outputs)),
        )

    def errors(self, formula: Formula) -> tuple[float, float]:
        """The mean loss and the mean squared error, before any bounds, more quickly than from `misses`."""
        scale, shift = formula.scale, self.loss_shift(formula.scale)
        loss, squares = shift, 0.0
        for part, score in self._scores(formula):
            actual, predicted = self.actual[part], scale.prediction(score)
            loss += self.total(scale.shifted_loss(actual, score, predicted), part)
            squares += self.total((actual - predicted) ** 2, part)
        if loss < _CANCELLED * abs(shift):
            loss = self.total(self.misses(formula).losses)
        return loss / self.total_weight, squares / self.total_weight

    def loss_shift(self, scale: Scale) -> float:
        """What turns the total of the scale's `shifted_loss` into the total of its `loss`."""
        if scale not in self._loss_shifts:
            score = scale.score(np.full(1, self.average))
            shifted = scale.shifted_loss(self.actual, score, scale.prediction(score))
            self._loss_shifts[scale] = self.total(scale.loss(self.actual, score) - shifted)
        return self._loss_shifts[scale]

    def _scores(self, formula: Formula) -> Iterator[tuple[slice, Floats]]:
        activities = [self.activity(rule.shape) for rule in formula.active_rules]
        start, places = float(formula.scale.effect(formula.start)), formula.exact_places
        for part in self._parts(4 * _BLOCK_ROWS):
            score = np.full(part.stop - part.start, start)
            for rule, activity in zip(formula.active_rules, activities, strict=True):
                score += rule.adds_at(activity.between(part.start, part.stop))
            yield part, score if places is None else score.round(places)

    def _parts(self, length: int) -> Iterator[slice]:
        for first in range(0, self.count, length):
            self.progress.check()
            yield slice(first, min(first + length, self.count))

    def _step(self, shape: Shape) -> Activity:
        held = shape.condition.holds(self.table(shape.columns))
        count = int(np.count_nonzero(held))
        mean = count / self.count if self.weights is None else self.mean(held)
        return Activity(pack(held), mean, span=1.0 if 0 < count < self.count else 0.0)

    def _distances(self, shape: Shape) -> Activity:
        values = shape.activity(self.table(shape.columns))
        mean = self.mean(values)
        if values.min() == values.max():
            return Activity(values, mean, 0.0)
        # A step that touches this share of the rows has a variance of share * (1 - share), and a span of 1.
        share = min(self.mean(values != 0), 0.5)
        deviations = values - mean
        deviations *= deviations
        return Activity(values, mean, (self.mean(deviations) / (share * (1 - share))) ** 0.5)


def pack(held: Bools) -> Bits:
    return np.frombuffer(np.packbits(held).tobytes().ljust(8 * -(-len(held) // 64), b"\0"), dtype=np.uint64)


def unpack(bits: Bits, rows: int) -> Bools:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=rows).view(np.bool_)


def overlaps(few: Bits, many: Bits) -> Floats:
    """[few, many]: how many rows each pair of sets shares."""
    return np.array([np.bitwise_count(one & many).sum(axis=1, dtype=np.uint32) for one in few], dtype=np.float64)
