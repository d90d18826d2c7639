"""The search for rules that several answers share.

The ordinary learner suggests rules for one answer against the rest, beside those that the formula has. The one that
does most for all the answers together is taken. Then an earlier rule may give way to a better one.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ODDS, softmax
from bann_desktop.training.blanks import FilledLearner
from bann_desktop.training.fitting.answers import AnswersFitter, expansion, with_ridges
from bann_desktop.training.fitting.objective import inverse_of
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.options import Style
from bann_desktop.training.plain import penalties
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.sample import MOST_ROWS

_SUGGESTIONS = 2
_TRIES = 3  # Additions, in case the best does not help once it is fitted.


class SharedLearner:
    def __init__(self, problem: Problem, start: Formula, make: Callable[[Problem, Formula], FilledLearner]) -> None:
        self._problem, self._start, self._make = problem, start, make
        rows = Rows.of(problem)
        self._rows = rows.every(math.ceil(rows.count / MOST_ROWS / 2))
        self._fitter = AnswersFitter(self._rows)
        # An answer that no row has, or that all have, cannot be told from the rest.
        self._answers = np.flatnonzero(np.ptp(self._rows.truths, axis=1)).tolist()
        self._turns = cycle(self._answers)
        self._learners: dict[int, FilledLearner] = {}
        self._waiting: list[Shape] = []  # Suggested before, and not yet taken.
        self._revisited: dict[Shape, int] = {}

    def proposals(self, formula: Formula) -> Iterator[tuple[Shape, ...]]:
        """As `Learner.proposals`. Half the answers are asked at each size, and the rest if that finds nothing."""
        shapes, count = [rule.shape for rule in formula.rules if rule.is_free], len(self._answers)
        for asked in (count // 2, count - count // 2) if shapes else (count,):
            offers = [shape for answer in islice(self._turns, asked) for shape in self._suggested(formula, answer)]
            ranked = self._ranked(formula, [*self._waiting, *offers])
            for added in ranked[:_TRIES]:
                self._waiting = [shape for shape in ranked if set(shape.columns).isdisjoint(added.columns)]
                if improved := self._with_replacement(formula, added):
                    yield improved
                yield *shapes, added
            self._waiting = []

    def relax(self) -> None:
        """Each answer's own search has gone as far as it is to be believed."""

    def suggestions(self, formula: Formula, count: int) -> list[Shape]:
        offers = [shape for answer in self._answers for shape in self._suggested(formula, answer)]
        return self._ranked(formula, offers)[:count]

    def _suggested(self, formula: Formula, answer: int) -> list[Shape]:
        if answer not in self._learners:
            target = self._problem.target.for_answer(formula.among[answer]).alone
            self._learners[answer] = self._make(replace(self._problem, target=target), self._alone(self._start, answer))
        return self._learners[answer].suggestions(self._alone(formula, answer), _SUGGESTIONS)

    def _alone(self, formula: Formula, answer: int) -> Formula:
        """The yes/no formula on the same rules that comes closest to this answer's chances, by least squares."""
        rows, rules = self._rows, formula.rules
        chances = softmax(rows.scores(formula))[answer]
        activities = (rows.activity(rule.shape).between(0, rows.count) * rule.enabled for rule in rules)
        design = np.array([np.ones(rows.count), *activities], dtype=np.float64)
        weighed = design * (ODDS.curvature(chances) + 1e-9)
        system = weighed @ design.T
        effects = inverse_of(system + np.diag(1e-9 * system.diagonal() + 1e-300)) @ (weighed @ ODDS.score(chances))
        start, *amounts = map(ODDS.amount, effects.tolist())
        alone = (replace(rule, amount=amount, others=(), place=0) for rule, amount in zip(rules, amounts, strict=True))
        return Formula(formula.target, start, tuple(alone), scale=ODDS, stand_ins=formula.stand_ins)

    def _ranked(self, formula: Formula, offers: Sequence[Shape]) -> list[Shape]:
        """Those that are worth adding, the best first. One that clashes is still better than none."""
        taken = {rule.shape for rule in formula.rules}
        offers = [shape for shape in dict.fromkeys(offers) if shape not in taken]
        worth = _Worth(self._fitter, formula, offers, self._problem.options.style)
        gains = {shape: gain for shape in offers if (gain := worth.gain([shape])) > 0}
        return sorted(gains, key=lambda shape: worth.unit * self._clashes(shape, formula.rules) - gains[shape])

    def _clashes(self, shape: Shape, rules: Sequence[Rule]) -> float:
        """Where two rules on a column go the same way for one answer, they go opposite ways for another."""
        learner = next(iter(self._learners.values()))
        return sum(learner.clash(shape, rule.shape) for rule in rules if rule.enabled and rule.columns == shape.columns)

    def _with_replacement(self, formula: Formula, added: Shape) -> tuple[Shape, ...]:
        """With the addition, and a better rule in place of the one that has waited longest, if there is one."""
        free = [rule for rule in formula.rules if rule.is_free]
        if not free:
            return ()
        old = min(free, key=lambda rule: self._revisited.get(rule.shape, 0))
        self._revisited[old.shape] = len(formula.rules)
        others = tuple(rule for rule in formula.rules if rule is not old)
        answer = self._answers[int((np.abs(old.effects) * self._fitter.shares**0.5)[self._answers].argmax())]
        longer = replace(formula, rules=(*others, Rule.of(added, 0.0, ODDS)))
        taken = {rule.shape for rule in (old, *longer.rules)}
        offers = [shape for shape in self._suggested(longer, answer) if shape not in taken]
        worth = _Worth(self._fitter, formula, [added, *offers], self._problem.options.style)
        clashes = {shape: worth.unit * self._clashes(shape, longer.rules) for shape in (old.shape, *offers)}
        gains = {shape: worth.gain([added, shape], old.shape) - clashes[shape] for shape in offers}
        if not offers or max(gains.values()) <= worth.gain([added]) - clashes[old.shape]:
            return ()
        self._revisited[best := max(offers, key=gains.__getitem__)] = len(formula.rules)
        return *(rule.shape for rule in others if rule.is_free), added, best


