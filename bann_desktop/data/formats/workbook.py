"""Excel and OpenDocument workbooks: the sheet that holds the table, and then its cells."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from io import BytesIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from bann_desktop.data import limits
from bann_desktop.data.cells.values import value_kind
from bann_desktop.data.formats.extents import survey
from bann_desktop.data.formats.sheet import Sheet
from bann_desktop.data.formats.signatures import ZIP
from bann_desktop.data.grid import TAGS, Grid, Tag
from bann_desktop.data.loaded import Cell, ReadSettings, Source
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import match_name, name_key
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress

_NUMBER = Tag.NUMBER.value  # Looked up once, not for every cell.
_SAMPLE_ROWS = 60
_REPORT_EVERY = 500
_SHEETS_NAMED = 5


def read_workbook(source: Source, settings: ReadSettings, names: Collection[str], progress: Progress) -> Sheet:
    """`names` are columns that the table is expected to have."""
    with _plain_errors(source.name):
        notices = survey(source, progress.part(0, 0.2)) if source.content.startswith(ZIP) else ()
        book = CalamineWorkbook.from_filelike(BytesIO(source.content))
        listing = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        titles = tuple(sheet.name for sheet in listing)
        if settings.sheet is None:
            visible = [sheet.name for sheet in listing if sheet.visible == SheetVisibleEnum.Visible]
            sheet, others = _likeliest(book, visible or list(titles), names, progress.part(0.2, 0.4))
            if others:
                shown = listed([f'"{title}"' for title in others[:_SHEETS_NAMED]])
                notices += (f'The sheet "{sheet.name}" was read. If the table is on {shown}, choose that sheet.',)
        elif title := match_name(settings.sheet, titles):
            sheet = book.get_sheet_by_name(title)
        else:
            shown = listed([f'"{title}"' for title in titles])
            raise UserError(f'"{source.name}" has no sheet called "{settings.sheet}". It has {shown}.')
        return Sheet(_grid(source.name, sheet, progress.part(0.4, 1)), ReadSettings(sheet=sheet.name), notices, titles)


def native(text: str) -> Cell:
    """The workbook's own value for a cell of the grid."""
    tag, rest = text[:1], text[1:]
    if tag == Tag.NUMBER:
        return float(rest)
    if tag == Tag.TRUTH:
        return rest == "TRUE"
    if tag == Tag.MOMENT:
        return (time if rest[2] == ":" else datetime if ":" in rest else date).fromisoformat(rest)
    return text


def _tagged(cell: object) -> str:
    if type(cell) in (float, int):
        return _NUMBER + repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return cell.replace("\0", "").lstrip(TAGS)
    if isinstance(cell, bool):
        return Tag.TRUTH + str(cell).upper()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return Tag.MOMENT + str(cell)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise UserError(f'"{name}" is protected by a password. Save a copy without one, and open that.') from None
    except (UserError, CancelledError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in the loader is not an `Exception`.
        raise UserError(
            f'"{name}" could not be read as a workbook: it is damaged, protected by a password, or not a spreadsheet. '
            "Open it in a spreadsheet program, and save it again as .xlsx or CSV."
        ) from error


def _likeliest(
    book: CalamineWorkbook, titles: list[str], names: Collection[str], progress: Progress
) -> tuple[CalamineSheet, list[str]]:
    """The sheet with most of the expected names, or else most values; and the other sheets that are not empty."""
    keys = {name_key(name) for name in names}
    best, best_score, filled = None, (-1, 0.0), []
    for index, title in enumerate(titles):
        progress(index / len(titles))
        sheet = book.get_sheet_by_name(title)
        rows = [[_tagged(cell) for cell in row if cell != ""] for row in sheet.to_python(nrows=_SAMPLE_ROWS)]
        matches = max((len(keys.intersection(name_key(cell.lstrip(TAGS)) for cell in row)) for row in rows), default=0)
        # Notes are text, and mostly one cell to a row.
        weight = sum((1 if value_kind(cell) else 0.1) * (1 if len(row) > 1 else 0.1) for row in rows for cell in row)
        size = weight * sheet.height / max(len(rows), 1)
        if rows:
            filled.append(title)
        if (matches, size / 2) > best_score:  # An earlier sheet of about the same size keeps its place.
            best, best_score = sheet, (matches, size)
    assert best is not None
    return best, [title for title in filled if title != best.name]


def _grid(name: str, sheet: CalamineSheet, progress: Progress) -> Grid:
    """Rows keep their numbers in the sheet, so the blank ones above the first cell are there too."""
    if sheet.end is None:
        return Grid(b"", np.array([-1]), np.array([0]), quoted=False)
    height = sheet.end[0] + 1
    limits.require_shape(name, height, sheet.width, limits.MAX_SHEET_CELLS)
    lines, widths, size = [], [0], 0
    for index, cells in enumerate(_rows(sheet)):
        if index % _REPORT_EVERY == 0:
            progress(index / height)
        lines.append(("\0".join(cells) + "\0").encode(errors="replace"))
        widths.append(len(cells))
        size += len(lines[-1])
        limits.require_unpacked_size(name, size)  # A workbook stores a repeated text once.
    content = b"".join(lines)
    bounds = np.r_[-1, np.flatnonzero(np.frombuffer(content, dtype=np.uint8) == 0)].astype(np.int32)
    limits.require_cell_length(name, int(np.diff(bounds).max()) - 1)
    return Grid(content, bounds, np.cumsum(widths), quoted=False)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """A cell merged down several rows holds its value in each of them."""
    merged = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        merged[top].append((left, bottom))
    assert sheet.start is not None
    carried: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = [""] * (sheet.start[1] + sheet.width - len(row)) + [_tagged(cell) for cell in row]
        for left, (bottom, text) in carried.items():
            if index <= bottom:
                cells[left] = cells[left] or text
        carried |= {left: (bottom, cells[left]) for left, bottom in merged.get(index, ()) if left < len(cells)}
        yield cells
