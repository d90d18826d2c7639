"""A rule as a game among its players.

A coalition's worth, for a row, is the rule's mean activity when the coalition's columns come from that row and the
others from a background row. A game keeps only what it needs of the background, and none of its rows.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import mul

import numpy as np

from bann_desktop.explain.players import players_of, shapley_values
from bann_desktop.explain.ranks import Ranks, SortedRows, lone_weight, shaved_total
from bann_desktop.model.conditions import Term, Test, WeightedSum
from bann_desktop.model.editing.parts import subject_of
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.lines import Shape
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats, Ints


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

    @classmethod
    def against(cls, shape: Shape, background: SortedRows) -> "PatternGame":
        factors = factors_of(shape, background.table)
        everyone = 2 ** len(factors) - 1
        return cls(shape, [background.mean(product(factors, everyone ^ coalition)) for coalition in range(everyone)])

    def values(self, rows: SortedRows, effect: float) -> Iterator[Floats]:
        """Each player's SHAP values, in the order of `players`."""
        if not self.shape.condition.parts:  # A bare slope has one player, and no patterns.
            yield effect * (self.shape.activity(rows.table) - self.mean)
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

    @classmethod
    def against(cls, condition: WeightedSum, background: SortedRows) -> "SumGame":
        everyone = 2 ** len(players_of(Shape(condition))) - 1
        outsiders = (_terms_of(condition.with_ties_below, everyone ^ coalition) for coalition in range(1, everyone))
        mean = background.mean(condition.holds(background.table))
        return cls(condition, mean, [background.ranks(terms) for terms in outsiders])

    def worth(self, coalition: int, rows: SortedRows) -> Floats:
        condition = self.condition
        if coalition == 0:
            return np.broadcast_to(self.mean, rows.table.rows)
        if coalition == self._everyone:
            return condition.holds(rows.table).astype(np.float64)
        # Each different value is looked up once, and in order, which is several times faster on a long table.
        terms = _terms_of(condition, coalition)
        if coalition.bit_count() == 1:
            distinct, positions = rows.distinct(terms[0].column)
            totals = shaved_total(terms, distinct)
        else:
            totals, positions = np.unique(shaved_total(terms, rows.table), return_inverse=True)
        weight = lone_weight(_terms_of(condition, self._everyone ^ coalition))
        return self.ranks[coalition - 1].share(condition.bar - totals, condition.above, weight).take(positions)

    def values(self, rows: SortedRows, effect: float) -> Iterator[Floats]:
        worths = [self.worth(coalition, rows) for coalition in range(self._everyone + 1)]
        return shapley_values(self.players, worths, effect)

    def terms(self, coalition: int) -> list[Term]:
        return _terms_of(self.condition, coalition)


Game = PatternGame | SumGame


def game_of(shape: Shape, background: SortedRows) -> Game:
    if isinstance(shape.condition, WeightedSum):
        return SumGame.against(shape.condition, background)
    return PatternGame.against(shape, background)


def restored_game(shape: Shape, means: Sequence[float], ranks: Sequence[Ranks]) -> Game | None:
    """From what a game kept of its background; None if that is not all that this shape's game keeps."""
    everyone = 2 ** len(players_of(shape)) - 1
    if isinstance(shape.condition, WeightedSum):
        return SumGame(shape.condition, means[0], ranks) if (len(means), len(ranks)) == (1, everyone - 1) else None
    return PatternGame(shape, means) if (len(means), len(ranks)) == (everyone, 0) else None


def factor_of(shape: Shape, player: Subject, table: Table) -> Floats | Bools:
    """Whether the player's tests pass, times its distance if it has the slope. The shape is no weighted sum."""
    own: list[Floats | Bools] = [test.holds(table) for test in _tests_of(shape) if subject_of(test) == player]
    if shape.slope and subject_of(shape.slope) == player:
        own.append(shape.slope.distance(table))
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


def _terms_of(condition: WeightedSum, coalition: int) -> list[Term]:
    players = list(dict.fromkeys(map(subject_of, condition.terms)))
    return [term for term in condition.terms if coalition >> players.index(subject_of(term)) & 1]
