"""The card, counted from a typical row.

A slope counts from the edge of its column, so the formula's start can be that of a row which could never exist: an
income of 182, with +968% for being over 35. The predictions are the same from either start.
"""

import math
from dataclasses import replace

import numpy as np

from bann_desktop.explain.card.divisions import samples
from bann_desktop.explain.card.rate_card import Band, Base, Block, Card, net_of
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.formula import Formula
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table

# Short of both of these, the rules' own start is believable, and is kept.
_FAR = 3  # Standard deviations of the rows' scores, from the start to their mean.
_LONG_CLIMB = 2  # A factor, along one column to its typical value.
_MIDDLE, _MIDDLE_HALF = (0.4, 0.6), (0.25, 0.75)


def from_typical_row(card: Card, table: Table) -> Card:
    """`table` has the card's rows. Points are left alone, since their start is not a prediction."""
    formula = card.formula
    if formula.scale.has_whole_amounts or not table.rows:
        return card
    scores, blocks = formula.score(table), tuple(_rebased(formula, block, table) for block in card.blocks)
    is_start_far = abs(formula.scale.effect(formula.start) - scores.mean()) > _FAR * scores.std()
    factors = (formula.scale.relativity(abs(block.base.net.effect)) or 1 for block in blocks if block.base)
    has_long_climb = max(factors, default=1) > _LONG_CLIMB
    return replace(card, blocks=blocks) if is_start_far or has_long_climb else card


def _rebased(formula: Formula, block: Block, table: Table) -> Block:
    slopes = [band.slope for band in block.bands if band.slope]
    if not (block.subject and slopes):
        return block
    if (column := table[block.subject.column]).kind is not Kind.NUMBER or column.blank.all():
        return block
    value, indices = _typical(column, slopes), {index for band in block.bands for index in band.rules}
    activities = {index: float(formula.rules[index].activity(samples(column, value))[0]) for index in indices}
    base = Base(value, net_of(formula, activities))
    if not base.net.rules:
        return block
    return replace(block, base=base, bands=tuple(_from_base(band, base) for band in block.bands))


def _typical(column: Column, slopes: list[Slope]) -> float:
    """A round value in the middle. A bend will do from further off, since no band then runs both ways."""
    known = column.values[~column.blank]
    low, high = np.quantile(known, _MIDDLE_HALF, method="lower").tolist()
    if bends := [cut for slope in slopes for cut in slope.cuts if low <= cut <= high]:
        return min(bends, key=lambda cut: abs(cut - np.median(known)))
    low, high = np.quantile(known, _MIDDLE, method="lower").tolist()
    return shortest_between(low, math.nextafter(high, math.inf))


def _from_base(band: Band, base: Base) -> Band:
    """A slope is told from its point nearest to the base."""
    if band.slope is None or band.rate is None:
        return replace(band, step=band.step.plus(base.net, -1))
    slope, (low, high) = band.slope, band.slope.span
    nearest = min(max(base.value, low), high)
    step = band.step.plus(band.rate, float(slope.distance_at(np.array([nearest]))[0])).plus(base.net, -1)
    if slope.doubles or low < nearest < high:
        return replace(band, step=step, pivot=None if nearest == slope.origin else nearest)
    onward = replace(slope, origin=nearest, end=high if nearest == low else low)
    rate = band.rate if onward.rises == slope.rises else band.rate.plus(band.rate, -2)
    return replace(band, step=step, slope=onward, rate=rate)
