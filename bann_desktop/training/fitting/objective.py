"""What the amounts minimise: the scale's loss over some rows and a ridge penalty, within linear bounds.

A *point* holds the mean score that the fitted rules and the start give, and then each rule's effect times its span.
In those units a step and a slope of the same importance have about the same size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.fitting.rows import Activity, Rows, overlaps

_DAMPING = 1e-10  # This share of each diagonal entry keeps the equations solvable when rules repeat each other.
_SLACK = 1e-11  # A bound is kept if it is broken by less than this share of the worst at first.

_RIDGE, _RIDGE_PER_RULE = 10.0, 3.0  # In rows, if the rules explain nothing.
_FINITE = 0.02  # A penalty worth this share of one event moves no ordinary amount, and stops a perfect split's.
_SURE = 6.0  # Standard errors from zero at which an amount gets half the ridge.
_MOST_STEPS, _MOST_HALVINGS = 100, 20
_LONGEST_STEP = 5.0  # Far from the answer the quadratic is a poor guide.


class Bounds(NamedTuple):
    """`matrix @ point >= least`."""

    matrix: Floats
    least: Floats

    @classmethod
    def none(cls, coordinates: int) -> "Bounds":
        return cls(np.empty((0, coordinates)), np.empty(0))

    def only(self, chosen: Bools) -> "Bounds":
        return Bounds(self.matrix[chosen], self.least[chosen])

    def kept_by(self, point: Floats) -> bool:
        """Apart from the noise of arithmetic."""
        matrix, least = self
        return not len(least) or bool((matrix @ point - least >= -1e-13 * (np.abs(matrix) @ np.abs(point))).all())


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A move from `point` changes `loss` by `move @ curvature @ move - 2 * descent @ move`."""

    point: Floats
    loss: float
    descent: Floats
    curvature: Floats

    def at(self, point: Floats) -> float:
        move = point - self.point
        return float(self.loss + move @ (self.curvature @ move - 2 * self.descent))

    def system(self, penalties: Floats) -> Floats:
        """The curvature of the loss plus `penalties @ point**2`."""
        return self.curvature + np.diag(penalties + _DAMPING * self.curvature.diagonal() + 1e-300)

    def lowest(self, penalties: Floats, bounds: Bounds) -> Floats:
        """Where the loss plus `penalties @ point**2` is least."""
        inverse = inverse_of(self.system(penalties))
        target = self.descent + self.curvature @ self.point
        free = inverse @ target
        free += inverse @ (target - self.curvature @ free - penalties * free)  # This undoes the damping's bias.
        return nearest_within(free, inverse, bounds)


def inverse_of(system: Floats) -> Floats:
    """Its entries may be of very different sizes, so it is inverted with a diagonal of ones."""
    sizes = np.sqrt(system.diagonal())
    return np.asarray(np.linalg.inv(system / sizes / sizes[:, None]) / sizes / sizes[:, None])


def nearest_within(free: Floats, inverse: Floats, bounds: Bounds) -> Floats:
    """The lowest point within the bounds, given the lowest of all and the inverse of the curvature.

    Each bound that holds the point back has a positive Lagrange multiplier. These are found by the active-set method of
    Lawson and Hanson: take up the bound that is broken worst, and let go of any whose multiplier would turn negative.
    """
    shortfalls = bounds.least - bounds.matrix @ free
    if not (shortfalls > 0).any():
        return free
    responses = bounds.matrix @ inverse  # [bound, coordinate]: how the point moves under a multiplier of 1.
    stiffness = np.sqrt(np.maximum(np.einsum("bc,bc->b", responses, bounds.matrix), 1e-300))
    matrix, responses = bounds.matrix / stiffness[:, None], responses / stiffness[:, None]
    shortfalls = shortfalls / stiffness
    multipliers = np.zeros(len(shortfalls))
    for _ in range(10 * len(free)):
        left = np.where(multipliers > 0, 0, shortfalls - matrix @ (multipliers @ responses))
        if left.max() <= _SLACK * shortfalls.max():
            break
        taken = np.append(np.flatnonzero(multipliers), left.argmax())
        while len(taken):
            coupling = matrix[taken] @ responses[taken].T + 1e-13 * np.eye(len(taken))
            wanted, present = np.linalg.solve(coupling, shortfalls[taken]), multipliers[taken]
            if (wanted > 0).all():
                multipliers[taken] = wanted
                break
            reach = np.where(wanted > 0, np.inf, present / np.maximum(present - wanted, 1e-300))
            multipliers[taken] = np.maximum(present + reach.min() * (wanted - present), 0)
            multipliers[taken[reach.argmin()]] = 0
            taken = taken[multipliers[taken] > 0]
    return np.asarray(free + multipliers @ responses)


