"""Training again on resampled rows, to see which rules and columns are found again."""

from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints

RETRAININGS = 30
_MUCH_THE_SAME = 0.8  # A correlation between what two rules add.
_LEAST_PART = 0.05  # Of the spread of all that a column's rules add.


def resamples(rows: Ints, clusters: Ints | None, seed: int) -> Iterator[Ints]:
    """Bootstrap samples: as many rows, or whole clusters, drawn with replacement. `clusters` goes with `rows`."""
    random = np.random.default_rng(seed)
    units = np.arange(len(rows)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    count = int(units.max()) + 1
    for _ in range(RETRAININGS):
        times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
        yield rows.repeat(times_drawn[units])


def rules_found_again(rules: Sequence[Rule], retrainings: Sequence[Formula], table: Table) -> list[float]:
    """Each rule's share of the retrainings with one on its columns that moves the same rows the same way."""
    found = np.zeros((len(retrainings), len(rules)), dtype=bool)
    for columns in {frozenset(rule.columns) for rule in rules}:
        places = [place for place, rule in enumerate(rules) if {*rule.columns} == columns]
        own = np.array([_standard(rules[place].adds(table)) for place in places])
        are_lists = all(rules[place].shape.kind is RuleKind.CATEGORIES for place in places)
        for again, retraining in zip(found, retrainings, strict=True):
            if theirs := [rule.adds(table) for rule in retraining.active_rules if {*rule.columns} == columns]:
                again[places] = (own @ np.array([*map(_standard, theirs)]).T >= _MUCH_THE_SAME).any(axis=1)
                if are_lists:
                    again[places] |= _said_from_another_base(own, theirs)
    return [float(share) for share in found.mean(axis=0)]


def _said_from_another_base(own: Floats, theirs: Sequence[Floats]) -> Bools:
    """Of three levels, any two can be named. So a list is also found if theirs together set it apart the same way."""
    basis = np.array([*map(_standard, theirs)]).T
    likeness = np.linalg.norm(basis @ np.linalg.lstsq(basis, own.T)[0], axis=0)
    parts = np.linalg.lstsq(own.T, _standard(np.sum(theirs, axis=0)))[0]
    return np.asarray((likeness >= _MUCH_THE_SAME) & (parts > _LEAST_PART))


def column_found_again(name: str, retrainings: Sequence[Formula]) -> float:
    return sum(name in retraining.columns for retraining in retrainings) / len(retrainings)


def _standard(values: Floats) -> Floats:
    """Centred and of length 1, so that the product of two is their correlation."""
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    return np.asarray(centred / (np.linalg.norm(centred) or 1))
