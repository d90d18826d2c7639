"""Rules one small change away from a given rule: a moved threshold, a tilted line, a level more or less."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import Condition, OneOf, Test, Threshold, WeightedSum
from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.inputs import Levelled, Ordered
from bann_desktop.training.network.sample import Sample
from bann_desktop.training.network.search.tilts import Band
from bann_desktop.training.network.standard_form import joined

_FEW_VALUES = 50  # With no more, a step to the next value is worth trying too.
_LEVEL_MOVES = 3


def neighbours(sample: Sample, condition: Condition, pull: Floats) -> Iterator[Condition]:
    """`pull` is how much each row would gain from being inside the rule rather than outside."""
    if isinstance(condition, WeightedSum):
        yield from Band(sample, condition, pull).tilted()
        yield from _as_tests(sample, condition)
        return
    tests = condition.tests
    for index, test in enumerate(tests):
        others = tests[:index] + tests[index + 1 :]
        wanted = pull * sample.holds(joined(others)) if others else pull
        nearby: list[Test] = []
        if isinstance(test, Threshold) and test.column in sample.ordered:
            nearby += _nearby_thresholds(sample.ordered[test.column], test, wanted)
        elif isinstance(test, OneOf) and (test.column, test.part) in sample.levelled:
            nearby += _nearby_lists(sample.levelled[test.column, test.part], test, wanted)
        yield from (joined((*others, moved)) for moved in nearby)
        if others:
            yield joined(others)


def _nearby_thresholds(source: Ordered, test: Threshold, pull: Floats) -> Iterator[Threshold]:
    ruler, rank = source.ruler, source.ruler.rank(test.value)
    reach = (rank * (len(ruler) - rank)) ** 0.5
    cuts = ruler.shifted_cuts(rank, reach)
    if len(ends := ruler.ends):
        below = pull.take(source.order).cumsum()[ends - 1]
        cuts += ruler.rounder_cuts(int(ends[below.argmin() if test.above else below.argmax()]), reach)
    if len(ends) <= _FEW_VALUES:
        cuts += ruler.adjacent_cuts(rank)
    yield from (source.threshold(test.above, cut) for cut in sorted({*cuts} - {test.value}))
    yield source.threshold(not test.above, test.value)


def _nearby_lists(source: Levelled, test: OneOf, pull: Floats) -> Iterator[OneOf]:
    """The levels that most want to change sides do so, singly and together."""
    named = set(test.levels)
    listed = {position for position, level in enumerate(source.levels) if level in named}
    wishes = np.bincount(source.slots, pull, len(source.slot_counts))[Levelled.FIRST_SLOT :]
    wishes *= -1 if test.negated else 1
    wishes[list(listed)] *= -1
    ranked = np.argsort(-wishes, kind="stable").tolist()
    joining = [position for position in ranked if position not in listed][:_LEVEL_MOVES]
    leaving = [position for position in ranked if position in listed][:_LEVEL_MOVES]
    moves = [[position] for position in joining + leaving]
    moves += [ranked[:2], ranked[:4], joining[:1] + leaving[:1]]
    lists = [source.one_of(listed.symmetric_difference(move), test.negated) for move in moves]
    yield from filter(None, [*lists, source.one_of(listed, not test.negated)])


def _as_tests(sample: Sample, rule: WeightedSum) -> Iterator[Condition]:
    """A number plus a level term is one threshold with the level and another without; often only one matters."""
    number, flag, *more = rule.terms
    if more or number.level is not None or number.weight != 1 or flag.test is None:
        return
    source = sample.ordered[number.column]
    for negated, value in ((False, rule.value - flag.weight), (True, rule.value)):
        if (cut := source.ruler.cut(source.ruler.rank(value))) is not None:
            level = replace(flag.test, negated=negated)
            yield from (joined((level, source.threshold(above, cut))) for above in (True, False))
