"""What if: one row with some inputs changed, and a step plot for each input."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.extremes import OutputRange, output_range
from bann_desktop.explain.figures.figure import NO_RULES, Figure
from bann_desktop.explain.figures.ranking import rule_sizes
from bann_desktop.explain.shap import Explainer
from bann_desktop.explain.what_if import (
    Cell,
    Change,
    RuleOutcome,
    changed_row,
    flips,
    level_profile,
    nearest_changes,
    step_profile,
)
from bann_desktop.model.dates import DAY, EARLIEST, LATEST
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed, target_words
from bann_desktop.model.scoring.seen import SeenColumn
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_BOUND_DIGITS = 5
_BEYOND = 0.12  # How far a plot runs past the values seen, as a share of their span.


@dataclass(frozen=True, eq=False)
class Profile(Figure):
    """The prediction is `predictions[i]` between `edges[i]` and `edges[i + 1]`. Categories stand at 0, 1, 2..."""

    name: str
    kind: Kind
    cell: Cell  # The row's value.
    place: float | None  # Where that is along the plot; None for a blank.
    prediction: float
    edges: Floats
    predictions: Floats
    levels: tuple[str, ...] = ()
    seen: tuple[float, float] | None = None  # The span of numbers or dates in training.
    unit: float = 0  # Every value in training is a multiple of this, if it is not 0.

    def cell_at(self, place: float, leeway: float) -> Cell:
        """The roundest value within `leeway` of a place on the plot."""
        if self.kind is Kind.CATEGORY:
            return self.levels[min(max(round(place), 0), len(self.levels) - 1)] if self.levels else None
        if self.kind is Kind.DATE:
            return min(max(float(round(place / self.unit) * self.unit), EARLIEST), LATEST // self.unit * self.unit)
        roundest = shortest_between(place - leeway, place + leeway)
        return float(round(roundest)) if self.unit else roundest


@dataclass(frozen=True, eq=False)
class Trial:
    row: Table  # As changed.
    changed: frozenset[str]
    prediction: float
    flipped: tuple[RuleOutcome, ...]
    sentence: str
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Profiler:
    """All that needs a pass over the training rows. What its methods do depends on no table's length."""

    formula: Formula
    seen: Mapping[str, SeenColumn]  # Of the formula's columns, the weightiest first.
    units: Mapping[str, float]
    outputs: OutputRange

    @classmethod
    def of(cls, explainer: Explainer) -> "Profiler":
        formula, background = explainer.formula, explainer.background
        weights = dict.fromkeys(formula.columns, 0.0)
        for rule, size in zip(formula.active_rules, rule_sizes(explainer), strict=True):
            for name in rule.columns:
                weights[name] += size / len(rule.columns)
        seen = {name: SeenColumn.of(background[name]) for name in sorted(weights, key=lambda name: -weights[name])}
        return cls(formula, seen, {column.name: _unit(column) for column in background}, output_range(formula))

    def staircase(self, style: NumberStyle) -> str:
        low, high = style.exact(self.outputs.lowest), style.exact(self.outputs.highest)
        return (
            f"The formula is a staircase: whatever the inputs, {target_words(self.formula)} stays from {low} to {high}."
        )

    def trial(self, row: Table, changes: Mapping[str, Cell], style: NumberStyle) -> Trial:
        """A change to a column that the formula does not read is passed over."""
        before = after = row.select(self.seen)
        for name in changes.keys() & self.seen.keys():
            after = changed_row(after, name, changes[name])
        was, now = (float(self.formula.predict(one)[0]) for one in (before, after))
        changed = frozenset(name for name in self.seen if before[name].cell(0) != after[name].cell(0))
        flipped = flips(self.formula, before, after)
        if flipped:
            gain = style.signed(round(now - was, self.formula.places))
            sentence = f"{gain} from the row's own {style.exact(was)}. {_flip_words(flipped, style)}"
        elif changed:
            sentence = "No rule flips, so the prediction is the row's own."
        else:
            sentence = "Drag a line or type a value. Each card names the values that would change the prediction."
        return Trial(
            after, changed, now, flipped, sentence if self.seen else NO_RULES, tuple(self._warnings(after, style))
        )

    def profile(self, trial: Trial, name: str, style: NumberStyle) -> Profile:
        column, seen = trial.row[name], self.seen[name]
        cell, sentence = column.cell(0), self._nearest(trial, name, style)
        if column.kind is Kind.CATEGORY:
            own = () if cell is None else (str(cell),)
            found = level_profile(self.formula, trial.row, name, (*seen.levels, *own))
            edges = np.arange(-0.5, len(found.levels))
            place = float(found.levels.index(own[0])) if own else None
            return Profile(
                sentence, "", name, column.kind, cell, place, trial.prediction, edges, found.predictions, found.levels
            )
        place = None if cell is None else float(cell)
        span = None if seen.low is None or seen.high is None else (seen.low, seen.high)
        steps = step_profile(self.formula, trial.row, name, *_reach(span, place, column.kind))
        return Profile(
            sentence,
            "",
            name,
            column.kind,
            cell,
            place,
            trial.prediction,
            steps.edges,
            steps.predictions,
            (),
            span,
            self.units[name],
        )

    def _nearest(self, trial: Trial, name: str, style: NumberStyle) -> str:
        changes = nearest_changes(self.formula, trial.row, name, self.seen[name])
        if trial.row[name].kind is Kind.CATEGORY:
            options = list(_strongest_levels(changes, trial.prediction, style))
        else:
            options = [(change.prediction, self._bound(trial.row, name, change, style)) for change in changes]
        if self.seen[name].has_blanks:
            if_blank = float(self.formula.predict(changed_row(trial.row, name, None))[0])
            options += [(if_blank, "blank")] if if_blank != trial.prediction else []
        if not options:
            return "No value of it changes this prediction."
        places = self.formula.places
        return "; ".join(
            f"{style.signed(round(then - trial.prediction, places))} if {words}" for then, words in options
        )

    def _bound(self, row: Table, name: str, change: Change, style: NumberStyle) -> str:
        """A weighted sum can put a step at 1995.789474. A rounder value beyond it is named, if that does the same."""
        if (boundary := change.boundary) is None:
            return change.words(style)
        places = 0 if self.units[name] else _BOUND_DIGITS - 1 - math.floor(math.log10(abs(boundary) or 1))
        rounder = round(boundary, places)
        if rounder != boundary:
            if (rounder > boundary) != change.rising:
                rounder = round(rounder + (1 if change.rising else -1) * 10.0**-places, places)
            if self.formula.predict(changed_row(row, name, rounder))[0] == change.prediction:
                change = replace(change, value=rounder, boundary=rounder)
        return change.words(style.for_size(abs(boundary)))

    def _warnings(self, row: Table, style: NumberStyle) -> Iterator[str]:
        for name, seen in self.seen.items():
            cell = row[name].cell(0)
            if cell is None:
                if not seen.has_blanks:
                    yield f'{name} was never blank in training. A blank fails every test except "is blank".'
            elif isinstance(cell, str):
                if cell not in seen.levels:
                    yield f'{name} was never "{cell}" in training, so the formula has learnt nothing about that.'
            elif seen.excludes(cell):
                span = f"{style.lone_value(seen.low, seen.kind)} to {style.lone_value(seen.high, seen.kind)}"
                yield f"{name} is outside its range in training ({span}), and the formula follows no trend beyond that."


