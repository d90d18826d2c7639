from PySide6.QtCore import Qt

from bann_desktop.ui.widgets.text import label


def test_a_label_with_no_room_ends_in_an_ellipsis_and_keeps_its_text(qtbot):
    text = "on 258 rows held out at random (guessing: 44%)."
    short, shrinking = label(), label(text, shrinks=True)
    short.setText(short.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 120))
    for one in (short, shrinking):
        qtbot.addWidget(one)
        one.setFixedSize(120, 30)
    assert short.text().endswith("…")
    assert (shrinking.text(), shrinking.grab().toImage()) == (text, short.grab().toImage())
