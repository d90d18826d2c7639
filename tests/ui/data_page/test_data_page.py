import threading

import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QMenu, QTableView

from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.table import Kind
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.column_model import Fact
from bann_desktop.ui.widgets.dialogs import Severity
from tests.ui.data_page.sales import account, cells, click_cell, facts, notes, sales_text

CTRL = Qt.KeyboardModifier.ControlModifier


def test_the_guesses_and_every_row_are_accounted_for(user, page):
    for guess in ("120 rows, 8 columns", "header on row 3", "semicolon", "decimal comma", "day first"):
        assert guess in page.reading.summary.text()
    counts = {name: int(count) for name, count, _ in account(page)}
    assert counts == {"Learnt from": 117, "Blank target": 3, "Left out": 2}
    user.tab("Left out (2)")
    assert cells(user.find(QTableView, "Left out"))[0] == ["1", "1", "title", "Sales so far"]


def test_each_column_has_its_kind_role_blanks_and_values(user, page):
    assert [facts(user, Fact.KIND)[name] for name in ("Shop", "Day", "Area")] == ["Category", "Date", "Number"]
    assert [facts(user, Fact.ROLE)[name] for name in ("ID", "Area", "Price")] == ["Ignored", "Input", "To predict"]
    assert [facts(user, Fact.BLANKS)[name] for name in ("Shop", "Area", "Price")] == ["0", "1", "3"]
    values = facts(user, Fact.VALUES)
    assert (values["Day"], values["Sold"]) == ("2024-01-01 to 2024-02-29", "Yes (67%), No (33%)")
    assert values["Fee"].startswith('Set aside: it gives "Price" away')


def test_a_column_set_aside_can_be_used_anyway(user, page):
    user.click("Use it anyway")
    assert "ID" in user.document.setup.inputs
    assert '"ID" is used as you asked' in notes(page)
    user.click("Set it aside")
    assert "ID" not in user.document.setup.inputs


def test_many_columns_change_in_one_undoable_step(user, page):
    before = user.document.state
    click_cell(user, "Rooms")
    click_cell(user, "ID", modifier=CTRL)
    user.choose("Kind", "Category")
    assert [user.document.setup.table[name].kind for name in ("ID", "Rooms")] == [Kind.CATEGORY] * 2
    user.menu("Undo")
    assert user.document.state is before
    click_cell(user, "Price", modifier=CTRL)
    click_cell(user, "Shop", modifier=CTRL)
    user.choose("Role", "Ignored")
    assert user.document.setup.inputs == ("Day", "Area", "Sold")
    assert facts(user, Fact.ROLE)["Price"] == "To predict"
    user.menu("Undo")
    assert user.document.state is before


def test_a_cell_opens_a_menu_for_the_whole_selection_and_space_switches_it(user, page):
    click_cell(user, "Shop")
    click_cell(user, "Day", modifier=CTRL)
    click_cell(user, "Shop", Fact.ROLE)
    menu = user.find(QMenu)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[1]).center())
    user.settle()
    assert user.document.setup.inputs == ("Area", "Rooms", "Sold")
    QTest.keyClick(user.find(QTableView, "Columns"), Qt.Key.Key_Space)
    user.settle()
    assert user.document.setup.inputs == ("Shop", "Day", "Area", "Rooms", "Sold")


def test_a_column_becomes_the_target_by_its_role_and_a_bad_one_is_refused(user, page):
    click_cell(user, "Day")
    user.choose("Role", "To predict")
    assert "holds dates" in user.window.notice.text
    assert user.find(QComboBox, "Role").currentText() == "Input"
    click_cell(user, "Sold")
    user.choose("Role", "To predict")
    assert user.document.setup.target.positive == "Yes"
    user.choose("Answer that counts as yes", "No")
    assert user.document.setup.target.values.sum() == 40


