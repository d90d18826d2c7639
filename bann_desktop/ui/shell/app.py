"""Starting the application, its main window, and carrying on after an unexpected error, which is logged and shown.

The window is a frame around the start page, and around the workspace once that is loaded.
"""

import gc
import logging
import os
import platform
import sys
import traceback
from contextlib import closing, suppress
from datetime import datetime
from functools import cached_property
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QMessageLogContext, QSize, Qt, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QPlainTextEdit, QWidget

from bann_desktop import __version__
from bann_desktop.bundled import EXAMPLES, resource
from bann_desktop.support.errors import UserError
from bann_desktop.ui import preferences
from bann_desktop.ui.shell.start_page import StartPage
from bann_desktop.ui.theme import apply_theme
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.dialogs import Notice, Severity, dropped_file, present, withdraw_dialogs
from bann_desktop.ui.widgets.layouts import STRETCH, column, row, stacked
from bann_desktop.ui.widgets.text import label

if TYPE_CHECKING:
    from bann_desktop.ui.shell.workspace import Workspace

_FIRST_SIZE = QSize(1440, 860)
_FRAME = QSize(16, 48)  # Room for the borders and the title bar, which the window's size leaves out.
_REMARK_MS = 8000
_LARGEST_LOG = 1 << 20


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._may_close = False
        self.start_page = StartPage(lambda: self.workspace.filing)
        self.notice = Notice(closable=True)
        self._stack = stacked(self.start_page)
        self.setCentralWidget(QWidget())
        self._body = column((self._stack, 1), self.notice, on=self.centralWidget(), spacing=0)
        # Made now and filled later, so that the start page does not jump.
        self._menus = [self.menuBar().addMenu(title) for title in ("&File", "&Edit", "F&ormula", "&View", "&Help")]
        self.statusBar()
        self.setWindowTitle("BANN Desktop")
        self.setAcceptDrops(True)
        if not self.restoreGeometry(preferences.layout("window")):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - _FRAME))

    @cached_property
    def workspace(self) -> "Workspace":
        # These bring in numpy, pandas and pyqtgraph, which take longer to load than everything before them.
        from bann_desktop.ui.shell.workspace import Activity, Menus, Workspace

        workspace = Workspace(self)
        document = workspace.document
        self._stack.addWidget(workspace)
        self._body.insertWidget(0, workspace.recovery.offer)
        self.statusBar().addPermanentWidget(Activity(document.jobs))
        Menus(self, workspace, self._menus)
        document.opened.connect(lambda: self._stack.setCurrentWidget(workspace))
        document.overtaking.connect(self._withdraw_dialogs)
        document.changed.connect(self._show_title)
        document.stepped.connect(self.notice.clear)
        document.refused.connect(self.notice.say)
        document.informed.connect(lambda text: self.notice.say(text, Severity.INFO))
        document.announced.connect(self._announce)
        return workspace

    @property
    def _has_workspace(self) -> bool:
        return "workspace" in vars(self)

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._has_workspace:
            if not self._may_close and self.workspace.filing.asks_before(self.close_without_asking):
                event.ignore()
                return
            self.workspace.document.jobs.close()
            self.workspace.recovery.close()
        preferences.set_layout("window", self.saveGeometry())
        event.accept()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_file(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := dropped_file(event.mimeData()):
            event.acceptProposedAction()
            self.workspace.filing.open_path(path)

    def show_error(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """An exception hook. A UserError that nothing caught is bad input, and is shown like any other refusal."""
        if isinstance(error, KeyboardInterrupt):
            self.close()
            return
        if isinstance(error, UserError):
            self.notice.say(str(error))
            return
        heading = f"BANN Desktop {__version__} on {platform.platform()}, {datetime.now():%Y-%m-%d %H:%M:%S}"
        details = f"{heading}\n{''.join(traceback.format_exception(kind, error, trace))}"
        _log(details)
        # An error in painting comes again and again, and one message is enough.
        if not any(dialog.isVisible() for dialog in self.findChildren(ErrorDialog)):
            if self._has_workspace:
                self.workspace.recovery.keep_now()
            present(ErrorDialog(self, details), lasting=True)

    def _announce(self, remark: str) -> None:
        self.statusBar().showMessage(remark, _REMARK_MS)

    def _withdraw_dialogs(self) -> None:
        if withdraw_dialogs(self):
            self._announce("The dialog was closed, because the analysis changed while it was open. Open it again.")

    def _show_title(self) -> None:
        document = self.workspace.document
        # Qt shows "[*]" as the mark of unsaved changes, and a doubled one as itself.
        self.setWindowTitle(f"{document.name.replace('[*]', '[*][*]')}[*] – BANN Desktop")
        self.setWindowModified(document.is_modified)


class Application(QApplication):
    file_arrived = Signal(Path)

    def event(self, event: QEvent) -> bool:
        """macOS hands a file to an app in an event, where the other systems name it on the command line."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_arrived.emit(Path(event.file()))
            return True
        return super().event(event)


def application(*, headless: bool = False) -> Application:
    """The one application, made and styled on first use. A headless one needs no display."""
    # Only Linux can lack one; elsewhere Qt's offscreen platform would not find the fonts.
    offscreen = headless and sys.platform == "linux" and "QT_QPA_PLATFORM" not in os.environ
    if offscreen:
        qInstallMessageHandler(_say_unless_routine)
    app = QApplication.instance() or Application([sys.argv[0], *(["-platform", "offscreen"] if offscreen else [])])
    assert isinstance(app, Application)
    if app.applicationName() != "BANN Desktop":
        app.setApplicationName("BANN Desktop")
        app.setDesktopFileName("bann-desktop")
        app.setWindowIcon(QIcon(str(resource("icon.png"))))
        app.setStyle("Fusion")
        apply_theme(preferences.theme())
        app.styleHints().colorSchemeChanged.connect(lambda: apply_theme(preferences.theme()))
        # The window gives up the interpreter at each call into Qt, and would wait 5 ms to get it back from a job.
        # Windows rounds anything under a millisecond down to no wait at all.
        sys.setswitchinterval(0.001)
    return app


def _say_unless_routine(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Offscreen, Qt remarks on each thing that it cannot ask of a window manager."""
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def run(file: Path | None, example: bool) -> int:
    app = application()
    window = main_window(file, example)
    sys.excepthook = window.show_error
    window.show()
    return app.exec()


def main_window(file: Path | None, example: bool) -> MainWindow:
    """It opens the file or the example only once the start page shows, since that loads the slow libraries."""
    app, window = application(), MainWindow()

    def carry_on() -> None:
        if os.environ.get("BANN_EXIT_AFTER_START"):  # For timing the start page.
            app.quit()
            return
        filing = window.workspace.filing
        window.workspace.document.opened.connect(_start_workers)
        gc.freeze()  # What has been loaded lasts as long as the app, so the cycle collector can pass it over.
        if file is not None:
            filing.open_path(file)
        elif example:
            filing.open_example(EXAMPLES[0])

    window.start_page.first_painted.connect(carry_on, Qt.ConnectionType.QueuedConnection)
    app.file_arrived.connect(lambda path: window.workspace.filing.open_path(path))
    return window


def _start_workers() -> None:
    from bann_desktop.support.workers import start_workers  # The start page need not wait for it.

    start_workers()


def log_path() -> Path:
    return preferences.app_folder() / "errors.log"


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Something went wrong")
        advice = label(
            "That is a fault in the app, and not in your data. Your work is still open, so you can save it and carry "
            f"on. To report the fault, copy the details. They are also in {log_path()}",
            wrap=True,
        )
        advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text = QPlainTextEdit(details, readOnly=True, tabChangesFocus=True)
        text.setAccessibleName("Details")
        tip = "Put the details on the clipboard."
        copy = button("Copy details", tip, lambda: QApplication.clipboard().setText(details))
        carry_on = button("Carry on", "Go back to your work.", self.accept, primary=True)
        carry_on.setDefault(True)
        heading = label("The last action could not be finished", "heading")
        column(heading, advice, text, row(copy, STRETCH, carry_on), on=self, margin=16, spacing=10)
        self.resize(620, 360)


def _log(details: str) -> None:
    with suppress(OSError):  # The message is still shown when the disk is full.
        path = log_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(RotatingFileHandler(path, "a", _LARGEST_LOG, 1, "utf-8", errors="replace")) as log:
            log.handle(logging.makeLogRecord({"msg": details}))
