"""What each row is used for: the table as it was read, the rows left out, their account, and the way of testing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtWidgets import QBoxLayout, QFrame, QTabWidget

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.folds import FoldsBy
from bann_desktop.project.overview import Overview, Role, roles
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping import account
from bann_desktop.project.shaping.account import AccountLine, RowUse
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import NO_OPTION, Choice, Field, button
from bann_desktop.ui.widgets.grid import LabelGrid
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, framed, row
from bann_desktop.ui.widgets.reading_controls import Listing
from bann_desktop.ui.widgets.table_view import ShownColumn, TableView, Tone
from bann_desktop.ui.widgets.text import label, option_text, say, shortened

_TONES = {Role.TARGET: Tone.TINTED, Role.IGNORED: Tone.MUTED}
_LONGEST_TIP = 300
_LEAVE_TIP = "Stop learning from the selected rows. They still get predictions."
_BRING_TIP = "Learn from the selected rows again."
_DROP_TIP = "Read the file without the selected rows, as for a subtotal or a repeated header."

_LEFT_OUT_MEANING = (
    "Nothing is learnt from these rows. Each line shows the first of its rows, numbered as in a spreadsheet. Select a "
    "line to bring its rows back. If the table starts at the wrong row, change the reading."
)

_MOST_LINES = 9
_WAYS = {None: "Let the app choose", FoldsBy.RANDOM: "At random", FoldsBy.TIME: "By time", FoldsBy.GROUP: "By group"}
_HOW = (
    "The formula learns from every row. Its figure comes from training again with some rows held out. A series is "
    "tested by time. If a customer or a shop has several rows, and the next will be a new one, test by group."
)
_SEALING = "Rows that nothing learns from, for a reviewer's last test: a share such as 20%, or the date to start from."


class RowsPreview(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._setup: Setup | None = None
        self._use: RowUse | None = None
        self.view = TableView("Rows")
        self._left_out: Ints = np.arange(0)
        self.view.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.view.row_chosen.connect(document.select_row)
        self.view.selectionModel().selectionChanged.connect(self._offer_commands)
        leave_out = partial(account.with_rows_left_out, reason=account.BY_HAND)
        self._leave_out, self._bring_back, self._drop = commands = (
            button("Leave out selected", _LEAVE_TIP, partial(self._change_rows, "Left out", leave_out)),
            button(
                "Bring back", _BRING_TIP, partial(self._change_rows, "Brought back", account.with_rows_brought_back)
            ),
            button("Not data", _DROP_TIP, self._drop_rows),
        )
        tip = "Show only the rows that have one use."
        self._filter = Choice[RowUse | None]("Rows to show", self._choose, tip=tip, letters=18)
        hint = label("Values as the app read them. The file is never changed.", "muted", wrap=True)
        column(row(self._filter, (hint, 1), *commands), (self.view, 1), on=self)
        self.setContentsMargins(0, 6, 0, 0)
        for command in commands:
            command.hide()
        document.opened.connect(self._clear)

    def refresh(self) -> None:
        if self.document.setup is not self._setup:
            self._list_rows()
        self.view.show_row(self.document.selected_row)
        self._offer_commands()

    def reveal(self, name: str, row: int | None = None) -> None:
        if row is not None:
            self._choose(None)
            self.document.select_row(row)
        setup = self.document.setup
        columns_before = 1 if _has_uses(setup) else 0
        self.view.show_column(columns_before + setup.table.names.index(name))

    def _clear(self) -> None:
        self._use = self._setup = None
        self.view.show_columns([])

    def _choose(self, use: RowUse | None) -> None:
        self._use, self._setup = use, None
        self.refresh()

    def _list_rows(self) -> None:
        setup, style = self.document.setup, self.document.style
        self._setup, uses = setup, account.rows_by_use(setup)
        self._use = self._use if self._use in uses else None
        self._filter.set_options(
            [("All rows", None), *((f"{use} ({style.exact(len(rows))})", use) for use, rows in uses.items())]
        )
        self._filter.show_value(self._use)
        self._filter.setVisible(_has_uses(setup))
        columns = [
            ShownColumn(
                setup.table[name],
                f"{name[:_LONGEST_TIP]}\n{setup.table[name].kind.capitalize()}, {role.lower()}",
                _TONES.get(role, Tone.PLAIN),
                setup.loaded.unreadable.get(name),
                style=style,
                is_aligned=True,
            )
            for name, role in roles(setup).items()
        ]
        if _has_uses(setup):
            columns.insert(0, ShownColumn(account.use_column(uses, setup.table.rows), tone=Tone.MUTED))
        self._left_out = uses.get(RowUse.LEFT_OUT, np.arange(0))
        self.view.show_columns(columns, None if self._use is None else uses[self._use])

    def _change_rows(self, verb: str, work: Callable[[Setup, Ints], Setup]) -> None:
        """Row numbers are those of the table on screen, which a change that is still queued may replace."""
        shown, rows = self.document.setup.loaded, self.view.selected_rows

        def checked(setup: Setup) -> Setup:
            if setup.loaded is not shown:
                raise UserError("The table changed in the meantime. Select the rows again.")
            return work(setup, rows)

        changes.change_setup(self.document, checked, f"{verb} {self.document.style.count(len(rows), 'row')}")

    def _drop_rows(self) -> None:
        """As if they were not in the file, so that they no longer sway what kind a column is."""
        in_file = self.document.setup.loaded.file_rows()[self.view.selected_rows] + 1
        description = f"Marked {self.document.style.count(len(in_file), 'row')} as not data"
        changes.set_reading(self.document, lambda asked: asked.dropping(in_file), description)

    def _offer_commands(self) -> None:
        rows = self.view.selected_rows
        is_left_out = np.isin(rows, self._left_out, kind="table")
        self._leave_out.setVisible(not is_left_out.all())
        self._bring_back.setVisible(bool(is_left_out.any()))
        self._drop.setVisible(len(rows) > 0 and not self.document.setup.loaded.asked.changes_rows)


def _has_uses(setup: Setup) -> bool:
    """Whether rows differ in their use, which then gets a column of its own."""
    return setup.target is not None or bool(setup.exclusions)


class LeftOutList(Listing):
    def __init__(self, document: Document) -> None:
        super().__init__("Left out", _LEFT_OUT_MEANING)
        self._document = document
        self._shown: Setup | None = None
        self._bring_back = button("Bring back", "Use the selected line's rows after all.", self._bring_line_back)
        self._bring_back.setEnabled(False)
        cast(QBoxLayout, self.layout()).addLayout(row(self._bring_back, STRETCH))
        self.view.row_chosen.connect(lambda: self._bring_back.setEnabled(True))

    def show_setup(self, setup: Setup, tabs: QTabWidget) -> None:
        shown, style = self._shown, self._document.style
        if (
            shown
            and shown.table is setup.table
            and (shown.exclusions, shown.captions) == (setup.exclusions, setup.captions)
        ):
            return
        self._shown = setup
        self._bring_back.setEnabled(False)
        rows = account.left_out_counts(setup.loaded).total() + sum(len(rows) for _, rows in setup.left_out)
        self.show_count(tabs, rows, style)
        if setup.exclusions:  # A filter that catches no row is still listed, so that it can be removed.
            tabs.setTabVisible(tabs.indexOf(self), True)
        self._document.compute("left out", lambda: account.all_left_out(setup, style), self.show_table)

    def _bring_line_back(self) -> None:
        setup, line = self._shown, self.view.chosen_row
        if setup is None or line is None:
            return
        if line < len(setup.exclusions):
            gone = setup.exclusions[line]
            changes.change_setup(
                self._document,
                lambda now: now.with_exclusions(one for one in now.exclusions if one is not gone),
                f"Brought back the rows left out ({gone.words(self._document.style)})",
            )
        else:
            run = setup.loaded.left_out[line - len(setup.exclusions)]
            description = f"Took {self._document.style.count(run.count, 'row')} ({run.reason}) as data"
            changes.set_reading(self._document, lambda asked: asked.keeping(run.rows), description)


class RowsCard(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._overview: Overview | None = None
        self._heading = label(role="strong")
        self._grid = LabelGrid(lambda _, place: label(role="muted", wrap=True) if place == 2 else label())
        self._grid.setHorizontalSpacing(8)
        self._grid.setColumnStretch(2, 1)
        self._way = Choice[FoldsBy | None]("How to test", self._choose_way, tip=_HOW, hint="Not at all")
        tip = "The column with each row's date, or with its group."
        self._column = Choice[str](
            "Column to test by", lambda name: self._test_by(self._way.value, name), tip=tip, letters=6
        )
        self._meaning = label(role="muted", wrap=True)
        self._seal = Field("Sealed test", self._choose_seal, tip=_SEALING, hint="None")
        self._complaint = label(role="error", wrap=True)
        self._complaint.hide()
        self._seal.complained.connect(lambda message: say(self._complaint, message))
        choices = row(label("Test"), (self._way, 1), (self._column, 1))
        self._sealing = boxed(row(label("Sealed test"), (self._seal, 1)))
        self._sealing.hide()
        framed(self._heading, self._grid, choices, self._meaning, self._sealing, self._complaint, on=self)

    def show_overview(self, overview: Overview | None) -> None:
        """Also shows the document's present folds."""
        self._overview = overview
        setup, style = self._document.setup, self._document.style
        self._show_account(account.account(setup, style))
        self._show_plan(setup.plan)
        say(self._meaning, setup.folds.sentence if setup.target else "")

    def _show_account(self, lines: list[AccountLine]) -> None:
        style = self._document.style
        self._heading.setText(f"Where the {style.count(sum(line.rows for line in lines), 'row')} went")
        texts = [(line.use.value, style.exact(line.rows), shortened(line.why, 80)) for line in lines]
        if len(texts) > _MOST_LINES:
            rest = style.exact(sum(line.rows for line in lines[_MOST_LINES - 1 :]))
            texts[_MOST_LINES - 1 :] = [(RowUse.LEFT_OUT.value, rest, "for other reasons")]
        self._grid.fill(texts, numeric=[1])

    def _show_plan(self, plan: FoldPlan | None) -> None:
        ways = [by for by in _WAYS if by in (None, FoldsBy.RANDOM) or self._columns(by)]
        self._way.offer(ways, plan.by if plan else NO_OPTION, _WAYS.__getitem__)
        names = self._columns(plan.by) if plan else []
        self._column.offer(names, plan and plan.column, option_text)
        self._column.setVisible(bool(names))
        is_being_typed = self._seal.isModified() and self._seal.hasFocus()
        if not is_being_typed:
            self._seal.show_text(plan.seal_text(self._document.setup.table) if plan else "")
            self._sealing.setVisible(bool(self._seal.text()) or self._seal.hasFocus())

    def offer_sealing(self) -> None:
        self._sealing.show()
        self._seal.setFocus()

    def _choose_seal(self, text: str) -> None:
        setup = self._document.setup
        plan = setup.plan or FoldPlan()
        if setup.folds.time_column and not text.strip().endswith("%"):
            plan = replace(plan, by=FoldsBy.TIME, column=setup.folds.time_column)
        plan = plan.sealing(text, setup.table)
        self._seal.setModified(False)
        self._set_plan(plan, f"Set the sealed test to {plan.seal_text(setup.table) or 'none'}")

    def _columns(self, by: FoldsBy | None) -> list[str]:
        folds = self._document.setup.folds
        offered = self._overview.fold_columns.get(by, ()) if self._overview and by else ()
        in_use = [folds.column] if folds.by is by and folds.column else []
        return list(dict.fromkeys([*in_use, *offered])) if by else []

    def _choose_way(self, by: FoldsBy | None) -> None:
        self._test_by(by, next(iter(self._columns(by)), None))

    def _test_by(self, by: FoldsBy | None, name: str | None) -> None:
        plan = replace((self._document.setup.plan or FoldPlan()).automatic, by=by, column=name)
        way = _WAYS[by].lower() + (f", in {name}" if name else "")
        self._set_plan(plan, f"Chose to test {way}" if by else "Let the app choose how to test")

    def _set_plan(self, plan: FoldPlan, description: str) -> None:
        self._document.change_setup(lambda setup, _: setup.with_plan(plan), description, "Dealing the rows")
