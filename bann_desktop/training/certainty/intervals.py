"""How far a formula would move on other rows: its amounts' covariance, and what is found again on resampled rows.

The covariance is the sandwich estimate, which asks nothing of how the misses are spread. Each row's pull on the
amounts is enlarged by its leverage (HC3), which corrects for few rows, and the pulls of rows in one cluster are added
up before they are squared.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import PERCENT, softmax
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.noise import Range, standardised, totals
from bann_desktop.training.fitting.answers import AnswersFitter, expansion, with_ridges
from bann_desktop.training.fitting.edits import refit
from bann_desktop.training.fitting.objective import spans_of
from bann_desktop.training.fitting.rows import Rows

_DEPENDENT = 1e-9  # A rule is a sum of others if they leave less than this share of its information.
_NEWTON_STEPS, _LONGEST_STEP = 3, 2
# A score that still moves by this much in the last step has no best value: some rule splits the answers perfectly.
_RUNAWAY = 0.2
_PERFECT_SPLIT = 6  # Over a rule's span, only the ridge stops a score that moves by this much.
_ALONE = 0.999  # A row with this leverage is fitted exactly, so its own miss says nothing.

RETRAININGS = 30
_MUCH_THE_SAME = 0.8  # A correlation between what two rules add.
_LEAST_PART = 0.05  # Of the spread of all that a column's rules add.


@dataclass(frozen=True, eq=False)
class Estimates:
    """The best effects of a formula's rules, neither shrunk, limited nor rounded. Each array has a place per rule.

    A rule that is switched off, or that is a sum of others, is held at its own effect, with no variance.
    """

    effects: Floats
    covariance: Floats
    least_covariance: Floats  # What chance alone gives counts of events or several answers; otherwise zero.
    unbounded: Bools
    degrees_of_freedom: int

    def range_of(self, contrast: Floats) -> Range | None:
        """The range of a weighted sum of the effects; None where the rows cannot give one."""
        involved = contrast != 0
        variance = float(max(contrast @ one @ contrast for one in (self.covariance, self.least_covariance)))
        if self.unbounded[involved].any() or self.degrees_of_freedom < 1 or not variance > 0:
            return None
        return Range.around(float(contrast @ self.effects), variance**0.5, self.degrees_of_freedom)


class _Block(NamedTuple):
    rows: slice
    design: Floats  # [1 + active rule, row]: ones for the start, and then each rule's activity, standardised.
    pulls: Floats  # Each row's weighted miss.
    information: Floats


def near_best(formula: Formula, table: Table, target: Target, progress: Progress = SILENT) -> Formula:
    """Ranges are worked out near the best amounts, which typed ones may be far from."""
    if formula.scale.is_linear:
        return formula
    unlocked = replace(formula, rules=tuple(replace(rule, locked=False) for rule in formula.rules))
    return refit(unlocked, table, target, progress=progress)


def estimate(
    formula: Formula, table: Table, target: Target, clusters: Ints | None = None, progress: Progress = SILENT
) -> Estimates:
    """`formula` has amounts near their best, and every row has a target. `clusters` numbers each row's from 0."""
    rules, scale = formula.active_rules, formula.scale
    rows = Rows(table, target, progress=progress)
    activities = [rows.activity(rule.shape) for rule in rules]
    means = np.array([0.0, *(activity.mean for activity in activities)])
    spans = np.array([1.0, *(1 if one.is_step else np.ptp(one.kept) or 1 for one in activities)])
    effects = np.array([scale.effect(formula.start), *(rule.effect for rule in rules)])
    point = np.append(effects[0] + effects @ means, (effects * spans)[1:])

    def blocks() -> Iterator[_Block]:
        for part, design in rows.blocks(activities):
            design /= spans[:, None]
            predicted = scale.prediction(point @ design)
            pulls = rows.weighted(rows.actual[part] - predicted, part)
            yield _Block(part, design, pulls, rows.weighted(scale.curvature(predicted), part))

    # Of rules that add up to each other, one that adds nothing is the natural one to measure the others from.
    preference = np.argsort([False, *(rule.effect == 0 for rule in rules)], kind="stable")
    for _ in range(1 if scale.is_linear else _NEWTON_STEPS):
        curvature, gradient = np.zeros((len(point), len(point))), np.zeros(len(point))
        squared_pulls = information = 0.0
        for block in blocks():
            curvature += (block.design * block.information) @ block.design.T
            gradient += block.design @ block.pulls
            squared_pulls += float(block.pulls @ block.pulls)
            information += float(block.information.sum())
        inverse = _inverse_of_independent(curvature, preference)
        step = inverse @ gradient
        if not scale.is_linear:
            step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        point = point + step

    spread, units = _spread_of_pulls(blocks(), inverse, squared_pulls / (information or 1), clusters)
    degrees_of_freedom = table.rows - int(np.count_nonzero(inverse.diagonal())) if clusters is None else units - 1
    # A lookup has no one amount, and so no range.
    unbounded = ((np.abs(step) > _RUNAWAY) & (not scale.is_linear)) | [False, *(bool(rule.lookup) for rule in rules)]
    # This takes the start and the active rules, in their standard units, to all the rules in their own.
    numbers = [0, *(number for number, _ in formula.numbered_rules)]
    to_rules = np.eye(1 + len(formula.rules))[numbers, 1:] / spans[:, None]
    covariance, of_counts = (to_rules.T @ one @ to_rules for one in (inverse @ spread @ inverse, inverse))
    least = of_counts if scale is PERCENT and _counts_events(target) else np.zeros_like(covariance)
    return Estimates(point @ to_rules, covariance, least, unbounded @ to_rules > 0, degrees_of_freedom)


