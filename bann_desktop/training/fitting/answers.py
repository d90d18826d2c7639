"""The points of several answers, fitted together by multinomial logistic regression.

Adding the same to every answer changes no chance. So each rule's points are centred, with each answer counting by its
share of the rows: points above zero then raise that answer's chance for a typical row, and points below lower it.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.decimals import round_significant
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ODDS, losses_of, softmax
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.fitter import SHRINKINGS, UNSHRUNK, Fitted, ridge_shares
from bann_desktop.training.fitting.objective import ridge_rows, spans_of
from bann_desktop.training.fitting.rows import Activity, Rows

_FINITE = 0.02  # This ridge moves no ordinary amount, and stops those of a perfect split.
_ROW_INFORMATION = 0.2  # About what one row says of a score.
_CLOSE, _LONGEST_STEP, _MOST_STEPS = 2e-3, 4.0, 60  # The last move is still made, and leaves about its square.
_DAMPING = 1e-5  # Rounding must not decide how rules that repeat each other share their points.
_FINE = 0.75  # A slope's points are rounded by at most so many over its span.


class Expansion(NamedTuple):
    """The deviance near a point, which is [answer, 1 + activity] as in `objective`. Its derivatives are halved."""

    loss: float
    descent: Floats
    curvature: Floats  # [answer, coordinate, answer, coordinate]


def expansion(rows: Rows, activities: Sequence[Activity], offset: Floats, point: Floats) -> Expansion:
    (answers, size), spans = point.shape, spans_of(activities)
    loss, descent, products = 0.0, np.zeros(point.shape), np.zeros((point.size, point.size))
    for part, block in rows.blocks(activities):
        block /= spans[:, None]
        chances = softmax(offset[:, part] + point @ block)
        loss += rows.total(losses_of(ODDS, rows.truths[:, part], chances), part)
        descent += rows.weighted(rows.truths[:, part] - chances, part) @ block.T
        # Steps and standard errors need few digits of the curvature, so single precision will do.
        roots = np.sqrt(rows.weighted(chances**2, part)).astype(np.float32)
        lines = (roots[:, None] * block.astype(np.float32)).reshape(point.size, -1)
        products += lines @ lines.T
    shared = products.reshape(answers, size, answers, size)
    curvature, own = (shared + shared.swapaxes(0, 2)) / -2, np.arange(answers)
    # The chances add up to 1, so an answer's own block is minus the sum of those that it shares.
    curvature[own, :, own] = 0
    curvature[own, :, own] = -curvature.sum(axis=2)
    curvature.flat[:: point.size + 1] *= 1 + _DAMPING
    return Expansion(loss, descent, curvature)


def with_ridges(curvature: Floats, ridges: Floats) -> Floats:
    """As one square matrix."""
    count = len(curvature) * len(ridges)
    return np.asarray(curvature.reshape(count, count) + np.diag(np.tile(ridges, len(curvature))))


class AnswersFitter:
    """It does for several answers what `Fitter` does for one. They have no directions to keep."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.shares = np.array([*map(rows.mean, rows.truths)])
        self.row_weight = min(1.0, rows.total_weight / rows.count)
        self._flat = np.log(np.maximum(self.shares, 0.5 / rows.count))
        self._flat_loss = -2 * rows.total_weight * float(self.shares @ self._flat)
        self._latest: dict[Activity | None, Floats] = {}  # The next fit starts from these.

    def candidates(
        self, formula: Formula, picked: Collection[Shape], shrinkings: Sequence[float] = SHRINKINGS
    ) -> Iterator[tuple[Formula, float | None]]:
        """The preferred points, and then those that fit closer, with less shrinking."""
        found = {place: self.rows.activity(rule.shape) for place, rule in enumerate(formula.rules) if rule.is_free}
        places = [place for place, activity in found.items() if activity.varies]
        shapes, activities = [formula.rules[place].shape for place in places], [found[place] for place in places]
        held = tuple(rule for place, rule in enumerate(formula.rules) if place not in places)
        offset = self.rows.scores(replace(formula, rules=held).with_starts([0.0] * len(self.shares)))
        shares = np.append(0, ridge_shares(shapes, picked))
        most_and_least = dict.fromkeys((shrinkings[0], shrinkings[-1]))
        for shrinking in most_and_least if shares.any() else UNSHRUNK:
            point, rules = self.best(activities, offset, shrinking * shares), list(formula.rules)
            start = point[:, 0].copy()
            for place, activity, effects in zip(places, activities, point.T[1:], strict=True):
                rules[place] = _rounded(rules[place], effects / activity.span, activity.span)
                start -= rules[place].effects * activity.mean
            starts = np.rint(ODDS.amount(1) * (start - self.shares @ start)) + 0.0
            yield replace(formula, rules=tuple(rules)).with_starts(starts.tolist()), None

    def best(self, activities: Sequence[Activity], offset: Floats, picked: Floats) -> Floats:
        """The centred point at which the deviance and the ridge are least, by Newton's method."""
        keys, none = (None, *activities), np.zeros(len(self.shares))
        point = np.array([self._latest.get(key, self._flat if key is None else none) for key in keys]).T
        near = expansion(self.rows, activities, offset, point)
        for _ in range(_MOST_STEPS):
            ridges = self.ridges(picked, near.loss)
            descent = near.descent - ridges * point
            move = np.linalg.solve(with_ridges(near.curvature, ridges), descent.ravel()).reshape(point.shape)
            if (longest := float(np.abs(move).max())) <= _CLOSE:
                point = point + move
                break
            move *= min(1.0, _LONGEST_STEP / longest)
            ceiling = near.loss + float((ridges * point**2).sum())
            while True:
                near = expansion(self.rows, activities, offset, point + move)
                if near.loss + (ridges * (point + move) ** 2).sum() <= ceiling or np.abs(move).max() < _CLOSE:
                    break
                move /= 2
            point = point + move
        self._latest = dict(zip(keys, point.T, strict=True))
        return np.asarray(point - self.shares @ point)

    def ridges(self, picked: Floats, loss: float) -> Floats:
        for_picking = _ROW_INFORMATION * ridge_rows(len(picked) - 1, loss / (self._flat_loss or 1))
        return np.asarray(self.row_weight * (_FINITE + for_picking * picked))

    def to_digits(self, formula: Formula, digits: int) -> Formula:
        def short(rule: Rule) -> Rule:
            amounts = [round_significant(amount, digits) for amount in rule.by_answer]
            return rule.with_amounts(amounts, rule.place) if rule.is_free else rule

        return replace(formula, rules=tuple(map(short, formula.rules)))

    def measured(self, formula: Formula, exact_loss: float | None = None) -> Fitted:
        misses = self.rows.misses(formula)
        return Fitted(formula, self.rows.mean(misses.losses), misses.mse)

    def obeys(self, formula: Formula) -> bool:
        return True


def _rounded(rule: Rule, effects: Floats, span: float) -> Rule:
    """Whole points, unless a slope's unit is too small for them."""
    places = 0 if rule.shape.is_step else max(0, math.ceil(math.log10(span / 2 / _FINE) - 0.3))
    return rule.with_amounts([round(ODDS.amount(effect), places) + 0.0 for effect in effects.tolist()], rule.place)
