"""A part of the window that shows the document."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bann_desktop.ui.document import Document


class Panel(QWidget):
    """Calls `refresh` when the document or its selection changes; a hidden panel waits until it is shown."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._stale = True
        document.changed.connect(self.invalidate)
        document.selection_changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Only called with an analysis open. It may have no target or formula, and its review may be on its way."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not (self.isVisible() and self.document.is_open)
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.invalidate()
