"""The roundest number, or date, in a stretch of values."""

import math
from functools import lru_cache

import numpy as np

from bann_desktop.model.decimals import significant_digits

_DATE_UNITS = ("Y", "M", "D", "h", "m")
_MOST_DIGITS = 16


def roundest(low: float, high: float, is_date: bool = False) -> float:
    """From `low` to `high`, both included: a multiple of 100 before one of 50, and that before one of 10."""
    if low >= high:
        return low
    if is_date:
        return _roundest_date(low, high)
    middle = (low + high) / 2
    coarsest = -math.floor(math.log10(high - low)) - 1
    for places in range(coarsest, coarsest + _MOST_DIGITS):
        for candidate in (round(middle, places), round(round(2 * middle, places) / 2, places + 1)):
            if low <= candidate <= high:
                return candidate + 0.0
    return low


@lru_cache(maxsize=4096)
def digits(value: float, is_date: bool = False) -> float:
    """How hard it is to say. A final 5 is half a digit, and each part of a date is one."""
    if is_date:
        return 1 + sum(_floor(value, unit) != value for unit in _DATE_UNITS)
    count = significant_digits(value)
    return count - 0.5 * (significant_digits(2 * value) < count)


def _roundest_date(low: float, high: float) -> float:
    middle = (low + high) / 2
    for unit in _DATE_UNITS:
        nearest = min(_floor(middle, unit), _floor(middle, unit, later=1), key=lambda moment: abs(moment - middle))
        if low <= nearest <= high:
            return nearest
    return float(math.ceil(low))


def _floor(seconds: float, unit: str, later: int = 0) -> float:
    """The start of that year, month, day, hour or minute, or of a `later` one."""
    start = np.datetime64(int(seconds), "s").astype(f"datetime64[{unit}]") + np.array(later, f"timedelta64[{unit}]")
    return float(start.astype("datetime64[s]").astype(np.int64))
