"""What shows before a table is open, and the offline help. It needs only Qt, so it shows while the rest loads."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal, qVersion
from PySide6.QtGui import QIcon, QPaintEvent, QTextCursor
from PySide6.QtWidgets import QDialog, QLabel, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from bann_desktop import __version__
from bann_desktop.bundled import EXAMPLES, Example, resource
from bann_desktop.ui import preferences
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.dialogs import present
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, row, tabbed
from bann_desktop.ui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from bann_desktop.ui.shell.filing import Filing

_WIDTH = 720
_TOPICS = {"first-analysis": "First analysis", "glossary": "Glossary", "keys": "Keyboard"}


class StartPage(QWidget):
    first_painted = Signal()

    def __init__(self, filing: Callable[[], "Filing"]) -> None:
        """`filing` is slow to load, so it is not asked for until something is to be opened."""
        super().__init__()
        self._filing = filing
        self._painted = False
        icon = QLabel()
        icon.setPixmap(QIcon(str(resource("icon.png"))).pixmap(64))
        purpose = label("Turn a spreadsheet into a short formula that you can read, edit and explain.", "muted")
        self._recent_heading = label("Recent", "strong")
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent files")
        self.recent.setMaximumHeight(120)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        content = QWidget()
        content.setFixedWidth(_WIDTH)
        column(
            row(icon, column(label("BANN Desktop", "title"), purpose, spacing=0), STRETCH, spacing=14),
            self._opening_card(),
            label("Or try an example", "strong"),
            row(*((self._example_card(example), 1) for example in EXAMPLES), spacing=12),
            self._recent_heading,
            self.recent,
            on=content,
            spacing=12,
        )
        column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, on=self)
        self._list_recent_files()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            self.first_painted.emit()

    def _opening_card(self) -> QWidget:
        tip = "Open a table, or a project that you saved."
        return framed(
            label("Open a table, pick the column to predict, and press Train.", "heading"),
            label("CSV, Excel and OpenDocument files all work. You can also drop one on this window.", "muted"),
            label("Your data never leaves this computer.", "muted"),
            row(
                button("Open a file…", tip, lambda: self._filing().choose_file(), primary=True),
                button(
                    "Paste cells", "Use the cells that you copied in a spreadsheet.", lambda: self._filing().paste()
                ),
                STRETCH,
                button("Five-minute tour", "Read how to make a first analysis.", lambda: show_help(self.window())),
            ),
            margin=18,
        )

    def _example_card(self, example: Example) -> QWidget:
        opener = button(example.title, "Open this example.", lambda: self._filing().open_example(example))
        return framed(
            row(opener, STRETCH),
            label(example.summary, wrap=True),
            label(example.credit, "muted", wrap=True),
            margin=14,
        )

    def _list_recent_files(self) -> None:
        for path in preferences.recent_files():
            item = QListWidgetItem(path.name, self.recent)
            item.setToolTip(tooltip(str(path)))
            item.setData(Qt.ItemDataRole.UserRole, str(path))
        for widget in (self._recent_heading, self.recent):
            widget.setVisible(self.recent.count() > 0)

    def _open_recent(self, item: QListWidgetItem) -> None:
        self._filing().open_path(Path(item.data(Qt.ItemDataRole.UserRole)))


class HelpWindow(QDialog):
    """Not modal, so that the tour can be followed beside the main window."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("BANN Desktop help")
        self.topics = tabbed("Help topics", {_page(_text(topic), title): title for topic, title in _TOPICS.items()})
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
