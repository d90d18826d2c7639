"""Cells as arrays of UTF-8 bytes, so that millions of them need no Python objects."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bann_desktop.support.arrays import Bools, Ints

Bytes = NDArray[np.uint8]
Texts = NDArray[Any]  # Fixed-width bytes in whole words, or `bytes` objects if any cell is longer than `WIDEST`.

WIDEST = 64  # Longer cells are no numbers or dates, and are handled one by one.
WORD = 8  # The bytes that numpy compares or hashes in one step.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # An odd number whose bits have no pattern, for hashing.


class Tag(StrEnum):
    """Starts a workbook cell that was not text there. What follows is written as Python does, in no locale."""

    NUMBER = "\x01"
    MOMENT = "\x02"
    TRUTH = "\x03"


TAGS = "".join(Tag)


def dtype_for(length: int) -> str:
    """The narrowest type that holds cells of this many bytes."""
    words = max((length + WORD - 1) // WORD, 1)
    return f"S{words * WORD}" if length <= WIDEST else "object"


def packed(cells: Sequence[bytes]) -> Texts:
    return np.array(cells, dtype=dtype_for(max(map(len, cells), default=0)))


def lengths(texts: Texts) -> Ints:
    if texts.dtype == object:
        return np.fromiter(map(len, texts), dtype=np.intp, count=len(texts))
    return np.strings.str_len(texts)


def decoded(texts: Texts) -> list[str]:
    """All in one call, which is quickest. No cell holds a zero byte."""
    return b"\0".join(texts.tolist()).decode().split("\0") if len(texts) else []


def too_long(texts: Texts) -> Ints:
    """The cells that `matrix` cuts short."""
    return np.flatnonzero(lengths(texts) > WIDEST) if texts.dtype == object else np.arange(0)


def matrix(texts: Texts) -> Bytes:
    """A row of bytes for each cell, cut at `WIDEST` and padded with zeros. It may be a view of `texts`."""
    fixed = np.ascontiguousarray(texts, dtype=f"S{WIDEST}" if texts.dtype == object else texts.dtype)
    return fixed.view(np.uint8).reshape(len(fixed), fixed.itemsize)


def are_blank(texts: Texts) -> Bools:
    first_bytes = texts.astype("S1").view(np.uint8)
    blank = first_bytes == 0
    # A cell that starts with a visible ASCII character is not blank. Others may hold nothing but spaces.
    unsure = np.flatnonzero(~blank & ((first_bytes <= ord(" ")) | (first_bytes > ord("~"))))
    blank[unsure] = [not text.strip() for text in decoded(texts[unsure])]
    return np.asarray(blank)


def row_keys(cells: Bytes) -> NDArray[np.uint64]:
    """A number for each row, the same however far it is padded: its own bytes up to 8, and beyond that a hash."""
    words = cells.view(np.uint64)
    keys = words[:, -1].copy()
    for index in reversed(range(words.shape[1] - 1)):
        for _ in range(2):
            keys *= _MIXER
            keys ^= keys >> np.uint64(29)
        keys ^= words[:, index]
    return keys


def factorize(keys: NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """Each key's code, and the first row of each code. Codes are given in order of appearance."""
    import pandas as pd  # Slow to import, and not needed by commands that read no table.

    codes = pd.factorize(keys)[0]
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def rough_order(texts: Texts) -> Ints:
    """Nearly alphabetical. Python then sorts the texts at once, where it would hold the interpreter for seconds."""
    cells = matrix(texts)[:, : 3 * WORD].copy()
    cells[(cells >= ord("A")) & (cells <= ord("Z"))] += ord("a") - ord("A")
    words = cells.view(">u8").T.astype(np.uint64)
    order = np.argsort(words[-1])
    for word in words[-2::-1]:
        order = order[np.argsort(word[order], kind="stable")]
    return order
