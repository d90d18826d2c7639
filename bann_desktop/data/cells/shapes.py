"""Cells grouped by shape: their text with every digit made a 9.

A million amounts have only a few shapes, such as `$9,999.99`. Each shape is understood once, by a regular
expression, and the digits of all its cells are then read together.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

import numpy as np

from bann_desktop.data.grid import WIDEST, Bytes, Strip, factorize, matrix, row_keys, too_long
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.progress import Progress

_PLACE_VALUES = np.array([float(10**power) for power in reversed(range(WIDEST))])
_NINES = str.maketrans("012345678", "9" * 9)
_ACCOUNTING_ZERO = re.compile(r"\s*([$€£¥]\s*-|-\s*[$€£¥])\s*| - {3}")
_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789.,-/%"}
_INVISIBLE = dict.fromkeys(map(ord, "\x1a\u200b\u200e\u200f\u202a\u202c\ufeff"))
_FARTHEST_EXPONENT = 1_100
_EXPONENTS = np.array([b"e%+05d" % power for power in range(-_FARTHEST_EXPONENT, _FARTHEST_EXPONENT + 1)])
EXACT_DIGITS, _EXACT_POWERS = 15, 22  # A double holds any whole number so long, and ten to so high a power.
_STRAY_SHARE = 0.1

_Convention = TypeVar("_Convention")


def are_few(strays: int, others: int) -> bool:
    """A short column may have up to three, if it has three other cells for each."""
    return strays <= _STRAY_SHARE * (others + strays) or (strays <= 3 and others >= 3 * strays)


@dataclass(frozen=True, eq=False)
class ShapeGroup:
    """Cells of one shape."""

    shape: str
    rows: Ints
    digits: Bytes  # A row for each cell, and a column for each 9 in the shape.

    def field(self, span: range) -> Floats:
        """The whole number, such as a month or an hour, that some neighbouring digits spell."""
        powers = _PLACE_VALUES[WIDEST - len(span) :]
        return np.asarray(self.digits[:, span.start : span.stop].astype(np.float64) @ powers)

    def to_floats(self, count: int, exponents: Ints) -> Floats:
        """The first `count` digits times ten to the `exponents` (one for all, or one each), correctly rounded."""
        if count <= EXACT_DIGITS and exponents.min() >= -_EXACT_POWERS and exponents.max() <= 0:
            return np.asarray(self.field(range(count)) / _PLACE_VALUES[exponents - 1])  # Both are exact.
        lines = np.empty((len(self.rows), count + _EXPONENTS.itemsize), dtype=np.uint8)
        lines[:, :count] = self.digits[:, :count] + np.uint8(ord("0"))
        lines[:, count:] = matrix(_EXPONENTS[exponents + _FARTHEST_EXPONENT])
        with np.errstate(over="ignore"):
            return lines.view(f"S{lines.shape[1]}").ravel().astype(np.float64)


@lru_cache(maxsize=1024)
def shape_of(text: str) -> str:
    return _plain(text).translate(_NINES).translate(_INVISIBLE).strip()


def _plain(text: str) -> str:
    """Full-width digits as ordinary ones, and the dash of Excel's accounting format as the zero that it is."""
    if _ACCOUNTING_ZERO.fullmatch(text):
        return text.replace("-", "0")
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def _with_other_digits(shape: str, digits: Bytes) -> Bytes:
    """Digits that only `_plain` reveals were left in the shape, so they are the same in all its cells."""
    if (plain := _plain(shape)) == shape:
        return digits
    pairs = [(old, int(new)) for old, new in zip(shape, plain, strict=True) if "0" <= new <= "9"]
    merged = np.tile(np.array([digit for _, digit in pairs], dtype=np.uint8), (len(digits), 1))
    merged[:, np.array([old == "9" for old, _ in pairs], dtype=bool)] = digits
    return merged


def unguarded(text: str) -> str:
    """Without the wrapping that keeps Excel from converting a code: `="007"` or `'007`."""
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if text.startswith("'") and text[1:].lstrip("-")[:1].isdigit() and "'" not in text[1:] else text


@dataclass(eq=False)
class Cells(Generic[_Convention]):
    """A column read as one kind of value. Its *strays* are the cells that are neither values nor blank."""

    strip: Strip

    def __post_init__(self) -> None:
        self.values: Floats = np.full(len(self.strip), np.nan)
        self.unreadable = np.zeros(len(self.strip), dtype=bool)
        self.proofs: Counter[_Convention] = Counter()  # Cells that need one decimal mark, or one order of a date.

    def store(self, cells: ShapeGroup, values: Floats) -> None:
        """NaN is for a cell that has the shape of a value, and is none."""
        self.values[cells.rows], self.unreadable[cells.rows] = values, np.isnan(values)

    @property
    def real(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def share(self) -> float:
        """The share that could be read, of the cells that are not blank."""
        read = len(self.real)
        return read / (read + int(np.count_nonzero(self.unreadable))) if read else 0.0

    @property
    def proven(self) -> _Convention | None:
        return self.proofs.most_common(1)[0][0] if self.proofs else None

    @cached_property
    def strays(self) -> Counter[str]:
        codes, texts = self.strip.take(self.unreadable).distinct()
        return Counter(dict(zip(texts, np.bincount(codes).tolist(), strict=True)))


def digit_span(match: re.Match[str], group: str) -> range:
    """Which of a shape's digits a group of the match covers."""
    first = match.string.count("9", 0, max(match.start(group), 0))
    return range(first, first + (match[group] or "").count("9"))


def by_shape(strip: Strip, progress: Progress, among: Ints | None = None) -> Iterator[ShapeGroup]:
    """The cells of the strip, or those at the places `among`. A long column gives each shape several times."""
    among = np.arange(len(strip)) if among is None else among
    for batch, texts in strip.take(among).batches(progress):
        cells = matrix(texts).copy()
        cells[too_long(texts)] = ord("x")  # No shape of a value has only these.
        digits = cells - np.uint8(ord("0"))
        cells += (np.uint8(9) - digits) * (digits < 10)  # Every digit becomes a 9.
        codes, examples = factorize(row_keys(cells))
        order = np.argsort(codes.astype(np.min_scalar_type(len(examples))), kind="stable")  # Narrow codes sort fastest.
        rows, digits = among[batch][order], digits.take(order, axis=0)
        ends = np.cumsum(np.bincount(codes)).tolist()
        for shape, start, end in zip(cells[examples], [0, *ends], ends, strict=False):
            text = shape.tobytes().rstrip(b"\0").decode()
            yield ShapeGroup(
                shape_of(text), rows[start:end], _with_other_digits(text, digits[start:end, shape == ord("9")])
            )
