"""Numbers as a person reads and types them, in their own locale."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bann_desktop.model.column_format import Notation
from bann_desktop.model.conditions import require_finite
from bann_desktop.model.dates import date_text
from bann_desktop.model.decimals import exact_text, round_significant
from bann_desktop.model.language.durations import clock_text, parse_clock
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.errors import UserError

MINUS = "−"
_LEAST_GROUPED = 10_000


@dataclass(frozen=True)
class Wording:
    """What it takes to speak of one column's values as its owner does."""

    is_flag: bool = False  # Its 0 and 1 are said as no and yes.
    order: tuple[str, ...] = ()  # Its categories from the lowest to the highest, if they have an order.
    notation: Notation | None = None


@dataclass(frozen=True)
class NumberStyle:
    """A locale's marks and, once a table is known, the wording of its columns."""

    decimal: str = "."
    group: str = ","
    columns: Mapping[str, Wording] = field(default_factory=dict, hash=False)
    target: str | None = None
    notation: Notation | None = None  # Set where this style writes and reads its numbers as on a clock.

    def about(self, columns: Mapping[str, Wording], target: str | None) -> "NumberStyle":
        return replace(self, columns=columns, target=target)

    def wording(self, column: str) -> Wording:
        return self.columns.get(column, Wording())

    def for_column(self, column: str) -> "NumberStyle":
        """The style for that column's values, or differences between them."""
        return replace(self, notation=self.wording(column).notation)

    @property
    def for_target(self) -> "NumberStyle":
        """The style for predictions, misses and amounts, which are in the target's units."""
        return self if self.target is None else self.for_column(self.target)

    def for_size(self, largest: float) -> "NumberStyle":
        """The style for a column's own values, up to that size: thousands marks help with prices, and spoil years."""
        return self if largest >= _LEAST_GROUPED else replace(self, group="")

    def exact(self, number: float) -> str:
        """Every digit: for the formula's own numbers, which are the model."""
        if self.notation:
            text = clock_text(abs(number), self.notation).replace(".", self.decimal)
        else:
            whole, _, fraction = exact_text(abs(number)).partition(".")
            text = f"{int(whole):,}".replace(",", self.group) + (self.decimal + fraction if fraction else "")
        return MINUS + text if number < 0 else text

    def threshold(self, number: float) -> str:
        """Exact, and marked as a column's own values are."""
        return self.for_size(abs(number)).exact(number)

    def rounded(self, number: float, digits: int = 3) -> str:
        """A measured figure, to a few significant digits."""
        if not math.isfinite(number):
            return "–"
        is_whole_seconds = self.notation and abs(number) >= 10
        return self.exact(round(number) if is_whole_seconds else round_significant(number, digits))

    def fixed(self, number: float | None, places: int) -> str:
        """With trailing zeros, so that a column of figures lines up."""
        if number is None or not math.isfinite(number):
            return "–"
        whole, _, fraction = self.exact(round(number, places) + 0.0).partition(self.decimal)
        return whole + self.decimal + fraction.ljust(places, "0") if places else whole

    def signed(self, number: float, digits: int | None = None) -> str:
        """With its sign, exact unless `digits` is given; zero has no sign."""
        text = self.exact(number) if digits is None else self.rounded(number, digits)
        return "+" + text if number > 0 else text

    def percent(self, share: float) -> str:
        """Whole percents, with more digits where those would hide that a share is not none, or not all."""
        percent = 100 * share
        if 0 < percent < 0.1:
            return f"<{self.exact(0.1)}%"
        if 99.9 < percent < 100:
            return f">{self.exact(99.9)}%"
        return self.exact(round(percent, 1 if abs(percent) < 1 or 99 < percent < 100 else 0)) + "%"

    def count(self, number: int, noun: str, plural: str | None = None) -> str:
        return f"{self.exact(number)} {noun if number == 1 else plural or noun + 's'}"

    def value(self, value: float | str | None, kind: Kind) -> str:
        """What `Column.cell` gives, in words."""
        if value is None:
            return "blank"
        if isinstance(value, str):
            return value
        return date_text(value) if kind is Kind.DATE else self.rounded(value, 12)

    def lone_value(self, value: float | str | None, kind: Kind) -> str:
        """As `value`, where no neighbours in a column settle whether it takes thousands marks."""
        return self.for_size(abs(value) if isinstance(value, float) else 0).value(value, kind)

    def cell(self, column: Column, row: int) -> str:
        return self.for_column(column.name).lone_value(column.cell(row), column.kind)

    def parse(self, text: str) -> float:
        """A number as typed. Thousands marks must stand where thousands marks do, so `1,5` is never taken for 15."""
        bare = re.sub(r"\s", "", text).replace(MINUS, "-")
        if self.notation:
            return parse_clock(bare.replace(self.decimal, "."))
        group, decimal = re.escape(self.group), re.escape(self.decimal)
        if re.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+({decimal}[0-9]*)?", bare) and self.group:
            bare = bare.replace(self.group, "")
        bare = bare.replace(self.decimal, ".")
        if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", bare):
            raise UserError(f'"{text.strip()}" is not a number. Type one like {self.exact(1850.5)}.')
        require_finite(float(bare))
        return float(bare)


PLAIN = NumberStyle()
