"""Training as its callers see it: a stream of formulas, one size after another, and the size to recommend."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.folds import Fold, Folds
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import NOTHING_KNOWN, Knowledge
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.support.workers import side_by_side
from bann_desktop.training.blanks import with_typical_blanks
from bann_desktop.training.certainty.noise import totals
from bann_desktop.training.fitting.fitter import Fitted
from bann_desktop.training.fitting.rows import RowMisses, Rows
from bann_desktop.training.growth import Growth
from bann_desktop.training.options import Options, Style
from bann_desktop.training.problem import Problem
from bann_desktop.training.race import choose_scale
from bann_desktop.training.sizing import beats_luck, size_to_take

_LARGEST_TARGET = LARGEST_NUMBER / 1e10  # An amount can be far larger than any target, and must still be held.
_DEFAULTS = Options()


class Evidence(NamedTuple):
    """What the size is chosen by."""

    losses: Floats  # Of each held-out row or cluster.
    beats_luck: bool
    is_believable: bool


@dataclass(frozen=True)
class Step:
    """One point on the training curve: a finished formula of one size.

    A *figure* is the error in the target's own `Measure`. A run that is given no folds has none.
    """

    formula: Formula
    fit_mse: float
    fit_figure: float | None = None
    held_out_mse: float | None = None
    held_out_figure: float | None = None
    fold_formulas: tuple[Formula, ...] = ()  # What each fold had grown by this size.
    written: tuple[int, ...] = ()  # The places of the rules that the user wrote before training carried on.
    scale_reason: str = ""  # Why this scale was taken, where the choice was left to training.
    evidence: Evidence | None = field(default=None, compare=False, repr=False)  # Only until the size is chosen.

    @property
    def picked(self) -> frozenset[Shape]:
        """The shapes that training chose from many, whose amounts are shrunk for it."""
        return frozenset(rule.shape for place, rule in enumerate(self.formula.rules) if place not in self.written)


def grow(
    inputs: Table,
    target: Target,
    options: Options = _DEFAULTS,
    *,
    folds: Folds | None = None,
    start: Formula | None = None,
    picked: Collection[Shape] = (),
    found_before: Collection[Rule] = (),
    usable: Collection[str] | None = None,
    knowledge: Knowledge = NOTHING_KNOWN,
    bounds: PredictionBounds = UNBOUNDED,
    progress: Progress = SILENT,
) -> Iterator[Step]:
    """Yield size 0 (or `start`, refitted) and then each size, until `options.max_rules`, no rule helps, or a cancel.

    Free rules read only the `usable` columns. `start` keeps its scale, and `picked` are those of its shapes that an
    earlier training chose. Each fold grows a formula of its own alongside. It must find again the rules of `start`
    that are `found_before`, since those were chosen with its held-out rows in view. Every formula ends with `bounds`.
    """
    problem = problem_on(inputs, target, options, folds, usable, knowledge, progress)
    with suppress(CancelledError), ExitStack() as running:
        base, reason = _base(problem, start)
        base = replace(base, bounds=bounds)
        written = {rule.shape for rule in base.rules}.difference(picked)
        unseen = tuple(rule for rule in base.rules if rule not in found_before)
        judges = None
        if folds:
            makers = [partial(_fold_sizes, problem, folds, fold, base, unseen, written) for fold in folds.folds]
            judges = _FoldGrowths(problem, folds, running.enter_context(side_by_side(makers, problem.cells, progress)))
        growth, first = Growth(problem, with_typical_blanks(base, problem), written), None
        for fitted in growth.sizes():
            first = first or fitted
            has_grown = len(fitted.formula.rules) > len(base.rules)
            formula = growth.in_reading_order(fitted.formula) if has_grown else fitted.formula
            places = tuple(place for place, rule in enumerate(formula.rules) if rule.shape in written)
            mse = growth.rows.misses(formula).mse if bounds else fitted.mse
            step = Step(formula, mse, written=places, scale_reason=reason)
            if judges:
                step = replace(step, fit_figure=growth.rows.misses(formula).figure)
                is_clear = not base.rules and _beats_luck(problem, first, fitted)
                step = judges.judged(step, is_clear, growth.is_believable)
            yield step


def problem_on(
    inputs: Table,
    target: Target,
    options: Options,
    folds: Folds | None,
    usable: Collection[str] | None,
    knowledge: Knowledge,
    progress: Progress,
) -> Problem:
    """On the rows that the folds say to learn from, or else on all that have a target."""
    rows, target = (folds.cases(folds.learnt), folds.by_case(target)) if folds else (target.known_rows(), target)
    if not len(rows):
        raise UserError(f'There are no rows with a value of "{target.name}" to train on.')
    if np.nanmax(np.abs(target.values)) > _LARGEST_TARGET:
        raise UserError(f'"{target.name}" has values too large to train on. Divide it by a power of ten.')
    names = inputs.names if usable is None else tuple(usable)
    later = folds.latest(inputs, rows) if folds else None
    problem = Problem(inputs, target, rows, names, options, knowledge, later, progress)
    return replace(problem, clusters_of=folds.clusters_of) if folds else problem


def last_formula(inputs: Table, target: Target, options: Options, knowledge: Knowledge = NOTHING_KNOWN) -> Formula:
    """A formula with `options.max_rules` rules, or as many as help. It is `grow`'s last, with no work on the others."""
    problem = problem_on(inputs, target, options, None, None, knowledge, SILENT)
    growth = Growth(problem, with_typical_blanks(_base(problem, None)[0], problem))
    return growth.in_reading_order(deque(growth.sizes(), maxlen=1)[0].formula)


