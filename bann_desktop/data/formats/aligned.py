"""Text whose columns are set apart by spaces, as a database console or a printed report has them."""

import re
from collections import Counter
from itertools import pairwise

from bann_desktop.support.progress import Progress

_SAMPLE_LINES = 200
_CHECK_EVERY = 20_000
_SPACES = re.compile(r'("[^"]*")| +')
_DASHES = re.compile(r" *[-=]+(?: +[-=]+)+ *")


def spaces_to_tabs(content: bytes, progress: Progress) -> bytes:
    """Where the columns line up, a cell may hold spaces or be blank. Otherwise every space ends a cell."""
    lines = content.splitlines()
    cuts = _cuts([line.decode().rstrip() for line in lines[:_SAMPLE_LINES] if line.strip()])
    tabbed = []
    for number, line in enumerate(lines):
        if number % _CHECK_EVERY == 0:
            progress.check()
        tabbed.append((_cut_at(line.decode(), cuts) if cuts else _cut_at_spaces(line.decode())).encode())
    return b"\n".join(tabbed) + b"\n"


def _cut_at_spaces(line: str) -> str:
    return _SPACES.sub(lambda found: found[1] or "\t", line.strip(" "))


def _cut_at(line: str, cuts: list[int]) -> str:
    """A line that runs across a cut is a title, a note or a row that overflowed, and is cut at its wide gaps."""
    if _runs_across(line, cuts):
        return re.sub(" {2,}", "\t", line.strip(" "))
    return "\t".join(line[start:stop].strip(" ") for start, stop in pairwise([0, *cuts, len(line)]))


def _runs_across(line: str, cuts: list[int]) -> bool:
    return any(line[cut : cut + 1].strip() for cut in cuts)


def _cuts(lines: list[str]) -> list[int]:
    """A position in each gap between two columns. None at all, if the spaces alone tell the cells apart."""
    if dashes := next(filter(_DASHES.fullmatch, lines), None):
        cuts = [gap.end() - 1 for gap in re.finditer(r"(?<=\S) +", dashes)]
        if 2 * sum(_runs_across(line, cuts) for line in lines) < len(lines):
            return cuts
    if len({_cut_at_spaces(line).count("\t") for line in lines}) == 1:
        return []
    padded = [line for line in lines if "  " in line.strip()]
    return _gaps(padded) if 2 * len(padded) > len(lines) > 2 else []


def _gaps(lines: list[str]) -> list[int]:
    """The positions that are blank from the header, which is the first of `lines`, all the way down."""
    filled = Counter(at for line in lines for at, character in enumerate(line) if character != " ")
    outline = "".join("x" if filled[at] else " " for at in range(max(filled) + 1))
    spans = [slice(*found.span()) for found in re.finditer("x+", outline)]

    def is_column(span: slice) -> bool:
        return bool(lines[0][span].strip()) and any(line[span].strip() for line in lines[1:])

    # A single space may lie within every cell, as between a date and its time, or within a name.
    return [
        right.start - 1
        for left, right in pairwise(spans)
        if right.start - left.stop > 1 or (is_column(right) and any(line[left].strip() for line in lines[1:]))
    ]
