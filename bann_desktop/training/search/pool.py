"""Which rules may join a formula and what each must earn, and a pool of such candidates with their Gram matrix."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby
from typing import ClassVar, NamedTuple

import numpy as np

from bann_desktop.model.conditions import RuleKind, WeightedSum
from bann_desktop.model.knowledge import allowed_sign
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.sample import Sample, Singles, WorkingProblem

NEAR_DUPLICATE = 0.96  # Rules that are this strongly correlated say the same thing.
MOST_ROWS_ABOVE = 2 / 3  # A threshold reads best by its high side, unless that side has more than this share.
YES_WORDS = frozenset({"yes", "y", "true", "1"})
NO_WORDS = frozenset({"no", "n", "false", "0"})

_FAINT = 1e-3  # A direction of a smaller size is rounding noise.
_CLEAR_TREND = 0.3  # A correlation with the target that anyone would see in a plot.
_CANDIDATES_KEPT = 256
_ROOM = 64  # Rows to spare, so that few offers have to copy the whole pool.
_LEAST_RIDGE = 1e-6  # This share of a candidate's own variance lets a user's rules repeat each other.


class Candidate(NamedTuple):
    shape: Shape
    activity: Singles  # As a share of `peak`.
    peak: float  # The largest activity on the sample.
    complexity: float  # Its penalty, in the pool's `penalty_unit`.
    further_parts: int
    sign: int  # The sign that the direction limits ask of its effect; 0 if either will do.
    trend: float  # See `Catalogue.plain_trend`.


class PairPenalty(NamedTuple):
    """The penalty for having two rules in one formula, by the signs of their amounts."""

    same_sign: float = 0.0
    opposite_signs: float = 0.0


class Catalogue(ABC):
    """Turns shapes into candidates. Each style has its own, which sets the penalties.

    `start` has the rules that training carries on from. No new rule may repeat its locked and switched-off ones.
    """

    unit_share: ClassVar[float]  # The unit of the penalties is at least this share of the remaining error.
    packing: ClassVar[float] = 0.0  # Each further part of a rule also pays this share of what the latest rule gained.
    against_trend: ClassVar[float] = 0.0  # The penalty for an amount that opposes a clear `plain_trend`.
    quieter: ClassVar[float] = 0.0  # A rule that leaves less than this share of the noise is judged by what is left.
    most_correlation: ClassVar[float] = 1.0  # Of any two rules in a formula.
    fewest_rows: int  # On each side of a rule.
    is_strict = True  # A new rule must earn its penalties, and not just beat luck.

    def __init__(self, problem: Problem, start: Sequence[Rule], most_rows: int) -> None:
        self.problem, self.sample, self.usable = problem, Sample(problem, most_rows), frozenset(problem.usable)
        self.kinds = problem.options.allowed_kinds
        if problem.options.max_columns == 1:
            self.kinds -= {RuleKind.AND, RuleKind.SUM}
        self.start_shapes = frozenset(rule.shape for rule in start)
        kept = [rule for rule in start if not rule.is_free]
        held = [rule for rule in start if rule.enabled and not (rule.is_free and self.can_replace(rule.shape))]
        self._held_columns = frozenset(name for rule in held for name in rule.columns)
        self.reserved = _basis([self.sample.activity(rule.shape)[0] for rule in kept]) if kept else None
        self._reserved_shapes = [rule.shape for rule in kept]
        # The same shapes are offered at most sizes. An `lru_cache` would refer to the catalogue, and keep it alive.
        self._met: dict[Shape, Candidate | None] = {}

    @abstractmethod
    def complexity(self, shape: Shape, activity: Singles) -> float:
        """What the rule must earn for being hard to read, in units of penalty."""

    @abstractmethod
    def ridges(self, working: WorkingProblem, rules: int, variances: Floats) -> Floats | float:
        """The ridge, in rows, under which candidates of these variances are chosen to join so many rules."""

    def noises(self, working: WorkingProblem, rows: Singles, variances: Floats) -> Floats:
        """What each of these rows of a pool would gain by luck."""
        return np.full(len(rows), working.noise)

    def least_gains(self, complexities: Floats, noises: Floats) -> Floats | float:
        """What each rule must gain, before its penalty, to be added at all."""
        return 0.0

    def pair_penalty(self, first: Shape, second: Shape) -> PairPenalty:
        return PairPenalty()

    def plain_trend(self, shape: Shape) -> float:
        """The correlation with the target that a plot of its column would show, as the rule's activity rises."""
        return 0.0

    def can_replace(self, shape: Shape) -> bool:
        """Whether the search may take such a rule out of the formula."""
        return shape.lookup is None

    def allows(self, shape: Shape) -> bool:
        """Whether the options let training make this rule."""
        tests = () if isinstance(shape.condition, WeightedSum) else shape.condition.tests
        if shape.kind not in self.kinds or any(test.kind not in self.kinds for test in tests):
            return False
        return len(columns := shape.columns) <= self.problem.options.max_columns and self.usable.issuperset(columns)

    def has_enough_rows(self, shape: Shape, activity: Singles) -> bool:
        return fewer_side(activity) >= self.fewest_rows

    def given(self, shape: Shape) -> Candidate:
        """The candidate for a rule that is in the formula already, whatever the options allow."""
        activity, peak = self.sample.activity(shape)
        complexity = self.complexity(shape, activity)
        return Candidate(
            shape, activity, peak, complexity, len(shape.parts) - 1, self.sign(shape) or 0, self.plain_trend(shape)
        )

    def new(self, shape: Shape) -> Candidate | None:
        """The candidate for a new rule; None if training may not add it."""
        if shape not in self._met:
            if len(self._met) >= _CANDIDATES_KEPT:
                del self._met[next(iter(self._met))]
            self._met[shape] = self._new(shape)
        return self._met[shape]

    def _new(self, shape: Shape) -> Candidate | None:
        if not self.allows(shape) or self.sign(shape) is None:
            return None
        candidate = self.given(shape)
        if not self.has_enough_rows(shape, candidate.activity) or self._is_reserved(candidate):
            return None
        return candidate

    def sign(self, shape: Shape) -> int | None:
        knowledge = self.problem.knowledge
        return allowed_sign(shape, knowledge) if knowledge.directions or knowledge.orders else 0

    def columns_with(self, shapes: Iterable[Shape]) -> frozenset[str]:
        """The columns that a formula of these rules reads, with those that the search must leave in it."""
        return self._held_columns.union(*(shape.columns for shape in shapes))

    def open_columns(self, shapes: Iterable[Shape]) -> frozenset[str]:
        """The columns that the limit on a formula's columns leaves to one more rule."""
        most = self.problem.options.max_formula_columns
        if most is None or len(used := self.columns_with(shapes)) < most:
            return self.usable
        return used & self.usable

    def _is_reserved(self, candidate: Candidate) -> bool:
        if self.reserved is None:
            return False
        if np.linalg.norm(self.reserved @ _direction(candidate.activity)) > NEAR_DUPLICATE:
            return True
        return any(are_opposite(candidate.shape, kept) for kept in self._reserved_shapes)