class _Worth:
    """What changes of rules gain after their penalties, by one Newton step from the formula's own chances."""

    def __init__(self, fitter: AnswersFitter, formula: Formula, offers: Sequence[Shape], style: Style) -> None:
        rows, free = fitter.rows, {rule.shape: rule.effects for rule in formula.rules if rule.is_free}
        activities = {shape: found for shape in (*free, *offers) if (found := rows.activity(shape)).varies}
        self._places = {shape: place for place, shape in enumerate(activities, 1)}
        self._members = [shape for shape in free if shape in activities]
        point = np.zeros((len(formula.among), 1 + len(activities)))
        self._near = near = expansion(rows, [*activities.values()], rows.scores(formula), point)
        for shape in self._members:
            point[:, self._places[shape]] = free[shape] * activities[shape].span
        self._totals = near.descent + np.tensordot(near.curvature, point)
        self._ridges = fitter.ridges(np.append(0, np.full(len(activities), 0.5)), near.loss)
        self._luck = (len(formula.among) - 1) * rows.total_weight / rows.count
        self._for_a_piece = (style is Style.PLAIN) * penalties.UNIT_SHARE * ODDS.within_reach * near.loss / 2
        self.unit = max(self._for_a_piece, rows.total_weight / rows.count / 2)  # That of the style's own penalties.
        self._present = self._explained(self._members)

    def gain(self, added: Sequence[Shape], removed: Shape | None = None) -> float:
        if not all(shape in self._places for shape in added):
            return -math.inf
        gain = self._explained([*(shape for shape in self._members if shape != removed), *added]) - self._present
        return gain - sum(map(self._penalty, added)) + (self._penalty(removed) if removed else 0)

    def _penalty(self, shape: Shape) -> float:
        further_parts = len(shape.parts) - 1
        return self._luck + self._for_a_piece * (max(shape.pieces - 4, 0) + penalties.FURTHER_FACTOR * further_parts)

    def _explained(self, shapes: Sequence[Shape]) -> float:
        places = [0, *(self._places[shape] for shape in shapes)]
        system = with_ridges(self._near.curvature[:, places][..., places], self._ridges[places])
        totals = self._totals[:, places].ravel()
        return float(totals @ np.linalg.solve(system, totals))
