"""Rules one small change away from a given rule: a moved threshold, a tilted line, a level more or less."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.model.arrays import Floats
from bann_desktop.model.conditions import AllOf, Condition, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.decimals import shortest_between
from bann_desktop.training.building import joined
from bann_desktop.training.cuts import Ruler
from bann_desktop.training.inputs import Levelled
from bann_desktop.training.sample import Sample

_SHIFTS = (0.008, 0.025, 0.07, 0.18, 0.45)  # Of a threshold, in rows, as shares of the geometric mean of its sides.
_TILTS = (0.05, 0.15, 0.45)  # Of a term, as shares of the sum's spread.
_LEVEL_MOVES = 4


def neighbours(sample: Sample, condition: Condition, pull: Floats) -> Iterator[Condition]:
    """`pull` is how much each row would gain from being inside the rule rather than outside."""
    if isinstance(condition, WeightedSum):
        yield from _nearby_sums(sample, condition)
        return
    tests = condition.tests if isinstance(condition, AllOf) else (condition,)
    for index, test in enumerate(tests):
        others = tests[:index] + tests[index + 1 :]
        nearby: list[Test] = []
        if isinstance(test, Threshold) and test.column in sample.ordered:
            nearby += _nearby_thresholds(sample, test)
        elif isinstance(test, OneOf) and (test.column, test.part) in sample.levelled:
            wanted = pull * sample.holds(joined(others)) if others else pull
            nearby += _nearby_lists(sample.levelled[test.column, test.part], test, wanted)
        yield from (joined((*others, moved)) for moved in nearby)
        if others:
            yield joined(others)


def _nearby_cuts(ruler: Ruler, value: float) -> list[float]:
    rank = ruler.rank(value)
    reach = (rank * (len(ruler) - rank)) ** 0.5
    cuts = ruler.adjacent_cuts(value)
    for shift in {round(reach * share) for share in _SHIFTS}:
        cuts += [ruler.cut(rank - shift, shift // 2), ruler.cut(rank + shift, shift // 2)]
    cuts += [ruler.cut(rank), ruler.cut(rank, round(reach * _SHIFTS[1]))]  # The same, but rounder.
    return sorted({cut for cut in cuts if cut is not None and cut != value})


def _nearby_thresholds(sample: Sample, test: Threshold) -> Iterator[Threshold]:
    source = sample.ordered[test.column]
    yield from (source.threshold(test.above, cut) for cut in _nearby_cuts(source.ruler, test.value))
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
    moves += [ranked[:2], ranked[:3], ranked[:5], joining[:1] + leaving[:1]]
    lists = [source.one_of(listed.symmetric_difference(move), test.negated) for move in moves]
    yield from filter(None, [*lists, source.one_of(listed, not test.negated)])


def _nearby_sums(sample: Sample, rule: WeightedSum) -> Iterator[WeightedSum]:
    ruler = sample.sum_ruler(rule.terms)
    if len(ruler) < 2:
        return
    yield from (WeightedSum(rule.terms, rule.above, cut) for cut in _nearby_cuts(ruler, rule.value))
    yield WeightedSum(rule.terms, not rule.above, rule.value)
    rank = ruler.rank(rule.value)
    reach = (rank * (len(ruler) - rank)) ** 0.5
    spread = float(ruler.values[-1 - len(ruler) // 20] - ruler.values[len(ruler) // 20]) / 3.3
    for terms, tilt in _tilted(sample, rule.terms, spread):
        tilted = sample.sum_ruler(terms)
        shift = max(1, round(reach * tilt / 4))
        for place in (rank - shift, rank, rank + shift):
            if (cut := tilted.cut(place, shift // 3)) is not None:
                yield WeightedSum(terms, rule.above, cut)


def _tilted(sample: Sample, terms: tuple[Term, ...], spread: float) -> Iterator[tuple[tuple[Term, ...], float]]:
    """The terms with one weight changed; the weight of 1 stays."""
    unit = next((index for index, term in enumerate(terms) if abs(term.weight) == 1), 0)
    for index, term in enumerate(terms):
        if index == unit or (term.level is None and not sample.ordered[term.column].summable):
            continue
        full_step = spread / (sample.ordered[term.column].spread if term.level is None else 0.5)
        for tilt in _TILTS:
            for step in (-tilt * full_step, tilt * full_step):
                weight = shortest_between(*sorted([term.weight + step / 2, term.weight + step * 1.5]))
                if weight and weight != term.weight:
                    yield (*terms[:index], replace(term, weight=weight), *terms[index + 1 :]), tilt
