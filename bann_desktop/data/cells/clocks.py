"""Lengths of time and times of day, as seconds: `1:05:00`, `9:30 PM`, `1h 30m`, `2 days 03:00:00`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bann_desktop.data.cells.shapes import Cells, ShapeGroup, by_shape, digit_span
from bann_desktop.data.cells.written_dates import day_counts_in_1900
from bann_desktop.data.grid import Strip, Tag
from bann_desktop.data.markers import is_marker
from bann_desktop.model.dates import DAY
from bann_desktop.model.table import ColumnFormat, Notation
from bann_desktop.support.arrays import Floats
from bann_desktop.support.progress import SILENT, Progress

_HOUR, _MINUTE = 3600, 60
_SECONDS = {"days": DAY, "hours": _HOUR, "minutes": _MINUTE, "seconds": 1}
_FRACTION = r"(?:[.,](?P<fraction>9{1,9}))?"
_HALF = r"\s?(?P<half>[ap])\.?\s?m\.?"
_SIGN = r"(?:(?P<minus>[-−])|\+)?"
_HOURS_WORD, _AND = r"(?:h|hrs?|hours?|Std)\.?", r"(?:[,\s]*|,?\sand\s)"
# Each is matched against a shape, in which every digit is a 9. The empty group `worded` marks units in words.
_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # 9:30 PM
        rf"(?P<hours>99?)(?:[:.](?P<minutes>99)(?::(?P<seconds>99){_FRACTION})?)?{_HALF}",
        # 2 days, 03:00:00
        rf"{_SIGN}(?:(?P<days>9{{1,5}})(?:\s?d|\sdays?,?\s|[.:]|\s)\s?)??(?P<hours>9{{1,6}}):(?P<minutes>99)"
        rf":(?P<seconds>99){_FRACTION}(?:\s?(?:h|Z|UTC)|\+99(?::99)?)?",
        # 1:23.45
        rf"{_SIGN}(?P<minutes>9{{1,4}}):(?P<seconds>99)(?:[.,](?P<fraction>9{{1,9}})|\s?min)",
        # 12:30
        rf"{_SIGN}(?P<hours>9{{1,6}})(?P<either>):(?P<minutes>99)",
        # 9h30
        r"(?P<hours>99?)[:h](?P<minutes>99)(?:\s?(?:h|hrs|Uhr))?",
        # 1.5h, but not 12,50 H, which is a credit in German books
        rf"(?P<hours>9{{1,6}})[.,](?P<fraction>99?)\s?(?-i:{_HOURS_WORD})(?P<worded>)",
        # 1h 30m, or PT1H30M
        rf"{_SIGN}P?(?:(?P<days>9{{1,5}})\s?(?:d|days?))?{_AND}T?(?:(?P<hours>9{{1,6}})\s?{_HOURS_WORD})?{_AND}"
        rf"(?:(?P<minutes>9{{1,6}})\s?(?:m|mins?\.?|minutes?))?{_AND}"
        rf"(?:(?P<seconds>9{{1,6}}){_FRACTION}\s?(?:s|secs?\.?|seconds?))?(?P<worded>)",
    )
)
_MINUTES_NAME = re.compile(r"mm?:ss|min[:./ ]sec|\b(pace|laps?|split|song|track|mins?|minutes)\b", re.IGNORECASE)
_LENGTH_NAME = re.compile(
    r"duration|dauer|durée|duraci|length|elapsed|spent|worked|taken|total|hours|wait", re.IGNORECASE
)
_EARLIEST_USUAL_HOUR = 5
# In a workbook, a time of more than a day in a format such as h:mm comes as a date in 1900.
_PAST_A_DAY = (Tag.MOMENT + "9999-99-99", Tag.MOMENT + "9999-99-99 99:99:99")
_DIGIT_SECONDS = np.array([10 * _HOUR, _HOUR, 10 * _MINUTE, _MINUTE, 10, 1])


@dataclass(frozen=True)
class ClockShape:
    fields: dict[str, range]  # By the keys of `_SECONDS`.
    fraction: range  # The decimals of the last field.
    negative: bool
    half: str  # "a" or "p", on a twelve-hour clock.
    has_two_readings: bool  # 12:30 is hours and minutes, or minutes and seconds.
    is_worded: bool


@lru_cache(maxsize=4096)
def clock_shape(shape: str) -> ClockShape | None:
    for pattern in _PATTERNS:
        if "9" in shape and (match := pattern.fullmatch(shape.removeprefix(Tag.MOMENT))):
            found = match.groupdict()
            fields = {name: digit_span(match, name) for name in _SECONDS if found.get(name)}
            if "worded" in found and len(fields) == 1 and re.fullmatch(r"P?9+\s?[DHMSdm]", shape):
                return None  # 12D is a seat, and 5m a length.
            fraction = digit_span(match, "fraction") if "fraction" in found else range(0)
            half = (found.get("half") or "").lower()
            return ClockShape(fields, fraction, bool(found.get("minus")), half, "either" in found, "worded" in found)
    return None


@dataclass(eq=False)
class Clocks(Cells[None]):
    notation: Notation = Notation.DURATION
    minutes_first: bool = False
    ambiguous_row: int | None = None  # A cell with two readings, where nothing settled which.


def read_clocks(strip: Strip, name: str, known: ColumnFormat | None = None, progress: Progress = SILENT) -> Clocks:
    """`known` is how the column was written in training."""
    clocks = Clocks(strip)
    groups = []
    for cells in by_shape(strip, progress):
        if shape := clock_shape(cells.shape):
            groups.append((shape, cells))
        elif cells.shape in _PAST_A_DAY:
            time = cells.digits[:, 8:]
            clocks.store(cells, DAY * day_counts_in_1900(cells) + time @ _DIGIT_SECONDS[: time.shape[1]])
        elif set(cells.shape.removeprefix(Tag.NUMBER)) == {"9"}:
            # Any bare number but zero could be of hours, minutes or seconds.
            clocks.store(cells, np.where(cells.digits.any(axis=1), np.nan, 0.0))
        else:
            clocks.unreadable[cells.rows] = not is_marker(cells.shape)
    trained = known if known is not None and known.notation else None
    if not trained and all(_are_decades(cells) for _, cells in groups):
        groups = []
    short = [cells for shape, cells in groups if shape.has_two_readings]
    clocks.minutes_first = trained.minutes_first if trained else bool(short) and _start_with_minutes(groups, name)
    for shape, cells in groups:
        clocks.store(cells, _seconds(shape, cells, clocks.minutes_first))
    if trained and trained.notation:
        clocks.notation = trained.notation
    elif not clocks.minutes_first and _are_times_of_day([shape for shape, _ in groups], clocks.real, name):
        clocks.notation = Notation.TIME_OF_DAY
    elif short:
        clocks.ambiguous_row = int(short[0].rows[0])
    return clocks


def _are_decades(cells: ShapeGroup) -> bool:
    """1990s, or people in their 40s."""
    return re.fullmatch("9+s", cells.shape) is not None and not cells.digits[:, -1].any()


def _start_with_minutes(groups: list[tuple[ClockShape, ShapeGroup]], name: str) -> bool:
    """A stopwatch shows 59:30 and then 1:02:03, where a clock shows 09:30 and 09:30:15."""
    if not any("seconds" in shape.fields for shape, _ in groups):
        return _MINUTES_NAME.search(name) is not None
    if any(shape.half for shape, _ in groups):
        return False
    hours = [(shape.fields["hours"], cells) for shape, cells in groups if "hours" in shape.fields]
    is_like_a_clock = all(len(digits) == 2 and cells.field(digits).max() < 24 for digits, cells in hours)
    return not is_like_a_clock or any("hours" not in shape.fields for shape, _ in groups)


def _seconds(shape: ClockShape, cells: ShapeGroup, minutes_first: bool) -> Floats:
    parts = {name: cells.field(digits) for name, digits in shape.fields.items()}
    if shape.has_two_readings and minutes_first:
        parts = {"minutes": parts["hours"], "seconds": parts["minutes"]}
    is_valid = np.ones(len(cells.rows), dtype=bool)
    for name in list(parts)[1:]:  # Only the first part may run past its unit.
        is_valid &= parts[name] < (24 if name == "hours" else 60)
    if shape.half:
        is_valid &= parts["hours"] <= 12
        parts["hours"] = parts["hours"] % 12 + (12 if shape.half == "p" else 0)
    ticks = 10.0 ** len(shape.fraction)  # Dividing last rounds only once.
    whole = np.sum([part * _SECONDS[name] for name, part in parts.items()], axis=0)
    fraction = cells.field(shape.fraction) * _SECONDS[list(parts)[-1]]
    seconds = np.where(is_valid, (whole * ticks + fraction) / ticks, np.nan)
    return 0.0 - seconds if shape.negative else seconds


def _are_times_of_day(shapes: list[ClockShape], seconds: Floats, name: str) -> bool:
    if any(shape.half for shape in shapes):
        return True
    if not len(seconds) or _LENGTH_NAME.search(name) or any(shape.is_worded for shape in shapes):
        return False
    return bool(seconds.min() >= 0 and seconds.max() <= DAY and np.median(seconds) >= _EARLIEST_USUAL_HOUR * _HOUR)
