"""What a change did to the error."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, Measure, measure
from bann_desktop.project.state import State, can_read


@dataclass(frozen=True)
class Effect:
    """A change's outcome on the judging rows. The last two are None where there is nothing to compare with."""

    measure: Measure
    figure: float
    mse: float
    figure_before: float | None = None
    rows_affected: int | None = None  # This counts the whole table, and not only the judging rows.


def effect_of(before: State | None, after: State) -> Effect:
    errors = judge(after, after.judged)
    if before is None or before.formula is None or before.setup.target is not after.setup.target:
        return Effect(errors.measure, errors.figure, errors.mse)
    changed = before.formula.predict(before.setup.table) != after.require_formula().predict(after.setup.table)
    rival = _fair_rival(before, after) if can_read(after.setup.table, before.formula, before.before_refit) else None
    figure_before = None if rival is None else judge(after, rival).figure
    return Effect(errors.measure, errors.figure, errors.mse, figure_before, int(np.count_nonzero(changed)))


def judge(state: State, formula: Formula) -> Errors:
    """The formula's errors on the rows that judge edits."""
    setup = state.setup
    rows = setup.judging_rows
    predictions = formula.predict(setup.table.select(formula.columns).take(rows))
    errors = measure(setup.require_target().take(rows), predictions)
    assert errors is not None  # A setup with a target has fit rows.
    return errors


def _fair_rival(before: State, after: State) -> Formula | None:
    """The earlier formula, if it is a fair match. Amounts that have seen the judging rows match only their like."""
    if not np.array_equal(before.setup.judging_rows, after.setup.judging_rows):
        return None
    if after.is_flattered:
        return before.formula
    return None if before.is_flattered else before.judged
