"""Reading on several cores. pandas and numpy let go of the interpreter while they work."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")

_MOST_THREADS = 4


@contextmanager
def in_threads(work: Callable[[_In], _Out], items: Iterable[_In], *, is_long: bool = True) -> Iterator[Iterator[_Out]]:
    """The results in order. Only work that `is_long` is worth threads.

    Leaving the block early drops the work that has not begun.
    """
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        yield pool.map(work, items) if is_long else map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
