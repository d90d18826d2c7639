"""What the user may choose about training. Every choice has a default."""

from dataclasses import dataclass
from enum import StrEnum

from bann_desktop.model.conditions import MOST_PARTS, RuleKind
from bann_desktop.model.rules import MOST_RULES
from bann_desktop.support.errors import UserError

LARGEST_SEED = 2**32 - 1


class Method(StrEnum):
    SEARCH = "search"
    PAPER = "paper"


class Style(StrEnum):
    """Which rules training may use. A user can add any kind by hand in either."""

    PLAIN = "plain"
    NETWORK = "network"

    @property
    def kinds(self) -> frozenset[RuleKind]:
        return frozenset(RuleKind) - {RuleKind.SUM if self is Style.PLAIN else RuleKind.SLOPE}


class ScaleChoice(StrEnum):
    """The name of a scale, or `auto` to let the target decide."""

    AUTO = "auto"
    ADD = "add"
    PERCENT = "percent"
    ODDS = "odds"


@dataclass(frozen=True)
class Options:
    method: Method = Method.SEARCH  # Only the network style has a choice.
    max_columns: int = 2  # In one rule.
    kinds: frozenset[RuleKind] = frozenset(RuleKind)
    max_rules: int = 20
    max_formula_columns: int | None = None
    seed: int = 0
    style: Style = Style.NETWORK
    scale: ScaleChoice | None = None  # None is the style's default.
    favours_recent: bool = True  # In a forecast, older rows count less.

    @property
    def scale_choice(self) -> ScaleChoice:
        return self.scale or (ScaleChoice.AUTO if self.style is Style.PLAIN else ScaleChoice.ADD)

    @property
    def allowed_kinds(self) -> frozenset[RuleKind]:
        return self.kinds & self.style.kinds

    def __post_init__(self) -> None:
        if not 1 <= self.max_columns <= MOST_PARTS:
            raise UserError("A rule can read 1, 2 or 3 columns.")
        if not 0 <= self.max_rules <= MOST_RULES:
            raise UserError(f"The number of rules must be from 0 to {MOST_RULES}.")
        if self.max_formula_columns is not None and self.max_formula_columns < 1:
            raise UserError("The formula needs at least one column.")
        if not 0 <= self.seed <= LARGEST_SEED:
            raise UserError(f"The seed must be from 0 to {LARGEST_SEED:,}.")
        if self.style is Style.PLAIN and self.method is Method.PAPER:
            raise UserError("The paper's method grows a binary network, so it cannot be used in the plain style.")
        if not self.allowed_kinds - {RuleKind.AND}:
            raise UserError('Allow at least one kind of rule besides "and".')
        if self.max_columns == 1 and self.allowed_kinds <= {RuleKind.AND, RuleKind.SUM}:
            raise UserError("A weighted sum reads at least two columns. Allow more columns per rule, or another kind.")
        if self.method is Method.PAPER and self.allowed_kinds <= {RuleKind.AND, RuleKind.BLANK}:
            raise UserError("The paper's method makes thresholds, weighted sums and categories. Allow one of those.")
