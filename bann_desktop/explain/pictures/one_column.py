"""The numbers behind the picture of a step that reads one column. Means are weighted as the target's rows are."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.model.conditions import Test
from bann_desktop.model.editing.parts import Comparator, comparison_of, levels_of, subject_of
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints

_BINS = 40
_MOST_BARS = 12  # A rule that names many categories gets up to twice as many.
_FEWEST_OTHERS = 3


def group_means(groups: Ints, target: Target, count: int) -> tuple[Ints, Floats]:
    """Each group's rows, and its mean or NaN. A row whose group is -1 is in none."""
    weights = np.ones(len(groups)) if target.weights is None else target.weights
    rows, weight, total = (
        np.bincount(groups + 1, one, count + 1)[1:] for one in (None, weights, weights * target.values)
    )
    return rows, total / np.where(rows, weight, np.nan)


def usual_range(values: Floats, *marks: float) -> tuple[float, float]:
    """A range with the `marks` in it, and all values but those so far out that they would squeeze the rest."""
    known = values[~np.isnan(values)]
    if not len(known):
        return min(marks, default=0), max(marks, default=1)
    low, high = np.quantile(known, [0.01, 0.99])
    reach = 0.25 * (high - low) or np.inf
    near = known[(known >= low - reach) & (known <= high + reach)]
    ends = [float(near.min()), float(near.max()), *marks]
    return min(ends), max(ends)


@dataclass(frozen=True, eq=False)
class Histogram:
    column: str
    is_date: bool
    edges: Floats
    counts: Ints
    means: Floats  # The target's mean in each bin.
    unshown: int  # Rows that are blank, or beyond the edges.


def histogram(column: Column, target: Target) -> Histogram:
    values = column.values
    low, high = usual_range(values)
    shown = (values >= low) & (values <= high)
    if np.array_equal(values[shown], np.round(values[shown])) and high - low < 1e9:
        # Bins of whole width, or some would hold more possible values than others and the bars would comb.
        width = np.ceil((high - low + 1) / _BINS)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    else:
        edges = np.linspace(low, high if high > low else low + (abs(low) or 1) / 100, _BINS + 1)
    bins = np.where(shown, np.clip(np.searchsorted(edges, values) - 1, 0, len(edges) - 2), -1)
    counts, means = group_means(bins, target, len(edges) - 1)
    return Histogram(column.name, column.kind is Kind.DATE, edges, counts, means, int(np.count_nonzero(~shown)))


@dataclass(frozen=True, eq=False)
class LevelBars:
    """Bars from the bottom up. The highest mean is on top, unless the categories have an order of their own."""

    subject: str
    names: tuple[str, ...]
    counts: Ints
    means: Floats
    held: Bools
    are_levels: bool  # Otherwise they are the blanks and the rest.
    unshown: int = 0  # Rarer categories that have no bar.


def bars(test: Test, table: Table, target: Target, order: tuple[str, ...] = ()) -> LevelBars:
    subject, comparison = subject_of(test), comparison_of(test)
    column = subject.values(table)
    if not levels_of(test):
        counts, means = group_means(column.blank.astype(np.intp), target, 2)
        held = np.array([comparison is Comparator.FILLED, comparison is Comparator.BLANK])
        return LevelBars(str(subject), ("not blank", "blank"), counts, means, held, are_levels=False)
    counts, means = group_means(column.codes, target, len(column.levels))
    named = set(map(fold, levels_of(test)))
    listed = np.array([key in named for key in column.level_codes], dtype=bool)
    present = np.flatnonzero(counts)
    most = len(present) if subject.part else max(_MOST_BARS, min(int(listed.sum()) + _FEWEST_OTHERS, 2 * _MOST_BARS))
    # The categories that the rule names are shown first, and then the commonest of the others.
    shown = present[np.lexsort((-counts[present], ~listed[present]))][:most]
    if places := {fold(level): place for place, level in enumerate(subject.part.levels if subject.part else order)}:
        ranks = np.array([-places.get(fold(column.levels[code]), len(places)) for code in shown])
    else:
        ranks = means[shown]
    shown = shown[np.argsort(ranks, kind="stable")]
    names, held = tuple(column.levels[code] for code in shown), listed[shown] == (comparison is Comparator.ONE_OF)
    return LevelBars(str(subject), names, counts[shown], means[shown], held, True, len(present) - len(shown))
