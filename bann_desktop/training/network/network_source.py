"""The network's candidates: the screen's and the Lasso's, and rules one small change away from those chosen.

A small change is a moved threshold, a tilted line, or a level or a test more or less.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from bann_desktop.model.conditions import (
    LARGEST_NUMBER,
    MOST_PARTS,
    Condition,
    OneOf,
    RuleKind,
    Test,
    Threshold,
    WeightedSum,
)
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Shape
from bann_desktop.support.arrays import Floats
from bann_desktop.training.network.directions import Lasso, cut_along
from bann_desktop.training.network.neurons import (
    NetworkCatalogue,
    cuts_of_order,
    easier_side,
    joined,
    one_of,
    threshold,
)
from bann_desktop.training.network.screening import ConditionScreen
from bann_desktop.training.network.sorted_columns import Inputs, Levelled, Ordered, Residuals, SortedValues, gaps
from bann_desktop.training.search.forward_selection import Selection, refilled
from bann_desktop.training.search.learner import SHORT, CandidateSource

_LEVEL_MOVES = 3
_BAND_ROWS = 1500
_TILTS = (-0.7, -0.25, -0.09, -0.03, 0.03, 0.09, 0.25, 0.7)  # As shares of the band's half-width.


class NetworkSource(CandidateSource):
    catalogue: NetworkCatalogue
    thorough_size = SHORT

    def __init__(self, catalogue: NetworkCatalogue) -> None:
        self.catalogue, self._inputs, problem = catalogue, catalogue.inputs, catalogue.problem
        self._kinds, self._max_columns = catalogue.kinds, problem.options.max_columns
        self._screen = ConditionScreen(catalogue)
        self._lasso = Lasso(self._inputs, numbers=True, levels=RuleKind.CATEGORIES in self._kinds)
        self._has_blanks = cache(lambda name: bool(problem.table[name].blank[problem.fit].any()))
        self._partnered: set[Hashable] = set()
        self._wordings = {shape: shape for shape in catalogue.start_shapes}

    def new_rules(self, selection: Selection) -> Iterator[Shape]:
        yield from map(Shape, self._screen.candidates(selection))
        for name, order in self.catalogue.problem.knowledge.orders.items():
            yield from map(Shape, cuts_of_order(name, order))
        # The screen misses level terms, sums of three, and a column that matters only beside another.
        size = len(selection.members)
        if RuleKind.SUM in self._kinds and (size < SHORT or size % 2 == 0):
            residuals = Residuals.of(selection)
            terms = self._lasso.direction(residuals.gradients, self._max_columns)
            if terms and (cut := cut_along(self._inputs, terms, residuals, digits=(2,))):
                yield Shape(cut.condition)

    def variations(self, selection: Selection, place: int) -> Iterator[Shape]:
        self._inputs.sample.progress.check()
        if self.catalogue.allows(selection.shapes[place]):
            yield from map(Shape, self._alternatives(selection, place))

    def rearranged(self, selection: Selection, newest: Shape | None) -> Selection:
        """With simple rules in place of the longer ones, if that is worth more."""
        if newest:  # Its simple parts reach the pool only once it has been varied.
            return selection
        places = [place for place, shape in enumerate(selection.shapes) if len(shape.parts) > 1]
        longer = [number for number, candidate in enumerate(selection.pool.candidates) if candidate.further_parts]
        return refilled(selection, selection.without(places), barred=longer) if places else selection

    def worded(self, selection: Selection, held: Formula) -> list[Shape]:
        for draft in set(selection.shapes) - self._wordings.keys():
            easier = Shape(easier_side(self._inputs, draft.condition, self._has_blanks))
            self._wordings[draft] = draft if self.catalogue.sign(easier) is None else easier
        return [self._wordings[draft] for draft in selection.shapes]

    def _alternatives(self, selection: Selection, place: int) -> Iterator[Condition]:
        rule, inside_gains = selection.shapes[place].condition, _inside_gains(selection, place)
        yield from neighbours(self._inputs, rule, inside_gains)
        if RuleKind.AND in self._kinds and not isinstance(rule, WeightedSum):
            # The rule's tests with one more, and with another in place of each.
            for kept in (rule.tests, *combinations(rule.tests, len(rule.tests) - 1)):
                if 0 < len(kept) < MOST_PARTS and self._is_due(joined(kept), len(selection.members)):
                    yield from self._screen.partners(kept, selection.without([place]))

    def _is_due(self, tests: Condition, size: int) -> bool:
        """Tests that cover much the same rows have much the same partners, which are sought once in two sizes."""
        likeness = tests.columns, round(20 * self._inputs.sample.holds(tests).mean()), size // 2
        is_due = len(tests.columns) < self._max_columns and likeness not in self._partnered
        self._partnered.add(likeness)
        return is_due


def _inside_gains(selection: Selection, place: int) -> Floats:
    """Half of what each row would gain from being inside this rule rather than outside, the amounts staying put."""
    amount, (gradients, weights) = float(selection.amounts[place]), Residuals.of(selection)
    held = selection.pool.candidates[selection.members[place]].activity
    return amount * gradients + amount**2 * weights * (held - 0.5)


def neighbours(inputs: Inputs, condition: Condition, inside_gains: Floats) -> Iterator[Condition]:
    """`inside_gains` is how much each row would gain from being inside the rule rather than outside."""
    if isinstance(condition, WeightedSum):
        yield from _tilted(inputs, condition.with_ties_below, inside_gains)
        yield from _as_tests(inputs, condition.with_ties_below)
        return
    tests = condition.tests
    for index, test in enumerate(tests):
        others = tests[:index] + tests[index + 1 :]
        wanted = inside_gains * inputs.sample.holds(joined(others)) if others else inside_gains
        if isinstance(test, Threshold):
            source = inputs.ordered[test.column]
            moved, closing = _nearby_thresholds(source, test, wanted, inputs.fewest_rows)
            yield from (joined((*others, one)) for one in moved)
            yield from (joined((*tests, one)) for one in closing if len(tests) < MOST_PARTS)
            if others:  # They may only be making up for a threshold that is out of place.
                yield from _nearby_thresholds(source, test, inside_gains, inputs.fewest_rows)[0]
        elif isinstance(test, OneOf) and (test.column, test.part) in inputs.levelled:
            lists = _nearby_lists(inputs.levelled[test.column, test.part], test, wanted)
            yield from (joined((*others, one)) for one in lists)
        if others:
            yield joined(others)


def _nearby_thresholds(source: Ordered, test: Threshold, wanted: Floats, fewest: int) -> tuple[list[Test], list[Test]]:
    """Thresholds to take this one's place, and those that would close it into a range."""
    ranked, rank = source.ranked, source.ranked.rank(test.value)
    ends = ranked.ends[slice(*ranked.ends.searchsorted([fewest, len(ranked) - fewest + 1]))]
    if not len(ends):
        return [], []
    reach = (rank * (len(ranked) - rank)) ** 0.5
    # What a cut at each rank gains, up to a constant, if the same side of it is inside the rule.
    gains = wanted.take(source.order).cumsum()[ends - 1] * (-1 if test.above else 1)
    cuts = ranked.cuts_near(int(ends[gains.argmax()]), reach)
    moved = [threshold(source, test.above, cut) for cut in cuts if cut != test.value]
    is_inside = ends > rank if test.above else ends < rank
    far = ranked.cut(int(ends[is_inside][gains[is_inside].argmin()])) if is_inside.any() else None
    return [*moved, test.opposite], [] if far is None else [threshold(source, not test.above, far)]


