"""A file's cells, in blocks of rows, before anything is known of where the table is.

`at` is the position of a column in the grid, from 0.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data.loaded import ReadSettings
from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import SILENT, Progress

Bytes = NDArray[np.uint8]
Texts = NDArray[Any]  # Fixed-width bytes in whole words, or `bytes` objects if any cell is longer than `WIDEST`.

WIDEST = 64  # Longer cells are no numbers or dates, and are handled one by one.
WORD = 8  # The bytes that numpy compares or hashes in one step.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # An odd number whose bits have no pattern, for hashing.

BATCH_ROWS = 65_536  # Small enough to hold the interpreter only briefly.

PlainNumbers = NDArray[Any]  # Integers if no cell had a decimal mark or was blank, and otherwise floats.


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


def _are_blank(texts: Texts) -> Bools:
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
    if len(keys) < BATCH_ROWS:  # Sorting so few is quicker than importing pandas.
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(firsts))[codes], np.sort(firsts)
    import pandas as pd

    codes = pd.factorize(keys)[0]
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _rough_order(texts: Texts) -> Ints:
    """Nearly alphabetical. Python then sorts the texts at once, where it would hold the interpreter for seconds."""
    cells = matrix(texts)[:, : 3 * WORD].copy()
    cells[(cells >= ord("A")) & (cells <= ord("Z"))] += ord("a") - ord("A")
    words = cells.view(">u8").T.astype(np.uint64)
    order = np.argsort(words[-1])
    for word in words[-2::-1]:
        order = order[np.argsort(word[order], kind="stable")]
    return order


@dataclass(eq=False)
class CellBlock:
    """Neighbouring rows. A column of plain numbers may be held as `numbers`, and its text made only if asked for."""

    widths: Ints  # How many cells each row has.
    texts: dict[int, Texts] = field(repr=False)
    numbers: dict[int, PlainNumbers] = field(default_factory=dict, repr=False)
    decimal: str = "."  # The mark with which those were read.
    all_texts: Callable[[], dict[int, Texts]] | None = None

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[bytes]]) -> "CellBlock":
        columns = zip_longest(*rows, fillvalue=b"")
        return cls(np.array(list(map(len, rows)), dtype=np.int32), dict(enumerate(map(packed, columns))))

    @cached_property
    def width(self) -> int:
        return int(self.widths.max(initial=0))

    def column(self, at: int) -> Texts:
        """Cells past the end of a short row are empty."""
        if at >= self.width:
            return np.zeros(len(self.widths), dtype=dtype_for(0))
        if at not in self.texts and self.all_texts is not None:
            self.texts = self.all_texts()
        return self.texts[at]

    def lacks_value(self, at: int, rows: Ints | slice) -> Bools:
        """Where a cell is blank, or is NA among plain numbers."""
        if at in self.numbers:
            return np.asarray(np.isnan(self.numbers[at][rows]))
        return _are_blank(self.column(at)[rows])


@dataclass(frozen=True, eq=False)
class CellGrid:
    blocks: Sequence[CellBlock]
    is_workbook: bool = False  # Its cells may start with a `Tag`.

    @cached_property
    def starts(self) -> Ints:
        """Each block's first row, and then the number of rows."""
        return np.cumsum([0, *(len(block.widths) for block in self.blocks)])

    @property
    def height(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def widths(self) -> Ints:
        return np.concatenate([np.zeros(0, dtype=np.int32), *(block.widths for block in self.blocks)])

    @cached_property
    def width(self) -> int:
        return int(self.widths.max(initial=0))

    def column(self, at: int, rows: Ints) -> "Strip":
        """The column's cells in `rows`, which must ascend."""
        return Strip(self, at, rows)

    def row(self, index: int) -> list[str]:
        """The row's cells, trimmed, with their tags."""
        place = int(np.searchsorted(self.starts, index, side="right")) - 1
        block, row = self.blocks[place], int(index - self.starts[place])
        return [block.column(at)[row].decode().strip() for at in range(block.widths[row])]

    def blank_rows(self, rows: Ints, columns: Iterable[int]) -> Ints:
        """Those of `rows` that are blank in all the `columns`."""
        columns = list(columns)
        for at in columns:  # This first sieve needs no text for plain numbers, but takes NA among them for a blank.
            if len(rows):
                rows = rows[self.column(at, rows).lacks_value()]
        for at in columns:
            if len(rows):
                rows = rows[_are_blank(self.column(at, rows).texts())]
        return rows


@dataclass(frozen=True, eq=False)
class Strip:
    """Some cells of one column of a grid. A *place* counts from 0 along the strip."""

    grid: CellGrid = field(repr=False)
    at: int
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: Ints | Bools | slice) -> "Strip":
        return replace(self, rows=self.rows[places])

    def texts(self) -> Texts:
        pieces = [block.column(self.at)[rows] for _, block, rows in self._pieces]
        return pieces[0] if len(pieces) == 1 else np.concatenate([packed([]), *pieces])

    def batches(self, progress: Progress) -> Iterator[tuple[slice, Texts]]:
        for first in range(0, len(self), BATCH_ROWS):
            progress.check()
            places = slice(first, first + BATCH_ROWS)
            yield places, self.take(places).texts()

    def decoded(self) -> list[str]:
        """Each cell as it was typed, with its tag if it has one."""
        return decoded(self.texts())

    def plain_numbers(self) -> Iterator[tuple[slice, PlainNumbers, str]]:
        """The stretches that are held as numbers already, each with its decimal mark."""
        for places, block, rows in self._pieces:
            if self.at in block.numbers:
                yield places, block.numbers[self.at][rows], block.decimal

    def text_places(self) -> Ints:
        """The places outside those stretches."""
        is_text = np.empty(len(self), dtype=bool)
        for places, block, _ in self._pieces:
            is_text[places] = self.at not in block.numbers
        return np.flatnonzero(is_text)

    def lacks_value(self) -> Bools:
        lacking = np.empty(len(self), dtype=bool)
        for places, block, rows in self._pieces:
            lacking[places] = block.lacks_value(self.at, rows)
        return lacking

    def distinct(self, progress: Progress = SILENT) -> tuple[Ints, list[str]]:
        """Each cell's position in a list of the different texts, which have no tags."""
        keys = np.empty(len(self), dtype=np.uint64)
        long_cells: dict[bytes, int] = {}
        for places, batch in self.batches(progress):
            keys[places] = row_keys(matrix(batch))
            long = too_long(batch)
            serials = [long_cells.setdefault(text, len(long_cells)) for text in batch[long]]
            keys[places.start + long] = ~np.array(serials, dtype=np.uint64)  # 0xFF bytes, which no UTF-8 text has.
        codes, examples = factorize(keys)
        different = self.take(examples).texts()
        if len(different) > BATCH_ROWS:  # So many are slow to sort later, unless they are nearly in order.
            progress.check()
            order = _rough_order(different)
            new_codes = np.empty_like(order)
            new_codes[order] = np.arange(len(order))
            codes, different = new_codes[codes], different[order]
        texts: list[str] = []
        for first in range(0, len(different), BATCH_ROWS):
            progress.check()
            texts += decoded(different[first : first + BATCH_ROWS])
        return codes, [text.lstrip(TAGS) for text in texts] if self.grid.is_workbook else texts

    @cached_property
    def _pieces(self) -> list[tuple[slice, CellBlock, Ints | slice]]:
        """For each block that the strip runs through: the places, the block, and the rows within it."""
        pieces = []
        edges = pairwise(np.searchsorted(self.rows, self.grid.starts).tolist())
        for block, start, (first, stop) in zip(self.grid.blocks, self.grid.starts.tolist(), edges, strict=False):
            if first < stop:
                top, bottom = int(self.rows[first]) - start, int(self.rows[stop - 1]) - start
                has_no_gaps = bottom - top == stop - 1 - first
                rows = slice(top, bottom + 1) if has_no_gaps else self.rows[first:stop] - start
                pieces.append((slice(first, stop), block, rows))
        return pieces


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: CellGrid
    used: ReadSettings  # The sheet, or the encoding and the separator.
    notices: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    starts_with_hint: bool = False  # The first row is a line such as `sep=;`.
