"""The lowest and highest output of a formula, whatever its inputs.

Adding up all the positive amounts overshoots, because rules exclude each other. Each player has only a few cases that
matter, since a slope is straight between cuts, so the best case can be chosen one player at a time (variable
elimination). Weighted sums, calculated columns and the parts of a date are taken to go their own ways.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.games import all_players, factor_of, players_of
from bann_desktop.explain.probes import named_levels, with_each_level, written_cuts
from bann_desktop.explain.reading import Reading
from bann_desktop.model.bounds import PredictionBounds
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Floats

_MOST_CASES = 1_000_000
_CURVE_POINTS = 30
_NOISE = 1e-9  # Of a sum of doubles, as a share of its largest term.


@dataclass(frozen=True)
class OutputRange:
    """No row's prediction is outside it. An end is None where a slope goes on for ever in that direction."""

    lowest: float | None
    highest: float | None


class _Gains(NamedTuple):
    """What some rules add, with one axis per player and one entry per case of that player."""

    players: tuple[int, ...]  # The players' places among the formula's, ascending.
    amounts: Floats


def output_range(formula: Formula) -> OutputRange:
    reach, (least, most) = _range_of_rules(formula), formula.bounds.span
    return OutputRange(
        formula.bounds.least if reach.lowest is None else min(max(reach.lowest, least), most),
        formula.bounds.most if reach.highest is None else min(max(reach.highest, least), most),
    )


def bounds_in_reach(formula: Formula, bounds: PredictionBounds) -> PredictionBounds:
    """Those of these bounds that its rules could pass."""
    floor, ceiling = formula.scale.prediction(np.array([-np.inf, np.inf])).tolist()
    if not (bounds := bounds.passed_by(floor, ceiling)):  # The scale itself keeps within them.
        return bounds
    reach = _range_of_rules(formula)
    return bounds.passed_by(
        floor if reach.lowest is None else reach.lowest, ceiling if reach.highest is None else reach.highest
    )


def _range_of_rules(formula: Formula) -> OutputRange:
    cases = {player: _cases(formula, player) for player in all_players(formula)}
    further = {player: table if player.part else _further_out(table) for player, table in cases.items()}
    sums = [rule.effect for rule in formula.active_rules if rule.shape.kind is RuleKind.SUM]
    rules = [rule for rule in formula.active_rules if rule.shape.kind is not RuleKind.SUM]
    gains = [_gains(rule, cases) for rule in rules]
    # What the endless slopes gain as their inputs move further out. If that can be more than 0, there is no end.
    growths = [
        _Gains(near.players, _gains(rule, further).amounts - near.amounts)
        for rule, near in zip(rules, gains, strict=True)
        if rule.slope and not rule.slope.is_closed
    ]

    def end(sign: int) -> float | None:
        """The highest prediction for a `sign` of 1, and the lowest for -1."""
        noise = _NOISE * max((float(np.abs(growth.amounts).max()) for growth in growths), default=0)
        if _largest_total([_Gains(players, sign * amounts) for players, amounts in growths]) > noise:
            return None
        reach = _largest_total([_Gains(players, sign * amounts) for players, amounts in gains])
        reach += sum(max(sign * effect, 0) for effect in sums)
        prediction = float(formula.scale.prediction(np.array(formula.scale.effect(formula.start) + sign * reach)))
        return prediction if formula.exact_places is None else round(prediction, formula.exact_places)

    return OutputRange(end(-1), end(1))


