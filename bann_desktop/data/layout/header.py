"""Finding the header among the first rows, and from it the table's columns, each with a name of its own."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from bann_desktop.data.grid import CellGrid
from bann_desktop.data.layout.misfits import about_the_columns
from bann_desktop.data.layout.typical_rows import Body, Row
from bann_desktop.data.loaded import made_up_name
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import Kind, name_key
from bann_desktop.support.arrays import Ints

_MOST_ROWS = 3
_YEAR = re.compile(r"(1[7-9]|20)\d\d(\s?[(\[*].*)?")  # Also with a mark, as in 2024 (p).

_INVISIBLE = re.compile("[\ufeff\u200b\x00-\x08]")
_ROW_NAMES = "rownames"
_SAMPLE_ROWS = 1_000
_NAMES_SHOWN = 5
_DECIMAL = re.compile(r"-?\d*\.\d+")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\w\s?.*#-]{1,2}|°[CF]|\S{1,5}/\w{2,5}|m/s|[kcmµ]?[gmlLs][²³23]?|k?Wh?|[hkM]?Pa|[hKtVA]|lbs?|ft|ha|mph|rpm|"
    r"ppm|bar|psi|min|hours|days|years|pcs|units?|count|EUR|USD|GBP|CHF"
)


def find_header(rows: Sequence[Row], expected: Collection[str]) -> tuple[list[Row], int]:
    """The header's rows, if there are any, and the index at which the data starts. `rows` are not blank."""
    body = Body(rows)
    header = _by_content(rows, body)
    if keys := {name_key(name) for name in expected}:

        def matches(candidate: list[Row]) -> int:
            return len(keys.intersection(map(name_key, _names_in(candidate).values())))

        header = max([header, *([row] for row in rows)], key=matches)
    if header:
        return header, header[-1].index + 1
    first_row = body.rows[0] if body.rows and body.usual_cells > 1 else rows[0]
    return [], first_row.index


def _by_content(rows: Sequence[Row], body: Body) -> list[Row]:
    # These rows are as wide as the table, and so could be its names.
    wide = [row for row in body.rows if not _is_remark(row, body)] or body.rows or list(rows)
    by_index = {row.index: row for row in rows}
    names = _row_of_names(wide, body)
    if names is None:
        above = by_index.get(wide[0].index - 1)
        return [above] if above and _is_a_few_names(above, wide[0], body) else []
    header = [names]
    while len(header) < _MOST_ROWS and (below := by_index.get(header[-1].index + 1)) and _adds_to(header, below, body):
        header.append(below)
    if _needs_no_more(names) and about_the_columns(rows[rows.index(header[-1]) + 1 :], is_scored=False):
        header = [names]  # The rows below are the start of a longer description.
    while len(header) < _MOST_ROWS and (above := by_index.get(header[0].index - 1)) and _groups(above, header[0]):
        header.insert(0, above)
    return header


def _needs_no_more(names: Row) -> bool:
    """Whether each column has a name of its own, but perhaps the first."""
    return names.is_all_different and len(names.cells) == max(names.cells) - names.start + 1


def _is_remark(row: Row, body: Body) -> bool:
    """A comment, or a line such as `Printed:, 3 May`."""
    return (row.first.endswith(":") or row.first.startswith("#")) and len(row.cells) < body.usual_cells


def _is_a_few_names(row: Row, first_data: Row, body: Body) -> bool:
    """Most names may be missing. A title would be alone in its row, and start where the table does."""
    is_like_a_title = len(row.cells) == 1 and row.start <= first_data.start
    return not is_like_a_title and not _is_remark(row, body) and not body.values_in(row)


