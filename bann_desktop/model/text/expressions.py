"""Reading a calculated column's text, which is typed as in a spreadsheet."""

import re

from bann_desktop.model.calculated.definitions import Definition
from bann_desktop.model.calculated.expressions import BINDING, Calculation, Constant, Expression, Operation, Reference
from bann_desktop.model.language.words import listed
from bann_desktop.model.printing import name_text
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.text.cursor import LONGEST_QUOTE, Cursor, read_whole
from bann_desktop.support.errors import UserError

# Within these limits, a definition also fits in one cell of a workbook.
MOST_VALUES = 24  # This counts columns, numbers and dates.
DEEPEST = 8  # This counts brackets, functions and signs within each other.

FUNCTIONS = tuple(one for one in Operation if one not in BINDING and one is not Operation.NEGATE)
_BY_NAME = {function.value: function for function in FUNCTIONS} | {"LOG": Operation.LOG10}
_SPACED_NAME = re.compile(r"\s*(?P<name>[^\s\[=][^=\n]{0,200})(?==)")  # On its own, a name needs no square brackets.


def parse_definition(text: str, table: Table | None = None) -> Definition:
    """`DTI = Debt / Income`. With a table, an unknown column or one of the wrong kind is a mistake."""
    if spaced := _SPACED_NAME.match(text):
        text = name_text(spaced["name"].strip()) + text[spaced.end() :]
    return read_whole(text, table, read_definition)


def read_definition(cursor: Cursor) -> Definition:
    name = cursor.name()
    cursor.expect("=")
    cursor.accept("=")  # A spreadsheet's formula is typed with one of its own.
    definition = Definition(name, _Reader(cursor).operations(Kind.NUMBER, depth=0))
    cursor.check_kinds(definition.column)
    return definition


class _Reader:
    """Reads one expression, and counts its values. `kind` is what a column must hold to stand at that place."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._values = 0

    def operations(self, kind: Kind, depth: int, least_binding: int = 1) -> Expression:
        """Operands joined by operators that bind at least so tightly, grouped from the left."""
        cursor = self._cursor
        operators = [one for one, binding in BINDING.items() if binding >= least_binding]
        expression = self._operand(kind, depth)
        while cursor.at(*operators):
            operation = Operation(cursor.take("symbol", "an operator"))
            expression = Calculation(operation, (expression, self.operations(kind, depth, BINDING[operation] + 1)))
        return expression

    def _operand(self, kind: Kind, depth: int) -> Expression:
        cursor = self._cursor
        if depth > DEEPEST:
            raise UserError(f"Brackets can go at most {DEEPEST} deep. Make a column of the inner part first.")
        if cursor.accept("+"):
            return self._operand(kind, depth + 1)
        if cursor.accept("-"):
            return Calculation(Operation.NEGATE, (self._operand(kind, depth + 1),))
        if cursor.accept("("):
            inner = self.operations(kind, depth + 1)
            cursor.expect(")")
            return inner
        if cursor.next.kind == "word" and cursor.at("(", ahead=1):
            return self._function(depth + 1)
        self._values += 1
        if self._values > MOST_VALUES:
            raise UserError(f"A calculation can have at most {MOST_VALUES} columns and numbers. Split it in two.")
        if cursor.next.kind == "date":
            return Constant(cursor.date(), Kind.DATE)
        if cursor.next.kind == "number":
            number = cursor.number(comma_may_follow=depth > 0)
            return Constant(number / 100 if cursor.accept("%") else number)
        if not cursor.next.is_name:
            cursor.fail("a column, a number or a function")
        return Reference(cursor.column(), kind)

    def _function(self, depth: int) -> Calculation:
        cursor = self._cursor
        name = cursor.take("word", "a function")
        function = _BY_NAME.get(name.upper())
        if function is None:
            raise UserError(f'There is no function called "{name[:LONGEST_QUOTE]}". There are {listed(FUNCTIONS)}.')
        cursor.expect("(")
        arguments = [self.operations(function.takes, depth)]
        while cursor.accept(",") or cursor.accept(";"):
            arguments.append(self.operations(function.takes, depth))
        cursor.expect(")")
        return Calculation(function, tuple(arguments))
