"""All that is said of a formula, alone or beside another.

Alone, that is its errors, caveats, each rule's facts and its limits' cost. Of two, it is which are on offer, how they
compare, and taking one as the present formula.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bann_desktop.data.checks import Code, Finding
from bann_desktop.data.exclusions import is_of_slips
from bann_desktop.explain.card.rate_card import Card, rate_card
from bann_desktop.model.calculated import workable
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import Breach, Direction, broken_limits, limits_kept
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import unused_name
from bann_desktop.model.words import listed
from bann_desktop.project.assessment import line_validation
from bann_desktop.project.explanation import rule_importances
from bann_desktop.project.run import problem_of
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Kept, State, question_of
from bann_desktop.project.verdicts.effects import Change, change_between, edit_change
from bann_desktop.project.verdicts.headline import Scorecard, difference_words, errors_words, straight_line_name
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.options import Options
from bann_desktop.training.suggest import try_lifting

_VERBS = {Direction.UP: "raise", Direction.DOWN: "lower"}
_MOST_DISAGREEMENTS = 50


@dataclass(frozen=True)
class RuleFacts:
    """What one rule does, over the rows that the amounts were fitted on."""

    rows: int
    share: float
    importance: float  # Its share of the formula's effect, by 1-BANN SHAP.
    warning: str


@dataclass(frozen=True, eq=False)
class Review:
    state: State
    predictions: Floats = field(repr=False)  # The formula's own, for every row of the table.
    scorecard: Scorecard
    since_training: Change | None  # What the edits have done, if there are any.
    rules: tuple[RuleFacts, ...]

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why these figures need care, if they do."""
        state = self.state
        return tuple(filter(None, (_leak_caveat(state), state.caveat, _slip_caveat(state.setup))))


def review(state: State) -> Review:
    formula, setup = state.require_formula(), state.setup
    since_training = edit_change(setup, formula, state.trained) if state.is_edited and state.trained else None
    return Review(state, formula.predict(setup.table), Scorecard.of(state), since_training, _rule_facts(state))


def _leak_caveat(state: State) -> str:
    read = state.require_formula().columns
    # A cut that decides the whole answer may be the true rule, such as a pass mark. The reader should still be told.
    is_whole = not state.setup.require_target().kind.has_units or state.setup.require_target().is_rate
    doubted = [found for found in state.setup.findings if found.code is Code.DECIDES and is_whole]
    leaked = listed([f'"{found.column}"' for found in (*_leaks(state.setup), *doubted) if found.column in read])
    return f"The formula reads {leaked}, which may give the target away, so it may look far too good." if leaked else ""


def _slip_caveat(setup: Setup) -> str:
    slips = sum(len(rows) for one, rows in setup.left_out if is_of_slips(one))
    rows = PLAIN.count(slips, "row")
    return f'The figure leaves out {rows} where "{setup.target_name}" looks like a typing slip.' if slips else ""


def _rule_facts(state: State) -> tuple[RuleFacts, ...]:
    setup, formula, rows = state.setup, state.require_formula(), state.background
    table, weights = setup.table.select(formula.all_columns).take(rows), setup.require_target().weights_of(rows)
    first_numbers: dict[int, int] = {}  # By a checksum of their activity, which is too long to keep for each rule.
    facts = []
    for number, (rule, importance) in enumerate(zip(formula.rules, rule_importances(state), strict=True), 1):
        activity = rule.activity(table)
        holds, warning = activity != 0, ""
        if rule.enabled:
            checksum = zlib.crc32(np.packbits(holds).data if rule.shape.is_step else activity.data)
            twin = first_numbers.setdefault(checksum, number)
            is_to_come = state.series and state.series.date in rule.columns and not holds.any()
            needless = "" if is_to_come else _needlessness(activity, twin, number)
            warning = needless or _suspicion(rule, setup)
        share = float(np.average(holds, weights=weights))
        facts.append(RuleFacts(int(np.count_nonzero(holds)), share, importance, warning))
    return tuple(facts)


def _needlessness(activity: Floats, twin: int, number: int) -> str:
    """`twin` is the number of the first rule with this activity."""
    if activity.min() < activity.max():
        return "" if twin == number else f"It holds for the same rows as rule {twin}, so the two could be one."
    if activity[0]:
        return "It gives all rows the same, so it only moves the start."
    return "It holds for no rows, so it does nothing."


def _suspicion(rule: Rule, setup: Setup) -> str:
    if leak := next((found for found in _leaks(setup) if found.column in rule.columns), None):
        return f'It reads "{leak.column}", which may give the target away: {leak.reason}.'
    unused = [name for name in rule.columns if name not in setup.inputs]
    return f'It reads "{unused[0]}", which is not an input on the Data page.' if unused else ""


def _leaks(setup: Setup) -> list[Finding]:
    return [found for found in setup.findings if found.code is Code.GIVES_AWAY]


def breach_sentence(breach: Breach) -> str:
    numbers = listed([str(place + 1) for place in breach.rules])
    rules = f"Rules {numbers} break" if len(breach.rules) > 1 else f"Rule {numbers} breaks"
    return f'{rules} your limit that "{breach.column}" can only {_VERBS[breach.direction]} the prediction.'


@dataclass(frozen=True)
class LimitCost:
    """A direction that the data pull against, and what lifting it would do."""

    column: str
    direction: Direction
    lifting: Change

    def sentence(self, style: NumberStyle) -> str:
        return (
            f'The data pull against your limit that "{self.column}" can only {_VERBS[self.direction]} the prediction.'
            f" Without it, the formula could be {self.lifting.words(style)}."
        )


def limit_costs(state: State, options: Options, progress: Progress = SILENT) -> tuple[LimitCost, ...]:
    """The limits that the formula keeps at a clear cost, the dearest first. It trains a little for each limit."""
    formula, problem = state.require_formula(), problem_of(state, options, progress)
    costs = []
    for column, direction in limits_kept(formula, problem.knowledge).directions.items():
        if column in problem.usable:
            trial = try_lifting(problem, formula, column)
            progress.check()
            lifting = edit_change(state.setup, trial.lifted, trial.kept)
            broken = (breach.column for breach in broken_limits(trial.lifted, state.setup.knowledge))
            if lifting.standing is Standing.BETTER and column in broken:
                costs.append(LimitCost(column, direction, lifting))
    return tuple(sorted(costs, key=lambda cost: cost.lifting.ratio))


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