def _nearby_lists(source: Levelled, test: OneOf, inside_gains: Floats) -> Iterator[Test]:
    """The levels that most want to change sides do so, singly and together."""
    named = set(test.levels)
    listed = {position for position, level in enumerate(source.levels) if level in named}
    gains_inside = np.bincount(source.slots, inside_gains, len(source.slot_counts))[Levelled.FIRST_SLOT :]
    is_inside = np.array([(level in named) != test.negated for level in source.levels], dtype=bool)
    gains_from_changing_sides = np.where(is_inside, -gains_inside, gains_inside)
    ranked = np.argsort(-gains_from_changing_sides, kind="stable").tolist()
    joining = [position for position in ranked if position not in listed][:_LEVEL_MOVES]
    leaving = [position for position in ranked if position in listed][:_LEVEL_MOVES]
    moves = [[position] for position in joining + leaving]
    moves += [ranked[:2], ranked[:4], joining[:1] + leaving[:1]]
    lists = [one_of(source, listed.symmetric_difference(move), test.negated) for move in moves]
    yield from filter(None, [*lists, one_of(source, listed, not test.negated)])


def _as_tests(inputs: Inputs, rule: WeightedSum) -> Iterator[Condition]:
    """A number plus a level term is one threshold with the level and another without; often only one matters."""
    number, flag, *more = rule.terms
    if more or number.level is not None or number.weight != 1 or flag.test is None:
        return
    yield flag.test
    source = inputs.ordered[number.column]
    for level, value in ((flag.test, rule.value - flag.weight), (flag.test.opposite, rule.value)):
        if (cut := source.ranked.cut(source.ranked.rank(value))) is not None:
            yield from (joined((level, threshold(source, above, cut))) for above in (True, False))


