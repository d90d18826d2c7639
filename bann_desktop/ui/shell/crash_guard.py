"""An unexpected error is logged and shown calmly, and the work survives."""

import logging
import platform
import traceback
from contextlib import closing, suppress
from datetime import datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from bann_desktop import __version__
from bann_desktop.support.errors import UserError
from bann_desktop.ui import preferences
from bann_desktop.ui.shell.window import MainWindow
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.dialogs import present
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.text import label

_LARGEST_LOG = 1 << 20


def log_path() -> Path:
    return preferences.app_folder() / "errors.log"


class CrashGuard:
    """An exception hook. A UserError that nothing caught is bad input, and is shown like any other refusal."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
            return
        if isinstance(error, UserError):
            self._window.notice.say(str(error))
            return
        heading = f"BANN Desktop {__version__} on {platform.platform()}, {datetime.now():%Y-%m-%d %H:%M:%S}"
        details = f"{heading}\n{''.join(traceback.format_exception(kind, error, trace))}"
        _log(details)
        # An error in painting comes again and again, and one message is enough.
        if not any(dialog.isVisible() for dialog in self._window.findChildren(ErrorDialog)):
            self._window.keep_work_safe()
            present(ErrorDialog(self._window, details), lasting=True)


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
        copy = button(
            "Copy details", "Put the details on the clipboard.", lambda: QApplication.clipboard().setText(details)
        )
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
