"""Checking stability, the coverage of ranges, and reopening a project: `python benchmarks/projects.py`."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bann_desktop.bundled import EXAMPLES
from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.data.sources import open_source
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.stability import with_stability_checked
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.training.certainty.gap import measure_gap
from bann_desktop.training.certainty.intervals import estimate
from bann_desktop.training.options import Options, Style
from protocol import print_table

DRAWS, ROWS = 1000, 400
TRUTHS = (
    "y = 5 + 2 if a > 0.7 + 3 per b from 0.2 to 0.9",
    "y = 4 * 1.3 if a > 0.7 * 2 per b from 0.2 to 0.9",
    "y = -25 points + 20 if a > 0.7 + 40 per b from 0.2 to 0.9",
)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def trained(state: State, options: Options, keep_largest: bool = False) -> State:
    run = Run(state, options, keep_largest=keep_largest)
    return run.outcome(list(run.steps()))


def stability() -> Iterator[list[str]]:
    houses = EXAMPLES[0]
    asked = State(Analysis.of(read_table(open_source(houses.path))).state.setup.with_target(houses.target))
    for style in Style:
        options = Options(style=style)
        state, once = trained(asked, options), seconds(lambda options=options: trained(asked, options))
        checking = seconds(lambda state=state, options=options: with_stability_checked(state, options), repeats=1)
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
    for _ in range(DRAWS // 4):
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
    asked = State(opened.state.setup.with_target("y"))
    for size in (20, 50, 100, 200):
        state = trained(asked, Options(max_rules=size, max_columns=1), keep_largest=True)
        save_project(opened.then(state, "Trained"), path := folder / f"{size}.bann")
        taken = seconds(lambda path=path: open_project(path), repeats=7)
        yield [str(rules := len(state.formula.rules)), f"{1000 * taken:.0f} ms", f"{1000 * taken / rules:.2f} ms"]


if __name__ == "__main__":
    print_table(["Style", "One training", "Stability", "Ratio"], stability())
    print_table(["95% range of", "Covers the truth"], coverage())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Rules", "Reopening", "For each rule"], reopening(Path(scratch)))
