"""A scored file: its rows, and the checks on them."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from bann_desktop.explain.row_warnings import RuleDrift, follows_calendar
from bann_desktop.model.words import listed, rule_words
from bann_desktop.project.report import Exhibit
from bann_desktop.project.scoring import scored_view
from bann_desktop.project.scoring.scored_view import Order, ScoredView
from bann_desktop.project.shaping.account import left_out_counts
from bann_desktop.support.arrays import Ints
from bann_desktop.ui import theme
from bann_desktop.ui.document import Document
from bann_desktop.ui.predict_page.scorer import Scorer
from bann_desktop.ui.theme import Icon
from bann_desktop.ui.widgets.controls import Choice
from bann_desktop.ui.widgets.dialogs import Severity
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.handing_on import actions_button, model_exhibit, report_action
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, row, tabbed
from bann_desktop.ui.widgets.reading_controls import Listing, Note, Notes, Remedy, reading_notes
from bann_desktop.ui.widgets.table_view import RIGHT, Index, ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, option_text, say, shortened

_NOT_DATA = "These rows of the file are not data. If the table starts at the wrong row, change the reading."
_LONGEST_LINE = 500
_MOST_REPORTED = 40  # Rows. A whole list belongs in the workbook.

_DRIFT_HEADINGS = ("Rule", "In training", "Now", "")
_RULE, _THEN, _NOW, _VERDICT = range(4)
_DRIFT_MEANING = (
    "The share of rows for which each rule holds or, for a slope, how far along it the average row is. A large change "
    "may mean new units, new spellings or a different kind of row. Double-click a rule to open it."
)


class Results(QWidget):
    def __init__(self, document: Document, cut_offs: QWidget, scorer: Scorer) -> None:
        super().__init__()
        tip = "Point to the missing columns again."
        self._match_again = Remedy("Change that", tip, lambda: scorer.score_again(renames={}))
        self._shown: ScoredView | None = None
        self._cut_offs = cut_offs
        self.rows, self.drift, self.left_out = ScoredRows(document), Drift(document), Listing("Left out", _NOT_DATA)
        tip = "Set one of this file's columns, such as an asking price, against the predictions."
        self._compared = Choice[str | None]("Column to compare", scorer.compare_with, tip=tip, letters=24)
        self.rows.choices.insertWidget(2, self._compared)
        self.figure, self.warning = label(role="muted", wrap=True), label(role="caution", wrap=True)
        self.remarks = label(wrap=True)
        self.notes = Notes("Worth a look", "No warnings: these rows look like those that the formula learnt from.")
        self._checks = boxed(row((column(self.remarks, (self.notes, 1)), 2), (self.drift, 3), spacing=12))
        self._checks.setContentsMargins(0, 8, 0, 0)
        titles = {self.rows: "Predictions", cut_offs: "Cut-offs", self._checks: "", self.left_out: ""}
        self.tabs = tabbed("Views of the scored file", titles)
        column((self.tabs, 1), self.warning, self.figure, on=self, spacing=2)

    def show_scored(self, shown: ScoredView, renames: Mapping[str, str]) -> None:
        if shown is self._shown:
            return
        scored, style = shown.scored, shown.scored.style
        if self._shown is None or self._shown.scored.loaded.source is not scored.loaded.source:
            self.clear()
        self._shown = shown
        self.rows.show_scored(shown)
        offers = [(f"Compare with {option_text(name)}", name) for name in shown.comparable]
        self._compared.set_options([("Compare with nothing" if scored.compared else "Compare with…", None), *offers])
        self._compared.show_value(scored.compared if scored.compared in shown.comparable else None)
        self._compared.setVisible(bool(offers))
        self.drift.show_drifts(scored.drift)
        self.left_out.show_count(self.tabs, left_out_counts(scored.loaded).total(), style)
        self.left_out.show_table(shown.left_out)
        say(self.figure, scored_view.error_words(scored, is_fresh=not (shown.is_own_table or scored.compared)))
        stability = "" if shown.is_own_table else scored_view.stability_words(scored)
        say(self.remarks, " ".join([*shown.remarks, stability]).strip())
        notes = [Note(text, Severity.WARNING) for text in shown.cautions]
        if taken := [
            f'"{new}" as "{old}"'
            for old, new in renames.items()
            if old in scored.matched.names and new != scored.compared
        ]:
            notes.append(Note(f"Using {listed(taken)}.", remedy=self._match_again))
        notes += [] if shown.is_own_table else reading_notes(scored.loaded)
        self.notes.show_notes(notes)
        warnings = [note.text for note in notes if note.severity]
        others = f" See Checks for {style.count(len(warnings) - 1, 'more warning')}." if warnings[1:] else ""
        say(self.warning, shortened(warnings[0], _LONGEST_LINE) + others if warnings else "")
        self.tabs.setTabText(self.tabs.indexOf(self._checks), f"Checks ({len(warnings)})" if warnings else "Checks")
        self.tabs.setTabVisible(self.tabs.indexOf(self._cut_offs), not scored.model.kind.has_units)

    def clear(self) -> None:
        self._shown = None
        self.rows.clear()
        self.tabs.setCurrentIndex(0)


class ScoredRows(QWidget):
    def __init__(self, document: Document, usual_order: Order | None = None) -> None:
        super().__init__()
        self._document, self._usual_order = document, usual_order
        self._shown: ScoredView | None = None
        self.view = TableView("Scored rows")
        self.view.row_chosen.connect(self._describe)
        self.view.addAction(report_action(self.view, self._exhibit))
        tip = "Saving writes the rows that are listed, in this order."
        every = [(scored_view.ALL_ROWS, scored_view.ALL_ROWS)]
        self._subset = Choice[str]("Rows to show", lambda _: self._list_rows(), every, tip=tip, letters=24)
        self._order = Choice[Order]("Order of the rows", lambda _: self._list_rows(), tip=tip, letters=28)
        self.detail = label(wrap=True)
        menu = actions_button(self.view, "the scored rows")
        self.choices = row(self._subset, self._order, STRETCH, menu, spacing=8)
        column(self.choices, (self.view, 1), self.detail, on=self)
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
        order = self._order.value_if_any
        if self._shown and shown.scored.compared not in (None, self._shown.scored.compared):
            order = shown.sent_order
        elif self._shown is None or order not in shown.keys or shown.usual_order is not self._shown.usual_order:
            order = self._usual_order if self._usual_order in shown.keys else shown.usual_order
        self._order.offer(shown.keys, order)
        self._shown, subset, chosen = shown, self._subset.value, self.view.chosen_row
        style = self._document.style
        self._subset.set_options(
            (f"{shortened(name, 60)} ({style.exact(count)})", name) for name, count in shown.counts().items()
        )
        self._subset.show_value(subset if subset in shown.subsets else scored_view.ALL_ROWS)
        self._list_rows()
        self.view.show_row(chosen)
        self._describe(self.view.chosen_row)

    def clear(self) -> None:
        self._shown = None
        self._subset.show_value(scored_view.ALL_ROWS)
        self.view.show_columns([])

    def _list_rows(self) -> None:
        assert self._shown is not None
        self.view.show_columns(self._columns(self._shown), self.listed)
        self.view.scrollToTop()
        self._describe(None)

    def _describe(self, row: int | None) -> None:
        lines = [] if self._shown is None or row is None else self._shown.row_words(row)
        say(self.detail, "\n".join(shortened(line, _LONGEST_LINE) for line in lines))

    def _columns(self, shown: ScoredView) -> list[ShownColumn]:
        """What names the row comes first, then the answer and its reasons, and then what they were worked out from."""
        scored, loaded, style = shown.scored, shown.scored.loaded, shown.file_style
        (firsts, others), read = shown.own_columns(self._document.setup), scored.matched.names.values()

        # Where every listed row is selected, only the rank says anything.
        answers = shown.answers[:-1] if self._subset.value == scored_view.SELECTED_ROWS else shown.answers

        def own(name: str) -> ShownColumn:
            is_name = name in firsts and name not in read
            return ShownColumn(loaded.table[name], unreadable=loaded.unreadable.get(name), style=style, is_name=is_name)

        return [
            *map(own, firsts),
            *(ShownColumn(one.column, one.tip, Tone.TINTED, words=one.numerals) for one in answers),
            *(ShownColumn(one.column, one.tip) for one in shown.reasons),
            *([ShownColumn(shown.warnings, tone=Tone.WARNING)] if scored.warnings.flagged else []),
            *([ShownColumn(scored.uses, "What training did with the row.")] if scored.uses else []),
            *map(own, sorted(others, key=lambda name: name not in read)),
        ]

    def _exhibit(self) -> Exhibit:
        assert self._shown is not None
        title = f'Predictions for "{self._shown.scored.loaded.source.name}"'
        sentence = f"{self._subset.value}, {self._order.value.lower()}. {self._shown.selection}".strip()
        # A page has no room for the reasons, or for the columns after them.
        last = max(at for at, one in enumerate(self.view.columns) if one.tone is Tone.TINTED)
        return model_exhibit(title, self.view.model(), sentence, range(last + 1), _MOST_REPORTED, numbered=True)


class Drift(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.drifts: Sequence[RuleDrift] = ()
        self.view = view = Grid("Rules then and now", _DRIFT_HEADINGS, wide=[_RULE])
        view.setItemDelegate(_Bars(self))
        view.verticalHeader().setDefaultAlignment(RIGHT)
        view.verticalHeader().show()
        view.activated.connect(lambda index: self._document.point_at_rule(self.drifts[index.row()].number - 1))
        column(label(_DRIFT_MEANING, "muted", wrap=True), (view, 1), on=self)

    def show_drifts(self, drifts: Sequence[RuleDrift]) -> None:
        self.drifts, style = drifts, self._document.style
        self.view.setRowCount(len(drifts))
        self.view.setVerticalHeaderLabels([str(drift.number) for drift in drifts])
        for line, drift in enumerate(drifts):
            verdict, why = "Changed" if drift.warning else "", drift.warning
            if follows_calendar(drift.rule):
                verdict, why = "Moves with the date", "This rule reads a date, so its share is expected to change."
            self.view.put(line, _RULE, shortened(rule_words(drift.rule, style), 600))
            self.view.put(line, _THEN, style.percent(drift.then), tip=why)
            self.view.put(line, _NOW, style.percent(drift.now), tip=why)
            self.view.put(line, _VERDICT, verdict, tip=why, picture=Icon.WARNING if drift.warning else None)
        self.view.fit_to_text(dict.fromkeys((_THEN, _NOW), self.fontMetrics().horizontalAdvance("0" * 17)))


class _Bars(QStyledItemDelegate):
    """Draws each share as a bar, to the right of its figure."""

    def __init__(self, owner: Drift) -> None:
        super().__init__(owner)
        self._owner = owner

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if index.column() not in (_THEN, _NOW):
            return
        drift, colors = self._owner.drifts[index.row()], theme.colors()
        share, ink = drift.then, colors.neutral
        if index.column() == _NOW:
            share, ink = drift.now, colors.warning if drift.warning else colors.accent
        track = QRectF(option.rect.adjusted(option.fontMetrics.horizontalAdvance(">99.9%") + 10, 0, -12, 0))
        track = QRectF(track.left(), track.center().y() - 3, track.width(), 6)  # A long rule makes its row taller.
        painter.fillRect(track, QColor(colors.window))
        track.setWidth(track.width() * share)
        painter.fillRect(track, QColor(ink))
