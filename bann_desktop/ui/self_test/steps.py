"""`bann self-test`: the real window, driven through every step in a folder of its own."""

import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

from bann_desktop.ui import preferences
from bann_desktop.ui.self_test import kinds, main_job
from bann_desktop.ui.self_test.driver import Driver, DriverError
from bann_desktop.ui.shell.app import application
from bann_desktop.ui.shell.window import MainWindow


def run() -> int:
    faults: list[BaseException] = []
    usual_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _trace: faults.append(error)
    with tempfile.TemporaryDirectory(prefix="bann-self-test-", ignore_cleanup_errors=True) as folder:
        preferences.keep_in(Path(folder))
        application(headless=True)
        window = MainWindow()
        user = Driver(window)
        user.document.refused.connect(lambda message: faults.append(DriverError(message)))
        try:
            for title, step in _steps():
                step(user, Path(folder))
                if faults:
                    break
                print(f"ok  {title}", flush=True)
        except Exception as error:
            faults.append(error)
        window.close_without_asking()
        preferences.keep_in(None)
    sys.excepthook = usual_hook
    for fault in faults:
        traceback.print_exception(fault)
    print("The self-test failed." if faults else "The self-test passed.")
    return 1 if faults else 0


def _steps() -> Iterator[tuple[str, Callable[[Driver, Path], None]]]:
    for step in main_job.STEPS:
        yield str(step.__doc__), step
    for scale, style in product(kinds.SCALES, kinds.STYLES):
        yield f"{style}: {scale.lower()}", partial(kinds.try_kind, style=style, scale=scale)
