"""The Model page in the real window: how soon training shows a rule, and how fast an edit is followed.

python benchmarks/editing.py resources/examples/house-prices.csv [--rows 1000000]

The last column is the one predicted. Train uses the window's own default, which is the plain style.
"""

import argparse
import statistics
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from bann_desktop.model.editing.reshaping import cuts_to_drag, with_cut_near
from bann_desktop.model.editing.starters import sum_in
from bann_desktop.model.rules import Rule
from bann_desktop.ui.self_test import Driver
from in_window import change_an_amount, laptop_window, trained, watched

RUNS = 5


def nudged(rule: Rule) -> Rule:
    """With a threshold or an end moved a little, or else with its amount changed."""
    shape = rule.shape
    if total := sum_in(shape):
        return replace(rule, condition=replace(total, value=float(f"{1.001 * total.value:.6g}")))
    for cut, value in cuts_to_drag(shape).items():
        return with_cut_near(rule, cut, 1.01 * value, 0.001 * abs(value))
    return replace(rule, amount=float(f"{1.05 * rule.amount:.3g}"))


def report(name: str, runs: list[tuple[float, float]]) -> None:
    seconds, stalls = zip(*runs, strict=True)
    figures = statistics.median(seconds), max(seconds), max(stalls)
    print(f"| {name} | {len(runs)} | {' | '.join(f'{1000 * figure:,.0f}' for figure in figures)} |")


def measure_training(user: Driver, path: Path) -> None:
    training, rules = user.workspace.training, user.workspace.model_page.formula.rules
    shown: list[float] = []

    def note_first_rule() -> None:
        if len(training.steps) > 1 and not shown:
            rules.repaint()
            shown.append(time.perf_counter())

    training.progressed.connect(note_first_rule)
    user.open(path)
    user.choose("Column to predict", user.document.setup.table.names[-1])
    first_rules, wholes = [], []
    for _ in range(RUNS):
        shown.clear()
        began = time.perf_counter()
        wholes.append(watched(user, training.train.trigger))
        first_rules.append((shown[0] - began, wholes[-1][1]))
        user.menu("Undo")
        user.page("Data")
    report("From Train to the first rule on screen", first_rules)
    report("From Train to the finished formula", wholes)


def measure_editing(user: Driver) -> None:
    document, moves, drags = user.document, [], []
    formula = document.state.require_formula()
    for index, rule in enumerate(formula.rules):
        document.select_rule(index)
        user.settle()
        moved = nudged(rule)
        drags.append(watched(user, partial(document.preview, formula.with_rule(index, moved))))
        document.end_preview()
        moves.append(watched(user, partial(document.edit_rule, index, lambda _, moved=moved: moved)))
    report("Move a threshold: figures, list and picture", moves)
    report("One step of a drag: figures", drags)
    report("Change an amount", [watched(user, partial(change_an_amount, user)) for _ in formula.rules])
    user.tab("Card")
    report(
        "Change an amount, with the card showing", [watched(user, partial(change_an_amount, user)) for _ in range(RUNS)]
    )
    user.tab("In words")
    refits = []
    for _ in range(RUNS):
        refits.append(watched(user, user.workspace.model_page.commands.refit.trigger))
        user.menu("Undo")
    report("Refit the amounts", refits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--rows", type=int, help="repeat the table's rows to this many, and time only the edits")
    arguments = parser.parse_args()
    analysis = trained(arguments.table, arguments.rows)
    size = f"{analysis.state.setup.table.rows:,} rows, {len(analysis.state.require_formula().rules)} rules"
    print(f"| {size} | Runs | Median, ms | Slowest, ms | Longest stall, ms |\n|---|--:|--:|--:|--:|")
    with laptop_window() as user:
        if not arguments.rows:
            measure_training(user, arguments.table.absolute())
        user.document.open(analysis)
        measure_editing(user)


if __name__ == "__main__":
    main()