def _row_of_names(wide: Sequence[Row], body: Body) -> Row | None:
    """The first row that reads as names, unless it belongs to a block of details above a better one."""
    found = wide[0] if _opens_with_names(wide[0], body) else None
    for place in range(1, min(len(wide) // 2 + 2, len(wide))):
        if _is_better_than(found, wide, place, body):
            found = wide[place]
    return found


def _is_better_than(found: Row | None, wide: Sequence[Row], place: int, body: Body) -> bool:
    """Whether the row at `place` is a better row of names than the one `found` above it."""
    earlier, row = wide[:place], wide[place]
    most_cells = max(len(other.cells) for other in earlier)
    is_fuller, is_apart = len(row.cells) > most_cells, not row.follows(earlier[-1])
    if not body.value_columns:
        return is_fuller and is_apart and not body.categories_in(row)
    if row is wide[-1] or not _reads_as_names(row, body):
        return False
    is_first_full_row = len(row.cells) >= body.usual_cells > most_cells and not _lacks_only_a_corner(found, row)
    if is_fuller and (found is None or is_apart or is_first_full_row):
        return True
    if found is earlier[-1] and _is_caption(earlier[-1], row, body):
        return True
    opens_the_data = is_apart and not body.categories_in(row) and not _reads_as_names(wide[place + 1], body)
    return opens_the_data and len(row.cells) >= most_cells and _are_details(earlier, row, body)


def _lacks_only_a_corner(names: Row | None, below: Row) -> bool:
    """Names often leave the cell over the rows' labels empty. They are not a poorer header for that."""
    if names is None or below.cells.keys() - names.cells.keys() != {below.start}:
        return False
    return len(names.cells) > 1 and names.is_all_different and set(names.kinds.values()) == {Kind.CATEGORY}


def _are_details(earlier: Sequence[Row], row: Row, body: Body) -> bool:
    """Whether the rows above are too few to be data, and `row` is not merely the header again."""
    return sum(body.values_in(other) > 0 for other in earlier) < 3 and row.cells != earlier[0].cells


def _is_caption(above: Row, row: Row, body: Body) -> bool:
    """Whether a row as full as the names under it is only a caption, such as `Region:, North, Year:, 2024`."""
    if body.words_in(row) < len(body.value_columns) or not row.is_all_different or body.categories_in(row):
        return False
    if len(row.cells) < len(above.cells):  # The caption must then be wider than the whole table.
        return all(other.width < len(above.cells) for other in body.rows if other.index > above.index)
    is_a_sentence = body.usual_cells == 1 and len(above.first.split()) > 2
    return above.first.endswith(":") or is_a_sentence or body.values_in(above) == 1


def _opens_with_names(row: Row, body: Body) -> bool:
    """The first row has the benefit of the doubt."""
    words, values, categories = body.words_in(row), body.values_in(row), body.categories_in(row)
    if words > values or _is_series(row, body, is_first=True):
        return True
    if values:
        return words > 0 and not categories
    is_all_categories = len(row.cells) > 1 and categories == len(row.cells)
    is_repeated_header = bool(body.value_columns) and sum(other.cells == row.cells for other in body.rows) > 1
    return not is_all_categories or is_repeated_header


def _reads_as_names(row: Row, body: Body) -> bool:
    words = body.words_in(row)
    return _is_series(row, body, is_first=False) or (
        words > body.values_in(row) and 2 * words >= len(body.value_columns)
    )


def _is_series(row: Row, body: Body, *, is_first: bool) -> bool:
    """Names that are numbers: 2021, 2022, 2023. In the first row, also a single year, or 0, 1, 2."""
    positions = [at for at, kind in row.kinds.items() if kind is Kind.NUMBER]
    own = [row.cells[at] for at in positions]
    later = [other for other in body.rows if other.index > row.index][:10]
    if not own or not later or body.categories_in(row):
        return False
    below = [[other.cells.get(at, "") for at in positions] for other in later]
    if len(own) == 1:
        return is_first and _are_years(own) and all(len(cells[0]) != len(own[0]) for cells in below)
    if _are_years(own):
        return not any(map(_are_years, below))
    return is_first and len(row.cells) > 2 and _count_up(own) and not any(map(_count_up, below))


def _are_years(cells: list[str]) -> bool:
    return all(map(_YEAR.fullmatch, cells))


def _count_up(cells: list[str]) -> bool:
    return any(cells == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def _adds_to(header: list[Row], below: Row, body: Body) -> bool:
    """Whether the row under the names holds more of them, or units, and is not data with words for values."""
    last, words, values = header[-1], body.words_in(below), body.values_in(below)
    if below.cells == last.cells or not any(row.index > below.index for row in body.rows):
        return False
    label_columns = body.usually_filled - body.value_columns.keys()
    fills_gaps = bool(below.cells.keys() - last.cells.keys())
    lacks_first_cell = last.start in body.usually_filled and below.start > last.start
    if fills_gaps and body.value_columns and not values and lacks_first_cell:
        return True  # It names what had no name, and has no values, nor even the first cell that data have.
    if _has_no_units(below):
        return True
    if not values and _is_units_row(below) and not body.categories_in(below):
        has_a_label = any(at in below.kinds and not _UNIT.fullmatch(below.cells[at]) for at in label_columns)
        return words > 2 if has_a_label else words > 0  # With a label, it could be a row of data.
    is_data = not _is_series(below, body, is_first=False) if values else not words
    if is_data:
        return False
    if label_columns and all(below.cells.get(at) in (None, last.cells.get(at)) for at in label_columns):
        return True  # The labels' names are merged over both rows.
    if fills_gaps or not last.is_all_different:
        return words + values > 1
    different_words = {below.cells[at] for at in body.word_positions(below)}  # Data may say "pending" all along.
    return (
        len(header) == 1
        and words == len(body.value_columns)
        and len(different_words) > 1
        and not body.categories_in(below)
    )


def _groups(above: Row, names: Row) -> bool:
    """Whether the row over the names labels groups of them, and is no title."""
    is_remark = above.first.startswith("#") or any(cell.endswith(":") for cell in above.cells.values())
    if is_remark or max(above.cells) > max(names.cells):
        return False
    is_indented = above.start > names.start
    if len(above.cells) == 1:
        return is_indented and not names.is_all_different
    fills_gaps = bool(above.cells.keys() - names.cells.keys())
    is_merged_down = any(above.cells.get(at) == cell for at, cell in names.cells.items())
    return is_indented or fills_gaps or is_merged_down or not names.is_all_different


def _is_units_row(row: Row) -> bool:
    units = sum(bool(_UNIT.fullmatch(row.cells[at])) for at in row.kinds)
    return (units > 0 and 2 * units >= len(row.kinds)) or _has_no_units(row)


def _has_no_units(row: Row) -> bool:
    """Whether it has nothing but the dashes that a row of units gives to columns without one."""
    return set(row.cells.values()) <= {"-", "–"}


def _names_in(header: Sequence[Row]) -> dict[int, str]:
    """By position. A label in an upper row also covers the blank cells to its right, as a merged cell does."""
    if len(header) == 2 and _adds_only_units(*header):
        header = header[:1]
    parts: dict[int, list[str]] = {at: [] for at in sorted({at for row in header for at in row.cells})}
    for row in header:
        label = ""
        for at, words in parts.items():
            label = row.cells.get(at, "" if row is header[-1] else label)
            if label and label not in words:
                words.append(label)
    return {at: " ".join(_INVISIBLE.sub("", " ".join(words)).split()) for at, words in parts.items()}


def _adds_only_units(names: Row, below: Row) -> bool:
    return _is_units_row(below) and names.is_all_different and below.cells.keys() <= names.cells.keys()


def name_columns(grid: CellGrid, header: Sequence[Row], rows: Ints) -> tuple[dict[str, int], list[str]]:
    """Each column's position by its name, and notices. A column with neither a name nor a value is no column."""
    given = {at: name for at, name in _names_in(header).items() if name}
    filled = [at for at in range(grid.width) if at in given or not _is_empty(grid, at, rows)]
    width = max(row.width for row in header) if header else int(np.median(grid.widths[rows]))
    notices = []
    if header and width in filled and _has_row_names(grid, width, rows):
        given, width = {0: _ROW_NAMES} | {at + 1: name for at, name in given.items()}, width + 1
        notices.append("The header is one cell short, so the first column was taken for row names, as R writes them.")
    notices += _ragged(grid, rows, width, named_width=max(given) + 1 if given else width)
    positions = _all_different(given, filled)
    if header and (made_up := [f'"{name}"' for name, at in positions.items() if name != given.get(at)]):
        shown = ", ".join(made_up[:_NAMES_SHOWN]) + ("…" if len(made_up) > _NAMES_SHOWN else "")
        notices.append(f"Columns with no name, or the same name as another, were given one: {shown}.")
    return positions, notices


def _all_different(given: dict[int, str], filled: list[int]) -> dict[str, int]:
    """A name that is made up never takes one that the header gives to a later column."""
    positions: dict[str, int] = {}
    reserved = set(given.values())
    for number, at in enumerate(filled, 1):
        name = wanted = given.get(at, made_up_name(number))
        copy = 1
        while name in positions or (name in reserved and name != given.get(at)):
            copy += 1
            name = f"{wanted}_{copy}"
        positions[name] = at
    return positions


def _is_empty(grid: CellGrid, at: int, rows: Ints) -> bool:
    reaching = rows[grid.widths[rows] > at]
    return all(len(grid.blank_rows(some, [at])) == len(some) for some in (reaching[:_SAMPLE_ROWS], reaching))


def _has_row_names(grid: CellGrid, width: int, rows: Ints) -> bool:
    """Every row has one cell more than the header, and the first cells are all different and no measurements."""
    if not (grid.widths[rows] == width + 1).all():
        return False
    names = grid.column(0, rows[:_SAMPLE_ROWS]).decoded()
    return len(set(names)) == len(names) and not any(map(_DECIMAL.fullmatch, names))


def _ragged(grid: CellGrid, rows: Ints, width: int, named_width: int) -> list[str]:
    """A separator too many, or too few, moves the cells after it into the wrong columns."""
    widths = grid.widths[rows]
    long, short = rows[widths > width], rows[widths < min(width, named_width)]
    long = np.setdiff1d(long, grid.blank_rows(long, range(width, grid.width)), assume_unique=True)
    return [
        f"{PLAIN.count(len(odd), 'row has', 'rows have')} {how} cells than the table has columns, first row "
        f"{odd[0] + 1}. {cause}; check that the values there are in the right columns."
        for odd, how, cause in (
            (long, "more", "A cell may hold the separator without quotes around it"),
            (short, "fewer", "The missing ones were taken as blanks at the end"),
        )
        if len(odd)
    ]
