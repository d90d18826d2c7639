"""A scored file: its rows on the left, and on the right how far to trust them."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed
from bann_desktop.project.overview import left_out_counts
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.ui.document import Document
from bann_desktop.ui.predict_page.drift import Drift
from bann_desktop.ui.predict_page.rows import ScoredRows
from bann_desktop.ui.widgets.layouts import card, column, splitter
from bann_desktop.ui.widgets.listing import left_out_rows
from bann_desktop.ui.widgets.notes import Note, Notes, Remedy, reading_notes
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

    def show_scored(self, shown: ScoredView, renames: Mapping[str, str]) -> None:
        if shown is self._shown:
            return
        scored, style = shown.scored, self._style
        if self._shown is None or self._shown.scored.loaded.source is not scored.loaded.source:
            self.clear()
        self._shown = shown
        self.rows.show_scored(shown)
        self.drift.show_drifts(scored.drift)
        self.left_out.show_count(self.tabs, left_out_counts(scored.loaded).total(), style)
        self.left_out.show_table(shown.left_out)
        figure, error = _error_words(shown, style)
        for widget, text in ((self.figure, figure), (self.error, error), (self.range, _range_words(shown, style))):
            widget.setText(text)
            widget.setVisible(bool(text))
        notes = [Note(text, Severity.WARNING) for text in shown.cautions]
        if taken := [f'"{new}" as "{old}"' for old, new in renames.items() if old in scored.matched]:
            notes.append(Note(f"Using {listed(taken)}.", remedy=self._match_again))
        self.notes.show_notes(notes if shown.is_own_table else [*notes, *reading_notes(scored.loaded)])

    def clear(self) -> None:
        self._shown = None
        self.rows.clear()
        self.tabs.setCurrentIndex(0)


def _error_words(shown: ScoredView, style: NumberStyle) -> tuple[str, str]:
    """A heading and what follows it."""
    scored = shown.scored
    now, then = None if shown.is_own_table else scored.errors, scored.promised
    if shown.is_own_table:
        here = "The formula learnt from this table, so its rows are no fresh test."
    elif now:
        lean = f", where predictions run {'high' if now.bias > 0 else 'low'} by {style.rounded(abs(now.bias))}"
        leans = abs(now.bias) > now.typical_miss / 2
        here = f"Measured on {style.count(now.rows, 'row')} of this file{lean if leans else ''}."
    else:
        here = f'This file has no values of "{shortened(scored.model.formula.target)}" to check against.'
    figures = [
        f"±{style.rounded(errors.typical_miss)} {when}" for errors, when in ((now, "now"), (then, "promised")) if errors
    ]
    promise = "The promise comes from the validation and test rows." if then else "Training held no rows out."
    return f"Typical miss {', '.join(figures) or 'not known'}", f"{here} {promise}"


def _range_words(shown: ScoredView, style: NumberStyle) -> str:
    share = shown.scored.range_share
    if share is None:
        is_rate = shown.scored.model.formula.positive is not None
        return "" if is_rate else "There are no ranges, since too few rows were held out to measure them."
    here = "" if shown.covered is None or shown.is_own_table else f" In this file, {style.percent(shown.covered)} do."
    return f"About {style.percent(share)} of rows like those in training fall between Low and High.{here}"
