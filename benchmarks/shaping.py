"""A calculated column and a filter on a long table, beside the time that it takes to open the table.

python benchmarks/shaping.py [--rows 1000000] [--cpu]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bann_desktop.data.exclusions import Filter, parse_filter
from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_definition, parse_formula
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from reading import COLUMNS, write_table

REPEATS = 3
MOST_SHARE = 0.1
CALCULATIONS = ("Ratio = x11 / x12", "Mixed = LN(ABS(x11 - x12) + 1) * MAX(x13, x14)", "Quarter = QUARTER(x9)")
FILTERS = ("x11 < 10", 'x2 is "Group 1" and x9 < 2021-01-01')


def calculate(state: State, text: str) -> State:
    return state.with_setup(state.setup.with_calculated(parse_definition(text, state.setup.table)))


def leave_out(state: State, text: str) -> State:
    return state.with_setup(state.setup.leaving_out(Filter(parse_filter(text, state.setup.table))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, on a machine that is busy")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter

    def seconds(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.csv"
        write_table("mixed", arguments.rows, COLUMNS, path)
        start = clock()
        setup = Setup.of(read_table(open_source(path)))
        opening = clock() - start
    print(f"{opening:6.3f} s  Opening {arguments.rows:,} rows x {len(setup.table.names)} columns, and checking them")

    # With a target, a split and a formula, so that each step has all of them to bring up to date.
    state = State(setup.with_target("x19")).with_formula(parse_formula("x19 = 50 + 1 if x18 > 50"))
    for step, texts in ((calculate, CALCULATIONS), (leave_out, FILTERS)):
        for text in texts:
            taken = min(seconds(partial(step, state, text)) for _ in range(REPEATS))
            verdict = "" if taken < MOST_SHARE * opening else "  MISSED"
            print(f"{taken:6.3f} s  {taken / opening:.3f} of opening  {text}{verdict}")


if __name__ == "__main__":
    main()
