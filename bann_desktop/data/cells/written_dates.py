"""Dates as people write them, and a column read as dates. A time zone is ignored: the clock time counts.

The names of months and weekdays, in many languages, are from Unicode's CLDR.

The patterns match shapes, in which every digit is a 9. The empty group `either` marks a day and a month that may be
the other way round.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import Any

import numpy as np

from bann_desktop.bundled import resource
from bann_desktop.data.cells.shapes import Cells, ShapeGroup, by_shape, digit_span, unguarded
from bann_desktop.data.cells.written_numbers import number_shape
from bann_desktop.data.grid import Strip, Tag
from bann_desktop.data.markers import is_marker
from bann_desktop.model.dates import DAY, LATEST
from bann_desktop.model.decimals import PLAIN_NUMBER
from bann_desktop.model.table import DateOrder
from bann_desktop.support.arrays import Floats
from bann_desktop.support.progress import SILENT, Progress

_SHORTEST = 3  # Any start of a month's name with this many letters stands for it.
_WINDOWS_NAMES = {"de": {"mrz": 3}}  # Excel writes this one, which CLDR does not have.
_WIDESPREAD = frozenset({"en", "de", "fr", "es", "it", "pt", "nl"})

_WORD = r"[^\W\d_]"
_WEEKDAY = rf"(?:(?P<weekday>{_WORD}{{2,14}})(?:-feira)?\.?,?\s+(?:(?:den|le|el)\s)?)??"
_NAME = rf"(?P<name>{_WORD}{{3,14}})\.?"
_DAY = r"(?P<day>99?)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"'?(?P<year>9999|99)"
_YEAR_WORD = r"(?:\s?(?:r|г|р|року|года)?\.?)"
_GAP = r"(?:\sd[e’']\s?|\sdel\s|\sof\s|[-/\s,]*)"
_ZONE_NAME = r"(?:\s?[(\[][^)\]]+[)\]]|\s[A-Z]{2,4}|\s[A-Z]+/[A-Z_/]+)?"
_ZONE = r"\s?(?:Z|UTC|[A-Z]{1,4}T|Uhr|h)?\s?(?:[-+−]99?(?::?99)?)?" + _ZONE_NAME
_CLOCK = (
    r"(?P<hour>99?)(?:[:.h](?P<minute>99)(?:[:.](?P<second>99)(?:[.,:]9+)?)?|(?=\s?[ap]))"
    rf"\s?(?:(?P<half>[ap])\.?\s?m\.?)?{_ZONE}"
)
_TIME = rf"(?:(?:T|,?\s+|\s(?:at|um|à|-)\s|:){_CLOCK})?"
_DAYS = (
    r"(?P<year>9999)(?P<mark>[-/.])\s?(?P<month>99?)(?P=mark)\s?(?P<day>99?)\.?",
    rf"(?P<day>99?)(?P<mark>[-/.])\s?(?P<month>99?)(?P=mark)\s?{_YEAR}{_YEAR_WORD}(?P<either>)",
    rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}{_YEAR_WORD}",
    rf"{_NAME}{_GAP}{_DAY}[-/\s,]+{_YEAR}",
    rf"(?P<year>9999)\.?[-/\s]{_NAME}(?:[-/\s]{_DAY})?",
    rf"{_NAME}{_GAP}'?(?P<year>9999|(?<=[-/'])99){_YEAR_WORD}",
    r"(?P<year>9999)(?:[-/](?=99)|[-\s]?M)(?P<month>99?)",
    r"(?P<month>99?)[-/](?P<year>9999)",
    r"(?P<year>9999)[年년]\s?(?P<month>99?)[月월]\s?(?:(?P<day>99?)[日일])?",
)
_PERIODS = (
    r"(?:Q|Qtr\.?|Quarter|T|K|Kw(?=9\D))\s?(?P<quarter>9)",
    r"(?P<quarter>9)(?:Q|T|\.\s?Quartal|(?:st|nd|rd|th)\s(?:quarter|qtr))",
    r"[HS](?P<half_year>9)",
    r"(?:W|Wk\.?|Week|[CK]W)\s?(?P<week>99?)(?:-(?P<week_day>9)$)?",
)
# With a year of two digits, only a Q or FY tells a period from a code such as T1-20.
_PERIOD_YEAR = r"(?:FY\s?)?'?(?P<year>9999|(?<=[Y'])99|(?<=Q9[-/\s])99|(?<=9Q)99|^99(?=[-\s]?Q))"
_PACKED = r"(?P<year>9999)(?P<month>99)(?P<day>99)"
_PATTERNS = (
    *(_WEEKDAY + day + _TIME for day in _DAYS),
    rf"{_WEEKDAY}{_NAME}\s+{_DAY}\s{_CLOCK}\s(?P<year>9999)",  # As Unix prints it.
    *(rf"{_PERIOD_YEAR}[-/.\s]*{period}" for period in _PERIODS),
    *(rf"{period}(?:[-/.,\s]+|(?<=\D)|(?=\D)){_PERIOD_YEAR}" for period in _PERIODS),
    rf"{_PACKED}T(?P<hour>99)(?P<minute>99)(?P<second>99){_ZONE}",
)
_FIELDS = ("year", "half_year", "quarter", "month", "week", "week_day", "day", "hour", "minute", "second")

_USUAL_FIRST_YEAR = 1950
_BIRTH_NAME = re.compile(
    r"birth|born|(?<![a-z])d\.?o\.?b|geburt|geboren|geboorte|naiss|nacim|nasci|urodz", re.IGNORECASE
)
_SERIAL_OF_1970 = 25_569  # Excel counts days from 1899-12-30.
_SERIALS = (2_500, 80_000)  # A smaller number is more likely a year.
_THURSDAY = 3  # The weekday of 1970-01-01, with Monday as 0.


def is_month(name: str) -> bool:
    return _plain(name) in _months()


def month_numbers(names: Collection[str]) -> dict[str, int]:
    """From 1. The language that knows most of the names decides: listopad is October in Croatia, but not in Poland."""
    meanings = {name: _months()[_plain(name)] for name in names}
    languages = sorted(_calendars(), key=lambda language: -sum(language in known for known in meanings.values()))
    return {name: known[min(known, key=languages.index)] for name, known in meanings.items()}


@cache
def _calendars() -> dict[str, Any]:
    """By language, the commonest first."""
    return dict(json.loads(resource("cldr/calendars.json").read_text(encoding="utf-8")))


@cache
def _weekdays() -> frozenset[str]:
    names = {_plain(name) for calendar in _calendars().values() for name in calendar["weekdays"]}
    return frozenset(name[:length] for name in names for length in range(2, len(name) + 1))


@cache
def _months() -> dict[str, dict[str, int]]:
    """For each name, the month that it means in each language where it means just one."""
    months: dict[str, dict[str, int]] = defaultdict(dict)
    for language, calendar in _calendars().items():
        whole = {_plain(name): number for number, names in enumerate(calendar["months"], 1) for name in names}
        starts = defaultdict(set)
        for name, number in whole.items():
            for length in range(_SHORTEST, len(name)):
                starts[name[:length]].add(number)
        clear = {start: numbers.pop() for start, numbers in starts.items() if len(numbers) == 1}
        for name, number in (clear | whole | _WINDOWS_NAMES.get(language, {})).items():
            months[name][language] = number
    return dict(months)


def _plain(name: str) -> str:
    """Without capitals or accents, which are often left off."""
    letters = unicodedata.normalize("NFKD", name.casefold()).replace("ı", "i").replace("ł", "l")
    return "".join(filter(str.isalpha, letters))


@dataclass(frozen=True)
class DateShape:
    fields: dict[str, range]
    month_name: str
    either_order: bool  # The "day" and the "month" may be the other way round.
    half: str  # "a" or "p".
    has_short_year: bool


@lru_cache(maxsize=4096)
def date_shape(shape: str, packed: bool = False) -> DateShape | None:
    """`packed` allows 20240301."""
    shape = unguarded(shape.lstrip(Tag.MOMENT + Tag.NUMBER))
    if "99" not in shape or (shape.count("9") < 3 and sum(map(str.isalpha, shape)) < 3):
        return None
    # The patterns are slow to compile, and a table of plain numbers needs none of them.
    usual = () if PLAIN_NUMBER.fullmatch(shape) else _PATTERNS
    for pattern in (*usual, _PACKED) if packed else usual:
        if match := re.fullmatch(pattern, shape, re.IGNORECASE):
            found = {name: text for name, text in match.groupdict().items() if text is not None}
            has_real_month = "name" not in found or is_month(found["name"])
            if has_real_month and ("weekday" not in found or _plain(found["weekday"]) in _weekdays()):
                fields = {name: digit_span(match, name) for name in _FIELDS if name in found}
                half = found.get("half", "").lower()
                return DateShape(fields, found.get("name", ""), "either" in found, half, len(found["year"]) == 2)
    return None


_Group = tuple[DateShape, ShapeGroup]


@dataclass(eq=False)
class Dates(Cells[DateOrder]):
    first_year: int | None = None  # Of the hundred that two-digit years stand for, if there are any.
    year_spans: int = 0  # Cells such as 2007-08, whose second part is the next year.
    # An example of each of these, if there is one.
    ambiguous_row: int | None = None  # A different date in each order.
    short_year_row: int | None = None
    yearless_row: int | None = None  # Jan-01, which may be a day with no year.
    period_row: int | None = None
    day_count_row: int | None = None  # 45376.


def read_dates(
    strip: Strip,
    order: DateOrder,
    *,
    name: str = "",
    first_year: int | None = None,
    from_numbers: bool = False,
    progress: Progress = SILENT,
) -> Dates:
    """`from_numbers` also reads 20240301, and Excel's day counts. `first_year` is guessed unless it is given."""
    dates = Dates(strip)
    groups = []
    for cells in by_shape(strip, progress):
        if shape := date_shape(cells.shape, from_numbers):
            groups.append((shape, cells))
        elif not is_marker(cells.shape):
            _read_day_counts(dates, cells, from_numbers)
    months = _months_by_name(groups)
    if short := [(shape, cells) for shape, cells in groups if shape.has_short_year]:
        dates.first_year = first_year or _first_year(short, name)
    for shape, cells in groups:
        progress.check()
        _read(dates, shape, cells, order, months.get(shape.month_name, 0))
    return dates


