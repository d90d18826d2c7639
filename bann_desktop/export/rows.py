"""Columns of cells to a CSV file or a plain workbook, with no text that a spreadsheet would run."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from bann_desktop.export.book import (
    RowBlock,
    cells_of,
    check_fits,
    look_for,
    measured,
    new_book,
    row_blocks,
    write_listing,
)
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import Numerals
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import replacing
from bann_desktop.support.progress import Progress

# A spreadsheet runs a cell that starts with one of these signs, unless the rest is only a number, with any currency
# or percent sign, or only dashes.
_RUNNABLE = r"(?:[=@]|[-+](?!(?:[-\s]*+|[\d\s.,'’%$€£¥₹]++(?:[eE][-+]?\d+)?)\Z))"
# Lines that are each a negative number or plain words and digits: a quick test of a whole column.
_HARMLESS_LINES = re.compile(r"(?:(?:-[0-9.,]*+|[0-9A-Za-z., ]*+)\n)*+")
# No leading zeros, thousands marks or units, and no more digits than a spreadsheet keeps.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?")
_MOST_DIGITS = 15


@dataclass(frozen=True)
class CsvMarks:
    separator: str = ","
    decimal: str = "."


STANDARD_MARKS = CsvMarks()


def check_table_fits(path: Path, rows: int, columns: int) -> None:
    """Refuse a kind of file that cannot hold so many rows and columns, or any."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f'"{path.name}" must end in .csv or .xlsx.')
    if has_workbook_suffix(path):
        check_fits(rows, columns)


def has_workbook_suffix(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def write_rows(
    names: Sequence[str],
    columns: Sequence[Iterable[object]],
    rows: int,
    path: Path,
    progress: Progress,
    marks: CsvMarks = STANDARD_MARKS,
    numerals: Mapping[str, Numerals] = {},
) -> None:
    """`numerals` say how a workbook shows some of the columns."""
    check_table_fits(path, rows, len(names))
    if has_workbook_suffix(path):
        looks = [look_for(numerals[name]) if name in numerals else {} for name in names]
        with new_book(path) as book:
            write_listing(book, book.sheet("Predictions"), 0, [*map(measured, names, columns, looks)], rows, progress)
    else:
        _write_csv(names, row_blocks(columns, rows, progress), path, marks)


def _write_csv(names: Sequence[str], rows: Iterator[RowBlock], path: Path, marks: CsvMarks) -> None:
    # Excel takes a file for UTF-8 only if it starts with the byte-order mark.
    with replacing(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file), delimiter=marks.separator)
        header: RowBlock = [[name] for name in names]
        for block in chain([header], rows):
            writer.writerows(zip(*(_fields(cells, marks) for cells in block), strict=True))


def _fields(cells: Sequence[object], marks: CsvMarks) -> Sequence[str]:
    """Most columns need no care at all, and most of the others repeat a few texts."""
    texts = [cell if isinstance(cell, str) else _text(cell, marks.decimal) for cell in cells]
    if _HARMLESS_LINES.fullmatch("\n".join(texts) + "\n"):
        return texts
    fields = {text: guarded(text, marks.separator) for text in set(texts)}
    return [fields[text] for text in texts]


def guarded(text: str, separator: str) -> str:
    """With an apostrophe wherever a spreadsheet would start running a formula.

    One that expects another separator disregards the quotes, so a cell may also begin inside the text.
    """
    return _formula_starts(separator).sub("'", text)


@cache
def _formula_starts(separator: str) -> re.Pattern[str]:
    breaks = ",;\t\r\n".replace(separator, "")
    return re.compile(rf'(?:\A|(?<=[{breaks}]))(?=[\s"]*+{_RUNNABLE})')


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        text = repr(cell)  # Much quicker than `exact_text`, which only a number with an exponent needs.
        return (exact_text(cell) if "e" in text else text.removesuffix(".0")).replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)


def with_numbers(typed: Iterable[object], column: Column) -> Iterable[object]:
    """The cells as typed, except that text which is plainly the number it was read as becomes that number."""
    return map(_number_if_plain, typed, cells_of(column)) if column.kind is Kind.NUMBER else typed


def _number_if_plain(cell: object, number: object) -> object:
    if not isinstance(cell, str) or not _PLAIN_NUMBER.fullmatch(cell):
        return cell
    short = len(cell) <= _MOST_DIGITS or sum(map(str.isdigit, cell.lstrip("-0.,"))) <= _MOST_DIGITS
    digits = cell.replace(",", ".")
    # Programs write 3.1 as 3.0999999046325684. Unlike a long ID, that loses nothing as a number.
    return number if (short and float(digits) == number) or ("." in digits and digits == repr(number)) else cell
