"""Forward selection with swaps among a pool's candidates, by the exact gain of each change after refitting.

Off the linear scale, Newton steps keep the pool's working weights close to those of the selection's own fit.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bann_desktop.model.rules import Shape
from bann_desktop.support.arrays import Bools, Floats
from bann_desktop.training.search.pool import Candidate, Catalogue, Pool
from bann_desktop.training.search.sample import Singles, WorkingProblem

_MOST_INFLATION = 20  # A rule is redundant if the others imitate all but one part in so many of its variance.
_ALL_BUT_REPEATED = 0.01  # The smallest eigenvalue of two rules whose correlation is 0.99.

OVERLAPS, GRADIENT, WEIGHT, COUNT = slice(-3), -3, -2, -1  # The lines of `Selection.probes`.

_STILL_EARNED = 0.25  # The share of its penalty that a rule must still earn once others have joined it.
_MOST_TRIES = 12  # So many changes that look good may turn out to break a limit.
_TRIFLE = 0.02  # In units of penalty. It keeps rounding error from swapping two equal rules for ever.

_RUNNERS_UP = 24  # Candidates that were not chosen and are kept for the next pool.
_SETTLED = 0.15  # A smaller change in the score leaves the working weights good enough.
_MOST_STEPS = 6
_MOST_HALVINGS = 12


class Selection:
    """`members` are numbers in the pool. `amounts` are per peak of activity and in units of the working response."""

    def __init__(self, pool: Pool, members: Sequence[int]) -> None:
        self.pool, self.members = pool, list(members)
        self._index = np.array(self.members, dtype=np.intp)
        system = pool.gram[self._index[:, None], self._index]
        system.flat[:: len(members) + 1] += pool.shrinking[self._index]
        self.inverse: Floats = np.asarray(np.linalg.inv(system), dtype=np.float64)
        totals = pool.totals[self._index]
        self.amounts: Floats = self.inverse @ totals
        self.explained = float(self.amounts @ totals)

    @cached_property
    def shapes(self) -> list[Shape]:
        return [self.pool.candidates[member].shape for member in self.members]

    @cached_property
    def worth(self) -> float:
        """What it explains, less its penalties."""
        return self.explained - float(self.pool.penalties[self._index].sum()) - self.clashes

    @cached_property
    def clashes(self) -> float:
        """The penalties for rules that overlap or undo each other, or that go against their own plain trend."""
        for_pairs = self.pool.pair_penalty(dict(zip(self.members, self.amounts.tolist(), strict=True)))
        is_reversed = self.amounts * self.pool.trends[self._index] < 0
        return for_pairs + float(self.pool.reversal_penalties[self._index] @ is_reversed)

    @property
    def is_padded(self) -> bool:
        """Whether a new rule explains no more than luck would, once it has paid for the clashes that it brings."""
        catalogue, complexities = self.pool.catalogue, _STILL_EARNED * self.pool.complexities[self._index]
        spare = self.removal_costs - catalogue.least_gains(complexities, self.pool.noises[self._index])
        clashes = self.clashes if catalogue.is_strict and self.clashes < np.inf else 0.0
        # A rule that could pay for every clash need not be taken out to learn its own part.
        return any(
            spare[place] < 0 or spare[place] < clashes - self.without([place]).clashes
            for place in np.flatnonzero(spare < clashes).tolist()
            if self.shapes[place] not in catalogue.start_shapes
        )

    @cached_property
    def removal_costs(self) -> Floats:
        """How much more error there would be without each member, after refitting the others."""
        return self.amounts**2 / self.inverse.diagonal()

    @cached_property
    def wrong_signs(self) -> int:
        return int(np.count_nonzero(self.amounts * self.pool.signs[self._index] < 0))

    @cached_property
    def repeats(self) -> int:
        """How many members say next to nothing that the others do not. The ridge hides those from `gains`."""
        spreads = np.sqrt(self.pool.variances[self._index]) + 1e-12
        correlations = self.pool.gram[self._index[:, None], self._index] / np.outer(spreads, spreads)
        return int(np.count_nonzero(np.linalg.eigvalsh(correlations) < _ALL_BUT_REPEATED))

    @cached_property
    def residual(self) -> Singles:
        return self.pool.working.response - self._fitted

    @cached_property
    def probes(self) -> Singles:
        """[row, line]. Products with these give a candidate's overlaps with members, its gradient, weight and sum."""
        working = self.pool.working
        probes = np.ones((len(self.members) + 3, working.sample.rows), dtype=np.float32)
        np.multiply(self.pool.rows[self._index], working.roots, out=probes[OVERLAPS])
        probes[GRADIENT], probes[WEIGHT] = working.weights * self.residual, working.weights
        return np.ascontiguousarray(probes.T)

    @property
    def score(self) -> Floats:
        """Each row's score after one Newton step to these amounts."""
        working = self.pool.working
        return working.offset + working.centre + working.spread * self._fitted.astype(np.float64)

    @property
    def effects(self) -> Floats:
        """What each member adds to the score for each unit of its activity."""
        peaks = [self.pool.candidates[member].peak for member in self.members]
        return self.amounts * self.pool.working.spread / np.array(peaks, dtype=np.float64)

    def changed(self, place: int, candidate: int) -> "Selection":
        """With the candidate in that member's place, or with one past the last place, added."""
        return Selection(self.pool, [*self.members[:place], candidate, *self.members[place + 1 :]])

    def without(self, places: Sequence[int]) -> "Selection":
        return Selection(self.pool, [member for place, member in enumerate(self.members) if place not in places])

    def pool_gains(self) -> Floats:
        """[place, candidate]: `gains` for the whole pool, less penalties. The last place is that of an addition."""
        pool = self.pool
        overlaps = pool.gram[self._index]
        gains = self.gains(overlaps, pool.totals - self.amounts @ overlaps, pool.variances, pool.shrinking, pool.signs)
        gains[:, self._index] = -np.inf
        if pool.catalogue.most_correlation < 1:
            alike = pool.alike(self.members, pool.catalogue.most_correlation)
            is_like = alike.sum(axis=0)  # So many members. The one that a candidate replaces does not count.
            gains[np.vstack([is_like > alike, is_like > 0])] = -np.inf
        if (most := pool.catalogue.problem.options.max_formula_columns) is not None:
            gains[self._too_wide(most)] = -np.inf
        return gains - pool.penalties

    def gains(self, overlaps: Floats, gradients: Floats, variances: Floats, ridges: Floats, signs: Floats) -> Floats:
        """[place, candidate]: the gain in `worth` from `changed`, before the candidate's own penalty.

        `overlaps` is [member, candidate], and a gradient is a candidate's weighted product with the residual.
        """
        # `loadings` are the amounts with which the members imitate each candidate, and `own` is the variance left.
        loadings = self.inverse @ overlaps
        own = variances - np.einsum("mc,mc->c", overlaps, loadings)
        # Taking a member out hands back its part of the residual and of each candidate. The last place takes none out.
        shares, amounts, refunds = self._handed_back
        gain = shares @ loadings
        residual_variance = gain**2 + own
        gain *= amounts
        gain += gradients
        is_barred = residual_variance <= variances / _MOST_INFLATION
        if np.count_nonzero(signs):
            is_barred |= gain * signs < 0
        gain *= gain
        gain /= np.abs(residual_variance, out=residual_variance) + ridges
        gain += refunds
        gain[is_barred] = -np.inf
        return np.asarray(gain)

    @cached_property
    def _handed_back(self) -> tuple[Floats, Floats, Floats]:
        """By place: what scales loadings to the member's own direction, its amount on that, and what it refunds."""
        size, lengths = len(self.members), np.sqrt(self.inverse.diagonal())
        amounts, refunds = np.zeros((2, size + 1, 1))
        amounts[:-1, 0], refunds[:-1, 0] = self.amounts / lengths, self.pool.penalties[self._index] - self.removal_costs
        return np.eye(size + 1, size) / lengths, amounts, refunds

    def _too_wide(self, most: int) -> Bools:
        """[place, candidate]: whether the change brings in a column, and leaves the formula more than `most`."""
        catalogue, read = self.pool.catalogue, [candidate.shape.columns for candidate in self.pool.candidates]
        places = range(len(self.members) + 1)
        kept = [catalogue.columns_with(self.shapes[:place] + self.shapes[place + 1 :]) for place in places]
        widths = {used: [len(used.union(columns)) for columns in read] for used in set(kept)}
        return np.array([widths[used] for used in kept]) > max(most, len(kept[-1]))

    @cached_property
    def _fitted(self) -> Singles:
        return self.amounts.astype(np.float32) @ self.pool.rows[self._index] / self.pool.working.roots


