"""Reading a formula's text, by recursive descent. Nothing is ever evaluated."""

from dataclasses import replace
from datetime import datetime
from typing import NoReturn

import numpy as np

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.dates import Part, to_seconds
from bann_desktop.model.formula import Formula, Rule
from bann_desktop.model.names import match_name, no_such_column
from bann_desktop.model.table import Table
from bann_desktop.model.text.printing import KEYWORDS, name_text
from bann_desktop.model.text.tokens import FormulaTextError, Token, root_cause, tokenize
from bann_desktop.support.errors import UserError

LONGEST_TEXT = 1_000_000


def parse_formula(text: str, table: Table | None = None) -> Formula:
    """The formula that `text` spells, or a FormulaTextError.

    With a table, columns take the table's spelling, and an unknown column or one of the wrong kind is a mistake.
    """
    if len(text) > LONGEST_TEXT:
        raise FormulaTextError(1, f"The text is too long for a formula (over {LONGEST_TEXT:,} characters).")
    try:
        return _Parser(text, table).read()
    except FormulaTextError as error:
        raise root_cause(text, error) from None


class _Parser:
    def __init__(self, text: str, table: Table | None) -> None:
        self._tokens = list(tokenize(text))
        self._position = 0
        self._table = None if table is None else table.take(np.arange(0))  # Kinds are checked; rows are not needed.

    def read(self) -> Formula:
        try:
            return self._formula()
        except FormulaTextError:
            raise
        except UserError as error:  # The model's own classes know nothing of lines.
            raise FormulaTextError(self._previous.line, str(error)) from None

    def _formula(self) -> Formula:
        if self._next.kind == "end":
            raise FormulaTextError(1, "The text is empty. A formula starts like this: Price = 1000")
        positive = None
        if self._accept("("):
            target = self._name()
            self._expect("is")
            positive = self._level()
            self._expect(")")
        else:
            target = self._name()
        self._expect("=")
        formula = Formula(target, self._value(), (), positive)
        while self._next.kind != "end":
            formula = formula.plus_rule(self._rule())
        return formula

    def _rule(self) -> Rule:
        if self._at("or"):
            raise FormulaTextError(self._next.line, 'A rule cannot use "or". Write two rules, or use "is one of".')
        if not self._at("+", "-"):
            self._fail("a new rule, starting with + or -", self._next)
        amount = self._sign() * self._number()
        self._expect("if")
        rule = Rule(self._condition(), amount)
        if self._table is not None:
            rule.holds(self._table)
        while self._accept(";"):
            if self._accept("name"):
                rule = replace(rule, name=self._take("text", "the rule's name in quotation marks"))
            elif self._accept("locked"):
                rule = replace(rule, locked=True)
            elif self._accept("off"):
                rule = replace(rule, enabled=False)
            else:
                self._fail('"name", "locked" or "off"')
        return rule

    def _condition(self) -> Condition:
        pieces = [self._comparison()]
        while self._accept("and"):
            pieces.append(self._comparison())
        if len(pieces) == 1:
            return pieces[0]
        tests = tuple(piece for piece in pieces if not isinstance(piece, WeightedSum))
        if len(tests) < len(pieces):
            raise UserError('A weighted sum cannot be joined to another test with "and".')
        return AllOf(tests)

    def _comparison(self) -> Test | WeightedSum:
        if self._at(*Part) or self._word(self._position + 1) == "is":
            return self._category_test()
        terms = [self._term()]
        while self._at("+", "-") and not self._at_rule:
            terms.append(self._term())
        above = self._direction()
        if len(terms) > 1:
            return WeightedSum(tuple(terms), above, self._value())
        if terms[0] != Term(terms[0].column, 1):
            raise UserError("A single column is compared as it is, with no weight, sign or brackets.")
        if self._next.kind == "date":
            return Threshold(terms[0].column, above, self._date(), is_date=True)
        return Threshold(terms[0].column, above, self._value())

    def _category_test(self) -> OneOf | Blank:
        column, part = self._subject()
        self._expect("is")
        negated = self._accept("not")
        if self._accept("blank"):
            if part is not None:
                raise UserError(f"A {part} is blank only if its date is. Write {name_text(column)} is blank.")
            return Blank(column, negated)
        if not self._accept("one"):
            return OneOf(column, (self._level(),), negated, part)
        self._expect("of")
        self._expect("(")
        levels = [self._level()]
        while self._accept(","):
            levels.append(self._level())
        self._expect(")")
        return OneOf(column, tuple(levels), negated, part)

    def _term(self) -> Term:
        weight = self._sign()
        if self._next.kind == "number":
            weight *= self._number()
            self._expect("*")
        if not self._accept("("):
            return Term(self._column(), weight)
        column, part = self._subject()
        self._expect("is")
        term = Term(column, weight, self._level(), part)
        self._expect(")")
        return term

    def _subject(self) -> tuple[str, Part | None]:
        for part in Part:
            if self._accept(part):
                self._expect("(")
                column = self._column()
                self._expect(")")
                return column, part
        return self._column(), None

    def _direction(self) -> bool:
        if self._at("<", ">=", "="):
            raise FormulaTextError(self._next.line, 'Rules compare with > and <= only, and use "is" for categories.')
        if self._accept(">"):
            return True
        if not self._accept("<="):
            self._fail('">", "<=" or "is"')
        return False

    def _column(self) -> str:
        name = self._name()
        if self._table is None:
            return name
        known = match_name(name, self._table.names)
        if known is None:
            raise UserError(no_such_column(name, self._table.names))
        return known

    def _name(self) -> str:
        if self._next.kind != "word":
            return self._take("name", "a column's name")
        if self._at(*KEYWORDS):
            self._fail(f"a column's name (write [{self._next.text}] for a column of that name)")
        name = self._take("word", "a column's name")
        if self._next.kind == "word" and not self._at(*KEYWORDS):
            raise UserError(f"A name of several words goes in square brackets, like [{name} {self._next.text}].")
        return name

    def _level(self) -> str:
        return self._take("text", "a category in quotation marks")

    def _date(self) -> float:
        text = self._take("date", "a date")
        try:
            return to_seconds(datetime.fromisoformat(text))
        except ValueError:
            raise UserError(f"{text} is not a real date. Write dates as year-month-day.") from None

    def _sign(self) -> float:
        if self._accept("-"):
            return -1.0
        self._accept("+")
        return 1.0

    def _value(self) -> float:
        if self._at_rule:
            self._fail("a number")
        return self._sign() * self._number()

    def _number(self) -> float:
        number = float(self._take("number", "a number"))
        if self._at(","):
            raise UserError("Write numbers with a decimal point and no thousands marks, like 1850.5.")
        return number

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    @property
    def _previous(self) -> Token:
        return self._tokens[max(self._position - 1, 0)]

    @property
    def _at_rule(self) -> bool:
        """A sign and a number that begin the next rule must not be taken for the end of this one."""
        return self._at("+", "-") and self._word(self._position + 2) == "if"

    def _word(self, position: int) -> str | None:
        token = self._tokens[min(position, len(self._tokens) - 1)]
        return token.text.lower() if token.kind in ("word", "symbol") else None

    def _at(self, *words: str) -> bool:
        return self._word(self._position) in words

    def _accept(self, word: str) -> bool:
        found = self._at(word)
        self._position += found
        return found

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            self._fail(f'"{word}"')

    def _take(self, kind: str, description: str) -> str:
        if self._next.kind != kind:
            self._fail(description)
        self._position += 1
        return self._previous.text

    def _fail(self, expected: str, culprit: Token | None = None) -> NoReturn:
        # What is missing is missing from the line that we were reading, even if the next token is on the next one.
        line = (culprit or self._previous).line
        if self._next.kind == "end" or self._next.line > line:
            raise FormulaTextError(line, f"Expected {expected}, but the line ends.")
        raise FormulaTextError(line, f'Expected {expected}, but found "{self._next.text[:40]}".')
