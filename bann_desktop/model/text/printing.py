"""A formula as text. `parsing` reads it back, and docs/formula-text.md has the grammar."""

import re

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import Part, date_text
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.formula import Formula, Rule

KEYWORDS = frozenset({"if", "and", "or", "is", "not", "one", "of", "blank", *Part})
PLAIN_WORD = r"[^\W\d]\w*"


def formula_text(formula: Formula) -> str:
    target = name_text(formula.target)
    if formula.positive is not None:
        target = f"({target} is {_quoted(formula.positive)})"
    return "\n  ".join([f"{target} = {exact_text(formula.start)}", *map(rule_text, formula.rules)])


def rule_text(rule: Rule) -> str:
    sign = "-" if rule.amount < 0 else "+"
    pieces = [f"{sign} {exact_text(abs(rule.amount))} if {condition_text(rule.condition)}"]
    if rule.name:
        pieces.append(f"name {_quoted(rule.name)}")
    if rule.locked:
        pieces.append("locked")
    if not rule.enabled:
        pieces.append("off")
    return "; ".join(pieces)


def condition_text(condition: Condition) -> str:
    match condition:
        case Threshold(column, above, value, is_date):
            return f"{name_text(column)} {_comparison(above)} {date_text(value) if is_date else exact_text(value)}"
        case OneOf(column, levels, negated, part):
            subject = name_text(column) if part is None else f"{part}({name_text(column)})"
            listed = _quoted(levels[0]) if len(levels) == 1 else f"one of ({', '.join(map(_quoted, levels))})"
            return f"{subject} {_verb(negated)} {listed}"
        case Blank(column, negated):
            return f"{name_text(column)} {_verb(negated)} blank"
        case WeightedSum((first, *others), above, value):
            head = ("-" if first.weight < 0 else "") + _unsigned_term(first)
            tail = "".join(f" {'-' if term.weight < 0 else '+'} {_unsigned_term(term)}" for term in others)
            return f"{head}{tail} {_comparison(above)} {exact_text(value)}"
        case _:
            assert isinstance(condition, AllOf)
            return " and ".join(map(condition_text, condition.tests))


def name_text(name: str) -> str:
    if re.fullmatch(PLAIN_WORD, name) and name.lower() not in KEYWORDS:
        return name
    return "[" + name.replace("]", "]]") + "]"


def _unsigned_term(term: Term) -> str:
    subject = name_text(term.column) if term.test is None else f"({condition_text(term.test)})"
    return subject if abs(term.weight) == 1 else f"{exact_text(abs(term.weight))} * {subject}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _comparison(above: bool) -> str:
    return ">" if above else "<="


def _verb(negated: bool) -> str:
    return "is not" if negated else "is"
