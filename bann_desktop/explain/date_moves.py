"""Moving a date so that one thing about it changes, and its other parts stay as they are."""

from collections.abc import Collection

import numpy as np

from bann_desktop.model.dates import DAY, EARLIEST, LATEST, Part
from bann_desktop.support.arrays import Floats, Ints

_HOUR, _WEEK = 3600, 7 * DAY
_FEWEST_YEARS = 4  # Over a shorter time, a date a year would be too few to draw.
_MOST_DATES = 2000


def with_each_level(date: float, part: Part) -> Floats:
    """For each level of the part, the nearest date that has it and keeps the other parts."""
    levels, own = np.arange(len(part.levels)), part.codes(np.array([date]))[0]
    if part is Part.HOUR:
        return np.asarray(date + _HOUR * (levels - own), dtype=np.float64)
    if part is Part.MONTH:
        return _in_months(date, _month_of(date) + (levels - own))
    dates = date + DAY * ((levels - own + 3) % 7 - 3.0)  # From three days before to three days after.
    has_left_month = Part.MONTH.codes(dates) != Part.MONTH.codes(np.array([date]))
    return np.asarray(dates - has_left_month * _WEEK * np.sign(dates - date))


def like_dates(date: float, parts: Collection[Part], low: float, high: float) -> tuple[Floats, list[Part]]:
    """Dates from `low` to `high` that show the trend, and which of the date's `parts` they all share with it."""
    if Part.MONTH in parts and high - low > _FEWEST_YEARS * 365 * DAY:
        first, last = (int((end - date) / (365.25 * DAY)) for end in (low, high))
        dates, kept = _in_months(date, _month_of(date) + 12 * np.arange(first - 1, last + 2)), list(parts)
    else:
        stride = _WEEK if Part.WEEKDAY in parts else DAY
        stride *= 1 + int((high - low) / (stride * _MOST_DATES))
        dates = date + stride * np.arange((low - date) // stride, (high - date) // stride + 1)
        kept = [part for part in parts if part is not Part.MONTH]
    return np.union1d(dates[(max(low, EARLIEST) <= dates) & (dates <= min(high, LATEST))], date), kept


def _month_of(date: float) -> int:
    """Months are counted from January 1970."""
    return int(np.datetime64(int(date // DAY), "D").astype("datetime64[M]").astype(np.int64))


def _first_days(months: Ints) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(np.float64)


def _in_months(date: float, months: Ints) -> Floats:
    """The same time on the same weekday of each month: its first, second, third or fourth, as the date is."""
    first_days = _first_days(months)
    own_first_day = _first_days(np.array([_month_of(date)]))[0]
    weeks = min((date - own_first_day) // _WEEK, 3)
    return np.where(first_days == own_first_day, date, first_days + (date - first_days) % _WEEK + weeks * _WEEK)
