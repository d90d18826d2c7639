"""Opening a long CSV: `bann inspect` beside `pandas.read_csv`, each as a whole process. Needs Linux or macOS.

python benchmarks/reading.py [--rows 1000000] [TABLE...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

COLUMNS, REPEATS = 20, 3
PANDAS = "import pandas, sys; pandas.read_csv(sys.argv[1])"
EUROPEAN = str.maketrans(",.", ".,")
BANN = "from bann_desktop.cli import main; raise SystemExit(main())"
TABLES = {
    "whole": "whole numbers under 1,000",
    "rounded": "numbers to 4 decimals",
    "precise": "numbers to 17 digits",
    "mixed": "numbers, categories and dates",
    "labelled": "the same, with a text ID and quotes",
    "currency": "euros, with thousands dots and decimal commas",
}


def write_table(kind: str, rows: int, path: Path) -> None:
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(50, 30, (rows, COLUMNS))).add_prefix("x")
    if kind == "currency":
        frame = (frame * 40).map(lambda amount: f"{amount:,.2f} €".translate(EUROPEAN))
    elif kind == "whole":
        frame = (frame.abs() * 4).astype(int)
    elif kind != "precise":
        frame = frame.round(4)
    if kind in ("mixed", "labelled"):
        for index, levels in enumerate((2, 5, 40, 1000)):
            frame[f"x{index + 1}"] = random.choice([f"Group {level}" for level in range(levels)], rows)
            frame[f"x{index + 5}"] = random.integers(0, levels * 10, rows)
        frame["x9"] = np.datetime64("2020-01-01") + random.integers(0, 1500, rows)
        frame["x10"] = frame["x10"].mask(random.random(rows) < 0.1)
    if kind == "labelled":
        frame["x0"] = [f"C{number:07}" for number in random.permutation(rows)]
        frame["x3"] += ", North"
    frame.to_csv(path, index=False, sep=";" if kind == "currency" else ",")


def run(*arguments: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of a Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def responsiveness(path: Path) -> tuple[float, float]:
    """While a thread reads: the longest that another thread waits, and the longest between checks for cancelling."""
    from bann_desktop.data.reader import read_table
    from bann_desktop.data.sources import open_source
    from bann_desktop.support.progress import Progress

    checks: list[float] = []

    def cancelled() -> bool:
        checks.append(time.perf_counter())
        return False

    worker = threading.Thread(target=lambda: read_table(open_source(path), progress=Progress(cancelled=cancelled)))
    worker.start()
    ticks = []
    while worker.is_alive():
        ticks.append(time.perf_counter())
        time.sleep(0.001)
    return max(b - a for a, b in pairwise(ticks)), max(b - a for a, b in pairwise(checks))


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own: a child's peak memory would otherwise start from this one's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    print(
        f"| {arguments.rows:,} x {COLUMNS} | File | pandas | bann | Ratio | CPU ratio | Peak | Longest stall | Cancel |"
    )
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        # An installed package has its bytecode ready, as pandas does. Here the first of the repeats makes it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder) / "bytecode")
        for kind in arguments.tables or TABLES:
            apart(write_table, kind, arguments.rows, path)
            clean = path
            if kind == "currency":  # pandas would only make text of these, so it gets the same amounts written plainly.
                apart(write_table, "rounded", arguments.rows, clean := Path(folder) / "clean.csv")
            # In turns, so that a busy spell slows both.
            turns = [(run("-c", PANDAS, str(clean)), run("-c", BANN, "inspect", str(path))) for _ in range(REPEATS)]
            theirs, ours = map(min, zip(*turns, strict=True))
            stall, cancel = apart(responsiveness, path)
            print(
                f"| {TABLES[kind]} | {path.stat().st_size / 1e6:.0f} MB | {theirs[0]:.2f} s | {ours[0]:.2f} s "
                f"| {ours[0] / theirs[0]:.1f} | {ours[1] / theirs[1]:.1f} | {ours[2]:,.0f} MB "
                f"| {1000 * stall:.0f} ms | {1000 * cancel:.0f} ms |",
                flush=True,
            )


if __name__ == "__main__":
    main()
