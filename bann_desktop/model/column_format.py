"""How a column's cells were written. A model keeps this, so that next month's file is read the same way."""

from dataclasses import dataclass
from enum import StrEnum

from bann_desktop.model.table import Kind


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Notation(StrEnum):
    """Numbers of seconds that people write as on a clock."""

    DURATION = "duration"
    TIME_OF_DAY = "time of day"


@dataclass(frozen=True)
class ColumnFormat:
    kind: Kind
    decimal: str | None = None  # "." or ",", where the file showed which.
    date_order: DateOrder | None = None
    notation: Notation | None = None
