"""A workbook, streamed a block of rows at a time.

It is written whole or not at all, and its text is never taken for a formula or a link.
"""

import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from html import escape
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from bann_desktop.model.dates import DAY, to_datetime, to_seconds
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import Numerals
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import replacing
from bann_desktop.support.progress import Progress

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_575, 16_384, 32_767  # Excel's limits; the header takes a row.
FIRST_SOUND_DAY = datetime(1900, 3, 1)  # Excel has no dates before 1900, and gives that year a 29 February.
_DAY_ZERO = to_seconds(datetime(1899, 12, 30))

_Days = TypeVar("_Days", float, Floats)
Sheet = Any  # XlsxWriter has no type annotations.
Look = dict[str, Any]  # A cell's format, in XlsxWriter's terms.

INK, RULED = "#1F3864", "#D0D7E2"
HEADER: Look = {"bold": True, "font_color": "white", "bg_color": INK, "valign": "vcenter", "text_wrap": True}
# Day 61 is the first sound one.
DATE: Look = {"num_format": '[>=61]yyyy-mm-dd;"before March 1900"'}
DATE_AND_TIME: Look = {"num_format": '[>=61]yyyy-mm-dd hh:mm:ss;"before March 1900"'}

CLOCK: Look = {"num_format": "[h]:mm:ss"}
ROW = "{row}"  # In a column's formula, it stands for the row's number.

_DIVIDED: Look = {"right": 1, "right_color": "white"}
RowBlock = list[list[object]]  # Some rows, by column.

_BLOCK_CELLS = 50_000  # So many cells are written at a time.
_BLOCK = 4096  # So many of a column's cells become Python objects at a time.
_COMPRESSION = 2  # The usual level takes three times as long, to save a fifth of the size.
ROWS_MEASURED = 200  # A column is made wide enough for so many of its first cells.


@dataclass(frozen=True)
class SheetColumn:
    heading: str
    cells: Iterable[object] = field(repr=False)  # With a formula, its results.
    width: float
    look: Look = field(default_factory=dict)
    header: Look = field(default_factory=HEADER.copy)
    formula: str = ""


def number_look(places: int, *, signed: bool = False, zero: str = "", unit: str = "", end: str = "") -> Look:
    places = 2 if unit and places in (1, 3) else places  # Money has cents.
    digits = "".join(f"\\{mark}" for mark in unit) + "#,##0" + ("." + "0" * min(places, 15) if places else "") + end
    if not signed:
        return {"num_format": digits}
    least = exact_text(float(f"5e-{min(places, 15) + (3 if end == '%' else 1)}"))  # Less than this shows as nothing.
    return {
        "num_format": f"+{digits};-{digits};{zero}" if zero else f"[>={least}]+{digits};[<=-{least}]-{digits};0{end}"
    }


def look_for(numerals: Numerals) -> Look:
    if numerals.is_share:
        return number_look(numerals.places, signed=numerals.is_signed, end="%")
    return number_look(numerals.places, signed=numerals.is_signed, unit=numerals.style.unit)


def _look_of_moment(cell: object) -> Look | None:
    if isinstance(cell, date) and cell.toordinal() >= FIRST_SOUND_DAY.toordinal():
        return DATE_AND_TIME if isinstance(cell, datetime) else DATE
    return CLOCK if isinstance(cell, time | timedelta) else None


