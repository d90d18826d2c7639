"""Numbers, times and cells as a person reads and types them, in their own locale."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from bann_desktop.model.conditions import require_finite
from bann_desktop.model.dates import date_text
from bann_desktop.model.decimals import exact_text, round_significant
from bann_desktop.model.table import PERCENT_POINTS, Column, ColumnFormat, Kind, Notation
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

MINUS = "−"
LEAST_GROUPED = 10_000  # Thousands marks would spoil a year.
_SHARE_DIGITS = 10  # Rounding to so many only removes the noise of multiplying by 100.

_CLOCK = re.compile(r"([-+]?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")

SOUND_DIGITS = 15  # A double's later digits are noise.
_MOST_MEASURED = 20_000
LONGEST_LABEL, LONGEST_UNIT = 100, 20
_LEAST_PLAIN_RATE, _RATE_BASES = 0.05, (1000, 100_000, 10**6, 10**9)

_IRREGULAR_PLURALS = {"children": "child", "people": "person", "men": "man", "women": "woman"}
# A word with one of these endings is no plural ("Status", "Class"), or its singular is not just without the "s".
_DOUBTFUL_ENDINGS = ("as", "is", "os", "ss", "us", "hes", "ies", "ses", "xes", "ics", "ngs", "oes", "ves", "zes")


@dataclass(frozen=True)
class Caption:
    """How the user wants a column spoken of. Files, queries and the formula's text still know it by its name."""

    label: str = ""
    unit: str = ""
    score_sign: int = 0  # For a yes/no target whose points show as a score: 1 if a yes raises that, and -1 if not.

    def __post_init__(self) -> None:
        if len(self.label) > LONGEST_LABEL or len(self.unit) > LONGEST_UNIT or abs(self.score_sign) > 1:
            raise UserError(f"A label has at most {LONGEST_LABEL} characters, and a unit {LONGEST_UNIT}.")


NO_CAPTION = Caption()


@dataclass(frozen=True)
class Wording:
    """What it takes to speak of one column's values as its owner does."""

    is_flag: bool = False  # Its 0 and 1 are said as no and yes.
    order: tuple[str, ...] = ()  # Its categories from the lowest to the highest, if they have an order.
    notation: Notation | None = None
    caption: Caption = NO_CAPTION

    @classmethod
    def of(cls, written: ColumnFormat, is_flag: bool, caption: Caption, order: tuple[str, ...] = ()) -> "Wording":
        """Unless the user gives one, the unit is that of the file. Its 12% may be held as 0.12, which takes none."""
        unit = caption.unit or {"%": "", PERCENT_POINTS: "%"}.get(written.unit or "", written.unit or "")
        is_quantity = written.kind is Kind.NUMBER and not (is_flag or written.notation)
        return cls(is_flag, order, written.notation, replace(caption, unit=unit if is_quantity else ""))


_Rates = TypeVar("_Rates", float, Floats)


