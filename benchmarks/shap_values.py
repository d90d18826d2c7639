"""Exact SHAP values: beside the `shap` library on a table of numbers, and beside LightGBM on a million rows.

python benchmarks/shap_values.py FOLDER/long/concrete.csv

Run it on an idle machine: LightGBM's threads wait for each other, so other work slows it far more than it slows us.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import shap

from bann_desktop.estimator import BANNRegressor
from bann_desktop.estimator.inputs import table_from_frame
from bann_desktop.explain.reasons import top_reasons
from bann_desktop.explain.shap import Explainer, summarise
from bann_desktop.model.conditions import WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats

RULES, REPEATS = 20, 3
PEER_BACKGROUND, PEER_ROWS = 100, 300
LONG_COLUMNS = 20
TRAINING_ROWS = 50_000  # Only explaining is timed, so the formula need not learn from every row.


def best_time(work: Callable[[], object], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def explain_all(formula: Formula, table: Table) -> Floats:
    """From nothing: every row, with every row as the background."""
    return Explainer(formula, table).values(table)


def beside_shap(path: Path) -> None:
    frame = pd.read_csv(path)
    inputs, target = frame.iloc[:, :-1], frame.iloc[:, -1]
    formula = BANNRegressor(n_rules=RULES).fit(inputs, target).formula_
    table = table_from_frame(inputs).select(formula.columns)  # The peer is spared the columns that no rule reads.
    matrix = np.column_stack([column.values for column in table])
    order = np.random.default_rng(0).permutation(table.rows)
    background, rows = order[:PEER_BACKGROUND], order[-PEER_ROWS:]

    def predict(cells: Floats) -> Floats:
        return formula.predict(Table.of(*map(Column.of_numbers, table.names, cells.T)))

    peer = shap.explainers.Exact(predict, shap.maskers.Independent(matrix[background], max_samples=PEER_BACKGROUND))
    theirs = peer(matrix[rows], silent=True).values  # This first call also compiles the peer's code.
    difference = np.abs(theirs - Explainer(formula, table.take(background)).values(table.take(rows))).max()
    peer_time = best_time(lambda: peer(matrix[rows], silent=True), repeats=1) / len(rows)
    our_time = best_time(lambda: explain_all(formula, table)) / table.rows

    print(f"{path.stem}: {len(formula.rules)} rules over {len(formula.columns)} columns\n")
    print("| Explainer | Rows explained | Background rows | Microseconds per row |\n|---|--:|--:|--:|")
    print(f"| BANN Desktop | {table.rows:,} | {table.rows:,} | {our_time * 1e6:,.2f} |")
    print(f"| shap {shap.__version__}, exact | {len(rows):,} | {len(background):,} | {peer_time * 1e6:,.0f} |")
    print(f"\n{peer_time / our_time:,.0f} times as fast per row.", end=" ")
    print(f"On the same background, the largest difference is {difference:.1e}.\n")


def beside_lightgbm(rows: int) -> None:
    random = np.random.default_rng(0)
    x, noise = random.random((rows, LONG_COLUMNS)), random.normal(size=rows)
    curved = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    # A linear target is the hard case: it draws weighted sums, over every column.
    targets = {"Friedman 1": curved + noise, "Linear in every column": 5 * x.sum(axis=1) + noise}
    table = table_from_frame(x)

    print(f"{rows:,} rows x {LONG_COLUMNS} columns, all explained against all\n")
    print("| Target | Rules | Weighted sums | SHAP, s | LightGBM fit on two threads, s | Ratio | Reasons in words, s |")
    print("|---|" + "--:|" * 6)
    for name, y in targets.items():
        formula = BANNRegressor(n_rules=RULES).fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS]).formula_
        sums = sum(isinstance(rule.condition, WeightedSum) for rule in formula.rules)
        ours = best_time(partial(explain_all, formula, table))
        theirs = best_time(partial(lightgbm.LGBMRegressor(n_jobs=2, verbose=-1).fit, x, y), repeats=1)
        reasons = best_time(partial(top_reasons, formula, summarise(Explainer(formula, table)), table))
        seconds = " | ".join(f"{one:.2f}" for one in (ours, theirs, ours / theirs, reasons))
        print(f"| {name} | {len(formula.rules)} | {sums} | {seconds} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file of numbers, with the target last")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the long table; 0 skips it")
    arguments = parser.parse_args()
    beside_shap(arguments.table)
    if arguments.rows:
        beside_lightgbm(arguments.rows)


if __name__ == "__main__":
    main()
