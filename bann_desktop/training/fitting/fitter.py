"""The one fitter of amounts. Training, Refit and Round all get their numbers here.

Newton's method finds the exact amounts. They are then rounded one at a time, and the others make up for each.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import NOTHING_KNOWN, Knowledge, requirements, unmet
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import Scale
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.fitting.level_amounts import with_level_amounts
from bann_desktop.training.fitting.objective import Bounds, Objective, Quadratic, inverse_of, nearest_within, spans_of
from bann_desktop.training.fitting.rows import Activity, Rows

SHRINKINGS = (1.0, 0.8, 0.5, 0.0)  # Shares of the full penalty, in the order in which they are tried.
UNSHRUNK = (0.0,)
_SLOPE_RIDGE = 0.3  # A slope is the best of far fewer than a step is, so it gets only this share of the ridge.
_LENGTHS = 3  # How many ever longer roundings are tried with each.
# A long table is first fitted on a part of its rows, which saves passes over all of them.
_FEWEST_REHEARSED, _MOST_REHEARSED, _LEAST_STRIDE = 2_000, 20_000, 11  # That stride meets every weekday and hour.
# Newton's method stops when its next move is this short. That move is still made, and leaves about its square.
_CLOSE, _CLOSE_AFTER_REHEARSAL = 0.01, 0.04
_RELIABLE = 1e-4  # A loss below this share of the loss with no rules is lost in the quadratic's cancellation.
_FLOAT_NOISE = 1e-12  # So is one below this share of the squared start, in adding up a prediction.

_ROUNDING_COST = 5e-4  # Rounding may add this share of the loss.
_TRIFLE = 2e-5  # A nearly perfect formula may give up this share of the loss with no rules, which R² would not show.
_FAITHFUL = 0.005  # Someone who wrote a rule wants to know its amount, to this share of itself.
_HALF_A_POINT = 0.501
_MOST_DIGITS = 15


class Fitted(NamedTuple):
    """The errors are weighted means over the fitted rows."""

    formula: Formula
    loss: float
    mse: float


class Amounts(NamedTuple):
    start: float
    amounts: list[float]
    point: Floats
    shifts: Floats  # How far each rule's coordinate was rounded.


class _Unknowns(NamedTuple):
    """The rules of `formula` whose amounts are being found, and the formula of those that are held as they are."""

    formula: Formula
    places: list[int]
    shapes: list[Shape]
    activities: list[Activity]
    held: Formula
    bounds: Bounds

    def filled(self, rounded: Amounts) -> Formula:
        rules = list(self.formula.rules)
        for place, amount in zip(self.places, rounded.amounts, strict=True):
            rules[place] = rules[place].with_amount(amount)
        return replace(self.formula, start=rounded.start, rules=tuple(rules))


class Fitter:
    """Fits the start and the free rules. The result never depends on their present amounts or their order.

    `picked` are the shapes that training chose from many, whose amounts are shrunk for it. A rule that does the same
    to every row cannot be told from the start, and keeps its amount.
    """

    def __init__(self, rows: Rows, knowledge: Knowledge = NOTHING_KNOWN) -> None:
        self.rows, self._knowledge = rows, knowledge
        stride = max(rows.count // _MOST_REHEARSED, _LEAST_STRIDE)
        self._rehearsal_rows = rows.every(stride) if rows.count >= stride * _FEWEST_REHEARSED else None
        self._objectives: dict[Rows, tuple[Formula, Objective]] = {}  # The latest, with the rules that it holds.

    def candidates(
        self, formula: Formula, picked: Collection[Shape], shrinkings: Sequence[float] = SHRINKINGS
    ) -> Iterator[tuple[Formula, float | None]]:
        """The preferred amounts, and then those that fit closer: with more digits, or less shrinking.

        Each comes with its mean loss, unless only a pass over the rows can tell.
        """
        unknowns = self._unknowns(with_level_amounts(formula, self.rows))
        shares = ridge_shares(unknowns.shapes, picked)
        objective, near = self._objective(self.rows, unknowns.held), self._near_lowest(unknowns, shares)
        least, for_picking = objective.penalties(near, shares, unknowns.bounds)
        for shrinking in shrinkings if shares.any() else UNSHRUNK:
            penalties = least + shrinking * for_picking
            shortening = Shortening(formula.scale, unknowns.activities, near, penalties, unknowns.bounds)
            for rounded in islice(shortening.cheap(objective.flat_loss, written=shares == 0), _LENGTHS):
                loss = near.at(rounded.point)
                noise = _RELIABLE * objective.flat_loss + _FLOAT_NOISE * self.rows.total_weight * rounded.start**2
                is_exact = formula.scale.is_linear and loss > noise
                yield unknowns.filled(rounded), loss / self.rows.total_weight if is_exact else None

    def to_digits(self, formula: Formula, digits: int) -> Formula:
        """The free amounts as near to their present values as so many digits and the limits allow."""
        rules = (_with_short_lookup(rule, digits) if rule.is_free else rule for rule in formula.rules)
        unknowns = self._unknowns(replace(formula, rules=tuple(rules)))
        effects = np.array([0.0, *(formula.rules[place].effect for place in unknowns.places)])
        none = np.zeros(len(effects))
        distance = Quadratic(effects * spans_of(unknowns.activities), 0.0, none, np.eye(len(effects)))
        shortening = Shortening(formula.scale, unknowns.activities, distance, none, unknowns.bounds)
        return unknowns.filled(shortening.to_digits(digits)._replace(start=formula.start))

    def measured(self, formula: Formula, exact_loss: float | None = None) -> Fitted:
        if exact_loss is not None:
            return Fitted(formula, exact_loss, exact_loss)
        return Fitted(formula, *self.rows.errors(formula))

    def obeys(self, formula: Formula) -> bool:
        """Whether it keeps the limits, as far as its free rules have a say."""
        rules = formula.active_rules
        asked = requirements([rule.shape for rule in rules], self._knowledge)
        asked = asked[asked[:, [rule.is_free for rule in rules]].any(axis=1)]
        return not unmet(asked, np.array([rule.effect for rule in rules])).any()

    def _unknowns(self, formula: Formula) -> _Unknowns:
        free = {place: rule.shape for place, rule in enumerate(formula.rules) if rule.is_free and not rule.lookup}
        found = {place: self.rows.activity(shape) for place, shape in free.items()}
        places = [place for place, activity in found.items() if activity.varies]
        # An order of the fitter's own keeps even the last digit from depending on the formula's.
        places.sort(key=lambda place: repr(free[place]))
        shapes, activities = [free[place] for place in places], [found[place] for place in places]
        others = tuple(rule for place, rule in enumerate(formula.rules) if rule.enabled and place not in places)
        held = Formula(formula.target, formula.scale.neutral, others, scale=formula.scale, stand_ins=formula.stand_ins)
        return _Unknowns(formula, places, shapes, activities, held, self._bounds(shapes, spans_of(activities), others))

    def _near_lowest(self, unknowns: _Unknowns, shares: Floats) -> Quadratic:
        first, close = None, _CLOSE
        if self._rehearsal_rows and not unknowns.held.scale.is_linear:
            # The rehearsal keeps the means and spans of all the rows, so that its points mean the same.
            few = [
                replace(self._rehearsal_rows.activity(shape), mean=whole.mean, span=whole.span)
                for shape, whole in zip(unknowns.shapes, unknowns.activities, strict=True)
            ]
            rehearsal = self._objective(self._rehearsal_rows, unknowns.held)
            first = rehearsal.near_lowest(few, shares, unknowns.bounds, _CLOSE).point
            close = _CLOSE_AFTER_REHEARSAL
        objective = self._objective(self.rows, unknowns.held)
        return objective.near_lowest(unknowns.activities, shares, unknowns.bounds, close, first)

    def _objective(self, rows: Rows, held: Formula) -> Objective:
        if rows not in self._objectives or self._objectives[rows][0] != held:
            self._objectives[rows] = held, Objective(rows, held)
        return self._objectives[rows][1]

    def _bounds(self, shapes: list[Shape], spans: Floats, held: tuple[Rule, ...]) -> Bounds:
        asked = requirements([*shapes, *(rule.shape for rule in held)], self._knowledge)
        if not len(asked := asked[asked[:, : len(shapes)].any(axis=1)]):
            return Bounds.none(len(spans))
        matrix = np.column_stack([np.zeros(len(asked)), asked[:, : len(shapes)]]) / spans
        least = -asked[:, len(shapes) :] @ np.array([rule.effect for rule in held])
        sizes = np.abs(matrix).max(axis=1)
        matrix, least = matrix / sizes[:, None], least / sizes
        reached = nearest_within(np.zeros(len(spans)), np.eye(len(spans)), Bounds(matrix, least))
        if (matrix @ reached < least - 1e-6 * np.abs(least).max(initial=0)).any():
            # Locked rules break a limit past mending, and the free ones must only not make it worse.
            least = np.minimum(least, 0)
        return Bounds(matrix, least)


def ridge_shares(shapes: Sequence[Shape], picked: Collection[Shape]) -> Floats:
    """How much of the ridge for being picked each shape gets."""
    return np.array([(shape in picked) * (1.0 if shape.is_step else _SLOPE_RIDGE) for shape in shapes])


class Shortening:
    """The amounts at the lowest point of `near` under these penalties and bounds, in fewer or more digits."""

    def __init__(
        self, scale: Scale, activities: Sequence[Activity], near: Quadratic, penalties: Floats, bounds: Bounds
    ) -> None:
        self._scale, self._near, self._bounds = scale, near, bounds
        self._spans, self._means = spans_of(activities), np.array([0.0, *(one.mean for one in activities)])
        self._is_step = [True, *(activity.is_step for activity in activities)]
        # Off the linear scale, amounts are first tried as whole percentages, or as whole points even for slopes.
        self._coarsest = -1 if scale.has_whole_amounts else 2
        self._unnoticed = scale.effect(_HALF_A_POINT) if scale.has_whole_amounts else _FAITHFUL / 2
        self._system = near.system(penalties)
        self._inverse = inverse_of(self._system)
        self._free = near.lowest(penalties, Bounds.none(len(penalties)))
        self._exact = nearest_within(self._free, self._inverse, bounds)
        # The best-determined amounts go first, since the rest can make up for them most cheaply.
        firmness = self._system.diagonal()[1:].astype(np.float32)  # Single precision lets near ties be ties.
        self._order: list[int] = (1 + np.argsort(-firmness, kind="stable")).tolist()

    def cheap(self, flat_loss: float, written: Bools) -> Iterator[Amounts]:
        """The shortest numbers that fit about as well as exact ones, and then ever longer ones."""
        affordable, sizes = self._affordable(flat_loss), np.abs(self._exact[1:])
        largest = max(abs(self._exact[0]), math.sqrt(flat_loss / self._system[0, 0]), *sizes) or 1
        coarsest = -math.floor(math.log10(largest)) if self._scale.is_linear else self._coarsest
        least_shift = _FAITHFUL * sizes.max(initial=0) / 10 if self._scale.is_linear else self._unnoticed
        last, finest = None, None
        for level in range(coarsest, coarsest + _MOST_DIGITS):
            rounded = self._with_short_start(self._rounded(partial(self._places, level=level)), level)
            if not self._bounds.kept_by(rounded.point):
                continue
            finest = rounded
            vanishes = (rounded.point[1:] == 0) & (sizes > 1e-9 * largest) & (not self._scale.has_whole_amounts)
            strays = written & (np.abs(rounded.shifts) > np.maximum(_FAITHFUL * sizes, least_shift))
            is_cheap = self._cost(rounded.point) <= affordable and not (vanishes | strays).any()
            if is_cheap and (rounded.start, rounded.amounts) != last:
                last = rounded.start, rounded.amounts
                yield rounded
        if last is None:
            yield finest or self._with_short_start(self._nothing(), coarsest + _MOST_DIGITS // 2)

    def _nothing(self) -> Amounts:
        """The last resort, for rules that repeat each other so nearly that no rounding keeps the bounds."""
        point, count = np.zeros(len(self._exact)), len(self._exact) - 1
        point[0] = self._exact[0]
        return Amounts(self._scale.amount(float(point[0])), [self._scale.neutral] * count, point, np.zeros(count))

    def to_digits(self, digits: int) -> Amounts:
        """Amounts that read in so many digits."""

        def places(place: int, amount: float) -> int:
            reading = self._scale.reading(amount)
            found = digits - 1 - math.floor(math.log10(abs(reading) or 1))
            if self._scale.has_whole_amounts:
                return min(found, 0) if self._is_step[place] or abs(reading) >= 1 else found
            if self._scale.is_linear:
                return found
            # A factor has two more places than its percentage, and a small one must not be rounded to zero.
            return found + 2 if amount >= 1 else max(found + 2, _leading_zeros(amount) + 1)

        return self._rounded(places)

    def _affordable(self, flat_loss: float) -> float:
        """How much rounding may add to the loss."""
        loss = max(0.0, self._near.at(self._exact))
        affordable = max(_ROUNDING_COST * loss, min(_TRIFLE * flat_loss, 0.02 * loss), 1e-16 * flat_loss)
        if self._scale.has_whole_amounts:  # What whole points cost has to be paid anyway.
            affordable += float(self._system.diagonal()[self._is_step].sum()) * self._scale.effect(0.5) ** 2
        return affordable

    def _cost(self, point: Floats) -> float:
        """How much higher the penalised loss is there than at the exact amounts."""
        move = point - self._exact
        return float(move @ self._system @ (move + 2 * (self._exact - self._free)))

    def _places(self, place: int, amount: float, level: int) -> int:
        """A step's amount gets `level` places, and a slope's as many as make its span about as fine."""
        places = level + round(math.log10(self._spans[place]))
        if self._scale.has_whole_amounts:
            return 0 if self._is_step[place] else max(0, places)
        return places if self._scale.is_linear else max(places, 1) + _leading_zeros(amount)

    def _with_short_start(self, rounded: Amounts, level: int) -> Amounts:
        """A start that multiplies has at least three digits, which keep the total within half a percent."""
        if self._scale.has_whole_amounts:
            level = 0
        elif not self._scale.is_linear:
            level -= math.floor(math.log10(rounded.start))
        start, point = round(rounded.start, level) + 0.0, rounded.point.copy()
        point[0] += self._scale.effect(start) - self._scale.effect(rounded.start)
        return rounded._replace(start=start, point=point)

    def _rounded(self, places: Callable[[int, float], int]) -> Amounts:
        """Each amount rounded to the `places` for it, with the start that goes with them, itself not rounded."""
        scale, free, inverse = self._scale, self._free.copy(), self._inverse.copy()
        amounts, shifts = [0.0] * len(free), np.zeros(len(free))
        is_open = np.ones(len(free), dtype=bool)
        for place in self._order:
            within = nearest_within(free, inverse, self._movable(is_open)) if len(self._bounds.least) else free
            best = within[place]
            is_open[place] = False
            wanted = scale.amount(float(best / self._spans[place]))
            amounts[place] = self._within_bounds(place, wanted, places(place, wanted), free, is_open)
            fixed = scale.effect(amounts[place]) * self._spans[place]
            shifts[place] = fixed - best
            response = inverse[place] / inverse[place, place]
            free += response * (fixed - free[place])
            inverse -= np.outer(response, inverse[place])
            free[place], inverse[place], inverse[:, place] = fixed, 0, 0
        start = scale.amount(float(free[0] - (free / self._spans) @ self._means))
        return Amounts(start, amounts[1:], free, shifts[1:])

    def _movable(self, is_open: Bools) -> Bounds:
        """The bounds that an amount not yet rounded can still mend."""
        return self._bounds.only(np.asarray(self._bounds.matrix[:, is_open].any(axis=1)))

    def _within_bounds(self, place: int, wanted: float, places: int, point: Floats, is_open: Bools) -> float:
        """The nearest short amount that keeps the bounds which no later amount can mend."""
        nearest = round(wanted, places) + 0.0
        matrix, least = self._bounds
        if not len(least):
            return nearest
        settled, point = self._bounds.only((matrix[:, place] != 0) & ~matrix[:, is_open].any(axis=1)), point.copy()
        for finer in range(places, places + _MOST_DIGITS):
            near = round(wanted, finer)
            for amount in (near, round(near + math.copysign(10.0**-finer, wanted - near), finer)):
                if self._scale.allows(amount):
                    point[place] = self._scale.effect(amount) * self._spans[place]
                    if settled.kept_by(point):
                        return amount + 0.0
        return nearest


def _with_short_lookup(rule: Rule, digits: int) -> Rule:
    if rule.lookup is None:
        return rule
    scale, amounts = rule.scale, rule.lookup.amounts
    short = (scale.amount_read_as(round_significant(scale.reading(amount), digits)) for amount in amounts)
    kept = (new if scale.allows(new) else old for new, old in zip(short, amounts, strict=True))
    return replace(rule, lookup=replace(rule.lookup, amounts=tuple(kept)))


def _leading_zeros(factor: float) -> int:
    return max(0, -1 - math.floor(math.log10(factor)))
