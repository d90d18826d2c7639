"""The sheet on which a forecast's workbook opens: its totals, which follow the Predictions sheet, and a chart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from bann_desktop.explain.figures.forecasts import ForecastFigure
from bann_desktop.export.book import HEADER, INK, Book, Sheet, number_look
from bann_desktop.export.workbook.answers import PREDICTIONS
from bann_desktop.export.workbook.looks import BOLD, LEFT, MUTED, RIGHT, RULED_ABOVE, SHADED, Page, height_for
from bann_desktop.export.workbook.result_sheet import CHARTED, charted_series
from bann_desktop.model.number_style import places_for
from bann_desktop.model.table import Column

FORECAST = "Forecast"
MOST_PLACES = 50  # With more, the places are only on the Predictions sheet.
_WIDTH, _CHART_ROWS = 15, 14
_MOST_ACROSS = 9  # Columns under the chart. Fewer share their room.


@dataclass(frozen=True)
class ForecastFindings:
    figure: ForecastFigure
    # The period, the forecast, its two ends, the rival, and any places. The last row has totals.
    table: Sequence[Column]
    places: int
    averages: bool
    remarks: str


def write_forecast_sheets(book: Book, sheets: Mapping[str, Sheet], findings: ForecastFindings, letter: str) -> None:
    """`letter` is the column of predictions on their sheet, whose rows run through the places within each period."""
    figure, table, sheet = findings.figure, findings.table, sheets[FORECAST]
    across = min(len(table), _MOST_ACROSS)
    widths = [_WIDTH + 5, *[_WIDTH * (_MOST_ACROSS - 1) / (across - 1)] * (across - 1)]
    page = Page(book, sheet, widths, f"Forecast of {figure.quantity}", [])
    sheet.set_column(across, len(table), _WIDTH)
    sheet.set_landscape()
    page.say(figure.sentence, look=BOLD)
    chart_row = page.row + 1
    for _ in range(_CHART_ROWS):
        page.next_line()
    page.head([(column.name, {**HEADER, **(RIGHT if at else LEFT)}) for at, column in enumerate(table)])
    first, periods = page.row + 1, len(table[0]) - 1
    sheet.set_row(page.row, max(height_for(column.name, _WIDTH) for column in table))
    sheet.autofilter(page.row, 0, page.row + periods, len(table) - 1)
    look = number_look(places_for(table[-1 if table[5:] else 1].values))
    function = "AVERAGE" if findings.averages else "SUM"
    for period in range(periods + 1):
        is_total = period == periods
        page.next_line({**RULED_ABOVE, **({**SHADED, **BOLD} if is_total else {})})
        page.put(0, table[0].cell(period), LEFT)
        top, forecast = 2 + period * findings.places, float(table[1].values[period])
        for at, column in enumerate(table[1:], 1):
            value = float(column.values[period])
            if np.isnan(value):  # The table has no figure for a year before.
                page.put(at, "–", RIGHT, MUTED)
                continue
            if column in table[2:4]:  # Misses partly cancel in a total, so its ends are not the sums of the rows' ends.
                formula = f"{xl_rowcol_to_cell(page.row, 1)}{value - forecast:+.10g}"
            elif is_total:
                formula = f"{function}({xl_rowcol_to_cell(first, at)}:{xl_rowcol_to_cell(page.row - 1, at)})"
            elif column is table[4]:
                page.put(at, value, look, MUTED)
                continue
            else:
                cells = f"{top}:{letter}{top + findings.places - 1}" if at == 1 else top + at - 5
                formula = f"{function}({PREDICTIONS}!{letter}{cells})"
            page.put_formula(at, formula, value, look)
    page.next_line()
    hint = "Change a yellow cell on Rules, and this table follows."
    page.say(f"{figure.caption} {findings.remarks}", hint, look=MUTED)
    sheet.insert_chart(chart_row, 0, _chart(book, sheets[CHARTED], figure, first))


def _chart(book: Book, sheet: Sheet, figure: ForecastFigure, first: int) -> object:
    """`first` is the table's first row on the forecast's own sheet."""
    names, count = ("Actual", "Forecast", "Low", "High"), len(figure.names)
    past = int(np.isnan(figure.predicted).sum())
    book.put_row(sheet, 0, [figure.series.per.capitalize(), *names])
    for row, name in enumerate(figure.names):
        book.put_row(sheet, row + 1, [name, None if np.isnan(figure.actual[row]) else figure.actual[row]])
        for at, values in enumerate((figure.predicted, figure.low, figure.high) if row >= past else (), 1):
            cell = xl_rowcol_to_cell(first + row - past, at)
            sheet.write_formula(row + 1, at + 1, f"{FORECAST}!{cell}", None, values[row])
    chart, bound = book.chart("line"), {"color": "#8FB3A0", "width": 1, "dash_type": "dash"}
    for at, line in enumerate(({"color": INK, "width": 1.5}, {"color": "#2E8B5F", "width": 2.25}, bound, bound), 1):
        chart.add_series({**charted_series(at, count), "line": line})
    chart.set_x_axis({"interval_unit": max(count // 8, 1), "label_position": "low"})
    numbers = "General" if places_for(figure.predicted[past:], 2) else "#,##0"
    chart.set_y_axis({"num_format": numbers, "major_gridlines": {"visible": True, "line": {"color": "#E3E6EB"}}})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 1000, "height": 26 * _CHART_ROWS})
    return chart
