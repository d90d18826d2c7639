"""The loss near one point as a quadratic, and its lowest point within linear bounds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bann_desktop.support.arrays import Floats

_DAMPING = 1e-10  # This share of each diagonal entry keeps the equations solvable when rules repeat each other.
_SLACK = 1e-11  # A bound is kept if it is broken by less than this share of the worst at first.


class Bounds(NamedTuple):
    """`matrix @ point >= least`."""

    matrix: Floats
    least: Floats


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
    inverse: Floats = np.linalg.inv(system / sizes / sizes[:, None]) / sizes / sizes[:, None]
    return inverse


def nearest_within(free: Floats, inverse: Floats, bounds: Bounds) -> Floats:
    """The lowest point within the bounds, given the lowest of all and the inverse of the curvature.

    Each bound that holds the point back pushes on it, and none can pull. The pushes are found by the active-set method
    of Lawson and Hanson: take up the bound that is broken worst, and let go of any whose push would turn negative.
    """
    shortfalls = bounds.least - bounds.matrix @ free
    if not (shortfalls > 0).any():
        return free
    responses = bounds.matrix @ inverse  # [bound, coordinate]: how the point moves under a push of 1.
    stiffness = np.sqrt(np.maximum(np.einsum("bc,bc->b", responses, bounds.matrix), 1e-300))
    matrix, responses = bounds.matrix / stiffness[:, None], responses / stiffness[:, None]
    shortfalls = shortfalls / stiffness
    pushes = np.zeros(len(shortfalls))
    for _ in range(10 * len(free)):
        left = np.where(pushes > 0, 0, shortfalls - matrix @ (pushes @ responses))
        if left.max() <= _SLACK * shortfalls.max():
            break
        taken = np.append(np.flatnonzero(pushes), left.argmax())
        while len(taken):
            coupling = matrix[taken] @ responses[taken].T + 1e-13 * np.eye(len(taken))
            wanted, present = np.linalg.solve(coupling, shortfalls[taken]), pushes[taken]
            if (wanted > 0).all():
                pushes[taken] = wanted
                break
            reach = np.where(wanted > 0, np.inf, present / np.maximum(present - wanted, 1e-300))
            pushes[taken] = np.maximum(present + reach.min() * (wanted - present), 0)
            pushes[taken[reach.argmin()]] = 0
            taken = taken[pushes[taken] > 0]
    nearest: Floats = free + pushes @ responses
    return nearest
