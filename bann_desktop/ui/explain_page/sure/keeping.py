"""Keeping the present formula under a name."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from bann_desktop.model.names import unused_name
from bann_desktop.support.errors import UserError
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.dialogs import decision_buttons, present
from bann_desktop.ui.widgets.layouts import column
from bann_desktop.ui.widgets.notice import Notice
from bann_desktop.ui.widgets.text import label


def keep_action(document: Document, parent: QWidget) -> QAction:
    def follow() -> None:
        keep.setEnabled(document.formula is not None)

    tip = "Put it by under a name, to compare with others or to come back to."
    keep = action(parent, "&Keep this formula…", lambda: present(_KeepDialog(document, parent)), tip=tip)
    document.changed.connect(follow)
    follow()
    return keep


class _KeepDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keep this formula")
        self._document = document
        rules = document.style.count(len(document.state.require_formula().active_rules), "rule")
        self._name = QLineEdit(unused_name(rules, [kept.name for kept in document.analysis.kept]))
        self._name.setAccessibleName("Name")
        self._name.selectAll()
        self._problem = Notice()
        about = label("It is saved with the project. Compare it under Explain, How sure, Side by side.", "muted")
        buttons, _ = decision_buttons(self, "Keep")
        column(label("Name", "strong"), self._name, about, self._problem, buttons, on=self, margin=14, spacing=8)

    def accept(self) -> None:
        try:
            self._document.amend(lambda analysis: analysis.keeping(self._name.text()))
        except UserError as error:
            self._problem.say(str(error))
        else:
            super().accept()
