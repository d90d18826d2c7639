"""AUC and explained log loss beside the peers, on every CSV file of a folder. The last column holds two answers.

python benchmarks/yes_no.py FOLDER [--only WORD ...]

optbinning's scorecard is among the peers if that package is installed.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from bann_desktop.estimator import BANNClassifier
from protocol import SEEDS, Rows, print_table, read_tables, split

LEAST_CHANCE = 0.001
Chances = Callable[[Rows, Rows], np.ndarray]  # Fits the first rows, and gives each of the second its chance of a yes.


def ours(rules: int | None, style: str, fit: Rows, test: Rows) -> np.ndarray:
    return BANNClassifier(rules, style).fit(fit.frame, fit.target).predict_proba(test.frame)[:, 1]


def logistic(fit: Rows, test: Rows) -> np.ndarray:
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return model.fit(fit.encoded, fit.target).predict_proba(test.encoded)[:, 1]


def figs(fit: Rows, test: Rows) -> np.ndarray:
    from imodels import FIGSClassifier

    return FIGSClassifier(max_rules=10, random_state=0).fit(fit.encoded, fit.target).predict_proba(test.encoded)[:, 1]


def lightgbm(fit: Rows, test: Rows) -> np.ndarray:
    from lightgbm import Dataset, early_stopping, train

    x, held_x, y, held_y = train_test_split(
        fit.encoded, fit.target, test_size=0.15, random_state=0, stratify=fit.target
    )
    settings = {"objective": "binary", "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    model = train(
        settings, Dataset(x, y), 1000, [Dataset(held_x, held_y)], callbacks=[early_stopping(30, verbose=False)]
    )
    return model.predict(test.encoded)


def scorecard(fit: Rows, test: Rows) -> np.ndarray:
    from optbinning import BinningProcess, Scorecard

    texts = list(fit.frame.select_dtypes(exclude="number"))
    fit_frame, test_frame = (rows.frame.astype(dict.fromkeys(texts, object)) for rows in (fit, test))
    card = Scorecard(BinningProcess(list(fit.frame), categorical_variables=texts), LogisticRegression(max_iter=1000))
    return card.fit(fit_frame, fit.target).predict_proba(test_frame)[:, 1]


def models() -> Iterator[tuple[str, Chances]]:
    for rules in (5, 10, None):
        yield f"BANN plain, {f'{rules} rules' if rules else 'own size'}", partial(ours, rules, "plain")
    yield "BANN network, 10 rules", partial(ours, 10, "network")
    yield "FIGS, 10 rules", figs
    yield "Logistic regression", logistic
    if find_spec("optbinning"):
        yield "optbinning's scorecard", scorecard
    yield "LightGBM, early stopping", lightgbm


def measure(chances: Chances, table: pd.DataFrame) -> np.ndarray:
    """AUC, the share of guessing's log loss that is explained, and CPU seconds, averaged over the seeds."""
    results = []
    for seed in SEEDS:
        fit, test = split(table, seed)
        began = time.process_time()
        predicted = chances(fit, test)
        seconds = time.process_time() - began
        loss = log_loss(test.target, predicted.clip(LEAST_CHANCE, 1 - LEAST_CHANCE))
        guessing = log_loss(test.target, np.full(len(predicted), fit.target.mean()))
        results.append((roc_auc_score(test.target, predicted), 1 - loss / guessing, seconds))
    return np.mean(results, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="models with such a word in the name")
    arguments = parser.parse_args()
    tables = read_tables(arguments.folder, yes_no=True)

    def row(name: str, chances: Chances) -> list[str]:
        chances(*split(min(tables.values(), key=len), 0))  # A first call also imports, which is not to be timed.
        auc, explained, seconds = np.array([measure(chances, table) for table in tables.values()]).T
        means = f"**{auc.mean():.3f}**", f"**{explained.mean():.3f}**"
        return [name, *(f"{value:.3f}" for value in auc), *means, f"{seconds.sum():.1f}"]

    rows = (row(name, chances) for name, chances in models() if any(word in name for word in arguments.only))
    with threadpool_limits(1):
        print_table(["Model", *tables, "Mean AUC", "Explained", "CPU s"], rows)


if __name__ == "__main__":
    main()
