"""Why two sets of rows differ in their mean prediction, by player, in the target's own units.

The second set is explained with the first as its background. Subtracting SHAP values against the fit rows would not
do: in a rule on two columns, it gives a part to a column that is the same on both sides.
"""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.shap import Explainer
from bann_desktop.model.formula import Formula
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats

_TINY_MOVE = 1e-6  # Over a shorter move, the chord of the scale's curve is taken to be its tangent.


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two sets of rows."""

    explainer: Explainer  # Its background is these rows.
    shares: Floats  # How much each row counts. They add up to 1.

    @classmethod
    def of(cls, formula: Formula, table: Table, weights: Floats | None) -> "Side":
        shares = np.full(table.rows, 1 / table.rows) if weights is None else weights / weights.sum()
        return cls(Explainer(formula, table, weights), shares)

    @property
    def rows(self) -> Table:
        return self.explainer.background

    @property
    def mean_prediction(self) -> float:
        return float(self.shares @ self.explainer.formula.predict(self.rows))


def differences(first: Side, second: Side) -> Floats:
    """`[players]`, adding up to the second mean prediction less the first.

    On the linear scale, each is the player's shift of the mean score. On the others, that is turned into the target's
    units at the rate that holds while a side's scores all shift to the other's mean. What remains comes of the sides
    being spread differently about their means, and is divided by each player's part in that spread.
    """
    scale = first.explainer.formula.scale
    shifts = np.asarray(second.shares @ first.explainer.player_values(second.rows))
    if scale.is_linear:
        return shifts
    parts = np.zeros(len(shifts))
    for own, other, sign in ((first, second, 1), (second, first, -1)):
        departures = own.explainer.player_values(own.rows)  # Of each row from its own side's mean score.
        start, end = own.explainer.baseline, other.explainer.baseline
        scores = start + departures.sum(axis=1)
        parts += shifts * (own.shares @ _chords(scale, scores, np.full(len(scores), end - start)))
        parts -= sign * sum(_spread_effects(scale, own.shares, departures, mean) for mean in (start, end))
    return parts / 2


def _spread_effects(scale: Scale, shares: Floats, departures: Floats, mean_score: float) -> Floats:
    """Each player's part in how far the mean prediction is from the prediction at the mean score."""
    chords = _chords(scale, np.full(len(shares), mean_score), departures.sum(axis=1))
    return np.asarray((shares * chords) @ departures)


def _chords(scale: Scale, scores: Floats, moves: Floats) -> Floats:
    """How much of the prediction each unit of the move brings. On a natural link, the tangent is the curvature."""
    tangents = scale.curvature(scale.prediction(scores + moves / 2))
    gains = scale.prediction(scores + moves) - scale.prediction(scores)
    return np.divide(gains, moves, out=tangents, where=np.abs(moves) > _TINY_MOVE)
