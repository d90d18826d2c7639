"""The Data page: how the file was read, what each column is for, and where every row went."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.project.overview import Overview, answers, left_out_counts, overview
from bann_desktop.project.verdicts.set_backs import loss_between
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.advice import advice
from bann_desktop.ui.data_page.columns import Columns
from bann_desktop.ui.data_page.preview import Preview
from bann_desktop.ui.data_page.rows_card import RowsCard
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import Choice, button
from bann_desktop.ui.widgets.layouts import card, column, row, splitter
from bann_desktop.ui.widgets.listing import Listing, left_out_rows
from bann_desktop.ui.widgets.notes import Notes
from bann_desktop.ui.widgets.notice import Notice, Severity
from bann_desktop.ui.widgets.reading_bar import ReadingBar
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_LANE = "overview"


class DataPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._loaded: LoadedTable | None = None
        self._overview: Overview | None = None  # Of `_loaded`, once it is worked out.
        self._was_changing = False
        self.reading = ReadingBar(document.style, partial(changes.set_reading, document))
        self.loss = Notice(button("Undo", "Take that change back.", self._undo))
        self.columns, self.preview = Columns(document), Preview(document)
        self.left_out = left_out_rows()
        self.unreadable = Listing(
            "Unreadable cells",
            "These cells count as blanks. If they are real values, make their column a category, or change the "
            "reading. Double-click one to see its row.",
        )
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the table")
        for tab, title in (
            (self.columns, "Columns"),
            (self.preview, "Rows"),
            (self.left_out, ""),
            (self.unreadable, ""),
        ):
            self.tabs.addTab(tab, title)
        self._positive = Choice[str]("Answer that counts as 1", partial(changes.set_positive, document))
        self._positive.setToolTip(tooltip("The formula estimates how often this answer comes up."))
        self._answers = card(row(label("Answer that counts as 1"), (self._positive, 1)))
        self.notes = Notes("Worth knowing", "The checks found nothing unusual.")
        self.rows = RowsCard(document)
        side = QWidget()
        side.setMinimumWidth(320)
        column(self._answers, self.rows, (self.notes, 1), on=side)
        panes = splitter("data", Qt.Orientation.Horizontal, (self.tabs, 7), (side, 3))
        column(self.reading, self.loss, (panes, 1), on=self)

        self.columns.column_opened.connect(self._reveal)
        self.unreadable.view.activated.connect(self._reveal_unreadable)
        document.opened.connect(self._start_afresh)
        document.jobs.changed.connect(self._follow_changes)

    def refresh(self) -> None:
        document, setup = self.document, self.document.setup
        if setup.loaded is not self._loaded:
            self._survey(setup.loaded)
        self.reading.show_reading(setup.loaded)
        steps = document.analysis.done
        self.loss.say(loss_between(steps[-2].state, steps[-1].state) if steps[1:] else "", Severity.WARNING)
        self.columns.show_profiles(self._overview.profiles if self._overview else {})
        self.notes.show_notes(advice(document, self._overview))
        self.rows.show_overview(self._overview)
        levels = answers(setup)
        self._positive.set_options((shortened(level, 60), level) for level in levels)
        self._positive.show_value(setup.target and setup.target.positive)
        self._answers.setVisible(bool(levels))

    def _survey(self, loaded: LoadedTable) -> None:
        self._loaded, self._overview = loaded, None
        style = self.document.style
        for listing, count in (
            (self.left_out, left_out_counts(loaded).total()),
            (self.unreadable, sum(len(cells.rows) for cells in loaded.unreadable.values())),
        ):
            listing.show_count(self.tabs, count, style)

        def done(found: Overview) -> None:
            self._overview = found
            self.left_out.show_table(found.left_out)
            self.unreadable.show_table(found.unreadable)
            self.invalidate()

        self.document.jobs.start(_LANE, lambda job: overview(loaded, style, job.progress), done)

    def _start_afresh(self) -> None:
        self._loaded = None
        self.tabs.setCurrentIndex(0)
        self.reading.set_open(False)

    def _follow_changes(self) -> None:
        """A change that was cancelled announces nothing, and the control that asked for it must go back."""
        if self._was_changing != self.document.is_changing:
            self._was_changing = self.document.is_changing
            if not self._was_changing:
                self.invalidate()

    def _undo(self) -> None:
        self.document.go_to(self.document.analysis.position - 1)

    def _reveal(self, name: str, row: int | None = None) -> None:
        self.tabs.setCurrentWidget(self.preview)
        self.preview.reveal(name, row)

    def _reveal_unreadable(self, index: QModelIndex) -> None:
        rows, names = self.unreadable.table.columns[1:3]
        self._reveal(str(names.cell(index.row())), int(rows.values[index.row()]) - 1)
