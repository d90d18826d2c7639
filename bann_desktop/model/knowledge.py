"""What the user knows of the columns, and what that asks of the amounts so that no possible row moves the wrong way.

A *move* is one step up a limited column: across a cut, along a stretch between two cuts, or to the next level. Each
rule's activity changes by some number in a move, so the move goes the right way if the sum of those numbers times the
rules' effects is not negative. Those numbers, one for each rule, are a *requirement*.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

import numpy as np

from bann_desktop.model.calculated import Calculation, Constant, Definition, Expression, Operation, Reference
from bann_desktop.model.conditions import OneOf, Term, Test, Threshold, WeightedSum, sum_of_terms
from bann_desktop.model.dates import Part
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import RulePart, Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table, fold, unused_name
from bann_desktop.support.arrays import Bools, Floats

Ways = frozenset[int]  # How one value can move as another rises: up (1), down (-1), both or neither.

_UP, _DOWN = frozenset({1}), frozenset({-1})
_EITHER = _UP | _DOWN
# These never fall as an argument rises.
_RISING = {Operation.ADD, Operation.LN, Operation.LOG10, Operation.MIN, Operation.MAX, Operation.YEAR}

_FAR = 1e6  # This many times past the last cut, a slope that never stops outweighs everything else.
_MOST_CASES = 256  # If the other columns can combine in more ways than this in a move, each rule must obey by itself.
_ROUNDING_NOISE = 1e-12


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

    def with_direction(self, names: Sequence[str], direction: Direction | None) -> "Knowledge":
        others = {name: known for name, known in self.directions.items() if name not in names}
        return replace(self, directions=others | dict.fromkeys(names, direction) if direction else others)

    def with_order(self, name: str, levels: Sequence[str]) -> "Knowledge":
        """No levels is no order, and then no direction either."""
        others = {other: order for other, order in self.orders.items() if other != name}
        if levels:
            return replace(self, orders={**others, name: tuple(levels)})
        return replace(self.with_direction([name], None), orders=others)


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


@dataclass(frozen=True)
class Breach:
    """A limit that a formula breaks, and the places in its list of the rules that pull the wrong way."""

    column: str
    direction: Direction
    rules: tuple[int, ...]


def broken_limits(formula: Formula, knowledge: Knowledge) -> tuple[Breach, ...]:
    places = np.array([place for place, rule in enumerate(formula.rules) if rule.enabled], dtype=np.intp)
    shapes = [rule.shape for rule in formula.active_rules]
    effects = np.array([rule.effect for rule in formula.active_rules])
    knowledge, breaches = knowledge.through(formula.definitions), []
    for column, direction in knowledge.directions.items():
        asked = _requirements_of(column, shapes, knowledge)
        failed = asked[unmet(asked, effects)]
        pulls_wrong_way = (failed * effects < 0).any(axis=0)
        if pulls_wrong_way.any():
            breaches.append(Breach(column, direction, tuple(places[pulls_wrong_way].tolist())))
    return tuple(breaches)


def limits_kept(formula: Formula, knowledge: Knowledge) -> Knowledge:
    """The knowledge without the directions that this formula breaks."""
    broken = {breach.column for breach in broken_limits(formula, knowledge)}
    kept = {column: direction for column, direction in knowledge.directions.items() if column not in broken}
    return replace(knowledge, directions=kept)


def requirements(shapes: Sequence[Shape], knowledge: Knowledge) -> Floats:
    """[requirement, shape]: every limit holds if `requirements @ effects` has no negative entry."""
    none = np.empty((0, len(shapes)))
    return np.concatenate([none, *(_requirements_of(column, shapes, knowledge) for column in knowledge.directions)])


def unmet(asked: Floats, effects: Floats) -> Bools:
    """Which of the requirements `asked` these effects fail, by more than rounding."""
    return np.asarray(asked @ effects < -_ROUNDING_NOISE * (np.abs(asked) @ np.abs(effects)))


def allowed_sign(shape: Shape, knowledge: Knowledge) -> int | None:
    """The sign of effect with which a rule obeys by itself; 0 if either will do, and None if neither.

    Training names an ordered category's levels only as a run of neighbours, so any other list gets None too.
    """
    if not all(_keeps_order(part, knowledge) for part in shape.parts):
        return None
    signs = set()
    for limited in knowledge.directions:
        for column, direction in knowledge.bound_by(limited):
            if column in shape.columns:
                ways = _ways_it_moves(shape, column, knowledge.orders.get(column, ()))
                signs |= {way * direction for way in ways if way}
    return None if len(signs) > 1 else int(sum(signs))


def _ways_it_moves(shape: Shape, column: str, order: Sequence[str]) -> set[float]:
    """The signs of the changes in activity as the column rises. Training asks this of thousands of shapes."""
    part, *others = (part for part in shape.parts if part.column == column)
    is_never_negative = shape.lookup is None and (shape.slope is None or shape.slope.origin is not None)
    if not others and is_never_negative and isinstance(part, Threshold | Slope):
        rises = part.rises if isinstance(part, Slope) else part.above
        return {1 if rises else -1}
    if (signs := _signs_at_no_fixed_cut(shape, column, order)) is not None:
        return signs
    return {float(np.sign(change[0])) for change in _changes([shape], column, order)}


def _keeps_order(part: RulePart, knowledge: Knowledge) -> bool:
    test = part.test if isinstance(part, Term) else part
    if not isinstance(test, OneOf) or test.column not in knowledge.orders:
        return True
    named = set(map(fold, test.levels))
    listed = [fold(level) in named for level in knowledge.orders[test.column]]
    edges = sum(one != following for one, following in pairwise(listed))
    return edges <= 2  # A run of neighbours begins once and ends once.


def _requirements_of(limited: str, shapes: Sequence[Shape], knowledge: Knowledge) -> Floats:
    bound = knowledge.bound_by(limited)
    return np.concatenate([way * _to_rise(column, shapes, knowledge.orders.get(column, ())) for column, way in bound])


def _to_rise(column: str, shapes: Sequence[Shape], order: Sequence[str]) -> Floats:
    """The requirements for the score never to fall as this column rises."""
    readers = [place for place, shape in enumerate(shapes) if column in shape.columns]
    alone = np.eye(len(shapes))  # Row i is a change in the activity of shape i alone.
    changes: list[Floats] = []
    with_cuts = []  # These shapes change at known places, so one can make up for another.
    for place in readers:
        signs = _signs_at_no_fixed_cut(shapes[place], column, order)
        if signs is None:
            with_cuts.append(place)
        else:
            changes += [sign * alone[place] for sign in signs]
    if with_cuts:
        together = _changes([shapes[place] for place in with_cuts], column, order)
        changes += [change @ alone[with_cuts] for change in together]
    asked = np.array([change / np.abs(change).max() for change in changes if change.any()])
    return np.unique(asked.reshape(len(asked), len(shapes)), axis=0)


def _signs_at_no_fixed_cut(shape: Shape, column: str, order: Sequence[str]) -> set[float] | None:
    """The ways in which a weighted sum, or a test of a date's part, can flip as the column rises; None for others.

    No other rule can be relied on to make up for those, since they flip in many places. Nor can one for doublings,
    whose steepness changes all the way.
    """
    condition = shape.condition
    parts = [part for part in condition.parts if part.column == column]
    if any(isinstance(part, OneOf | Term) and part.part for part in parts):
        return {1, -1}
    if shape.slope and shape.slope.doubles and shape.slope.column == column and not (parts or shape.lookup):
        return {1}
    if not isinstance(condition, WeightedSum):
        return None
    terms = [term for term in condition.terms if term.column == column]
    if terms[0].level is None:
        total = sum(term.weight for term in terms)
        return {float(np.sign(total if condition.above else -total))}
    totals = sum_of_terms(terms, Table.of(Column.of_texts(column, order)))
    return set(np.sign(np.diff(totals) * (1 if condition.above else -1)).tolist())


def _changes(shapes: Sequence[Shape], column: str, order: Sequence[str]) -> Iterator[Floats]:
    """How the shapes' activities change in each move, in each case of their other columns."""
    # An activity is a product with a factor for each column. In a move, only this column's factor changes.
    own_factors = _factors(_parts_by_subject(shapes)[column, None], len(shapes), order)
    for change in np.diff(own_factors, axis=0):
        moving = np.flatnonzero(change).tolist()
        cases = change[None, moving]  # [case, moving shape]
        for (name, _), parts in _parts_by_subject([shapes[place] for place in moving]).items():
            if name != column:
                factors = np.unique(_factors(parts, len(moving), None), axis=0)
                cases = np.unique((cases[:, None] * factors).reshape(-1, len(moving)), axis=0)
            if len(cases) > _MOST_CASES:
                cases = np.concatenate([np.diag(cases.min(axis=0)), np.diag(cases.max(axis=0))])
        yield from cases @ np.eye(len(shapes))[moving]  # This puts in zeros for the shapes that do not move.


