"""The report's pages on screen, one under another."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bann_desktop.ui import theme
from bann_desktop.ui.report.pages import Pages

_GAP = 10


class ReportPreview(QWidget):
    """As wide as it is made, and as tall as its pages then are. It belongs in a scroll area."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: Pages | None = None
        self.setAccessibleName("Preview of the report")
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_pages(self, pages: Pages) -> None:
        self.pages = pages
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return round(self._paper(self.pages, len(self.pages), width).top()) if self.pages else 0

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.TextAntialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(event.rect(), QColor(theme.colors().line))
            if self.pages is None:
                return
            for page in range(len(self.pages)):
                paper = self._paper(self.pages, page, self.width())
                if paper.intersects(QRectF(event.rect())):
                    scale = paper.width() / self.pages.size.width()
                    painter.fillRect(paper, QColor(theme.LIGHT.surface))
                    painter.save()
                    painter.translate(paper.topLeft())
                    painter.scale(scale, scale)
                    self.pages.paint(painter, page)
                    painter.restore()

    @staticmethod
    def _paper(pages: Pages, page: int, width: int) -> QRectF:
        across = max(width - 2 * _GAP, 1)
        down = across * pages.size.height() / pages.size.width()
        return QRectF(_GAP, _GAP + page * (down + _GAP), across, down)
