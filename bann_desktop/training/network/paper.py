"""The Binary Greedy Network of Leblanc and Germain: Lasso direction, best threshold, remove and replace.

It shares the search's sample, least squares and wording, but chooses its rules by itself, with no penalty or ridge.
"""

from collections.abc import Iterator

import numpy as np

from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Shape
from bann_desktop.training.network.directions import Lasso, ScoredCondition, best_of, cut_along, cut_column
from bann_desktop.training.network.network_source import NetworkSource
from bann_desktop.training.network.neurons import cuts_of_order
from bann_desktop.training.network.sorted_columns import Residuals
from bann_desktop.training.search.forward_selection import Selection, is_allowed
from bann_desktop.training.search.learner import Learner

_MOST_TRIES = 100
_WORTHWHILE = 1e-6  # A gain below this share of the response's variance is rounding noise.


class PaperLearner(Learner):
    def __init__(self, source: NetworkSource) -> None:
        super().__init__(source)
        self._inputs, kinds = source.catalogue.inputs, source.catalogue.kinds
        numbers = RuleKind.SUM in kinds or RuleKind.THRESHOLD in kinds
        self._lasso = Lasso(self._inputs, numbers=numbers, levels=RuleKind.CATEGORIES in kinds)
        self._most_terms = source.catalogue.problem.options.max_columns if RuleKind.SUM in kinds else 1
        # A date cannot be weighed against other columns, so it is a direction of its own.
        self._loners = [column for column in self._inputs.ordered.values() if not column.summable]

    def proposals(self, formula: Formula) -> Iterator[tuple[Shape, ...]]:
        selection = self._selection_of(formula)
        if (added := self._better(selection, len(selection.members))) is not None:
            yield self._finished(self._improved(added), formula)
            yield self._finished(added, formula)

    def _improved(self, selection: Selection) -> Selection:
        """Rebuild each rule in turn, until a whole round brings no gain."""
        size, fruitless = len(selection.members), 0
        for attempt in range(_MOST_TRIES):
            if fruitless >= size:
                break
            better = self._better(selection, attempt % size)
            selection, fruitless = (selection, fruitless + 1) if better is None else (better, 0)
        return selection

    def _better(self, selection: Selection, place: int) -> Selection | None:
        """With a new rule in that place, built on what the others leave unexplained, if that lowers the loss."""
        self._sample.progress.check()
        pool = selection.pool
        for cut in self._cuts(selection.without([place])):
            pool.offer([Shape(cut.condition)])
            if (number := pool.numbers.get(Shape(cut.condition))) is None:
                continue
            if number in selection.members[place : place + 1]:
                return None
            trial = selection.changed(place, number)
            if np.isfinite(selection.pool_gains()[place, number]) and is_allowed(trial, selection):
                return trial if trial.explained > selection.explained + _WORTHWHILE * self._sample.rows else None
        return None

    def _cuts(self, others: Selection) -> Iterator[ScoredCondition]:
        """The paper's rule first. Where that is not allowed: fewer terms, no limited column, or one of them alone."""
        residuals, columns = Residuals.of(others), self._catalogue.open_columns(others.shapes)
        knowledge = self._catalogue.problem.knowledge
        directions = {name: way for column in knowledge.directions for name, way in knowledge.bound_by(column)}
        limited = directions.keys() | knowledge.orders.keys()
        alone = [cut_column(self._inputs, column, residuals) for column in self._loners]
        for readable in dict.fromkeys([columns, columns - limited]):
            for most_terms in range(self._most_terms, 0, -1):
                terms = self._lasso.direction(residuals.gradients, most_terms, readable)
                along = cut_along(self._inputs, terms, residuals) if terms else None
                yield from sorted(filter(None, [along, *alone]), key=lambda cut: -cut.gain)
        lawful = (self._cut_limited(name, directions.get(name, 0), residuals) for name in sorted(limited & columns))
        yield from sorted(filter(None, lawful), key=lambda cut: -cut.gain)

    def _cut_limited(self, name: str, direction: int, residuals: Residuals) -> ScoredCondition | None:
        if name in self._inputs.ordered:
            return cut_column(self._inputs, self._inputs.ordered[name], residuals, direction)
        lawful = []
        for test in cuts_of_order(name, self._catalogue.problem.knowledge.orders.get(name, ())):
            sign = self._catalogue.sign(Shape(test))
            if sign is not None and sign * residuals.gradients[self._sample.holds(test)].sum() >= 0:
                lawful.append(test)
        return best_of(self._inputs, lawful, residuals)
