"""Rows under the header that are not data: footnotes, ruled lines, the header again, another table."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.data.grid import Grid
from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Ints

_NOTE_START = re.compile(
    r"[*†‡©¹²³]|#\s|//|\(?\d+ (rows?|records?)\b|\(?\w\)\s|\[\d\]|page \d|end of\b|confidential|copyright|"
    r"(notes?|sources?|quelle|hinweis|anmerkung|stand|fuente|nota|fonte|bron|n\.?b\.?|key|legend)\s*:|"
    r"(generated|exported|printed|prepared|created|updated|last updated|data as of|as of)\b",
    re.IGNORECASE,
)
_RULED = re.compile(r"(?=.*[-=_]{3})[-=_:+ ]++")
_SENTENCE_WORDS = 4
_MOST_EXAMINED = 2_000
_FOOT_ROWS = 50
_SIEVED_COLUMNS = 8


def footnotes(grid: Grid, rows: Ints, body: Body) -> Ints:
    """The run of notes that ends the table."""
    tail = [Row.of(grid, index) for index in rows[-_FOOT_ROWS - 1 :]]
    regular = len(rows) < 4 or rows[-1] - rows[0] < 1.9 * (len(rows) - 1) or len(rows) < 8  # Not double-spaced.
    start = len(tail)
    while start > 1 and _could_be_note(tail[start - 1], body):
        start -= 1
    for place in range(start, len(tail)):
        apart = regular and tail[place].index > tail[place - 1].index + 1
        if _is_note(tail[place], body) or (apart and not body.categories_in(tail[place])):
            return np.array([row.index for row in tail[place:]])
    return rows[:0]


def inner_notes(grid: Grid, lone_rows: Ints, body: Body) -> list[int]:
    """Of the rows with only their first cell filled, those that are plainly comments or headings."""
    return [index for index in lone_rows[:_MOST_EXAMINED].tolist() if _is_note(Row.of(grid, index), body)]


def _could_be_note(row: Row, body: Body) -> bool:
    if row.kinds.get(next(iter(row.cells))) not in (Kind.CATEGORY, None):
        return False
    labelled = row.first.endswith(":") or bool(_NOTE_START.match(row.first))
    if body.filled == 1:
        return bool(body.typed) and labelled
    return (
        len(row.cells) == 1
        or (labelled and len(row.cells) <= 2)
        or (not body.values_in(row) and len(row.cells) < body.filled)
        or _is_split_sentence(row, body)
    )


def _is_split_sentence(row: Row, body: Body) -> bool:
    """A note that was typed with commas and no quotes."""
    return bool(_NOTE_START.match(row.first)) and body.words_in(row) >= max(body.values_in(row), 1)


def _is_note(row: Row, body: Body) -> bool:
    at = next(iter(row.cells))
    if not _could_be_note(row, body) or (at not in body.typed and body.recurs(row, at)):
        return False
    if _NOTE_START.match(row.first) or row.first.endswith(":") or _RULED.fullmatch(row.first):
        return True
    if len(row.cells) > 1:
        return False
    usual_words = max(
        (len(other.cells.get(at, "").split()) for other in body.rows if other.index != row.index), default=0
    )
    words = len(row.first.split())
    return words >= max(_SENTENCE_WORDS, usual_words + 2) or (at in body.typed and at in row.kinds and body.filled > 2)


def ruled_lines(grid: Grid, rows: Ints) -> list[int]:
    """Dashes under the header, between sections or over the totals."""
    examined = np.union1d(rows[:_MOST_EXAMINED], rows[-_FOOT_ROWS:])
    dashed = {
        index
        for at in range(min(grid.width, 2))
        for index, cell in zip(examined.tolist(), grid.column(at, examined).typed(), strict=True)
        if _RULED.fullmatch(cell)
    }
    return [index for index in dashed if all(map(_RULED.fullmatch, Row.of(grid, index).cells.values()))]


def repeated_headers(grid: Grid, rows: Ints, header: Sequence[Row]) -> Iterator[int]:
    """As in a printed report, or files that were joined end to end."""
    for line in header:
        alike = rows
        for at, name in list(line.cells.items())[:_SIEVED_COLUMNS]:
            alike = alike[grid.column(at, alike).could_be(name)]
        for index in alike[: 50 * _MOST_EXAMINED].tolist():
            if Row.of(grid, index).cells == line.cells:
                yield index


def second_table(grid: Grid, rows: Ints, body: Body, header: Sequence[Row]) -> Ints:
    """Everything from a blank row that is followed by other names, with or without a title over them."""
    for place in (np.flatnonzero(np.diff(rows) > 1)[:_FOOT_ROWS] + 1).tolist():
        block = [Row.of(grid, index) for index in rows[place : place + 3]]
        names, *below = block[1:] if len(block[0].cells) == 1 and len(block) == 3 else block
        if not below or below[0].index != names.index + 1 or any(names.cells == line.cells for line in header):
            continue
        all_words = (
            set(names.kinds.values()) == {Kind.CATEGORY} and len(set(names.cells.values())) == len(names.kinds) > 1
        )
        over_values = any(kind is not Kind.CATEGORY for kind in below[0].kinds.values())
        misplaced = body.words_in(names) > 1 or (body.words_in(names) and len(names.cells) != body.filled)
        if all_words and over_values and misplaced and not body.categories_in(names):
            return rows[place:]
    return rows[:0]
