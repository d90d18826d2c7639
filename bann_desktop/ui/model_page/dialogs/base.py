"""What the dialogs that try an edit share."""

from PySide6.QtWidgets import QDialog, QWidget

from bann_desktop.project.editing.trials import Trial
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.dialogs import decision_buttons
from bann_desktop.ui.widgets.layouts import Item, column


class TrialDialog(QDialog):
    """Accepting makes the edit that is on offer. `lanes` are those of its jobs, which end with it."""

    def __init__(self, document: Document, parent: QWidget, title: str, verb: str, *lanes: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.document, self.state, self._lanes = document, document.state, lanes
        self._offered: tuple[Trial, str] | None = None
        self._buttons, self._accept = decision_buttons(self, verb)

    def lay_out(self, *items: Item, width: int) -> None:
        column(*items, self._buttons, on=self, margin=14, spacing=8)
        self.resize(width, 520)

    def offer(self, trial: Trial, description: str) -> None:
        self._offered = trial, description
        self._accept.setEnabled(trial.state is not self.state)

    def withdraw(self) -> None:
        self._offered = None
        self._accept.setEnabled(False)

    def done(self, result: int) -> None:
        for lane in self._lanes:
            self.document.jobs.cancel(lane)
        if result == QDialog.DialogCode.Accepted and self._offered and self.document.state is self.state:
            trial, description = self._offered
            self.document.commit(trial.state, description)
        super().done(result)
