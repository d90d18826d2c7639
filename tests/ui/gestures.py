"""The driver, with the gestures that only tests make."""

import time

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QTabBar, QTableView

from bann_desktop.model.parsing import parse_formula
from bann_desktop.ui.explain_page.page import QUESTIONS
from bann_desktop.ui.model_page.formula_views import BAND
from bann_desktop.ui.self_test import Driver
from bann_desktop.ui.widgets.grid import Grid

_LEFT = Qt.MouseButton.LeftButton


class User(Driver):
    def each_tab(self, page):
        """Click through every question or tab of a page, those within tabs too, and yield each title while it shows."""
        if page is self.workspace.explain_page:
            for question in QUESTIONS:
                self.ask(question)
                yield question
        done = set()
        while True:
            bars = [bar for bar in page.findChildren(QTabBar) if bar.isVisible()]
            bars.sort(key=lambda bar: -bar.mapTo(page, QPoint()).y())  # An inner bar is lower down, and goes first.
            tabs = [(bar, index) for bar in bars for index in range(bar.count()) if bar.isTabVisible(index)]
            left = [tab for tab in tabs if tab not in done]
            if not left:
                return
            bar, index = left[0]
            done.add(left[0])
            self.tab(bar.tabText(index))
            yield bar.tabText(index)

    def give_formula(self, text, wait=True):
        self.document.commit(self.document.state.with_formula(parse_formula(text)), "Typed a formula")
        if wait:
            self.settle()

    def columns_of(self, name="Scored rows"):
        model = self.find(QTableView, name).model()
        return {
            model.headerData(at, Qt.Orientation.Horizontal): [
                model.index(row, at).data() for row in range(model.rowCount())
            ]
            for at in range(model.columnCount())
        }

    def type_in(self, name, text):
        """Replace a field's text key by key, without pressing Enter."""
        field = self.find(QLineEdit, name)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)

    def type_in_card(self, band, text):
        card = self.find(Grid, "Rate card")
        bands = [card.text_at(row, BAND).strip() for row in range(card.rowCount())]
        card.setFocus()
        card.setCurrentCell(bands.index(band), 0)
        QTest.keyClick(card, Qt.Key.Key_Return)
        QTest.keyClicks(card.focusWidget(), text)
        QTest.keyClick(card.focusWidget(), Qt.Key.Key_Return)
        self.settle()

    def click_row(self, name, row, modifier=Qt.KeyboardModifier.NoModifier):
        view = self.find(QTableView, name)
        QTest.mouseClick(view.viewport(), _LEFT, modifier, view.visualRect(view.model().index(row, 1)).center())
        return view

    def pick_beside_train(self, text):
        """A style or a scale."""
        (option,) = (one for one in self.workspace.headline.chooser.menu().actions() if one.text() == text)
        option.trigger()
        self.settle()

    def save_report(self, path, *sections):
        """`sections` are the boxes to tick or untick first."""
        self.menu("Report…")
        for name in (
            *sections,
            {".pdf": "Save as PDF…", ".docx": "Save for Word…"}.get(path.suffix, "Save as web page…"),
        ):
            self.click(name)
        self.pick_file(path)
        return path

    def drop(self, path, onto=None):
        dragged = QMimeData()
        dragged.setUrls([QUrl.fromLocalFile(path)])
        how = Qt.DropAction.CopyAction, dragged, _LEFT, Qt.KeyboardModifier.NoModifier
        for event in (QDragEnterEvent(QPointF(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
            QApplication.sendEvent(onto or self.window, event)
        self.settle()

    def click_chart(self, chart, x, y):
        QTest.mouseClick(chart.view.viewport(), _LEFT, pos=_pixel(chart, x, y))
        self.settle()

    def drag(self, chart, start, end, before_release=lambda: None):
        viewport, first, last = chart.view.viewport(), _pixel(chart, *start), _pixel(chart, *end)

        def move_through(*points):
            for point in points:
                time.sleep(0.015)  # pyqtgraph ignores moves that come faster than a hand could make them.
                QTest.mouseMove(viewport, point)

        move_through(first + QPoint(1, 1), first)
        QTest.mousePress(viewport, _LEFT, pos=first)
        move_through((first + last) / 2, last)
        before_release()
        QTest.mouseRelease(viewport, _LEFT, pos=last)
        self.settle()


def _pixel(chart, x, y):
    return chart.view.mapFromScene(chart.plot.vb.mapViewToScene(QPointF(x, y)))
