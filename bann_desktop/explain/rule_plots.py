"""The numbers behind the picture of one rule: a histogram, bars, a scatter, or a slope's line and dots.

Means are weighted as the target's rows are.
"""

import math
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from bann_desktop.model.conditions import Term, Test, sum_of_terms
from bann_desktop.model.editing.parts import Comparator, comparison_of, levels_of, subject_of, tests_in
from bann_desktop.model.editing.starters import sum_in
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Column, Kind, Table, fold, place_in
from bann_desktop.model.target import Target
from bann_desktop.model.words import condition_words, rule_words, terms_words
from bann_desktop.support.arrays import Bools, Floats, Ints

_BINS = 40
_MOST_BARS = 12  # A rule that names many categories gets up to twice as many.
_FEWEST_OTHERS = 3

_MOST_DOTS = 1500
_MOST_SHAKEN = 15  # Dots that share this few values are shaken apart.

_MOST_GROUPS = 24
_FEWEST_ROWS = 10  # The average group has at least this many.
_LINE_POINTS = 60
_KNOB_SHARE = 0.8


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
    if order := subject.part.levels if subject.part else order:
        place_of = place_in(order)
        ranks = np.array([-place_of(column.levels[code]) for code in shown])
    else:
        ranks = means[shown]
    shown = shown[np.argsort(ranks, kind="stable")]
    names, held = tuple(column.levels[code] for code in shown), listed[shown] == (comparison is Comparator.ONE_OF)
    return LevelBars(str(subject), names, counts[shown], means[shown], held, True, len(present) - len(shown))


def lookup_bars(lookup: Lookup, table: Table, target: Target) -> LevelBars:
    """The levels with the lowest amounts and, marked as held, those with the highest."""
    counts, means = group_means(lookup.places_in(table), target, len(lookup.levels))
    ranked = np.argsort(lookup.amounts, kind="stable")
    shown = np.delete(ranked, np.arange(_MOST_BARS // 2, len(ranked) - _MOST_BARS // 2))
    names, held = tuple(lookup.levels[place] for place in shown), np.array(lookup.amounts)[shown] > lookup.scale.neutral
    return LevelBars(lookup.column, names, counts[shown], means[shown], held, are_levels=False)


@dataclass(frozen=True, eq=False)
class PlaneAxis:
    """One axis, with a value for each row. A test with no threshold is shown as 0 or 1."""

    title: str
    values: Floats
    is_date: bool = False
    shows_test: bool = False
    parts: tuple[int, ...] = ()  # Which of the shape's parts cut this axis.


@dataclass(frozen=True, eq=False)
class Plane:
    """Its axes and `actual` hold only the rows that are drawn."""

    x: PlaneAxis
    y: PlaneAxis
    actual: Floats
    drawable: int  # How many rows could have been.
    unshown: Test | None = None  # A third test, which all those rows pass.


def plane(shape: Shape, table: Table, target: Target, style: NumberStyle) -> Plane:
    """The third term of a sum shares the vertical axis with the second."""
    unshown = None
    if total := sum_in(shape):
        first, *rest = total.terms
        x, y = _term_axis(first, table, style), _term_axis(rest[0], table, style)
        if len(rest) > 1:
            y = PlaneAxis(terms_words(rest, style), sum_of_terms(rest, table))
    else:
        tests = tests_in(shape.parts)
        # Thresholds on one column share an axis, and go first. Any other test has an axis of its own.
        by_axis: dict[object, list[int]] = {}
        for index, test in enumerate(tests):
            by_axis.setdefault(test.column if test.cuts else index, []).append(index)
        groups = sorted(by_axis.values(), key=lambda group: not tests[group[0]].cuts)
        x, y = (_test_axis(tests[group[0]], group, table, style) for group in groups[:2])
        unshown = tests[groups[2][0]] if len(groups) > 2 else None
    rows = np.flatnonzero(~np.isnan(x.values + y.values) & (unshown.holds(table) if unshown else True))
    dots = np.random.default_rng(0).choice(rows, min(len(rows), _MOST_DOTS), replace=False)
    x, y = (replace(axis, values=axis.values[dots]) for axis in (x, y))
    return Plane(x, y, target.values[dots], len(rows), unshown)


def spread_out(axis: PlaneAxis, seed: int) -> Floats:
    """Where to draw the dots. Those that share a few values are shaken, but never past halfway to the next value."""
    distinct = np.unique(axis.values)
    if not axis.shows_test and not 1 < len(distinct) <= _MOST_SHAKEN:
        return axis.values
    gap = 1.0 if axis.shows_test else np.diff(distinct).min()
    return axis.values + gap * np.random.default_rng(seed).uniform(-0.25, 0.25, len(axis.values))


def axis_range(axis: PlaneAxis, *marks: float) -> tuple[float, float]:
    return (-0.4, 1.4) if axis.shows_test else usual_range(axis.values, *marks)


def _term_axis(term: Term, table: Table, style: NumberStyle) -> PlaneAxis:
    title = term.column if term.test is None else condition_words(term.test, style)
    return PlaneAxis(title, term.inputs(table), shows_test=term.test is not None)


def _test_axis(test: Test, group: list[int], table: Table, style: NumberStyle) -> PlaneAxis:
    if test.cuts:
        return PlaneAxis(test.column, table[test.column].values, test.needs is Kind.DATE, parts=tuple(group))
    return PlaneAxis(condition_words(test, style), test.holds(table).astype(np.float64), shows_test=True)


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
    step = step.clip(-scale.trusted_step, scale.trusted_step)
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


Figure = Histogram | LevelBars | Plane | SlopeDots
_F = TypeVar("_F", covariant=True)


@dataclass(frozen=True, eq=False)
class Picture(Generic[_F]):
    rule: Rule
    figure: _F
    target: str  # What the formula predicts, in words.
    sentence: str
    style: NumberStyle

    @property
    def mean_title(self) -> str:
        return self.rule.scale.words.mean.format(title=self.target)

    def mean_words(self, mean: float) -> str:
        return self.rule.scale.prediction_words(mean, self.style) if math.isfinite(mean) else "–"


def picture_of(formula: Formula, index: int, table: Table, target: Target, style: NumberStyle) -> Picture[Figure]:
    rule, name = formula.rules[index], formula.outcome.said(style).title
    if rule.lookup or rule.slope:
        own = lookup_bars(rule.lookup, table, target) if rule.lookup else slope_dots(formula, rule, table, target)
        return Picture(rule, own, name, f"{rule_words(rule, style)}.", style)
    tests = tests_in(rule.shape.parts)
    figure: Figure
    if tests and len(rule.columns) == 1 and all(test.cuts for test in tests):
        figure = histogram(table[tests[0].column], target)
    elif len(tests) == 1:
        figure = bars(tests[0], table, target, style.wording(tests[0].column).order)
    else:
        figure = plane(rule.shape, table, target, style)
    return Picture(rule, figure, name, _inside_and_outside(rule, name, table, target, style), style)


def _inside_and_outside(rule: Rule, name: str, table: Table, target: Target, style: NumberStyle) -> str:
    counts, means = group_means(rule.holds(table).astype(np.intp), target, 2)
    if not counts.all():
        return f"The rule holds for {'all' if counts[1] else 'no'} rows."
    outside, inside = (rule.scale.prediction_words(mean, style) for mean in means)
    return rule.scale.words.means_by_rule.format(title=name, inside=inside, outside=outside)