def _tilted(inputs: Inputs, rule: WeightedSum, inside_gains: Floats) -> Iterator[Condition]:
    """The same terms with other numbers, and each column's threshold alone. Only rows near the line can cross it."""
    terms, table = rule.terms, inputs.sample.table(rule.columns)
    heights = inputs.sample.sums(terms) - rule.value
    known, above = (int(np.count_nonzero(rows)) for rows in (np.isfinite(heights), heights > 0))
    if (size := min(_BAND_ROWS, known // 2, 3 * min(above, known - above))) < 2:
        return
    band = np.abs(heights).argpartition(size)[:size]
    values = np.array([term.inputs(table)[band] for term in terms])
    lines = _tilted_weights([term.weight for term in terms], values, float(np.abs(heights[band]).max()))
    sums, noise = np.array(lines) @ values, inputs.sum_noise(terms)
    order = sums.argsort(axis=1)
    sums = np.take_along_axis(sums, order, axis=1)
    gains_below = -inside_gains[band] if rule.above else inside_gains[band]
    gains = np.where(gaps(sums, noise), gains_below.take(order).cumsum(axis=1)[:, :-1], -np.inf)
    reach = (above * (known - above)) ** 0.5
    for line in sorted({0, 1, int(gains.max(axis=1).argmax())}):
        tilted = tuple(replace(term, weight=weight) for term, weight in zip(terms, lines[line], strict=True))
        cuts = SortedValues(sums[line], noise=noise).cuts_near(int(gains[line].argmax()) + 1, reach)
        yield from (WeightedSum(tilted, rule.above, cut) for cut in cuts)
    if known < table.rows:  # A blank fails both sides, so the other side is another rule.
        yield rule.opposite
    for term, along in zip(terms, values, strict=True):
        if term.level is None and (middle := SortedValues(along).cut(size // 2, size // 10)) is not None:
            yield threshold(inputs.ordered[term.column], rule.above == (term.weight > 0), middle)


def _tilted_weights(weights: list[float], values: Floats, half_width: float) -> list[list[float]]:
    """The weights as they are, then in one digit, and then with each but the leading one moved to short decimals."""
    lines = [weights, [round_significant(weight, 1) for weight in weights]]
    leading = next((index for index, weight in enumerate(weights) if abs(weight) == 1), 0)
    for index, (weight, spread) in enumerate(zip(weights, values.std(axis=1).tolist(), strict=True)):
        if index != leading and spread * half_width > 0:
            steps = [tilt * half_width / spread for tilt in _TILTS]
            moved = {shortest_between(*sorted([weight + step / 2, weight + step * 1.5])) for step in steps}
            allowed = sorted(new for new in moved - {0, weight} if abs(new) < LARGEST_NUMBER)
            lines += [[*weights[:index], new, *weights[index + 1 :]] for new in allowed]
    return lines
