from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from bann_desktop.ui.document import Document


class Exporting(QObject):
    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(document)
        self.actions: list[QAction] = []
