"""A report laid out on pages, which the PDF and the preview both paint."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QPdfWriter

from bann_desktop.ui.report.blocks import WIDTH, Block, Heading, Paragraph, Report, TableBlock, Voice
from bann_desktop.ui.report.strips import PageStrip, strips_of
from bann_desktop.ui.theme import LIGHT

_DOTS_PER_INCH = 96  # So that a CSS pixel is a pixel.
_MARGIN = 46
_SPACE_ABOVE_HEADINGS, _SPACE_ABOVE_OTHERS = {1: 0, 2: 14, 3: 11}, 6
_SPACE_BETWEEN_TABLES = 14


@dataclass(frozen=True)
class _Spaced:
    strip: PageStrip
    space_above: float = 0
    starts_page: bool = False


class Pages:
    def __init__(self, report: Report) -> None:
        american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
        self._paper = QPageSize(QPageSize.PageSizeId.Letter if american else QPageSize.PageSizeId.A4)
        self._title = report.title
        self.size: QSize = self._paper.sizePixels(_DOTS_PER_INCH)
        self._room = self.size.height() - 2 * _MARGIN
        self._pages: list[list[tuple[float, PageStrip]]] = [[]]  # Each strip, with its distance from the top.
        self._filled = 0.0  # How much of the last page is taken.
        for run in _runs(report.blocks):
            self._place(run)

    def __len__(self) -> int:
        return len(self._pages)

    def paint(self, painter: QPainter, page: int) -> None:
        left = (self.size.width() - WIDTH) / 2
        for top, strip in self._pages[page]:
            painter.save()
            painter.translate(left, _MARGIN + top)
            strip.paint(painter)
            painter.restore()
        small = QFont()
        small.setPixelSize(10)
        painter.setFont(small)
        painter.setPen(QColor(LIGHT.muted))
        footer = QRectF(left, _MARGIN + self._room + 8, WIDTH, 16)
        painter.drawText(footer, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {len(self)}")
        if page:
            title = painter.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideRight, WIDTH - 120)
            painter.drawText(footer, Qt.AlignmentFlag.AlignLeft, title)

    def pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setPageSize(self._paper)
        writer.setPageMargins(QMarginsF())
        writer.setResolution(_DOTS_PER_INCH)
        writer.setTitle(self._title)
        writer.setCreator("BANN Desktop")
        with QPainter(writer) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            for page in range(len(self)):
                if page:
                    writer.newPage()
                self.paint(painter, page)
        return bytes(buffer.data().data())

    def _place(self, run: Sequence[_Spaced]) -> None:
        """On one page, unless it is taller than a page."""
        height = sum(one.space_above + one.strip.height for one in run)
        only_fits_overleaf = self._room - self._filled < height <= self._room
        if self._filled and (only_fits_overleaf or run[0].starts_page):
            self._turn(run[0].strip)
        for one in run:
            if self._filled and self._filled + one.space_above + one.strip.height > self._room:
                self._turn(one.strip)
            self._put(one.strip, one.space_above if self._filled else 0)

    def _turn(self, first: PageStrip) -> None:
        self._pages.append([])
        self._filled = 0
        if first.header:
            self._put(first.header, 0)

    def _put(self, strip: PageStrip, space_above: float) -> None:
        self._pages[-1].append((self._filled + space_above, strip))
        self._filled += space_above + strip.height


def _space_between(before: Block | None, block: Block) -> float:
    if isinstance(block, Heading):
        return _SPACE_ABOVE_HEADINGS[block.level]
    are_tables = isinstance(before, TableBlock) and isinstance(block, TableBlock)
    return _SPACE_BETWEEN_TABLES if are_tables else _SPACE_ABOVE_OTHERS


def _runs(blocks: Sequence[Block]) -> Iterator[list[_Spaced]]:
    """The strips, in runs that belong together."""
    run: list[_Spaced] = []
    for before, block, following in zip([None, *blocks[:-1]], blocks, [*blocks[1:], None], strict=True):
        strips = strips_of(block)
        if isinstance(following, Paragraph) and following.voice is Voice.SMALL:
            strips[-1] = replace(strips[-1], clings=True)
        first = _Spaced(strips[0], _space_between(before, block), isinstance(block, Heading) and block.starts_page)
        for spaced in (first, *map(_Spaced, strips[1:])):
            run.append(spaced)
            if not spaced.strip.clings:
                yield run
                run = []
    if run:
        yield run
