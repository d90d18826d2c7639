"""A workbook that scores rows by itself: a `Predictions` sheet of live formulas over a `Rules` sheet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from bann_desktop.export.cell_formulas import ROW, CellFormulas
from bann_desktop.export.rows import blocks
from bann_desktop.export.rules_sheet import RulesSheet, number_look
from bann_desktop.export.sheets import (
    DATE,
    DATE_AND_TIME,
    FIRST_SOUND_DAY,
    HEADER,
    MOST_COLUMNS,
    MOST_ROWS,
    Book,
    Look,
    Sheet,
    day_number,
    new_book,
    width_for,
)
from bann_desktop.export.typed import cells_of
from bann_desktop.model.dates import DAY, to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.words import rule_words
from bann_desktop.model.names import unused_name
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

MOST_FORMULAS = 2_000_000  # Past this, a workbook is too slow to open and recalculate.
_LONGEST_FORMULA = 8_000  # Excel takes 8,192 characters, and row numbers need room.
_LONGEST_HINT = 255
_ROWS_MEASURED = 200

_ADDED_HEADER: Look = {**HEADER, "bg_color": "#2E6B4F"}
_SHADED: Look = {"bg_color": "#EEF6F1"}


@dataclass(frozen=True)
class _SheetColumn:
    name: str
    cells: Iterable[object] = field(repr=False)  # For a formula, its results, for viewers that do not calculate.
    width: int
    look: Look
    formula: str = ""
    hint: str = ""


def most_rows(formula: Formula) -> int:
    return min(MOST_FORMULAS // (len(formula.active_rules) + 2), MOST_ROWS)


def blank_row(model: ScoringModel) -> Table:
    """One empty row of the columns that the formula needs, for a colleague to fill in."""
    kinds = {
        name: model.columns[name].kind if name in model.columns else Kind.CATEGORY for name in model.formula.columns
    }
    columns = (
        Column.of_texts(name, [None]) if kind is Kind.CATEGORY else Column(name, kind, np.array([np.nan]))
        for name, kind in kinds.items()
    )
    return Table(tuple(columns), 1)


def write_workbook(
    model: ScoringModel,
    table: Table,
    path: Path,
    *,
    progress: Progress = SILENT,
) -> None:
    if table.rows > (limit := most_rows(model.formula)):
        raise UserError(
            f"A live workbook of this formula holds at most {limit:,} rows, and these data have {table.rows:,}. "
            "Use fewer rows, or score them all with Predict or with SQL."
        )
    with new_book(path) as book:
        sheet = book.sheet("Predictions")
        rules = RulesSheet(book, model, {name: _spellings(model, table[name]) for name in model.formula.columns})
        columns = [*map(_data_column, table), *_live_columns(model, table, rules)]
        if len(columns) > MOST_COLUMNS:
            raise UserError(f"A workbook holds at most {MOST_COLUMNS:,} columns. Use data with fewer columns.")
        _write_header(book, sheet, columns)
        formats = [book.format(column.look) for column in columns]
        cells = blocks([column.cells for column in columns], table.rows, progress)
        for row, values in enumerate(chain.from_iterable(zip(*block, strict=True) for block in cells), 1):
            for index, (column, value) in enumerate(zip(columns, values, strict=True)):
                if column.formula:
                    sheet.write_formula(row, index, column.formula.replace(ROW, str(row + 1)), formats[index], value)
                elif value is not None:
                    book.put(sheet, row, index, value)


def _write_header(book: Book, sheet: Sheet, columns: list[_SheetColumn]) -> None:
    sheet.set_row(0, 24)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.repeat_rows(0)
    for index, column in enumerate(columns):
        # A data column's format covers its empty cells too, so that a code typed there keeps its leading zeros.
        sheet.set_column(index, index, column.width, None if column.formula else book.format(column.look))
        side = {"align": column.look["align"], "indent": column.look.get("indent", 0)}
        book.put(sheet, 0, index, column.name, book.format(_ADDED_HEADER if column.formula else HEADER, side))
        if column.hint:
            sheet.data_validation(0, index, 0, index, {"validate": "any", "input_message": column.hint})


def _data_column(column: Column) -> _SheetColumn:
    width = width_for([column.name, *islice(cells_of(column), _ROWS_MEASURED)], widest=40)
    if column.kind is Kind.CATEGORY:
        return _SheetColumn(column.name, cells_of(column), width, {"num_format": "@", "align": "left", "indent": 1})
    if column.kind is Kind.NUMBER:
        return _SheetColumn(column.name, cells_of(column), width, {"align": "right"})
    look = DATE_AND_TIME if np.any(column.values % DAY > 0) else DATE
    days = Column.of_numbers(column.name, day_number(column.values))
    return _SheetColumn(column.name, cells_of(days), max(width, 13), {**look, "align": "right"})


def _live_columns(model: ScoringModel, table: Table, rules: RulesSheet) -> Iterator[_SheetColumn]:
    formula, places = model.formula, model.formula.places
    letters = {name: xl_col_to_name(index) for index, name in enumerate(table.names)}
    writer = CellFormulas(table, letters, frozenset(name for name in formula.columns if _is_early(model, table[name])))
    look = {**_SHADED, **number_look(places), "align": "right"}
    width = max(len(f"{abs(formula.start) + sum(abs(r.amount) for r in formula.rules):,.{places}f}") + 3, 10)

    first = len(table.names) + 1
    amounts = f"{xl_col_to_name(first)}{ROW}:{xl_col_to_name(first + len(rules.rules) - 1)}{ROW}"
    total = f"{rules.start}+SUM({amounts})" if rules.rules else rules.start
    if places <= formula.sound_places:  # Not to `places`: an amount may be edited to have more.
        total = f"ROUND({total},{formula.sound_places})"
    predictions = cells_of(Column.of_numbers("", formula.predict(table)))
    yield _SheetColumn(unused_name("prediction", table.names), predictions, width + 3, {**look, "bold": True}, total)

    look = {**look, "num_format": number_look(places, signed=True)["num_format"].removesuffix("0") + '"·"'}
    for (number, rule), cells in zip(formula.numbered_rules, rules.rules, strict=True):
        results = cells_of(Column.of_numbers("", rule.amount * rule.holds(table) + 0.0))
        name, hint = unused_name(f"rule {number}", table.names), rule_words(rule)[: _LONGEST_HINT // 2]
        yield _SheetColumn(name, results, width, look, writer.amount(rule.condition, cells), hint)

    measured = [name for name in formula.columns if table[name].kind is not Kind.CATEGORY]
    if measured and len(check := writer.text_check(measured)) <= _LONGEST_FORMULA:
        look = {**_SHADED, "font_color": "#9C0006", "align": "left", "indent": 1}
        yield _SheetColumn(unused_name("check", table.names), repeat("", table.rows), 48, look, check)


def _spellings(model: ScoringModel, column: Column) -> list[str]:
    seen = model.columns.get(column.name)
    return [*column.levels, *column.spellings, *((*seen.levels, *seen.spellings) if seen else ())]


def _is_early(model: ScoringModel, column: Column) -> bool:
    if column.kind is not Kind.DATE:
        return False
    seen, first = model.columns.get(column.name), to_seconds(FIRST_SOUND_DAY)
    return bool(np.any(column.values < first)) or (seen is not None and (seen.low or 0) < first)
