"""Users' text stays text: Qt would take `a<b` for HTML in a label or a tooltip, and drop the `&` of `R&D` in a menu."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QStylePainter, QWidget


class _Elided(QLabel):
    """One line, which ends in an ellipsis where it has no room."""

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        fitted = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        if fitted == self.text():
            super().paintEvent(event)
            return
        painter, ink = QStylePainter(self), self.foregroundRole()
        painter.drawItemText(room, self.alignment(), self.palette(), self.isEnabled(), fitted, ink)
        painter.end()


def label(text: str = "", role: str = "", *, wrap: bool = False, shrinks: bool = False) -> QLabel:
    """A plain-text label. The theme styles each role, such as title, heading, strong, muted, caution and error."""
    widget = _Elided(text) if shrinks else QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if wrap or shrinks:
        widget.setMinimumWidth(1)  # Or one very long name or number would widen the window.
    return widget


def say(widget: QLabel, text: str) -> None:
    """The label takes no room while it has nothing to say."""
    widget.setText(text)
    widget.setVisible(bool(text))


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Text with its ampersands kept, for a menu, a button, a check box or a tab."""
    return text.replace("&", "&&")


def option_text(value: object) -> str:
    """Short enough for a pick-list."""
    return shortened(str(value), 60)


def shortened(text: str, longest: int = 32) -> str:
    """On one line, and cut in the middle, since long names often differ only at their ends."""
    text = " ".join(text.split())
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"
