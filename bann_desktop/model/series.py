"""A series: one value for each period, perhaps in each of some places. Its rows are laid out by period and place."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bann_desktop.model.dates import DAY, EARLIEST, LATEST, PeriodLength
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.slopes import UP, Period, Slope
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.words import some_listed
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import Json, decoded, require

SHUT = 0.0001  # The factor for times at which a series is always 0, which percentages cannot quite reach.
_MOST_NAMED = 4
_CUT_SHORT, _BEYOND_DOUBT = 0.75, 6  # An unfinished period has under this share, and is out by so many usual changes.


def shuts(rule: Rule) -> bool:
    return not rule.scale.is_linear and rule.shape.is_step and rule.amount <= SHUT


class Rhythm(NamedTuple):
    """All in periods."""

    year: int
    usual: int  # How far ahead a long history is forecast unless it is told, and how far it is tested.
    most: int
    silence: int  # A place with no row for longer than this has ended.
    fewest: int  # A shorter history is forecast only if that is asked for.


_RHYTHMS = {
    PeriodLength.DAY: Rhythm(364, 91, 731, 14, 56),  # A Saturday is compared with a Saturday.
    PeriodLength.WEEK: Rhythm(52, 26, 156, 4, 20),
    PeriodLength.MONTH: Rhythm(12, 12, 60, 2, 12),
    PeriodLength.QUARTER: Rhythm(4, 8, 20, 1, 8),
    PeriodLength.YEAR: Rhythm(1, 3, 10, 1, 8),
}


@dataclass(frozen=True)
class Series:
    """Its fields are keys of the project file."""

    date: str
    place: str | None
    per: PeriodLength
    last: float  # The latest value of the `date` column that is learnt from.
    length: int  # The periods from the first to that one.
    in_years: bool = False  # The column holds years as numbers, and not dates.
    at_month_end: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.date, self.place) if self.place else (self.date,)

    def suits(self, table: Table) -> bool:
        kinds = Kind.NUMBER if self.in_years else Kind.DATE, Kind.CATEGORY
        return all(name in table and table[name].kind is kind for name, kind in zip(self.columns, kinds, strict=False))

    @property
    def rhythm(self) -> Rhythm:
        return _RHYTHMS[self.per]

    @property
    def has_two_years(self) -> bool:
        """With less, a yearly pattern cannot be told from a trend, or from luck."""
        return self.length >= 2 * self.rhythm.year

    @property
    def usual_ahead(self) -> int:
        return max(min(self.rhythm.usual, 2 * self.length // 3), 1)

    @property
    def most_ahead(self) -> int:
        return max(self.rhythm.usual, min(self.rhythm.most, self.length))

    def require_ahead(self, periods: float) -> None:
        if not 1 <= periods <= self.most_ahead or periods % 1:
            raise UserError(
                f"This table can be forecast from 1 to {self.most_ahead} whole {self.per}s ahead. "
                "Any further, and its rows say too little."
            )

    @property
    def lag(self) -> int:
        """The rival of a forecast repeats the value from so many periods before."""
        return self.rhythm.year if self.has_two_years else 7 if self.per is PeriodLength.DAY else 1

    @property
    def before(self) -> str:
        """What that lag is called."""
        return "a year before" if self.has_two_years else f"the last {'week' if self.lag > 1 else self.per}"

    def steps(self, times: Floats) -> Ints:
        """How many periods after the last each is. None may be blank."""
        if self.in_years:
            return np.rint(times - self.last).astype(np.int64)
        return self.per.numbers(times) - int(self.per.numbers(np.array([self.last]))[0])

    def times(self, steps: Ints) -> Floats:
        """As the column would hold them. They keep the last date's weekday, or its day of the month."""
        if self.in_years:
            return np.asarray(self.last + steps)
        if not self.per.months:
            return np.asarray(self.last + steps * DAY * (7 if self.per is PeriodLength.WEEK else 1))
        last = np.datetime64(int(self.last), "s")
        month = last.astype("datetime64[M]")
        first, after = ((month + (steps * self.per.months + one).astype("m8[M]")).astype("M8[s]") for one in (0, 1))
        final = after - np.timedelta64(DAY - int(self.last % DAY), "s")
        return np.asarray(final if self.at_month_end else np.minimum(first + (last - month), final)).astype(np.float64)

    def column(self, steps: Ints) -> Column:
        return (Column.of_numbers if self.in_years else Column.of_dates)(self.date, self.times(steps))

    def name_of(self, step: int) -> str:
        time = float(self.times(np.array([step]))[0])
        return str(int(time)) if self.in_years else self.per.name_of(time)

    def slope(self, end: float = UP) -> Slope:
        """In years, from the last period."""
        return Slope(self.date, self.last, end, period=None if self.in_years else Period.YEAR)

    def words(self, periods: int, style: NumberStyle) -> str:
        return style.count(periods, self.per.value)


