"""The gap between two groups with other things equal, by cross-fitted partialling out.

A rule for the group in a short formula would also pick up whatever the formula leaves out. So the target and the
group are each predicted from all the other columns, on folds, and what is left of one is regressed on what is left
of the other. The other columns are spread into enough features to follow most of what they do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from bann_desktop.model.table import Column, Kind, Table, commonest
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.noise import Range, standardised

_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # The quantiles at which a number may bend or step.
_MOST_LEVELS = 200
_MOST_FEATURES = 400
_PAIRED = 8  # Every pair among this many of the strongest features is multiplied.

MOST_ROWS = 50_000
_FOLDS, _FOLDS_IF_SHORT, _SHORT = 5, 40, 5000  # On few rows, more folds make the result depend less on the dealing.
_PRICE = 10  # In rows' worth of error: what bends, and then pairs, must earn to be used at all.
_UNUSED = 1e9  # So large a ridge leaves the features out.
# Ridges are in rows. Straight effects are shrunk only as they come to outnumber the rows, since any part of them that
# is left would show as a gap.
_BEND_RIDGES, _PAIR_RIDGES, _CROWDED_RIDGE = (1.0, 30.0, 1e3, _UNUSED), (3.0, 100.0, _UNUSED), 50.0
_LEAST_OVERLAP = 0.25  # With less, the gap rests on few rows that are alike.
_NO_OVERLAP = 0.01
_MOST_LEVERAGE = 0.9


class _Role(Enum):
    CONSTANT = auto()
    STRAIGHT = auto()  # A number, a level or a blank.
    BEND = auto()
    PAIR = auto()


class _Control(NamedTuple):
    column: str
    role: _Role
    values: Floats  # With a mean of 0, and for a number a spread of 1.
    strength: float = 0.0  # Its largest correlation with an outcome.


def _controls(table: Table, outcomes: Floats, progress: Progress) -> list[_Control]:
    """Where there are too many features, those that go most with an outcome are kept, straight ones first."""
    standard = np.array([standardised(outcome) for outcome in outcomes])
    found: list[_Control] = []
    for done, column in enumerate(table):
        progress(done / len(table.columns))
        for role, values in _spread_out(column):
            if spread := values.std():
                strength = float(np.abs(standard @ values).max() / spread / table.rows)
                found.append(_Control(column.name, role, values - values.mean(), strength))
        found.sort(key=lambda one: (one.role is not _Role.STRAIGHT, -one.strength))
        del found[_MOST_FEATURES:]
    strongest = [control for control in found if control.role is _Role.STRAIGHT][:_PAIRED]
    pairs = [(one, other) for one, other in combinations(strongest, 2) if one.column != other.column]
    found += [_Control("", _Role.PAIR, standardised(one.values * other.values)) for one, other in pairs]
    return [*found, _Control("", _Role.CONSTANT, np.ones(table.rows))]


def _most_like(outcome: Floats, controls: Sequence[_Control]) -> str | None:
    """The column whose straight features go most with it."""
    likeness: dict[str, float] = {}
    for column, role, values, _ in controls:
        if role is _Role.STRAIGHT:
            likeness[column] = likeness.get(column, 0) + float(standardised(values) @ outcome) ** 2
    return max(likeness, key=likeness.__getitem__, default=None)


def _spread_out(column: Column) -> Iterator[tuple[_Role, Floats]]:
    blank = column.blank
    yield _Role.STRAIGHT, blank.astype(np.float64)
    if blank.all():
        return
    if column.kind is Kind.CATEGORY:
        yield from ((_Role.STRAIGHT, level) for level in _levels(column))
        return
    # One wild value would otherwise set the column's scale, and be predicted wildly from the other folds.
    low, high = np.nanquantile(column.values, [0.02, 0.98])
    reach = 3 * (high - low) or np.inf
    values = standardised(np.where(blank, np.nanmedian(column.values), column.values.clip(low - reach, high + reach)))
    yield _Role.STRAIGHT, values
    for knot in np.unique(np.quantile(values, _KNOTS)):
        yield _Role.BEND, np.maximum(values - knot, 0)
        yield _Role.BEND, (values > knot) / 2
    for part in column.useful_parts:
        yield from ((_Role.BEND, level) for level in _levels(column.part(part)))


def _levels(column: Column) -> Iterator[Floats]:
    for code in commonest(column.level_counts(), 2)[:_MOST_LEVELS]:
        yield (column.codes == code).astype(np.float64)


@dataclass(frozen=True)
class Gap:
    """The first group less the second, in the target's units."""

    raw: float
    adjusted: Range | None  # None where the other columns tell the groups apart, so that no rows are alike.
    second_average: float
    rows: tuple[int, int]
    rows_used: int
    overlap: float  # The share of the variance in who is in which group that the other columns leave unexplained.
    most_telling: str | None  # The column that best tells the groups apart.

    @property
    def estimate(self) -> float | None:
        return (self.adjusted.low + self.adjusted.high) / 2 if self.adjusted else None

    @property
    def hardly_overlap(self) -> bool:
        return self.overlap < _LEAST_OVERLAP


