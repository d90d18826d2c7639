"""Reading the text of a formula, a condition or a calculated column, by recursive descent. Nothing is evaluated."""

import re
from dataclasses import replace

from bann_desktop.model import calculated, conditions
from bann_desktop.model.bounds import PredictionBounds
from bann_desktop.model.calculated import BINDING, Definition, Expression, Operation
from bann_desktop.model.dates import Part
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.model.scale import ADD, ODDS, PERCENT, Scale
from bann_desktop.model.slopes import DOUBLING, DOWN, UP, Period, Slope
from bann_desktop.model.spelling import LONGEST_QUOTE, Cursor, FormulaTextError, name_text, read_whole
from bann_desktop.model.table import Kind, Table, fold
from bann_desktop.model.target import Positive
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.errors import UserError

# Within these limits, a definition also fits in one cell of a workbook.
MOST_VALUES = 24  # This counts columns, numbers and dates.
DEEPEST = 8  # This counts brackets, functions and signs within each other.

FUNCTIONS = tuple(one for one in Operation if one not in BINDING and one is not Operation.NEGATE)
_BY_NAME = {function.value: function for function in FUNCTIONS} | {"LOG": Operation.LOG10}
_SPACED_NAME = re.compile(r"\s*(?P<name>[^\s\[=][^=\n]{0,200})(?==)")  # On its own, a name needs no square brackets.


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
        self._stand_ins: dict[str, float] = {}
        self._starts: dict[str, float] = {}  # Of several answers.

    def formula(self, target: str) -> Formula:
        cursor = self._cursor
        if cursor.next.kind == "end":
            raise FormulaTextError(1, "The text is empty. A formula starts like this: Price = 1000")
        definitions_begin = self._where_definitions_begin()
        definitions, end = self._definitions(definitions_begin)
        positive: Positive = None
        exposure = None
        if cursor.next.kind != "number" and not cursor.at("+", "-"):
            target, positive = self._target()
            exposure = cursor.column() if cursor.accept("per") else None
            cursor.expect("=")
        if cursor.at("("):
            self._read_starts()
        else:
            self._line(is_first=True)
        while cursor.position < definitions_begin and not cursor.at("never"):
            self._line(is_first=False)
        bounds = self._bounds()
        if cursor.position < definitions_begin:
            raise FormulaTextError(cursor.next.line, "The bounds come once, after the last rule.")
        cursor.position = end
        bounds = bounds or self._bounds()  # They are easily typed at the very end.
        scale = self._scale or ADD
        start = scale.neutral if self._start is None else self._start
        formula = Formula(target, start, (), positive, scale, exposure, definitions, bounds)
        formula = replace(self._with_answers(formula), rules=tuple(self._rules))
        return formula.with_stand_ins(self._stand_ins)

    def _read_starts(self) -> None:
        cursor, self._scale, self._start = self._cursor, ODDS, 0.0
        answers, starts = self._entries(ODDS)
        if not 2 < len(answers) == len({*map(fold, answers)}):
            raise UserError("List three or more different answers here. For two, begin like this: Left = -40 points")
        self._starts = dict(zip(answers, starts, strict=True))
        cursor.expect("points")
        self._after_start()

    def _with_answers(self, formula: Formula) -> Formula:
        if not (among := tuple(self._starts)):
            return formula
        in_view = [one for one in among if formula.outcome.answers in ((), (one,))]
        if not in_view or formula.exposure or formula.bounds:
            raise UserError("A formula for several answers has no exposure or bounds, and can name only one of them.")
        return replace(formula, positive=in_view[0], among=among).with_starts([*self._starts.values()])

    def _bounds(self) -> PredictionBounds:
        cursor, ends = self._cursor, dict[str, float]()
        while cursor.accept("never") or (ends and cursor.accept("or")):
            sides = [side for side in ("below", "above") if side not in ends]
            if not cursor.at(*sides):
                cursor.fail(listed(quoted(sides), "or") or "nothing more")
            side = cursor.take("word", "a side").lower()
            ends[side] = cursor.value() + 0.0
        return PredictionBounds(ends.get("below"), ends.get("above"))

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
            definition = _definition(cursor)
            if any(definition.name == earlier.name or definition.name in earlier.reads for earlier in definitions):
                raise UserError(f'"{definition.name}" must be defined once, before the columns that are made from it.')
            if len(definitions) == calculated.MOST_DEFINITIONS:
                raise UserError(f"A formula can have at most {calculated.MOST_DEFINITIONS} calculated columns.")
            definitions.append(definition)
            if cursor.table is not None:
                cursor.table = calculated.with_calculated(cursor.table, [definition])
        end, cursor.position = cursor.position, 0
        return tuple(definitions), end

    def _target(self) -> tuple[str, Positive]:
        cursor = self._cursor
        if not cursor.accept("("):
            return cursor.name(), None
        name = cursor.name()
        cursor.expect("is")
        answers = tuple(dict.fromkeys(_levels(cursor)))
        cursor.expect(")")
        return name, answers if answers[1:] else answers[0]

    def _line(self, is_first: bool) -> None:
        """A rule, or the start, which is the one number that stands alone."""
        cursor = self._cursor
        if cursor.at("or"):
            raise FormulaTextError(cursor.next.line, 'A rule cannot use "or". Write two rules, or use "is one of".')
        if not is_first and not cursor.at("+", "-", "*"):
            cursor.fail("a new rule, starting with +, - or *", cursor.next)
        if is_first and cursor.at("*"):
            cursor.fail("a number")
        if self._starts:
            self._add_rule_for_answers()
            return
        if cursor.at_lookup:
            scale = self._settle_by_sign(multiplies=cursor.at("*"))
            cursor.position += 3
            self._add_rule(scale.neutral, Lookup(cursor.column(), *self._entries(scale), scale))
            return
        multiplies = cursor.accept("*")
        amount = cursor.number() if multiplies else cursor.sign() * cursor.number()
        if not multiplies and cursor.accept("%"):
            multiplies, amount = True, PERCENT.amount_read_as(amount)
        elif not multiplies and cursor.accept("points"):
            self._settle(ODDS)
        if cursor.at("if", "per") or (self._at_product and not multiplies):
            self._settle_by_sign(multiplies)
            self._add_rule(amount)
        elif multiplies or self._start is not None:
            cursor.fail('"if" or "per"')
        else:
            self._start = amount
            self._after_start()

    def _after_start(self) -> None:
        cursor = self._cursor
        while cursor.accept(";"):
            if cursor.accept("blanks"):
                self._read_stand_ins()
            elif cursor.accept("percent"):
                self._settle(PERCENT)
            else:
                cursor.fail('"percent" or "blanks count as"')

    def _add_rule_for_answers(self) -> None:
        cursor, amounts = self._cursor, list[float]()
        if not (cursor.accept("+") and cursor.accept("(")):
            cursor.fail("the points of each answer, like this: + (12, 0, -30)")
        while not amounts or cursor.accept(","):
            amounts.append(cursor.sign() * cursor.number(comma_may_follow=True) + 0.0)
        if len(amounts) != len(self._starts):
            raise UserError(f"Each rule needs {len(self._starts)} amounts, one for each answer.")
        cursor.expect(")")
        self._add_rule(amounts[0])
        self._rules[-1] = self._rules[-1].with_amounts(amounts, 0)

    def _entries(self, scale: Scale) -> tuple[tuple[str, ...], tuple[float, ...]]:
        cursor = self._cursor
        cursor.expect("(")
        levels, amounts = list[str](), list[float]()
        while not levels or cursor.accept(","):
            levels.append(cursor.level())
            cursor.expect("=")
            amount = cursor.sign() * cursor.number(comma_may_follow=cursor.ahead(2).kind == "text") + 0.0
            amounts.append(PERCENT.amount_read_as(amount) if scale is PERCENT and cursor.accept("%") else amount)
        cursor.expect(")")
        return tuple(levels), tuple(amounts)

    def _read_stand_ins(self) -> None:
        cursor = self._cursor
        for word in ("count", "as", "("):
            cursor.expect(word)
        has_more = True
        while has_more:
            name = cursor.column()
            if name in self._stand_ins:
                raise UserError(f'A blank in "{name}" can count as only one number.')
            cursor.check_kinds(Slope(name).distance)
            cursor.expect("=")
            self._stand_ins[name] = cursor.sign() * cursor.number(comma_may_follow=cursor.ahead(2).is_name) + 0.0
            conditions.require_finite(self._stand_ins[name])
            has_more = cursor.accept(",")
        cursor.expect(")")

    @property
    def _at_product(self) -> bool:
        return self._cursor.at("*") and self._cursor.ahead(1).is_name and not self._cursor.at_lookup

    def _settle_by_sign(self, multiplies: bool) -> Scale:
        adding = ODDS if self._scale is ODDS else ADD  # "points" need only be said once.
        return self._settle(PERCENT if multiplies else adding)

    def _settle(self, scale: Scale) -> Scale:
        if self._scale not in (None, scale):
            raise UserError("A formula is all in amounts (+ 500), all in factors (* 1.15 or + 15%), or all in points.")
        self._scale = scale
        return scale

    def _add_rule(self, amount: float, lookup: Lookup | None = None) -> None:
        cursor = self._cursor
        if len(self._rules) == MOST_RULES:
            raise UserError(f"A formula can have at most {MOST_RULES} rules.")
        slope = self._slope()
        condition = _condition(cursor) if cursor.accept("if") else conditions.ALWAYS
        rule = Rule(condition, amount, slope=slope, scale=self._scale or ADD, lookup=lookup)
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
        if self._at_product and cursor.accept("*"):
            return Slope(cursor.column())
        if not cursor.accept("per"):
            return None
        unit, period = 1.0, None
        if doubles := cursor.at(DOUBLING) and cursor.at("of", ahead=1):
            cursor.position += 2
        elif cursor.next.kind == "number":
            unit = cursor.number()
            cursor.expect("of")
        elif cursor.at(*Period) and cursor.at("of", ahead=1):
            period = Period(cursor.take("word", "a period").lower())
            cursor.expect("of")
        column = cursor.column()
        if not cursor.accept("from"):
            return Slope(column, unit=unit, period=period, doubles=doubles)
        if period is None and cursor.next.kind == "date":
            raise UserError("A trend needs its period, like this: per year of Sold from 2020-01-01 up")
        origin = cursor.value(is_date=period is not None)
        return Slope(column, origin, self._slope_end(origin, is_date=period is not None), unit, period, doubles)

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


