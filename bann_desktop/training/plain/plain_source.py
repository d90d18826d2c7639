"""The plain style's candidates: promising columns, promising pairs, and variations on the rules chosen.

Coarse histograms of the residuals tell which columns and pairs deserve an exact scan.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.plain import penalties, refinement
from bann_desktop.training.plain.factors import factors_of, rule_shape, subject_of
from bann_desktop.training.plain.level_axis import telling_levels
from bann_desktop.training.plain.number_axis import NumberAxis
from bann_desktop.training.plain.scan import PlainCatalogue, Scan
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.forward_selection import GRADIENT, WEIGHT, Selection, add_best, pooled, repooled, swap
from bann_desktop.training.search.learner import LONG, SHORT, CandidateSource
from bann_desktop.training.search.sample import Sample, Singles, WorkingProblem

_BINS = 16  # The last is for blanks.
_QUANTILES = np.array([0.02, *np.linspace(0.08, 0.92, _BINS - 4), 0.98])
_IN_REACH = 0.7  # A few rules can explain about this share of what all of a column's bins do.

_ROUGH_LUCK = 4  # The best of the rough tests gains about this many times more by luck than the one slope does.
_AXES_SCANNED, _FEWER_AXES = 5, 3  # For a short formula, and for a long one or a sketch.
_PAIRS_SCREENED, _PAIRS_FOLLOWED = 40, 2
_LEADING_AXES = 10  # Every pair has one of these.
_FURTHER_AXES = 4  # So many are tried for a third factor.
_HOPELESS = 0.7  # A pair is not looked into if its rough version has less than this share of the gain that it needs.

_SKETCHED_ROWS = 2000
_SKETCH_ROUNDS = ((2, 0), (2, 1), (3, 0))  # The rules added in each, and the pairs of columns looked into.


def _rough_factors() -> Singles:
    """[factor, bin]: each low side and high side, each bin, a few ranges, and last a slope."""
    bins = np.arange(_BINS)
    present = bins < _BINS - 1
    low = bins < np.arange(1, _BINS - 1)[:, None]
    ranges = [(bins >= first) & (bins < first + length) for length in (3, 6) for first in range(2, 14 - length, 2)]
    return np.vstack([low, present & ~low, np.eye(_BINS), ranges, present * bins / _BINS], dtype=np.float32)


_ROUGH_FACTORS = _rough_factors()
_SLOPE = len(_ROUGH_FACTORS) - 1


class _Interaction(NamedTuple):
    """Two axes that seem to act together, with a rough test on the first."""

    gated: Subject
    gate: Singles
    other: Subject


class _AxisScreen:
    def __init__(self, catalogue: PlainCatalogue) -> None:
        sample, self._progress, self._fewest_rows = catalogue.sample, catalogue.problem.progress, catalogue.fewest_rows
        self.subjects: list[Subject] = []
        self._bins = np.empty((len(catalogue.subjects), sample.rows), dtype=np.uint8)
        for subject in catalogue.subjects:
            self._progress.check()
            bins = _coarse_bins(sample.column(subject.column).part(subject.part), sample, self._fewest_rows)
            if bins.min() < bins.max():
                self._bins[len(self.subjects)] = bins
                self.subjects.append(subject)
        self._places = {subject: place for place, subject in enumerate(self.subjects)}
        self._bins = self._bins[: len(self.subjects)]
        self._has_choice = np.array([np.count_nonzero(np.bincount(bins)) > 2 for bins in self._bins], dtype=bool)

    def ranked(self, selection: Selection) -> list[Subject]:
        """The subjects, with those first whose bins differ most in their residuals."""
        if not self.subjects:
            return []
        gradients, weights = self._histograms(self._bins, _BINS, selection)
        weights += selection.pool.working.noise + 1e-9
        one_rule = _gains(
            gradients @ _ROUGH_FACTORS.T,
            weights @ _ROUGH_FACTORS.T,
            weights @ _ROUGH_FACTORS.T**2,
            weights.sum(axis=1)[:, None],
        )
        one_rule[self._has_choice, :_SLOPE] -= _ROUGH_LUCK * selection.pool.working.noise
        beyond_luck = (gradients**2 / weights - selection.pool.working.noise * (gradients != 0)).sum(axis=1)
        promise = np.maximum(one_rule.max(axis=1), _IN_REACH * beyond_luck)
        return [self.subjects[place] for place in np.argsort(-promise, kind="stable").tolist()]

    def interactions(self, selection: Selection, pairs: Sequence[tuple[Subject, Subject]]) -> Iterator[_Interaction]:
        """The likeliest interaction of each pair, the most promising first."""
        if not pairs:
            return
        firsts, seconds = (self._bins[[self._places[subject] for subject in side]] for side in zip(*pairs, strict=True))
        histograms = self._histograms(firsts * np.uint8(_BINS) + seconds, _BINS**2, selection)
        gradients, weights = (histogram.reshape(-1, _BINS, _BINS).astype(np.float32) for histogram in histograms)
        for along in (1, 2):  # What either axis explains alone is no reason to pair them.
            gradients -= weights * gradients.sum(along, keepdims=True) / (weights.sum(along, keepdims=True) + 1e-9)
        sample, squared = selection.pool.working.sample, _ROUGH_FACTORS**2
        sums = (
            _ROUGH_FACTORS @ gradients @ _ROUGH_FACTORS.T,
            _ROUGH_FACTORS @ weights @ _ROUGH_FACTORS.T,
            squared @ weights @ squared.T,
        )
        gains = _gains(*sums, sample.rows, self._fewest_rows)
        gains[:, _SLOPE, _SLOPE] = 0  # A rule has only one slope.
        gains = gains.reshape(len(pairs), -1)
        for place in np.argsort(-gains.max(axis=1), kind="stable").tolist():
            factors = divmod(int(gains[place].argmax()), len(_ROUGH_FACTORS))
            side = 1 if factors[0] == _SLOPE else 0  # The gate is a test, so that the other axis can have a slope.
            gate = _ROUGH_FACTORS[factors[side]][(firsts, seconds)[side][place]]
            yield _Interaction(pairs[place][side], gate, pairs[place][1 - side])

    def _histograms(self, bins: Ints, size: int, selection: Selection) -> tuple[Floats, Floats]:
        """[line of `bins`, bin]: the sums of weighted residuals, and of weights."""
        # As the two parts of a complex number, both are summed in one pass.
        sums = np.zeros((len(bins), size), dtype=np.complex128)
        both = selection.probes[:, GRADIENT : WEIGHT + 1].astype(np.float64).view(np.complex128)[:, 0]
        for line, line_bins in enumerate(bins):
            if line % 64 == 0:
                self._progress.check()
            np.add.at(sums[line], line_bins.astype(np.intp), both)
        return sums.real.copy(), sums.imag.copy()


def _gains(gradients: Floats, weights: Floats, squares: Floats, total: Floats | float, damping: float = 1) -> Floats:
    """The gains of rules fitted to the residual alone, from their weighted products with it, 1 and themselves."""
    variances = np.square(weights)  # The pairs' arrays are large, so this works in place.
    variances /= -total
    variances += squares
    np.maximum(variances, 0, out=variances)
    variances += damping
    return np.divide(np.square(gradients), variances, out=variances)


def _coarse_bins(column: Column, sample: Sample, fewest_rows: int) -> Ints:
    """Each row's bin. A number is binned by its quantiles, and a category by the mean target of each level."""
    if column.kind is not Kind.CATEGORY:
        blank = column.blank
        values = np.sort(column.values[~blank])
        if not len(values):
            return np.zeros(len(column), dtype=np.uint8)
        edges = values[(_QUANTILES * len(values)).astype(np.intp)]
        # A heap at either end gets a bin of its own.
        edges[0] = np.nextafter(values[0], np.inf) if edges[0] == values[0] else edges[0]
        edges[-1] = values[-1] if edges[-1] == edges[-2] else edges[-1]
        bins: Ints = (column.values >= edges[:, None]).sum(axis=0, dtype=np.uint8)
        bins[blank] = _BINS - 1
        return bins
    named = telling_levels(column, sample, fewest_rows, _BINS - 2)
    group_of_code = np.full(len(column.levels) + 1, len(named))
    group_of_code[named] = np.arange(len(named))
    groups = group_of_code[column.codes]
    means = np.bincount(groups, sample.deviations) / (np.bincount(groups, sample.weights) + 1e-9)
    ranks: Ints = means.argsort(kind="stable").argsort()
    return np.where(column.blank, _BINS - 1, ranks[groups])


