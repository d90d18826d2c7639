"""From the average prediction to one row's, a column at a time."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.cell_words import cell_text
from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked
from bann_desktop.explain.players import player_name
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Table


@dataclass(frozen=True)
class Level:
    """One end of a waterfall."""

    name: str
    value: float  # In the target's units.
    text: str
    details: str


@dataclass(frozen=True)
class Move:
    name: str
    cell: str | None  # The value behind it, in words.
    size: float  # As printed.
    text: str
    reached: float  # The running total once it is made, in the target's units.
    running: str = ""  # That in words, where the moves are not in those units.
    is_column: bool = True  # False for a pooled or remaining part.


@dataclass(frozen=True, eq=False)
class Waterfall(Figure):
    reading: Reading
    measure: str  # What the levels are.
    start: Level
    moves: tuple[Move, ...]  # From the end back to the start, so the largest first.
    end: Level
    joint: str = " = "  # What joins a move's name to its cell.


def waterfall(explainer: Explainer, row: Table, style: NumberStyle) -> Waterfall:
    """Each move is rounded by itself, so that it is the same on every row that has it, and in the row's reasons."""
    formula, reading, baseline = explainer.formula, explainer.reading, explainer.baseline
    prediction = float(formula.predict(row)[0])
    score = prediction if formula.scale.is_linear else float(formula.score(row)[0])  # Without a sum's last-digit noise.
    start = _level(reading, reading.centre.capitalize(), baseline, reading.predicted(baseline), style)
    end = _level(reading, "This row", score, prediction, style)
    moves, gap = _moves(explainer, row, style), reading.number(score - baseline)
    if reading.adds_up:
        gap = round(reading.number(score) - reading.number(baseline), reading.places) + 0.0
        if lost := round(gap - sum(move.size for move in moves), reading.places):
            moves.append(Move("Rounding", None, lost, reading.text(lost, style), start.value, is_column=False))
    sentence = _sentence(reading, moves, gap, style) if explainer.players else NO_RULES
    return Waterfall(sentence, _caption(reading), reading, reading.target, start, tuple(moves), end)


def _moves(explainer: Explainer, row: Table, style: NumberStyle) -> list[Move]:
    reading, players, values = explainer.reading, explainer.players, explainer.player_values(row)[0]
    own, pooled = ranked(np.abs(values))
    parts: list[tuple[str, str | None, float]] = [
        (player_name(players[i], players), cell_text(players[i].values(row), 0, style), float(values[i])) for i in own
    ]
    if pooled:
        parts.append((style.count(len(pooled), "other column"), None, float(values[pooled].sum())))
    score, moves = explainer.baseline, list[Move]()
    for name, cell, value in reversed(parts):
        score += value
        size, reached = reading.number(value), reading.predicted(score)
        running = "" if reading.formula.scale.is_linear else reading.prediction(reached, style)
        moves.append(Move(name, cell, size, reading.text(size, style), reached, running, is_column=cell is not None))
    return moves[::-1]


def _level(reading: Reading, name: str, score: float, prediction: float, style: NumberStyle) -> Level:
    """Points come before the chance that they give, so that they can be added up."""
    text = reading.prediction(prediction, style)
    if reading.is_in_points:
        text = f"{reading.total_text(reading.number(score), style)} ({text})"
    return Level(name, prediction, text, f"{name}: {text}")


def _sentence(reading: Reading, moves: list[Move], gap: float, style: NumberStyle) -> str:
    distance = reading.total_text(abs(gap), style)
    side = f"{distance} {'above' if gap > 0 else 'below'}" if gap else "level with"
    sentence, first = f"This row is {side} the {reading.centre}.", moves[0]
    return f"{sentence} {first.name} = {first.cell} moves it most, by {first.text}." if first.size else sentence


def _caption(reading: Reading) -> str:
    if reading.formula.scale.is_linear:
        return (
            "SHAP values. They start from the average prediction over the fit rows, which is not the formula's start."
        )
    combine = "The points add up" if reading.adds_up else "Each percentage applies to the figure below it"
    return (
        f"SHAP values. {combine}. They start from the typical prediction, that of a fit row with the average effect of "
        "every rule, which is not the formula's start."
    )
