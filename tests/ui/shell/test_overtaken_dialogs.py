"""A dialog is never answered for a state that has gone."""

import threading

import pytest

from bann_desktop.support.errors import UserError
from bann_desktop.ui.shell.app import log_path


def change_the_target_beneath(user, entry):
    """Open a menu entry's dialog, and make a slow change beneath it, which takes the formula with it."""
    finish = threading.Event()

    def work(setup, _):
        finish.wait(30)
        return setup.with_target("Area")

    user.settle, settle = lambda: None, user.settle
    user.menu(entry)
    user.document.change_setup(work, "Chose to predict Area", "Checking the columns")
    assert user.dialog is not None
    finish.set()
    settle()
    assert user.document.formula is None


@pytest.mark.parametrize("entry", ["SQL query", "Model file", "Report…", "Keep this formula"])
def test_a_dialog_closes_when_slow_work_changes_what_it_asks_about(shops, entry):
    change_the_target_beneath(shops, entry)
    assert shops.dialog is None
    assert "the analysis changed" in shops.window.statusBar().currentMessage()


def test_an_export_waits_for_slow_work_and_is_refused_if_that_leaves_no_formula(shops):
    shops.document.change_setup(lambda setup, _: setup.with_target("Area"), "Chose Area", "Checking the columns")
    shops.menu("Report…")
    assert (shops.dialog, shops.window.notice.text) == (None, "There is no formula to export now.")


def test_a_dialog_that_asks_nothing_stays(shops):
    change_the_target_beneath(shops, "About")
    assert shops.dialog is not None


def test_bad_input_that_nothing_caught_is_shown_in_place_and_not_as_a_fault(user):
    user.window.show_error(UserError, UserError("There is no formula yet."), None)
    assert (user.window.notice.text, user.dialog) == ("There is no formula yet.", None)
    assert not log_path().exists()