@dataclass(frozen=True)
class NumberStyle:
    """A locale's marks and, once a table is known, the wording of its columns."""

    decimal: str = "."
    group: str = ","
    columns: Mapping[str, Wording] = field(default_factory=dict, hash=False)
    target: str | None = None
    notation: Notation | None = None  # Set where this style writes and reads its numbers as on a clock.
    unit: str = ""  # Set where it writes them with a unit.
    rate_base: int = 1  # The target's rates are said per so many units of its exposure.
    times: int = 1  # Set where it writes them so many times as large, as 0.00009 is 9 per 100,000.

    def about(self, columns: Mapping[str, Wording], target: str | None, rate_base: int = 1) -> "NumberStyle":
        return replace(self, columns=columns, target=target, rate_base=rate_base)

    def wording(self, column: str) -> Wording:
        return self.columns.get(column, Wording())

    def name(self, column: str) -> str:
        return self.wording(column).caption.label or column

    def headed(self, column: str) -> str:
        """Its label and its unit, for above bare numbers."""
        return _with_unit_after(self.name(column), self.wording(column).caption.unit)

    def for_column(self, column: str) -> "NumberStyle":
        """The style for that column's values, or differences between them."""
        wording = self.wording(column)
        return replace(self, notation=wording.notation, unit=wording.caption.unit, times=1)

    @property
    def bare(self) -> "NumberStyle":
        """With no unit, for a table or an axis whose heading gives it."""
        return replace(self, unit="") if self.unit else self

    @property
    def score_sign(self) -> int:
        return self.wording(self.target or "").caption.score_sign

    @property
    def in_own_points(self) -> "NumberStyle":
        """Not as a score, for words that stand beside the formula's own numbers."""
        if not (self.target and self.score_sign):
            return self
        target = self.columns[self.target]
        plain = replace(target, caption=replace(target.caption, score_sign=0))
        return replace(self, columns={**self.columns, self.target: plain})

    @property
    def per_unit(self) -> "NumberStyle":
        """With no base for rates: for totals, for figures that are scaled already, and for the formula's text."""
        return replace(self, rate_base=1)

    @property
    def uncaptioned(self) -> "NumberStyle":
        """With the file's own names and bare numbers, for maths and for cells that a spreadsheet is to read."""
        return replace(self, columns={name: replace(one, caption=NO_CAPTION) for name, one in self.columns.items()})

    @property
    def brief(self) -> "NumberStyle":
        """With a currency sign, but no longer unit, for a number beside another that has it."""
        return self if self._unit_leads else self.bare

    def with_unit(self, digits: str) -> str:
        if not self.unit:
            return digits
        if self._unit_leads:
            return self.unit + digits
        if self._unit_wraps:
            return self.unit[0] + digits + self.unit[1:]
        if self.unit == "%":
            return digits + self.unit
        if re.match(r"[^\w\s]?\d", self.unit):  # As $1,000 is, which would run into the digits.
            return f"{digits} × {self.unit}"
        return f"{digits} {self.one_unit if digits == '1' else self.unit}"

    @property
    def one_unit(self) -> str:
        return singular(self.unit) or self.unit

    def per(self, exposure: str) -> str:
        """What a rate is per: `day`, `1,000 days`, or with no unit, the column's name."""
        units = self.for_column(exposure)
        if self.rate_base == 1:
            return units.one_unit or self.name(exposure)
        return units.exact(self.rate_base) if units.unit else f"{units.exact(self.rate_base)} {self.name(exposure)}"

    def per_base(self, rates: _Rates) -> _Rates:
        """As `for_target` says them, for where they stand as bare numbers."""
        return rates * self.rate_base

    def heading(self, title: str) -> str:
        """For numbers in the `brief` style."""
        return _with_unit_after(title, "" if self._unit_leads else self.unit)

    @property
    def _unit_leads(self) -> bool:
        return bool(self.unit) and unicodedata.category(self.unit[-1]) == "Sc"

    @property
    def _unit_wraps(self) -> bool:
        """As `$k` does, in `$12k`."""
        return self.unit[1:].lower() in ("k", "m", "bn") and unicodedata.category(self.unit[0]) == "Sc"

    @property
    def for_target(self) -> "NumberStyle":
        """The style for predictions, misses and amounts, which are in the target's units."""
        return self if self.target is None else replace(self.for_column(self.target), times=self.rate_base)

    @property
    def for_squares(self) -> "NumberStyle":
        """The style for an MSE."""
        return replace(self, times=self.rate_base**2)

    @property
    def for_shares(self) -> "Percentages":
        return Percentages(self.decimal, self.group)

    def for_size(self, largest: float) -> "NumberStyle":
        """The style for a column's own values, up to that size: thousands marks help with prices, and spoil years."""
        return self if largest >= LEAST_GROUPED or self.unit else replace(self, group="")

    def exact(self, number: float) -> str:
        """Every digit: for the formula's own numbers, which are the model."""
        if self.times != 1:
            return replace(self, times=1).exact(round_significant(number * self.times, SOUND_DIGITS))
        if self.notation:
            text = clock_text(abs(number), self.notation).replace(".", self.decimal)
        else:
            whole, _, fraction = exact_text(abs(number)).partition(".")
            fraction += "0" * (self._unit_leads and len(fraction) == 1)  # Money has cents.
            text = f"{int(whole):,}".replace(",", self.group) + (self.decimal + fraction if fraction else "")
            text = self.with_unit(text)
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

    def total(self, number: float, whole_from: int = 100) -> str:
        """A measured sum, with all of its whole part."""
        return self.exact(round(number)) if abs(number) >= whole_from else self.rounded(number)

    def fixed(self, number: float | None, places: int) -> str:
        """With trailing zeros, so that a column of figures lines up."""
        if number is None or not math.isfinite(number):
            return "–"
        if self.times != 1:
            return replace(self, times=1).fixed(number * self.times, places)
        number = round(float(number), places) + 0.0
        whole, _, fraction = self.bare.exact(abs(number)).partition(self.decimal)
        digits = whole + self.decimal + fraction.ljust(places, "0") if places else whole
        return MINUS * (number < 0) + self.with_unit(digits)

    def aligned(self, numbers: Floats) -> "Numerals":
        """One precision for a column of a table: three digits for a usual one of these numbers."""
        places = places_for(numbers * self.times, 3)
        return Numerals(self.brief, places + (self._unit_leads and places == 1))

    def signed(self, number: float, digits: int | None = None) -> str:
        """With its sign, exact unless `digits` is given; zero has no sign."""
        text = self.exact(number) if digits is None else self.rounded(number, digits)
        return "+" + text if number > 0 else text

    def percent(self, share: float) -> str:
        """Whole percents, with more digits where those would hide that a share is not none, or not all."""
        if self.unit or self.times != 1:
            return NumberStyle(self.decimal, self.group).percent(share)
        percent = 100 * share
        if 0 < percent < 0.1:
            return f"<{self.exact(0.1)}%"
        if 99.9 < percent < 100:
            return f">{self.exact(99.9)}%"
        return self.exact(round(percent, 1 if abs(percent) < 1 or 99 < percent < 100 else 0)) + "%"

    def count(self, number: int, noun: str, plural: str | None = None) -> str:
        return f"{self.bare.exact(number)} {noun if number == 1 else plural or noun + 's'}"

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
        bare = re.sub(
            r"\s|(?<=\d )×", "", text.replace(self.unit if self.unit in text else self.one_unit, "", 1)
        ).replace(MINUS, "-")
        if self._unit_wraps and bare.endswith(self.unit[1:]):
            bare = bare.removesuffix(self.unit[1:]).replace(self.unit[0], "", 1)
        if self.notation:
            return parse_clock(bare.replace(self.decimal, "."))
        group, decimal = re.escape(self.group), re.escape(self.decimal)
        if re.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+({decimal}[0-9]*)?", bare) and self.group:
            bare = bare.replace(self.group, "")
        bare = bare.replace(self.decimal, ".")
        if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", bare):
            raise UserError(f'"{text.strip()}" is not a number. Type one like {self.exact(1850.5)}.')
        require_finite(float(bare))
        return float(bare) if self.times == 1 else round_significant(float(bare) / self.times, SOUND_DIGITS)


