"""The greedy loop on one set of rows: a learner proposes rules, the fitter finds amounts, and the loss must fall."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import Knowledge
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.table import Column, Table
from bann_desktop.training.blanks import FilledLearner
from bann_desktop.training.fitting.edits import fitter_for, refitted, shrinkings_of
from bann_desktop.training.fitting.fitter import Fitted
from bann_desktop.training.fitting.level_amounts import expected_gain, possible_lookups
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.network.network_source import NetworkSource
from bann_desktop.training.network.neurons import NetworkCatalogue
from bann_desktop.training.network.paper import PaperLearner
from bann_desktop.training.options import Method, Style
from bann_desktop.training.plain.plain_source import PlainSource
from bann_desktop.training.plain.scan import PlainCatalogue
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.learner import Learner
from bann_desktop.training.shared_rules import SharedLearner

_WORTHWHILE = 1e-9  # A fall below this share of the loss is rounding noise.
_CLEARLY = 2.5  # A lookup is long, so it must gain this many times what the best ordinary rule does.
_UNSAID = 0.3  # As a share of the loss that is left.
_ORDERING_ROWS = 5000  # Enough to tell which columns matter most.


AnyLearner = FilledLearner | SharedLearner


def learner_for(problem: Problem, start: Formula) -> AnyLearner:
    make = partial(FilledLearner, make=_style_learner)
    return SharedLearner(problem, start, make) if start.among else make(problem, start)


def _style_learner(problem: Problem, start: Formula) -> Learner:
    if problem.options.style is Style.PLAIN:
        return Learner(PlainSource(PlainCatalogue(problem, start.rules)))
    source = NetworkSource(NetworkCatalogue(problem, start.rules))
    return PaperLearner(source) if problem.options.method is Method.PAPER else Learner(source)


class Growth:
    """Carries `start` on. Its locked and switched-off rules are kept as they are, and `written` ones are not shrunk."""

    def __init__(self, problem: Problem, start: Formula, written: Collection[Shape] = ()) -> None:
        self._problem, self._start, self._written = problem, start, frozenset(written)
        self.rows = rows = Rows.of(problem)
        self._fitter = fitter_for(rows, problem.knowledge)
        self._ordering_rows = rows.every(rows.count // _ORDERING_ROWS) if rows.count >= 2 * _ORDERING_ROWS else rows
        self._shrinkings = shrinkings_of(problem.options.method)
        self._given = {rule.shape for rule in start.rules}
        self.is_believable = True  # Until every rule that earns its place is in. Further ones only fit more closely.
        self._lookups = list(possible_lookups(problem, rows, start.scale))

    def sizes(self) -> Iterator[Fitted]:
        """The start, refitted, and then each size. New rules come last, in no particular order."""
        best: Fitted | None = self._first()
        learner = None
        while best is not None:
            yield best._replace(formula=best.formula.without_idle_stand_ins())
            if len(best.formula.rules) >= self._problem.options.max_rules:
                return
            learner = learner or learner_for(self._problem, self._start)
            ordinary = self._next(learner, best)
            last, best = best, self._with_lookup(learner, best, ordinary or best) or ordinary
            if best is None and self.is_believable and self._problem.options.style is Style.PLAIN:
                self.is_believable = False
                learner.relax()
                best = self._next(learner, last)

    def _first(self) -> Fitted:
        if self._start.rules:
            return refitted(self._fitter, self._start, self._given - self._written, self._problem.options.method)
        return self._fitter.measured(*next(self._fitter.candidates(self._start, ())))

    def _next(self, learner: AnyLearner, last: Fitted) -> Fitted | None:
        """The first proposal whose rounded formula has a lower loss, if need be with more digits or less shrinking."""
        return next(filter(None, (self._better(shapes, last) for shapes in learner.proposals(last.formula))), None)

    def _better(self, shapes: Sequence[Shape], last: Fitted) -> Fitted | None:
        proposed = self._with_free_rules(shapes)
        for formula, loss in self._fitter.candidates(proposed, set(shapes) - self._written, self._shrinkings):
            if any(not rule.effects.any() and rule.shape not in self._given for rule in formula.rules):
                continue
            fitted = self._fitter.measured(formula, loss)
            if fitted.loss < last.loss * (1 - _WORTHWHILE):
                return fitted
        return None

    def _with_lookup(self, learner: AnyLearner, last: Fitted, ordinary: Fitted) -> Fitted | None:
        """The next size with an amount for every level of a column, if that clearly beats the `ordinary` one."""
        formula, most = last.formula, self._problem.options.max_formula_columns
        taken = {rule.lookup.column for rule in formula.rules if rule.lookup}
        allowed = [
            one
            for one in self._lookups
            if one.column not in taken and (most is None or len({one.column, *formula.columns}) <= most)
        ]
        if not allowed:
            return None
        score = self.rows.score(formula)
        gains = [expected_gain(one, score, self.rows) for one in allowed]
        added, usual = Shape(lookup=allowed[int(np.argmax(gains))]), last.loss - ordinary.loss
        # A first list that would leave much of its column unsaid would only have to be replaced later.
        is_listed = [any(rule.columns == added.columns for rule in one.formula.rules) for one in (last, ordinary)]
        needed = usual + _UNSAID * ordinary.loss if is_listed == [False, True] else np.inf
        if max(gains) <= min(_CLEARLY * usual, needed):
            return None
        shapes = [rule.shape for rule in formula.rules if rule.is_free]
        # It takes over from the lists on its column, provided that other rules can fill their places.
        others = [shape for shape in shapes if shape.columns != added.columns or shape in self._written]
        fitted = self._better([*others, added], last)
        while fitted and len(fitted.formula.rules) <= len(formula.rules):
            fitted = self._next(learner, fitted)
        return fitted or self._better([*shapes, added], last)

    def _with_free_rules(self, shapes: Sequence[Shape]) -> Formula:
        """The start's surviving rules, in their places and with their names, and then the new ones."""
        scale, rules = self._start.scale, []
        new = [shape.unfitted(scale) for shape in shapes]
        for rule in self._start.rules:
            if not rule.is_free:
                rules.append(rule)
            elif (shape := rule.shape.unfitted(scale)) in new:
                new.remove(shape)
                rules.append(rule)
        return replace(self._start, rules=(*rules, *(Rule.neutral(shape, scale) for shape in new)))

    def in_reading_order(self, formula: Formula) -> Formula:
        """The user's own rules stay in front, as they were, with any that stand among them."""
        own = [place for place, rule in enumerate(formula.rules) if not rule.is_free or rule.shape in self._written]
        kept = max(own, default=-1) + 1
        others = _reading_order(formula.rules[kept:], self._ordering_rows, self._problem.knowledge)
        return replace(formula, rules=(*formula.rules[:kept], *others))


