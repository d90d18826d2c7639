"""Training as its callers see it: a stream of formulas, one size after another, and the size to recommend."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.formula import Formula
from bann_desktop.model.split import Fold, random_folds, random_split
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.growth import Growth
from bann_desktop.training.network.coverage import Coverage
from bann_desktop.training.options import Options
from bann_desktop.training.step import Step

_MOST_ROWS_FOR_FOLDS = 3000
_NEGLIGIBLE = 0.0075  # Of the held-out error: a shorter formula within this of the best is recommended instead.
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
    usable: Collection[str] | None = None,
    progress: Progress = SILENT,
) -> Iterator[Step]:
    """Yield size 0 (or `start`, refitted) and then each size, until `options.max_rules`, no rule helps, or a cancel.

    New rules read only the `usable` columns. Each fold grows a formula of its own alongside, to judge the sizes.
    """
    actual = target.values
    fit = fit_rows(target, fit)
    validation = _known(actual, fit[:0] if validation is None else validation)
    base = Formula(target.name, 0.0 if start is None else start.start, start.rules if start else (), target.positive)
    names = inputs.names if usable is None else usable
    coverage = Coverage(inputs, progress)

    def fold_errors(fold: Fold) -> Iterator[float]:
        """The fold's total squared error at each size. One that stops early keeps its last formula."""
        error = 0.0
        for formula, _ in Growth(coverage, actual, fold.fit, base, options, names).sizes():
            error = coverage.mse(formula, actual, fold.validation) * len(fold.validation)
            yield error
        while True:
            yield error

    with suppress(CancelledError):
        folds = [Fold(_known(actual, fold.fit), _known(actual, fold.validation)) for fold in folds]
        folds = [fold for fold in folds if len(fold.fit) and len(fold.validation)]
        curves, judged = [fold_errors(fold) for fold in folds], sum(len(fold.validation) for fold in folds)
        for formula, mse in Growth(coverage, actual, fit, base, options, names).sizes():
            validation_mse = coverage.mse(formula, actual, validation) if len(validation) else None
            yield Step(formula, mse, validation_mse, sum(map(next, curves)) / judged if folds else None)


def best_formula(inputs: Table, target: Target, options: Options) -> Formula:
    """Fitted on all the rows, at the size that does best on random folds of them, or on one random part of many."""
    rows = fit_rows(target, None)
    if wants_folds(len(rows)):
        steps = list(grow(inputs, target, options, folds=random_folds(rows, options.seed)))
        return steps[recommend(steps)].formula
    split = random_split(rows, options.seed, test_share=0)
    size = recommend(list(grow(inputs, target, options, fit=split.fit, validation=split.validation)))
    return list(grow(inputs, target, replace(options, max_rules=size)))[-1].formula


def fit_rows(target: Target, fit: Ints | None) -> Ints:
    """The rows of `fit` (by default, all) that have a target."""
    rows = target.known_rows() if fit is None else _known(target.values, fit)
    if not len(rows):
        raise UserError(f'There are no rows with a value of "{target.name}" to train on.')
    if np.nanmax(np.abs(target.values)) > LARGEST_NUMBER / 1e10:
        raise UserError(f'"{target.name}" has values too large to train on. Divide it by a power of ten.')
    return rows


def _known(actual: Floats, rows: Ints) -> Ints:
    return rows[~np.isnan(actual[rows])]


def wants_folds(rows: int) -> bool:
    """Whether one set of validation rows from so few would be too noisy to choose the size."""
    return rows <= _MOST_ROWS_FOR_FOLDS


def recommend(steps: Sequence[Step]) -> int:
    """The index of the shortest formula that is about as good as any on held-out rows; without those, of the last."""
    for errors in ([step.folds_mse for step in steps], [step.validation_mse for step in steps]):
        known = [error for error in errors if error is not None]
        if known and len(known) == len(steps):
            return next(index for index, error in enumerate(known) if error <= min(known) * (1 + _NEGLIGIBLE))
    return len(steps) - 1
