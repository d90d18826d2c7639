"""The way to one row's prediction, by column and by rule."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked_lines, rule_in_full, rule_label
from bann_desktop.explain.games import player_name
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Table
from bann_desktop.model.words import amount_words, bounds_sentence, start_words, value_words
from bann_desktop.support.arrays import Floats

_DIGITS = 5  # Enough of a slope's count for a reader to check its amount.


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
    score, held = reading.score_of(row), reading.held_score_of(row)
    start = _level(reading, reading.scale.words.centre.capitalize(), baseline, reading.predicted(baseline), style)
    last = held if formula.bounds else score  # The other answers move the chance, but not this one's points.
    end = _level(reading, "This row", last, prediction, style)
    moves = _moves(explainer, row, style)
    _, lost = reading.distance(baseline, score, [move.size for move in moves])
    gap, _ = reading.distance(baseline, last, ())
    if lost:
        moves.append(Move("Rounding", None, lost, reading.text(lost, style), start.value, is_column=False))
    sentence = _sentence(reading, moves, gap, style) if explainer.players else NO_RULES
    caption = f"SHAP values. {reading.waterfall_method}"
    if formula.bounds:
        caption += " They leave the bounds aside, which apply last."
    if held != score:
        size, _ = reading.distance(score, held, ())
        running = reading.after_move(held, style)
        name, text = ("Bound", reading.text(size, style)) if formula.bounds else ("The other answers", "their points")
        moves.insert(0, Move(name, None, size, text, prediction, running, is_column=False))
    sentence = f"{sentence} {reading.held_sentence(row, style)}".strip()
    return Waterfall(sentence, caption, reading, reading.target, start, tuple(moves), end)


def _moves(explainer: Explainer, row: Table, style: NumberStyle) -> list[Move]:
    reading, players, values = explainer.reading, explainer.players, explainer.player_values(row)[0]
    lines = ranked_lines(players, lambda one: player_name(one, players, style), np.abs(values), "other column", style)
    score, moves = explainer.baseline, list[Move]()
    for name, player, places in reversed(lines):
        value, cell = float(values[places].sum()), cell_text(player.values(row), 0, style) if player else None
        score += value
        size, reached = reading.number(value), reading.predicted(score)
        running = reading.after_move(score, style)
        moves.append(Move(name, cell, size, reading.text(size, style), reached, running, is_column=cell is not None))
    return moves[::-1]


def _level(reading: Reading, name: str, score: float, prediction: float, style: NumberStyle) -> Level:
    text = reading.level(score, prediction, style)
    return Level(name, prediction, text, f"{name}: {text}")


def _sentence(reading: Reading, moves: list[Move], gap: float, style: NumberStyle) -> str:
    sentence, first = f"This row is {reading.from_centre(gap, style)}.", moves[0]
    return f"{sentence} {first.name} = {first.cell} moves it most, by {first.text}." if first.size else sentence


@dataclass(frozen=True)
class ReceiptLine:
    index: int | None  # In `formula.rules`; None for the bounds.
    words: str
    details: str
    applies: bool
    move: float = 0.0  # What it adds to the score.
    amount: str = ""
    running: str = ""  # The prediction so far, where the amounts multiply.


@dataclass(frozen=True)
class Receipt:
    sentence: str
    start: str
    lines: tuple[ReceiptLine, ...]  # Those that apply come first.
    total: str


def receipt(reading: Reading, row: Table, style: NumberStyle) -> Receipt:
    formula = reading.formula
    applying = [(number, rule) for number, rule in formula.numbered_rules if rule.holds(row)[0]]
    moves = np.array([rule.adds(row)[0] for _, rule in applying])
    amounts, total = _amounts(reading, [rule for _, rule in applying], moves, row, style)
    scores = formula.scale.effect(formula.start) + moves.cumsum()
    lines = [
        ReceiptLine(
            index=number - 1,
            words=rule_label(number, rule, style) + _working(rule, row, style),
            details=f"{rule_in_full(number, rule, style)}\nIt applies to this row.",
            applies=True,
            move=float(move),
            amount=amount,
            running=reading.after_amount(score, style),
        )
        for (number, rule), move, amount, score in zip(applying, moves, amounts, scores, strict=True)
    ]
    if formula.bounds and (pull := reading.held_score_of(row) - reading.score_of(row)):
        prediction = float(formula.predict(row)[0])
        bound = formula.scale.prediction_style(style).exact(prediction)
        amount = f"up to {bound}" if pull > 0 else f"down to {bound}"
        lines.append(
            ReceiptLine(None, f"Bound (the rules come to {total})", bounds_sentence(formula, style), True, pull, amount)
        )
        total = bound
    for number, rule in formula.numbered_rules:
        if (number, rule) not in applying:
            details = f"{rule_in_full(number, rule, style)}\nIt does not apply to this row."
            lines.append(ReceiptLine(number - 1, rule_label(number, rule, style), details, applies=False))
    rules = style.count(len(formula.active_rules), "rule")
    count = f"{len(applying)} of {rules} {'applies' if len(applying) == 1 else 'apply'}."
    return Receipt(f"{count} {reading.receipt_method}", start_words(formula, style), tuple(lines), total)


def _amounts(
    reading: Reading, rules: list[Rule], moves: Floats, row: Table, style: NumberStyle
) -> tuple[list[str], str]:
    """Each rule's amount, and the total. Steps are as the formula writes them."""
    steps = [rule.amount for rule in rules if rule.shape.is_step]
    slope_moves = moves[np.array([not rule.shape.is_step for rule in rules], dtype=bool)]
    by_slope, total = reading.itemised(steps, slope_moves, float(reading.formula.before_bounds(row)[0]), style)
    slope_texts = iter(reading.texts(by_slope, style))
    return [amount_words(rule, style) if rule.shape.is_step else next(slope_texts) for rule in rules], total


def _working(rule: Rule, row: Table, style: NumberStyle) -> str:
    """How many times a slope's amount counts: ` (at 1850, 11.3 times)`."""
    if rule.slope is None:
        return f" ({cell_text(row[rule.lookup.column], 0, style)})" if rule.lookup else ""
    value, times = cell_text(row[rule.slope.column], 0, style), style.rounded(float(rule.shape.times(row)[0]), _DIGITS)
    if rule.slope.stand_in is not None and row[rule.slope.column].blank[0]:
        value = f"{value_words(rule.slope.column, rule.slope.stand_in, False, style)} for a blank"
    how_often = "once" if times == "1" else f"{times} times"
    if rule.name:  # A name hides the rule's column.
        return f" ({style.name(rule.slope.column)} is {value}, {how_often})"
    return f" ({how_often})" if value == times else f" (at {value}, {how_often})"
