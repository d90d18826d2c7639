"""Each block typeset by itself, and cut into the strips between which a page may end: lines, rows and pictures."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QImage,
    QPainter,
    QPalette,
    QTextDocument,
    QTextTable,
)

from bann_desktop.project.report import Drawing
from bann_desktop.ui.report.blocks import WIDTH, Block, Heading, Paragraph, TableBlock
from bann_desktop.ui.report.column_widths import share_out_width
from bann_desktop.ui.report.markup import STYLE, size_on_page, text_markup
from bann_desktop.ui.theme import LIGHT

_FEWEST_LINES, _FEWEST_ROWS = 2, 3  # Of a paragraph and of a table, on either side of a page's end.
_MOST_ROWS_KEPT = 12  # A table, or a group in one, of up to this many rows is never split.
_TALLEST_ROW = 600  # A taller row is cut into strips, so that it can go over a page's end.
_MOST_PADDING = 2  # The pixels above a cell's text.


@dataclass(frozen=True)
class PageStrip:
    height: float
    paint: Callable[[QPainter], None]  # With its top left corner at the origin.
    clings: bool = False  # It belongs on the same page as the next strip.
    header: "PageStrip | None" = None  # What goes above it, should it be the first on a page.


def strips_of(block: Block) -> list[PageStrip]:
    if isinstance(block, Drawing):
        width, height = size_on_page(block)
        image = QImage.fromData(block.png)
        return [PageStrip(height, lambda painter: painter.drawImage(QRectF(0, 0, width, height), image))]
    text = _typeset(block)
    if isinstance(block, TableBlock):
        return list(_rows(text, block))
    lines = [_slice(text, top, bottom) for top, bottom in pairwise(_line_edges(text))]
    clings = [_is_near_an_end(place, len(lines), _FEWEST_LINES) for place in range(len(lines) - 1)]
    clings.append(isinstance(block, Heading) or block.introduces)
    return [replace(line, clings=does) for line, does in zip(lines, clings, strict=True)]


def _typeset(block: Heading | Paragraph | TableBlock) -> QTextDocument:
    font = QFont()
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # A search of the PDF for "fit" would not find a joined f and i.
    text = QTextDocument()
    text.setDefaultFont(font)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setDefaultStyleSheet(STYLE)
    markup = re.sub(r"±(?=\D)", "±\N{WORD JOINER}", text_markup(block))  # Or a line may end between ± and $.
    text.setHtml(f"<body>{markup}</body>")
    text.setTextWidth(WIDTH)
    return text


def _line_edges(text: QTextDocument) -> list[float]:
    height, layout = text.size().height(), text.firstBlock().layout()
    return [0, *(layout.lineAt(line).y() for line in range(1, layout.lineCount())), height]


def _rows(text: QTextDocument, listing: TableBlock) -> Iterator[PageStrip]:
    (table,) = text.rootFrame().childFrames()
    assert isinstance(table, QTextTable)
    share_out_width(table)
    layout, count = text.documentLayout(), len(listing.rows)
    boxes = [
        layout.blockBoundingRect(table.cellAt(row, 0).firstCursorPosition().block()) for row in range(1, count + 1)
    ]
    padding = table.cellAt(min(count, 1), 0).format().toTableCellFormat().topPadding()
    frame = layout.frameBoundingRect(table)
    edges = [frame.top(), *(box.top() - padding for box in boxes), frame.bottom()]
    header = replace(_slice(text, edges[0], edges[1]), clings=bool(count))
    yield header
    # A row clings to the next within a short group, and near either end of a long one.
    for start, end in pairwise([*(sorted(listing.group_starts) or [0]), count]):
        for row in range(start, end):
            is_kept = end - start <= _MOST_ROWS_KEPT or _is_near_an_end(row - start, end - start, _FEWEST_ROWS)
            clings = (is_kept and row < end - 1) or (row < count - 1 and _is_near_an_end(row, count, _FEWEST_ROWS))
            top, bottom = edges[row + 1], edges[row + 2]
            for upper, lower in pairwise([*np.arange(top, bottom, _TALLEST_ROW).tolist(), bottom]):
                yield replace(_slice(text, upper, lower), clings=clings, header=header)


def _is_near_an_end(place: int, count: int, fewest: int) -> bool:
    """Whether a page that ended after this one would leave too few on one side."""
    return min(place + 1, count - place - 1) < fewest


def _slice(text: QTextDocument, top: float, bottom: float) -> PageStrip:
    scale = min(WIDTH / text.size().width(), 1)  # A table that cannot be made narrow enough is made smaller.
    area = QRectF(0, top, WIDTH / scale, bottom - top)
    return PageStrip(scale * area.height(), partial(_paint_text, text, area, scale))


def _paint_text(text: QTextDocument, area: QRectF, scale: float, painter: QPainter) -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    # Neighbouring text must not be painted at all: though clipped, it would still be found in a PDF.
    context.clip = area.adjusted(0, _MOST_PADDING + 1, 0, -_MOST_PADDING - 1)
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, QColor(LIGHT.text))  # Paper is white, whatever the theme.
    context.palette = palette
    painter.scale(scale, scale)
    painter.translate(0, -area.top())
    painter.setClipRect(area)
    text.documentLayout().draw(painter, context)
