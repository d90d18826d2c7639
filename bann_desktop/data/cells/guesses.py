"""Guessing what cells mean: numbers, dates or categories, and how to read 1,234 and 03/04/2025.

The latter is settled by the user's word, the column, the file, the training, and last a guess.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np

from bann_desktop.data.cells.clocks import clock_shape
from bann_desktop.data.cells.shapes import Cells, are_few, shape_of
from bann_desktop.data.cells.written_dates import Dates, date_shape, read_dates
from bann_desktop.data.cells.written_numbers import OTHER_MARK, Numbers, is_measure, number_shape
from bann_desktop.data.grid import WIDEST, Strip
from bann_desktop.model.table import DateOrder, Kind
from bann_desktop.support.arrays import Floats

_FEW_VALUES = 20
_FEW_WORDS = 3
_LETTERED_CODE = re.compile(r"\s*([A-Za-z]{1,3}-?\d+|\d+-?[A-Za-z]{1,2}\d*)\s*")
_ZERO_DATE = re.compile(r"[0\W]*(1[0\W]+1900|1900\W0?1)?[0\W]*")  # 0000-00-00, or Excel's 00/01/1900.
_DATE_NAME = re.compile(r"(?i:datum|fecha|(?<![a-z])(date|day|dt|data|jour|dob)(?![a-z]))|[a-z]Date|^date")
_AMOUNT_NAME = re.compile(r"to.?date|(?<![a-z])(day|data|jour)(?![a-z]).|.(?<![a-z])(day|data|jour)", re.IGNORECASE)
_YEAR_NAME = re.compile(r"year|jahr|année|año|anno|season|saison|fiscal|(?<![a-z])fy", re.IGNORECASE)

_T = TypeVar("_T")


def are_values(cells: Cells[Any]) -> bool:
    """Whether nearly all the real cells were read. A repeated stand-in, such as "pending", is no real cell."""
    if not cells.unreadable.any():
        return not np.isnan(cells.values).all()
    if not len(real := cells.real):
        return False
    different, strays = len(np.unique(real)), cells.strays.total()
    # The fewer and the rarer the values, the likelier it is that a word is one more category.
    signs = [not _are_grades(real), len(real) >= strays]
    if different > _FEW_WORDS and any(signs):
        strays -= sum(count for _, count in cells.strays.most_common(_FEW_WORDS if all(signs) else 1) if count > 1)
    return are_few(strays, len(real)) and (different > 1 or cells.strays.total() == 1)


def _are_grades(values: Floats) -> bool:
    return len(np.unique(values)) <= min(_FEW_VALUES, len(values) / 3) and not np.any(values % 1)


def are_codes(numbers: Numbers) -> bool:
    """Whole numbers with leading zeros or too many digits. A few such prove it only if all are of one length."""
    if numbers.proofs or numbers.ambiguous or not (odd := numbers.padded.total() + numbers.too_long):
        return False
    real, length = numbers.real, max(numbers.padded, default=0)
    of_that_length = numbers.padded[length] + int(np.count_nonzero((real >= 10 ** (length - 1)) & (real < 10**length)))
    return not are_few(odd, len(real) - odd) or are_few(len(real) - of_that_length, of_that_length)


def are_numbers(numbers: Numbers) -> bool:
    foreign = sum(count for unit, count in numbers.other_units.items() if not is_measure(unit))
    if foreign:  # Amounts in another currency are blanks, but no sign of categories.
        return are_few(numbers.strays.total() - foreign, len(numbers.real) + foreign)
    if are_codes(numbers) or not are_values(numbers):
        return False
    strays = numbers.strays
    if strays.total() >= _FEW_WORDS and all(map(_LETTERED_CODE.fullmatch, strays)):
        return bool(np.any(numbers.real % 1))  # Whole numbers are then codes: 134, 135 and 136A.
    return not (strays.total() > 1 and re.search(r"\d", "".join(strays)) and _are_grades(numbers.real))  # 1, 2 and 3+.


def are_year_spans(name: str, dates: Dates) -> bool:
    """2007-08 could be August, but not beside 2008-09 and 2009-10 with no other months, or under the name Season."""
    values = dates.real
    if dates.year_spans < max(len(values), 1):
        return False
    return dates.year_spans > len(values) or values.min() < values.max() or _YEAR_NAME.search(name) is not None


def are_days_with_no_year(dates: Dates) -> bool:
    """Jan-30, Jan-31, Feb-01: the number moves on within each month, where a year would stay as the month moved on."""
    moments = dates.real.astype("datetime64[s]")
    numbers, months = np.divmod(moments.astype("datetime64[M]").astype(np.int64), 12)
    month_changes, number_changes = np.count_nonzero(np.diff(months)), np.count_nonzero(np.diff(numbers))
    return bool(0 < 2 * month_changes < number_changes)


def are_dates(dates: Dates) -> bool:
    """Text seldom looks like a date by chance, so more may be amiss, such as dates in the other order."""
    read, other_order = len(dates.real), dates.proofs.total() - max(dates.proofs.values(), default=0)
    strays = sum(count for text, count in dates.strays.items() if not _ZERO_DATE.fullmatch(text)) if read else 0
    return (read > 0 and read >= 3 * (strays - other_order)) or are_values(dates)


def could_be_dates(name: str, numbers: Numbers) -> bool:
    """20240301, or Excel's day count 45352, in a column that is named like a date."""
    if not _DATE_NAME.search(name) or not len(values := np.unique(numbers.values[np.abs(numbers.values) > 0])):
        return False
    lowest, highest = np.quantile(values, [0.1, 0.9], method="nearest")  # The very ends may be stand-ins.
    # The counts are then of days from 1913 to 2064, and most of them after 1968.
    counts_days = lowest > 5_000 and np.median(values) > 25_000 and highest < 60_000 and not _AMOUNT_NAME.search(name)
    return bool(counts_days or 1900_00_00 < lowest <= highest < 2200_00_00)


