import csv
import re
import threading

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMenu, QPushButton, QTableView

from bann_desktop.ui.predict_page import scorer

FORMULA = 'Price = 100\n + 50 if Area > 90\n + 20 if Town is one of ("Ash")'
NEW_ROWS = "Ref,town,AREA\nr1,Ash,100\nr2,Elm,40\nr3,Oak,ask\nr4,ash,500\n"


def flats(rows, shift=0, scale=1):
    random = np.random.default_rng(rows)
    lines = ["Town,Area,Price"]
    for row in range(rows):
        town, area = ("Ash", "Oak")[row % 2], int(random.integers(30, 150))
        price = 100 + 50 * (area > 90) + 20 * (town == "Ash") + random.normal(shift, 5)
        lines.append(f"{town},{area * scale},{'' if row < 2 else round(price, 1)}")
    return "\n".join(lines)


@pytest.fixture
def page(user, tmp_path):
    (tmp_path / "flats.csv").write_text(flats(300))
    user.open(tmp_path / "flats.csv")
    user.give_formula(FORMULA)
    user.page("Predict")
    return user.workspace.predict_page


@pytest.fixture
def score(user, page, tmp_path):
    def choose_file(text):
        (tmp_path / "new.csv").write_text(text)
        choose(user, page, tmp_path / "new.csv")

    return choose_file


@pytest.fixture
def held_back(monkeypatch):
    """Scoring waits while this event is clear."""
    release, real = threading.Event(), scorer.score_request
    release.set()
    monkeypatch.setattr(scorer, "score_request", lambda *given, **named: release.wait(30) and real(*given, **named))
    yield release
    release.set()


def choose(user, page, path):
    if page.start.isVisible():
        user.click("Choose a file…")
    else:
        user.find(QPushButton, "Score other rows").findChild(QMenu).actions()[0].trigger()
    user.pick_file(path)


def notes(page):
    return " ".join(note.text for note in page.results.notes.notes)


def test_without_a_formula_the_page_says_what_to_do(user):
    user.click("House prices")
    user.page("Predict")
    assert not [one for one in user.workspace.predict_page.findChildren(QPushButton) if one.isVisible()]


def test_every_row_gets_a_prediction_a_range_reasons_and_warnings(user, page, score):
    assert "Area and Town" in page.start.advice.text()
    score(NEW_ROWS)
    rows = user.columns_of()
    assert rows["Ref"] == ["r1", "r2", "r3", "r4"]
    assert rows["Prediction"] == ["170", "100", "100", "170"]
    assert float(rows["Low (90% range)"][0]) < 170 < float(rows["High (90% range)"][0])
    assert rows["Reason 1"][0].startswith("Area is 100: +")
    assert rows["Warnings"] == ["", "new category: Town", "unreadable cell: Area", "out of range: Area"]
    assert rows["AREA"][2] == "ask"
    assert "90%" in page.results.remarks.text()
    QTest.mouseClick(user.find(QTableView, "Scored rows").viewport(), Qt.MouseButton.LeftButton, pos=QPoint(9, 9))
    assert "Town is Ash" in page.results.rows.detail.text()


def test_rows_can_be_filtered_and_ordered(user, score):
    score(NEW_ROWS)
    user.choose("Rows to show", "Rows with warnings (3)")
    user.choose("Order of the rows", "Highest prediction first")
    assert user.columns_of()["Ref"] == ["r4", "r2", "r3"]
    user.choose("Rows to show", "New category: Town (1)")
    assert user.columns_of()["Ref"] == ["r2"]
    score(NEW_ROWS)
    assert user.columns_of()["Ref"] == ["r1", "r2", "r3", "r4"]


def test_missing_columns_are_asked_about_and_never_guessed(user, page, score):
    score("Place,Areas,Other\nAsh,100,1\nOak,50,2\n")
    assert page.renames.heading.text() == "2 columns are missing"
    assert user.find(QComboBox, "New name of Area").currentText() == "Areas"
    user.choose("New name of Town", "Areas")
    assert not user.find(QPushButton, "Score the rows").isEnabled()
    assert not user.find(QPushButton, "Save predictions…").isEnabled()
    user.choose("New name of Town", "Place")
    user.click("Score the rows")
    assert user.columns_of()["Prediction"] == ["170", "100"]
    user.tab("Checks")
    user.click("Change that")
    assert page.renames.isVisible()


