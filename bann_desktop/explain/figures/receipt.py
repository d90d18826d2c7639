"""A row's receipt: the formula's start, what each rule adds, and the total."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.ranking import rule_in_full, rule_label
from bann_desktop.explain.reading import Reading, cell_text, rounded_to_total
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import amount_words, start_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats


@dataclass(frozen=True)
class ReceiptLine:
    index: int  # In `formula.rules`.
    words: str
    details: str
    applies: bool
    move: float  # Of the score.
    amount: str  # Empty unless it applies.
    running: str  # The prediction so far, where the amounts multiply.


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
            number - 1,
            rule_label(number, rule, style) + _working(rule, row, style),
            f"{rule_in_full(number, rule, style)}\nIt applies to this row.",
            True,
            float(move),
            amount,
            "" if reading.adds_up else reading.prediction(reading.predicted(score), style),
        )
        for (number, rule), move, amount, score in zip(applying, moves, amounts, scores, strict=True)
    ]
    for number, rule in formula.numbered_rules:
        if (number, rule) not in applying:
            details = f"{rule_in_full(number, rule, style)}\nIt does not apply to this row."
            lines.append(ReceiptLine(number - 1, rule_label(number, rule, style), details, False, 0.0, "", ""))
    count = f"{len(applying)} of {style.count(len(lines), 'rule')} {'applies' if len(applying) == 1 else 'apply'}."
    method = (
        "Each ticked rule adds its amount." if reading.adds_up else "Each percentage applies to the figure above it."
    )
    return Receipt(f"{count} {method}", start_words(formula, style), tuple(lines), total)


def _amounts(
    reading: Reading, rules: list[Rule], moves: Floats, row: Table, style: NumberStyle
) -> tuple[list[str], str]:
    """Steps are as the formula writes them. Slopes are rounded so that, where amounts add, they do so as printed."""
    formula = reading.formula
    prediction = float(formula.predict(row)[0])
    sloped = np.array([rule.slope is not None for rule in rules], dtype=bool)
    if reading.adds_up:
        written = [formula.start, *(rule.amount for rule in rules if rule.slope is None)]
        places = max(reading.places, *map(decimal_places, written))
        unrounded = reading.unrounded(moves[sloped])
        from_slopes = round(float(unrounded.sum()), places)
        by_slope = rounded_to_total(unrounded, from_slopes, min(places, 100))
        total = round(sum(written) + from_slopes, places) + 0.0
    else:
        by_slope = reading.numbers(moves[sloped]).tolist()
    slope_texts = iter(reading.texts(np.array(by_slope), style))
    amounts = [next(slope_texts) if rule.slope else amount_words(rule.scale, rule.amount, style) for rule in rules]
    if formula.scale.is_linear:
        return amounts, style.for_target.rounded(total, 15)
    predicted = reading.prediction(prediction, style)
    return amounts, f"{reading.text(total, style).removeprefix('+')} → {predicted}" if reading.adds_up else predicted


def _working(rule: Rule, row: Table, style: NumberStyle) -> str:
    """On a line of its own, how many times a slope's amount counts: `Area is 1850, so 11.3 times`."""
    if rule.slope is None:
        return ""
    name, times = rule.slope.column, style.rounded(float(rule.activity(row)[0]), 5)
    return f"\n{name} is {cell_text(row[name], 0, style)}, so {'once' if times == '1' else f'{times} times'}"
