"""The bridge from the average of some rows to that of others.

The second set is explained with the first as its background. Subtracting SHAP values against all the rows would not
do: in a rule on two columns, it gives a part to a column that is the same on both sides.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.figures.figure import BLANKS, MOST_LINES, ranked_lines
from bann_desktop.explain.figures.waterfalls import Level, Move, Waterfall
from bann_desktop.explain.games import player_name
from bann_desktop.explain.reading import Reading, rounded_to_total
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.cell_texts import cell_text, quantity_text
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scale import Scale, softmax
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_NODES = 24  # Of the quadrature along the way from one side to the other.
_SAID_DIGITS = 3  # Of a gap in a sentence.
_TINY_SHARE = 1e-12
_TINY_MOVE = 1e-6  # Over a shorter move, the chord of the scale's curve is taken to be its tangent.


@dataclass(frozen=True, eq=False)
class BridgeEnd:
    """Some rows, of which there is at least one."""

    name: str
    table: Table
    weights: Floats | None
    actual: float | None  # The target's mean. If either side has none, the bridge joins the two predictions.

    @property
    def size(self) -> float:
        """What turns its mean into its total."""
        return float(self.table.rows if self.weights is None else self.weights.sum())

    @cached_property
    def shares(self) -> Floats:
        """How much each row counts. They add up to 1."""
        return (np.ones(self.table.rows) if self.weights is None else self.weights) / self.size


class _Part(NamedTuple):
    name: str
    cell: str | None
    size: float
    is_column: bool = True
    is_unexplained: bool = False


def bridge(
    explainer: Explainer, first: BridgeEnd, second: BridgeEnd, style: NumberStyle, *, totals: bool = False
) -> Waterfall:
    """The parts are rounded so that they add up as printed."""
    reading, formula = explainer.reading, explainer.formula
    parts = _parts(explainer.players, first, second, differences(formula, first, second), style)
    (before, pull_before), (after, pull_after) = (_mean_prediction(formula, side) for side in (first, second))
    if pull := pull_after - pull_before:
        parts.append(_Part("Bounds", None, pull, is_column=False))
    left = after - before - sum(part.size for part in parts)
    if formula.among and abs(left) > _TINY_MOVE:
        parts.append(_Part("How the rows are spread", None, left, is_column=False))
    start, has_actual = before, False
    if first.actual is not None and second.actual is not None:
        start, has_actual = first.actual, True
        missed = second.actual - start - sum(part.size for part in parts)
        parts.append(_Part("The formula's misses", None, missed, is_column=False, is_unexplained=True))
    subject = _subject(reading, first, second, has_actual)
    caption = _caption(explainer, first, second, has_actual, totals, style)
    if totals:
        parts = [part._replace(size=part.size * second.size) for part in parts]
        if more := second.size - first.size:
            counts = f"{style.exact(first.table.rows)} to {style.exact(second.table.rows)}"
            parts.insert(0, _Part("Number of rows", counts, more * start, is_column=False))
        subject = f"In total, {reading.outcome}"
        before, after = before * first.size, after * second.size
        first, second = (replace(side, actual=side.actual and side.actual * side.size) for side in (first, second))
    return _waterfall(reading, parts, (first, second), (before, after), subject, caption, style)


def bridge_by(
    reading: Reading,
    groups: Column,
    totals: Floats,
    predicted: Floats,
    ends: tuple[BridgeEnd, BridgeEnd],
    style: NumberStyle,
) -> Waterfall:
    """From one side's total to the other's, level by level. `totals` is `[side, level]`, with the blanks last."""
    names, sizes = (*groups.levels, BLANKS), totals[1] - totals[0]
    present, parts = np.flatnonzero(totals.any(axis=0)), []
    for name, at, places in ranked_lines(present.tolist(), names.__getitem__, np.abs(sizes[present]), "other", style):
        cell = None if at is None else " to ".join(map(style.for_target.rounded, totals[:, at].tolist()))
        parts.append(_Part(name, cell, float(sizes[present[places]].sum()), is_column=at is not None))
    first, second = (replace(side, actual=float(total)) for side, total in zip(ends, totals.sum(axis=1), strict=True))
    caption = f"Each bar is the change in one {style.name(groups.name)}'s total. "
    caption += "A side with no actual values is taken as predicted."
    subject = f"In total, {reading.outcome}"
    return _waterfall(reading, parts, (first, second), tuple(predicted), subject, caption, style, "parts")


def gap_bridge(reading: Reading, ends: tuple[BridgeEnd, BridgeEnd], adjusted: float, style: NumberStyle) -> Waterfall:
    """The gap between two averages in two parts, of which `adjusted` is left with other things equal."""
    start, end = (side.actual or 0.0 for side in ends)
    adjusted = round_significant(adjusted, _SAID_DIGITS)
    parts = [_Part("Like for like", None, adjusted), _Part("From the other columns", None, end - start - adjusted)]
    return replace(_waterfall(reading, parts, ends, (start, end), "", "", style), sentence="")


def _waterfall(
    reading: Reading,
    parts: list[_Part],
    ends: tuple[BridgeEnd, BridgeEnd],
    predicted: tuple[float, ...],
    subject: str,
    caption: str,
    style: NumberStyle,
    kind: str = "columns",
) -> Waterfall:
    first, second = ends
    start, end = predicted if first.actual is None or second.actual is None else (first.actual, second.actual)
    has_actual = first.actual is not None and second.actual is not None
    places = reading.gap_places([part.size for part in parts], max(abs(start), abs(end)))
    text = partial(reading.gap_figure, places=places, style=style)

    def words(size: float) -> str:
        """The chart's figures must add up. A sentence on groups needs no more digits than any other."""
        is_of_two_rows = first.table.rows == second.table.rows == 1
        return reading.gap_words(size if is_of_two_rows else round_significant(size, _SAID_DIGITS), places, style)

    exact_gap, start, end = end - start, round(start, places), round(end, places)
    sizes = rounded_to_total(np.array([part.size for part in parts]), end - start, places)
    reached = (end - np.cumsum([0, *sizes])).round(places).tolist()
    moves = tuple(
        Move(part.name, part.cell, size, _signed(text, size), level, is_column=part.is_column)
        for part, size, level in zip(parts, sizes, reached, strict=False)
    )

    gap = round(exact_gap, places)
    comparison = f"{words(abs(exact_gap))} {'higher' if gap > 0 else 'lower'}" if gap else "the same"
    sentence = f"{subject} is {comparison} for {second.name} {'than' if gap else 'as'} for {first.name}."
    if (leader := next((move for move in moves if move.is_column), None)) and leader.size:
        sentence += f" Of the {kind}, {leader.name} counts most: {_signed(words, leader.size)}."
    if parts and parts[-1].is_unexplained and sizes[-1]:
        sentence += f" The formula's misses make up {_signed(words, sizes[-1])}."

    def end_level(side: BridgeEnd, value: float, prediction: float) -> Level:
        actual = "" if side.actual is None else f"\nActual: {text(side.actual)}"
        details = f"{side.name}: {style.count(side.table.rows, 'row')}{actual}\nPredicted: {text(prediction)}"
        return Level(side.name, value, text(value), details)

    bottom, top = map(end_level, ends, (start, end), predicted)
    measure = f"{reading.target}, {'actual' if has_actual else 'predicted'}"
    return Waterfall(sentence, caption, reading, measure, bottom, moves, top, joint=": ")


