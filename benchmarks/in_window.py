"""What the benchmarks of the real window share. They use the display if there is one, and else draw offscreen."""

import gc
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.assessment import CrossValidation
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.support.workers import start_workers
from bann_desktop.system_libraries import window_problem
from bann_desktop.training.options import Options
from bann_desktop.ui import preferences
from bann_desktop.ui.self_test import Driver
from bann_desktop.ui.shell.app import MainWindow, application


@contextmanager
def laptop_window() -> Iterator[Driver]:
    """With one thread for numpy, and with workers, as the app has once a table has been open for a moment."""
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        preferences.keep_in(Path(folder))
        application(headless=window_problem() is not None)
        start_workers()
        time.sleep(2)
        gc.freeze()  # As the app does.
        window = MainWindow()
        window.resize(1366, 700)
        yield Driver(window)
        window.close_without_asking()


def watched(user: Driver, begin: Callable[[], object]) -> tuple[float, float]:
    """Seconds until all that `begin` leads to is done and painted, and the longest that the event loop stalled."""
    loop, timer, turns = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]

    def turn() -> None:
        # Keeping a spare copy of the work is not something that the user waits for.
        if not user.document.jobs.current().keys() - {"recovery"}:
            timer.stop()
            QApplication.processEvents()
            loop.quit()
        turns.append(time.perf_counter())

    timer.timeout.connect(turn)
    begin()
    timer.start()
    loop.exec()
    if user.window.notice.text and user.window.notice.property("role") == "problem":
        sys.exit(user.window.notice.text)
    return turns[-1] - turns[0], max(later - earlier for earlier, later in pairwise(turns))


def trained(path: Path, rows: int | None) -> Analysis:
    """For the last column, at the most rules that training goes to. With `rows`, the table is repeated to so many."""
    loaded = read_table(open_source(path))
    setup = Setup.of(loaded).with_target(loaded.table.names[-1])
    *_, step = Run(State(setup), Options(), keep_largest=True).steps()
    if rows:
        setup = setup.with_table(replace(loaded, table=loaded.table.take(np.arange(rows) % loaded.table.rows)))
    folds = setup.folds
    state = State(
        setup, step.formula, validation=CrossValidation(step.formula, (step.formula,) * len(folds.folds), folds)
    )
    Scorecard.of(state)  # In the window, training fits the straight lines.
    return Analysis.of(setup.loaded).then(state, "Trained")


def change_an_amount(user: Driver) -> None:
    user.document.edit_rule(0, lambda rule: replace(rule, amount=float(f"{1.05 * rule.amount:.3g}")))
