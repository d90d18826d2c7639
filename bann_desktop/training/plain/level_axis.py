"""The axis of a category column, or of a date's month, weekday or hour: its lists of levels."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from bann_desktop.model.conditions import Blank, OneOf, RuleKind
from bann_desktop.model.dates import Part
from bann_desktop.model.table import Column, fold
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.training.plain import penalties
from bann_desktop.training.plain.factors import NO_ORDER, Axis, Factor, FactorSet
from bann_desktop.training.search.pool import NO_WORDS, YES_WORDS, PairPenalty
from bann_desktop.training.search.sample import Sample, Singles

_MOST_LISTED, _MOST_LISTED_IN_COMPOUND = 6, 3
_MOST_NAMED = 100  # Levels of one column that rules can name.
_REGROUPINGS = 4  # Rounds of moving each level to its nearest list.
_NO_OR_NONE = NO_WORDS | {"none"}


def telling_levels(column: Column, sample: Sample, fewest_rows: int, most: int) -> Ints:
    """The codes of the levels that have enough rows to be named. Of too many, those furthest from the average."""
    codes = np.flatnonzero(column.level_counts() >= max(1, fewest_rows // 2))
    if len(codes) <= most:
        return codes
    gradients, weights = (np.bincount(column.codes + 1, row)[1:][codes] for row in (sample.deviations, sample.weights))
    return np.sort(codes[np.argsort(-(gradients**2) / weights, kind="stable")[:most]])


class LevelAxis(Axis):
    """A bin for each level that can be named, then one for all the other levels, then the blanks.

    With an `order`, those are its levels, and it is cut only between neighbours.
    """

    def __init__(
        self, column: Column, part: Part | None, order: Sequence[str], sample: Sample, fewest_rows: int
    ) -> None:
        self.column, self._part, self.is_ordered = column.name, part, bool(order)
        column = column.part(part)
        if order or part:
            self.levels = tuple(order or column.levels)
        else:
            named = telling_levels(column, sample, fewest_rows, _MOST_NAMED)
            self.levels = tuple(column.levels[code] for code in named.tolist())
        self._places = {fold(level): place for place, level in enumerate(self.levels)}
        self.size = len(self.levels) + 2
        bin_of_code = np.full(len(column.levels) + 1, len(self.levels))
        for key, place in self._places.items():
            bin_of_code[column.level_codes.get(key, -1)] = place
        bin_of_code[-1] = self.size - 1
        self.bins = bin_of_code[column.codes]
        self._named = np.arange(self.size) < len(self.levels)
        self._is_complete = not self.counts[-2:].any()  # Every row has a level that can be named.
        luck = 0 if part else penalties.luck_in_units(sample.rows)  # Seasons are expected, and not searched for.
        per_choice = penalties.CHOICE + penalties.NAME * luck
        self._choosing = per_choice * math.log(max(len(self.levels) - 1, 1))
        self._level_penalty = penalties.LEVEL + self._choosing
        self._tests: dict[bytes, OneOf] = {}  # By their lists, which come up again and again.

    def factors(self, gradients: Singles, weights: Singles, in_use: Sequence[Factor], alone: bool) -> FactorSet:
        if self.is_ordered or self._part is Part.HOUR or len(self.levels) <= 2:
            return self._fixed_factors[alone]
        lists = [self._fixed_lists, self._promising_lists(gradients, weights), *map(self._varied, in_use)]
        return self._factors(np.concatenate(lists), alone)

    @cached_property
    def _fixed_factors(self) -> dict[bool, FactorSet]:
        return {alone: self._factors(self._fixed_lists, alone) for alone in (False, True)}

    def _factors(self, lists: Bools, alone: bool) -> FactorSet:
        """The lists, and then `is blank`."""
        if not (self.is_ordered or len(self.levels) < 2):
            lists = lists[self._are_sayable(lists, _MOST_LISTED if alone else _MOST_LISTED_IN_COMPOUND)]
        heights = np.zeros((len(lists) + 1, self.size), dtype=np.float32)
        heights[:-1] = lists
        heights[-1, -1] = 1
        is_blank = heights[:, -1] > 0
        wording, trends = np.zeros((2, len(heights)))
        wording[:-1] = self._penalties(lists)
        trends[:-1] = np.where(lists[:, 0], -1, 1) if self.is_ordered else NO_ORDER

        def factor(index: int) -> Factor:
            return Blank(self.column) if is_blank[index] else self._test(lists[index])

        kinds = {RuleKind.CATEGORIES: ~is_blank, RuleKind.BLANK: is_blank}
        return FactorSet(heights, None, wording, trends, kinds, factor)

    def penalty(self, factor: Factor, alone: bool) -> float:
        if not isinstance(factor, OneOf):
            return 0.0
        return float(self._penalties(self._listed(factor)[None])[0])

    def plainest(self, factor: Factor) -> Factor:
        if not (self._is_complete and isinstance(factor, OneOf)):
            return factor
        listed = self._listed(factor)
        return self._test(min(listed, self._named & ~listed, key=self._awkwardness))

    def tidied(self, tests: Sequence[Factor]) -> list[Factor]:
        """Lists that say the same as these in the fewest names: none repeated, and the longest left to the start."""
        if (lists := self._free_lists(tests)) is None:
            return list(tests)
        return self._tests_of(np.unique(lists.T, axis=0, return_inverse=True)[1], tests)

    def regrouped(self, tests: Sequence[Factor], amounts: Floats, misses: Floats, weights: Floats) -> list[Factor]:
        """Each level moves to the list, or to none, whose amount suits it best. No single swap could move one.

        `misses` are the bins' mean residuals, and `weights` turn their squares into units of penalty.
        """
        if (lists := self._free_lists(tests)) is None:
            return list(tests)
        effects = amounts @ lists
        wanted, groups = effects + misses, np.unique(effects, return_inverse=True)[1]
        weights = weights + 1e-9
        for _ in range(_REGROUPINGS):
            group_weights = np.bincount(groups, weights)
            centres = np.bincount(groups, weights * wanted) / np.maximum(group_weights, 1e-12)
            unnamed = np.bincount(groups[self._named]).argmax() if self._is_complete else groups[-1]
            naming = self._level_penalty * (np.arange(len(centres)) != unnamed)
            costs = weights[:, None] * (wanted[:, None] - centres) ** 2 + naming
            groups = np.where(self._named, costs.argmin(axis=1), unnamed)
        return self._tests_of(groups, tests)

    def _free_lists(self, tests: Sequence[Factor]) -> Bools | None:
        """[test, bin]; None unless any levels may share a list."""
        lists = [self._listed(test) for test in tests if isinstance(test, OneOf) and not test.negated]
        return None if self.is_ordered or self._part is Part.HOUR or len(lists) < len(tests) else np.array(lists)

    def _tests_of(self, groups: Ints, old: Sequence[Factor]) -> list[Factor]:
        """A list for all but one of the bins' groups; the old tests if that would not be as many, or is too long."""
        lists = [(groups == group) & self._named for group in np.unique(groups[self._named]).tolist()]
        if self._is_complete:
            lists = sorted(lists, key=self._awkwardness)[:-1]
        else:
            lists = [listed for listed in lists if groups[listed.argmax()] != groups[-1]]
        is_sound = len(lists) == len(old) and self._are_sayable(np.array(lists)).all()
        return [self._test(listed) for listed in lists] if is_sound else list(old)

    def _are_sayable(self, lists: Bools, most: int = _MOST_LISTED) -> Bools:
        sizes = lists.sum(axis=1)
        return np.asarray((sizes > 0) & ((sizes <= most) | self._are_runs(lists)))

    def pair_penalty(self, first: Factor, second: Factor) -> PairPenalty:
        """No tidying can part two lists that cross, so they never stand together. One within another can undo it."""
        if self.is_ordered or not (isinstance(first, OneOf) and isinstance(second, OneOf)):
            return PairPenalty()
        if self.crossed_by(first, self._listed(second)[None])[0]:
            return PairPenalty(math.inf, math.inf)
        return PairPenalty(opposite_signs=penalties.UNDOING * bool((self._listed(first) & self._listed(second)).any()))

    def crossed_by(self, test: Factor, lists: Bools) -> Bools:
        """Which of the lists share a level with the test, though neither contains the other."""
        if self.is_ordered or not isinstance(test, OneOf):
            return np.zeros(len(lists), dtype=bool)
        listed = self._listed(test)
        shared = lists[:, listed].sum(axis=1)
        return np.asarray((shared > 0) & (shared < listed.sum()) & (shared < lists.sum(axis=1)))

    def _awkwardness(self, listed: Bools) -> tuple[float, ...]:
        """Of two sides, the shorter is named; then the higher, or the yes; then the one with fewer rows."""
        first = int(listed.argmax())
        if not listed.any():
            return (math.inf,)
        if self.is_ordered:
            return listed.sum(), -first
        name = fold(self.levels[first])
        return listed.sum(), (name in _NO_OR_NONE) - (name in YES_WORDS), self.counts[listed].sum(), first

    @cached_property
    def _fixed_lists(self) -> Bools:
        """[list, bin]: the high and the low sides of an order. Otherwise single levels, and runs round the calendar."""
        count, bins = len(self.levels), np.arange(self.size)
        if self.is_ordered:
            high = (bins >= np.arange(1, count)[:, None]) & self._named
            return np.vstack([high, self._named & ~high])
        lengths = range(1, count - 1) if self._part else range(1, 2)
        return np.vstack(
            [((bins - np.arange(count)[:, None]) % max(count, 1) < length) & self._named for length in lengths]
        )

    def _promising_lists(self, gradients: Singles, weights: Singles) -> Bools:
        """The first few levels from each end, ranked by their mean residual and by how sure that is."""
        count = len(self.levels)
        gradients, weights = gradients[:count], weights[:count] + 1e-3 * weights.sum() + 1e-12
        scores = np.array([gradients / weights, gradients / np.sqrt(weights)])
        ranks = np.vstack([scores, -scores]).argsort(axis=1, kind="stable").argsort(axis=1)
        lists = np.zeros((len(ranks), min(_MOST_LISTED, count - 1) - 1, self.size), dtype=bool)
        lists[:, :, :count] = ranks[:, None] < np.arange(2, 2 + lists.shape[1])[:, None]
        return lists.reshape(-1, self.size)

    def _varied(self, factor: Factor) -> Bools:
        """A list in use, with each level in turn put in or taken out."""
        if not isinstance(factor, OneOf):
            return self._fixed_lists[:0]
        listed = self._listed(factor)
        return np.vstack([listed, listed ^ np.eye(len(self.levels), self.size, dtype=bool)])

    def _are_runs(self, lists: Bools) -> Bools:
        """Which lists are of neighbours round the calendar."""
        if self._part is None:
            return np.zeros(len(lists), dtype=bool)
        named = lists[:, : len(self.levels)]
        return np.asarray((named & ~np.roll(named, 1, axis=1)).sum(axis=1) == 1)

    def _penalties(self, lists: Bools) -> Floats:
        further = lists.sum(axis=1) - 1
        if self.is_ordered:
            return np.asarray(penalties.NEIGHBOUR * further)
        as_list = self._choosing + self._level_penalty * further
        if self._part is None:
            return np.asarray(as_list)
        as_run = self._choosing + penalties.RANGE + penalties.RUN_LENGTH * further
        return np.asarray(np.where(self._are_runs(lists), np.minimum(as_list, as_run), as_list))

    def _listed(self, test: OneOf) -> Bools:
        """The bins that the test names."""
        listed = np.zeros(self.size, dtype=bool)
        listed[[self._places[key] for key in map(fold, test.levels) if key in self._places]] = True
        return listed

    def _test(self, listed: Bools) -> OneOf:
        if (key := listed.tobytes()) not in self._tests:
            self._tests[key] = OneOf(self.column, tuple(compress(self.levels, listed.tolist())), part=self._part)
        return self._tests[key]
