"""Rows gathered by a column: into its categories, bands of its numbers, or periods of its dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bann_desktop.explain.figures.figure import ranked
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

_MOST_LEVELS = 16
_BANDS = 10
_MOST_DAYS = 62
_MOST_MONTHS = 120


@dataclass(frozen=True, eq=False)
class Groups:
    """No group is empty."""

    names: tuple[str, ...]
    codes: Ints  # Each row's group; -1 for a row with no date, which has no place among periods.
    periods: Floats | None = None  # [groups, 2]: when each starts and ends, in seconds.

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes + 1, values, len(self.names) + 1)[1:] / self.counts)


def by_level(column: Column, values: Floats, style: NumberStyle) -> Groups:
    """In order of their mean value, the highest first. The levels with least of the values' size are pooled."""
    groups = _with_blanks(column.levels, column.codes)
    own, pooled = ranked(groups.means(np.abs(values)) * groups.counts, _MOST_LEVELS)
    means = groups.means(values)
    own.sort(key=lambda code: -means[code])
    recode = np.full(len(groups.names), len(own))
    recode[own] = np.arange(len(own))
    rest = [style.count(len(pooled), "other")] if pooled else []
    return Groups((*(groups.names[code] for code in own), *rest), recode[groups.codes])


def by_part(column: Column, part: Part) -> Groups:
    return _with_blanks(part.levels, column.part(part).codes)


def by_band(column: Column, style: NumberStyle) -> Groups:
    """Bands of about as many rows each, cut at round numbers; or each value alone, if there are few."""
    blank = column.blank
    ordered = np.sort(column.values[~blank])
    distinct = np.unique(ordered)
    if len(distinct) <= _MOST_LEVELS:
        cuts, names = distinct, [style.lone_value(value, Kind.NUMBER) for value in distinct.tolist()]
    else:
        cuts = np.unique([_round_cut(ordered, distinct, band / _BANDS) for band in range(1, _BANDS)])
        ends = [style.for_size(np.abs(cuts).max()).exact(cut) for cut in cuts]
        between = [f"over {low}, to {high}" for low, high in pairwise(ends)]
        names = [f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    return _with_blanks(names, np.where(blank, -1, np.searchsorted(cuts, column.values)))


def by_period(column: Column) -> Groups:
    """Months; or days or years, where months would be too few or too many."""
    blank = column.blank
    if blank.all():
        return _with_blanks((), np.full(len(column), -1))
    days = (column.values[~blank] // DAY).astype(np.int64)
    span = int(np.ptp(days))
    unit = "D" if span < _MOST_DAYS else "M" if span < 30 * _MOST_MONTHS else "Y"
    starts, positions = np.unique(days.astype("datetime64[D]").astype(f"datetime64[{unit}]"), return_inverse=True)
    codes = np.full(len(column), -1)
    codes[~blank] = positions
    periods = np.stack([starts, starts + 1], axis=1).astype("datetime64[s]").astype(np.float64)
    return Groups(tuple(map(str, starts)), codes, periods)


def _round_cut(ordered: Floats, distinct: Floats, share: float) -> float:
    low, high = (ordered[int((share + slack / _BANDS) * len(ordered))] for slack in (-0.2, 0.2))
    return shortest_between(low, high) if low < high else float(min(low, distinct[-2]))


def _with_blanks(names: Sequence[str], codes: Ints) -> Groups:
    """A code of -1 is a blank, and they make the last group."""
    names, codes = [*names, "(blank)"], np.where(codes < 0, len(names), codes)
    present = np.bincount(codes, minlength=len(names)) > 0
    return Groups(tuple(name for name, kept in zip(names, present, strict=True) if kept), np.cumsum(present)[codes] - 1)
