"""The formula's errors on each set of rows, beside those of the two yardsticks."""

from collections.abc import Sequence
from dataclasses import dataclass

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.project.explanation import RowSet
from bann_desktop.project.state import State


@dataclass(frozen=True)
class Scores:
    row_set: RowSet
    formula: Errors
    average: Errors
    straight_line: Errors

    def reading(self, style: NumberStyle) -> str:
        ours = self.formula.typical_miss

        def beside(rival: Errors, name: str) -> str:
            if style.rounded(ours) == style.rounded(rival.typical_miss):
                return f"the same as {name}"
            share = (
                f"{style.percent(abs(ours / rival.typical_miss - 1))} " if ours < 10 * rival.typical_miss else "far "
            )
            return f"{share}{'smaller' if ours < rival.typical_miss else 'larger'} than {name}"

        average = beside(self.average, "by guessing the average")
        line = beside(self.straight_line, "by a straight line")
        return f"On {self.row_set} rows the typical miss is ±{style.rounded(ours)}: {average}, and {line}."


def scorecard(state: State, row_sets: Sequence[RowSet]) -> dict[RowSet, Scores]:
    """Each of `row_sets` must have rows."""
    setup, found = state.setup, {}
    predictions = state.judged.predict(setup.table)
    for row_set in row_sets:
        rows = row_set.rows(setup.split)
        errors, rivals = setup.errors(predictions, rows), setup.yardsticks(rows)
        assert errors is not None
        assert rivals is not None
        found[row_set] = Scores(row_set, errors, rivals.average, rivals.straight_line)
    return found
