"""The yardstick that a formula is set beside: one slope for each number, and one amount for each level.

It is a ridge regression, a logistic one for a yes/no target, and a Poisson one for a rate. It is an ordinary formula,
so the user can read it and take it over.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bann_desktop.model.bounds import UNBOUNDED
from bann_desktop.model.conditions import Blank, OneOf
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import levels_of, subject_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import MOST_RULES, Rule, Shape
from bann_desktop.model.scale import ADD, ODDS, PERCENT, Scale
from bann_desktop.model.slopes import Period, Slope
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.blanks import typical_values
from bann_desktop.training.fitting.answers import AnswersFitter
from bann_desktop.training.fitting.fitter import Shortening
from bann_desktop.training.fitting.objective import Bounds, Objective, Quadratic
from bann_desktop.training.fitting.rows import Rows

_MOST_ROWS = 30_000  # Plenty to pin down a line.
_MOST_AMOUNTS = 400  # Over all of several answers.
_RIDGES = 10.0 ** np.arange(-3, 5.1, 0.5)  # In rows.
_LARGEST = 1e50  # A column beyond this size, or its inverse, would need an amount that no formula can hold.
_FAR_FROM_ZERO = 10  # Counting from zero to values so many spreads away would leave the start no meaning.
_MOST_LINES, _SLIGHT = 6, 0.1
_CLOSE = 0.02  # Newton's method stops when its next move is this short.


class _Input(NamedTuple):
    strength: float  # The size of its correlation with the target, up to a common factor.
    shape: Shape


def straight_line(inputs: Table, target: Target, fit: Ints) -> Formula:
    """Fitted on the rows `fit`, with blanks as typical. A wide table's weakest columns and levels are left out."""
    if len(fit) > (most := _MOST_ROWS // (len(target.among) or 1)):
        fit = np.sort(np.random.default_rng(0).choice(fit, most, replace=False))
    scale = _scale_for(target)
    chosen = _strongest(inputs, target, fit, scale)
    table = inputs.select(dict.fromkeys(one.shape.columns[0] for one in chosen)).take(fit)
    typical = typical_values(inputs.select(table.names), target, fit)
    bare, rows = Formula.flat(target, scale).with_stand_ins(typical), Rows(table, target.take(fit))
    shapes = [one.shape.with_stand_ins(typical) for one in chosen]
    if target.among:
        unfitted = replace(bare, rules=tuple(Rule.of(shape, 0.0, scale) for shape in shapes))
        fitted = next(AnswersFitter(rows).candidates(unfitted, shapes))[0]
        rules = tuple(rule for rule in fitted.rules if rule.effects.any())
        return replace(fitted, rules=rules).without_idle_stand_ins()
    fitted = _ridge(bare, shapes, rows)
    bounds = target.kind.bounds(target.values[fit]) if scale.is_linear and chosen else UNBOUNDED
    return replace(fitted, rules=tuple(_readable(fitted.rules)), bounds=bounds).without_idle_stand_ins()


def _readable(rules: Iterable[Rule]) -> Iterator[Rule]:
    """The same amounts, with a column's many levels in one line, and no slope per a unit too small to matter."""
    for _, group in groupby((rule for rule in rules if rule.effect), lambda rule: subject_of(rule.shape.parts[0])):
        first, *_ = lines = list(group)
        if len(lines) > _MOST_LINES and isinstance(test := first.condition, OneOf) and test.part is None:
            levels = tuple(level for rule in lines for level in levels_of(rule.shape.parts[0]))
            lookup = Lookup(test.column, levels, tuple(rule.amount for rule in lines), first.scale)
            yield Rule.neutral(Shape(lookup=lookup), first.scale)
        elif first.slope and first.scale.is_linear and not first.slope.is_date and abs(first.amount) < _SLIGHT:
            power = math.ceil(math.log10(_SLIGHT / abs(first.amount)))
            amount, unit = (float(Decimal(repr(one)).scaleb(power)) for one in (first.amount, first.slope.unit))
            yield replace(first, amount=amount, slope=replace(first.slope, unit=unit))
        else:
            yield from lines


def _scale_for(target: Target) -> Scale:
    if target.is_yes_no:
        return ODDS
    return PERCENT if target.exposure is not None and not PERCENT.refusal(target) else ADD


def _strongest(inputs: Table, target: Target, fit: Ints, scale: Scale) -> list[_Input]:
    """As many inputs as a formula can hold, column by column, the strongest first."""
    weights = target.weights_of(fit)
    residuals = np.atleast_2d(target.take(fit).truths - target.guesses(fit, 1)) * (1 if weights is None else weights)
    found: list[_Input] = []
    for column in inputs:
        fitted = column.take(fit)
        if column.kind is not Kind.CATEGORY:
            found += _slope(fitted, residuals, scale)
        for part in (None,) if column.kind is Kind.CATEGORY else fitted.useful_parts:
            found += _levels(fitted.part(part), part, residuals)
    most = min(MOST_RULES, _MOST_AMOUNTS // len(residuals))
    ranked = np.argsort([-one.strength for one in found], kind="stable")[:most]
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(found[place].shape.columns for place in ranked))}
    return sorted((found[place] for place in np.sort(ranked)), key=lambda one: ranks[one.shape.columns])