def _fitting(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise UserError(f"A cell has more than the {LONGEST_TEXT:,} characters that Excel allows. Shorten it.")
    return text


class _Worksheet(Worksheet):  # type: ignore[misc]
    """Does what XlsxWriter's `constant_memory` does, without its named scratch files, which a kill leaves behind."""

    def stream(self, scratch: IO[str], archive: ZipFile) -> None:
        """Rows wait in `scratch` as they are written, and go into `archive` when the workbook is closed."""
        self.constant_memory = True
        self.fh = self._scratch = scratch
        self._archive = archive

    def put_columns(
        self, first: int, columns: Sequence[SheetColumn], rows: int, book: "Book", progress: Progress
    ) -> None:
        """The last rows of the sheet, as XML. XlsxWriter's own way, a cell at a time, takes ten times as long."""
        self._write_single_row(first + rows)
        for corner in ((first, 0), (first + rows - 1, len(columns) - 1)) if rows else ():
            self._check_dimensions(*corner, ignore_col=True)
            self._check_dimensions(*corner, ignore_row=True)
        start = first + 1
        for block in row_blocks([column.cells for column in columns], rows, progress):
            numbers = [*map(str, range(start, start + len(block[0])))]
            written = [[f'<row r="{number}">' for number in numbers]]
            for at, (column, cells) in enumerate(zip(columns, block, strict=True)):
                letter, ends = xl_col_to_name(at), self._cell_ends(cells, column, at, book)
                if column.formula and start == first + 1:  # The later rows share the first one's formula.
                    formula = escape(column.formula.replace(ROW, numbers[0]))
                    whole = f' ref="{letter}{start}:{letter}{first + rows}">{formula}</f>'
                    ends[0] = ends[0].replace("/>", whole, 1)
                written.append([end and f'<c r="{letter}{row}"{end}' for row, end in zip(numbers, ends, strict=True)])
            self.fh.write("</row>".join(map("".join, zip(*written, strict=True))) + "</row>")
            start += len(numbers)

    def _cell_ends(self, cells: Sequence[object], column: SheetColumn, at: int, book: "Book") -> list[str]:
        """Each cell's XML from after its address; nothing for an empty one."""
        formula = f'<f t="shared" si="{at}"/>' if column.formula else ""
        style = f' s="{book.format(column.look)._get_xf_index()}"'
        number = f"{style}>{formula}<v>"

        @lru_cache(maxsize=None, typed=True)
        def other(cell: object) -> str:
            if cell is None or cell == "":
                if formula:
                    return f'{style} t="str">{formula}<v></v></c>'
                return f"{style}/>" if "bg_color" in column.look else ""
            if isinstance(cell, bool):
                return f'{style} t="b"><v>{cell:d}</v></c>'
            if isinstance(cell, int | float) and math.isfinite(cell):
                return f"{number}{float(cell)!r}</v></c>"
            if look := _look_of_moment(cell):
                dated = book.format(column.look, look)._get_xf_index()
                return f' s="{dated}"><v>{self._convert_date_time(cell)}</v></c>'
            text = escape(self._escape_control_characters(_fitting(str(cell))))
            if formula:
                return f'{style} t="str">{formula}<v>{text}</v></c>'
            return f'{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'

        return [
            f"{number}{cell:.16G}</v></c>" if type(cell) is float and cell - cell == 0 else other(cell)
            for cell in cells
        ]

    def _set_xml_writer(self, _unused: object) -> None:
        name, is_huge = f"xl/worksheets/sheet{self.index + 1}.xml", self._scratch.tell() > ZIP64_LIMIT // 2
        part = self._archive.open(name, "w", force_zip64=is_huge)
        self.fh, self.internal_fh = TextIOWrapper(part, "utf-8", newline=""), True

    def _write_optimized_sheet_data(self) -> None:
        self._xml_start_tag("sheetData")
        self._scratch.seek(0)
        shutil.copyfileobj(self._scratch, self.fh)
        self._xml_end_tag("sheetData")

    def _xml_formula_element(self, formula: str, result: object, attributes: list[tuple[str, object]]) -> None:
        """XlsxWriter saves an empty text as no result at all, and does not escape a result's control characters."""
        if result == "":
            attributes = [*attributes, ("t", "str")]
        super()._xml_formula_element(formula, self._escape_control_characters(result), attributes)


class Book:
    """Each sheet must be written from the top down."""

    def __init__(self, workbook: Workbook, archive: ZipFile, opened: ExitStack) -> None:
        self._workbook, self._archive, self._opened = workbook, archive, opened
        self._formats: dict[frozenset[tuple[str, Any]], Any] = {}

    def sheet(self, name: str) -> Sheet:
        sheet = self._workbook.add_worksheet(name, _Worksheet)
        scratch = self._opened.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline=""))  # noqa: SIM115
        sheet.stream(scratch, self._archive)
        self._opened.callback(lambda: sheet.fh.close())  # After a failure, the archive cannot close with a part open.
        return sheet

    def chart(self, kind: str, subtype: str | None = None) -> Any:
        return self._workbook.add_chart({"type": kind, "subtype": subtype})

    def format(self, *looks: Look) -> Any:
        merged = {key: value for look in looks for key, value in look.items()}
        if (key := frozenset(merged.items())) not in self._formats:
            self._formats[key] = self._workbook.add_format(merged)
        return self._formats[key]

    def put(self, sheet: Sheet, row: int, column: int, cell: object, cell_format: Any = None) -> None:
        if cell is None or cell == "":
            sheet.write_blank(row, column, None, cell_format)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell, cell_format)
        elif isinstance(cell, int | float) and math.isfinite(cell):
            sheet.write_number(row, column, cell, cell_format)
        else:
            sheet.write_string(row, column, _fitting(str(cell)), cell_format)

    def put_row(self, sheet: Sheet, row: int, cells: Sequence[object]) -> None:
        for column, cell in enumerate(cells):
            self.put(sheet, row, column, cell)

    def put_table(self, sheet: Sheet, top: int, columns: Sequence[SheetColumn], rows: int, progress: Progress) -> None:
        """The headings in row `top`, and all the rows below. Nothing can be written after it."""
        for at, column in enumerate(columns):
            # A column's format covers its empty cells too, for the rows that will be typed there.
            sheet.set_column(at, at, column.width, None if column.formula or top else self.format(column.look))
            side: Look = {key: column.look[key] for key in ("align", "indent") if key in column.look}
            self.put(sheet, top, at, column.heading, self.format(column.header, side, _DIVIDED))
        sheet.set_landscape()
        sheet.repeat_rows(top)
        sheet.put_columns(top + 1, columns, rows, self, progress)


