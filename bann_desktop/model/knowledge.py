"""What the user knows of the columns before any training."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum


class Direction(IntEnum):
    """How the prediction may move as a column rises. The values are those of scikit-learn's `monotonic_cst`."""

    UP = 1
    DOWN = -1


@dataclass(frozen=True)
class Knowledge:
    """A category can have a direction only if it has an order. Blanks, and levels outside the order, have no place."""

    directions: Mapping[str, Direction] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # A category's levels, the lowest first.


NOTHING_KNOWN = Knowledge()
