"""The plain style's way of choosing rules: scout for candidates, add the best, then vary and swap."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule, Shape
from bann_desktop.training.plain import prices
from bann_desktop.training.plain.catalogue import Candidate, Catalogue, Source
from bann_desktop.training.plain.choice import add_best, shake, swap
from bann_desktop.training.plain.finishing import opened_up, tidied, unrounded_formula, vouched_trends, with_unit
from bann_desktop.training.plain.numbers import NumberAxis
from bann_desktop.training.plain.pool import Pool
from bann_desktop.training.plain.sample import MOST_ROWS, Sample
from bann_desktop.training.plain.scouting import Scout
from bann_desktop.training.plain.selection import Selection
from bann_desktop.training.plain.working import Working
from bann_desktop.training.problem import Problem

_SPARES = 40  # Candidates that were not chosen and are kept for the next size.
_SETTLED = 0.15  # A smaller change in the score leaves the working weights good enough.
_NEWTON_STEPS = 6
_ALIKE = 0.7  # No two suggestions correlate more.


class PlainLearner:
    """It works on *drafts* of rules, whose slopes have no unit yet and are all closed."""

    def __init__(self, problem: Problem, start: Formula, most_rows: int = MOST_ROWS) -> None:
        self._problem, self._scale = problem, start.scale
        self._sample = Sample(problem, prices.P.get("rows", most_rows) if most_rows == MOST_ROWS else most_rows)
        self._catalogue = Catalogue(problem, self._sample, start)
        self._scout = Scout(self._catalogue)
        locked = tuple(rule for rule in start.active_rules if rule.locked)
        self._locked = replace(start, start=start.scale.neutral, rules=locked)
        self._offset = self._sample.score(self._locked)
        self._given = {rule.shape for rule in start.rules}
        self._drafts: dict[Shape, Shape] = {}  # Of each rule proposed.
        self._spares: list[Candidate] = []
        self._varied: dict[Shape, int] = {}  # The size at which each draft was last varied.

    def proposals(self, formula: Formula) -> Iterator[tuple[Shape, ...]]:
        selection = self._scouted(formula)
        if (added := add_best(selection)) is None:
            return
        added = self._settled(added)
        improved = self._improved(added)
        self._spares = self._best_spares(improved)
        yield self._finished(improved)
        if set(improved.members) != set(added.members):
            yield self._finished(added)

    def suggestions(self, formula: Formula, count: int) -> list[Shape]:
        """The best rules to add to the formula as it stands, the best first, and unlike each other."""
        selection = self._scouted(formula)
        pool, barred, found = selection.pool, [], []
        while len(found) < count and (added := add_best(selection, barred)) is not None:
            pool.offer(self._scout.variations(added, len(selection.members)))
            chosen = [selection.members[-1] for selection in found]
            barred = _alike(pool, chosen)
            found.append(add_best(selection, barred) or added)
            barred = _alike(pool, [*chosen, found[-1].members[-1]])
        return [self._finished(added, tidy=False)[-1] for added in found]

    def sketch(self, start: Formula, size: int) -> Formula:
        """A rough formula in a fraction of the time, with no rule varied or number rounded."""
        formula = start
        for _ in range(size):
            if (added := add_best(self._scouted(formula, pairs=1))) is None:
                break
            selection = self._settled(swap(added))
            self._spares = self._best_spares(selection)
            formula = unrounded_formula(selection, self._locked)
            shapes = (rule.shape for rule in formula.rules if _is_free(rule))
            self._drafts.update(zip(shapes, selection.shapes, strict=True))
        return formula

    def _scouted(self, formula: Formula, pairs: int = 0) -> Selection:
        """The formula's free rules, in a pool with the candidates for one more."""
        drafts = [self._drafts.get(rule.shape, rule.shape) for rule in formula.rules if _is_free(rule)]
        working = Working(self._sample, self._scale, self._offset, self._sample.score(formula))
        known = {candidate.shape: candidate for candidate in self._spares}
        members = [known.get(draft) or self._catalogue.given(draft) for draft in drafts]
        selection = self._selection(working, members, self._spares)
        selection.pool.offer(self._scout.new_rules(selection, pairs or prices.P["pairs"]))
        return selection

    def _selection(self, working: Working, members: list[Candidate], spares: list[Candidate]) -> Selection:
        pool = Pool(self._catalogue, working, working.ridge(len(members)), chain(members, spares))
        return Selection(pool, [pool.numbers[member.shape] for member in members])

    def _settled(self, selection: Selection) -> Selection:
        """The same rules under the working weights of their own fit, which Newton steps find."""
        working = selection.pool.working
        if self._scale.is_linear or working.distance_to(selection.score) < _SETTLED:
            return selection
        members, latest = [selection.pool.candidates[member] for member in selection.members], selection
        for _ in range(_NEWTON_STEPS):
            step = latest.score - working.score
            shorter_steps = (working.at(working.score + step / 2**halvings) for halvings in range(12))
            moved = next((option for option in shorter_steps if option.loss < working.loss), working)
            distance, working = working.distance_to(moved.score), moved
            if distance < _SETTLED:
                break
            latest = self._selection(working, members, [])
        return self._selection(working, members, self._best_spares(selection))

    def _improved(self, selection: Selection) -> Selection:
        size = len(selection.members)
        selection = swap(selection)
        for turn in range(prices.P["rounds"]):
            by_age = sorted(range(size), key=lambda place: self._varied.get(selection.shapes[place], -1))
            fresh = sum(shape not in self._varied for shape in selection.shapes)
            places = by_age[: min(fresh, 4) + (prices.P["rot"] if turn == 0 else 0)]
            if not places:
                break
            self._varied.update((selection.shapes[place], size) for place in places)
            selection.pool.offer(chain.from_iterable(self._scout.variations(selection, place) for place in places))
            selection = swap(selection)
            if turn == 0:
                selection = shake(selection, prices.P["kicks"], self._sample.random)
        return selection

    def _best_spares(self, selection: Selection) -> list[Candidate]:
        """With the members themselves, so that their activities need not be worked out again."""
        gains = selection.pool_gains()
        # Additions gain more than swaps, so each is ranked among its own kind.
        ranks = [np.argsort(np.argsort(-best)) for best in (gains[-1], gains[:-1].max(axis=0))]
        numbers = dict.fromkeys([*selection.members, *np.argsort(np.minimum(*ranks))[:_SPARES].tolist()])
        return [selection.pool.candidates[number] for number in numbers]

    def _finished(self, selection: Selection, tidy: bool = True) -> tuple[Shape, ...]:
        selection = tidied(selection, self._given) if tidy else selection
        trends, shapes = vouched_trends(selection, self._locked), []
        for place, (draft, effect) in enumerate(zip(selection.shapes, selection.effects.tolist(), strict=True)):
            shape = draft
            if draft.slope and draft not in self._given:
                axis = self._catalogue.axis(Source(draft.slope.column))
                shape = with_unit(draft, effect, self._scale, isinstance(axis, NumberAxis) and bool(axis.ruler.step))
                shape = opened_up(shape) if place in trends else shape
            self._drafts[shape] = draft
            shapes.append(shape)
        return tuple(shapes)


def _is_free(rule: Rule) -> bool:
    return rule.enabled and not rule.locked


def _alike(pool: Pool, numbers: list[int]) -> list[int]:
    """The candidates that are much like any of these."""
    is_alike = pool.gram[numbers] ** 2 > _ALIKE**2 * np.outer(pool.variances[numbers], pool.variances)
    return [int(number) for number in np.flatnonzero(is_alike.any(axis=0))]
