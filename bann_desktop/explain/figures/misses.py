"""Predictions beside the truth: as a scatter, as a spread, and the worst rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bann_desktop.explain.figures.figure import Figure, dot_sample, dots_note, jitter
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import target_words
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints

_MOST_DOTS = 3000
_MOST_BINS = 60
_WORST_ROWS = 100
_CLEAR_OF_CHANCE = 3  # Standard errors.
_WORTH_SAYING = 0.2  # Of the typical miss.


@dataclass(frozen=True, eq=False)
class Misses:
    """Of at least one row, each with a known target."""

    formula: Formula
    table: Table  # The whole table, of which `rows` are judged.
    rows: Ints
    noun: str  # What one of them is called: "validation row".
    actual: Floats
    predicted: Floats

    @classmethod
    def of(cls, formula: Formula, table: Table, actual: Floats, rows: Ints, noun: str) -> "Misses":
        return cls(formula, table, rows, noun, actual[rows], formula.predict(table.select(formula.columns).take(rows)))

    @cached_property
    def values(self) -> Floats:
        """Negative where the prediction is too low."""
        return self.predicted - self.actual

    @property
    def target(self) -> str:
        return target_words(self.formula)


@dataclass(frozen=True, eq=False)
class Agreement(Figure):
    target: str
    rows: Ints  # Of the dots, in the table.
    actual: Floats
    predicted: Floats
    places: Floats  # The actual values; those of a yes/no target are spread out, or they would hide each other.
    answers: tuple[str, ...]  # What 0 and 1 stand for, if they do.


@dataclass(frozen=True, eq=False)
class Spread(Figure):
    target: str
    edges: Floats
    counts: Ints


@dataclass(frozen=True, eq=False)
class WorstRows(Figure):
    rows: Ints  # In the table, the largest miss first.
    actual: Floats
    predicted: Floats
    misses: Floats

    def listing(self, table: Table, names: Iterable[str]) -> list[Column]:
        """These rows' numbers, misses and predictions, and then their cells in the named columns."""
        misses = [round_significant(miss, 6) for miss in self.misses]
        own: dict[str, ArrayLike] = {"Row": self.rows + 1, "Miss": misses, "Prediction": self.predicted}
        return [*map(Column.of_numbers, own, own.values()), *table.select(names).take(self.rows)]


def lean_words(misses: Floats) -> str:
    """`low` or `high` if the predictions clearly lean that way; otherwise nothing."""
    if len(misses) < 2:
        return ""
    lean, chance = float(misses.mean()), float(misses.std(ddof=1) / np.sqrt(len(misses)))
    if abs(lean) <= max(_CLEAR_OF_CHANCE * chance, _WORTH_SAYING * float(np.abs(misses).mean())):
        return ""
    return "low" if lean < 0 else "high"


def agreement(misses: Misses, style: NumberStyle) -> Agreement:
    drawn = dot_sample(len(misses.rows), _MOST_DOTS, misses.values, misses.actual, misses.predicted)
    actual, positive = misses.actual[drawn], misses.formula.positive
    note = dots_note(len(drawn), len(misses.rows), misses.noun, style)
    answers: tuple[str, ...]
    if positive is None:
        sizes, places, answers = np.abs(misses.values), actual, ()
        half, most = (style.rounded(float(size)) for size in np.quantile(sizes, [0.5, 0.9], method="inverted_cdf"))
        sentence = (
            f"Half of the predictions are within {half} of the actual {misses.target}, and 9 in 10 within {most}."
        )
        note = f"A perfect prediction lies on the dashed line. {note}"
    else:
        places, answers = actual + jitter(len(drawn)), (f"not {positive}", positive)
        rates = [
            f"{style.rounded(float(misses.predicted[theirs].mean()))} where the answer is {answers[answer]}"
            for answer in (1, 0)
            if (theirs := misses.actual == answer).any()
        ]
        sentence = f"The estimated rate averages {', and '.join(rates)}."
    return Agreement(
        sentence, note, misses.target, misses.rows[drawn], actual, misses.predicted[drawn], places, answers
    )


def spread(misses: Misses, style: NumberStyle) -> Spread:
    values = misses.values
    low, high = min(float(values.min()), 0), max(float(values.max()), 0)
    # Zero is an edge, so that no bar mixes predictions that are too low with those that are too high.
    width = _round_width((high - low) / min(_MOST_BINS, 2 * np.sqrt(len(values))) or 1.0)
    bins = np.floor(values / width).astype(np.intp)
    edges = np.arange(bins.min(), bins.max() + 2) * width
    if lean := lean_words(values):
        sentence = f"Predictions run {lean}, by {style.rounded(abs(float(values.mean())))} on average"
    else:
        sentence = "Predictions do not clearly run high or low"
    under, over = (style.percent(float(side.mean())) for side in (values < 0, values > 0))
    sentence += f"; {under} are too low and {over} too high."
    caption = f"A miss is the prediction less the actual value. Over {style.count(len(values), misses.noun)}."
    return Spread(sentence, caption, misses.target, edges, np.bincount(bins - bins.min()))


def worst_rows(misses: Misses, style: NumberStyle) -> WorstRows:
    sizes = np.abs(misses.values)
    worst = np.argsort(-sizes, kind="stable")[:_WORST_ROWS]
    first = worst[0]
    sentence = "Every prediction is exactly right."
    if sizes[first]:
        predicted, actual = (style.rounded(float(side[first]), 6) for side in (misses.predicted, misses.actual))
        sentence = (
            f"Row {style.exact(misses.rows[first] + 1)} is missed most: it gets {predicted}, and is really {actual}."
        )
    caption = f"The {style.exact(len(worst))} largest misses among {style.count(len(sizes), misses.noun)}."
    return WorstRows(
        sentence, caption, misses.rows[worst], misses.actual[worst], misses.predicted[worst], misses.values[worst]
    )


def _round_width(least: float) -> float:
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(step * power for step in (1, 2, 2.5, 5, 10, 20) if step * power >= least))
