"""Formulas that make up for a spreadsheet's calendar, which is sound only from March 1900.

A day is a number here, as in a cell. An early day is one before that March, and may be negative.
"""

from bann_desktop.export.sheets import FIRST_SOUND_DAY, day_number
from bann_desktop.model.dates import DAY, to_seconds

FIRST_SOUND_SECOND = to_seconds(FIRST_SOUND_DAY)
_FIRST_SOUND_NUMBER = round(day_number(FIRST_SOUND_SECOND))
_CYCLE_YEARS, _CYCLE_DAYS = 2000, 730_485  # After so long, the calendar repeats, weekdays and all.


def within_reach(day: str) -> str:
    """An early day moved on by a whole cycle, so that MONTH, DAY and WEEKDAY are right. Any other stays."""
    return f"{day}+{_CYCLE_DAYS}*({day}<{_FIRST_SOUND_NUMBER})"


def early_year(day: str) -> str:
    """YEAR, for a day that may be early."""
    return f"(YEAR({within_reach(day)})-{_CYCLE_YEARS}*({day}<{_FIRST_SOUND_NUMBER}))"


def hour(day: str) -> str:
    return f"HOUR(MOD({day},1)+0.1/{DAY})"  # Programs differ in whether a hair before the hour is that hour.


def early_day_from_number(cell: str) -> str:
    """Excel counts a 29 February 1900, so its earlier days are one off. `DAY(1)=1` is true only in such a program."""
    return f"({cell}+({cell}>0)*({cell}<{_FIRST_SOUND_NUMBER})*(DAY(1)=1))"


def early_day_from_text(cell: str) -> str:
    """Reads `1850-12-01` or `1850-12-01 14:30:00`. Any other text is a blank."""
    date = f"DATE(LEFT({cell},4)+{_CYCLE_YEARS},MID({cell},6,2),MID({cell},9,2))-{_CYCLE_DAYS}"
    time = f"IF(LEN({cell})>10,TIMEVALUE(MID({cell},12,8)),0)"
    return f'IFERROR(IF(MID({cell},5,1)="-",{date}+{time},""),"")'