def _reading_order(rules: Sequence[Rule], rows: Rows, knowledge: Knowledge) -> list[Rule]:
    """Rules on the same columns together, the most important group first; within it, slopes and then steps."""
    groups: defaultdict[tuple[str, ...], list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[tuple(sorted(rule.columns))].append(rule)

    def importance(columns: tuple[str, ...]) -> float:
        """How far the group typically moves a row's score from the average."""
        added = sum(
            np.outer(rule.effects, rows.activity(rule.shape).between(0, rows.count)) for rule in groups[columns]
        )
        return sum(rows.mean(np.abs(line - rows.mean(line))) for line in np.asarray(added))

    def place_in_group(rule: Rule) -> tuple[bool, int, list[float], float]:
        return rule.slope is None, len(rule.shape.parts), _position(rule, knowledge), -abs(rule.effect)

    ranked = sorted(sorted(groups), key=importance, reverse=True)
    return [rule for columns in ranked for rule in sorted(groups[columns], key=place_in_group)]


def _position(rule: Rule, knowledge: Knowledge) -> list[float]:
    """Where it lies along its columns, for reading from low to high."""
    column, *others = rule.columns
    if others or rule.slope or column not in knowledge.orders:
        return [min(part.cuts) for part in rule.shape.parts if part.cuts]
    held = rule.condition.holds(Table.of(Column.of_texts(column, knowledge.orders[column])))
    return [float(cut) for cut in np.flatnonzero(np.diff(held))]
