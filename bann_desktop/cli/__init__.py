"""The `bann` command. A subcommand's module is imported only when it is called, for a quick start."""

import atexit
import gc
import os
import pkgutil
import sys
import tempfile
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from bann_desktop.cli.arguments import parse_arguments
from bann_desktop.cli.console import complain, prepare_streams
from bann_desktop.support.errors import UserError

BAD_INPUT, BUG, INTERRUPTED, PIPE_CLOSED = 1, 70, 130, 141  # Bad usage is argparse's 2.


def main(words: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        arguments = parse_arguments(sys.argv[1:] if words is None else words)
        if words is None:  # It is the program itself, and not a part of another.
            _tune_the_process(arguments)
        run = pkgutil.resolve_name(f"{__name__}.{arguments.run}")
        return run(arguments) or 0
    except UserError as error:
        complain(str(error))
        return BAD_INPUT
    except MemoryError:
        complain("There is not enough memory. Close other programs, or use a smaller table.")
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("Stopped.")
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except Exception as error:
        complain(f"Something went wrong inside BANN Desktop ({type(error).__name__}).{_log_details()}")
        return BUG


def _tune_the_process(arguments: Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads only get in the way, on products this small.
    # A command is short, and makes few cycles. Looking for them takes a tenth of its start, and most of its exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    retrains = arguments.command == "export" and arguments.output.suffix.lower() == ".csv"
    if retrains or arguments.command == "self-test" or (arguments.command == "train" and arguments.rules is None):
        from bann_desktop.support.workers import start_workers

        start_workers()


def _log_details() -> str:
    """Write the present exception to a file, and return a sentence that names it."""
    with suppress(OSError):
        handle, name = tempfile.mkstemp(prefix="bann-error-", suffix=".log")
        with os.fdopen(handle, "w", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{sys.argv}\n{traceback.format_exc()}")
        return f' The details are in "{name}".'
    return ""
