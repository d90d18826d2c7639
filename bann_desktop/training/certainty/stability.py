"""Training again on resampled rows, to see which rules and columns are found again."""

from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats, Ints

RETRAININGS = 30
_MUCH_THE_SAME = 0.8  # A correlation between what two rules add.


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
    own = [_standard(rule.adds(table)) for rule in rules]
    found = np.zeros((len(retrainings), len(rules)), dtype=bool)
    for again, retraining in zip(found, retrainings, strict=True):
        for other in retraining.active_rules:
            if rivals := [place for place, rule in enumerate(rules) if {*rule.columns} == {*other.columns}]:
                theirs = _standard(other.adds(table))
                again[rivals] |= [own[place] @ theirs >= _MUCH_THE_SAME for place in rivals]
    return [float(share) for share in found.mean(axis=0)]


def column_found_again(name: str, retrainings: Sequence[Formula]) -> float:
    return sum(name in retraining.columns for retraining in retrainings) / len(retrainings)


def _standard(values: Floats) -> Floats:
    """Centred and of length 1, so that the product of two is their correlation."""
    centred = (values - values.mean()) / (np.ptp(values) or 1)
    return np.asarray(centred / (np.linalg.norm(centred) or 1))
