"""Exact interventional SHAP values of the score, and 1-BANN SHAP importances. Both add over the rules' games.

A model file gives reasons from a summary of the background. For each active rule it is what the rule's game keeps: the
`means` of a `PatternGame`, or a `SumGame`'s mean and its ranks, thinned to percentiles. Only that loses anything.

1-BANN SHAP is the unsigned, whole-table importance of each connection, neuron (rule) and feature (player). A
connection's is how far, over all pairs (row, background row), taking its column from the row changes what the rule
adds, weighted over coalitions as Shapley values are. For a step, that is how often it flips, times its effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.explain import games
from bann_desktop.explain.games import Game, PatternGame, Ranks, SortedRows, SumGame
from bann_desktop.explain.reading import Reading
from bann_desktop.model.conditions import LARGEST_NUMBER, RuleKind, WeightedSum, shaved_total
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule, Shape, StandIns
from bann_desktop.model.scoring.model import Background, Percentiles, RuleBackground
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import Json, checked, checked_number, decoded, require

STEPS = 250  # Ranks are thinned to at most this many steps, and a share is out by at most half of one.
_NEIGHBOURS, _COMMON = 5, 0.05  # A value in that share of the rows is nobody's own.
_NOISE = 1e-9  # Totals that are equal on paper differ by less than this share of their span.
_SHARE_PLACES = 6
_MOST_PLACES = 120

MOST_PAIRS = 100_000  # Only sums of three players visit pairs; past this many, they take a seeded sample.

Measured = dict[tuple[Shape, StandIns], Floats]  # Each shape's swings against one background.


class Explainer:
    """Explains rows against every row of `background`: `baseline` plus a row's values is its score.

    Every table given to it has all of `formula.columns`. Threads can share one.
    """

    def __init__(
        self, formula: Formula, background: Table, weights: Floats | None = None, names: NumberStyle = PLAIN
    ) -> None:
        if not background.rows or (weights is not None and not weights.any()):
            raise UserError("There are no rows to compare with, so nothing can be explained.")
        self.formula, self.weights, self._names = formula, weights, names
        self.columns, self.players = formula.columns, games.all_players(formula)
        self.background = background.select(self.columns)
        rules, rows = formula.active_rules, SortedRows(self.background, weights)
        self.games = tuple(games.game_of(rule.shape, rows) for rule in rules)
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
        return replace(Reading.of(self.formula, SortedRows(self.background, self.weights)), names=self._names)

    def _added(self, table: Table, places: dict[Subject, int]) -> Floats:
        """Each player's values in all the games, added up in its place."""
        rows = SortedRows(table)
        values = np.zeros((len(set(places.values())), table.rows))
        for rule, game in zip(self.formula.active_rules, self.games, strict=True):
            for player, connection in zip(game.players, game.values(rows, rule.effect), strict=True):
                values[places[player]] += connection
        return values.T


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
        return games.player_name(player, self.players, self.reading.names)

    def column(self, player: Subject) -> Column:
        if player.column in self.explainer.background:
            return player.values(self.explainer.background)
        return self.table[player.column].take(self.rows).part(player.part)

    def effects(self, player: Subject) -> Floats:
        """All zero for one that the formula does not read."""
        return self.values[:, self.players.index(player)] if player in self.players else np.zeros(len(self.rows))


def summarise(explainer: Explainer) -> Background:
    return Background(tuple(map(_kept_of, explainer.games)), explainer.reading.places)


def summary_from_shares(formula: Formula, shares: Sequence[float]) -> Background:
    """All that a version 1 model file tells: the share of the rows for which each active rule holds."""
    return Background(tuple(RuleBackground((share,)) for share in shares), Reading.of(formula).places)


def game_from(rule: Rule, kept: RuleBackground) -> Game | None:
    """None where only the rule's mean was kept, and that is too little to divide it among its columns."""
    shape, means = rule.shape, kept.means
    everyone = 2 ** len(games.players_of(shape)) - 1
    ranks = [Ranks(np.array(one.values), np.array(one.below), one.known) for one in kept.percentiles]
    if isinstance(shape.condition, WeightedSum):
        return SumGame(shape.condition, means[0], ranks) if (len(means), len(ranks)) == (1, everyone - 1) else None
    return PatternGame(shape, means) if (len(means), len(ranks)) == (everyone, 0) else None


def summary_to_json(summary: Background) -> Json:
    """Rules that weigh the same column share its percentiles, which are listed once."""
    listed = list(dict.fromkeys(one for rule in summary.rules for one in rule.percentiles))
    return {
        "places": summary.places,
        "rules": [
            {"means": list(rule.means), "percentiles": list(map(listed.index, rule.percentiles))}
            for rule in summary.rules
        ],
        "percentiles": [{"values": list(one.values), "below": list(one.below), "known": one.known} for one in listed],
    }


