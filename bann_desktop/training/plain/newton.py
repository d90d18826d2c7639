"""Keeping a selection's working weights close to those of its own fit. On the add scale they never change."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from bann_desktop.training.plain.catalogue import Candidate, Catalogue
from bann_desktop.training.plain.pool import ActivityPool
from bann_desktop.training.plain.selection import Selection
from bann_desktop.training.plain.working import WorkingProblem

_SPARES = 40  # Candidates that were not chosen and are kept for the next pool.
_SETTLED = 0.15  # A smaller change in the score leaves the working weights good enough.
_MOST_STEPS = 6
_MOST_HALVINGS = 12


def pooled(
    catalogue: Catalogue, working: WorkingProblem, members: Sequence[Candidate], others: Sequence[Candidate]
) -> Selection:
    """The members as a selection from a new pool of them and the others."""
    pool = ActivityPool(catalogue, working, working.ridge(len(members)), chain(members, others))
    return Selection(pool, [pool.numbers[member.shape] for member in members])


def settled(selection: Selection) -> Selection:
    """The same rules, in a new pool if Newton steps on their amounts move the score much."""
    working = selection.pool.working
    if working.scale.is_linear or working.distance_to(selection.score) < _SETTLED:
        return selection
    return repooled(selection)


def repooled(selection: Selection) -> Selection:
    """The same rules in a new pool, whose working problem has followed Newton's method to their best amounts."""
    catalogue, working = selection.pool.catalogue, selection.pool.working
    members, latest = [selection.pool.candidates[member] for member in selection.members], selection
    for _ in range(_MOST_STEPS):
        step = latest.score - working.score
        trials = (working.at(working.score + step / 2**halvings) for halvings in range(_MOST_HALVINGS))
        moved = next((trial for trial in trials if trial.loss < working.loss), working)
        distance, working = working.distance_to(moved.score), moved
        if working.scale.is_linear or distance < _SETTLED:
            break
        latest = pooled(catalogue, working, members, [])
    return pooled(catalogue, working, members, worth_keeping(selection))


def worth_keeping(selection: Selection) -> list[Candidate]:
    """The members, and the candidates that came closest to joining them."""
    gains = selection.pool_gains()
    # Additions gain more than swaps, so each is ranked among its own kind.
    ranks = [np.argsort(np.argsort(-best)) for best in (gains[-1], gains[:-1].max(axis=0, initial=-np.inf))]
    numbers = dict.fromkeys([*selection.members, *np.argsort(np.minimum(*ranks))[:_SPARES].tolist()])
    return [selection.pool.candidates[number] for number in numbers]
