"""The sheet on which a workbook opens: the result in a few sentences and a chart, above the scored rows.

The sheet after it has the report's other findings.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from xlsxwriter.utility import xl_range

from bann_desktop.explain.contrasts import HELD_EQUAL
from bann_desktop.explain.figures.actuals import LEAST_LABELLED, Actuals
from bann_desktop.explain.figures.figure import Figure, Pairs
from bann_desktop.explain.figures.waterfalls import Waterfall
from bann_desktop.explain.figures.what_matters import Ranking
from bann_desktop.export.book import (
    HEADER,
    INK,
    RULED,
    Book,
    Look,
    Sheet,
    SheetColumn,
    check_fits,
    look_for,
    write_listing,
)
from bann_desktop.export.workbook.looks import BOLD, LEFT, MUTED, RIGHT, RULED_ABOVE, WRAPPED, Page, height_for
from bann_desktop.model.number_style import Percentages, Written
from bann_desktop.support.progress import Progress

RESULT, FINDINGS, CHARTED = "Result", "Findings", "Chart data"
ANSWER_HEADER: Look = {**HEADER, "bg_color": "#2E6B4F"}
_WORDS_WIDTH = 85  # Letters.
_BAND_HEIGHT = 120  # Points. The band stays in view, so it leaves the rows most of a small screen.
_TALLER = 1.4  # Is a chart that scrolls with its sheet.
_MOST_BARS = 6
_NAME_WIDTH, _FIGURE_WIDTH, _FEWEST_ACROSS = 30, 20, 5
_PRINTED_WIDTH = 155  # Letters. Wider pages are too small to read.


class WordedTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Collection[int]
    note: str


@dataclass(frozen=True)
class Result:
    title: str
    lead: str
    figure: Figure | None
    columns: Sequence[SheetColumn]
    rows: int
    points: Sequence[str] = ()  # What the leading columns are worth.
    tables: Sequence[WordedTable] = ()
    opens_on_findings: bool = False  # The tables are the result, and the rows only stand behind it.
    note: str = ""  # On how to read the rows.


def write_result(book: Book, sheets: Mapping[str, Sheet], result: Result, progress: Progress) -> None:
    sheet, edges = sheets[RESULT], list(accumulate(column.width for column in result.columns))
    spanned = max(sum(edge <= _WORDS_WIDTH for edge in edges), 2)
    page = Page(book, sheet, [], result.title, [])
    words = result.note if result.opens_on_findings else f"{result.lead} {result.note}".strip()
    has_chart_here = result.figure and not result.opens_on_findings
    page.next_line()
    width = edges[min(spanned, len(edges)) - 1]
    sheet.set_row(page.row, max(height_for(words, width), _BAND_HEIGHT if has_chart_here else 0))
    sheet.merge_range(page.row, 0, page.row, spanned - 1, "", book.format(WRAPPED))
    page.put(0, words, WRAPPED, {"valign": "top"})
    top = page.row + 1
    check_fits(top + result.rows, len(result.columns))
    sheet.set_row(top, max(height_for(column.heading, column.width) for column in result.columns))
    columns = [replace(column, header={**column.header, "valign": "top"}) for column in result.columns]
    write_listing(book, sheet, top, columns, result.rows, progress)
    if edges[-1] > _PRINTED_WIDTH:
        answers = (at for at, column in enumerate(result.columns) if column.header == ANSWER_HEADER)
        sheet.print_area(0, 0, top + result.rows, max([sum(edge <= _PRINTED_WIDTH for edge in edges), *answers]))
    chart = result.figure and _chart(book, sheets[CHARTED], result.figure)
    if has_chart_here:
        sheet.insert_chart(1, spanned, chart, {"x_offset": 8, "object_position": 3})
    if FINDINGS in sheets:
        _write_findings(book, sheets[FINDINGS], result, chart if result.opens_on_findings else None)


def _write_findings(book: Book, sheet: Sheet, result: Result, chart: object) -> None:
    across = max([_FEWEST_ACROSS, *(len(table.headings) for table in result.tables)])
    page = Page(book, sheet, [_NAME_WIDTH, *[_FIGURE_WIDTH] * (across - 1)], result.title, [])
    sheet.set_landscape()
    page.say(result.lead if result.opens_on_findings else "", look={})
    if chart:
        page.next_line()
        sheet.set_row(page.row, _TALLER * _BAND_HEIGHT + 35)
        page.put(0, " ")  # A row with no cell is not written, and nor is its height.
        sheet.insert_chart(page.row, 0, chart, {"object_position": 3, "x_scale": 1.3, "y_scale": _TALLER})
    for table in result.tables:
        page.say(table.title, look=BOLD)
        sides = [RIGHT if at in table.numeric else LEFT for at in range(len(table.headings))]
        for place, line in enumerate((table.headings, *table.rows)):
            page.next_line(RULED_ABOVE if place else HEADER)
            for at, (text, side) in enumerate(zip(line, sides, strict=True)):
                if isinstance(text, Written):
                    page.put(at, text.number, look_for(text.numerals), side)
                else:
                    page.put_words(at, text, side)
        page.say(table.note, look=MUTED)
        page.next_line()
    page.say(HELD_EQUAL if result.points else "", look=BOLD)
    page.say(*result.points, look={})
    sheet.ignore_errors({"number_stored_as_text": xl_range(0, 0, page.row, across)})


def charted_series(at: int, rows: int) -> dict[str, object]:
    """One column of the sheet of chart data, with its heading, beside the names in the first."""
    return {"name": [CHARTED, 0, at], "categories": [CHARTED, 1, 0, rows, 0], "values": [CHARTED, 1, at, rows, at]}


def _chart(book: Book, sheet: Sheet, figure: Figure) -> object:
    lines: Sequence[Sequence[object]]
    inks: Sequence[str] = (INK, "#8FB3A0")
    kind, subtype, is_share = "bar", None, False
    match figure:
        case Pairs():
            title, lines, kind, is_share = figure.title, figure.cells, "column", isinstance(figure.numbers, Percentages)
        case Actuals(target=target):
            title, lines, inks, is_share = figure.title, figure.cells, figure.inks, figure.numerals.is_share
            subtype = "percent_stacked" if target.among else None
        case Waterfall(reading=reading):
            title = f"The gap in {reading.target}"
            lines = [("", title), *((move.name, reading.names.per_base(move.size)) for move in figure.moves)]
        case _:
            assert isinstance(figure, Ranking)
            title = figure.measure
            lines = [("", title), *((rank.name, rank.size) for rank in figure.ranks[:_MOST_BARS])]
    for row, cells in enumerate(lines):
        book.put_row(sheet, row, cells)
    chart, series = book.chart(kind, subtype), len(lines[0]) - 1
    for at, ink in enumerate(inks[:series], 1):
        chart.add_series(
            {**charted_series(at, len(lines) - 1), "fill": {"color": ink}, "gap": 50, **_labels(figure, at - 1)}
        )
    small = {"size": 8, "bold": False}
    names = {"num_font": small, "reverse": kind == "bar", "interval_unit": 1, "label_position": "low"}
    values = {
        "num_font": small,
        "num_format": "0%" if is_share else "General",
        "major_gridlines": {"visible": True, "line": {"color": RULED}},
    }
    chart.set_x_axis(values if kind == "bar" else names)
    chart.set_y_axis(names if kind == "bar" else values)
    # A title that began with = would be taken for a reference.
    chart.set_title({"name": f" {title}", "name_font": {"size": 9}})
    chart.set_legend({"none": series == 1, "font": small})
    chart.set_size({"width": 600, "height": 1.5 * _BAND_HEIGHT})
    return chart


def _labels(figure: Figure, series: int) -> dict[str, object]:
    """The figures on the bars, where a chart has room for them."""
    if not isinstance(figure, Actuals):
        return {}
    look, ink = look_for(figure.numerals)["num_format"], "#000000"
    if figure.target.among:
        look, ink = f'[<{LEAST_LABELLED}]"";0%', figure.letter_inks[series]
    return {"data_labels": {"value": True, "num_format": look, "font": {"size": 8, "color": ink}}}
