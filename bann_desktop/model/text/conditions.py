"""Reading a condition's text."""

from bann_desktop.model.conditions import (
    SIGNS,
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
from bann_desktop.model.dates import Part
from bann_desktop.model.printing import name_text
from bann_desktop.model.table import Table
from bann_desktop.model.text.cursor import Cursor, read_whole
from bann_desktop.model.text.tokens import FormulaTextError
from bann_desktop.support.errors import UserError


def parse_condition(text: str, table: Table | None = None) -> Condition:
    """With a table, an unknown column or one of the wrong kind is a mistake."""
    return read_whole(text, table, read_condition)


def read_condition(cursor: Cursor) -> Condition:
    condition = _joined_comparisons(cursor)
    cursor.check_kinds(condition.holds)
    return condition


def _joined_comparisons(cursor: Cursor) -> Condition:
    comparisons = [_comparison(cursor)]
    while cursor.accept("and"):
        comparisons.append(_comparison(cursor))
    if len(comparisons) == 1:
        return comparisons[0]
    tests = [one for one in comparisons if not isinstance(one, WeightedSum)]
    if len(tests) < len(comparisons):
        raise UserError('A weighted sum cannot be joined to another test with "and".')
    return all_of(*tests)


def _comparison(cursor: Cursor) -> Test | WeightedSum:
    if _at_part(cursor) or cursor.at("is", ahead=1):
        return _category_test(cursor)
    terms = [_term(cursor)]
    while cursor.at("+", "-") and not cursor.at_next_rule:
        terms.append(_term(cursor))
    if len(terms) > 1:
        above, ties_above = _sign(cursor)
        return WeightedSum(tuple(terms), above, cursor.value(), ties_above)
    column = terms[0].column
    if terms[0] != Term(column, 1):
        raise UserError("A single column is compared as it is, with no weight, sign or brackets.")
    if cursor.accept("between"):
        is_date = cursor.next.kind == "date"
        low = cursor.value(is_date)
        cursor.expect("and")
        return Between(column, low, cursor.value(is_date), is_date)
    above, ties_above = _sign(cursor)
    is_date = cursor.next.kind == "date"
    return Threshold(column, above, cursor.value(is_date), is_date, ties_above)


def _category_test(cursor: Cursor) -> OneOf | Blank:
    column, part = _subject(cursor)
    cursor.expect("is")
    negated = cursor.accept("not")
    if cursor.accept("blank"):
        if part is not None:
            raise UserError(f"The {part} is blank only if its date is. Write {name_text(column)} is blank.")
        return Blank(column, negated)
    if not cursor.accept("one"):
        return OneOf(column, (cursor.level(),), negated, part)
    cursor.expect("of")
    cursor.expect("(")
    levels = [cursor.level()]
    while cursor.accept(","):
        levels.append(cursor.level())
    cursor.expect(")")
    return OneOf(column, tuple(levels), negated, part)


def _term(cursor: Cursor) -> Term:
    weight = cursor.sign()
    if cursor.next.kind == "number":
        weight *= cursor.number()
        cursor.expect("*")
    if not cursor.accept("("):
        return Term(cursor.column(), weight)
    column, part = _subject(cursor)
    cursor.expect("is")
    term = Term(column, weight, cursor.level(), part)
    cursor.expect(")")
    return term


def _at_part(cursor: Cursor) -> bool:
    return cursor.at(*Part) and cursor.at("(", ahead=1)


def _subject(cursor: Cursor) -> tuple[str, Part | None]:
    if not _at_part(cursor):
        return cursor.column(), None
    part = Part(cursor.take("word", "a part of a date").lower())
    cursor.expect("(")
    column = cursor.column()
    cursor.expect(")")
    return column, part


def _sign(cursor: Cursor) -> tuple[bool, bool]:
    if cursor.at("="):
        advice = 'Use "is" for a category, and "between 3 and 3" for one number.'
        raise FormulaTextError(cursor.next.line, f'A rule cannot compare with "=". {advice}')
    if not cursor.at(*SIGNS):
        cursor.fail('">", ">=", "<", "<=", "between" or "is"')
    return SIGNS[cursor.take("symbol", "a comparison")]
