"""Conditions put together in one standard wording, so that the same rule is never met in two."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import assert_never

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
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.names import fold
from bann_desktop.training.conventions import MOST_ROWS_ABOVE, NO_WORDS, YES_WORDS
from bann_desktop.training.network.inputs import MOST_LISTED, Input, Levelled, Ordered
from bann_desktop.training.network.sample import NetworkSample

_TINY_WEIGHT = 0.005  # Rather than `a + 0.0001 * b`, write `b + 10000 * a`.


def threshold(source: Ordered, above: bool, value: float) -> Test:
    return Threshold(source.name, above, value, source.is_date)


def weighted_sum(terms: Sequence[Term], above: bool, value: float) -> Condition:
    return WeightedSum(tuple(terms), above, value)


def blank(source: Input, negated: bool) -> Test:
    return Blank(source.name, negated)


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


def side_of(test: Test) -> bool | None:
    """Whether a threshold holds above its value; None for any other test."""
    return test.above if isinstance(test, Threshold) else None


def lists_twice(tests: Sequence[Test]) -> bool:
    """Whether two of them list levels of one category, which one list says better."""
    listed = [(test.column, test.part) for test in tests if isinstance(test, OneOf)]
    return len(set(listed)) < len(listed)


def scaled_terms(sample: NetworkSample, terms: Sequence[Term], digits: int) -> tuple[tuple[Term, ...], bool]:
    """The direction in short weights, led by its strongest column at a weight of 1; and whether it turned round."""

    def claim_to_lead(term: Term) -> float:
        """How far it moves the sum. A level, or a column with only two values, reads badly in front."""
        if term.level is not None:
            return -1
        source = sample.ordered[term.column]
        return abs(term.weight) * source.spread if len(source.ranked.ends) > 1 else 0

    first, *rest = sorted(terms, key=claim_to_lead, reverse=True)
    if rest and claim_to_lead(rest[0]) > 0 and abs(rest[0].weight) < _TINY_WEIGHT * abs(first.weight):
        first, rest[0] = rest[0], first
    scaled = (replace(term, weight=round_significant(term.weight / first.weight, digits)) for term in (first, *rest))
    return tuple(scaled), math.copysign(1, first.weight) < 0


def easier_side(sample: NetworkSample, condition: Condition, has_blanks: Callable[[str], bool]) -> Condition:
    """The condition or its opposite, whichever reads better. A blank fails both, so then they are different rules."""
    match condition:
        case Blank(column):
            return Blank(column)
        case Threshold() | WeightedSum():
            share = float(sample.holds(condition).mean())
            share_above = share if condition.above else 1 - share
            easier: Condition = replace(condition, above=share_above <= MOST_ROWS_ABOVE)
        case OneOf():
            easier = _easier_list(sample, condition)
        case AllOf() | Always() | Between():
            return condition
        case _:
            assert_never(condition)
    # In a sum, a level's blank counts as 0 and fails nothing.
    failing = [part.column for part in condition.parts if not (isinstance(part, Term) and part.level)]
    return condition if easier == condition or any(map(has_blanks, failing)) else easier


def _easier_list(sample: NetworkSample, test: OneOf) -> OneOf:
    """No negation; and of two equally long lists, the one that says yes, or else the rarer."""
    if test.negated:
        return replace(test, negated=False)
    source = sample.levelled[test.column, test.part]
    others = tuple(level for level in source.levels if level not in test.levels)
    if source.has_unlisted or len(others) != len(test.levels) or fold(test.levels[0]) in YES_WORDS:
        return test
    other_says_yes = fold(others[0]) in YES_WORDS or fold(test.levels[0]) in NO_WORDS
    other_is_rarer = sample.holds(test).mean() > 0.5 and fold(others[0]) not in NO_WORDS
    return replace(test, levels=others) if other_says_yes or other_is_rarer else test
