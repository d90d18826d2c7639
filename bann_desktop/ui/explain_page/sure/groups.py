"""Two groups compared: the raw gap, and the gap with other things equal."""

from PySide6.QtWidgets import QLabel, QLayout

from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.project.setup import Setup
from bann_desktop.project.verdicts.gaps import GroupGap, GroupPair, compare_groups, group_names
from bann_desktop.ui.exhibits import report_action
from bann_desktop.ui.explain_page.context import Context
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import Choice, button_for
from bann_desktop.ui.widgets.layouts import STRETCH, column, framed, row
from bann_desktop.ui.widgets.notice import Notice, Placeholder, Severity
from bann_desktop.ui.widgets.text import label

_LANE = "compare groups"


class GroupsView(Panel):
    """The answer depends on the setup alone, and takes seconds on a wide table, so it is always a job."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._asked: tuple[Setup, GroupPair] | None = None
        self._shown: GroupGap | None = None
        self._column = Choice[str]("Column with the groups", self._choose_column)
        self._column.setPlaceholderText("Choose a column")
        self._first, self._second = (
            Choice[str](name, lambda _: self.invalidate()) for name in ("Group", "Other group")
        )
        for choice in (self._column, self._first, self._second):
            choice.setMinimumContentsLength(14)
        self._report = report_action(self, self._exhibit)
        self._raw, self._adjusted = ((label(role="title"), label(wrap=True)) for _ in range(2))
        self._disclaimer = label(role="muted", wrap=True)
        self.notice = Notice()
        gaps = _gap("The raw gap", *self._raw), _gap("With other things equal", *self._adjusted)
        self._result = framed(row(*((gap, 1) for gap in gaps), spacing=32), self._disclaimer, margin=16)
        self._empty = Placeholder(
            "Is one group higher than another, with other things equal?",
            "Choose the column that holds the groups. The other inputs on the Data page are accounted for.",
        )
        choosers = row(
            label("Compare rows where"), self._column, label("is"), self._first, label("against"), self._second, STRETCH
        )
        choosers.addWidget(button_for(self._report))
        column(choosers, self.notice, self._result, (self._empty, 100), STRETCH, on=self, spacing=8)

    def refresh(self) -> None:
        setup = self.document.setup
        if setup.target is None:
            return
        chosen = self._column.value if self._column.currentIndex() >= 0 else None
        self._column.set_options((name, name) for name in setup.readable.names if group_names(setup.table[name]))
        self._column.show_value(chosen)
        groups = self._groups(setup)
        for choice in (self._first, self._second):
            choice.setEnabled(groups is not None)
        self._empty.setVisible(groups is None)
        asked = (setup, groups) if groups else None
        if asked is None or asked != self._asked:
            self._ask(asked)

    def _groups(self, setup: Setup) -> GroupPair | None:
        """The groups chosen, or else the two commonest, with the smaller group first."""
        if self._column.currentIndex() < 0:
            return None
        names = group_names(setup.table[self._column.value])
        for choice, usual in ((self._first, names[1]), (self._second, names[0])):
            chosen = choice.value if choice.count() else None
            choice.set_options((name, name) for name in names)
            choice.show_value(chosen if chosen in names else usual)
        return GroupPair(self._column.value, self._first.value, self._second.value)

    def _choose_column(self, _name: str) -> None:
        for choice in (self._first, self._second):
            choice.set_options(())
        self.invalidate()

    def _ask(self, asked: tuple[Setup, GroupPair] | None) -> None:
        self._asked = asked
        self._result.hide()
        self._report.setEnabled(False)
        self.notice.clear()
        if asked is None:
            self.document.jobs.cancel(_LANE)
            return
        self.document.jobs.start(
            _LANE,
            lambda job: compare_groups(*asked, job.progress),
            self._show,
            label="Comparing the groups",
            refused=self.notice.say,
        )

    def _show(self, compared: GroupGap) -> None:
        self._shown, style = compared, self.document.style
        for labels, texts in (
            (self._raw, (compared.size_in_full(compared.gap.raw, style), compared.raw_sentence(style))),
            (self._adjusted, (compared.size_in_full(compared.gap.estimate, style), compared.adjusted_sentence(style))),
        ):
            for widget, text in zip(labels, texts, strict=True):
                widget.setText(text)
        self._disclaimer.setText(compared.disclaimer)
        self.notice.say(" ".join(compared.cautions(style)), Severity.WARNING)
        self._result.show()
        self._report.setEnabled(True)

    def _exhibit(self) -> Exhibit:
        assert self._shown is not None
        compared, style, groups = self._shown, self.document.style, self._shown.groups
        rows = (
            ("The raw gap", self._raw[0].text(), ""),
            ("With other things equal", self._adjusted[0].text(), compared.range_words(style)),
        )
        return Exhibit(
            f"{groups.column}: {groups.first} against {groups.second}",
            (Cells(("", "Gap", "95% range"), rows, numeric=(1, 2)),),
            " ".join([compared.raw_sentence(style), compared.adjusted_sentence(style), *compared.cautions(style)]),
            compared.disclaimer,
        )


def _gap(title: str, figure: QLabel, sentence: QLabel) -> QLayout:
    figure.setMinimumWidth(1)  # Or a huge one would widen the window.
    return column(label(title, "strong"), figure, sentence, STRETCH)
