"""Finding the header among the first rows, and the names in it."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from bann_desktop.data.layout.rows import Body, Row
from bann_desktop.model.names import name_key
from bann_desktop.model.table import Kind

_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\w\s?.*#-]{1,2}|°[CF]|\S{1,5}/\w{2,5}|m/s|[kcmµ]?[gmlLs][²³23]?|k?Wh?|[hkM]?Pa|[hKtVA]|lbs?|ft|ha|mph|rpm|"
    r"ppm|bar|psi|min|hours|days|years|pcs|units?|count|EUR|USD|GBP|CHF"
)
_YEAR = re.compile(r"(1[7-9]|20)\d\d")


def find_header(rows: Sequence[Row], body: Body, expected: Collection[str]) -> tuple[list[Row], int]:
    """The header's rows, if there are any, and the index at which the data starts. `rows` are not blank."""
    header = _by_content(rows, body)
    if keys := {name_key(name) for name in expected}:

        def matches(candidate: list[Row]) -> int:
            return len(keys.intersection(map(name_key, names_in(candidate).values())))

        named = max(rows, key=lambda row: matches([row]))
        if matches([named]) > matches(header):
            header = [named]
    if header:
        return header, header[-1].index + 1
    return [], (body.rows or rows)[0].index if body.filled > 1 else rows[0].index


def names_in(header: Sequence[Row]) -> dict[int, str]:
    """By position. A label in an upper row also covers the blank cells to its right, as a merged cell does."""
    if (
        len(header) == 2
        and _is_units(header[1])
        and _all_different(header[0])
        and header[1].cells.keys() <= header[0].cells.keys()
    ):
        header = header[:1]
    parts: dict[int, list[str]] = {at: [] for at in sorted({at for row in header for at in row.cells})}
    for row in header:
        label = ""
        for at, words in parts.items():
            label = row.cells.get(at, "" if row is header[-1] else label)
            if label and label not in words:
                words.append(label)
    return {at: _tidy(" ".join(words)) for at, words in parts.items()}


def _tidy(name: str) -> str:
    return " ".join(re.sub("[\ufeff\u200b\x00-\x08]", "", name).split())


def _by_content(rows: Sequence[Row], body: Body) -> list[Row]:
    wide = [row for row in body.rows if not _is_remark(row, body)] or body.rows or list(rows)
    place = _names_place(wide, body)
    by_index = {row.index: row for row in rows}
    if place is None:  # Most names may be missing; a title would start in the first column, and be alone.
        above = by_index.get(wide[0].index - 1)
        sparse = (
            above and (len(above.cells) > 1 or min(above.cells) > min(wide[0].cells)) and not _is_remark(above, body)
        )
        return [above] if above and sparse and not body.values_in(above) else []
    header = [wide[place]]
    while len(header) < 3 and (below := by_index.get(header[-1].index + 1)) and _continues(header, below, body):
        header.append(below)
    while len(header) < 3 and (above := by_index.get(header[0].index - 1)) and _groups(above, header[0]):
        header.insert(0, above)
    return header


def _is_remark(row: Row, body: Body) -> bool:
    """A comment, or a line such as `Printed:, 3 May`."""
    return (row.first.endswith(":") or row.first.startswith("#")) and len(row.cells) < body.filled


