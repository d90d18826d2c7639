"""Opening, saving, closing and recovering."""

import shutil
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QListWidget, QMenu, QPlainTextEdit, QPushButton

from bann_desktop.bundled import EXAMPLES
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.ui import preferences
from bann_desktop.ui.self_test import Driver
from bann_desktop.ui.shell.app import ErrorDialog, MainWindow, log_path
from tests.ui.gestures import User
from tests.ui.shop import FORMULA, write_shops


@pytest.fixture
def next_start():
    windows = []

    def start():
        windows.append(MainWindow())
        return Driver(windows[-1])

    yield start
    for window in windows:
        window.close_without_asking()
        window.deleteLater()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.file)
def test_an_example_opens_ready_to_train(user, example):
    user.click(example.title)
    assert user.document.setup.target.name == example.target
    assert {*user.document.setup.inputs} == {*user.document.setup.table.names} - {example.target, "Customer ID"}
    assert not user.window.isWindowModified()


def open_from_the_recent_menu(user, path):
    preferences.add_recent_file(path)
    next(menu for menu in user.window.findChildren(QMenu) if menu.title() == "Open &recent").aboutToShow.emit()
    user.menu(path.name)


def test_dropping_a_file_opens_it(user, tmp_path):
    user.drop(write_shops(tmp_path / "shops é.csv"))
    assert user.window.windowTitle().startswith("shops é.csv")


@pytest.mark.parametrize("route", [User.open, User.drop, open_from_the_recent_menu])
def test_a_refused_file_can_be_read_another_way_however_it_came(user, tmp_path, route):
    (tmp_path / "names.csv").write_text("Area,Price\n", encoding="utf-8")
    route(user, tmp_path / "names.csv")
    assert not user.find(QPushButton, "Try again").isEnabled()
    user.choose("Header row", "No header")
    user.click("Try again")
    assert user.document.setup.table.rows == 1


