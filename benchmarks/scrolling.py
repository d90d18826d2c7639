"""A long table in the real window: opening it, how long the window stalls meanwhile, and scrolling its rows.

python benchmarks/scrolling.py [--rows 1000000]
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PySide6.QtWidgets import QApplication, QTableView

from bann_desktop.ui.self_test import Driver
from in_window import laptop_window, watched
from reading import COLUMNS, write_table

PAGES = 100


def page_times(view: QTableView) -> list[float]:
    """Seconds to jump to each of many pages, from the first to the last, and paint it."""
    bar, times = view.verticalScrollBar(), []
    for page in range(1, PAGES + 1):
        start = time.perf_counter()
        bar.setValue(bar.maximum() * page // PAGES)
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return times


def measure(user: Driver, path: Path, rows: int) -> None:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        with ProcessPoolExecutor(1) as apart:  # So that the window's process starts with a clean heap.
            apart.submit(write_table, "mixed", rows, COLUMNS, path).result()
        with laptop_window() as user:
            measure(user, path, rows)


if __name__ == "__main__":
    main()
