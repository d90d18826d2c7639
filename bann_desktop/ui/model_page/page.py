from types import SimpleNamespace
from PySide6.QtGui import QAction
from bann_desktop.ui.panel import Panel


class ModelPage(Panel):
    def __init__(self, document, training):
        super().__init__(document)
        self.commands = SimpleNamespace(copy=QAction(), options=QAction(), groups=[])

    def refresh(self) -> None:
        pass
