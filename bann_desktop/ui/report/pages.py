"""A report laid out on pages, which the PDF and the preview both paint.

Each block is typeset by itself, and cut into the strips between which a page may end: lines, rows and pictures.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6 import QtGui
from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, QSize, Qt

from bann_desktop.project.report import Drawing
from bann_desktop.support.arrays import Floats
from bann_desktop.ui.report.blocks import (
    STYLE,
    WIDTH,
    Block,
    Heading,
    Paragraph,
    Report,
    TableBlock,
    Voice,
    size_on_page,
    text_markup,
)
from bann_desktop.ui.theme import LIGHT

_FEWEST_LINES, _FEWEST_ROWS = 4, 5  # Of a paragraph and of a table, on either side of a page's end.
_MOST_ROWS_KEPT = 14  # A table, or a group in one, of up to this many rows is never split.
_TALLEST_ROW = 600  # A taller row is cut into strips, so that it can go over a page's end.
_MOST_PADDING = 2  # The pixels above a cell's text.

_STEP = 4  # Pixels given out at a time.
_SLACK = 4
_OTHER_FONT = 1.04  # Word sets the same columns in slightly larger type.
_WIDEST_WORD = 250  # A longer word may be broken.

DOTS_PER_INCH = 96  # So that a CSS pixel is a pixel.
MARGIN = 46
_SPACE_ABOVE_HEADINGS, _SPACE_ABOVE_OTHERS = {1: 0, 2: 14, 3: 11}, 6
_SPACE_BETWEEN_TABLES = 14


@dataclass(frozen=True)
class PageStrip:
    height: float
    paint: Callable[[QtGui.QPainter], None]  # With its top left corner at the origin.
    clings: bool = False  # It belongs on the same page as the next strip.
    header: "PageStrip | None" = None  # What goes above it, should it be the first on a page.
    starts_page: bool = False
    space_above: float = 0  # Unless it is the first on a page.


def _strips_of(block: Block) -> list[PageStrip]:
    if isinstance(block, Drawing):
        width, height = size_on_page(block)
        image = QtGui.QImage.fromData(block.png)
        return [PageStrip(height, lambda painter: painter.drawImage(QRectF(0, 0, width, height), image))]
    text = _typeset(block)
    if isinstance(block, TableBlock):
        return list(_rows(text, block))
    lines = [_slice(text, top, bottom) for top, bottom in pairwise(_line_edges(text))]
    clings = [_is_near_an_end(place, len(lines), _FEWEST_LINES) for place in range(len(lines) - 1)]
    clings.append(isinstance(block, Heading) or block.introduces)
    lines[0] = replace(lines[0], starts_page=isinstance(block, Heading) and block.starts_page)
    return [replace(line, clings=does) for line, does in zip(lines, clings, strict=True)]


def _typeset(block: Heading | Paragraph | TableBlock) -> QtGui.QTextDocument:
    font = QtGui.QFont()
    font.setHintingPreference(QtGui.QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QtGui.QFont.Tag("liga"), 0)  # A search of the PDF for "fit" would not find a joined f and i.
    text = QtGui.QTextDocument()
    text.setDefaultFont(font)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setDefaultStyleSheet(STYLE)
    markup = re.sub(r"[±−+](?=[$£€¥₹])", "\\g<0>\N{WORD JOINER}", text_markup(block))  # Or a line may end after it.
    text.setHtml(f"<body>{markup}</body>")
    text.setTextWidth(WIDTH)
    return text


def _line_edges(text: QtGui.QTextDocument) -> list[float]:
    height, layout = text.size().height(), text.firstBlock().layout()
    return [0, *(layout.lineAt(line).y() for line in range(1, layout.lineCount())), height]


def _rows(text: QtGui.QTextDocument, listing: TableBlock) -> Iterator[PageStrip]:
    table = _table_of(text)
    layout, count = text.documentLayout(), len(listing.rows)
    boxes = [
        layout.blockBoundingRect(table.cellAt(row, 0).firstCursorPosition().block()) for row in range(1, count + 1)
    ]
    padding = table.cellAt(min(count, 1), 0).format().toTableCellFormat().topPadding()
    frame = layout.frameBoundingRect(table)
    edges = [frame.top(), *(box.top() - padding for box in boxes), frame.bottom()]
    header = replace(_slice(text, edges[0], edges[1]), clings=bool(count))
    yield header
    for clings, top, bottom in zip(rows_that_cling(listing), edges[1:], edges[2:], strict=False):
        for upper, lower in pairwise([*np.arange(top, bottom, _TALLEST_ROW).tolist(), bottom]):
            yield replace(_slice(text, upper, lower), clings=clings, header=header)


def rows_that_cling(listing: TableBlock) -> Iterator[bool]:
    """A row belongs on the same page as the next within a short group, and near either end of a long one."""
    count = len(listing.rows)
    for start, end in pairwise([*(sorted(listing.group_starts) or [0]), count]):
        for row in range(start, end):
            is_kept = end - start <= _MOST_ROWS_KEPT or _is_near_an_end(row - start, end - start, _FEWEST_ROWS)
            yield (is_kept and row < end - 1) or (row < count - 1 and _is_near_an_end(row, count, _FEWEST_ROWS))


def column_widths(listing: TableBlock) -> list[float]:
    """In pixels. They come to more than the page's width if the table must be made smaller to fit."""
    text = _typeset(listing)
    return [length.rawValue() for length in _table_of(text).format().columnWidthConstraints()]


