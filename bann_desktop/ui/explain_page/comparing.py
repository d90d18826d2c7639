"""Why two groups, periods, rows or formulas differ. For two groups, also the gap with other things equal."""

from dataclasses import replace
from enum import StrEnum
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame

from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.waterfalls import Waterfall
from bann_desktop.project.explanation import (
    Explanation,
    GapIn,
    GroupBridge,
    bases,
    find_row,
    gaps_offered,
    group_bridge,
    row_bridge,
)
from bann_desktop.project.report import GroupPair, ReportSection
from bann_desktop.project.setup import Setup
from bann_desktop.project.verdicts.gaps import GroupGap, compare_groups, held_equal_on_offer, pair_in_question
from bann_desktop.ui.charts.effect_charts import BridgeChart
from bann_desktop.ui.document import Document
from bann_desktop.ui.explain_page.side_by_side import SideBySideView
from bann_desktop.ui.explain_page.views import Context, Show, View
from bann_desktop.ui.widgets.controls import Choice, Field, TickList, check_box
from bann_desktop.ui.widgets.dialogs import Notice, Severity
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.layouts import STRETCH, Item, column, framed, row, splitter, stacked
from bann_desktop.ui.widgets.text import label, option_text, say, tooltip


class _Other(StrEnum):
    ROWS = "Two rows"
    FORMULAS = "Two formulas"


_Pair = tuple[int, int]
_Question = tuple[Basis | _Other, _Pair | None, GapIn, GroupPair | None]
_ENDS = ("From", "To")
_CHOICE_WIDTH = 14  # Letters.
_LANE = "compare groups"


class DifferenceView(View[_Question]):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._setup: Setup | None = None
        self._pair: _Pair | None = None
        tip = "Two periods of a date, two groups of any column, two rows or two formulas."
        self._basis = Choice[Basis | _Other]("What to compare", lambda _: self._choose_pair(None), tip=tip)
        self._choices = [Choice[int](f"{end} group", lambda _: self._choose_groups()) for end in _ENDS]
        tip = "Type the row's ID, date or number, and press Enter."
        self._fields = [Field(f"{end} row", partial(self._choose_row, at), tip=tip) for at, end in enumerate(_ENDS)]
        self._labels = [label(end.lower()) for end in _ENDS]
        self._summing = Choice[GapIn]("Averages or totals", lambda _: self.refresh())
        self._notice, self._chart, self.gap = Notice(), BridgeChart(), GapCard(self.document)
        choices: list[QComboBox] = [self._basis, *self._choices, self._summing]
        for choice in choices:
            choice.setMaximumWidth(2 * _CHOICE_WIDTH * self.fontMetrics().averageCharWidth())
        for field in self._fields:
            field.setFixedWidth(_CHOICE_WIDTH * self.fontMetrics().averageCharWidth())
            field.complained.connect(self._notice.say)
            field.hide()
        controls: list[Item] = [label("Compare"), (self._basis, 1)]
        for words, group, field in zip(self._labels, self._choices, self._fields, strict=True):
            controls += words, (group, 1), field
        two_groups = splitter("explain-gap", Qt.Orientation.Horizontal, (self._chart, 4), (self.gap, 5))
        self._bodies = stacked(two_groups, SideBySideView(context))
        column(row(*controls, (self._summing, 1), STRETCH, spacing=8), self._notice, (self._bodies, 1), on=self)

    def question(self) -> _Question:
        setup, style = self.document.setup, self.document.style
        asked = pair_in_question(setup, self.document.analysis.report.gap)
        if setup is not self._setup:
            self._offer(setup, asked)
        basis, ways = self._basis.value, gaps_offered(self.document.state)
        summing = self._summing.offer_again(ways, ways[0], lambda one: option_text(one.words(style)))
        self._summing.setVisible(isinstance(basis, Basis) and len(ways) > 1)
        for words, choice, field in zip(self._labels, self._choices, self._fields, strict=True):
            words.setVisible(basis is not _Other.FORMULAS)
            choice.setVisible(isinstance(basis, Basis))
            field.setVisible(basis is _Other.ROWS)
        self._bodies.setCurrentIndex(basis is _Other.FORMULAS)
        if basis is _Other.ROWS and self._pair is None:
            first = self.document.selected_row or 0
            self._pair = first, (first + 1) % setup.table.rows
            for field, index in zip(self._fields, self._pair, strict=True):
                field.show_text("")
                field.setPlaceholderText(f"Row {style.exact(index + 1)}")
        return basis, self._pair, summing, asked

    def answer(self, explanation: Explanation, question: _Question) -> Show:
        basis, pair, summing, asked = question
        if isinstance(basis, Basis):
            found = group_bridge(explanation, basis, pair, self.numbers, summing, asked)
            return partial(self._show_groups, basis, found)
        if pair and basis is _Other.ROWS:
            return partial(self._show, row_bridge(explanation, pair, self.numbers), None)
        return partial(self.gap.show_for, None)  # Two formulas are a view of their own.

    def _show_groups(self, basis: Basis, found: GroupBridge) -> None:
        for choice, code in zip(self._choices, found.pair, strict=True):
            choice.offer(found.choices, code, lambda one: option_text(found.choices[one]))
        self._show(found.figure, found.values and GroupPair(basis.column, found.values[1], found.values[0]))

    def _show(self, figure: Waterfall, groups: GroupPair | None) -> None:
        self.gap.show_for(groups)
        self._chart.show_figure(figure)

    def _offer(self, setup: Setup, asked: GroupPair | None) -> None:
        """What was chosen lasts as long as the table does."""
        found, style = bases(self.document.state), self.document.style
        found.sort(key=lambda basis: asked is None or basis.column != asked.column)
        offered: list[Basis | _Other] = [*found[:1], *_Other, *found[1:]]
        is_same_table = self._setup is not None and self._setup.loaded is setup.loaded
        chosen = self._basis.value if is_same_table and self._basis.value in offered else offered[0]
        if not is_same_table or chosen != self._basis.value:
            self._pair = None
        self._setup = setup
        self._basis.offer(offered, chosen, lambda one: option_text(one.words(style) if isinstance(one, Basis) else one))

    def _choose_pair(self, pair: _Pair | None) -> None:
        self._pair = pair
        self._notice.clear()
        self.refresh()

    def _choose_groups(self) -> None:
        self._choose_pair((self._choices[0].value, self._choices[1].value))

    def _choose_row(self, place: int, text: str) -> None:
        assert self._pair is not None
        if text.strip():
            index = find_row(self.document.setup, text, self.document.style)
            self._fields[place].setPlaceholderText(f"Row {self.numbers.exact(index + 1)}")
            self._choose_pair((self._pair[0], index) if place else (index, self._pair[1]))


