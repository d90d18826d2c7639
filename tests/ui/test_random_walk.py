"""A seeded monkey at the window. Set BANN_WALK_STEPS for a longer walk, and BANN_WALK_SEED for another.

With `pytest -s`, it lists the controls that it used.
"""

import os
import random
import re
import threading
from collections import Counter
from dataclasses import replace

import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTabBar,
    QToolButton,
)

from bann_desktop.project.storage.archive import open_project
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.explain_page.page import QUESTIONS
from tests.ui.shop import FORMULA, write_shops

STEPS = int(os.environ.get("BANN_WALK_STEPS", "200"))
SEED = int(os.environ.get("BANN_WALK_SEED", "0"))
LEFT = Qt.MouseButton.LeftButton
TYPED = ["0", "1", "-3.5", "45", "1e9", "1e-9", "", "a<b & c", "2024-05-01", "9999-12-31", "North"]
TYPED += ["15%", "0.3", "1:30", "Area / Floor", "YEAR(Opened)", "Sales * 2", "Age < 10", "Area > 0", "20%", "2024-10"]
FORMULAS = [FORMULA, "Sales = 5", "Area = 1 + 2 if Age > 3", "Sales = 1 + 2 if Nothing > 3", "", "=1+1"]
FORMULAS += [
    "70 + 0.9 * Area + 2 per Age from 30 down if Floor between 1 and 3 + 4 per month of Opened from 2024-03-01 up",
    'Sales = 90 * 1.02 per 10 of Area from 30 to 90 * 0.9 if Region is "North" * 1.1 if Age + Staff >= 30',
    '(Region is "North") = -20 points + 5 per 10 of Ratio from 0 to 40 + 9 if Age < 20 where Ratio = Area / Floor',
    'Region = ("North" = 3, "South" = 0, "Other" = 20) points + (9, -2, 0) if Age < 20 + (1, 0, -1) per 10 of Area',
    '(Region is one of ("North", "East")) = 5 points + 9 if Age < 20',
    "Sales per Staff = 9 * 1.3 if Area >= 60",
    "Sales = 80 * 1.2 per doubling of Area from 20 to 80 * 1.1 if Staff > 15",
    'Sales = 9 + depending on Region ("North" = -20, "East" = 4) + depending on Region ("South" = 1) per Age from 9 up',
    "Sales = 90; blanks count as (Floor = 2) + 3 per Floor from 0 to 4 + 1 * Area never below 100 or above 180",
]
KEYS = [Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_Return, Qt.Key.Key_F2]
AWKWARD = 'a<b and c>d,Left,"Long\nname",Sales\n' + "".join(
    f"{row % 7},{'yes' if row % 3 else 'no'},{'' if row % 4 else 'x'},{row * 37 % 11}\n" for row in range(40)
)
ODD_FILES = {"awkward.csv": AWKWARD, "empty.csv": "", "names.csv": "Area,Sales\n", "tiny.csv": "Area,Sales\n1,2\n2,4\n"}
REMEDIES = ("Bring back", "Cap at", "Ignore it", "Leave them out", "Predict the rate", "Read as", "Use it anyway")
SHOPS = ["shops.csv", "shops.csv", "slip.csv", "tail.csv", "series.csv", "branches.csv", "book.xlsx"]


def write_other_shops(folder):
    """The same shops, in tables that each bring up other notices, remedies or folds."""
    shops = pd.read_csv(folder / "shops.csv")
    rows = len(shops)
    shops.assign(Sales=shops.Sales.mask(shops.index == 7, 9e6), Feet=shops.Area * 10).to_csv(
        folder / "slip.csv", index=False
    )
    tail = shops.assign(Sales=(shops.Sales * rows / (shops.index + 1)).round(), Exposure=shops.Staff % 4 + 1)
    tail.assign(Zone=shops.Age % 5).to_csv(folder / "tail.csv", index=False)
    series = shops.assign(Opened=pd.date_range("2022-03-07", periods=rows, freq="7D"), Sales=shops.Sales + shops.index)
    series.assign(Floor=shops.Floor.fillna(-999)).to_csv(folder / "series.csv", index=False)
    shops.assign(Customer=[f"C{row // 5}" for row in range(rows)]).to_csv(folder / "branches.csv", index=False)
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        shops.to_excel(book, sheet_name="Shops", index=False)
        shops.head(30).to_excel(book, sheet_name="Sample", index=False)


def name_of(control):
    if isinstance(control, QAction) or (isinstance(control, QAbstractButton) and control.text()):
        return re.sub(r"[\d&]", "", control.text())
    return control.accessibleName() or type(control).__name__


