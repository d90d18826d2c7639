"""A file's cells, in blocks of rows, before anything is known of where the table is.

`at` is the position of a column in the grid, from 0.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data.texts import (
    TAGS,
    Texts,
    are_blank,
    decoded,
    dtype_for,
    factorize,
    matrix,
    packed,
    rough_order,
    row_keys,
    too_long,
)
from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import SILENT, Progress

BATCH_ROWS = 65_536  # Small enough to hold the interpreter only briefly.

PlainNumbers = NDArray[Any]  # Integers if no cell had a decimal point or was blank, and otherwise floats.


@dataclass(eq=False)
class CellBlock:
    """Neighbouring rows. A column of plain numbers may be held as `numbers`, and its text made only if asked for."""

    widths: Ints  # How many cells each row has.
    texts: dict[int, Texts] = field(repr=False)
    numbers: dict[int, PlainNumbers] = field(default_factory=dict, repr=False)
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
        return are_blank(self.column(at)[rows])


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
                rows = rows[are_blank(self.column(at, rows).texts())]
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

    def batches(self, progress: Progress = SILENT) -> Iterator[tuple[slice, Texts]]:
        for first in range(0, len(self), BATCH_ROWS):
            progress.check()
            places = slice(first, first + BATCH_ROWS)
            yield places, self.take(places).texts()

    def decoded(self) -> list[str]:
        """Each cell as it was typed, with its tag if it has one."""
        return decoded(self.texts())

    def plain_numbers(self) -> Iterator[tuple[slice, PlainNumbers]]:
        """The stretches that are held as numbers already."""
        for places, block, rows in self._pieces:
            if self.at in block.numbers:
                yield places, block.numbers[self.at][rows]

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
            order = rough_order(different)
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