def _signed(write: Callable[[float], str], value: float) -> str:
    return ("+" if value > 0 else "") + write(value)


def _mean_prediction(formula: Formula, side: BridgeEnd) -> tuple[float, float]:
    """The side's mean prediction, and how much of that is due to the bounds."""
    predicted = formula.predict(side.table)
    return float(side.shares @ predicted), float(side.shares @ (predicted - formula.before_bounds(side.table)))


def _parts(
    players: tuple[Subject, ...], first: BridgeEnd, second: BridgeEnd, sizes: Floats, style: NumberStyle
) -> list[_Part]:
    name_of, parts = partial(player_name, among=players, style=style), []
    for name, player, places in ranked_lines(players, name_of, np.abs(sizes), "other column", style, MOST_LINES - 1):
        cell = _contrast(*(_usual(player, side, style) for side in (first, second))) if player else None
        parts.append(_Part(name, cell, float(sizes[places].sum()), is_column=player is not None))
    return parts


def _usual(player: Subject, side: BridgeEnd, style: NumberStyle) -> str | None:
    """A side's value of a column in words: the one that its rows share, or the mean of their numbers."""
    column = player.values(side.table)
    blank = column.blank
    if blank.all() or np.all(column.data == column.data[0]):
        return cell_text(column, 0, style)
    if column.kind is Kind.CATEGORY:
        return None
    mean = float(np.average(column.values[~blank], weights=None if side.weights is None else side.weights[~blank]))
    if style.wording(column.name).is_flag:
        return f"{style.percent(mean)} yes"
    if column.kind is Kind.DATE:
        value = mean // DAY * DAY
    else:
        value = round(mean) if abs(mean) >= 100 else round_significant(mean, 3)
    return quantity_text(column.name, column.kind, value, style)


def _contrast(before: str | None, after: str | None) -> str | None:
    if before is None or after is None:
        return None
    return before if before == after else f"{before} to {after}"


