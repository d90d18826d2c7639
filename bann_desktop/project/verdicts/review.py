"""What is said of one formula: its errors, its caveats, each rule's facts and what its limits cost."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.data.checks import Code, Finding
from bann_desktop.data.checks.rows import FEW_ROWS
from bann_desktop.data.exclusions import is_of_slips
from bann_desktop.model.knowledge import Breach, Direction, broken_limits, limits_kept
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.words import listed
from bann_desktop.project.explanation import rule_importances
from bann_desktop.project.run import problem_of
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Change, edit_change
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.support.arrays import Floats
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.options import Options
from bann_desktop.training.suggest import try_lifting

_VERBS = {Direction.UP: "raise", Direction.DOWN: "lower"}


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
        return tuple(filter(None, (_leak_caveat(state), state.caveat, _slip_caveat(state.setup), _size_caveat(state))))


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


def _size_caveat(state: State) -> str:
    """A forecast says how it did in each earlier stretch. One rare answer of several hardly sways the figure."""
    setup = state.setup
    if state.series or not any(found.code is Code.FEW_ROWS for found in setup.findings):
        return ""
    if setup.cases_of(state.background).sum() < FEW_ROWS:
        return "There are few rows to test the formula on, so its accuracy is only roughly known."
    is_of_two = not setup.require_target().among
    return "Few rows have the rarer answer, so the formula's accuracy is only roughly known." if is_of_two else ""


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
