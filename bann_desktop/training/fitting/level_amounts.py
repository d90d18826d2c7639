"""The amounts of a lookup, as the random effects of a mixed model: each level is shrunk by its own lack of evidence.

Newton's method fits them together with the other free amounts. Their block of its equations is diagonal, and is
eliminated first. The ridge is the ratio of the noise's variance to the levels', by Schall's fixed point.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.objective import inverse_of
from bann_desktop.training.fitting.rows import Activity, Rows
from bann_desktop.training.problem import Problem

_MOST_STEPS, _RIDGE_STEPS = 12, 15
_CLOSE = 0.01  # Newton's method stops when no score moves by more than this share of their spread.
_LEAST_RIDGE, _MOST_RIDGE = 1e-6, 1e6  # As shares of a level's mean weight.
_DAMPING = 1e-8
_BEYOND_LUCK = 12  # A lookup must be expected to gain this many times the noise's variance.
_MANY_LEVELS = 30  # A few lists can tell fewer apart.
_ROWS_FOR_A_LEVEL = 5  # On average. With fewer, the amounts would be those of single rows.
_FEWEST_DIGITS, _MOST_DIGITS = 2, 5  # Of the largest amount.


class _Step(NamedTuple):
    move: Floats  # Of each row's score.
    gain: float  # How far the total loss can be expected to fall on other rows.
    noise: float


class _Levels:
    """One lookup's effects. Their last place is that of the rows whose level is not listed, and stays at zero."""

    def __init__(self, shape: Shape, lookup: Lookup, rows: Rows) -> None:
        table = rows.table(shape.columns)
        self._lookup, self._rows, self._is_plain = lookup, rows, shape.slope is None
        self._places = lookup.places_in(table) % (len(lookup.levels) + 1)
        self._times = shape.times(table) * (self._places < len(lookup.levels))
        self._effects, self._errors = np.zeros(len(lookup.levels) + 1), np.ones(1)

    def step(self, score: Floats, others: Sequence[Activity]) -> _Step:
        """One Newton step of these effects, of the start, and of the `others`."""
        rows, scale, count = self._rows, self._lookup.scale, len(self._effects)
        predicted = scale.prediction(score)
        gradients = rows.weighted(rows.actual - predicted)
        curvatures = rows.weighted(scale.curvature(predicted)) + 1e-300
        own_gradient = np.bincount(self._places, gradients * self._times, count)
        own = np.bincount(self._places, curvatures * self._times**2, count)
        gradient, system = np.zeros(1 + len(others)), np.zeros((1 + len(others),) * 2)
        shared = np.zeros((1 + len(others), count))
        for part, block in rows.blocks(others):
            weighed = block * curvatures[part]
            gradient += block @ gradients[part]
            system += weighed @ block.T
            shared += [np.bincount(self._places[part], line, count) for line in weighed * self._times[part]]
        misfit, usual = float(gradients**2 @ (1 / curvatures)), float(own.mean()) or 1
        ridge = usual
        for _ in range(_RIDGE_STEPS):
            stiffness, pull = own + ridge, own_gradient - ridge * self._effects
            reduced = system - shared / stiffness @ shared.T + np.diag(_DAMPING * system.diagonal() + 1e-300)
            moves = inverse_of(reduced) @ (gradient - shared @ (pull / stiffness))
            own_moves = (pull - moves @ shared) / stiffness
            fall = moves @ (2 * gradient - system @ moves - 2 * shared @ own_moves)
            fall += own_moves @ (2 * own_gradient - own * own_moves)
            freedom, effects = float(own @ (1 / stiffness)), self._effects + own_moves
            noise = max(float(misfit - fall), 0) / max(rows.count - freedom - len(moves), 1)
            ridge = noise * freedom / float(effects @ effects or 1)
            ridge = min(max(ridge, _LEAST_RIDGE * usual), _MOST_RIDGE * usual)
        move = own_moves[self._places] * self._times
        for part, block in rows.blocks(others):
            move[part] += moves @ block
        share = min(1, scale.trusted_step / (float(np.abs(move).max()) or 1))
        self._effects += share * own_moves
        self._errors = np.sqrt(noise / stiffness)
        return _Step(share * move, float(fall - 2 * noise * freedom), noise)

    def rounded(self) -> Lookup:
        """To about the usual standard error."""
        scale = self._lookup.scale
        amounts = [scale.amount(effect) for effect in self._effects[:-1].tolist()]

        def size(effect: float) -> float:
            return abs(scale.amount(effect) - scale.neutral) or 1e-300

        largest, error = size(float(np.abs(self._effects).max())), size(float(np.median(self._errors)))
        leading = -math.floor(math.log10(largest)) - 1
        places = int(np.clip(math.ceil(-math.log10(error)), leading + _FEWEST_DIGITS, leading + _MOST_DIGITS))
        if scale.has_whole_amounts and self._is_plain:
            places = 0
        places = max(places, _FEWEST_DIGITS) if scale.neutral else places
        return replace(self._lookup, amounts=tuple(to_places(amount, places, scale) for amount in amounts))