def parse_condition(text: str, table: Table | None = None) -> conditions.Condition:
    """With a table, an unknown column or one of the wrong kind is a mistake."""
    return read_whole(text, table, _condition)


def _condition(cursor: Cursor) -> conditions.Condition:
    comparisons = [_comparison(cursor)]
    while cursor.accept("and"):
        comparisons.append(_comparison(cursor))
    tests = [one for one in comparisons if not isinstance(one, conditions.WeightedSum)]
    if len(comparisons) > 1 and tests != comparisons:
        raise UserError('A weighted sum cannot be joined to another test with "and".')
    condition = conditions.all_of(*tests) if tests else comparisons[0]
    cursor.check_kinds(condition.holds)
    return condition


def _comparison(cursor: Cursor) -> conditions.Test | conditions.WeightedSum:
    if _at_part(cursor) or cursor.at("is", ahead=1):
        return _category_test(cursor)
    terms = [_term(cursor)]
    while cursor.at("+", "-") and not cursor.at_next_rule:
        terms.append(_term(cursor))
    if len(terms) > 1:
        above, ties_above = _sign(cursor)
        return conditions.WeightedSum(tuple(terms), above, cursor.value(), ties_above)
    column = terms[0].column
    if terms[0] != conditions.Term(column, 1):
        raise UserError("A single column is compared as it is, with no weight, sign or brackets.")
    if cursor.accept("between"):
        is_date = cursor.next.kind == "date"
        low = cursor.value(is_date)
        cursor.expect("and")
        return conditions.Between(column, low, cursor.value(is_date), is_date)
    above, ties_above = _sign(cursor)
    is_date = cursor.next.kind == "date"
    return conditions.Threshold(column, above, cursor.value(is_date), is_date, ties_above)


