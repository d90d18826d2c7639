"""What the user knows of the columns before any training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from bann_desktop.model.calculated.definitions import Definition
from bann_desktop.model.calculated.expressions import Calculation, Constant, Expression, Operation, Reference

Ways = frozenset[int]  # How one value can move as another rises: up (1), down (-1), both or neither.

_UP, _DOWN = frozenset({1}), frozenset({-1})
_EITHER = _UP | _DOWN
# These never fall as an argument rises.
_RISING = {Operation.ADD, Operation.LN, Operation.LOG10, Operation.MIN, Operation.MAX, Operation.YEAR}


class Direction(IntEnum):
    """How the prediction may move as a column rises. The values are those of scikit-learn's `monotonic_cst`."""

    UP = 1
    DOWN = -1


@dataclass(frozen=True)
class Knowledge:
    """A category can have a direction only if it has an order. Blanks, and levels outside the order, have no place."""

    directions: Mapping[str, Direction] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # A category's levels, the lowest first.
    # For each limited column, the calculated columns that read it and how they move with it.
    followers: Mapping[str, Mapping[str, Ways]] = field(default_factory=dict)

    def through(self, definitions: Sequence[Definition]) -> "Knowledge":
        """With `followers` filled in. A direction also binds the rules on calculated columns, or they could undo it."""
        followers = {}
        for column in self.directions:
            ways = {column: _UP, **self.followers.get(column, {})}
            for definition in definitions:
                if definition.name != column:
                    ways[definition.name] = _ways(definition.expression, ways)
            followers[column] = {name: found for name, found in ways.items() if found and name != column}
        return replace(self, followers={column: found for column, found in followers.items() if found})

    def bound_by(self, column: str) -> list[tuple[str, int]]:
        """The columns whose rules must go one way for this column's direction to hold, each with that way."""
        moving = {column: _UP, **self.followers.get(column, {})}
        return [(name, way * self.directions[column]) for name, ways in moving.items() for way in ways]


NOTHING_KNOWN = Knowledge()


def _ways(expression: Expression, columns: Mapping[str, Ways]) -> Ways:
    """How an expression moves, given how its columns do."""
    if isinstance(expression, Constant):
        return frozenset()
    if isinstance(expression, Reference):
        return columns.get(expression.column, frozenset())
    moves = (_ways(argument, columns) for argument in expression.arguments)
    return frozenset().union(*map(_times, moves, _responses(expression)))


def _responses(calculation: Calculation) -> list[Ways]:
    """How a calculation moves as each of its arguments rises."""
    operation, arguments = calculation.operation, calculation.arguments
    if operation in _RISING:
        return [_UP] * len(arguments)
    if operation in (Operation.SUBTRACT, Operation.DAYS):
        return [_UP, _DOWN]
    if operation is Operation.NEGATE:
        return [_DOWN]
    if operation is Operation.MULTIPLY:
        return [_signs(arguments[1]), _signs(arguments[0])]
    if operation is Operation.DIVIDE:
        passes_zero = _signs(arguments[1]) == _EITHER
        return [_signs(arguments[1]), _EITHER if passes_zero else _times(_DOWN, _signs(arguments[0]))]
    return [_EITHER] * len(arguments)


def _signs(expression: Expression) -> Ways:
    """The signs that an expression can have. A column's values are taken to be positive."""
    if not isinstance(expression, Calculation):
        return _DOWN if isinstance(expression, Constant) and expression.value < 0 else _UP
    signs = [_signs(argument) for argument in expression.arguments]
    if expression.operation in (Operation.MULTIPLY, Operation.DIVIDE):
        return _times(*signs)
    if expression.operation in (Operation.ADD, Operation.MIN, Operation.MAX):
        return frozenset().union(*signs)
    return _EITHER


def _times(one: Ways, other: Ways) -> Ways:
    """Every sign that the product of two values with these signs can have."""
    return frozenset(first * second for first in one for second in other)
