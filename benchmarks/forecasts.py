"""Forecasts of each series in a folder beside "same as a year before", and the time that many places take.

python benchmarks/forecasts.py FOLDER [--peer PYTHON] [--reach N] [--speed]

Each file has Date, Value and perhaps Place. PYTHON has statsforecast, which needs an older pandas than the app's.
"""

import argparse
import io
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bann_desktop.data.loaded import pasted_source
from bann_desktop.data.reader import read_table
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.run import forecasting
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Outlook, State
from bann_desktop.training.options import Options
from protocol import print_table

HORIZONS = 3
# By the days between dates: the horizon, the periods in a year, and the cycle that the peer is given.
RHYTHMS = {1: (91, 364, 7), 7: (26, 52, 1), 31: (12, 12, 12), 92: (8, 4, 4), 365: (3, 1, 1)}
PEER = """
import sys, time, numpy as np, pandas as pd
from statsforecast.models import AutoETS
table, (horizon, cycle) = pd.read_csv(sys.stdin, index_col=0), map(int, sys.argv[1:])
AutoETS(season_length=4).forecast(np.arange(20.0), 1)
start = time.perf_counter()
made = [AutoETS(season_length=cycle).forecast(table[name].interpolate().dropna().values, horizon) for name in table]
print(time.perf_counter() - start, *np.array([one["mean"] for one in made]).T.ravel())
"""


def ours(wide: pd.DataFrame, horizon: int) -> Forecast:
    rows = wide.stack().dropna().rename("Value").reset_index()
    setup = Setup.of(read_table(pasted_source(rows.to_csv(index=False)))).with_target("Value", keep_numbers=True)
    forecast = Forecast.of(replace(forecasting(State(setup), Options()), outlook=Outlook(horizon)))
    assert forecast is not None
    return forecast


def peer(python: str, wide: pd.DataFrame, horizon: int, cycle: int) -> tuple[float, np.ndarray]:
    """AutoETS, on each place alone: its seconds, and its forecasts by period and place."""
    command = [python, "-W", "ignore", "-c", PEER, str(horizon), str(cycle)]
    printed = subprocess.run(command, input=wide.to_csv(), text=True, capture_output=True, check=True).stdout
    seconds, *values = np.loadtxt(io.StringIO(printed))
    return seconds, np.reshape(values, (horizon, -1))


def judged(path: Path, python: str | None, reach: int) -> list[float]:
    """Our miss and the peer's over the rival's, and the shares of the values and of the totals inside their ranges."""
    table = pd.read_csv(path, parse_dates=["Date"])
    wide = table.assign(Place=table.get("Place", "all")).pivot(index="Date", columns="Place", values="Value")
    gap = np.median(np.diff(wide.index) / np.timedelta64(1, "D"))
    horizon, year, cycle = RHYTHMS[min(RHYTHMS, key=lambda days: abs(days - gap))]
    misses, inside, totals = np.zeros(3), [], []
    for end in len(wide) - horizon * (np.arange(HORIZONS) + reach):
        if end < max(cycle, 8):
            continue
        forecast = ours(wide[:end], horizon * reach)
        places = list(forecast.places) if forecast.series.place else list(wide)
        steps = forecast.steps - 1 - (wide.index[:end] > pd.Timestamp(forecast.series.last, unit="s")).sum()
        actual, lag = wide[places].values[end + steps], year if end >= year else cycle
        before = wide[places].values[end - lag + steps % lag]
        made, low, high = (one.values.reshape(actual.shape) for one in forecast.scored.columns[-3:])
        theirs = peer(python, wide[places][:end], horizon * reach, cycle)[1][steps] if python else made * np.nan
        known = np.isfinite(actual + before)
        misses += [np.abs(one - actual)[known].sum() for one in (made, theirs, before)]
        inside += [*((low <= actual) & (actual <= high))[known]]
        sums = [(forecast.estimate(place=place), total) for place, total in enumerate(actual.sum(axis=0))]
        totals += [one.low <= total <= one.high for one, total in sums if np.isfinite(total)]
    return [*misses[:2] / misses[2], np.mean(inside), np.mean(totals)]


def many_places(count: int) -> pd.DataFrame:
    random, years = np.random.default_rng(0), np.arange(120)[:, None] / 12
    scores = random.normal(6, 1, count) + random.normal(0.03, 0.03, count) * years + 0.2 * np.sin(2 * np.pi * years)
    scores += random.normal(0, 0.015, scores.shape).cumsum(axis=0) + random.normal(0, 0.05, scores.shape)
    dates, places = pd.date_range("2015-01-01", periods=120, freq="MS", name="Date"), [f"P{n}" for n in range(count)]
    return pd.DataFrame(np.exp(scores).round(1), dates, pd.Index(places, name="Place"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--reach", type=int, default=1, help="forecast so many times the usual horizon")
    parser.add_argument("--speed", action="store_true", help="also time 200 and 2,000 places by 120 months")
    arguments = parser.parse_args()
    found = {
        path.stem: judged(path, arguments.peer, arguments.reach) for path in sorted(arguments.folder.glob("*.csv"))
    }
    figures = np.array(list(found.values()))
    found["Mean"] = [*np.exp(np.log(figures[:, :2]).mean(axis=0)), *figures[:, 2:].mean(axis=0)]
    lines = (
        [name, f"{one:.3f}", f"{other:.3f}", f"{held:.0%}", f"{sums:.0%}"]
        for name, (one, other, held, sums) in found.items()
    )
    print_table(["Series", "Ours", "AutoETS", "Values in range", "Totals in range"], lines)
    for count in (200, 2000) if arguments.speed else ():
        wide, start = many_places(count), time.perf_counter()
        _ = ours(wide, 12).scored
        print(f"{count} places: {time.perf_counter() - start:.1f} s")
        if arguments.peer and count == 200:
            print(f"{count} places by AutoETS: {peer(arguments.peer, wide, 12, 12)[0]:.1f} s")


if __name__ == "__main__":
    main()
