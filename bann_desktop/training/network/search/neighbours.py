"""Rules one small change away from a given rule: a moved threshold, a tilted line, a level more or less."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import Condition, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.inputs import Levelled, Ordered
from bann_desktop.training.network.sample import NetworkSample
from bann_desktop.training.network.search.tilts import NearRows
from bann_desktop.training.network.standard_form import joined, one_of, threshold

_FEW_VALUES = 50  # With no more, a step to the next value is worth trying too.
_LEVEL_MOVES = 3


def neighbours(sample: NetworkSample, condition: Condition, inside_gains: Floats) -> Iterator[Condition]:
    """`inside_gains` is how much each row would gain from being inside the rule rather than outside."""
    if isinstance(condition, WeightedSum):
        condition = condition.with_ties_below
        yield from NearRows(sample, condition.terms, condition.above, condition.value, inside_gains).tilted()
        yield from _as_tests(sample, condition)
        return
    tests = condition.tests
    for index, test in enumerate(tests):
        others = tests[:index] + tests[index + 1 :]
        wanted = inside_gains * sample.holds(joined(others)) if others else inside_gains
        nearby: list[Test] = []
        if isinstance(test, Threshold) and test.column in sample.ordered:
            nearby += _nearby_thresholds(sample.ordered[test.column], test, wanted)
        elif isinstance(test, OneOf) and (test.column, test.part) in sample.levelled:
            nearby += _nearby_lists(sample.levelled[test.column, test.part], test, wanted)
        yield from (joined((*others, moved)) for moved in nearby)
        if others:
            yield joined(others)


def with_another_term(sample: NetworkSample, condition: Condition, inside_gains: Floats) -> Iterator[Condition]:
    """A threshold is a sum of one term."""
    if isinstance(condition, WeightedSum):
        condition = condition.with_ties_below
        terms = condition.terms
    elif isinstance(condition, Threshold) and sample.ordered[condition.column].summable:
        terms = (Term(condition.column, 1.0),)
    else:
        return
    yield from NearRows(sample, terms, condition.above, condition.value, inside_gains).widened()


def tests_of(condition: Condition) -> tuple[Test, ...]:
    return () if isinstance(condition, WeightedSum) else condition.tests


def _nearby_thresholds(source: Ordered, test: Threshold, inside_gains: Floats) -> Iterator[Test]:
    ranked, rank = source.ranked, source.ranked.rank(test.value)
    reach = (rank * (len(ranked) - rank)) ** 0.5
    cuts = ranked.shifted_cuts(rank, reach)
    if len(ends := ranked.ends):
        below = inside_gains.take(source.order).cumsum()[ends - 1]
        cuts += ranked.rounder_cuts(int(ends[below.argmin() if test.above else below.argmax()]), reach)
    if len(ends) <= _FEW_VALUES:
        cuts += ranked.adjacent_cuts(rank)
    yield from (threshold(source, test.above, cut) for cut in sorted({*cuts} - {test.value}))
    yield threshold(source, not test.above, test.value)


def _nearby_lists(source: Levelled, test: OneOf, inside_gains: Floats) -> Iterator[Test]:
    """The levels that most want to change sides do so, singly and together."""
    named = set(test.levels)
    listed = {position for position, level in enumerate(source.levels) if level in named}
    gains_inside = np.bincount(source.slots, inside_gains, len(source.slot_counts))[Levelled.FIRST_SLOT :]
    is_inside = np.array([(level in named) != test.negated for level in source.levels], dtype=bool)
    gains_from_changing_sides = np.where(is_inside, -gains_inside, gains_inside)
    ranked = np.argsort(-gains_from_changing_sides, kind="stable").tolist()
    joining = [position for position in ranked if position not in listed][:_LEVEL_MOVES]
    leaving = [position for position in ranked if position in listed][:_LEVEL_MOVES]
    moves = [[position] for position in joining + leaving]
    moves += [ranked[:2], ranked[:4], joining[:1] + leaving[:1]]
    lists = [one_of(source, listed.symmetric_difference(move), test.negated) for move in moves]
    yield from filter(None, [*lists, one_of(source, listed, not test.negated)])


def _as_tests(sample: NetworkSample, rule: WeightedSum) -> Iterator[Condition]:
    """A number plus a level term is one threshold with the level and another without; often only one matters."""
    number, flag, *more = rule.terms
    if more or number.level is not None or number.weight != 1 or flag.test is None:
        return
    source = sample.ordered[number.column]
    for negated, value in ((False, rule.value - flag.weight), (True, rule.value)):
        if (cut := source.ranked.cut(source.ranked.rank(value))) is not None:
            level = replace(flag.test, negated=negated)
            yield from (joined((level, threshold(source, above, cut))) for above in (True, False))
