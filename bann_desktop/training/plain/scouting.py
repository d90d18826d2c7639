"""Where candidates come from: the promising columns, the promising pairs, and variations on the rules chosen."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from bann_desktop.model.lines import Shape
from bann_desktop.model.slopes import Slope
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.axes.numbers import NumberAxis, overlap
from bann_desktop.training.plain.catalogue import Catalogue, Source, factors_of
from bann_desktop.training.plain.nudges import nudged
from bann_desktop.training.plain.sample import shape_of
from bann_desktop.training.plain.scan import Scan
from bann_desktop.training.plain.screen import Hunch, Screen
from bann_desktop.training.plain.selection import Selection

_AXES_SCANNED = 5
_PAIRS_SCREENED = 40
_LEADING_AXES = 10  # Every pair has one of these.
_FURTHER_AXES = 4  # Tried for a third factor.
_HOPELESS = 0.4  # Of what a pair would have to gain. A rough version that gains less is not looked into.


class Scout:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._options = catalogue, catalogue.problem.options
        self._screen = Screen(catalogue)
        self._followed: list[set[Source]] = []  # The pairs of last time, whose results are still in the pool.

    def new_rules(self, selection: Selection, pairs: int) -> Iterator[Shape]:
        ranked = self._open(selection, self._screen.ranked(selection))
        scans = [Scan(selection, source) for source in ranked[:_AXES_SCANNED]]
        for scan in scans:
            yield from scan.best_shapes()
        to_beat = max([0.0, *(scan.best_gain for scan in scans)]) + prices.FURTHER_FACTOR * selection.pool.working.coin
        if self._options.max_columns > 1 and pairs:
            screened = [pair for pair in self._pairs(selection, ranked) if set(pair) not in self._followed]
            hunches = list(islice(self._screen.hunches(selection, screened), pairs))
            self._followed = [{hunch.gated, hunch.other} for hunch in hunches[1:]]
            for hunch in hunches:
                yield from self._follow(selection, hunch, to_beat)

    def variations(self, selection: Selection, place: int) -> Iterator[Shape]:
        """The rule in that place, with one factor chosen afresh, nudged, or left out."""
        shape = selection.shapes[place]
        if not self._catalogue.can_vary(shape):
            return
        factors = factors_of(shape)
        for factor in factors:
            held, source = [other for other in factors if other is not factor], Source.of(factor)
            yield from Scan(selection, source, held).best_shapes()
            axis = self._catalogue.axis(source)
            if isinstance(axis, NumberAxis):
                for moved in nudged(selection, place, axis, factor, held):
                    yield shape_of([*held, moved] if held else [axis.plainest(moved)])
                if isinstance(factor, Slope):
                    yield from (shape_of([*held, part]) for part in _stretches(selection, shape, factor, axis))
            if len(held) == 1:
                yield shape_of([axis.plainest(factor)])
            elif held:
                yield shape_of(held)
        if 1 < len(factors) < self._options.max_columns:
            sources = self._open(selection, self._screen.ranked(selection))
            for source in [source for source in sources if source not in map(Source.of, factors)][:_FURTHER_AXES]:
                yield from Scan(selection, source, factors).best_shapes()

    def _follow(self, selection: Selection, hunch: Hunch, to_beat: float) -> Iterator[Shape]:
        """Choose each of the two factors in turn, with the other held."""
        scan = Scan(selection, hunch.other, gate=hunch.gate)
        if scan.best_gain < _HOPELESS * to_beat:
            return
        for source in (hunch.gated, hunch.other):
            if (factor := scan.best_factor()) is None:
                return
            scan = Scan(selection, source, [factor])
            yield from scan.best_shapes()

    def _pairs(self, selection: Selection, ranked: list[Source]) -> list[tuple[Source, Source]]:
        """The formula's weightiest axis is paired with many others, the second with half as many, and so on."""
        importance: Counter[Source] = Counter()
        for shape, cost in zip(selection.shapes, selection.removal_costs.tolist(), strict=True):
            for source in map(Source.of, factors_of(shape)):
                importance[source] += cost
        sources = sorted(ranked, key=lambda source: -importance[source])[:_PAIRS_SCREENED]
        places = [(first, second) for second in range(len(sources)) for first in range(min(second, _LEADING_AXES))]
        places.sort(key=lambda pair: (pair[0] + 1) * (pair[1] + 1))
        return [(sources[first], sources[second]) for first, second in places[:_PAIRS_SCREENED]]

    def _open(self, selection: Selection, sources: list[Source]) -> list[Source]:
        """Those that the limit on the formula's columns leaves open."""
        used, most = self._catalogue.columns_with(selection.shapes), self._options.max_formula_columns
        return sources if most is None or len(used) < most else [source for source in sources if source.column in used]


def _stretches(selection: Selection, shape: Shape, slope: Slope, axis: NumberAxis) -> Iterator[Slope]:
    """Slopes that follow one another, to stand in for this one and another that overlaps it."""
    for other in selection.shapes:
        if other != shape and other.slope and other.condition == shape.condition and overlap(slope, other.slope):
            for stretch in pairwise(sorted({*slope.cuts, *other.slope.cuts}, reverse=not slope.rises)):
                yield axis.slope(*stretch)
