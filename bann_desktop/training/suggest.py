"""Rules to offer someone who is editing a formula."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import CancelledError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.fitting.amounts import AmountFitter
from bann_desktop.training.growth import readable_side
from bann_desktop.training.network.admission import Limits
from bann_desktop.training.network.coverage import Coverage
from bann_desktop.training.network.least_squares import Fit
from bann_desktop.training.network.sample import Sample
from bann_desktop.training.network.search.learner import Search
from bann_desktop.training.options import Options
from bann_desktop.training.trainer import fit_rows


def suggest_rules(
    formula: Formula,
    inputs: Table,
    target: Target,
    options: Options,
    *,
    fit: Ints,
    usable: Collection[str] | None = None,
    count: int = 5,
    progress: Progress = SILENT,
) -> list[Rule]:
    """The best next rules, best first and unlike each other; after a cancel, those found so far.

    Each amount is the best with the other amounts held and the start refitted. The rules always come from
    the search, since the paper's method has only one to offer.
    """
    fit = fit_rows(target, fit)
    found: list[tuple[float, Rule]] = []
    with suppress(CancelledError):
        coverage = Coverage(inputs, progress)
        residuals = target.values - coverage.predict(formula, np.arange(inputs.rows))
        sample = Sample(inputs, residuals, fit, inputs.names if usable is None else usable, options.seed, progress)
        fitter = AmountFitter(coverage, residuals, fit)
        existing = sample.bits([rule.condition for rule in formula.rules])
        limits = Limits(sample, options, existing, frozenset(formula.columns))
        while len(found) < count:
            search = Search(replace(limits, suggested=sample.bits([rule.condition for _, rule in found])))
            if (added := search.add(Fit.of(sample, ()))) is None:
                break
            condition = readable_side(sample, fitter, search.improve(added).conditions[0], len(fit))
            _, (amount,), mse = next(fitter.roundings([condition], ridge=0))
            found.append((mse or 0.0, Rule(condition, amount)))
    return [rule for _, rule in sorted(found, key=lambda entry: entry[0])]


def best_replacement(
    formula: Formula,
    index: int,
    inputs: Table,
    target: Target,
    options: Options,
    *,
    fit: Ints,
    usable: Collection[str] | None = None,
    progress: Progress = SILENT,
) -> Rule | None:
    """The best rule to stand in for rule `index` that is not a near-duplicate of it, or of any other."""
    without = formula.with_rule(index, replace(formula.rules[index], enabled=False))
    rules = suggest_rules(without, inputs, target, options, fit=fit, usable=usable, count=3, progress=progress)
    return rules[0] if rules else None
