"""The predictions added up by period or by group."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bann_desktop.project.report import Exhibit
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.scoring.totals import Totals, TotalsBy, totals, track_record, ways_to_total
from bann_desktop.ui.document import Document
from bann_desktop.ui.exhibits import model_exhibit, report_action
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.copying import actions_button
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView
from bann_desktop.ui.widgets.text import label, shortened


class TotalsTab(QWidget):
    """Adds nothing up until it shows."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: ScoredView | None = None
        self._wanted: TotalsBy | None = None
        self._by = Choice[TotalsBy]("Totals by", self._choose)
        self._by.setMinimumContentsLength(24)
        self.sentence = label(role="muted", wrap=True)
        self.view = TableView("Totals")
        self.view.verticalHeader().hide()
        self.view.addAction(report_action(self.view, self._exhibit))
        choices = row(label("By"), self._by, (self.sentence, 1), actions_button(self.view, "the totals"), spacing=8)
        column(choices, (self.view, 1), on=self)
        self.setContentsMargins(0, 6, 0, 0)

    def show_scored(self, shown: ScoredView) -> None:
        self._shown, ways = shown, ways_to_total(shown.scored.loaded.table)
        self._by.set_options((shortened(str(way), 60), way) for way in ways)
        self._by.show_value(self._wanted if self._wanted in ways else ways[0])
        self._add_up()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._add_up()

    def _choose(self, by: TotalsBy) -> None:
        self._wanted = by
        self._add_up()

    def _add_up(self) -> None:
        self.view.show_columns([])
        if self._shown is not None and self._document.formula and self.isVisible():
            scored, by, state = self._shown.scored, self._by.value, self._document.state
            self._document.jobs.start(
                "totals", lambda _: (totals(scored, by), track_record(state, by, scored.style)), self._take
            )

    def _take(self, answer: tuple[Totals, str]) -> None:
        found, record = answer
        self.sentence.setText(f"{found.sentence} {record}".strip())
        self.view.show_columns([ShownColumn(one, words=found.words.get(one.name)) for one in found.table])

    def _exhibit(self) -> Exhibit:
        return model_exhibit(f"Predictions by {self._by.value}", self.view.model(), self.sentence.text())
