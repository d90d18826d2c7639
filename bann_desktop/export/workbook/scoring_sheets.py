"""The two sheets that score: `Predictions`, with a row for each case, and `Calculator`, for one case."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from bann_desktop.export.book import (
    CLOCK,
    HEADER,
    MOST_COLUMNS,
    ROW,
    ROWS_MEASURED,
    Book,
    Look,
    Sheet,
    SheetColumn,
    cells_of,
    day_number,
    width_for,
)
from bann_desktop.export.workbook import looks
from bann_desktop.export.workbook.looks import Page, Place, SheetStep, Slot, StepRole, height_for, width_for_names
from bann_desktop.export.workbook.result_sheet import ANSWER_HEADER
from bann_desktop.export.workbook.tidying import FIRST_SOUND_SECOND, Tidied, date_look
from bann_desktop.model.dates import DAY, date_text
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_NARROWEST_DATE = 13
_COLUMNS_IN_VIEW = 7  # So many of the data's columns show to the left of the predictions.
_NARROWEST_STEP, _WORDY_WIDTH = 16, 23  # The second is for a column whose heading is a phrase.
_TALLEST_HEADER = 95

_HEADERS: dict[StepRole, Look] = {
    StepRole.ANSWER: ANSWER_HEADER,
    StepRole.CHECK: ANSWER_HEADER,
    StepRole.RULE: {**HEADER, "bg_color": "#D5E8DD", "font_color": "#1B3D2D"},
    StepRole.WORKING: {**HEADER, "bg_color": "#E3E6EB", "font_color": "#404040"},
}
_BODIES: dict[StepRole, Look] = {
    StepRole.ANSWER: looks.SHADED,
    StepRole.CHECK: looks.SHADED,
    StepRole.RULE: looks.SHADED,
    StepRole.WORKING: {**looks.MUTED, "bg_color": "#F5F6F8"},
}
# The calculator's sections: a heading, and the roles under it.
_SECTIONS = (
    ("The answer", (StepRole.ANSWER, StepRole.CHECK)),
    ("What each rule gives", (StepRole.RULE,)),
    ("The inputs, tidied (click the + in the margin to see them)", (StepRole.WORKING,)),
)
_FLUSH_RIGHT: Look = {"align": "right", "indent": 0}


def write_predictions(
    book: Book, sheet: Sheet, sources: Table, tidied: Tidied, progress: Progress
) -> Mapping[Slot, Place]:
    """The rows of `sources`, and then the steps. Returns where everything is."""
    steps = tidied.steps.in_order()
    if len(sources.names) + len(steps) > MOST_COLUMNS:
        raise UserError(f"A workbook holds at most {MOST_COLUMNS:,} columns. Use data with fewer columns.")
    positions = {slot: sources.names.index(name) for name, slot in tidied.steps.inputs.items()}
    positions |= {step.slot: position for position, step in enumerate(steps, len(sources.names))}
    letters = {slot: xl_col_to_name(position) for slot, position in positions.items()}
    places = {slot: Place(f"{one}{ROW}", f"{one}:{one}", f"{one}$1:{one}{ROW}") for slot, one in letters.items()}
    columns = [_data_column(column, tidied) for column in sources]
    columns += [_step_column(step, step.placed(places), tidied.table, sources.names) for step in steps]
    sheet.set_row(0, min(max(height_for(column.heading, column.width) for column in columns) + 4, _TALLEST_HEADER))
    book.put_table(sheet, 0, columns, sources.rows, progress)
    # The workings would take many more pages.
    sheet.print_area(0, 0, sources.rows, len(sources.names) + sum(step.role is StepRole.ANSWER for step in steps) - 1)
    sheet.fit_to_pages(1, 0)
    # A wide table opens scrolled to its predictions, with its first column kept in view.
    scrolled_past = len(sources.names) - _COLUMNS_IN_VIEW
    if scrolled_past > 0:
        sheet.freeze_panes(1, 1, top_row=1, left_col=scrolled_past + 1)
    else:
        sheet.freeze_panes(1, 0)
    return places


def write_calculator(book: Book, sheet: Sheet, tidied: Tidied, lists: Mapping[str, str], style: NumberStyle) -> None:
    """It starts with the first row's values, so that the two sheets can be checked against each other."""
    sentences = ["Type or choose a value in each yellow cell. An empty cell counts as a blank."]
    title = f"{tidied.model.formula.outcome.said(style).whole_title}, for one case"
    page = Page(book, sheet, (62, width_for_names(tidied.model.formula, 26)), title, sentences)
    case = tidied.table.take(np.arange(min(tidied.table.rows, 1)))
    steps, places = tidied.steps, {}
    page.head([("The case", looks.LEFT), ("", looks.RIGHT)])
    for name, slot in steps.inputs.items():
        page.next_line(looks.RULED_ABOVE)
        page.put_words(0, style.headed(name))
        cells, look = _input_cells(case[name], tidied)
        page.put(1, next(iter(cells), None), look, looks.EDITABLE, _FLUSH_RIGHT)
        places[slot] = Place(xl_rowcol_to_cell(page.row, 1))
        if name in lists:
            choices = {"validate": "list", "source": f"={lists[name]}", "error_type": "warning"}
            sheet.data_validation(page.row, 1, page.row, 1, choices)

    sections = {heading: [step for step in steps.in_order() if step.role in roles] for heading, roles in _SECTIONS}
    sections = {heading: chosen for heading, chosen in sections.items() if chosen}
    # A formula may refer to a step further down, so every step has its place before any is written.
    row = page.row
    for chosen in sections.values():
        first = row + 3  # After an empty line and a heading.
        places |= {step.slot: Place(xl_rowcol_to_cell(row, 1)) for row, step in enumerate(chosen, first)}
        row = first + len(chosen) - 1
    for heading, chosen in sections.items():
        header = _HEADERS[chosen[0].role]
        page.head([(heading, {**header, **looks.LEFT}), ("", header)])
        for step in chosen:
            page.next_line({**looks.RULED_ABOVE, **_BODIES[step.role]})
            page.put_words(0, step.label, {"bold": step.look.get("bold", False)})
            result = next(iter(step.results(case)), "")
            page.put_formula(1, step.placed(places), result, step.look, _FLUSH_RIGHT)
            if step.role is StepRole.WORKING:
                sheet.set_row(page.row, None, None, {"level": 1, "hidden": True})


