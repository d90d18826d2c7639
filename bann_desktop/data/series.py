"""Recognising a series in a table, and the earlier stretches on which a forecast of it is tested."""

import numpy as np

from bann_desktop.data.checks.lone_columns import name_words
from bann_desktop.model.dates import DAY, PeriodLength
from bann_desktop.model.folds import Fold
from bann_desktop.model.lookups import MOST_LEVELS
from bann_desktop.model.series import Layout, Series
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats, Ints

FEWEST_PERIODS = 8
_NEARLY_ALL = 0.9
_REGULAR = 0.6  # At least this share of the periods follow straight after another.
_LEAST_FILLED = 0.25  # The share of the periods in which the average place has a row.
_MOST_STRETCHES, _FEWEST_STRETCHES = 8, 2
# A test is like the real forecast if it learns from this share of the periods, or from so many, or from two years.
_LEAST_LEARNT, _PLENTY = 0.6, 365
_YEARS = range(1000, 3000)

YEAR_WORDS = frozenset({"year", "yr", "jahr", "année", "año"})


def holds_years(column: Column) -> bool:
    if column.kind is not Kind.NUMBER or YEAR_WORDS.isdisjoint(name_words(column.name)):
        return False
    return bool(np.isin(column.values[~column.blank], _YEARS).all())


def _period_of(dates: Floats) -> PeriodLength | None:
    """The longest period that hardly any two days share, if the dates make a regular run of those."""
    days = np.unique(dates // DAY) * DAY
    for per in reversed(PeriodLength):
        gaps = np.diff(per.numbers(days))
        if len(gaps) and np.mean(gaps > 0) >= _NEARLY_ALL:
            return per if np.mean(gaps == 1) >= _REGULAR else None
    return None


def find_series(table: Table, rows: Ints, date: str, places: list[str]) -> Series | None:
    """If these rows have one for each period, or one for each period and each level of one of the `places`."""
    column = table[date]
    dated, in_years = rows[~column.blank[rows]], holds_years(column)
    if len(dated) < max(_NEARLY_ALL * len(rows), FEWEST_PERIODS) or not (in_years or column.kind is Kind.DATE):
        return None
    times = column.values[dated]
    if (per := PeriodLength.YEAR if in_years else _period_of(times)) is None:
        return None
    numbers = times.astype(np.int64) if in_years else per.numbers(times)
    periods, codes = np.unique(numbers, return_inverse=True)
    if len(periods) < FEWEST_PERIODS or np.mean(np.diff(periods) == 1) < _REGULAR:
        return None
    latest, months = np.unique(times)[-3:], PeriodLength.MONTH.numbers
    at_month_end = not in_years and bool((months(latest + DAY) > months(latest)).all())
    for place in (None, *places):
        levels = np.zeros(len(dated), dtype=np.int64) if place is None else table[place].codes[dated].astype(np.int64)
        named = levels >= 0
        count = len(np.unique(levels[named]))
        is_full = named.mean() >= _NEARLY_ALL and named.sum() >= _LEAST_FILLED * count * len(periods)
        if is_full and count <= MOST_LEVELS and len(np.unique((levels * len(periods) + codes)[named])) == named.sum():
            return Series(date, place, per, float(times[named].max()), int(np.ptp(periods)) + 1, in_years, at_month_end)
    return None


def stretches(layout: Layout) -> list[Fold]:
    """The latest first. Each is forecast from all the rows before it, which show every month if they can."""
    series, count = layout.series, len(layout.steps)
    a_year_in = np.searchsorted(layout.steps, layout.steps[0] + series.rhythm.year + 2) if series.has_two_years else 0
    enough = min(int(_LEAST_LEARNT * count), 2 * series.rhythm.year, _PLENTY)
    first = min(max(int(a_year_in), enough, count // 3, FEWEST_PERIODS // 2), count - _FEWEST_STRETCHES)
    length = min(series.rhythm.usual, (count - first) // _FEWEST_STRETCHES)
    folds = []
    for start in range(count - length, first - 1, -length)[:_MOST_STRETCHES]:
        fit, later = layout.rows[:start], layout.rows[start : start + length, layout.known[:start].any(axis=0)]
        folds.append(Fold(np.sort(fit[fit >= 0]), np.sort(later[later >= 0])))
    return [fold for fold in folds if len(fold.held_out)]
