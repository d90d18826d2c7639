"""Rules in plain words, to be read aloud."""

from collections.abc import Sequence

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import date_text
from bann_desktop.model.formula import Formula, Rule
from bann_desktop.model.language.numbers import MINUS, PLAIN, NumberStyle


def listed(items: Sequence[str], joint: str = "and") -> str:
    """`a, b and c`"""
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def target_words(formula: Formula) -> str:
    """What the formula's output is."""
    return formula.target if formula.positive is None else f"Rate of {formula.target} = {formula.positive}"


def rule_words(rule: Rule, style: NumberStyle = PLAIN) -> str:
    return f"{style.signed(rule.amount)} if {condition_words(rule.condition, style)}"


def condition_words(condition: Condition, style: NumberStyle = PLAIN) -> str:
    match condition:
        case Threshold(column):
            return f"{column} is {_bound(condition, style)}"
        case OneOf(column, levels, negated, part):
            subject = column if part is None else f"the {part} of {column}"
            return f"{subject} is {'not ' if negated else ''}{listed(levels, 'or')}"
        case Blank(column, negated):
            return f"{column} is {'not ' if negated else ''}blank"
        case WeightedSum():
            return f"{terms_words(condition.terms, style)} is {_bound(condition, style)}"
        case AllOf((Threshold() as first, Threshold() as second)) if first.column == second.column:
            return f"{first.column} is {_bound(first, style)} and {_bound(second, style)}"
        case _:
            # A comma keeps the end of a list apart from the next test.
            has_list = any(isinstance(test, OneOf) and len(test.levels) > 1 for test in condition.tests[:-1])
            return (", and " if has_list else " and ").join(condition_words(test, style) for test in condition.tests)


def terms_words(terms: Sequence[Term], style: NumberStyle = PLAIN) -> str:
    """The left side of a weighted sum: `0.6 × Age + Rooms`."""
    text = ""
    for term in terms:
        subject = term.column if term.test is None else f"(1 if {condition_words(term.test)})"
        product = subject if abs(term.weight) == 1 else f"{style.threshold(abs(term.weight))} × {subject}"
        sign = MINUS if term.weight < 0 else "+"
        text += f" {sign} {product}" if text else sign.strip("+") + product
    return text


def trade_off(condition: WeightedSum, style: NumberStyle = PLAIN) -> str:
    """How the terms of a sum trade against each other: `10 more of Age counts as much as 6 more of Income.`"""
    numbers = [term for term in condition.terms if term.level is None and term.weight]
    if not numbers:
        return ""
    unit = min(numbers, key=lambda term: abs(abs(term.weight) - 1))
    others = [term for term in condition.terms if term is not unit and term.weight]
    return " ".join(_trade(term, unit, style) for term in others)


def _trade(term: Term, unit: Term, style: NumberStyle) -> str:
    worth = term.weight / unit.weight
    if term.test is None:
        step = 1.0
        while abs(worth) * step < 1 and step < 1e15:
            step *= 10
        cause, worth = f"{style.exact(step)} more of {term.column}", worth * step
    else:
        cause = f"That {condition_words(term.test)}"
    size = style.rounded(abs(worth), 4)
    return f"{cause} counts as much as {size} {'more' if worth > 0 else 'less'} of {unit.column}."


def _bound(condition: Threshold | WeightedSum, style: NumberStyle) -> str:
    if isinstance(condition, Threshold) and condition.is_date:
        return f"{'after' if condition.above else 'on or before'} {date_text(condition.value)}"
    return f"{'over' if condition.above else 'at most'} {style.threshold(condition.value)}"