def _data_column(column: Column, tidied: Tidied) -> SheetColumn:
    width = width_for([column.name, *islice(cells_of(column), ROWS_MEASURED)], widest=40)
    cells, look = _input_cells(column, tidied)
    if column.kind is Kind.DATE:
        width = max(width, _NARROWEST_DATE)
    return SheetColumn(column.name, cells, width, look)


def _input_cells(column: Column, tidied: Tidied) -> tuple[Iterable[object], Look]:
    if column.kind is Kind.CATEGORY:
        return cells_of(column), {**looks.TEXT, **looks.LEFT}
    if column.kind is Kind.DATE:
        return map(_date_cell, column.values), {**date_look(column), **looks.RIGHT}
    if tidied.is_clock(column.name):
        return cells_of(Column.of_numbers(column.name, column.values / DAY)), {**CLOCK, **looks.RIGHT}
    return cells_of(column), looks.RIGHT


def _date_cell(seconds: float) -> float | str | None:
    """Spreadsheets disagree about the days before March 1900, so those are written out."""
    if np.isnan(seconds):
        return None
    return date_text(seconds) if seconds < FIRST_SOUND_SECOND else float(day_number(seconds))


def _step_column(step: SheetStep, formula: str, table: Table, taken: Collection[str]) -> SheetColumn:
    width = width_for([*islice(step.results(table), ROWS_MEASURED)], widest=40)
    width = max(width, _NARROWEST_STEP if len(step.heading) < _NARROWEST_STEP else _WORDY_WIDTH)
    look = {**looks.RIGHT, **_BODIES[step.role], **step.look}
    return SheetColumn(unused_name(step.heading, taken), step.results(table), width, look, _HEADERS[step.role], formula)
