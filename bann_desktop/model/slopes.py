"""A slope counts how far a column has travelled from one value toward another."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, filled, require_value, stand_in_field, values_of
from bann_desktop.model.dates import DAY
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

UP, DOWN = math.inf, -math.inf  # The ends of slopes that never stop.
DOUBLING = "doubling"  # The unit of a slope that `doubles`, as it is typed and said.


class Period(StrEnum):
    """The unit of a slope over dates. Months and years have their average length, so a trend is a straight line."""

    DAY = "day"
    MONTH = "month"
    YEAR = "year"

    @property
    def days(self) -> float:
        return {Period.DAY: 1.0, Period.MONTH: 365.25 / 12, Period.YEAR: 365.25}[self]


@dataclass(frozen=True)
class Slope:
    """From `origin` toward `end`, which may be the lower, in steps of `unit`.

    With no origin it is the plain product: the column's own value, negative or not. With a `period` the column holds
    dates, the ends are in seconds, and that period is the unit. One that `doubles` counts how often the origin has
    doubled. A blank with no stand-in has travelled nowhere.
    """

    column: str
    origin: float | None = None
    end: float = UP
    unit: float = 1.0
    period: Period | None = None
    doubles: bool = False
    stand_in: float | None = stand_in_field()

    def __post_init__(self) -> None:
        for value in self.cuts:
            require_value(value, self.is_date)
        if not 1 / LARGEST_NUMBER <= self.unit <= LARGEST_NUMBER:
            raise UserError("A slope's unit must be more than 0.")
        if self.is_date and (self.origin is None or self.unit != 1):
            raise UserError("A trend is per day, month or year, and starts from a date.")
        if self.origin is None and self.end != UP:
            raise UserError("A slope that stops somewhere must also start somewhere.")
        if self.origin == self.end:
            raise UserError("A slope's two ends must differ.")
        if self.doubles and (self.is_date or self.unit != 1 or not 1 / LARGEST_NUMBER <= self.span[0] == self.origin):
            raise UserError("Doublings are counted upward, from a number above 0.")

    @property
    def is_date(self) -> bool:
        return self.period is not None

    @property
    def needs(self) -> Kind:
        return Kind.DATE if self.is_date else Kind.NUMBER

    @property
    def is_closed(self) -> bool:
        return self.end not in (UP, DOWN)

    @property
    def rises(self) -> bool:
        """Whether the distance grows with the column."""
        return self.origin is None or self.end > self.origin

    @property
    def cuts(self) -> tuple[float, ...]:
        """The values at which it bends."""
        if self.origin is None:
            return ()
        return (self.origin, self.end) if self.is_closed else (self.origin,)

    @property
    def span(self) -> tuple[float, float]:
        """The values over which it moves, the lower end first."""
        if self.origin is None:
            return DOWN, UP
        return (self.origin, self.end) if self.rises else (self.end, self.origin)

    @property
    def pieces(self) -> int:
        return 1 + len(self.cuts)

    @property
    def stride(self) -> float:
        """One unit, in the column's own values."""
        return self.unit if self.period is None else self.period.days * DAY

    def stride_at(self, value: float) -> float:
        """The same near one value, which matters for doublings."""
        return value * math.log(2) if self.doubles else self.stride

    def overlaps(self, other: "Slope") -> bool:
        """Whether the two share a stretch of one column."""
        return self.column == other.column and max(self.span[0], other.span[0]) < min(self.span[1], other.span[1])

    def distance(self, table: Table) -> Floats:
        return self.distance_at(values_of(table, self.column, self.needs))

    def distance_at(self, values: Floats) -> Floats:
        values = filled(values, self.stand_in)
        if self.origin is None:
            return np.where(np.isnan(values), 0.0, values.clip(-LARGEST_NUMBER, LARGEST_NUMBER)) / self.unit
        if self.doubles:
            return np.asarray(np.log2(np.minimum(np.fmax(values, self.origin), self.end) / self.origin))
        travelled = values - self.origin if self.rises else self.origin - values
        np.fmax(travelled, 0.0, out=travelled)  # Unlike `maximum`, this turns a blank into 0.
        np.minimum(travelled, min(abs(self.end - self.origin), LARGEST_NUMBER), out=travelled)
        travelled /= self.stride
        return travelled
