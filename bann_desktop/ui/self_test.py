"""`bann self-test`: the real window, driven through the main job and each kind of formula, in a folder of its own.

Each step's docstring is its title. `Driver` works the window with mouse and keys, as a user would, and also serves
the tests and the screenshots.
"""

import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6 import QtWidgets
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from bann_desktop.bundled import EXAMPLES, Example
from bann_desktop.project.storage.archive import open_model
from bann_desktop.training.options import ScaleChoice
from bann_desktop.ui import preferences
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.explain_page.page import QUESTIONS
from bann_desktop.ui.shell.app import MainWindow, application
from bann_desktop.ui.theme import Icon, icon

_W = TypeVar("_W", bound=QtWidgets.QWidget)
_PATIENCE = 120  # Seconds.
_LEFT = Qt.MouseButton.LeftButton

# Each export's menu entry or button, its file, and something that such a file has in it.
_EXPORTS = (
    ("Save as PDF…", "report.pdf", b"%PDF"),
    ("Save for Word…", "report.docx", b"word/document.xml"),
    ("Save as web page…", "report.html", b"data:image/png"),
    ("Excel workbook", "workbook.xlsx", b"xl/worksheets"),
    ("SQL query", "query.sql", b"SELECT"),
    ("Rules as CSV", "rules.csv", b"found_again"),
    ("Model file", "model.json", b"formula"),
    ("Formula as text", "formula.txt", b"Price = "),
)

_, _CONCRETE, _CHURN, _SERIES = EXAMPLES
_MOST_RULES = 3

# As the menu beside Train names them.
STYLES = ("Plain rules", "Binary network (BANN)", "The paper's method")
SCALES = {
    "Amounts that add": (ScaleChoice.ADD, _CONCRETE),
    "Percentages that multiply": (ScaleChoice.PERCENT, _CONCRETE),
    "Points that give a chance": (ScaleChoice.ODDS, _CHURN),
}


class DriverError(Exception):
    """The window did not offer what the script expected."""


def expect(holds: object, what: str) -> None:
    if not holds:
        raise DriverError(f"Expected {what}.")