def _slope(column: Column, residuals: Floats, scale: Scale) -> Iterator[_Input]:
    known = ~column.blank
    values = column.values[known]
    if not len(values) or np.abs(values).max() > _LARGEST or np.ptp(values) < 1 / _LARGEST:
        return
    mean, spread, low = float(values.mean()), float(values.std()), float(values.min())
    if column.kind is Kind.DATE:
        slope = Slope(column.name, low // DAY * DAY, period=Period.YEAR)
    else:
        origin = shortest_between(low - 4 * spread, low - spread) if abs(mean) > _FAR_FROM_ZERO * spread else None
        unit = 10.0 ** round(math.log10(2 * spread))
        slope = Slope(column.name, origin, unit=min(unit, 1) if scale.is_linear else unit)
    strength = np.abs(residuals[:, known] @ (values - mean)).max() / (spread * math.sqrt(len(values)))
    yield _Input(float(strength), Shape(slope=slope))
    if slope.is_date and not known.all():  # A date has no stand-in, so its blanks need an amount of their own.
        yield _Input(float(strength), Shape(Blank(column.name)))


def _levels(category: Column, part: Part | None, residuals: Floats) -> Iterator[_Input]:
    """Each level but the commonest, which the start stands for."""
    counts = category.level_counts()
    totals = np.abs([np.bincount(category.codes + 1, line, len(counts) + 1)[1:] for line in residuals]).max(axis=0)
    for code in np.sort(np.argsort(-counts, kind="stable")[1:MOST_RULES]).tolist():
        if counts[code]:
            strength = totals[code] / math.sqrt(counts[code] * (1 - counts[code] / len(category)))
            yield _Input(float(strength), Shape(OneOf(category.name, (category.levels[code],), part=part)))


def _ridge(bare: Formula, shapes: list[Shape], rows: Rows) -> Formula:
    shapes = [shape for shape in shapes if rows.activity(shape).varies]
    activities, objective = [rows.activity(shape) for shape in shapes], Objective(rows, bare)
    unbounded, every = Bounds.none(1 + len(shapes)), np.ones(len(shapes))
    near = objective.near_lowest(activities, every, unbounded, _CLOSE)
    # An answer of yes or no has a known variance, which the weights scale.
    variance = rows.total_weight / rows.count if bare.scale is ODDS else None
    penalties = objective.penalties(near, every, unbounded)[0]
    penalties[1:] += _best_ridge(near, rows.count, variance)
    shortening = Shortening(bare.scale, activities, near, penalties, unbounded)
    rounded = next(shortening.cheap(objective.flat_loss, written=every == 0))
    rules = (Rule.of(shape, amount, bare.scale) for shape, amount in zip(shapes, rounded.amounts, strict=True))
    return replace(bare, start=rounded.start, rules=tuple(rules))


def _best_ridge(near: Quadratic, rows: int, variance: float | None) -> float:
    """By generalised cross-validation, or by Akaike's criterion where the noise's variance is known."""
    total, with_start = near.curvature[0, 0], near.curvature[0, 1:]
    strengths, axes = np.linalg.eigh(near.curvature[1:, 1:] - np.outer(with_start, with_start / total))
    strengths, totals = np.maximum(strengths, 0), near.descent + near.curvature @ near.point
    along_axes = axes.T @ (totals[1:] - with_start * totals[0] / total)

    def expected_error(ridge: float) -> float:
        effects = axes @ (along_axes / (strengths + ridge))
        loss = max(near.at(np.append((totals[0] - with_start @ effects) / total, effects)), 0)
        freedom = 1 + float(np.sum(strengths / (strengths + ridge)))
        if variance is not None:
            return loss + 2 * variance * freedom
        return loss / (rows - freedom) ** 2 if rows - freedom >= 1 else np.inf

    return float(min(_RIDGES * total / rows, key=expected_error))
