"""Typed text, undone steps and formulas that are left behind all survive, or are asked about."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox, QPlainTextEdit

from bann_desktop.project.storage.archive import open_project
from bann_desktop.ui.widgets.grid import Grid
from tests.ui.shop import FORMULA, THRESHOLD, type_formula

DRAFT = "Sales = 7\n  + 3 if Age > 10"


@pytest.fixture
def path(shops, tmp_path):
    """Of the shops' project, which is saved and open."""
    shops.menu("Save")
    shops.pick_file(tmp_path / "shops.bann")
    shops.window.activateWindow()
    shops.document.point_at_rule(THRESHOLD)
    shops.settle()
    return tmp_path / "shops.bann"


def type_draft(user, text=DRAFT):
    user.tab("As text")
    user.find(QPlainTextEdit, "The formula as text").setPlainText(text)
    user.page("Data")


def press_save(user):
    QTest.keyClick(QApplication.focusWidget() or user.window, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    user.settle()


def saved_rule(path):
    return open_project(path).state.formula.rules[THRESHOLD]


def question(user):
    return user.find(QMessageBox).text()


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("Amount", "25", "+ 25 if Area > 60"),
        ("Threshold", "70", "+ 50 if Area > 70"),
        ("Name of the rule", "Large", '+ 50 if Area > 60; name "Large"'),
    ],
)
def test_saving_enters_a_field(shops, path, name, text, line):
    shops.type_in(name, text)
    press_save(shops)
    assert str(saved_rule(path)).strip() == line
    assert not shops.window.isWindowModified()


def test_saving_enters_a_cell(shops, path):
    rules = shops.find(Grid, "Rules")
    rules.setFocus()
    QTest.keyClick(rules, Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), "25")
    press_save(shops)
    assert saved_rule(path).amount == 25


def test_saving_waits_for_a_change_that_is_under_way(shops, path):
    shops.document.change(lambda state, _: state.refitted(), "Refitted", "Refitting")
    press_save(shops)
    assert saved_rule(path).amount == shops.document.rule.amount != 50


@pytest.mark.parametrize("leave", [lambda user: user.tab("Card"), lambda user: user.menu("Data")], ids=["tab", "page"])
def test_hiding_a_field_enters_it(shops, path, leave):
    shops.type_in("Amount", "25")
    leave(shops)
    assert shops.document.formula.rules[THRESHOLD].amount == 25


def test_closing_enters_a_field_and_so_asks_about_saving(shops, path):
    shops.type_in("Amount", "25")
    assert not shops.window.close()
    shops.click("Save")
    assert (saved_rule(path).amount, shops.window.isVisible()) == (25, False)


def test_a_refused_value_is_asked_about(shops, path):
    shops.type_in("Amount", "lots")
    press_save(shops)
    assert '"lots" could not be entered in Amount' in question(shops)
    shops.click("Go on without it")
    assert (shops.dialog, shops.find(QLineEdit, "Amount").text()) == (None, "+50")


@pytest.mark.parametrize(
    "command", ["Save", "Save as", "Train", "More rules", "Formula as text", "House prices", "Quit"]
)
def test_a_draft_is_shown_and_asked_about(shops, path, command):
    type_draft(shops)
    shops.menu(command)
    assert "has not been applied" in question(shops)
    shops.click("Cancel")
    assert shops.find(QPlainTextEdit, "The formula as text").toPlainText() == DRAFT
    assert str(shops.document.formula) == FORMULA


@pytest.mark.parametrize(("answer", "saved"), [("Apply it", DRAFT), ("Throw it away", FORMULA)])
def test_either_answer_about_a_draft_leads_on_to_saving(shops, path, answer, saved):
    shops.document.set_note(0, "Saved again")
    type_draft(shops)
    press_save(shops)
    shops.click(answer)
    analysis = open_project(path)
    assert (str(analysis.state.formula), analysis.entries[0].note) == (saved, "Saved again")


@pytest.mark.parametrize("text", ["Sales = 7 +", "Sales = 7 + 1 if Sales > 3"])
def test_a_draft_that_is_refused_stops_the_closing(shops, path, text):
    type_draft(shops, text)
    shops.window.close()
    shops.click("Apply it")
    assert (shops.dialog, shops.find(QPlainTextEdit, "The formula as text").toPlainText()) == (None, text)


def test_an_edit_after_going_back_keeps_the_undone_steps(shops, path):
    for amount in range(51, 56):
        shops.enter("Amount", str(amount))
    for _ in range(5):
        shops.menu("Undo")
    shops.enter("Amount", "99")
    press_save(shops)
    shops.open(path)
    shops.document.point_at_rule(THRESHOLD)
    shops.tab("History")
    steps = shops.find(Grid, "History")
    assert [steps.text_at(row, 0).startswith("Undone") for row in range(1, 8)] == [False, *[True] * 5, False]
    amounts = []
    for command in ("Undo", "Redo"):
        shops.menu(command)
        amounts.append(shops.document.rule.amount)
    QTest.mouseClick(steps.viewport(), Qt.MouseButton.LeftButton, pos=steps.visualItemRect(steps.item(6, 0)).center())
    assert [*amounts, shops.document.rule.amount] == [50, 99, 55]


def read_without_a_header(user):
    user.page("Data")
    user.workspace.data_page.reading.set_open(True)
    user.choose("Header row", "No header")


@pytest.mark.parametrize(
    "leave_behind",
    [
        lambda user: user.choose("Column to predict", "Age"),
        lambda user: type_formula(user, "Age = 20"),
        read_without_a_header,
    ],
    ids=["another target", "a formula for another", "another reading"],
)
def test_a_formula_that_is_left_behind_is_kept_once(shops, leave_behind):
    for _ in range(2):
        leave_behind(shops)
        assert [(kept.name, str(kept.state.formula)) for kept in shops.document.analysis.kept] == [
            ("Sales, 6 rules", FORMULA)
        ]
        shops.menu("Undo")
