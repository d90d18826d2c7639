"""Starting the application."""

import gc
import os
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QMessageLogContext, Qt, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from bann_desktop.bundled import EXAMPLES, resource
from bann_desktop.ui import preferences
from bann_desktop.ui.shell.crash_guard import CrashGuard
from bann_desktop.ui.shell.window import MainWindow
from bann_desktop.ui.theme import apply_theme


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
    sys.excepthook = CrashGuard(window)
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
        gc.freeze()  # What has been loaded lasts as long as the app, so the cycle collector can pass it over.
        if file is not None:
            filing.open_path(file)
        elif example:
            filing.open_example(EXAMPLES[0])

    window.start_page.first_painted.connect(carry_on, Qt.ConnectionType.QueuedConnection)
    app.file_arrived.connect(lambda path: window.workspace.filing.open_path(path))
    return window