def test_drift_and_a_larger_error_are_shown_and_lead_to_the_rule(user, page, score):
    score("Next month\n\n" + flats(80, shift=30, scale=10))
    assert "now holds for all" in notes(page)
    assert "The typical miss has grown" in notes(page)
    assert "over 78 rows of this file" in page.results.figure.text()
    assert page.results.figure.text().endswith("held-out rows in training.")
    assert "See Checks for" in page.results.warning.text()
    assert page.results.tabs.tabText(3) == "Left out (2)"
    user.tab(page.results.tabs.tabText(2))
    assert user.columns_of("Rules then and now")["Now"] == ["100%", "50%"]
    view = user.find(QTableView, "Rules then and now")
    view.setCurrentIndex(view.model().index(1, 0))
    for click in (QTest.mouseClick, QTest.mouseDClick):
        click(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(view.currentIndex()).center())
    assert (user.document.selected_rule, user.workspace.model_page.isVisible()) == (1, True)


def test_the_open_table_fills_its_blank_targets_and_claims_no_fresh_test(user, page):
    user.click("Score the open table")
    user.choose("Rows to show", "Rows with a blank target (2)")
    assert user.columns_of()["Price"] == ["", ""]
    assert all(user.columns_of()["Prediction"])
    assert "this file" not in page.results.figure.text()
    user.choose("Rows to show", "All rows (300)")
    assert user.columns_of()["Used for"].count("Learnt from") == 298


def test_another_sheet_can_be_scored(user, page, tmp_path):
    book = openpyxl.Workbook()
    for sheet, area in ((book.active, 100), (book.create_sheet("June"), 40)):
        for line in (["Town", "Area"], ["Oak", area], ["Oak", area + 1]):
            sheet.append(line)
    book.save(tmp_path / "new.xlsx")
    choose(user, page, tmp_path / "new.xlsx")
    assert user.columns_of()["Prediction"] == ["150", "150"]
    user.click("Change the reading")
    user.choose("Sheet", "June")
    assert user.columns_of()["Prediction"] == ["100", "100"]


def test_a_file_that_is_read_without_doubt_keeps_its_reading_in_the_menu(user, page, tmp_path):
    (tmp_path / "new.csv").write_text("Town,Area\nOak,100\nAsh,50\n")
    choose(user, page, tmp_path / "new.csv")
    assert "Change the reading" not in [one.text() for one in page.findChildren(QPushButton) if one.isVisible()]
    user.menu("Change the reading")
    user.choose("Header row", "No header")
    assert page.renames.isVisible()


def test_pasting_and_dropping_score_rather_than_open(user, page, tmp_path):
    state = user.document.state
    QApplication.clipboard().setText("Town\tArea\nAsh\t50\n")
    user.workspace.page_list.setFocus()
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert user.columns_of()["Prediction"] == ["120"]
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(str(tmp_path / "new.csv"))])
    how = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    where = QPointF(page.mapTo(user.window, page.rect().center()))
    for event in (QDragEnterEvent(where, *how), QDropEvent(where, *how)):
        QApplication.sendEvent(user.window.windowHandle(), event)
    user.settle()
    assert len(user.columns_of()["Prediction"]) == 4
    assert user.document.state is state
    assert not user.dialog


def test_a_bad_file_is_refused_in_place_and_loses_nothing(user, page, score):
    score(NEW_ROWS)
    score("")
    assert "new.csv" in page.problem.text
    assert len(user.columns_of()["Prediction"]) == 4


def test_a_file_that_is_refused_at_first_can_be_read_another_way(user, page, score):
    score("Town,Area\n")
    user.choose("Header row", "No header")
    user.click("Try again")
    assert page.renames.heading.text() == "2 columns are missing"


