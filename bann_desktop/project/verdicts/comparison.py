"""Two formulas side by side: which are on offer, how they compare, and taking one as the present formula."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.explain.card.rate_card import Card, rate_card
from bann_desktop.model.calculated import workable
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import unused_name
from bann_desktop.project.assessment import line_validation
from bann_desktop.project.state import Kept, State, question_of
from bann_desktop.project.verdicts.effects import Change, change_between
from bann_desktop.project.verdicts.headline import difference_words, errors_words, straight_line_name
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.noise import Standing

_MOST_DISAGREEMENTS = 50


@dataclass(frozen=True)
class Rival:
    name: str
    state: State | None  # None for the straight line, which is fitted to whatever the setup is.
    is_kept: bool = False
    as_trained: bool = False  # It stands for the state's formula as it was before any edits.

    def own_state(self, present: State) -> State:
        """The straight line is fitted here, which is why rivals are cheap to list."""
        if self.state is None:
            setup = present.setup
            return State(setup, setup.straight_line, validation=line_validation(setup, present.validation))
        return replace(self.state, formula=self.state.trained) if self.as_trained else self.state


def rivals_of(state: State, kept_formulas: Sequence[Kept]) -> list[Rival]:
    """The present formula, and then the others from the likeliest to be wanted: the last kept comes first."""
    taken = [kept.name for kept in kept_formulas]
    rivals = [Rival(kept.name, kept.state, is_kept=True) for kept in reversed(kept_formulas)]
    if state.is_edited and state.trained is not None:
        rivals.append(Rival(unused_name("As trained", taken), state, as_trained=True))
    line = straight_line_name(state.setup.require_target().kind.measure).capitalize()
    return [Rival(unused_name("This formula", taken), state), *rivals, Rival(unused_name(line, taken), None)]


def made_current(rival: Rival, state: State) -> State:
    """The rival in place of the present formula. It brings its own folds, and so its own figure."""
    theirs = rival.own_state(state)
    pasted = state.with_formula(theirs.require_formula())
    if pasted is state:
        return state
    moved = theirs.with_setup(pasted.setup)
    return pasted if moved.formula is None else replace(moved, decision=pasted.decision)


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    state: State  # On the present rows.

    @property
    def formula(self) -> Formula:
        return self.state.require_formula()

    @property
    def errors(self) -> Errors:
        return self.state.assessment.errors

    @cached_property
    def predictions(self) -> Floats:
        """The formula's own, for every row of the table."""
        return self.formula.predict(self.state.setup.table)

    def card(self, style: NumberStyle) -> Card:
        return rate_card(self.formula, *self.state.fit_rows(), style)


@dataclass(frozen=True, eq=False)
class Comparison:
    first: Contender
    second: Contender
    change: Change | None  # The first against the second; None where no test would be fair.
    disagreements: Ints  # Rows of the table, the largest difference between the two predictions first.

    @property
    def sides(self) -> tuple[Contender, Contender]:
        return self.first, self.second

    def difference_words(self, row: int, style: NumberStyle) -> str:
        """The first's prediction less the second's."""
        difference = float(self.first.predictions[row] - self.second.predictions[row])
        return difference_words(self.first.errors.measure, difference, style)

    def sentence(self, style: NumberStyle) -> str:
        if not len(self.disagreements):
            return "The two give the same prediction on every row."
        one, other = (f"{errors_words(side.errors, style)} for “{side.name}”" for side in self.sides)
        figures = f"The {self.first.errors.measure} is {one} and {other}."
        if self.change is None:
            return f"{figures} They were not tested on the same rows in the same way, so neither can be called better."
        if self.change.standing is Standing.LEVEL:
            return f"{figures} The difference is within noise, so choose the one that is easier to defend."
        better, worse = self.sides if self.change.standing is Standing.BETTER else self.sides[::-1]
        if better.errors.figure > worse.errors.figure:
            return f"{figures} But “{better.name}” is better, beyond noise, once large misses count in full."
        return f"{figures} “{better.name}” is better, beyond noise."

    @property
    def caveat(self) -> str:
        untested = [side for side in self.sides if side.state.validation is None]
        if len(untested) != 1:
            return ""
        return f"If the rules of “{untested[0].name}” were chosen by looking at these rows, that flatters it."


def compare(present: State, first: Rival, second: Rival) -> Comparison:
    """On the rows of the `present` state."""
    one, other = (Contender(rival.name, _on_present_rows(rival, present)) for rival in (first, second))
    rows = present.setup.unsealed_rows
    gaps = np.abs(one.predictions - other.predictions)[rows]
    largest = np.argsort(-gaps, kind="stable")[: min(np.count_nonzero(gaps), _MOST_DISAGREEMENTS)]
    return Comparison(one, other, change_between(one.state, other.state), rows[largest])


def _on_present_rows(rival: Rival, present: State) -> State:
    theirs, setup = rival.own_state(present), present.setup
    formula = theirs.require_formula()
    if question_of(theirs.setup.require_target()) != question_of(setup.require_target()):
        raise UserError(
            f"“{rival.name}” predicts {formula.outcome.whole_title}, so it cannot be judged on the present target."
        )
    try:
        formula.completed(setup.table.emptied())
    except UserError as error:
        raise UserError(f"“{rival.name}” no longer fits the table. {error}") from None
    # It keeps its own calculated columns, whatever has since become of them.
    own = workable(theirs.setup.definitions, setup.loaded.table)
    moved = theirs.with_setup(setup.with_definitions((*setup.definitions, *own)))
    if moved.formula is None:
        raise UserError(f"“{rival.name}” reads a column that is gone, or is now of another kind.")
    return moved
