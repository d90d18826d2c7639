"""Exact interventional SHAP values of the score. They add over rules, and each rule is a game of a few players."""

from functools import cached_property

import numpy as np

from bann_desktop.explain.games import game_of
from bann_desktop.explain.players import all_players
from bann_desktop.explain.ranks import SortedRows
from bann_desktop.explain.reading import Reading
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError


class Explainer:
    """Explains rows against every row of `background`: `baseline` plus a row's values is its score.

    Every table given to it has all of `formula.columns`. Threads can share one.
    """

    def __init__(self, formula: Formula, background: Table, weights: Floats | None = None) -> None:
        if not background.rows or (weights is not None and not weights.any()):
            raise UserError("There are no rows to compare with, so nothing can be explained.")
        self.formula, self.weights = formula, weights
        self.columns, self.players = formula.columns, all_players(formula)
        self.background = background.select(self.columns)
        rules, rows = formula.active_rules, SortedRows(self.background, weights)
        self.games = tuple(game_of(rule.shape, rows) for rule in rules)
        added = (rule.effect * game.mean for rule, game in zip(rules, self.games, strict=True))
        self.baseline = formula.scale.effect(formula.start) + sum(added)  # The mean score.

    def values(self, table: Table) -> Floats:
        """The usual SHAP table: `[rows, columns]`."""
        return self._added(table, {player: self.columns.index(player.column) for player in self.players})

    def player_values(self, table: Table) -> Floats:
        """The same, with each date's value divided among its parts: `[rows, players]`."""
        return self._added(table, {player: place for place, player in enumerate(self.players)})

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.formula, SortedRows(self.background, self.weights))

    def _added(self, table: Table, places: dict[Subject, int]) -> Floats:
        """Each player's values in all the games, added up in its place."""
        rows = SortedRows(table)
        values = np.zeros((len(set(places.values())), table.rows))
        for rule, game in zip(self.formula.active_rules, self.games, strict=True):
            for player, connection in zip(game.players, game.values(rows, rule.effect), strict=True):
                values[places[player]] += connection
        return values.T
