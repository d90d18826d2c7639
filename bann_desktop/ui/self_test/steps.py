"""`bann self-test`: the real window, driven through the main job in a folder of its own."""

import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bann_desktop.bundled import EXAMPLES
from bann_desktop.project.storage.models import open_model
from bann_desktop.ui import preferences
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.self_test.driver import Driver, DriverError
from bann_desktop.ui.shell.app import application
from bann_desktop.ui.shell.window import MainWindow

# Each export's menu entry, its file, and something that such a file has in it.
_EXPORTS = (
    ("Report as PDF", "report.pdf", b"%PDF"),
    ("Report as a web page", "report.html", b"data:image/png"),
    ("Excel workbook", "workbook.xlsx", b"xl/worksheets"),
    ("SQL query", "query.sql", b"SELECT"),
    ("Rules as CSV", "rules.csv", b"found_again"),
    ("Model file", "model.json", b"formula"),
    ("Formula as text", "formula.txt", b"Price = "),
)


def run() -> int:
    faults: list[BaseException] = []
    usual_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _trace: faults.append(error)
    with tempfile.TemporaryDirectory(prefix="bann-self-test-", ignore_cleanup_errors=True) as folder:
        preferences.keep_in(Path(folder))
        application(headless=True)
        window = MainWindow()
        user = Driver(window)
        user.document.refused.connect(lambda message: faults.append(DriverError(message)))
        try:
            for step in _STEPS:
                step(user, Path(folder))
                if faults:
                    break
                print(f"ok  {step.__doc__}")
        except Exception as error:
            faults.append(error)
        window.close_without_asking()
        preferences.keep_in(None)
    sys.excepthook = usual_hook
    for fault in faults:
        traceback.print_exception(fault)
    print("The self-test failed." if faults else "The self-test passed.")
    return 1 if faults else 0


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise DriverError(f"Expected {what}.")


def _train(user: Driver, _folder: Path) -> None:
    """Open a table and train"""
    user.open(EXAMPLES[0].path)
    user.train(EXAMPLES[0].target)
    review = user.document.review
    _expect(review and review.test and (review.test.r2 or 0) > 0.5, "the formula to beat guessing the average")


def _edit(user: Driver, _folder: Path) -> None:
    """Edit, undo and refit"""
    user.choose("Size", "4 rules")  # A short formula keeps the later steps quick.
    document, trained = user.document, user.document.formula
    document.select_rule(0)
    user.settle()
    user.enter("Amount", "12")
    _expect(document.rule and document.rule.scale.reading(document.rule.amount) == 12, "the typed amount")
    user.menu("Undo")
    _expect(document.formula == trained, "undo to bring the trained formula back")
    user.click("Delete")
    user.click("Refit amounts")
    _expect(document.state.is_edited, "an edited formula")


def _explain(user: Driver, folder: Path) -> None:
    """Explain, and save every chart"""
    user.page("Explain")
    drawn: set[Chart] = set()
    for _ in user.each_tab(user.workspace.explain_page):
        for chart in set(filter(Chart.isVisible, user.window.findChildren(Chart))) - drawn:
            drawn.add(chart)
            _expect(chart.sentence.text(), f'a reading of "{chart.title.text()}"')
            for suffix in (".png", ".svg"):
                chart.save(folder / f"chart{suffix}")
    _expect(drawn, "some charts")


def _save_and_reopen(user: Driver, folder: Path) -> None:
    """Save and reopen"""
    before, path = user.document.analysis, folder / "project.bann"
    user.menu("Save")
    user.pick_file(path)
    user.open(path)
    after = user.document.analysis
    _expect(after is not before and after.state.formula == before.state.formula, "the same formula")
    _expect(len(after.entries) == len(before.entries), "the whole history")


def _export(user: Driver, folder: Path) -> None:
    """Make every export"""
    for entry, name, mark in _EXPORTS:
        user.menu(entry)
        if name.endswith(".sql"):
            user.click("Choose a file…")
        if name.endswith(".xlsx"):
            user.click(f"All {user.document.style.exact(user.document.setup.table.rows)} rows")
        user.pick_file(folder / name)
        _expect(mark in (folder / name).read_bytes(), f"a whole {name}")
    table, formula = user.document.setup.table, user.document.state.require_formula()
    for name in ("model.json", "formula.txt"):
        model, _ = open_model(folder / name)
        _expect(np.array_equal(model.formula.predict(table), formula.predict(table)), f"{name} to predict the same")


def _score(user: Driver, folder: Path) -> None:
    """Score a workbook and save the rows"""
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(folder / "workbook.xlsx")
    user.click("Save predictions…")
    user.pick_file(folder / "scored.csv")
    lines = (folder / "scored.csv").read_bytes().splitlines()
    _expect(len(lines) == user.document.setup.table.rows + 1, "every row to come back")


def _help(user: Driver, _folder: Path) -> None:
    """Show the help"""
    user.menu("Glossary")
    user.menu("About")
    user.click("Close")


_STEPS: tuple[Callable[[Driver, Path], None], ...] = (_train, _edit, _explain, _save_and_reopen, _export, _score, _help)
