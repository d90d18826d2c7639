"""The model: prediction = start + the amounts of the rules that hold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.model.conditions import Condition, kind_needed, parts_of, require_finite
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.errors import UserError

MOST_RULES = 200
_EXACT_DIGITS = 14  # A sum of doubles is right to about this many digits.


@dataclass(frozen=True)
class Rule:
    """Add `amount` where `condition` holds. Refitting spares a locked rule; one switched off adds nothing."""

    condition: Condition
    amount: float
    name: str = ""
    locked: bool = False
    enabled: bool = True

    def __post_init__(self) -> None:
        require_finite(self.amount)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.condition.columns

    def holds(self, table: Table) -> Bools:
        return self.condition.holds(table)

    def __str__(self) -> str:
        from bann_desktop.model.text.printing import rule_text  # Printing needs these classes first.

        return rule_text(self)


@dataclass(frozen=True)
class Formula:
    """`positive` is the level of a yes/no target that counts as 1."""

    target: str
    start: float
    rules: tuple[Rule, ...] = ()
    positive: str | None = None

    def __post_init__(self) -> None:
        require_finite(self.start)
        if len(self.rules) > MOST_RULES:
            raise UserError(f"A formula can have at most {MOST_RULES} rules.")

    @property
    def active_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled)

    @property
    def numbered_rules(self) -> tuple[tuple[int, Rule], ...]:
        """The active rules, each with its number in the whole list, from 1."""
        return tuple((number, rule) for number, rule in enumerate(self.rules, 1) if rule.enabled)

    @property
    def places(self) -> int:
        """How many decimal places a prediction has."""
        return max(map(decimal_places, [self.start, *(rule.amount for rule in self.active_rules)]))

    @property
    def sound_places(self) -> int:
        """How many of them a sum of doubles gets right."""
        size = abs(self.start) + sum(abs(rule.amount) for rule in self.active_rules)
        return _EXACT_DIGITS - (len(str(int(size))) if size >= 1 else 0)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a prediction needs, in order of first use."""
        return _columns_of(self.active_rules)

    @property
    def all_columns(self) -> tuple[str, ...]:
        """Those, and the columns of rules that are switched off."""
        return _columns_of(self.rules)

    def kinds(self) -> dict[str, Kind]:
        """The kind that the active rules need of each column, where they need one."""
        pieces = [piece for rule in self.active_rules for piece in parts_of(rule.condition)]
        return {piece.column: kind for piece in pieces if (kind := kind_needed(piece))}

    def predict(self, table: Table) -> Floats:
        return self.total((rule.holds(table) for rule in self.active_rules), table.rows)

    def total(self, held: Iterable[Bools], rows: int) -> Floats:
        """The predictions, given where each active rule holds."""
        total = np.full(rows, float(self.start))
        for rule, holds in zip(self.active_rules, held, strict=True):
            total += rule.amount * holds
        # A calculator makes 0.1 + 0.2 exactly 0.3, and so must we.
        if (places := self.places) <= self.sound_places:
            total = total.round(places) + 0.0  # Adding zero turns -0 into 0.
        return total

    def with_rule(self, index: int, rule: Rule) -> "Formula":
        return replace(self, rules=(*self.rules[:index], rule, *self.rules[index + 1 :]))

    def without_rule(self, index: int) -> "Formula":
        return replace(self, rules=self.rules[:index] + self.rules[index + 1 :])

    def plus_rule(self, rule: Rule) -> "Formula":
        return replace(self, rules=(*self.rules, rule))

    def __str__(self) -> str:
        from bann_desktop.model.text.printing import formula_text  # Printing needs these classes first.

        return formula_text(self)


def _columns_of(rules: Iterable[Rule]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for rule in rules for name in rule.columns))
