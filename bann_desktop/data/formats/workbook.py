"""Excel and OpenDocument workbooks: the sheet that holds the table, and then its cells.

A project keeps only the sheet that was read, as a *lone sheet*. After the line `LONE_SHEET`, that is lines of JSON:
the title and the notices, and then lists of rows.
"""

import json
import pickle
import subprocess
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, cast
from weakref import WeakKeyDictionary
from zipfile import BadZipFile

from bann_desktop.data.cells.guesses import value_kind
from bann_desktop.data.formats import loader
from bann_desktop.data.formats.extents import survey
from bann_desktop.data.grid import TAGS, CellBlock, CellGrid, Sheet, Tag
from bann_desktop.data.loaded import (
    LONE_SHEET,
    MAX_SHEET_CELLS,
    ZIP,
    Cell,
    ReadSettings,
    RefusedError,
    Source,
    require_cell_length,
    require_shape,
    require_unpacked_size,
)
from bann_desktop.model.table import match_name, name_key
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.support.saved import DAMAGE, checked_texts

_PATIENCE = 0.1  # Seconds between two looks for a cancel.

Corner = tuple[int, int]  # A row and a column, from 0.
Titles = tuple[str, ...]

_NUMBER = Tag.NUMBER.value  # Looked up once, not for every cell.
_SAMPLE_ROWS = 60
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 50_000, 100
_SHEETS_NAMED = 5
_HALF_A_SECOND = timedelta(milliseconds=500)

# By the title that was asked for. They are made while reading, so that saving never waits for a workbook to load.
_lone_sheets: WeakKeyDictionary[Source, dict[str | None, bytes]] = WeakKeyDictionary()


class BadWorkbookError(UserError):
    """No choice of sheet would help."""


def damaged(name: str, cause: object) -> BadWorkbookError:
    return BadWorkbookError(
        f'"{name}" could not be read as a workbook ({cause}). It may be damaged, protected by a password, or not a '
        "spreadsheet. Open it in a spreadsheet program, and save it again as .xlsx or CSV."
    )


@dataclass(frozen=True)
class Worksheet:
    height: int  # From its first filled cell to its last.
    width: int
    merged: list[tuple[Corner, Corner]]
    rows: Iterator[list[Any]]  # To be taken before another sheet is asked for.


class _Book:
    """A workbook in the loader's process. It goes there through a pipe, so no command line has to spell its path."""

    def __init__(self, name: str, progress: Progress) -> None:
        self._name, self._progress, command = name, progress, _command()
        try:
            # A windowed program on Windows has no streams for a child to inherit, and its child would open a console.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise UserError(
                f'"{name}" could not be opened, because "{command[0]}" would not start: {error.strerror}. '
                "Check that it has not been moved or blocked, or save the sheet as CSV and open that."
            ) from None
        self._requests, self._answers = cast(BinaryIO, self._process.stdin), cast(BinaryIO, self._process.stdout)
        self._waiter = ThreadPoolExecutor(1)

    def load(self, content: bytes) -> dict[str, bool]:
        """Each worksheet's title, with whether it is visible."""
        return dict(self._ask(content))

    def sheet(self, title: str, first_rows: int | None = None) -> Worksheet:
        height, width, merged = self._ask((title, first_rows))
        return Worksheet(height, width, merged, chain.from_iterable(iter(self._receive, [])))

    def close(self) -> None:
        self._process.kill()  # This also frees the waiter, if it is still at a pipe.
        self._waiter.shutdown()
        with suppress(OSError), self._process:  # Leaving closes the pipes, in which unsent bytes have nowhere to go.
            self._process.wait()

    def _ask(self, request: object) -> Any:
        self._patiently(lambda: pickle.dump(request, self._requests))
        self._patiently(self._requests.flush)
        return self._receive()

    def _receive(self) -> Any:
        answer = self._patiently(lambda: pickle.load(self._answers))
        if isinstance(answer, str):
            raise damaged(self._name, answer)
        return answer

    def _patiently(self, step: Callable[[], Any]) -> Any:
        """Waits for the step on another thread, so that this one can notice a cancel."""
        pending = self._waiter.submit(step)
        while not wait([pending], _PATIENCE).done:
            self._progress.check()
        try:
            return pending.result()
        except (EOFError, OSError, pickle.UnpicklingError):
            self._progress.check()  # Ctrl+C in a terminal ends the loader too.
            raise self._cause_of_exit() from None

    def _cause_of_exit(self) -> UserError:
        if self._process.wait() == loader.NEEDS_PASSWORD:
            return BadWorkbookError(f'"{self._name}" is protected by a password. Save a copy without, and open that.')
        return BadWorkbookError(
            f'"{self._name}" could not be loaded, most likely because it is too large for the memory at hand. Delete '
            "any stray cells far from the table, or save the sheet that you need as CSV, and open that."
        )


