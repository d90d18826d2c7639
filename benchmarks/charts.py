"""The Explain page at 20 rules, in the real window: how long each view takes to appear, and to follow an edit.

python benchmarks/charts.py housing.csv [--target COLUMN] [--rows 1000000]

A view's time covers working out its figures from nothing and painting the whole window, so it bounds each of its
charts. It uses the display if there is one, and otherwise Qt's offscreen platform.
"""

import argparse
import os
import statistics
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QTabBar

from bann_desktop.data.reader import read_table
from bann_desktop.data.sources import open_source
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.training.options import Options
from bann_desktop.ui import preferences
from bann_desktop.ui.app import application
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.driver import Driver
from bann_desktop.ui.window import MainWindow
from scrolling import watched

RULES, EDITS = 20, 9


def trained(path: Path, target: str | None, rows: int | None) -> Analysis:
    loaded = read_table(open_source(path))
    setup = Setup.of(loaded).with_target(target or loaded.table.names[-1])
    for step in Run(State(setup), Options()).steps(lambda: False):
        if len(step.formula.rules) >= RULES:
            break
    if rows:
        setup = setup.with_table(replace(loaded, table=loaded.table.take(np.arange(rows) % loaded.table.rows)))
    setup.yardsticks(setup.judging_rows)  # In the window, training does this.
    return Analysis.of(setup.loaded).then(State(setup).with_formula(step.formula), "Trained")


def edit(user: Driver) -> None:
    user.document.edit_rule(0, lambda rule: replace(rule, amount=float(f"{1.05 * rule.amount:.3g}")))


def measure_view(user: Driver, views: QTabBar, index: int) -> str:
    def appear() -> None:
        views.setCurrentIndex(index)
        user.workspace.show_page(user.workspace.explain_page)

    user.page("Predict")
    edit(user)  # So that nothing is left over from the last view.
    user.settle()
    first = watched(user, appear)
    edits = [watched(user, partial(edit, user)) for _ in range(EDITS)]
    charts = [one for one in user.workspace.explain_page.findChildren(Chart) if one.isVisible()]
    seconds = [first[0], statistics.median(whole for whole, _ in edits), max(stall for _, stall in [first, *edits])]
    return f"| {views.tabText(index)} | {len(charts)} | {' | '.join(f'{1000 * one:,.0f}' for one in seconds)} |"


def measure(analysis: Analysis) -> None:
    window = MainWindow()
    window.resize(1366, 700)
    user = Driver(window)
    user.document.open(analysis)
    user.document.select_row(0)
    user.page("Explain")
    state = analysis.state
    print(f"{state.setup.table.rows:,} rows, {len(state.require_formula().rules)} rules\n")
    print(f"| View | Charts | To appear, ms | After an edit, median of {EDITS}, ms | Longest stall, ms |")
    print("|---|--:|--:|--:|--:|")
    for section in ("The model", "One row", "Where it is wrong"):
        user.tab(section)
        views = user.find(QTabBar, "Views")
        for index in range(views.count()):
            print(measure_view(user, views, index))
    window.close_without_asking()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--target", help="by default, the last column")
    parser.add_argument("--rows", type=int, help="repeat the table's rows to this many, after training")
    arguments = parser.parse_args()
    if sys.platform == "linux" and not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as folder:
        preferences.keep_in(Path(folder))
        application()
        measure(trained(arguments.table, arguments.target, arguments.rows))


if __name__ == "__main__":
    main()
