"""Splitting text into cells, a few megabytes at a time.

pandas cannot serve here: it hides how a number was written, and where short, long and blank rows were.
"""

import re
from collections.abc import Iterator

import numpy as np

from bann_desktop.data.grid import Bytes, Grid
from bann_desktop.data.limits import MAX_CELL_BYTES, require_cell_length, require_shape
from bann_desktop.support.arrays import Bools, Ints
from bann_desktop.support.progress import SILENT, Progress

_CHUNK = 1 << 20
_LINE_END = re.compile(rb"\r\n?|\n")
_QUOTE, _CR, _LF = b'"\r\n'


def split_cells(name: str, content: bytes, separator: str, progress: Progress = SILENT) -> Grid:
    """`separator` is one ASCII character. A quote opens a cell only at its start, and only if one closes it."""
    bounds, firsts = [np.array([-1], dtype=np.int32)], [np.array([0])]
    cells = rows = width = 0
    for ends, row_ends in _chunks(content, ord(separator)):
        progress(int(ends[-1]) / len(content))
        require_cell_length(name, int(np.diff(ends, prepend=bounds[-1][-1]).max()) - 1)
        width = max(width, int(np.diff(row_ends, prepend=-1).max()))
        bounds.append(ends.astype(np.int32))
        firsts.append(row_ends + cells + 1)
        cells, rows = cells + len(ends), rows + len(row_ends)
        require_shape(name, rows, width)
    return Grid(content, np.concatenate(bounds), np.concatenate(firsts), quoted=True)


def _chunks(content: bytes, separator: int) -> Iterator[tuple[Ints, Ints]]:
    """For each run of whole rows: where its cells end, and which of those cells end a row."""
    data = np.frombuffer(content, dtype=np.uint8)
    start = 0
    quotes: Ints | None
    while start < len(content):
        stop = _line_end(content, start + _CHUNK)
        quotes = np.flatnonzero(data[start:stop] == _QUOTE) + start if content.find(b'"', start, stop) >= 0 else None
        if quotes is not None and not _pair_up(data, quotes, separator):
            quotes, stop = _quotes_of_cells(content, start, stop, separator)
        chunk = data[start:stop]
        breaks = (chunk == separator) | (chunk == _LF)
        if content.find(b"\r", start, stop) >= 0:
            returns = np.flatnonzero(chunk == _CR)
            breaks[returns[chunk.take(returns + 1, mode="clip") != _LF]] = True
        ends = (np.flatnonzero(breaks) if quotes is None else _outside(breaks, quotes - start)) + start
        row_ends = np.flatnonzero(data[ends] != separator)
        if not len(row_ends) or ends[row_ends[-1]] != stop - 1:  # The last line has no line end.
            ends, row_ends = np.append(ends, stop), np.append(row_ends, len(ends))
        yield ends, row_ends
        start = stop


def _outside(breaks: Bools, quotes: Ints) -> Ints:
    """The breaks that are not between a pair of quotes."""
    is_quote = np.zeros(len(breaks), dtype=bool)
    is_quote[quotes] = True
    marks = np.flatnonzero(breaks | is_quote)
    flips = is_quote[marks]
    return marks[~(np.logical_xor.accumulate(flips) | flips)]


def _line_end(content: bytes, position: int) -> int:
    """Just past the next line end. A line that runs on for megabytes is cut, and is then past a limit."""
    furthest = position + 16 * _CHUNK
    found = _LINE_END.search(content, position, furthest)
    return found.end() if found else min(furthest, len(content))


def _pair_up(data: Bytes, quotes: Ints, separator: int) -> bool:
    """Whether the quotes open and close cells in turn, as they do in a file that a program wrote."""
    if len(quotes) % 2:
        return False
    opening, closing = quotes[::2], quotes[1::2]
    outside = np.concatenate([data[opening[opening > 0] - 1], data[closing[closing < len(data) - 1] + 1]])
    return bool(np.isin(outside, (separator, _QUOTE, _CR, _LF)).all())


def _quotes_of_cells(content: bytes, start: int, stop: int, separator: int) -> tuple[Ints, int]:
    """The quotes that do wrap cells, passing over strays like `5" pipe`; and a `stop` that cuts no such cell."""
    edge = re.escape(bytes([separator])) + rb"\r\n"
    opening = re.compile(rb'(?<![^%s]) *"' % edge)
    # A cell may have quotes that were not doubled inside it, if it stays on one line.
    rest = re.compile(rb'(?:(?:[^"]++|"")*+|[^\r\n"]*+(?:"[^%s"]*+"[^\r\n"]*+)++)" *(?![^%s])' % (edge, edge))
    quotes: list[int] = []
    while opened := opening.search(content, start, stop):
        start = opened.end()
        if closed := rest.match(content, start, start + 8 * MAX_CELL_BYTES):
            quotes += (start - 1, closed.end() - 1)
            start = closed.end()
            if start >= stop:
                stop = _line_end(content, start)
    return np.array(quotes, dtype=np.intp), stop