class PlainSource(CandidateSource):
    """Its drafts' slopes have no unit yet, and are all closed."""

    catalogue: PlainCatalogue

    def __init__(self, catalogue: PlainCatalogue) -> None:
        self.catalogue, self._options = catalogue, catalogue.problem.options
        self._screen = _AxisScreen(catalogue)
        self._followed: list[set[Subject]] = []  # The pairs of last time, whose results are still in the pool.

    def new_rules(self, selection: Selection) -> Iterator[Shape]:
        """The longer a formula, the more of the good pairs are in its pool already, unless the pool is new."""
        size = len(selection.members) + 1
        is_due = size <= SHORT or size % (2 if size <= LONG else 4) == 1 or len(selection.pool.candidates) < size
        return self.best_rules(selection, _PAIRS_FOLLOWED * is_due, _AXES_SCANNED if size <= SHORT else _FEWER_AXES)

    def further_rules(self, selection: Selection) -> Iterator[Shape]:
        self._followed = []
        return self.best_rules(selection, 2 * _PAIRS_FOLLOWED, _AXES_SCANNED + _FEWER_AXES, _HOPELESS / 2)

    def best_rules(self, selection: Selection, pairs: int, axes: int, hopeless: float = _HOPELESS) -> Iterator[Shape]:
        """The best rules on the most promising axes, and on so many pairs of axes."""
        ranked = self._open(selection, self._screen.ranked(selection))
        scans = [Scan(self.catalogue, selection, subject) for subject in ranked[:axes]]
        for scan in scans:
            yield from scan.best_shapes()
        best_alone = max([0.0, *(scan.best_gain for scan in scans)])
        least = hopeless * (best_alone + penalties.FURTHER_FACTOR * selection.pool.penalty_unit)
        if self._options.max_columns > 1 and pairs:
            screened = [pair for pair in self._pairs(selection, ranked) if set(pair) not in self._followed]
            interactions = list(islice(self._screen.interactions(selection, screened), pairs))
            self._followed = [{interaction.gated, interaction.other} for interaction in interactions[1:]]
            for interaction in interactions:
                # The screen sees that two axes interact, but not on which side of the gate one rule would do.
                for gate in (interaction.gate, 1 - interaction.gate):
                    yield from self._follow(selection, interaction._replace(gate=gate), least)

    def variations(self, selection: Selection, place: int) -> Iterator[Shape]:
        """The rule in that place, with one factor chosen afresh, moved, or left out."""
        shape = selection.shapes[place]
        if not self.catalogue.can_vary(shape):
            return
        factors = factors_of(shape)
        for factor in factors:
            held, subject = [other for other in factors if other is not factor], subject_of(factor)
            yield from Scan(self.catalogue, selection, subject, held).best_shapes()
            axis = self.catalogue.axis(subject)
            if isinstance(axis, NumberAxis):
                for moved in refinement.with_moved_cuts(selection, place, axis, factor, held):
                    yield rule_shape([*held, moved] if held else [axis.plainest(moved)])
                if isinstance(factor, Slope) and factor.is_closed:
                    yield from (rule_shape([*held, part]) for part in _stretches(selection, shape, factor, axis))
            if len(held) == 1:
                yield rule_shape([axis.plainest(factor)])
            elif held:
                yield rule_shape(held)
        if 1 < len(factors) < self._options.max_columns:
            subjects = self._open(selection, self._screen.ranked(selection))
            for subject in [subject for subject in subjects if subject not in map(subject_of, factors)][:_FURTHER_AXES]:
                yield from Scan(self.catalogue, selection, subject, factors).best_shapes()

    def rearranged(self, selection: Selection, newest: Shape | None) -> Selection:
        if newest:
            selection = refinement.smoothed(self.catalogue, selection, newest.columns[0])
        return refinement.regrouped(self.catalogue, selection)

    def tidied(self, selection: Selection) -> Selection:
        return refinement.tidied(self.catalogue, refinement.end_to_end(self.catalogue, selection))

    def worded(self, selection: Selection, held: Formula) -> list[Shape]:
        shapes = refinement.with_units(self.catalogue, selection)
        return refinement.with_open_trends(self.catalogue, shapes, held)

    def _follow(self, selection: Selection, interaction: _Interaction, least: float) -> Iterator[Shape]:
        """Choose each of the two factors in turn, with the other held."""
        scan = Scan(self.catalogue, selection, interaction.other, gate=interaction.gate)
        if scan.best_gain < least:
            return
        for subject in (interaction.gated, interaction.other):
            if (factor := scan.best_factor()) is None:
                return
            scan = Scan(self.catalogue, selection, subject, [factor])
            yield from scan.best_shapes()

    def _pairs(self, selection: Selection, ranked: list[Subject]) -> list[tuple[Subject, Subject]]:
        """The formula's weightiest axis is paired with many others, the second with half as many, and so on."""
        importance: Counter[Subject] = Counter()
        for shape, cost in zip(selection.shapes, selection.removal_costs.tolist(), strict=True):
            for subject in map(subject_of, factors_of(shape)):
                importance[subject] += cost
        subjects = sorted(ranked, key=lambda subject: -importance[subject])[:_PAIRS_SCREENED]
        places = [(first, second) for second in range(len(subjects)) for first in range(min(second, _LEADING_AXES))]
        places.sort(key=lambda pair: (pair[0] + 1) * (pair[1] + 1))
        return [(subjects[first], subjects[second]) for first, second in places[:_PAIRS_SCREENED]]

    def _open(self, selection: Selection, subjects: list[Subject]) -> list[Subject]:
        """The subjects that the limit on the formula's columns leaves open."""
        columns = self.catalogue.open_columns(selection.shapes)
        return [subject for subject in subjects if subject.column in columns]


