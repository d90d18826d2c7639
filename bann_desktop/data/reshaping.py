"""Making a series of a table as it is read: month columns into rows, a year and a month into a date, and sums.

They are settings of the reading, so a changed file is reshaped in the same way.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from bann_desktop.data.cells.written_dates import is_month, month_numbers
from bann_desktop.data.checks.lone_columns import holds_codes, is_named_like_id, is_named_like_ratio, name_words
from bann_desktop.data.loaded import LoadedTable, Summary, require_shape
from bann_desktop.data.series import holds_years
from bann_desktop.model.dates import DAY, EARLIEST, PeriodLength, date_text
from bann_desktop.model.table import Column, ColumnFormat, Kind, Table, fold, unused_name
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError

ColumnReader = Callable[[Sequence[str]], Column]  # Reads some texts as the cells of one column.

_FEWEST_COLUMNS = 4
_BLANK_PLACE = "(blank)"
_MONTH_WORDS = frozenset({"month", "mon", "mo", "mth", "monat", "mois", "mes"})
_QUARTER_WORDS = frozenset({"quarter", "qtr", "quartal", "trimestre"})
_QUARTERS = {name: 3 * number - 2 for number in (1, 2, 3, 4) for name in (f"q{number}", f"qtr{number}")}
_LONG_SILENCE = 2  # A gap at the end of a ledger, or of a place, means something if it is this many times the longest.


def reshaped(loaded: LoadedTable, read: ColumnReader) -> LoadedTable:
    asked = loaded.asked
    if asked.turns_columns:
        loaded = _turned(loaded, read)
    if asked.joins_dates:
        if (dates := joined_dates(loaded.table)) is None:
            raise UserError("The table no longer has a column of years, with one of months or quarters.")
        parts = listed(quoted(calendar_columns(loaded.table)))
        loaded = _with(loaded, [*loaded.table, dates], f'"{dates.name}" was made from {parts}.')
    return _summed(loaded, asked.summary) if asked.summary else loaded


def _with(loaded: LoadedTable, columns: Sequence[Column], *notices: str) -> LoadedTable:
    table = Table.of(*columns)
    formats = {one.name: loaded.formats.get(one.name, ColumnFormat(one.kind)) for one in table}
    unreadable = {} if loaded.asked.changes_rows else loaded.unreadable
    return replace(loaded, table=table, formats=formats, unreadable=unreadable, notices=(*loaded.notices, *notices))


def _months_named(names: Sequence[str]) -> Floats:
    """From 1, and NaN for any other name. A quarter stands for its first month."""
    numbers = month_numbers([name for name in names if is_month(name) and not any(map(str.isdigit, name))])
    return np.array([numbers.get(name) or _QUARTERS.get(fold(name), np.nan) for name in names], dtype=np.float64)


def _months_in(column: Column) -> Floats | None:
    if column.kind is Kind.CATEGORY and len(column.levels) <= 12:
        months = _months_named(column.levels)
        return None if not len(months) or np.isnan(months).any() else np.append(months, np.nan)[column.codes]
    for words, months_in_one in ((_MONTH_WORDS, 1), (_QUARTER_WORDS, 3)):
        if column.kind is Kind.NUMBER and not words.isdisjoint(name_words(column.name)):
            is_valid = np.isin(column.values[~column.blank], range(1, 12 // months_in_one + 1)).all()
            return (column.values - 1) * months_in_one + 1 if is_valid else None
    return None


def calendar_columns(table: Table) -> list[str]:
    """Those that only tell a row's year, month or quarter."""
    return [column.name for column in table if holds_years(column) or _months_in(column) is not None]


def joined_dates(table: Table) -> Column | None:
    """The first day of each row's month, if the table gives the year and the month (or quarter) apart."""
    years = next(filter(holds_years, table), None)
    months = [found for found in map(_months_in, table) if found is not None]
    if years is None or not months:
        return None
    count = 12 * (years.values - 1970) + max(months, key=lambda found: len(np.unique(found))) - 1
    seconds = np.nan_to_num(count).astype(np.int64).astype("datetime64[M]").astype("datetime64[s]").astype(np.float64)
    return Column.of_dates(unused_name("Date", table.names), np.where(np.isnan(count), np.nan, seconds))


def period_columns(table: Table, read: ColumnReader) -> tuple[list[str], Column] | None:
    """The columns that are headed by periods, and those periods as a column: of dates, years or months."""
    names = [column.name for column in table if column.kind is Kind.NUMBER or column.blank.all()]
    numbered = [name for name in names if sum(map(str.isdigit, name)) > 1]
    if len(numbered) >= _FEWEST_COLUMNS:
        periods = read(numbered)
        periods = replace(periods, name="Date" if periods.kind is Kind.DATE else "Year")
        if periods.kind is Kind.DATE or holds_years(periods):
            return [*compress(numbered, ~periods.blank)], periods.take(~periods.blank)
    months = [name for name, month in zip(names, _months_named(names), strict=True) if month > 0]
    if len(months) >= _FEWEST_COLUMNS and any(map(holds_years, table)):
        return months, Column.of_texts("Month", months)
    return None


