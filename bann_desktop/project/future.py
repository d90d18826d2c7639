"""The rows that a forecast is of, and what the user can say of them: how far ahead, their inputs, and the growth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bann_desktop.model.editing.parts import parse_date
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.series import Layout, Series
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.project.state import FutureValue, State
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.training.forecast.forecaster import calendar_roles
from bann_desktop.training.forecast.regression import GROWTH

_FOR_THE_USUAL = 0.6  # Another default for an input must miss by less than this share of what its usual value does.


@dataclass(frozen=True, eq=False)
class Future:
    """Arrays are `[period, place]`, and `rows` runs through the places within each period. A `place` of None is all."""

    state: State
    series: Series
    periods: int

    @classmethod
    def of(cls, state: State) -> Self | None:
        series = state.series
        if series is None:
            return None
        return cls(state, series, min(state.outlook.periods or series.usual_ahead, series.most_ahead))

    def with_periods(self, periods: float) -> State:
        self.series.require_ahead(periods)
        return replace(self.state, outlook=replace(self.state.outlook, periods=int(periods)))

    @property
    def formula(self) -> Formula:
        return self.state.require_formula()

    @cached_property
    def layout(self) -> Layout:
        return self.state.setup.layout(self.series)

    @cached_property
    def steps(self) -> Ints:
        return self.layout.ahead(self.periods)

    @cached_property
    def going(self) -> Ints:
        """The layout's places that have not ended. Only they are forecast."""
        return np.flatnonzero(~self.layout.ended)

    @cached_property
    def places(self) -> tuple[str, ...]:
        return tuple(self.layout.places[place] for place in self.going.tolist())

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The other columns whose future values the formula needs."""
        return tuple(name for name in self.formula.source_columns if name not in self.series.columns)

    @cached_property
    def defaults(self) -> dict[str, tuple[str, Floats]]:
        """For each input, whichever guess would best have told its latest values: in words, and for the future."""
        layout, defaults = self.layout, {}
        count = len(layout.steps)
        start = max(count - self.series.rhythm.usual, (count + 1) // 2)
        for name in self.inputs:
            column = self.state.setup.table[name]
            values = np.where(layout.known & ~column.blank[layout.rows], column.data[layout.rows], np.nan)
            guesses = _guesses(layout, values, layout.steps[start:], start, column)
            gaps = np.nan_to_num(np.abs([guess - values[start:] for guess in guesses.values()]))
            misses = np.sum(gaps > 0 if column.kind is Kind.CATEGORY else gaps, axis=(1, 2)) * [_FOR_THE_USUAL, 1, 1]
            best = list(guesses)[int(misses.argmin())]
            defaults[name] = best, _guesses(layout, values, self.steps, count, column)[best][:, self.going]
        return defaults

    @cached_property
    def rows(self) -> Table:
        """An input has what was typed for it, or else what the table's own later rows have, or else its default."""
        series, table, count = self.series, self.state.setup.table, len(self.places)
        columns = [series.column(np.repeat(self.steps, count))]
        if series.place:
            a_row_of_each = self.layout.rows.max(axis=0)[self.going]
            columns.append(table[series.place].take(np.tile(a_row_of_each, len(self.steps))))
        places = {fold(place): index for index, place in enumerate(self.places)}
        periods = {step: index for index, step in enumerate(self.steps.tolist())}
        for name in self.inputs:
            column, values = table[name], self.defaults[name][1].copy()
            for cell in (*self._planned(column), *(one for one in self.state.outlook.values if one.column == name)):
                period, place = periods.get(int(series.steps(np.array([cell.time]))[0])), places.get(fold(cell.place))
                value = column.level_codes.get(fold(cell.value)) if isinstance(cell.value, str) else cell.value
                if None not in (period, place, value) and isinstance(cell.value, str) == (column.kind is Kind.CATEGORY):
                    values[period, place] = value
            blank = -1 if column.kind is Kind.CATEGORY else np.nan
            columns.append(replace(column, data=np.nan_to_num(values.ravel(), nan=blank).astype(column.data.dtype)))
        return Table.of(*columns)

    def _planned(self, column: Column) -> Iterator[FutureValue]:
        series, table = self.series, self.state.setup.table
        for row in np.flatnonzero((table[series.date].values > series.last) & ~column.blank).tolist():
            place, value = table[series.place].cell(row) if series.place else "", column.cell(row)
            if isinstance(place, str) and value is not None:
                yield FutureValue(column.name, float(table[series.date].values[row]), place, value)

    def rows_in(self, periods: slice, place: int | None) -> Ints:
        rows = np.arange(self.rows.rows).reshape(len(self.steps), -1)[periods]
        return rows.ravel() if place is None else rows[:, place]

    def with_input(self, name: str, rows: Ints, text: str, style: NumberStyle) -> State:
        """`text` is what was typed for these `rows`. Nothing brings the default back."""
        column, times = self.state.setup.table[name], self.rows[self.series.date].values
        cells = {(float(times[row]), self.places[row % len(self.places)]) for row in rows.tolist()}
        values = [one for one in self.state.outlook.values if one.column != name or (one.time, one.place) not in cells]
        if text.strip():
            value = _typed(column, text, style)
            values += (FutureValue(name, time, place, value) for time, place in sorted(cells))
        return replace(self.state, outlook=replace(self.state.outlook, values=tuple(values)))

    def growth(self, place: int | None) -> float | None:
        """The amount for each year to come, if these places have just one."""
        rule = calendar_roles(self.formula, self.series).get(GROWTH)
        if rule is None or rule.slope is None or rule.slope.stride != self.series.slope().stride:
            return None
        if rule.lookup is None or place is None:
            return rule.amounts[0] if len(set(rule.amounts)) == 1 else None
        found = rule.lookup.places.get(fold(self.places[place]))
        return None if found is None else rule.amounts[found]

    def with_growth(self, place: int | None, amount: float) -> Formula:
        """The rule is locked, so that refitting keeps the user's word."""
        formula, series, scale = self.formula, self.series, self.formula.scale
        old = calendar_roles(formula, series).get(GROWTH)
        new = Rule.of(Shape(slope=series.slope()), amount, scale)
        if place is not None and series.place:
            own = (amount if one == place else self.growth(one) for one in range(len(self.places)))
            amounts = tuple(scale.neutral if one is None else one for one in own)
            lookup = Lookup(series.place, self.places, amounts, scale)
            new = Rule.neutral(Shape(slope=series.slope(), lookup=lookup), scale)
        new = replace(new, locked=True)
        return formula.with_rule(formula.rules.index(old), new) if old else formula.plus_rule(new)


