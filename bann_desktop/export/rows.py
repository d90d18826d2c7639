"""Columns of cells to a CSV file or a workbook, a block of rows at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from bann_desktop.export.sheets import HEADER, check_fits, new_book, width_for
from bann_desktop.model.decimals import exact_text
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import replacing
from bann_desktop.support.progress import Progress

Block = list[list[object]]  # Some rows, by column.

_BLOCK_CELLS = 20_000
# A spreadsheet runs a cell that starts with one of these signs, unless the rest is only a number, with any currency
# or percent sign, or only dashes.
_RUNS = re.compile(r"\s*(?:[=@]|[-+](?!(?:[-\s]*|[\d\s.,'’%$€£¥₹]+(?:[eE][-+]?\d+)?)\Z))")
_SPLITS = re.compile(r'[",;\t\r\n]')
_PLAIN_FIELDS = re.compile(r"(?:(?:-[0-9.]*+|[0-9A-Za-z.]*+),)*+")


def check_destination(path: Path, rows: int, columns: int) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f'"{path.name}" must end in .csv or .xlsx.')
    if is_workbook(path):
        check_fits(rows, columns)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def write_rows(
    names: Sequence[str],
    columns: Sequence[Iterable[object]],
    rows: int,
    path: Path,
    progress: Progress,
) -> None:
    check_destination(path, rows, len(names))
    write = _write_workbook if is_workbook(path) else _write_csv
    write(names, blocks(columns, rows, progress), path)


def blocks(columns: Sequence[Iterable[object]], rows: int, progress: Progress) -> Iterator[Block]:
    cells, size = [iter(column) for column in columns], max(_BLOCK_CELLS // len(columns), 1)
    for start in range(0, rows, size):
        progress.check()
        yield [list(islice(column, size)) for column in cells]
        progress(min(start + size, rows) / rows)


def _write_csv(names: Sequence[str], rows: Iterator[Block], path: Path) -> None:
    # Excel takes a file for UTF-8 only if it starts with the byte-order mark.
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        header: Block = [[name] for name in names]
        for block in chain([header], rows):
            file.write("\r\n".join(map(",".join, zip(*map(_fields, block), strict=True))) + "\r\n")


def _fields(cells: Sequence[object]) -> Sequence[str]:
    """Most columns need no care at all, and most of the others repeat a few texts."""
    texts = [cell if isinstance(cell, str) else _text(cell) for cell in cells]
    together = ",".join(texts) + ","
    if together.count(",") == len(texts) and _PLAIN_FIELDS.fullmatch(together):
        return texts
    fields = {text: _field(text) for text in set(texts)}
    return [fields[text] for text in texts]


def _field(text: str) -> str:
    """With an apostrophe first if a spreadsheet would run it, and in quotes if any spreadsheet would split it."""
    guarded = "'" + text if _RUNS.match(text) else text
    return '"' + guarded.replace('"', '""') + '"' if _SPLITS.search(guarded) else guarded


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell)
        return exact_text(cell) if "e" in text else text.removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else str(cell)


def _write_workbook(names: Sequence[str], rows: Iterator[Block], path: Path) -> None:
    with new_book(path) as book:
        sheet, row = book.sheet("Predictions"), 0
        first: Block = next(rows, [[] for _ in names])
        for column, (name, cells) in enumerate(zip(names, first, strict=True)):
            sheet.set_column(column, column, width_for([name + "  ", *cells]))  # With room for the filter's button.
        book.put_row(sheet, 0, names, book.format(HEADER))
        for block in chain([first], rows):
            for cells_of_row in zip(*block, strict=True):
                row += 1
                book.put_row(sheet, row, cells_of_row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, row, len(names) - 1)
