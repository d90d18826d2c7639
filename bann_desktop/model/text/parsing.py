"""Reading a formula's text, by recursive descent. Nothing is ever evaluated."""

from dataclasses import replace

from bann_desktop.model.calculated.definitions import MOST_DEFINITIONS, Definition, with_calculated
from bann_desktop.model.conditions import ALWAYS
from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.scale import ADD, ODDS, PERCENT, Scale
from bann_desktop.model.slopes import DOWN, UP, Period, Slope
from bann_desktop.model.table import Table
from bann_desktop.model.text.conditions import read_condition
from bann_desktop.model.text.cursor import Cursor, read_whole
from bann_desktop.model.text.expressions import read_definition
from bann_desktop.model.text.tokens import FormulaTextError
from bann_desktop.support.errors import UserError


def parse_formula(text: str, table: Table | None = None, target: str = "y") -> Formula:
    """The formula that `text` spells, or a FormulaTextError. It predicts `target` unless it names a column itself.

    With a table, columns take the table's spelling, and an unknown column or one of the wrong kind is a mistake.
    """
    return read_whole(text, table, lambda cursor: _Parser(cursor).formula(target))


class _Parser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._scale: Scale | None = None  # It is unknown until the start or the first rule shows it.
        self._start: float | None = None
        self._rules: list[Rule] = []

    def formula(self, target: str) -> Formula:
        cursor = self._cursor
        if cursor.next.kind == "end":
            raise FormulaTextError(1, "The text is empty. A formula starts like this: Price = 1000")
        definitions_begin = self._where_definitions_begin()
        definitions, end = self._definitions(definitions_begin)
        positive = exposure = None
        if cursor.next.kind != "number" and not cursor.at("+", "-"):
            target, positive = self._target()
            exposure = cursor.column() if cursor.accept("per") else None
            cursor.expect("=")
        self._line(is_first=True)
        while cursor.position < definitions_begin:
            self._line(is_first=False)
        cursor.position = end
        scale = self._scale or ADD
        start = scale.neutral if self._start is None else self._start
        return Formula(target, start, tuple(self._rules), positive, scale, exposure, definitions)

    def _where_definitions_begin(self) -> int:
        """That position, or else the end. A column called `where` is never followed by a name and `=`."""
        cursor = self._cursor
        last = len(cursor.tokens) - 1
        for at in range(1, last):
            if cursor.at("where", ahead=at) and cursor.ahead(at + 1).is_name and cursor.at("=", ahead=at + 2):
                return at
        return last

    def _definitions(self, begin: int) -> tuple[tuple[Definition, ...], int]:
        """The definitions, and where they end. They are read first, because the rules may read their columns."""
        cursor = self._cursor
        cursor.position = begin
        definitions: list[Definition] = []
        while cursor.accept("where"):
            definition = read_definition(cursor)
            if any(definition.name == earlier.name or definition.name in earlier.reads for earlier in definitions):
                raise UserError(f'"{definition.name}" must be defined once, before the columns that are made from it.')
            if len(definitions) == MOST_DEFINITIONS:
                raise UserError(f"A formula can have at most {MOST_DEFINITIONS} calculated columns.")
            definitions.append(definition)
            if cursor.table is not None:
                cursor.table = with_calculated(cursor.table, [definition])
        end, cursor.position = cursor.position, 0
        return tuple(definitions), end

    def _target(self) -> tuple[str, str | None]:
        cursor = self._cursor
        if not cursor.accept("("):
            return cursor.name(), None
        name = cursor.name()
        cursor.expect("is")
        positive = cursor.level()
        cursor.expect(")")
        return name, positive

    def _line(self, is_first: bool) -> None:
        """A rule, or the start, which is the one number that stands alone."""
        cursor = self._cursor
        if cursor.at("or"):
            raise FormulaTextError(cursor.next.line, 'A rule cannot use "or". Write two rules, or use "is one of".')
        if not is_first and not cursor.at("+", "-", "*"):
            cursor.fail("a new rule, starting with +, - or *", cursor.next)
        if is_first and cursor.at("*"):
            cursor.fail("a number")
        multiplies = cursor.accept("*")
        amount = cursor.number() if multiplies else cursor.sign() * cursor.number()
        if not multiplies and cursor.accept("%"):
            multiplies, amount = True, PERCENT.amount_read_as(amount)
        elif not multiplies and cursor.accept("points"):
            self._settle(ODDS)
        if cursor.at("if", "per") or (self._at_product and not multiplies):
            adding_scale = ODDS if self._scale is ODDS else ADD  # "points" need only be said once.
            self._settle(PERCENT if multiplies else adding_scale)
            self._add_rule(amount)
        elif multiplies or self._start is not None:
            cursor.fail('"if" or "per"')
        else:
            self._start = amount
            if cursor.accept(";"):
                cursor.expect("percent")
                self._settle(PERCENT)

    @property
    def _at_product(self) -> bool:
        return self._cursor.at("*") and self._cursor.ahead(1).is_name

    def _settle(self, scale: Scale) -> None:
        if self._scale not in (None, scale):
            raise UserError("A formula is all in amounts (+ 500), all in factors (* 1.15 or + 15%), or all in points.")
        self._scale = scale

    def _add_rule(self, amount: float) -> None:
        cursor = self._cursor
        if len(self._rules) == MOST_RULES:
            raise UserError(f"A formula can have at most {MOST_RULES} rules.")
        slope = self._slope()
        condition = read_condition(cursor) if cursor.accept("if") else ALWAYS
        rule = Rule(condition, amount, slope=slope, scale=self._scale or ADD)
        cursor.check_kinds(rule.activity)
        while cursor.accept(";"):
            if cursor.accept("name"):
                rule = replace(rule, name=cursor.take("text", "the rule's name in quotation marks"))
            elif cursor.accept("locked"):
                rule = replace(rule, locked=True)
            elif cursor.accept("off"):
                rule = replace(rule, enabled=False)
            else:
                cursor.fail('"name", "locked" or "off"')
        self._rules.append(rule)

    def _slope(self) -> Slope | None:
        cursor = self._cursor
        if cursor.accept("*"):
            return Slope(cursor.column())
        if not cursor.accept("per"):
            return None
        unit, period = 1.0, None
        if cursor.next.kind == "number":
            unit = cursor.number()
            cursor.expect("of")
        elif cursor.at(*Period) and cursor.at("of", ahead=1):
            period = Period(cursor.take("word", "a period").lower())
            cursor.expect("of")
        column = cursor.column()
        if not cursor.accept("from"):
            return Slope(column, unit=unit, period=period)
        if period is None and cursor.next.kind == "date":
            raise UserError("A trend needs its period, like this: per year of Sold from 2020-01-01 up")
        origin = cursor.value(is_date=period is not None)
        return Slope(column, origin, self._slope_end(origin, is_date=period is not None), unit, period)

    def _slope_end(self, origin: float, *, is_date: bool) -> float:
        """`to 0`, `down`, or as people also say it, `down to 0`."""
        cursor = self._cursor
        if not cursor.at("to", "up", "down"):
            cursor.fail('"to", "up" or "down"')
        way = cursor.take("word", "an ending").lower()
        if way != "to" and not cursor.accept("to"):
            return UP if way == "up" else DOWN
        end = cursor.date() if is_date else cursor.sign() * cursor.number()
        if (way == "up" and end < origin) or (way == "down" and end > origin):
            raise UserError(f'The slope is said to go "{way}", but its end lies the other way.')
        return end
