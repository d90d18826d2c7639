"""The search for the rules of each size: pool a style's candidates, add the best, then vary and swap."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import ClassVar

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.training.search.forward_selection import Selection, add_best, pooled, settled, swap, worth_keeping
from bann_desktop.training.search.pool import Candidate, Catalogue
from bann_desktop.training.search.sample import WorkingProblem

SHORT, LONG = 6, 12  # In a short formula each choice matters much, so the search tries harder; in a long one, less.
_NEW_VARIED = 3  # The most rules that are varied for the first time in one turn.
_ADDITIONS_TRIED = 3  # If the best addition only pads the formula, the next best may not.
_ALIKE_SUGGESTIONS = 0.7  # No two suggestions are more strongly correlated.


class CandidateSource(ABC):
    """Where a style's candidates come from. They are *drafts*, which get their final wording once they are chosen."""

    catalogue: Catalogue
    thorough_size: ClassVar[int] = 0  # Up to this size, rules get a second turn of varying and swapping.

    @abstractmethod
    def new_rules(self, selection: Selection) -> Iterable[Shape]:
        """Rules that may explain what the selection leaves."""

    @abstractmethod
    def variations(self, selection: Selection, place: int) -> Iterable[Shape]:
        """Rules that may do better than the one in that place."""

    @abstractmethod
    def worded(self, selection: Selection, held: Formula) -> list[Shape]:
        """The selection's drafts as they are to be read, beside the `held` rules."""

    def further_rules(self, selection: Selection) -> Iterable[Shape]:
        """Less likely ones, for when none of the new rules helps."""
        return ()

    def rearranged(self, selection: Selection, newest: Shape | None) -> Selection:
        """After any gainful change of several rules at once, which no single swap could make."""
        return selection

    def tidied(self, selection: Selection) -> Selection:
        """A selection that says the same in fewer words."""
        return selection


class Learner:
    """Chooses rules on the sample. A rule is *free* unless it is locked or switched off."""

    def __init__(self, source: CandidateSource) -> None:
        self._source, self._catalogue, self._sample = source, source.catalogue, source.catalogue.sample
        self._drafts: dict[Shape, Shape] = {}  # The draft of each rule that was proposed.
        self._loss = 0.0  # The loss of the formula last seen.
        self._runners_up: list[Candidate] = []  # The last pool's best, which start the next.
        self._varied: dict[Shape, int] = {}  # The size at which each draft was last varied.

    def proposals(self, formula: Formula) -> Iterator[tuple[Shape, ...]]:
        """Replacements for this formula's free rules, each with one rule more, the best first; none if no rule helps.

        The first proposal that lowers the loss on all the rows is taken.
        """
        for best in self._additions(self._selection_of(formula)):
            added = settled(best)
            improved = self._source.tidied(self._improved(added))
            self._runners_up = worth_keeping(improved)
            # Swaps can make room for a rule that costs little and does nothing.
            if not improved.is_padded:
                yield self._finished(improved, formula)
            # Swaps answer to the sample and to penalties, so on all the rows the bare addition can be the better one.
            if set(improved.members) != set(added.members) and not (bare := self._source.tidied(added)).is_padded:
                yield self._finished(bare, formula)
            if not improved.is_padded:
                return

    def relax(self) -> None:
        """From now on, propose rules that are beyond luck even if they are hard to believe."""
        self._catalogue.is_strict = False

    def clash(self, first: Shape, second: Shape) -> float:
        """The style's penalty for having both, whatever the signs of their amounts."""
        return max(self._catalogue.pair_penalty(first, second))

    def suggestions(self, formula: Formula, count: int) -> list[Shape]:
        """The best rules to add to the formula as it stands, the best first, and unlike each other."""
        selection = self._selection_of(formula)
        pool = selection.pool
        pool.offer(self._source.new_rules(selection))
        found: list[int] = []

        def best_unlike_those_found() -> Selection | None:
            return add_best(selection, np.flatnonzero(pool.alike(found, _ALIKE_SUGGESTIONS).any(axis=0)).tolist())

        while len(found) < count and (added := best_unlike_those_found()) is not None:
            pool.offer(self._source.variations(added, len(selection.members)))
            found.append((best_unlike_those_found() or added).members[-1])
        return [self._finished(Selection(pool, [*selection.members, number]), formula)[-1] for number in found]

    def _additions(self, selection: Selection) -> Iterator[Selection]:
        """The best few, each in turn. Before giving up, the search is widened."""
        tried: list[int] = []
        for rules in (self._source.new_rules, self._source.further_rules):
            selection.pool.offer(rules(selection))
            for _ in range(_ADDITIONS_TRIED):
                if (best := add_best(selection, tried)) is None:
                    break
                tried.append(best.members[-1])
                yield best

    def _selection_of(self, formula: Formula) -> Selection:
        """The formula's replaceable rules, in a new pool with the last one's runners-up."""
        drafts = [self._drafts.get(rule.shape, rule.shape) for rule in formula.rules if self._is_replaceable(rule)]
        known = {candidate.shape: candidate for candidate in self._runners_up}
        members = [known.get(draft) or self._catalogue.given(draft) for draft in drafts]
        offset, score = self._sample.score(self._held(formula)), self._sample.score(formula)
        loss = float(self._sample.weights @ formula.scale.loss(self._sample.actual, score))
        last_fall = max(0.0, 1 - loss / self._loss) if self._loss else 0.0
        self._loss = loss
        working = WorkingProblem(self._sample, formula.scale, offset, score, last_fall)
        return pooled(self._catalogue, working, members, self._runners_up)

    def _improved(self, selection: Selection) -> Selection:
        """The same number of rules, after varying and swapping. The last member is the new one."""
        size, newest = len(selection.members), selection.shapes[-1]
        selection = swap(selection)
        for turn in range(2 if size <= self._source.thorough_size else 1):
            selection = self._source.rearranged(selection, newest if turn == 0 else None)
            by_age = sorted(range(size), key=lambda place: self._varied.get(selection.shapes[place], -1))
            fresh = sum(shape not in self._varied for shape in selection.shapes)
            revisited = turn == 0 and size <= LONG  # The rule that has waited longest is varied again.
            places = by_age[: min(fresh, _NEW_VARIED) + revisited]
            if not places:
                break
            self._varied.update((selection.shapes[place], size) for place in places)
            selection.pool.offer(chain.from_iterable(self._source.variations(selection, place) for place in places))
            selection = swap(selection)
        return selection

    def _finished(self, selection: Selection, formula: Formula) -> tuple[Shape, ...]:
        held = self._held(formula)
        shapes = self._source.worded(selection, held)
        self._drafts.update(zip(shapes, selection.shapes, strict=True))
        return *(rule.shape for rule in held.rules if rule.is_free), *shapes

    def _held(self, formula: Formula) -> Formula:
        """The rules around which the others are chosen, with a start that adds nothing."""
        rules = tuple(rule for rule in formula.active_rules if not self._is_replaceable(rule))
        return replace(formula, start=formula.scale.neutral, rules=rules)

    def _is_replaceable(self, rule: Rule) -> bool:
        return rule.is_free and self._catalogue.can_replace(rule.shape)
