"""From the average prediction to one row's, a column at a time."""

import math
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import target_words
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats

_FEWEST_DIGITS, _MOST_DIGITS = 3, 6  # Of the largest amount.


@dataclass(frozen=True)
class Move:
    name: str
    cell: str | None  # The row's value in words; None for the pooled rest.
    size: float


@dataclass(frozen=True, eq=False)
class Waterfall(Figure):
    """Rounded so that `baseline` and the moves add up to `prediction` as printed."""

    target: str
    baseline: float
    moves: tuple[Move, ...]  # The largest first.
    prediction: float


def waterfall(explainer: Explainer, row: Table, style: NumberStyle) -> Waterfall:
    formula, values = explainer.formula, explainer.values(row)[0]
    own, pooled = ranked(np.abs(values))
    labels: list[tuple[str, str | None]] = [
        (name, style.cell(row[name], 0)) for name in (explainer.columns[position] for position in own)
    ]
    parts = values[own]
    if pooled:
        labels.append((style.count(len(pooled), "other column"), None))
        parts = np.append(parts, values[pooled].sum())
    places = _places(formula)
    baseline, prediction = round(explainer.baseline, places), round(float(formula.predict(row)[0]), places)
    gap = round(prediction - baseline, places)
    moves = tuple(Move(*label, size) for label, size in zip(labels, _rounded_to_total(parts, gap, places), strict=True))
    caption = "SHAP values. They start from the average prediction over the fit rows, which is not the formula's start."
    return Waterfall(_sentence(moves, gap, style), caption, target_words(formula), baseline, moves, prediction)


def _places(formula: Formula) -> int:
    """As finely as the formula is written, within reason. Every row gets the same, and so the same baseline."""
    amounts = [rule.amount for rule in formula.active_rules]
    largest = max(map(abs, amounts), default=0) or abs(formula.start) or 1
    leading = -math.floor(math.log10(max(largest, 1 / LARGEST_NUMBER)))
    choices = range(leading + _FEWEST_DIGITS - 1, leading + _MOST_DIGITS)
    exact = (places for places in choices if all(round(one, places) == one for one in (formula.start, *amounts)))
    return next(exact, choices[-1])


def _rounded_to_total(parts: Floats, total: float, places: int) -> list[float]:
    """Each part goes to a neighbouring round number; those with the largest remainders go up."""
    steps = parts * 10.0**places
    whole = np.floor(steps)
    whole[np.argsort(whole - steps, kind="stable")[: max(round(total * 10.0**places - whole.sum()), 0)]] += 1
    return [round(count / 10.0**places, places) for count in whole.tolist()]


def _sentence(moves: tuple[Move, ...], gap: float, style: NumberStyle) -> str:
    if not moves:
        return NO_RULES
    side = f"{style.exact(abs(gap))} {'above' if gap > 0 else 'below'}" if gap else "level with"
    sentence, first = f"This row is {side} the average prediction.", moves[0]
    if not first.size:
        return sentence
    return f"{sentence} {first.name} = {first.cell} moves it most, by {style.signed(first.size)}."
