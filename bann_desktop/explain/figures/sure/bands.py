"""One column's effect in the formula, with a band that holds its effect in most retrainings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.figures.groups import place_in
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import effect_words, target_words
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_PARTNER_ROWS = 100  # The other columns' values that an effect is averaged over.
_PLACES = 120
_MOST_LEVELS = 16
_INSIDE = 0.9  # The band holds this share of the retrainings.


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
    sentence = f"{name} came up in {found} of {len(retrainings)} retrainings."
    if (highs > lows).any():
        widest = int((highs - lows).argmax())
        low, high = (effect_words(formula.scale, float(ends[widest]), style, 2) for ends in (lows, highs))
        sentence += f" Its effect is least sure at {_value_words(values, widest, style)}: from {low} to {high}."
    caption = "How far the column moves the prediction from the average. The band holds 9 in 10 of the retrainings."
    return EffectBand(sentence, caption, target_words(formula), formula.scale, values, effects, lows, highs)


def _values_to_try(column: Column, order: Sequence[str]) -> tuple[Column, Floats]:
    """The values at which the effect is drawn, and how much of the table each stands for."""
    if column.kind is Kind.CATEGORY:
        counts = column.level_counts()
        codes = np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts))].tolist()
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
