"""Every step so far, with its effect and a note. Clicking one goes back to it."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QTableWidgetItem

from bann_desktop.model.language.changes import change_words
from bann_desktop.project.analysis import Analysis
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import column
from bann_desktop.ui.widgets.text import label

STEP, MISS, CHANGE, NOTE = range(4)


class History(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._shown: Analysis | None = None
        self.steps = Grid(
            "History", ["Step", "Typical miss", "Change", "Your note"], wide=[STEP], numeric=[MISS, CHANGE]
        )
        self.steps.cellClicked.connect(lambda row, column: document.go_to(row) if column != NOTE else None)
        self.steps.itemChanged.connect(self._noted)
        self.steps.keys = {
            Qt.Key.Key_Return: self._go_to_current,
            Qt.Key.Key_Enter: self._go_to_current,
            Qt.Key.Key_F2: lambda: self.steps.edit_in_current_row(NOTE),
        }
        hint = label(
            "Click a step to go back to it. Double-click its note to say why; notes go in the report.",
            "muted",
            wrap=True,
        )
        column(self.steps, hint, on=self, spacing=2)

    def refresh(self) -> None:
        analysis, style = self.document.analysis, self.document.style
        if analysis is self._shown:
            return
        self._shown = analysis
        with QSignalBlocker(self.steps):
            self.steps.setRowCount(len(analysis.entries))
        before = None
        for position, entry in enumerate(analysis.entries):
            color, effect = theme.colors().muted if position > analysis.position else "", entry.effect
            mark = "● " if position == analysis.position else "Undone: " if color else ""
            self.steps.put(position, STEP, mark + entry.description, color=color)
            self.steps.put(position, MISS, f"±{style.rounded(effect.typical_miss, 4)}" if effect else "", color=color)
            change = tip = ""
            if before and effect and effect.rows_affected is not None:
                change = change_words(before.typical_miss, effect.typical_miss, style)
                tip = f"{style.count(effect.rows_affected, 'row')} affected"
            self.steps.put(position, CHANGE, change, color=color, tip=tip)
            self.steps.put(position, NOTE, entry.note, color=color, editable=True)
            before = effect
        self.steps.fit_to_text(fixed={NOTE: self.width() // 4})
        self.steps.setCurrentCell(analysis.position, STEP)
        QTimer.singleShot(0, self, self._scroll_to_current)  # Once the rows have their heights.

    def _scroll_to_current(self) -> None:
        self.steps.scrollTo(self.steps.currentIndex())

    def _go_to_current(self) -> None:
        self.document.go_to(self.steps.currentRow())

    def _noted(self, item: QTableWidgetItem) -> None:
        self.document.set_note(item.row(), item.text().strip())
