"""Changing one figure of the card, and no other."""

from dataclasses import replace

import numpy as np

from bann_desktop.explain.card.bands import Band, Block
from bann_desktop.model.conditions import ALWAYS
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule, Shape, require_amount
from bann_desktop.model.scale import PERCENT, Scale
from bann_desktop.support.errors import UserError

_FACTOR_DIGITS = 6  # A ratio of two factors seldom ends, and this keeps a net effect right as far as it is shown.
_EXACT_DIGITS = 12
_MOST_PLACES = 15  # What is left of two amounts that cancel lies beyond this.


def with_band_amount(formula: Formula, block: Block, band: Band, amount: float) -> Formula:
    """The band's `net` figure becomes `amount`. The rules that are there change if they can; otherwise one is added.

    A slope has no jumps, so a new rate carries the bands beyond it along.
    """
    scale = formula.scale
    require_amount(amount, scale)
    shift = scale.effect(amount) - band.net.effect
    if _tidy(scale, band.net.effect) == amount:
        return formula
    shares = _shares(formula, block, band)
    if not shares:
        if block.subject is None:
            raise UserError("That rule is locked. Unlock it to change its amount here.")
        return formula.plus_rule(Rule.of(_own_shape(band), _tidy(scale, shift), scale))
    for index, share in shares.items():
        rule = formula.rules[index]
        is_alone = band.net.only_rule == index
        changed = replace(rule, amount=amount if is_alone else _tidy(scale, rule.effect + share * shift))
        formula = formula.with_rule(index, changed)
    return formula


def _own_shape(band: Band) -> Shape:
    return Shape(ALWAYS, band.slope) if band.slope else Shape(band.condition)


def _shares(formula: Formula, block: Block, band: Band) -> dict[int, float]:
    """How much of the change each unlocked rule must take to move this figure alone; nothing if no mix of them can."""
    nets = [one.rate for one in block.bands if one.rate]
    if band.rate is None:
        nets += [one.step for one in block.bands]
    contrasts = np.array([net.contrast for net in nets])
    free = [index for index, rule in enumerate(formula.rules) if not rule.locked and contrasts[:, index].any()]
    wanted = np.array([net is band.net for net in nets], dtype=np.float64)
    shares = np.linalg.lstsq(contrasts[:, free], wanted)[0]
    if not np.allclose(contrasts[:, free] @ shares, wanted):
        return {}
    return {index: round_significant(share, 10) for index, share in zip(free, shares, strict=True) if abs(share) > 1e-9}


def _tidy(scale: Scale, effect: float) -> float:
    """The amount, without the noise of the arithmetic that led to it."""
    digits = _FACTOR_DIGITS if scale is PERCENT else _EXACT_DIGITS
    return round(round_significant(scale.amount(effect), digits), _MOST_PLACES)
