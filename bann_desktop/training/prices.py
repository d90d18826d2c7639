"""What a rule must earn, in residual variances, beyond the plainest rule: the cost of reading it and of having chosen it."""

from functools import lru_cache

from bann_desktop.model.conditions import AllOf, Condition, OneOf, Threshold, WeightedSum
from bann_desktop.model.dates import DAY

EXTRA_TEST = 7.0
EXTRA_TERM = 7.0
EXTRA_LEVEL = 1.5
DIGIT = 0.3


def price(condition: Condition) -> float:
    if isinstance(condition, Threshold):
        return DIGIT * (2 + bool(condition.value % DAY) if condition.is_date else _digits(condition.value))
    if isinstance(condition, AllOf):
        return sum(map(price, condition.tests)) + EXTRA_TEST * (len(condition.tests) - 1)
    if isinstance(condition, WeightedSum):
        digits = _digits(condition.value) + sum([_digits(term.weight) for term in condition.terms]) - 1
        return DIGIT * digits + EXTRA_TERM * (len(condition.terms) - 1)
    if isinstance(condition, OneOf):
        return DIGIT * (1 + condition.negated) + EXTRA_LEVEL * (len(condition.levels) - 1)
    return DIGIT


@lru_cache(maxsize=4096)
def _digits(number: float) -> int:
    return max(1, len(repr(abs(number)).partition("e")[0].replace(".", "").strip("0")))