def _category_test(cursor: Cursor) -> conditions.OneOf | conditions.Blank:
    column, part = _subject(cursor)
    cursor.expect("is")
    negated = cursor.accept("not")
    if cursor.accept("blank"):
        if part is not None:
            raise UserError(f"The {part} is blank only if its date is. Write {name_text(column)} is blank.")
        return conditions.Blank(column, negated)
    return conditions.OneOf(column, _levels(cursor), negated, part)


def _levels(cursor: Cursor) -> tuple[str, ...]:
    if not cursor.accept("one"):
        return (cursor.level(),)
    cursor.expect("of")
    cursor.expect("(")
    levels = [cursor.level()]
    while cursor.accept(","):
        levels.append(cursor.level())
    cursor.expect(")")
    return tuple(levels)


def _term(cursor: Cursor) -> conditions.Term:
    weight = cursor.sign()
    if cursor.next.kind == "number":
        weight *= cursor.number()
        cursor.expect("*")
    if not cursor.accept("("):
        return conditions.Term(cursor.column(), weight)
    column, part = _subject(cursor)
    cursor.expect("is")
    term = conditions.Term(column, weight, cursor.level(), part)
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
    if not cursor.at(*conditions.SIGNS):
        cursor.fail('">", ">=", "<", "<=", "between" or "is"')
    return conditions.SIGNS[cursor.take("symbol", "a comparison")]


def parse_definition(text: str, table: Table | None = None) -> Definition:
    """`DTI = Debt / Income`. With a table, an unknown column or one of the wrong kind is a mistake."""
    if spaced := _SPACED_NAME.match(text):
        text = name_text(spaced["name"].strip()) + text[spaced.end() :]
    return read_whole(text, table, _definition)


def _definition(cursor: Cursor) -> Definition:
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
            right = self.operations(kind, depth, BINDING[operation] + 1)
            expression = calculated.Calculation(operation, (expression, right))
        return expression

    def _operand(self, kind: Kind, depth: int) -> Expression:
        cursor = self._cursor
        if depth > DEEPEST:
            raise UserError(f"Brackets can go at most {DEEPEST} deep. Make a column of the inner part first.")
        if cursor.accept("+"):
            return self._operand(kind, depth + 1)
        if cursor.accept("-"):
            return calculated.Calculation(Operation.NEGATE, (self._operand(kind, depth + 1),))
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
            return calculated.Constant(cursor.date(), Kind.DATE)
        if cursor.next.kind == "number":
            number = cursor.number(comma_may_follow=depth > 0)
            return calculated.Constant(number / 100 if cursor.accept("%") else number)
        if not cursor.next.is_name:
            cursor.fail("a column, a number or a function")
        return calculated.Reference(cursor.column(), kind)

    def _function(self, depth: int) -> calculated.Calculation:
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
        return calculated.Calculation(function, tuple(arguments))