def test_pasting_cells(user):
    QApplication.clipboard().setText("Area\tPrice\n50\t1,200\n70\t1,900\n")
    user.click("Paste cells")
    assert list(user.document.setup.table["Price"].values) == [1200, 1900]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.csv", None, "no file"),
        ("empty.csv", b"", "empty"),
        ("binary.csv", bytes(range(256)) * 20, "binary.csv"),
        ("broken.bann", b"PK not really", "damaged"),
    ],
)
def test_a_bad_file_leaves_the_open_work_alone(shops, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    analysis = shops.document.analysis
    shops.workspace.filing.open_path(tmp_path / name)
    shops.settle()
    if shops.dialog:
        assert any(cause in label.text() for label in shops.dialog.findChildren(QLabel))
        shops.click("Cancel")
    else:
        assert cause in shops.window.notice.text
    assert shops.dialog is None
    assert shops.document.analysis is analysis


def test_a_bad_target_leaves_the_open_work_alone(shops):
    analysis = shops.document.analysis
    shops.choose("Column to predict", "Opened")
    assert '"Opened"' in shops.window.notice.text
    assert shops.document.analysis is analysis
    assert shops.workspace.headline.target.currentText() == "Sales"


def test_a_project_reopens_from_the_recent_list_with_its_table_gone(shops, tmp_path, next_start):
    assert shops.window.isWindowModified()
    shops.menu("Save")
    shops.pick_file(tmp_path / "Shops 3.1")
    assert not shops.window.isWindowModified()
    assert shops.window.close()
    (tmp_path / "shops.csv").unlink()

    user = next_start()
    recent = user.find(QListWidget, "Recent files")
    assert recent.item(0).text() == "Shops 3.1.bann"
    QTest.mouseClick(recent.viewport(), Qt.MouseButton.LeftButton, pos=recent.visualItemRect(recent.item(0)).center())
    user.settle()
    assert str(user.document.formula) == FORMULA
    assert user.workspace.model_page.isVisible()


def test_closing_asks_and_a_failed_save_keeps_the_window_open(shops, tmp_path):
    assert not shops.window.close()
    shops.click("Cancel")
    shops.document.path = tmp_path / "unplugged" / "shops.bann"
    shops.window.close()
    shops.click("Save")
    assert "could not be saved" in shops.window.notice.text
    assert shops.window.isVisible()

    (tmp_path / "unplugged").mkdir()
    shops.window.close()
    shops.click("Save")
    assert not shops.window.isVisible()
    assert shops.document.path.exists()


def test_an_export_outlasts_opening_another_table_and_closing_asks_about_it(shops):
    finish, written = threading.Event(), []
    shops.document.jobs.start("export", lambda _: finish.wait(30), written.append, label="Writing x", exports=True)
    shops.document.open(shops.document.analysis)
    assert not shops.window.close()
    assert "Writing x is not finished" in shops.dialog.text()
    finish.set()
    shops.click("Cancel")
    assert written == [True]


def test_unsaved_work_is_offered_after_a_crash_and_not_while_its_app_runs(shops, next_start):
    folder = preferences.app_folder() / "recovery"
    shops.wait_until(lambda: list(folder.glob("*.bann")))
    assert not next_start().workspace.recovery.offer.isVisible()

    shutil.copy(next(folder.glob("*.bann")), folder / "crashed.bann")  # As a killed app leaves it: with no live lock.
    shops.window.close_without_asking()
    user = next_start()
    user.click("Recover")
    assert str(user.document.formula) == FORMULA
    assert user.window.isWindowModified()
    user.window.close_without_asking()
    assert not list(folder.glob("*.bann"))


def test_discarding_a_copy_while_it_is_recovered_spares_the_next(shops, next_start):
    folder = preferences.app_folder() / "recovery"
    for name in ("first.bann", "second.bann"):
        save_project(shops.document.analysis, folder / name)
    user = next_start()
    user.click("Recover", wait=False)
    for thread in threading.enumerate():  # The copy is read, but the window has yet to hear of it.
        if thread.name == "bann-open":
            thread.join()
    user.click("Discard")
    assert user.document.is_open
    assert (folder / "second.bann").exists()


def test_a_project_opened_by_a_relative_path_is_known_when_opened_again(shops, tmp_path, monkeypatch):
    save_project(shops.document.analysis, tmp_path / "shops.bann")
    monkeypatch.chdir(tmp_path)
    shops.workspace.filing.open_path(Path("shops.bann"))
    shops.settle()
    shops.click("Don't save")
    shops.document.delete_rule(0)
    shops.open(tmp_path / "shops.bann")
    shops.click("Go back to the saved project")
    assert str(shops.document.formula) == FORMULA


def test_an_unexpected_error_is_logged_and_shown_once_and_the_work_survives(shops, qtbot):
    with qtbot.captureExceptions() as raised:
        shops.document.jobs.start("faulty", lambda _: 1 / 0, print)
        shops.settle()
    guard = shops.window.show_error
    for _ in range(2):
        guard(*raised[0])
    assert len(shops.window.findChildren(ErrorDialog)) == 1
    shops.click("Copy details")
    assert "ZeroDivisionError" in QApplication.clipboard().text() == shops.find(QPlainTextEdit).toPlainText()
    assert "ZeroDivisionError" in log_path().read_text(encoding="utf-8")
    shops.click("Carry on")
    assert str(shops.document.formula) == FORMULA
    assert list((preferences.app_folder() / "recovery").glob("*.bann"))


def test_the_window_remembers_its_size_folder_and_theme(shops, tmp_path, next_start):
    shops.menu("Dark theme")
    assert shops.workspace.model_page.curve.chart.view.backgroundBrush().color().lightness() < 128
    assert preferences.theme() == "Dark"
    shops.menu("System theme")
    shops.window.resize(1366, 650)
    shops.window.close_without_asking()
    assert next_start().window.height() == 650
    assert preferences.last_folder() == tmp_path


def test_saving_over_another_windows_save_asks_first(shops, tmp_path, next_start):
    path = tmp_path / "shared.bann"
    shops.menu("Save")
    shops.pick_file(path)
    other = next_start()
    other.open(path)
    other.document.delete_rule(0)
    other.menu("Save")
    other.menu("Save")
    assert other.dialog is None

    shops.document.delete_rule(1)
    shops.menu("Save")
    assert "changed since you opened it" in shops.dialog.text()
    assert open_project(path).state.formula == other.document.formula
    shops.click("Replace")
    assert open_project(path).state.formula == shops.document.formula


def test_a_spare_copy_that_a_kill_cut_short_is_removed_at_the_next_start(shops, next_start):
    folder = preferences.app_folder() / "recovery"
    (lock,) = folder.glob("*.lock")
    abandoned, in_progress = folder / ".0123abcd.99.saving", folder / f".{lock.stem}.99.saving"
    for path in (abandoned, in_progress):
        path.write_bytes(b"rows")
    next_start()
    assert list(folder.glob(".*.saving")) == [in_progress]