class Monkey:
    def __init__(self, user, folder):
        self.user, self.folder, self.random = user, folder, random.Random(SEED)
        for name, text in ODD_FILES.items():
            (folder / name).write_text(text, encoding="utf-8")
        write_shops(folder / "shops.csv", rows=150)
        write_other_shops(folder)
        self.used = Counter()

    def act(self):
        user = self.user
        if isinstance(user.dialog, QFileDialog):
            return self.answer_file_dialog(user.dialog)
        moves = [self.press_button] * 4 + [self.pick, self.type, self.click_list, self.click_list]
        moves += [self.double_click_list, self.type_formula, self.type_and_save]
        if user.dialog is None:
            moves += [self.use_menu] * 3 + [self.switch_page, self.switch_tab, self.switch_tab, self.point_at_chart]
            moves += [self.train, self.paste_formula, self.use_button_menu, self.use_list_menu, self.bring_a_file]
            moves += [self.take_remedy, self.ask, self.ask]
        move = self.random.choice(moves)
        move()
        if isinstance(popup := QApplication.activePopupWidget(), QMenu):  # A click on a column's role opens one.
            popup.close()
            self.trigger_any(popup.actions())
        return move.__name__

    def any(self, kind, fits=lambda _: True):
        top = self.user.dialog or self.user.window
        found = [
            widget for widget in top.findChildren(kind) if widget.isVisible() and widget.isEnabled() and fits(widget)
        ]
        return self.one_of(found) if found else None

    def one_of(self, controls):
        """Half of the time the least used, so that a control which is seldom shown is still tried."""
        controls = self.random.sample(controls, len(controls))
        chosen = controls[0] if self.random.random() < 0.5 else min(controls, key=lambda one: self.used[name_of(one)])
        self.used[name_of(chosen)] += 1
        return chosen

    def spot(self, widget):
        return QPoint(self.random.randrange(max(widget.width(), 1)), self.random.randrange(max(widget.height(), 1)))

    def any_file(self):
        saved = sorted(self.folder.glob("*.bann"))[:2]
        return self.folder / self.random.choice([*SHOPS, *ODD_FILES, *saved])

    def answer_file_dialog(self, dialog):
        if self.random.random() < 0.1:
            dialog.reject()
        elif dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            dialog.filterSelected.emit(self.random.choice(dialog.nameFilters()))
            self.user.pick_file(self.folder / f"{self.random.getrandbits(32)}.{dialog.defaultSuffix()}")
        else:
            self.user.pick_file(self.any_file())
        return "file"

    def bring_a_file(self):
        """Drop one, or copy cells for a later Paste."""
        page = self.user.workspace.predict_page
        if page.isVisible() or self.random.random() < 0.3:
            self.user.drop(self.any_file(), page if page.isVisible() else self.user.window)
        else:
            QApplication.clipboard().setText((self.folder / "shops.csv").read_text(encoding="utf-8").replace(",", "\t"))

    def press_button(self):
        # A button with a menu would wait inside the click for someone to close it.
        if button := self.any(
            QAbstractButton, lambda one: not (isinstance(one, QPushButton | QToolButton) and one.menu())
        ):
            QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def pick(self):
        if box := self.any(QComboBox, QComboBox.count):
            box.showPopup()
            box.view().setCurrentIndex(box.model().index(self.random.randrange(box.count()), 0))
            QTest.keyClick(box.view(), Qt.Key.Key_Return)
            box.hidePopup()

    def type(self):
        if field := self.any(QLineEdit):
            field.setText(self.random.choice(TYPED))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def type_and_save(self):
        """Without Enter, so that the command has to enter it, or ask."""
        if self.user.dialog is None and (field := self.any(QLineEdit)):
            field.setFocus()
            field.selectAll()
            QTest.keyClicks(field, self.random.choice(TYPED))
            self.trigger_any([one for one in self.menu_actions() if name_of(one) == "Save"])

    def type_formula(self):
        if editor := self.any(QPlainTextEdit, lambda one: not one.isReadOnly()):
            editor.setPlainText(self.random.choice(FORMULAS))

    def paste_formula(self):
        self.user.workspace.model_page.commands.as_text.trigger()
        self.type_formula()
        if apply := self.any(QPushButton, lambda one: one.text() == "Apply"):
            apply.click()

    def use_button_menu(self):
        if button := self.any(QAbstractButton, lambda one: isinstance(one, QPushButton | QToolButton) and one.menu()):
            button.menu().aboutToShow.emit()
            self.trigger_any(button.menu().actions())

    def take_remedy(self):
        """Most notices are about the target, so it is chosen first."""
        self.choose_sales()
        self.user.workspace.page_list.setCurrentRow(0)
        self.user.settle()
        if remedy := self.any(QPushButton, lambda one: one.text().startswith(REMEDIES)):
            remedy.click()

    def use_list_menu(self):
        if view := self.any(QAbstractItemView, QAbstractItemView.actions):
            self.trigger_any(view.actions())

    def trigger_any(self, actions):
        if offered := [one for one in actions if one.isEnabled() and one.isVisible() and one.text()]:
            self.one_of(offered).trigger()

    def click_list(self):
        if view := self.any(QAbstractItemView, lambda one: one.objectName() != "pages"):
            QTest.mouseClick(view.viewport(), LEFT, pos=self.spot(view.viewport()))
            if self.random.random() < 0.4 and not isinstance(view, QHeaderView):
                QTest.keyClick(view, self.random.choice(KEYS))

    def double_click_list(self):
        if view := self.any(QAbstractItemView, lambda one: one.objectName() != "pages"):
            spot = self.spot(view.viewport())
            QTest.mouseClick(view.viewport(), LEFT, pos=spot)
            if view.isVisible() and not QApplication.activePopupWidget():
                QTest.mouseDClick(view.viewport(), LEFT, pos=spot)
            if editor := view.viewport().findChild(QLineEdit):
                editor.setText(self.random.choice(TYPED))
                QTest.keyClick(editor, Qt.Key.Key_Return)

    def menu_actions(self):
        for menu in self.user.window.menuBar().findChildren(QMenu):
            menu.aboutToShow.emit()  # This lists the recent files.
        menus = self.user.window.menuBar().findChildren(QMenu)
        return [one for menu in menus for one in menu.actions() if not one.menu()]

    def use_menu(self):
        # Examples are slow to train, and themes slow to apply.
        skipped = ("Quit", "House", "Concrete", "churn", "theme")
        self.trigger_any([one for one in self.menu_actions() if not any(word in one.text() for word in skipped)])

    def switch_page(self):
        self.user.workspace.page_list.setCurrentRow(self.random.choice([0, 1, 1, 2, 2, 3]))

    def ask(self):
        if self.user.document.formula:
            self.user.ask(self.random.choice([*QUESTIONS]))

    def switch_tab(self):
        if bar := self.any(QTabBar):
            QTest.mouseClick(bar, LEFT, pos=bar.tabRect(self.random.randrange(bar.count())).center())

    def point_at_chart(self):
        if chart := self.any(Chart):
            (left, right), (low, high) = chart.plot.vb.viewRange()
            start, end = ((self.random.uniform(left, right), self.random.uniform(low, high)) for _ in range(2))
            assert isinstance(chart.details_at(*start), str)
            if self.random.random() < 0.7:
                self.user.click_chart(chart, *start)
            else:
                self.user.drag(chart, start, end)

    def choose_sales(self):
        document = self.user.document
        if document.setup.target is None and "Sales" in document.setup.table and not document.is_changing:
            self.user.choose("Column to predict", "Sales")

    def train(self):
        """Also finds a target, so that the walk spends most of its time with a formula."""
        document, training = self.user.document, self.user.workspace.training
        self.choose_sales()
        if document.formula is None or self.random.random() < 0.15:
            training.train.trigger()
            if self.random.random() < 0.3:
                training.stop.trigger()


def test_a_random_walk_raises_no_error_and_leaks_no_thread(shops, tmp_path, qtbot):
    monkey, document, moves = Monkey(shops, tmp_path), shops.document, Counter()
    threads = threading.active_count()
    for step in range(STEPS):
        with qtbot.captureExceptions() as errors:
            move = monkey.act()
            if monkey.random.random() < 0.7:
                shops.settle()
            else:  # The next move comes while work is still under way.
                QApplication.processEvents()
        if errors:
            raise AssertionError(f"Step {step}: {move}") from errors[0][1]
        moves[move] += 1
        if document.jobs.is_idle and document.formula is not None:
            uncached = replace(document.state)
            assert document.review.scorecard.own.errors == uncached.assessment.errors
    shops.settle()
    assert threading.active_count() <= threads
    assert len(moves) >= 9
    for saved in tmp_path.glob("*.bann"):
        open_project(saved)
    print("Controls used:", dict(monkey.used))
