"""A rule is one line of a formula: an amount, and what it is multiplied by on each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

import numpy as np

from bann_desktop.model.conditions import (
    ALWAYS,
    MOST_PARTS,
    Blank,
    Condition,
    OneOf,
    RuleKind,
    Term,
    Test,
    WeightedSum,
    all_of,
    require_finite,
)
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.scale import ADD, Scale
from bann_desktop.model.slopes import Slope
from bann_desktop.model.spelling import condition_text, quoted, slope_text
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.errors import UserError

MOST_RULES = 200

RulePart = Slope | Test | Term | Lookup
_Part = TypeVar("_Part", bound=Slope | Test | Term)
StandIns = tuple[tuple[str, float | None], ...]


@dataclass(frozen=True)
class Shape:
    """A rule without its amount: a step, a slope, or a slope under a test. A `lookup` stands in the amount's place."""

    condition: Condition = ALWAYS
    slope: Slope | None = None
    lookup: Lookup | None = None

    def __post_init__(self) -> None:
        if self.is_step:
            if not self.condition.parts:
                raise UserError("A rule needs a test or a slope.")
        elif self.condition.kind is RuleKind.SUM:
            raise UserError('A slope, or "depending on", can go with tests of single columns, but not a weighted sum.')
        elif len(self.columns) > MOST_PARTS or (self.lookup and len(self.condition.parts) == MOST_PARTS):
            raise UserError("A rule can read at most three columns.")

    @property
    def is_step(self) -> bool:
        """Whether a row gets the whole amount or none of it."""
        return self.slope is None and self.lookup is None

    @property
    def kind(self) -> RuleKind:
        return self.condition.kind if self.is_step else RuleKind.SLOPE

    @cached_property
    def parts(self) -> tuple[RulePart, ...]:
        """Each has a `column`, the kind that it `needs` of it, and its `cuts` along it."""
        parts = (self.slope, *self.condition.parts) if self.slope else self.condition.parts
        return (*parts, self.lookup) if self.lookup else parts

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.column for part in self.parts))

    @property
    def pieces(self) -> int:
        """Its length to a reader: the amount and its other numbers, column names and category names."""
        return 1 + self.condition.pieces + sum(part.pieces for part in (self.slope, self.lookup) if part)

    @cached_property
    def stand_ins(self) -> StandIns:
        """For each part that reads numbers, its column and what it takes a blank for."""
        parts = (part for part in self.parts if not isinstance(part, (OneOf, Blank, Lookup)))
        return tuple((part.column, part.stand_in) for part in parts if part.needs is Kind.NUMBER)

    def with_stand_ins(self, values: Mapping[str, float]) -> "Shape":
        wanted = tuple((name, values.get(name)) for name, _ in self.stand_ins)
        return self if wanted == self.stand_ins else _with_stand_ins(self, wanted)

    def unfitted(self, scale: Scale) -> "Shape":
        """With no amounts in its lookup, so that it is the same whatever has been fitted."""
        if self.lookup is None:
            return self
        return replace(self, lookup=Lookup.unfitted(self.lookup.column, self.lookup.levels, scale))

    def activity(self, table: Table) -> Floats:
        """How many times each row gets the amount: once or not at all for a step, and the distance for a slope.

        With a lookup, this times the effect of the row's level, which is all that the rule adds.
        """
        activity = self.times(table)
        return activity * self.lookup.effects(table) if self.lookup else activity

    def times(self, table: Table) -> Floats:
        if self.slope is None:
            return self.condition.holds(table).astype(np.float64)
        distance = self.slope.distance(table)
        return distance * self.condition.holds(table) if self.condition.parts else distance


@lru_cache(10 * MOST_RULES)  # The sizes of a curve, and their folds, share most of their shapes.
def _with_stand_ins(shape: Shape, stand_ins: StandIns) -> Shape:
    def changed(part: _Part) -> _Part:
        reads_numbers = part.needs is Kind.NUMBER
        return replace(cast("Any", part), stand_in=dict(stand_ins)[part.column]) if reads_numbers else part

    if isinstance(shape.condition, WeightedSum):
        return Shape(replace(shape.condition, terms=tuple(map(changed, shape.condition.terms))))
    return Shape(all_of(*map(changed, shape.condition.tests)), shape.slope and changed(shape.slope), shape.lookup)


