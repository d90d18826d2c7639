"""Test R² of BANN Desktop beside its peers, on every CSV file of a folder. The last column is the target.

python benchmarks/accuracy.py FOLDER [--ebm] [--plot FILE.png]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imodels import FIGSRegressor
from lightgbm import LGBMRegressor
from matplotlib.figure import Figure
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from bann_desktop.estimator import BANNRegressor
from protocol import SEEDS, print_table, read_tables, split

SIZES = (5, 10, 20)
OURS = "BANN search"


@dataclass(frozen=True)
class Model:
    family: str
    make: Callable[[], Any]
    rules: int | None = None
    takes_frames: bool = False

    @property
    def name(self) -> str:
        return f"{self.family}, {self.rules} rules" if self.rules else self.family


def models(with_ebm: bool) -> Iterator[Model]:
    for size in SIZES:
        yield Model("CART", partial(DecisionTreeRegressor, max_leaf_nodes=size + 1, random_state=0), size)
        yield Model("FIGS", partial(FIGSRegressor, max_rules=size, random_state=0), size)
        yield Model("BANN paper", partial(BANNRegressor, size, method="paper"), size, takes_frames=True)
        yield Model(OURS, partial(BANNRegressor, size), size, takes_frames=True)
    yield Model(f"{OURS}, own size", BANNRegressor, takes_frames=True)
    yield Model("Ridge regression", lambda: make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13))))
    yield Model(
        "LightGBM, 300 trees", partial(LGBMRegressor, n_estimators=300, learning_rate=0.05, n_jobs=1, verbose=-1)
    )
    if with_ebm:
        from interpret.glassbox import ExplainableBoostingRegressor

        yield Model("EBM", partial(ExplainableBoostingRegressor, outer_bags=2, n_jobs=1), takes_frames=True)


def measure(model: Model, table: pd.DataFrame) -> tuple[float, float]:
    """Test R² and the CPU seconds of a fit, averaged over the seeds."""
    results = []
    for seed in SEEDS:
        fit, test = split(table, seed)
        fit_inputs, test_inputs = (rows.frame if model.takes_frames else rows.encoded for rows in (fit, test))
        began = time.process_time()
        fitted = model.make().fit(fit_inputs, fit.target)
        seconds = time.process_time() - began
        results.append((fitted.score(test_inputs, test.target), seconds))
    r2, seconds = np.mean(results, axis=0)
    return r2, seconds


def plot(scores: dict[Model, list[float]], tables: list[str], path: Path) -> None:
    """R² against rules, for the mean and for each table. Models that have no count of rules are level lines."""
    titles = ["Mean", *tables]
    figure = Figure(figsize=(10, 2.6 * -(-len(titles) // 3) + 0.6), layout="constrained")
    for place, title in enumerate(titles):
        axes = figure.add_subplot(-(-len(titles) // 3), 3, place + 1, title=title, xticks=SIZES)
        for colour, family in enumerate(dict.fromkeys(model.family for model in scores)):
            r2 = [[np.mean(row), *row][place] for model, row in scores.items() if model.family == family]
            if len(r2) > 1:
                axes.plot(SIZES, r2, "o-", color=f"C{colour}", label=family, linewidth=3 if family == OURS else 1.2)
            elif not family.startswith(OURS):
                axes.axhline(r2[0], linestyle="--", color=f"C{colour}", label=family, linewidth=1.2)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False)
    figure.supxlabel("Rules")
    figure.supylabel("Test R²")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ebm", action="store_true", help="also run the Explainable Boosting Machine, which is slow")
    parser.add_argument("--plot", type=Path, help="save a plot of accuracy against rules")
    arguments = parser.parse_args()
    if arguments.ebm and not find_spec("interpret"):
        parser.error("--ebm needs: pip install interpret-core")
    tables = read_tables(arguments.folder)
    scores: dict[Model, list[float]] = {}

    def row(model: Model) -> list[str]:
        r2, seconds = zip(*(measure(model, table) for table in tables.values()), strict=True)
        scores[model] = list(r2)
        return [model.name, *(f"{value:.3f}" for value in r2), f"**{np.mean(r2):.3f}**", f"{sum(seconds):.1f}"]

    with threadpool_limits(1):
        print_table(["Model", *tables, "Mean", "CPU s"], map(row, models(arguments.ebm)))
    if arguments.plot:
        plot(scores, list(tables), arguments.plot)


if __name__ == "__main__":
    main()