def add_best(selection: Selection, barred: Sequence[int] = ()) -> Selection | None:
    """The selection with one more rule; None if none gains more than luck would."""
    pool = selection.pool
    gains = selection.pool_gains()
    gains[:-1] = -np.inf
    gains[-1, list(barred)] = -np.inf
    is_luck = gains[-1] + pool.penalties <= pool.catalogue.least_gains(pool.complexities, pool.noises)
    gains[-1, is_luck] = -np.inf
    return _best(selection, gains, floor=-np.inf)


def swap(selection: Selection, barred: Sequence[int] = ()) -> Selection:
    """Replace one rule at a time by the best candidate, until that gains only a trifle."""
    least = _TRIFLE * selection.pool.penalty_unit
    while selection.members:
        gains = selection.pool_gains()
        gains[-1] = gains[:, list(barred)] = -np.inf
        if (better := _best(selection, gains, floor=least)) is None:
            break
        selection = better
    return selection


def refilled(selection: Selection, shorter: Selection, barred: Sequence[int]) -> Selection:
    """The selection, or if that is worth more, a shorter one grown back to its size and swapped."""
    trial: Selection | None = shorter
    while trial is not None and len(trial.members) < len(selection.members):
        trial = add_best(trial, barred)
    if trial is None:
        return selection
    trial = swap(trial)
    return trial if trial.worth > selection.worth and is_allowed(trial, selection) else selection


