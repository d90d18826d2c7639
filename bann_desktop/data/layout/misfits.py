"""Rows that are not data: those that do not fit the columns, and footnotes, ruled lines and repeated headers."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from bann_desktop.data.grid import WIDEST, CellGrid, dtype_for
from bann_desktop.data.layout.typical_rows import Body, Row
from bann_desktop.data.markers import FENCE
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Ints

_MOST_AT_TOP = 20
_FEWEST_DATA_ROWS = 5  # With fewer, there is no telling what fits.
_MOST_HEADINGS = 2_000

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


def about_the_columns(rows: Sequence[Row], *, is_scored: bool) -> list[Row]:
    """The first of `rows`, as far as they describe the columns: a survey's questions, or each series' unit and source.

    In a file that `is_scored`, a row of numbers is kept even if its date is a word, since it needs a prediction.
    """
    body = Body(rows)
    top = rows[: max(min(_MOST_AT_TOP, len(rows) - _FEWEST_DATA_ROWS), 0)]
    candidates = list(takewhile(lambda row: not body.categories_in(row), top))
    count = max((place for place, row in enumerate(candidates, 1) if _fits_nowhere(row, body)), default=0)
    misfits = sum(body.words_in(row) > 0 or _fits_nowhere(row, body) for row in candidates[:count])
    if 2 * misfits <= count:
        count = 0
    # Facts that are numbers fit their columns, but have a label where the data have a date or a year.
    if count or (body.value_columns.get(body.start) is Kind.DATE and not is_scored):
        while count < len(candidates) and _is_labelled(candidates[count], body, may_be_alone=count > 0):
            count += 1
    return candidates[:count]


def _fits_nowhere(row: Row, body: Body) -> bool:
    """No cell is a value, and at least two things are amiss. "pending" in every column is only one."""
    if body.values_in(row):
        return False
    words = {row.cells[at] for at in body.word_positions(row)}
    lacks_first_cell = body.start in body.usually_filled and body.start not in row.cells
    return len(words) + _strangers_in(row, body) + lacks_first_cell >= 2


def _strangers_in(row: Row, body: Body) -> int:
    """For a row that shares no category with others: its cells in columns that keep to a list, but for the first."""
    return sum(body.has_few_categories(at) for at in row.cells if at != body.start)


def _is_labelled(row: Row, body: Body, *, may_be_alone: bool) -> bool:
    """Whether a word stands where the table's first column has a value. Alone in its row, it could be a heading."""
    return body.start in body.word_positions(row) and row.first[0].isalpha() and (may_be_alone or len(row.cells) > 1)


def _is_trailer(row: Row, body: Body, *, is_apart: bool) -> bool:
    """A print date, page number or count of records under the table. `is_apart` says that a blank row is above it."""
    if len(row.cells) >= body.usual_cells or body.categories_in(row):
        return False
    is_nearly_empty = 2 * len(row.cells) <= body.usual_cells
    kind = row.kinds.get(row.start)
    if kind in (None, Kind.CATEGORY):
        # A new category with its figures still blank is data. A trailer also has a word or a number out of place.
        is_misplaced = body.words_in(row) > 0 or Kind.NUMBER in row.kinds.values()
        return is_nearly_empty and is_misplaced and not body.values_in(row) and _strangers_in(row, body) > 0
    others = (other for other in body.rows if other.index != row.index)
    is_out_of_place = all(other.kinds.get(row.start) is not kind for other in others)
    if kind is Kind.DATE and is_out_of_place:
        return True
    stands_alone = is_apart and is_nearly_empty and row.start == body.start and body.values_in(row) <= 1
    return stands_alone and (is_out_of_place or body.usual_cells > 2)


def headings(grid: CellGrid, rows: Ints, lone: Ints, body: Body) -> Ints:
    """Of the `lone` rows, which have only their first cell filled, those that each open a block of full rows."""
    if not 0 < len(lone) <= min(_MOST_HEADINGS, len(rows) // 3):
        return lone[:0]
    others = np.setdiff1d(rows, lone, assume_unique=True)
    in_data = set() if body.start in body.value_columns else set(grid.column(body.start, others).distinct()[1])
    texts = [Row.of(grid, index) for index in lone.tolist()]
    labels = [row for row in texts if row.kinds.get(row.start) is Kind.CATEGORY and row.first not in in_data]
    if not labels or labels[-1].index > others[-1]:
        return lone[:0]
    opens_the_table = labels[0].index < others[0]
    # Among names that are all different, a lone one is more likely a row with no figures.
    stands_out = body.start in body.value_columns or body.has_few_categories(body.start) or not any(in_data)
    others_are_full = all(at in body.usually_filled for at in body.value_columns) and body.usual_cells > 2
    signs = [opens_the_table, len(labels) > 1, stands_out]
    if sum(signs) >= 2 and (others_are_full or all(signs)):
        return np.array([row.index for row in labels])
    return lone[:0]


def footnotes(grid: CellGrid, rows: Ints, body: Body) -> Ints:
    """The run of notes that ends the table. It starts with a plain note, or after a blank row."""
    gaps = np.diff(rows)
    is_double_spaced = len(rows) >= _FEWEST_DOUBLE_SPACED and gaps.mean() >= 1.9
    first_note = len(rows)
    for place in reversed(range(1, len(rows))[-_FOOT_ROWS:]):
        row, is_apart = Row.of(grid, rows[place]), not is_double_spaced and gaps[place - 1] > 1
        if _is_trailer(row, body, is_apart=is_apart):
            first_note = place
        elif not _could_be_note(row, body):
            break
        elif _is_note(row, body) or (is_apart and not body.categories_in(row)):
            first_note = place
    return rows[first_note:]


def inner_notes(grid: CellGrid, lone_rows: Ints, body: Body) -> list[int]:
    """Of the rows with only their first cell filled, those that are plainly comments."""
    return [index for index in lone_rows[:_MOST_EXAMINED].tolist() if _is_note(Row.of(grid, index), body)]


def fitting(grid: CellGrid, rows: Ints, body: Body) -> list[int]:
    """Those whose every cell is of its column's kind, and that are not marked as notes."""
    return [
        row.index
        for row in (Row.of(grid, index) for index in rows.tolist())
        if all(kind is body.value_columns.get(at, Kind.CATEGORY) for at, kind in row.kinds.items())
        and not _NOTE_START.match(row.first)
    ]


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
    """Dashes under the header, between sections or over the totals, and the fences of a table pasted from Markdown."""
    examined = np.union1d(rows[:_MOST_EXAMINED], rows[-_FOOT_ROWS:])
    dashed: set[int] = set()
    for at in range(min(grid.width, 2)):
        strip = grid.column(at, examined)
        strip = strip.take(strip.text_places())
        cells = zip(strip.rows, strip.decoded(), strict=True)
        dashed.update(row for row, cell in cells if _RULE_PIECE.fullmatch(cell) or FENCE.fullmatch(cell))
    return [index for index in dashed if _is_ruled(Row.of(grid, index))]


def _is_ruled(row: Row) -> bool:
    is_fence = len(row.cells) == 1 and FENCE.fullmatch(row.first)
    return bool(is_fence or (_RULE_PIECE.fullmatch(row.text) and _LONG_STROKE.search(row.text)))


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