class GapCard(QFrame):
    """The gap depends on the setup alone, and takes seconds on a wide table, so it is always a job."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._asked: tuple[Setup, GroupPair] | None = None
        self._gap: GroupGap | None = None
        self.sentence, self.notice = label(wrap=True), Notice()
        self.table = Grid("The gap", [""], wide=[0])
        self._held = TickList("Held equal", self._change)
        self._within = Choice[str | None]("Within each", lambda _: self._change())
        self._leads = check_box("Lead the report with this gap", "The workbook opens on it too.", self._lead)
        held = column(label("Held equal", "muted"), (self._held, 1), spacing=2)
        within = column(label("Within each", "muted"), self._within, STRETCH, self._leads, spacing=2)
        title = label("With other things equal", "strong")
        framed(
            title, self.sentence, self.notice, (self.table, 3), (row((held, 1), (within, 1), spacing=12), 2), on=self
        )
        document.changed.connect(self._show_whether_it_leads)

    def show_for(self, groups: GroupPair | None) -> None:
        """What is held equal stays as it was last chosen for that column."""
        setup, style = self._document.setup, self._document.style
        self.setVisible(groups is not None)
        if groups is None:
            self._asked = None
            self._document.jobs.cancel(_LANE)
            return
        earlier = (self._asked and self._asked[1], self._document.analysis.report.gap)
        last = next((one for one in earlier if one and one.column == groups.column), groups)
        offered = held_equal_on_offer(setup, groups.column)
        within = last.within if last.within in offered else None
        self._held.offer({name: style.name(name) for name in offered}, set(offered) - set(last.left_free))
        self._within.offer([None, *offered], within, lambda name: option_text(style.name(name) if name else "(none)"))
        self._ask(replace(groups, left_free=last.left_free, within=within))

    def _change(self) -> None:
        assert self._asked is not None
        left_free = tuple(name for name in self._held.offered if name not in self._held.ticked)
        self._ask(replace(self._asked[1], left_free=left_free, within=self._within.value))

    def _ask(self, groups: GroupPair) -> None:
        last, asked = self._asked, (self._document.setup, groups)
        if asked == last:
            if self._gap:  # The formula may have been edited.
                self._show(self._gap)
            return
        self._asked, self._gap = asked, None
        self.sentence.setText("Working it out…")
        self.table.setRowCount(0)
        self.notice.clear()
        self._document.jobs.start(
            _LANE,
            lambda job: compare_groups(*asked, job.progress),
            self._show,
            label="Comparing the groups",
            refused=self._refuse,
        )
        if last and last[0] is asked[0] and last[1].column == groups.column and self._leads.isChecked():
            self._lead(True)
        self._show_whether_it_leads()

    def _refuse(self, message: str) -> None:
        say(self.sentence, "")
        self.notice.say(message)

    def _show(self, gap: GroupGap) -> None:
        self._gap, style = gap, self._document.style
        cells = gap.cells(style)
        beside = gap.beside(self._document.formula, style) if self._document.formula else ""
        say(self.sentence, " ".join(filter(None, (gap.adjusted_sentence(style), gap.range_sentence(style), beside))))
        self.sentence.setToolTip(tooltip(gap.disclaimer(style)))
        self.notice.say(" ".join(gap.cautions(style)), Severity.WARNING)
        self.table.set_headings(cells.headings, cells.numeric, wide=[len(cells.headings) - 1])
        self.table.fill(cells.rows)

    def _show_whether_it_leads(self) -> None:
        choices = self._document.analysis.report
        leading = ReportSection.GAP not in choices.left_out and pair_in_question(self._document.setup, choices.gap)
        self._leads.setChecked(self._asked is not None and self._asked[1] == leading)

    def _lead(self, leads: bool) -> None:
        assert self._asked is not None
        choices = self._document.analysis.report.including({ReportSection.GAP}, leads)
        self._document.set_report(replace(choices, gap=self._asked[1]))
