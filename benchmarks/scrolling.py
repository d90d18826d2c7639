"""A long table in the real window: opening it, how long the window stalls meanwhile, and scrolling its rows.

python benchmarks/scrolling.py [--rows 1000000]

It uses the display if there is one, and otherwise Qt's offscreen platform.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QTableView

from bann_desktop.ui import preferences
from bann_desktop.ui.app import application
from bann_desktop.ui.driver import Driver
from bann_desktop.ui.window import MainWindow
from reading import COLUMNS, write_table

PAGES = 100


def watched(user: Driver, begin: Callable[[], object]) -> tuple[float, float]:
    """Seconds until all that `begin` leads to is done, and the longest that the event loop went without a turn."""
    loop, timer, turns = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()]

    def turn() -> None:
        if user.document.jobs.is_idle:
            user.window.repaint()
            loop.quit()
        turns.append(time.perf_counter())

    timer.timeout.connect(turn)
    begin()
    timer.start()
    loop.exec()
    timer.stop()
    if user.window.notice.text:
        sys.exit(user.window.notice.text)
    return turns[-1] - turns[0], max(later - earlier for earlier, later in pairwise(turns))


def page_times(view: QTableView) -> list[float]:
    """Seconds to jump to each of many pages, from the first to the last, and paint it."""
    bar, times = view.verticalScrollBar(), []
    for page in range(1, PAGES + 1):
        start = time.perf_counter()
        bar.setValue(bar.maximum() * page // PAGES)
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return times


def measure(path: Path, rows: int) -> None:
    window = MainWindow()
    window.resize(1366, 700)
    user = Driver(window)
    workspace, document = user.workspace, user.document
    page = workspace.data_page
    steps = {
        "Open the file, to a finished Data page": lambda: workspace.filing.open_path(path),
        "Choose the column to predict": lambda: document.change_setup(lambda old, _: old.with_target("x19"), "", ""),
        "Show the rows": lambda: page.tabs.setCurrentWidget(page.preview),
    }
    print(f"| {rows:,} x {COLUMNS} in the window | Seconds | Longest stall, ms |\n|---|---:|---:|")
    for name, begin in steps.items():
        seconds, stall = watched(user, begin)
        print(f"| {name} | {seconds:.2f} | {1000 * stall:.0f} |")
    times = page_times(page.preview.view)
    print(f"| Scroll and paint a page, median of {PAGES} | {statistics.median(times):.3f} | {1000 * max(times):.0f} |")
    window.close_without_asking()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    if sys.platform == "linux" and not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        with ProcessPoolExecutor(1) as apart:  # So that the window's process starts with a clean heap.
            apart.submit(write_table, "mixed", rows, path).result()
        preferences.keep_in(Path(folder))
        application()
        measure(path, rows)


if __name__ == "__main__":
    main()