def ridge_rows(rules: int, unexplained: float) -> float:
    """The noisier the table and the longer the formula, the more is shrunk; a perfect fit is not shrunk at all."""
    return float((_RIDGE + _RIDGE_PER_RULE * rules) * min(max(unexplained, 0.0), 1.0) ** 1.5)


class Objective:
    """`held` has the rules whose amounts are not being fitted, and a start that adds nothing."""

    def __init__(self, rows: Rows, held: Formula) -> None:
        self.rows, self.scale = rows, held.scale
        self._offset = rows.score(held) if held.active_rules else np.zeros(rows.count)
        average = np.array(rows.average)
        self._flat_score = float(self.scale.score(average)) - rows.mean(self._offset)
        self.flat_loss = max(0.0, rows.total(self.scale.loss(rows.actual, self._offset + self._flat_score)))
        # Weights count rows, unless they are shares so small that a whole table would weigh less than the ridge.
        self._row_weight = min(1.0, rows.total_weight / rows.count)
        self._row_information = self._row_weight * float(self.scale.curvature(average))
        # The last formula's activities with their places, their products with each other, and with the residuals.
        self._known: tuple[dict[Activity, int], Floats, Floats] = {}, np.zeros((1, 1)), np.zeros(1)

    def penalties(self, near: Quadratic, picked: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
        """For each coordinate: the least penalty, and what is added for a rule that was picked from many.

        `picked` is each rule's share of that addition.
        """
        least = np.append(0.0, np.full(len(picked), self._least_penalty))
        if not picked.any() or not self.flat_loss:
            return least, np.zeros(len(least))
        unshrunk = near.lowest(least, bounds)
        unexplained = max(near.at(unshrunk) / self.flat_loss, 0.0)
        # An amount that stands far clear of its noise was not picked by luck, and is spared.
        noise = self._flat_dispersion * unexplained * inverse_of(near.system(least)).diagonal()
        with np.errstate(all="ignore"):
            doubt = np.fmax(1 / (1 + (unshrunk**2 / (_SURE**2 * noise)) ** 2), 0)
        return least, np.append(0, picked) * doubt * ridge_rows(len(picked), unexplained) * self._row_information

    def near_lowest(
        self, activities: Sequence[Activity], picked: Floats, bounds: Bounds, close: float, first: Floats | None = None
    ) -> Quadratic:
        """The quadratic at a point whose coordinates are within about `close` of the best, by Newton's method."""
        flat = np.append(self._flat_score, np.zeros(len(activities)))
        if self.scale.is_linear:
            return self._least_squares(activities, flat)
        near = self._quadratic(activities, flat if first is None else first)
        noise = 1e-10 * (self.flat_loss + abs(self.rows.loss_shift(self.scale)))
        for _ in range(_MOST_STEPS):
            penalties = np.add(*self.penalties(near, picked, bounds))
            move = near.lowest(penalties, bounds) - near.point
            longest = float(np.abs(move).max())
            if longest <= close or self.flat_loss <= 1e-9 * self._least_penalty:
                break
            # A point outside the bounds has to leave, even if the way out is uphill.
            is_outside = (bounds.matrix @ near.point < bounds.least - close).any()
            ceiling = np.inf if is_outside else near.loss + noise + penalties @ near.point**2
            for share in min(1.0, _LONGEST_STEP / longest) * 0.5 ** np.arange(_MOST_HALVINGS):
                trial = self._quadratic(activities, near.point + share * move)
                if trial.loss + penalties @ trial.point**2 <= ceiling:
                    near = trial
                    break
            else:
                break
        return near

    @cached_property
    def _flat_dispersion(self) -> float:
        """What turns the inverse of the curvature into the amounts' variances, if the rules explain nothing."""
        residuals = self.rows.actual - (self._offset if self.scale.is_linear else 0)
        variance = self.rows.mean((residuals - self.rows.mean(residuals)) ** 2)
        return self._row_weight * variance / (float(self.scale.curvature(np.array(self.rows.average))) or 1)

    @cached_property
    def _least_penalty(self) -> float:
        if self.scale.is_linear:
            return 0.0
        events = self.rows.actual[self.rows.actual > 0]
        event = max(float(events.min()), 1e-6 * self.rows.average) if len(events) else 1.0
        return _FINITE * self._row_weight * event

    def _quadratic(self, activities: Sequence[Activity], point: Floats) -> Quadratic:
        rows, scale, spans = self.rows, self.scale, spans_of(activities)
        loss, descent, curvature = rows.loss_shift(scale), np.zeros(len(point)), np.zeros((len(point), len(point)))
        for part, block in rows.blocks(activities):
            score = (point / spans) @ block + self._offset[part]
            predicted = scale.prediction(score)
            loss += float(rows.weighted(scale.shifted_loss(rows.actual[part], score, predicted), part).sum())
            descent += block @ rows.weighted(rows.actual[part] - predicted, part)
            block *= np.sqrt(rows.weighted(scale.curvature(predicted), part))
            curvature += block @ block.T
        curvature[0, 0] = max(curvature[0, 0], self._least_penalty)  # It vanishes if every prediction is certain.
        return Quadratic(point, max(loss, 0.0), descent / spans, curvature / spans / spans[:, None])

    def _least_squares(self, activities: Sequence[Activity], flat: Floats) -> Quadratic:
        """Squared error is its own quadratic, and what it needs of a rule is carried over from the last formula."""
        places, known_products, known_totals = self._known
        # A fresh activity gets the place -1, and what that picks up is overwritten below.
        was = np.array([places.get(activity, -1) for activity in activities], dtype=np.intp)
        products, totals = known_products[np.ix_(was, was)], known_totals[was]
        if len(fresh := np.flatnonzero(was < 0).tolist()):
            products[fresh] = self._products(activities, fresh)
            products[:, fresh] = products[fresh].T
            totals[fresh] = [self._total(activities[place]) for place in fresh]
            self._known = {activity: place for place, activity in enumerate(activities)}, products, totals
        curvature, spans = np.pad(products, (1, 0)), spans_of(activities)
        curvature[0, 0] = self.rows.total_weight
        return Quadratic(flat, self.flat_loss, np.append(0.0, totals) / spans, curvature / spans / spans[:, None])

    def _products(self, activities: Sequence[Activity], fresh: list[int]) -> Floats:
        """[fresh, activity]: weighted sums of products about the means. For plain steps those are counts of bits."""
        rows = self.rows
        if rows.weights is None and all(activity.is_step for activity in activities):
            bits, means = np.array([step.kept for step in activities]), np.array([step.mean for step in activities])
            return np.asarray(overlaps(bits[fresh], bits) - rows.count * np.outer(means[fresh], means))
        products = np.zeros((len(fresh), len(activities)))
        for part, block in rows.blocks(activities):
            products += rows.weighted(block[1:][fresh], part) @ block[1:].T
        return products

    def _total(self, activity: Activity) -> float:
        values = activity.between(0, self.rows.count)
        # A slope may be far from zero, and would lose digits unless it is centred.
        centred = values if activity.is_step else values - activity.mean
        return float(np.einsum("i,i", self._weighted_residuals, centred))

    @cached_property
    def _weighted_residuals(self) -> Floats:
        residuals = self.rows.actual - self._offset - self._flat_score
        return self.rows.weighted(residuals - self.rows.mean(residuals))


def spans_of(activities: Sequence[Activity]) -> Floats:
    """What turns the start's and the rules' effects into a point's coordinates."""
    return np.array([1.0, *(activity.span for activity in activities)])