def to_places(amount: float, places: int, scale: Scale) -> float:
    """A small factor keeps its digits, and is never 0."""
    return round(amount, places) + 0.0 if not scale.neutral or amount >= 0.1 else round_significant(amount, places)


def with_level_amounts(formula: Formula, rows: Rows) -> Formula:
    """With the amounts of its free lookups at their best, were the other free amounts so too."""
    free = {place: rule for place, rule in enumerate(formula.rules) if rule.is_free}
    # An order of our own keeps the result from depending on the formula's.
    places = sorted(free, key=lambda place: repr(free[place].shape.unfitted(formula.scale)))
    levels = {place: _Levels(free[place].shape, lookup, rows) for place in places if (lookup := free[place].lookup)}
    if not levels:
        return formula
    activities = (rows.activity(free[place].shape) for place in places if place not in levels)
    others = [activity for activity in activities if activity.varies]
    score = rows.score(replace(formula, rules=tuple(rule for rule in formula.rules if not rule.is_free)))
    score += float(formula.scale.score(np.array(rows.average))) - rows.mean(score)
    for _ in range(1 if formula.scale.is_linear and len(levels) == 1 else _MOST_STEPS):
        before = score.copy()
        for one in levels.values():
            score += one.step(score, others).move
        if np.abs(score - before).max() <= _CLOSE * score.std():
            break
    for place, one in levels.items():
        formula = formula.with_rule(place, replace(free[place], lookup=one.rounded()))
    return formula


def possible_lookups(problem: Problem, rows: Rows, scale: Scale) -> Iterator[Lookup]:
    """For the columns of many levels that have no order."""
    if {RuleKind.CATEGORIES, RuleKind.SLOPE} <= problem.options.allowed_kinds and not problem.target.among:
        for name in sorted(set(problem.usable).difference(problem.knowledge.orders)):
            if problem.table[name].kind is Kind.CATEGORY and len(problem.table[name].levels) > _MANY_LEVELS:
                column = rows.column(name)
                if _MANY_LEVELS < np.count_nonzero(column.level_counts()) <= rows.count / _ROWS_FOR_A_LEVEL:
                    yield Lookup.of(column, scale)


def expected_gain(lookup: Lookup, score: Floats, rows: Rows) -> float:
    """How far adding it to these scores should lower the mean loss on other rows; 0 if luck could do as much."""
    step = _Levels(Shape(lookup=lookup), lookup, rows).step(score, ())
    # The step also moves the start. On a nearly perfect fit, undoing the start's rounding could be all that it gains.
    predicted = lookup.scale.prediction(score)
    by_start = rows.total(rows.actual - predicted) ** 2 / (rows.total(lookup.scale.curvature(predicted)) + 1e-300)
    return step.gain / rows.total_weight if step.gain - by_start > _BEYOND_LUCK * step.noise else 0.0