def _turned(loaded: LoadedTable, read: ColumnReader) -> LoadedTable:
    table = loaded.table
    if (found := period_columns(table, read)) is None:
        raise UserError("The table has no columns that are headed by months, quarters or years.")
    names, periods = found
    others = [column for column in table if column.name not in names]
    kept = [one for one in others if one.kind is not Kind.NUMBER or holds_years(one) or _is_label(one)]
    values = np.array([np.full(table.rows, np.nan) if one.blank.all() else one.values for one in table.select(names)])
    columns, rows = np.nonzero(~np.isnan(values))
    if not len(rows):
        raise UserError("The columns that are headed by periods hold no numbers.")
    taken = [one.name for one in kept]
    made = [replace(periods.take(columns), name=unused_name(periods.name, taken)), *(one.take(rows) for one in kept)]
    made.append(Column.of_numbers(unused_name("Value", taken), values[columns, rows]))
    notice = f'The {len(names)} columns from "{names[0]}" to "{names[-1]}" were turned into rows of "{made[-1].name}".'
    if dropped := [f'"{one.name}"' for one in others if one not in kept]:
        notice += f" Left out, for belonging to no period: {listed(dropped)}."
    written = replace(loaded.formats[names[int(columns[0])]], kind=Kind.NUMBER)
    return _with(replace(loaded, formats={**loaded.formats, made[-1].name: written}), made, notice)


def _is_label(column: Column) -> bool:
    return is_named_like_id(column.name, or_subject=True) or holds_codes(column)


def _summed(loaded: LoadedTable, summary: Summary) -> LoadedTable:
    table, per = loaded.table, summary.per
    dates, places = table[summary.date], table[summary.place] if summary.place else None
    if dates.kind is not Kind.DATE or dates.blank.all():
        raise UserError(f'"{dates.name}" does not hold dates, so the rows cannot be gathered by {per}.')
    rows, notices = np.flatnonzero(~dates.blank), list[str]()
    if undated := table.rows - len(rows):
        notices.append(f'Left out for having no "{dates.name}": {undated:,} of the rows.')
    for day, is_last in _cut_short(dates.values[rows], per):
        rows = rows[per.numbers(dates.values[rows]) != per.numbers(np.array([day]))]
        side = f"The rows {'end' if is_last else 'begin'} on {date_text(day)}"
        notices.append(f"{side}, so {per.name_of(float(per.bounds(np.array([day]))[0][0]))} is left out as unfinished.")
    starts, periods = np.unique(per.bounds(dates.values[rows])[0], return_inverse=True)
    if places is not None and places.kind is not Kind.CATEGORY:
        raise UserError(f'"{places.name}" does not hold categories, so the rows cannot be gathered by it.')
    levels, codes = _places_of(places) if places else (("",), np.zeros(table.rows, dtype=np.int32))
    shape = len(starts), len(levels)
    require_shape(loaded.source.name, shape[0] * shape[1], 1)
    cells = periods * len(levels) + codes[rows]

    def sums(values: Floats) -> Floats:
        return np.bincount(cells, values, shape[0] * shape[1]).astype(np.float64)

    counts = sums(np.ones(len(rows)))
    kept = np.flatnonzero(counts if summary.averages else _while_open(counts.reshape(shape)))
    made = [Column.of_dates(dates.name, starts[kept // len(levels)])]
    made += [Column.of_codes(places.name, (kept % len(levels)).astype(np.int32), levels)] if places else []
    skipped = calendar_columns(table)
    for column in (one for one in table if one.kind is Kind.NUMBER and one.name not in skipped and not _is_label(one)):
        totals, filled = sums(np.nan_to_num(column.values[rows])), sums(np.where(column.blank[rows], 0.0, 1.0))
        if summary.averages or is_named_like_ratio(column.name):
            totals /= np.where(filled, filled, np.nan)
        made.append(Column.of_numbers(column.name, np.where(filled + (counts == 0), totals, np.nan)[kept].round(9)))
    made.append(Column.of_numbers(unused_name("Rows", table.names), counts[kept]))
    notices.insert(0, f"{summary.words}: {table.rows:,} rows became {len(kept):,}.")
    if zeros := np.count_nonzero(counts[kept] == 0):
        notices.append(f'A "{summary.place}" with no row in a {per} counts as 0 there, which happens {zeros:,} times.')
    return _with(loaded, made, *notices)


def _places_of(column: Column) -> tuple[tuple[str, ...], Ints]:
    """Its levels and codes, with the blanks as one more place. A pivot table may have named that one already."""
    blank_code = column.level_codes.get(_BLANK_PLACE, len(column.levels))
    return (*column.levels, _BLANK_PLACE), np.where(column.blank, blank_code, column.codes)


def _cut_short(dates: Floats, per: PeriodLength) -> list[tuple[float, bool]]:
    """The first and the last day, with whether it is the last, if it leaves more of its period empty than is usual."""
    days = np.unique(dates // DAY) * DAY
    (starts, ends), gaps = per.bounds(days), np.diff(days)
    if starts[0] < EARLIEST or len(np.unique(starts)) < _FEWEST_COLUMNS:
        raise UserError(f"The rows cover too few {per}s to be gathered by {per}. Choose a shorter period.")
    widest = np.quantile(gaps, 0.99, method="higher")
    if np.median(gaps) >= 0.9 * (ends[0] - starts[0]):  # Each date stands for a whole period.
        return []
    ends_early, starts_late = ends[-1] - days[-1] > widest + DAY / 2, days[0] - starts[0] > widest - DAY / 2
    return [(float(days[0]), False)] * int(starts_late) + [(float(days[-1]), True)] * int(ends_early)


def _while_open(counts: Floats) -> Floats:
    """[period, place]: from each place's first row to the end, or to its last if it has been silent for long since."""
    periods = np.arange(len(counts))[:, None]
    latest = np.maximum.accumulate(np.where(counts > 0, periods, -1))
    has_more = np.logical_or.accumulate(counts[::-1] > 0)[::-1]
    longest = np.where((latest >= 0) & has_more, periods - latest, 0).max(axis=0)
    return np.asarray((latest >= 0) & (has_more | (periods[-1] - latest[-1] <= _LONG_SILENCE * longest)))
