"""The strip above every page: what to predict, Train, and how well the formula does."""

from collections.abc import Sequence

from PySide6.QtGui import QAction

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.verdicts.review import Review
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.training import Training
from bann_desktop.ui.widgets.controls import Choice, button_for, menu_button
from bann_desktop.ui.widgets.layouts import card, column, row
from bann_desktop.ui.widgets.notice import Notice, Severity
from bann_desktop.ui.widgets.text import label, tooltip

_MEANING = (
    "The typical miss is how far a prediction is from the truth, on average, in rows that training did not fit. Beside "
    "it are the misses of two simple rivals: always guessing the average, and a straight-line fit of all the inputs."
)


class Headline(Panel):
    def __init__(self, document: Document, training: Training, exports: Sequence[QAction]) -> None:
        super().__init__(document)
        self._training = training
        self.target = Choice[str]("Column to predict", self._choose_target)
        self.target.setPlaceholderText("Choose a column")
        self.target.setMinimumContentsLength(14)
        self.target.setToolTip(tooltip("The number to explain. A yes/no column works too."))
        self.figure, self.detail = label(role="heading"), label(role="muted", wrap=True)
        self.figure.setMinimumWidth(1)  # Or a huge miss would widen the window.
        self.figure.setToolTip(tooltip(_MEANING))
        self.caveats = Notice()
        self._export = menu_button("Export", "Make a report, a workbook or a query from the formula.", exports)
        strip = row(
            label("Column to predict", "strong"),
            self.target,
            button_for(training.train, primary=True),
            button_for(training.stop),
            label("  "),
            self.figure,
            (self.detail, 1),
            self._export,
            spacing=8,
        )
        column(card(strip), self.caveats, on=self, spacing=4)
        training.progressed.connect(self.invalidate)
        document.jobs.changed.connect(self.invalidate)

    def refresh(self) -> None:
        document = self.document
        target = document.setup.target
        self.target.set_options((name, name) for name in document.setup.table.names)
        self._export.setEnabled(document.formula is not None)
        if not document.is_changing:
            self.target.show_value(target.name if target else None)
        if self._training.run:
            self._say("Training…", "Stop whenever you like. The rules found so far are kept.")
        elif target is None:
            self._say("", "Choose a column, then press Train.")
        elif document.formula is None:
            self._say("", "Press Train. No setting is needed.")
        elif document.review is None:
            self.detail.setText("Working out the new figures…")
            return
        else:
            self._say(*_figures(document.review, document.style))
        self.caveats.say(" ".join(self._caveats()), Severity.INFO)

    def _say(self, figure: str, detail: str) -> None:
        self.figure.setText(figure)
        self.detail.setText(detail)

    def _caveats(self) -> list[str]:
        target, review = self.document.setup.target, self.document.review
        notes = []
        if target and target.positive is not None:
            notes.append(
                f'"{target.positive}" counts as 1 and the other answer as 0, so a prediction is an estimated rate '
                "(0.25 is 25%). It can stray outside 0–100%."
            )
        if review and review.state.caveat:
            notes.append(review.state.caveat)
        return notes

    def _choose_target(self, name: str) -> None:
        self.document.change_setup(
            lambda setup, _: setup.with_target(name), f"Chose to predict {name}", "Checking the columns"
        )


def _figures(review: Review, style: NumberStyle) -> tuple[str, str]:
    detail = "on " + style.count(review.judging.rows, f"{review.state.setup.judging_name} row")
    if rivals := review.yardsticks:
        average, line = (style.rounded(errors.typical_miss) for errors in (rivals.average, rivals.straight_line))
        detail += f" (guessing the average: ±{average}, straight line: ±{line})."
        if rivals.straight_line.typical_miss < review.judging.typical_miss:
            detail += " The straight line does better."
    return f"Typical miss ±{style.rounded(review.judging.typical_miss)}", detail
