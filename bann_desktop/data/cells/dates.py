"""Dates as people write them, with or without a time of day. A time zone is ignored: the clock time is kept."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np

from bann_desktop.data.cells.numbers import number_shape
from bann_desktop.data.cells.shapes import Alike, by_shape, places, unguarded
from bann_desktop.data.grid import Strip, Tag
from bann_desktop.data.markers import is_marker
from bann_desktop.model.column_format import DateOrder
from bann_desktop.model.dates import DAY, LATEST
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.support.progress import SILENT, Progress

CENTURY_PIVOT = 50  # Two-digit years below this are in the 2000s.

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents. Three letters or more match.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_NAME, _DAY, _YEAR = r"(?P<name>[^\W\d_]{3,10})\.?", r"(?P<day>99?)(?:st|nd|rd|th|er|\.)?", r"(?P<year>9999|99)"
_GAP = r"(?:\sde\s|\sof\s|[-/\s,]*)"
_TIME = (
    r"(?:(?:T|,?\s+|\sat\s|:)(?P<hour>99?)(?::(?P<minute>99)(?::(?P<second>99)(?:[.,]9+)?)?|(?=\s?[ap]))"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?(?:Z|UTC|GMT|[A-Z]{1,3}T)?\s?(?:[-+]99(?::?99)?)?)?"
)
_PATTERNS = tuple(
    re.compile(_WEEKDAY + date + _TIME, re.IGNORECASE)
    for date in (
        r"(?P<year>9999)(?P<mark>[-/.])\s?(?P<month>99?)(?P=mark)\s?(?P<day>99?)\.?",
        rf"(?P<day>99?)(?P<mark>[-/.])\s?(?P<month>99?)(?P=mark)\s?{_YEAR}(?P<either>)",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}[-/\s,]+{_YEAR}",
        rf"(?P<year>9999)[-/\s]{_NAME}(?:[-/\s]{_DAY})?",
        rf"{_NAME}{_GAP}(?P<year>9999|(?<=-)99)",
        r"(?P<year>9999)[-/M](?P<month>99)",
        r"(?P<month>99?)[-/](?P<year>9999)",
        r"(?P<year>9999)[年년]\s?(?P<month>99?)[月월]\s?(?:(?P<day>99?)[日일])?",
    )
)
_PACKED = re.compile(r"(?P<year>9999)(?P<month>99)(?P<day>99)")
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_SERIAL_OF_1970 = 25_569  # Excel counts days from 1899-12-30.


@dataclass(frozen=True)
class DateShape:
    fields: dict[str, range]
    month: int = 0  # Where it is a name.
    either_order: bool = False  # The "day" and the "month" may be the other way round.
    half: str = ""  # "a" or "p".


@lru_cache(maxsize=4096)
def date_shape(shape: str, packed: bool = False) -> DateShape | None:
    """`packed` allows 20240301."""
    shape = unguarded(shape.lstrip(Tag.MOMENT + Tag.NUMBER))
    for pattern in (*_PATTERNS, _PACKED) if packed else _PATTERNS:
        if match := pattern.fullmatch(shape):
            found = match.groupdict()
            month = _month(found["name"]) if "name" in found else 0
            if month is not None:
                fields = {name: places(match, name) for name in _FIELDS if found.get(name)}
                return DateShape(fields, month, "either" in found, (found.get("half") or "").lower())
    return None


def _month(name: str) -> int | None:
    start = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    months = [index for index, names in enumerate(_MONTH_NAMES, 1) if f" {start}" in f" {names}"]
    return months[0] if len(months) == 1 and len(start) >= 3 else None


@dataclass(eq=False)
class Dates:
    """A column read as dates, and what its cells showed about how they are written."""

    values: Floats
    unreadable: Bools
    proofs: Counter[DateOrder] = field(default_factory=Counter)  # Cells that are dates in only one order.
    ambiguous_row: int | None = None  # A cell that is a different date in each order.
    short_year_row: int | None = None

    @property
    def proven_order(self) -> DateOrder | None:
        return self.proofs.most_common(1)[0][0] if self.proofs else None


def read_dates(strip: Strip, order: DateOrder, *, from_numbers: bool = False, progress: Progress = SILENT) -> Dates:
    """`from_numbers` also reads 20240301, and Excel's day counts, where the column is known to hold dates."""
    dates = Dates(np.full(len(strip), np.nan), np.zeros(len(strip), dtype=bool))
    for cells in (alike for first, block in strip.blocks(progress) for alike in by_shape(block, first)):
        if shape := date_shape(cells.shape, from_numbers):
            values = _read(dates, shape, cells, order)
        elif is_marker(cells.shape):
            continue
        else:
            values = _from_serials(cells) if from_numbers else np.full(len(cells.rows), np.nan)
        dates.values[cells.rows], dates.unreadable[cells.rows] = values, np.isnan(values)
    return dates


def _read(dates: Dates, shape: DateShape, cells: Alike, order: DateOrder) -> Floats:
    defaults = {"month": shape.month, "day": 1}
    year, month, day, hour, minute, second = (
        cells.number(shape.fields[name]) if name in shape.fields else np.full(len(cells.rows), defaults.get(name, 0))
        for name in _FIELDS
    )
    if len(shape.fields["year"]) == 2:
        year = year + np.where(year < CENTURY_PIVOT, 2000, 1900)
        dates.short_year_row = int(cells.rows[0])
    elif "day" not in shape.fields:  # With so little to go on, 4711-02 is more likely a code.
        year = np.where((year >= 1800) & (year < 2200), year, 0)
    days = _days(year, month, day)
    if shape.either_order:
        swapped = _days(year, day, month)
        dates.proofs += Counter(
            {
                DateOrder.DAY_FIRST: int(np.sum(np.isnan(swapped) & ~np.isnan(days))),
                DateOrder.MONTH_FIRST: int(np.sum(np.isnan(days) & ~np.isnan(swapped))),
            }
        )
        if dates.ambiguous_row is None and (differ := np.abs(days - swapped) > 0).any():
            dates.ambiguous_row = int(cells.rows[differ.argmax()])
        days = days if order is DateOrder.DAY_FIRST else swapped
    valid = (hour <= (12 if shape.half else 24)) & (minute < 60) & (second <= 60)
    if shape.half:
        hour = hour % 12 + 12 * (shape.half == "p")
    return np.where(valid, np.minimum(days * DAY + hour * 3600 + minute * 60 + second, LATEST), np.nan)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN where the calendar has no such date."""
    index = ((year - 1000) * 12 + month - 1).astype(np.intp)
    starts = _month_starts()
    days = starts.take(index, mode="clip") + day - 1
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (days < starts.take(index + 1, mode="clip"))
    return np.where(valid, days, np.nan)


@cache
def _month_starts() -> Floats:
    return np.arange("1000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.float64)


def _from_serials(cells: Alike) -> Floats:
    shape = number_shape(cells.shape)
    decimals = max(shape.decimals.values()) if shape else 0
    if shape is None or shape.digits - decimals != 5 or shape.negative or shape.unit or shape.exponent:
        return np.full(len(cells.rows), np.nan)
    return np.rint((cells.number(range(shape.digits)) / 10.0**decimals - _SERIAL_OF_1970) * DAY)