@dataclass(frozen=True)
class Rule:
    """`amount` is as printed on its `scale`. Refitting spares a locked rule, and one switched off adds nothing.

    A rule with a `lookup` has its amounts there, and its own is always neutral. With several answers, `amount` is for
    the one in view, which has this `place` among them, and the rest have the `others`.
    """

    condition: Condition
    amount: float
    name: str = ""
    locked: bool = False
    enabled: bool = True
    slope: Slope | None = None
    scale: Scale = ADD
    lookup: Lookup | None = None
    others: tuple[float, ...] = ()
    place: int = 0

    def __post_init__(self) -> None:
        self.scale.require_amount(self.amount)
        require_finite(*self.others)
        assert self.lookup is None or (self.lookup.scale, self.amount) == (self.scale, self.scale.neutral)
        _ = self.shape  # Building it checks that the slope and the condition go together.

    @classmethod
    def of(cls, shape: Shape, amount: float, scale: Scale = ADD) -> "Rule":
        return cls(shape.condition, amount, slope=shape.slope, scale=scale, lookup=shape.lookup)

    @classmethod
    def neutral(cls, shape: Shape, scale: Scale) -> "Rule":
        """With the amount that changes nothing."""
        return cls.of(shape, scale.neutral, scale)

    @property
    def is_free(self) -> bool:
        """Whether fitting and training may change it."""
        return self.enabled and not self.locked

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.condition, self.slope, self.lookup)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.shape.columns

    @property
    def effect(self) -> float:
        """What it adds to the score for each unit of activity."""
        return 1.0 if self.lookup else self.scale.effect(self.amount)

    @property
    def amounts(self) -> tuple[float, ...]:
        return self.lookup.amounts if self.lookup else (self.amount,)

    @property
    def by_answer(self) -> tuple[float, ...]:
        """Its amount for each answer, in their order."""
        return (*self.others[: self.place], self.amount, *self.others[self.place :])

    @property
    def effects(self) -> Floats:
        """What it adds to each answer's score for each unit of activity."""
        return np.array([*map(self.scale.effect, self.by_answer)] if self.others else [self.effect])

    def with_amounts(self, by_answer: Sequence[float], place: int) -> "Rule":
        rule = self.with_amount(by_answer[place])
        require_finite(*by_answer)
        others = (*by_answer[:place], *by_answer[place + 1 :])
        return rule._with(others=others, place=place) if others else rule

    def by_level(self) -> tuple["Rule", ...]:
        """Ordinary rules that together do the same: one for each level of its lookup, or else itself."""
        if (lookup := self.lookup) is None or isinstance(condition := self.condition, WeightedSum):
            return (self,)
        conditions = (all_of(OneOf(lookup.column, (level,)), *condition.tests) for level in lookup.levels)
        pairs = zip(conditions, lookup.amounts, strict=True)
        return tuple(replace(self, condition=one, amount=amount, lookup=None) for one, amount in pairs)

    def with_amount(self, amount: float) -> "Rule":
        if self.lookup:
            return self
        self.scale.require_amount(amount)
        return self._with(amount=amount)

    def with_shape(self, shape: Shape) -> "Rule":
        """It keeps its own amount, name and marks."""
        if shape is self.shape:
            return self
        return self._with(shape=shape, condition=shape.condition, slope=shape.slope, lookup=shape.lookup)

    def _with(self, **changes: object) -> "Rule":
        """Much quicker than `replace`, because the shape is shared, and not built and checked again."""
        rule = object.__new__(Rule)
        vars(rule).update(vars(self), **changes)
        return rule

    def activity(self, table: Table) -> Floats:
        return self.shape.activity(table)

    def holds(self, table: Table) -> Bools:
        """The rows that it touches."""
        return self.condition.holds(table) if self.shape.is_step else self.activity(table) != 0

    def adds(self, table: Table) -> Floats:
        """What it adds to each row's score."""
        return self.adds_at(self.activity(table))

    def adds_at(self, activity: Floats | Bools) -> Floats:
        return np.multiply(activity, self.effect, dtype=np.float64)

    def __str__(self) -> str:
        points = f"+ ({', '.join(map(exact_text, self.by_answer))})" if self.others else ""
        words = [str(self.lookup) if self.lookup else points or self.scale.amount_text(self.amount)]
        if self.slope:
            words.append(slope_text(self.slope, "per" if self.lookup else self.scale.product_sign))
        if self.condition.parts:
            words.append(f"if {condition_text(self.condition)}")
        marks = {f"name {quoted(self.name)}": self.name, "locked": self.locked, "off": not self.enabled}
        return "; ".join([" ".join(words), *(mark for mark, applies in marks.items() if applies)])
