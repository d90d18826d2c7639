"""1-BANN SHAP: the unsigned, whole-table importance of each connection, neuron (rule) and feature (column).

A connection's importance is how often, over all pairs (row, background row), taking its column from the row flips the
rule, weighted over coalitions as Shapley values are, times the size of the rule's amount.
"""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.games import Game
from bann_desktop.explain.ranks import Rows
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.conditions import Condition
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints

MOST_PAIRS = 100_000  # Only rules over three columns visit pairs; past this many, they take a seeded sample.


@dataclass(frozen=True, eq=False)
class Importances:
    """In the target's units. Divide by `total` for shares."""

    columns: tuple[str, ...]
    connections: Floats  # [columns, active rules]; 0 where the rule does not read the column.
    sampled: bool

    @property
    def features(self) -> Floats:
        return np.asarray(self.connections.sum(axis=1))

    @property
    def neurons(self) -> Floats:
        return np.asarray(self.connections.sum(axis=0))

    @property
    def total(self) -> float:
        return float(self.connections.sum())


def importances(explainer: Explainer) -> Importances:
    """Over the explainer's background."""
    rules, rows = explainer.formula.active_rules, Rows(explainer.background)
    connections = np.zeros((len(explainer.columns), len(rules)))
    for position, (rule, game) in enumerate(zip(rules, explainer.games, strict=True)):
        readers = [explainer.columns.index(name) for name in rule.columns]
        connections[readers, position] = abs(rule.amount) * _flip_shares(rule.condition, game, rows)
    sampled = rows.table.rows**2 > MOST_PAIRS and any(len(rule.columns) == 3 for rule in rules)
    return Importances(explainer.columns, connections, sampled)


def _flip_shares(condition: Condition, game: Game, rows: Rows) -> Floats:
    # Exchanging the two rows of a pair shows that a column flips the rule as often when it joins first as when it
    # joins last. Joining last, it flips the rule for a share |holds - worth of the other columns| of the background.
    players = len(condition.columns)
    everyone, held = 2**players - 1, condition.holds(rows.table)
    first_or_last: Floats = np.array(
        [np.abs(held - game.worth(everyone ^ 1 << i, rows)).mean() for i in range(players)]
    )
    if players < 3:
        return first_or_last
    second = _flip_shares_joining_second(condition, rows.table)
    return np.asarray((2 * first_or_last + second) / 3)


def _flip_shares_joining_second(condition: Condition, table: Table) -> Floats:
    """By the same exchange, it makes no difference which of the other two columns joined first."""
    row, background = _pairs(table.rows)
    mine, theirs = table.select(condition.columns).take(row), table.select(condition.columns).take(background)

    def holds(*coalition: str) -> Bools:
        mixed = Table.of(*((mine if name in coalition else theirs)[name] for name in condition.columns))
        return condition.holds(mixed)

    names = condition.columns
    return np.array([np.mean(holds(names[i - 1], names[i]) != holds(names[i - 1])) for i in range(3)])


def _pairs(rows: int) -> tuple[Ints, Ints]:
    if rows**2 <= MOST_PAIRS:
        return np.divmod(np.arange(rows**2), rows)
    first, second = np.random.default_rng(0).integers(rows, size=(2, MOST_PAIRS))
    return first, second
