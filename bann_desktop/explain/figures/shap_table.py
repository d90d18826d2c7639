"""The SHAP values of the background rows, which the figures of the whole model are drawn from."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.players import player_name
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ShapTable:
    explainer: Explainer
    table: Table  # The whole table, of which `rows` are the background.
    rows: Ints
    values: Floats  # [rows, players]
    sizes: Floats  # Each player's mean absolute value.

    @classmethod
    def of(cls, explainer: Explainer, table: Table, rows: Ints) -> "ShapTable":
        values = explainer.player_values(explainer.background)
        sizes = [np.average(np.abs(effects), weights=explainer.weights) for effects in values.T]
        return cls(explainer, table, rows, values, np.array(sizes))

    @property
    def reading(self) -> Reading:
        return self.explainer.reading

    @property
    def players(self) -> tuple[Subject, ...]:
        return self.explainer.players

    def name(self, player: Subject) -> str:
        return player_name(player, self.players)

    def column(self, player: Subject) -> Column:
        if player.column in self.explainer.background:
            return player.values(self.explainer.background)
        return self.table[player.column].take(self.rows).part(player.part)

    def effects(self, player: Subject) -> Floats:
        """All zero for one that the formula does not read."""
        return self.values[:, self.players.index(player)] if player in self.players else np.zeros(len(self.rows))
