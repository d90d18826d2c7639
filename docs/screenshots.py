"""Remake the pictures in the README and the guide from the real window: `python docs/screenshots.py`."""

import tempfile
from pathlib import Path

from PySide6.QtCore import QLocale

from bann_desktop.bundled import EXAMPLES
from bann_desktop.model.conditions import WeightedSum
from bann_desktop.ui import preferences
from bann_desktop.ui.self_test.driver import Driver
from bann_desktop.ui.shell.app import application
from bann_desktop.ui.shell.window import MainWindow
from bann_desktop.ui.theme import Theme

PICTURES = Path(__file__).parent / "pictures"
HOUSES, CONCRETE = EXAMPLES


def tour(user: Driver, scratch: Path) -> None:
    def snap(name: str) -> None:
        user.settle()
        (user.dialog or user.window).grab().save(str(PICTURES / f"{name}.png"))

    user.click(CONCRETE.title)
    user.click("Train")
    user.choose("Size", "9 rules")
    rules = user.document.state.require_formula().rules
    user.document.select_rule(next(i for i, rule in enumerate(rules) if isinstance(rule.condition, WeightedSum)))
    user.click("Round…")
    user.choose("How much", "a little")
    user.click("Round")
    snap("model")
    user.click("Add rule…")
    snap("add-rule")
    user.click("Cancel")

    user.menu(HOUSES.title)
    user.click("Don't save")
    snap("data")
    user.click("Train")
    user.page("Explain")
    snap("explain-model")
    user.document.select_row(0)
    user.tab("One row")
    snap("explain-row")

    header, *rows = HOUSES.path.read_text(encoding="utf-8").splitlines()
    later = [header, *rows[::15]]
    later[2] = "Riverside," + later[2].partition(",")[2]  # A neighbourhood that training never saw.
    (scratch / "new-sales.csv").write_text("\n".join(later), encoding="utf-8")
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(scratch / "new-sales.csv")
    snap("predict")


def main() -> None:
    QLocale.setDefault(QLocale("en_US"))
    with tempfile.TemporaryDirectory() as folder:
        preferences.keep_in(Path(folder))
        preferences.set_theme(Theme.LIGHT)
        application(headless=True)
        window = MainWindow()
        window.resize(1366, 768)
        tour(Driver(window), Path(folder))
        window.close_without_asking()


if __name__ == "__main__":
    main()
