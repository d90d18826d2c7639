"""The axis of a number or date column: its steps, ranges and slopes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bann_desktop.model.conditions import Between, Blank, RuleKind, Test, Threshold
from bann_desktop.model.slopes import Period, Slope
from bann_desktop.model.table import Column
from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.axes.axis import NO_ORDER, Axis, Menu
from bann_desktop.training.plain.axes.round_numbers import digits
from bann_desktop.training.plain.axes.ruler import Cut, Ruler
from bann_desktop.training.plain.sample import Factor

_MOST_ROWS = 2 / 3  # A step reads best as "at least", unless that makes the usual case the exception.
_FEW_BLANKS = 0.005  # So few are no reason to word a rule from its awkward side.
_SHORTEST_SLOPE = 1e-40  # Its unit and its amount must be numbers that a formula can hold.
_RECENT = 0.25  # Of the time seen. A bend in so short a last stretch says too little about what comes after it.


class NumberAxis(Axis):
    """Bin 0 lies below the first mark, and bin `i` begins at mark `i - 1`. A `clock` runs on past the fit rows."""

    def __init__(self, column: Column, is_clock: bool) -> None:
        self.column, self.is_clock = column.name, is_clock
        self.ruler = Ruler(column)
        self.marks = self.ruler.marks
        self.size = len(self.marks) + 2
        self._knots = np.array([mark.value for mark in self.marks])
        values, blank = self.ruler.values, column.blank
        self._has_blanks = bool(blank.mean() > _FEW_BLANKS)
        self.bins = np.searchsorted([mark.bound for mark in self.marks], values, "right") + blank
        self._lefts, self._widths = np.zeros(self.size), np.zeros(self.size)
        self._lefts[1:-1], self._widths[1:-2] = self._knots, np.diff(self._knots)
        positions = (values - self._lefts[self.bins]) / np.where(self._widths > 0, self._widths, np.inf)[self.bins]
        self.positions = np.where(blank, 0, positions).astype(np.float32)

    def menu(self, pulls: Floats, weights: Floats, in_use: Sequence[Factor], alone: bool) -> Menu:
        return self._rising_menu if alone and not self._has_blanks else self._full_menu

    def price(self, factor: Factor) -> float:
        said = prices.DIGIT * sum(digits(cut, self.ruler.is_date) for cut in factor.cuts)
        if isinstance(factor, Slope):
            stalls = self.is_clock and factor.end < self._knots.max(initial=-np.inf)
            return said + prices.SLOPE + prices.FALLING * (not factor.rises) + prices.STALLING * stalls
        return (
            said + prices.RANGE * isinstance(factor, Between) + prices.STALLING * (self.is_clock and bool(factor.cuts))
        )

    def plainest(self, factor: Factor) -> Factor:
        if self._has_blanks or not isinstance(factor, Threshold):
            return factor
        (cut,) = self.cuts_of(factor)
        share_above = 1 - self.ruler.rank(cut) / len(self.bins)
        is_any = bool(self.ruler.step) and cut.value == 1  # "At least 1" reads better than "at most 0".
        return self.step(cut, above=is_any or self.ruler.is_date or share_above <= _MOST_ROWS)

    def step(self, cut: Cut, above: bool) -> Threshold:
        """Of whole numbers it reads "at least 3", and "at most 2" or "under 10", whichever is the rounder."""
        is_date, last = self.ruler.is_date, cut.value - self.ruler.step
        if not above and self.ruler.step and digits(last, is_date) <= digits(cut.value, is_date) and not is_date:
            cut = Cut(last, ties_below=True)
        return Threshold(self.column, above, cut.value, is_date, ties_above=not cut.ties_below)

    def between(self, low: Cut, high: Cut) -> Test:
        last = self.ruler.last_before(high)
        return Between(self.column, low.value, max(last, low.value), self.ruler.is_date)

    def slope(self, origin: float, end: float) -> Slope:
        return Slope(self.column, origin, end, period=Period.YEAR if self.ruler.is_date else None)

    def cuts_of(self, test: Test) -> tuple[Cut, ...]:
        if isinstance(test, Between):
            return tuple(cut for bound in test.bounds for cut in self.cuts_of(bound))
        if not isinstance(test, Threshold):
            return ()
        step = 0 if test.ties_above else self.ruler.step
        return (Cut(test.value + step, ties_below=not (test.ties_above or step)),)

    def with_cuts(self, test: Test, cuts: Sequence[Cut]) -> Test:
        return self.step(cuts[0], test.above) if isinstance(test, Threshold) else self.between(*cuts)

    def can_bend_at(self, value: float) -> bool:
        """A clock's slope either stops well before the last fit row or runs to the last mark."""
        first, last = self._knots[0], self._knots[-1]
        return not self.is_clock or bool(value <= last - _RECENT * (last - first) or value == last)

    @cached_property
    def _rising_menu(self) -> Menu:
        return self._menu(falling=False)

    @cached_property
    def _full_menu(self) -> Menu:
        return self._menu(falling=True)

    def _menu(self, falling: bool) -> Menu:
        """Each factor is made of two marks. A step's other mark is -1 or one past the last."""
        count, knots, bins = len(self.marks), self._knots, np.arange(self.size)
        said = prices.DIGIT * np.array([*(digits(knot, self.ruler.is_date) for knot in knots.tolist()), 0])
        ties_below = np.array([mark.ties_below for mark in self.marks], dtype=bool)
        present = bins < self.size - 1

        lows, highs = np.array(np.triu_indices(count + 2, 1)) - 1
        is_range = (lows >= 0) & (highs < count)
        wanted = ((lows >= 0) | (falling & (highs < count))) & ~(is_range & np.append(ties_below, False)[lows])
        lows, highs, is_range = lows[wanted], highs[wanted], is_range[wanted]
        tests = (bins > lows[:, None]) & (bins <= highs[:, None])
        test_prices = said[lows] + said[highs] + prices.RANGE * is_range + prices.STALLING * self.is_clock
        test_trends = np.where(is_range, NO_ORDER, np.where(lows >= 0, 1.0, -1.0))

        origins, ends = np.triu_indices(count, 1)
        can_bend = np.array([self.can_bend_at(knot) for knot in knots.tolist()], dtype=bool) & ~ties_below
        ranks = self.ruler.sorted.searchsorted(knots), self.ruler.sorted.searchsorted(knots, "right")
        has_rows_inside = ranks[0][ends] > ranks[1][origins]  # With none, it would be a step in disguise.
        wanted = can_bend[origins] & can_bend[ends] & has_rows_inside & (knots[ends] - knots[origins] > _SHORTEST_SLOPE)
        origins, ends = origins[wanted], ends[wanted]
        lengths = (knots[ends] - knots[origins])[:, None]
        inside = (bins > origins[:, None]) & (bins <= ends[:, None])
        slopes = np.where(inside, self._lefts - knots[origins, None], 0) / lengths + (bins > ends[:, None]) * present
        climbs = np.where(inside, self._widths, 0) / lengths
        slope_trends = np.ones(len(origins))
        if falling and not (self.is_clock or self.ruler.is_date):
            slopes, climbs = np.vstack([slopes, present - slopes]), np.vstack([climbs, -climbs])
            origins, ends = np.append(origins, ends), np.append(ends, origins)
            slope_trends = np.append(slope_trends, -slope_trends)

        slope_prices = (
            prices.SLOPE + said[origins] + said[ends] + prices.STALLING * (self.is_clock & (ends < count - 1))
        )
        slope_prices += prices.FALLING * (origins > ends)
        blanks = np.array([~present, present][: 1 + falling])

        def factor(index: int) -> Factor:
            if index < len(tests):
                low, high = int(lows[index]), int(highs[index])
                if is_range[index]:
                    return self.between(self.marks[low], self.marks[high])
                return self.step(self.marks[high if low < 0 else low], above=low >= 0)
            index -= len(tests)
            if index < len(slopes):
                return self.slope(float(knots[origins[index]]), float(knots[ends[index]]))
            return Blank(self.column, negated=index > len(slopes))

        sections = np.repeat(np.arange(3), [len(tests), len(slopes), len(blanks)])
        return Menu(
            np.vstack([tests, slopes, blanks], dtype=np.float32),
            np.vstack([np.zeros(tests.shape), climbs, np.zeros(blanks.shape)], dtype=np.float32),
            np.concatenate([test_prices, slope_prices, 0.01 * np.arange(len(blanks))]),
            np.concatenate([test_trends, slope_trends, np.zeros(len(blanks))]),
            {kind: sections == at for at, kind in enumerate((RuleKind.THRESHOLD, RuleKind.SLOPE, RuleKind.BLANK))},
            factor,
        )
