"""Background work. Each named lane runs one job at a time, and only its newest job is heard from."""

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress

_T = TypeVar("_T")
_COLLECTOR_DELAY_MS = 50
_live_threads: set[threading.Thread] = set()  # Of every window, since they share the cycle collector.


@dataclass(eq=False)
class Job:
    """One piece of background work. Of all this, the worker thread uses only `progress` and `stop`."""

    work: Callable[["Job"], Any]
    done: Callable[[Any], None]
    refused: Callable[[str], None]
    label: str
    exports: bool
    fraction: float | None = None  # How much is done, if the work says.
    dropped: bool = False  # Its result is no longer wanted.
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def progress(self) -> Progress:
        return Progress(self._report, self.stop.is_set)

    def _report(self, fraction: float) -> None:
        self.fraction = fraction


class Jobs(QObject):
    changed = Signal()  # A job began or ended.
    refused = Signal(str)  # The message of a UserError that its job had no handler for.
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: dict[str, tuple[Job, threading.Thread]] = {}
        self._waiting: dict[str, Job] = {}
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        lane: str,
        work: Callable[[Job], _T],
        done: Callable[[_T], None],
        *,
        label: str = "",
        refused: Callable[[str], None] | None = None,
        exports: bool = False,
    ) -> None:
        """`work` runs on a thread and must touch no widget. A label shows in the status bar, with a Cancel button.

        A job that `exports` a file carries on when another analysis is opened, and closing the window asks about it.
        """
        self._drop(lane)
        self._waiting[lane] = Job(work, done, refused or self.refused.emit, label, exports)
        self._advance(lane)
        self.changed.emit()

    def stop(self, lane: str) -> None:
        """Ask the job to end early, and still take what it returns."""
        self._waiting.pop(lane, None)
        if lane in self._running:
            self._running[lane][0].stop.set()
        self.changed.emit()

    def cancel(self, lane: str) -> None:
        """Nothing more is heard from the job."""
        self._drop(lane)
        self.changed.emit()

    def current(self) -> dict[str, Job]:
        """By lane, the jobs whose results are still wanted."""
        return {lane: job for lane, (job, _) in self._running.items() if not job.dropped} | self._waiting

    def is_busy(self, lane: str) -> bool:
        return lane in self.current()

    @property
    def is_idle(self) -> bool:
        return not self._running

    def close(self) -> None:
        """Cancel everything, and wait for the threads."""
        for lane in list(self._running):
            self._drop(lane)
        for lane in list(self._running):
            self._join(lane)
        _collect_again_if_safe()

    def _drop(self, lane: str) -> None:
        self._waiting.pop(lane, None)
        if lane in self._running:
            job = self._running[lane][0]
            job.dropped = True
            job.stop.set()

    def _advance(self, lane: str) -> None:
        """Start the job that waits in the lane, once the thread of the one before it has ended."""
        if lane in self._running or lane not in self._waiting:
            return
        job = self._waiting.pop(lane)
        thread = threading.Thread(target=self._run, args=(lane, job), name=f"bann-{lane}")
        self._running[lane] = job, thread
        # The cycle collector runs on whichever thread allocates, and a widget must not be destroyed on a worker.
        gc.disable()
        _live_threads.add(thread)
        thread.start()

    def _run(self, lane: str, job: Job) -> None:
        outcome: Callable[[], None] | None
        try:
            outcome = partial(job.done, job.work(job))
        except CancelledError:
            outcome = None
        except UserError as error:
            outcome = partial(job.refused, str(error))
        except MemoryError:
            outcome = partial(job.refused, "There is not enough memory for that. Close other programs and try again.")
        except Exception as error:
            outcome = partial(_raise, error)
        self._ended.emit((lane, job, outcome))

    def _deliver(self, message: tuple[str, Job, Callable[[], None] | None]) -> None:
        lane, job, outcome = message
        if lane not in self._running:  # A queued signal still arrives after `close`.
            return
        self._join(lane)
        self._advance(lane)
        try:
            if outcome and not job.dropped:
                outcome()
        finally:
            self.changed.emit()

    def _join(self, lane: str) -> None:
        _, thread = self._running.pop(lane)
        thread.join()
        _live_threads.discard(thread)
        # The collector has a backlog by now, which would stall the very turn that draws the job's result.
        QTimer.singleShot(_COLLECTOR_DELAY_MS, _collect_again_if_safe)


def _collect_again_if_safe() -> None:
    if not _live_threads:
        gc.enable()


def _raise(error: Exception) -> None:
    """A bug in a job is raised again on the window's thread, where it is logged and shown."""
    raise error
