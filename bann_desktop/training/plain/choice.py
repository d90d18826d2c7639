"""Choosing among a pool's candidates: add the best, swap until no swap helps, and shake the result."""

from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.selection import Selection

_MOST_TRIES = 24  # So many changes that look good may turn out to break a limit.
_TRIFLE = 0.02  # In coins. It keeps rounding error from swapping two equal rules for ever.


def add_best(selection: Selection, barred: Sequence[int] = ()) -> Selection | None:
    """The selection with one more rule; None if none gains more than luck would."""
    pool = selection.pool
    gains = selection.pool_gains()
    gains[:-1] = -np.inf
    gains[-1, list(barred)] = -np.inf
    # The longer a rule, the more like it there were to choose from, and the more the luckiest of them gains.
    sample = pool.working.sample
    wordings = np.array([candidate.price for candidate in pool.candidates])
    luck = np.minimum(prices.LUCK + wordings, max(sample.rows / 2, sample.width)) * pool.working.noise
    gains[-1, gains[-1] + pool.prices < luck] = -np.inf
    return _best(selection, gains, floor=-np.inf)


def swap(selection: Selection, barred: Sequence[int] = ()) -> Selection:
    """Replace one rule at a time by the best candidate, until that gains only a trifle."""
    least = _TRIFLE * selection.pool.working.coin
    while selection.members:
        gains = selection.pool_gains()
        gains[-1] = gains[:, list(barred)] = -np.inf
        if (better := _best(selection, gains, floor=least)) is None:
            break
        selection = better
    return selection


def shake(selection: Selection, tries: int, random: np.random.Generator) -> Selection:
    """Drop a rule and the one most like it, and fill their places with others. No single swap could do that."""
    size = len(selection.members)
    for _ in range(tries if size > 1 else 0):
        first = int(random.integers(size))
        likeness = np.abs(selection.inverse[first]) / np.sqrt(selection.inverse.diagonal())
        places = np.argsort(-likeness)[: random.integers(2, 4)].tolist()
        trial: Selection | None = selection.without(places)
        while trial is not None and len(trial.members) < size:
            trial = add_best(trial, barred=[selection.members[place] for place in places])
        if trial is not None and trial.wrong_signs <= selection.wrong_signs:
            selection = max(selection, swap(trial), key=lambda option: option.worth)
    return selection


def _best(selection: Selection, gains: Floats, floor: float) -> Selection | None:
    """`gains` leave out friction and the limits on the whole formula, so the best few changes are tried in full."""
    best = None
    for place, candidate in _in_order(gains):
        if gains[place, candidate] <= floor:
            break
        trial = selection.changed(place, candidate)
        gain = trial.worth - selection.worth if np.isfinite(selection.worth) else gains[place, candidate]
        if gain > floor and is_allowed(trial, selection):
            best, floor = trial, gain + _TRIFLE * selection.pool.working.coin
    return best


def _in_order(gains: Floats) -> Iterator[tuple[int, int]]:
    """The places and candidates of the largest gains, the best first."""
    left = gains.flatten()
    for _ in range(min(_MOST_TRIES, len(left))):
        best = int(left.argmax())
        yield divmod(best, gains.shape[1])
        left[best] = -np.inf


def is_allowed(trial: Selection, before: Selection) -> bool:
    """Whether a change keeps the limits on the whole formula, or at least breaks them no further."""
    catalogue = trial.pool.catalogue
    if trial.wrong_signs > before.wrong_signs or trial.repeats > before.repeats:
        return False
    if (most := catalogue.problem.options.max_formula_columns) is None:
        return True
    return len(catalogue.columns_with(trial.shapes)) <= max(most, len(catalogue.columns_with(before.shapes)))
