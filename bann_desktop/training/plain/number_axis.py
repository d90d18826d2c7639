"""The axis of a number or date column: its steps, ranges and slopes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, Between, Blank, RuleKind, Test, Threshold
from bann_desktop.model.slopes import Period, Slope
from bann_desktop.model.table import Column
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.plain import penalties
from bann_desktop.training.plain.factors import NO_ORDER, Axis, Factor, FactorSet
from bann_desktop.training.plain.ruler import Cut, Ruler, digits, quantile
from bann_desktop.training.search.pool import MOST_ROWS_ABOVE, PairPenalty
from bann_desktop.training.search.sample import Singles

_FEW_BLANKS = 0.005  # So few are no reason to word a rule from its awkward side.
_SHORTEST_SLOPE = 1e-40  # Its unit and its amount must be numbers that a formula can hold.
_MARGIN = 0.25  # A whole slope runs about this share of the usual spread past the values seen.
_FEW_ZEROS = 0.05  # A size that works in proportion is seldom zero.
_LARGEST_CODE = 12  # Small whole numbers are grades, months or counts.
_LEAST_GROWTH = 4  # Over less than two doublings, they would say what a straight slope does.
_RECENT = 0.25  # A bend in this last share of the time seen says too little about what comes after it.


class _Change(NamedTuple):
    """A stretch over which a factor rises (1) or falls (-1). At a step it has no width."""

    low: float
    high: float
    direction: int


class _Section(NamedTuple):
    """The factors of one kind in a set. Each is made of two marks, whose places are in `marks`."""

    marks: Ints  # [factor, 2]
    heights: Floats | Bools
    climbs: Floats
    penalties: Floats
    trends: Floats

    def followed_by(self, other: "_Section") -> "_Section":
        return _Section._make(map(np.concatenate, zip(self, other, strict=True)))


class NumberAxis(Axis):
    """Bin 0 lies below the first mark, and bin `i` begins at mark `i - 1`. A `clock` runs on past the fit rows."""

    def __init__(self, column: Column, deviations: Floats, is_clock: bool) -> None:
        self.column, self._deviations, self.is_clock = column.name, deviations, is_clock
        self.ruler = Ruler(column)
        # Two values can be told apart in only one way, which takes no search.
        self._luck = penalties.luck_in_units(len(column)) if len(self.ruler.gaps) > 1 else 0.0
        self._is_smooth = self.ruler.is_smooth or self._is_size
        self.marks = self.ruler.marks
        self.size = len(self.marks) + 2
        self._knots = np.array([mark.value for mark in self.marks])
        self._bounds = np.array([mark.bound for mark in self.marks])
        self._ties_below: Bools = np.array([mark.ties_below for mark in self.marks], dtype=bool)
        self._factor_sets: dict[bool, FactorSet] = {}  # By whether they stand alone.
        values, blank = self.ruler.values, column.blank
        self._has_blanks = bool(blank.mean() > _FEW_BLANKS)
        # Among so few marks, comparing with each is quicker than bisecting.
        passed = (values >= self._bounds[:, None]).sum(axis=0, dtype=np.uint8)
        self.bins = np.where(blank, self.size - 1, passed).astype(int)
        lefts, widths = self._bins_along(self._knots)
        positions = (values - lefts[self.bins]) / np.where(widths > 0, widths, np.inf)[self.bins]
        self.positions = np.where(blank, 0, positions).astype(np.float32)

    def _bins_along(self, knots: Floats) -> tuple[Floats, Floats]:
        """Where each bin begins, and its width. One with an open end has none."""
        lefts, widths = np.zeros(self.size), np.zeros(self.size)
        lefts[1:-1], widths[1:-2] = knots, np.diff(knots)
        return lefts, widths

    def factors(self, gradients: Singles, weights: Singles, in_use: Sequence[Factor], alone: bool) -> FactorSet:
        if alone not in self._factor_sets:
            self._factor_sets[alone] = self._factors(alone)
        return self._factor_sets[alone]

    def penalty(self, factor: Factor, alone: bool) -> float:
        if isinstance(factor, Slope) and factor in self.whole_slopes:
            return penalties.SLOPE + penalties.DOUBLING * factor.doubles
        said = self._search_penalty(factor, alone)
        said += penalties.DIGIT * sum(digits(cut, self.ruler.is_date) for cut in factor.cuts)
        if isinstance(factor, Slope):
            stalls = self.is_clock and factor.end < self._knots.max(initial=-np.inf)
            said += penalties.DOUBLING * factor.doubles
            return said + penalties.SLOPE + penalties.FALLING * (not factor.rises) + penalties.STALLING * stalls
        stalls = self.is_clock and bool(factor.cuts)
        return said + penalties.RANGE * isinstance(factor, Between) + penalties.STALLING * stalls

    @cached_property
    def whole_slopes(self) -> tuple[Slope, ...]:
        """One straight line over the column, and for a size, one by doublings.

        They run a little past the values seen, as a new row often does.
        """
        ruler = self.ruler
        if len(ruler.gaps) < 2 or self.is_clock or ruler.is_date:
            return ()
        low, high = ruler.usual
        if high - low <= _SHORTEST_SLOPE or max(-low, high) > LARGEST_NUMBER / 10:
            return ()
        margin = _MARGIN * (ruler.bulk[1] - ruler.bulk[0] or high - low)
        origin = ruler.roundest_value(low - 2 * margin, low - margin / 2)
        end = ruler.roundest_value(high + margin / 2, high + 2 * margin)
        # Quantities stop at 0, and shares at 1 or 100.
        end = next((top for top in (1.0, 100.0) if top / 2 < high <= top < end), end)
        straight = self.slope(max(origin, 0.0) if low >= 0 else origin, end)
        if not self._is_size:
            return (straight,)
        sizes = ruler.sorted[ruler.sorted.searchsorted(_SHORTEST_SLOPE) :]
        least = max(float(sizes[0]), quantile(sizes, _FEW_ZEROS) / _LEAST_GROWTH)
        most = min(float(sizes[-1]), LARGEST_NUMBER / 10)
        origin = max(ruler.roundest_value(least / 2, least), ruler.step)
        return straight, self.slope(origin, max(end, ruler.roundest_value(most, 1.5 * most)), doubles=True)

    def past_the_edges(self, slope: Slope, alone: bool) -> Slope:
        """An end at the edge of the values is no bend, so it runs on as the whole slope does.

        Not so in a thin tail, whose few rows say little. Beside a test the origin stays, or that would add a step.
        """
        whole = next((one for one in self.whole_slopes if one.doubles == slope.doubles), None)
        if whole is None or not slope.is_closed or slope in self.whole_slopes:
            return slope
        low, high = self.ruler.bulk

        def further(cut: float) -> float:
            if low - _MARGIN * (high - low) <= cut <= self._knots[0]:
                return min(cut, whole.cuts[0])
            return max(cut, whole.end) if self._knots[-1] <= cut <= high + _MARGIN * (high - low) else cut

        origin = further(slope.cuts[0]) if alone and not slope.doubles else slope.origin
        return replace(slope, origin=origin, end=further(slope.end))

    def _search_penalty(self, factor: Factor, alone: bool) -> float:
        if isinstance(factor, Slope):
            return float(self._slope_penalties(np.sort(factor.cuts)[:, None], alone)[0]) if factor.is_closed else 0.0
        cuts = np.array([cut.bound for cut in self.cuts_of(factor)])
        return float(self._step_penalties(cuts, alone).sum())

    def _for_cliff(self, alone: bool) -> float:
        """A rule can have only one slope, so beside another factor a step is the only way to read a column."""
        if alone:
            return penalties.of_lone_cliff(len(self.ruler.values))
        return penalties.CLIFF + penalties.STEP * self._luck

    def _step_penalties(self, bounds: Floats, alone: bool) -> Floats:
        """For a step at each of these least values of the high side. One from nothing to something is no cliff."""
        values = self.ruler.sorted
        below = values[np.maximum(values.searchsorted(bounds) - 1, 0)]
        is_cliff = self._is_smooth & ((below != 0) | (values[0] != 0))
        return np.where(is_cliff, self._for_cliff(alone), self._luck * penalties.STEP)

    def _slope_penalties(self, ends: Floats, alone: bool) -> Floats:
        """For each slope's [low, high] ends. Over a narrow stretch, it is a cliff in disguise."""
        are_bends = (ends > self._knots.min(initial=np.inf)) & (ends < self._knots.max(initial=-np.inf))
        for_bends = self._luck * penalties.BEND * are_bends.sum(axis=0)
        return np.asarray(for_bends + self._for_cliff(alone) * self.ruler.is_narrow(*ends))

    @cached_property
    def trend(self) -> float:
        """The correlation of the column's ranks with the target."""
        ranks = np.cumsum(self.counts) - self.counts / 2
        ranks[-1] = ranks[:-1] @ self.counts[:-1] / (self.counts[:-1].sum() or 1)  # A blank is neither high nor low.
        by_row = ranks[self.bins] - ranks[-1]
        return float(by_row @ self._deviations / len(by_row) / (by_row.std() or 1))

    def plainest(self, factor: Factor) -> Factor:
        if isinstance(factor, Blank):
            return Blank(self.column)
        if self._has_blanks or not isinstance(factor, Threshold):
            return factor
        (cut,) = self.cuts_of(factor)
        share_above = 1 - self.ruler.rank(cut) / len(self.bins)
        is_any = bool(self.ruler.step) and cut.value == 1  # "At least 1" reads better than "at most 0".
        return self.step(cut, above=is_any or self.ruler.is_date or share_above <= MOST_ROWS_ABOVE)

    def pair_penalty(self, first: Factor, second: Factor) -> PairPenalty:
        """One rule undoes another if it falls where the other rises, or if either is a step that comes close.

        On a smooth column, any step is close enough. Further apart, the two make a hump or a dip.
        """
        costs = {1: 0.0, -1: 0.0}  # Of opposing each other, by whether the two factors change the same way.
        for one, other in product(_changes(first), _changes(second)):
            gap_low, gap_high = min(one.high, other.high), max(one.low, other.low)
            has_step = one.low == one.high or other.low == other.high
            undoes = gap_high < gap_low or (has_step and (self._is_smooth or self.ruler.is_narrow(gap_low, gap_high)))
            way = one.direction * other.direction
            costs[way] = max(costs[way], penalties.UNDOING if undoes else self._luck * penalties.TURN * self._is_smooth)
        penalty = overlap_penalty(first, second) if isinstance(first, Slope) and isinstance(second, Slope) else 0.0
        return PairPenalty(penalty + costs[-1], penalty + costs[1])

    def allows(self, factor: Factor) -> bool:
        if isinstance(factor, Slope) and factor.doubles:
            return self._is_size and factor.end >= _LEAST_GROWTH * factor.span[0]
        return not (isinstance(factor, Between) and self.ruler.is_narrow(factor.low, factor.high))

    def step(self, cut: Cut, above: bool) -> Threshold:
        """Of whole numbers it reads "at least 3", and "at most 2" or "under 10", whichever is the rounder."""
        is_date, last = self.ruler.is_date, cut.value - self.ruler.step
        if not above and self.ruler.step and digits(last, is_date) <= digits(cut.value, is_date) and not is_date:
            cut = Cut(last, ties_below=True)
        return Threshold(self.column, above, cut.value, is_date, ties_above=not cut.ties_below)

    def between(self, low: Cut, high: Cut) -> Test:
        last = self.ruler.last_before(high)
        return Between(self.column, low.value, max(last, low.value), self.ruler.is_date)

    def slope(self, origin: float, end: float, *, doubles: bool = False) -> Slope:
        return Slope(self.column, origin, end, period=Period.YEAR if self.ruler.is_date else None, doubles=doubles)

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
    def _digit_penalties(self) -> Floats:
        """The penalty for saying each mark. The last is for no mark at all."""
        return np.array([*(penalties.DIGIT * digits(mark.value, self.ruler.is_date) for mark in self.marks), 0.0])

    def _factors(self, alone: bool) -> FactorSet:
        """The tests, then the slopes, then `is blank`, and the opposite of each wherever that says something else."""
        falling = self._has_blanks or not alone
        tests, straight = self._tests(falling, alone), self._slopes(falling, alone)
        slopes = straight.followed_by(self._slopes(False, alone, doubles=True)) if self._is_size else straight
        is_blank = np.arange(self.size) == self.size - 1
        blanks = np.array([is_blank, ~is_blank] if falling else [is_blank])

        @cache
        def factor(index: int) -> Factor:
            if index < len(tests.marks):
                return self._test(*tests.marks[index].tolist())
            index -= len(tests.marks)
            if index < len(slopes.marks):
                ends = (self.marks[place].value for place in slopes.marks[index])
                return self.slope(*ends, doubles=index >= len(straight.marks))
            return Blank(self.column, negated=index > len(slopes.marks))

        kinds = np.repeat(np.arange(3), [len(tests.marks), len(slopes.marks), len(blanks)])
        return FactorSet(
            np.vstack([tests.heights, slopes.heights, blanks], dtype=np.float32),
            np.vstack([tests.climbs, slopes.climbs, np.zeros(blanks.shape)], dtype=np.float32),
            np.concatenate([tests.penalties, slopes.penalties, np.zeros(len(blanks))]),
            np.concatenate([tests.trends, slopes.trends, np.zeros(len(blanks))]),
            {kind: kinds == at for at, kind in enumerate((RuleKind.THRESHOLD, RuleKind.SLOPE, RuleKind.BLANK))},
            factor,
        )

    def _test(self, low: int, high: int) -> Test:
        if low < 0:
            return self.step(self.marks[high], above=False)
        if high == len(self.marks):
            return self.step(self.marks[low], above=True)
        return self.between(self.marks[low], self.marks[high])

    def _tests(self, falling: bool, alone: bool) -> _Section:
        """Each holds from one mark to another. A step's other mark is -1, or one past the last."""
        count, bins = len(self.marks), np.arange(self.size)
        lows, highs = _pairs_among(count + 2) - 1
        is_range = (lows >= 0) & (highs < count)
        wanted = (lows >= 0) | (falling & (highs < count))
        if self._has_blanks and count and not self.ruler.rank(self.marks[0]):
            wanted &= lows != 0  # "At least the least value" is a riddle for "is not blank".
        wanted[is_range] = self._are_fair_ranges(lows[is_range], highs[is_range])
        lows, highs, is_range = lows[wanted], highs[wanted], is_range[wanted]
        heights = (bins > lows[:, None]) & (bins <= highs[:, None])
        at_marks = self._digit_penalties.copy()
        at_marks[:-1] += self._step_penalties(self._bounds, alone) if count else 0
        return _Section(
            np.array([lows, highs]).T,
            heights,
            np.zeros(heights.shape),
            at_marks[lows] + at_marks[highs] + penalties.RANGE * is_range + penalties.STALLING * self.is_clock,
            np.where(is_range, NO_ORDER, np.where(lows >= 0, 1.0, -1.0)),
        )

    def _are_fair_ranges(self, lows: Ints, highs: Ints) -> Bools:
        """A range includes its ends, so it cannot begin just above a mark's value."""
        if not len(lows):
            return np.zeros(0, dtype=bool)
        lasts = np.array([self.ruler.last_before(mark) for mark in self.marks])
        return ~self._ties_below[lows] & ~self.ruler.is_narrow(self._knots[lows], lasts[highs])

    def _slopes(self, falling: bool, alone: bool, *, doubles: bool = False) -> _Section:
        """Doublings are taken to be straight within each bin, which is close enough to choose by."""
        count, knots, bins = len(self.marks), self._knots, np.arange(self.size)
        origins, ends = _pairs_among(count)
        can_bend = np.array([self.can_bend_at(knot) for knot in knots.tolist()], dtype=bool) & ~self._ties_below
        below, up_to = self.ruler.sorted.searchsorted(knots), self.ruler.sorted.searchsorted(knots, "right")
        has_rows_inside = below[ends] > up_to[origins]  # With none, it would be a step in disguise.
        wanted = can_bend[origins] & can_bend[ends] & has_rows_inside & (knots[ends] - knots[origins] > _SHORTEST_SLOPE)
        if doubles:
            wanted &= (knots[origins] > _SHORTEST_SLOPE) & (knots[ends] >= _LEAST_GROWTH * knots[origins])
        origins, ends = origins[wanted], ends[wanted]

        along = np.log2(np.maximum(knots, _SHORTEST_SLOPE)) if doubles else knots
        lefts, widths = self._bins_along(along)
        lengths = (along[ends] - along[origins])[:, None]
        is_inside, is_filled = (bins > origins[:, None]) & (bins <= ends[:, None]), bins < self.size - 1
        is_past_end = (bins > ends[:, None]) & is_filled
        heights = np.where(is_inside, lefts - along[origins, None], 0) / lengths + is_past_end
        climbs = np.where(is_inside, widths, 0) / lengths
        if falling and not (self.is_clock or self.ruler.is_date):
            heights, climbs = np.vstack([heights, is_filled - heights]), np.vstack([climbs, -climbs])
            origins, ends = np.append(origins, ends), np.append(ends, origins)

        falls, stalls = origins > ends, self.is_clock & (ends < count - 1)
        wording = penalties.SLOPE + self._digit_penalties[origins] + self._digit_penalties[ends]
        wording += self._slope_penalties(np.sort(knots[[origins, ends]], axis=0), alone) + penalties.DOUBLING * doubles
        return _Section(
            np.array([origins, ends]).T,
            heights,
            climbs,
            wording + penalties.STALLING * stalls + penalties.FALLING * falls,
            np.where(falls, -1.0, 1.0),
        )

    @cached_property
    def _is_size(self) -> bool:
        """Whether its values are positive, and spread over enough doublings to count them."""
        values = self.ruler.sorted
        if self.is_clock or self.ruler.is_date or not len(values) or values[0] < 0:
            return False
        if self.ruler.step and values[-1] <= _LARGEST_CODE:
            return False
        least, most = (values[round(share * (len(values) - 1))] for share in (_FEW_ZEROS, 1 - _FEW_ZEROS))
        return bool(_SHORTEST_SLOPE < least <= most / _LEAST_GROWTH)


@cache
def _pairs_among(count: int) -> Ints:
    """[lower or higher, pair]"""
    return np.array(np.triu_indices(count, 1))


def overlap_penalty(first: Slope, second: Slope) -> float:
    """Doublings and straight steps along one stretch could not even be added up."""
    if not first.overlaps(second):
        return 0.0
    return penalties.OVERLAP if first.doubles == second.doubles else np.inf


def _changes(factor: Factor) -> list[_Change]:
    if isinstance(factor, Slope) and factor.is_closed:
        return [_Change(min(factor.cuts), max(factor.cuts), 1 if factor.rises else -1)]
    if isinstance(factor, Between):
        return [_Change(factor.low, factor.low, 1), _Change(factor.high, factor.high, -1)]
    if isinstance(factor, Threshold):
        return [_Change(factor.value, factor.value, 1 if factor.above else -1)]
    return []
