"""Splitting text into cells. It is cut into runs of whole rows, a few megabytes each, which are split side by side.

A run may not end inside a quoted cell, so its quotes have to pair up. Those that do not, such as a ditto mark, are
escaped, and so is a pair with rows of the table between them. Both pandas and the `csv` module would lose those rows.

The `csv` module splits the first run, and any whose rows are of different lengths. The first run shows which columns
hold plain numbers. pandas splits all the regular runs, and converts those columns as it goes.
"""

import csv
import re
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO, StringIO
from itertools import chain, islice
from statistics import median_low, mode
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data.cells.guesses import value_kind
from bann_desktop.data.grid import WIDEST, WORD, CellBlock, CellGrid, Texts, dtype_for, lengths, matrix, packed
from bann_desktop.data.loaded import MAX_CELL_BYTES, MAX_COLUMNS, cell_too_long, require_cell_length, require_shape
from bann_desktop.support.progress import SILENT, Progress, in_threads

_LINE_END = re.compile(rb"\r\n?|\n")
_LONGEST_LINE = 1 << 24
_LONGEST_QUOTE = 8 * MAX_CELL_BYTES  # Well past the limit, so that a cell that is too long is refused as such.
_QUOTE, _CR, _LF = b'"\r\n'

_RUN_BYTES = 1 << 22
_RUN_BYTES_PER_COLUMN = 2_500  # Each run costs pandas some time per column, so a wide table has longer runs.
_FIRST_RUN_SHARE = 32  # The first run is this many times shorter than the others.
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 17, 100
_CACHED_BYTES = 1 << 17  # Steps over this much stay in the processor's cache.