_Parts = list[tuple[int, Slope | Test | Lookup]]  # Each part comes with the place of its shape.


def _parts_by_subject(shapes: Sequence[Shape]) -> dict[tuple[str, Part | None], _Parts]:
    """A date's month, weekday and hour count as columns of their own."""
    found: dict[tuple[str, Part | None], _Parts] = defaultdict(list)
    for place, shape in enumerate(shapes):
        for part in shape.parts:
            if isinstance(part, OneOf):
                found[part.column, part.part].append((place, replace(part, part=None)))
            elif not isinstance(part, Term):
                found[part.column, None].append((place, part))
    return found


def _factors(parts: _Parts, count: int, order: Sequence[str] | None) -> Floats:
    """[value, shape]: what one column contributes to each activity, at each of its telling values from low to high.

    With no `order` the values are all that a row can have, so they include a blank and a level that no rule names.
    """
    tested, travelled = _telling_values([part for _, part in parts], order)
    factors = np.ones((len(tested), count))
    for place, part in parts:
        if isinstance(part, Slope):
            factors[:, place] *= part.distance_at(travelled)
        else:
            factors[:, place] *= (part.effects if isinstance(part, Lookup) else part.holds)(Table.of(tested))
    return factors


def _telling_values(parts: Sequence[Slope | Test | Lookup], order: Sequence[str] | None) -> tuple[Column, Floats]:
    """The values for tests and for slopes. Tests see just below, at and just above each cut; slopes see the cut."""
    name, kind = parts[0].column, next((part.needs for part in parts if part.needs), Kind.NUMBER)
    if kind is Kind.CATEGORY:
        named = [level for part in parts if isinstance(part, OneOf | Lookup) for level in part.levels]
        levels = [*named, unused_name("other", named), None] if order is None else order
        return Column.of_texts(name, levels), np.zeros(len(levels))
    cuts = np.unique([cut for part in parts for cut in part.cuts] or [0.0])
    strides = [part.stride for part in parts if isinstance(part, Slope)]
    far = _FAR * max(1.0, *strides, float(np.abs(cuts).max()))
    around = np.column_stack([np.nextafter(cuts, -np.inf), cuts, np.nextafter(cuts, np.inf)]).ravel()
    blank = [np.nan] if order is None else []
    tested, travelled = (np.concatenate([[-far], middle, [far], blank]) for middle in (around, cuts.repeat(3)))
    return Column(name, kind, tested), travelled
