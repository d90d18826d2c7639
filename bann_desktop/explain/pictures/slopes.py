"""The numbers behind the picture of a slope: its line, and dots for what the rows ask of it."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.pictures.one_column import usual_range
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints

_MOST_GROUPS = 24
_FEWEST_ROWS = 10  # The average group has at least this many.
_LINE_POINTS = 60
_KNOB_SHARE = 0.8
_LONGEST_STEP = 2.0  # On a curved scale, one Newton step is trusted this far.


@dataclass(frozen=True, eq=False)
class SlopeDots:
    """Each dot is a group of rows with like values, at the effect that would fit them best given the other rules."""

    values: Floats
    readings: Floats
    counts: Ints
    across: tuple[float, float]  # The stretch of the column to show.


def slope_dots(formula: Formula, rule: Rule, table: Table, target: Target) -> SlopeDots:
    """Only the rows that pass the rule's tests count."""
    assert rule.slope is not None
    scale, everywhere = formula.scale, table[rule.slope.column].values
    rows = np.flatnonzero(rule.condition.holds(table) & ~np.isnan(everywhere))
    table, target, values = table.take(rows), target.take(rows), everywhere[rows]
    across = usual_range(values, *rule.slope.cuts)
    if not len(rows):
        return SlopeDots(values, values, rows, across)
    groups = _groups(values)
    predicted = formula.predict(table)
    weights = np.ones(len(rows)) if target.weights is None else target.weights

    def total(numbers: Floats) -> Floats:
        return np.asarray(np.bincount(groups, weights * numbers), dtype=np.float64)

    weight = np.bincount(groups, weights)
    step = total(target.values - predicted) / np.maximum(total(scale.curvature(predicted)), 1e-300)
    if not scale.is_linear:
        step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    present = total(rule.adds(table)) / weight if rule.enabled else 0.0
    return SlopeDots(total(values) / weight, _readings(scale, present + step), np.bincount(groups), across)


def slope_line(rule: Rule, low: float, high: float) -> tuple[Floats, Floats]:
    """Values of the column from `low` to `high`, and how the rule's effect reads at each."""
    assert rule.slope is not None
    values = np.union1d(np.linspace(low, high, _LINE_POINTS), np.clip(rule.slope.cuts, low, high))
    return values, _readings(rule.scale, rule.adds_at(rule.slope.distance_at(values)))


def knob(rule: Rule, across: tuple[float, float]) -> tuple[float, float]:
    """Where on the line to take hold of its steepness: most of the way along what can be seen of it."""
    assert rule.slope is not None
    origin = min(across, key=abs) if rule.slope.origin is None else rule.slope.origin
    end = max(across, key=abs) if rule.slope.origin is None else float(np.clip(rule.slope.end, *across))
    value = origin + _KNOB_SHARE * (end - origin)
    return value, float(slope_line(rule, value, value)[1][0])


def _groups(values: Floats) -> Ints:
    """Each value's group, numbered from 0 with none empty. Equal values stay together."""
    count = min(_MOST_GROUPS, max(len(values) // _FEWEST_ROWS, 2))
    edges = np.unique(values)
    if len(edges) > count:
        edges = np.unique(np.quantile(values, np.arange(count) / count, method="lower"))
    return np.searchsorted(edges, values, side="right") - 1


def _readings(scale: Scale, effects: Floats) -> Floats:
    return np.array([scale.reading(scale.amount(effect)) for effect in effects.tolist()])
