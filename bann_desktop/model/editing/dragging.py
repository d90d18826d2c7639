"""What dragging in a rule's picture does to the rule. A dragged number takes the roundest value near the mouse."""

from dataclasses import replace

import numpy as np

from bann_desktop.model.dates import DAY, EARLIEST, LATEST
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import levels_of, tests_in, with_cut, with_levels, with_part
from bann_desktop.model.lines import Rule, Shape
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind
from bann_desktop.support.errors import UserError

Cut = tuple[int, int]  # A position in a shape's parts, and one in that part's cuts.

_LEAST_PERCENT = -99.9


def reshaped(rule: Rule, shape: Shape) -> Rule:
    return replace(rule, condition=shape.condition, slope=shape.slope)


def cuts_of(shape: Shape, indices: tuple[int, ...]) -> dict[Cut, float]:
    """Those of the parts at these indices."""
    return {(index, which): value for index in indices for which, value in enumerate(shape.parts[index].cuts)}


def with_cut_near(rule: Rule, cut: Cut, value: float, leeway: float) -> Rule:
    """One end of a range or a slope stops at the other."""
    index, which = cut
    part = rule.shape.parts[index]
    if part.needs is Kind.DATE:
        unit = next((unit for unit in (DAY, 3600, 60) if leeway > unit / 20), 1)
        value = float(min(max(round(value / unit) * unit, EARLIEST), LATEST))
    else:
        value = shortest_between(value - leeway, value + leeway)
    if len(part.cuts) == 2:
        own, other = part.cuts[which], part.cuts[1 - which]
        if own != other and (value - other) * (own - other) <= 0:
            return rule
    try:
        return reshaped(rule, with_part(rule.shape, index, with_cut(part, which, value)))
    except UserError:  # A range of one value was pulled inside out.
        return rule


def with_slope_through(rule: Rule, value: float, reading: float, leeway: float) -> Rule:
    """The slope's amount, so that at `value` of its column its effect reads as `reading`, give or take `leeway`."""
    assert rule.slope is not None
    scale, distance = rule.scale, float(rule.slope.distance_at(np.array([value]))[0])
    if not distance:
        return rule

    def per_unit(total: float) -> float:
        amount = scale.amount_read_as(total)
        effect = scale.effect(amount if scale.allows(amount) else scale.amount_read_as(_LEAST_PERCENT))
        return scale.reading(scale.amount(effect / distance))

    amount = scale.amount_read_as(shortest_between(*sorted((per_unit(reading - leeway), per_unit(reading + leeway)))))
    return replace(rule, amount=amount) if scale.allows(amount) else rule


def with_level_toggled(rule: Rule, level: str) -> Rule:
    """For a rule of one test of categories."""
    (test,) = tests_in(rule.shape.parts)
    others = tuple(one for one in levels_of(test) if fold(one) != fold(level))
    if not others:
        raise UserError("A rule needs at least one category. Add another before taking this one out.")
    return replace(rule, condition=with_levels(test, others if others != levels_of(test) else (*others, level)))
