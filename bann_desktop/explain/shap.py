"""Exact interventional SHAP values. They add over rules, and each rule is a game of at most three columns."""

import numpy as np

from bann_desktop.explain.games import game_of
from bann_desktop.explain.ranks import Rows
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError


class Explainer:
    """Explains rows against every row of `background`: `baseline` plus a row's values is its prediction.

    Rule positions count `formula.active_rules`. Nothing changes after construction, so threads can share one.
    """

    def __init__(self, formula: Formula, background: Table) -> None:
        if not background.rows:
            raise UserError("There are no rows to compare with, so nothing can be explained.")
        self.formula = formula
        self.columns = formula.columns
        self.background = background.select(self.columns)
        self._rules = formula.active_rules
        rows = Rows(self.background)
        self.games = tuple(game_of(rule.condition, rows) for rule in self._rules)
        self.shares = tuple(game.share for game in self.games)  # Of the background, where each rule holds.
        self.baseline = formula.start + sum(r.amount * s for r, s in zip(self._rules, self.shares, strict=True))

    def values(self, table: Table) -> Floats:
        """The usual SHAP table: `[rows, columns]`."""
        rows = Rows(table)
        values = np.zeros((len(self.columns), table.rows))
        for rule, game in zip(self._rules, self.games, strict=True):
            for name, connection in zip(rule.columns, game.values(rows, rule.amount), strict=True):
                values[self.columns.index(name)] += connection
        return values.T

    def rule_values(self, table: Table) -> Floats:
        """How far each rule moves each row from the average: `[rows, active rules]`."""
        values = np.empty((len(self._rules), table.rows))
        for moves, rule, share in zip(values, self._rules, self.shares, strict=True):
            np.subtract(rule.holds(table), share, out=moves)
            moves *= rule.amount
        return values.T

    def connection_values(self, table: Table, rule_position: int) -> Floats:
        """One rule's values, divided among its own columns: `[rows, rule.columns]`."""
        amount = self._rules[rule_position].amount
        return np.stack(list(self.games[rule_position].values(Rows(table), amount)), axis=1)
