"""One column's effect: against its SHAP values, and with a band that holds it in most retrainings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.figures import figure
from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.games import players_of
from bann_desktop.explain.probes import calculated_from, written_cuts
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import ShapTable
from bann_desktop.model.cell_texts import quantity_text
from bann_desktop.model.conditions import Term, Test
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.editing.parts import Subject, subject_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import Scale
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table, commonest, place_in
from bann_desktop.model.words import condition_words, listed
from bann_desktop.support.arrays import Floats, Ints

_MOST_DOTS = 3000
_MOST_ORDERED = 24  # More categories than this are pooled, even if they have an order.
_BINS = 50
_MOST_STEPS = 160  # Values that come in no more even steps than this get a bin each.
_BLANKS_BEYOND = 0.08  # Blanks stand this share of the column's span to its left.
_CLEAR_TREND = 0.6  # With a weaker correlation, no direction is claimed.
_TURN_PARTS, _SIZEABLE_TURN = 10, 0.2  # The second is a share of the span of the effects.
_NO_AND_YES = "no", "yes"

_PARTNER_ROWS = 100  # The other columns' values that an effect is averaged over.
_PLACES = 120
_MOST_LEVELS = 16
_INSIDE = 0.9  # The band holds this share of the retrainings.


@dataclass(frozen=True, eq=False)
class Partner:
    """The column that shares the weightiest rules with the one shown, for the rows drawn."""

    name: str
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
    reading: Reading
    player: Subject
    name: str
    rows: Ints  # Of the dots, in the table.
    column: Column  # Of those rows.
    effects: Floats
    placing: Placing
    thresholds: tuple[float, ...]
    partner: Partner | None


def dependence(shap: ShapTable, player: Subject, style: NumberStyle) -> Dependence:
    column, effects = shap.column(player), shap.effects(player)
    thresholds = tuple(written_cuts(shap.explainer.formula, player))
    is_flag = style.wording(column.name).is_flag
    if column.kind is Kind.CATEGORY or is_flag:
        drawn, thresholds = figure.dot_sample(len(effects), _MOST_DOTS, effects), ()
        order = player.part.levels if player.part else style.wording(column.name).order
        if is_flag:
            column, order = _yes_and_no(column), _NO_AND_YES
        placing = _place_levels(column, effects, drawn, order, style)
    else:
        drawn = figure.dot_sample(len(effects), _MOST_DOTS, effects, column.values)
        placing = _place_values(column, drawn)
    caption = f"SHAP values: how far the column moves each row from the {shap.reading.scale.words.centre}. "
    caption += "" if placing.names else "Grey bars count the rows. "
    caption += "Dashed lines are where rules step, or slopes start and stop. " if thresholds else ""
    caption += figure.dots_note(len(drawn), len(effects), "row", style)
    return Dependence(
        sentence=_sentence(shap, player, column, style),
        caption=caption,
        reading=shap.reading,
        player=player,
        name=shap.name(player),
        rows=shap.rows[drawn],
        column=column.take(drawn),
        effects=effects[drawn],
        placing=placing,
        thresholds=thresholds,
        partner=_partner(shap, player, drawn, style),
    )


def _yes_and_no(flag: Column) -> Column:
    return Column(flag.name, Kind.CATEGORY, np.nan_to_num(flag.values, nan=-1).astype(np.int32), _NO_AND_YES)


def _place_values(column: Column, drawn: Ints) -> Placing:
    blank = column.blank
    known = column.values[~blank]
    edges = _bin_edges(np.unique(known) if len(known) else np.zeros(1), column.kind)
    counts = np.bincount(np.searchsorted(edges[1:-1], known, "right"), minlength=len(edges) - 1)
    span = float(edges[-1] - edges[0])
    blanks_at = float(edges[0]) - _BLANKS_BEYOND * span
    places = np.where(blank[drawn], blanks_at + span * figure.jitter(len(drawn), 0.01), column.values[drawn])
    return Placing(places, edges, counts, blanks_at=blanks_at if blank.any() else None)


def _bin_edges(distinct: Floats, kind: Kind) -> Floats:
    """Values that come in a few even steps get a bin each, or the bars would beat against the steps."""
    low, high = float(distinct[0]), float(distinct[-1])
    lone_width = DAY if kind is Kind.DATE else abs(low) or 1.0  # Of the bar of a column with a single value.
    step = float(np.diff(distinct).min()) if low < high else lone_width
    if high - low > _MOST_STEPS * step:
        return np.linspace(low, high, _BINS + 1)
    return np.linspace(low - step / 2, high + step / 2, round((high - low) / step) + 2)


def _place_levels(column: Column, effects: Floats, drawn: Ints, order: Sequence[str], style: NumberStyle) -> Placing:
    """In their own `order` if they have one, and otherwise by their effect."""
    if 0 < len(order) <= _MOST_ORDERED:
        groups = figure.in_order(figure.by_each_value(column, style), order)
    else:
        groups = figure.by_level(column, effects, style)
    edges = np.arange(-0.5, len(groups.names))
    return Placing(groups.codes[drawn] + figure.jitter(len(drawn)), edges, groups.counts, groups.names)


def _partner(shap: ShapTable, player: Subject, drawn: Ints, style: NumberStyle) -> Partner | None:
    sample = shap.explainer.background.take(drawn)
    sharing = [rule for rule in shap.explainer.formula.active_rules if player in players_of(rule.shape)]
    sized = [(float(rule.adds(sample).std()), rule) for rule in sharing]
    weights: dict[Subject, float] = defaultdict(float)
    parts: dict[Subject, Slope | Test | Term] = {}
    for size, rule in sorted(sized, key=lambda pair: -pair[0]):
        for part in rule.shape.parts:
            if (other := subject_of(part)) != player and not isinstance(part, Lookup):  # It has too many colours.
                weights[other] += size
                parts.setdefault(other, part)
    if not weights:
        return None
    other = max(weights, key=weights.__getitem__)
    column, part, name = shap.column(other), parts[other], shap.name(other)
    test = part.test if isinstance(part, Term) else part
    if test is None or isinstance(test, Slope) or test.cuts:  # The rule reads its numbers or dates.
        span = figure.color_span(column.values)
        ends = span if column.kind is Kind.DATE else (round_significant(end, 4) for end in span)
        low, high = (quantity_text(column.name, column.kind, end, style) for end in ends)
        return Partner(name, column.take(drawn), name, column.values[drawn], span, (low, high))
    passes = test.holds(sample).astype(np.float64)
    return Partner(name, column.take(drawn), condition_words(test, style), passes, (0, 1), _NO_AND_YES)


def _sentence(shap: ShapTable, player: Subject, column: Column, style: NumberStyle) -> str:
    name, reading, effects = shap.name(player), shap.reading, shap.effects(player)
    if player not in shap.players:
        if through := calculated_from(reading.formula, player.column):
            return f"{name} acts only through {listed([*map(style.name, through)])}, so its effect is counted there."
        return f"The formula does not read {name}, so it never moves {reading.subject}."
    if effects.min() == effects.max():
        return f"The rules on {name} treat every row alike, so it does not move {reading.subject}."
    if column.kind is Kind.CATEGORY:
        return _level_sentence(shap, player, column, style)
    low, high = (reading.roughly(float(end), style) for end in (effects.min(), effects.max()))
    blank = column.blank
    values, moved = column.values[~blank], effects[~blank]
    if len(values) and blank.any() and moved.min() == moved.max():
        gap = reading.roughly(float(effects[blank].mean() - moved[0]), style)
        return f"In these rows only a blank {name} makes a difference: it moves {reading.subject} by {gap}."
    trend = _correlation(values, moved)
    if turn := _turn(values, moved):
        return f"{name} moves {reading.subject} by {low} to {high}. As it rises, {reading.outcome} {turn}."
    if abs(trend) < _CLEAR_TREND:
        return f"{name} moves {reading.subject} by {low} to {high}, with no one direction throughout."
    more, effect = "Later" if column.kind is Kind.DATE else "Higher", "higher" if trend > 0 else "lower"
    which = f"{more} values of {style.name(player.column)}"
    return f"{which} go with {effect} {reading.outcome}, and move it by {low} to {high}."


def _turn(values: Floats, effects: Floats) -> str:
    """Of effects that are averaged along the column, so that one which acts with another column shows no zigzag."""
    if not len(values):
        return ""
    parts = np.array_split(effects[np.argsort(values, kind="stable")], min(_TURN_PARTS, len(values)))
    return turn_words(np.array([part.mean() for part in parts]))


def turn_words(curve: Floats) -> str:
    """`falls and then rises`, or the opposite, if both stretches are sizeable; otherwise nothing."""
    least = _SIZEABLE_TURN * np.ptp(curve)
    if min(curve[0], curve[-1]) - curve.min() > least:
        return "falls and then rises"
    return "rises and then falls" if curve.max() - max(curve[0], curve[-1]) > least else ""


def _level_sentence(shap: ShapTable, player: Subject, column: Column, style: NumberStyle) -> str:
    weights = np.ones(len(column)) if shap.explainer.weights is None else shap.explainer.weights
    totals = np.bincount(column.codes + 1, weights)
    present = np.flatnonzero(totals)
    means = np.bincount(column.codes + 1, weights * shap.effects(player))[present] / totals[present]

    def words(position: np.intp) -> str:
        level = ("a blank", *column.levels)[present[position]]
        return f"{level} ({shap.reading.roughly(float(means[position]), style)})"

    highest, lowest, target = words(means.argmax()), words(means.argmin()), shap.reading.outcome
    return f"For {shap.name(player)}, {highest} goes with the highest {target}, and {lowest} with the lowest."


def _correlation(values: Floats, effects: Floats) -> float:
    """The effects' correlation with the values' ranks, which an outlier cannot sway."""
    if not len(values) or values.min() == values.max() or effects.min() == effects.max():
        return 0.0
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[positions]
    return float(np.corrcoef(ranks, effects / np.abs(effects).max())[0, 1])


@dataclass(frozen=True, eq=False)
class EffectBand(Figure):
    """Effects are on the score, and are measured from the column's average effect."""

    target: str
    scale: Scale
    values: Column  # The column's values, in the order in which they are drawn.
    effects: Floats
    lows: Floats
    highs: Floats

    @property
    def readings(self) -> Floats:
        """The effects, lows and highs, as the scale reads."""
        scale, curves = self.scale, (self.effects, self.lows, self.highs)
        return np.array([[scale.reading(scale.amount(effect)) for effect in curve] for curve in curves])


