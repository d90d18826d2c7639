"""The scored rows, each with its prediction, range, reasons and warnings."""

from PySide6.QtWidgets import QWidget

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.scoring.scored_view import ALL_ROWS, Order, ScoredView
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_LONGEST_LINE = 500
_HINT = "Click a row to read its reasons in full."
_REASON = "The rules that move this row furthest from the average, the strongest first."


class ScoredRows(QWidget):
    def __init__(self, style: NumberStyle) -> None:
        super().__init__()
        self._style = style
        self._shown: ScoredView | None = None
        self.view = TableView("Scored rows")
        self.view.row_chosen.connect(self._describe)
        self._subset = Choice[str]("Rows to show", lambda _: self._list_rows(), [(ALL_ROWS, ALL_ROWS)])
        self._order = Choice[Order]("Order of the rows", lambda _: self._list_rows(), ((one, one) for one in Order))
        for choice, length in ((self._subset, 24), (self._order, 17)):
            choice.setMinimumContentsLength(length)
            choice.setToolTip(tooltip("For looking only. Saving always writes every row, in the file's order."))
        self.detail = label(wrap=True)
        choices = row(self._subset, self._order, (label(_HINT, "muted", wrap=True), 1), spacing=8)
        column(choices, (self.view, 1), self.detail, on=self)
        self.setContentsMargins(0, 6, 0, 0)

    def show_scored(self, shown: ScoredView) -> None:
        """The filter, the order and the selected row stay, for the same file under an edited formula."""
        self._shown, subset, chosen = shown, self._subset.value, self.view.chosen_row
        self._subset.set_options(
            (f"{shortened(name, 60)} ({self._style.exact(count)})", name) for name, count in shown.counts().items()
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
        rows = self._shown.rows(self._subset.value, self._order.value)
        self.view.show_columns(_columns(self._shown, self._style), rows)
        self.view.scrollToTop()
        self._describe(None)

    def _describe(self, row: int | None) -> None:
        lines = [] if self._shown is None or row is None else self._shown.row_words(row).split("\n")
        self.detail.setText("\n".join(shortened(line, _LONGEST_LINE) for line in lines))
        self.detail.setVisible(bool(lines))


def _columns(shown: ScoredView, style: NumberStyle) -> list[ShownColumn]:
    """The file's first columns lead, since they mostly say which row this is; the truth stands by the prediction."""
    scored, loaded = shown.scored, shown.scored.loaded
    own = {one.name: ShownColumn(one, unreadable=loaded.unreadable.get(one.name)) for one in loaded.table}
    target = scored.matched.get(scored.model.formula.target)
    leading = [own.pop(name) for name in dict.fromkeys((*loaded.table.names[:2], target)) if name is not None]
    share = f"About {style.percent(scored.range_share or 0)} of rows fall between Low and High."
    return [
        *leading,
        ShownColumn(shown.prediction, "What the formula gives for this row.", Tone.TINTED),
        *(ShownColumn(end, share, Tone.TINTED) for end in shown.ends),
        *([ShownColumn(shown.warnings, tone=Tone.WARNING)] if scored.warnings.flagged else []),
        *(ShownColumn(reason, _REASON) for reason in shown.reasons),
        *own.values(),
    ]
