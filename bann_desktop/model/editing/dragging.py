"""What dragging in a rule's picture does to the rule. A dragged number takes the roundest value near the mouse."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bann_desktop.model.dates import DAY, EARLIEST, LATEST
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import levels_of, reshaped, tests_in, with_cut, with_levels, with_part
from bann_desktop.model.lines import Rule, Shape
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind
from bann_desktop.support.errors import UserError

Cut = tuple[int, int]  # A position in a shape's parts, and one in that part's cuts.

_LEAST_PERCENT = -99.9  # A factor must stay above 0, however far down it is dragged.
_TIME_STEPS = (DAY, 3600, 60)  # A dragged date takes whole days, until the picture is zoomed in to hours or minutes.
_LEEWAYS_IN_A_STEP = 20


def cuts_to_drag(shape: Shape, indices: Iterable[int] | None = None) -> dict[Cut, float]:
    """The thresholds and ends of the shape's parts at these indices; by default, of all its parts."""
    indices = range(len(shape.parts)) if indices is None else indices
    return {(index, which): value for index in indices for which, value in enumerate(shape.parts[index].cuts)}


def with_cut_near(rule: Rule, cut: Cut, value: float, leeway: float) -> Rule:
    """The rule with that cut within `leeway` of `value`. One end of a range or a slope stops at the other."""
    index, which = cut
    part = rule.shape.parts[index]
    if part.needs is Kind.DATE:
        unit = next((step for step in _TIME_STEPS if step < _LEEWAYS_IN_A_STEP * leeway), 1)
        value = float(min(max(round(value / unit) * unit, EARLIEST), LATEST))
    else:
        value = shortest_between(value - leeway, value + leeway)
    if len(part.cuts) == 2:
        own, other = part.cuts[which], part.cuts[1 - which]
        has_crossed = own < other <= value or value <= other < own
        if has_crossed:
            return rule
    try:
        return reshaped(rule, with_part(rule.shape, index, with_cut(part, which, value)))
    except UserError:  # A range of one value was pulled inside out.
        return rule


def with_slope_through(rule: Rule, value: float, reading: float, leeway: float) -> Rule:
    """The rule with an amount whose effect at `value` of its column reads as `reading`, give or take `leeway`."""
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
    """The rule, which is one test of categories, with that category put in or taken out."""
    (test,) = tests_in(rule.shape.parts)
    others = tuple(one for one in levels_of(test) if fold(one) != fold(level))
    if not others:
        raise UserError("A rule needs at least one category. Add another before taking this one out.")
    return replace(rule, condition=with_levels(test, others if others != levels_of(test) else (*others, level)))
