"""The Model page's layout. Wiring only."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from bann_desktop.ui.document import Document
from bann_desktop.ui.model_page.commands import Commands
from bann_desktop.ui.model_page.curve_panel import CurvePanel
from bann_desktop.ui.model_page.editor.rule_editor import RuleEditor
from bann_desktop.ui.model_page.editor.rule_picture import RulePicture
from bann_desktop.ui.model_page.formula_panel import FormulaPanel
from bann_desktop.ui.model_page.history import History
from bann_desktop.ui.model_page.verdict import Verdict
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.layouts import column, scrolling, splitter

_LOWER_LINES = 16  # Room for the fields of a two-column rule. Any more height goes to the list of rules.


class ModelPage(QWidget):
    def __init__(self, document: Document, training: Training) -> None:
        super().__init__()
        self._training = training
        self.commands = Commands(document, training, self)
        self.curve = CurvePanel(document, training, self.commands)
        self.picture = RulePicture(document)
        self.formula = FormulaPanel(document, training, self.commands)
        self.verdict = Verdict(document)
        self.editor = RuleEditor(document, self.commands)
        self.history = History(document)
        self.details = QTabWidget()
        self.details.setAccessibleName("Editor and history")
        self.details.addTab(scrolling(self.editor), "Edit")
        self.details.addTab(self.history, "History")
        self._lower = QWidget()
        column(self.verdict, (self.details, 1), on=self._lower, spacing=2)
        self._lower.setMinimumHeight(_LOWER_LINES * self.fontMetrics().height())
        left = splitter("model charts", Qt.Orientation.Vertical, (self.curve, 4), (self.picture, 5))
        right = splitter("model formula", Qt.Orientation.Vertical, (self.formula, 1), (self._lower, 0))
        column(splitter("model", Qt.Orientation.Horizontal, (left, 2), (right, 3)), on=self)

        self.commands.text_asked.connect(self.formula.show_text)
        self.formula.editor_asked.connect(self._open_editor)
        training.progressed.connect(self._follow_training)

    def _open_editor(self) -> None:
        self.details.setCurrentIndex(0)
        self.editor.take_focus()

    def _follow_training(self) -> None:
        for part in (self.picture, self._lower):
            part.setEnabled(self._training.run is None)
