"""What a decision would do: counted on held-out rows, and expected of the rows that it is applied to."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.metrics import RankedRows
from bann_desktop.model.number_style import NumberStyle, Numerals, Written
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Costs, CutOff, Decision, Top, least_selected
from bann_desktop.model.target import Quality, either
from bann_desktop.project.report import Cells
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Floats

_FIRST_SHARE = 0.1  # A new decision takes about this share of the rows, until the user says otherwise.
_LISTED_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_BEYOND_NOISE = 2  # Standard errors.
_ALIKE = 0.1  # Average chances within this share of each other need no remark.
_ALL_BUT_CERTAIN = 0.999
_ALL_DIGITS = 10  # Rounding to so many only removes the noise of arithmetic.


class DecisionCounts(NamedTuple):
    """How many rows a decision gets right, and how many it gets wrong in each way."""

    selected: int
    caught: int
    missed: int
    wrongly_taken: int

    @classmethod
    def of(cls, selected: float, caught: float, yeses: float) -> "DecisionCounts":
        """Rounded so that the figures still add up."""
        whole_caught = min(round(caught), round(selected))
        return cls(round(selected), whole_caught, max(round(yeses) - whole_caught, 0), round(selected) - whole_caught)


@dataclass(frozen=True, eq=False)
class Selector:
    """Tries decisions on a yes/no formula. It answers at once, however long the table, so it can follow a drag.

    Each fold's formula has chances of its own, so a cut-off would take other rows of theirs. The share that it takes
    is therefore this formula's, and what that share catches is theirs.
    """

    held_out: Misses
    candidates: Floats = field(repr=False)  # The predictions of the rows to select from, ascending.
    by_weight: RankedRows  # The held-out rows, with weights that read as counts of rows.
    by_count: RankedRows  # The same rows, each counting once.
    by_own: RankedRows  # As `by_weight`, but ranked by this formula's own predictions.

    @classmethod
    def of(cls, state: State, candidates: Floats | None) -> "Selector | None":
        """With no `candidates`, those are the open table's rows. None unless there are yeses and noes to count."""
        misses = state.assessment
        if Costs not in decisions_for(state) or not misses.ranked.has_both_answers:
            return None
        # Weights that add up to 1, as a survey's may, would count less than a row in all.
        weights = misses.weights / min(misses.weights.mean(), 1)
        once_each = 1 / np.bincount(misses.rows)[misses.rows]
        by_weight, by_count = (RankedRows.of(misses.actual, misses.predicted, one) for one in (weights, once_each))
        own = state.predictions()
        by_own = RankedRows.of(misses.actual, own[misses.rows], weights)
        return cls(misses, np.sort(own if candidates is None else candidates), by_weight, by_count, by_own)

    def share(self, decision: Decision) -> float:
        """How much of the held-out rows it takes. A top N takes the same share of them as of the candidates."""
        if isinstance(decision, Top):
            return float(np.interp(decision.count / len(self.candidates), self.by_count.taken, self.by_weight.taken))
        return self.by_own.share_over(decision.cut_off)

    def top_at(self, share: float) -> Top:
        rows = np.interp(share, self.by_weight.taken, self.by_count.taken) * len(self.candidates)
        return Top(max(round(float(rows)), 1))

    def cut_off_at(self, share: float) -> CutOff:
        """A short number, between two of the formula's predictions, that takes about this share."""
        predictions = self.by_own.predictions
        taken = max(int(np.abs(self.by_own.taken - share).argmin()), 1)
        lowest_taken = predictions[taken - 1]
        next_below = predictions[taken] if taken < len(predictions) else lowest_taken - abs(lowest_taken) / 2
        margin = (lowest_taken - next_below) / 100  # A cut-off that equals the next prediction would take it too.
        return CutOff(shortest_between(next_below + margin, lowest_taken - margin))

    def counted(self, decision: Decision) -> DecisionCounts:
        """On the held-out rows."""
        share, yeses = self.share(decision), self.by_weight.yeses[-1]
        total = yeses + self.by_weight.noes[-1]
        return DecisionCounts.of(share * total, self.by_weight.caught_in_top(share) * yeses, yeses)

    def expected(self, decision: Decision) -> DecisionCounts:
        """Among the candidates."""
        below, above = self._sides(decision)
        # Held-out rows of like chances, which need not be a like share: the candidates may be a safer lot.
        share = self.share(CutOff(min(least_selected(decision, self.candidates), 1.0)))
        caught = self._yeses_among(above, 0, share)
        return DecisionCounts.of(len(above), caught, caught + self._yeses_among(below, share, 1))

    def _sides(self, decision: Decision) -> list[Floats]:
        """The chances of the candidates that it passes over, and of those that it takes."""
        rows = len(self.candidates)
        if isinstance(decision, Top):
            passed_over = max(rows - decision.count, 0)
        else:
            passed_over = int(np.searchsorted(self.candidates, decision.cut_off, "right"))
        return np.split(self.candidates.clip(0, 1), [passed_over])

    def _yeses_among(self, chances: Floats, first: float, last: float) -> float:
        """The chances' sum, corrected if the held-out rows between these shares clearly belie such chances."""
        ranked = self.by_weight
        if last <= first:
            return float(chances.sum())
        total = ranked.yeses[-1] + ranked.noes[-1]
        promised = self._mean_chance(first, last)
        found = (ranked.caught_in_top(last) - ranked.caught_in_top(first)) * ranked.rate / (last - first)
        noise = math.sqrt(max(promised * (1 - promised), 0) / (total * (last - first)))
        correction = found - promised if abs(found - promised) > _BEYOND_NOISE * noise else 0.0
        return float((chances + correction).clip(0, 1).sum())

    def _mean_chance(self, first: float, last: float) -> float:
        """Of the held-out rows between these shares."""
        own = self.by_own
        running = np.append(0, np.cumsum(np.diff(own.taken) * own.predictions.clip(0, 1)))
        return float(np.ptp(np.interp([first, last], own.taken, running))) / (last - first)

    def by_cut_off(self, style: NumberStyle, chosen: Decision | None = None) -> Cells:
        """On the held-out rows, at about every tenth of them, and as `chosen`. A score is cut at whole points."""
        formula, written = self.held_out.formula, partial(Written.of, numerals=Numerals(style, 1, is_share=True))
        has_points = formula.scale is ODDS and not formula.among

        def cut_at(least: float) -> list[str]:
            chance = style.percent(least) if least > _ALL_BUT_CERTAIN else written(least)
            if not has_points:
                return [chance]
            total = round(float(ODDS.total_at(np.array(least), style)), 1)
            return [chance, Written.of(total, Numerals(style, int(not style.score_sign or total % 1 > 0)))]

        cuts = {}
        for least in (self.cut_off_at(share).least for share in _LISTED_SHARES):
            if has_points and style.score_sign:
                least = ODDS.chance_at(round(float(ODDS.total_at(np.array(least), style))), style)
            cuts[self.share(CutOff(least))] = cut_at(least)
        if isinstance(chosen, Top):
            cuts[self.share(chosen)] = [f"Chosen: top {style.bare.exact(chosen.count)}", *["–"] * has_points]
        elif chosen:
            chance, *points = cut_at(chosen.least)
            cuts[self.share(chosen)] = [f"Chosen: {chance}", *points]
        lines = ((*cuts[share], *map(written, self._outcome_of(share))) for share in sorted(cuts) if 0 < share < 1)
        yes = f"“{either(formula.outcome.answers) or 'yes'}”"
        side = "at least" if ODDS.shown_sign(style) > 0 else "at most"
        points = [f"{'Score' if style.score_sign else 'Points'} {side}"] * has_points
        headings = ("Chance at least", *points, "Flagged", f"{yes} in flagged", "Caught", "Rest", f"{yes} in rest")
        return Cells(headings, tuple(lines), tuple(range(len(headings))))

    def _outcome_of(self, share: float) -> tuple[float, ...]:
        """The share taken, its rate of yeses and the share of them that it catches; then the rest, and their rate."""
        caught, rate = self.by_weight.caught_in_top(share), self.by_weight.rate
        return share, caught * rate / share, caught, 1 - share, (1 - caught) * rate / (1 - share)

    def unlike_words(self, decision: Decision, style: NumberStyle) -> str:
        """Why a top N will not yield what the same share of the held-out rows did; nothing if it should."""
        if not isinstance(decision, Top) or not (share := self.share(decision)):
            return ""
        ours, theirs = float(self._sides(decision)[1].mean()), self._mean_chance(0, share)
        if math.isclose(ours, theirs, rel_tol=_ALIKE) or style.percent(ours) == style.percent(theirs):
            return ""
        return (
            f"The list's chances average {style.percent(ours)}, against {style.percent(theirs)} in the same share of "
            f"the held-out rows, so expect {'fewer' if ours < theirs else 'more'} than there."
        )

    def yield_words(self, decision: Decision, style: NumberStyle) -> str:
        """What it should come to among the candidates."""
        expected, formula = self.expected(decision), self.held_out.formula
        if not expected.selected:
            return ""
        found, yeses = style.exact(expected.caught), style.exact(expected.caught + expected.missed)
        rate, overall = map(
            style.percent,
            (expected.caught / expected.selected, (expected.caught + expected.missed) / len(self.candidates)),
        )
        outcome, promised, why = formula.outcome.said(style), round(float(self._sides(decision)[1].sum())), ""
        if promised != expected.caught:
            lean = "high" if promised > expected.caught else "low"
            why = f" Their chances add up to {style.exact(promised)}, but such chances ran too {lean} on held-out rows."
        return (
            f"Expect {outcome.column} to be “{outcome.answer_names[1]}” in about {found} of them ({rate}, against "
            f"{overall} overall), and in about {yeses} of all {style.exact(len(self.candidates))}.{why}"
        )

    def reading(self, decision: Decision, style: NumberStyle) -> str:
        share, answer = self.share(decision), self.held_out.formula.outcome.yes_rows
        rows = style.count(len(self.held_out.rows), self.held_out.noun)
        if not share:
            return f"It selects none of the {rows}."
        found = self.by_weight.caught_in_top(share)
        # Whole percents would call 9.9% the top tenth, whose figure stands beside this one and can differ.
        words = (
            f"On the {rows}, taking the top {style.rounded(100 * share)}% catches {style.percent(found)} of the "
            f"{answer}, and {style.percent(found * self.by_weight.rate / share)} of those taken are {answer}."
        )
        if isinstance(decision, Costs):
            counted = self.counted(decision)
            cost = decision.missed * counted.missed + decision.wrongly_taken * counted.wrongly_taken
            of_nothing = decision.missed * (counted.caught + counted.missed)
            words += (
                f" Its mistakes there cost {style.rounded(cost, _ALL_DIGITS)}, "
                f"against {style.rounded(of_nothing, _ALL_DIGITS)} for taking none."
            )
        return f"{words} {self.unlike_words(decision, style)}".strip()


def decisions_for(state: State) -> tuple[type[Decision], ...]:
    """Only where there are yeses to miss can a decision's mistakes be counted, or given costs."""
    return (CutOff, Top, Costs) if Quality.RANKING in state.setup.require_target().kind.qualities else (CutOff, Top)


def first_top(state: State, candidates: Floats | None) -> Top:
    rows = state.setup.table.rows if candidates is None else len(candidates)
    return Top(int(round_significant(max(_FIRST_SHARE * rows, 1), 1)))


def first_cut_off(state: State, candidates: Floats | None) -> CutOff:
    """Where most rows are yeses, as in approving loans, it leaves out the few."""
    passed_over = _FIRST_SHARE if state.assessment.errors.bottom_tenth is not None else 1 - _FIRST_SHARE
    predictions = state.predictions() if candidates is None else candidates
    low, high = np.nanquantile(predictions, [passed_over - _FIRST_SHARE / 2, passed_over])
    return CutOff(round_significant(shortest_between(low, high), _ALL_DIGITS))
