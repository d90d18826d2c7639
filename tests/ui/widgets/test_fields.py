import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from bann_desktop.ui.widgets.controls import Field
from tests.ui.shop import THRESHOLD


@pytest.fixture
def amount(shops):
    shops.document.select_rule(THRESHOLD)
    shops.enter("Amount", "75")
    return shops.find(Field, "Amount")


def test_undo_and_redo_in_a_field_reach_the_edit_once_it_is_entered(shops, amount):
    QTest.keySequence(amount, QKeySequence.StandardKey.Undo)
    assert shops.document.rule.amount == 50
    QTest.keySequence(amount, QKeySequence.StandardKey.Redo)
    assert shops.document.rule.amount == 75


def test_undo_in_a_field_takes_back_typing_that_is_not_entered(shops, amount):
    entered = amount.text()
    QTest.keyClicks(amount, "9")
    QTest.keySequence(amount, QKeySequence.StandardKey.Undo)
    assert (amount.text(), shops.document.rule.amount) == (entered, 75)


def test_a_menus_shortcut_wins_over_the_fields_own_use_of_that_key(shops, amount):
    QTest.keySequence(amount, QKeySequence("Ctrl+U"))
    assert shops.dialog is not None
