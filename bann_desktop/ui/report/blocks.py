"""What a report is made of, and its HTML, kept to what both a browser and Qt's own typesetter understand.

Every string in a block is plain text.
"""

import base64
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from html import escape
from typing import Any

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.project.report import Cells, Drawing, Exhibit
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.theme import LIGHT

WIDTH = 680  # In CSS pixels: an A4 or a Letter page, less its margins.

_TALLEST_PICTURE = 640
_MOST_ROOMY_COLUMNS = 6
_LONGEST_FIGURE = 18  # Characters. A longer cell, such as a range, may wrap, even in a column of numbers.
_LONG_NAME = re.compile(r"\S{33,}")
# Qt knows the general name only on Linux, so Windows and macOS need theirs spelt out.
_CODE_FONTS = 'Consolas, Menlo, "DejaVu Sans Mono", "Courier New", monospace'

STYLE = f"""
body {{ color: {LIGHT.text}; font-size: 12px; }}
p {{ margin: 0; }}
.h1 {{ font-size: 22px; font-weight: bold; }}
.h2 {{ font-size: 15px; font-weight: bold; color: {LIGHT.accent}; }}
.h3 {{ font-size: 12px; font-weight: bold; }}
.lead {{ font-size: 14px; }}
.point {{ margin-left: 12px; text-indent: -11px; }}
.caution {{ color: {LIGHT.warning}; }}
.small {{ font-size: 10px; color: {LIGHT.muted}; }}
.code {{ font-family: {_CODE_FONTS}; font-size: 10px; white-space: pre-wrap; }}
th, td {{ padding: 2px 5px; vertical-align: top; font-size: 11px; }}
.dense th, .dense td {{ padding: 1px 5px; font-size: 10px; }}
.dense b {{ font-size: 10px; }}
th {{ color: {LIGHT.muted}; font-weight: normal; border-bottom: 1px solid {LIGHT.neutral}; }}
.ruled {{ border-bottom: 1px solid {LIGHT.line}; }}
.figure {{ white-space: nowrap; }}
"""
_BROWSER_STYLE = f"""
body {{ font-family: system-ui, sans-serif; line-height: 1.45; background: white; overflow-wrap: break-word;
  max-width: {WIDTH}px; margin: 28px auto; padding: 0 12px; }}
p, table {{ margin-block: 6px; }}
h1, h2, h3 {{ margin: 18px 0 4px 0; break-after: avoid; }}
img {{ max-width: 100%; height: auto; }}
tr {{ break-inside: avoid; }}
@media screen and (min-width: 950px) {{ body {{ zoom: 1.25; }} }}
"""


class Voice(StrEnum):
    """Each is a class in the report's style sheet."""

    PLAIN = "plain"
    LEAD = "lead"
    POINT = "point"  # An item of a list.
    CAUTION = "caution"
    SMALL = "small"  # It belongs to whatever is above it.
    CODE = "code"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    starts_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    voice: Voice = Voice.PLAIN
    introduces: bool = False  # It belongs to whatever is below it.


@dataclass(frozen=True)
class TableBlock:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Collection[int] = ()  # The columns to align right.
    strong_rows: Collection[int] = ()
    # The rows that each begin a group, which its first cell names. With none, each row stands alone.
    group_starts: Collection[int] = ()

    @classmethod
    def of(cls, cells: Cells) -> "TableBlock":
        starts = [at for at, row in enumerate(cells.rows) if row[0]]
        return cls(cells.headings, cells.rows, cells.numeric, (), starts if len(starts) < len(cells.rows) else ())

    @property
    def is_dense(self) -> bool:
        return len(self.headings) > _MOST_ROOMY_COLUMNS

    def is_strong(self, row: int, column: int) -> bool:
        return row in self.strong_rows or (row in self.group_starts and not column)

    def is_ruled(self, row: int) -> bool:
        return not self.group_starts or row + 1 in self.group_starts or row + 1 == len(self.rows)


Block = Heading | Paragraph | TableBlock | Drawing


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure, which can be worked out in the background, and the chart that will draw it on the window's thread."""

    chart: Callable[[], FigureChart[Any]]
    figure: Figure
    height: int
    style: NumberStyle

    @cached_property
    def exhibit(self) -> Exhibit:
        chart = self.chart()
        chart.numbers = self.style
        chart.show_figure(self.figure)
        chart.view.setFixedSize(WIDTH, self.height)
        chart.grab()  # Lays it out without showing it.
        exhibit = chart.exhibit()
        chart.deleteLater()
        return exhibit


def exhibit_blocks(exhibit: Exhibit, caution: str = "") -> Iterator[Block]:
    if exhibit.title:
        yield Heading(exhibit.title, 3)
    yield Paragraph(caution, Voice.CAUTION, introduces=True)
    yield Paragraph(exhibit.sentence, introduces=True)
    for part in exhibit.parts:
        yield TableBlock.of(part) if isinstance(part, Cells) else part
    yield Paragraph(exhibit.caption, Voice.SMALL)


def web_page(report: Report) -> str:
    body = "\n".join(map(_for_browser, report.blocks))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(report.title)}</title><style>{STYLE}{_BROWSER_STYLE}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def text_markup(block: Heading | Paragraph | TableBlock) -> str:
    """Qt gives real headings a size that no style can change, so here they are paragraphs."""
    if isinstance(block, TableBlock):
        return _table(block)
    look = f"h{block.level}" if isinstance(block, Heading) else block.voice
    bullet = "•&nbsp;" if look is Voice.POINT else ""
    return f'<p class="{look}">{bullet}{_text(block.text)}</p>'


def size_on_page(drawing: Drawing) -> tuple[int, int]:
    scale = min(WIDTH / drawing.width, _TALLEST_PICTURE / drawing.height, 1)
    return round(scale * drawing.width), round(scale * drawing.height)


def breakable(text: str) -> str:
    """For a cell. A name that is too long for a column then breaks between its words, and not inside one."""
    return _LONG_NAME.sub(lambda name: name[0].replace("_", "_\N{ZERO WIDTH SPACE}"), text)


def _for_browser(block: Block) -> str:
    if isinstance(block, Heading):
        return f'<h{block.level} class="h{block.level}">{_text(block.text)}</h{block.level}>'
    if isinstance(block, Drawing):
        address, (width, height) = base64.b64encode(block.png).decode("ascii"), size_on_page(block)
        return f'<p><img src="data:image/png;base64,{address}" width="{width}" height="{height}" alt="Chart"></p>'
    return text_markup(block)


def _table(table: TableBlock) -> str:
    def cell(tag: str, column: int, text: str, *, strong: bool = False, ruled: bool = False) -> str:
        is_number = column in table.numeric
        classes = ["ruled"] if ruled else []
        if is_number and tag == "td" and len(text) <= _LONGEST_FIGURE:
            classes.append("figure")
        content = f"<b>{_text(breakable(text))}</b>" if strong else _text(breakable(text))
        return f'<{tag} align="{"right" if is_number else "left"}" class="{" ".join(classes)}">{content}</{tag}>'

    def line(row: int) -> str:
        cells = (
            cell("td", column, text, strong=table.is_strong(row, column), ruled=table.is_ruled(row))
            for column, text in enumerate(table.rows[row])
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = "".join(cell("th", column, text) for column, text in enumerate(table.headings))
    rows = "\n".join(map(line, range(len(table.rows))))
    look = ' class="dense"' if table.is_dense else ""
    return f'<table{look} width="100%" cellspacing="0"><thead><tr>{head}</tr></thead>\n{rows}</table>'


def _text(text: str) -> str:
    return escape(text).replace("\n", "<br>")
