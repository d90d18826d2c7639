"""Picking a row: in the table, or by its number or ID."""

from functools import partial

from bann_desktop.model.table import Kind
from bann_desktop.project.explaining.row_search import find_rows, naming_columns, searchable_columns
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.fields import Field
from bann_desktop.ui.widgets.layouts import framed, row
from bann_desktop.ui.widgets.notice import Notice, Severity
from bann_desktop.ui.widgets.table_view import TableView
from bann_desktop.ui.widgets.text import shortened, tooltip


class RowPicker(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._setup: Setup | None = None
        self._matches: Ints | None = None  # The rows that match the text in the field.
        self._by = Choice[str | None]("Find by", lambda _: self._find(self._field.text()))
        self._by.setToolTip(
            tooltip("Find a row by its number in the table, by its ID or date, or by any other column.")
        )
        self._field = Field("Find a row", self._find)
        self._field.setPlaceholderText("Find…")
        self._field.setToolTip(tooltip("Type the row's number, ID or date, and press Enter."))
        self._notice = Notice()
        self._table = TableView("Rows to explain")
        self._table.row_chosen.connect(document.select_row)
        row(framed(row((self._by, 1), (self._field, 1)), self._notice, (self._table, 1)), on=self)

    def refresh(self) -> None:
        setup, chosen = self.document.setup, self.document.selected_row
        if setup is not self._setup:
            self._setup = setup
            self._by.set_options(
                [("Row number", None), *((shortened(name), name) for name in searchable_columns(setup))]
            )
            self._by.show_value(next(iter(naming_columns(setup)), None))
            self._field.show_text("")
            self._list(None)
        elif self._matches is not None and chosen is not None and chosen not in self._matches:
            self._field.show_text("")
            self._list(None)
        self._table.show_row(chosen)

    def _find(self, text: str) -> None:
        document = self.document
        if not text.strip():
            self._list(None)
            return
        work = partial(find_rows, document.setup.table, self._by.value, text, document.style)
        document.compute("explain-find", work, partial(self._found, document.setup, text.strip()))

    def _found(self, setup: Setup, text: str, matches: Ints) -> None:
        if setup is not self.document.setup:
            return
        self._list(matches if len(matches) else None)
        style, name = self.document.style, self._by.value
        if len(matches):
            self.document.select_row(int(matches[0]))
        elif name is None:
            self._notice.say(f'There is no row "{text}". Type a number from 1 to {style.exact(setup.table.rows)}.')
        elif setup.table[name].kind is Kind.DATE:
            self._notice.say(f'No row has "{text}" in {name}. Type a date like 2024-03-31, or 2024-03 for a month.')
        else:
            self._notice.say(f'No row has "{text}" in {name}. Check it, or find by another column.')
        if len(matches) > 1:
            self._notice.say(f"{style.exact(len(matches))} rows match. Clear the box to see all.", Severity.INFO)

    def _list(self, matches: Ints | None) -> None:
        """The table narrows to several matches, and only scrolls to a single one."""
        setup, self._matches = self.document.setup, matches
        names = dict.fromkeys(
            [*naming_columns(setup), *([setup.target.name] if setup.target else []), *setup.table.names]
        )
        self._notice.clear()
        listed = matches if matches is not None and len(matches) > 1 else None
        self._table.show_table(setup.table.select(names), listed, self.document.style)
        self._table.show_row(self.document.selected_row)