def _months_by_name(groups: list[_Group]) -> dict[str, int]:
    """Among so many languages, a code such as PRO-12 is some month too. One or two such names prove nothing."""
    named = [shape for shape, _ in groups if shape.month_name]
    names = {shape.month_name for shape in named}
    if len(names) < 3 and not any("day" in shape.fields for shape in named):
        names = {name for name in names if _WIDESPREAD.intersection(_months()[_plain(name)])}
    return month_numbers(names) if names else {}


def _first_year(groups: list[_Group], name: str) -> int:
    """Nobody is born in the future, and years that run on from 49 to 50 stay in one century."""
    this_year = date.today().year
    if _BIRTH_NAME.search(name):
        return this_year - 99
    years = np.unique(np.concatenate([cells.field(shape.fields["year"]) for shape, cells in groups])).astype(int)
    # The century is cut in the middle of the widest gap between the years. The last gap goes round from 99 to 00.
    gaps = np.diff(years, append=years[0] + 100)
    earliest, widest_gap = int(years[(gaps.argmax() + 1) % len(years)]), int(gaps.max())
    latest = earliest + 100 - widest_gap  # Over 99 if the years run on into the next century.
    runs_across_the_usual_cut = earliest < _USUAL_FIRST_YEAR % 100 <= latest
    if not runs_across_the_usual_cut or widest_gap < 10:
        return _USUAL_FIRST_YEAR
    starts_about_now = latest < 100 and 2000 + earliest <= this_year + 5
    return (2000 if starts_about_now else 1900) + earliest - widest_gap // 2


