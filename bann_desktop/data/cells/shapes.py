"""Cells grouped by shape: their text with every digit made a 9.

A million amounts have only a few shapes, such as `$9,999.99`. Each shape is understood once, by a regular
expression, and the digits of all its cells are then read together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bann_desktop.data.grid import WIDEST, Bytes, Strip, factorize, row_keys
from bann_desktop.support.arrays import Floats, Ints

_PLACE_VALUES = np.array([float(10**power) for power in reversed(range(WIDEST))])
_NINES = str.maketrans("012345678", "9" * 9)
_ACCOUNTING_ZERO = re.compile(r"\s*([$€£¥]\s*-|-\s*[$€£¥])\s*| - {3}")
_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789.,-/%"}
_INVISIBLE = dict.fromkeys(map(ord, "\x1a\u200b\u200e\u200f\u202a\u202c\ufeff"))


@dataclass(frozen=True, eq=False)
class Alike:
    """Cells of one shape."""

    shape: str
    rows: Ints
    digits: Bytes  # A row for each cell, and a column for each 9 in the shape.

    def number(self, places: range) -> Floats:
        """The whole number that some neighbouring digits spell; exact up to 15 of them."""
        powers = _PLACE_VALUES[WIDEST - len(places) :]
        return np.asarray(self.digits[:, places.start : places.stop].astype(np.float64) @ powers)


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


def places(match: re.Match[str], group: str) -> range:
    """Which of a shape's digits a group of the match covers."""
    first = match.string.count("9", 0, max(match.start(group), 0))
    return range(first, first + (match[group] or "").count("9"))


def by_shape(block: Strip, first: int) -> Iterator[Alike]:
    """`block` is some cells of a column, from row `first` on."""
    cells = block.matrix()
    cells[block.lengths > WIDEST] = ord("x")
    digits = cells - np.uint8(ord("0"))
    cells += (np.uint8(9) - digits) * (digits < 10)
    codes, examples = factorize(row_keys(cells))
    order = np.argsort(codes.astype(np.min_scalar_type(len(examples))), kind="stable")  # Narrow codes sort fastest.
    digits, ends = digits.take(order, axis=0), np.cumsum(np.bincount(codes)).tolist()
    order += first
    for example, start, end in zip(examples.tolist(), [0, *ends], ends, strict=False):
        shape = cells[example]
        text, found = block.unwrap(shape.tobytes().rstrip(b"\0").decode()), digits[start:end, shape == ord("9")]
        yield Alike(shape_of(text), order[start:end], _with_other_digits(text, found))
