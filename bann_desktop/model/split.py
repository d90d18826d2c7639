"""Which rows train, which choose the size and judge edits, and which are only reported."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Ints

VALIDATION_SHARE = 0.15
TEST_SHARE = 0.15
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers in the table, ascending. A row that is not learnt from is in none of the three."""

    fit: Ints
    validation: Ints
    test: Ints

    @classmethod
    def all_fit(cls, rows: Ints) -> "Split":
        return cls(rows, rows[:0], rows[:0])

    @property
    def held_out(self) -> Ints:
        return np.sort(np.concatenate([self.validation, self.test]))

    def only(self, kept: Bools) -> "Split":
        """Without the rows that are not `kept`, which has a flag for every row of the table."""
        return Split(*(rows[kept[rows]] for rows in (self.fit, self.validation, self.test)))


class Fold(NamedTuple):
    """One round of cross-validation, as row numbers in the table."""

    fit: Ints
    validation: Ints


def random_split(rows: Ints, seed: int, test_share: float = TEST_SHARE, target: Target | None = None) -> Split:
    """With a yes/no `target`, each part gets its share of each answer."""
    # Marking the rows and reading the marks back is quicker than sorting them.
    fit, validation, test = np.zeros((3, int(rows.max(initial=-1)) + 1), dtype=bool)
    for alike in _by_answer(np.random.default_rng(seed).permutation(rows), target):
        tested = _portion(test_share, len(alike))
        held_out = tested + _portion(VALIDATION_SHARE, len(alike))
        test[alike[:tested]] = True
        validation[alike[tested:held_out]] = True
        fit[alike[held_out:]] = True
    return Split(np.flatnonzero(fit), np.flatnonzero(validation), np.flatnonzero(test))


def random_folds(rows: Ints, seed: int, count: int = FOLDS, target: Target | None = None) -> tuple[Fold, ...]:
    """With a yes/no `target`, each fold gets its share of each answer."""
    turns = np.random.default_rng(seed).permutation(len(rows))
    if target is not None and target.is_yes_no:
        turns = np.argsort(np.lexsort((turns, target.values[rows])))  # One answer's rows are dealt, then the other's.
    fold_of = turns % count
    return tuple(Fold(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(min(count, len(rows))))


def _by_answer(rows: Ints, target: Target | None) -> list[Ints]:
    if target is None or not target.is_yes_no:
        return [rows]
    is_yes = target.values[rows] == 1
    return [rows[is_yes], rows[~is_yes]]


def _portion(share: float, rows: int) -> int:
    """Three rows are enough for each part to have one."""
    return max(round(share * rows), 1) if share and rows >= 3 else 0