def estimate_points(formula: Formula, rows: Rows, clusters: Ints | None) -> Estimates:
    """The same for the answer in view, of several. Its points are centred, and so depend on all the answers'."""
    found = {place: rows.activity(rule.shape) for place, rule in enumerate(formula.rules) if rule.enabled}
    found = {place: activity for place, activity in found.items() if activity.varies}
    activities, fitter, offset = [*found.values()], AnswersFitter(rows), np.zeros(rows.truths.shape)
    none, spans = np.zeros(1 + len(found)), spans_of(activities)
    point = fitter.best(activities, offset, none)
    near = expansion(rows, activities, offset, point)
    centring = np.kron(np.eye(len(point))[formula.place] - fitter.shares, np.eye(len(spans)))
    responses = np.linalg.solve(with_ridges(near.curvature, fitter.ridges(none, near.loss)), centring.T)
    pulls = []  # [coordinate, row]: how far each row moves the estimates.
    for part, block in rows.blocks(activities):
        block /= spans[:, None]
        misses = rows.weighted(rows.truths[:, part] - softmax(point @ block), part)
        by_answer = zip(np.split(responses, len(point)), misses, strict=True)
        pulls.append(sum(own.T @ block * miss for own, miss in by_answer))
    by_unit = totals(np.hstack(pulls), None, clusters)
    to_rules = np.eye(1 + len(formula.rules))[[0, *(place + 1 for place in found)], 1:] / spans[:, None]
    covariance = to_rules.T @ (by_unit @ by_unit.T) @ to_rules
    least = to_rules.T @ (fitter.row_weight * centring @ responses) @ to_rules
    is_runaway = np.abs(point).max(axis=0) @ (to_rules > 0) > _PERFECT_SPLIT
    return Estimates(point[formula.place] @ to_rules, covariance, least, is_runaway, by_unit.shape[1] - 1)


def _counts_events(target: Target) -> bool:
    """A few rows of counts can happen to fit more closely than chance allows, which must not narrow the ranges."""
    if target.exposure is None or target.weights is None:
        return False
    totals = target.values * target.weights
    return bool(np.allclose(totals, totals.round()))