_NO_VALUE = ("", "NA", "NaN", "nan", "N/A", "NULL", "null")
_PLAIN_NUMBERS = {
    mark: re.compile("|".join([f"-?(0|[1-9][0-9]*)([{mark}][0-9]+)?([eE][-+]?[0-9]+)?", *_NO_VALUE]).encode())
    for mark in ".,"
}
_AMBIGUOUS = re.compile(rb"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


class _UsualRows:
    """What the first rows look like. A line that looks the same is a row, whatever quotes stand around it."""

    def __init__(self, content: bytes, separator: str) -> None:
        self.separator = separator
        lines = StringIO(content[:_SAMPLE_BYTES].decode(errors="ignore"), newline="")
        self._rows = list(islice(csv.reader(lines, delimiter=separator), _SAMPLE_ROWS))
        self.width = mode([len(row) for row in self._rows if len(row) > 1] or [1])

    def are_within(self, quoted: bytes) -> bool:
        """Whether the text between two quotes is rows of the table, and not one cell of several lines."""
        lines = quoted.splitlines()
        if len(lines) < 2 or quoted.count(self.separator.encode()) < self.width - 1:
            return False
        # If the quotes are on neighbouring lines, the start of the second and the end of the first make a row.
        rows = [line.decode().split(self.separator) for line in lines[1:-1] or [lines[1] + lines[0]] if line]
        return 2 * sum(_value_places(row) in self._patterns for row in rows) > len(rows)

    def unwrapped(self, cell: str) -> list[str]:
        """A spreadsheet that expects another separator puts quotes around each whole line that holds a quote."""
        row = next(csv.reader(cell.splitlines(), delimiter=self.separator)) if '"' in cell else []
        return row if len(row) == self.width > 1 and len(cell.splitlines()) == 1 else [cell]

    @cached_property
    def _patterns(self) -> set[tuple[bool, ...]]:
        """Any prose has commas between its words, so a row of nothing but words is certain only with tabs."""
        patterns = {_value_places(row) for row in self._rows if len(row) == self.width > 1}
        return {pattern for pattern in patterns if any(pattern) or self.separator == "\t"}


def _value_places(row: list[str]) -> tuple[bool, ...]:
    return tuple(value_kind(cell) is not None for cell in row)


def _runs_of_rows(content: bytes, usual: _UsualRows, size: int, progress: Progress) -> Iterator[memoryview]:
    start = 0
    while start < len(content):
        progress.check()
        stop = _line_end(content, start + (size if start else size // _FIRST_RUN_SHARE))
        run = memoryview(content)[start:stop]
        if content.find(b'"', start, stop) >= 0 and not _quotes_pair_up(run, usual):
            run, stop = _requoted(content, start, stop, usual)
        yield run
        start = stop


def _line_end(content: bytes, position: int) -> int:
    """Just past the next line end. A line that runs on for megabytes is cut, and is then past a limit."""
    found = _LINE_END.search(content, position, position + _LONGEST_LINE)
    return found.end() if found else min(position + _LONGEST_LINE, len(content))


def _quotes_pair_up(run: memoryview, usual: _UsualRows) -> bool:
    """Whether the quotes open and close cells in turn, as they do in a file that a program wrote."""
    data = np.frombuffer(run, dtype=np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    # At either end of the run, clipping makes a quote its own neighbour.
    neighbours = data.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    if len(quotes) % 2 or neighbours.tobytes().translate(None, usual.separator.encode() + b'"\r\n'):
        return False
    if np.all(quotes[1::2] - quotes[::2] <= usual.width):  # No pair has room for a row.
        return True
    after_line_ends = np.searchsorted(quotes, np.flatnonzero((data == _LF) | (data == _CR)))
    closing = np.unique(after_line_ends[after_line_ends % 2 == 1])
    return not any(usual.are_within(bytes(run[quotes[place - 1] + 1 : quotes[place]])) for place in closing)


def _requoted(content: bytes, start: int, stop: int, usual: _UsualRows) -> tuple[memoryview, int]:
    """The run with each cell that starts with a quote written properly, and a `stop` that cuts no such cell."""
    edge = re.escape(usual.separator.encode()) + rb"\r\n"
    opening = re.compile(rb'(?<![^%s]) *"' % edge)
    escaped = rb'(?P<escaped>(?:[^\r\n"]*+(?<=\\)")+[^\r\n"]*+)'  # As in "a 2\" pipe".
    proper = rb'(?P<proper>(?:[^"]++|"")*+)'
    undoubled = rb'(?P<undoubled>[^\r\n"]*+(?:"[^%s"]*+"[^\r\n"]*+)++)' % edge  # As in "the "big" one", on one line.
    closing = re.compile(rb'(?:%s|%s|%s)" *(?![^%s])' % (escaped, proper, undoubled, edge))
    rest_of_cell = re.compile(rb"[^%s]*" % edge)
    pieces = []
    while opened := opening.search(content, start, stop):
        pieces.append(content[start : opened.start()])
        cell = closing.match(content, opened.end(), opened.end() + _LONGEST_QUOTE)
        if cell and not usual.are_within(cell["proper"] or b""):
            inside = cell["proper"] or re.sub(rb'\\?"', b'""', cell["escaped"] or cell["undoubled"] or b"")
        else:
            cell = rest_of_cell.match(content, opened.start())
            assert cell is not None
            inside = cell[0].replace(b'"', b'""')
        pieces += (b'"', inside, b'"')
        start = cell.end()
        if start >= stop:
            stop = _line_end(content, start)
    return memoryview(b"".join([*pieces, content[start:stop]])), stop


def split_cells(name: str, content: bytes, separator: str, progress: Progress = SILENT) -> CellGrid:
    """`content` is UTF-8, and `separator` is one ASCII character."""
    if not content:
        return CellGrid(())
    usual = _UsualRows(content, separator)
    size = max(_RUN_BYTES, _RUN_BYTES_PER_COLUMN * min(usual.width, MAX_COLUMNS))
    runs = _runs_of_rows(content, usual, size, progress)
    blocks = [_split_as_text(name, next(runs), usual)]
    rows, width = len(blocks[0].widths), blocks[0].width
    with in_threads(_Splitter(blocks[0], name, usual).split, runs) as later_blocks:
        for block in later_blocks:
            progress(min(len(blocks) * size / len(content), 1))
            blocks.append(block)
            rows, width = rows + len(block.widths), max(width, block.width)
            require_shape(name, rows, width)
    return CellGrid(blocks)


def _split_as_text(name: str, run: memoryview, usual: _UsualRows) -> CellBlock:
    lines = StringIO(str(run, "utf-8", "replace"), newline="")
    try:
        rows = list(csv.reader(lines, delimiter=usual.separator))
    except csv.Error:  # Its own limit on a cell is the same number of characters as ours is of bytes.
        raise cell_too_long(name) from None
    rows = [row if len(row) > 1 else usual.unwrapped("".join(row)) for row in rows]
    require_shape(name, len(rows), max(map(len, rows)))
    cells = [list(map(str.encode, row)) for row in rows]
    require_cell_length(name, max(map(len, chain.from_iterable(cells))))
    return CellBlock.of_rows(cells)


class _Splitter:
    """Splits runs whose rows are written as the first ones were."""

    def __init__(self, first: CellBlock, name: str, usual: _UsualRows) -> None:
        self.name, self.usual = name, usual
        below_header = slice(len(first.widths) // 2, None)
        columns = [first.column(at)[below_header] for at in range(median_low(first.widths[below_header].tolist()))]
        samples = [texts[-_SAMPLE_ROWS:].tolist() for texts in columns]
        plain = {
            mark: {at for at, cells in enumerate(samples) if _are_plain(cells, mark)}
            for mark in _PLAIN_NUMBERS
            if mark != usual.separator
        }
        self.decimal, self.plain = max(plain.items(), key=lambda found: len(found[1]))
        # These may turn out to be codes.
        self.whole = {at for at in self.plain if self.decimal.encode() not in b"".join(samples[at])}
        longest = [int(lengths(texts).max()) for texts in columns]
        self.text_dtypes = [dtype_for(max(min(2 * length, WIDEST), length + 1)) for length in longest]

    def split(self, run: memoryview) -> CellBlock:
        return self._split(run, self.plain - self.whole if self.whole and self._has_leading_zeros(run) else self.plain)

    def _split(self, run: memoryview, plain: set[int]) -> CellBlock:
        columns = self._parse(run, plain)
        if columns is None or any(_is_cut(cells) for at, cells in enumerate(columns) if at not in plain):
            return _split_as_text(self.name, run, self.usual)
        block = CellBlock(
            widths=np.full(len(columns[0]), len(columns), dtype=np.int32),
            texts={at: self._packed(cells) for at, cells in enumerate(columns) if at not in plain},
            numbers={at: columns[at] for at in plain if columns[at].dtype.kind in "if"},
            decimal=self.decimal,
            all_texts=lambda: self._split(run, set()).texts,
        )
        return _split_as_text(self.name, run, self.usual) if self._has_short_rows(run, block) else block

    def _parse(self, run: memoryview, plain: set[int]) -> list[NDArray[Any]] | None:
        """The run's columns, with the `plain` ones as numbers. None if a row has too many cells."""
        import pandas as pd  # Slow to import, and not needed by commands that read no table.

        dtypes = {at: np.dtype(dtype) for at, dtype in enumerate(self.text_dtypes) if at not in plain}
        # One list for all columns is quicker, and leaves raw bytes alone, but would make a blank of NA among objects.
        has_objects = any(dtype.hasobject for dtype in dtypes.values())
        no_values: Any = dict.fromkeys(plain, _NO_VALUE) if has_objects else _NO_VALUE
        # pandas takes the number of columns from the first row, and is quickest if the rest have its kinds of number.
        with_decimals = plain - self.whole
        first_row = [f'"0{self.decimal}5"' if at in with_decimals else '"0"' for at in range(len(self.text_dtypes))]
        try:
            frame = pd.read_csv(
                cast(BytesIO, _AllAtOnce(b"\n".join([self.usual.separator.join(first_row).encode(), run]))),
                sep=self.usual.separator,
                decimal=self.decimal,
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
        require_cell_length(self.name, max(map(len, encoded)))
        return packed(encoded)

    def _has_leading_zeros(self, run: memoryview) -> bool:
        """Whether any cell starts like 01, which a number would not show."""
        data = np.frombuffer(b"\n".join([b"", run]), dtype=np.uint8)
        for start in range(0, len(data), _CACHED_BYTES):
            piece = data[start : start + _CACHED_BYTES + 2]
            before, first, second = piece[:-2], piece[1:-1], piece[2:]
            starts_cell = (before == ord(self.usual.separator)) | (before <= ord('"'))  # A line end, space or quote.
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
            return b"".join(cells.tolist()).count(self.usual.separator.encode())
        return int(np.count_nonzero(matrix(cells) == ord(self.usual.separator)))


def _are_plain(cells: list[bytes], mark: str) -> bool:
    """Not if all are like 1.234: only the text of the later cells can show what that mark is."""
    return all(map(_PLAIN_NUMBERS[mark].fullmatch, cells)) and not all(map(_AMBIGUOUS.fullmatch, filter(None, cells)))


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
