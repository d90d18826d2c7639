"""Writing to a terminal or a pipe: results on standard output, progress and failures on standard error."""

import errno
import io
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

# A terminal would obey these, and a table's cells may hold anything.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def prepare_streams() -> None:
    """Files and pipes get UTF-8, whatever the code page. A terminal shows a letter that it lacks as a code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def write(text: str) -> None:
    """Text that a program may read back, as it is."""
    try:
        print(text, flush=True)
    except OSError as error:
        # Python flushes once more as it exits, and would report the same failure in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows gives the second for a closed pipe.
            raise BrokenPipeError from None
        raise UserError(f"The output could not be written: {error.strerror}.") from None


def say(*lines: str) -> None:
    """Lines for a person."""
    write("\n".join(map(_printable, lines)))


def say_list(heading: str, items: Iterable[str]) -> None:
    if bullets := [f"  - {item}" for item in items]:
        say("", heading, *bullets)


def say_table(rows: Sequence[Sequence[str]], numeric: Iterable[int]) -> None:
    """Aligned columns, of which the `numeric` ones are set to the right."""
    cells, right = [[_printable(cell) for cell in row] for row in rows], set(numeric)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def aligned(row: Sequence[str]) -> str:
        padded = ((str.rjust if at in right else str.ljust)(cell, widths[at]) for at, cell in enumerate(row))
        return "  ".join(padded).rstrip()

    say("", *map(aligned, cells))


def complain(message: str) -> None:
    with suppress(OSError):
        if sys.stderr is not None:
            print(f"bann: {_printable(message)}", file=sys.stderr)


@contextmanager
def progress_bar(task: str, remark: Callable[[], str] = lambda: "") -> Iterator[Progress]:
    """`remark` gives the words to show after the bar. Only a terminal shows anything."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield SILENT
        return
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own lock starts a helper process, which a frozen app cannot do.
    size = shutil.get_terminal_size()  # Some terminals say that they have no rows, and tqdm would draw nothing.
    layout = "{desc} |{bar:20}| {elapsed}{postfix}"
    with tqdm(desc=task, total=1, leave=False, bar_format=layout, ncols=size.columns - 1, nrows=size.lines) as bar:

        def report(share: float) -> None:
            bar.n = min(share, 1)
            bar.set_postfix_str(remark())

        yield Progress(report)


def _printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)
