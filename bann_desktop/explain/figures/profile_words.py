"""The sentence of a what-if's card: what would change the prediction, and by how much."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.explain.cell_words import quantity_text
from bann_desktop.explain.figures.profiler import Profiler
from bann_desktop.explain.probes import calculated_from, changed_row
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.what_if import Jump, Rate, Sweep
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import amount_words, listed, unit_words
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_MOST_NAMED = 4  # Categories in one phrase.
_RATE_DIGITS = 4


def card_sentence(profiler: Profiler, row: Table, subject: Subject, phrases: list[str], style: NumberStyle) -> str:
    phrases = [*phrases, *_if_blank(profiler, row, subject.column, style)]
    sentence = "; ".join(phrases) or "No value seen in training changes this prediction."
    through = calculated_from(profiler.formula, subject.column) if subject.part is None else []
    return f"Part of {listed(through)}. {sentence}" if through else sentence


def level_phrases(reading: Reading, levels: Sequence[str], moves: Floats, style: NumberStyle) -> Iterator[str]:
    """The categories that raise the prediction most, and those that lower it most."""
    numbers = reading.numbers(moves)
    for end in (numbers.max(initial=0), numbers.min(initial=0)):
        if end:
            names = [levels[place] for place in np.flatnonzero(numbers == end).tolist()]
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED - 1 :] = [style.count(len(names) - _MOST_NAMED + 1, "other")]
            yield f"{reading.text(float(end), style)} if {listed(names, 'or')}"


def rate_phrase(reading: Reading, rate: Rate, column: Column, style: NumberStyle) -> str:
    """`+2.6% for each 100, from 720 to 2940`; or off the slopes, where the formula stops following the input."""
    low, high = (
        quantity_text(column.name, column.kind, end, style) if math.isfinite(end) else ""
        for end in (rate.low, rate.high)
    )
    if rate.slope is None:
        if low and high:
            return f"No slope from {low} to {high}"
        return f"The slope stops at {low}" if low else f"The slope starts at {high}"
    if low:
        stretch = f"from {low} to {high}" if high else f"from {low} on"
    else:
        stretch = f"up to {high}" if high else "without end"
    scale = reading.formula.scale
    amount = amount_words(scale, scale.amount(rate.move), style, _RATE_DIGITS)
    return f"{amount} for each {unit_words(rate.slope, style)}, {stretch}"


def step_phrase(reading: Reading, step: Jump, column: Column, style: NumberStyle) -> str:
    """`+50 if over 1850`, or `−8 if on or before 2024-03-01`."""
    if column.kind is Kind.DATE:
        side = "on or after" if step.rising else "on or before"
        value = quantity_text(column.name, Kind.DATE, step.value, style)
    else:
        reached, passed = ("at least", "over") if step.rising else ("at most", "under")
        side = reached if step.value == step.boundary else passed
        value = style.for_column(column.name).threshold(step.boundary)
    return f"{reading.move(step.move, style)} if {side} {value}"


def span_phrase(reading: Reading, curve: Sweep, style: NumberStyle) -> str:
    lowest, highest = (
        reading.prediction(float(end), style) for end in (curve.predictions.min(), curve.predictions.max())
    )
    return f"Over this plot, the prediction runs from {lowest} to {highest}"


def _if_blank(profiler: Profiler, row: Table, name: str, style: NumberStyle) -> Iterator[str]:
    if profiler.seen[name].has_blanks:
        formula, reading = profiler.formula, profiler.reading
        now, then = (formula.score(formula.completed(one))[0] for one in (row, changed_row(row, name, None)))
        if number := reading.number(float(then - now)):
            yield f"{reading.text(number, style)} if blank"
