"""The size to recommend: none unless something was found, or else the shortest that is about as good as the best."""

import math
from collections.abc import Sequence

import numpy as np

from bann_desktop.model.rules import Shape
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.training.certainty.noise import standard_errors, t_quantile, tamed

_CUTS = 10  # A column of more than two values offers about this many tests that differ, and one straight line.
_MARGIN = 3.0  # With this, noise beats luck about one time in twenty.
_NOISE = 0.25  # Standard errors within which another size is as good as the best.
_NEGLIGIBLE = 0.0075  # Or it is as good within this share of the best size's error.
_FEW_CARRIERS = 0.01  # Or within one such row's loss, where a smaller share of the rows carry that error.
_LITTLE_LOST = 0.1  # Neither may be a larger share of what the rules explain, which beside a long tail is little.

# A piece must earn the smaller of these shares of what the rules explain and of what they leave.
_OF_EXPLAINED, _OF_LEFT = 0.0002, 0.015
_AT_A_GLANCE = 57  # Pieces, or about a dozen rules.
_PAST_A_GLANCE = 8  # Each further piece counts as this many.


def beats_luck(shapes: Sequence[Shape], gain: float, table: Table, columns: int) -> bool:
    """Whether rules gain more than the best from so many columns of noise would (the risk inflation criterion).

    `gain` is in units of what one candidate gains by luck.
    """
    tests = (1 if part is shape.slope else _tests_of(table[part.column]) for shape in shapes for part in shape.parts)
    return gain > _MARGIN + 2 * sum(math.log(columns * count) for count in tests)


def _tests_of(column: Column) -> int:
    return 1 if column.is_flag or len(column.levels) == 2 else _CUTS


def size_to_take(losses: Sequence[Floats], pieces: Sequence[int] | None = None, *, is_clear: bool = False) -> int:
    """The index of the size to take. `losses[size]` has each held-out row's or cluster's loss, the smallest size first.

    Some size must beat the smallest on held-out rows: beyond noise, unless some size already `beats_luck`. Given
    each size's `pieces`, the best size is the best after paying for its length.
    """
    rows = tamed(np.array(losses, dtype=np.float64))
    errors = rows.sum(axis=1)
    needed = 0 if is_clear else t_quantile(0.99, max(rows.shape[1] - 1, 1))  # Luck has many sizes to try.
    explained, noise = errors[0] - errors, standard_errors(rows[0] - rows)
    if not np.any(explained > needed * noise):
        return 0
    best = int(np.argmin(errors if pieces is None else errors + _length_penalties(errors, np.array(pieces))))
    negligible = _negligible(rows[best])
    if explained[best] > noise[best]:  # A gain within noise is not worth a longer formula.
        negligible = min(negligible, _LITTLE_LOST * explained[best])
    allowed = np.maximum(_NOISE * standard_errors(rows - rows[best]), negligible)
    return 1 + int((errors - errors[best] <= allowed)[1:].argmax())


def _negligible(losses: Floats) -> float:
    """How much error makes no difference, beside these losses. A standard error means little if it rests on a few."""
    error = float(losses.sum())
    typical_loss = float(losses @ losses) / (error or 1)  # Each row counts by its share of the error.
    return max(_NEGLIGIBLE * error, typical_loss * (error < _FEW_CARRIERS * len(losses) * typical_loss))


def _length_penalties(errors: Floats, pieces: Floats) -> Floats:
    per_piece = min(_OF_EXPLAINED * (errors[0] - errors.min()), _OF_LEFT * errors.min())
    return np.asarray(per_piece * (pieces + (_PAST_A_GLANCE - 1) * np.maximum(0, pieces - _AT_A_GLANCE)))
