"""From a formula and its rows to the rate card."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.explain.card.bands import COMBINED, Band, Block, Card, Net, Tally
from bann_desktop.explain.card.divisions import Division, divide
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.editing.parts import Span, subject_of
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.language.words import condition_words
from bann_desktop.model.lines import Shape
from bann_desktop.model.scale import ODDS, POINTS_TO_DOUBLE
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats

_MOST_CHANCES = 14
_USUAL_SHARES = (0.005, 0.995)  # The table of chances covers the rows between these quantiles.
_FARTHEST_POINTS = 200  # Beyond this, every chance reads as none or as certain.


def rate_card(formula: Formula, table: Table, target: Target, style: NumberStyle = PLAIN) -> Card:
    """`table` and `target` hold the rows to count, and the target is known in each."""
    predicted = formula.predict(table)
    tally = _tallier(target, predicted)
    own, combined = rules_by_subject(formula)
    shared = {subject_of(part) for index in combined for part in formula.rules[index].shape.parts}
    blocks = []
    for subject, indices in own.items():
        divisions = divide(subject, [formula.rules[index].shape for index in indices], table, style)
        bands = (_band(formula, indices, one, tally(one.condition.holds(table))) for one in divisions)
        blocks.append(Block(_title(subject), subject, tuple(bands), subject in shared))
    if combined:
        bands = (_combined_band(formula, index, table, tally, style) for index in combined)
        blocks.append(Block(COMBINED, None, tuple(bands)))
    return Card(formula, tuple(blocks), tally(np.ones(table.rows, dtype=bool)), chances(formula, predicted))


def rules_by_subject(formula: Formula) -> tuple[dict[Subject, list[int]], list[int]]:
    """The indices of the active rules that read one subject, and of those that read several."""
    own: dict[Subject, list[int]] = {}
    combined = []
    for number, rule in formula.numbered_rules:
        if subject := _only_subject(rule.shape):
            own.setdefault(subject, []).append(number - 1)
        else:
            combined.append(number - 1)
    return own, combined


def _only_subject(shape: Shape) -> Subject | None:
    subject, *others = dict.fromkeys(map(subject_of, shape.parts))
    # A sum that reads one column twice changes at no value that it names, so it cannot be put in bands.
    return None if others or shape.kind is RuleKind.SUM else subject


def _title(subject: Subject) -> str:
    return f"{subject.part.capitalize()} of {subject.column}" if subject.part else subject.column


def _tallier(target: Target, predicted: Floats) -> Callable[[Bools], Tally]:
    weights = np.ones(len(predicted)) if target.weights is None else target.weights
    totals = np.array([weights, weights * target.values, weights * predicted])

    def tally(held: Bools) -> Tally:
        weight, actual, expected = (totals @ held).tolist()
        rows = int(np.count_nonzero(held))
        return Tally(rows, weight, actual / weight, expected / weight) if rows else Tally(0, 0.0, None, None)

    return tally


def _net(formula: Formula, activities: dict[int, float]) -> Net:
    """What the rules at these indices add together, each with that activity."""
    contrast = np.zeros(len(formula.rules))
    contrast[list(activities)] = list(activities.values())
    effect = math.fsum(float(formula.rules[index].adds_at(contrast[index])) for index in activities)
    return Net(effect, contrast)


def _band(formula: Formula, indices: Sequence[int], division: Division, tally: Tally) -> Band:
    rules = {index: formula.rules[index] for index in indices}
    activities = {index: float(rule.activity(division.sample)[0]) for index, rule in rules.items()}
    band = Band(division.label, division.condition, _net(formula, activities), tally)
    if division.span is None or division.span.low == division.span.high:
        return band
    # The slopes that climb across this band are told as one, from the band's own edge.
    moving = {
        index: rule.slope
        for index, rule in rules.items()
        if rule.slope and rule.condition.holds(division.sample)[0] and _moves_in(rule.slope, division.span)
    }
    if not moving:
        return band
    slope = _across(next(iter(moving.values())), division.span)
    at_origin = {index: float(one.distance_at(np.array([slope.origin or 0.0]))[0]) for index, one in moving.items()}
    rates = {
        index: slope.stride / one.stride * (1 if one.rises == slope.rises else -1) for index, one in moving.items()
    }
    return replace(band, step=_net(formula, activities | at_origin), slope=slope, rate=_net(formula, rates))


def _moves_in(slope: Slope, span: Span) -> bool:
    low, high = (-math.inf, math.inf) if slope.origin is None else sorted((slope.origin, slope.end))
    return low <= span.low and span.high <= high


def _across(slope: Slope, span: Span) -> Slope:
    """The slope from one end of the span to the other, in its own direction where that has an end to start from."""
    if not span.ends or (slope.origin is None and span == Span(low=0)):
        return slope
    upward = span.high == math.inf or (slope.rises and span.low > -math.inf)
    return replace(slope, origin=span.low, end=span.high) if upward else replace(slope, origin=span.high, end=span.low)


def _combined_band(
    formula: Formula, index: int, table: Table, tally: Callable[[Bools], Tally], style: NumberStyle
) -> Band:
    rule = formula.rules[index]
    label, own = condition_words(rule.condition, style), _net(formula, {index: 1.0})
    band = Band(label, rule.condition, own, tally(rule.holds(table)))
    return replace(band, step=_net(formula, {}), slope=rule.slope, rate=own) if rule.slope else band


def chances(formula: Formula, predicted: Floats) -> tuple[tuple[float, float], ...]:
    """Round totals of points with the chance at each, around those of nearly all rows; nothing on another scale."""
    if formula.scale is not ODDS:
        return ()
    extremes = ODDS.score(np.quantile(predicted, _USUAL_SHARES) if len(predicted) else np.array(_USUAL_SHARES))
    low, high = np.clip([ODDS.amount(score) for score in extremes], -_FARTHEST_POINTS, _FARTHEST_POINTS).round(6)
    step = POINTS_TO_DOUBLE / 2
    while math.ceil(high / step) - math.floor(low / step) >= _MOST_CHANCES:
        step *= 2
    totals = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
    scores = np.array([ODDS.effect(total) for total in totals])
    return tuple(zip(totals.tolist(), ODDS.prediction(scores).tolist(), strict=True))
