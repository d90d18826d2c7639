import threading

import pytest

from bann_desktop.ui import preferences
from bann_desktop.ui.shell.app import MainWindow, application
from tests.ui.gestures import User
from tests.ui.shop import FORMULA, type_formula, write_shops


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture(autouse=True)
def own_preferences(tmp_path, qapp):
    preferences.keep_in(tmp_path / "preferences")
    application()
    yield
    preferences.keep_in(None)


@pytest.fixture
def user(qtbot):
    """Works the real window, at the size of a small laptop. An error in a slot or a leaked thread fails the test."""
    window = MainWindow()
    window.resize(1366, 700)
    driver = User(window)
    yield driver
    window.close_without_asking()
    window.deleteLater()
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("bann-")]


@pytest.fixture
def shops(user, tmp_path):
    """The user, with the shops table open and its formula typed in."""
    user.open(write_shops(tmp_path / "shops.csv"))
    type_formula(user, FORMULA)
    user.tab("In words")
    return user
