"""Four measures for each set of rows: the formula's, and the two yardsticks'."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.project.explanation import RowSet
from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.headline import line_name
from bann_desktop.project.verdicts.scores import Scores, scorecard
from bann_desktop.ui.exhibits import report_action
from bann_desktop.ui.explain_page.accuracy.judged_rows import Sets
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.copying import actions_button, copy_cells
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.text import label, tooltip

_Measures = Mapping[str, tuple[str, Callable[[Errors, NumberStyle], str]]]  # Each has a meaning and a way to write it.

NUMBER_MEASURES: _Measures = {
    "Typical miss": (
        "the average size of a miss",
        lambda errors, style: f"±{style.for_target.rounded(errors.typical_miss)}",
    ),
    "RMSE": ("the root of the MSE", lambda errors, style: style.for_target.rounded(errors.rmse)),
    "MSE": ("the average squared miss, which large misses sway", lambda errors, style: style.rounded(errors.mse)),
    "R²": (
        "the share of the variation accounted for (1 is perfect)",
        lambda errors, style: style.fixed(errors.r2, 3),
    ),
}
YES_NO_MEASURES: _Measures = {
    "Top tenth": (
        "its share of the yeses",
        lambda errors, style: "–" if errors.top_tenth is None else style.percent(errors.top_tenth),
    ),
    "AUC": ("how often a yes is ranked above a no", lambda errors, style: style.fixed(errors.auc, 3)),
    "Log loss": ("how far off the chances are (0 is perfect)", lambda errors, style: style.fixed(errors.log_loss, 3)),
    "MSE": ("the average squared miss, or Brier score", lambda errors, style: style.fixed(errors.mse, 3)),
}
_HEADER_LINES = 2


def scores_to_show(state: State, sets: Sets) -> dict[RowSet, Scores]:
    return scorecard(state, [one for one in sets.offered if one is sets.chosen or one in ScoreTable.SETS])


class ScoreTable(QFrame):
    SETS = (RowSet.FIT, RowSet.VALIDATION, RowSet.TEST)

    def __init__(self, measures: _Measures) -> None:
        super().__init__()
        self._measures = measures
        self.sentence = label(wrap=True)
        self.cells: dict[tuple[RowSet, str], list[QLabel]] = {}  # By set and measure, a cell for each rival.
        self._rivals = label("This formula", "strong"), label("Guessing the average"), label()
        self._headings: dict[RowSet, list[QLabel]] = {}
        self._shown_sets: list[RowSet] = []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(1)
        for line, rival in enumerate(self._rivals):
            self._grid.addWidget(rival, _HEADER_LINES + line, 0)
        for position, row_set in enumerate(self.SETS):
            self._add_set(row_set, 1 + position * len(measures))
        self._meanings = label(" ".join(f"{name}: {one[0]}." for name, one in measures.items()), "muted", wrap=True)
        self.addActions([action(self, "Copy as cells", self._copy), report_action(self, self._exhibit)])
        self.setProperty("role", "card")
        heading = row((self.sentence, 1), actions_button(self, "the scores"))
        column(heading, self._grid, self._meanings, on=self, margin=8, spacing=4)

    def show_scores(self, scores: Mapping[RowSet, Scores], chosen: RowSet, style: NumberStyle) -> None:
        """A set that is not among `scores` is hidden."""
        self.sentence.setText(scores[chosen].reading(style))
        self._rivals[-1].setText(line_name(scores[chosen].formula.measure).removeprefix("a ").capitalize())
        self._shown_sets = [row_set for row_set in self.SETS if row_set in scores]
        for position, ((row_set, measure), cells) in enumerate(self.cells.items(), 1):
            found = scores.get(row_set)
            self._grid.setColumnStretch(position, int(found is not None))
            for widget in (*cells, *self._headings[row_set]):
                widget.setVisible(found is not None)
            if found:
                self._headings[row_set][0].setText(style.count(found.formula.rows, f"{row_set} row"))
                for cell, errors in zip(cells, (found.formula, found.average, found.straight_line), strict=True):
                    cell.setText(self._measures[measure][1](errors, style))

    def _table(self) -> Cells:
        lines = tuple(
            (
                self._headings[row_set][0].text(),
                rival.text(),
                *(self.cells[row_set, name][line].text() for name in self._measures),
            )
            for row_set in self._shown_sets
            for line, rival in enumerate(self._rivals)
        )
        return Cells(("Rows", "Predicted by", *self._measures), lines, tuple(range(2, 2 + len(self._measures))))

    def _copy(self) -> None:
        table = self._table()
        copy_cells([table.headings, *table.rows])

    def _exhibit(self) -> Exhibit:
        return Exhibit(
            "The formula beside two yardsticks", (self._table(),), self.sentence.text(), self._meanings.text()
        )

    def _add_set(self, row_set: RowSet, first: int) -> None:
        self._headings[row_set] = [self._cell("info", 0, first, len(self._measures))]
        for position, (measure, (meaning, _)) in enumerate(self._measures.items(), first):
            heading = self._cell("muted", 1, position)
            heading.setText(measure)
            heading.setToolTip(tooltip(f"{measure}: {meaning}."))
            self._headings[row_set].append(heading)
            lines = range(len(self._rivals))
            self.cells[row_set, measure] = [
                self._cell("" if i else "strong", _HEADER_LINES + i, position) for i in lines
            ]

    def _cell(self, role: str, line: int, position: int, span: int = 1) -> QLabel:
        cell = label(role=role)
        cell.setAlignment(Qt.AlignmentFlag.AlignRight if line else Qt.AlignmentFlag.AlignCenter)
        cell.setMinimumWidth(1)  # Or a huge MSE would widen the window.
        cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._grid.addWidget(cell, line, position, 1, span)
        return cell
