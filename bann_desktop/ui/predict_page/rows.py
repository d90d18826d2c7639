"""The scored rows, each with its prediction, range, reasons and warnings."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from bann_desktop.model.table import Column
from bann_desktop.project.explaining.row_search import naming_columns
from bann_desktop.project.report import Exhibit
from bann_desktop.project.scoring.scored_view import ALL_ROWS, SELECTED_ROWS, Order, ScoredView
from bann_desktop.support.arrays import Ints
from bann_desktop.ui.document import Document
from bann_desktop.ui.exhibits import model_exhibit, report_action
from bann_desktop.ui.widgets.controls import Choice, check_box
from bann_desktop.ui.widgets.copying import actions_button
from bann_desktop.ui.widgets.layouts import STRETCH, column, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_LONGEST_LINE = 500
_NOT_AMOUNTS = "Reasons compare a row with the average row, so their figures are not the rules' amounts."
_REASON = "The columns that move this row furthest from the average, the strongest first."
_DECIDING_REASON = "What raises a selected row most, or lowers any other, the strongest first."


class ScoredRows(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: ScoredView | None = None
        self.view = TableView("Scored rows")
        self.view.row_chosen.connect(self._describe)
        self.view.addAction(report_action(self.view, self._exhibit))
        self._subset = Choice[str]("Rows to show", lambda _: self._list_rows(), [(ALL_ROWS, ALL_ROWS)])
        self._order = Choice[Order]("Order of the rows", lambda _: self._list_rows(), ((one, one) for one in Order))
        for choice, length in ((self._subset, 24), (self._order, 19)):
            choice.setMinimumContentsLength(length)
            choice.setToolTip(tooltip("Saving writes the rows that are listed, in this order."))
        self._every_column = check_box(
            "Unused columns",
            "Also show the columns that the formula does not read. Saving always writes them.",
            lambda _: self._list_rows(),
        )
        self.detail = label(wrap=True)
        self._hint = label(f"Click a row to read it in full. {_NOT_AMOUNTS}", "muted", wrap=True)
        menu = actions_button(self.view, "the scored rows")
        choices = row(self._subset, self._order, self._every_column, STRETCH, menu, spacing=8)
        column(choices, (self.view, 1), self.detail, self._hint, on=self)
        self.setContentsMargins(0, 6, 0, 0)

    @property
    def listed(self) -> Ints:
        """The rows on screen, in their order."""
        assert self._shown is not None
        return self._shown.rows(self._subset.value, self._order.value)

    @property
    def selected(self) -> Ints | None:
        """Those of the listed rows that the decision selects, if there is one."""
        assert self._shown is not None
        listed, is_selected = self.listed, self._shown.scored.selected
        return None if is_selected is None else listed[is_selected[listed]]

    def show_scored(self, shown: ScoredView) -> None:
        """The filter, the order and the selected row stay, for the same file under an edited formula."""
        if shown.decided and not (self._shown and self._shown.decided):
            self._order.show_value(Order.HIGHEST)  # A first decision turns the rows into a list to work down.
        self._shown, subset, chosen = shown, self._subset.value, self.view.chosen_row
        style = self._document.style
        self._subset.set_options(
            (f"{shortened(name, 60)} ({style.exact(count)})", name) for name, count in shown.counts().items()
        )
        self._subset.show_value(subset if subset in shown.subsets else ALL_ROWS)
        self._list_rows()
        self.view.show_row(chosen)
        self._describe(self.view.chosen_row)

    def clear(self) -> None:
        self._shown = None
        self._subset.show_value(ALL_ROWS)
        self._order.show_value(Order.FILE)
        self.view.show_columns([])

    def _list_rows(self) -> None:
        assert self._shown is not None
        self.view.show_columns(self._columns(self._shown), self.listed)
        self.view.scrollToTop()
        self._describe(None)

    def _describe(self, row: int | None) -> None:
        lines = [] if self._shown is None or row is None else self._shown.row_words(row)
        self.detail.setText("\n".join(shortened(line, _LONGEST_LINE) for line in lines))
        self.detail.setVisible(bool(lines))
        self._hint.setVisible(not lines)

    def _columns(self, shown: ScoredView) -> list[ShownColumn]:
        """What names the row comes first, then the answer and its reasons, and then what they were worked out from."""
        scored, loaded, names = shown.scored, shown.scored.loaded, shown.scored.matched.names
        style, naming = shown.file_style, naming_columns(self._document.setup, loaded.table)
        own = {
            one.name: ShownColumn(
                one, unreadable=loaded.unreadable.get(one.name), style=style, is_name=one.name in naming
            )
            for one in loaded.table
        }
        # With no ID or date, a first column that the formula does not read mostly says which row this is.
        unread_first = [name for name in loaded.table.names[:1] if name not in names.values()]
        formula = scored.model.formula
        firsts = (*(naming or unread_first), names.get(formula.exposure or ""), names.get(formula.target))
        leading = [own.pop(name) for name in firsts if name and name in own]
        rest = [one for name, one in own.items() if self._every_column.isChecked() or name in names.values()]
        reason_tip = f"{_DECIDING_REASON if shown.decided else _REASON} {_NOT_AMOUNTS}"
        # Where every listed row is selected, only the rank says anything.
        decided = shown.decided[:1] if self._subset.value == SELECTED_ROWS else shown.decided
        return [
            *leading,
            *_answers(shown),
            *(ShownColumn(one, tone=Tone.TINTED) for one in decided),
            *(ShownColumn(reason, reason_tip) for reason in shown.reasons),
            *([ShownColumn(shown.warnings, tone=Tone.WARNING)] if scored.warnings.flagged else []),
            *([ShownColumn(scored.uses, "What training did with the row.")] if scored.uses else []),
            *rest,
        ]

    def _exhibit(self) -> Exhibit:
        assert self._shown is not None
        title = f'Predictions for "{self._shown.scored.loaded.source.name}"'
        sentence = f"{self._subset.value}, {self._order.value.lower()}. {self._shown.selection}".strip()
        # The columns after the reasons are the file's own, for which a page has no room.
        last = [one.column for one in self.view.columns].index(self._shown.reasons[-1])
        exhibit = model_exhibit(title, self.view.model(), sentence, range(last + 1))
        return replace(exhibit, caption=f"{exhibit.caption} {_NOT_AMOUNTS}".strip())


def _answers(shown: ScoredView) -> list[ShownColumn]:
    scored = shown.scored
    figures = {"Prediction": (scored.predictions, "What the formula gives for this row.")}
    if scored.ranges is not None:
        tip = "The range in which the truth is likely to be."
        figures |= {"Low": (scored.ranges[0], tip), "High": (scored.ranges[1], tip)}
    if scored.exposures is not None:
        figures["Rate"] = scored.outputs, f"For each unit of {scored.model.formula.exposure}."
    return [
        ShownColumn(Column.of_numbers(name, values), tip, Tone.TINTED, words=shown.prediction_words)
        for name, (values, tip) in figures.items()
    ]
