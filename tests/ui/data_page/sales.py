"""A small awkward table, and ways to work the Data page."""

from datetime import date, timedelta

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QGridLayout, QTableView

from bann_desktop.ui.data_page.column_model import Fact


def sales_text():
    random = np.random.default_rng(0)
    lines = ["Sales so far", "", "ID;Shop;Day;Area;Rooms;Fee;Price;Sold"]
    for row in range(120):
        area, day = random.uniform(30, 150), date(2024, 1, 1) + timedelta(days=row // 2)
        price = round(1000 * area + random.normal(0, 20_000) + 90_000, -2)
        cells = [row + 1, f"S{row % 12}", f"{day:%d/%m/%Y}", "ask" if row == 70 else f"{area:.1f}", row % 5]
        cells += [f"{0.03 * price:.0f}", "" if row % 40 == 3 else f"{price:.0f}", "Yes" if row % 3 else "No"]
        lines.append(";".join(map(str, cells)).replace(".", ","))
    return "\n".join(lines)


def cells(view):
    model = view.model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


def facts(user, fact):
    return {line[Fact.NAME]: line[fact] for line in cells(user.find(QTableView, "Columns"))}


def click_cell(user, name, fact=Fact.NAME, modifier=Qt.KeyboardModifier.NoModifier):
    view = user.find(QTableView, "Columns")
    index = view.model().index(list(facts(user, fact)).index(name), fact)
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, view.visualRect(index).center())


def notes(page):
    return " ".join(note.text for note in page.notes.notes)


def account(page):
    """The lines of the card that says where the rows went."""
    grid = page.rows.findChild(QGridLayout)
    lines = [[grid.itemAtPosition(row, at).widget().text() for at in range(3)] for row in range(grid.rowCount())]
    return [line for line in lines if line[0]]
