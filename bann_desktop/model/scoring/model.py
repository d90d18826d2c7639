"""A formula with what scoring needs to know of its training table, and none of that table's rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.scoring.decision import Decision
from bann_desktop.model.scoring.ranges import ErrorRange
from bann_desktop.model.scoring.seen import SeenColumn
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Ints


@dataclass(frozen=True)
class ScoringModel:
    formula: Formula
    columns: Mapping[str, SeenColumn] = field(default_factory=dict)  # Those that the active rules read.
    target: SeenColumn | None = None
    rows: int = 0  # How many the amounts were fitted on; 0 if that is not known.
    shares: tuple[float, ...] | None = None  # Of those rows, where each active rule holds.
    fitted: Errors | None = None  # On those rows.
    promised: Errors | None = None  # On held-out rows.
    error_range: ErrorRange | None = None
    decision: Decision | None = None

    @classmethod
    def bare(cls, formula: Formula) -> "ScoringModel":
        """All that a formula's text tells."""
        return cls(formula, {name: SeenColumn(ColumnFormat(kind)) for name, kind in formula.kinds().items()})

    @property
    def is_bare(self) -> bool:
        return self.shares is None

    @property
    def formats(self) -> dict[str, ColumnFormat]:
        """How the inputs were written. A bare model does not know a column that is only tested for blanks."""
        return {name: column.format for name, column in self.columns.items()}


def make_scoring_model(
    formula: Formula,
    table: Table,
    formats: Mapping[str, ColumnFormat],
    target: Target,
    *,
    background: Ints,
    held_out: Ints,
    judged: Formula | None = None,
    decision: Decision | None = None,
) -> ScoringModel:
    """`background` is the rows that the amounts were fitted on.

    After a refit on all rows, `judged` is the formula from before it, which had not seen `held_out`.
    """
    fitted_on = table.select(formula.columns).take(background)
    held = [rule.activity(fitted_on) for rule in formula.active_rules]
    judged = judged or formula
    held_out = held_out[~np.isnan(target.values[held_out])]
    actual, predicted = target.values[held_out], judged.predict(table.select(judged.columns).take(held_out))
    # A yes/no outcome is 0 or 1 whatever the estimated rate, so a range around the rate would say nothing.
    error_range = None if target.is_yes_no else ErrorRange.of(actual, predicted)
    return ScoringModel(
        formula,
        columns={name: SeenColumn.of(table[name], formats.get(name)) for name in formula.columns},
        target=SeenColumn.of(table[target.name], formats.get(target.name)) if target.name in table else None,
        rows=len(background),
        shares=tuple(float(np.count_nonzero(holds) / max(len(holds), 1)) for holds in held),
        fitted=measure(target.take(background), formula.total(held, len(background))),
        promised=measure(target.take(held_out), predicted),
        error_range=error_range and replace(error_range, never_negative=not np.any(target.values < 0)),
        decision=decision,
    )
