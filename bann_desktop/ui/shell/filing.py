"""Opening and saving, and a spare copy of unsaved work, offered at the next start if the app did not close well.

What is open stays as it is until its successor has been read whole.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from bann_desktop.bundled import Example
from bann_desktop.data.loaded import TABLE_SUFFIXES, ReadSettings, RefusedError, Source, open_source, pasted_source
from bann_desktop.data.reader import read_table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.setup import Setup
from bann_desktop.project.storage.archive import SUFFIX, open_project, save_project, what_it_holds
from bann_desktop.support.files import UNFINISHED, Stamp, stamp_of
from bann_desktop.training.options import Options, Style
from bann_desktop.ui import preferences
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.panel import unentered, when_entered, when_up_to_date
from bann_desktop.ui.widgets.controls import button
from bann_desktop.ui.widgets.dialogs import Notice, Severity, ask, ask_to_open, ask_to_save, present
from bann_desktop.ui.widgets.reading_controls import RefusalDialog

OPENING, SAVING = "open", "save"  # Lanes of jobs.

_SHORTEST_WAIT_MS = 2_000
_CELLS_PER_MS = 300  # A copy of a long table takes seconds to write, so it is written less often.


class Filing:
    def __init__(self, document: Document, window: QWidget) -> None:
        self._document = document
        self._window = window
        self._stamps: dict[Path, Stamp | None] = {}  # Each project's file, as this window last read or wrote it.

    def choose_file(self) -> None:
        types = {"Tables and projects": [*TABLE_SUFFIXES, SUFFIX]}
        ask_to_open(self._window, "Open a table or a project", types, self.open_path)

    def open_path(self, path: Path) -> None:
        path = path.absolute()  # The command line may give a relative one, and it is compared with the open project's.
        if path.suffix.lower() == SUFFIX:
            self._open_project(path)
        else:
            self._open_table(path.name, lambda job: _read(open_source(path), job), path)

    def open_example(self, example: Example) -> None:
        def read(job: Job) -> Analysis:
            analysis = _read(open_source(example.path), job)
            state = analysis.state.with_setup(analysis.state.setup.with_target(example.target))
            return analysis.then(state, f"Chose to predict {example.target}")

        self._open_table(example.title, read)

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        self._open_table("the copied cells", lambda job: _read(pasted_source(text), job))

    def save(self, then: Callable[[], object] | None = None) -> None:
        when_up_to_date(self._document, self._window, lambda: self._save(then))

    def _save(self, then: Callable[[], object] | None) -> None:
        path = self._document.path
        if path is None:
            self.save_as(then)
        elif self._document.jobs.is_busy(SAVING) or stamp_of(path) in (self._stamps.get(path), None):
            self._save_to(path, then)
        else:
            ask(
                self._window,
                f'"{path.name}" has been changed since you opened it, perhaps in another window.',
                "Replacing it loses those changes.",
                {"Save under another name…": lambda: self.save_as(then), "Replace": lambda: self._save_to(path, then)},
            )

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        def chosen(path: Path) -> None:
            # "Sales 3.1" seems to have a suffix, so the dialog adds none, and the file would not open as a project.
            named = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)
            if named != path and named.exists():
                replace = {"Replace": lambda: self._save_to(named, then)}
                ask(self._window, f'"{named.name}" exists.', "Replace it?", replace)
            else:
                self._save_to(named, then)

        def choose() -> None:
            stem = Path(self._document.name).stem
            ask_to_save(self._window, "Save the project", {"BANN project": [SUFFIX]}, stem, chosen)

        when_up_to_date(self._document, self._window, choose)

    def when_safe(self, proceed: Callable[[], object]) -> None:
        """Do what would discard the open analysis, once that is saved or knowingly given up."""

        def offer_to_save() -> None:
            if not self._has_unsaved_work:
                proceed()
                return
            ask(
                self._window,
                f'Save your work on "{self._document.name}"?',
                "A project keeps the table, the formula and its history.",
                {"Save": lambda: self.save(proceed), "Don't save": proceed},
            )

        when_entered(self._document, self._window, offer_to_save)

    def asks_before(self, close: Callable[[], object]) -> bool:
        """If closing would lose anything, ask first and return True. `close` is called if the user agrees."""
        if writing := [job.label for job in self._document.jobs.current().values() if job.exports]:
            anyway = {"Close anyway": lambda: self.when_safe(close)}
            ask(self._window, f"{writing[0]} is not finished.", "If you close now, it will not be saved.", anyway)
        elif unentered(self._window) or self._has_unsaved_work:
            self.when_safe(close)
        else:
            return False
        return True

    @property
    def _has_unsaved_work(self) -> bool:
        return self._document.is_modified or self._document.is_changing

    def _open_table(self, name: str, read: Callable[[Job], Analysis], path: Path | None = None) -> None:
        """`path` is for the list of recent files."""

        def work(job: Job) -> Analysis | RefusedError:
            try:
                return read(job)
            except RefusedError as refusal:  # Other settings may help, so it is no dead end.
                return refusal

        def read_again(source: Source, settings: ReadSettings) -> None:
            self._open_table(name, lambda job: _read(source, job, settings), path)

        def done(outcome: Analysis | RefusedError) -> None:
            if isinstance(outcome, RefusedError):
                present(RefusalDialog(self._window, outcome, partial(read_again, outcome.source)))
                return
            if path:
                preferences.add_recent_file(path)
            self.when_safe(lambda: self._document.open(outcome))

        self._document.jobs.start(OPENING, work, done, label=f"Opening {name}")

    def _open_project(self, path: Path) -> None:
        document, stamp = self._document, stamp_of(path)

        def adopt(analysis: Analysis) -> None:
            self._stamps[path] = stamp
            document.open(analysis, path)

        def done(analysis: Analysis) -> None:
            preferences.add_recent_file(path)
            if path == document.path and (unentered(self._window) or self._has_unsaved_work):
                # Offering to save first would make what was just read out of date.
                revert = {"Go back to the saved project": lambda: adopt(analysis)}
                ask(self._window, f'"{path.name}" is open already.', "Give up the changes since it was saved?", revert)
            else:
                self.when_safe(lambda: adopt(analysis))

        document.jobs.start(OPENING, lambda _: open_project(path), done, label=f"Opening {path.name}")

    def _save_to(self, path: Path, then: Callable[[], object] | None) -> None:
        document = self._document
        analysis, revision = document.analysis, document.revision

        def work(_: Job) -> None:
            save_project(analysis, path)
            # Noted here, because a save that a newer one overtakes is never heard from.
            self._stamps[path] = stamp_of(path)

        def done(_: None) -> None:
            preferences.add_recent_file(path)
            document.mark_saved(path, revision)
            document.announced.emit(f'Saved "{path}". {what_it_holds(analysis)}')
            if then:
                self.when_safe(then)  # Asks again if there were edits during a long save.

        document.jobs.start(SAVING, work, done, label=f"Saving {path.name}")


def _read(source: Source, job: Job, settings: ReadSettings | None = None) -> Analysis:
    loaded = read_table(source, settings or ReadSettings(), progress=job.progress)
    return Analysis.starting_from(Setup.of(loaded).with_sure_orders(), Options(style=Style.PLAIN))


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