def _best(selection: Selection, gains: Floats, floor: float) -> Selection | None:
    """`gains` leave out pair penalties and limits on the whole formula, so the best few changes are tried in full."""
    best = None
    for _ in range(min(_MOST_TRIES, gains.size)):
        place, candidate = divmod(int(gains.argmax()), gains.shape[1])
        if gains[place, candidate] <= floor:
            break
        trial = selection.changed(place, candidate)
        gain = trial.worth - selection.worth if np.isfinite(selection.worth) else gains[place, candidate]
        gains[place, candidate] = -np.inf
        if gain > floor and is_allowed(trial, selection):
            best, floor = trial, gain + _TRIFLE * selection.pool.penalty_unit
    return best


def is_allowed(trial: Selection, before: Selection) -> bool:
    """Whether a change keeps the limits on the whole formula, or at least breaks them no further."""
    catalogue = trial.pool.catalogue
    # Most trials break no limit, and then the counts for `before` need not be worked out.
    if trial.wrong_signs and trial.wrong_signs > before.wrong_signs:
        return False
    if trial.repeats and trial.repeats > before.repeats:
        return False
    if (most := catalogue.problem.options.max_formula_columns) is None:
        return True
    return len(catalogue.columns_with(trial.shapes)) <= max(most, len(catalogue.columns_with(before.shapes)))


def pooled(
    catalogue: Catalogue, working: WorkingProblem, members: Sequence[Candidate], others: Sequence[Candidate]
) -> Selection:
    """The members as a selection from a new pool of them and the others."""
    pool = Pool(catalogue, working, len(members), [*members, *others])
    return Selection(pool, [pool.numbers[member.shape] for member in members])


def settled(selection: Selection) -> Selection:
    """The same rules, in a new pool if they move the working weights, or show that the noise is far less."""
    pool, working = selection.pool, selection.pool.working
    left = 1 - selection.explained / working.sample.rows
    # Where the unit of penalty is not luck's gain, only a far larger fall is worth the time of a new pool.
    share = pool.catalogue.quieter ** (1 if pool.penalty_unit == working.noise else 4)
    is_quieter = left < share * working.unexplained
    has_moved = not working.scale.is_linear and working.distance_to(selection.score) >= _SETTLED
    return repooled(selection) if is_quieter or has_moved else selection


def repooled(selection: Selection) -> Selection:
    """The same rules in a new pool, whose working problem has followed Newton's method to their best amounts."""
    catalogue, working = selection.pool.catalogue, selection.pool.working
    members, latest = [selection.pool.candidates[member] for member in selection.members], selection
    for _ in range(_MOST_STEPS):
        step = latest.score - working.score
        trials = (working.at(working.score + step / 2**halvings) for halvings in range(_MOST_HALVINGS))
        moved = next((trial for trial in trials if trial.loss < working.loss), working)
        distance, working = working.distance_to(moved.score), moved
        if working.scale.is_linear or distance < _SETTLED:
            break
        latest = pooled(catalogue, working, members, [])
    return pooled(catalogue, working, members, worth_keeping(selection))


def worth_keeping(selection: Selection) -> list[Candidate]:
    """The members, and the candidates that came closest to joining them."""
    gains = selection.pool_gains()
    # Additions gain more than swaps, so each is ranked among its own kind.
    ranks = [np.argsort(np.argsort(-best)) for best in (gains[-1], gains[:-1].max(axis=0, initial=-np.inf))]
    numbers = dict.fromkeys([*selection.members, *np.argsort(np.minimum(*ranks))[:_RUNNERS_UP].tolist()])
    return [selection.pool.candidates[number] for number in numbers]