def _inverse_of_independent(curvature: Floats, preference: Ints) -> Floats:
    """The inverse over those rules that the ones before them in `preference` do not add up to; zero for the rest."""
    left, independent = curvature.copy(), []
    for place in preference.tolist():
        if left[place, place] > _DEPENDENT * curvature[place, place] > 0:
            independent.append(place)
            left -= np.outer(left[place], left[place] / left[place, place])
    inverse, among = np.zeros_like(curvature), np.ix_(independent, independent)
    inverse[among] = np.linalg.inv(curvature[among])
    return inverse


def _spread_of_pulls(
    blocks: Iterator[_Block], inverse: Floats, dispersion: float, clusters: Ints | None
) -> tuple[Floats, int]:
    """The sandwich's filling, and how many clusters there are."""
    count = 0 if clusters is None else int(clusters.max()) + 1
    spread, by_cluster = np.zeros_like(inverse), np.zeros((len(inverse), count))
    for rows, design, pulls, information in blocks:
        leverage = information * np.einsum("ir,ir->r", inverse @ design, design)
        usual = np.sqrt(dispersion * information)
        free = 1 - np.minimum(leverage, _ALONE)
        # Where a few rows carry a rule, HC3 would give many times the unbiased variance (HC2). It is held to twice.
        pulled = design * np.where(leverage < _ALONE, pulls / np.maximum(free, np.sqrt(free / 2)), usual)
        if clusters is None:
            spread += pulled @ pulled.T
        else:
            by_cluster += [np.bincount(clusters[rows], one, count) for one in pulled]
    return (spread if clusters is None else by_cluster @ by_cluster.T * count / max(count - 1, 1)), count


def resamples(rows: Ints, clusters: Ints | None, seed: int) -> Iterator[Ints]:
    """Bootstrap samples: as many rows, or whole clusters, drawn with replacement. `clusters` goes with `rows`."""
    random = np.random.default_rng(seed)
    units = np.arange(len(rows)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    count = int(units.max()) + 1
    for _ in range(RETRAININGS):
        times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
        yield rows.repeat(times_drawn[units])


def rules_found_again(rules: Sequence[Rule], retrainings: Sequence[Formula], table: Table) -> list[float]:
    """Each rule's share of the retrainings with one on its columns that moves the same rows the same way."""
    found = np.zeros((len(retrainings), len(rules)), dtype=bool)
    for columns in {frozenset(rule.columns) for rule in rules}:
        places = [place for place, rule in enumerate(rules) if {*rule.columns} == columns]
        own = np.array([standardised(rules[place].adds(table)) for place in places])
        are_lists = all(rules[place].shape.kind is RuleKind.CATEGORIES for place in places)
        for again, retraining in zip(found, retrainings, strict=True):
            if theirs := [rule.adds(table) for rule in retraining.active_rules if {*rule.columns} == columns]:
                correlations = own @ np.array([*map(standardised, theirs)]).T / table.rows
                again[places] = (correlations >= _MUCH_THE_SAME).any(axis=1)
                if are_lists:
                    again[places] |= _said_from_another_base(own, theirs)
    return [float(share) for share in found.mean(axis=0)]


def _said_from_another_base(own: Floats, theirs: Sequence[Floats]) -> Bools:
    """Of three levels, any two can be named. So a list is also found if theirs together set it apart the same way."""
    basis = np.array([*map(standardised, theirs)]).T
    likeness = (basis @ np.linalg.lstsq(basis, own.T)[0]).std(axis=0)
    parts = np.linalg.lstsq(own.T, standardised(np.sum(theirs, axis=0)))[0]
    return np.asarray((likeness >= _MUCH_THE_SAME) & (parts > _LEAST_PART))


def column_found_again(name: str, retrainings: Sequence[Formula]) -> float:
    return sum(name in retraining.columns for retraining in retrainings) / len(retrainings)
