"""Cells as positions in one UTF-8 buffer, so that millions of them need no Python objects."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import SILENT, Progress

Bytes = NDArray[np.uint8]

BLOCK_ROWS = 32_768  # Small enough to stay in the processor's cache, and to hold the interpreter only briefly.
WIDEST = 64  # Longer cells are no numbers or dates, and are handled one by one.
_WORD = 8
_FEW = 200
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Tag(StrEnum):
    """Starts a workbook cell that was not text there. What follows is written as Python does, in no locale."""

    NUMBER = "\x01"
    MOMENT = "\x02"
    TRUTH = "\x03"


TAGS = "".join(Tag)


@dataclass(frozen=True, eq=False)
class Strip:
    """Some cells of a grid, usually one column."""

    content: bytes = field(repr=False)
    quoted: bool  # Whether cells may be wrapped in quotes, as in a CSV.
    starts: Ints
    lengths: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Ints | Bools | slice) -> "Strip":
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])

    def blocks(self, progress: Progress = SILENT) -> Iterator[tuple[int, "Strip"]]:
        for first in range(0, len(self), BLOCK_ROWS):
            progress.check()
            yield first, self.take(slice(first, first + BLOCK_ROWS))

    def unwrap(self, text: str) -> str:
        """A cell without its quotes, or the first half of a Windows line end."""
        if not self.quoted:
            return text
        if '"' in text and len(bare := text.strip(" \r")) > 1 and bare[0] == '"' == bare[-1]:
            return bare[1:-1].replace('""', '"')
        return text.removesuffix("\r")

    def typed(self, progress: Progress = SILENT) -> list[str]:
        """Each cell as it was typed, with its tag if it has one."""
        texts: list[str] = []
        for _, block in self.blocks(progress):
            if len(block) > _FEW and block.lengths.max() <= WIDEST:
                cells = block.matrix()
                pieces = cells.view(f"S{cells.shape[1]}").ravel().tolist()
            else:
                spans = zip(block.starts.tolist(), (block.starts + block.lengths).tolist(), strict=True)
                pieces = [self.content[start:end] for start, end in spans]
            joined = b"\0".join(pieces).decode()
            texts += map(self.unwrap, joined.split("\0")) if '"' in joined or "\r" in joined else joined.split("\0")
        return texts

    def distinct(self, progress: Progress = SILENT) -> tuple[Ints, list[str]]:
        """Each cell's position in a list of the different texts, which have no tags."""
        keys = np.empty(len(self), dtype=np.uint64)
        long_cells: dict[str, int] = {}
        for first, block in self.blocks(progress):
            keys[first : first + len(block)] = row_keys(block.matrix())
            long = np.flatnonzero(block.lengths > WIDEST)
            numbers = [long_cells.setdefault(text, len(long_cells)) for text in block.take(long).typed()]
            keys[first + long] = ~np.array(numbers, dtype=np.uint64)  # 0xFF bytes, which no UTF-8 text has.
        codes, examples = factorize(keys)
        if len(examples) > BLOCK_ROWS:
            order = self.take(examples)._rough_order(progress)
            examples, places = examples[order], np.empty_like(order)
            places[order] = np.arange(len(order))
            codes = places[codes]
        texts = self.take(examples).typed(progress)
        return codes, texts if self.quoted else [text.lstrip(TAGS) for text in texts]

    def _rough_order(self, progress: Progress) -> Ints:
        """Nearly alphabetical. Python then sorts the texts at once, where it would hold the interpreter for seconds."""
        cells = replace(self, lengths=np.minimum(self.lengths, 3 * _WORD)).matrix()
        cells |= ((cells - np.uint8(ord("A"))) < 26) * np.uint8(ord("a") - ord("A"))
        words = cells.view(">u8").T.astype(np.uint64)
        order = np.argsort(words[-1])
        for word in words[-2::-1]:
            progress.check()
            order = order[np.argsort(word[order], kind="stable")]
        return order

    def blank(self) -> Bools:
        blank = self.lengths == 0
        data = np.frombuffer(self.content, dtype=np.uint8)
        unsure = np.flatnonzero(~blank)
        for offset in (0, 1):  # A visible ASCII character near the start settles nearly every cell.
            byte = data[self.starts[unsure] + np.minimum(offset, self.lengths[unsure] - 1)]
            unsure = unsure[(byte <= ord('"')) | (byte > ord("~"))]
        if len(unsure):
            codes, texts = self.take(unsure).distinct()
            blank[unsure] = np.array([not text.strip() for text in texts])[codes]
        return np.asarray(blank)

    def could_be(self, text: str) -> Bools:
        """A quick sieve by length and first letter, which allows for quotes, spaces and a byte order mark."""
        wanted, data = text.encode(), np.frombuffer(self.content, dtype=np.uint8)
        extra = self.lengths - len(wanted)
        could = (extra >= 0) & (extra <= 6)
        starts = self.starts[could]
        could[could] = np.any([data.take(starts + offset, mode="clip") == wanted[0] for offset in range(5)], axis=0)
        return np.asarray(could)

    def matrix(self) -> Bytes:
        """A row of bytes for each cell, cut at `WIDEST` and padded with zeros to whole words."""
        lengths = np.minimum(self.lengths, WIDEST)
        width = max(-(-int(lengths.max(initial=0)) // _WORD), 1) * _WORD
        content = self.content.ljust(width, b"\0")
        last = len(content) - width
        windows = np.ndarray(last + 1, dtype=f"V{width}", buffer=content, strides=(1,))
        cells = windows[np.minimum(self.starts, last)].view(np.uint8).reshape(-1, width)
        for row in np.flatnonzero(self.starts > last):  # Their windows would run off the end.
            cells[row] = np.frombuffer(content[self.starts[row] :].ljust(width, b"\0"), dtype=np.uint8)
        cells &= _masks(width).take(lengths, axis=0)
        return cells


@cache
def _masks(width: int) -> Bytes:
    return np.tri(width + 1, width, -1, dtype=np.uint8) * np.uint8(255)


def row_keys(matrix: Bytes) -> NDArray[np.uint64]:
    """A number for each row, the same however far it is padded: its own bytes up to 8, and beyond that a hash."""
    words = matrix.view(np.uint64)
    keys = words[:, -1].copy()
    for index in reversed(range(words.shape[1] - 1)):
        for _ in range(2):
            keys *= _MIXER
            keys ^= keys >> np.uint64(29)
        keys ^= words[:, index]
    return keys


def factorize(keys: NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """Each key's code, and a row for each code."""
    ordered = np.sort(keys)
    different = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    few = len(different) <= BLOCK_ROWS  # Searching among few is quicker than sorting the rows.
    codes = np.searchsorted(different, keys) if few else np.unique(keys, return_inverse=True)[1]
    examples = np.empty(len(different), dtype=np.intp)
    examples[codes] = np.arange(len(keys))
    return codes, examples


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of any length. Cell `k` lies between the bytes at `bounds[k]` and `bounds[k + 1]`."""

    content: bytes = field(repr=False)
    bounds: Ints
    firsts: Ints  # Each row's first cell, and then the number of cells.
    quoted: bool

    @property
    def height(self) -> int:
        return len(self.firsts) - 1

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self.firsts)

    @cached_property
    def width(self) -> int:
        return int(self.widths.max(initial=0))

    def column(self, index: int, rows: Ints) -> Strip:
        """`rows` ascend. Cells past the end of a short row are empty."""
        if len(rows) > _FEW and self._is_rectangle(rows) and index < (width := int(self.widths[rows[0]])):
            first, last = self.firsts[rows[0]] + index, self.firsts[rows[-1]] + index
            starts = self.bounds[first : last + 1 : width] + 1
            return Strip(self.content, self.quoted, starts, self.bounds[first + 1 : last + 2 : width] - starts)
        cells = self.firsts[rows] + index
        starts = self.bounds.take(cells, mode="clip") + 1
        lengths = self.bounds[1:].take(cells, mode="clip") - starts
        absent = self.widths[rows] <= index
        starts[absent] = lengths[absent] = 0
        return Strip(self.content, self.quoted, starts, lengths)

    def _is_rectangle(self, rows: Ints) -> bool:
        """Whether the rows are neighbours of one length, so that a column's cells are evenly spaced."""
        return bool(rows[-1] - rows[0] == len(rows) - 1 and np.ptp(self.widths[rows[0] : rows[-1] + 1]) == 0)

    def row(self, index: int) -> list[str]:
        """The row's cells, trimmed, with their tags."""
        bounds = self.bounds[self.firsts[index] : self.firsts[index + 1] + 1]
        return [text.strip() for text in Strip(self.content, self.quoted, bounds[:-1] + 1, np.diff(bounds) - 1).typed()]

    def blank_rows(self, rows: Ints, columns: range | list[int]) -> Ints:
        """Those of `rows` that are blank in all the `columns`."""
        for index in columns:
            if len(rows):
                rows = rows[self.column(index, rows).blank()]
        return rows
