import numpy as np
from PySide6.QtWidgets import QLabel

from bann_desktop.model.scoring.decisions import CutOff
from tests.ui.explained import explain, flats


def says(user, words):
    return any(words in label.text() for label in user.window.findChildren(QLabel) if label.isVisible())


def test_a_row_is_said_to_be_selected_until_it_is_changed(user):
    frame = flats(60).assign(Price=lambda frame: np.where(frame["Area"] > 120, "Yes", "No"))
    document = explain(user, frame, '(Price is "Yes") = -40 points + 80 if Area > 120').document
    document.set_decision(CutOff(0.5), "Set a cut-off")
    document.select_row(int(frame["Area"].argmax()))
    user.ask("Why this row?")
    assert says(user, "The cut-off selects it.")
    user.ask("What if?")
    user.enter("Value of Area", "60")
    assert says(user, "The cut-off does not select it.")
