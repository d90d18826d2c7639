"""From a formula and its rows to the rate card: what each band of a column adds, and what its rows come to."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.card.divisions import Division, divide
from bann_desktop.explain.games import player_name
from bann_desktop.model.conditions import Condition, RuleKind
from bann_desktop.model.editing import parts
from bann_desktop.model.editing.parts import Span, Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import Chances
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.model.words import condition_words
from bann_desktop.support.arrays import Bools, Floats

COMBINED = "Columns together"

_FEWEST_TO_CHECK = 10
_CANCELLED = 1e-9  # What is left of two activities that cancel is less.


@dataclass(frozen=True, eq=False)
class Net:
    """What several rules together add to the score.

    `effect` is `contrast` times the effects of `formula.rules`, so its variance is `contrast @ covariance @ contrast`.
    """

    effect: float
    contrast: Floats = field(repr=False)  # A rule that is switched off has 0.
    entry: tuple[int, str] | None = None  # The index of a rule with a lookup, and the level there that is part of it.

    @property
    def rules(self) -> tuple[int, ...]:
        """The indices of the rules that have a part in it."""
        return tuple(self.contrast.nonzero()[0].tolist())

    @property
    def only_rule(self) -> int | None:
        """The index of the rule whose own amount it is, if it is just that."""
        return self.rules[0] if len(self.rules) == 1 and self.contrast.sum() == 1 and not self.entry else None

    def plus(self, other: "Net", times: float) -> "Net":
        contrast = self.contrast + times * other.contrast
        contrast[np.abs(contrast) < _CANCELLED] = 0
        return Net(self.effect + times * other.effect if contrast.any() else 0.0, contrast)


@dataclass(frozen=True)
class Tally:
    """The rows of a band. The means are weighted, and None where there are too few rows."""

    rows: int
    weight: float  # With an exposure, how much of it the band holds.
    actual: float | None
    predicted: float | None

    @property
    def actual_total(self) -> float:
        return self.weight * (self.actual or 0.0)

    @property
    def expected_total(self) -> float:
        return self.weight * (self.predicted or 0.0)

    @property
    def actual_over_expected(self) -> float | None:
        """None for a few rows: when one of those is held out, the rest say little of it."""
        can_check = self.expected_total and self.rows >= _FEWEST_TO_CHECK
        return self.actual_total / self.expected_total if can_check else None


@dataclass(frozen=True, eq=False)
class Band:
    """A row that meets `condition` gets `step`, and `rate` for each unit of distance along `slope`."""

    label: str
    condition: Condition
    step: Net
    tally: Tally
    slope: Slope | None = None
    rate: Net | None = None  # There is one exactly when there is a slope.
    pivot: float | None = None  # The distance counts from here, and is negative on the side of the slope's origin.

    @property
    def net(self) -> Net:
        """The figure that the band is known by: its rate if it has one."""
        return self.rate or self.step

    @property
    def rules(self) -> list[int]:
        """The indices of the rules that have a part in its step or its rate."""
        return sorted({*self.step.rules, *self.net.rules})

    @property
    def pulls_both_ways(self) -> bool:
        """Whether its step and its rate have opposite signs."""
        return self.step.effect * self.net.effect < 0


class Base(NamedTuple):
    """The value that a block's effects are measured from, and what its rules add there."""

    value: float
    net: Net


@dataclass(frozen=True, eq=False)
class Block:
    """Each row is in one band of a subject's block. With no subject, each band is a rule on several."""

    title: str
    subject: Subject | None
    bands: tuple[Band, ...]
    is_also_combined: bool = False  # Rules on several columns read its subject too, so it is not the whole story.
    base: Base | None = None

    @property
    def listed_bands(self) -> tuple[Band, ...]:
        """Without those that have neither rows nor an effect, if rows were counted. An unlisted band adds nothing."""
        if not any(band.tally.rows for band in self.bands):
            return self.bands
        return tuple(band for band in self.bands if band.tally.rows or band.step.effect or band.rate)

    @property
    def heading(self) -> str:
        return f"{self.title} (see also {COMBINED}, below)" if self.is_also_combined else self.title


@dataclass(frozen=True, eq=False)
class Card:
    """A row's score is the card's start, plus what it gets from each band that it is in."""

    formula: Formula
    blocks: tuple[Block, ...]
    overall: Tally
    chances: Chances = ()

    @property
    def based(self) -> float:
        """What the blocks' bases add to the score, which the card counts in its start."""
        return math.fsum(block.base.net.effect for block in self.blocks if block.base)

    @property
    def has_ratios(self) -> bool:
        """Whether some band of a column has rows enough to set its actual total against the expected."""
        tallies = [band.tally for block in self.blocks if block.subject for band in block.bands] or [self.overall]
        return any(tally.actual_over_expected is not None for tally in tallies)