class Pool:
    """Candidates with all their inner products, from which any choice among them is judged without the rows.

    It only grows, so a candidate keeps its number. `rows` are the centred activities times the weights' roots.
    """

    def __init__(
        self, catalogue: Catalogue, working: WorkingProblem, rules: int, candidates: Iterable[Candidate]
    ) -> None:
        self.catalogue, self.working, self._rules = catalogue, working, rules
        # A fixed share of the remaining error however long the table, and in a short one at least what luck gains.
        self.penalty_unit = max(working.noise, catalogue.unit_share * working.remaining)
        self.packing_penalty = catalogue.packing * working.last_fall * working.remaining
        self.candidates: list[Candidate] = []
        self.numbers: dict[Shape, int] = {}
        self._first_columns: list[str] = []
        self._pair_penalties: dict[tuple[int, int], PairPenalty] = {}
        self.rows: Singles = np.empty((0, working.sample.rows), dtype=np.float32)
        self.gram: Floats = np.empty((0, 0))
        self.totals: Floats = np.empty(0)  # Each row's product with the response.
        self.means: Floats = np.empty(0)
        self.noises: Floats = np.empty(0)
        for candidate in candidates:
            self._append(candidate)
        self._measure_new()

    def offer(self, shapes: Iterable[Shape]) -> None:
        """Take in those that are new and that training may add."""
        for shape in list(shapes):  # They may be made by looking at the pool, which must not change meanwhile.
            if shape not in self.numbers and (candidate := self.catalogue.new(shape)):
                self._append(candidate)
        self._measure_new()

    def ridges(self, variances: Floats) -> Floats:
        """What shrinking adds to these sums of squares."""
        return self.catalogue.ridges(self.working, self._rules, variances) + _LEAST_RIDGE * variances + 1e-12

    def pair_penalty(self, amounts: Mapping[int, float]) -> float:
        """What it costs to choose these candidates together, with these amounts.

        Only rules that begin with the same column can get in each other's way.
        """
        total = 0.0
        first_column = self._first_columns.__getitem__
        for _, group in groupby(sorted(amounts, key=first_column), first_column):
            for pair in combinations(sorted(group), 2):
                if pair not in self._pair_penalties:
                    shapes = (self.candidates[one].shape for one in pair)
                    self._pair_penalties[pair] = self.catalogue.pair_penalty(*shapes)
                penalty = self._pair_penalties[pair]
                total += penalty.same_sign if amounts[pair[0]] * amounts[pair[1]] > 0 else penalty.opposite_signs
        return total * self.penalty_unit

    def alike(self, numbers: list[int], correlation: float) -> Bools:
        """[one of these, candidate]: whether the two are more strongly correlated than that, either way."""
        return self.gram[numbers] ** 2 > correlation**2 * np.outer(self.variances[numbers], self.variances)

    def _append(self, candidate: Candidate) -> None:
        if self.numbers.setdefault(candidate.shape, len(self.candidates)) == len(self.candidates):
            self.candidates.append(candidate)
            self._first_columns.append(candidate.shape.parts[0].column)

    def _measure_new(self) -> None:
        working, old, count = self.working, len(self.gram), len(self.candidates)
        if count > len(self.rows):
            roomier = np.empty((count + _ROOM, working.sample.rows), dtype=np.float32)
            roomier[:old] = self.rows[:old]
            self.rows = roomier
        rows = self.rows[old:count]
        for row, candidate in zip(rows, self.candidates[old:], strict=True):
            row[:] = candidate.activity
        means = rows @ working.weights / np.float32(working.sample.rows)
        rows -= means[:, None]
        rows *= working.roots
        gram = np.empty((count, count))
        gram[:old, :old] = self.gram
        gram[old:] = rows @ self.rows[:count].T
        gram[:, old:] = gram[old:].T
        self.gram = gram
        self.totals = np.append(self.totals, rows @ (working.roots * working.response))
        self.means = np.append(self.means, means)
        self.variances: Floats = gram.diagonal()
        self.noises = np.append(self.noises, self.catalogue.noises(working, rows, self.variances[old:]))
        self.shrinking: Floats = self.ridges(self.variances)
        self.complexities: Floats = np.array([candidate.complexity for candidate in self.candidates])
        further_parts = np.array([candidate.further_parts for candidate in self.candidates])
        units = np.maximum(self.penalty_unit, self.noises)
        self.penalties: Floats = units * self.complexities + self.packing_penalty * further_parts
        self.trends: Floats = np.array([candidate.trend for candidate in self.candidates])
        # What each pays if its amount opposes that trend. The harder it was searched for, the less it is believed.
        in_full = self.catalogue.against_trend * (self.penalty_unit + self.penalties)
        self.reversal_penalties: Floats = in_full * np.minimum((self.trends / _CLEAR_TREND) ** 2, 1)
        self.signs: Floats = np.array([candidate.sign for candidate in self.candidates], dtype=np.float64)


def fewer_side(activity: Singles) -> int:
    """How many rows feel the rule, or how many fall short of its peak if those are fewer."""
    return int(min(np.count_nonzero(activity > 0), np.count_nonzero(activity < 1)))


def _direction(activity: Singles) -> Singles:
    """Centred and of length 1, so that the product of two is the correlation of the activities."""
    centred: Singles = activity - activity.mean()
    return centred / (np.linalg.norm(centred) or np.float32(1))


def _basis(activities: list[Singles]) -> Singles:
    """[direction, row]: all that these rules can say together."""
    _, sizes, directions = np.linalg.svd(np.array([_direction(one) for one in activities]), full_matrices=False)
    return np.asarray(directions[sizes > _FAINT])


def are_opposite(first: Shape, second: Shape) -> bool:
    return first.is_step and second.is_step and first.condition.opposite == second.condition
