"""Moving a chosen rule's cuts off the axis's marks, to the roundest values that fit about as well as any."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.model.conditions import Test
from bann_desktop.model.slopes import Slope
from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain.axes.numbers import NumberAxis
from bann_desktop.training.plain.axes.ruler import Cut
from bann_desktop.training.plain.sample import Factor, Singles, rule_shape
from bann_desktop.training.plain.selection import OVERLAPS, PULL, WEIGHT, Selection

_TOLERANCES = (0.1, 0.8)  # In coins: how much worse than the best a rounder value may fit.
_REACH = 0.08  # The share of the rows that one nudge may pass.
_IMITATED = 1e-4  # If the formula leaves less of a step's weight than this, the step has no amount to go by.


def nudged(selection: Selection, place: int, axis: NumberAxis, factor: Factor, held: Sequence[Factor]) -> list[Factor]:
    """Versions of one factor of the rule in that place, whose other factors are `held`."""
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
        for tolerance in _TOLERANCES:
            first, last = _plateau(gains, tolerance * working.coin)
            moved: list[Cut] = list(cuts)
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
    rate = float(selection.effects[place]) / working.spread / slope.stride * (1 if slope.rises else -1)
    lowest, highest = ruler.usual
    for which, end in enumerate(slope.cuts):
        beyond = gate * (ruler.values > end if slope.rises else ruler.values < end)
        products = (selection.probes @ beyond).astype(np.float64)
        overlaps, pull, weight = products[OVERLAPS], products[PULL], products[WEIGHT]
        own = weight - weight**2 / working.sample.rows - overlaps @ selection.inverse @ overlaps
        if own < _IMITATED * weight or own <= 0 or not rate:
            continue
        reach = abs(slope.cuts[1] - slope.cuts[0]) / 3
        best = end + float(np.clip((1 if which else -1) * pull / own / rate, -reach, reach))
        for tolerance in _TOLERANCES:
            slack = min(math.sqrt(tolerance * working.coin / own) / abs(rate), reach / 2)
            low, high = np.clip([best - slack, best + slack], lowest, highest).tolist()
            moved = list(slope.cuts)
            moved[which] = ruler.roundest_value(low, high)
            if moved[0] != moved[1] and axis.can_bend_at(moved[which]):
                yield axis.slope(*moved)
