"""Offline help, and About."""

from PySide6.QtCore import qVersion
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QTabWidget, QTextBrowser, QWidget

from bann_desktop import __version__
from bann_desktop.bundled import resource
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.dialogs import present
from bann_desktop.ui.widgets.layouts import STRETCH, column, row

_TOPICS = {"first-analysis": "First analysis", "glossary": "Glossary", "keys": "Keyboard"}


class HelpWindow(QDialog):
    """Not modal, so that the tour can be followed beside the main window."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("BANN Desktop help")
        self.topics = QTabWidget()
        self.topics.setAccessibleName("Help topics")
        for topic, title in _TOPICS.items():
            self.topics.addTab(_page(_text(topic), title), title)
        column(self.topics, on=self, margin=8)
        self.resize(620, 640)


def show_help(window: QWidget, topic: str = "first-analysis") -> None:
    helper = window.findChild(HelpWindow) or HelpWindow(window)
    helper.topics.setCurrentIndex(list(_TOPICS).index(topic))
    helper.show()
    helper.raise_()


def show_about(window: QWidget) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle("About BANN Desktop")
    page = _page(_text("about").format(version=__version__, qt=qVersion()), "About")
    column(page, row(STRETCH, button("Close", "", dialog.accept)), on=dialog, margin=8)
    dialog.resize(560, 420)
    present(dialog, lasting=True)


def _text(topic: str) -> str:
    return resource(f"help/{topic}.md").read_text(encoding="utf-8")


def _page(markdown: str, title: str) -> QTextBrowser:
    page = QTextBrowser(openLinks=False)
    page.setAccessibleName(title)
    page.document().setDocumentMargin(16)
    page.setMarkdown(markdown)
    block = page.document().begin()
    while block.isValid():  # Qt sets Markdown very tightly.
        spacing = block.blockFormat()
        spacing.setTopMargin(14 if spacing.headingLevel() else 3)
        spacing.setBottomMargin(5)
        QTextCursor(block).setBlockFormat(spacing)
        block = block.next()
    return page
