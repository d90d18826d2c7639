"""Conditions in SQL. A blank makes a test NULL, which CASE takes as false."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import assert_never

from bann_desktop.export.spellings import likely_spellings, spellings_of
from bann_desktop.export.sql.values import Values, literal
from bann_desktop.model.calculated.expressions import Operation
from bann_desktop.model.conditions import (
    TIE_MARGIN,
    AllOf,
    Always,
    Between,
    Blank,
    Condition,
    OneOf,
    Term,
    Threshold,
    WeightedSum,
)
from bann_desktop.model.dates import Part
from bann_desktop.model.names import fold

# How a database may spell a category that it has stored as a truth value.
_TRUTHS = {
    **dict.fromkeys(("yes", "true", "1"), ("true", "1")),
    **dict.fromkeys(("no", "false", "0"), ("false", "0")),
}


def holds(condition: Condition, values: Values) -> str:
    match condition:
        case Threshold(column, value=value, is_date=is_date):
            if is_date:
                return f"{values.date(column)} {condition.sign} {values.moment(value)}"
            return f"{values.number(column)} {condition.sign} {literal(value)}"
        case Between(column, low, high, is_date):
            if is_date:
                return f"{values.date(column)} BETWEEN {values.moment(low)} AND {values.moment(high)}"
            return f"{values.number(column)} BETWEEN {literal(low)} AND {literal(high)}"
        case OneOf(part=part):
            return _category(condition, values) if part is None else _calendar(condition, part, values)
        case Blank(column, negated):
            return f"{values.of(column)} {'IS NOT NULL' if negated else 'IS NULL'}"
        case WeightedSum():
            return _sum(condition.with_ties_below, values)
        case AllOf() | Always():
            return "\n      AND ".join(holds(test, values) for test in condition.tests)
        case _:
            assert_never(condition)


def _category(test: OneOf, values: Values) -> str:
    engine, seen = values.engine, values.model.columns[test.column]

    def lowered(spelling: str) -> str:
        """Beyond ASCII the engine does it, so that both sides are lowered alike, however well that is."""
        return engine.string(spelling.lower()) if spelling.isascii() else f"LOWER({engine.string(spelling)})"

    text = f"LOWER({values.text(test.column)})"
    spellings = spellings_of(test.levels, [*seen.levels, *seen.spellings, *likely_spellings(test.levels)])
    ways = [f"{text} IN ({', '.join(map(lowered, spellings))})"]
    # A database may have taken the categories for truth values or numbers, and then it spells them in its own way.
    is_not_text = f"NOT {engine.is_text.format(values.stored(test.column))}"
    for subject, forms in (
        (text, _whole_forms(test.levels)),
        (engine.without_last_zeros.format(text), _decimal_forms(test.levels)),
    ):
        if forms:
            ways.append(f"{is_not_text} AND {subject} IN ({', '.join(map(engine.string, dict.fromkeys(forms)))})")
    found = "\n        OR ".join(ways)
    if test.negated:
        return f"NOT ({found})"
    return f"({found})" if len(ways) > 1 else found


def _whole_forms(levels: Iterable[str]) -> list[str]:
    """How a truth value or a whole number of these categories reads as text: `true`, or `7` for `007`."""
    truths = [form for level in levels for form in _TRUTHS.get(fold(level), ())]
    return [*truths, *(str(int(number)) for number in _numbers(levels) if number == int(number))]


def _decimal_forms(levels: Iterable[str]) -> list[str]:
    """`3.` and `1.5`: what is left of 3.00 and 1.50 without their last zeros."""
    return [f"{number:.15f}".rstrip("0") for number in _numbers(levels)]


def _numbers(levels: Iterable[str]) -> list[Decimal]:
    return [Decimal(level) for level in map(fold, levels) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", level)]


def _calendar(test: OneOf, part: Part, values: Values) -> str:
    engine, count = values.engine, len(part.levels)
    template, numbers = {
        Part.MONTH: (engine.functions[Operation.MONTH], range(1, count + 1)),
        Part.WEEKDAY: (engine.weekday, [*range(1, count), 0]),  # The app's week starts on Monday.
        Part.HOUR: (engine.functions[Operation.HOUR], range(count)),
    }[part]
    by_level = dict(zip(map(fold, part.levels), numbers, strict=True))
    listed = ", ".join(str(by_level[fold(level)]) for level in test.levels)
    return f"{template.format(values.date(test.column))} {'NOT IN' if test.negated else 'IN'} ({listed})"


def _sum(condition: WeightedSum, values: Values) -> str:
    """As in the app, a margin lets a sum that equals its threshold on paper do so despite rounding."""
    terms = [_term(term, values) for term in condition.terms]
    total = "\n        + ".join(f"({term}\n          - {TIE_MARGIN} * ABS({term}))" for term in terms)
    bar = f"{values.double(literal(condition.value))} + {TIE_MARGIN} * {literal(abs(condition.value))}"
    return f"{total}\n        {condition.sign} {bar}"


def _term(term: Term, values: Values) -> str:
    if term.test is not None:
        return f"CASE WHEN {holds(term.test, values)} THEN {values.double(literal(term.weight))} ELSE 0 END"
    number = values.number(term.column)
    return number if term.weight == 1 else f"{literal(term.weight)} * {number}"
