"""A series' level, trend and seasons by discounted least squares, as an average of many such fits.

The fits differ in how fast old rows fade, in whether they follow values or their changes, in whether places share a
trend, and in how much of it carries on. Each counts by how well it forecast earlier stretches. Every place has the
same design matrix, so the work grows in line with the places.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from bann_desktop.model.dates import MONTHS, WEEKDAYS, Part, PeriodLength
from bann_desktop.model.scale import Scale
from bann_desktop.model.series import Layout
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.progress import Progress

# The terms of the design. The trend's is in years from the last period; `GROWTH` takes its place after that.
LEVEL, TREND, GROWTH = 0, 1, 2
BY_MONTH = slice(3, 3 + len(MONTHS))
BY_WEEKDAY = slice(BY_MONTH.stop, BY_MONTH.stop + len(WEEKDAYS))

_HALF_LIVES = (0.75, 3.0, 12.0)  # In years, for the trend and the seasons.
_LEVEL_HALF_LIVES = (0.01, 0.1, 0.3, 1.0)
_SLOWER = {PeriodLength.QUARTER: 1.5, PeriodLength.YEAR: 3.0}  # Long periods give fewer rows, which must last longer.
_AUTOCORRELATIONS = (0.0, 0.9)  # Of the misses. Each row is fitted less this share of the one before.
_FEW_YEARS = 3.5  # From so many on, a tested stretch has two years, or many rows, before it.
_CARRIED = (0.0, 0.5, 1.0)  # Shares of the trend.
_SHARPNESS = 7.5  # A fit's weight falls as its miss to this power, times the root of the number of stretches.
_MOST_STRETCHES, _FEWEST_PERIODS = 16, 3
_LATEST = (0.08, 0.25, 0.5)  # Short stretches at the very end, as shares of a whole one, tell of a recent jump.
_RIDGE, _OWN_RIDGE, _RIGID = 1e-4, 0.02, 1e6
_INPUT_HALF_LIFE, _INPUT_AUTOCORRELATION = 6.0, 0.7
_FLOOR = 0.05  # On the percent scale, a 0 counts as this share of the place's average.


class Seasons(NamedTuple):
    """Which terms are fitted besides the level."""

    trend: bool = False
    weekdays: bool = False
    months: bool = False
    by_place: bool = False  # Each place has months and weekdays of its own.


class Fit(NamedTuple):
    terms: Floats  # [place, term], on the score.
    effects: Floats  # Of each other input.


class Backtest(NamedTuple):
    """A miss is a share of the values forecast, summed over the stretches."""

    fits: dict[int, Fit]  # By the number of periods learnt from.
    miss: float
    blind_miss: float  # The same, had the other inputs been guessed from their past.
    noise: float  # The size of a small place's miss, on the score.


@dataclass(frozen=True, eq=False)
class Regression:
    layout: Layout
    scale: Scale
    ends: Sequence[int]  # How many periods each fold learns from.
    stretch: int  # The periods that a fold forecasts.
    favours_recent: bool
    progress: Progress

    @cached_property
    def scores(self) -> Floats:
        """[period, place], with 0 where there is no row."""
        values = self.layout.values
        floored = np.where(values == 0, _FLOOR * np.nanmean(values, axis=0), values)
        return np.nan_to_num(values if self.scale.is_linear else self.scale.score(floored))

    @cached_property
    def _calendar(self) -> Floats:
        series, steps = self.layout.series, self.layout.steps
        times, months = series.times(steps), max(series.per.months, 1)
        design = np.zeros((len(steps), BY_WEEKDAY.stop if series.per is PeriodLength.DAY else BY_MONTH.stop))
        design[:, LEVEL], design[:, TREND] = 1, (times - series.last) / series.slope().stride
        design[np.arange(len(steps)), BY_MONTH.start + Part.MONTH.codes(times) // months * months] = 1
        if series.per is PeriodLength.DAY:
            design[np.arange(len(steps)), BY_WEEKDAY.start + Part.WEEKDAY.codes(times)] = 1
        return design

    def design(self, seasons: Seasons, end: int) -> Floats:
        """[period, term], as seen from the first `end` periods. A term that is not fitted is 0."""
        design = self._calendar.copy()
        years = (design[:, TREND] - design[end - 1, TREND]) * seasons.trend
        design[:, TREND], design[:, GROWTH] = years.clip(max=0), years.clip(0)
        design[:, BY_MONTH] *= seasons.months and self._steps_in(end) > self.layout.series.rhythm.year
        design[:, BY_WEEKDAY] *= seasons.weekdays
        return design

    def _steps_in(self, end: int) -> int:
        """From the first period to the last of the first `end`, gaps included."""
        return int(self.layout.steps[end - 1] - self.layout.steps[0])

    def _weights(self, half_life: float, end: int) -> Floats:
        """[place, period]"""
        years = self._calendar[:end, TREND] - self._calendar[end - 1, TREND]
        slower = _SLOWER.get(self.layout.series.per, 1.0) if self.favours_recent else np.inf
        # The floor leaves some weight on the rows of a place that has long had none.
        return np.asarray(self.layout.known[:end].T * 0.5 ** np.minimum(-years / (half_life * slower), 500))

    def _equations(self, design: Floats, half_life: float, autocorrelation: float) -> tuple[Floats, Floats, Floats]:
        """The design less a share of its row before, those rows' weights, and each place's Gram matrix."""
        design = _quasi_differences(design, autocorrelation)
        weights = self._weights(half_life, len(design) + 1)[:, 1:] * self.layout.known[: len(design)].T
        pairs = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
        return design, weights, (weights @ pairs).reshape(len(weights), design.shape[1], -1)

    def _fits(self, scores: Floats, seasons: Seasons, design: Floats) -> tuple[Floats, Floats]:
        """`[fit, place, term]` without the level and the growth; and `[fit, half-life, place]`, the levels."""
        end, used = len(scores), np.flatnonzero(design.any(axis=0))
        is_month = (used[1:] >= BY_MONTH.start) & (used[1:] < BY_MONTH.stop)
        spans = np.where(self.layout.known[:end].T, self.layout.steps[end - 1] - self.layout.steps[:end], 0).max(axis=1)
        # A place that is younger than the series keeps to the others' trend for a year, and to their months for two.
        needs = np.minimum(np.where(is_month, 2, used[1:] == TREND) * self.layout.series.rhythm.year - 1, spans.max())
        ridges = np.where((spans[:, None] < needs) | ((used[1:] != TREND) & (not seasons.by_place)), _RIGID, _OWN_RIDGE)
        # Beside the months, the changes of a few years tell a trend only by a few rows' noise, much magnified.
        is_short = is_month.any() and self.layout.series.length < _FEW_YEARS * self.layout.series.rhythm.year
        fitted, shares = [], [0.0 if is_short else share for share in _AUTOCORRELATIONS]
        for half_life, share in product(_HALF_LIVES, shares) if self.favours_recent else [(np.inf, 0.0)]:
            rows, weights, grams = self._equations(design[:, used], half_life, share)
            moments = (weights * _quasi_differences(scores, share).T) @ rows
            # Each place's level is eliminated, so that the places can pool the rest.
            means = grams[:, 0, 1:] / (grams[:, :1, 0] + 1e-300)
            grams = grams[:, 1:, 1:] - means[:, :, None] * grams[:, :1, 1:]
            moments = moments[:, 1:] - means * moments[:, :1]
            identity = np.eye(len(used) - 1)
            pooled = np.linalg.solve(grams.sum(axis=0) + _RIDGE * identity, moments.sum(axis=0))
            own = np.linalg.solve(grams + ridges[:, :, None] * identity, (moments + ridges * pooled)[..., None])[..., 0]
            fitted += [own, np.broadcast_to(pooled, own.shape)]
        terms, levels = np.zeros((len(fitted), len(spans), design.shape[1])), []
        terms[..., used[1:]] = fitted
        for half_life in _LEVEL_HALF_LIVES:
            weights = self._weights(half_life, end)
            weights /= weights.sum(axis=1, keepdims=True) + 1e-300
            levels.append((weights * scores.T).sum(axis=1) - np.einsum("fpt,pt->fp", terms, weights @ design))
        return terms, np.stack(levels, axis=1)

    def partial_products(self, columns: Floats, seasons: Seasons, end: int) -> tuple[Floats, float]:
        """The inner products of what the calendar leaves of `[period, place, column]`, and their degrees of freedom."""
        self.progress.check()
        design = self.design(seasons, end)[:end]
        rows, weights, grams = self._equations(design[:, design.any(axis=0)], _INPUT_HALF_LIFE, _INPUT_AUTOCORRELATION)
        columns = _quasi_differences(columns[:end], _INPUT_AUTOCORRELATION).swapaxes(0, 1)
        weighted = columns * weights[..., None]
        ridge = _RIDGE**2 * np.eye(rows.shape[1])
        left = columns - rows @ np.linalg.solve(grams + ridge, rows.T @ weighted)
        left = (left * np.sqrt(weights)[..., None]).reshape(-1, columns.shape[-1])
        count = weights.sum() ** 2 / (np.sum(weights**2) or 1)
        return left.T @ left, max(float(count) - len(weights) * rows.shape[1], float(count) / 4)

    def _effects(self, scores: Floats, inputs: Floats, seasons: Seasons, end: int) -> Floats:
        if not inputs.shape[-1]:
            return np.zeros(0)
        products, _ = self.partial_products(np.dstack([inputs, scores]), seasons, end)
        # An input that has not yet varied, or that only follows the calendar, gets nothing.
        ridge = np.diag(_RIDGE * inputs[self.layout.known].var(axis=0) + 1e-300)
        effects = np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1])
        return np.array([self.scale.effect(short_amount(effect, self.scale)) for effect in effects.tolist()])

    def backtest(self, seasons: Seasons, inputs: Floats, offsets: Floats) -> Backtest:
        """`inputs` is `[period, place, input]`. `offsets` is what rules that are not being fitted add."""
        count, fits = len(self.layout.steps), {}
        record: dict[int, Floats] = {}  # By the start of a stretch, each fit's miss in each of its periods.
        misses, noise = np.zeros(4), []
        for end in self._origins():
            self.progress.check()
            # In under two years an input cannot be told from the months, so its effect is taken from all the rows.
            is_early = seasons.months and self._steps_in(end) < 2 * self.layout.series.rhythm.year
            effects = self._effects(self.scores - offsets, inputs, seasons, count if is_early else end)
            moves, design = offsets + inputs @ effects, self.design(seasons, end)
            scores, later = (self.scores - moves)[:end], slice(end, end + self.stretch)
            terms, levels = self._fits(scores, seasons, design[:end])
            weights, evidence = self._trust(record, end, (*levels.shape[:2], len(_CARRIED)))
            combined = np.tensordot(weights.sum(axis=(1, 2)), terms, 1)
            combined[:, LEVEL] = np.tensordot(weights.sum(axis=2), levels)
            # Percentages compound, so a year to come may add no more than a shorter history did in all.
            carried = np.multiply(_CARRIED, 1 if self.scale.is_linear else min(-design[0, TREND], 1))
            combined[:, GROWTH] = weights.sum(axis=1) @ carried @ terms[..., TREND]
            self._look_back(combined, scores - design[:end] @ combined.T, design[:end, TREND])
            fits[end] = Fit(combined, effects)
            if end < count:
                years = np.multiply.outer(carried, design[later, GROWTH])[:, None]
                forecasts = (
                    one @ design[later].T + moves[later].T + one[:, TREND, None] * years + level[:, None, :, None]
                    for one, level in zip(terms, levels, strict=True)
                )
                record[end] = np.array([self._misses(one, end) for one in forecasts])
                calendar = combined @ design[later].T
                guesses = np.array([calendar + guess.T for guess in self._guesses(moves, end)])
                # With no record to go by, the fits are weighed blindly, which says little of the method.
                misses += min(evidence + 0.01, 1) * self._misses(guesses, end).sum(axis=-1)
                noise.append(np.where(self.layout.known[later].T, calendar - (self.scores - moves)[later].T, np.nan))
        sizes = np.abs(np.hstack(noise))
        by_place = np.nansum(sizes, axis=1) / np.maximum(np.isfinite(sizes).sum(axis=1), 1)
        return Backtest(fits, misses[0], misses[1:].min(), float(np.quantile(by_place, 0.25)))

    def _trust(self, record: dict[int, Floats], end: int, shape: tuple[int, ...]) -> tuple[Floats, float]:
        """The weights `[fit, half-life, share carried]` by the misses known at `end`, and how many stretches tell."""
        known = [misses[..., : end - start] for start, misses in record.items()][-_MOST_STRETCHES:]
        evidence = sum(misses.shape[-1] for misses in known) / self.stretch
        total = np.sum([np.full(shape, 1e-12), *(misses.sum(axis=-1) for misses in known)], axis=0)
        weights = (total.min() / total) ** (_SHARPNESS * np.sqrt(evidence))
        return weights / weights.sum(), evidence

    def _origins(self) -> list[int]:
        """The folds', those halfway between, some earlier and later ones for the record, and the present."""
        count, series = len(self.layout.steps), self.layout.series
        a_year_in = np.searchsorted(self.layout.steps, self.layout.steps[0] + series.rhythm.year + 2)
        earliest = min(int(a_year_in) if series.has_two_years else _FEWEST_PERIODS, *self.ends)
        stretches_back = (*_LATEST, *np.arange(1, len(self.ends) + 4, 0.5))
        steps = (count - math.ceil(share * self.stretch) for share in stretches_back)
        return sorted({count, *self.ends, *(max(end, earliest) for end in steps)})

    def _guesses(self, moves: Floats, end: int) -> Iterator[Floats]:
        """What the inputs add in the next stretch, and then that as last seen, as a year before, and as of late."""
        layout, actual = self.layout, moves[end : end + self.stretch]
        steps, recent = layout.steps[end : end + self.stretch], slice(max(end - self.stretch, 0), end)
        usual = (moves * layout.known)[recent].sum(axis=0) / np.maximum(layout.known[recent].sum(axis=0), 1)
        yield from (actual, *(np.nan_to_num(layout.repeated(moves, steps, end, lag)) for lag in (1, 0)))
        yield np.broadcast_to(usual, actual.shape)

    def _misses(self, scores: Floats, end: int) -> Floats:
        """`[..., period]`, of some `[..., place, period]`, as a share of the whole stretch's values."""
        later = slice(end, end + self.stretch)
        judged = (self.layout.known[later] & self.layout.known[:end].any(axis=0)).T
        actual = np.where(judged, self.layout.values[later].T, 0)
        misses = np.einsum("...pt,pt->...t", np.abs(self.scale.prediction(scores) - actual), judged)
        return np.asarray(misses / (np.abs(actual).sum() / judged.shape[1] * self.stretch or 1))

    def _look_back(self, terms: Floats, left: Floats, years: Floats) -> None:
        """The trend before the last period has no part in the forecast, so it is turned to fit what is `left`."""
        weights = self._weights(_HALF_LIVES[1], len(left))
        terms[:, TREND] += (weights * left.T) @ years / (weights @ years**2 + _OWN_RIDGE)
        if not self.scale.is_linear:  # Logarithms average low by half their variance, which would leave totals short.
            weights = weights[:, 1:] * self.layout.known[: len(left) - 1].T
            changes = (weights * np.abs(np.diff(left, axis=0).T)).sum(axis=1) / (weights.sum(axis=1) + 1e-300)
            terms[:, LEVEL] += np.pi / 8 * changes**2  # By the mean size of a change, which one odd row hardly moves.

    def seen(self, terms: slice) -> Ints:
        """Those of the months, or of the weekdays, that have rows."""
        return np.flatnonzero(self._calendar[:, terms].any(axis=0))


def _quasi_differences(rows: Floats, share: float) -> Floats:
    return rows[1:] - share * rows[:-1]


def short_amount(effect: float, scale: Scale) -> float:
    """The nearest amount that reads in two digits, or in three if the first is 1 or the amount is a steep fall."""
    reading = scale.reading(scale.amount(effect))
    is_coarse = f"{abs(reading):e}"[0] == "1" or (not scale.is_linear and reading < -90)
    amount = scale.amount_read_as(float(f"{reading:.{2 if is_coarse else 1}e}"))
    return amount if scale.allows(amount) else scale.amount(effect)
