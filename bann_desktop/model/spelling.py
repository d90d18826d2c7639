"""How a formula's text is spelt: writing its parts, and reading its names, numbers and dates back as tokens.

`parsing` puts the tokens together, and docs/formula-text.md has the grammar.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, NoReturn, TypeVar, assert_never

from bann_desktop.model.conditions import AllOf, Always, Between, Blank, Condition, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import date_text, to_seconds
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.slopes import DOUBLING, Slope
from bann_desktop.model.table import Table, match_name, no_such_column
from bann_desktop.support.errors import UserError

# These need brackets as names. Any later word is a keyword only where no name could stand, so this never grows.
KEYWORDS = frozenset({"if", "and", "or", "is", "not", "one", "of", "blank", "month", "weekday"})
PLAIN_WORD = r"[^\W\d]\w*"

_TOKEN = re.compile(
    rf"""
      (?P<space>   [\s\ufeff]+ | \#[^\r\n]* )
    | (?P<name>    \[ (?: [^\]] | \]\] )*+ \] )
    | (?P<text>    " (?: [^"] | "" )*+ " | “ [^”]* ” )
    | (?P<date>    [0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}} (?: [ T][0-9]{{2}}:[0-9]{{2}} (?: :[0-9]{{2}} )? )? )
    | (?P<number>  (?: [0-9]+ \.? [0-9]* | \.[0-9]+ ) (?: [eE][-+]?[0-9]+ )? )
    | (?P<word>    {PLAIN_WORD} )
    | (?P<symbol>  <= | >= | [-+*/%=<>(),;−×·÷≤≥] )
    | (?P<stray>   . )
    """,
    re.VERBOSE,
)
_LINE_BREAK = re.compile(r"\r\n?|\n")
# What a word processor makes of a formula.
_TYPOGRAPHY = {"−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">="}
_OPENS = {"[": "name", '"': "text", "“": "text"}
_UNCLOSED = {"name": "A column's name has no closing ].", "text": "A category has no closing quotation mark."}
_RULE_LINE = re.compile(r"[\r\n][ \t]*[-+−*×][ \t]*[0-9.]+%?[ \t]+(?:if|per)\b")

_T = TypeVar("_T")

LONGEST_TEXT = 1_000_000
LONGEST_QUOTE = 40  # A message quotes no more characters of the text than this.
_MAY_FOLLOW_A_NAME = KEYWORDS | {"between", "from", "never", "per", "where"}


def slope_text(slope: Slope, product_sign: str) -> str:
    name = name_text(slope.column)
    unit = slope.period or (DOUBLING if slope.doubles else "") or (exact_text(slope.unit) if slope.unit != 1 else "")
    rate = f"per {unit} of {name}" if unit else f"per {name}"
    if slope.origin is None:
        return rate if unit else f"{product_sign} {name}"
    way = "up" if slope.rises else "down"
    end = f"to {value_text(slope.end, slope.is_date)}" if slope.is_closed else way
    return f"{rate} from {value_text(slope.origin, slope.is_date)} {end}"


def condition_text(condition: Condition) -> str:
    match condition:
        case Threshold(column):
            return f"{name_text(column)} {condition.sign} {value_text(condition.value, condition.is_date)}"
        case Between(column, low, high, is_date):
            return f"{name_text(column)} between {value_text(low, is_date)} and {value_text(high, is_date)}"
        case OneOf(column, levels, negated, part):
            subject = name_text(column) if part is None else f"{part}({name_text(column)})"
            listed = quoted(levels[0]) if len(levels) == 1 else f"one of ({', '.join(map(quoted, levels))})"
            return f"{subject} {_verb(negated)} {listed}"
        case Blank(column, negated):
            return f"{name_text(column)} {_verb(negated)} blank"
        case WeightedSum():
            first, *others = condition.terms
            head = ("-" if first.weight < 0 else "") + _unsigned_term(first)
            tail = "".join(f" {'-' if term.weight < 0 else '+'} {_unsigned_term(term)}" for term in others)
            return f"{head}{tail} {condition.sign} {exact_text(condition.value)}"
        case AllOf() | Always():
            return " and ".join(map(condition_text, condition.tests))
        case _:
            assert_never(condition)


def name_text(name: str) -> str:
    if re.fullmatch(PLAIN_WORD, name) and name.lower() not in KEYWORDS:
        return name
    return "[" + name.replace("]", "]]") + "]"


def value_text(value: float, is_date: bool) -> str:
    return date_text(value) if is_date else exact_text(value)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _unsigned_term(term: Term) -> str:
    subject = name_text(term.column) if term.test is None else f"({condition_text(term.test)})"
    return subject if abs(term.weight) == 1 else f"{exact_text(abs(term.weight))} * {subject}"


def _verb(negated: bool) -> str:
    return "is not" if negated else "is"


class FormulaTextError(UserError):
    """A mistake in a formula's text, on a line counted from 1."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"Line {line}: {problem}")
        self.line, self.problem = line, problem


class Token(NamedTuple):
    kind: str  # A group of _TOKEN, or "end".
    text: str  # Without brackets or quotation marks.
    line: int

    @property
    def is_name(self) -> bool:
        """Whether it could name a column, bare or in square brackets."""
        return self.kind in ("word", "name")


