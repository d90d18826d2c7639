"""A formula's calculated columns, tests and rules as SQL expressions.

A blank makes a test NULL, which CASE takes as false.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, assert_never

from bann_desktop.export.sql.cells import Steps, comment, commented
from bann_desktop.export.sql.dialects import Dialect
from bann_desktop.export.translation import CalculationWriter, likely_spellings, spellings_of
from bann_desktop.model import conditions
from bann_desktop.model.calculated import Constant, Definition, Operation, Reference
from bann_desktop.model.dates import Part
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, LARGEST_LOG, ODDS, PERCENT, Scale
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Kind, fold
from bann_desktop.model.words import bounds_sentence, rule_words, start_words

MOST_POINTS = round(ODDS.amount(LARGEST_LOG))

_LONGEST_DECIMAL = 15  # A literal of more characters might not become the nearest double.


class _Link(NamedTuple):
    """How the printed amounts make a prediction."""

    prediction: str  # From what the rules add up to.
    addend: str = "{0}"  # What an amount adds. Factors multiply, so it is their logarithms that add.
    largest: float | None = None  # How far the sum may go before a power overflows, if there is a power.


_LINKS = {
    ADD: _Link("({0})"),
    PERCENT: _Link("EXP({0})", "{ln}({0})", LARGEST_LOG),
    # SQL Server gives a power the type of its base, so that is written 2e0.
    ODDS: _Link(f"1 / (1 + POWER(2e0, -{{0}} / {POINTS_TO_DOUBLE}.0))", largest=MOST_POINTS),
}


@dataclass(frozen=True)
class Values(CalculationWriter):
    """Writes the expressions for a row's values, and for what the formula makes of them. A blank is NULL."""

    model: ScoringModel
    engine: Dialect
    names: Mapping[str, str]  # Where the steps have each column's value.
    steps: Steps

    def of(self, column: str) -> str:
        """Its number, its date, or its category in small letters."""
        return self.names[column]

    def _filled(self, column: str) -> str:
        """Its number or its date as the rules read it."""
        stand_in = self.model.formula.active_stand_ins.get(column)
        return self.of(column) if stand_in is None else f"COALESCE({self.of(column)}, {self.number(stand_in)})"

    def _double(self, text: str) -> str:
        return f"CAST({text} AS {self.engine.double})"

    def number(self, value: float) -> str:
        return self._double(literal(value))

    def _value(self, value: float, is_date: bool) -> str:
        return self.engine.moment(value) if is_date else literal(value)

    def _within(self, text: str, low: float, high: float) -> str:
        """A value that is never NULL, held between two ends."""
        return f"{self.engine.least}({self.engine.greatest}({text}, {literal(low)}), {literal(high)})"

    def calculation(self, definition: Definition) -> str:
        value = self.write(definition.expression)
        rounded = self.engine.significant.format(value)
        return f"CASE WHEN ABS({value}) <= {conditions.LARGEST_NUMBER}\n    THEN {rounded} END"

    def constant(self, constant: Constant) -> str:
        value = constant.value
        return self.engine.moment(value) if constant.kind is Kind.DATE else self.number(value)

    def reference(self, reference: Reference) -> str:
        return self.of(reference.column)

    def function(self, operation: Operation, arguments: list[str]) -> str:
        template = self.engine.functions[operation]
        if operation.takes is Kind.DATE:
            return self._double(template.format(*arguments))
        if len(arguments) == 1:
            return self._kept(template.format(*arguments))
        return reduce(lambda first, second: self._kept(template.format(first, second)), arguments)

    def divisor(self, text: str) -> str:
        return self._kept(f"NULLIF({text}, 0)")

    def _kept(self, text: str) -> str:
        return self.steps.then("part", text) if self.engine.is_shallow else text

    def prediction(self, formula: Formula) -> str:
        """What the formula gives: with an exposure the rate, and with several answers the points of that in view."""
        held, engine = self._before_bounds(formula), self.engine
        for function, end in ((engine.greatest, formula.bounds.least), (engine.least, formula.bounds.most)):
            if end is not None:
                held = f"{function}({held}, {self.number(end)})"
        return commented(held, bounds_sentence(formula, self.model.style(PLAIN)))

    def total(self, formula: Formula) -> str:
        """The start and what each rule adds, with no comments."""
        return "\n    + ".join([self._addend(formula.scale, formula.start), *map(self._adds, formula.rules)])

    def _before_bounds(self, formula: Formula) -> str:
        style = self.model.style(PLAIN).in_own_points
        lines = [f"-- Start: {comment(start_words(formula, style))}", self._addend(formula.scale, formula.start)]
        for number, rule in formula.numbered_rules:
            lines += [f"-- Rule {number}: {comment(rule_words(rule, style))}", f"+ {self._adds(rule)}"]
        total = "".join(f"\n    {line}" for line in lines) + "\n  "
        if formula.among:
            return f"({total})"
        if formula.exact_places is not None:
            return self.engine.rounded.format(total, formula.exact_places)
        link = _LINKS[formula.scale]
        return link.prediction.format(self._within(total, -link.largest, link.largest) if link.largest else total)

    def _adds(self, rule: Rule) -> str:
        adds = self._looked_up(rule.lookup) if rule.lookup else self._addend(rule.scale, rule.amount)
        if rule.slope:
            adds += f" * ({self._distance(rule.slope)})"
        if not rule.condition.parts:
            return adds
        return f"CASE WHEN {self.holds(rule.condition)}\n      THEN {adds} ELSE 0 END"

    def _looked_up(self, lookup: Lookup) -> str:
        """Levels that have the same amount share a test."""
        levels_by_amount: defaultdict[float, list[str]] = defaultdict(list)
        for level, amount in zip(lookup.levels, lookup.amounts, strict=True):
            levels_by_amount[amount].append(level)
        cases = []
        for amount, levels in sorted(levels_by_amount.items()):
            test = self.holds(conditions.OneOf(lookup.column, tuple(levels)))
            cases.append(f"\n      WHEN {test} THEN {self._addend(lookup.scale, amount)}")
        return f"CASE{''.join(cases)}\n      ELSE 0 END"

    def _addend(self, scale: Scale, amount: float) -> str:
        return _LINKS[scale].addend.format(self.number(amount), ln=self.engine.ln)

    def _distance(self, slope: Slope) -> str:
        """Never NULL: a blank with no stand-in has travelled nowhere."""
        if slope.origin is None:
            distance = f"COALESCE({self._filled(slope.column)}, 0)"
        elif slope.doubles:
            origin = self.number(slope.origin)
            end = min(slope.end, conditions.LARGEST_NUMBER)
            held = self._within(f"COALESCE({self._filled(slope.column)}, 0)", slope.origin, end)
            return f"{self.engine.ln}({held} / {origin}) / {self.engine.ln}({self.number(2)})"
        else:
            distance = f"{self.engine.greatest}(COALESCE({self._travelled(slope, slope.origin)}, 0), 0)"
            if slope.is_closed:
                distance = f"{self.engine.least}({distance}, {literal(abs(slope.end - slope.origin))})"
        # SQLite would divide two whole numbers without the fraction.
        return distance if slope.stride == 1 else f"{distance} / {self.number(slope.stride)}"

    def _travelled(self, slope: Slope, origin: float) -> str:
        ends = self._filled(slope.column), self._value(origin, slope.is_date)
        template = self._double(self.engine.seconds_between) if slope.is_date else "{0} - {1}"
        return template.format(*(ends if slope.rises else reversed(ends)))

    def holds(self, condition: conditions.Condition) -> str:
        match condition:
            case conditions.Threshold(column, value=value, is_date=is_date):
                return f"{self._filled(column)} {condition.sign} {self._value(value, is_date)}"
            case conditions.Between(column, low, high, is_date):
                return f"{self._filled(column)} BETWEEN {self._value(low, is_date)} AND {self._value(high, is_date)}"
            case conditions.OneOf(part=part):
                return self._category(condition) if part is None else self._calendar(condition, part)
            case conditions.Blank(column, negated):
                return f"{self.of(column)} {'IS NOT NULL' if negated else 'IS NULL'}"
            case conditions.WeightedSum():
                return self._sum(condition.with_ties_below)
            case conditions.AllOf() | conditions.Always():
                return "\n      AND ".join(self.holds(test) for test in condition.tests)
            case _:
                assert_never(condition)

    def _category(self, test: conditions.OneOf) -> str:
        engine, seen = self.engine, self.model.columns[test.column]

        def lowered(spelling: str) -> str:
            """Beyond ASCII the engine does it, so that both sides are lowered alike, however well that is."""
            return engine.string(spelling.lower()) if spelling.isascii() else f"LOWER({engine.string(spelling)})"

        spellings = spellings_of(test.levels, [*seen.levels, *seen.spellings, *likely_spellings(test.levels)])
        return f"{self.of(test.column)} {'NOT IN' if test.negated else 'IN'} ({', '.join(map(lowered, spellings))})"

    def _calendar(self, test: conditions.OneOf, part: Part) -> str:
        engine, count = self.engine, len(part.levels)
        template, numbers = {
            Part.MONTH: (engine.functions[Operation.MONTH], range(1, count + 1)),
            Part.WEEKDAY: (engine.weekday, [*range(1, count), 0]),  # The app's week starts on Monday.
            Part.HOUR: (engine.functions[Operation.HOUR], range(count)),
        }[part]
        by_level = dict(zip(map(fold, part.levels), numbers, strict=True))
        listed = ", ".join(str(by_level[fold(level)]) for level in test.levels)
        return f"{template.format(self.of(test.column))} {'NOT IN' if test.negated else 'IN'} ({listed})"

    def _sum(self, condition: conditions.WeightedSum) -> str:
        """As in the app, a margin lets a sum that equals its threshold on paper do so despite rounding."""
        terms = [self._term(term) for term in condition.terms]
        total = "\n        + ".join(f"({term}\n          - {conditions.TIE_MARGIN} * ABS({term}))" for term in terms)
        bar = f"{self.number(condition.value)} + {conditions.TIE_MARGIN} * {literal(abs(condition.value))}"
        return f"{total}\n        {condition.sign} {bar}"

    def _term(self, term: conditions.Term) -> str:
        if term.test is not None:
            return f"CASE WHEN {self.holds(term.test)} THEN {self.number(term.weight)} ELSE 0 END"
        number = self._filled(term.column)
        return number if term.weight == 1 else f"{literal(term.weight)} * {number}"


def literal(number: float) -> str:
    text = exact_text(number)
    return text if len(text) <= _LONGEST_DECIMAL else f"{number:.16e}"
