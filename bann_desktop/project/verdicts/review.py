"""How a formula does, and what an edit did to that."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.project.setup import Yardsticks
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Effect:
    """A change's outcome: the error on the judging rows after it, and how many rows' predictions it moved."""

    typical_miss: float
    mse: float
    rows_affected: int | None = None  # None where there was no formula to compare with.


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


def review(state: State) -> Review:
    setup, formula = state.setup, state.require_formula()
    held = [rule.holds(setup.table) for rule in formula.rules]
    predictions = formula.predict(setup.table)
    judged = state.before_refit.predict(setup.table) if state.before_refit else predictions
    background = state.background
    return Review(
        state=state,
        predictions=predictions,
        judging=_judge(state, state.judged),
        fit=setup.errors(judged, setup.split.fit),
        validation=setup.errors(judged, setup.split.validation),
        test=setup.errors(judged, setup.split.test),
        all_rows=setup.errors(predictions, setup.require_target().known_rows()),
        as_trained=_judge(state, state.trained) if state.trained else None,
        yardsticks=setup.yardsticks(setup.judging_rows),
        rules=_rule_facts(state, [holds[background] for holds in held]),
    )


def effect_of(before: State | None, after: State) -> Effect:
    errors = _judge(after, after.judged)
    table = after.setup.table
    if before is None or before.formula is None or before.setup.target is not after.setup.target:
        return Effect(errors.typical_miss, errors.mse)
    moved = np.count_nonzero(before.formula.predict(table) != after.require_formula().predict(table))
    return Effect(errors.typical_miss, errors.mse, int(moved))


def _judge(state: State, formula: Formula) -> Errors:
    setup = state.setup
    rows = setup.judging_rows
    predictions = formula.predict(setup.table.select(formula.columns).take(rows))
    errors = measure(setup.require_target().take(rows), predictions)
    assert errors is not None  # A setup with a target has fit rows.
    return errors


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
