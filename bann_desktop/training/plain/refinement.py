"""Better versions of the rules chosen: rounder cuts, slopes for staircases, regrouped lists, units and open trends."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from operator import attrgetter, itemgetter

import numpy as np

from bann_desktop.model.conditions import RuleKind, Test
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.slopes import UP, Period, Slope
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.fitter import Fitter
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.plain.factors import Factor, factors_of, rule_shape, subject_of
from bann_desktop.training.plain.level_axis import LevelAxis
from bann_desktop.training.plain.number_axis import NumberAxis
from bann_desktop.training.plain.ruler import Cut
from bann_desktop.training.plain.scan import PlainCatalogue, Scan
from bann_desktop.training.search.forward_selection import (
    GRADIENT,
    OVERLAPS,
    WEIGHT,
    Selection,
    is_allowed,
    refilled,
    swap,
)
from bann_desktop.training.search.sample import Singles

_TOLERANCE = 0.3  # In units of penalty: how much worse than the best a rounder value may fit.
_REACH = 0.08  # The share of the rows that one move may pass.
_IMITATED = 1e-4  # If the formula leaves less of a step's weight than this, the step has no amount to go by.

_SLOPES = 2  # Enough for a hump or a dip.

_FEWEST_STEPS = 1.5  # A slope should be at least so many of its units long.
_ODD_POWER, _ODD_MULTIPLE = 0.1, 0.15  # The awkwardness of each power of ten away from 1, and of a 2 or a 5.
_TREND_ROWS = 20_000  # Enough to tell whether a trend goes on.


def with_moved_cuts(
    selection: Selection, place: int, axis: NumberAxis, factor: Factor, held: Sequence[Factor]
) -> list[Factor]:
    """One factor of the rule in that place, with a cut moved off the marks to the roundest value that fits as well."""
    if not axis.marks:
        return []
    sample = selection.pool.working.sample
    gate = sample.activity(rule_shape(held))[0] if held else np.ones(sample.rows, dtype=np.float32)
    if isinstance(factor, Slope):
        if not factor.is_closed:
            return []
        return [*_slopes(selection, place, axis, factor, gate), *_as_step(selection, place, axis, factor, gate)]
    return list(_tests(selection, place, axis, factor, gate, selection.residual))


def _as_step(selection: Selection, place: int, axis: NumberAxis, slope: Slope, gate: Singles) -> Iterator[Test]:
    """A short slope may be the marks' nearest imitation of a step that lies between two of them."""
    ruler = axis.ruler
    first, last = sorted(ruler.rank(Cut(end)) for end in slope.cuts)
    if last - first > 2 * _REACH * len(ruler.sorted) + 2 or not len(ruler.sorted[first:last]):
        return
    step = axis.step(Cut(float(ruler.sorted[(first + last) // 2])), above=slope.rises)
    holds = selection.pool.working.sample.activity(rule_shape([step]))[0]
    activity = selection.pool.candidates[selection.members[place]].activity
    residual = (selection.residual + selection.amounts[place] * (activity - gate * holds)).astype(np.float32)
    yield from _tests(selection, place, axis, step, gate, residual)


def _tests(
    selection: Selection, place: int, axis: NumberAxis, test: Test, gate: Singles, residual: Singles
) -> Iterator[Test]:
    """With the amounts held, a running sum along the column gives the gain of every cut."""
    working, ruler, cuts = selection.pool.working, axis.ruler, axis.cuts_of(test)
    holds = test.holds(working.sample.table([test.column]))
    reach = math.ceil(_REACH * len(ruler.sorted)) + 2
    moved: list[Cut] = list(cuts)
    for which, cut in enumerate(cuts):
        rank = ruler.rank(cut)
        gaps = ruler.gaps[slice(*ruler.gaps.searchsorted([rank - reach, rank + reach]))]
        if len(gaps) < 2 or not gaps[0] <= rank <= gaps[-1]:
            continue
        rows = ruler.order[gaps[0] : gaps[-1]]
        # What each row's prediction would change by if the cut passed it, and what that would gain.
        change = selection.amounts[place] * gate[rows] * np.where(holds[rows], -1, 1)
        running = np.append(0, np.cumsum(working.weights[rows] * change * (2 * residual[rows] - change)))
        gains = (running[gaps - gaps[0]] - running[rank - gaps[0]]) * np.sign(gaps - rank)
        first, last = _plateau(gains, _TOLERANCE * selection.pool.penalty_unit)
        moved[which] = ruler.roundest_cut(int(gaps[first]), int(gaps[last]))
        if moved == sorted(set(moved)):
            yield axis.with_cuts(test, moved)


def _plateau(gains: Floats, tolerance: float) -> tuple[int, int]:
    """The first and last places of the stretch around the best gain that is within the tolerance of it."""
    best = int(gains.argmax())
    worse = np.flatnonzero(gains < gains[best] - tolerance)
    return int(worse[worse < best].max(initial=-1)) + 1, int(worse[worse > best].min(initial=len(gains))) - 1


def _slopes(selection: Selection, place: int, axis: NumberAxis, slope: Slope, gate: Singles) -> Iterator[Slope]:
    """Moving an end a little adds a step there, so the amount that such a step would get says how far to move it."""
    working, ruler = selection.pool.working, axis.ruler
    lowest, highest = (ruler.shortened(Cut(end)).value for end in ruler.usual)
    for which, end in enumerate(slope.cuts):
        rate = float(selection.effects[place]) / working.spread / slope.stride_at(end) * (1 if slope.rises else -1)
        beyond = gate * (ruler.values > end if slope.rises else ruler.values < end)
        products = (beyond @ selection.probes).astype(np.float64)
        overlaps, gradient, weight = products[OVERLAPS], products[GRADIENT], products[WEIGHT]
        own = weight - weight**2 / working.sample.rows - overlaps @ selection.inverse @ overlaps
        if own < _IMITATED * weight or own <= 0 or not rate:
            continue
        reach = min(abs(slope.cuts[1] - slope.cuts[0]), 1.5 * end if slope.doubles else math.inf) / 3
        best = end + min(max(float((1 if which else -1) * gradient / own / rate), -reach), reach)
        slack = min(math.sqrt(_TOLERANCE * selection.pool.penalty_unit / own) / abs(rate), reach / 2)
        moved = list(slope.cuts)
        moved[which] = ruler.roundest_value(*(min(max(one, lowest), highest) for one in (best - slack, best + slack)))
        is_sound = 0 < moved[0] < moved[1] if slope.doubles else moved[0] != moved[1]
        if is_sound and axis.can_bend_at(moved[which]):
            yield axis.slope(*moved, doubles=slope.doubles)


def smoothed(catalogue: PlainCatalogue, selection: Selection, column: str) -> Selection:
    """With the rules that read only this column chosen afresh, slopes first, if that is worth more."""
    places = [place for place, shape in enumerate(selection.shapes) if shape.columns == (column,)]
    steps = [place for place in places if selection.shapes[place].kind is RuleKind.THRESHOLD]
    if len(steps) < 2 or not catalogue.can_vary(selection.shapes[steps[0]]):
        return selection
    pool, subject, trial = selection.pool, Subject(column), selection.without(steps)
    for _ in range(_SLOPES):
        if (slope := Scan(catalogue, trial, subject).best_slope()) is not None:
            pool.offer([slope])
            if slope in pool.numbers and pool.numbers[slope] not in trial.members:
                trial = trial.changed(len(trial.members), pool.numbers[slope])
    pool.offer(Scan(catalogue, trial, subject).best_shapes())
    barred = [selection.members[place] for place in steps]
    return refilled(selection, swap(trial, barred), barred)


def end_to_end(catalogue: PlainCatalogue, selection: Selection) -> Selection:
    """Two slopes that overlap become two that meet, at the better of their inner ends."""
    for places in combinations(range(len(selection.members)), 2):
        one, other = shapes = [selection.shapes[place] for place in places]
        if not (one.slope and other.slope and one.slope.overlaps(other.slope) and one.condition == other.condition):
            continue
        if not all(catalogue.can_vary(shape) and shape not in catalogue.start_shapes for shape in shapes):
            continue
        axis, doubles = catalogue.number_axis(one.slope.column), one.slope.doubles and other.slope.doubles
        first, *inner, last = sorted({*one.slope.cuts, *other.slope.cuts}, reverse=not one.slope.rises)
        slopes = ([axis.slope(*ends, doubles=doubles) for ends in ((first, bend), (bend, last))] for bend in inner)
        trials = (_replaced(selection, [*places], [Shape(one.condition, slope) for slope in pair]) for pair in slopes)
        changed = [trial for trial in trials if trial is not selection]
        selection = max(changed, key=attrgetter("worth"), default=selection)
    return selection


def tidied(catalogue: PlainCatalogue, selection: Selection) -> Selection:
    """The selection with each category's lists in their shortest equal form."""
    for axis, places, tests in _lists_by_axis(catalogue, selection):
        selection = _replaced(selection, places, [rule_shape([test]) for test in axis.tidied(tests)])
    return selection


def regrouped(catalogue: PlainCatalogue, selection: Selection) -> Selection:
    """The selection with levels moved from list to list, where that is worth it."""
    working = selection.pool.working
    for axis, places, tests in _lists_by_axis(catalogue, selection):
        weights = axis.sums(working.weights)
        misses = axis.sums(working.weights * selection.residual) / np.maximum(weights, 1e-9)
        tests = axis.regrouped(tests, selection.amounts[places], misses, weights / selection.pool.penalty_unit)
        trial = _replaced(selection, places, [rule_shape([test]) for test in tests])
        if trial.worth > selection.worth and is_allowed(trial, selection):
            selection = trial
    return selection


def _lists_by_axis(
    catalogue: PlainCatalogue, selection: Selection
) -> Iterator[tuple[LevelAxis, list[int], list[Factor]]]:
    """Each axis that has several lists, with their places and tests, unless one of them is the user's."""
    places_of: defaultdict[Subject, list[int]] = defaultdict(list)
    for place, shape in enumerate(selection.shapes):
        if shape.kind is RuleKind.CATEGORIES and catalogue.can_vary(shape):
            places_of[subject_of(factors_of(shape)[0])].append(place)
    for subject, places in places_of.items():
        shapes = [selection.shapes[place] for place in places]
        if len(places) > 1 and not any(shape in catalogue.start_shapes for shape in shapes):
            axis = catalogue.axis(subject)
            assert isinstance(axis, LevelAxis)
            yield axis, places, [factors_of(shape)[0] for shape in shapes]


def _replaced(selection: Selection, places: list[int], shapes: list[Shape]) -> Selection:
    """The selection with these rules in those places; unchanged if training may not add one of them."""
    pool = selection.pool
    if set(shapes) == {selection.shapes[place] for place in places}:
        return selection
    pool.offer(shapes)
    others = {shape for place, shape in enumerate(selection.shapes) if place not in places}
    if not all(shape in pool.numbers and shape not in others for shape in shapes):
        return selection
    members = list(selection.members)
    for place, shape in zip(places, shapes, strict=True):
        members[place] = pool.numbers[shape]
    return Selection(pool, members)


def with_units(catalogue: PlainCatalogue, selection: Selection) -> list[Shape]:
    """Each slope in a unit for which its amount reads well. A column has one, so that its rates compare."""
    scale, shapes = selection.pool.working.scale, list(selection.shapes)
    choices: defaultdict[str, dict[int, dict[float, tuple[float, Slope]]]] = defaultdict(dict)
    for place, (shape, effect) in enumerate(zip(selection.shapes, selection.effects.tolist(), strict=True)):
        if shape.slope and shape.slope.is_closed and shape not in catalogue.start_shapes:
            axis = catalogue.number_axis(shape.slope.column)
            shapes[place] = Shape(shape.condition, slope := axis.past_the_edges(shape.slope, len(shape.parts) == 1))
            if not slope.doubles:
                choices[slope.column][place] = _in_each_unit(slope, effect, scale, bool(axis.ruler.step))
    for of_column in choices.values():
        first, *others = of_column.values()
        shared = [stride for stride in first if all(stride in one for one in others)]
        best = min(shared, key=lambda stride: sum(one[stride][0] for one in of_column.values()), default=math.nan)
        for place, options in of_column.items():
            _, slope = options.get(best) or min(options.values(), key=itemgetter(0))
            shapes[place] = Shape(shapes[place].condition, slope)
    return shapes


def _in_each_unit(slope: Slope, effect: float, scale: Scale, is_whole: bool) -> dict[float, tuple[float, Slope]]:
    """By its stride, how awkward it is, and the slope. `effect` is for each of its present units."""
    length = abs(slope.cuts[1] - slope.cuts[0])

    def awkwardness(option: Slope) -> float:
        reading = abs(scale.reading(scale.amount(effect * option.stride / slope.stride)))
        return _awkwardness(option, reading, length / option.stride, scale)

    return {option.stride: (awkwardness(option), option) for option in _unit_options(slope, scale, is_whole)}


@lru_cache(256)  # A slope stays in the formula for many sizes.
def _unit_options(slope: Slope, scale: Scale, is_whole: bool) -> list[Slope]:
    if slope.is_date:
        return [replace(slope, period=period) for period in Period]
    length = abs(slope.cuts[1] - slope.cuts[0])
    largest = math.floor(math.log10(length))
    powers = range(0 if is_whole else min(0, largest - 3), largest + 1)
    units = [float(f"{multiple}e{power}") for power in powers for multiple in scale.unit_multiples]
    return [replace(slope, unit=unit) for unit in units if unit <= length] or [slope]


def _awkwardness(slope: Slope, reading: float, steps: float, scale: Scale) -> float:
    """How many orders of magnitude it is from an easy amount, from enough steps, and from a plain unit."""
    too_few_steps = max(0, math.log10(_FEWEST_STEPS / steps))
    if slope.is_date:
        odd_unit = 0 if slope.period is Period.YEAR else _ODD_POWER
    else:
        power = math.log10(slope.unit)
        is_power_of_ten = abs(power - round(power)) < 0.01
        odd_unit = _ODD_POWER * abs(power) + (0 if is_power_of_ten else _ODD_MULTIPLE)
    return scale.unease(reading) + 2 * too_few_steps + odd_unit


def unrounded_formula(selection: Selection) -> Formula:
    """The selection's rules, with the amounts of its own fit."""
    working, scale = selection.pool.working, selection.pool.working.scale
    start = working.centre - working.spread * float(selection.amounts @ selection.pool.means[selection.members])
    rules = []
    for shape, effect in zip(selection.shapes, selection.effects.tolist(), strict=True):
        if (slope := shape.slope) and slope.is_closed and not (slope.is_date or slope.doubles):
            # As one stride from end to end, so that the amount is neither too large nor too small to be held.
            length = abs(slope.cuts[1] - slope.cuts[0])
            shape = Shape(shape.condition, replace(slope, unit=length))
            effect *= length / slope.unit
        rules.append(Rule.of(shape, scale.amount(effect), scale))
    return Formula(selection.pool.catalogue.problem.target.name, scale.amount(start), tuple(rules), scale=scale)


def with_open_trends(catalogue: PlainCatalogue, shapes: list[Shape], held: Formula) -> list[Shape]:
    """The shapes, with each trend running on if that is how the earlier rows would best have predicted the later."""
    problem, scale = catalogue.problem, held.scale
    if problem.later is None:
        return shapes
    stopped = {shape: _stopped(shape, catalogue) for shape in shapes if shape not in catalogue.start_shapes}
    trends = [shape for shape, stop in stopped.items() if stop]
    if not trends:
        return shapes
    earlier, later = (
        Rows.of(problem, rows[:: 1 + len(rows) // _TREND_ROWS]) for rows in (problem.earlier, problem.later)
    )
    unfitted = replace(held, rules=(*held.rules, *(Rule.neutral(shape, scale) for shape in shapes)))
    fitted = next(Fitter(earlier, problem.knowledge).candidates(unfitted, shapes))[0]

    def loss(running_on: list[Shape]) -> float:
        ends = {trend: _opened(trend) if trend in running_on else stopped[trend] for trend in trends}
        rules = (Rule.of(ends.get(rule.shape) or rule.shape, rule.amount, scale) for rule in fitted.rules)
        return later.errors(replace(fitted, rules=tuple(rules)))[0]

    best = min([[], trends, *([trend] for trend in trends)], key=loss)
    return [_opened(shape) if shape in best else shape for shape in shapes]


def _opened(trend: Shape) -> Shape:
    return Shape(trend.condition, trend.slope and replace(trend.slope, end=UP))


def _stopped(shape: Shape, catalogue: PlainCatalogue) -> Shape | None:
    """A slope that reaches the present, cut off at the last of the earlier rows; None for any other rule."""
    if (slope := shape.slope) is None or not catalogue.can_vary(shape):
        return None
    axis, problem = catalogue.number_axis(slope.column), catalogue.problem
    if not (axis.is_clock and axis.marks and slope.end == axis.marks[-1].value):
        return None
    last = min(slope.end, float(np.nanmax(problem.table[slope.column].values[problem.earlier])))
    last = float(math.floor(last)) if slope.is_date else last
    return Shape(shape.condition, replace(slope, end=last)) if last > slope.cuts[0] else None
