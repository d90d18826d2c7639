"""Which columns of the grid belong to the table, and a different name for each."""

from collections.abc import Sequence

import numpy as np

from bann_desktop.data.grid import Grid
from bann_desktop.data.layout.header import names_in
from bann_desktop.data.layout.rows import Row
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.support.arrays import Ints

_ROW_NAMES = "rownames"
_SAMPLE_ROWS = 1_000


def name_columns(grid: Grid, header: Sequence[Row], rows: Ints) -> tuple[dict[str, int], list[str]]:
    """Each column's position by its name, and notices. A column with neither a name nor a value is no column."""
    given = {at: name for at, name in names_in(header).items() if name}
    filled = [at for at in range(grid.width) if at in given or not _is_empty(grid, at, rows)]
    width = max((row.width for row in header), default=int(np.median(grid.widths[rows])))
    notices = []
    if header and _has_row_names(grid, width, rows, filled):
        given, width = {0: _ROW_NAMES} | {at + 1: name for at, name in given.items()}, width + 1
        notices.append("The header is one cell short, so the first column was taken for row names, as R writes them.")
    notices += _ragged(grid, rows, width, max(given, default=width - 1) + 1)
    positions: dict[str, int] = {}
    taken, renamed = set(given.values()), []
    for number, at in enumerate(filled, 1):
        name = wanted = given.get(at, f"Column {number}")
        copy = 1
        while name in positions or (name in taken and name != given.get(at)):
            copy += 1
            name = f"{wanted}_{copy}"
        if header and name != given.get(at):
            renamed.append(name)
        positions[name] = at
    if renamed:
        shown = ", ".join(f'"{name}"' for name in renamed[:5]) + ("…" if len(renamed) > 5 else "")
        notices.append(f"Columns with no name, or the same name as another, were given one: {shown}.")
    return positions, notices


def _is_empty(grid: Grid, at: int, rows: Ints) -> bool:
    return all(grid.column(at, some).blank().all() for some in (rows[:_SAMPLE_ROWS], rows[grid.widths[rows] > at]))


def _has_row_names(grid: Grid, width: int, rows: Ints, filled: list[int]) -> bool:
    if width not in filled or not (grid.widths[rows] == width + 1).all():
        return False
    first = grid.column(0, rows[:_SAMPLE_ROWS])
    names = first.typed()
    labels = not any(name.lstrip("-").replace(".", "", 1).isdigit() and "." in name for name in names)
    return labels and len(set(names)) == len(names)


def _ragged(grid: Grid, rows: Ints, width: int, named: int) -> list[str]:
    """A separator too many, or too few, moves the cells after it into the wrong columns."""
    notices = []
    long = rows[grid.widths[rows] > width]
    long = np.setdiff1d(long, grid.blank_rows(long, range(width, grid.width)))
    for odd, how, cause in (
        (long, "more", "A cell may hold the separator without quotes around it"),
        (rows[grid.widths[rows] < min(width, named)], "fewer", "The missing ones were taken as blanks at the end"),
    ):
        if len(odd):
            notices.append(
                f"{PLAIN.count(len(odd), 'row has', 'rows have')} {how} cells than the table has columns, first row "
                f"{odd[0] + 1}. {cause}; check that the values there are in the right columns."
            )
    return notices
