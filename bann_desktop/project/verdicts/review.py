"""How a formula does."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.project.setup import Yardsticks
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Effect as Effect
from bann_desktop.project.verdicts.effects import effect_of as effect_of
from bann_desktop.project.verdicts.effects import judge
from bann_desktop.project.verdicts.headline import Headline, headline
from bann_desktop.support.arrays import Bools, Floats


@dataclass(frozen=True)
class RuleFacts:
    """Over the rows that the amounts were fitted on."""

    rows: int
    share: float
    importance: float  # The rule's share of all rules' mean |SHAP|.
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

    def headline(self, style: NumberStyle) -> Headline:
        return headline(self.state.judged, self.judging, self.yardsticks, self.state.setup.judging_name, style)


def review(state: State) -> Review:
    setup, formula = state.setup, state.require_formula()
    held = [rule.holds(setup.table) for rule in formula.rules]
    predictions = formula.predict(setup.table)
    judged = state.before_refit.predict(setup.table) if state.before_refit else predictions
    background = state.background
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
        rules=_rule_facts(state, [holds[background] for holds in held]),
    )


def _rule_facts(state: State, held: list[Bools]) -> tuple[RuleFacts, ...]:
    rules = state.require_formula().rules
    counts = [int(np.count_nonzero(holds)) for holds in held]
    shares = [count / len(holds) for count, holds in zip(counts, held, strict=True)]
    # A rule's SHAP values add up to amount * (holds - share), whose mean size is 2 * |amount| * share * (1 - share).
    sizes = [abs(rule.amount) * share * (1 - share) * rule.enabled for rule, share in zip(rules, shares, strict=True)]
    importances = [size / (sum(sizes) or 1) for size in sizes]
    return tuple(map(RuleFacts, counts, shares, importances, _warnings(state, held)))


def _warnings(state: State, held: list[Bools]) -> Iterator[str]:
    first_with_rows: dict[bytes, int] = {}
    for number, (rule, holds) in enumerate(zip(state.require_formula().rules, held, strict=True), 1):
        twin = first_with_rows.setdefault(np.packbits(holds).tobytes(), number) if rule.enabled else number
        unused = [name for name in rule.columns if name not in state.setup.inputs]
        if not rule.enabled:
            yield ""
        elif not holds.any():
            yield "It holds for no rows, so it does nothing."
        elif holds.all():
            yield "It holds for all rows, so it only moves the start."
        elif twin != number:
            yield f"It holds for the same rows as rule {twin}, so the two could be one."
        else:
            yield f'It reads "{unused[0]}", which is not an input on the Data page.' if unused else ""
