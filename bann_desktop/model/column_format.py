"""How a column's cells were written. A model keeps this, so that next month's file is read the same way."""

from dataclasses import dataclass
from enum import StrEnum

from bann_desktop.model.table import Kind
from bann_desktop.support.saved import Json, checked, maybe, require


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
    unit: str | None = None  # The currency or unit written with the numbers: "$", "kg", "%".


def encode_format(written: ColumnFormat) -> Json:
    """The keys are part of the formats of both the project file and the model file."""
    return {
        "kind": written.kind,
        "decimal": written.decimal,
        "date_order": written.date_order,
        "notation": written.notation,
        "unit": written.unit,
    }


def decode_format(saved: Json) -> ColumnFormat:
    """Files of version 1 have no notation and no unit. Other keys in `saved` are ignored."""
    kind, notation = Kind(saved["kind"]), maybe(Notation, saved.get("notation"))
    require(saved["decimal"] in (None, ".", ",") and (notation is None or kind is Kind.NUMBER))
    unit = maybe(lambda text: checked(str, text), saved.get("unit"))
    return ColumnFormat(kind, saved["decimal"], maybe(DateOrder, saved["date_order"]), notation, unit)
