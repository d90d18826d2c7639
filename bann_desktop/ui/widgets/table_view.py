"""A table's rows on screen. A cell is put in words only when it shows, so a million rows cost no more than ten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from bann_desktop.data.loaded import Unreadable
from bann_desktop.model.cell_texts import shortened_numbers
from bann_desktop.model.decimals import decimal_places, significant_digits
from bann_desktop.model.number_style import SOUND_DIGITS, NumberStyle, places_for
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.ui import theme
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.widgets.handing_on import VALUE_ROLE, offer_copying
from bann_desktop.ui.widgets.text import shortened, tooltip

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TEXT, _TIP, _ALIGNMENT = _Role.DisplayRole, _Role.ToolTipRole, _Role.TextAlignmentRole
_INK, _FILL = _Role.ForegroundRole, _Role.BackgroundRole
_ROLES = frozenset({VALUE_ROLE, _TEXT, _TIP, _ALIGNMENT, _INK, _FILL})
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LONGEST_HEADING, _LONGEST_TEXT, _LONGEST_TIP = 48, 200, 1000  # In characters.
_ROWS_MEASURED, _CELLS_MEASURED = 100, 3000  # At most, to choose the columns' widths.
_ROWS_SIZED = 1000  # So many of a column's numbers decide its thousands marks and its precision.
_WIDEST, _PADDING = 340, 22  # Of a column, in pixels.
_MOST_TYPED_DIGITS = 10  # A number with more was worked out by a machine, and shows with fewer.
_SHOWN_DIGITS = 4
_KEPT_PLACES = 4  # A number with no more decimal places than this is never cut short.


class Tone(Enum):
    PLAIN = auto()
    MUTED = auto()
    TINTED = auto()
    WARNING = auto()


@dataclass(frozen=True, eq=False)
class ShownColumn:
    column: Column
    tip: str = ""
    tone: Tone = Tone.PLAIN
    unreadable: Unreadable | None = None  # Such cells show as they were typed, marked.
    style: NumberStyle | None = None  # One that knows the column, if it may hold durations.
    is_name: bool = False  # An ID is not a quantity, so it has no thousands marks.
    words: Callable[[float], str] | None = None  # How to write its numbers, if not as a table's own are.
    is_aligned: bool = False  # Its numbers share one precision, and a cell's tip has every digit.

    @cached_property
    def _style(self) -> NumberStyle:
        is_quantity = self.column.kind is Kind.NUMBER and not self.is_name
        first_values = self.column.values[:_ROWS_SIZED] if is_quantity else np.zeros(0)
        largest = np.fmax.reduce(np.abs(first_values), initial=0)
        return (self.style or local_style()).for_column(self.column.name).bare.for_size(largest)

    @cached_property
    def _places(self) -> int | None:
        return (
            _shared_places(self.column.values[:_ROWS_SIZED]) if self.is_aligned and not self._style.notation else None
        )

    @property
    def heading(self) -> str:
        return self.style.headed(self.column.name) if self.style else self.column.name

    def text(self, row: int) -> str:
        value = self.column.cell(row)
        if value is None:
            return self.typed(row) or ""
        if isinstance(value, str) or self.column.kind is Kind.DATE:
            return self._style.value(value, self.column.kind)
        if self.words is not None:
            return self.words(value)
        if self._places is not None and not _hides(value, self._places):
            return self._style.fixed(value, self._places)
        if significant_digits(value) <= _MOST_TYPED_DIGITS:
            return self._style.exact(value)
        is_large = abs(value) >= 10 ** (_SHOWN_DIGITS - 1)
        return self._style.exact(round(value)) if is_large else self._style.rounded(value, _SHOWN_DIGITS)

    def whole_text(self, row: int) -> str:
        value = self.value(row)
        return self._style.exact(value) if self.is_aligned and not isinstance(value, str) else self.text(row)

    def value(self, row: int) -> float | str:
        """A number with all its digits, or else the whole text."""
        value = self.column.cell(row)
        is_number = self.column.kind is Kind.NUMBER and not self._style.notation
        return value if is_number and value is not None else self.text(row)

    def typed(self, row: int) -> str | None:
        """What the cell held, if it could not be read."""
        if self.unreadable is None:
            return None
        rows = self.unreadable.rows
        place = int(np.searchsorted(rows, row))
        return self.unreadable.texts[place] if place < len(rows) and rows[place] == row else None


def _shared_places(values: Floats) -> int | None:
    """The fewest decimal places that suit these numbers; None if they are all whole.

    Those worked out by a machine get a few digits. Typed ones are cut only where they still differ from each other and
    from whole numbers, so that a share of 0.090909 is short and a latitude is not.
    """
    fractions = values[values % 1 > 0]
    if not len(fractions):
        return None
    is_typed = shortened_numbers(fractions, _MOST_TYPED_DIGITS) == fractions
    typed, worked_out = fractions[is_typed], fractions[~is_typed]
    landmarks = np.union1d(typed, typed.round())
    cut_from = max(_KEPT_PLACES, places_for(typed, digits=3))
    fewest = places_for(worked_out, _SHOWN_DIGITS) if len(worked_out) else 0
    for places in range(fewest, SOUND_DIGITS):
        rounded = landmarks.round(places)
        if np.array_equal(rounded, landmarks) or (places >= cut_from and len(np.unique(rounded)) == len(landmarks)):
            return places
    return None


def _hides(value: float, places: int) -> bool:
    """Whether so few places would cut a short number, or make a small one look like 0."""
    shown = round(value, places)
    return shown != value and (not shown or decimal_places(value) <= _KEPT_PLACES)


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[ShownColumn] = ()
        self.rows: Ints = np.arange(0)
        self._style = local_style()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in _ROLES:
            return None
        shown, row = self.columns[index.column()], int(self.rows[index.row()])
        if role == _TEXT:
            return shortened(shown.text(row), _LONGEST_TEXT)
        if role == VALUE_ROLE:
            return shown.value(row)
        if role == _ALIGNMENT:
            return _alignment(shown)
        is_unreadable = shown.typed(row) is not None
        if role == _TIP:
            note = f"\nThis is not a {shown.column.kind}, so it counts as a blank." if is_unreadable else ""
            return tooltip(shown.whole_text(row)[:_LONGEST_TIP] + note)
        if role == _FILL:
            if is_unreadable:
                return QColor(theme.colors().warning_fill)
            return QColor(theme.colors().window) if shown.tone is Tone.TINTED else None
        if is_unreadable or shown.tone is Tone.WARNING:
            return QColor(theme.colors().warning)
        return QColor(theme.colors().muted) if shown.tone is Tone.MUTED else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if role not in _ROLES:
            return None
        if orientation is Qt.Orientation.Vertical:
            if role == _TEXT and section < len(self.rows):
                return self._style.exact(int(self.rows[section]) + 1)
            return RIGHT if role == _ALIGNMENT else None
        if section >= len(self.columns):
            return None
        shown = self.columns[section]
        if role == _TIP:
            return tooltip(shown.tip or shown.column.name[:_LONGEST_TIP])
        if role == VALUE_ROLE:
            return shown.column.name
        if role == _TEXT:
            return shortened(shown.heading, _LONGEST_HEADING)
        return _alignment(shown) if role == _ALIGNMENT else None


class TableView(QTableView):
    """Rows are always known by their place in the whole table: from 0 in code, and from 1 on screen."""

    row_chosen = Signal(int)  # By the user, not by `show_row`.

    def __init__(self, name: str) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self._showing_row = False
        self.setModel(self._rows)
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        make_plain(self)
        self.horizontalHeader().setSectionsClickable(False)

    @property
    def chosen_row(self) -> int | None:
        ranges = self.selectionModel().selection()
        return None if ranges.isEmpty() else int(self._rows.rows[ranges.first().top()])

    @property
    def selected_rows(self) -> Ints:
        return self._rows.rows[selected_lines(self)]

    @property
    def columns(self) -> Sequence[ShownColumn]:
        return self._rows.columns

    def show_table(self, table: Table, rows: Ints | None = None, style: NumberStyle | None = None) -> None:
        self.show_columns([ShownColumn(column, style=style) for column in table], rows)

    def show_columns(self, columns: Sequence[ShownColumn], rows: Ints | None = None) -> None:
        """`rows` picks and orders the rows; None shows them all."""
        model = self._rows
        same_columns = [shown.column.name for shown in columns] == [shown.column.name for shown in model.columns]
        if not same_columns:
            self.scrollToTop()
            self.horizontalScrollBar().setValue(0)
        length = len(columns[0].column) if columns else 0
        model.beginResetModel()
        model.columns, model.rows = columns, np.arange(length) if rows is None else rows
        model.endResetModel()
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(f"{length:,}") + _PADDING)
        for index, width in enumerate(self._fitting_widths(length)):
            self.setColumnWidth(index, width)

    def show_row(self, row: int | None) -> None:
        """Select the row and scroll to it; select nothing if it is not listed."""
        if row == self.chosen_row:
            return
        places = np.flatnonzero(self._rows.rows == (-1 if row is None else row))
        self._showing_row = True
        self.clearSelection()
        if len(places):
            self.setCurrentIndex(self._rows.index(int(places[0]), max(self.columnAt(0), 0)))
        self._showing_row = False

    def show_column(self, index: int) -> None:
        self.horizontalScrollBar().setValue(self.horizontalHeader().sectionPosition(index))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._showing_row and (row := self.chosen_row) is not None:
            self.row_chosen.emit(row)

    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        """To show the last of a cell that is mostly in view, Qt would cut the leading digits off the first column."""
        sideways, middle = self.horizontalScrollBar().value(), self.visualRect(index).center().x()
        super().scrollTo(index, hint)
        if 0 <= middle < self.viewport().width():
            self.horizontalScrollBar().setValue(sideways)

    def keyboardSearch(self, search: str) -> None:
        """Qt would put every row in words to look for the typed letter."""

    def _fitting_widths(self, length: int) -> list[int]:
        columns, measure = self._rows.columns, self.fontMetrics().horizontalAdvance
        measured = min(length, _ROWS_MEASURED, _CELLS_MEASURED // max(len(columns), 1))
        sample = np.linspace(0, length - 1, measured).astype(int)
        widths = []
        for shown in columns:
            texts = [shown.text(row) for row in sample.tolist()]
            if shown.tone is Tone.WARNING:  # Warnings are too rare for a sample to find.
                texts += shown.column.levels[:_ROWS_MEASURED]
            longest = max(texts, key=len, default="")
            widest = max(measure(text[:_LONGEST_TEXT]) for text in (longest, shown.heading, "0000"))
            widths.append(min(widest + _PADDING, _WIDEST))
        return widths


def make_plain(view: QTableView) -> None:
    """The look and the keys that all the app's tables share."""
    view.setProperty("role", "plain")
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setTabKeyNavigation(False)
    view.setCornerButtonEnabled(False)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
    for header in (view.horizontalHeader(), view.verticalHeader()):
        header.setHighlightSections(False)
    offer_copying(view)


def selected_lines(view: QTableView) -> Ints:
    """From the top down. Qt's `selectedRows` would make an index for each, of which there may be a million."""
    is_selected = np.zeros(view.model().rowCount(), dtype=bool)
    for span in view.selectionModel().selection().toList():
        is_selected[span.top() : span.bottom() + 1] = True
    return np.flatnonzero(is_selected)


def _alignment(shown: ShownColumn) -> Qt.AlignmentFlag:
    return LEFT if shown.column.kind is Kind.CATEGORY else RIGHT
