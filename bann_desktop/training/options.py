"""What the user may choose about training. Every choice has a default."""

from dataclasses import dataclass
from enum import StrEnum

from bann_desktop.model.conditions import MOST_PARTS
from bann_desktop.model.formula import MOST_RULES
from bann_desktop.support.errors import UserError

LARGEST_SEED = 2**32 - 1


class Method(StrEnum):
    SEARCH = "search"
    PAPER = "paper"


class RuleKind(StrEnum):
    THRESHOLD = "threshold"
    SUM = "sum"
    CATEGORIES = "categories"
    BLANK = "blank"
    AND = "and"  # Strictly a second layer; leave it out for a one-layer network.


@dataclass(frozen=True)
class Options:
    method: Method = Method.SEARCH
    max_columns: int = 2  # In one rule.
    kinds: frozenset[RuleKind] = frozenset(RuleKind)
    max_rules: int = 20
    max_formula_columns: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.max_columns <= MOST_PARTS:
            raise UserError("A rule can read 1, 2 or 3 columns.")
        if not 0 <= self.max_rules <= MOST_RULES:
            raise UserError(f"The number of rules must be from 0 to {MOST_RULES}.")
        if self.max_formula_columns is not None and self.max_formula_columns < 1:
            raise UserError("The formula needs at least one column.")
        if not 0 <= self.seed <= LARGEST_SEED:
            raise UserError(f"The seed must be from 0 to {LARGEST_SEED:,}.")
        if not self.kinds - {RuleKind.AND}:
            raise UserError('Allow at least one kind of rule besides "and".')
