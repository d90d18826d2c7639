"""The other columns of a comparison, spread into enough features to follow most of what they do."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.progress import Progress

_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # The quantiles at which a number may bend or step.
_MOST_LEVELS = 200
_MOST_FEATURES = 400
_PAIRED = 8  # Every pair among this many of the strongest features is multiplied.


class FeatureRole(Enum):
    CONSTANT = auto()
    STRAIGHT = auto()  # A number, a level or a blank.
    BEND = auto()
    PAIR = auto()


class _Feature(NamedTuple):
    column: str
    role: FeatureRole
    values: Floats  # With a mean of 0, and for a number a spread of 1.
    strength: float  # Its largest correlation with an outcome.


@dataclass(frozen=True, eq=False)
class Controls:
    features: Floats  # [feature, row]
    roles: tuple[FeatureRole, ...]
    columns: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, outcomes: Floats, progress: Progress) -> "Controls":
        """Where there are too many features, those that go most with an outcome are kept, straight ones first."""
        standard = np.array([_standard(outcome) for outcome in outcomes])
        found: list[_Feature] = []
        for done, column in enumerate(table):
            progress(done / len(table.columns))
            for role, values in _spread_out(column):
                if spread := values.std():
                    strength = float(np.abs(standard @ values).max() / spread / table.rows)
                    found.append(_Feature(column.name, role, values - values.mean(), strength))
            found.sort(key=lambda one: (one.role is not FeatureRole.STRAIGHT, -one.strength))
            del found[_MOST_FEATURES:]
        strongest = [feature for feature in found if feature.role is FeatureRole.STRAIGHT][:_PAIRED]
        pairs = [(one, other) for one, other in combinations(strongest, 2) if one.column != other.column]
        found += [_Feature("", FeatureRole.PAIR, _standard(one.values * other.values), 0) for one, other in pairs]
        found.append(_Feature("", FeatureRole.CONSTANT, np.ones(table.rows), 0))
        columns, roles, features, _ = zip(*found, strict=True)
        return cls(np.array(features), roles, columns)

    def most_like(self, outcome: Floats) -> str | None:
        """The column whose straight features go most with it."""
        likeness: dict[str, float] = {}
        for column, role, values in zip(self.columns, self.roles, self.features, strict=True):
            if role is FeatureRole.STRAIGHT:
                likeness[column] = likeness.get(column, 0) + float(_standard(values) @ outcome) ** 2
        return max(likeness, key=likeness.__getitem__, default=None)


def _spread_out(column: Column) -> Iterator[tuple[FeatureRole, Floats]]:
    blank = column.blank
    yield FeatureRole.STRAIGHT, blank.astype(np.float64)
    if blank.all():
        return
    if column.kind is Kind.CATEGORY:
        yield from ((FeatureRole.STRAIGHT, level) for level in _levels(column))
        return
    # One wild value would otherwise set the column's scale, and be predicted wildly from the other folds.
    low, high = np.nanquantile(column.values, [0.02, 0.98])
    reach = 3 * (high - low) or np.inf
    values = _standard(np.where(blank, np.nanmedian(column.values), column.values.clip(low - reach, high + reach)))
    yield FeatureRole.STRAIGHT, values
    for knot in np.unique(np.quantile(values, _KNOTS)):
        yield FeatureRole.BEND, np.maximum(values - knot, 0)
        yield FeatureRole.BEND, (values > knot) / 2
    for part in column.useful_parts:
        yield from ((FeatureRole.BEND, level) for level in _levels(column.part(part)))


def _levels(column: Column) -> Iterator[Floats]:
    counts = column.level_counts()
    for code in np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts > 1))]:
        yield (column.codes == code).astype(np.float64)


def _standard(values: Floats) -> Floats:
    scaled = values / (np.abs(values).max() or 1)  # The squares of very large numbers do not fit in a double.
    return np.asarray((scaled - scaled.mean()) / (scaled.std() or 1))
