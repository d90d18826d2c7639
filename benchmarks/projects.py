"""Checking stability, the coverage of ranges, and reopening a project: `python benchmarks/projects.py`.

Times are in CPU seconds. The whole takes under two minutes.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bann_desktop.bundled import EXAMPLES
from bann_desktop.data.loaded import Source, open_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import MOST_RULES
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.certainty import with_stability_checked
from bann_desktop.training.certainty.gap import measure_gap
from bann_desktop.training.certainty.intervals import estimate
from bann_desktop.training.options import Options, Style
from protocol import print_table

DRAWS, GAP_DRAWS, ROWS = 1000, 200, 400
REOPENINGS = 9
TRUTHS = (
    "y = 5 + 2 if a > 0.7 + 3 per b from 0.2 to 0.9",
    "y = 4 * 1.3 if a > 0.7 * 2 per b from 0.2 to 0.9",
    "y = -25 points + 20 if a > 0.7 + 40 per b from 0.2 to 0.9",
)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def stability() -> Iterator[list[str]]:
    houses = EXAMPLES[0]
    asked = State(Analysis.of(read_table(open_source(houses.path))).state.setup.with_target(houses.target))
    for style in Style:
        run, start = Run(asked, Options(style=style)), time.process_time()
        state = run.outcome(list(run.steps()))
        once = time.process_time() - start
        checking = seconds(partial(with_stability_checked, state, run.options))
        yield [style, f"{once:.2f} s", f"{checking:.2f} s", f"{checking / once:.1f} x"]


def coverage() -> Iterator[list[str]]:
    random = np.random.default_rng(2)
    for truth in map(parse_formula, TRUTHS):
        covered = []
        for _ in range(DRAWS):
            table = Table.of(*(Column.of_numbers(name, random.random(ROWS)) for name in "ab"))
            expected = truth.predict(table)
            values = {
                "add": expected + random.normal(size=ROWS) * (0.3 + 2 * table["a"].values),
                "percent": expected * random.gamma(3, 1 / 3, ROWS),
                "odds": 1.0 * (random.random(ROWS) < expected),
            }[truth.scale.name]
            found = estimate(truth, table, Target.of("y", values))
            for contrast, rule in zip(np.eye(2), truth.rules, strict=True):
                ends = found.range_of(contrast)
                covered.append(ends.low <= rule.effect <= ends.high)
        yield [f"Amounts, {truth.scale.name}", f"{np.mean(covered):.1%}"]
    covered = []
    for _ in range(GAP_DRAWS):
        in_first = random.random(ROWS) < 0.4
        a, b, c, d, e, f = columns = random.normal(size=(6, ROWS)) + 0.7 * in_first
        values = 2 * (a > 0.5) + b**2 / 2 + np.exp(c / 2) + d + np.abs(e) + f - in_first + random.normal(size=ROWS)
        ends = measure_gap(Table.of(*map(Column.of_numbers, "abcdef", columns)), Target.of("y", values), in_first)
        covered.append(ends.adjusted.low <= -1 <= ends.adjusted.high)
    yield ["A planted gap", f"{np.mean(covered):.1%}"]


def reopening(folder: Path) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((4000, 12)).round(3)).add_prefix("x")
    frame["y"] = np.sin(9 * frame).sum(axis=1).round(3)
    opened = Analysis.of(read_table(Source("waves.csv", frame.to_csv(index=False).encode())))
    empty = opened.state.with_formula(parse_formula("y = 0"))  # Carrying on from a formula spares the folds.
    run = Run.carrying_on(empty, Options(max_rules=MOST_RULES, max_columns=1), keep_largest=False)
    steps = list(run.steps())
    paths = {size: folder / f"{size}.bann" for size in (20, 50, 100, MOST_RULES)}
    for size, path in paths.items():
        save_project(opened.then(run.outcome(steps[: size + 1]).at_step(size), "Trained"), path)
    # The sizes take turns, so that a change in the machine's speed touches them all alike.
    rounds = [[seconds(partial(open_project, path)) for path in paths.values()] for _ in range(REOPENINGS)]
    for size, taken in zip(paths, np.median(rounds, axis=0), strict=True):
        yield [str(size), f"{1000 * taken:.0f} ms", f"{1000 * taken / size:.2f} ms"]


if __name__ == "__main__":
    print_table(["Style", "One training", "Stability", "Ratio"], stability())
    print_table(["95% range of", "Covers the truth"], coverage())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Rules", "Reopening", "For each rule"], reopening(Path(scratch)))
