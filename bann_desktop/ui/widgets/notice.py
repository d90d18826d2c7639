"""Problems appear in place, and an empty page says what to do next."""

from enum import StrEnum

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QStyle, QWidget

from bann_desktop.ui.icons import Icon
from bann_desktop.ui.widgets.controls import icon_button
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.text import label, set_role


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    PROBLEM = "problem"


_ICONS = {
    Severity.INFO: QStyle.StandardPixmap.SP_MessageBoxInformation,
    Severity.WARNING: QStyle.StandardPixmap.SP_MessageBoxWarning,
    Severity.PROBLEM: QStyle.StandardPixmap.SP_MessageBoxCritical,
}
_LONGEST = 700


class Notice(QFrame):
    """A tinted strip with a message and any `controls` that answer it. Hidden while it has nothing to say."""

    def __init__(self, *controls: QWidget, closable: bool = False) -> None:
        super().__init__()
        self._mark = label()
        self._message = label(wrap=True)
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self._mark, (self._message, 1), *controls, on=self)
        layout.setContentsMargins(8, 4, 6, 4)
        if closable:
            layout.addWidget(icon_button(Icon.CLOSE, "Dismiss the message", "Dismiss the message.", self.clear))
        self.hide()

    @property
    def text(self) -> str:
        return self._message.text()

    def say(self, text: str, severity: Severity = Severity.PROBLEM) -> None:
        if text:
            self._mark.setPixmap(self.style().standardIcon(_ICONS[severity]).pixmap(self.fontMetrics().height()))
        self._message.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        set_role(self, severity.value)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.say("")


class Placeholder(QWidget):
    """What stands in for content that is not there yet."""

    def __init__(self, heading: str, advice: str, *controls: QWidget) -> None:
        super().__init__()
        self.heading, self.advice = label(heading, "heading", wrap=True), label(advice, "muted", wrap=True)
        for text in (self.heading, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column(STRETCH, self.heading, self.advice, row(STRETCH, *controls, STRETCH), STRETCH, on=self, margin=16)
