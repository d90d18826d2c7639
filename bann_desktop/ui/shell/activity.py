"""The status bar's sign of work in progress, with a way to cancel it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QToolButton, QWidget

from bann_desktop.ui.jobs import Job, Jobs
from bann_desktop.ui.shell.filing import SAVING
from bann_desktop.ui.widgets.layouts import row
from bann_desktop.ui.widgets.text import label, shortened

_POLL_MS = 150  # Work that ends sooner is never shown, so nothing flickers.


class Activity(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._label = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedSize(160, 12)
        self._cancel = QToolButton()
        self._cancel.setText("Cancel")
        self._cancel.setFixedHeight(self.fontMetrics().height() + 2)
        self._cancel.clicked.connect(self._cancel_all)
        row(self._label, self._bar, self._cancel, on=self)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._show_progress)
        jobs.changed.connect(self._jobs_changed)
        self.hide()

    def _labelled(self) -> dict[str, Job]:
        return {lane: job for lane, job in self._jobs.current().items() if job.label}

    def _jobs_changed(self) -> None:
        if not self._labelled():
            self._timer.stop()
            self.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _show_progress(self) -> None:
        if not (jobs := self._labelled()):
            return
        lane, job = jobs.popitem()  # The newest.
        self._label.setText(shortened(job.label, 60) + "…")
        self._bar.setMaximum(0 if job.fraction is None else 100)  # A bar with no maximum shows only that it is busy.
        self._bar.setValue(round(100 * (job.fraction or 0)))
        self._cancel.setVisible(lane != SAVING)
        self.show()

    def _cancel_all(self) -> None:
        for lane in self._labelled().keys() - {SAVING}:
            self._jobs.cancel(lane)
