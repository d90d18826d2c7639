"""A rule as a game among its players, whose Shapley values divide what it adds.

A *player* is a column, calculated or not, or a part of a date. A *coalition* is a set of a rule's players, held as
bits: bit `i` stands for its player `i`. Its worth, for a row, is the rule's mean activity when the coalition's columns
come from that row and the others from a background row. A game keeps only what it needs of the background, and none
of its rows: for a weighted sum that is a rank, so there is no loop over pairs of rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import groupby, permutations
from operator import mul

import numpy as np

from bann_desktop.model.conditions import TIE_MARGIN, Term, Test, WeightedSum, shaved_total
from bann_desktop.model.dates import Part
from bann_desktop.model.editing.parts import Subject, subject_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Shape
from bann_desktop.model.table import Column, Table, fold
from bann_desktop.support.arrays import Bools, Floats, Ints

_OWN_NAMES = {Part.MONTH: "Month of the year", Part.WEEKDAY: "Day of the week", Part.HOUR: "Hour of the day"}


def players_of(shape: Shape) -> tuple[Subject, ...]:
    """The players of one rule. If it has a slope, the slope's player comes first."""
    return tuple(dict.fromkeys(map(subject_of, shape.parts)))


def all_players(formula: Formula) -> tuple[Subject, ...]:
    """The players of all the active rules, in order of first use."""
    return tuple(dict.fromkeys(player for rule in formula.active_rules for player in players_of(rule.shape)))


def player_name(player: Subject, among: Iterable[Subject], style: NumberStyle) -> str:
    """`Area`, `Month of Sold`, or for the date itself beside such a part, `Trend of Sold`."""
    name = style.name(player.column)
    if player.part:
        return _OWN_NAMES[player.part] if fold(name) == player.part else f"{player.part.capitalize()} of {name}"
    return f"Trend of {name}" if any(other.column == player.column and other.part for other in among) else name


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


@dataclass(frozen=True, eq=False)
class Ranks:
    """Some number of each background row, in order. `below[i]` is the share of the rows that come before `i`."""

    ascending: Floats
    below: Floats  # One longer than `ascending`.
    known: float  # The share of the rows in which the number is not blank.

    def share(self, needed: Floats, above: bool, weight: float | None) -> Floats:
        """The share of the rows that give more than `needed` (`above`), or at most that. A blank does neither.

        With a `weight`, the numbers are a column as it stands, which the weight has yet to multiply. Moving terms
        across the comparison changes only the last bits, which the tie margin keeps clear of any tie.
        """
        if weight is None:
            at_most = self.below.take(np.searchsorted(self.ascending, needed, "right"))
        else:
            with np.errstate(over="ignore"):  # Infinity ranks last, as it should.
                limit = (needed + TIE_MARGIN * np.abs(needed)) / weight
            if weight > 0:
                at_most = self.below.take(np.searchsorted(self.ascending, limit, "right"))
            else:
                at_most = self.known - self.below.take(np.searchsorted(self.ascending, limit, "left"))
        shares = self.known - at_most if above else at_most
        shares[np.isnan(needed)] = 0
        return shares


class SortedRows:
    """A table and how much each row counts, with the sorting that its rules can share done at most once per column."""

    def __init__(self, table: Table, weights: Floats | None = None) -> None:
        self.table = table
        self.shares = None if weights is None else weights / weights.sum()
        self._ranks: dict[str, Ranks] = {}
        self._distinct: dict[str, tuple[Table, Ints]] = {}

    def mean(self, values: Floats | Bools) -> float:
        if self.shares is not None:
            return float(self.shares @ values)
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum()) / len(values)

    def ranks(self, terms: Sequence[Term]) -> Ranks:
        """Ranks what the terms come to. A lone term ranks its column, once for every rule that weighs it."""
        if lone_weight(terms) is None:
            return self.ranks_of(shaved_total(terms, self.table))
        name = terms[0].column
        if name not in self._ranks:
            self._ranks[name] = self.ranks_of(terms[0].inputs(self.table))
        return self._ranks[name]

    def distinct(self, name: str) -> tuple[Table, Ints]:
        """A column's different values in order, as a table, and each row's position among them."""
        if name not in self._distinct:
            column = self.table[name]
            values, positions = np.unique(column.data, return_inverse=True)
            self._distinct[name] = Table.of(Column(name, column.kind, values, column.levels)), positions
        return self._distinct[name]

    def ranks_of(self, values: Floats) -> Ranks:
        if self.shares is None:
            ordered, below = np.sort(values), self._even_shares
        else:
            order = np.argsort(values)
            ordered, below = values[order], np.append(0, self.shares[order].cumsum())
        count = int(np.searchsorted(ordered, np.nan))  # Blanks sort last.
        return Ranks(ordered[:count], below[: count + 1], float(below[count]))

    @cached_property
    def _even_shares(self) -> Floats:
        return np.arange(self.table.rows + 1) / self.table.rows


def lone_weight(terms: Sequence[Term]) -> float | None:
    """The weight, if these terms are just one multiple of a column of numbers."""
    first = terms[0]
    return first.weight if len(terms) == 1 and first.level is None and first.weight else None