def _table_of(text: QtGui.QTextDocument) -> QtGui.QTextTable:
    (table,) = text.rootFrame().childFrames()
    assert isinstance(table, QtGui.QTextTable)
    _share_out_width(table)
    return table


def _is_near_an_end(place: int, count: int, fewest: int) -> bool:
    """Whether a page that ended after this one would leave too few on one side."""
    return min(place + 1, count - place - 1) < fewest


def _slice(text: QtGui.QTextDocument, top: float, bottom: float) -> PageStrip:
    scale = min(WIDTH / text.size().width(), 1)  # A table that cannot be made narrow enough is made smaller.
    area = QRectF(0, top, WIDTH / scale, bottom - top)
    return PageStrip(scale * area.height(), partial(_paint_text, text, area, scale))


def _paint_text(text: QtGui.QTextDocument, area: QRectF, scale: float, painter: QtGui.QPainter) -> None:
    context = QtGui.QAbstractTextDocumentLayout.PaintContext()
    # Neighbouring text must not be painted at all: though clipped, it would still be found in a PDF.
    context.clip = area.adjusted(0, _MOST_PADDING + 1, 0, -_MOST_PADDING - 1)
    palette = QtGui.QPalette()
    palette.setColor(QtGui.QPalette.ColorRole.Text, QtGui.QColor(LIGHT.text))  # Paper is white, whatever the theme.
    context.palette = palette
    painter.scale(scale, scale)
    painter.translate(0, -area.top())
    painter.setClipRect(area)
    text.documentLayout().draw(painter, context)


@dataclass
class _ColumnWidth:
    cells: Floats  # What each would take on one line.
    given: float

    @property
    def need(self) -> float:
        """About how many lines one more pixel would save."""
        return float(self.cells[self.cells > self.given].sum()) / self.given**2


def _share_out_width(table: QtGui.QTextTable) -> None:
    """Each column gets the least that it can do with, and the rest goes wherever it saves the most lines."""
    columns = []
    for column in range(table.columns()):
        least, whole = np.array([_widths(table.cellAt(row, column)) for row in range(table.rows())]).T
        columns.append(_ColumnWidth(whole, least.max()))
    spare = WIDTH - sum(column.given for column in columns)
    while spare >= _STEP and (neediest := max(columns, key=lambda column: column.need)).need:
        neediest.given += _STEP
        spare -= _STEP
    stretch = WIDTH / (WIDTH - max(spare, 0))
    look = table.format()
    look.setColumnWidthConstraints(
        [QtGui.QTextLength(QtGui.QTextLength.Type.FixedLength, stretch * one.given) for one in columns]
    )
    look.setWidth(stretch * sum(column.given for column in columns))
    table.setFormat(look)


