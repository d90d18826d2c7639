"""The Explain page at 20 rules, in the real window: how long each view takes to appear, and to follow an edit.

python benchmarks/charts.py housing.csv [--target COLUMN] [--rows 1000000]

A view's time covers working out its figures from nothing and painting it, so it bounds each of its
charts.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabBar

from bann_desktop.project.analysis import Analysis
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.self_test.driver import Driver
from in_window import change_an_amount, laptop_window, trained, watched

EDITS = 9


def measure_view(user: Driver, views: QTabBar, index: int) -> str:
    def appear() -> None:
        views.setCurrentIndex(index)
        user.workspace.show_page(user.workspace.explain_page)

    user.page("Predict")
    change_an_amount(user)  # So that nothing is left over from the last view.
    user.settle()
    first = watched(user, appear)
    edits = [watched(user, partial(change_an_amount, user)) for _ in range(EDITS)]
    charts = [one for one in user.workspace.explain_page.findChildren(Chart) if one.isVisible()]
    seconds = [first[0], statistics.median(whole for whole, _ in edits), max(stall for _, stall in [first, *edits])]
    return f"| {views.tabText(index)} | {len(charts)} | {' | '.join(f'{1000 * one:,.0f}' for one in seconds)} |"


def measure(user: Driver, analysis: Analysis) -> None:
    user.document.open(analysis)
    user.document.select_row(0)
    user.page("Explain")
    state = analysis.state
    print(f"{state.setup.table.rows:,} rows, {len(state.require_formula().rules)} rules\n")
    print(f"| View | Charts | To appear, ms | After an edit, median of {EDITS}, ms | Longest stall, ms |")
    print("|---|--:|--:|--:|--:|")
    for section in ("The model", "One row", "How good"):
        user.tab(section)
        views = user.find(QTabBar, "Views")
        for index in range(views.count()):
            if views.isTabVisible(index):
                print(measure_view(user, views, index))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--target", help="by default, the last column")
    parser.add_argument("--rows", type=int, help="repeat the table's rows to this many, after training")
    arguments = parser.parse_args()
    with laptop_window() as user:
        measure(user, trained(arguments.table, arguments.target, arguments.rows))


if __name__ == "__main__":
    main()
