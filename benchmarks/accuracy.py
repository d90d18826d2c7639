"""Test R² and length of BANN Desktop beside its peers, on every CSV file of a folder. The last column is the target.

python benchmarks/accuracy.py FOLDER [--only WORD ...] [--ebm] [--plot FILE.png]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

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
PLAIN, NETWORK = "BANN plain", "BANN network"
PIECES_IN_A_SPLIT = 3  # A column, a cut and one more amount. The name of a one-hot level is not counted.


class Length(NamedTuple):
    """NaN where a model has no such thing."""

    pieces: float = np.nan
    rules: float = np.nan
    one_column_rules: float = np.nan


class Result(NamedTuple):
    r2: float
    seconds: float
    pieces: float
    rules: float
    one_column_rules: float


@dataclass(frozen=True)
class Model:
    family: str
    make: Callable[[], Any]
    length: Callable[[Any], Length] = lambda fitted: Length()
    size: str = ""
    takes_frames: bool = False

    @property
    def name(self) -> str:
        return f"{self.family}, {self.size}" if self.size else self.family


def formula_length(fitted: BANNRegressor) -> Length:
    rules = fitted.formula_.rules
    return Length(fitted.formula_.pieces, len(rules), sum(len(rule.columns) == 1 for rule in rules))


def splits_length(splits: int) -> Length:
    return Length(PIECES_IN_A_SPLIT * splits, splits)


def models(with_ebm: bool) -> Iterator[Model]:
    ours = {PLAIN: {"style": "plain"}, NETWORK: {}, "BANN paper": {"method": "paper"}}
    for size in SIZES:
        label = f"{size} rules"
        cart = partial(DecisionTreeRegressor, max_leaf_nodes=size + 1, random_state=0)
        figs = partial(FIGSRegressor, max_rules=size, random_state=0)
        yield Model("CART", cart, lambda tree: splits_length(tree.get_n_leaves() - 1), label)
        yield Model("FIGS", figs, lambda trees: splits_length(trees.complexity_), label)
        for family, settings in ours.items():
            yield Model(family, partial(BANNRegressor, size, **settings), formula_length, label, takes_frames=True)
    for family in (PLAIN, NETWORK):
        yield Model(family, partial(BANNRegressor, **ours[family]), formula_length, "own size", takes_frames=True)
    yield Model(
        "Ridge regression",
        lambda: make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13))),
        lambda line: Length(2 * line.n_features_in_, line.n_features_in_),
    )
    yield Model(
        "LightGBM, 300 trees", partial(LGBMRegressor, n_estimators=300, learning_rate=0.05, n_jobs=1, verbose=-1)
    )
    if with_ebm:
        from interpret.glassbox import ExplainableBoostingRegressor

        yield Model("EBM", partial(ExplainableBoostingRegressor, outer_bags=2, n_jobs=1), takes_frames=True)


def measure(model: Model, table: pd.DataFrame) -> Result:
    """Averaged over the seeds."""
    results = []
    for seed in SEEDS:
        fit, test = split(table, seed)
        fit_inputs, test_inputs = (rows.frame if model.takes_frames else rows.encoded for rows in (fit, test))
        began = time.process_time()
        fitted = model.make().fit(fit_inputs, fit.target)
        seconds = time.process_time() - began
        results.append(Result(fitted.score(test_inputs, test.target), seconds, *model.length(fitted)))
    return mean(results)


def mean(results: list[Result]) -> Result:
    return Result(*np.mean(results, axis=0))


def plot(results: dict[Model, list[Result]], tables: list[str], path: Path) -> None:
    """R² against pieces, for the mean and for each table. A star is a style's own size; black boxes are level lines."""
    titles = ["Mean", *tables]
    down = -(-len(titles) // 3)
    figure = Figure(figsize=(10, 2.6 * down + 0.9), layout="constrained")
    for place, title in enumerate(titles):
        axes = figure.add_subplot(down, 3, place + 1, title=title, xscale="log")
        for index, family in enumerate(dict.fromkeys(model.family for model in results)):
            points = {model.size: [mean(row), *row][place] for model, row in results.items() if model.family == family}
            colour, own = f"C{index}", points.pop("own size", None)
            pieces, r2 = [one.pieces for one in points.values()], [one.r2 for one in points.values()]
            if np.isnan(pieces).any():
                axes.axhline(r2[0], linestyle="--", color=colour, label=family, linewidth=1.2)
            else:
                axes.plot(pieces, r2, "o-", color=colour, label=family, linewidth=3 if family == PLAIN else 1.2)
            if own:
                axes.plot(own.pieces, own.r2, "*", color=colour, markersize=13, markeredgecolor="black")
        axes.set_xticks(ticks := [tick for tick in (10, 20, 50, 100, 200, 500) if tick <= axes.get_xlim()[1]], ticks)
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("Pieces, at 5, 10 and 20 rules. A star is the size that the style chooses.")
    figure.supylabel("Test R²")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="models with such a word in the name")
    parser.add_argument("--ebm", action="store_true", help="also run the Explainable Boosting Machine, which is slow")
    parser.add_argument("--plot", type=Path, help="save a plot of accuracy against pieces")
    arguments = parser.parse_args()
    if arguments.ebm and not find_spec("interpret"):
        parser.error("--ebm needs: pip install interpret-core")
    tables = read_tables(arguments.folder)
    results: dict[Model, list[Result]] = {}

    def row(model: Model) -> list[str]:
        results[model] = [measure(model, table) for table in tables.values()]
        overall = mean(results[model])
        lengths = {"{:.1f}": (overall.rules, overall.pieces), "{:.0%}": (overall.one_column_rules / overall.rules,)}
        return [
            model.name,
            *(f"{result.r2:.3f}" for result in results[model]),
            f"**{overall.r2:.3f}**",
            *("" if np.isnan(value) else form.format(value) for form, values in lengths.items() for value in values),
            f"{overall.seconds * len(tables):.1f}",
        ]

    chosen = (model for model in models(arguments.ebm) if any(word in model.name for word in arguments.only))
    with threadpool_limits(1):
        print_table(["Model", *tables, "Mean", "Rules", "Pieces", "On one column", "CPU s"], map(row, chosen))
    if arguments.plot:
        plot(results, list(tables), arguments.plot)


if __name__ == "__main__":
    main()