def test_saving_writes_the_listed_rows_and_never_over_a_source(user, page, score, tmp_path):
    score(NEW_ROWS)
    user.choose("Rows to show", "Rows with warnings (3)")
    user.choose("Order of the rows", "Highest prediction first")
    for name in ("out.csv", "out.xlsx"):
        user.click("Save predictions…")
        user.pick_file(tmp_path / name)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as saved:
        lines = [(row["Ref"], row["prediction"]) for row in csv.DictReader(saved)]
    assert lines == [("r4", "170"), ("r2", "100"), ("r3", "100")]
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[4:]
    assert [(*line[:2], *line[-2:]) for line in cells] == [
        ("r4", 170, "ash", 500),
        ("r2", 100, "Elm", 40),
        ("r3", 100, "Oak", "ask"),
    ]
    for source in (tmp_path / "new.csv", tmp_path / "flats.csv"):
        before = source.read_bytes()
        page.scorer.save(page.scorer.result, page.results.rows.listed, source)
        user.settle()
        assert source.name in page.problem.text
        assert source.read_bytes() == before


def test_the_rows_follow_edits_and_undo(user, score):
    score(NEW_ROWS)
    user.page("Data")
    user.give_formula("Price = 1\n + 2 if Area > 90")
    user.page("Predict")
    assert user.columns_of()["Prediction"] == ["3", "1", "1", "3"]
    user.menu("Undo")
    assert user.columns_of()["Prediction"][0] == "170"
    user.give_formula("Price = 7")
    user.settle()
    assert user.columns_of()["Prediction"] == ["7"] * 4


def test_cancelled_scoring_shows_no_old_figures(user, page, score, held_back):
    score(NEW_ROWS)
    held_back.clear()
    user.give_formula("Price = 1\n + 2 if Area > 90", wait=False)
    user.click("Cancel", wait=False)
    held_back.set()
    user.settle()
    assert not page.results.isVisible()
    assert not user.find(QPushButton, "Save predictions…").isEnabled()
    user.click("Score them again")
    assert user.columns_of()["Prediction"][0] == "3"


def test_nothing_is_left_of_the_last_analysis(user, page, score, held_back):
    analysis = user.document.analysis
    score(NEW_ROWS)
    held_back.clear()
    user.give_formula("Price = 1", wait=False)
    user.give_formula("Price = 2", wait=False)
    user.document.open(analysis)
    held_back.set()
    user.settle()
    user.page("Predict")
    assert page.start.isVisible()
    assert not page.reading.isVisible()


LISTINGS = "Flat ID,Town,Area,Asking,Floor\nF1,Ash,100,170,2\nF2,Oak,40,150,1\nF3,Oak,120,120,5\n"


def test_an_asking_price_is_set_against_the_predictions_under_its_own_name(user, score, tmp_path):
    score(LISTINGS)
    choice = user.find(QComboBox, "Column to compare")
    assert [choice.itemText(place) for place in range(choice.count())] == ["Compare with…", "Compare with Asking"]
    user.choose("Column to compare", "Compare with Asking")
    assert (user.columns_of()["Flat ID"], user.columns_of()["Difference"]) == (["F2", "F1", "F3"], ["+50", "0", "−30"])
    user.menu("Excel workbook")
    user.pick_file(tmp_path / "flats.xlsx")
    book = openpyxl.load_workbook(tmp_path / "flats.xlsx")
    assert "Against its prediction, Asking runs from −20% to +50%." in book["Result"]["A3"].value
    assert "Price" not in next(book["Predictions"].values)
    user.choose("Column to compare", "Compare with nothing")
    assert "Difference" not in user.columns_of()


def test_a_report_names_the_scored_rows_only_on_request(user, score, tmp_path):
    def report(*ticks):
        path = user.save_report(tmp_path / f"{len(ticks)}.html", *ticks)
        return re.findall(">(F[0-9])<", path.read_text(encoding="utf-8"))

    score(LISTINGS)
    user.choose("How to select rows", "The top N")
    user.enter("Number of rows to select", "2")
    assert report() == []
    assert report("List the scored rows, by name") == ["F1", "F3"]
