"""Where conditions hold in the whole table. A rule lasts for many sizes and folds, so it is evaluated once."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from bann_desktop.model.conditions import Condition, WeightedSum
from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import Progress
from bann_desktop.training.fitting.bitsets import Bits, pack, unpack

_BLOCK_ROWS = 16_000


class Coverage:
    def __init__(self, table: Table, progress: Progress) -> None:
        self.table, self.progress = table, progress
        self._bits = lru_cache(maxsize=2 * MOST_RULES)(lambda condition: pack(_holds(condition, table)))

    def bits(self, condition: Condition) -> Bits:
        self.progress.check()
        return self._bits(condition)

    def holds(self, condition: Condition) -> Bools:
        return unpack(self.bits(condition), self.table.rows)

    def predict(self, formula: Formula, rows: Ints) -> Floats:
        return formula.total((self.holds(rule.condition)[rows] for rule in formula.active_rules), len(rows))

    def mse(self, formula: Formula, actual: Floats, rows: Ints) -> float:
        return float(np.mean((actual[rows] - self.predict(formula, rows)) ** 2))


def _holds(condition: Condition, table: Table) -> Bools:
    """A sum of numbers takes several passes, which are quicker over blocks that fit in the processor's cache."""
    if not isinstance(condition, WeightedSum) or any(term.level for term in condition.terms):
        return condition.holds(table)
    columns = table.select(condition.columns)
    blocks = (
        Table.of(*(replace(column, data=column.data[first : first + _BLOCK_ROWS]) for column in columns))
        for first in range(0, table.rows, _BLOCK_ROWS)
    )
    return np.concatenate([condition.holds(block) for block in blocks])