def _subject(reading: Reading, first: BridgeEnd, second: BridgeEnd, has_actual: bool) -> str:
    if not has_actual:
        return f"The predicted {reading.outcome}"
    return f"On average, {reading.outcome}" if first.table.rows + second.table.rows > 2 else reading.target


def _caption(
    explainer: Explainer, first: BridgeEnd, second: BridgeEnd, has_actual: bool, totals: bool, style: NumberStyle
) -> str:
    sentences = ["SHAP values of one side against the other: what goes with the gap, and not what causes it."]
    if first.table.rows + second.table.rows > 2:
        rows = f"{style.exact(first.table.rows)} and {style.count(second.table.rows, 'row')}"
        sentences.append(f"The figures are {'totals' if totals else 'averages'} of {rows}.")
    if any(len(game.players) > 1 for game in explainer.games):
        sentences.append("A rule on several columns is shared among those that differ.")
    sentences.append(explainer.reading.gap_note)
    if not has_actual:
        sentences.append("Both ends are predictions, so no miss is part of the gap.")
    return " ".join(filter(None, sentences))


def differences(formula: Formula, first: BridgeEnd, second: BridgeEnd) -> Floats:
    """`[players]`, adding up to the second mean prediction less the first, before any bounds.

    On the linear scale, each is the player's shift of the mean score. On the others, that is turned into the target's
    units at the rate that holds while a side's scores all shift to the other's mean. What remains comes of the sides
    being spread differently about their means, and is divided by each player's part in that spread.
    """
    if formula.among:
        return _differences_among(formula, first, second)
    scale = formula.scale
    before, after = (Explainer(formula, side.table, side.weights) for side in (first, second))
    shifts = np.asarray(second.shares @ before.player_values(second.table))
    if scale.is_linear:
        return shifts
    parts = np.zeros(len(shifts))
    for side, own, other, sign in ((first, before, after, 1), (second, after, before, -1)):
        departures = own.player_values(side.table)  # Of each row from its own side's mean score.
        start, end = own.baseline, other.baseline
        scores = start + departures.sum(axis=1)
        parts += shifts * (side.shares @ _chords(scale, scores, np.full(len(scores), end - start)))
        parts -= sign * sum(_spread_effects(scale, side.shares, departures, mean) for mean in (start, end))
    return _to_those_that_differ(parts / 2, before.players, first, second)


def _differences_among(formula: Formula, first: BridgeEnd, second: BridgeEnd) -> Floats:
    """A player shifts every answer's mean score, and each shift moves the chance in view as they all go along.

    What comes of the sides being spread differently is left over.
    """
    explainers = (Explainer(one, first.table, first.weights) for one in formula.by_answer)
    shifts = np.array([second.shares @ one.player_values(second.table) for one in explainers])  # [answer, player]
    rates, (nodes, weights) = np.zeros(len(shifts)), np.polynomial.legendre.leggauss(_NODES)
    for side, sign in ((first, 1), (second, -1)):
        scores = formula.scores(side.table)
        for node, weight in zip(nodes, weights, strict=True):
            chances = softmax(scores + sign * (node + 1) / 2 * shifts.sum(axis=1, keepdims=True))
            own = side.shares * chances[formula.place]
            rates += weight / 4 * (np.eye(len(shifts))[formula.place] * own.sum() - chances @ own)
    return np.asarray(rates @ shifts)


def _to_those_that_differ(parts: Floats, players: tuple[Subject, ...], first: BridgeEnd, second: BridgeEnd) -> Floats:
    """A player that is the same on both sides only magnifies the others, so they get its part."""

    def is_alike(player: Subject) -> bool:
        both = np.append(player.values(first.table).data, player.values(second.table).data)
        _, codes = np.unique(both, return_inverse=True)
        return bool(np.abs(np.bincount(codes, np.append(first.shares, -second.shares))).max() < _TINY_SHARE)

    alike = np.array([*map(is_alike, players)], dtype=bool)
    sizes = np.abs(parts) * ~alike
    return np.asarray(parts * ~alike + parts[alike].sum() * sizes / sizes.sum()) if sizes.any() else parts


def _spread_effects(scale: Scale, shares: Floats, departures: Floats, mean_score: float) -> Floats:
    """Each player's part in how far the mean prediction is from the prediction at the mean score."""
    chords = _chords(scale, np.full(len(shares), mean_score), departures.sum(axis=1))
    return np.asarray((shares * chords) @ departures)


def _chords(scale: Scale, scores: Floats, moves: Floats) -> Floats:
    """How much of the prediction each unit of the move brings. On a natural link, the tangent is the curvature."""
    tangents = scale.curvature(scale.prediction(scores + moves / 2))
    gains = scale.prediction(scores + moves) - scale.prediction(scores)
    return np.divide(gains, moves, out=tangents, where=np.abs(moves) > _TINY_MOVE)
