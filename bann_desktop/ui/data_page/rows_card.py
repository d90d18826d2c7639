"""Where every row of the file went, and which rows are held out to test the formula."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from bann_desktop.data.splits import SplitBy, SplitPlan
from bann_desktop.project.overview import Overview, RowUse, left_out_counts, rows_by_use, split_words
from bann_desktop.project.setup import Setup
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_PURPOSES = {
    RowUse.FIT: "teach the formula",
    RowUse.VALIDATION: "choose its size, judge edits",
    RowUse.TEST: "are only reported",
    RowUse.BLANK_TARGET: "are only predicted",
}
_WAYS = {SplitBy.RANDOM: "Random rows", SplitBy.TIME: "The latest rows", SplitBy.GROUP: "Whole groups"}
_HOW = (
    "Some rows are kept from training, to show how the formula does on rows that it has not seen. To forecast, hold "
    "out the latest. If a customer or a shop has several rows, hold out whole groups."
)


class RowsCard(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._overview: Overview | None = None
        self._heading = label(role="strong")
        self._lines: list[tuple[QLabel, ...]] = []
        grid = QGridLayout()
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(2, 1)
        for line in range(len(RowUse) + 1):  # And the rows left out.
            self._lines.append((label(), label(), label(role="muted", wrap=True)))
            self._lines[-1][1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for place, part in enumerate(self._lines[-1]):
                grid.addWidget(part, line, place)
        self._way = Choice[SplitBy]("Hold out", self._choose_way)
        self._way.setPlaceholderText("Nothing")
        self._way.setToolTip(tooltip(_HOW))
        self._column = Choice[str]("Split by column", self._choose_column)
        self._column.setMinimumContentsLength(6)
        self._column.setToolTip(tooltip("The column with each row's date, or with its group."))
        self._meaning = label(role="muted", wrap=True)
        self.setProperty("role", "card")
        choices = row(label("Hold out"), (self._way, 1), (self._column, 1))
        column(self._heading, grid, choices, self._meaning, on=self, margin=8)

    @property
    def account(self) -> list[tuple[str, ...]]:
        return [tuple(part.text() for part in line) for line in self._lines if line[0].text()]

    def show_overview(self, overview: Overview | None) -> None:
        """Also shows the document's present split."""
        self._overview, setup = overview, self._document.setup
        account = list(_account(setup))
        style = self._document.style
        self._heading.setText(f"Where the {style.count(sum(count for _, count, _ in account), 'row')} went")
        texts = [(name, style.exact(count), purpose) for name, count, purpose in account]
        for line, labels in enumerate(self._lines):
            for place, part in enumerate(labels):
                part.setText(texts[line][place] if line < len(texts) else "")
                part.setVisible(line < len(texts))
        self._show_plan(setup.plan)
        self._meaning.setText(split_words(setup, style))
        self._meaning.setVisible(bool(self._meaning.text()))

    def _show_plan(self, plan: SplitPlan | None) -> None:
        self._way.set_options((text, by) for by, text in _WAYS.items() if by is SplitBy.RANDOM or self._columns(by))
        self._way.show_value(plan and plan.by)
        names = self._columns(plan.by) if plan else []
        self._column.set_options((shortened(name, 60), name) for name in names)
        self._column.show_value(plan and plan.column)
        self._column.setVisible(bool(names))

    def _columns(self, by: SplitBy) -> list[str]:
        plan = self._document.setup.plan
        offered = self._overview.split_columns.get(by, ()) if self._overview else ()
        return list(dict.fromkeys([*offered, *([plan.column] if plan and plan.by is by and plan.column else [])]))

    def _choose_way(self, by: SplitBy) -> None:
        self._set_plan(by, next(iter(self._columns(by)), None))

    def _choose_column(self, name: str) -> None:
        self._set_plan(self._way.value, name)

    def _set_plan(self, by: SplitBy, name: str | None) -> None:
        plan = self._document.setup.plan or SplitPlan()
        changes.set_plan(self._document, SplitPlan(by, name, plan.seed))


def _account(setup: Setup) -> Iterator[tuple[str, int, str]]:
    uses = rows_by_use(setup)
    if not uses:
        yield "Read", setup.table.rows, "wait for a column to predict"
    yield from ((use.value, len(rows), _PURPOSES[use]) for use, rows in uses.items())
    if left_out := left_out_counts(setup.loaded):
        yield "Left out", left_out.total(), ", ".join(left_out)
