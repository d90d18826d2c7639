"""Rows under the header that say what they are: footnotes, ruled lines, the header again, another table."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.data.grid import CellGrid
from bann_desktop.data.layout.misfits import is_trailer
from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.data.texts import WIDEST, dtype_for
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Ints

_NOTE_START = re.compile(
    r"[*†‡©¹²³]|#\s|//|\(?\d+ (rows?|records?)\b|\(?\w\)\s|\[\d\]|page \d|end of\b|confidential|copyright|"
    r"(notes?|sources?|quelle|hinweis|anmerkung|stand|fuente|nota|fonte|bron|n\.?b\.?|key|legend)\s*:|"
    r"(generated|exported|printed|prepared|created|updated|last updated|data as of|as of)\b",
    re.IGNORECASE,
)
_RULE_PIECE = re.compile(r"[-=_:+ \u2500-\u257f]+")  # The range is that of the box-drawing characters.
_LONG_STROKE = re.compile(r"[-=_─═]{3}|:-|-:")  # A dash or two alone stand for a blank.
_SENTENCE_WORDS = 4
_FEWEST_DOUBLE_SPACED = 8  # In fewer rows, blank ones between them are no habit.
_MOST_EXAMINED = 2_000
_MOST_REPEATED_HEADERS = 100_000
_FOOT_ROWS = 50
_MOST_GAPS = 50
_SIEVED_COLUMNS = 8


def footnotes(grid: CellGrid, rows: Ints, body: Body) -> Ints:
    """The run of notes that ends the table. It starts with a plain note, or after a blank row."""
    gaps = np.diff(rows)
    is_double_spaced = len(rows) >= _FEWEST_DOUBLE_SPACED and gaps.mean() >= 1.9
    first_note = len(rows)
    for place in reversed(range(1, len(rows))[-_FOOT_ROWS:]):
        row, is_apart = Row.of(grid, rows[place]), not is_double_spaced and gaps[place - 1] > 1
        if is_trailer(row, body, is_apart=is_apart):
            first_note = place
        elif not _could_be_note(row, body):
            break
        elif _is_note(row, body) or (is_apart and not body.categories_in(row)):
            first_note = place
    return rows[first_note:]


def inner_notes(grid: CellGrid, lone_rows: Ints, body: Body) -> list[int]:
    """Of the rows with only their first cell filled, those that are plainly comments."""
    return [index for index in lone_rows[:_MOST_EXAMINED].tolist() if _is_note(Row.of(grid, index), body)]


def _could_be_note(row: Row, body: Body) -> bool:
    if row.kinds.get(row.start) in (Kind.NUMBER, Kind.DATE):
        return False
    starts_like_a_note = bool(_NOTE_START.match(row.first))
    is_labelled = starts_like_a_note or row.first.endswith(":")
    if body.usual_cells == 1:
        return bool(body.value_columns) and is_labelled
    values = body.values_in(row)
    is_nearly_empty = len(row.cells) == 1 or (is_labelled and len(row.cells) == 2)
    is_only_text = not values and len(row.cells) < body.usual_cells
    is_cut_at_its_commas = starts_like_a_note and body.words_in(row) >= max(values, 1)
    return is_nearly_empty or is_only_text or is_cut_at_its_commas


def _is_note(row: Row, body: Body) -> bool:
    at = row.start
    is_a_category = at not in body.value_columns and body.recurs(row, at)
    if is_a_category or not _could_be_note(row, body):
        return False
    if _NOTE_START.match(row.first) or row.first.endswith(":") or _is_ruled(row):
        return True
    if len(row.cells) > 1:
        return False
    usual_words = max(
        (len(other.cells.get(at, "").split()) for other in body.rows if other.index != row.index), default=0
    )
    is_a_sentence = len(row.first.split()) >= max(_SENTENCE_WORDS, usual_words + 2)
    return is_a_sentence or (at in body.word_positions(row) and body.usual_cells > 2)


def ruled_lines(grid: CellGrid, rows: Ints) -> list[int]:
    """Dashes under the header, between sections or over the totals."""
    examined = np.union1d(rows[:_MOST_EXAMINED], rows[-_FOOT_ROWS:])
    dashed: set[int] = set()
    for at in range(min(grid.width, 2)):
        strip = grid.column(at, examined)
        strip = strip.take(strip.text_places())
        dashed.update(row for row, cell in zip(strip.rows, strip.decoded(), strict=True) if _RULE_PIECE.fullmatch(cell))
    return [index for index in dashed if _is_ruled(Row.of(grid, index))]


def _is_ruled(row: Row) -> bool:
    return bool(_RULE_PIECE.fullmatch(row.text) and _LONG_STROKE.search(row.text))


def repeated_headers(grid: CellGrid, rows: Ints, header: Sequence[Row], body: Body) -> Iterator[int]:
    """As in a printed report, or files that were joined end to end."""
    for line in header:
        alike = rows
        # Columns of numbers come first: they rule out nearly every row without looking at any text.
        for at in sorted(line.cells, key=lambda at: body.value_columns.get(at) is not Kind.NUMBER)[:_SIEVED_COLUMNS]:
            strip = grid.column(at, alike)
            strip = strip.take(strip.text_places())
            start_of_name = line.cells[at].encode()[: WIDEST // 2]
            texts = strip.texts()
            texts = texts.astype(dtype_for(WIDEST)) if texts.dtype == object else texts
            alike = strip.rows[np.strings.find(texts, start_of_name) >= 0]
        for index in alike[:_MOST_REPEATED_HEADERS].tolist():
            if Row.of(grid, index).cells == line.cells:
                yield index


def second_table(grid: CellGrid, rows: Ints, body: Body, header: Sequence[Row]) -> Ints:
    """Everything from a blank row that is followed by other names, with or without a title over them."""
    after_blanks = np.flatnonzero(np.diff(rows) > 1) + 1
    for place in after_blanks[:_MOST_GAPS].tolist():
        block = [Row.of(grid, index) for index in rows[place : place + 3]]
        has_title = len(block) == 3 and len(block[0].cells) == 1
        names, *below = block[1:] if has_title else block
        is_this_header = any(names.cells == line.cells for line in header)
        if below and below[0].follows(names) and not is_this_header and _heads_other_data(names, below[0], body):
            return rows[place:]
    return rows[:0]


def _heads_other_data(names: Row, below: Row, body: Body) -> bool:
    are_names = set(names.kinds.values()) == {Kind.CATEGORY} and names.is_all_different and len(names.kinds) > 1
    is_over_values = any(kind is not Kind.CATEGORY for kind in below.kinds.values())
    words = body.words_in(names)
    is_unlike_our_rows = words > 1 or (words == 1 and len(names.cells) != body.usual_cells)
    return are_names and is_over_values and is_unlike_our_rows and not body.categories_in(names)