class Driver:
    def __init__(self, window: MainWindow) -> None:
        QtWidgets.QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self.window = window
        self.workspace = window.workspace
        self.document = self.workspace.document
        window.show()
        self.settle()

    def wait_until(self, happened: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        QtWidgets.QApplication.processEvents()
        while not happened():
            if time.monotonic() > deadline:
                raise DriverError("The window took too long.")
            time.sleep(0.002)  # Unlike QTest.qWait, this lets the jobs have the interpreter.
            QtWidgets.QApplication.processEvents()

    def settle(self) -> None:
        """Wait for all background work, and for what it leads to."""
        for _ in range(2):
            self.wait_until(lambda: self.document.jobs.is_idle)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        # With no window manager, nothing else hands the keyboard back.
        if QtWidgets.QApplication.activeWindow() is None:
            (self.dialog or self.window).activateWindow()
            QtWidgets.QApplication.processEvents()

    @property
    def dialog(self) -> QtWidgets.QDialog | None:
        dialogs = [one for one in self.window.findChildren(QtWidgets.QDialog) if one.isVisible() and one.isModal()]
        return dialogs[-1] if dialogs else None

    def find(self, kind: type[_W], name: str = "", index: int = 0) -> _W:
        """A visible widget, by its accessible name or its text. While a dialog is up, only within that."""
        top = self.dialog or self.window
        found = [
            widget
            for widget in ([top] if isinstance(top, kind) else []) + list(top.findChildren(kind))
            if widget.isVisible() and name in ("", widget.accessibleName(), _caption(widget))
        ]
        if index >= len(found):
            raise DriverError(f'No {kind.__name__} "{name}" is showing.')
        return found[index]

    def click(self, name: str, *, wait: bool = True) -> None:
        pressed = self.find(QtWidgets.QAbstractButton, name)
        if not pressed.isEnabled():
            raise DriverError(f'"{name}" is disabled.')
        QTest.mouseClick(pressed, _LEFT, pos=QPoint(8, pressed.height() // 2))  # A check box is only live at its left.
        if wait:
            self.settle()

    def menu(self, text: str) -> None:
        """Trigger the first menu action whose text starts so."""
        actions: list[QAction] = [one for menu in self._menus() for one in menu.actions()]
        chosen = next((one for one in actions if one.text().replace("&", "").startswith(text) and not one.menu()), None)
        if chosen is None or not chosen.isEnabled():
            raise DriverError(f'No menu offers "{text}".')
        chosen.trigger()
        self.settle()

    def _menus(self) -> list[QtWidgets.QMenu]:
        """Those of the menu bar, and then those that drop down from the buttons that are showing."""
        buttons = filter(QtWidgets.QPushButton.isVisible, self.window.findChildren(QtWidgets.QPushButton))
        dropping = [button.menu() for button in buttons if button.menu()]
        return [*self.window.menuBar().findChildren(QtWidgets.QMenu), *dropping]

    def choose(self, name: str, option: str, index: int = 0) -> None:
        box = self.find(QtWidgets.QComboBox, name, index)
        if (position := box.findText(option)) < 0 or not box.isEnabled():
            raise DriverError(f'"{name}" does not offer "{option}".')
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(position, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def enter(self, name: str, text: str, index: int = 0) -> None:
        """Replace a field's text, and press Enter."""
        field = self.find(QtWidgets.QLineEdit, name, index)
        field.setFocus()
        field.selectAll()
        field.insert(text)  # QTest can only type ASCII.
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def set_number(self, name: str, number: int) -> None:
        box = self.find(QtWidgets.QSpinBox, name)
        box.selectAll()
        QTest.keyClicks(box, str(number))
        self.settle()

    def pick_file(self, path: Path) -> None:
        """Answer the file dialog that is up."""
        dialog = self.find(QtWidgets.QFileDialog)
        self.find(QtWidgets.QLineEdit).setText(str(path.absolute()))
        dialog.accept()
        self.settle()

    def open(self, path: Path) -> None:
        self.menu("Open…")
        self.pick_file(path)

    def page(self, title: str) -> None:
        self._pick(self.workspace.page_list, title)

    def ask(self, question: str) -> None:
        """One of those on the Explain page."""
        self.page("Explain")
        self._pick(self.workspace.explain_page.questions, question)

    def _pick(self, options: QtWidgets.QListWidget, text: str) -> None:
        item = options.findItems(text, Qt.MatchFlag.MatchExactly)[0]
        QTest.mouseClick(options.viewport(), _LEFT, pos=options.visualItemRect(item).center())
        self.settle()

    def tab(self, title: str) -> None:
        for bar in filter(QtWidgets.QTabBar.isVisible, self.window.findChildren(QtWidgets.QTabBar)):
            for index in range(bar.count()):
                if bar.tabText(index) == title:
                    QTest.mouseClick(bar, _LEFT, pos=bar.tabRect(index).center())
                    self.settle()
                    return
        raise DriverError(f'No tab "{title}" is showing.')

    def train(self, target: str) -> None:
        self.choose("Column to predict", target)
        self.click("Train")


def _caption(widget: QtWidgets.QWidget) -> str:
    return widget.text().replace("&", "") if isinstance(widget, QtWidgets.QAbstractButton) else ""


def _open_example(user: Driver, example: Example) -> None:
    user.menu(example.title)
    if user.dialog:
        user.click("Don't save")


def _ask_for_few_rules(user: Driver) -> None:
    user.menu("Options…")
    user.set_number("Most rules", _MOST_RULES)
    user.click("OK")


def _train(user: Driver, _folder: Path) -> None:
    """Open a table and train"""
    user.open(EXAMPLES[0].path)
    user.train(EXAMPLES[0].target)
    review = user.document.review
    expect(review and (review.scorecard.own.errors.r2 or 0) > 0.5, "the formula to beat guessing the average")


def _edit(user: Driver, _folder: Path) -> None:
    """Edit, undo and refit"""
    user.choose("Size", "4 rules")  # A short formula keeps the later steps quick.
    document, trained = user.document, user.document.formula
    document.select_rule(0)
    user.settle()
    user.enter("Amount", "12")
    expect(document.rule and document.rule.scale.reading(document.rule.amount) == 12, "the typed amount")
    user.menu("Undo")
    expect(document.formula == trained, "undo to bring the trained formula back")
    user.click("Delete")
    user.click("Refit amounts")
    expect(document.state.is_edited, "an edited formula")


def _explain(user: Driver, folder: Path) -> None:
    """Explain, and save every chart"""
    drawn: set[Chart] = set()
    for question in QUESTIONS:
        user.ask(question)
        for chart in set(filter(Chart.isVisible, user.window.findChildren(Chart))) - drawn:
            drawn.add(chart)
            expect(chart.sentence.text(), f'a reading of "{chart.title.text()}"')
            for suffix in (".png", ".svg"):
                chart.save(folder / f"chart{suffix}")
    expect(drawn, "some charts")


def _save_and_reopen(user: Driver, folder: Path) -> None:
    """Save and reopen"""
    before, path = user.document.analysis, folder / "project.bann"
    user.menu("Save")
    user.pick_file(path)
    user.open(path)
    after = user.document.analysis
    expect(after is not before and after.state.formula == before.state.formula, "the same formula")
    expect(len(after.entries) == len(before.entries), "the whole history")


def _export(user: Driver, folder: Path) -> None:
    """Make every export"""
    for entry, name, mark in _EXPORTS:
        if name.startswith("report"):
            user.menu("Report…")
            user.click(entry)
        else:
            user.menu(entry)
        if name.endswith((".sql", ".xlsx")):
            user.click("Choose a file…")
        user.pick_file(folder / name)
        expect(mark in (folder / name).read_bytes(), f"a whole {name}")
    table, formula = user.document.setup.table, user.document.state.require_formula()
    for name in ("model.json", "formula.txt"):
        model, _ = open_model(folder / name)
        expect(np.array_equal(model.formula.predict(table), formula.predict(table)), f"{name} to predict the same")


def _score(user: Driver, folder: Path) -> None:
    """Score a workbook and save the rows"""
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(folder / "workbook.xlsx")
    user.click("Save predictions…")
    user.pick_file(folder / "scored.csv")
    lines = (folder / "scored.csv").read_bytes().splitlines()
    expect(len(lines) == user.document.setup.table.rows + 1, "every row to come back")


def _several_answers(user: Driver, _folder: Path) -> None:
    """Predict several answers"""
    _open_example(user, _CHURN)
    user.choose("Column to predict", "Contract")
    _ask_for_few_rules(user)
    user.click("Train")
    chances = user.document.state.require_formula().outputs(user.document.setup.table)
    expect(len(chances) > 2 and np.allclose(chances.sum(axis=0), 1), "chances that add up to 1")


def _forecast(user: Driver, folder: Path) -> None:
    """Forecast a series"""
    _open_example(user, _SERIES)
    user.click("Train")
    user.page("Predict")
    user.click("Save forecast…")
    user.pick_file(folder / "forecast.xlsx")
    expect(b"xl/charts" in (folder / "forecast.xlsx").read_bytes(), "a workbook with a chart")


def _help(user: Driver, _folder: Path) -> None:
    """Show the help and the icons"""
    expect(not any(icon(kind).pixmap(16).isNull() for kind in Icon), "every icon to be drawn")
    user.menu("Glossary")
    user.menu("About")
    user.click("Close")


STEPS = (_train, _edit, _explain, _save_and_reopen, _export, _score, _help, _several_answers, _forecast)


def try_kind(user: Driver, folder: Path, style: str, scale: str) -> None:
    choice, example = SCALES[scale]
    _open_example(user, example)
    _ask_for_few_rules(user)
    user.menu(style)
    user.menu(scale)
    user.click("Train")
    formula, table = user.document.state.require_formula(), user.document.setup.table
    expect(formula.scale.name == choice and 0 < len(formula.rules) <= _MOST_RULES, "a short formula on that scale")

    user.ask("What matters?")
    expect(user.find(Chart).sentence.text(), "a reading of what matters")

    path = folder / f"{style}, {scale}.json"
    user.menu("Model file")
    user.pick_file(path)
    model, _ = open_model(path)
    expect(np.array_equal(model.formula.predict(table), formula.predict(table)), "the model file to predict the same")


def run() -> int:
    steps: dict[str, Callable[[Driver, Path], None]] = {str(step.__doc__): step for step in STEPS}
    for scale, style in product(SCALES, STYLES):
        steps[f"{style}: {scale.lower()}"] = partial(try_kind, style=style, scale=scale)
    faults: list[BaseException] = []
    usual_hook, sys.excepthook = sys.excepthook, lambda _kind, error, _trace: faults.append(error)
    with tempfile.TemporaryDirectory(prefix="bann-self-test-", ignore_cleanup_errors=True) as folder:
        preferences.keep_in(Path(folder))
        application(headless=True)
        window = MainWindow()
        user = Driver(window)
        user.document.refused.connect(lambda message: faults.append(DriverError(message)))
        try:
            for title, step in steps.items():
                step(user, Path(folder))
                if faults:
                    break
                print(f"ok  {title}", flush=True)
        except Exception as error:
            faults.append(error)
        window.close_without_asking()
        preferences.keep_in(None)
    sys.excepthook = usual_hook
    for fault in faults:
        traceback.print_exception(fault)
    print("The self-test failed." if faults else "The self-test passed.")
    return 1 if faults else 0