def effect_band(
    formula: Formula, retrainings: Sequence[Formula], rows: Table, name: str, style: NumberStyle
) -> EffectBand:
    """`rows` are those that the formula was fitted on, or a sample of them."""
    values, shares = _values_to_try(rows[name], style.wording(name).order)
    partners = rows.take(np.linspace(0, rows.rows - 1, min(rows.rows, _PARTNER_ROWS)).astype(np.intp))
    effects, *others = (_effects(one, partners, values, shares) for one in (formula, *retrainings))
    lows, highs = np.quantile(others, [(1 - _INSIDE) / 2, (1 + _INSIDE) / 2], axis=0)
    found = sum(name in one.columns for one in retrainings)
    sentence = f"{style.name(name)} came up in {found} of {len(retrainings)} retrainings."
    if (highs > lows).any():
        widest = int((highs - lows).argmax())
        low, high = (formula.scale.effect_words(float(ends[widest]), style, 2) for ends in (lows, highs))
        sentence += f" Its effect is least sure at {_value_words(values, widest, style)}: from {low} to {high}."
    caption = "How far the column moves the prediction from the average. The band holds 9 in 10 of the retrainings."
    return EffectBand(sentence, caption, formula.outcome.said(style).title, formula.scale, values, effects, lows, highs)


