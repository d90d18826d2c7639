"""Cutting text into runs of whole rows, so that the runs can be split side by side.

A run may not end inside a quoted cell, so its quotes have to pair up. Those that do not, such as a ditto mark or a
quote that was never closed, are escaped. Both pandas and the `csv` module would let them swallow the rows below.
"""

import re
from collections.abc import Iterator

import numpy as np

from bann_desktop.data.limits import MAX_CELL_BYTES
from bann_desktop.support.progress import Progress

_LINE_END = re.compile(rb"\r\n?|\n")
_LONGEST_LINE = 1 << 24
_LONGEST_QUOTE = 8 * MAX_CELL_BYTES  # Well past the limit, so that a cell that is too long is refused as such.
_QUOTE, _CR, _LF = b'"\r\n'


def runs_of_rows(
    content: bytes, separator: bytes, first_size: int, size: int, progress: Progress
) -> Iterator[memoryview]:
    """The first run has about `first_size` bytes, and each of the others about `size`."""
    start = 0
    while start < len(content):
        progress.check()
        stop = _line_end(content, start + (size if start else first_size))
        run = memoryview(content)[start:stop]
        if content.find(b'"', start, stop) >= 0 and not _quotes_pair_up(run, separator):
            run, stop = _requoted(content, start, stop, separator)
        yield run
        start = stop


def _line_end(content: bytes, position: int) -> int:
    """Just past the next line end. A line that runs on for megabytes is cut, and is then past a limit."""
    found = _LINE_END.search(content, position, position + _LONGEST_LINE)
    return found.end() if found else min(position + _LONGEST_LINE, len(content))


def _quotes_pair_up(run: memoryview, separator: bytes) -> bool:
    """Whether the quotes open and close cells in turn, as they do in a file that a program wrote."""
    data = np.frombuffer(run, dtype=np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    # At either end of the run, clipping makes a quote its own neighbour.
    neighbours = data.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and bool(np.isin(neighbours, (ord(separator), _QUOTE, _CR, _LF)).all())


def _requoted(content: bytes, start: int, stop: int, separator: bytes) -> tuple[memoryview, int]:
    """The run with each cell that starts with a quote written properly, and a `stop` that cuts no such cell."""
    edge = re.escape(separator) + rb"\r\n"
    opening = re.compile(rb'(?<![^%s]) *"' % edge)
    proper = rb'(?P<proper>(?:[^"]++|"")*+)'
    undoubled = rb'(?P<undoubled>[^\r\n"]*+(?:"[^%s"]*+"[^\r\n"]*+)++)' % edge  # As in "the "big" one", on one line.
    closing = re.compile(rb'(?:%s|%s)" *(?![^%s])' % (proper, undoubled, edge))
    rest_of_cell = re.compile(rb"[^%s]*" % edge)
    pieces = []
    while opened := opening.search(content, start, stop):
        pieces.append(content[start : opened.start()])
        if cell := closing.match(content, opened.end(), opened.end() + _LONGEST_QUOTE):
            inside = cell["proper"] if cell["undoubled"] is None else cell["undoubled"].replace(b'"', b'""')
        else:
            cell = rest_of_cell.match(content, opened.start())
            assert cell is not None
            inside = cell[0].replace(b'"', b'""')
        pieces += (b'"', inside, b'"')
        start = cell.end()
        if start >= stop:
            stop = _line_end(content, start)
    return memoryview(b"".join([*pieces, content[start:stop]])), stop