def test_a_column_of_ones_and_zeros_can_be_turned_round(user, open_text):
    open_text("Age,Gave\n" + "".join(f"{20 + row},{int(row % 4 > 0)}\n" for row in range(40)))
    user.choose("Column to predict", "Gave")
    assert user.find(QComboBox, "Answer that counts as yes").currentText() == "1"
    for answer, yeses in (("0", 10), ("1", 30)):
        user.choose("Answer that counts as yes", answer)
        assert user.document.setup.target.values.sum() == yeses


def test_an_unreadable_cell_is_listed_and_leads_to_its_row(user, page):
    user.tab("Unreadable cells (1)")
    view = user.find(QTableView, "Unreadable cells")
    assert cells(view) == [["74", "71", "Area", "ask", "number"]]
    for click in (QTest.mouseClick, QTest.mouseDClick):
        click(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(9, 9))
    rows = user.find(QTableView, "Rows")
    assert rows.chosen_row == user.document.selected_row == 70
    assert "ask" in cells(rows)[70]


def test_the_rows_say_what_they_are_used_for(user, page):
    user.tab("Rows")
    user.choose("Rows to show", "Blank target (3)")
    assert [line[:2] for line in cells(user.find(QTableView, "Rows"))] == [
        ["Blank target", number] for number in ("4", "44", "84")
    ]


def test_a_column_of_the_rows_has_one_short_precision(user, open_text):
    open_text("Share,Price\n0.090909,12.5\n0.5,7\n1,3.25")
    user.tab("Rows")
    rows = user.find(QTableView, "Rows")
    assert cells(rows) == [["0.0909", "12.50"], ["0.5000", "7.00"], ["1.0000", "3.25"]]
    assert ">0.090909<" in rows.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_the_user_can_choose_other_folds_and_let_the_app_choose_again(user, page):
    chosen = user.document.setup.folds
    user.choose("How to test", "By time")
    assert user.document.setup.folds.time_column == "Day"
    user.choose("How to test", "By group")
    assert user.find(QComboBox, "Column to test by").currentText() == user.document.setup.folds.group_column == "Shop"
    assert any('each "Shop" held out together' in one.text() for one in page.rows.findChildren(QLabel))
    user.choose("How to test", "Let the app choose")
    assert user.document.setup.folds.deals_like(chosen)


def test_a_way_of_testing_chosen_before_the_target_outlasts_a_new_reading(user, open_text):
    open_text(sales_text())
    user.choose("How to test", "By time")
    click_cell(user, "Rooms")
    user.choose("Kind", "Category")
    assert user.document.setup.plan.by is FoldsBy.TIME


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Area", '"Area" is now a category column, so the formula can no longer be used'),
        ("Price", "cannot be predicted. The formula is among the kept ones"),
        ("Day", '"Day" can no longer set rows apart'),
    ],
)
def test_a_costly_change_says_so_and_undo_brings_all_back(user, page, name, said):
    user.choose("How to test", "By time")
    user.give_formula("Price = 100000\n + 50000 if Area > 90")
    before = user.document.state
    click_cell(user, name)
    user.choose("Kind", "Category")
    assert said in page.set_back.text
    user.click("Undo")
    assert user.document.state is before
    assert not page.set_back.isVisible()


def test_ignoring_a_column_keeps_the_formula_and_says_that_it_still_reads_it(user, page):
    user.give_formula("Price = 100000\n + 50000 if Area > 90")
    click_cell(user, "Area")
    user.choose("Role", "Ignored")
    assert 'The formula still reads "Area"' in notes(page)
    assert not page.set_back.text