def _command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("bann")), loader.FLAG]
    return [sys.executable, "-P", loader.__file__]


def read_workbook(source: Source, settings: ReadSettings, names: Collection[str], progress: Progress) -> Sheet:
    """`names` are columns that the table is expected to have."""
    if LONE_SHEET.match(source.content):
        return _read_lone_sheet(source, settings, progress)
    try:
        tidied, notices = survey(source, progress.part(0, 0.2)) if source.content.startswith(ZIP) else (source, [])
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError, OverflowError) as error:
        raise damaged(source.name, error) from error
    with closing(_Book(source.name, progress)) as book:
        is_visible = book.load(tidied.content)
        if not (titles := tuple(is_visible)):
            raise damaged(source.name, "it has no worksheet")
        head = f"BANN sheet {source.checksum} {len(source.content)}"
        if settings.sheet is None:
            visible = tuple(filter(is_visible.get, titles))
            title, others = _likeliest(book, visible or titles, names, progress.part(0.2, 0.4))
        else:
            title, others = _title_asked_for(source, settings, titles), []
        lines = [head.encode(), json.dumps([title, *notices]).encode()]
        try:
            blocks = _row_blocks(source.name, book.sheet(title), lines, progress.part(0.4, 1))
            grid = _grid(source.name, blocks, progress)
        except BadWorkbookError:
            raise
        except UserError as error:
            raise RefusedError(str(error), source, settings, titles) from None
    _lone_sheets.setdefault(source, {}).update(dict.fromkeys((settings.sheet, title), b"\n".join(lines)))
    if others:
        shown = listed(quoted(others[:_SHEETS_NAMED]))
        notices.append(f'The sheet "{title}" was read. If the table is on {shown}, choose that sheet.')
    return Sheet(grid, ReadSettings(sheet=title), tuple(notices), titles)


def content_to_keep(source: Source, sheet: str | None, names: Collection[str]) -> bytes:
    """What a project holds of a file. Of a workbook, that is the cells of the sheet that `read_workbook` takes."""
    if source.is_workbook and sheet not in _lone_sheets.get(source, {}) and not LONE_SHEET.match(source.content):
        with suppress(UserError):  # It came from an earlier release's project, which must still be saved.
            read_workbook(source, ReadSettings(sheet=sheet), names, SILENT)
    return _lone_sheets.get(source, {}).get(sheet, source.content)


def _read_lone_sheet(source: Source, settings: ReadSettings, progress: Progress) -> Sheet:
    try:
        _, about, *lines = source.content.split(b"\n")
        title, *notices = checked_texts(json.loads(about))
        grid = _grid(source.name, map(json.loads, lines), progress)
    except DAMAGE as error:
        raise damaged(source.name, error) from None
    if settings.sheet is not None:
        _title_asked_for(source, settings, (title,))
    return Sheet(grid, ReadSettings(sheet=title), tuple(notices), (title,))


def _title_asked_for(source: Source, settings: ReadSettings, titles: Titles) -> str:
    if (title := match_name(settings.sheet or "", titles)) is None:
        message = f'"{source.name}" has no sheet called "{settings.sheet}". It has {listed(quoted(titles))}.'
        raise RefusedError(message, source, settings, titles)
    return title


def native(text: str) -> Cell:
    """The workbook's own value for a cell of the grid."""
    tag, rest = text[:1], text[1:]
    if tag == Tag.NUMBER:
        return float(rest)
    if tag == Tag.TRUTH:
        return rest == "TRUE"
    if tag != Tag.MOMENT:
        return text
    if "-" not in rest:
        return time.fromisoformat(rest)
    return datetime.fromisoformat(rest) if ":" in rest else date.fromisoformat(rest)


