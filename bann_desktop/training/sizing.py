"""The size to recommend: the shortest formula that held-out rows cannot tell from the best, or hardly."""

from collections.abc import Sequence

import numpy as np

from bann_desktop.support.arrays import Floats

_FOUND = 1.7  # Standard errors by which the best size must beat the smallest, or else it may be luck.
_NOISE = 0.5  # Standard errors within which another size is as good as the best.
_NEGLIGIBLE = 0.0075  # Of the best size's error.
_WILD_ROWS = 3
_WILD = 4  # Those few rows count for at most this many times the next worst.


def recommend(losses: Sequence[Floats], weights: Floats | None = None, pieces: Sequence[int] | None = None) -> int:
    """The index of the size to take. `losses[size]` has each held-out row's loss, from the smallest size up."""
    rows = tamed(np.array(losses, dtype=np.float64), weights)
    errors = rows.sum(axis=1)
    best = int(errors.argmin())
    excess = errors - errors[best]
    noise = standard_errors(rows - rows[best])
    fall = excess[0] / (errors[0] or 1)
    if excess[0] <= (1 if fall > 0.3 else _FOUND) * noise[0]:
        return 0
    is_as_good = excess <= np.maximum(_NOISE * noise, _NEGLIGIBLE * errors[best])
    return int(is_as_good.argmax())


def tamed(losses: Floats, weights: Floats | None) -> Floats:
    """[model, row]: weighted losses in a common unit, with a few wild rows scaled down so that they cannot decide."""
    weighted = losses if weights is None else losses * weights
    worst = weighted.max(axis=0)
    ceiling = _WILD * np.sort(worst)[-1 - min(_WILD_ROWS, len(worst) // 2)] or worst.max() or 1
    return np.asarray(weighted / np.maximum(worst, ceiling))


def standard_errors(differences: Floats) -> Floats:
    """Of the sums over the rows, which are the last axis."""
    return np.asarray(differences.std(axis=-1) * np.sqrt(differences.shape[-1]))
