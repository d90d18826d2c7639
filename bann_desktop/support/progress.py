"""Long work: its progress and cancelling, as one callable that it calls often, and spreading it over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from bann_desktop.support.errors import CancelledError

_In = TypeVar("_In")
_Out = TypeVar("_Out")

_MOST_THREADS = 4


@dataclass(frozen=True)
class Progress:
    """Called with the share of a job that is done."""

    report: Callable[[float], None] = lambda share_done: None
    cancelled: Callable[[], bool] = lambda: False

    def __call__(self, share: float) -> None:
        self.check()
        self.report(share)

    def check(self) -> None:
        """The one way in which work notices a cancel."""
        if self.cancelled():
            raise CancelledError

    def part(self, start: float, end: float) -> "Progress":
        """For a step that covers this stretch of the job."""
        return Progress(lambda share: self.report(round(start + share * (end - start), 9)), self.cancelled)

    def unreported(self) -> "Progress":
        """For a short step of a longer job: it can be cancelled, and does not move the bar."""
        return Progress(cancelled=self.cancelled)

    def __reduce__(self) -> tuple[type["Progress"], tuple[()]]:
        """Work in another process goes unwatched."""
        return Progress, ()


SILENT = Progress()


@contextmanager
def in_threads(work: Callable[[_In], _Out], items: Iterable[_In], *, is_long: bool = True) -> Iterator[Iterator[_Out]]:
    """The results in order. Only work that `is_long` is worth threads.

    pandas and numpy let go of the interpreter while they work.
    Leaving the block early drops the work that has not begun.
    """
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        yield pool.map(work, items) if is_long else map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
