"""Candidate rules with all their inner products, from which any choice among them is judged without the rows."""

from collections.abc import Iterable, Mapping
from itertools import combinations, groupby

import numpy as np

from bann_desktop.model.lines import Shape
from bann_desktop.support.arrays import Floats
from bann_desktop.training.plain.catalogue import Candidate, Catalogue
from bann_desktop.training.plain.prices import Friction
from bann_desktop.training.plain.sample import Singles
from bann_desktop.training.plain.working import WorkingProblem

_ROOM = 64  # Rows to spare, so that few offers have to copy the whole pool.
_LEAST_RIDGE = 1e-6  # This share of a candidate's own variance lets a user's rules repeat each other.


class ActivityPool:
    """It only grows, so a candidate keeps its number. `rows` are the centred activities times the weights' roots."""

    def __init__(
        self, catalogue: Catalogue, working: WorkingProblem, ridge: float, candidates: Iterable[Candidate]
    ) -> None:
        self.catalogue, self.working, self._ridge = catalogue, working, ridge
        self.candidates: list[Candidate] = []
        self.numbers: dict[Shape, int] = {}
        self._offered: set[Shape] = set()
        self._first_columns: list[str] = []
        self._frictions: dict[tuple[int, int], Friction] = {}
        self.rows: Singles = np.empty((0, working.sample.rows), dtype=np.float32)
        self.gram: Floats = np.empty((0, 0))
        self.totals: Floats = np.empty(0)  # Each row's product with the response.
        self.means: Floats = np.empty(0)
        self._take_in(candidates)

    def offer(self, shapes: Iterable[Shape]) -> None:
        """Take in those that are new and that training may add."""
        fresh = [shape for shape in dict.fromkeys(shapes) if shape not in self.numbers and shape not in self._offered]
        self._offered.update(fresh)
        self._take_in(filter(None, map(self.catalogue.new, fresh)))

    def ridges(self, variances: Floats) -> Floats:
        """What shrinking adds to these sums of squares. A rule that few rows feel is shrunk the most."""
        spreads = np.sqrt(np.maximum(variances, 0) / self.working.sample.rows)
        return np.asarray(self._ridge * np.minimum(1, 2 * spreads) ** 2 + _LEAST_RIDGE * variances + 1e-12)

    def friction(self, amounts: Mapping[int, float]) -> float:
        """What it costs to choose these candidates together, with these amounts.

        Only rules that begin with the same column can get in each other's way.
        """
        total = 0.0
        first_column = self._first_columns.__getitem__
        for _, group in groupby(sorted(amounts, key=first_column), first_column):
            for pair in combinations(sorted(group), 2):
                if pair not in self._frictions:
                    self._frictions[pair] = self.catalogue.friction(*(self.candidates[one].shape for one in pair))
                friction = self._frictions[pair]
                total += friction.same_sign if amounts[pair[0]] * amounts[pair[1]] > 0 else friction.opposite_signs
        return total * self.working.coin

    def _take_in(self, candidates: Iterable[Candidate]) -> None:
        working, old = self.working, len(self.candidates)
        for candidate in candidates:
            if self.numbers.setdefault(candidate.shape, len(self.candidates)) == len(self.candidates):
                self.candidates.append(candidate)
                self._first_columns.append(candidate.shape.parts[0].column)
        count = len(self.candidates)
        if count > len(self.rows):
            roomier = np.empty((count + _ROOM, working.sample.rows), dtype=np.float32)
            roomier[:old] = self.rows[:old]
            self.rows = roomier
        rows = self.rows[old:count]
        for row, candidate in zip(rows, self.candidates[old:], strict=True):
            row[:] = candidate.activity
        means = rows @ working.weights / np.float32(working.sample.rows)
        rows -= means[:, None]
        rows *= working.roots
        gram = np.empty((count, count))
        gram[:old, :old] = self.gram
        gram[old:] = rows @ self.rows[:count].T
        gram[:, old:] = gram[old:].T
        self.gram = gram
        self.totals = np.append(self.totals, rows @ (working.roots * working.response))
        self.means = np.append(self.means, means)
        self.variances: Floats = gram.diagonal()
        self.shrinking: Floats = self.ridges(self.variances)
        self.prices: Floats = working.coin * np.array([candidate.price for candidate in self.candidates])
        self.prices += working.packing * np.array([candidate.further_factors for candidate in self.candidates])
        self.signs: Floats = np.array([candidate.sign for candidate in self.candidates], dtype=np.float64)
