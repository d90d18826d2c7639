"""A spare copy of unsaved work, offered at the next start if the app did not close in good order."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer

from bann_desktop.project.analysis import Analysis
from bann_desktop.project.storage.archive import SUFFIX, open_project, save_project
from bann_desktop.support.files import UNFINISHED
from bann_desktop.ui import preferences
from bann_desktop.ui.document import Document
from bann_desktop.ui.shell.filing import OPENING
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.notice import Notice, Severity

_SHORTEST_WAIT_MS = 2_000
_CELLS_PER_MS = 300  # A copy of a long table takes seconds to write, so it is written less often.


class _Leftover(NamedTuple):
    """A copy that a crash left. Its lock is held while it is on offer, so that no other window offers it too."""

    path: Path
    lock: QLockFile


class Recovery(QObject):
    """Each running app holds a lock beside its copy. A copy whose lock can be taken was left by a crash."""

    def __init__(self, document: Document, when_safe: Callable[[Callable[[], object]], None]) -> None:
        super().__init__(document)
        self._document, self._when_safe = document, when_safe
        self._folder = preferences.app_folder() / "recovery"
        with suppress(OSError):  # Writing the copy fails too, and that is reported.
            self._folder.mkdir(parents=True, exist_ok=True)
        self._copy = self._folder / (secrets.token_hex(8) + SUFFIX)
        self._lock = _lock(self._copy)
        self._leftover: _Leftover | None = None  # The one on offer.
        self._kept_revision = 0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.keep_now)
        self.offer = Notice(
            button("Recover", "Open the work as it was.", self._recover, primary=True),
            button("Discard", "Delete the unsaved work for good.", self._discard_leftover),
        )
        document.changed.connect(self._document_changed)
        self._remove_unfinished_copies()
        self._look_for_leftovers()

    def keep_now(self) -> None:
        document = self._document
        if document.is_modified:
            analysis, self._kept_revision = document.analysis, document.revision
            document.jobs.start(
                "recovery",
                lambda _: save_project(analysis, self._copy),
                lambda _: self._document_changed(),
                refused=lambda _: document.announced.emit("No spare copy of your work could be kept. Save it soon."),
            )

    def close(self) -> None:
        self._timer.stop()
        _remove(self._copy)
        if self._lock:
            self._lock.unlock()
        if self._leftover:
            self._leftover.lock.unlock()

    def _document_changed(self) -> None:
        document = self._document
        if not document.is_modified:
            self._timer.stop()
            _remove(self._copy)
        elif document.revision != self._kept_revision and not self._timer.isActive():
            table = document.setup.table
            self._timer.start(_SHORTEST_WAIT_MS + table.rows * len(table.columns) // _CELLS_PER_MS)

    def _remove_unfinished_copies(self) -> None:
        """A copy that a crash cut short cannot be opened, and would keep the user's rows here for good."""
        for path in self._folder.glob(f".*{UNFINISHED}"):
            stem = path.name.split(".")[1]  # The name begins with a dot and the stem of the copy that it was to be.
            if lock := _lock(self._folder / (stem + SUFFIX)):
                _remove(path)
                lock.unlock()

    def _look_for_leftovers(self) -> None:
        self._leftover = None
        self.offer.clear()
        for path in sorted(self._folder.glob(f"*{SUFFIX}")):
            if path != self._copy and (lock := _lock(path)):
                self._leftover = _Leftover(path, lock)
                when = datetime.fromtimestamp(path.stat().st_mtime)
                self.offer.say(
                    f"The app closed on {when:%Y-%m-%d at %H:%M} with work that was not saved.", Severity.WARNING
                )
                return

    def _recover(self) -> None:
        leftover = self._leftover
        assert leftover is not None

        def adopt(analysis: Analysis) -> None:
            self._document.open(analysis, modified=True)
            with suppress(OSError):  # It becomes this run's copy, so that a second crash loses nothing either.
                leftover.path.replace(self._copy)
            if self._leftover is leftover:  # If it was discarded while it loaded, another may be on offer by now.
                self._discard_leftover()

        def done(analysis: Analysis) -> None:
            self._when_safe(lambda: adopt(analysis))

        self._document.jobs.start(OPENING, lambda _: open_project(leftover.path), done, label="Recovering your work")

    def _discard_leftover(self) -> None:
        assert self._leftover is not None
        _remove(self._leftover.path)
        self._leftover.lock.unlock()
        self._look_for_leftovers()


def _lock(copy: Path) -> QLockFile | None:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only when its process is gone, however old it is.
    return lock if lock.tryLock(0) else None


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
