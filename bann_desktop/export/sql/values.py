"""A row's numbers, dates and categories in SQL, read from whatever types the table has."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from bann_desktop.export.arithmetic import CalculationWriter
from bann_desktop.export.sql.dialects import Dialect
from bann_desktop.model.calculated.definitions import Definition
from bann_desktop.model.calculated.expressions import Constant, Operation, Reference
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import to_datetime
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Kind

_LONGEST_DECIMAL = 15  # A literal of more characters might not become the nearest double.


@dataclass(frozen=True)
class Values(CalculationWriter):
    """Writes the expressions for a row's values. The table is called `t`, and a blank is NULL."""

    model: ScoringModel
    engine: Dialect
    calculated: Mapping[str, str]  # The query's name for each calculated column.

    def stored(self, column: str) -> str:
        return f"t.{self.engine.name(column)}"  # SQLite takes an unknown bare name for a string.

    def of(self, column: str) -> str:
        """Its value, whatever its kind."""
        seen = self.model.columns.get(column)
        if column in self.calculated or (seen and seen.kind is Kind.NUMBER):
            return self.number(column)
        return self.date(column) if seen and seen.kind is Kind.DATE else self.text(column)

    def number(self, column: str) -> str:
        if column in self.calculated:
            return f"t.{self.calculated[column]}"
        engine, stored, seen = self.engine, self.stored(column), self.model.columns.get(column)
        if (written := self.model.formats.get(column)) and written.notation:
            return f"CASE {engine.clock.format(stored)} ELSE {engine.number.format(stored)} END"
        may_be_flag = seen is not None and {seen.low, seen.high} <= {None, 0, 1}
        return engine.number.format(engine.truth_as_digit.format(stored) if may_be_flag else stored)

    def date(self, column: str) -> str:
        return self.engine.date.format(self.stored(column))

    def text(self, column: str) -> str:
        return f"NULLIF({self.engine.text.format(self.stored(column))}, '')"

    def moment(self, seconds: float) -> str:
        return self.engine.timestamp.format(f"'{to_datetime(seconds).isoformat(' ')}'")

    def double(self, text: str) -> str:
        return f"CAST({text} AS {self.engine.double})"

    def within(self, text: str, low: float, high: float) -> str:
        """A value that is never NULL, held between two ends."""
        return f"{self.engine.least}({self.engine.greatest}({text}, {literal(low)}), {literal(high)})"

    def distance(self, slope: Slope) -> str:
        """Never NULL: a blank has travelled nowhere."""
        if slope.origin is None:
            distance = f"COALESCE({self.number(slope.column)}, 0)"
        else:
            distance = f"{self.engine.greatest}(COALESCE({self._travelled(slope, slope.origin)}, 0), 0)"
            if slope.is_closed:
                distance = f"{self.engine.least}({distance}, {literal(abs(slope.end - slope.origin))})"
        # SQLite would divide two whole numbers without the fraction.
        return distance if slope.stride == 1 else f"{distance} / {self.double(literal(slope.stride))}"

    def calculation(self, definition: Definition) -> str:
        value = self.write(definition.expression)
        return f"CASE WHEN ABS({value}) <= {LARGEST_NUMBER}\n    THEN {self.engine.significant.format(value)} END"

    def constant(self, constant: Constant) -> str:
        return self.moment(constant.value) if constant.kind is Kind.DATE else self.double(literal(constant.value))

    def reference(self, reference: Reference) -> str:
        return self.date(reference.column) if reference.kind is Kind.DATE else self.number(reference.column)

    def function(self, operation: Operation, arguments: list[str]) -> str:
        template = self.engine.functions[operation]
        if operation.takes is Kind.DATE:
            return self.double(template.format(*arguments))
        return reduce(template.format, arguments) if len(arguments) > 1 else template.format(*arguments)

    def divisor(self, text: str) -> str:
        return f"NULLIF({text}, 0)"

    def _travelled(self, slope: Slope, origin: float) -> str:
        if slope.is_date:
            ends, template = (self.date(slope.column), self.moment(origin)), self.double(self.engine.seconds_between)
        else:
            ends, template = (self.number(slope.column), literal(origin)), "{0} - {1}"
        return template.format(*(ends if slope.rises else reversed(ends)))


def literal(number: float) -> str:
    text = exact_text(number)
    return text if len(text) <= _LONGEST_DECIMAL else f"{number:.16e}"