class Percentages(NumberStyle):
    """Writes and reads a share of 0.27 as `27%`."""

    def exact(self, number: float) -> str:
        return self.rounded(number, _SHARE_DIGITS)

    def rounded(self, number: float, digits: int = 3) -> str:
        return NumberStyle(self.decimal, self.group).rounded(100 * number, digits) + "%"

    def parse(self, text: str) -> float:
        percent = NumberStyle(self.decimal, self.group).parse(text.strip().removesuffix("%"))
        return round_significant(percent / 100, _SHARE_DIGITS)


PLAIN = NumberStyle()


@dataclass(frozen=True)
class Numerals:
    """How one column of figures is written, on screen and in a workbook."""

    style: NumberStyle
    places: int
    is_share: bool = False
    is_signed: bool = False

    @classmethod
    def for_share(cls, share: float, style: NumberStyle) -> "Numerals":
        """Whole percents, with more places where those would hide that it is not none, or not all."""
        margin = round(100 * min(share, 1 - share), SOUND_DIGITS // 2)
        return cls(style, places_for(margin, 1) if 0 < margin < 1 else 0, is_share=True)

    def __call__(self, number: float) -> str:
        if self.style.notation:
            text = self.style.rounded(number)
        elif self.is_share and math.isfinite(number):
            text = self.style.bare.fixed(100 * number, self.places) + "%"
        else:
            text = self.style.fixed(number, self.places)
        is_shown_above_zero = round(number * (100 if self.is_share else self.style.times), self.places) > 0
        return "+" + text if self.is_signed and is_shown_above_zero else text


class Written(str):
    """A figure as it reads, which keeps its number for a workbook."""

    number: float
    numerals: Numerals

    @classmethod
    def of(cls, number: float, numerals: Numerals) -> str:
        """A time, or what is no number, is only text."""
        if numerals.style.notation or not math.isfinite(number):
            return numerals(number)
        written = cls(numerals(number))
        written.number, written.numerals = number * numerals.style.times, numerals
        return written


def _with_unit_after(title: str, unit: str) -> str:
    return f"{title} ({unit})" if title and unit and unit.lower() not in title.lower().split() else title


def singular(word: str) -> str:
    """Nothing, unless it is surely a plural."""
    lower = word.lower()
    if lower in _IRREGULAR_PLURALS:
        return word[0] + _IRREGULAR_PLURALS[lower][1:]
    return word[:-1] if re.fullmatch("([a-z]+-)*[a-z]{3,}s", lower) and not lower.endswith(_DOUBTFUL_ENDINGS) else ""


def typical_size(numbers: Floats | float) -> float:
    """The median size of those that are neither blank nor zero."""
    sizes = np.abs(np.atleast_1d(numbers))
    sizes = sizes[sizes > 0]
    return float(np.median(sizes[:: len(sizes) // _MOST_MEASURED + 1])) if len(sizes) else 1.0


def places_for(numbers: Floats | float, digits: int = 4) -> int:
    """The decimal places that show a usual one of these measured numbers to so many digits."""
    return min(max(digits - 1 - math.floor(math.log10(min(typical_size(numbers), 1e300))), 0), SOUND_DIGITS)


def rate_base_for(rate: float) -> int:
    """Per how many units a rate of about this size is easy to read."""
    if not 0 < abs(rate) < _LEAST_PLAIN_RATE:
        return 1
    return next((base for base in _RATE_BASES if abs(rate) * base >= 1), _RATE_BASES[-1])


def clock_text(seconds: float, notation: Notation) -> str:
    """`1:05:00` for a duration, and `09:30` for a time of day. `seconds` is not negative."""
    whole, point, fraction = exact_text(seconds).partition(".")
    minutes, second = divmod(int(whole), 60)
    hour, minute = divmod(minutes, 60)
    ending = f":{second:02}{point}{fraction}"
    if notation is Notation.TIME_OF_DAY:
        return f"{hour:02}:{minute:02}{ending.removesuffix(':00')}"
    return f"{hour}:{minute:02}{ending}"


def parse_clock(text: str) -> float:
    """Hours and minutes, with or without seconds. A bare number could be any of the three, so only 0 is taken."""
    if text == "0":
        return 0.0
    found = _CLOCK.fullmatch(text)
    if found is None:
        raise UserError(f'"{text}" is not a time. Type hours and minutes, like 1:30, or with seconds, like 0:01:30.')
    sign, hours, minutes, seconds = found.groups()
    whole, point, fraction = (seconds or "0").partition(".")
    return float(f"{sign}{3600 * int(hours) + 60 * int(minutes) + int(whole)}{point}{fraction}")