def best_formula(
    inputs: Table, target: Target, options: Options, folds: Folds, knowledge: Knowledge = NOTHING_KNOWN
) -> Formula:
    """A formula of the size that does best on the folds."""
    steps, is_clear = [], False
    for step in grow(inputs, target, options, folds=folds, knowledge=knowledge):
        steps.append(step)
        is_clear = is_clear or bool(step.evidence and step.evidence.beats_luck)
        if is_clear and step.evidence and not step.evidence.is_believable:
            break  # Further sizes would only lengthen a curve, which nobody sees here.
    return steps[recommend(steps, options)].formula


def recommend(steps: Sequence[Step], options: Options) -> int:
    """The index of the shortest formula that is about as good as any on held-out rows; without those, of the last."""
    found = [step.evidence for step in steps if step.evidence]
    if len(found) < len(steps):
        return len(steps) - 1
    losses = [one.losses for one in found if one.is_believable]
    pieces = [step.formula.pieces for step in steps[: len(losses)]] if options.style is Style.PLAIN else None
    return size_to_take(losses, pieces, is_clear=any(one.beats_luck for one in found))


def carried_rules(start: Formula, usable: Collection[str]) -> tuple[Rule, ...]:
    """The rules that training carries on from. A free rule goes if it reads a column that is no longer to be used."""
    return tuple(rule for rule in start.rules if not rule.is_free or set(rule.columns).issubset(usable))


def _base(problem: Problem, start: Formula | None) -> tuple[Formula, str]:
    """The formula to grow, and why it has its scale if training chose that."""
    target = problem.target
    if start is None:
        scale, reason = choose_scale(problem)
        return Formula.flat(target, scale), reason
    if refusal := start.scale.refusal(target):
        raise UserError(refusal)
    flat = Formula.flat(target, start.scale).with_starts(start.starts)
    return replace(flat, rules=carried_rules(start, problem.usable), stand_ins=start.stand_ins), ""


def _beats_luck(problem: Problem, flat: Fitted, grown: Fitted) -> bool:
    """The rows of a cluster may be nearly copies, and weights may be uneven, so neither adds to the evidence."""
    clusters, weights = problem.clusters_of(problem.fit), problem.target.weights_of(problem.fit)
    sizes = totals(np.ones((1, len(problem.fit))), weights, clusters)[0]
    curvature = float(flat.formula.scale.curvature(np.array(problem.target.mean(problem.fit))))
    noise = 1 if problem.target.among else (flat.mse or 1) / (curvature or 1)
    shapes = [rule.shape for rule in grown.formula.rules]
    gain = (flat.loss - grown.loss) / noise * sizes.sum() ** 2 / (sizes @ sizes)
    gain -= 2 * len(shapes) * len(problem.target.among[2:])  # Each further answer gives luck one more amount.
    return not any(shape.lookup for shape in shapes) and beats_luck(shapes, gain, problem.table, len(problem.usable))


class _FoldSize(NamedTuple):
    formula: Formula
    misses: RowMisses  # On the rows that its fold holds out.
    weight: float  # Of those rows.


def _fold_sizes(
    problem: Problem, folds: Folds, fold: Fold, base: Formula, rules: tuple[Rule, ...], written: Collection[Shape]
) -> Iterator[_FoldSize]:
    held_out = Rows.of(problem, fold.held_out)
    problem = replace(problem, fit=fold.fit, later=folds.latest(problem.table, fold.fit))
    for fitted in Growth(problem, replace(with_typical_blanks(base, problem), rules=rules), written).sizes():
        yield _FoldSize(fitted.formula, held_out.misses(fitted.formula), held_out.total_weight)


class _FoldGrowths:
    """A formula for each fold, grown in step with the real one and judged on the rows that the fold holds out."""

    def __init__(self, problem: Problem, folds: Folds, streams: Sequence[Iterator[_FoldSize]]) -> None:
        self._streams, self._latest = streams, [*map(next, streams)]
        self._weights, self._clusters = problem.target.weights_of(folds.held_out), folds.clusters_of(folds.held_out)

    def judged(self, step: Step, is_clear: bool, is_believable: bool) -> Step:
        """The step with the folds' formulas of its size. One that stops growing early keeps its last."""
        if not self._latest:
            return step
        for place, stream in enumerate(self._streams):
            while len(self._latest[place].formula.rules) < len(step.formula.rules) and (size := next(stream, None)):
                self._latest[place] = size
        formulas, misses, shares = zip(*self._latest, strict=True)
        losses = np.concatenate([one.losses for one in misses])
        return replace(
            step,
            held_out_mse=float(np.average([one.mse for one in misses], weights=shares)),
            held_out_figure=float(np.average([one.figure for one in misses], weights=shares)),
            fold_formulas=formulas,
            evidence=Evidence(totals(losses[None], self._weights, self._clusters)[0], is_clear, is_believable),
        )