def _stretches(selection: Selection, shape: Shape, slope: Slope, axis: NumberAxis) -> Iterator[Slope]:
    """Slopes that follow one another, to stand in for this one and another that overlaps it."""
    for other in selection.shapes:
        if other != shape and other.condition == shape.condition and other.slope and slope.overlaps(other.slope):
            for stretch in pairwise(sorted({*slope.cuts, *other.slope.cuts}, reverse=not slope.rises)):
                yield axis.slope(*stretch, doubles=slope.doubles and stretch[0] > 0)


def sketches(problem: Problem, scales: Sequence[Scale]) -> Iterator[Formula]:
    """A rough formula on each scale, in a fraction of the time: no rule is varied and no number rounded."""
    catalogue = PlainCatalogue(problem, most_rows=_SKETCHED_ROWS)
    sample, source = catalogue.sample, PlainSource(catalogue)
    average = np.full(sample.rows, np.average(sample.actual, weights=sample.weights))
    openers: list[Shape] = []  # With no rule yet, every scale poses the same problem.
    for scale in scales:
        working = WorkingProblem(sample, scale, np.zeros(sample.rows), scale.score(average))
        selection = pooled(catalogue, working, [], [])
        openers = openers or [*source.best_rules(selection, 0, _FEWER_AXES)]
        for turn, (additions, pairs) in enumerate(_SKETCH_ROUNDS):
            selection.pool.offer(source.best_rules(selection, pairs, _FEWER_AXES) if turn else openers)
            for _ in range(additions):
                selection = add_best(selection) or selection
            selection = repooled(swap(selection))
        yield refinement.unrounded_formula(selection)