def _guesses(layout: Layout, values: Floats, steps: Ints, periods: int, column: Column) -> dict[str, Floats]:
    """Future values of an input from its first so many periods, by their words."""
    recent = np.ma.masked_invalid(values[:periods][-max(layout.series.rhythm.usual, layout.series.rhythm.year) :])
    if column.kind is Kind.CATEGORY or column.is_flag:
        codes = np.unique(recent.compressed())
        counts = [(recent == code).sum(axis=0).filled(0) for code in codes]
        usual = codes[np.argmax(counts, axis=0)] if len(codes) else np.nan
    else:
        usual = np.sort(recent.filled(np.nan), axis=0)[(recent.count(axis=0) - 1) // 2, np.arange(values.shape[1])]
    guesses = {"its usual value of late": np.broadcast_to(usual, (len(steps), values.shape[1]))}
    for words, lag in (("its latest value", 1), (f"the same as {layout.series.before}", 0)):
        repeated = layout.repeated(values, steps, periods, lag)
        guesses[words] = np.where(np.isnan(repeated), usual, repeated)
    return guesses


def _typed(column: Column, text: str, style: NumberStyle) -> float | str:
    if column.kind is Kind.CATEGORY:
        if fold(text) not in column.level_codes:
            raise UserError(f'"{text.strip()}" is not a value of "{column.name}". Type one like "{column.levels[0]}".')
        return column.levels[column.level_codes[fold(text)]]
    if column.is_flag and fold(text) in ("yes", "no"):
        return float(fold(text) == "yes")
    return parse_date(text) if column.kind is Kind.DATE else style.for_column(column.name).parse(text)
