"""A report typeset on pages."""

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QImage,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from bann_desktop.ui.report.blocks import Report
from bann_desktop.ui.report.markup import WIDTH, html_of
from bann_desktop.ui.theme import LIGHT

_DOTS_PER_INCH = 96  # So that a CSS pixel is a pixel.
_MARGIN = 46
_PICTURE = "\ufffc"  # What a block's text has where it holds an image.


def pdf_of(report: Report) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if american else QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(_DOTS_PER_INCH)
    writer.setTitle(report.title)
    writer.setCreator("BANN Desktop")
    text = _typeset(report, writer)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in range(text.pageCount()):
            if page:
                writer.newPage()
            _paint_page(painter, text, page, (writer.width() - WIDTH) / 2)
    return bytes(buffer.data().data())


def _typeset(report: Report, writer: QPdfWriter) -> QTextDocument:
    text = QTextDocument()
    images: dict[str, QImage] = {}

    def embed(image: QImage) -> str:
        images[name := f"chart{len(images)}"] = image
        return name

    html = html_of(report, embed, for_browser=False)
    for name, image in images.items():
        text.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    font = QFont()
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    text.setDefaultFont(font)
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setHtml(html)
    text.setPageSize(QSizeF(WIDTH, writer.height() - 2 * _MARGIN))
    _keep_headings_with_their_content(text)
    return text


def _keep_headings_with_their_content(text: QTextDocument) -> None:
    def page_of(block: QTextBlock) -> int:
        return int((text.documentLayout().blockBoundingRect(block).bottom() - 1) // text.pageSize().height())

    block = text.begin()
    while block.isValid():
        cursor = QTextCursor(block)
        if cursor.currentTable() is None and cursor.charFormat().fontWeight() >= QFont.Weight.Bold:
            # A chart's title is followed by its reading, its picture and its caption.
            second = block.next().next()
            last = second.next() if second.text() == _PICTURE else block.next()
            if last.isValid() and page_of(last) != page_of(block):
                look = block.blockFormat()
                look.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                cursor.setBlockFormat(look)
        block = block.next()


def _paint_page(painter: QPainter, text: QTextDocument, page: int, left: float) -> None:
    height = text.pageSize().height()
    context = QAbstractTextDocumentLayout.PaintContext()
    context.clip = QRectF(0, page * height, WIDTH, height)
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, QColor(LIGHT.text))  # Paper is white, whatever the theme.
    context.palette = palette
    painter.save()
    painter.translate(left, _MARGIN - page * height)
    painter.setClipRect(context.clip)
    text.documentLayout().draw(painter, context)
    painter.restore()
    small = text.defaultFont()
    small.setPixelSize(10)
    painter.setFont(small)
    painter.setPen(QColor(LIGHT.muted))
    footer = QRectF(left, _MARGIN + height + 8, WIDTH, 16)
    painter.drawText(footer, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {text.pageCount()}")
