"""Whether one formula does better than another, and so what a step of the history did. It is decided only here.

The judge is the scale's own loss. The typical miss would reward predicting too little of a target that is mostly 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.data.exclusions import occurrences
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import ADD, Scale, losses_of
from bann_desktop.model.table import Table
from bann_desktop.model.target import Measure
from bann_desktop.project.assessment import Assessment
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Ints
from bann_desktop.training.certainty.noise import Standing, standing_of, totals

_FEWEST_SHARED_ROWS = 10
_MANY_TIMES = 3  # An error that grows by more than this is not put as a percentage.


@dataclass(frozen=True)
class Change:
    """How one formula's error compares with another's."""

    standing: Standing
    ratio: float  # Of its loss to the other's. It counts what it is charged for fitting more amounts.

    def words(self, style: NumberStyle) -> str:
        """`2.1% worse`, but only beyond noise."""
        if self.standing is Standing.LEVEL:
            return "no change" if self.ratio == 1 else "within noise"
        if self.ratio > _MANY_TIMES:
            return "far worse"
        percent = round(100 * abs(self.ratio - 1), 1)
        # A few wild rows, which the test tames, can pull the total the other way.
        if not percent or (self.ratio > 1) != (self.standing is Standing.WORSE):
            return f"slightly {self.standing}"
        return f"{style.rounded(percent)}% {self.standing}"


@dataclass(frozen=True)
class Effect:
    """A step's outcome: the formula's figure after it and, where there is a formula to compare with, the change."""

    measure: Measure
    figure: float
    mse: float
    change: Change | None = None
    rows_affected: int | None = None  # This counts the whole table.

    def words(self, style: NumberStyle) -> str:
        return self.change.words(style) if self.change else ""

    def sentence(self, style: NumberStyle) -> str:
        if self.change is None:
            return ""
        if self.change.standing is not Standing.LEVEL:
            return f"The formula will be {self.words(style)}, beyond noise."
        return "No prediction changes." if self.change.ratio == 1 else "The change in accuracy is within noise."


def effect_of(before: State | None, after: State) -> Effect:
    errors = after.assessment.errors
    if before is None or before.formula is None or before.setup.target is not after.setup.target:
        return Effect(errors.measure, errors.figure, errors.mse)
    changed = before.formula.outputs(before.setup.table) != after.require_formula().outputs(after.setup.table)
    changed = np.atleast_2d(changed).any(axis=0)
    change = change_between(after, before)
    return Effect(errors.measure, errors.figure, errors.mse, change, int(np.count_nonzero(changed)))


def change_between(ours: State, theirs: State) -> Change | None:
    """Both have the same rows and target. None if there is no fair way to compare them.

    Edits of one trained formula have both seen every row. Any others meet only on rows held out from both.
    """
    validation = ours.validation
    if validation.is_same_run(theirs.validation) if validation else theirs.validation is None:
        change = edit_change(ours.setup, ours.require_formula(), theirs.require_formula(), theirs.setup.table)
        if ours.assessment.folds.time_column and change.standing is not Standing.LEVEL:
            # A closer fit to the past can be a worse forecast, so the later rows must not say the opposite.
            is_lower = ours.assessment.errors.mse < theirs.assessment.errors.mse
            if is_lower != (change.standing is Standing.BETTER):
                return replace(change, standing=Standing.LEVEL)
        return change
    shared = shared_rows(ours.assessment, theirs.assessment)
    return shared and held_out_change(*shared)


def shared_rows(ours: Assessment, theirs: Assessment) -> tuple[Assessment, Assessment] | None:
    """Each on the rows that both held out, if they did so in the same way and there are enough."""
    if not (ours.folds.holds_out and ours.folds.tests_like(theirs.folds)):
        return None
    # The cases of one row are paired in their order.
    our_cases, their_cases = (one.rows + one.table.rows * occurrences(one.rows) for one in (ours, theirs))
    rows, in_ours, in_theirs = np.intersect1d(our_cases, their_cases, assume_unique=True, return_indices=True)
    if len(rows) < min(_FEWEST_SHARED_ROWS, len(ours.rows), len(theirs.rows)):
        return None
    return ours.at(in_ours), theirs.at(in_theirs)


def held_out_change(ours: Assessment, theirs: Assessment) -> Change:
    """Both have the same rows, in the same order."""
    return _change(ours, theirs, ours.folds.clusters_of(ours.rows))


def edit_change(setup: Setup, ours: Formula, theirs: Formula, their_table: Table | None = None) -> Change:
    """Of two formulas whose amounts have seen the same rows. `their_table` may have other calculated columns."""
    rows, target = setup.folds.cases(setup.unsealed_rows), setup.folds.by_case(setup.require_target())
    one = Misses.of(ours, setup.table, target, rows, "row")
    other = Misses.of(theirs, their_table or setup.table, target, rows, "row")
    clusters = setup.folds.clusters_of(rows)
    answers = list(zip(one.by_answer(), other.by_answer(), strict=True))
    charges = [charge for mine, yours in answers for charge in _charges(mine, yours, clusters)]
    charges += [-charge for mine, yours in answers for charge in _charges(yours, mine, clusters)]
    free_share = max(len(answers) - 1, 1) / len(answers)  # The last answer's points follow from the others'.
    return _change(one, other, clusters, [free_share * charge for charge in charges])


def _change(ours: Misses, theirs: Misses, clusters: Ints | None, charges: Sequence[float] = ()) -> Change:
    if np.array_equal(ours.outputs, theirs.outputs):
        return Change(Standing.LEVEL, 1.0)
    scale, weights = _judge(ours, theirs), ours.weights
    one, other = (losses_of(scale, side.truth.truths, side.outputs) for side in (ours, theirs))
    ratio = max(float(weights @ one) + sum(charges), 0) / max(float(weights @ other), 1e-300)
    return Change(standing_of(one, other, weights, clusters, charges), min(ratio, LARGEST_NUMBER))


def _judge(ours: Misses, theirs: Misses) -> Scale:
    """Squared error suits any prediction, so it judges between two scales."""
    return ours.formula.scale if ours.formula.scale is theirs.formula.scale else ADD


def _charges(ours: Misses, theirs: Misses, clusters: Ints | None) -> Iterator[float]:
    """What luck alone would save by each amount that only our formula has, twice over (Takeuchi's criterion).

    Once takes back the luck on these rows, and once more is what it will cost on new ones.
    """
    scale, shared = _judge(ours, theirs), {rule.shape for rule in theirs.formula.active_rules}
    curvatures = ours.weights * np.maximum(scale.curvature(ours.predicted), scale.curvature(theirs.predicted))
    for shape in dict.fromkeys(rule.shape for rule in ours.formula.active_rules if rule.shape not in shared):
        activity = shape.activity(ours.table.select(shape.columns).take(ours.rows))
        activity = activity - np.average(activity, weights=ours.weights)
        gradients = totals((activity * theirs.values)[None], ours.weights, clusters)[0]
        # A typed amount is charged only as far as it takes up what the rows ask for.
        left = float(ours.weights @ (activity * ours.values)) / (float(gradients.sum()) or np.inf)
        fitted_share = min(max(1 - left, 0), 1)
        yield 2 * fitted_share * float(gradients @ gradients) / (float(curvatures @ activity**2) or np.inf)
