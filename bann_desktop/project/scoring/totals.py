"""Predictions added up by period or by group."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.accuracy.over_time import Summing, TimeQuestion
from bann_desktop.explain.figures.groups import (
    Groups,
    PeriodLength,
    by_band,
    by_each_value,
    by_period,
    with_parts_marked,
)
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.scoring.scored import Scored
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.scores import dated_columns, timeline
from bann_desktop.support.arrays import Bools, Floats

_MOST_SINGLE_NUMBERS = 200  # Up to this many different whole numbers are years or shops, and not amounts to band.
_SPANS = (
    PeriodLength.MONTH,
    PeriodLength.WEEK,
    PeriodLength.DAY,
    PeriodLength.QUARTER,
    PeriodLength.YEAR,
)  # The usual one first.


@dataclass(frozen=True)
class TotalsBy:
    column: str
    span: PeriodLength | None = None  # For a column of dates.

    def __str__(self) -> str:
        return self.column if self.span is None else f"{self.column}, by {self.span}"


@dataclass(frozen=True, eq=False)
class Totals:
    table: Table  # A row for each group, and a last one for all rows.
    words: Mapping[str, Callable[[float], str]]  # How to write the figures of some of its columns.
    sentence: str


def ways_to_total(table: Table) -> list[TotalsBy]:
    """Dates first, then the categories that repeat, then the rest."""

    def place(column: Column) -> tuple[bool, bool]:
        repeats = column.kind is Kind.CATEGORY and 1 < len(column.levels) <= table.rows / 2
        return column.kind is not Kind.DATE, not repeats

    return [
        TotalsBy(column.name, span)
        for column in sorted(table, key=place)
        for span in (_SPANS if column.kind is Kind.DATE else (None,))
    ]


def totals(scored: Scored, by: TotalsBy) -> Totals:
    """Rates do not add up, so they only get their average."""
    groups = _groups(scored.loaded.table[by.column], by.span, scored)
    names, codes = list(groups.names), groups.codes
    if (codes < 0).any():
        names, codes = [*names, "(blank)"], np.where(codes < 0, len(names), codes)

    def summed(values: Floats | Bools) -> Floats:
        sums = np.bincount(codes, np.nan_to_num(values), len(names))
        return np.append(sums, sums.sum())

    style, is_yes_no = scored.style, scored.model.is_yes_no
    predicted, counted = summed(scored.predictions), summed(~np.isnan(scored.predictions))
    sums = (
        {}
        if scored.lacks_exposure
        else {"Expected yeses" if is_yes_no else "Predicted total": np.where(counted, predicted, np.nan)}
    )
    if scored.actual is not None and not np.isnan(scored.actual).all():
        # A total of some of a group's rows would look like a shortfall.
        is_whole = summed(np.isnan(scored.actual)) == 0
        sums["Actual yeses" if is_yes_no else "Actual total"] = np.where(is_whole, summed(scored.actual), np.nan)
    average = "Average prediction"
    if scored.exposures is not None:
        average, counted = "Predicted rate", summed(scored.exposures)
        sums = {f"Total {scored.model.formula.exposure}": counted, **sums}
    figures = {"Rows": summed(np.ones(scored.rows)), **sums, average: predicted / np.where(counted, counted, np.nan)}
    if scored.selected is not None:
        figures["Selected"] = summed(scored.selected)
    title = by.span.capitalize() if by.span else f"By {by.column}"
    heading = Column(title, Kind.CATEGORY, np.arange(len(names) + 1, dtype=np.int32), (*names, "All rows"))

    def total_words(total: float) -> str:
        return (
            style.for_target.exact(round(total))
            if abs(total) >= (10 if is_yes_no else 100)
            else style.for_target.rounded(total)
        )

    words: dict[str, Callable[[float], str]] = dict.fromkeys(sums, total_words)
    words |= dict.fromkeys(("Rows", "Selected"), style.exact)
    words[average] = style.percent if is_yes_no else total_words
    what = "expected number of yeses" if is_yes_no else f"predicted total of {scored.model.formula.target}"
    sentence = f"The {what} is {total_words(predicted[-1])}, over {style.count(scored.rows, 'row')}."
    if scored.lacks_exposure:
        sentence = "Rates do not add up."
    return Totals(Table.of(heading, *map(Column.of_numbers, figures, figures.values())), words, sentence)


def track_record(state: State, by: TotalsBy, style: NumberStyle) -> str:
    """How far such totals were missed on later rows. Only a split by time on those dates can tell."""
    setup = state.setup
    is_split_by_them = setup.is_split_by_time and by.column == setup.time_column
    if by.span is None or not is_split_by_them or by.column not in dated_columns(setup):
        return ""
    return timeline(state, TimeQuestion(by.column, by.span, Summing.TOTAL), style, with_test=False).sentence


def _groups(column: Column, span: PeriodLength | None, scored: Scored) -> Groups:
    if column.kind is Kind.DATE:
        return with_parts_marked(by_period(column, span), column)
    if column.kind is Kind.NUMBER:
        different = np.unique(column.values[~column.blank])
        if len(different) > _MOST_SINGLE_NUMBERS or np.any(different % 1):
            return by_band(column, scored.style)
    return by_each_value(column, scored.style)
