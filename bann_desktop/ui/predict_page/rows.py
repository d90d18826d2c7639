"""The scored rows, each with its prediction, range, reasons and warnings."""

from PySide6.QtWidgets import QWidget

from bann_desktop.model.numbers import NumberStyle
from bann_desktop.project.scored_view import ScoredView, Subset
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.layouts import column, row
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_HINT = "Click a row to read its reasons in full."
_REASON = "The rules that move this row furthest from the average, the strongest first."


class ScoredRows(QWidget):
    def __init__(self, style: NumberStyle) -> None:
        super().__init__()
        self._style = style
        self._shown: ScoredView | None = None
        self._subset = Subset.ALL
        self.view = TableView("Scored rows")
        self.view.row_chosen.connect(self._describe)
        self._filter = Choice[Subset]("Rows to show", self._list_rows)
        self._filter.setMinimumContentsLength(26)
        self._filter.setToolTip(tooltip("Show only some of the rows. Saving always writes them all."))
        self.detail = label(wrap=True)
        column(
            row(self._filter, (label(_HINT, "muted", wrap=True), 1), spacing=10), (self.view, 1), self.detail, on=self
        )
        self.setContentsMargins(0, 6, 0, 0)

    def show_scored(self, shown: ScoredView) -> None:
        """The same file under an edited formula keeps its filter and its selected row."""
        is_same = self._shown is not None and self._shown.scored.loaded.source is shown.scored.loaded.source
        self._shown, chosen = shown, self.view.chosen_row
        self._filter.set_options(
            (f"{subset} ({self._style.exact(len(rows))})", subset) for subset, rows in shown.subsets.items()
        )
        self._list_rows(self._subset if is_same and self._subset in shown.subsets else Subset.ALL)
        if is_same:
            self.view.show_row(chosen)
            self._describe(self.view.chosen_row)

    def _list_rows(self, subset: Subset) -> None:
        assert self._shown is not None
        self._subset = subset
        self._filter.show_value(subset)
        self.view.show_columns(_columns(self._shown, self._style), self._shown.subsets.get(subset))
        self._describe(None)

    def _describe(self, row: int | None) -> None:
        self.detail.setText("" if self._shown is None or row is None else shortened(self._shown.row_words(row), 700))
        self.detail.setVisible(row is not None)


def _columns(shown: ScoredView, style: NumberStyle) -> list[ShownColumn]:
    """The file's first column leads, since it mostly says which row this is; the truth stands by the prediction."""
    scored, loaded = shown.scored, shown.scored.loaded
    own = {one.name: ShownColumn(one, unreadable=loaded.unreadable.get(one.name)) for one in loaded.table}
    target = scored.matched.get(scored.card.formula.target)
    leading = [own.pop(name) for name in dict.fromkeys((loaded.table.names[0], target)) if name is not None]
    share = f"About {style.percent(scored.range_share or 0)} of rows fall between Low and High."
    return [
        *leading,
        ShownColumn(shown.prediction, "What the formula gives for this row.", Tone.TINTED),
        *(ShownColumn(end, share, Tone.TINTED) for end in shown.ends),
        *([ShownColumn(shown.warnings, tone=Tone.WARNING)] if Subset.WARNED in shown.subsets else []),
        *(ShownColumn(reason, _REASON) for reason in shown.reasons),
        *own.values(),
    ]
