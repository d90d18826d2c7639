"""Actual against predicted, period by period, beside what happened a year before."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bann_desktop.explain.figures.figure import Figure, Groups, by_period, with_parts_marked
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.dates import DAY, PeriodLength, date_text
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Bools, Floats, Ints

_DAYS_IN = {
    PeriodLength.DAY: 1,
    PeriodLength.WEEK: 7,
    PeriodLength.MONTH: 31,
    PeriodLength.QUARTER: 92,
    PeriodLength.YEAR: 366,
}
_MOST_EASY_PERIODS = 160
_WEEKS_IN_A_YEAR = 52


class Summing(StrEnum):
    AVERAGE = "average"
    TOTAL = "total"


@dataclass(frozen=True)
class TimeQuestion:
    column: str
    span: PeriodLength
    summing: Summing = Summing.AVERAGE


@dataclass(frozen=True, eq=False)
class OverTime(Figure):
    """Each array has an entry per period that has rows."""

    question: TimeQuestion
    quantity: str  # "Total Sales"
    is_share: bool
    names: tuple[str, ...]
    periods: Floats  # As in `Groups`.
    actual: Floats
    predicted: Floats
    year_before: Floats  # NaN where the table does not reach back so far.
    later: tuple[float, float] | None  # When the rows that were predicted from earlier ones begin and end.


def easy_span(column: Column) -> PeriodLength:
    """The finest period that suits these dates and is easy to read."""
    days = np.unique(column.values[~column.blank] // DAY)
    usual_gap, length = (float(np.median(np.diff(days))), float(np.ptp(days))) if len(days) > 1 else (1.0, 0.0)
    shortest = max(usual_gap, length / _MOST_EASY_PERIODS)
    return next((span for span in PeriodLength if shortest <= _DAYS_IN[span]), PeriodLength.YEAR)


def over_time(misses: Misses, question: TimeQuestion, later: Ints | None, style: NumberStyle) -> OverTime:
    """`later` has the table's rows that were predicted from earlier ones. Some row must have a date."""
    whole = misses.table[question.column]
    undated = int(np.count_nonzero(whole.blank[misses.rows]))
    misses = misses.among(~whole.blank[misses.rows])
    dates = whole.take(misses.rows)
    whole_periods = by_period(dates, question.span)
    groups = with_parts_marked(whole_periods, dates)
    assert groups.periods is not None
    series = [_by_period(groups, side, misses.weights, question) for side in (misses.actual, misses.predicted)]
    series.append(_year_before(misses, dates.values, groups, question))
    actual, predicted, year_before = map(style.per_base, series) if question.summing is Summing.AVERAGE else series
    is_later = np.isin(misses.rows, () if later is None else later)
    judged = groups.means(is_later.astype(np.float64)) > 0.5  # The sentence is about the periods that mostly are.
    is_share = bool(misses.answers) and question.summing is Summing.AVERAGE
    where = "In the shaded stretch" if judged.any() else "Over these rows"
    if not judged.any():
        judged = np.ones_like(judged)
    sentence = f"{where}, {_reading(actual[judged], predicted[judged], year_before[judged], question, is_share, style)}"
    caption = misses.scope(style)
    if (latest := np.nanmax(whole.values)) > dates.values.max():
        caption += f" The table's latest rows, up to {date_text(latest)}, are not among them."
    if parts := [name for name, plain in zip(groups.names, whole_periods.names, strict=True) if name != plain]:
        caption += f" Only a part of its {question.span}: {listed(parts)}."
    if undated:
        caption += f" Left out for having no date: {style.count(undated, 'row')}."
    if is_later.any():
        caption += " In the shaded stretch, each row is predicted from earlier rows alone."
    else:
        caption += " Only a test by time on this column shows how the formula does on later dates."
    return OverTime(
        sentence=sentence,
        caption=caption,
        question=question,
        quantity=quantity_name(misses, question.summing, style),
        is_share=is_share,
        names=groups.names,
        periods=groups.periods,
        actual=actual,
        predicted=predicted,
        year_before=year_before,
        later=(float(dates.values[is_later].min()), groups.periods[-1, 1]) if is_later.any() else None,
    )


def _by_period(groups: Groups, values: Floats, weights: Floats, question: TimeQuestion) -> Floats:
    """With an exposure among the weights, a weighted sum of rates is the total."""
    totals, weighed = groups.sums(values * weights), groups.sums(weights)
    if question.summing is Summing.TOTAL:
        return np.where(weighed > 0, totals, np.nan)
    return totals / np.where(weighed > 0, weighed, np.nan)


def _year_before(misses: Misses, dates: Floats, groups: Groups, question: TimeQuestion) -> Floats:
    """Moves every row a year on, and gathers them again."""
    assert groups.periods is not None
    days = dates // DAY
    # A Saturday is compared with a Saturday, and a month of weekly rows with as many weeks.
    by_weeks = question.span in (PeriodLength.DAY, PeriodLength.WEEK) or np.ptp(days % 7) == 0
    moved = days + 7 * _WEEKS_IN_A_YEAR if by_weeks else _same_day_next_year(days)
    starts, ends = (groups.periods // DAY).T
    codes = np.searchsorted(starts, moved, "right") - 1
    # The last period may be unfinished, so it is compared with as much of the year before.
    codes[(moved >= ends[codes]) | (moved > days.max())] = -1
    figures = _by_period(Groups(groups.names, codes), misses.actual, misses.weights, question)
    first_days = np.full(len(starts), np.inf)
    np.minimum.at(first_days, groups.codes, days)
    return np.where(first_days >= moved.min(), figures, np.nan)


def _same_day_next_year(days: Floats) -> Floats:
    """29 February goes to the 28th."""
    months = days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
    this_month, a_year_on, the_month_after = (
        (months + np.timedelta64(later, "M")).astype("datetime64[D]").astype(np.float64) for later in (0, 12, 13)
    )
    return np.asarray(np.minimum(a_year_on + (days - this_month), the_month_after - 1))


def quantity_name(misses: Misses, summing: Summing, style: NumberStyle) -> str:
    name = style.name(misses.formula.target)
    if misses.answers:
        return f"{'Number' if summing is Summing.TOTAL else 'Share'} where {name} is {misses.answers[1]}"
    return f"Total {name}" if summing is Summing.TOTAL else f"Average {misses.target(style)}"


def _reading(
    actual: Floats, predicted: Floats, year_before: Floats, question: TimeQuestion, is_share: bool, style: NumberStyle
) -> str:
    def miss(guesses: Floats, periods: Bools) -> str:
        size, level = (float(np.abs(values[periods]).mean()) for values in (guesses - actual, actual))
        if is_share:
            return f"{style.rounded(100 * size, 2)} percentage points"
        return f"±{style.per_unit.for_target.rounded(size)}" + (f" ({style.percent(size / level)})" if level else "")

    everywhere, known = np.ones(len(actual), dtype=bool), ~np.isnan(year_before)
    words = f"a {question.span}'s {question.summing} is typically missed by {miss(predicted, everywhere)}."
    if known.all():
        words += f' "Same as a year before" misses by {miss(year_before, known)}.'
    elif known.any():
        words += (
            f' Where the year before is known, "same as a year before" misses by {miss(year_before, known)}, '
            f"and the formula by {miss(predicted, known)}."
        )
    return words