@pytest.mark.parametrize(
    ("text", "setting", "option", "first_row"),
    [
        ("a,b\n03/04/2025,1\n05/06/2025,2", "Date order", "Month first", ["2025-03-04", "1"]),
        ("a,b\n03/04/2025,1\n05/06/2025,2", "Date order", "Day first", ["2025-04-03", "1"]),
        ("a;b\n1.234;x\n2.345;y", "Decimal mark", "Comma", ["1234", "x"]),
        ("a,b\nx,y\nz,w", "Header row", "No header", ["a", "b"]),
        ("a,b\nx,y\nz,w", "Header height", "2 rows", ["z", "w"]),
        ("a|b,c\nx|y,z\nu|v,w", "Separator", "Bar", ["x", "y,z"]),
        ("a,b\ncafé,1\nthé,2", "Encoding", "Cyrillic: cafй", ["cafй", "1"]),
    ],
)
def test_each_guess_can_be_changed_and_given_back(user, open_text, text, setting, option, first_row):
    open_text(text, encoding="cp1252")
    user.tab("Rows")
    guessed = cells(user.find(QTableView, "Rows"))
    user.click("Change the reading")
    user.choose(setting, option)
    assert cells(user.find(QTableView, "Rows"))[0] == first_row
    user.choose(setting, "Let the app guess")
    assert cells(user.find(QTableView, "Rows")) == guessed


def test_another_sheet_can_be_read(user, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 20), (book.create_sheet("R&D"), 4)):
        for line in [[f"{sheet.title} x", "y"], *([row * row, row % 3] for row in range(rows))]:
            sheet.append(line)
    book.save(tmp_path / "book.xlsx")
    user.open(tmp_path / "book.xlsx")
    user.click("Change the reading")
    user.choose("Sheet", "R&D")
    assert list(facts(user, Fact.KIND)) == ["R&D x", "y"]


def test_a_cancelled_reading_puts_its_control_back(user, page, monkeypatch):
    release, read = threading.Event(), changes.read_again
    monkeypatch.setattr(changes, "read_again", lambda *given, **named: release.wait(30) and read(*given, **named))
    before = user.document.state
    user.click("Change the reading")
    decimal = user.find(QComboBox, "Decimal mark")
    QTest.keyClick(decimal, Qt.Key.Key_Down)
    assert decimal.currentText() == "Point"
    user.document.jobs.cancel("change")
    release.set()
    user.settle()
    assert (user.document.state, decimal.currentText()) == (before, "Comma (guessed)")


@pytest.mark.parametrize(
    "text",
    [
        "x\n1",
        "blank,same,y\n" + "\n".join(f",7,{row}" for row in range(9)),
        "huge,tiny\n1e300,1e-300\n-1e300,2e-300\n3,0",
        f"<b>a&b</b>,{'long' * 200}\n<i>x</i>,{'word' * 500}\ny,z",
        "\n".join(",".join(f"c{at}" if not row else "5" for at in range(300)) for row in range(3)),
    ],
    ids=["one cell", "blank and constant", "extreme", "markup and long", "wide"],
)
def test_odd_tables_paint_within_the_window(user, open_text, text):
    page, size = open_text(text), user.window.size()
    for title in ("Columns", "Rows"):
        user.tab(title)
        assert not page.grab().isNull()
    assert user.window.size() == size
    assert all(one.textFormat() == Qt.TextFormat.PlainText for one in page.findChildren(QLabel) if one.text())


def test_what_may_be_misread_stands_out_from_what_was_left_out(open_text):
    page = open_text("Sales so far\n\nDay,Price\n03/04/2025,1\n05/01/2025,4\n02/07/2025,2")
    severities = {
        word: note.severity for note in page.notes.notes for word in ("ambiguous", "title") if word in note.text
    }
    assert severities == {"ambiguous": Severity.WARNING, "title": None}


def test_a_wide_tables_columns_can_be_searched(user, open_text):
    open_text(",".join(f"Q{at}" for at in range(21)) + "\n" + f"{'1,' * 20}2\n" * 5)
    QTest.keyClicks(user.find(QLineEdit, "Find a column"), "q2")
    assert list(facts(user, Fact.ROLE)) == ["Q2", "Q20"]
