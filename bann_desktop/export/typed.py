"""Columns as the plain Python values that go into a file's cells."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import date

from bann_desktop.model.dates import DAY, to_datetime
from bann_desktop.model.table import Column, Kind

_BLOCK = 4096
# No leading zeros, thousands marks or units, and no more digits than a spreadsheet keeps.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?")
_MOST_DIGITS = 15


def cells_of(column: Column) -> Iterator[float | str | date | None]:
    """None for a blank. A block at a time, so that a long table is never all Python objects at once."""
    levels = (*column.levels, None)  # A blank's code is -1.
    for start in range(0, len(column), _BLOCK):
        block = column.data[start : start + _BLOCK].tolist()
        if column.kind is Kind.CATEGORY:
            yield from map(levels.__getitem__, block)
        elif column.kind is Kind.NUMBER:
            yield from [None if math.isnan(value) else value for value in block]
        else:
            yield from [None if math.isnan(value) else _moment(value) for value in block]


def with_numbers(typed: Iterable[object], column: Column) -> Iterable[object]:
    """The cells as typed, except that text which is plainly the number it was read as becomes that number."""
    return map(_number_if_plain, typed, cells_of(column)) if column.kind is Kind.NUMBER else typed


def _number_if_plain(cell: object, number: object) -> object:
    if not isinstance(cell, str) or not _PLAIN_NUMBER.fullmatch(cell):
        return cell
    short = len(cell) <= _MOST_DIGITS or sum(map(str.isdigit, cell.lstrip("-0.,"))) <= _MOST_DIGITS
    return number if short and float(cell.replace(",", ".")) == number else cell


def _moment(seconds: float) -> date:
    moment = to_datetime(seconds)
    return moment if seconds % DAY else moment.date()
