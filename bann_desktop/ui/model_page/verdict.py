"""What the last edit did to the error, or what the drag under way would do."""

from PySide6.QtWidgets import QLabel, QLayout

from bann_desktop.model.language.changes import change_words
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.metrics import Errors
from bann_desktop.project.verdicts.review import Effect, Review
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import check_box
from bann_desktop.ui.widgets.layouts import card, column, row
from bann_desktop.ui.widgets.text import label, tooltip

_MEANINGS = {
    "As trained": "The typical miss of the formula that training gave, before any edit.",
    "Before this edit": "The typical miss one step back in the history.",
    "Now": "The typical miss of the formula as it stands. MSE is the mean of the squared misses.",
    "Rows affected": "How many rows of the table got a different prediction from this edit.",
}


class Verdict(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._preview: Effect | None = None
        self.figures = {title: (label(role="strong"), label(role="muted")) for title in _MEANINGS}
        self._show_test = check_box(
            "Test rows",
            "Test rows are kept for a last, honest check. If you tune the formula to them, they stop being one.",
            lambda _: self.invalidate(),
        )
        self.others = label(wrap=True)
        cells = ((_cell(title, *labels), 1) for title, labels in self.figures.items())
        column(card(row(*cells, self._show_test), self.others, margin=6), on=self)
        document.previewed.connect(self._show_preview)
        document.opened.connect(lambda: self._show_test.setChecked(False))

    def refresh(self) -> None:
        document, review = self.document, self.document.review
        *earlier, last = document.analysis.done
        before, now = earlier[-1].effect if earlier else None, last.effect
        if self._preview:
            before, now = now, self._preview
        if now is None or now.rows_affected is None:
            before = None
        for title, errors in (("As trained", review and review.as_trained), ("Before this edit", before), ("Now", now)):
            miss = f"±{document.style.rounded(errors.typical_miss, 4)}" if errors else "–"
            self._put(title, miss, f"MSE {document.style.rounded(errors.mse, 4)}" if errors else "")
        if before and now:
            figure = self.figures["Now"][0]
            figure.setText(f"{figure.text()}  {change_words(before.typical_miss, now.typical_miss, document.style)}")
        affected = document.style.exact(now.rows_affected) if now and now.rows_affected is not None else "–"
        self._put("Rows affected", affected, f"of {document.style.exact(document.setup.table.rows)}")
        self.others.setVisible(self._show_test.isChecked())
        self.others.setText(_other_rows(review, document.style) if review else "")

    def _put(self, title: str, figure: str, detail: str) -> None:
        for widget, text in zip(self.figures[title], (figure, detail), strict=True):
            widget.setText(text)

    def _show_preview(self, effect: Effect | None) -> None:
        self._preview = effect
        self.invalidate()


def _cell(title: str, figure: QLabel, detail: QLabel) -> QLayout:
    heading = label(title, "muted")
    for widget in (heading, figure, detail):
        widget.setToolTip(tooltip(_MEANINGS[title]))
        widget.setMinimumWidth(1)
    return column(heading, figure, detail, spacing=0)


def _other_rows(review: Review, style: NumberStyle) -> str:
    def figures(name: str, errors: Errors | None) -> str:
        if errors is None:
            return f"{name}: none."
        return f"{name}: ±{style.rounded(errors.typical_miss, 4)}, MSE {style.rounded(errors.mse, 4)}."

    test = "Test rows, before the refit" if review.state.before_refit else "Test rows"
    return f"{figures(test, review.test)}   {figures('All rows', review.all_rows)}"
