"""A row's receipt: the formula's start, what each rule adds, and the total."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.cell_words import cell_text
from bann_desktop.explain.figures.rule_labels import rule_in_full, rule_label
from bann_desktop.explain.reading import Reading, rounded_to_total
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import amount_words, start_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats

_DIGITS = 5  # Enough of a slope's count for a reader to check its amount.
_MOST_PLACES = 100


@dataclass(frozen=True)
class ReceiptLine:
    index: int  # In `formula.rules`.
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
            running="" if reading.adds_up else reading.prediction(reading.predicted(score), style),
        )
        for (number, rule), move, amount, score in zip(applying, moves, amounts, scores, strict=True)
    ]
    for number, rule in formula.numbered_rules:
        if (number, rule) not in applying:
            details = f"{rule_in_full(number, rule, style)}\nIt does not apply to this row."
            lines.append(ReceiptLine(number - 1, rule_label(number, rule, style), details, applies=False))
    count = f"{len(applying)} of {style.count(len(lines), 'rule')} {'applies' if len(applying) == 1 else 'apply'}."
    method = (
        "Each ticked rule adds its amount." if reading.adds_up else "Each percentage applies to the figure above it."
    )
    return Receipt(f"{count} {method}", start_words(formula, style), tuple(lines), total)


def _amounts(
    reading: Reading, rules: list[Rule], moves: Floats, row: Table, style: NumberStyle
) -> tuple[list[str], str]:
    """Each rule's amount, and the total.

    Steps are as the formula writes them. Slopes are rounded so that, where amounts add, they do so as printed.
    """
    formula = reading.formula
    slope_moves = moves[np.array([rule.slope is not None for rule in rules], dtype=bool)]
    total = reading.prediction(float(formula.predict(row)[0]), style)
    if reading.adds_up:
        written = [formula.start, *(rule.amount for rule in rules if rule.slope is None)]
        places = min(max(reading.places, *map(decimal_places, written)), _MOST_PLACES)
        unrounded = reading.unrounded(slope_moves)
        from_slopes = round(float(unrounded.sum()), places)
        by_slope = np.array(rounded_to_total(unrounded, from_slopes, places))
        added = reading.total_text(round(sum(written) + from_slopes, places) + 0.0, style)
        total = f"{added} ({total})" if reading.is_in_points else added
    else:
        by_slope = reading.numbers(slope_moves)
    slope_texts = iter(reading.texts(by_slope, style))
    return [next(slope_texts) if rule.slope else amount_words(rule.scale, rule.amount, style) for rule in rules], total


def _working(rule: Rule, row: Table, style: NumberStyle) -> str:
    """How many times a slope's amount counts: ` (at 1850, 11.3 times)`."""
    if rule.slope is None:
        return ""
    value, times = cell_text(row[rule.slope.column], 0, style), style.rounded(float(rule.activity(row)[0]), _DIGITS)
    how_often = "once" if times == "1" else f"{times} times"
    if rule.name:  # A name hides the rule's column.
        return f" ({rule.slope.column} is {value}, {how_often})"
    return f" ({how_often})" if value == times else f" (at {value}, {how_often})"
