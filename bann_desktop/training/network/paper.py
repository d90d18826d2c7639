"""The Binary Greedy Network of Leblanc and Germain: Lasso direction, best threshold, remove and replace."""

import math
from collections.abc import Iterator

from bann_desktop.model.conditions import Condition, RuleKind
from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.bitsets import overlaps, sizes
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.directions import ScoredCondition, best_of, cut_along, cut_column
from bann_desktop.training.network.lasso import Lasso
from bann_desktop.training.network.least_squares import WORTHWHILE, SampleFit
from bann_desktop.training.network.standard_form import cuts_of_order

_MOST_TRIES = 100


class Paper:
    def __init__(self, admission: Admission) -> None:
        self._admission, self._sample = admission, admission.sample
        sums = admission.allows(RuleKind.SUM)
        numbers = sums or admission.allows(RuleKind.THRESHOLD)
        self._lasso = Lasso(self._sample, numbers=numbers, levels=admission.allows(RuleKind.CATEGORIES))
        self._most_terms = admission.options.max_columns if sums else 1
        # A date cannot be weighed against other columns, so it is a direction of its own.
        self._loners = [source for source in self._sample.ordered.values() if not source.summable]

    def additions(self, fit: SampleFit) -> Iterator[SampleFit]:
        if (added := self._better(fit, len(fit), fit)) is not None:
            yield added

    def improve(self, fit: SampleFit) -> SampleFit:
        """Rebuild each rule in turn, until a whole round brings no gain."""
        fruitless = 0
        for attempt in range(_MOST_TRIES):
            if fruitless >= len(fit):
                break
            index = attempt % len(fit)
            better = self._better(fit, index, fit.without(index))
            fit, fruitless = (fit, fruitless + 1) if better is None else (better, 0)
        return fit

    def _better(self, fit: SampleFit, index: int, others: SampleFit) -> SampleFit | None:
        """`fit` with a new rule at `index`, built on what `others` leave unexplained, if that lowers the loss."""
        self._sample.progress.check()
        for cut in self._cuts(others):
            if self._admits(cut.condition, others):
                trial = fit.put(index, cut.condition)
                if self._admission.admits_change(fit, trial):
                    return trial if trial.loss < fit.loss - WORTHWHILE * self._sample.rows else None
        return None

    def _cuts(self, others: SampleFit) -> Iterator[ScoredCondition]:
        """The paper's rule first. Where that is not admitted: fewer terms, no limited column, or one of them alone."""
        admission, residuals = self._admission, others.residuals()
        is_full = admission.spare_columns(others.conditions) == 0
        columns = admission.columns_with(others.conditions) if is_full else self._sample.usable
        knowledge = admission.knowledge
        directions = {name: way for column in knowledge.directions for name, way in knowledge.bound_by(column)}
        limited = directions.keys() | knowledge.orders.keys()
        alone = [cut_column(self._sample, source, residuals) for source in self._loners]
        for readable in dict.fromkeys([columns, columns - limited]):
            for most_terms in range(self._most_terms, 0, -1):
                terms = self._lasso.direction(residuals, most_terms, readable)
                along = cut_along(self._sample, terms, residuals) if terms else None
                yield from sorted(filter(None, [along, *alone]), key=lambda cut: -cut.gain)
        lawful = (self._cut_limited(name, directions.get(name, 0), residuals) for name in sorted(limited & columns))
        yield from sorted(filter(None, lawful), key=lambda cut: -cut.gain)

    def _cut_limited(self, name: str, direction: int, residuals: Floats) -> ScoredCondition | None:
        if name in self._sample.ordered:
            return cut_column(self._sample, self._sample.ordered[name], residuals, direction)
        tests = cuts_of_order(name, self._admission.knowledge.orders.get(name, ()))
        lawful = [test for test in tests if self._admission.sign(test) * residuals[self._sample.holds(test)].sum() >= 0]
        return best_of(self._sample, lawful, residuals)

    def _admits(self, condition: Condition, others: SampleFit) -> bool:
        admission, bits = self._admission, self._sample.bits([condition])
        new_columns = set(condition.columns) - admission.columns_with(others.conditions)
        return (
            admission.allows_kinds_of(condition)
            and not math.isnan(admission.sign(condition))
            and len(new_columns) <= admission.spare_columns(others.conditions)
            and bool(admission.admits(bits, sizes(bits))[0])
            and not admission.alike(overlaps(others.bits, bits), others.counts, sizes(bits)).any()
        )
