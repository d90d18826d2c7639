"""Whether the open table is a series, or could be reshaped into one, and getting it ready for a forecast."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.data.checks.lone_columns import holds_codes
from bann_desktop.data.exclusions import PickedRows
from bann_desktop.data.fold_plans import FoldPlan, could_label
from bann_desktop.data.loaded import ReadSettings, Summary
from bann_desktop.data.reader import read_again, read_texts
from bann_desktop.data.reshaping import calendar_columns, joined_dates, period_columns
from bann_desktop.data.series import FEWEST_PERIODS, find_series, holds_years
from bann_desktop.model.dates import DAY, Part, PeriodLength
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.lookups import MOST_LEVELS
from bann_desktop.model.series import Layout, Series
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.setup import Setup
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.fitting.straight_line import straight_line
from bann_desktop.training.forecast.inputs import moves_in_step

UNFINISHED = "unfinished last period"
_ROWS_TO_A_PERIOD = 2  # With fewer, a table is no ledger.
_LITTLE, _MUCH = 0.1, 0.5  # Shares of the target's variance.


def place_columns(table: Table) -> list[str]:
    """Those that could name places or products, the one with the fewest first."""
    counts = {one.name: len(np.unique(one.data)) for one in table if could_label(one) or holds_codes(one)}
    return sorted((name for name, count in counts.items() if 1 < count <= MOST_LEVELS), key=counts.__getitem__)


def _dated(table: Table) -> Table:
    """With a column of dates, if it only has their parts."""
    dates = None if any(column.kind is Kind.DATE for column in table) else joined_dates(table)
    return Table((*table, dates), table.rows) if dates else table


def date_columns(table: Table) -> list[str]:
    return [column.name for column in _dated(table) if column.kind is Kind.DATE]


def series_in(setup: Setup, date: str | None = None, place: str | None = None) -> Series | None:
    """It may take a date that the table only has the parts of, or places that are read as numbers."""
    table, name = _dated(setup.table), setup.target_name
    rows = setup.target.known_rows() if setup.target else np.arange(table.rows)
    places = [place] if place else [one for one in place_columns(setup.table) if one != name]
    labelled = Table(tuple(_as_category(one) if one.name in places else one for one in table), table.rows)
    dates = date_columns(table) or [column.name for column in table if holds_years(column) and column.name != name]
    if date and not (date in table and holds_years(table[date]) and table is not setup.table):
        dates = [date]
    return next(filter(None, (find_series(labelled, rows, one, places) for one in dates if one in table)), None)


def _as_category(column: Column) -> Column:
    if column.kind is Kind.CATEGORY:
        return column
    values, codes = np.unique(column.values, return_inverse=True)
    codes = np.where(column.blank, -1, codes).astype(np.int32)
    return Column(column.name, Kind.CATEGORY, codes, tuple(map(str, values)))


def for_training(setup: Setup, *, may_forecast: bool) -> Setup:
    """Ready to forecast, if it is plainly a series and is tested by time, and otherwise for ordinary training."""
    plan, target = setup.plan, setup.require_target()
    if plan and may_forecast and plan.by in (None, FoldsBy.TIME) and target.kind.has_units and not setup.weighting:
        series = series_in(setup, plan.column)
        ready = _forecasting(setup, series, plan) if series else None
        if ready and (found := ready.folds.series) and (plan.forecasts or _is_plainly_a_series(ready, found)):
            return ready
    return setup.with_plan(replace(plan, forecasts=False)) if plan and plan.forecasts else setup.dealt()


def _is_plainly_a_series(setup: Setup, series: Series) -> bool:
    """It is long enough, and its time and place say much of the target, or more than the other inputs do."""
    if setup.loaded.asked.changes_rows:  # The user has made it one.
        return True
    if series.length < series.rhythm.fewest:
        return False
    layout, table, target = setup.layout(series), setup.table, setup.require_target()
    own = {*series.columns, *calendar_columns(table)}
    others = [name for name in setup.inputs if name not in own and not moves_in_step(table[name], layout)]
    if not others or (share := _share_of_time(layout)) >= _MUCH:
        return True
    rows = layout.rows[layout.known]
    misses = target.values[rows] - straight_line(table.select(others), target, np.sort(rows)).predict(table.take(rows))
    return bool(share >= max(1 - misses.var() / target.values[rows].var(), _LITTLE))


def _share_of_time(layout: Layout) -> float:
    """Of the variance, what the place, a trend, the season and the period before account for: an adjusted R²."""
    series, (periods, places) = layout.series, np.nonzero(layout.known)
    centred, times = np.nan_to_num(layout.values - np.nanmean(layout.values, axis=0)), series.times(layout.steps)
    parts = [Part.WEEKDAY] * (series.per is PeriodLength.DAY) + [Part.MONTH] * series.has_two_years
    seasons = (np.eye(len(part.levels))[part.codes(times)[periods]] for part in parts if not series.in_years)
    before = centred[periods - 1, places] * (periods > 0) / (centred.std() or 1)
    design = np.column_stack([np.ones(len(periods)), periods / len(times), before, *seasons])
    amounts, _, rank, _ = np.linalg.lstsq(design, centred[periods, places])
    left = np.sum((centred[periods, places] - design @ amounts) ** 2) / max(len(periods) - rank - places.max(), 1)
    return float(1 - left / (np.nanvar(layout.values, ddof=1) or 1))


def for_forecasting(setup: Setup, date: str | None = None, place: str | None = None) -> Setup:
    """The user asks for a forecast, so the series' columns become inputs and the test goes by time."""
    target = setup.require_target()
    if not target.kind.has_units:
        raise UserError(f'A forecast needs a column of numbers, and "{target.name}" holds answers.')
    if setup.weighting:
        raise UserError("A forecast cannot have a weight or an exposure. Take that role away on the Data page.")
    if (series := series_in(setup, date, place)) is None:
        raise UserError(_why_no_series(setup, date))
    plan = replace((setup.plan or FoldPlan()).unsealed, by=FoldsBy.TIME, column=series.date)
    if not (ready := _forecasting(setup, series, plan, series.columns)).folds.series:
        raise UserError("No place has rows from long enough ago to test a forecast on.")
    return ready


