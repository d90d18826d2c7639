"""Which rows train, which choose the size and judge edits, and which are only reported."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bann_desktop.support.arrays import Ints

VALIDATION_SHARE = 0.15
TEST_SHARE = 0.15
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers in the table, ascending. A row with a blank target is in none of the three."""

    fit: Ints
    validation: Ints
    test: Ints

    @classmethod
    def all_fit(cls, rows: Ints) -> "Split":
        return cls(rows, rows[:0], rows[:0])


class Fold(NamedTuple):
    """One round of cross-validation, as row numbers in the table."""

    fit: Ints
    validation: Ints


def random_split(rows: Ints, seed: int, test_share: float = TEST_SHARE) -> Split:
    shuffled = np.random.default_rng(seed).permutation(rows)
    tested = round(test_share * len(rows))
    held_out = tested + round(VALIDATION_SHARE * len(rows))
    return Split(np.sort(shuffled[held_out:]), np.sort(shuffled[tested:held_out]), np.sort(shuffled[:tested]))


def random_folds(rows: Ints, seed: int, count: int = FOLDS) -> tuple[Fold, ...]:
    fold_of = np.random.default_rng(seed).permutation(len(rows)) % count
    return tuple(Fold(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(min(count, len(rows))))
