"""What a rule must earn, in residual variances: the cost of reading it, and of having picked it from so many."""

import math
from functools import lru_cache

from bann_desktop.model.conditions import AllOf, Condition, OneOf, Threshold, WeightedSum
from bann_desktop.model.dates import DAY
from bann_desktop.training.network.inputs import Levelled
from bann_desktop.training.network.sample import Sample

EXTRA_TEST = 9.0
_EXTRA_TERM = 4.0  # Less, since a sum also pays for the digits of its weights.
_LEVEL_TERM = 8.0  # On top of that: `x + 12 * (smoker is "yes") > 40` is hard to say aloud.
_EXTRA_LEVEL = 1.0  # Times the logarithm of the number of levels to pick from.
_DIGIT = 1.0


def price(condition: Condition, sample: Sample) -> float:
    if isinstance(condition, Threshold):
        return _DIGIT * (2 + bool(condition.value % DAY) if condition.is_date else _digits(condition.value))
    if isinstance(condition, AllOf):
        return sum([price(test, sample) for test in condition.tests]) + EXTRA_TEST * (len(condition.tests) - 1)
    if isinstance(condition, WeightedSum):
        terms = [_DIGIT * _digits(term.weight) + _LEVEL_TERM * (term.level is not None) for term in condition.terms]
        return _DIGIT * (_digits(condition.value) - 1) + sum(terms) + _EXTRA_TERM * (len(terms) - 1)
    if isinstance(condition, OneOf) and (source := sample.levelled.get((condition.column, condition.part))):
        return _DIGIT * (1 + condition.negated) + extra_level(source) * (len(condition.levels) - 1)
    return _DIGIT


def extra_level(source: Levelled) -> float:
    return _EXTRA_LEVEL * math.log(len(source.levels) + 1)


@lru_cache(maxsize=4096)
def _digits(number: float) -> float:
    """Digits past the third count extra. A column far from zero needs many, so the count stops at seven."""
    digits = min(7, len(repr(abs(number)).partition("e")[0].replace(".", "").strip("0")))
    return digits + 1.5 * max(0, digits - 3)
