"""Lengths of time and times of day, which are held as seconds and written as on a clock."""

import re

from bann_desktop.model.column_format import Notation
from bann_desktop.model.decimals import exact_text
from bann_desktop.support.errors import UserError

_CLOCK = re.compile(r"([-+]?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")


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
