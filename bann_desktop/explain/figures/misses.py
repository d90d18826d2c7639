"""Predictions beside the truth: as a scatter, and as a spread."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bann_desktop.explain.figures.figure import Figure, dot_sample, dots_note
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, RankedRows, measure
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints

_MOST_DOTS = 3000
_MOST_BINS = 60
_MOST_ON_ONE_SIDE = 0.75  # If a larger share of the misses have one sign, the sentence explains that.


@dataclass(frozen=True, eq=False)
class Misses:
    """A formula's predictions beside the truth, for at least one row. Each row has a known target."""

    formula: Formula
    table: Table  # The whole table, of which `rows` are judged.
    rows: Ints
    noun: str  # What one of them is called: "held-out row".
    truth: Target  # Of those rows.
    outputs: Floats  # As `Formula.outputs`.
    note: str = field(default="", kw_only=True)  # Whose predictions these are, where the noun does not say.

    @classmethod
    def of(cls, formula: Formula, table: Table, target: Target, rows: Ints, noun: str) -> "Misses":
        outputs = formula.outputs(table.select(formula.columns).take(rows))
        return cls(formula, table, rows, noun, target.take(rows), outputs)

    @property
    def predicted(self) -> Floats:
        return self.truth.in_view(self.outputs)

    def by_answer(self) -> Sequence["Misses"]:
        """With each of several answers in view, or else just these."""
        formula, truth = self.formula, self.truth
        views = [replace(self, formula=formula.for_answer(one), truth=truth.for_answer(one)) for one in truth.among]
        return views or [self]

    @property
    def actual(self) -> Floats:
        return self.truth.values

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.truth.weights is None else self.truth.weights

    @cached_property
    def values(self) -> Floats:
        """Each row's miss, which is negative where the prediction is too low."""
        return self.predicted - self.actual

    @cached_property
    def errors(self) -> Errors:
        errors = measure(self.truth, self.outputs)
        assert errors is not None
        return errors

    @cached_property
    def ranked(self) -> RankedRows:
        return RankedRows.of(self.actual, self.predicted, self.weights)

    def target(self, style: NumberStyle) -> str:
        return self.formula.outcome.said(style).title

    @property
    def answers(self) -> tuple[str, ...]:
        """What 0 and 1 stand for, if they do."""
        return self.truth.kind.answer_names(self.formula.outcome)

    def among(self, members: Bools) -> Self:
        return self.at(np.flatnonzero(members))

    def at(self, places: Ints) -> Self:
        return replace(self, rows=self.rows[places], truth=self.truth.take(places), outputs=self.outputs[..., places])

    def scope(self, style: NumberStyle) -> str:
        """A caption's sentence on which rows a figure is of."""
        rows = style.count(len(self.rows), self.noun)
        if self.truth.exposure is not None:
            rows += f", weighted by {style.name(self.truth.exposure)}"
        elif self.truth.weights is not None:
            rows += ", weighted"
        return f"Over {rows}. {self.note}".strip()


@dataclass(frozen=True, eq=False)
class Agreement(Figure):
    target: str
    rows: Ints  # Of the dots, in the table.
    actual: Floats
    predicted: Floats


@dataclass(frozen=True, eq=False)
class Spread(Figure):
    target: str
    edges: Floats
    counts: Floats  # Of rows, each counting by its weight over the mean weight.


def agreement(misses: Misses, style: NumberStyle) -> Agreement:
    drawn = dot_sample(len(misses.rows), _MOST_DOTS, misses.values, misses.actual, misses.predicted)
    sizes = np.quantile(np.abs(misses.values), [0.5, 0.9], method="inverted_cdf", weights=misses.weights)
    half, most = (style.for_target.rounded(float(size)) for size in sizes)
    target = misses.target(style)
    sentence = f"Half of the predictions are within {half} of the actual {target}, and 9 in 10 within {most}."
    note = dots_note(len(drawn), len(misses.rows), misses.noun, style)
    caption = f"A perfect prediction lies on the dashed line. {note}"
    return Agreement(sentence, caption, target, misses.rows[drawn], misses.actual[drawn], misses.predicted[drawn])


def spread(misses: Misses, style: NumberStyle) -> Spread:
    values = misses.values
    low, high = min(float(values.min()), 0), max(float(values.max()), 0)
    # Zero is an edge, so that no bar mixes predictions that are too low with those that are too high.
    width = _round_width((high - low) / min(_MOST_BINS, 2 * np.sqrt(len(values))) or 1.0)
    bins = np.floor(values / width).astype(np.intp)
    edges = np.arange(bins.min(), bins.max() + 2) * width
    counts = np.bincount(bins - bins.min(), misses.weights / misses.weights.mean()).astype(np.float64)
    caption = f"A miss is the prediction less the actual value. {misses.scope(style)}"
    return Spread(_lean_sentence(misses, style), caption, misses.target(style), edges, counts)


def _lean_sentence(misses: Misses, style: NumberStyle) -> str:
    """The verdict goes by the average miss. A count of the rows on each side could seem to contradict it."""
    errors = misses.errors
    size = style.for_target.rounded(abs(errors.bias))
    if errors.lean:
        return f"Predictions run {errors.lean}, by {size} on average."
    sentence = "On average, predictions do not clearly run high or low."
    for side, rows in (("high", misses.values > 0), ("low", misses.values < 0)):
        if rows.mean() > _MOST_ON_ONE_SIDE:
            return f"{sentence} Most are a little too {side}, which a few large misses the other way make up for."
    return sentence


def _round_width(least: float) -> float:
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(step * power for step in (1, 2, 2.5, 5, 10, 20) if step * power >= least))
