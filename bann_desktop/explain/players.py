"""The players among whom a rule's value is divided, and how much each order of joining counts.

A *player* is a column, calculated or not, or a part of a date. A *coalition* is a set of a rule's players, held as
bits: bit `i` stands for its player `i`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, permutations

import numpy as np

from bann_desktop.model.editing.parts import subject_of
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Shape
from bann_desktop.support.arrays import Floats


def players_of(shape: Shape) -> tuple[Subject, ...]:
    """The players of one rule. If it has a slope, the slope's player comes first."""
    return tuple(dict.fromkeys(map(subject_of, shape.parts)))


def all_players(formula: Formula) -> tuple[Subject, ...]:
    """The players of all the active rules, in order of first use."""
    return tuple(dict.fromkeys(player for rule in formula.active_rules for player in players_of(rule.shape)))


def player_name(player: Subject, among: Iterable[Subject]) -> str:
    """`Area`, `Month of Sold`, or for the date itself beside such a part, `Trend of Sold`."""
    if player.part:
        return f"{player.part.capitalize()} of {player.column}"
    has_parts = any(other.column == player.column and other.part for other in among)
    return f"Trend of {player.column}" if has_parts else player.column


def joinings(players: Sequence[Subject]) -> tuple[dict[int, float], ...]:
    """For each player: the coalitions that it can join, and the share of all orders in which it joins that one.

    These are Shapley's weights, except that the parts of one date always join one after another (Owen's value). So
    the parts' values add up to exactly what the date would get as a single player.
    """
    columns = [player.column for player in players]
    return _joinings(tuple(map(columns.index, columns)))


@cache
def _joinings(teams: tuple[int, ...]) -> tuple[dict[int, float], ...]:
    """`teams[i]` stands for the column of player `i`."""

    def keeps_teams_together(order: tuple[int, ...]) -> bool:
        return len(list(groupby(order, teams.__getitem__))) == len(set(teams))

    orders = list(filter(keeps_teams_together, permutations(range(len(teams)))))
    joined: list[Counter[int]] = [Counter() for _ in teams]
    for order in orders:
        coalition = 0
        for player in order:
            joined[player][coalition] += 1
            coalition |= 1 << player
    return tuple({coalition: count / len(orders) for coalition, count in counts.items()} for counts in joined)


def shapley_values(players: Sequence[Subject], worths: Sequence[Floats], effect: float = 1.0) -> Iterator[Floats]:
    """Each player's value times `effect`, given the worth of every coalition."""
    for player, shares in enumerate(joinings(players)):
        value = np.zeros(len(worths[-1]))
        for coalition, share in shares.items():
            gain = worths[coalition | (1 << player)] - worths[coalition]
            gain *= effect * share
            value += gain
        yield value
