from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def test_a_stray_key_on_the_target_shows_the_list_and_keeps_the_formula(shops):
    analysis, target = shops.document.analysis, shops.workspace.headline.target
    QTest.keyClick(target, Qt.Key.Key_Up)
    assert target.view().isVisible()
    target.hidePopup()
    shops.settle()
    assert shops.document.analysis is analysis
