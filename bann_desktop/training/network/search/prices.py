"""What a rule must earn, in residual variances: the cost of reading it, and of having picked it from so many."""

import math
from functools import lru_cache
from typing import assert_never

from bann_desktop.model.conditions import AllOf, Always, Between, Blank, Condition, OneOf, Threshold, WeightedSum
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import significant_digits
from bann_desktop.training.network.inputs import Levelled
from bann_desktop.training.network.sample import NetworkSample

EXTRA_TEST = 9.0
_EXTRA_TERM = 4.0  # Less, since a sum also pays for the digits of its weights.
_LEVEL_TERM = 8.0  # On top of that: `x + 12 * (smoker is "yes") > 40` is hard to say aloud.
_EXTRA_LEVEL = 1.0  # Times the logarithm of the number of levels to pick from.
_DIGIT = 1.0


def price(condition: Condition, sample: NetworkSample) -> float:
    match condition:
        case Threshold() | Between():
            return _DIGIT * sum(map(_date_digits if condition.is_date else _digits, condition.cuts))
        case AllOf() | Always():
            return sum([price(test, sample) for test in condition.tests]) + EXTRA_TEST * (len(condition.tests) - 1)
        case WeightedSum(terms):
            # The leading weight of 1 is never written, so its digit is free.
            digits = _digits(condition.value) + sum(_digits(term.weight) for term in terms) - 1
            levels = sum(term.level is not None for term in terms)
            return _DIGIT * digits + _LEVEL_TERM * levels + _EXTRA_TERM * (len(terms) - 1)
        case OneOf(column, listed, negated, part):
            source = sample.levelled.get((column, part))
            return _DIGIT * (2 if negated else 1) + (extra_level(source) * (len(listed) - 1) if source else 0)
        case Blank():
            return _DIGIT
        case _:
            assert_never(condition)


def extra_level(source: Levelled) -> float:
    return _EXTRA_LEVEL * math.log(len(source.levels) + 1)


def _date_digits(seconds: float) -> float:
    """A date is as hard to read as two digits, and a time of day as one more."""
    return 3 if seconds % DAY else 2


@lru_cache(maxsize=4096)
def _digits(number: float) -> float:
    """Digits past the third count extra. A column far from zero needs many, so the count stops at seven."""
    digits = min(7, significant_digits(number))
    return digits + 1.5 * max(0, digits - 3)
