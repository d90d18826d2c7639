"""Remake the pictures in the README and the guide from the real window: `python docs/screenshots.py`."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QLocale

from bann_desktop.bundled import EXAMPLES
from bann_desktop.model.scoring.decisions import Top
from bann_desktop.ui import preferences
from bann_desktop.ui.self_test import Driver
from bann_desktop.ui.shell.app import MainWindow, application
from bann_desktop.ui.theme import Theme

PICTURES = Path(__file__).parent / "pictures"
HOUSES, _, CHURN, HOME_SALES = EXAMPLES


def tour(user: Driver) -> None:
    def snap(name: str) -> None:
        user.settle()
        user.window.grab().save(str(PICTURES / f"{name}.png"))

    user.click(HOUSES.title)
    user.click("Train")
    user.document.select_rule(0)
    snap("model")

    user.document.select_row(0)
    user.ask("Why this row?")
    snap("explain")

    user.menu(CHURN.title)
    user.click("Don't save")
    user.click("Train")
    user.ask("Why do two differ?")
    user.choose("What to compare", "Senior")
    user.choose("Within each", "Contract")
    snap("gap")

    user.page("Predict")
    user.click("Score those not yet “yes”")
    user.document.set_decision(Top(200), "Selected the top 200")
    snap("predict")

    user.menu(HOME_SALES.title)
    user.click("Don't save")
    user.click("Train")
    user.page("Predict")
    snap("forecast")


def main() -> None:
    QLocale.setDefault(QLocale("en_US"))
    with tempfile.TemporaryDirectory() as folder:
        preferences.keep_in(Path(folder))
        preferences.set_theme(Theme.LIGHT)
        application(headless=True)
        window = MainWindow()
        window.resize(1366, 768)
        tour(Driver(window))
        window.close_without_asking()


if __name__ == "__main__":
    main()
