"""Making and changing the parts of a rule, so that the card, the pictures and the editor need not know their kinds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from bann_desktop.model.conditions import Between, Blank, Conjunction, OneOf, Term, Test, Threshold, all_of
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.slopes import Slope

RulePart = Slope | Test | Term


@dataclass(frozen=True)
class Span:
    """A stretch of a column's values. An infinite end is open."""

    low: float = -math.inf
    high: float = math.inf
    has_low: bool = True  # The end itself belongs to it.
    has_high: bool = True

    @property
    def ends(self) -> tuple[float, ...]:
        return tuple(end for end in (self.low, self.high) if math.isfinite(end))


def subject_of(part: RulePart) -> Subject:
    return Subject(part.column, part.part if isinstance(part, OneOf | Term) else None)


def levels_of(part: RulePart) -> tuple[str, ...]:
    """The categories that it names."""
    test = part.test if isinstance(part, Term) else part
    return test.levels if isinstance(test, OneOf) else ()


def levels_test(subject: Subject, levels: Iterable[str], *, negated: bool = False) -> Test:
    return OneOf(subject.column, tuple(levels), negated, subject.part)


def blank_test(column: str, *, negated: bool = False) -> Test:
    return Blank(column, negated)


def span_condition(column: str, span: Span, is_date: bool) -> Conjunction:
    """The shortest way to ask that a value lies in the span."""
    if not span.ends:
        return Blank(column, negated=True)
    if len(span.ends) == 2 and span.has_low and span.has_high:
        return Between(column, span.low, span.high, is_date)
    bounds = ((True, span.low, span.has_low), (False, span.high, not span.has_high))
    return all_of(*(Threshold(column, above, end, is_date, ties) for above, end, ties in bounds if math.isfinite(end)))
