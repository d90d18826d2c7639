"""Splitting text into cells, a run of a few megabytes at a time.

The `csv` module splits the first run, and any whose rows are of different lengths. The first run shows which columns
hold plain numbers. pandas splits all the regular runs, and converts those columns as it goes.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO, StringIO
from itertools import chain
from statistics import median_low
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data import limits
from bann_desktop.data.formats.runs import runs_of_rows
from bann_desktop.data.grid import CellBlock, CellGrid
from bann_desktop.data.texts import WIDEST, WORD, Texts, dtype_for, lengths, matrix, packed
from bann_desktop.data.threads import in_threads
from bann_desktop.support.progress import SILENT, Progress

_RUN_BYTES = 1 << 21
_RUN_BYTES_PER_COLUMN = 2_500  # Each run costs pandas some time per column, so a wide table has longer runs.
_FIRST_RUN_SHARE = 16  # The first run is this many times shorter than the others.
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 17, 100
_CACHED_BYTES = 1 << 17  # Steps over this much stay in the processor's cache.

_NO_VALUE = ("", "NA", "NaN", "nan", "N/A", "NULL", "null")
_PLAIN_NUMBER = re.compile(rb"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|" + "|".join(_NO_VALUE).encode())


def split_cells(name: str, content: bytes, separator: str, progress: Progress = SILENT) -> CellGrid:
    """`content` is UTF-8, and `separator` is one ASCII character."""
    if not content:
        return CellGrid(())
    likely_width = median_low(line.count(separator.encode()) for line in content[:_SAMPLE_BYTES].splitlines()) + 1
    size = max(_RUN_BYTES, _RUN_BYTES_PER_COLUMN * min(likely_width, limits.MAX_COLUMNS))
    runs = runs_of_rows(content, separator.encode(), size // _FIRST_RUN_SHARE, size, progress)
    blocks = [_split_as_text(name, next(runs), separator)]
    rows, width = len(blocks[0].widths), blocks[0].width
    with in_threads(_Splitter.like(blocks[0], name, separator).split, runs) as later_blocks:
        for block in later_blocks:
            progress(min(len(blocks) * size / len(content), 1))
            blocks.append(block)
            rows, width = rows + len(block.widths), max(width, block.width)
            limits.require_shape(name, rows, width)
    return CellGrid(blocks)


def _split_as_text(name: str, run: memoryview, separator: str) -> CellBlock:
    lines = StringIO(str(run, "utf-8", "replace"), newline="")
    try:
        rows = [row or [""] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error:  # Its own limit on a cell is the same number of characters as ours is of bytes.
        raise limits.cell_too_long(name) from None
    limits.require_shape(name, len(rows), max(map(len, rows)))
    cells = [list(map(str.encode, row)) for row in rows]
    limits.require_cell_length(name, max(map(len, chain.from_iterable(cells))))
    return CellBlock.of_rows(cells)


@dataclass(frozen=True)
class _Splitter:
    """Splits runs whose rows are written as the first ones were."""

    name: str
    separator: str
    text_dtypes: Sequence[str]  # For each column, a type with room for its cells.
    plain: frozenset[int]  # The columns of plain numbers.
    whole: frozenset[int]  # Those of them that have no decimals, and so may turn out to be codes.

    @classmethod
    def like(cls, first: CellBlock, name: str, separator: str) -> "_Splitter":
        below_header = slice(len(first.widths) // 2, None)
        columns = [first.column(at)[below_header] for at in range(median_low(first.widths[below_header].tolist()))]
        samples = [texts[-_SAMPLE_ROWS:].tolist() for texts in columns]
        plain = [at for at, cells in enumerate(samples) if any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells))]
        whole = [at for at in plain if b"." not in b"".join(samples[at])]
        longest = [int(lengths(texts).max()) for texts in columns]
        text_dtypes = [dtype_for(max(min(2 * length, WIDEST), length + 1)) for length in longest]
        return cls(name, separator, text_dtypes, frozenset(plain), frozenset(whole))

    def split(self, run: memoryview) -> CellBlock:
        plain = self.plain - self.whole if self.whole and self._has_leading_zeros(run) else self.plain
        columns = self._parse(run, plain)
        if columns is None or any(_is_cut(cells) for at, cells in enumerate(columns) if at not in plain):
            return _split_as_text(self.name, run, self.separator)
        block = CellBlock(
            widths=np.full(len(columns[0]), len(columns), dtype=np.int32),
            texts={at: self._packed(cells) for at, cells in enumerate(columns) if at not in plain},
            numbers={at: columns[at] for at in plain if columns[at].dtype.kind in "if"},
            all_texts=lambda: replace(self, plain=frozenset(), whole=frozenset()).split(run).texts,
        )
        return _split_as_text(self.name, run, self.separator) if self._has_short_rows(run, block) else block

    def _parse(self, run: memoryview, plain: frozenset[int]) -> list[NDArray[Any]] | None:
        """The run's columns, with the `plain` ones as numbers. None if a row has too many cells."""
        import pandas as pd  # Slow to import, and not needed by commands that read no table.

        dtypes = {at: np.dtype(dtype) for at, dtype in enumerate(self.text_dtypes) if at not in plain}
        # One list for all columns is quicker, and leaves raw bytes alone, but would make a blank of NA among objects.
        has_objects = any(dtype.hasobject for dtype in dtypes.values())
        no_values: Any = dict.fromkeys(plain, _NO_VALUE) if has_objects else _NO_VALUE
        # pandas takes the number of columns from the first row, and is quickest if the rest have its kinds of number.
        with_decimals = plain - self.whole
        first_row = ['"0.5"' if at in with_decimals else '"0"' for at in range(len(self.text_dtypes))]
        try:
            frame = pd.read_csv(
                cast(BytesIO, _AllAtOnce(b"\n".join([self.separator.join(first_row).encode(), run]))),
                sep=self.separator,
                header=None,
                dtype=dtypes or None,
                na_values=no_values,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError:
            return None
        return [column.to_numpy()[1:] for _, column in frame.items()]

    def _packed(self, cells: NDArray[Any]) -> Texts:
        """The cells in no more memory than they need."""
        if cells.dtype != object:
            words = matrix(cells).view(np.uint64).T
            used_words = next((count for count in range(len(words), 1, -1) if words[count - 1].any()), 1)
            return cells.astype(dtype_for(WORD * used_words), copy=False)
        encoded = [cell.encode() for cell in cells.tolist()]
        limits.require_cell_length(self.name, max(map(len, encoded)))
        return packed(encoded)

    def _has_leading_zeros(self, run: memoryview) -> bool:
        """Whether any cell starts like 01, which a number would not show."""
        data = np.frombuffer(b"\n".join([b"", run]), dtype=np.uint8)
        for start in range(0, len(data), _CACHED_BYTES):
            piece = data[start : start + _CACHED_BYTES + 2]
            before, first, second = piece[:-2], piece[1:-1], piece[2:]
            starts_cell = (before == ord(self.separator)) | (before <= ord('"'))  # Or a line end, a space or a quote.
            if np.any(starts_cell & (first == ord("0")) & (second - np.uint8(ord("0")) < 10)):
                return True
        return False

    def _has_short_rows(self, run: memoryview, block: CellBlock) -> bool:
        """pandas pads a short row with blanks, and only the count of separators gives it away."""
        if not block.lacks_value(block.width - 1, slice(None)).any():
            return False
        text_columns = (block.column(at) for at in range(block.width) if at not in block.numbers)
        inside_cells = sum(map(self._separators_in, text_columns))
        between_cells = self._separators_in(np.frombuffer(run, dtype="S1")) - inside_cells
        return between_cells != len(block.widths) * (block.width - 1)

    def _separators_in(self, cells: Texts) -> int:
        if cells.dtype == object:
            return b"".join(cells.tolist()).count(self.separator.encode())
        return int(np.count_nonzero(matrix(cells) == ord(self.separator)))


class _AllAtOnce:
    """Bytes for pandas to read. A `BytesIO` it decodes, encodes again and takes in pieces, which is slower."""

    def __init__(self, content: bytes) -> None:
        self._unread = iter([content])

    def __iter__(self) -> Iterator[bytes]:
        return self._unread

    def read(self, _size: int) -> bytes:
        return next(self._unread, b"")


def _is_cut(cells: NDArray[Any]) -> bool:
    """pandas silently cuts a cell that is too long for its dtype, so one that fills it may have been longer."""
    return cells.dtype != object and bool(matrix(cells)[:, -1].any())
