"""The table as it was read, with what each row is used for."""

from bann_desktop.project.overview import Role, RowUse, roles, rows_by_use, use_column
from bann_desktop.project.setup import Setup
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, tooltip

_TONES = {Role.INPUT: Tone.PLAIN, Role.TARGET: Tone.TINTED, Role.IGNORED: Tone.MUTED}


class Preview(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._setup: Setup | None = None
        self._use: RowUse | None = None
        self.view = TableView("Rows")
        self.view.row_chosen.connect(document.select_row)
        self._filter = Choice[RowUse | None]("Rows to show", self._choose)
        self._filter.setMinimumContentsLength(18)
        self._filter.setToolTip(tooltip("Show only the rows that have one use."))
        hint = label("Values as the app understood them. The file itself is never changed.", "muted", wrap=True)
        column(row(self._filter, (hint, 1), spacing=10), (self.view, 1), on=self)
        self.setContentsMargins(0, 6, 0, 0)
        document.opened.connect(self._clear)

    def refresh(self) -> None:
        if self.document.setup is not self._setup:
            self._list_rows()
        self.view.show_row(self.document.selected_row)

    def reveal(self, name: str, row: int | None = None) -> None:
        if row is not None:
            self._choose(None)
            self.document.select_row(row)
        setup = self.document.setup
        self.view.show_column(setup.table.names.index(name) + bool(setup.target))

    def _clear(self) -> None:
        self._use = self._setup = None
        self.view.show_columns([])

    def _choose(self, use: RowUse | None) -> None:
        self._use, self._setup = use, None
        self.refresh()

    def _list_rows(self) -> None:
        setup, style = self.document.setup, self.document.style
        self._setup, uses = setup, rows_by_use(setup)
        self._use = self._use if self._use in uses else None
        self._filter.set_options(
            [("All rows", None), *((f"{use} ({style.exact(len(rows))})", use) for use, rows in uses.items())]
        )
        self._filter.show_value(self._use)
        self._filter.setVisible(bool(uses))
        columns = [
            ShownColumn(
                setup.table[name],
                f"{name[:300]}\n{setup.table[name].kind.capitalize()}, {role.lower()}",
                _TONES[role],
                setup.loaded.unreadable.get(name),
            )
            for name, role in roles(setup).items()
        ]
        if uses:
            columns.insert(0, ShownColumn(use_column(uses, setup.table.rows), tone=Tone.MUTED))
        self.view.show_columns(columns, None if self._use is None else uses[self._use])