def summary_from_json(saved: Json, formula: Formula) -> Background:
    """Raises one of `support.saved.DAMAGE` unless it is a summary for this formula."""
    listed = [_percentiles_from_json(one) for one in saved["percentiles"]]
    rules = tuple(
        RuleBackground(tuple(map(checked_number, one["means"])), tuple(listed[place] for place in one["percentiles"]))
        for one in saved["rules"]
    )
    for rule, kept in zip(formula.active_rules, rules, strict=True):
        require(all(abs(mean) <= LARGEST_NUMBER for mean in kept.means))
        has_only_mean = len(kept.means) == 1 and not kept.percentiles
        require(has_only_mean or game_from(rule, kept) is not None)
    require(abs(checked(int, saved["places"])) <= _MOST_PLACES)
    return Background(rules, saved["places"])


def _kept_of(game: Game) -> RuleBackground:
    if isinstance(game, SumGame):
        return RuleBackground((game.mean,), tuple(map(_thinned, game.ranks)))
    return RuleBackground(game.means)


def _thinned(ranks: Ranks) -> Percentiles:
    """From one kept value to the next, the share is halfway between those at the ends: exact, if none was lost."""
    ascending, below = ranks.ascending, ranks.below
    values, counts = np.unique(ascending, return_counts=True)
    gaps = np.diff(values)
    is_finely_measured = np.any((_NOISE * gaps.sum() < gaps) & (gaps < gaps.sum() / STEPS))
    if is_finely_measured or len(values) > STEPS or 0 < len(values) == len(ascending):
        # Unlike ages or ratings, these would give rows away. So each percentile is a round number among its neighbours.
        wanted = np.linspace(0, ranks.known, min(STEPS, len(ascending) // _NEIGHBOURS + 1) + 1)
        places = np.searchsorted(below[counts.cumsum()], wanted)
        ends = (values.take(places + reach, mode="clip") for reach in (-(_NEIGHBOURS // 2), _NEIGHBOURS // 2))
        common = values[counts > max(_COMMON * len(ascending), _NEIGHBOURS)]
        values = np.union1d(common, [*map(shortest_between, *ends)])
    before = below[np.searchsorted(ascending, values, "left")]
    through = below[np.searchsorted(ascending, values, "right")]
    halfway = (np.append(0, through) + np.append(before, ranks.known)) / 2
    shares = np.append(halfway, ranks.known).round(_SHARE_PLACES).tolist()
    return Percentiles(tuple(values.tolist()), tuple(shares[:-1]), shares[-1])


def _percentiles_from_json(saved: Json) -> Percentiles:
    spread = decoded(Percentiles, saved)
    shares = [0, *spread.below, spread.known, 1]
    require(len(spread.below) == len(spread.values) + 1 and list(spread.values) == sorted(spread.values))
    require(shares == sorted(shares))
    return spread


@dataclass(frozen=True, eq=False)
class Importances:
    """The importance of every connection between a player and a rule, in units of the score."""

    players: tuple[Subject, ...]
    connections: Floats  # [players, active rules]; 0 where the rule does not read the player.
    sampled: bool  # Whether any figure comes from a sample of the pairs of rows.

    @property
    def features(self) -> Floats:
        return np.asarray(self.connections.sum(axis=1))

    @property
    def neurons(self) -> Floats:
        return np.asarray(self.connections.sum(axis=0))

    @property
    def total(self) -> float:
        return float(self.connections.sum())

    @property
    def rule_shares(self) -> Floats:
        """The importance of each active rule, wherever one is shown."""
        return self.neurons / (self.total or 1)


def importances(
    formula: Formula, background: Table, weights: Floats | None = None, known: Measured | None = None
) -> Importances:
    """`known` keeps what has been measured against this background, so that an edit measures only the rule edited."""
    rules, players, rows = formula.active_rules, games.all_players(formula), SortedRows(background, weights)
    known = {} if known is None else known
    connections = np.zeros((len(players), len(rules)))
    for position, rule in enumerate(rules):
        if (key := (rule.shape, rule.shape.stand_ins)) not in known:
            known[key] = _swings(rule.shape, rows)
        connections[[*map(players.index, games.players_of(rule.shape))], position] = abs(rule.effect) * known[key]
    visits_pairs = any(rule.shape.kind is RuleKind.SUM and len(games.players_of(rule.shape)) == 3 for rule in rules)
    return Importances(players, connections, visits_pairs and background.rows**2 > MOST_PAIRS)


def _swings(shape: Shape, rows: SortedRows) -> Floats:
    """For each player, the mean size of the change in the activity as it joins."""
    players = games.players_of(shape)
    if shape.kind is RuleKind.SUM:
        game = games.game_of(shape, rows)
        assert isinstance(game, SumGame)
        return _sum_swings(game, rows)
    if len(players) == 1:
        return np.array([_mean_gap(shape, rows)])
    factors = games.factors_of(shape, rows.table)
    shares = np.full(rows.table.rows, 1 / rows.table.rows) if rows.shares is None else rows.shares
    everyone, swings = 2 ** len(factors) - 1, np.zeros(len(factors))
    for player, coalitions in enumerate(games.joinings(players)):
        for coalition, share in coalitions.items():
            # The other factors scale the change: the coalition's from the row, and the rest from the background row.
            # Exchanging the two rows exchanges those two sides, so each pair of sides is measured once.
            rest = everyone ^ coalition ^ (1 << player)
            if coalition < rest:
                mine, theirs = (shares * np.abs(games.product(factors, side)) for side in (coalition, rest))
                swings[player] += 2 * share * _summed_gaps(factors[player], mine, theirs)
    return swings


def _mean_gap(shape: Shape, rows: SortedRows) -> float:
    """The mean gap between two rows' activities: `_summed_gaps` with nothing to scale it, which sorts far quicker."""
    if shape.is_step:
        share = rows.mean(shape.condition.holds(rows.table))
        return 2 * share * max(1 - share, 0)
    ranks = rows.ranks_of(shape.activity(rows.table))
    below = ranks.below[1:-1]
    return 2 * float(np.diff(ranks.ascending) @ (below * (ranks.known - below)))


def _summed_gaps(values: Floats | Bools, first: Floats, second: Floats) -> float:
    """The sum over all pairs (i, j) of `first[i] * second[j] * |values[i] - values[j]|`.

    In order of value, each gap between neighbours is crossed by the pairs that have one row on either side of it.
    """
    if values.dtype == bool:
        failing = np.logical_not(values)
        return float((first @ values) * (second @ failing) + (first @ failing) * (second @ values))
    order = np.argsort(values)
    first_below, second_below = first[order].cumsum(), second[order].cumsum()
    crossing = first_below * (second_below[-1] - second_below) + second_below * (first_below[-1] - first_below)
    return float(np.diff(values[order]) @ crossing[:-1])


def _sum_swings(game: SumGame, rows: SortedRows) -> Floats:
    # Exchanging the two rows of a pair shows that a player flips the rule as often when it joins first as when it
    # joins last. Joining last, it flips the rule for a share |holds - worth of the other players| of the background.
    everyone, held = 2 ** len(game.players) - 1, game.condition.holds(rows.table)
    swings = np.zeros(len(game.players))
    for player, coalitions in enumerate(games.joinings(game.players)):
        others = everyone ^ (1 << player)
        first_or_last = sum(share for coalition, share in coalitions.items() if coalition in (0, others))
        swings[player] = first_or_last * rows.mean(np.abs(held - game.worth(others, rows)))
        # By the same exchange, it makes no difference to a player in the middle which of the other two came first.
        if middle := [coalition for coalition in coalitions if coalition not in (0, others)]:
            swings[player] += (1 - first_or_last) * _flips_in_pairs(game, rows, middle[0], middle[0] | (1 << player))
    return swings


def _flips_in_pairs(game: SumGame, rows: SortedRows, before: int, after: int) -> float:
    """The share of pairs in which the sum is on different sides of its bar for these two coalitions."""
    first, second, counts = _pairs(rows)
    table = rows.table.select(game.condition.columns)
    mine, theirs, everyone = table.take(first), table.take(second), 2 ** len(game.players) - 1

    def passes(coalition: int) -> Bools:
        inside, outside = (games.terms_of(game.condition, side) for side in (coalition, everyone ^ coalition))
        return game.condition.passes(shaved_total(inside, mine) + shaved_total(outside, theirs))

    return float(np.average(passes(before) != passes(after), weights=counts))


def _pairs(rows: SortedRows) -> tuple[Ints, Ints, Floats | None]:
    """The two rows of each pair, and how much it counts."""
    count, shares = rows.table.rows, rows.shares
    if count**2 <= MOST_PAIRS:
        first, second = np.divmod(np.arange(count**2), count)
        return first, second, None if shares is None else shares[first] * shares[second]
    first, second = np.random.default_rng(0).choice(count, size=(2, MOST_PAIRS), p=shares)
    return first, second, None
