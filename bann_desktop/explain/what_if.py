"""What moving one number or date of a row would do: the curve of the prediction, the slope, and the nearest steps.

Only a curve can be had for an input that is blank.
"""

import math
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.probes import TIE_ROOM, calculated_from, cuts_between, tried_rows, without_parts
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.formula import Formula
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_CURVE_POINTS = 80
_BESIDE_CUT = 1e-9  # The share by which a value lies beside a cut, and not on it.
_NOISE = 1e-12  # Rules that cancel leave a move of less than this share of the largest effect.
_STEP_DIGITS = 5  # A cut with more digits is named by a rounder value beyond it.
_MOST_PLACES = 6
_PLACES_OF_A_DOUBLE = 17
_TRIALS = 3  # In each stretch between cuts: at its start, and at two places within it.


@dataclass(frozen=True, eq=False)
class Sweep:
    """Straight lines join its points. A step has a point just either side of its cut."""

    places: Floats
    predictions: Floats

    @property
    def is_flat(self) -> bool:
        return not np.diff(self.predictions).any()

    @property
    def turns(self) -> int:
        """How often it changes between rising and falling."""
        directions = np.sign(np.diff(self.predictions))
        return int(np.count_nonzero(np.diff(directions[directions != 0])))


@dataclass(frozen=True)
class Jump:
    """Once the input reaches `value`, tests flip that move the score by `move`. They flip exactly at `boundary`."""

    value: float
    boundary: float
    rising: bool
    move: float


@dataclass(frozen=True)
class Rate:
    """The score's `move` for each unit of `slope` as the input grows from `low` to `high`, which may be infinite."""

    slope: Slope | None  # None for a stretch that no slope covers.
    move: float
    low: float
    high: float


def curve_at(formula: Formula, row: Table, name: str, places: Floats) -> Sweep:
    """The predictions at these values of one input, with the row's other inputs held."""
    return Sweep(places, formula.predict(tried_rows(formula, row, Column(name, row[name].kind, places))))


def curve_over(formula: Formula, row: Table, name: str, low: float, high: float) -> Sweep:
    cuts = cuts_between(formula, row, name, low, high)
    beside = np.maximum(_BESIDE_CUT * (high - low), TIE_ROOM * np.abs(cuts))
    is_curved = calculated_from(formula, name) or (_slopes_on(formula, name) and not formula.scale.is_linear)
    places = np.concatenate([np.linspace(low, high, _CURVE_POINTS if is_curved else 2), cuts - beside, cuts + beside])
    return curve_at(formula, row, name, np.unique(places.clip(low, high)))


def last_move(formula: Formula, row: Table, name: str, start: float) -> float | None:
    """Going from `start` to the row's own value, the last value at which the rules on that input change anything."""
    value = float(row[name].values[0])
    low, high = sorted((start, value))
    formula = without_parts(formula, name)
    ends = np.union1d(cuts_between(formula, row, name, low, high), [low, high])
    # Trials inside each stretch tell a slope there from a step at one of its ends.
    places = np.append(np.linspace(ends[:-1], ends[1:], _TRIALS, endpoint=False, axis=1), high)
    scores = formula.score(tried_rows(formula, row, Column(name, row[name].kind, places)))
    moving = np.flatnonzero(np.diff(scores))
    if not len(moving):
        return None
    # The furthest move belongs to the nearer end of its stretch. One in the middle is a slope, which runs on outwards.
    is_rising = value > start
    stretch, trial = divmod(int(moving[-1] if is_rising else moving[0]), _TRIALS)
    is_at_upper_end = trial > 0 if is_rising else trial == _TRIALS - 1
    return float(ends[stretch + 1 if is_at_upper_end else stretch])


def rate_at(formula: Formula, row: Table, name: str) -> Rate | None:
    """The rate of the slopes that the row is on, taken together; None if no slope on this input applies to the row."""
    completed, value = formula.completed(row), float(row[name].values[0])
    applying = [
        (rule.slope, rule.effect)
        for rule in formula.active_rules
        if rule.slope and rule.slope.column == name and rule.condition.holds(completed)[0]
    ]
    spans = [_span_of(slope) for slope, _ in applying]
    if not spans:
        return None
    if not any(start <= value < end for start, end in spans) and any(value == end for _, end in spans):
        value = math.nextafter(value, -math.inf)  # A row at the very end of a slope is still on it.
    ends = [-math.inf, math.inf, *(end for span in spans for end in span)]
    low, high = max(end for end in ends if end <= value), min(end for end in ends if end > value)
    inside = [one for one, (start, end) in zip(applying, spans, strict=True) if start <= value < end]
    if not inside:
        return Rate(None, 0.0, low, high)
    first, _ = inside[0]  # The others are converted to its unit.
    move = sum((effect if slope.rises else -effect) * first.stride / slope.stride for slope, effect in inside)
    return Rate(first, move, low, high)