def rate_card(
    formula: Formula,
    table: Table,
    target: Target,
    style: NumberStyle = PLAIN,
    held_out: Floats | None = None,
    smallest: tuple[float, float] = (1, np.inf),
) -> Card:
    """`table` and `target` hold the rows to count, and the target is known in each.

    On the rows that it was fitted to, a formula is bound to add up. So the tallies prefer `held_out` predictions.
    A band has means only if it has the rows or the weight of the `smallest`.
    """
    predicted = formula.predict(table)
    tally = _tallier(target, predicted if held_out is None else held_out, *smallest)
    own, combined = rules_by_subject(formula)
    shared = {parts.subject_of(part) for index in combined for part in formula.rules[index].shape.parts}
    blocks = []
    for subject, indices in own.items():
        divisions = divide(subject, [formula.rules[index].shape for index in indices], table, style)
        bands = (_band(formula, indices, one, tally(one.condition.holds(table))) for one in divisions)
        blocks.append(Block(player_name(subject, (), style), subject, tuple(bands), subject in shared))
    if combined:
        bands = (band for index in combined for band in _combined_bands(formula, index, table, tally, style))
        blocks.append(Block(COMBINED, None, tuple(bands)))
    return Card(formula, tuple(blocks), tally(np.ones(table.rows, dtype=bool)), formula.chance_table(predicted, style))


def rules_by_subject(formula: Formula) -> tuple[dict[Subject, list[int]], list[int]]:
    """The indices of the active rules that read one subject, and of those that read several."""
    own: dict[Subject, list[int]] = {}
    combined = []
    for number, rule in formula.numbered_rules:
        if (subject := _only_subject(rule.shape)) and not _curves_over_a_straight_slope(rule.slope, formula):
            own.setdefault(subject, []).append(number - 1)
        else:
            combined.append(number - 1)
    return own, combined


def _only_subject(shape: Shape) -> Subject | None:
    subject, *others = dict.fromkeys(map(parts.subject_of, shape.parts))
    # A sum that reads one column twice changes at no value that it names, so it cannot be put in bands.
    return None if others or shape.kind is RuleKind.SUM else subject


def _curves_over_a_straight_slope(slope: Slope | None, formula: Formula) -> bool:
    """A band has one rate, which cannot be both for each doubling and for each step."""
    if slope is None or not slope.doubles:
        return False
    others = (rule.slope for rule in formula.active_rules if rule.slope and not rule.slope.doubles)
    return any(slope.overlaps(other) for other in others)


def _tallier(target: Target, predicted: Floats, fewest: float, lightest: float) -> Callable[[Bools], Tally]:
    weights = np.ones(len(predicted)) if target.weights is None else target.weights
    totals = np.array([weights, weights * target.values, weights * predicted])

    def tally(held: Bools) -> Tally:
        weight, actual, expected = (totals @ held).tolist()
        rows = int(np.count_nonzero(held))
        means = (actual / weight, expected / weight) if rows >= fewest or weight >= lightest else (None, None)
        return Tally(rows, weight, *means)

    return tally


def net_of(formula: Formula, activities: dict[int, float]) -> Net:
    """What the rules at these indices add together, each with that activity."""
    contrast = np.zeros(len(formula.rules))
    contrast[list(activities)] = list(activities.values())
    effect = math.fsum(float(formula.rules[index].adds_at(contrast[index])) for index in activities)
    return Net(effect, contrast)


def _band(formula: Formula, indices: Sequence[int], division: Division, tally: Tally) -> Band:
    rules = {index: formula.rules[index] for index in indices}
    activities = {index: float(rule.activity(division.sample)[0]) for index, rule in rules.items()}
    lookups = {index: rule.lookup for index, rule in rules.items() if rule.lookup}
    entries = (
        (index, one.levels[at]) for index, one in lookups.items() for at in one.places_in(division.sample) if at >= 0
    )
    step = replace(net_of(formula, activities), entry=next(entries, None))
    band = Band(division.label, division.condition, step, tally)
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
    return replace(band, step=net_of(formula, activities | at_origin), slope=slope, rate=net_of(formula, rates))


def _moves_in(slope: Slope, span: Span) -> bool:
    low, high = slope.span
    return low <= span.low and span.high <= high


def _across(slope: Slope, span: Span) -> Slope:
    """The slope from one end of the span to the other, in its own direction where that has an end to start from."""
    if not span.ends or (slope.origin is None and span == Span(low=0)):
        return slope
    upward = span.high == math.inf or (slope.rises and span.low > -math.inf)
    return replace(slope, origin=span.low, end=span.high) if upward else replace(slope, origin=span.high, end=span.low)


def _combined_bands(
    formula: Formula, index: int, table: Table, tally: Callable[[Bools], Tally], style: NumberStyle
) -> Iterator[Band]:
    lookup = formula.rules[index].lookup
    for place, rule in enumerate(formula.rules[index].by_level()):
        own = net_of(formula, {index: rule.effect if lookup else 1.0})
        own = replace(own, entry=(index, lookup.levels[place]) if lookup else None)
        label = condition_words(rule.condition, style) or "every row"
        band = Band(label, rule.condition, own, tally(rule.holds(table)))
        yield replace(band, step=net_of(formula, {}), slope=rule.slope, rate=own) if rule.slope else band
