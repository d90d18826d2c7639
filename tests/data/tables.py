"""Reading text and workbooks that a test has just made."""

from io import BytesIO

import openpyxl

from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.data.reader import read_cells, read_table
from bann_desktop.model.dates import date_text
from bann_desktop.model.table import Kind


def read(content, known=None, **settings):
    content = content.encode() if isinstance(content, str) else content
    return read_table(Source("table.csv", content), ReadSettings(**settings), known=known)


def cells(column):
    values = [column.cell(row) for row in range(len(column))]
    return [date_text(value) if column.kind is Kind.DATE and value is not None else value for value in values]


def contents(loaded):
    return {column.name: cells(column) for column in loaded.table}


def as_typed(loaded):
    return [list(column) for column in read_cells(loaded).columns]


def said(loaded):
    return " ".join(loaded.notices)


def read_column(texts):
    """A file whose column `Value` holds the texts, without quotes."""
    return read("Item;Value\n" + "".join(f"item;{text}\n" for text in texts))


def column_of(texts, separator=";", name="Value", **options):
    rows = "".join(f'item{separator}"{text}"\n' for text in texts)
    loaded = read(f"Item{separator}{name}\n{rows}", **options)
    return cells(loaded.table[name]), said(loaded)


def workbook(sheets, prepare=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if prepare:
        prepare(book)
    saved = BytesIO()
    book.save(saved)
    return saved.getvalue()
