"""Training speed, as ratios within one run: on a folder of CSV files, a long table and a wide one.

python benchmarks/speed.py FOLDER
"""

import argparse
import sys
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bann_desktop.estimator import BANNClassifier, BANNRegressor
from bann_desktop.estimator.inputs import table_from_frame
from bann_desktop.model.target import Target
from bann_desktop.support.progress import Progress
from bann_desktop.support.workers import start_workers, stop_workers
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.trainer import grow
from protocol import print_table, read_tables, split

LONG = 1_000_000
WIDE = 2000, 3000
Row = tuple[str, str, str, str]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of a few runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def made_up(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Smooth effects, an interaction, and a planted rule on the last two columns."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    planted = x[:, -1] + x[:, -2] > 1
    return x, x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * (x[:, 3] > 0) + 1.5 * planted + random.normal(0, 0.5, rows)


def ratio(task: str, ours: float, other: str, theirs: float) -> Row:
    return task, f"{ours:.2f} s", f"{other}: {theirs:.2f} s", f"{ours / theirs:.2f}"


def real_tables(tables: dict[str, pd.DataFrame]) -> Iterator[Row]:
    from imodels import FIGSRegressor  # Imported late, so that the process whose memory is measured has no peers in it.

    fits = [split(table, 0)[0] for table in tables.values()]
    figs = sum(seconds(partial(FIGSRegressor(max_rules=10).fit, rows.encoded, rows.target)) for rows in fits)
    for style in Style:
        ours = sum(seconds(partial(BANNRegressor(10, style=style).fit, rows.frame, rows.target)) for rows in fits)
        yield ratio(f"10 {style} rules on each of {len(tables)} tables", ours, "FIGS", figs)
        first = max(seconds(partial(BANNRegressor(1, style=style).fit, rows.frame, rows.target)) for rows in fits)
        yield "The first rule, on the slowest of those", f"{first:.2f} s", "", ""


def whole_trainings(tables: dict[str, pd.DataFrame]) -> Iterator[Row]:
    """With the folds that choose the size and give the figure."""
    from imodels import FIGSRegressor

    fits = [split(table, 0)[0] for table in tables.values()]
    figs = sum(seconds(partial(FIGSRegressor(max_rules=20).fit, rows.encoded, rows.target)) for rows in fits)

    def ours() -> float:
        return sum(seconds(partial(BANNRegressor(style="plain").fit, rows.frame, rows.target), 2) for rows in fits)

    yield ratio("A whole plain training on each, in one process", ours(), "FIGS, 20 rules", figs)
    start_workers()
    with threadpool_limits(1):  # As in the app.
        shared = ours()
    yield ratio("The same, with the app's workers", shared, "FIGS, 20 rules", figs)
    stop_workers()


def long_model(style: Style) -> tuple[BANNRegressor, np.ndarray, np.ndarray]:
    """The plain style is tried on the percent scale, which costs it the most."""
    x, y = made_up(LONG, 20)
    if style is Style.PLAIN:
        return BANNRegressor(20, style=style, scale="percent"), x, np.exp(y / 4)
    return BANNRegressor(20), x, y


def long_table(style: Style) -> Iterator[Row]:
    from lightgbm import LGBMRegressor

    model, x, y = long_model(style)
    tenth = seconds(lambda: model.fit(x[: LONG // 10], y[: LONG // 10]), 2)
    ours = seconds(lambda: model.fit(x, y), 2)
    lightgbm = seconds(lambda: LGBMRegressor(n_jobs=2, verbose=-1).fit(x, y), 2)
    task = f"20 {style} rules on the {model.formula_.scale.name} scale, 1,000,000 rows × 20 columns"
    yield ratio(task, ours, "default LightGBM, two threads", lightgbm)
    yield ratio("The same", ours, "100,000 rows", tenth)
    yield ratio(
        "Exact SHAP for all those rows", seconds(lambda: model.shap_values(x), 1), "that LightGBM fit", lightgbm
    )
    cancel, stall = longest_waits(x, y, Options(style=style, scale=ScaleChoice(model.formula_.scale.name)))
    yield "Longest wait for a cancel in that fit", f"{cancel:.2f} s", "", ""
    yield "Longest stall of another thread in that fit", f"{stall:.2f} s", "", ""


def longest_waits(x: np.ndarray, y: np.ndarray, options: Options) -> tuple[float, float]:
    """The longest time between two cancel checks, and between two wake-ups of a thread that sleeps a millisecond."""
    table, checks, wakes = table_from_frame(x), [], []

    def cancelled() -> bool:
        checks.append(time.perf_counter())
        return False

    worker = threading.Thread(
        target=lambda: [cancelled(), *grow(table, Target.of("y", y), options, progress=Progress(cancelled=cancelled))]
    )
    worker.start()
    while worker.is_alive():
        wakes.append(time.perf_counter())
        time.sleep(0.001)
    return np.diff(checks).max(), np.diff(wakes).max()


def peak_gigabytes(style: Style, is_wide: bool) -> float:
    import resource

    model, x, y = (BANNRegressor(style=style), *made_up(*WIDE)) if is_wide else long_model(style)
    model.fit(x, y)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def memory() -> Iterator[Row]:
    if sys.platform == "win32":
        return
    for style, (is_wide, table) in product(Style, {False: "1,000,000 × 20", True: "2,000 × 3,000"}.items()):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_gigabytes, style, is_wide).result()
        yield f"Peak memory for {table}, {style}, data included", f"{peak:.2f} GB", "", ""


def wide_table(style: Style) -> Iterator[Row]:
    model = BANNRegressor(10, style=style)
    narrow, wide = (seconds(partial(model.fit, *made_up(5000, columns))) for columns in (50, 500))
    found = "found" if {"x498", "x499"} <= set(model.formula_.columns) else "missed"
    yield ratio(f"10 {style} rules, 5,000 rows × 500 columns (planted pair {found})", wide, "50 columns", narrow)


def with_levels(rows: int = 20_000, columns: int = 10, levels: int = 100, answers: int = 0) -> Callable[[], object]:
    """A whole plain training on a table with one category, each of whose levels has an effect of its own."""
    x, y = made_up(rows, columns)
    random = np.random.default_rng(1)
    codes = random.integers(levels, size=rows)
    frame, y = pd.DataFrame(x).add_prefix("x").assign(Shop=[f"S{code}" for code in codes]), y + np.cos(codes)
    if answers:
        return partial(BANNClassifier(style="plain").fit, frame, pd.qcut(y, answers).astype(str))
    return partial(BANNRegressor(style="plain").fit, frame, y)


def growth() -> Iterator[Row]:
    """A target has at most twelve answers, so those cannot grow tenfold."""
    steps = {"rows": (20_000, 200_000), "columns": (10, 100), "levels": (100, 1000), "answers": (3, 12)}
    for name, sizes in steps.items():
        works, peaks = [with_levels(**{name: size}) for size in sizes], []
        small, large = (seconds(work, 2) for work in works)
        yield ratio(f"A whole plain training with {sizes[1]:,} {name}", large, f"{sizes[0]:,}", small)
        for work in works:
            tracemalloc.start()
            work()
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        yield "Its peak memory", f"{peaks[1]:.0f} MB", f"{peaks[0]:.0f} MB", f"{peaks[1] / peaks[0]:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    tables = read_tables(parser.parse_args().folder)
    # Memory comes first: a new process starts from its parent's peak.
    parts = (memory(), real_tables(tables), whole_trainings(tables), *map(long_table, Style), *map(wide_table, Style))
    print_table(["Task", "BANN Desktop", "Compared with", "Ratio"], chain(*parts, growth()))


if __name__ == "__main__":
    main()