def tokenize(text: str) -> Iterator[Token]:
    line, last_line = 1, 1
    for found in _TOKEN.finditer(text):
        kind, source = str(found.lastgroup), found.group()
        if kind == "stray":
            problem = _UNCLOSED[_OPENS[source]] if source in _OPENS else f"{source!r} does not belong in a formula."
            raise FormulaTextError(line, problem)
        if kind != "space":
            last_line = line
            yield Token(kind, _content(kind, source), line)
        line += len(_LINE_BREAK.findall(source))
    yield Token("end", "", last_line)


def root_cause(text: str, error: FormulaTextError) -> FormulaTextError:
    """A mark left open swallows the rules below it, and the text stops making sense only later. Blame the mark."""
    with suppress(FormulaTextError):
        for token in tokenize(text):
            if token.line <= error.line and _RULE_LINE.search(token.text):
                return FormulaTextError(token.line, _UNCLOSED[token.kind])
    return error


def _content(kind: str, source: str) -> str:
    if kind in ("name", "text"):
        return source[1:-1].replace(source[-1] * 2, source[-1])
    return _TYPOGRAPHY.get(source, source)


class Cursor:
    """With a table, a column takes its spelling, and an unknown column or one of the wrong kind is a mistake."""

    def __init__(self, text: str, table: Table | None) -> None:
        self.tokens = list(tokenize(text))
        self._words = {at: one.text.lower() for at, one in enumerate(self.tokens) if one.kind in ("word", "symbol")}
        self.position = 0
        self.table = table and table.emptied()  # Names and kinds are checked, and rows are not needed for that.

    @property
    def next(self) -> Token:
        return self.ahead(0)

    @property
    def previous(self) -> Token:
        return self.tokens[max(self.position - 1, 0)]

    def ahead(self, steps: int) -> Token:
        return self.tokens[min(self.position + steps, len(self.tokens) - 1)]

    def at(self, *words: str, ahead: int = 0) -> bool:
        return self._words.get(self.position + ahead) in words

    def accept(self, word: str) -> bool:
        """Step over this word or symbol, if it comes next."""
        found = self.at(word)
        if found:
            self.position += 1
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.fail(f'"{word}"')

    def take(self, kind: str, description: str) -> str:
        if self.next.kind != kind:
            self.fail(description)
        self.position += 1
        return self.previous.text

    def fail(self, expected: str, culprit: Token | None = None) -> NoReturn:
        # What is missing is missing from the line that we were reading, even if the next token is on the next one.
        line = (culprit or self.previous).line
        if self.next.kind == "end" or self.next.line > line:
            raise FormulaTextError(line, f"Expected {expected}, but the line ends.")
        raise FormulaTextError(line, f'Expected {expected}, but found "{self.next.text[:LONGEST_QUOTE]}".')

    def name(self) -> str:
        if self.next.kind != "word":
            return self.take("name", "a column's name")
        if self.at(*KEYWORDS):
            self.fail(f"a column's name (write [{self.next.text}] for a column of that name)")
        name = self.take("word", "a column's name")
        if self.next.kind == "word" and not self.at(*_MAY_FOLLOW_A_NAME):
            raise UserError(f"A name of several words goes in square brackets, like [{name} {self.next.text}].")
        return name

    def column(self) -> str:
        name = self.name()
        return name if self.table is None else column_called(name, self.table.names)

    def check_kinds(self, work_out: Callable[[Table], object]) -> None:
        """Try what was just read on the table, so that a column of the wrong kind is blamed on this line."""
        if self.table is not None:
            work_out(self.table)

    def level(self) -> str:
        return self.take("text", "a category in quotation marks")

    def date(self) -> float:
        text = self.take("date", "a date")
        try:
            return to_seconds(datetime.fromisoformat(text))
        except ValueError:
            raise UserError(f"{text} is not a real date. Write dates as year-month-day.") from None

    def sign(self) -> float:
        if self.accept("-"):
            return -1.0
        self.accept("+")
        return 1.0

    def number(self, *, comma_may_follow: bool = False) -> float:
        number = float(self.take("number", "a number"))
        if self.at(",") and not comma_may_follow:
            raise UserError("Write numbers with a decimal point and no thousands marks, like 1850.5.")
        return number

    @property
    def at_next_rule(self) -> bool:
        """A sign and a number that begin the next rule must not be taken for the end of this one."""
        has_amount = self.ahead(1).kind == "number" and self.at("if", "per", "%", ahead=2)
        return self.at_lookup or (self.at("+", "-") and has_amount)

    @property
    def at_lookup(self) -> bool:
        return self.at("+", "*") and self.at("depending", ahead=1) and self.at("on", ahead=2)

    def value(self, is_date: bool = False) -> float:
        if is_date:
            return self.date()
        if self.at_next_rule:
            self.fail("a number")
        return self.sign() * self.number()


def column_called(typed: str, names: Collection[str]) -> str:
    """The table's own spelling of a name that the user typed."""
    name = match_name(typed, names)
    if name is None:
        raise UserError(no_such_column(typed, names))
    return name


def read_whole(text: str, table: Table | None, read: Callable[[Cursor], _T]) -> _T:
    """What `read` makes of all the text, or a FormulaTextError."""
    if len(text) > LONGEST_TEXT:
        raise FormulaTextError(1, f"The text is too long for a formula (over {LONGEST_TEXT:,} characters).")
    try:
        cursor = Cursor(text, table)
        result = read(cursor)
        if cursor.next.kind != "end":
            cursor.fail("nothing more", cursor.next)
    except FormulaTextError as error:
        raise root_cause(text, error) from None
    except UserError as error:  # The model's own classes know nothing of lines.
        raise root_cause(text, FormulaTextError(cursor.previous.line, str(error))) from None
    return result
