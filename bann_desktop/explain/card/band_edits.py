"""Editing a formula through its card: changing one band's figure and no other, or adding a whole column of bands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.card.rate_card import Band, Block, Card
from bann_desktop.model.conditions import ALWAYS, Blank, Conjunction
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.editing.parts import Span, Subject, levels_test, span_condition
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ADD, Scale
from bann_desktop.model.table import Column, Kind, Table, place_in
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

_MOST_PLACES = 15  # What is left of two amounts that cancel lies beyond this.

_MOST_LEVELS = 60
_BANDS = 5
_LEEWAY = 0.03  # The share of the rows by which a band's edge may be off, for the sake of being round.
_MOST_VALUES = 8  # Up to this many, each value has a band of its own.


def with_band_amount(formula: Formula, block: Block, band: Band, amount: float) -> Formula:
    """The band's `net` figure becomes `amount`. The rules that are there change if they can; otherwise one is added.

    A slope has no jumps, so a new rate carries the bands beyond it along. It turns about the block's base.
    """
    changed = _with_figure(formula, block, band, amount)
    if not (band.slope and block.base):
        return changed
    row = Table.of(Column.of_numbers(band.slope.column, np.array([block.base.value])))
    was, now = (
        math.fsum(rule.adds(row)[0] for rule in one.active_rules if rule.columns == row.names)
        for one in (formula, changed)
    )
    return _with_start_moved(changed, was - now)


def with_start_amount(formula: Formula, card: Card, amount: float) -> Formula:
    """So that the card's start becomes `amount`."""
    return _with_start_moved(replace(formula, start=amount), -card.based)


def _with_start_moved(formula: Formula, by: float) -> Formula:
    scale = formula.scale
    return replace(formula, start=_tidy(scale, scale.effect(formula.start) + by)) if by else formula


def _with_figure(formula: Formula, block: Block, band: Band, amount: float) -> Formula:
    scale = formula.scale
    scale.require_amount(amount)
    shift = scale.effect(amount) - band.net.effect
    if _tidy(scale, band.net.effect) == amount:
        return formula
    if band.net.entry:
        index, level = band.net.entry
        if (rule := formula.rules[index]).lookup and not rule.locked:
            entry = _tidy(scale, band.net.contrast[index] + shift) if set(band.net.rules) - {index} else amount
            return formula.with_rule(index, replace(rule, lookup=rule.lookup.with_amount(level, entry)))
    shares = _shares(formula, block, band)
    if not shares:
        if block.subject is None:
            raise UserError("That rule is locked. Unlock it to change its amount here.")
        shape = Shape(ALWAYS, band.slope) if band.slope else Shape(band.condition)
        return formula.plus_rule(Rule.of(shape, _tidy(scale, shift), scale))
    for index, share in shares.items():
        rule = formula.rules[index]
        is_alone = band.net.only_rule == index
        changed = replace(rule, amount=amount if is_alone else _tidy(scale, rule.effect + share * shift))
        formula = formula.with_rule(index, changed)
    return formula


def _shares(formula: Formula, block: Block, band: Band) -> dict[int, float]:
    """How much of the change each unlocked rule must take to move this figure alone; nothing if no mix of them can."""
    nets = [one.rate for one in block.bands if one.rate]
    if band.rate is None:
        # A blank that counts as a number goes wherever that number's band does.
        name = block.subject and block.subject.column
        follows = Blank(name) if name and name in formula.active_stand_ins else None
        nets += [one.step for one in block.bands if one.condition == band.condition or one.condition != follows]
        nets += [block.base.net] if block.base else []
    contrasts = np.array([net.contrast for net in nets])
    free = [
        index
        for index, rule in enumerate(formula.rules)
        if not (rule.locked or rule.lookup) and contrasts[:, index].any()
    ]
    wanted = np.array([net.contrast is band.net.contrast for net in nets], dtype=np.float64)
    shares = np.linalg.lstsq(contrasts[:, free], wanted)[0]
    if not np.allclose(contrasts[:, free] @ shares, wanted):
        return {}
    return {index: round_significant(share, 10) for index, share in zip(free, shares, strict=True) if abs(share) > 1e-9}


