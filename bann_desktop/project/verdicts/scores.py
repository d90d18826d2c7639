"""The formula's errors on each set of rows, beside those of the two yardsticks, and over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from bann_desktop.explain.figures.accuracy.over_time import OverTime, TimeQuestion, over_time
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.model.table import Kind
from bann_desktop.project.explanation import Explanation, RowSet
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.headline import Standing, figure_words, line_name, standing

_FAR_LARGER = 10  # Times. A percentage of more says nothing.


@dataclass(frozen=True)
class Scores:
    row_set: RowSet
    formula: Errors
    average: Errors
    straight_line: Errors

    def reading(self, style: NumberStyle) -> str:
        measure = self.formula.measure
        figure = figure_words(measure, self.formula.figure, style)
        average = self._beside(self.average, "guessing the average", style)
        line = self._beside(self.straight_line, line_name(measure), style)
        return f"On {self.row_set} rows the {measure} is {figure}: {average}, and {line}."

    def _beside(self, rival: Errors, name: str, style: NumberStyle) -> str:
        ours, verdict = self.formula.figure, standing(self.formula, rival)
        if verdict is Standing.LEVEL:
            return f"about the same as by {name}"
        size = style.percent(abs(ours / rival.figure - 1)) if ours < _FAR_LARGER * rival.figure else "far"
        return f"{size} {'smaller' if verdict is Standing.AHEAD else 'larger'} than by {name}"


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


def dated_columns(setup: Setup) -> list[str]:
    """Those that can put the fit rows in order of time, that of the split first."""
    dates = (column for column in setup.table if column.kind is Kind.DATE)
    names = [column.name for column in dates if not column.blank[setup.split.fit].all()]
    return sorted(names, key=lambda name: name != setup.time_column)


def timeline(state: State, question: TimeQuestion, style: NumberStyle, *, with_test: bool) -> OverTime:
    setup = state.setup
    row_set = RowSet.ALL if with_test else RowSet.FIT_AND_VALIDATION if len(setup.split.validation) else RowSet.FIT
    misses = Explanation(state).misses(row_set)
    is_held_out_by_it = setup.is_split_by_time and question.column == setup.time_column
    stretches = (RowSet.VALIDATION, RowSet.TEST) if is_held_out_by_it else ()
    return over_time(misses, question, {str(one): one.rows(setup.split) for one in stretches}, style)
