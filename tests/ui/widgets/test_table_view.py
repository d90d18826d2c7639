import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bann_desktop.data.loaded import Unreadable
from bann_desktop.model.number_style import PLAIN, Wording
from bann_desktop.model.table import Column, Notation, Table
from bann_desktop.ui.widgets import handing_on
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView
from tests.ui.data_page.sales import cells

TABLE = Table.of(
    Column.of_numbers("Price", [245000, np.nan, 1e-6]),
    Column.of_numbers("Built", [1960, 2001, np.nan]),
    Column.of_texts("a<b", ["<b>x</b>", "two\nlines", None]),
    Column.of_dates("Sold", [0, 86400, np.nan]),
)


@pytest.fixture
def view(qtbot):
    made = TableView("Rows")
    qtbot.addWidget(made)
    made.show()
    return made


def test_cells_read_as_in_a_spreadsheet(view):
    view.show_table(TABLE)
    assert cells(view) == [
        ["245,000", "1960", "<b>x</b>", "1970-01-01"],
        ["", "2001", "two lines", "1970-01-02"],
        ["0.000001", "", "", ""],
    ]
    assert "&lt;b&gt;" in view.model().index(0, 2).data(Qt.ItemDataRole.ToolTipRole)


def test_an_unreadable_cell_shows_as_typed(view):
    view.show_columns([ShownColumn(TABLE["Price"], unreadable=Unreadable(np.array([1]), ("ask",)))])
    assert cells(view) == [["245,000"], ["ask"], ["0.000001"]]
    assert "counts as a blank" in view.model().index(1, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_picked_rows_keep_their_numbers_and_only_the_user_is_heard(view):
    chosen = []
    view.row_chosen.connect(chosen.append)
    view.show_table(TABLE, np.array([2, 0]))
    assert [view.model().headerData(place, Qt.Orientation.Vertical) for place in (0, 1)] == ["3", "1"]
    view.show_row(2)
    assert (view.chosen_row, chosen) == (2, [])
    QTest.keyClick(view, Qt.Key.Key_Down)
    assert chosen == [0]
    view.show_row(1)
    assert view.chosen_row is None


def test_a_table_of_nothing_paints(view):
    for table in (Table((), 0), TABLE.take(np.arange(0))):
        view.show_table(table)
        assert not view.grab().isNull()
        assert cells(view) == []


def test_a_worked_out_number_shows_short_and_a_typed_one_whole(view):
    view.show_table(Table.of(Column.of_numbers("x", [1 / 15, 48.856613, 1e6 / 3, 123456789012345])))
    assert cells(view) == [["0.06667"], ["48.856613"], ["333,333"], ["123,456,789,012,345"]]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1960, np.nan], ["1960", ""]),
        ([1 / 11, 0.5, 0.75], ["0.09091", "0.50000", "0.75000"]),
        ([1e6 / 3, 20], ["333,333", "20"]),
        ([16884.9245, -2], ["16,884.9245", "−2.0000"]),
        ([42.054035, 42.054036, 42.1], ["42.054035", "42.054036", "42.100000"]),
        ([0.999999, 0.5, 1], ["0.999999", "0.500000", "1.000000"]),
        ([0.00012345678, 0.00045], ["0.000123", "0.000450"]),
    ],
)
def test_one_precision_keeps_typed_numbers_apart(view, values, texts):
    view.show_columns([ShownColumn(Column.of_numbers("x", values), is_aligned=True)])
    assert [text for (text,) in cells(view)] == texts


def test_one_precision_gives_way_to_a_later_number_that_it_would_hide():
    shown = ShownColumn(Column.of_numbers("x", [*[1.5] * 2000, 2.25, 1e-7]), is_aligned=True)
    assert [shown.text(row) for row in (0, 2000, 2001)] == ["1.5", "2.25", "0.0000001"]


def test_a_duration_shows_as_on_a_clock(view):
    style = PLAIN.about({"Call": Wording(notation=Notation.DURATION)}, None)
    view.show_table(Table.of(Column.of_numbers("Call", [3725])), style=style)
    assert cells(view) == [["1:02:05"]]


def test_copying_gives_cells_with_every_digit_and_text_that_cannot_run(view, qtbot):
    notes = Column.of_texts("=Note", ["=1+1", "two\nlines", None])
    view.show_table(Table.of(Column.of_numbers("x", [-245000, 1 / 15, np.nan]), notes), np.array([1, 0, 2]))
    with qtbot.waitActive(view):
        view.activateWindow()
    view.setFocus()
    QTest.keyClick(view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == f"x\t'=Note\n{1 / 15}\t\"two\nlines\"\n-245000\t'=1+1\n\t\n"


def test_only_a_cell_that_is_mostly_hidden_scrolls_the_table_sideways(view):
    view.show_table(TABLE)
    QApplication.processEvents()
    view.setColumnWidth(1, view.viewport().width())
    view.setCurrentIndex(view.model().index(0, 1))
    assert view.horizontalScrollBar().value() == 0
    view.setCurrentIndex(view.model().index(0, 3))
    assert view.horizontalScrollBar().value() > 0


def test_a_very_long_table_is_copied_in_part_and_says_so(view, monkeypatch):
    monkeypatch.setattr(handing_on, "_MOST_COPIED_CELLS", 4)
    view.show_table(TABLE)
    view.actions()[0].trigger()
    assert QApplication.clipboard().text().splitlines()[2:] == ["And 2 more rows, which are too many to copy."]