def _widths(cell: QtGui.QTextTableCell) -> tuple[float, float]:
    """The least that it can be, and its width on one line."""
    cursor, look = cell.lastCursorPosition(), cell.format().toTableCellFormat()
    text, metrics = cursor.block().text(), QtGui.QFontMetricsF(cursor.charFormat().font())
    padding = look.leftPadding() + look.rightPadding() + _SLACK
    whole = max(map(metrics.horizontalAdvance, text.splitlines()), default=0)
    if cursor.blockFormat().nonBreakableLines():
        return whole + padding, whole + padding
    longest = max(map(metrics.horizontalAdvance, re.split(r"[\s\N{ZERO WIDTH SPACE}]", text)))
    return min(_OTHER_FONT * longest, _WIDEST_WORD) + padding, whole + padding


def local_paper() -> QtGui.QPageSize:
    american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    return QtGui.QPageSize(QtGui.QPageSize.PageSizeId.Letter if american else QtGui.QPageSize.PageSizeId.A4)


class Pages:
    def __init__(self, report: Report) -> None:
        self._paper = local_paper()
        self._title = report.title
        self.size: QSize = self._paper.sizePixels(DOTS_PER_INCH)
        self._room = self.size.height() - 2 * MARGIN
        self._pages: list[list[tuple[float, PageStrip]]] = [[]]  # Each strip, with its distance from the top.
        self._filled = 0.0  # How much of the last page is taken.
        for run in _runs(report.blocks):
            self._place(run)

    def __len__(self) -> int:
        return len(self._pages)

    def paint(self, painter: QtGui.QPainter, page: int) -> None:
        left = (self.size.width() - WIDTH) / 2
        for top, strip in self._pages[page]:
            painter.save()
            painter.translate(left, MARGIN + top)
            strip.paint(painter)
            painter.restore()
        small = QtGui.QFont()
        small.setPixelSize(10)
        painter.setFont(small)
        painter.setPen(QtGui.QColor(LIGHT.muted))
        footer = QRectF(left, MARGIN + self._room + 8, WIDTH, 16)
        painter.drawText(footer, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {len(self)}")
        if page:
            title = painter.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideRight, WIDTH - 120)
            painter.drawText(footer, Qt.AlignmentFlag.AlignLeft, title)

    def pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QtGui.QPdfWriter(buffer)
        writer.setPageSize(self._paper)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(DOTS_PER_INCH)
        writer.setTitle(self._title)
        writer.setCreator("BANN Desktop")
        with QtGui.QPainter(writer) as painter:
            painter.setRenderHint(QtGui.QPainter.RenderHint.LosslessImageRendering)
            for page in range(len(self)):
                if page:
                    writer.newPage()
                self.paint(painter, page)
        return bytes(buffer.data().data())

    def _place(self, run: Sequence[PageStrip]) -> None:
        """On one page, unless it is taller than a page."""
        height = sum(strip.space_above + strip.height for strip in run)
        only_fits_overleaf = self._room - self._filled < height <= self._room
        if self._filled and (only_fits_overleaf or run[0].starts_page):
            self._turn(run[0])
        for strip in run:
            if self._filled and self._filled + strip.space_above + strip.height > self._room:
                self._turn(strip)
            self._put(strip)

    def _turn(self, first: PageStrip) -> None:
        self._pages.append([])
        self._filled = 0
        if first.header:
            self._put(first.header)

    def _put(self, strip: PageStrip) -> None:
        space_above = strip.space_above if self._filled else 0
        self._pages[-1].append((self._filled + space_above, strip))
        self._filled += space_above + strip.height


def _space_between(before: Block | None, block: Block) -> float:
    if isinstance(block, Heading):
        return _SPACE_ABOVE_HEADINGS[block.level]
    are_tables = isinstance(before, TableBlock) and isinstance(block, TableBlock)
    return _SPACE_BETWEEN_TABLES if are_tables else _SPACE_ABOVE_OTHERS


def _runs(blocks: Sequence[Block]) -> Iterator[list[PageStrip]]:
    """The strips, in runs that belong together."""
    run: list[PageStrip] = []
    for before, block, following in zip([None, *blocks[:-1]], blocks, [*blocks[1:], None], strict=True):
        strips = _strips_of(block)
        if isinstance(following, Paragraph) and following.voice is Voice.SMALL:
            strips[-1] = replace(strips[-1], clings=True)
        strips[0] = replace(strips[0], space_above=_space_between(before, block))
        for strip in strips:
            run.append(strip)
            if not strip.clings:
                yield run
                run = []
    if run:
        yield run
