"""Starting the `loader` process, and asking it for a workbook's sheets."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bann_desktop.data.formats import loader
from bann_desktop.data.loaded import Source
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress

_PATIENCE = 0.1  # Seconds between two looks for a cancel.

Corner = tuple[int, int]  # A row and a column, from 0.


class BadWorkbookError(UserError):
    """No choice of sheet would help."""


def damaged(name: str) -> BadWorkbookError:
    return BadWorkbookError(
        f'"{name}" could not be read as a workbook: it is damaged, protected by a password, or not a spreadsheet. '
        "Open it in a spreadsheet program, and save it again as .xlsx or CSV."
    )


@dataclass(frozen=True)
class Worksheet:
    height: int  # From its first filled cell to its last.
    width: int
    merged: list[tuple[Corner, Corner]]
    rows: Iterator[list[Any]]  # To be taken before another sheet is asked for.


class BookFile:
    def __init__(
        self, source: Source, process: "subprocess.Popen[bytes]", waiter: ThreadPoolExecutor, progress: Progress
    ) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._name, self._process, self._waiter, self._progress = source.name, process, waiter, progress
        self._requests, self._answers = process.stdin, process.stdout
        self._send(source.content)
        self.is_visible: dict[str, bool] = self._receive()  # By title.

    def sheet(self, title: str, first_rows: int | None = None) -> Worksheet:
        self._send((title, first_rows))
        height, width, merged = self._receive()
        return Worksheet(height, width, merged, (row for rows in iter(self._receive, []) for row in rows))

    def _send(self, request: object) -> None:
        self._patiently(lambda: pickle.dump(request, self._requests))
        self._patiently(self._requests.flush)

    def _receive(self) -> Any:
        return self._patiently(lambda: pickle.load(self._answers))

    def _patiently(self, step: Callable[[], Any]) -> Any:
        """Waits for the step on another thread, so that this one can notice a cancel."""
        pending = self._waiter.submit(step)
        while not wait([pending], _PATIENCE).done:
            self._progress.check()
        try:
            return pending.result()
        except (EOFError, OSError, pickle.UnpicklingError):
            self._progress.check()  # Ctrl+C in a terminal ends the loader too.
            raise self._cause_of_exit() from None

    def _cause_of_exit(self) -> UserError:
        match self._process.wait():
            case loader.NEEDS_PASSWORD:
                cause = "is protected by a password. Save a copy without one, and open that."
            case loader.DAMAGED:
                return damaged(self._name)
            case _:
                cause = (
                    "could not be loaded, most likely because it is too large for the memory at hand. Delete any stray "
                    "cells far from the table, or save the sheet that you need as CSV, and open that."
                )
        return BadWorkbookError(f'"{self._name}" {cause}')


@contextmanager
def open_book(source: Source, progress: Progress) -> Iterator[BookFile]:
    """The workbook goes through a pipe, so its path never has to be spelt on a command line."""
    command = _command()
    try:
        # A windowed program on Windows has no streams for a child to inherit, and its child would open a console.
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise UserError(
            f'"{source.name}" could not be opened, because "{command[0]}" would not start: {error.strerror}. '
            "Check that it has not been moved or blocked, or save the sheet as CSV and open that."
        ) from None
    waiter = ThreadPoolExecutor(1)
    try:
        yield BookFile(source, process, waiter, progress)
    finally:
        process.kill()  # This also frees the waiter, if it is still at a pipe.
        waiter.shutdown()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):  # Bytes that were never sent have nowhere to go now.
                pipe.close()


def _command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("bann")), loader.FLAG]
    return [sys.executable, "-P", loader.__file__]