def decode_series(saved: Json) -> Series:
    series = decoded(Series, saved)
    require(series.length > 0 and EARLIEST <= series.last <= LATEST)
    return series


@dataclass(frozen=True, eq=False)
class Layout:
    """Only periods and places that have a row are in it."""

    series: Series
    steps: Ints  # Of each period, ascending to 0.
    places: tuple[str, ...]  # One with no name, if the series has no places.
    rows: Ints = field(repr=False)  # [period, place]: the table's row, or -1.
    values: Floats = field(repr=False)  # [period, place]: the target, or NaN.

    @classmethod
    def of(cls, series: Series, table: Table, target: Floats, rows: Ints) -> "Layout":
        """Rows with no date or no place are passed over."""
        rows = rows[~np.any([table[name].blank[rows] for name in series.columns], axis=0)]
        steps, periods = np.unique(series.steps(table[series.date].values[rows]), return_inverse=True)
        names = table[series.place] if series.place else Column.of_codes("", np.zeros(table.rows, np.int32), ["all"])
        codes, places = np.unique(names.codes[rows], return_inverse=True)
        grid = np.full((len(steps), len(codes)), -1)
        grid[periods, places] = rows
        if series.place:  # A sheet often has 0 for the time before a place opened, or after it closed.
            is_zero = (grid >= 0) & (target[grid] == 0)
            is_open = _between_any((grid >= 0) & ~is_zero)
            is_shut = ~is_open & is_open.any(axis=0) & is_open.any(axis=1, keepdims=True)
            grid[is_shut & ~(is_zero & is_open).any(axis=0)] = -1
        levels = tuple(names.levels[code] for code in codes.tolist()) if series.place else ("",)
        return cls(series, steps, levels, grid, np.where(grid >= 0, target[grid], np.nan))

    @cached_property
    def known(self) -> Bools:
        return self.rows >= 0

    @cached_property
    def ended(self) -> Bools:
        """The places that have been silent for long, and for longer than ever before."""
        since = np.arange(len(self.steps))[:, None] - self._latest
        longest = np.where(_between_any(self.known), since, 0).max(axis=0)
        return np.asarray(since[-1] > np.maximum(longest, self.series.rhythm.silence))

    @cached_property
    def _latest(self) -> Ints:
        """[period, place]: the latest period so far in which the place has a row, or -1."""
        return np.maximum.accumulate(np.where(self.known, np.arange(len(self.steps))[:, None], -1))

    def span_of(self, rows: Ints) -> slice:
        """The periods from the first of these rows to the last."""
        periods = np.flatnonzero(np.isin(self.rows, rows).any(axis=1))
        return slice(int(periods.min(initial=len(self.steps) - 1)), int(periods.max(initial=-1)) + 1 or len(self.steps))

    def on_open_days(self, steps: Ints) -> Ints:
        """Without the weekdays on which a daily series has had no row for a year, as when a shop is shut."""
        if self.series.per is not PeriodLength.DAY:
            return steps
        seen = self.steps[self.steps > -self.series.rhythm.year]
        return steps[np.isin(steps % 7, seen % 7)]

    def ahead(self, periods: int) -> Ints:
        """The steps of so many periods to come."""
        return self.on_open_days(np.arange(1, 7 * periods + 1))[:periods]

    def repeated(self, values: Floats, steps: Ints, periods: int, lag: int = 0, *, exactly: bool = False) -> Floats:
        """[step, place]: of the first so many periods, the latest value from whole lags before, or else NaN.

        Unless `exactly`, a gap is filled by the value before it.
        """
        lag, places = lag or self.series.lag, np.arange(len(self.places))
        wanted = steps + (self.steps[periods - 1] - steps) // lag * lag
        found = np.searchsorted(self.steps[:periods], wanted, "right") - 1
        latest = self._latest[found.clip(0)]
        is_gap = (latest < 0) | (exactly & (self.steps[latest] != wanted[:, None]))
        return np.where(is_gap, np.nan, values[latest, places])

    @property
    def unfinished(self) -> int:
        """How many of the last periods are: those still at 0, or one that is far too low."""
        totals = np.nansum(np.abs(self.values), axis=1)
        filled = np.flatnonzero(totals)
        ends_in_zeros = len(totals) > len(filled) > 0 and len(filled) == filled[-1] + 1
        if ends_in_zeros and totals[filled[-1]] > np.median(totals[filled]) / 4:
            return len(totals) - len(filled)
        return int(self._ends_too_low)

    @property
    def _ends_too_low(self) -> bool:
        """Whether the last period is so far below its usual change that it must have been cut short."""
        if self.series.per is PeriodLength.DAY or np.nanmin(self.values) < 0:
            return False
        both = self.known[1:] & self.known[:-1]
        now, before = (np.where(both, side, 0).sum(axis=1) + 1e-300 for side in (self.values[1:], self.values[:-1]))
        changes = np.full(1 - self.steps[0], np.nan)  # By step, from the period straight before.
        follows = np.diff(self.steps) == 1
        changes[self.steps[1:] - self.steps[0]] = np.where(follows, np.log(now) - np.log(before), np.nan)
        year = self.series.rhythm.year
        surprises = changes[year:] - changes[:-year] if 1 < year < len(changes) - _BEYOND_DOUBT else changes
        if not len(earlier := surprises[:-1][~np.isnan(surprises[:-1])]):
            return False
        least = min(np.log(_CUT_SHORT), -_BEYOND_DOUBT * np.median(np.abs(earlier)), 1.5 * np.quantile(earlier, 0.02))
        return bool(surprises[-1] < least and changes[-1] < np.log(_CUT_SHORT))

    def remarks(self, dates: Column) -> Iterator[str]:
        """What is irregular about it, and what a forecast does about that. `dates` has all of the table's rows."""
        series, known = self.series, self.known
        if not series.has_two_years:
            yield "There are under two years of rows, so the forecast has no yearly pattern."
        missing = np.setdiff1d(self.on_open_days(np.arange(self.steps[0], 0)), self.steps)
        has_row = np.isin(missing, series.steps(dates.values[~dates.blank]))
        for lack, steps in (("row", missing[~has_row]), ("figure to learn from", missing[has_row])):
            if periods := [*map(series.name_of, steps.tolist())]:
                named = some_listed(periods, _MOST_NAMED)
                yield f"There is no {lack} for {named}, which {'are' if periods[1:] else 'is'} passed over."
        if (has_gaps := np.sum(_between_any(known) & ~known, axis=0) > 0).any():
            yield f"Some {series.per}s are missing for {self._named(has_gaps)}, and are passed over."
        if (is_late := (known.argmax(axis=0) > series.rhythm.silence) & ~self.ended).any():
            names = self._named(is_late, known.argmax(axis=0))
            yield f"Began late: {names}. With under two years of its own, a place follows the others' pattern."
        if self.ended.any():
            yield f"Ended, and so not forecast: {self._named(self.ended, self._latest[-1])}."

    def _named(self, chosen: Bools, periods: Ints | None = None) -> str:
        def name(place: int) -> str:
            when = "" if periods is None else f" ({self.series.name_of(self.steps[periods[place]])})"
            return f'"{self.places[place]}"{when}'

        return some_listed([*map(name, np.flatnonzero(chosen).tolist())], _MOST_NAMED)


def _between_any(flags: Bools) -> Bools:
    """From each column's first true to its last."""
    return np.asarray(np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1])
