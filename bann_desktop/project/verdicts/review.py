"""How a formula does."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.data.checks import Code, Finding
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed
from bann_desktop.model.lines import Rule
from bann_desktop.model.metrics import Errors
from bann_desktop.project.explained_rules import rule_importances
from bann_desktop.project.setup import Setup, Yardsticks
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import judge
from bann_desktop.project.verdicts.headline import Headline, headline
from bann_desktop.support.arrays import Floats


@dataclass(frozen=True)
class RuleFacts:
    """Over the rows that the amounts were fitted on."""

    rows: int
    share: float
    importance: float  # Its share of the formula's effect, by 1-BANN SHAP.
    warning: str


@dataclass(frozen=True, eq=False)
class Review:
    state: State
    predictions: Floats = field(repr=False)  # For every row of the table.
    # These four come from `state.judged`.
    judging: Errors
    fit: Errors | None
    validation: Errors | None
    test: Errors | None
    all_rows: Errors | None
    as_trained: Errors | None  # On the judging rows, as are the yardsticks.
    yardsticks: Yardsticks | None
    rules: tuple[RuleFacts, ...]

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why these figures need care, if they do."""
        read = self.state.require_formula().columns
        leaked = listed([f'"{found.column}"' for found in leaks_of(self.state.setup) if found.column in read])
        leak = leaked and f"The formula reads {leaked}, which may give the target away, so it may look far too good."
        return tuple(filter(None, (leak, self.state.caveat)))

    def headline(self, style: NumberStyle) -> Headline:
        return headline(self.state.judged, self.judging, self.yardsticks, self.state.setup.judging_name, style)


def review(state: State) -> Review:
    setup, formula = state.setup, state.require_formula()
    predictions = formula.predict(setup.table)
    judged = state.before_refit.predict(setup.table) if state.before_refit else predictions
    fitted_on = setup.table.select(formula.all_columns).take(state.background)
    return Review(
        state=state,
        predictions=predictions,
        judging=judge(state, state.judged),
        fit=setup.errors(judged, setup.split.fit),
        validation=setup.errors(judged, setup.split.validation),
        test=setup.errors(judged, setup.split.test),
        all_rows=setup.errors(predictions, setup.require_target().known_rows()),
        as_trained=judge(state, state.trained) if state.trained else None,
        yardsticks=setup.yardsticks(setup.judging_rows),
        rules=_rule_facts(state, (rule.activity(fitted_on) for rule in formula.rules)),
    )


def _rule_facts(state: State, activities: Iterable[Floats]) -> tuple[RuleFacts, ...]:
    """`activities` are each rule's, over the rows that the amounts were fitted on."""
    weights = state.setup.require_target().weights_of(state.background)
    rules, facts = state.require_formula().rules, []
    first_with_rows: dict[int, int] = {}
    for number, (rule, activity, importance) in enumerate(
        zip(rules, activities, rule_importances(state), strict=True), 1
    ):
        holds, warning = activity != 0, ""
        if rule.enabled:
            twin = first_with_rows.setdefault(
                zlib.crc32(activity.data if rule.slope else np.packbits(holds).data), number
            )
            warning = _idleness(activity) or _likeness(twin, number) or _suspicion(rule, state.setup)
        share = float(np.average(holds, weights=weights))
        facts.append(RuleFacts(int(np.count_nonzero(holds)), share, importance, warning))
    return tuple(facts)


def _idleness(activity: Floats) -> str:
    if activity.min() < activity.max():
        return ""
    if activity[0]:
        return "It gives all rows the same, so it only moves the start."
    return "It holds for no rows, so it does nothing."


def _likeness(twin: int, number: int) -> str:
    return "" if twin == number else f"It holds for the same rows as rule {twin}, so the two could be one."


def _suspicion(rule: Rule, setup: Setup) -> str:
    if leak := next((found for found in leaks_of(setup) if found.column in rule.columns), None):
        return f'It reads "{leak.column}", which may give the target away: {leak.reason}.'
    unused = [name for name in rule.columns if name not in setup.inputs]
    return f'It reads "{unused[0]}", which is not an input on the Data page.' if unused else ""


def leaks_of(setup: Setup) -> list[Finding]:
    return [found for found in setup.findings if found.code is Code.GIVES_AWAY]
