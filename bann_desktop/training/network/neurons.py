"""The network's rules: what each must earn for being hard to read, and one standard wording for each.

With that wording, the same rule is never met in two forms.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import assert_never

import numpy as np

from bann_desktop.model.conditions import (
    AllOf,
    Always,
    Between,
    Blank,
    Condition,
    OneOf,
    Term,
    Test,
    Threshold,
    WeightedSum,
    all_of,
)
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant, significant_digits
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.table import fold
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.objective import ridge_rows
from bann_desktop.training.network.sorted_columns import MOST_LISTED, Inputs, Levelled, Ordered
from bann_desktop.training.options import Method
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.pool import MOST_ROWS_ABOVE, NEAR_DUPLICATE, NO_WORDS, YES_WORDS, Catalogue
from bann_desktop.training.search.sample import MOST_ROWS, Singles, WorkingProblem

_UNIT_SHARE = 0.00025  # A penalty is counted in residual variances, or in this share of the remaining error if more.
EXTRA_TEST = 9.0
_EXTRA_TERM = 4.0  # Less, since a sum also pays for the digits of its weights.
_LEVEL_TERM = 8.0  # On top of that: `x + 12 * (smoker is "yes") > 40` is hard to say aloud.
_EXTRA_LEVEL = 1.0  # Times the logarithm of the number of levels to pick from.
_DIGIT = 1.0
_LONG_DIGIT = 1.5  # On top of that, for each digit past the third.
_NEGATION = 1.0

_VERY_LONG, _LARGER_SAMPLE = 100_000, 12_288  # From so many rows, a larger sample adds little to the time.
_STEADYING = 2  # Times the fitter's ridge. Shrinking steadies the choice of rules more than it helps their amounts.
_TINY_WEIGHT = 0.005  # Rather than `a + 0.0001 * b`, write `b + 10000 * a`.


class NetworkCatalogue(Catalogue):
    unit_share, most_correlation = _UNIT_SHARE, NEAR_DUPLICATE

    def __init__(self, problem: Problem, start: Sequence[Rule] = ()) -> None:
        super().__init__(problem, start, MOST_ROWS if len(problem.fit) < _VERY_LONG else _LARGER_SAMPLE)
        # Each side of a rule needs half a percent of the rows, from 10 to 30, but never more than a fifth of them.
        rows = self.sample.rows
        fewest = min(rows // 5, int(np.clip(rows // 200, 10, 30)))
        self.fewest_rows = max(1, min(fewest, problem.target.kind.enough_for_a_rule(self.sample.actual)))
        self.inputs = Inputs(self.sample, self.usable, self.fewest_rows)

    def complexity(self, shape: Shape, activity: Singles) -> float:
        return _complexity(shape.condition, self.inputs)

    def ridges(self, working: WorkingProblem, rules: int, variances: Floats) -> float:
        if self.problem.options.method is Method.PAPER:
            return 0.0
        return _STEADYING * ridge_rows(rules, working.unexplained)

    def can_replace(self, shape: Shape) -> bool:
        """A slope that the user wrote stays in the formula, and the steps are chosen around it."""
        return shape.is_step


def _complexity(condition: Condition, inputs: Inputs) -> float:
    match condition:
        case Threshold() | Between():
            # A date is as hard to read as two digits, and a time of day as one more.
            return _DIGIT * sum(2 + bool(cut % DAY) if condition.is_date else _digits(cut) for cut in condition.cuts)
        case AllOf() | Always():
            tests = condition.tests
            return sum(_complexity(test, inputs) for test in tests) + EXTRA_TEST * (len(tests) - 1)
        case WeightedSum(terms):
            # The leading weight of 1 is never written, so its digit is free.
            digits = _digits(condition.value) + sum(_digits(term.weight) for term in terms) - 1
            levels = sum(term.level is not None for term in terms)
            return _DIGIT * digits + _LEVEL_TERM * levels + _EXTRA_TERM * (len(terms) - 1)
        case OneOf(column, listed, negated, part):
            source = inputs.levelled.get((column, part))
            return _DIGIT + _NEGATION * negated + (extra_level(source) * (len(listed) - 1) if source else 0)
        case Blank():
            return _DIGIT
        case _:
            assert_never(condition)


def extra_level(source: Levelled) -> float:
    return _EXTRA_LEVEL * math.log(len(source.levels) + 1)


@lru_cache(maxsize=4096)
def _digits(number: float) -> float:
    """A column far from zero needs many, so the count stops at seven."""
    digits = min(7, significant_digits(number))
    return digits + _LONG_DIGIT * max(0, digits - 3)


def threshold(source: Ordered, above: bool, value: float) -> Test:
    return Threshold(source.name, above, value, source.is_date)


def one_of(source: Levelled, positions: Iterable[int], negated: bool) -> Test | None:
    """A test of these positions in the levels, in its shorter wording; None if it names none, or too many."""
    listed = set(positions)
    others = len(source.levels) - len(listed)
    if not source.has_rare and (others < len(listed) or (negated and others == len(listed))):
        listed, negated = set(range(len(source.levels))) - listed, not negated
    if not 0 < len(listed) <= MOST_LISTED:
        return None
    return OneOf(source.name, tuple(source.levels[position] for position in sorted(listed)), negated, source.part)


def cuts_of_order(column: str, order: Sequence[str]) -> list[Test]:
    """An ordered category cut between each two neighbours, naming the side with fewer levels."""
    sides = (order[:cut] if 2 * cut < len(order) else order[cut:] for cut in range(1, len(order)))
    return [OneOf(column, tuple(side)) for side in sides]


def joined(tests: Iterable[Test]) -> Condition:
    """Tests joined by `and`: categories first, and a range from its lower end."""
    return all_of(*sorted(tests, key=_place))


def _place(test: Test) -> tuple[bool, str, bool]:
    return (True, test.column, not test.above) if isinstance(test, Threshold) else (False, test.column, False)


def lists_twice(tests: Sequence[Test]) -> bool:
    """Whether two of them list levels of one category, which one list says better."""
    listed = [(test.column, test.part) for test in tests if isinstance(test, OneOf)]
    return len(set(listed)) < len(listed)


def scaled_terms(inputs: Inputs, terms: Sequence[Term], digits: int) -> tuple[tuple[Term, ...], bool]:
    """The direction in short weights, led by its strongest column at a weight of 1; and whether it turned round."""

    def claim_to_lead(term: Term) -> float:
        """How far it moves the sum. A level, or a column with only two values, reads badly in front."""
        if term.level is not None:
            return -1
        source = inputs.ordered[term.column]
        return abs(term.weight) * source.spread if len(source.ranked.ends) > 1 else 0

    first, *rest = sorted(terms, key=claim_to_lead, reverse=True)
    if rest and claim_to_lead(rest[0]) > 0 and abs(rest[0].weight) < _TINY_WEIGHT * abs(first.weight):
        first, rest[0] = rest[0], first
    scaled = (replace(term, weight=round_significant(term.weight / first.weight, digits)) for term in (first, *rest))
    return tuple(scaled), math.copysign(1, first.weight) < 0


def easier_side(inputs: Inputs, condition: Condition, has_blanks: Callable[[str], bool]) -> Condition:
    """The condition or its opposite, whichever reads better. A blank fails both, so then they are different rules."""
    match condition:
        case Blank(column):
            return Blank(column)
        case Threshold() | WeightedSum():
            share = float(inputs.sample.holds(condition).mean())
            share_above = share if condition.above else 1 - share
            easier: Condition = replace(condition, above=share_above <= MOST_ROWS_ABOVE)
        case OneOf():
            easier = _easier_list(inputs, condition)
        case AllOf() | Always() | Between():
            return condition
        case _:
            assert_never(condition)
    # In a sum, a level's blank counts as 0 and fails nothing.
    failing = [part.column for part in condition.parts if not (isinstance(part, Term) and part.level)]
    return condition if easier == condition or any(map(has_blanks, failing)) else easier


def _easier_list(inputs: Inputs, test: OneOf) -> OneOf:
    """No negation; and of two equally long lists, the one that says yes, or else the rarer."""
    if test.negated:
        return replace(test, negated=False)
    if (source := inputs.levelled.get((test.column, test.part))) is None:
        return test  # Only a user lists hours.
    others = tuple(level for level in source.levels if level not in test.levels)
    if source.has_unlisted or len(others) != len(test.levels) or fold(test.levels[0]) in YES_WORDS:
        return test
    other_says_yes = fold(others[0]) in YES_WORDS or fold(test.levels[0]) in NO_WORDS
    other_is_rarer = inputs.sample.holds(test).mean() > 0.5 and fold(others[0]) not in NO_WORDS
    return replace(test, levels=others) if other_says_yes or other_is_rarer else test
