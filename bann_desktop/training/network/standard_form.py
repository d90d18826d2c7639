"""Conditions put together in one standard wording, so that the same rule is never met in two."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bann_desktop.model.conditions import AllOf, Condition, Term, Test, Threshold
from bann_desktop.model.decimals import round_significant
from bann_desktop.training.network.sample import Sample

_TINY_WEIGHT = 0.005  # Rather than `a + 0.0001 * b`, write `b + 10000 * a`.


def joined(tests: Iterable[Test]) -> Condition:
    """Tests joined by `and`: categories first, and a range from its lower end."""
    ordered = sorted(tests, key=_place)
    return ordered[0] if len(ordered) == 1 else AllOf(tuple(ordered))


def _place(test: Test) -> tuple[bool, str, bool]:
    return (True, test.column, not test.above) if isinstance(test, Threshold) else (False, test.column, False)


def scaled_terms(sample: Sample, terms: Sequence[Term], digits: int) -> tuple[tuple[Term, ...], bool]:
    """The direction in short weights, led by its strongest column at a weight of 1; and whether it turned round."""

    def sway(term: Term) -> float:
        if term.level is not None:
            return -1
        source = sample.ordered[term.column]  # One with only two values reads badly in front.
        return abs(term.weight) * source.spread if len(source.ruler.ends) > 1 else 0

    ordered = sorted(terms, key=sway, reverse=True)
    if ordered[1:] and sway(ordered[1]) > 0 and abs(ordered[1].weight) < _TINY_WEIGHT * abs(ordered[0].weight):
        ordered[:2] = ordered[1::-1]
    unit = ordered[0].weight
    scaled = tuple(replace(term, weight=round_significant(term.weight / unit, digits)) for term in ordered)
    return scaled, math.copysign(1, unit) < 0
