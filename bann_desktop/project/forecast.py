"""A forecast for reading: its totals and their ranges, its record on earlier stretches, its chart and its sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bann_desktop.data.checks.lone_columns import is_named_like_ratio
from bann_desktop.data.exclusions import PickedRows
from bann_desktop.explain.figures.forecasts import ForecastFigure, in_a_sentence
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scoring.horizons import ForecastMisses
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.scoring.ranges import range_headings
from bann_desktop.model.table import Column, Table, fold, unused_name
from bann_desktop.model.words import listed, words_after_amount
from bann_desktop.project.assessment import repeated_on
from bann_desktop.project.future import Future
from bann_desktop.project.report import Cells
from bann_desktop.project.series import UNFINISHED
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.forecast.forecaster import calendar_roles
from bann_desktop.training.forecast.inputs import moves_in_step
from bann_desktop.training.forecast.regression import LEVEL, TREND

_MOST_PERIODS_LISTED = 26  # Days or weeks beyond this are gathered by month, where room is short.
_HISTORY_SHOWN = 4  # Times the length of the forecast.
_EVERY = slice(None)
_MONTH_DAYS = 31
_MOST_PLACES_ACROSS = 8


class Estimate(NamedTuple):
    """Of one cell, or of the total of several."""

    value: float
    low: float
    high: float
    before: float  # What the rival would repeat, or NaN if the table lacks any of it.


class Forecast(Future):
    """What the formula gives for the rows to come."""

    @cached_property
    def averages(self) -> bool:
        """Whether its values mean nothing when added up."""
        summary = self.state.setup.loaded.asked.summary
        return bool(summary and summary.averages) or is_named_like_ratio(self.formula.target)

    @property
    def total_name(self) -> str:
        return "Average" if self.averages else "Total"

    @cached_property
    def _misses(self) -> ForecastMisses:
        return self.state.assessment.forecast_misses(self.state.setup)

    @cached_property
    def scored(self) -> Table:
        """The rows, as a saved file has them."""
        inputs, rows = self.formula.completed(self.rows), self.rows
        predicted, target = self.formula.predict(inputs), self.state.setup.table[self.formula.target]
        error_range = self.state.assessment.error_range(self.state.setup)
        assert error_range is not None
        bounds = ScoringModel(self.formula, target=SeenColumn.of(target.take(self.state.background))).range_bounds
        ends = map(bounds.hold, error_range.around(predicted, inputs=inputs))
        names = (unused_name(name, rows.names) for name in ("prediction", "prediction_low", "prediction_high"))
        added = map(Column.of_numbers, names, (predicted, *ends))
        return Table.of(*rows.select(self.series.columns), *added, *rows.select(self.inputs))

    @cached_property
    def _cells(self) -> Floats:
        """[part of an `Estimate`, period, place]"""
        layout, first = self.layout, len(self.series.columns)
        # A place adds nothing to a total until it begins.
        values = np.where(np.logical_or.accumulate(layout.known) | self.averages, layout.values, 0)
        begun = replace(layout, rows=np.where(np.isnan(values), -1, 0))
        before = begun.repeated(values, self.steps, len(layout.steps), exactly=True)[:, self.going]
        return np.array([*(one.values.reshape(before.shape) for one in self.scored.columns[first : first + 3]), before])

    def estimate(self, periods: slice = _EVERY, place: int | None = None) -> Estimate:
        values, lows, highs, before = self._cells[:, periods, _among(place)]
        below, above = (self._misses.reach_of_total(reaches) for reaches in (values - lows, highs - values))
        total = values.sum()
        sums = np.array([total, total - below, total + above, before.sum()])
        return Estimate(*(sums / (values.size if self.averages else 1)).tolist())

    def spans(self, *, briefly: bool = False) -> dict[str, slice]:
        """Each period by its name. `briefly`, many days or weeks are gathered by month."""
        if not briefly or self.series.per.months or len(self.steps) <= _MOST_PERIODS_LISTED:
            return {self.series.name_of(step): slice(at, at + 1) for at, step in enumerate(self.steps.tolist())}
        around = self.layout.on_open_days(np.arange(-_MONTH_DAYS, self.steps[-1] + _MONTH_DAYS))
        starts, whole = (PeriodLength.MONTH.bounds(self.series.times(steps))[0] for steps in (self.steps, around))
        spans, first = {}, 0
        for start, count in Counter(starts.tolist()).items():
            is_whole = self.series.per is PeriodLength.DAY and count == np.sum(whole == start)
            part = "" if is_whole else f" ({self.series.words(count, PLAIN)})"
            spans[PeriodLength.MONTH.name_of(start) + part] = slice(first, first + count)
            first += count
        return spans

    def _listing(self, heading: str, estimates: dict[str, Estimate]) -> list[Column]:
        figures = np.array(list(estimates.values())).T
        is_further = self.series.has_two_years and self.steps[-1] > self.series.lag  # A year before is still to come.
        is_by_weeks = self.series.has_two_years and not self.series.per.months  # Its months are not the calendar's.
        before = (
            "The latest year" if is_further else "52 weeks before" if is_by_weeks else self.series.before.capitalize()
        )
        headings = "Forecast", *range_headings(), before
        return [Column.verbatim(heading, estimates), *map(Column.of_numbers, headings, figures)]

    def by_period(self, place: int | None = None, *, briefly: bool = False) -> list[Column]:
        """The last row is of all the periods together."""
        spans = {**self.spans(briefly=briefly), self.total_name: _EVERY}
        per = self.series.per if len(spans) > len(self.steps) else PeriodLength.MONTH
        return self._listing(per.capitalize(), {name: self.estimate(at, place) for name, at in spans.items()})

    def each_place(self) -> list[Column]:
        """To stand beside `by_period`."""
        values = self._cells[0]
        values = np.vstack([values, values.mean(axis=0) if self.averages else values.sum(axis=0)])
        return [*map(Column.of_numbers, self.places, values.T)] if self.series.place else []

    def by_place(self) -> list[Column]:
        """Over all the periods, the largest first. The last row is of all the places together."""
        order = np.argsort(-self._cells[0].sum(axis=0), kind="stable").tolist()
        estimates = {self.places[place]: self.estimate(place=place) for place in order}
        estimates[unused_name("All", self.places)] = self.estimate()
        return self._listing(self.state.setup.style(PLAIN).name(self.series.place or ""), estimates)

    def record(self, place: int | None = None) -> list[Column]:
        """The typical miss in each earlier stretch, and in all, beside the rival's."""
        own, setup, series = self.state.assessment, self.state.setup, self.series
        is_judged = np.ones(len(own.rows), dtype=bool)
        if place is not None and series.place:
            is_judged = own.table[series.place].is_one_of([self.places[place]])[own.rows]
        stretches = {}
        for rows in filter(len, (one.held_out for one in reversed(own.folds.folds))):
            steps = series.steps(own.table[series.date].values[rows])
            stretches[self._span_words(steps)] = is_judged & np.isin(own.rows, rows)
        stretches = {name: rows for name, rows in (stretches | {"All": is_judged}).items() if rows.any()}
        misses = {"This method": own.values, f"Same as {series.before}": repeated_on(own, setup).values}
        typical = ([np.abs(one[rows]).mean() for rows in stretches.values()] for one in misses.values())
        return [Column.verbatim("Stretch", stretches), *map(Column.of_numbers, misses, typical)]

    def _span_words(self, steps: Ints) -> str:
        first, last = self.series.name_of(steps.min()), self.series.name_of(steps.max())
        return first if first == last else f"{first} to {last}"

    def record_words(self, place: int | None, style: NumberStyle) -> str:
        stretches, *misses = self.record(place)
        if not len(stretches):
            return "It is too new to have been tested on earlier stretches."
        one, other = (style.for_target.rounded(float(column.values[-1])) for column in misses)
        each = f" and {style.name(self.series.place)}" if self.series.place and place is None else ""
        tested = style.count(len(stretches) - 1, "earlier stretch", "earlier stretches")
        does = Scorecard.of(self.state).rival_does if place is None or len(self.places) == 1 else ""
        verdict = does and f" So the figures of {self.series.before} did {does}."
        return (
            f"Tried on {tested}, this method typically missed by {one} for one {self.series.per}{each}, and "
            f'"same as {self.series.before}" by {other}.{verdict}'
        )

    def subject(self, place: int | None) -> str:
        target = self.state.setup.style(PLAIN).name(self.formula.target)
        if self.series.place is None:
            return target
        return f"{self.total_name} {target}" if place is None else f"{target} for {self.places[place]}"

    def outlook_words(self, place: int | None, style: NumberStyle) -> str:
        """It leads with the average period, since a level such as a headcount cannot be added up over time."""
        total, series, count = self.estimate(place=place), self.series, 1 if self.averages else len(self.steps)
        span = self._span_words(self.steps)
        whole, brief = style.for_target.rounded, style.for_target.brief.rounded
        each, added = (
            f"{whole(total.value / over)} (likely {brief(total.low / over)} to {brief(total.high / over)})"
            for over in (count, 1)
        )
        words = f"For {span}, the forecast is {each}"
        if self.periods > 1:
            words = f"From {span}, the forecast for the average {series.per} is {each}"
        now, *_, before = self._cells[..., _among(place)]
        now, before, is_whole = now[~np.isnan(before)].sum(), np.nansum(before), not np.isnan(total.before)
        if before > 0 and now >= 0 and series.has_two_years:
            basis = "a year before" if self.steps[-1] <= series.lag else "the latest year's figures"
            words += f", which is {style.signed(round(float(100 * (now / before - 1)), 1), 2)}% on {basis}"
            words += "" if is_whole else f", leaving out the {series.per}s that had no figure then"
        return words + (f". Added up, that is {added}." if count > 1 else ".")

    def formula_words(self, place: int | None, style: NumberStyle) -> str:
        rows = self.rows.take(np.arange(len(self.places)) if place is None else np.array([place]))
        return in_a_sentence(self.formula, self.series, rows, self.subject(place), style, self.averages)

    def summary(self, style: NumberStyle) -> str:
        """For beside the formula."""
        recent = " Recent rows count more." if self.state.favours_recent else ""
        return f"{self.formula_words(None, style)}{recent} The forecast is on the Predict page."

    def amounts_by_place(self, style: NumberStyle) -> Cells | None:
        """Each place's level at the last date, and the rules that bear on later ones. None if there are too many."""
        formula, scale, roles = self.formula, self.formula.scale, calendar_roles(self.formula, self.series)
        others = [rule for rule in formula.active_rules if rule not in (roles.get(LEVEL), roles.get(TREND))]
        looked_up = {rule.lookup.column for rule in others if rule.lookup}
        if len(self.places) > _MOST_PLACES_ACROSS or looked_up - {self.series.place}:
            return None

        def amounts(rule: Rule) -> list[float]:
            own = dict(zip(map(fold, rule.lookup.levels), rule.amounts, strict=True)) if rule.lookup else {}
            return [own.get(fold(place), rule.amount) for place in self.places]

        levels = amounts(roles[LEVEL]) if LEVEL in roles else [scale.neutral] * len(self.places)
        starts = [scale.amount(scale.effect(formula.start) + scale.effect(level)) for level in levels]
        lines = [("Start", *(style.for_target.brief.rounded(start, 4) for start in starts))]
        for rule in (rule for rule in others if rule.effects.any()):  # Growth has a rule even where there is none.
            is_plain = not (rule.slope or rule.condition.parts)
            words = "always" if is_plain else words_after_amount(Shape(rule.condition, rule.slope), style)
            lines.append((words, *(scale.amount_figure(amount, style) for amount in amounts(rule))))
        headings = ("Rule", *(self.places if self.series.place else ["Amount"]))
        return Cells(headings, tuple(lines), tuple(range(1, len(headings))))

    def figure(self, place: int | None, style: NumberStyle) -> ForecastFigure:
        layout, series = self.layout, self.series
        chosen = self.going if place is None else self.going[[place]]
        shown = layout.steps > -_HISTORY_SHOWN * max(self.periods, series.rhythm.usual)
        # A place with a gap would make the total dip, so such a period is not drawn.
        has_begun = np.logical_or.accumulate(layout.known)[shown][:, chosen]
        count = np.where(has_begun.any(axis=1), has_begun.sum(axis=1) if self.averages else 1, np.nan)
        past = [
            np.where(has_begun, one[shown][:, chosen], 0).sum(axis=1) / count
            for one in (layout.values, self.state.assessment.predicted_in(layout))
        ]
        future = [column.values[:-1] for column in self.by_period(place)[1:4]]
        steps = np.append(layout.steps[shown], self.steps)
        return ForecastFigure(
            f"{self.outlook_words(place, style)} {self.formula_words(place, style)}",
            "The band should hold 9 in 10 of the values to come, if the future is no more surprising than the past.",
            series,
            self.subject(place),
            tuple(map(series.name_of, steps.tolist())),
            series.times(steps),
            *(np.append(one, np.full(len(self.steps), np.nan)) for one in past),
            *(np.append(np.full(len(count), np.nan), one) for one in future),
        )

    def remarks(self, style: NumberStyle) -> Iterator[str]:
        """What it takes as given, and what is irregular in its history."""
        state, series = self.state, self.series
        reasons = [one.reason for one in state.setup.exclusions if isinstance(one, PickedRows) and len(one.rows)]
        if UNFINISHED in reasons:
            yield f"What follows {series.name_of(0)} is so low that it looks unfinished, and is left out: see Data."
        elif self.layout.unfinished:
            yield f"{series.name_of(0)} is so low that it looks unfinished. If it is, leave it out, and train again."
        yield from self.layout.remarks(state.setup.table[series.date])
        for name in (name for name in state.setup.inputs if name not in self.formula.source_columns):
            if moves_in_step(state.setup.table[name], self.layout):
                yield f'"{name}" is not used: it moves in step with the target, so it is no easier to know in advance.'
        if defaults := listed([f'"{name}" is {words}' for name, (words, _) in self.defaults.items()]):
            yield f"Unless a future value is given, {defaults}. The ranges take those values as known."
        if self.periods > (tested := self._misses.actual.shape[1]):
            yield f"Beyond the {series.words(tested, style)} that could be tested, the ranges are less sure."
        if state.favours_recent:
            yield "Recent rows count more, so the formula describes the present, and not the distant past."


def _among(place: int | None) -> slice:
    return _EVERY if place is None else slice(place, place + 1)


def as_cells(columns: Sequence[Column], style: NumberStyle) -> Cells:
    words = style.for_target.aligned(columns[1].values)
    rows = zip(columns[0].levels, *(map(words, column.values.tolist()) for column in columns[1:]), strict=True)
    return Cells(tuple(column.name for column in columns), tuple(rows), tuple(range(1, len(columns))))