def _values_to_try(column: Column, order: Sequence[str]) -> tuple[Column, Floats]:
    """The values at which the effect is drawn, and how much of the table each stands for."""
    if column.kind is Kind.CATEGORY:
        counts = column.level_counts()
        codes = commonest(counts)[:_MOST_LEVELS].tolist()
        place_of = place_in(order)
        codes.sort(key=lambda code: place_of(column.levels[code]))
        codes = codes or [-1]  # A column with only blanks has that one value.
        return replace(column, data=np.array(codes, dtype=np.int32)), np.append(counts, 1.0)[codes]
    if column.blank.all():
        return column.take(np.arange(1)), np.ones(1)
    quantiles = np.nanquantile(column.values, np.linspace(0.005, 0.995, _PLACES), method="nearest")
    places, counts = np.unique(quantiles, return_counts=True)
    return replace(column, data=places), counts.astype(np.float64)


def _effects(formula: Formula, partners: Table, values: Column, shares: Floats) -> Floats:
    """What the column's rules add at each value, averaged over `partners`, less the mean of that."""
    effects = np.zeros(len(values))
    for rule in formula.active_rules:
        if values.name in rule.columns:
            others = partners.select(name for name in rule.columns if name != values.name)
            count = others.rows if others.columns else 1
            tried, partner = np.divmod(np.arange(len(values) * count), count)
            effects += rule.adds(Table.of(values.take(tried), *others.take(partner))).reshape(-1, count).mean(axis=1)
    return effects - np.average(effects, weights=shares)


def _value_words(values: Column, place: int, style: NumberStyle) -> str:
    cell = values.cell(place)
    if values.kind is Kind.NUMBER and isinstance(cell, float):
        return style.for_column(values.name).for_size(abs(cell)).rounded(cell, 4)
    return style.cell(values, place)