def shared_outputs(profiles: Sequence[Profile], trial: Trial) -> tuple[float, float]:
    """The lowest and highest prediction on any of these plots."""
    predictions = np.concatenate([[trial.prediction], *(profile.predictions for profile in profiles)])
    return float(predictions.min()), float(predictions.max())


def _strongest_levels(changes: Sequence[Change], now: float, style: NumberStyle) -> Iterator[tuple[float, str]]:
    """The prediction and the words for the categories that raise it most, and for those that lower it most."""
    predictions = [now, *(change.prediction for change in changes)]
    for end in (max(predictions), min(predictions)):
        if levels := [change.words(style) for change in changes if change.prediction == end]:
            others = f" or {style.count(len(levels) - 1, 'other')}" if len(levels) > 1 else ""
            yield end, levels[0] + others


def _flip_words(flipped: Sequence[RuleOutcome], style: NumberStyle) -> str:
    sentences = []
    for holds, verb in ((True, "now hold"), (False, "no longer hold")):
        rules = [f"{one.index + 1} ({style.signed(one.rule.amount)})" for one in flipped if one.holds is holds]
        if rules:
            sentences.append(f"Rules {listed(rules)} {verb}." if len(rules) > 1 else f"Rule {rules[0]} {verb}s.")
    return " ".join(sentences)


def _unit(column: Column) -> float:
    if column.kind is Kind.CATEGORY:
        return 0
    whole, otherwise = (DAY, 1) if column.kind is Kind.DATE else (1, 0)
    steps = column.values / whole
    return otherwise if (np.abs(steps - np.rint(steps)) > 0).any() else whole


def _reach(seen: tuple[float, float] | None, place: float | None, kind: Kind) -> tuple[float, float]:
    """The plot's ends. They move only for a value beyond them, so that they hold still under a drag."""
    low, high = seen or (place or 0.0, place or 0.0)
    room = _BEYOND * (high - low) or (DAY if kind is Kind.DATE else abs(low) / 2) or 1.0
    low, high = low - room, high + room
    if place is not None and not low <= place <= high:
        room = _BEYOND * (max(high, place) - min(low, place))
        low, high = min(low, place - room), max(high, place + room)
    return (max(low, EARLIEST), min(high, LATEST)) if kind is Kind.DATE else (low, high)
