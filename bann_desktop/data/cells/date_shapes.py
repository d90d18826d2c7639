"""Dates as people write them, with or without a time of day. A time zone is ignored: the clock time is kept.

The patterns match shapes, in which every digit is a 9. The empty group `either` marks a day and a month that may be
the other way round.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from bann_desktop.data.cells.calendars import is_month, is_weekday
from bann_desktop.data.cells.shapes import digit_span, unguarded
from bann_desktop.data.texts import Tag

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


@dataclass(frozen=True)
class DateShape:
    fields: dict[str, range]
    month_name: str
    either_order: bool  # The "day" and the "month" may be the other way round.
    half: str  # "a" or "p".

    @property
    def is_period(self) -> bool:
        return not self.fields.keys().isdisjoint({"half_year", "quarter", "week"})

    @property
    def has_short_year(self) -> bool:
        return len(self.fields["year"]) == 2


@lru_cache(maxsize=4096)
def date_shape(shape: str, packed: bool = False) -> DateShape | None:
    """`packed` allows 20240301."""
    shape = unguarded(shape.lstrip(Tag.MOMENT + Tag.NUMBER))
    if "99" not in shape or (shape.count("9") < 3 and sum(map(str.isalpha, shape)) < 3):
        return None
    for pattern in (*_PATTERNS, _PACKED) if packed else _PATTERNS:
        if match := re.fullmatch(pattern, shape, re.IGNORECASE):
            found = {name: text for name, text in match.groupdict().items() if text is not None}
            if ("name" not in found or is_month(found["name"])) and (
                "weekday" not in found or is_weekday(found["weekday"])
            ):
                fields = {name: digit_span(match, name) for name in _FIELDS if name in found}
                return DateShape(fields, found.get("name", ""), "either" in found, found.get("half", "").lower())
    return None