def _read(dates: Dates, shape: DateShape, cells: ShapeGroup, order: DateOrder, named_month: int) -> None:
    def part(name: str, default: int = 0) -> Floats:
        return cells.field(shape.fields[name]) if name in shape.fields else np.full(len(cells.rows), float(default))

    year, month, day, example = part("year"), part("month", named_month), part("day", 1), int(cells.rows[0])
    if shape.has_short_year and dates.first_year is not None:
        if shape.fields.keys() == {"year"} and np.all((year >= 1) & (year <= 31)):
            dates.yearless_row = example
        year, dates.short_year_row = dates.first_year + (year - dates.first_year) % 100, example
    elif "day" not in shape.fields:  # With so little to go on, 4711-02 is more likely a code.
        year = np.where((year >= 1800) & (year < 2200), year, 0)
    if shape.fields.keys() == {"year", "month"} and shape.fields["year"].start == 0 and "M" not in cells.shape:
        dates.year_spans += int(np.count_nonzero(month == (year + 1) % 100))
    if shape.fields.keys() & {"half_year", "quarter", "week"}:
        dates.period_row = example
        month = 3 * (part("quarter", 1) - 1) + 6 * (part("half_year", 1) - 1) + 1
    days = _week_days(year, part("week"), part("week_day", 1)) if "week" in shape.fields else _days(year, month, day)
    if shape.either_order:
        swapped = _days(year, day, month)
        _note_orders(dates, cells, days, swapped)
        days = days if order is DateOrder.DAY_FIRST else swapped
    hour, minute, second = part("hour"), part("minute"), part("second")
    is_valid = (hour <= (12 if shape.half else 24)) & (minute < 60) & (second <= 60)
    if shape.half:
        hour = hour % 12 + (12 if shape.half == "p" else 0)
    moments = np.minimum(days * DAY + hour * 3600 + minute * 60 + second, LATEST)
    dates.store(cells, np.where(is_valid, moments, np.nan))