def measure_gap(
    others: Table, target: Target, in_first: Bools, clusters: Ints | None = None, progress: Progress = SILENT
) -> Gap:
    """Every row is in one of the two groups, and has a target. Rows of one cluster are not independent."""
    first, second = np.flatnonzero(in_first), np.flatnonzero(~in_first)
    raw = target.mean(first) - target.mean(second)
    random = np.random.default_rng(0)
    # A small group is kept whole, and weighs what it did among all the rows.
    shares = [min(1.0, MOST_ROWS / 2 / len(group)) if others.rows > MOST_ROWS else 1.0 for group in (first, second)]
    kept_share = np.where(in_first, *shares)
    rows = np.flatnonzero(random.random(others.rows) < kept_share)
    weights = (1.0 if target.weights is None else target.weights[rows]) / kept_share[rows]
    weights /= weights.mean()
    clusters = np.arange(len(rows)) if clusters is None else np.unique(clusters[rows], return_inverse=True)[1]

    outcomes = np.array([target.values[rows], in_first[rows]])
    controls = _controls(others.take(rows), outcomes, progress.part(0, 0.3))
    folds = _FOLDS_IF_SHORT if len(rows) < _SHORT else _FOLDS
    fold_of = (random.permutation(clusters.max() + 1) % folds)[clusters]
    target_left, group_left = _left_over(controls, outcomes, weights, fold_of, progress.part(0.3, 1))

    variance = float(weights @ (outcomes[1] - np.average(outcomes[1], weights=weights)) ** 2)
    information = float(weights @ group_left**2)
    overlap, adjusted = min(information / variance, 1.0), None
    if overlap >= _NO_OVERLAP and (count := int(clusters.max()) + 1) > 2:
        estimate = float(weights @ (group_left * target_left)) / information
        leverage = np.minimum(weights * group_left**2 / information, _MOST_LEVERAGE)
        pulls = np.bincount(clusters, weights * group_left * (target_left - estimate * group_left) / (1 - leverage))
        error = np.sqrt(pulls @ pulls * count / (count - 1)) / information
        adjusted = Range.around(estimate, float(error), min(count, len(first), len(second)) - 1)
    most_telling = _most_like(outcomes[1], controls)
    return Gap(raw, adjusted, target.mean(second), (len(first), len(second)), len(rows), overlap, most_telling)


def _left_over(
    controls: list[_Control], outcomes: Floats, weights: Floats, fold_of: Ints, progress: Progress
) -> Floats:
    """[outcome, row]: each outcome less its prediction from the other folds."""
    centred = outcomes - np.average(outcomes, axis=1, weights=weights)[:, None]
    folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
    features = [np.array([control.values[rows] for control in controls]) for rows in folds]
    grams = [(part * weights[rows]) @ part.T for part, rows in zip(features, folds, strict=True)]
    products = [(part * weights[rows]) @ centred[:, rows].T for part, rows in zip(features, folds, strict=True)]
    all_grams, all_products = sum(grams), sum(products)
    roles = [control.role for control in controls]
    straight_ridge = _CROWDED_RIDGE * (roles.count(_Role.STRAIGHT) / len(weights)) ** 2 + 1e-6

    def left_by(ridges: Sequence[float]) -> Floats:
        by_role = {_Role.CONSTANT: 1e-9, _Role.STRAIGHT: straight_ridge, _Role.BEND: ridges[0], _Role.PAIR: ridges[1]}
        penalty, left = np.diag([by_role[role] for role in roles]), centred.copy()
        for rows, part, gram, own_products in zip(folds, features, grams, products, strict=True):
            left[:, rows] -= np.linalg.solve(all_grams - gram + penalty, all_products - own_products).T @ part
        return left

    choices = np.array(list(product(_BEND_RIDGES, _PAIR_RIDGES)))
    errors: list[Floats] = []  # [choice, outcome]
    for ridges in choices:
        progress(len(errors) / len(choices))
        price = _PRICE * np.count_nonzero(ridges < _UNUSED) / len(weights)
        errors.append(left_by(ridges) ** 2 @ weights * (1 + price))
    # What helps to predict either outcome is allowed for in both, or a part of it would be left in the gap.
    return left_by(choices[np.argmin(errors, axis=0)].min(axis=0))
