"""A scored file: its rows on the left, and on the right how far to trust them."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from bann_desktop.model.names import fold
from bann_desktop.model.numbers import NumberStyle
from bann_desktop.model.words import listed
from bann_desktop.project.overview import left_out_counts
from bann_desktop.project.scored_view import ScoredView
from bann_desktop.ui.document import Document
from bann_desktop.ui.predict_page.drift import Drift
from bann_desktop.ui.predict_page.rows import ScoredRows
from bann_desktop.ui.widgets.layouts import card, column, splitter
from bann_desktop.ui.widgets.listing import left_out_rows
from bann_desktop.ui.widgets.notes import Note, Notes, Remedy
from bann_desktop.ui.widgets.notice import Severity
from bann_desktop.ui.widgets.text import label, shortened


class Results(QWidget):
    def __init__(self, document: Document, match_again: Callable[[], object]) -> None:
        super().__init__()
        self._style = document.style
        self._match_again = Remedy("Change that", "Point to the missing columns again.", match_again)
        self._shown: ScoredView | None = None
        self.rows, self.drift, self.left_out = ScoredRows(document.style), Drift(document), left_out_rows()
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the scored file")
        for tab, title in ((self.rows, "Predictions"), (self.drift, "Rules then and now"), (self.left_out, "")):
            self.tabs.addTab(tab, title)
        self.figure, self.error, self.range = label(role="strong", wrap=True), label(wrap=True), label(wrap=True)
        self.notes = Notes("Worth a look", "No warnings: these rows look like those that the formula learnt from.")
        side = QWidget()
        side.setMinimumWidth(280)
        column(card(self.figure, self.error, self.range), (self.notes, 1), on=side)
        column(splitter("predict", Qt.Orientation.Horizontal, (self.tabs, 3), (side, 1)), on=self)

    def show_scored(self, shown: ScoredView) -> None:
        if shown is self._shown:
            return
        scored, style = shown.scored, self._style
        if self._shown is None or self._shown.scored.loaded.source is not scored.loaded.source:
            self.tabs.setCurrentIndex(0)
        self._shown = shown
        self.rows.show_scored(shown)
        self.drift.show_drifts(scored.drift)
        self.left_out.show_count(self.tabs, left_out_counts(scored.loaded).total(), style)
        self.left_out.show_table(shown.left_out)
        figure, error = _error_words(shown, style)
        for widget, text in ((self.figure, figure), (self.error, error), (self.range, _range_words(shown, style))):
            widget.setText(text)
            widget.setVisible(bool(text))
        self.notes.show_notes([*map(Note, shown.cautions), *self._reading_notes(shown)])

    def _reading_notes(self, shown: ScoredView) -> list[Note]:
        scored = shown.scored
        notes = [] if shown.is_own_table else [Note(notice, Severity.INFO) for notice in scored.loaded.notices]
        if taken := [f'"{new}" as "{old}"' for old, new in scored.matched.items() if _letters(new) != _letters(old)]:
            notes.append(Note(f"Using {listed(taken)}.", Severity.INFO, self._match_again))
        return notes


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))


def _error_words(shown: ScoredView, style: NumberStyle) -> tuple[str, str]:
    """A heading and what follows it."""
    scored = shown.scored
    now, then = scored.errors, scored.promised
    promise = f"±{style.rounded(then.typical_miss)}" if then else ""
    if now and not shown.is_own_table:
        here = f"Typical miss ±{style.rounded(now.typical_miss)}"
        rows = f"Measured on {style.count(now.rows, 'row')} of this file"
        if then is None:
            return here, f"{rows}. Training held no rows out, so it promised nothing."
        return f"{here} now, {promise} promised", f"{rows}, and on held-out rows in training."
    heading = f"Expect a typical miss of {promise}" if then else "The typical miss is not known"
    if shown.is_own_table:
        return heading, "The formula learnt from this table, so its rows are no fresh test."
    return heading, f'This file has no values of "{shortened(scored.card.formula.target)}" to check against.'


def _range_words(shown: ScoredView, style: NumberStyle) -> str:
    share = shown.scored.range_share
    if share is None:
        is_rate = shown.scored.card.formula.positive is not None
        return "" if is_rate else "There are no ranges, since too few rows were held out to measure them."
    here = "" if shown.covered is None or shown.is_own_table else f" In this file, {style.percent(shown.covered)} do."
    return f"About {style.percent(share)} of rows like those in training fall between Low and High.{here}"
