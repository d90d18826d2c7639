"""One column against its SHAP value."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import Figure, color_span, dot_sample, dots_note, jitter
from bann_desktop.explain.figures.groups import by_level
from bann_desktop.explain.figures.ranking import brief_words, rule_sizes
from bann_desktop.explain.figures.shap_table import ShapTable
from bann_desktop.explain.probes import thresholds_of
from bann_desktop.model.conditions import Term, Test, Threshold
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

_MOST_DOTS = 3000
_BINS, _MOST_STEPS = 50, 160
_BLANKS_BEYOND = 0.08  # Of the column's span.
_CLEAR_TREND = 0.6  # A correlation.


@dataclass(frozen=True, eq=False)
class Partner:
    """The column that shares the weightiest rules with the one shown, for the rows drawn."""

    column: Column
    title: str
    values: Floats  # Its numbers; or 1 where the rule's test of it passes, and 0 where it fails.
    span: tuple[float, float]
    ends: tuple[str, str]  # The span in words.


@dataclass(frozen=True, eq=False)
class Placing:
    """Where the dots stand along the column's axis, and how many of all rows are between each pair of edges."""

    places: Floats
    edges: Floats
    counts: Ints
    names: tuple[str, ...] = ()  # Of the categories at 0, 1, 2...
    blanks_at: float | None = None


@dataclass(frozen=True, eq=False)
class Dependence(Figure):
    target: str
    rows: Ints  # Of the dots, in the table.
    column: Column  # Of those rows.
    effects: Floats
    placing: Placing
    thresholds: tuple[float, ...]
    partner: Partner | None


def dependence(shap: ShapTable, name: str, style: NumberStyle) -> Dependence:
    column, effects = shap.column(name), shap.effects(name)
    thresholds = tuple(sorted(set(thresholds_of(shap.explainer.formula, name))))
    if column.kind is Kind.CATEGORY:
        drawn = dot_sample(len(effects), _MOST_DOTS, effects)
        placing = _place_levels(column, effects, drawn, style)
    else:
        drawn = dot_sample(len(effects), _MOST_DOTS, effects, column.values)
        placing = _place_values(column, drawn)
    caption = "SHAP values: how far the column moves each row from the average prediction. Grey bars count the rows. "
    caption += "Dashed lines are the rules' thresholds. " if thresholds else ""
    caption += dots_note(len(drawn), len(effects), "fit row", style)
    return Dependence(
        _sentence(shap, column, effects, style),
        caption,
        shap.target,
        shap.rows[drawn],
        column.take(drawn),
        effects[drawn],
        placing,
        thresholds,
        _partner(shap, name, drawn, style),
    )


def _place_values(column: Column, drawn: Ints) -> Placing:
    blank = column.blank
    known = column.values[~blank]
    edges = _bin_edges(np.unique(known) if len(known) else np.zeros(1), column.kind)
    counts = np.bincount(np.searchsorted(edges[1:-1], known, "right"), minlength=len(edges) - 1)
    span = float(edges[-1] - edges[0])
    blanks_at = float(edges[0]) - _BLANKS_BEYOND * span
    places = np.where(blank[drawn], blanks_at + span * jitter(len(drawn), 0.01), column.values[drawn])
    return Placing(places, edges, counts, blanks_at=blanks_at if blank.any() else None)


def _bin_edges(distinct: Floats, kind: Kind) -> Floats:
    """Values that come in a few even steps get a bin each, or the bars would beat against the steps."""
    low, high = float(distinct[0]), float(distinct[-1])
    step = float(np.diff(distinct).min()) if low < high else DAY if kind is Kind.DATE else abs(low) or 1.0
    if high - low > _MOST_STEPS * step:
        return np.linspace(low, high, _BINS + 1)
    return np.linspace(low - step / 2, high + step / 2, round((high - low) / step) + 2)


def _place_levels(column: Column, effects: Floats, drawn: Ints, style: NumberStyle) -> Placing:
    groups = by_level(column, effects, style)
    edges = np.arange(-0.5, len(groups.names))
    return Placing(groups.codes[drawn] + jitter(len(drawn)), edges, groups.counts, groups.names)


def _partner(shap: ShapTable, name: str, drawn: Ints, style: NumberStyle) -> Partner | None:
    weights: dict[str, float] = defaultdict(float)
    pieces: dict[str, Test | Term] = {}
    sized = zip(rule_sizes(shap.explainer).tolist(), shap.explainer.formula.active_rules, strict=True)
    for size, rule in sorted(sized, key=lambda pair: -pair[0]):
        for piece in rule.condition.parts if name in rule.columns else ():
            if piece.column != name:
                weights[piece.column] += size
                pieces.setdefault(piece.column, piece)
    if not weights:
        return None
    piece = pieces[max(weights, key=weights.__getitem__)]
    column, test = shap.column(piece.column), piece.test if isinstance(piece, Term) else piece
    if test is None or isinstance(test, Threshold):
        span = color_span(column.values)
        low, high = (
            style.lone_value(end if column.kind is Kind.DATE else round_significant(end, 4), column.kind)
            for end in span
        )
        return Partner(column.take(drawn), column.name, column.values[drawn], span, (low, high))
    passes = test.holds(shap.explainer.background)[drawn].astype(np.float64)
    return Partner(column.take(drawn), brief_words(test, style), passes, (0, 1), ("no", "yes"))


def _sentence(shap: ShapTable, column: Column, effects: Floats, style: NumberStyle) -> str:
    name, target = column.name, shap.target
    if name not in shap.names:
        return f"The formula does not read {name}, so it never moves {target}."
    if effects.min() == effects.max():
        return f"The rules on {name} treat every fit row alike, so it does not move {target}."
    if column.kind is Kind.CATEGORY:
        return _level_sentence(column, effects, target, style)
    low, high = (style.signed(float(end), 3) for end in (effects.min(), effects.max()))
    blank = column.blank
    values, moved = column.values[~blank], effects[~blank]
    if len(values) and blank.any() and moved.min() == moved.max():
        gap = style.signed(float(effects[blank].mean() - moved[0]), 3)
        return f"Among the fit rows only a blank {name} makes a difference: it goes with {gap} of {target}."
    trend = _correlation(values, moved)
    if abs(trend) < _CLEAR_TREND:
        return f"{name} moves {target} by {low} to {high}, with no one direction throughout."
    more, effect = "Later" if column.kind is Kind.DATE else "Higher", "higher" if trend > 0 else "lower"
    return f"{more} values of {name} go with {effect} {target}, and move it by {low} to {high}."


def _level_sentence(column: Column, effects: Floats, target: str, style: NumberStyle) -> str:
    counts = np.bincount(column.codes + 1)
    present = np.flatnonzero(counts)
    means = np.bincount(column.codes + 1, effects)[present] / counts[present]

    def words(position: np.intp) -> str:
        level = ("a blank", *column.levels)[present[position]]
        return f"{level} ({style.signed(float(means[position]), 3)})"

    highest, lowest = words(means.argmax()), words(means.argmin())
    return f"Of {column.name}, {highest} goes with the highest {target}, and {lowest} with the lowest."


def _correlation(values: Floats, effects: Floats) -> float:
    """Of the effects with the values' order, which an outlier cannot sway."""
    if not len(values) or values.min() == values.max() or effects.min() == effects.max():
        return 0.0
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[positions]
    return float(np.corrcoef(ranks, effects / np.abs(effects).max())[0, 1])
