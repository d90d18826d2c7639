"""Which rows the misses are taken over. Test rows come only on request, so that nobody tunes to them."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bann_desktop.project.explaining.explanation import Explanation, RowSet
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, check_box
from bann_desktop.ui.widgets.layouts import row
from bann_desktop.ui.widgets.text import tooltip


class Sets(NamedTuple):
    chosen: RowSet
    offered: tuple[RowSet, ...]


class JudgedRows(QWidget):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._wanted: RowSet | None = None
        self._rows = Choice[RowSet]("Rows to judge", self._choose)
        self._rows.setMinimumContentsLength(19)
        self._rows.setToolTip(
            tooltip("Validation rows were not fitted, so their misses are like those of new rows. Fit rows flatter.")
        )
        self._test = check_box(
            "Show test figures",
            "Look once, when you have finished editing. Figures that you tune to stop being a fair test.",
            lambda _: self.changed.emit(),
        )
        row(self._rows, self._test, on=self, spacing=10)
        document.opened.connect(self._forget)

    @property
    def shows_test(self) -> bool:
        return self._test.isEnabled() and self._test.isChecked()

    def show_chooser(self, shown: bool) -> None:
        self._rows.setVisible(shown)

    def offer(self, explanation: Explanation) -> Sets:
        """Offer the sets that this state has, and say which is chosen."""
        self._test.setEnabled(RowSet.TEST in explanation.row_sets(with_test=True))
        offered = explanation.row_sets(with_test=self._test.isChecked())
        chosen = self._wanted if self._wanted is not None and self._wanted in offered else offered[0]
        self._rows.set_options((f"{one.capitalize()} rows", one) for one in offered)
        self._rows.show_value(chosen)
        return Sets(chosen, tuple(offered))

    def _choose(self, row_set: RowSet) -> None:
        self._wanted = row_set
        self.changed.emit()

    def _forget(self) -> None:
        self._wanted = None
        self._test.setChecked(False)