@contextmanager
def new_book(path: Path) -> Iterator[Book]:
    with replacing(path) as file:
        packed = BytesIO()  # On a full disk, `zipfile` could not close its archive, and would try again at exit.
        with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as archive, ExitStack() as opened:
            small_parts = BytesIO()  # All but the sheets, which are empty in here.
            workbook = Workbook(small_parts, {"in_memory": True, "remove_timezone": True})
            yield Book(workbook, archive, opened)
            for sheet in workbook.worksheets():
                sheet.fh.flush()  # XlsxWriter would not clear up after a failure of its own.
            workbook.close()
            with ZipFile(small_parts) as parts:
                for part in parts.infolist():
                    if part.file_size:
                        archive.writestr(part, parts.read(part))
        file.write(packed.getbuffer())


def check_fits(rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > limit:
            raise UserError(f"A workbook holds at most {limit:,} {noun}, and this has {count:,}. Save it as CSV.")


def day_number(seconds: _Days) -> _Days:
    """A date as a spreadsheet holds it."""
    return (seconds - _DAY_ZERO) / DAY


def width_for(cells: Sequence[object], widest: int = 60) -> int:
    """A column's width, in characters. A spreadsheet rounds a long number to fit, so that needs little room."""
    lengths = [min(len(str(cell)), 12) if isinstance(cell, float) else len(str(cell)) for cell in cells]
    return min(max([8, *lengths]) + 3, widest)


def row_blocks(columns: Sequence[Iterable[object]], rows: int, progress: Progress) -> Iterator[RowBlock]:
    cells, size = [iter(column) for column in columns], max(_BLOCK_CELLS // len(columns), 1)
    for start in range(0, rows, size):
        progress.check()
        yield [list(islice(column, size)) for column in cells]
        progress(min(start + size, rows) / rows)


def measured(heading: str, cells: Iterable[object], look: Look, widest: int = 60) -> SheetColumn:
    """As wide as its first cells, and as its heading with the filter's button."""
    first = list(islice(rest := iter(cells), ROWS_MEASURED))
    return SheetColumn(heading, chain(first, rest), width_for([heading + "  ", *first], widest), look)


def write_listing(
    book: Book, sheet: Sheet, top: int, columns: Sequence[SheetColumn], rows: int, progress: Progress
) -> None:
    """A table to filter, whose headings stay in view, and which prints one page wide."""
    book.put_table(sheet, top, columns, rows, progress)
    sheet.freeze_panes(top + 1, 0)
    sheet.autofilter(top, 0, top + rows, len(columns) - 1)
    sheet.fit_to_pages(1, 0)


def cells_of(column: Column) -> Iterator[float | str | date | None]:
    """None for a blank. A block at a time, so that a long table is never all Python objects at once."""
    levels = (*column.levels, None)  # A blank's code is -1.
    for start in range(0, len(column), _BLOCK):
        block = column.data[start : start + _BLOCK].tolist()
        if column.kind is Kind.CATEGORY:
            yield from map(levels.__getitem__, block)
        elif column.kind is Kind.NUMBER:
            yield from [None if math.isnan(value) else value for value in block]
        else:
            yield from [None if math.isnan(value) else _moment(value) for value in block]


def _moment(seconds: float) -> date:
    moment = to_datetime(seconds)
    return moment if seconds % DAY else moment.date()
