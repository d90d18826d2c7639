"""The plain style's axes and penalties, and the exact gain of every factor on an axis."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np

from bann_desktop.model.conditions import RuleKind, Threshold
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.knowledge import allowed_sign
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.plain import penalties
from bann_desktop.training.plain.factors import Axis, Factor, factors_of, rule_shape, subject_of
from bann_desktop.training.plain.level_axis import LevelAxis
from bann_desktop.training.plain.number_axis import NumberAxis, overlap_penalty
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.forward_selection import COUNT, GRADIENT, OVERLAPS, WEIGHT, Selection
from bann_desktop.training.search.pool import NEAR_DUPLICATE, Catalogue, PairPenalty, are_opposite, fewer_side
from bann_desktop.training.search.sample import MOST_ROWS, Sample, Singles, WorkingProblem

_RIDGE = 2.0  # Rows for each rule, where the rules explain about as much as the noise.
_MOST_RIDGE = 0.05  # As a share of the rows, so that a dozen can show a rule. A wide table may have a row a column.
_AXES_KEPT = 48
_COMPOUND_ROWS = 2  # A rule of several factors needs this many times the rows of a simple one.
# The share of the rows that may pass each factor of a longer rule. More would make a simpler rule with an exception.
_MOST_PASSING = 0.8
_ANY_SIGN = np.zeros(1)
_NEARLY_ALL = 0.85
_CONTENDER = 0.8  # A factor of another kind is worth pooling if it has this share of the best addition's gain.


class PlainCatalogue(Catalogue):
    unit_share, packing, against_trend = penalties.UNIT_SHARE, penalties.PACKING, penalties.AGAINST_TREND
    quieter = 0.7  # Otherwise a true step would pay for luck in noise that it has itself explained.

    def __init__(self, problem: Problem, start: Sequence[Rule] = (), most_rows: int = MOST_ROWS) -> None:
        super().__init__(problem, start, most_rows)
        # Each side of a rule needs half a percent of the rows, from 6 to 20, but never more than a fifth of them.
        self.fewest_rows = max(1, min(self.sample.rows // 5, int(np.clip(self.sample.rows // 200, 6, 20))))
        # In order of name, so that the order of the table's columns never breaks a tie.
        self.subjects = [
            Subject(name, part) for name in sorted(self.usable) for part in (None, *problem.table[name].useful_parts)
        ]
        self.axis = lru_cache(_AXES_KEPT)(partial(_axis, problem, self.sample, self.fewest_rows))
        self.shape_of = cache(lambda *factors: rule_shape(factors))  # The same ones come up at most sizes.
        self._penalties: dict[tuple[Factor, bool], float] = {}
        self._passing = cache(partial(_passing, self.sample))

    def number_axis(self, column: str) -> NumberAxis:
        axis = self.axis(Subject(column))
        assert isinstance(axis, NumberAxis)
        return axis

    def complexity(self, shape: Shape, activity: Singles) -> float:
        factors = [factor for factor in factors_of(shape) if factor.column in self.usable]
        if self._is_whole_slope(shape):
            return self.factor_penalty(factors[0], alone=True)  # However skewed the column, every row is on it.
        few_rows = float(penalties.of_few_rows(np.array(activity.sum()), self.sample.rows))
        return penalties.of_rule(
            len(shape.parts), sum(self.factor_penalty(one, len(shape.parts) == 1) for one in factors) + few_rows
        )

    def _is_whole_slope(self, shape: Shape) -> bool:
        slope = shape.slope if len(shape.parts) == 1 and self.can_vary(shape) else None
        return slope is not None and slope in self.number_axis(slope.column).whole_slopes

    def factor_penalty(self, factor: Factor, alone: bool = False) -> float:
        if (factor, alone) not in self._penalties:
            self._penalties[factor, alone] = self.axis(subject_of(factor)).penalty(factor, alone)
        return self._penalties[factor, alone]

    def ridges(self, working: WorkingProblem, rules: int, variances: Floats) -> Floats:
        """Much where the rules explain little next to the noise. A rule that few rows feel is shrunk the most."""
        noisiness = working.noise / (working.explained + 0.25 * working.noise)
        # It fades fast as the fit improves, because a ridge rewards spreading one large effect over several rules.
        rows = _RIDGE * (rules + 3) * noisiness * min(1, noisiness)
        rows = min(rows, max(_MOST_RIDGE * self.sample.rows, self.sample.width))
        # A test that half the rows pass has the largest variance, of a quarter for each row.
        return np.asarray(np.minimum(np.maximum(variances * (4 * rows / self.sample.rows), 0), rows))

    def noises(self, working: WorkingProblem, rows: Singles, variances: Floats) -> Floats:
        """Luck is larger where a rule's own rows are missed by more, so that a few odd rows cannot buy it a place.

        That sandwich estimate itself rests on few rows, so it is met halfway. What two rows alone gain is luck.
        """
        variances, totals = np.maximum(variances, 1e-12), rows @ working.misses
        gradients = rows * (totals / variances).astype(np.float32)[:, None]
        np.subtract(working.misses, gradients, out=gradients)
        gradients *= rows
        own = np.einsum("cr,cr->c", gradients, gradients) / variances
        noises = np.sqrt(working.noise * np.maximum(working.noise, own)) * self.sample.design_effects(gradients)
        return np.asarray(np.maximum(noises, _pull_of_two_rows(rows, totals, working) ** 2 / variances))

    def least_gains(self, complexities: Floats, noises: Floats) -> Floats:
        """The longer a rule, the more like it there were to choose from, and the more the luckiest of them gains."""
        rows, width = self.sample.rows, self.sample.width
        # With about as many columns as rows, some whole slope always fits, and folds are too short to show it up.
        luck = penalties.LUCK + 2 * math.log(max(width, 1)) * min(max(2 * width / rows - 1, 0), 2)
        if not self.is_strict:
            complexities = np.minimum(complexities, penalties.BEYOND_LUCK)
        return np.asarray(np.minimum(luck + complexities, max(rows / 2, width)) * noises)

    def pair_penalty(self, first: Shape, second: Shape) -> PairPenalty:
        if are_opposite(first, second):
            return PairPenalty(np.inf, np.inf)
        ours, theirs = factors_of(first), factors_of(second)
        if len(ours) == len(theirs) == 1 and subject_of(ours[0]) == subject_of(theirs[0]) and self.can_vary(first):
            return self.axis(subject_of(ours[0])).pair_penalty(ours[0], theirs[0])
        if first.slope and second.slope and first.condition == second.condition:
            return PairPenalty(*[overlap_penalty(first.slope, second.slope)] * 2)
        return PairPenalty()

    def plain_trend(self, shape: Shape) -> float:
        if len(shape.parts) > 1 or not self.can_vary(shape):
            return 0.0
        (factor,) = factors_of(shape)
        if isinstance(factor, Slope | Threshold):
            rises = factor.rises if isinstance(factor, Slope) else factor.above
            return self.number_axis(factor.column).trend * (1 if rises else -1)
        holds = self.sample.holds(shape.condition)
        share = np.count_nonzero(holds) / self.sample.rows
        return float(holds @ self.sample.deviations) / self.sample.rows / (math.sqrt(share * (1 - share)) or 1)

    def can_vary(self, shape: Shape) -> bool:
        """Whether training can make other rules like this one."""
        return bool(factors_of(shape)) and self.usable.issuperset(shape.columns)

    def allows(self, shape: Shape) -> bool:
        return (
            super().allows(shape)
            and len(shape.parts) <= self.problem.options.max_columns
            and all(self.axis(subject_of(factor)).allows(factor) for factor in factors_of(shape))
        )

    def has_enough_rows(self, shape: Shape, activity: Singles) -> bool:
        if fewer_side(activity) < self.fewest_rows_of(len(shape.parts)):
            return False
        return len(shape.parts) == 1 or all(self._passing(one) <= _MOST_PASSING for one in factors_of(shape))

    def fewest_rows_of(self, factors: int) -> int:
        """Among the many ways to join two factors, one can always be found that picks out a few odd rows."""
        if factors == 1:
            return self.fewest_rows
        return max(1, min(self.sample.rows // 5, _COMPOUND_ROWS * self.fewest_rows))


def _passing(sample: Sample, factor: Factor) -> float:
    """The share of the rows that pass a test, or the end of a slope."""
    return np.count_nonzero(sample.activity(rule_shape([factor]))[0] >= 1) / sample.rows


def _pull_of_two_rows(rows: Singles, gradients: Singles, working: WorkingProblem) -> Floats:
    """What the two rows that pull hardest add to each gradient, where that is nearly all of it; otherwise 0."""
    wildest, misses = working.wildest, working.misses
    pulls = np.sort(rows[:, wildest] * misses[wildest] * np.sign(gradients)[:, None])[:, -2:].sum(axis=1)
    return np.where(pulls > _NEARLY_ALL * np.abs(gradients), pulls, 0).astype(np.float64)


def _axis(problem: Problem, sample: Sample, fewest_rows: int, subject: Subject) -> Axis:
    column = sample.column(subject.column)
    if subject.part or column.kind is Kind.CATEGORY:
        order = () if subject.part else problem.knowledge.orders.get(subject.column, ())
        return LevelAxis(column, subject.part, order, sample, fewest_rows)
    return NumberAxis(column, sample.deviations, _is_clock(problem, subject.column))


def _is_clock(problem: Problem, name: str) -> bool:
    """Whether the column tells the time: most of the later rows lie beyond every earlier one."""
    if problem.later is None or not len(problem.later) or not len(problem.earlier):
        return False
    values = problem.table[name].values
    return bool(np.mean(values[problem.later] > np.fmax.reduce(values[problem.earlier])) > 0.5)


class Scan:
    """The gains of one axis's factors, each multiplied by the `held` ones, as an addition and in each rule's place.

    In place of `held` factors, a `gate` can give a rough test's value on each row.
    """

    def __init__(
        self,
        catalogue: PlainCatalogue,
        selection: Selection,
        subject: Subject,
        held: Sequence[Factor] = (),
        gate: Singles | None = None,
    ) -> None:
        pool, working = selection.pool, selection.pool.working
        catalogue.problem.progress.check()
        self._catalogue, self._held = catalogue, held
        self._axis = axis = catalogue.axis(subject)
        if held:
            gate = working.sample.activity(catalogue.shape_of(*held))[0]
        self._is_alone = gate is None
        gates = None if gate is None else gate[None]
        if gate is not None and any(isinstance(factor, Slope) for factor in held):
            gates = np.array([gate, gate**2, gate > 0])  # For a test, these three are the same.
        moments = axis.moments(selection.probes, gates)
        sums, squares, counts = moments[0], moments[len(moments) // 2, :, WEIGHT], moments[-1, : axis.size, COUNT]

        on_column = (shape for shape in selection.shapes if subject.column in shape.columns)
        in_use = [one for shape in on_column for one in factors_of(shape) if subject_of(one) == subject]
        bins = sums[: axis.size, GRADIENT], squares[: axis.size]
        self._factors = factors = axis.factors(*bins, in_use, self._is_alone)
        products = (sums[: factors.linear.shape[1]].T @ factors.linear.T).astype(np.float64)
        overlaps, gradients, weights = products[OVERLAPS], products[GRADIENT], products[WEIGHT]
        variances = factors.quadratic @ squares - weights**2 / working.sample.rows
        allowed, signs = self._allowed(counts) & (variances > 0), _ANY_SIGN
        if catalogue.problem.knowledge.directions:
            allowed &= ~np.isnan(signs := self._signs())
            signs = np.where(allowed, signs, 0)
        if catalogue.reserved is not None:
            allowed &= ~self._repeats(catalogue.reserved, gate)
        wording = factors.penalties + sum(map(catalogue.factor_penalty, held))
        wording += penalties.of_few_rows(products[COUNT], working.sample.rows)
        self._gains = selection.gains(overlaps, gradients, variances, pool.ridges(variances), signs)
        penalty = pool.penalty_unit * penalties.of_rule(1 + len(held), wording) + pool.packing_penalty * len(held)
        self._gains -= np.where(allowed, penalty, np.inf)
        if self._is_alone and isinstance(axis, LevelAxis) and in_use:
            self._gains[self._crossings(selection, axis, subject)] = -np.inf

    @property
    def best_gain(self) -> float:
        return float(self._gains.max())

    def best_factor(self) -> Factor | None:
        gains = self._gains.max(axis=0)
        return self._factors.factor(int(gains.argmax())) if gains.max() > -np.inf else None

    def best_slope(self) -> Shape | None:
        """The slope that gains most as an addition."""
        gains = np.where(self._factors.kinds.get(RuleKind.SLOPE, False), self._gains[-1], -np.inf)
        return rule_shape([*self._held, self._factors.factor(int(gains.argmax()))]) if gains.max() > -np.inf else None

    def best_shapes(self) -> list[Shape]:
        """The best addition of each kind, and the best replacement for one of the rules.

        The whole slopes are always among them, since they are the shapes that the others must beat.
        """
        additions, swaps = self._gains[-1], self._gains[:-1].max(axis=0, initial=-np.inf)
        best = additions.max()
        least = best - (1 - _CONTENDER) * abs(best) if best > -np.inf else np.inf
        picks = [int(np.where(is_kind, additions, -np.inf).argmax()) for is_kind in self._factors.kinds.values()]
        picks = [pick for pick in picks if additions[pick] >= least]
        if swaps.max() > -np.inf:
            picks.append(int(swaps.argmax()))
        factors = map(self._factors.factor, dict.fromkeys(picks))
        shape_with = partial(self._catalogue.shape_of, *self._held)
        shapes = [shape_with(self._axis.plainest(one) if self._is_alone else one) for one in factors]
        if not isinstance(self._axis, NumberAxis) or any(isinstance(one, Slope) for one in self._held):
            return shapes
        return [*shapes, *map(shape_with, self._axis.whole_slopes)]

    def _allowed(self, counts: Singles) -> Bools:
        """Which factors are of a kind that the options allow, with enough of the gate's rows on each side."""
        factors, kinds = self._factors, self._catalogue.kinds
        if any(isinstance(factor, Slope) for factor in self._held):
            kinds -= {RuleKind.SLOPE}
        fewest_rows = self._catalogue.fewest_rows_of(factors=1 if self._is_alone else 2)
        allowed: Bools = np.minimum(factors.touches @ counts, factors.falls_short @ counts) >= fewest_rows
        if not self._is_alone:
            allowed &= factors.falls_short @ self._axis.counts >= (1 - _MOST_PASSING) * self._catalogue.sample.rows
        for kind in factors.kinds.keys() - kinds:
            allowed &= ~factors.kinds[kind]
        return allowed

    def _crossings(self, selection: Selection, axis: LevelAxis, subject: Subject) -> Bools:
        """[place, list]: whether the list would cross another of the formula's lists on this axis."""
        crossed = np.zeros(self._gains.shape, dtype=bool)
        for place, factors in enumerate(map(factors_of, selection.shapes)):
            if len(factors) == 1 and subject_of(factors[0]) == subject:
                crossed[place] = axis.crossed_by(factors[0], self._factors.heights > 0)
        return np.asarray(crossed.sum(axis=0) > crossed)  # The list in a place does not count when it is replaced.

    def _repeats(self, reserved: Singles, gate: Singles | None) -> Bools:
        """Which factors would say what the reserved rules say, and so hide the best of those that would not."""
        axis, factors = self._axis, self._factors
        gate = np.ones(len(axis.bins), dtype=np.float32) if gate is None else gate
        sums, squares = axis.moments(np.vstack([reserved, np.ones_like(gate)]).T, np.array([gate, gate**2]))
        products = factors.linear @ sums[: factors.linear.shape[1]]
        shared = (products[:, :-1] ** 2).sum(axis=1)
        variances = factors.quadratic @ squares[:, -1] - products[:, -1] ** 2 / len(gate)
        return np.asarray(shared > NEAR_DUPLICATE**2 * variances)

    def _signs(self) -> Floats:
        """The sign that each factor's amount must have: 0 for either, and NaN where no amount would obey."""
        knowledge, trends = self._catalogue.problem.knowledge, self._factors.trends
        direction = knowledge.directions.get(self._axis.column)
        signs = direction * trends if direction else np.zeros(len(trends))
        held = allowed_sign(rule_shape(self._held), knowledge) if self._held else 0
        if held is None:
            return np.full(len(signs), np.nan)
        return np.where(signs * held >= 0, np.sign(signs + held), np.nan) if held else signs
