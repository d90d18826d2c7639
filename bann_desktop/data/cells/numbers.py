"""Numbers as people write them: grouped, bracketed, in percent, with a currency or a unit."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from bann_desktop.data.cells.exact import EXACT_DIGITS, to_floats
from bann_desktop.data.cells.shapes import Alike, by_shape, places, unguarded
from bann_desktop.data.grid import BLOCK_ROWS, Grid, Strip, Tag
from bann_desktop.data.markers import is_marker
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress

OTHER_MARK = {".": ",", ",": "."}

_MOST_THREADS = 4
_THREAD_ROWS = 4 * BLOCK_ROWS  # With shorter blocks, threads mostly wait for the interpreter.

_CURRENCY = (
    r"(?:US|AU|NZ|HK|CA|MX|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫₴₦₱฿¢]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|"
    r"INR|BRL|MXN|ZAR|RUB|TRY|SGD|HKD|AED|[Kk]r\.?|Fr\.|Rs\.?|zł|Kč|Ft|руб\.?|元|円"
)
_UNIT = (
    r"[kmµ]?g|lbs?|oz|[kcm]m[²2]?|m[²³]|ft²?|sq\.? ?ft|sqm|ha|mi|miles|ml|km/h|mph|kWh?|°[CF]?|min|hrs?|hours?|days?|"
    r"weeks?|months?|years?|yrs?|(?<=\s)(?:m[23]?|[hlLst])"
)
_SIGN = r"[-+−–‐‑]"
_GROUPING = r"[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    rf"(?P<before>(?:{_SIGN}|[(%]|{_CURRENCY}|\s)*)"
    rf"(?P<body>9(?:[9.,]|{_GROUPING}(?=9))*|[.,]9+)(?:[eE](?P<lower>{_SIGN})?(?P<exponent>9{{1,3}}))?"
    rf"(?P<after>(?:{_SIGN}|[)%]|{_CURRENCY}|{_UNIT}|\s)*)"
)
_NO_CENTS = re.compile(r"(?<=9)[.,][-–]+(?=\D*$)")  # A price written 12,-
_BODIES = {
    mark: re.compile(
        rf"(?:9*|9{{1,3}}(?P<group>[{other}]|{_GROUPING})999(?:(?:(?P=group)|\s)999)*|99?(?:,99)+,999)"
        rf"(?:[{mark}](?P<fraction>9*))?"
    )
    for mark, other in OTHER_MARK.items()
}


@dataclass(frozen=True)
class NumberShape:
    digits: int  # How many, without the exponent's.
    decimals: dict[str, int]  # For each decimal mark that makes sense of the shape, the digits after it.
    mark: str  # The last dot or comma, if there is one.
    exponent: range = range(0)
    exponent_sign: int = 1
    negative: bool = False
    unit: str = ""
    bare: bool = False  # Digits and nothing else, typed as text.

    @property
    def is_ambiguous(self) -> bool:
        """`9,999` and `99.999` are different numbers under the two marks."""
        return len(set(self.decimals.values())) > 1


@lru_cache(maxsize=4096)
def number_shape(shape: str) -> NumberShape | None:
    native = shape.startswith(Tag.NUMBER)
    shape = _NO_CENTS.sub("", unguarded(shape.removeprefix(Tag.NUMBER)))
    if not (match := _NUMBER.fullmatch(shape)):
        return None
    body, around = match["body"], match["before"] + " " + match["after"]
    signs, brackets = re.findall(_SIGN, around), re.sub(r"[^()]", "", around)
    units = re.sub(rf"{_SIGN}|[()]", " ", around).replace("sq ft", "sqft").split()
    if len(signs) > 1 or len(units) > 1 or brackets not in ("", "()") or "+" in match["after"]:
        return None
    decimals = {mark: len(found["fraction"] or "") for mark in ".," if (found := _BODIES[mark].fullmatch(body))}
    if not decimals:
        return None
    if native or (match["exponent"] and len(set(decimals.values())) > 1):
        decimals = dict.fromkeys(".," if native else re.sub("9", "", body), max(decimals.values()))
    return NumberShape(
        digits=body.count("9"),
        decimals=decimals,
        mark="" if native else re.sub("[^.,]", "", body)[-1:],
        exponent=places(match, "exponent"),
        exponent_sign=1 if match["lower"] in (None, "+") else -1,
        negative=bool(brackets) or signs not in ([], ["+"]),
        unit="".join(units),
        bare=not native and not shape.strip("9"),
    )


@dataclass(eq=False)
class Numbers:
    """A column read as numbers, and what its cells showed about how they are written."""

    values: Floats
    unreadable: Bools
    proofs: Counter[str] = field(default_factory=Counter)  # Cells that make sense with only one decimal mark.
    ambiguous: Counter[str] = field(default_factory=Counter)  # Cells like 1,234, by the mark in them.
    ambiguous_row: int = 0
    round_thousands: bool = False  # An ambiguous cell ends in 0, which only a fixed number of decimals would keep.
    short: int = 0  # Cells with no mark and at most three digits.
    long: int = 0  # Cells with no mark and more.
    codes: int = 0  # Cells with a leading zero, or with more digits than a number keeps.
    units: Counter[str] = field(default_factory=Counter)

    @classmethod
    def blank(cls, rows: int) -> "Numbers":
        return cls(np.full(rows, np.nan), np.zeros(rows, dtype=bool))

    @property
    def proven_mark(self) -> str | None:
        return self.proofs.most_common(1)[0][0] if self.proofs else None


def read_numbers(strip: Strip, decimal: str, *, strict: bool = False, progress: Progress = SILENT) -> Numbers:
    """`decimal` settles ambiguous cells. A cell that needs the other mark gets it, unless the reading is `strict`."""
    numbers = Numbers.blank(len(strip))
    for first, block in strip.blocks(progress):
        _read_block(numbers, block, first, decimal, strict)
    return numbers


def read_number_columns(
    grid: Grid, rows: Ints, decimals: Mapping[int, str], *, strict: bool, progress: Progress
) -> dict[int, Numbers]:
    """`read_numbers` of several columns, by position, a column to a thread. They share each block of rows in cache."""
    columns = {at: Numbers.blank(len(rows)) for at in decimals}

    def read(first: int, at: int) -> None:
        progress.check()
        _read_block(columns[at], grid.column(at, rows[first : first + _THREAD_ROWS]), first, decimals[at], strict)

    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        each = pool.map if len(rows) > BLOCK_ROWS else map
        for first in range(0, len(rows), _THREAD_ROWS):
            for done, _ in enumerate(each(partial(read, first), decimals), 1):
                progress((first + min(_THREAD_ROWS, len(rows) - first) * done / len(decimals)) / len(rows))
    return columns


def _read_block(numbers: Numbers, block: Strip, first: int, decimal: str, strict: bool) -> None:
    for cells in by_shape(block, first):
        shape = number_shape(cells.shape)
        if shape is None or (strict and decimal not in shape.decimals):
            numbers.unreadable[cells.rows] = not is_marker(cells.shape)
            continue
        decimals = np.array([shape.decimals.get(decimal, max(shape.decimals.values()))], dtype=np.float64)
        if shape.is_ambiguous:
            fractions = cells.digits[:, 0] == 0  # Thousands never start with a zero.
            _note_ambiguous(numbers, shape, cells, fractions)
            if shape.mark != decimal:
                decimals = np.where(fractions, 3.0, 0.0)
        else:
            _note(numbers, shape, cells)
        numbers.units[shape.unit] += len(cells.rows)
        exponents = -decimals - 2 * (shape.unit == "%")
        if shape.exponent:
            exponents = exponents + shape.exponent_sign * cells.number(shape.exponent)
        values = to_floats(cells, shape.digits, exponents)
        if shape.exponent:
            overflowed = np.isinf(values)
            values[overflowed], numbers.unreadable[cells.rows[overflowed]] = np.nan, True
        numbers.values[cells.rows] = 0.0 - values if shape.negative else values


def _note(numbers: Numbers, shape: NumberShape, cells: Alike) -> None:
    count = len(cells.rows)
    if len(shape.decimals) == 1:
        numbers.proofs[next(iter(shape.decimals))] += count
    elif shape.digits <= 3:
        numbers.short += count
    else:
        numbers.long += count
    if shape.bare and shape.digits > 1:
        numbers.codes += count if shape.digits > EXACT_DIGITS else int(np.count_nonzero(cells.digits[:, 0] == 0))


def _note_ambiguous(numbers: Numbers, shape: NumberShape, cells: Alike, fractions: Bools) -> None:
    if proofs := int(np.count_nonzero(fractions)):
        numbers.proofs[shape.mark] += proofs
    if proofs < len(fractions):
        numbers.ambiguous[shape.mark] += len(fractions) - proofs
        numbers.ambiguous_row = int(cells.rows[fractions.argmin()])
        numbers.round_thousands |= not cells.digits[:, -1].all()


def is_measure(unit: str) -> bool:
    """Whether a unit is neither money nor percent."""
    return unit not in ("", "%") and not re.fullmatch(_CURRENCY, unit)
