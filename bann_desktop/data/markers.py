"""How people and programs write a blank or fence a table, and what they leave blank though it has a value."""

import re

import numpy as np

from bann_desktop.model.dates import DAY
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.support.arrays import Bools, Floats

# A failed formula, in the languages that spreadsheets most often save. Blank in a column of any kind.
_ERROR = re.compile(
    r"#(N/A|NV|N/D|N/B|(¡?DIV|DEEL)/\d!|NAME\?|NOM\?|¿?NOMBRE[?!]|"
    r"¡?(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALORE?|WAARDE)!)|Err:\d{3}",
    re.IGNORECASE,
)

# Blank among numbers and dates only: among categories, NA may be North America and None a kind of plan.
_MARKERS = frozenset(
    "na|n/a|n.a.|n.a|n\\a|#na|<na>|nan|-nan|nat|null|(null)|\\n|none|nil|missing|unknown|blank|(blank)|empty|(empty)|"
    "not available|not applicable|no data|tbd|tbc|n/d|n.d.|nd|n/k|k.a.|k. a.|s/o|n.v.t.".split("|")
)
_FLAGGED_GAP = re.compile(r": ?[a-z]{1,2}|\[[a-z]\]")  # As statistics offices write a figure that is withheld.
_FILLERS = "-–—−?.…_*:/ "

FENCE = re.compile(r"\s*(```+ ?[\w+-]*|~~~+)\s*")  # Markdown's line above and below a block, such as ```csv.

_NEGATIVE_NINES = re.compile(r"-99+(\.9+|\.0)")
_HIGH_CODE = re.compile(r"(9+[789]|88+|77+|666+)\.0")  # As surveys write "refused" and "not known".
_BEYOND_A_SCALE = 10  # Such a code is so many times any real value. One that is closer may be a cap.
_DAYS_BEFORE_NEW_YEAR = 2  # Excel's zero is 1899-12-30.
_NEVER = "2900"  # No date from this year on is real.
_FAR_SECONDS = 20 * 365 * DAY
_FEWEST_PIVOT_ROWS = 6


def is_error(text: str) -> bool:
    return _ERROR.fullmatch(text.strip()) is not None


def is_marker(text: str) -> bool:
    """Whether the text is blank, or stands for a blank where a number or a date is expected."""
    key = fold(text)
    return key in _MARKERS or not key.strip(_FILLERS) or is_error(key) or bool(_FLAGGED_GAP.fullmatch(key))


def blank_values(values: Floats, kind: Kind) -> tuple[float, ...]:
    """The values that a system writes where it has none: they look made up, and lie far from the real ones."""
    return _blank_dates(values) if kind is Kind.DATE else (*_low_code(values), *_high_codes(values))


def _low_code(values: Floats) -> tuple[float, ...]:
    lowest = float(np.fmin.reduce(values))
    if not _NEGATIVE_NINES.fullmatch(str(lowest)) or np.count_nonzero(values == lowest) < 2:
        return ()
    real = values[values > lowest]
    if not len(real) or -lowest in real:  # It is then a refund.
        return ()
    return (lowest,) if real.min() >= 0 or real.min() - lowest > np.ptp(real) else ()


def _high_codes(values: Floats) -> tuple[float, ...]:
    """Only beside small whole numbers, and not where those are prices that end in 9."""
    highest = float(np.fmax.reduce(values))
    if not _HIGH_CODE.fullmatch(str(highest)):
        return ()
    distinct, counts = np.unique(values[values > 0], return_counts=True)
    is_code = distinct > highest / 2
    codes, real = distinct[is_code].tolist(), distinct[~is_code]
    if counts[is_code].sum() < 2 or not len(real) or not all(_HIGH_CODE.fullmatch(str(code)) for code in codes):
        return ()
    is_a_scale = not (real % 1).any() and np.mean(real % 10 == 9) < 0.5 and real.max() * _BEYOND_A_SCALE <= codes[0]
    return tuple(codes) if is_a_scale and counts[is_code].sum() < np.count_nonzero(values <= real.max()) else ()


def _blank_dates(values: Floats) -> tuple[float, ...]:
    if not np.fmax.reduce(values) - np.fmin.reduce(values) >= _FAR_SECONDS:
        return ()
    moments, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    days = moments.astype("datetime64[s]").astype("datetime64[D]")
    is_made_up = days >= np.datetime64(_NEVER)
    into_year = days + _DAYS_BEFORE_NEW_YEAR - (days + _DAYS_BEFORE_NEW_YEAR).astype("datetime64[Y]")
    at_turn_of_year = into_year.astype(int) <= _DAYS_BEFORE_NEW_YEAR
    if at_turn_of_year.mean() < 0.5:  # Otherwise the real dates fall there too, as in a yearly series.
        is_made_up |= at_turn_of_year
    real = moments[~is_made_up]
    if not len(real):
        return ()
    gaps = np.maximum(real[0] - moments, moments - real[-1])
    return tuple(moments[(gaps >= _FAR_SECONDS) & ((counts > 1) | (gaps > np.ptp(real)))].tolist())


def labels_filled_down(table: Table) -> list[Column]:
    """The first columns of a pivot table, which give each label only in the first row of its group, in full."""
    blanks: list[Bools] = []
    for column in table:
        blank = column.blank
        if not blank.any():
            labels = zip(table, blanks if blanks and _lists_each_group(column, blanks[-1]) else (), strict=False)
            return [one.take(np.flatnonzero(~gaps)[np.cumsum(~gaps) - 1]) for one, gaps in labels]
        if blank[0] or blank.mean() < 0.5 or (blanks and (blank > blanks[-1]).any()):
            break
        if not blanks and len(np.unique(column.data[~blank])) < np.count_nonzero(~blank):
            break  # An outer group comes once, where a sparse flag repeats.
        blanks.append(blank)
    return []


def _lists_each_group(items: Column, continues_group: Bools) -> bool:
    """Whether the same items come up in group after group, and none twice in one. Chance blanks do not fall so."""
    groups = np.cumsum(~continues_group)
    different, codes = np.unique(items.data, return_inverse=True)
    has_no_repeats = len(np.unique(groups * len(different) + codes)) == len(items)
    return has_no_repeats and len(items) >= max(1.5 * len(different), _FEWEST_PIVOT_ROWS)
