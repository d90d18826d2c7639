"""Splitting text into cells with pandas, a few megabytes at a time.

The first rows are split as text, and show which columns hold plain numbers. In later rows pandas converts those
as it splits, so a clean file is passed over only once.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from statistics import median_low
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data import limits
from bann_desktop.data.formats.quotes import LINE_END, runs_of_rows
from bann_desktop.data.grid import CellBlock, CellGrid
from bann_desktop.data.texts import WIDEST, WORD, Texts, dtype_for, lengths, matrix, packed
from bann_desktop.data.threads import in_threads
from bann_desktop.support.progress import SILENT, Progress

_RUN_BYTES = 1 << 21
_RUN_BYTES_PER_COLUMN = 2_500  # Each run costs pandas some time per column, so a wide table has longer runs.
_FIRST_RUN_SHARE = 16
_MOST_ROOMY_CELLS = 4_000_000  # Beyond this, room for `WIDEST` bytes in every cell of a run takes too much memory.
_SAMPLE_ROWS = 100
_CACHED_BYTES = 1 << 17  # Steps over this much stay in the processor's cache.

_NO_VALUE = ("", "NA", "NaN", "nan", "N/A", "NULL", "null")
_PLAIN_NUMBER = re.compile(rb"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|" + "|".join(_NO_VALUE).encode())
_ROW_END = b"\x1e\x04"  # pandas pads short rows, so a cell added to each row shows where it ended.


def split_cells(name: str, content: bytes, separator: str, progress: Progress = SILENT) -> CellGrid:
    """`content` is UTF-8, and `separator` is one ASCII character."""
    if not content:
        return CellGrid(())
    mark = separator.encode()
    likely_width = min(median_low(line.count(mark) for line in content[: 1 << 17].splitlines()) + 1, limits.MAX_COLUMNS)
    size = max(_RUN_BYTES, _RUN_BYTES_PER_COLUMN * likely_width)
    runs = runs_of_rows(content, mark, size // _FIRST_RUN_SHARE, size)
    splitter = _Splitter(name, mark)
    blocks = [splitter.as_text(next(runs)[0], likely_width)]
    habits = _Habits.of(blocks[0])

    def checked_runs() -> Iterator[tuple[memoryview, int]]:
        for run in runs:
            progress.check()
            yield run

    rows, width = len(blocks[0].widths), blocks[0].width
    with in_threads(lambda run: (splitter.as_usual(run[0], habits), run[1]), checked_runs()) as results:
        for block, stop in results:
            progress(stop / len(content))
            blocks.append(block)
            rows, width = rows + len(block.widths), max(width, block.width)
            limits.require_shape(name, rows, width)
    return CellGrid(blocks)


@dataclass(frozen=True)
class _Habits:
    """How the first rows are written."""

    dtypes: list[str]  # For each column's text.
    plain: frozenset[int]  # The columns of plain numbers.
    whole: frozenset[int]  # Those of them that have no decimals, and so may turn out to be codes.

    @classmethod
    def of(cls, block: CellBlock) -> "_Habits":
        rows = slice(max(len(block.widths) // 2, len(block.widths) - _SAMPLE_ROWS), None)  # Below any header.
        samples = [block.column(at)[rows].tolist() for at in range(median_low(block.widths[rows].tolist()))]
        plain = [at for at, cells in enumerate(samples) if any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells))]
        whole = [at for at in plain if b"." not in b"".join(samples[at])]
        longest = [int(lengths(block.column(at)[len(block.widths) // 4 :]).max()) for at in range(len(samples))]
        return cls([dtype_for(length + 1) for length in longest], frozenset(plain), frozenset(whole))


@dataclass(frozen=True)
class _Splitter:
    name: str
    separator: bytes

    def as_usual(self, run: memoryview, habits: _Habits) -> CellBlock:
        """The quick way, for a run whose rows all have the usual number of cells."""
        plain, width = habits.plain, len(habits.dtypes)
        if habits.whole and self._has_leading_zeros(run):
            plain -= habits.whole
        dtypes = [None if at in plain else dtype for at, dtype in enumerate(habits.dtypes)]
        columns = self._parse(run, dtypes, with_decimals=plain - habits.whole)
        if columns is None:
            return self.as_text(run, width)
        numbers = {at: columns[at] for at in plain if columns[at].dtype.kind in "if"}
        texts = {at: self._packed(cells) for at, cells in enumerate(columns) if at not in plain and not _is_cut(cells)}
        rows = len(columns[0])
        block = CellBlock(np.full(rows, width, dtype=np.int32), texts, numbers, partial(self._again, run, width, rows))
        return block if self._has_no_short_rows(run, block) else self.as_text(run, width)

    def as_text(self, run: memoryview, width: int) -> CellBlock:
        """Rows of any length. `width` is a first guess of the longest."""
        ending = self.separator + _ROW_END
        ended = bytes(run) if run[-1] in b"\r\n" else bytes(run) + b"\n"
        ended, lines = LINE_END.subn(lambda line_end: ending + line_end[0], ended)
        while (columns := self._texts(ended, width + 1, lines)) is None:
            limits.require_shape(self.name, lines, width + 1)
            width = min(2 * width, limits.MAX_COLUMNS)
        widths = np.zeros(len(columns[0]), dtype=np.int32)
        for at, cells in enumerate(columns):
            ends_here = cells == _ROW_END
            widths[ends_here] = at
            columns[at] = cells = np.where(ends_here, b"", cells)
            if lines > len(cells) and ending in b"".join(cells.tolist()):  # Line ends inside quotes got one too.
                columns[at] = packed([cell.replace(ending, b"") for cell in cells.tolist()])
        limits.require_shape(self.name, len(widths), int(widths.max()))
        return CellBlock(widths, dict(enumerate(columns[: widths.max()])))

    def _again(self, run: memoryview, width: int, rows: int) -> dict[int, Texts]:
        """All the text of a run that has been split before."""
        return dict(enumerate(self._texts(run, width, rows) or ()))

    def _texts(self, run: bytes | memoryview, width: int, most_rows: int) -> list[Texts] | None:
        dtypes = [dtype_for(WIDEST if most_rows * width <= _MOST_ROOMY_CELLS else WORD)] * width
        columns = self._parse(run, dtypes)
        if columns is not None and any(map(_is_cut, columns)):
            columns = self._parse(run, ["object" if _is_cut(cells) else cells.dtype.str for cells in columns])
        return None if columns is None else list(map(self._packed, columns))

    def _parse(
        self, run: bytes | memoryview, dtypes: Sequence[str | None], with_decimals: Collection[int] = ()
    ) -> list[NDArray[Any]] | None:
        """None if a row has more cells than there are `dtypes`. A column with no dtype is to hold numbers."""
        import pandas as pd  # Slow to import, and not needed by commands that read no table.

        # One list for all columns is quicker, and leaves raw bytes alone, but would make a blank of NA among objects.
        no_values: Any = _NO_VALUE
        if "object" in dtypes:
            no_values = {at: _NO_VALUE for at, dtype in enumerate(dtypes) if not dtype}
        # pandas takes the number of columns from the first row, and is quickest if the rest have its kinds of number.
        first_row = self.separator.join(b'"0.5"' if at in with_decimals else b'"0"' for at in range(len(dtypes)))
        try:
            frame = pd.read_csv(
                cast(BytesIO, _AllAtOnce(b"\n".join([first_row, run]))),
                sep=self.separator.decode(),
                header=None,
                dtype={at: np.dtype(dtype) for at, dtype in enumerate(dtypes) if dtype} or None,
                na_values=no_values,
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError:
            return None
        return [column.to_numpy()[1:] for _, column in frame.items()]

    def _packed(self, cells: NDArray[Any]) -> Texts:
        """In no more memory than they need."""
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

    def _has_no_short_rows(self, run: memoryview, block: CellBlock) -> bool:
        """A short row would have been padded with blanks, and would leave the run short of separators."""
        if not block.lacks_value(block.width - 1, slice(None)).any():
            return True
        text_columns = (block.column(at) for at in range(block.width) if at not in block.numbers)
        inside_cells = sum(map(self._separators_in, text_columns))
        between_cells = self._separators_in(np.frombuffer(run, dtype="S1")) - inside_cells
        return between_cells == len(block.widths) * (block.width - 1)

    def _separators_in(self, cells: Texts) -> int:
        if cells.dtype == object:
            return b"".join(cells.tolist()).count(self.separator)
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
