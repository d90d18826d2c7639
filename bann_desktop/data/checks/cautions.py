"""Warnings about one column's cells, which set nothing aside."""

import re
import unicodedata

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats

_MOST_LEVELS = 5_000
_BLANK_CODE = re.compile(r"-1|-9|-?99+(\.9+)?|-?999+[78]|-?8888+")


def blank_code(column: Column) -> Finding | None:
    if column.kind is not Kind.NUMBER:
        return None
    values = column.values
    for code in (float(np.fmax.reduce(values)), float(np.fmin.reduce(values))):
        if np.isfinite(code) and _BLANK_CODE.fullmatch(exact_text(code)) and _stands_apart(code, values):
            rows = PLAIN.count(int(np.count_nonzero(values == code)), "row")
            message = (
                f'"{column.name}" is {exact_text(code)} in {rows}, far from its other values. If that is a code for '
                "blank, empty those cells: it is read as a real number."
            )
            return Finding(column.name, Code.BLANK_CODE, message)
    return None


def _stands_apart(code: float, values: Floats) -> bool:
    others = values[np.abs(values - code) > 1]
    if not len(others) or (lowest := others.min()) == (highest := others.max()):
        return False
    repeats = np.count_nonzero(values == code)
    if -10 < code < 0:  # Small codes are common as real values, so they must be the only negative, and pile up.
        piles_up = repeats >= 5 and repeats > 3 * np.sum(values == 0) + np.sum(others == lowest)
        return bool(lowest >= 0 and piles_up and len(np.unique(others)) >= 10)
    gap, span = min(abs(lowest - code), abs(highest - code)), highest - lowest
    return bool(code < 0 <= lowest or gap > span or (repeats >= 3 and gap > span / 4))


def near_spellings(column: Column) -> Finding | None:
    """Categories are merged only across case and outer spaces, which Excel and SQL can match too."""
    seen: dict[str, str] = {}
    for level in column.levels if len(column.levels) <= _MOST_LEVELS else ():
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")
        if (other := seen.setdefault(key, level)) != level:
            message = (
                f'"{column.name}" has both "{other}" and "{level}", which count as different categories. '
                "If they are one, spell them alike."
            )
            return Finding(column.name, Code.SPELLINGS, message)
    return None
