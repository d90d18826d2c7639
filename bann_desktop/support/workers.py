"""Other processes that share the work of training, which is too much Python for threads to speed up.

Only the app's own entry points start them, since a new process imports the main module again. Without them the same
work is done in place, with the same results.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import count, cycle
from typing import Any, Generic, TypeVar

from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_T = TypeVar("_T")

_MOST_WORKERS = 5  # One for each fold.
_MOST_CELLS = 2_000_000  # Each stream takes a copy of the table.
_AHEAD = 2  # So many items of a stream are asked for before they are needed.
_NICENESS = 5  # Where cores are few, the process that the user waits on goes first.
_PATIENCE = 0.02  # Seconds between two checks for a cancel.

_workers: dict[ProcessPoolExecutor, Future[None]] = {}  # Each with the sign that it has started.
_keys = count()
_streams: dict[int, Iterator[Any]] = {}  # In a worker: those that it holds.


def start_workers() -> None:
    """Returns at once, while they load the trainer."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # For them, since they fill the cores already.
    cores = os.cpu_count() or 1
    with suppress(OSError, NotImplementedError):  # Some sandboxes allow no second process.
        while cores > 1 and len(_workers) < min(cores, _MOST_WORKERS):
            worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            _workers[worker] = worker.submit(_prepare)


def stop_workers() -> None:
    while _workers:
        _workers.popitem()[0].shutdown(wait=False, cancel_futures=True)


@contextmanager
def side_by_side(
    makers: Sequence[Callable[[], Iterator[_T]]], cells: int, progress: Progress
) -> Iterator[list[Iterator[_T]]]:
    """The stream that each maker gives, in which no item is None. `cells` is the size of the table that they hold."""
    workers = [one for one, started in _workers.items() if not started.exception()] if cells <= _MOST_CELLS else []
    streams: list[_Remote[_T]] = []
    try:
        streams += (_Remote(worker, make, progress) for worker, make in zip(cycle(workers), makers))
        for stream in streams * _AHEAD:
            stream.ask()
        yield [*streams] or [make() for make in makers]
    except BrokenExecutor:
        stop_workers()
        raise UserError("A process that shared the work was stopped from outside. Try again.") from None
    finally:
        for stream in streams:
            stream.close()


class _Remote(Generic[_T]):
    def __init__(self, worker: ProcessPoolExecutor, make: Callable[[], Iterator[_T]], progress: Progress) -> None:
        self._worker, self._progress, self._key = worker, progress, next(_keys)
        self._begun = worker.submit(_begin, self._key, make)
        self._asked: deque[Future[_T | None]] = deque()

    def ask(self) -> None:
        self._asked.append(self._worker.submit(_advance, self._key))

    def close(self) -> None:
        for future in self._asked:
            future.cancel()
        with suppress(RuntimeError):  # The worker has stopped, and holds nothing.
            self._worker.submit(_forget, self._key)

    def __iter__(self) -> "_Remote[_T]":
        return self

    def __next__(self) -> _T:
        while not self._asked[0].done():
            self._progress.check()
            with suppress(TimeoutError):
                self._asked[0].exception(_PATIENCE)
        self._begun.result()
        if (item := self._asked[0].result()) is None:
            raise StopIteration
        self._asked.popleft()
        self.ask()
        return item


def _prepare() -> None:
    """Ctrl+C is for the parent to act on. If that is killed, nothing else would end this process."""

    def outlive_no_one() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    if sys.platform != "win32":
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=outlive_no_one, daemon=True).start()
    import_module("bann_desktop.training.trainer")
    gc.freeze()  # The cycle collector need not go over what has been loaded.


def _begin(key: int, make: Callable[[], Iterator[Any]]) -> None:
    _streams[key] = make()


def _advance(key: int) -> Any:
    return next(_streams[key], None)


def _forget(key: int) -> None:
    _streams.pop(key, None)
