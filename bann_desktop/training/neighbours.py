"""Rules one small change away from a given rule: a moved threshold, a tilted line, a level more or less."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.model.arrays import Floats
from bann_desktop.model.conditions import AllOf, Condition, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.training.building import joined
from bann_desktop.training.cuts import Ruler, gaps
from bann_desktop.training.inputs import Levelled, Ordered
from bann_desktop.training.sample import Sample

# Moves of a threshold are in rows, as shares of its reach: the geometric mean of the rows on its two sides.
_SHIFTS = (0.06, 0.25)
_SLACKS = (0, 0.012, 0.05)  # How far it may move to a rounder number.
_FEW_VALUES = 50  # With no more, a step to the next value is worth trying too.
_BAND_ROWS = 1500  # A line is tilted over this many of the rows nearest to it.
_TILTS = (-0.7, -0.25, -0.09, -0.03, 0.03, 0.09, 0.25, 0.7)  # As shares of that band's half-width.
_BEST_TILTS = 2
_LEVEL_MOVES = 3


def neighbours(sample: Sample, condition: Condition, pull: Floats) -> Iterator[Condition]:
    """`pull` is how much each row would gain from being inside the rule rather than outside."""
    if isinstance(condition, WeightedSum):
        yield from _nearby_sums(sample, condition, pull)
        yield from _as_tests(sample, condition)
        return
    tests = condition.tests if isinstance(condition, AllOf) else (condition,)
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


def _rounder_cuts(ruler: Ruler, rank: int, reach: float) -> set[float | None]:
    return {ruler.cut(rank, slack) for slack in {round(reach * share) for share in _SLACKS}}


def _shifted_cuts(ruler: Ruler, rank: int, reach: float) -> set[float | None]:
    """Longer moves, which may pay only once the amounts are refitted."""
    shifts = {round(reach * share) for share in _SHIFTS}
    return {ruler.cut(rank + sign * shift, shift // 2) for shift in shifts for sign in (-1, 1)}


def _others(cuts: set[float | None], value: float | None = None) -> list[float]:
    return sorted(cut for cut in cuts if cut is not None and cut != value)


def _nearby_thresholds(source: Ordered, test: Threshold, pull: Floats) -> Iterator[Threshold]:
    ruler, rank = source.ruler, source.ruler.rank(test.value)
    reach = (rank * (len(ruler) - rank)) ** 0.5
    cuts = _shifted_cuts(ruler, rank, reach)
    if len(ends := ruler.ends):
        below = pull.take(source.order).cumsum()[ends - 1]
        cuts |= _rounder_cuts(ruler, int(ends[below.argmin() if test.above else below.argmax()]), reach)
        if len(ends) <= _FEW_VALUES:
            place = int(ends.searchsorted(rank))
            cuts |= {ruler.cut(end) for end in ends[max(0, place - 1) : place + 2].tolist()}
    yield from (source.threshold(test.above, cut) for cut in _others(cuts, test.value))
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


def _nearby_sums(sample: Sample, rule: WeightedSum, pull: Floats) -> Iterator[Condition]:
    """The best cuts of a few tilted lines, judged on the rows near the line; and each column's threshold alone."""
    distances = np.abs(sample.sums(rule.terms) - rule.value)
    known, held = (int(np.count_nonzero(rows)) for rows in (np.isfinite(distances), sample.holds(rule)))
    size = min(_BAND_ROWS, known // 2, 3 * min(held, known - held))
    if size < 2:
        return
    if known < sample.rows:
        yield WeightedSum(rule.terms, not rule.above, rule.value)
    band = distances.argpartition(size)[:size]
    inputs = np.array([term.inputs(sample.table)[band] for term in rule.terms])
    weights = _tilted_weights(rule.terms, inputs.std(axis=1), float(distances[band].max()))
    sums = np.array(weights) @ inputs
    order = sums.argsort(axis=1)
    sums = np.take_along_axis(sums, order, axis=1)
    below = (-pull[band] if rule.above else pull[band]).take(order).cumsum(axis=1)
    noise = sample.sum_noise(rule.terms)
    gains = np.where(gaps(sums, noise), below[:, :-1], -np.inf)
    reach = (held * (known - held)) ** 0.5
    # The line as it is and with its roundest weights come first, and are tried however they fare.
    for line in sorted({0, 1, *np.argsort(-gains.max(axis=1), kind="stable")[:_BEST_TILTS].tolist()}):
        terms = tuple(replace(term, weight=weight) for term, weight in zip(rule.terms, weights[line], strict=True))
        ruler = Ruler(sums[line], noise=noise)
        cuts = _rounder_cuts(ruler, int(gains[line].argmax()) + 1, reach)
        if line == 0:
            cuts |= _shifted_cuts(ruler, ruler.rank(rule.value), reach)
        yield from (WeightedSum(terms, rule.above, cut) for cut in _others(cuts))
    for term, values in zip(rule.terms, inputs, strict=True):
        if term.level is None and (cut := Ruler(values).cut(size // 2, size // 10)) is not None:
            yield Threshold(term.column, rule.above == (term.weight > 0), cut)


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


def _tilted_weights(terms: tuple[Term, ...], spreads: Floats, half_width: float) -> list[list[float]]:
    """The weights as they are, cut to one digit, and with one of them changed. A weight of 1 stays."""
    weights = [term.weight for term in terms]
    unit = next((index for index, weight in enumerate(weights) if abs(weight) == 1), 0)
    tilted = [weights, [round_significant(weight, 1) for weight in weights]]
    for index, (weight, spread) in enumerate(zip(weights, spreads.tolist(), strict=True)):
        if index != unit and spread > 0:
            steps = [tilt * half_width / spread for tilt in _TILTS]
            moved = {shortest_between(*sorted([weight + step / 2, weight + step * 1.5])) for step in steps}
            tilted += [[*weights[:index], new, *weights[index + 1 :]] for new in sorted(moved - {0, weight})]
    return tilted