def _tidy(scale: Scale, effect: float) -> float:
    """The amount, without the noise of the arithmetic that led to it."""
    return round(round_significant(scale.amount(effect), scale.amount_digits), _MOST_PLACES)


@dataclass(frozen=True)
class Banding:
    starts: tuple[float, ...] = ()  # Where each band but the first begins. With none, the app chooses.
    base: Conjunction | None = None  # The band that the others are measured from, if not the commonest.


class WholeColumn(NamedTuple):
    shapes: list[Shape]
    bases: list[Conjunction]  # Any of these could be the base.
    banding: Banding  # As it came out.


def whole_column(
    subject: Subject,
    table: Table,
    weights: Floats | None = None,
    style: NumberStyle = PLAIN,
    scale: Scale = ADD,
    banding: Banding = Banding(),
) -> WholeColumn:
    """A rule for each band or level but the base; or for very many levels, one rule with a lookup."""
    column = subject.values(table)
    if column.kind is Kind.CATEGORY and np.count_nonzero(column.level_counts()) > _MOST_LEVELS:
        return WholeColumn([Shape(lookup=Lookup.of(column, scale))], [], Banding())
    starts = () if column.kind is Kind.CATEGORY else tuple(sorted(set(banding.starts or _usual_starts(column))))
    if len(starts) >= _MOST_LEVELS:
        raise UserError(f"A column can have at most {_MOST_LEVELS} bands.")
    filled = _levels(subject, column, style) if column.kind is Kind.CATEGORY else _bands(column, starts)
    shares = {one: float(np.average(one.holds(table), weights=weights)) for one in (*filled, Blank(column.name))}
    present = [condition for condition, share in shares.items() if share]
    if len(present) < 2:
        raise UserError(f'"{subject}" is the same in every row, so there is nothing to tell apart.')
    bases = [one for one in filled if shares[one]]
    base = banding.base if banding.base in bases else max(filled, key=shares.__getitem__)
    return WholeColumn([Shape(condition) for condition in present if condition != base], bases, Banding(starts, base))


def _levels(subject: Subject, column: Column, style: NumberStyle) -> list[Conjunction]:
    levels = [column.levels[code] for code in np.flatnonzero(column.level_counts())]
    levels.sort(key=place_in(style.wording(column.name).order))
    return [levels_test(subject, [level]) for level in levels]


def _usual_starts(column: Column) -> list[float]:
    """Round values that make bands of about equal rows."""
    known = np.sort(column.values[~column.blank])
    distinct = np.unique(known)
    if len(distinct) <= _MOST_VALUES:
        return [*distinct[1:].tolist()]
    shares = np.arange(1, _BANDS) / _BANDS
    lows, highs = (np.quantile(known, shares + reach, method="lower") for reach in (-_LEEWAY, _LEEWAY))
    near = zip(lows.tolist(), highs.tolist(), strict=True)
    starts = [high // DAY * DAY if column.kind is Kind.DATE else shortest_between(low, high) for low, high in near]
    return [*np.ceil(starts).tolist()] if _is_whole(column) else starts


def _is_whole(column: Column) -> bool:
    return column.kind is Kind.NUMBER and not np.any(column.values % 1 > 0)


def _bands(column: Column, starts: Sequence[float]) -> list[Conjunction]:
    """Those of whole numbers read `3 to 5`, or just `3`."""
    is_whole = _is_whole(column)
    edges = [-math.inf, *sorted(set(np.ceil(starts).tolist() if is_whole else starts)), math.inf]
    spans = (Span(low, high - 1) if is_whole else Span(low, high, has_high=False) for low, high in pairwise(edges))
    return [span_condition(column.name, span, column.kind is Kind.DATE) for span in spans]
