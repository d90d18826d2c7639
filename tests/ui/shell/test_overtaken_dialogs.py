"""A dialog is never answered for a state that has gone."""

import threading

import pytest

from bann_desktop.support.errors import UserError
from bann_desktop.ui.shell.crash_guard import CrashGuard, log_path


def change_the_target_beneath(user, entry):
    """Open a menu entry's dialog while a slow change, which takes the formula with it, is under way."""
    finish = threading.Event()

    def work(setup, _):
        finish.wait(30)
        return setup.with_target("Area")

    user.document.change_setup(work, "Chose to predict Area", "Checking the columns")
    user.settle, settle = lambda: None, user.settle
    user.menu(entry)
    assert user.dialog is not None
    finish.set()
    settle()
    assert user.document.formula is None


@pytest.mark.parametrize("entry", ["SQL query", "Report as PDF", "Report with preview", "Keep this formula"])
def test_a_dialog_closes_when_slow_work_changes_what_it_asks_about(shops, entry):
    change_the_target_beneath(shops, entry)
    assert shops.dialog is None
    assert "the analysis changed" in shops.window.statusBar().currentMessage()


def test_a_dialog_that_asks_nothing_stays(shops):
    change_the_target_beneath(shops, "About")
    assert shops.dialog is not None


def test_bad_input_that_nothing_caught_is_shown_in_place_and_not_as_a_fault(user):
    CrashGuard(user.window)(UserError, UserError("There is no formula yet."), None)
    assert (user.window.notice.text, user.dialog) == ("There is no formula yet.", None)
    assert not log_path().exists()
