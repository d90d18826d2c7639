"""Calculated columns as spreadsheet formulas."""

from collections.abc import Callable
from dataclasses import dataclass

from bann_desktop.export.arithmetic import CalculationWriter
from bann_desktop.export.sheets import day_number
from bann_desktop.export.workbook import calendar
from bann_desktop.export.workbook.steps import Slot
from bann_desktop.model.calculated.definitions import SIGNIFICANT_DIGITS
from bann_desktop.model.calculated.expressions import Constant, Operation, Reference
from bann_desktop.model.table import Kind


@dataclass(frozen=True)
class SheetCalculations(CalculationWriter):
    slot_of: Callable[[str], Slot]  # Where a column's tidied value is.
    has_early_dates: bool  # Dates before March 1900 take longer formulas, so others go without them.

    def constant(self, constant: Constant) -> str:
        value = day_number(constant.value) if constant.kind is Kind.DATE else constant.value
        return repr(value).upper().removesuffix(".0")

    def reference(self, reference: Reference) -> str:
        return str(self.slot_of(reference.column))

    def function(self, operation: Operation, arguments: list[str]) -> str:
        if operation is Operation.DAYS:
            return "(INT({})-INT({}))".format(*arguments)
        if operation.takes is Kind.NUMBER:
            return f"{operation}({','.join(arguments)})"
        (day,) = arguments
        if operation is Operation.HOUR:
            return calendar.hour(day)
        if self.has_early_dates:
            if operation is Operation.YEAR:
                return calendar.early_year(day)
            day = calendar.within_reach(day)
        return f"ROUNDUP(MONTH({day})/3,0)" if operation is Operation.QUARTER else f"{operation}({day})"


def significant(number: Slot) -> str:
    """Rounded as a calculated column is. Zero and a blank stay as they are."""
    return f"IF(N({number})=0,{number},ROUND({number},{SIGNIFICANT_DIGITS - 1}-INT(LOG10(ABS({number})))))"