@dataclass(frozen=True)
class Evidence(Generic[_T]):
    """What is known of one convention, by column name."""

    asked: _T | None
    proven: Mapping[str, _T]  # By this file's cells.
    trained: Mapping[str, _T]

    def settle(self, name: str, own: _T | None) -> _T | None:
        """`own` is what the whole of the column proves. None leaves it to be guessed."""
        saved_alike = all(self.trained.get(other) == proof for other, proof in self.proven.items())
        trained = self.trained.get(name) or _unanimous(self.trained)
        if saved_alike:  # This file is written as the training table was.
            return self.asked or own or trained or _unanimous(self.proven)
        return self.asked or own or _unanimous(self.proven) or trained


def _unanimous(by_name: Mapping[str, _T]) -> _T | None:
    values = set(by_name.values())
    return values.pop() if len(values) == 1 else None


def looks_grouped(numbers: Numbers) -> bool:
    """870 beside 12.500: a column with three decimals would have 870.000, or else 12.5."""
    is_money = numbers.scaled_row is None and any(
        unit not in ("", "%") and not is_measure(unit) for unit in numbers.units
    )
    return not numbers.ungrouped_thousands and (is_money or (numbers.under_a_thousand > 0 and numbers.round_thousands))


def hinted_decimal(numbers: Numbers) -> str | None:
    """What the cells beside the ambiguous ones suggest."""
    if not numbers.ambiguous:
        return None
    mark, _ = numbers.ambiguous.most_common(1)[0]
    if numbers.ungrouped_thousands:
        return mark
    return OTHER_MARK[mark] if looks_grouped(numbers) else None


def guess_decimal(numbers: Numbers, hints: Mapping[str, str], separator: str | None) -> tuple[str, bool]:
    """For a column of ambiguous cells, and whether there is real doubt. `hints` are those of the file's columns."""
    if separator == ",":  # Where the comma is the decimal mark, spreadsheets separate by semicolons.
        return ".", "," in numbers.ambiguous or looks_grouped(numbers)
    return hinted_decimal(numbers) or _unanimous(hints) or ("," if separator == ";" else "."), True


def guess_order(strip: Strip, example: str) -> DateOrder:
    """The order in which the dates run more evenly; failing that, the one that usually goes with how they look."""
    usual = DateOrder.DAY_FIRST
    if "/" in example and (example.lower().endswith("m") or min(map(len, example.split("/")[:2])) == 1):
        usual = DateOrder.MONTH_FIRST

    def merits(order: DateOrder) -> tuple[bool, bool, bool]:
        values = read_dates(strip, order).real
        steps, gaps = np.diff(values), np.diff(np.unique(values))
        is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
        is_evenly_spaced = len(gaps) > 1 and bool(gaps.max() <= 1.2 * gaps.min())
        return is_sorted, is_evenly_spaced, order is usual

    return max(DateOrder, key=merits)


def value_kind(text: str) -> Kind | None:
    """Whether the text has the shape of a number or of a date."""
    return _shape_kind(shape_of(text)) if len(text) <= WIDEST else None


@lru_cache(maxsize=4096)
def _shape_kind(shape: str) -> Kind | None:
    if "9" not in shape:
        return None
    if date_shape(shape):
        return Kind.DATE
    if (number := number_shape(shape)) and not (number.unit_is_unknown and clock_shape(shape)):
        could_be_a_name = not number.mark and (number.unit_is_unknown or (number.scale and not number.unit))
        return None if could_be_a_name else Kind.NUMBER
    clock = clock_shape(shape)
    return Kind.NUMBER if clock and not (clock.is_worded and len(clock.fields) == 1) else None