def output_range_words(formula: Formula, style: NumberStyle) -> str:
    """How far the formula follows its inputs, and so how far its predictions can go."""
    if formula.among:
        return "Whatever the inputs, the answers' chances add up to 100%."
    outputs, reading = output_range(formula), Reading.of(formula)
    target = formula.scale.words.article + formula.outcome.said(style).phrase
    lowest, highest = (
        None if end is None else reading.prediction(end, style) for end in (outputs.lowest, outputs.highest)
    )
    slopes = [rule.slope for rule in formula.active_rules if rule.slope]
    if lowest and highest:
        shape = "follows each column only so far" if slopes else "is a staircase"
        shape = "has bounds" if formula.bounds else shape
        return f"The formula {shape}: whatever the inputs, {target} stays from {lowest} to {highest}."
    endless = listed(list(dict.fromkeys(style.name(slope.column) for slope in slopes if not slope.is_closed)))
    sentence = (
        f"The formula follows {endless} without end, so a value far beyond those seen gives an extreme prediction."
    )
    if lowest or highest:
        return f"{sentence} Even so, {target} is never {f'under {lowest}' if lowest else f'over {highest}'}."
    return sentence


def _cases(formula: Formula, player: Subject) -> Table:
    """A value for each way in which its tests can come out, and for each end of a straight stretch."""
    name, kind = player.column, formula.kinds().get(player.column, Kind.NUMBER)
    if player.part is not None:
        return Table.of(Column.of_dates(name, np.append(with_each_level(0.0, player.part), np.nan)))
    if kind is Kind.CATEGORY:
        levels = list(dict.fromkeys(named_levels(formula, name)))
        return Table.of(Column.of_texts(name, [*levels, unused_name("new", levels), None]))
    cuts = np.array(written_cuts(formula, player) or [0.0])
    values = np.unique([np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)])
    for slope in (rule.slope for rule in formula.active_rules):
        if slope and slope.doubles and slope.column == name:  # Against a straight slope, it can peak between cuts.
            values = np.union1d(values, np.geomspace(slope.span[0], min(slope.end, cuts[-1]), _CURVE_POINTS))
    return Table.of(Column(name, kind, np.append(values, np.nan)))


def _further_out(cases: Table) -> Table:
    """With the lowest and the highest value moved outwards, where only a slope with no end can tell."""
    (column,) = cases
    if column.kind is Kind.CATEGORY:
        return cases
    values = column.values.copy()
    stride = 1 + np.nanmax(np.abs(values))
    values[np.nanargmin(values)] -= stride
    values[np.nanargmax(values)] += stride
    return Table.of(replace(column, data=values))


def _gains(rule: Rule, cases: Mapping[Subject, Table]) -> _Gains:
    places = {player: list(cases).index(player) for player in players_of(rule.shape)}
    players = tuple(sorted(places.values()))
    activities = np.ones(())
    for player, place in places.items():
        factor = factor_of(rule.shape, player, cases[player]).astype(np.float64)
        activities = activities * _broadcast(_Gains((place,), factor), players)
    return _Gains(players, rule.adds_at(activities))


def _broadcast(gains: _Gains, players: tuple[int, ...]) -> Floats:
    """With an axis of length one for each of `players` that it does not depend on."""
    return np.expand_dims(gains.amounts, [axis for axis, place in enumerate(players) if place not in gains.players])


def _largest_total(gains: list[_Gains]) -> float:
    """Takes out one player at a time, the cheapest first, by keeping its best case for each case of the others.

    Rules too entangled to be tried together are each given their own best case.
    """
    sizes = {place: size for players, amounts in gains for place, size in zip(players, amounts.shape, strict=True)}
    while places := sorted({place for part in gains for place in part.players}):
        linked = {
            place: {other for part in gains if place in part.players for other in part.players} for place in places
        }
        work, place = min((math.prod(sizes[other] for other in linked[place]), place) for place in places)
        if work > _MOST_CASES:
            break
        players = tuple(sorted(linked[place]))
        together = sum((_broadcast(part, players) for part in gains if place in part.players), np.zeros(()))
        best = _Gains(tuple(other for other in players if other != place), together.max(axis=players.index(place)))
        gains = [*(part for part in gains if place not in part.players), best]
    return sum(float(part.amounts.max()) for part in gains)
