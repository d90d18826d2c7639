"""Why two sets of rows differ in their mean prediction, by player, in the target's own units."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.shap import Explainer
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats

_TINY_MOVE = 1e-6  # Over a shorter move, the chord of the scale's curve is taken to be its tangent.


@dataclass(frozen=True, eq=False)
class Explained:
    """The SHAP values of some rows, as their means and each row's departures from those."""

    means: Floats  # [players]
    departures: Floats  # [rows, players]
    shares: Floats  # [rows]: how much each counts, adding up to 1.
    score: float  # The mean.
    prediction: float  # The mean.

    @classmethod
    def of(cls, explainer: Explainer, table: Table, weights: Floats | None) -> "Explained":
        shares = np.full(table.rows, 1 / table.rows) if weights is None else weights / weights.sum()
        values = explainer.player_values(table)
        means = shares @ values
        values -= means
        prediction = float(shares @ explainer.formula.predict(table))
        return cls(means, values, shares, explainer.baseline + float(means.sum()), prediction)


def differences(scale: Scale, first: Explained, second: Explained) -> Floats:
    """`[players]`, adding up to the second mean prediction less the first.

    On the linear scale, each is the difference of the mean SHAP values. On the others, that is turned into the target's
    units at the rate that holds while a set's scores all shift to the other's mean. What remains comes of the sets
    being spread differently about their means, and is divided by each player's part in that spread. So a player whose
    values are alike in both sets gets nothing.
    """
    shifts = second.means - first.means
    if scale.is_linear:
        return shifts
    parts = np.zeros(len(shifts))
    for own, other, sign in ((first, second, 1), (second, first, -1)):
        scores = own.score + own.departures.sum(axis=1)
        parts += shifts * (own.shares @ _chords(scale, scores, np.full(len(scores), other.score - own.score)))
        parts += sign * (_spread_effects(scale, other, other.score) - _spread_effects(scale, own, other.score))
    return parts / 2


def _spread_effects(scale: Scale, rows: Explained, score: float) -> Floats:
    """Each player's part in how far the mean prediction is from the prediction at the mean, if that were `score`."""
    chords = _chords(scale, np.full(len(rows.shares), score), rows.departures.sum(axis=1))
    return np.asarray((rows.shares * chords) @ rows.departures)


def _chords(scale: Scale, scores: Floats, moves: Floats) -> Floats:
    """How much of the prediction each unit of the move brings. On a natural link, the tangent is the curvature."""
    tangents = scale.curvature(scale.prediction(scores + moves / 2))
    gains = scale.prediction(scores + moves) - scale.prediction(scores)
    return np.divide(gains, moves, out=tangents, where=np.abs(moves) > _TINY_MOVE)