class PatternGame:
    """Tests joined by `and`, with or without a slope. The activity is a product of one *factor* for each player.

    A worth is the coalition's factors in the row, times the background's mean of the others' product. So all that
    matters of a row is the slope's distance and its *pattern*: the set of players whose tests pass.
    """

    def __init__(self, shape: Shape, means: Sequence[float]) -> None:
        """`means[coalition]` is the mean product of the factors outside it, for each coalition but that of everyone."""
        self.shape, self.means = shape, tuple(means)
        self.players = players_of(shape)
        self.mean = self.means[0]
        patterns = np.arange(2 ** len(self.players))
        # A coalition is worth nothing in a pattern in which one of its players fails.
        worths = [((patterns & coalition) == coalition) * mean for coalition, mean in enumerate([*means, 1.0])]
        # The odd coalitions hold the slope's player, so their worths are per unit of distance.
        has_distance = [shape.slope is not None and coalition % 2 == 1 for coalition in range(len(worths))]
        fixed = [worth * (not moves) for worth, moves in zip(worths, has_distance, strict=True)]
        per_distance = [worth * moves for worth, moves in zip(worths, has_distance, strict=True)]
        self._fixed = list(shapley_values(self.players, fixed))  # By player, then pattern.
        self._per_distance = list(shapley_values(self.players, per_distance))

    def values(self, rows: SortedRows, effect: float) -> Iterator[Floats]:
        """Each player's SHAP values, in the order of `players`."""
        if len(self.players) == 1:
            yield effect * (self.shape.activity(rows.table) - self.mean)
            return
        if self.shape.lookup:  # Its factor takes too many values for patterns.
            factors = factors_of(self.shape, rows.table)
            worths = [np.asarray(product(factors, inside) * mean) for inside, mean in enumerate([*self.means, 1.0])]
            yield from shapley_values(self.players, worths, effect)
            return
        patterns = self._patterns(rows.table).astype(np.intp)
        distance = self.shape.slope.distance(rows.table) if self.shape.slope else None
        for fixed, per_distance in zip(self._fixed, self._per_distance, strict=True):
            values = (effect * fixed).take(patterns)
            if distance is not None:
                values += (effect * per_distance).take(patterns) * distance
            yield values

    def _patterns(self, table: Table) -> Ints:
        failing = np.zeros(table.rows, dtype=np.uint8)
        for test in _tests_of(self.shape):
            failing |= (~test.holds(table)).view(np.uint8) * np.uint8(1 << self.players.index(subject_of(test)))
        return failing ^ np.uint8(2 ** len(self.players) - 1)


class SumGame:
    """A weighted sum. A coalition's terms leave a gap to the bar; its worth is that gap's rank in the background."""

    def __init__(self, condition: WeightedSum, mean: float, ranks: Sequence[Ranks]) -> None:
        """`ranks[coalition - 1]` ranks the terms outside it, for each coalition but those of nobody and everyone."""
        self.condition = condition.with_ties_below
        self.mean, self.ranks = mean, tuple(ranks)
        self.players = players_of(Shape(condition))
        self._everyone = 2 ** len(self.players) - 1

    def worth(self, coalition: int, rows: SortedRows) -> Floats:
        condition = self.condition
        if coalition == 0:
            return np.broadcast_to(self.mean, rows.table.rows)
        if coalition == self._everyone:
            return condition.holds(rows.table).astype(np.float64)
        # Each different value is looked up once, and in order, which is several times faster on a long table.
        terms = terms_of(condition, coalition)
        if coalition.bit_count() == 1:
            distinct, positions = rows.distinct(terms[0].column)
            totals = shaved_total(terms, distinct)
        else:
            totals, positions = np.unique(shaved_total(terms, rows.table), return_inverse=True)
        weight = lone_weight(terms_of(condition, self._everyone ^ coalition))
        return self.ranks[coalition - 1].share(condition.bar - totals, condition.above, weight).take(positions)

    def values(self, rows: SortedRows, effect: float) -> Iterator[Floats]:
        worths = [self.worth(coalition, rows) for coalition in range(self._everyone + 1)]
        return shapley_values(self.players, worths, effect)


Game = PatternGame | SumGame


def game_of(shape: Shape, background: SortedRows) -> Game:
    condition, everyone = shape.condition, 2 ** len(players_of(shape)) - 1
    if isinstance(condition, WeightedSum):
        outsiders = (terms_of(condition.with_ties_below, everyone ^ coalition) for coalition in range(1, everyone))
        mean = background.mean(condition.holds(background.table))
        return SumGame(condition, mean, [background.ranks(terms) for terms in outsiders])
    factors = factors_of(shape, background.table)
    return PatternGame(shape, [background.mean(product(factors, everyone ^ inside)) for inside in range(everyone)])


def factor_of(shape: Shape, player: Subject, table: Table) -> Floats | Bools:
    """Whether the player's tests pass, times its distance or its looked-up effect. The shape is no weighted sum."""
    own: list[Floats | Bools] = [test.holds(table) for test in _tests_of(shape) if subject_of(test) == player]
    if shape.slope and subject_of(shape.slope) == player:
        own.append(shape.slope.distance(table))
    if shape.lookup and subject_of(shape.lookup) == player:
        own.append(shape.lookup.effects(table))
    return reduce(mul, own)


def factors_of(shape: Shape, table: Table) -> list[Floats | Bools]:
    return [factor_of(shape, player, table) for player in players_of(shape)]


def product(factors: Sequence[Floats | Bools], coalition: int) -> Floats | Bools:
    """The product of the coalition's factors. That of no factors is 1 on every row."""
    chosen = [factor for player, factor in enumerate(factors) if coalition >> player & 1]
    return reduce(mul, chosen) if chosen else np.ones(len(factors[0]), dtype=bool)


def _tests_of(shape: Shape) -> tuple[Test, ...]:
    assert not isinstance(shape.condition, WeightedSum)
    return shape.condition.tests


def terms_of(condition: WeightedSum, coalition: int) -> list[Term]:
    players = list(dict.fromkeys(map(subject_of, condition.terms)))
    return [term for term in condition.terms if coalition >> players.index(subject_of(term)) & 1]