def nearest_steps(formula: Formula, row: Table, name: str, candidates: Floats, boundaries: Floats) -> tuple[Jump, ...]:
    """The nearest step on each side of the row's value, among ascending `candidates`. The nearer comes first."""
    own, tried = formula.completed(row), tried_rows(formula, row, Column(name, row[name].kind, candidates))
    moves, value = np.zeros(len(candidates)), float(row[name].values[0])
    for rule in formula.active_rules:
        distance = rule.slope.distance(tried) if rule.slope else np.ones(tried.rows)
        flips = rule.condition.holds(tried).astype(np.float64) - rule.condition.holds(own)
        moves += rule.adds_at(distance * flips)
    steps = np.abs(moves) > _NOISE * max((abs(rule.effect) for rule in formula.active_rules), default=0)
    nearest = [*np.flatnonzero(steps & (candidates > value))[:1], *np.flatnonzero(steps & (candidates < value))[-1:]]
    return tuple(
        Jump(float(candidates[i]), float(boundaries[i]), bool(candidates[i] > value), float(moves[i]))
        for i in sorted(nearest, key=lambda i: abs(candidates[i] - value))
    )


def step_candidates(
    formula: Formula, row: Table, name: str, low: float, high: float, unit: float
) -> tuple[Floats, Floats]:
    """Values from `low` to `high` at and just either side of each cut, and the boundary to name for each.

    With a `unit`, the values are multiples of it. A cut that no one would type is named by a rounder value beyond it.
    """
    cuts = cuts_between(formula, row, name, low, high).tolist()
    boundaries: dict[float, float] = {}
    fewest_places = min(max(decimal_places(low), decimal_places(high)), _MOST_PLACES)
    for lower, cut, upper in zip([-math.inf, *cuts], cuts, [*cuts[1:], math.inf], strict=False):
        places = max(_STEP_DIGITS - 1 - math.floor(math.log10(abs(cut) or 1)), fewest_places)
        if unit:
            values = [(cut // unit + offset) * unit for offset in (-1, 0, 1)]
            is_round = cut % unit == 0 and row[name].kind is Kind.NUMBER
        elif is_round := decimal_places(cut) <= places:
            values = [_just_past(cut, lower, fewest_places), cut, _just_past(cut, upper, fewest_places)]
        else:
            values = [_just_past(cut, limit, places) for limit in (lower, upper)]
        # A value that lies between two cuts is named as itself.
        boundaries |= {value: cut if is_round and value not in boundaries else value for value in values}
    candidates = sorted(value for value in boundaries if low <= value <= high)
    return np.array(candidates, dtype=np.float64), np.array([boundaries[value] for value in candidates], np.float64)


def _just_past(cut: float, limit: float, fewest_places: int) -> float:
    """The first round number beyond `cut`, on the side of `limit` and short of halfway to it."""
    side = 1 if limit > cut else -1
    for places in range(fewest_places, _PLACES_OF_A_DOUBLE):
        rounded = round(cut, places)
        candidate = rounded if side * (rounded - cut) > 0 else round(rounded + side * 10.0**-places, places)
        if TIE_ROOM * abs(cut) < abs(candidate - cut) < abs(limit - cut) / 2:
            return candidate
    return cut + side * min(abs(limit - cut) / 2, _BESIDE_CUT * abs(cut))


def _slopes_on(formula: Formula, name: str) -> list[Slope]:
    return [rule.slope for rule in formula.active_rules if rule.slope and rule.slope.column == name]


def _span_of(slope: Slope) -> tuple[float, float]:
    """The values over which it moves, the lower end first."""
    if slope.origin is None:
        return -math.inf, math.inf
    return (slope.origin, slope.end) if slope.rises else (slope.end, slope.origin)