def _tagged(cell: object) -> str:
    if type(cell) in (float, int):
        return _NUMBER + repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return cell.replace("\0", "").lstrip(TAGS)
    if isinstance(cell, bool):
        return Tag.TRUTH + str(cell).upper()
    if isinstance(cell, timedelta):
        sign, length = "-" if cell < timedelta() else "", abs(cell)
        minutes, seconds = divmod(round(length.total_seconds(), 3), 60)
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(cell, datetime) and cell.microsecond and cell.date() < date.max:
        # Hours that were filled down fall a hair short of midnight, and a spreadsheet shows them rounded.
        cell = (cell + _HALF_A_SECOND).replace(microsecond=0)
    return Tag.MOMENT + str(cell)


class _Tags(dict[object, str]):
    """Most cells repeat a recent one."""

    def __missing__(self, cell: object) -> str:
        if len(self) > _BLOCK_CELLS:
            self.clear()
        text = _tagged(cell)
        if cell not in (0, 1):  # As keys, these are the same as FALSE and TRUE.
            self[cell] = text
        return text


def _glimpse(sheet: Worksheet, name_keys: set[str]) -> tuple[int, float]:
    """From the first rows: the most expected names in any one of them, and about how many values the sheet holds."""
    rows = [[_tagged(cell) for cell in row if cell != ""] for row in sheet.rows]
    matches = [len(name_keys.intersection(name_key(cell.lstrip(TAGS)) for cell in row)) for row in rows]
    # Notes count for little: they are text, and mostly one cell to a row.
    values = sum((1 if value_kind(cell) else 0.1) * (1 if len(row) > 1 else 0.1) for row in rows for cell in row)
    return max(matches, default=0), values * sheet.height / max(len(rows), 1)


def _likeliest(book: _Book, titles: Titles, names: Collection[str], progress: Progress) -> tuple[str, list[str]]:
    """The sheet with most of the expected names, or else most values; and the other sheets that are not empty."""
    if len(titles) == 1:
        return titles[0], []
    best, matches, sizes = titles[0], {}, {}
    for index, title in enumerate(titles):
        progress(index / len(titles))
        matches[title], sizes[title] = _glimpse(book.sheet(title, _SAMPLE_ROWS), set(map(name_key, names)))
        if (matches[title], sizes[title]) > (matches[best], 2 * sizes[best]):  # Of like sizes, the earlier wins.
            best = title
    return best, [title for title in titles if sizes[title] and title != best]


def _grid(name: str, row_blocks: Iterable[list[list[str]]], progress: Progress) -> CellGrid:
    blocks, size = [], 0
    for block in row_blocks:
        progress.check()
        # No cell holds a zero byte, so a row is encoded in one call.
        rows = ["\0".join(row).encode(errors="replace").split(b"\0") if row else [] for row in block]
        lengths = list(map(len, chain.from_iterable(rows)))
        size += sum(lengths)
        require_unpacked_size(name, size)  # A workbook stores a repeated text once.
        require_cell_length(name, max(lengths, default=0))
        blocks.append(CellBlock.of_rows(rows))
    return CellGrid(blocks, is_workbook=True)


def _row_blocks(name: str, sheet: Worksheet, lines: list[bytes], progress: Progress) -> Iterator[list[list[str]]]:
    """Each block is also added to the `lines` of a lone sheet."""
    require_shape(name, sheet.height, sheet.width, MAX_SHEET_CELLS)
    rows, done = _unmerged(sheet), 0
    while block := list(islice(rows, max(_BLOCK_CELLS // (sheet.width + 1), _FEWEST_BLOCK_ROWS))):
        done += len(block)
        progress(min(done / sheet.height, 1))
        yield block
        lines.append(json.dumps(block, separators=(",", ":")).encode())  # Only once it has passed the limits.


def _unmerged(sheet: Worksheet) -> Iterator[list[str]]:
    """A cell merged down several rows holds its value in each of them."""
    merged, tagged = defaultdict(list), _Tags().__getitem__
    for (top, left), (bottom, _) in sheet.merged:
        merged[top].append((left, bottom))
    carried: dict[int, tuple[int, str]] = {}  # By column: down to which row, and the value.
    for index, row in enumerate(sheet.rows):
        cells = list(map(tagged, row))
        for left, (bottom, text) in carried.items():
            if index <= bottom and text:
                cells += [""] * (left + 1 - len(cells))
                cells[left] = cells[left] or text
        if index in merged:
            carried |= {left: (bottom, cells[left]) for left, bottom in merged[index] if left < len(cells)}
        yield cells
