"""Four measures of error for each set of rows: the formula's, and the two yardsticks'."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.project.explanation import RowSet
from bann_desktop.project.verdicts.scores import Scores
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.layouts import column
from bann_desktop.ui.widgets.text import label, tooltip

_MEASURES: dict[str, tuple[str, Callable[[Errors, NumberStyle], str]]] = {
    "Typical miss": ("the average size of a miss", lambda errors, style: f"±{style.rounded(errors.typical_miss)}"),
    "RMSE": ("the root of the MSE", lambda errors, style: style.rounded(errors.rmse)),
    "MSE": ("the average squared miss, which large misses sway", lambda errors, style: style.rounded(errors.mse)),
    "R²": (
        "the share of the variation accounted for (1 is perfect)",
        lambda errors, style: style.fixed(errors.r2, 3),
    ),
}
_RIVALS = ("This formula", "Guessing the average", "Straight line")
_HEADER_LINES = 2


class ScoreTable(QFrame):
    SETS = (RowSet.FIT, RowSet.VALIDATION, RowSet.TEST)

    def __init__(self) -> None:
        super().__init__()
        self._style = local_style()
        self.sentence = label(wrap=True)
        self.cells: dict[tuple[RowSet, str], list[QLabel]] = {}  # By set and measure, a cell for each rival.
        self._headings: dict[RowSet, list[QLabel]] = {}
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(1)
        for line, rival in enumerate(_RIVALS):
            self._grid.addWidget(label(rival, "" if line else "strong"), _HEADER_LINES + line, 0)
        for position, row_set in enumerate(self.SETS):
            self._add_set(row_set, 1 + position * len(_MEASURES))
        meanings = " ".join(f"{name}: {meaning}." for name, (meaning, _) in _MEASURES.items())
        self.setProperty("role", "card")
        column(self.sentence, self._grid, label(meanings, "muted", wrap=True), on=self, margin=8, spacing=4)

    def show_scores(self, scores: Mapping[RowSet, Scores], chosen: RowSet) -> None:
        """A set that is not among `scores` is hidden."""
        self.sentence.setText(scores[chosen].reading(self._style))
        for position, ((row_set, measure), cells) in enumerate(self.cells.items(), 1):
            found = scores.get(row_set)
            self._grid.setColumnStretch(position, int(found is not None))
            for widget in (*cells, *self._headings[row_set]):
                widget.setVisible(found is not None)
            if found:
                self._headings[row_set][0].setText(self._style.count(found.formula.rows, f"{row_set} row"))
                for cell, errors in zip(cells, (found.formula, found.average, found.straight_line), strict=True):
                    cell.setText(_MEASURES[measure][1](errors, self._style))

    def _add_set(self, row_set: RowSet, first: int) -> None:
        self._headings[row_set] = [self._cell("info", 0, first, len(_MEASURES))]
        for position, (measure, (meaning, _)) in enumerate(_MEASURES.items(), first):
            heading = self._cell("muted", 1, position)
            heading.setText(measure)
            heading.setToolTip(tooltip(f"{measure}: {meaning}."))
            self._headings[row_set].append(heading)
            lines = range(len(_RIVALS))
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