def _note_orders(dates: Dates, cells: ShapeGroup, day_first: Floats, month_first: Floats) -> None:
    only_day_first = int(np.count_nonzero(np.isnan(month_first) & ~np.isnan(day_first)))
    only_month_first = int(np.count_nonzero(np.isnan(day_first) & ~np.isnan(month_first)))
    dates.proofs += Counter({DateOrder.DAY_FIRST: only_day_first, DateOrder.MONTH_FIRST: only_month_first})
    if dates.ambiguous_row is None and (differ := np.abs(day_first - month_first) > 0).any():
        dates.ambiguous_row = int(cells.rows[differ.argmax()])


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN where the calendar has no such date."""
    index = ((year - 1000) * 12 + month - 1).astype(np.intp)
    starts = _month_starts()
    days = starts.take(index, mode="clip") + day - 1
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (days < starts.take(index + 1, mode="clip"))
    return np.where(valid, days, np.nan)


def day_counts_in_1900(cells: ShapeGroup) -> Floats:
    """As Excel has them, with its 29th of February, for dates that start with the year. NaN in other years."""
    year, month, day = (cells.field(range(*span)) for span in ((0, 4), (4, 6), (6, 8)))
    return np.where(year == 1900, _days(year, month, day) + _SERIAL_OF_1970 - (month < 3), np.nan)


def _week_days(year: Floats, week: Floats, week_day: Floats) -> Floats:
    """As ISO counts them: weeks start on Monday, and the first has the 4th of January in it."""
    fourth = _days(year, np.ones_like(year), np.full_like(year, 4))
    first_monday = fourth - (fourth + _THURSDAY) % 7
    is_valid = (week <= 53) & (week_day >= 1) & (week_day <= 7)
    return np.where(is_valid, first_monday + 7 * (week - 1) + week_day - 1, np.nan)


@cache
def _month_starts() -> Floats:
    return np.arange("1000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.float64)


def _read_day_counts(dates: Dates, cells: ShapeGroup, is_allowed: bool) -> None:
    shape = number_shape(cells.shape) if is_allowed else None
    if shape is None or shape.negative or shape.unit or shape.scale or shape.exponent:
        dates.unreadable[cells.rows] = True
        return
    counts = cells.to_floats(shape.digits, np.array([-max(shape.decimals.values())]))
    is_valid = (counts >= _SERIALS[0]) & (counts < _SERIALS[1])
    dates.store(cells, np.where(is_valid, np.rint((counts - _SERIAL_OF_1970) * DAY), np.nan))
    if is_valid.any():
        dates.day_count_row = int(cells.rows[is_valid.argmax()])
