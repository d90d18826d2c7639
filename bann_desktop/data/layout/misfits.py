"""Rows that are not data because they do not fit the columns, whatever program or person put them there."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from bann_desktop.data.grid import CellGrid
from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.model.table import Kind
from bann_desktop.support.arrays import Ints

_MOST_AT_TOP = 20
_FEWEST_DATA_ROWS = 5  # With fewer, there is no telling what fits.
_MOST_HEADINGS = 2_000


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


def is_trailer(row: Row, body: Body, *, is_apart: bool) -> bool:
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
