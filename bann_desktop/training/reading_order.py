"""Making a formula easy to read without changing what it predicts: which side of a rule to name, and in what order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Threshold, WeightedSum
from bann_desktop.model.lines import Rule
from bann_desktop.model.names import fold
from bann_desktop.training.network.sample import Sample

_MOST_ROWS = 2 / 3  # A comparison reads best as `>`, unless that makes the usual case the exception.
_YES = frozenset({"yes", "y", "true", "1"})
_NO = frozenset({"no", "n", "false", "0"})


def other_side(sample: Sample, condition: Condition) -> Condition | None:
    """The opposite condition, if it is the easier to read. It is a true opposite only where there are no blanks."""
    if isinstance(condition, AllOf):
        return None
    if isinstance(condition, Blank):
        return Blank(condition.column) if condition.negated else None
    share = float(sample.holds(condition).mean())
    if isinstance(condition, Threshold | WeightedSum):
        above = (share if condition.above else 1 - share) <= _MOST_ROWS
        return replace(condition, above=above) if above != condition.above else None
    if condition.negated:
        return replace(condition, negated=False)
    source = sample.levelled[condition.column, condition.part]
    others = tuple(level for level in source.levels if level not in condition.levels)
    if source.has_rare or len(others) != len(condition.levels) or fold(condition.levels[0]) in _YES:
        return None
    plainer = (
        fold(others[0]) in _YES or fold(condition.levels[0]) in _NO or (share > 0.5 and fold(others[0]) not in _NO)
    )
    return OneOf(condition.column, others, part=condition.part) if plainer else None


def reading_order(rules: Sequence[Rule], shares: Sequence[float]) -> list[Rule]:
    """Rules on the same columns together, the weightiest group first; within it, thresholds from low to high."""
    weights: defaultdict[frozenset[str], float] = defaultdict(float)
    for rule, share in zip(rules, shares, strict=True):
        weights[frozenset(rule.columns)] += abs(rule.amount) * share * (1 - share)

    def place(rule: Rule) -> tuple[float, list[str], int, float, float]:
        condition = rule.condition
        value = condition.value if isinstance(condition, Threshold) else 0
        shape = 0 if isinstance(condition, Threshold) else len(condition.parts)
        return -weights[frozenset(rule.columns)], sorted(rule.columns), shape, value, -abs(rule.amount)

    return sorted(rules, key=place)