def _forecasting(setup: Setup, series: Series, plan: FoldPlan, inputs: Sequence[str] = ()) -> Setup:
    asked, is_new = setup.loaded.asked, not plan.forecasts
    if series.date not in setup.table:
        asked = replace(asked, joins_dates=True)
    if series.place and setup.table[series.place].kind is not Kind.CATEGORY:
        asked = replace(asked, kinds={**asked.kinds, series.place: Kind.CATEGORY})
    if plan.by and plan.column != series.date:  # It named the year.
        year = plan.sealed_from
        sealed = year and float(np.datetime64(int(year) - 1970, "Y").astype("M8[s]").astype(float))
        plan = replace(plan, column=series.date, sealed_from=sealed)
    setup = setup if asked is setup.loaded.asked else reading(setup, asked)
    if missing := [name for name in inputs if name not in setup.inputs]:
        setup = setup.with_roles(dict.fromkeys(missing, True))
    if (plan := replace(plan, forecasts=True)) != setup.plan or not setup.folds.series:
        setup = setup.with_plan(plan)
    # Only the first time, so that rows which the user brings back stay.
    return _without_unfinished_periods(setup) if is_new else setup


def _without_unfinished_periods(setup: Setup) -> Setup:
    series, rows = setup.folds.series, setup.folds.learnt
    if series is None or not (layout := setup.layout(series)).unfinished:
        return setup
    times = setup.table[series.date].values
    rows = rows[times[rows] <= series.last]
    rows = rows[series.steps(times[rows]) >= layout.steps[-layout.unfinished]]
    shorter = setup.leaving_out(PickedRows(UNFINISHED, rows))
    return shorter if shorter.folds.series else setup


def _why_no_series(setup: Setup, date: str | None) -> str:
    table = _dated(setup.table)
    dates = [date] if date else date_columns(table) or [column.name for column in table if holds_years(column)]
    if not dates or not (table[dates[0]].kind is Kind.DATE or holds_years(table[dates[0]])):
        if has_period_columns(setup):
            return "This table has a column for each period. To forecast it, turn those into rows on the Data page."
        lack = f'"{date}" does not hold dates' if date else "This table has no column of dates"
        return f"{lack}, so it cannot be forecast. A forecast needs a row for each day, week, month, quarter or year."
    if summary := offered_summary(setup):
        return (
            f'This table is not a series: "{summary.date}" does not give one row to each period and place. If its rows '
            f"are sales or the like, sum them by period first: on the Data page, or with --per {summary.per}."
        )
    return (
        f"This table is not a series: a forecast needs at least {FEWEST_PERIODS} days, weeks, months, quarters or "
        f'years in a regular run of "{dates[0]}", with one row for each, or one for each place.'
    )


def reading(setup: Setup, asked: ReadSettings, progress: Progress = SILENT) -> Setup:
    return setup.with_table(read_again(setup.loaded, asked, progress))


def has_period_columns(setup: Setup) -> bool:
    return not setup.loaded.asked.changes_rows and period_columns(setup.loaded.table, read_texts) is not None


def offered_summary(setup: Setup) -> Summary | None:
    """For a ledger: by the longest period, up to a month, of which it has enough."""
    table = _dated(setup.loaded.table)
    dates = [table[name] for name in date_columns(table) if not table[name].blank.all()]
    if not dates or setup.loaded.asked.summary or series_in(setup):
        return None
    days = dates[0].values[~dates[0].blank] // DAY * DAY
    for per in (PeriodLength.MONTH, PeriodLength.QUARTER, PeriodLength.WEEK, PeriodLength.DAY):
        periods = np.unique(per.numbers(days))
        if FEWEST_PERIODS + 2 <= len(periods) <= len(days) / _ROWS_TO_A_PERIOD and np.median(np.diff(periods)) == 1:
            return Summary(dates[0].name, per)
    return None
