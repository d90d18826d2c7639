"""The Data page's entries in the menus."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bann_desktop.data.sources import TABLE_SUFFIXES
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.calculation_dialog import CalculationDialog
from bann_desktop.ui.data_page.filter_dialog import FilterDialog
from bann_desktop.ui.data_page.source_watch import SourceWatch
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.dialogs import ask_to_open, present


class DataCommands(QObject):
    used = Signal()  # A command was chosen, so the Data page should come into view.

    def __init__(self, document: Document, page: QWidget) -> None:
        super().__init__(page)
        self._document, self._page = document, page
        self.watch = SourceWatch(document, self)
        self.reload = action(
            self, "Re&load the data", self._reload, "Ctrl+Shift+R", "Read the file as it is now, and keep the analysis."
        )
        swap = action(self, "Swap in &new data…", self._swap, tip="Run this analysis on another file like this one.")
        self.calculate = action(
            self,
            "Calculate a c&olumn…",
            self._calculate,
            tip="Add a column such as a ratio, or the days between dates.",
        )
        self.leave_out = action(
            self, "&Leave out rows…", self._leave_out, tip="Stop learning from rows that meet a test."
        )
        self.file, self.edit = [self.reload, swap], [self.calculate, self.leave_out]  # For the menus of those names.
        document.changed.connect(self._enable)
        self.watch.changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for command in (*self.file, *self.edit):
            has_its_file = command is not self.reload or self.watch.path is not None
            command.setEnabled(self._document.is_open and has_its_file)

    def _reload(self) -> None:
        if (path := self.watch.path) is not None:
            self.used.emit()
            changes.take_new_data(self._document, path, f"Reloaded {path.name}")

    def _swap(self) -> None:
        self.used.emit()
        ask_to_open(
            self._page,
            "Swap in new data",
            {"Tables": TABLE_SUFFIXES},
            lambda path: changes.take_new_data(self._document, path, f"Swapped in {path.name}"),
        )

    def _calculate(self) -> None:
        self.used.emit()
        present(CalculationDialog(self._page, self._document))

    def _leave_out(self) -> None:
        self.used.emit()
        present(FilterDialog(self._page, self._document))
