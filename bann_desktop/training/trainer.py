"""Training as its callers see it: a stream of formulas, one size after another, and the size to recommend."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import NOTHING_KNOWN, Knowledge
from bann_desktop.model.lines import Rule, Shape
from bann_desktop.model.split import Fold, random_folds, random_split
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training import sizing
from bann_desktop.training.fitting.rows import RowMisses, Rows
from bann_desktop.training.growth import Growth
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.problem import Problem
from bann_desktop.training.race import choose_scale
from bann_desktop.training.step import HeldOut, Step

_MOST_ROWS_FOR_FOLDS = 3000
_MOST_CELLS_FOR_FOLDS = 1_500_000  # The folds grow side by side, and each keeps its own sorted copy of every column.
_LARGEST_TARGET = LARGEST_NUMBER / 1e10  # An amount can be far larger than any target, and must still be held.
_DEFAULTS = Options()


def grow(
    inputs: Table,
    target: Target,
    options: Options = _DEFAULTS,
    *,
    fit: Ints | None = None,
    validation: Ints | None = None,
    folds: Sequence[Fold] = (),
    start: Formula | None = None,
    picked: Collection[Shape] = (),
    usable: Collection[str] | None = None,
    knowledge: Knowledge = NOTHING_KNOWN,
    later: Ints | None = None,
    progress: Progress = SILENT,
) -> Iterator[Step]:
    """Yield size 0 (or `start`, refitted) and then each size, until `options.max_rules`, no rule helps, or a cancel.

    Free rules read only the `usable` columns. `start` keeps its scale, and `picked` are those of its shapes that an
    earlier training chose. Each fold grows a formula of its own alongside, to judge the sizes.
    """
    names = inputs.names if usable is None else tuple(usable)
    problem = Problem(inputs, target, fit_rows(target, fit), names, options, knowledge, later, progress)
    with suppress(CancelledError):
        base, reason = _base(problem, start)
        written = {rule.shape for rule in base.rules}.difference(picked)
        checked = _held_out_rows(problem, problem.fit[:0] if validation is None else validation)
        judges = _Folds(problem, base, written, folds)
        growth = Growth(problem, base, written)
        for fitted in growth.sizes():
            has_grown = len(fitted.formula.rules) > len(base.rules)
            formula = growth.in_reading_order(fitted.formula) if has_grown else fitted.formula
            places = tuple(place for place, rule in enumerate(formula.rules) if rule.shape in written)
            step = Step(formula, fitted.mse, written=places, scale_reason=reason)
            if validation is not None:  # It takes a pass over the fit rows, and only a curve that is shown needs it.
                step = replace(step, fit_figure=growth.rows.figure(formula))
            if checked.count:
                losses, mse, figure = checked.misses(formula)
                held_out = HeldOut(losses, checked.weights)
                step = replace(step, validation_mse=mse, validation_figure=figure, held_out=held_out)
            step = judges.judged(step)
            if step.held_out and options.style is Style.PLAIN:
                step = replace(step, held_out=replace(step.held_out, pieces=formula.pieces))
            yield step


def last_formula(inputs: Table, target: Target, options: Options, knowledge: Knowledge = NOTHING_KNOWN) -> Formula:
    """A formula fitted on all the rows, with `options.max_rules` rules or as many as help."""
    return deque(grow(inputs, target, options, knowledge=knowledge), maxlen=1)[0].formula


def best_formula(inputs: Table, target: Target, options: Options, knowledge: Knowledge = NOTHING_KNOWN) -> Formula:
    """A formula fitted on all the rows, of the size that does best on random folds, or on one random part of many."""
    rows = fit_rows(target, None)
    if wants_folds(len(rows), len(inputs.columns)):
        folds = random_folds(rows, options.seed, target=target)
        steps = list(grow(inputs, target, options, folds=folds, knowledge=knowledge))
        return steps[recommend(steps)].formula
    split = random_split(rows, options.seed, test_share=0, target=target)
    steps = list(grow(inputs, target, options, fit=split.fit, validation=split.validation, knowledge=knowledge))
    chosen = steps[recommend(steps)].formula
    options = replace(options, max_rules=len(chosen.rules), scale=ScaleChoice(chosen.scale.name))
    return last_formula(inputs, target, options, knowledge)


def fit_rows(target: Target, fit: Ints | None) -> Ints:
    """The rows of `fit` (by default, all) that have a target."""
    rows = target.known_rows() if fit is None else _known(target, fit)
    if not len(rows):
        raise UserError(f'There are no rows with a value of "{target.name}" to train on.')
    if np.nanmax(np.abs(target.values)) > _LARGEST_TARGET:
        raise UserError(f'"{target.name}" has values too large to train on. Divide it by a power of ten.')
    return rows


def wants_folds(rows: int, columns: int) -> bool:
    """Whether one set of validation rows from so few would be too noisy to choose the size, and folds affordable."""
    return rows <= _MOST_ROWS_FOR_FOLDS and rows * columns <= _MOST_CELLS_FOR_FOLDS


def recommend(steps: Sequence[Step]) -> int:
    """The index of the shortest formula that is about as good as any on held-out rows; without those, of the last."""
    judged = [step.held_out for step in steps if step.held_out]
    if len(judged) < len(steps):
        return len(steps) - 1
    pieces = [one.pieces for one in judged if one.pieces is not None]
    return sizing.size_to_take([one.losses for one in judged], judged[0].weights, pieces or None)


def carried_rules(start: Formula, usable: Collection[str]) -> tuple[Rule, ...]:
    """The rules that training carries on from. A free rule goes if it reads a column that is no longer to be used."""
    return tuple(rule for rule in start.rules if not rule.is_free or set(rule.columns).issubset(usable))


def _base(problem: Problem, start: Formula | None) -> tuple[Formula, str]:
    """The formula to grow, and why it has its scale if training chose that."""
    target = problem.target
    if start is None:
        scale, reason = choose_scale(problem)
        return Formula(target.name, scale.neutral, (), target.positive, scale, target.exposure), reason
    if refusal := start.scale.refusal(target):
        raise UserError(refusal)
    rules = carried_rules(start, problem.usable)
    return Formula(target.name, start.start, rules, target.positive, start.scale, target.exposure), ""


def _known(target: Target, rows: Ints) -> Ints:
    return rows[~np.isnan(target.values[rows])]


def _held_out_rows(problem: Problem, rows: Ints) -> Rows:
    return Rows(problem.table, problem.target, _known(problem.target, rows), problem.progress)


class _Folds:
    """A formula for each fold, grown in step with the real one and judged on the rows that the fold leaves out."""

    def __init__(self, problem: Problem, base: Formula, written: Collection[Shape], folds: Sequence[Fold]) -> None:
        self._rows: list[Rows] = []
        self._curves: list[Iterator[RowMisses]] = []
        for fold in folds:
            fit, rows = _known(problem.target, fold.fit), _held_out_rows(problem, fold.validation)
            if len(fit) and rows.count:
                # In a split by time, a fold's own held-out rows are the later ones.
                later = None if problem.later is None else _known(problem.target, fold.validation)
                self._rows.append(rows)
                self._curves.append(_misses(Growth(replace(problem, fit=fit, later=later), base, written), rows))
        weights = [rows.weights for rows in self._rows if rows.weights is not None]
        self._weights = np.concatenate(weights) if weights else None

    def judged(self, step: Step) -> Step:
        """The step with the folds' errors. Each call moves the folds on by one size."""
        if not self._curves:
            return step
        folds = [next(curve) for curve in self._curves]
        fold_weights = [rows.total_weight for rows in self._rows]
        return replace(
            step,
            folds_mse=float(np.average([fold.mse for fold in folds], weights=fold_weights)),
            folds_figure=float(np.average([fold.figure for fold in folds], weights=fold_weights)),
            held_out=HeldOut(np.concatenate([fold.losses for fold in folds]), self._weights),
        )


def _misses(growth: Growth, rows: Rows) -> Iterator[RowMisses]:
    """Its misses on these rows at each size. A formula that stops growing early keeps its last."""
    for fitted in growth.sizes():
        misses = rows.misses(fitted.formula)
        yield misses
    while True:
        yield misses