def _names_place(wide: Sequence[Row], body: Body) -> int | None:
    """The first row that reads as names, unless it belongs to a block of details above a fuller one."""
    found = 0 if _reads_as_names(wide[0], body, first=True) else None
    fullest = len(wide[0].cells)
    for place, (above, row) in enumerate(pairwise(wide[: len(wide) // 2 + 2]), 1):
        apart = row.index > above.index + 1
        fuller = len(row.cells) > fullest and (found is None or apart or len(row.cells) >= body.filled > fullest)
        if body.typed and place + 1 < len(wide) and _reads_as_names(row, body, first=False):
            details = sum(body.values_in(other) > 0 for other in wide[:place]) < 3 and row.cells != wide[0].cells
            if fuller or (place - 1 == found and _is_heading(above, row, body)):
                found = place
            if apart and details and len(row.cells) >= fullest and not body.categories_in(row):
                found = place
        elif not body.typed and fuller and apart and not body.categories_in(row):
            found = place
        fullest = max(fullest, len(row.cells))
    return found


def _is_heading(above: Row, row: Row, body: Body) -> bool:
    """Whether a row as full as the names under it is only a heading, such as `Region:, North, Year:, 2024`."""
    if len(row.cells) < len(above.cells) or body.words_in(row) < len(body.typed) or not _all_different(row):
        return False
    labelled = above.first.endswith(":") or (body.filled == 1 and len(above.first.split()) > 2)
    return not body.categories_in(row) and (labelled or body.values_in(above) == 1)


def _reads_as_names(row: Row, body: Body, *, first: bool) -> bool:
    words, values = body.words_in(row), body.values_in(row)
    if _is_series(row, body, first=first):
        return True
    if not first:
        return words > values and 2 * words >= len(body.typed)
    if not values:
        repeats = len(row.cells) > 1 and body.categories_in(row) == len(row.cells) - words
        copied = sum(other.cells == row.cells for other in body.rows) > 1
        return words > 0 or not repeats or (copied and bool(body.typed))
    return words > values or (words > 0 and not body.categories_in(row))


def _is_series(row: Row, body: Body, *, first: bool) -> bool:
    """Names that are numbers: 2021, 2022, 2023. In the `first` row, also a single year, or 0, 1, 2."""
    places = [at for at, kind in row.kinds.items() if kind is Kind.NUMBER]
    own = [row.cells[at] for at in places]
    later = [other for other in body.rows if other.index > row.index][:10]
    if not own or not later or body.categories_in(row) or not (_are_years(own) or _count_up(own)):
        return False
    below = [[other.cells.get(at, "") for at in places] for other in later]
    if len(own) == 1:
        return first and _are_years(own) and all(len(cells[0]) != len(own[0]) for cells in below)
    if _are_years(own):
        return not any(map(_are_years, below))
    return first and len(row.cells) > 2 and not any(map(_count_up, below))


def _are_years(cells: list[str]) -> bool:
    return all(map(_YEAR.fullmatch, cells))


def _count_up(cells: list[str]) -> bool:
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1))


def _continues(header: list[Row], below: Row, body: Body) -> bool:
    """Whether the row under the names holds more of them, or units, and is not data with words for values."""
    last = header[-1]
    if below.cells == last.cells or not any(row.index > below.index for row in body.rows):
        return False
    labels = body.usually_filled - body.typed.keys()
    if not body.values_in(below) and _is_units(below) and not body.categories_in(below):
        named = any(at in below.kinds and not _UNIT.fullmatch(below.cells[at]) for at in labels)
        return body.words_in(below) > (2 if named else 0)
    if (body.values_in(below) and not _is_series(below, body, first=False)) or not (
        body.words_in(below) or body.values_in(below)
    ):
        return False
    if labels and all(below.cells.get(at) in (None, last.cells.get(at)) for at in labels):
        return True
    if not _all_different(last) or below.cells.keys() - last.cells.keys():
        return body.words_in(below) + body.values_in(below) > 1
    alike = len({cell for at, cell in below.cells.items() if at in body.typed}) == 1  # "pending" all along.
    return body.words_in(below) == len(body.typed) > 1 and not alike and not body.categories_in(below)


def _groups(above: Row, names: Row) -> bool:
    """Whether the row over the names labels groups of them, and is no title."""
    if (
        any(cell.endswith(":") for cell in above.cells.values())
        or above.first.startswith("#")
        or max(above.cells) > max(names.cells)
    ):
        return False
    indented = min(above.cells) > min(names.cells)
    if len(above.cells) == 1:
        return indented and not _all_different(names)
    fills_gaps = bool(above.cells.keys() - names.cells.keys())
    repeats = any(above.cells.get(at) == cell for at, cell in names.cells.items())
    return indented or fills_gaps or repeats or not _all_different(names)


def _is_units(row: Row) -> bool:
    said = [row.cells[at] for at in row.kinds]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in said) >= len(said) > 0


def _all_different(row: Row) -> bool:
    return len(set(row.cells.values())) == len(row.cells)
