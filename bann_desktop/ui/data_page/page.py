"""The Data page: how the file was read, what each column is for, where every row went, and what needs a look.

It has its own entries in the menus, and notices when there is a changed file to reload.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QFileSystemWatcher, QModelIndex, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction

from bann_desktop.data.checks import Code, Finding
from bann_desktop.data.checks.lone_columns import holds_codes
from bann_desktop.data.loaded import TABLE_SUFFIXES, Source, Summary, open_source
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.words import listed
from bann_desktop.project.overview import Overview, Role, overview
from bann_desktop.project.series import has_period_columns, offered_summary
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.account import WARNED_ROWS, offered_cap, with_slips_brought_back, without_warned_rows
from bann_desktop.project.shaping.carrying_over import new_data_words, set_back_between, with_new_data
from bann_desktop.project.shaping.reshaping import with_columns_turned
from bann_desktop.project.state import State
from bann_desktop.support.files import Stamp, stamp_of
from bann_desktop.ui import preferences
from bann_desktop.ui.data_page import changes
from bann_desktop.ui.data_page.answers import AnswersCard
from bann_desktop.ui.data_page.columns import Columns
from bann_desktop.ui.data_page.row_uses import LeftOutList, RowsCard, RowsPreview
from bann_desktop.ui.data_page.shaping_dialogs import CalculationDialog, CaptionsDialog, FilterDialog, SummaryDialog
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.controls import action, button, button_for, menu_button
from bann_desktop.ui.widgets.dialogs import Notice, Severity, ask_to_open, present
from bann_desktop.ui.widgets.layouts import STRETCH, boxed, column, row, splitter, tabbed
from bann_desktop.ui.widgets.reading_controls import Listing, Note, Notes, ReadingBar, Remedy, reading_notes

_LANE, _NEWS_LANE = "overview", "news"
_FOR_A_FORECAST = "Make a series of the table, which can be forecast. Undo takes it back."

_SAID_ELSEWHERE = frozenset({Code.BLANK_TARGET, Code.YES_NO})  # By the account of the rows, and above the page.
_ANSWERED_BY_IGNORING = frozenset({Code.DECIDES, Code.SAME_MEASURE})
_MOST_NAMED = 5

_WATCH_LANE = "source"
_QUIET_MILLISECONDS = 400  # Programs save in several writes.
_KEY_BYTES = 1 << 16


class DataPage(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._table: Table | None = None
        self._overview: Overview | None = None  # Of `_table`, once it is worked out.
        self._state_reported: State | None = None  # The one that `set_back` and `news` are about.
        self._was_changing = False

        self.commands = DataCommands(document, self)
        self.stale = Notice(button_for(self.commands.reload, "Reload"), closable=True)
        self.news = Notice(closable=True)
        self._summary: Summary | None = None
        self.wide = Notice(button("Turn them into rows", _FOR_A_FORECAST, self._turn_columns), closable=True)
        self.reading = ReadingBar(document.style, partial(changes.set_reading, document))
        self.set_back = Notice(button("Undo", "Take that change back.", document.undo))
        self.columns = Columns(document)
        self.preview = RowsPreview(document)
        self.left_out = LeftOutList(document)
        self.unreadable = Listing(
            "Unreadable cells",
            "These cells count as blanks. If they are real values, make their column a category, or change the "
            "reading. Double-click one to see its row.",
        )
        # A listing names its own tab, with its count.
        titles = {self.columns: "Columns", self.preview: "Rows", self.left_out: "", self.unreadable: ""}
        self.tabs = tabbed("Views of the table", titles)
        tip = "Give columns labels and units, calculate a new one, or leave rows out."
        self.tabs.setCornerWidget(boxed(row(STRETCH, menu_button("Edit the table", tip, self.commands.edit))))
        self._answers = AnswersCard(document)
        self.notes = Notes("Worth knowing", "The checks found nothing unusual.")
        self.rows = RowsCard(document)
        side = boxed(column(self._answers, self.rows, (self.notes, 1)))
        side.setMinimumWidth(320)

        panes = splitter("data", Qt.Orientation.Horizontal, (self.tabs, 7), (side, 3))
        column(self.reading, self.stale, self.wide, self.news, self.set_back, (panes, 1), on=self)

        self.columns.column_opened.connect(self._reveal)
        self.unreadable.view.activated.connect(self._reveal_unreadable)
        self.commands.watch.changed.connect(self._show_staleness)
        document.opened.connect(self._start_afresh)
        document.jobs.changed.connect(self._follow_changes)

    def refresh(self) -> None:
        setup = self.document.setup
        if setup.table is not self._table:
            self._survey(setup)
        found = self._overview if self._overview and self._overview.table is setup.table else None
        self.reading.show_reading(setup.loaded)
        self._show_last_step()
        self.left_out.show_setup(setup, self.tabs)
        self.columns.show_profiles(found.profiles if found else {})
        self._show_notes()
        self.rows.show_overview(found)
        self._answers.refresh()

    def _survey(self, setup: Setup) -> None:
        self._table, earlier, style = setup.table, self._overview, self.document.style
        self.unreadable.show_count(self.tabs, sum(len(cells.rows) for cells in setup.loaded.unreadable.values()), style)

        def done(found: Overview) -> None:
            self._overview = found
            self.unreadable.show_table(found.unreadable)
            self.invalidate()

        self.document.jobs.start(_LANE, lambda job: overview(setup, style, earlier, job.progress), done)
        self._offer_reshaping((False, None))
        self.document.compute(
            "reshaping", lambda: (has_period_columns(setup), offered_summary(setup)), self._offer_reshaping
        )

    def _offer_reshaping(self, offers: tuple[bool, Summary | None]) -> None:
        is_wide, self._summary = offers
        self.wide.say(
            "This table has a column for each period. A forecast needs a row for each." * is_wide, Severity.INFO
        )
        self._show_notes()

    def _turn_columns(self) -> None:
        description = "Turned the columns of periods into rows"
        self.document.change_setup(
            lambda setup, job: with_columns_turned(setup, job.progress), description, "Reshaping"
        )

    def _show_notes(self) -> None:
        notes = advice(self.document)
        if summary := self._summary:
            text = f"To forecast this table, first gather its rows into one for each {summary.per}."
            gather = Remedy(
                "Sum by period…", _FOR_A_FORECAST, lambda: present(SummaryDialog(self, self.document, summary))
            )
            notes.insert(sum(note.severity is Severity.WARNING for note in notes), Note(text, Severity.INFO, gather))
        self.notes.show_notes(notes)

    def _show_last_step(self) -> None:
        """What the last step cost, and if it brought new data, how the formula does on that."""
        steps, style = self.document.analysis.done, self.document.style
        before, after = steps[max(len(steps) - 2, 0)].state, steps[-1].state
        if after is self._state_reported:
            return
        self._state_reported = after
        self.set_back.say(set_back_between(before, after, style), Severity.WARNING)
        self.news.clear()
        self.document.jobs.cancel(_NEWS_LANE)
        if before.setup.loaded.source.identity != after.setup.loaded.source.identity:
            say = partial(self.news.say, severity=Severity.INFO)
            self.document.compute(_NEWS_LANE, lambda: new_data_words(before, after, style), say)

    def _show_staleness(self) -> None:
        watch = self.commands.watch
        if watch.path is None or not watch.is_stale:
            self.stale.clear()
            return
        text = f'"{watch.path.name}" has changed since it was read.'
        self.stale.say(f"{text} Reloading keeps this analysis, and can be undone.", Severity.INFO)
        if not self.isVisible():
            self.document.informed.emit(f"{text} To use it as it is now, choose Reload the data in the File menu.")

    def _start_afresh(self) -> None:
        self._table = self._overview = self._state_reported = None
        self.tabs.setCurrentIndex(0)
        self.reading.set_open(False)

    def _follow_changes(self) -> None:
        """A change that was cancelled announces nothing, and the control that asked for it must go back."""
        if self._was_changing != self.document.is_changing:
            self._was_changing = self.document.is_changing
            if not self._was_changing:
                self.invalidate()

    def _reveal(self, name: str, row: int | None = None) -> None:
        self.tabs.setCurrentWidget(self.preview)
        self.preview.reveal(name, row)

    def _reveal_unreadable(self, index: QModelIndex) -> None:
        _, rows, names, *_ = self.unreadable.table  # As `unreadable_listing` lays it out, with rows counted from 1.
        self._reveal(str(names.cell(index.row())), int(rows.values[index.row()]) - 1)


def advice(document: Document) -> list[Note]:
    """What needs a look comes first, and what was dealt with last."""
    setup = document.setup
    inputs = set(setup.inputs)
    findings = [
        _finding(document, one, one.column in inputs)
        for one in setup.standing_findings
        if one.code not in _SAID_ELSEWHERE and not _is_answered(one, setup)
    ]
    notes = [
        *(Note(text, Severity.WARNING) for text in _input_warnings(document)),
        *_hints(document),
        *reading_notes(setup.loaded),
        *findings,
    ]
    return sorted(notes, key=lambda note: note.severity is not Severity.WARNING)


def _finding(document: Document, finding: Finding, is_input: bool) -> Note:
    if not finding.sets_aside or finding.column is None:
        return Note(finding.message, Severity.WARNING, _remedy(document, finding))
    give_role = partial(changes.set_used, document, [finding.column])
    if is_input:
        remedy = Remedy("Set it aside", f'Stop using "{finding.column}".', partial(give_role, Role.IGNORED))
        return Note(f'"{finding.column}" is used as you asked, but {finding.reason}.', Severity.WARNING, remedy)
    remedy = Remedy("Use it anyway", f'Make "{finding.column}" an input.', partial(give_role, Role.INPUT))
    return Note(finding.message, remedy=remedy)


def _is_answered(finding: Finding, setup: Setup) -> bool:
    if finding.sets_aside:
        return finding.column in setup.weighting
    return finding.code in _ANSWERED_BY_IGNORING and finding.column not in setup.inputs


def _remedy(document: Document, warning: Finding) -> Remedy | None:
    def step(work: Callable[[Setup], Setup], description: str) -> Callable[[], None]:
        return partial(changes.change_setup, document, work, description)

    if warning.code in WARNED_ROWS:
        tip = "Stop learning from these rows. They are listed under Left out, and still get predictions."
        leave_out = step(partial(without_warned_rows, code=warning.code), f"Left out each {WARNED_ROWS[warning.code]}")
        return Remedy("Leave them out", tip, leave_out)
    if warning.code is Code.SLIPS:
        bring_back = step(with_slips_brought_back, "Brought back each likely typing slip")
        return Remedy("Bring back", "Learn from these rows after all.", bring_back)
    if warning.code is Code.LONG_TAIL and (cap := offered_cap(document.setup)) is not None:
        figure = document.style.per_unit.for_target.exact(cap)
        capping = step(lambda setup: setup.with_cap(cap), f"Capped {document.setup.target_name} at {figure}")
        return Remedy(f"Cap at {figure}", "Predict a copy of the column that stops there.", capping)
    if warning.code in _ANSWERED_BY_IGNORING and warning.column is not None:
        ignore = partial(changes.set_used, document, [warning.column], Role.IGNORED)
        return Remedy("Ignore it", f'Stop using "{warning.column}".', ignore)
    return None


def _input_warnings(document: Document) -> Iterator[str]:
    inputs, formula = set(document.setup.inputs), document.formula
    if not inputs:
        yield "No column is an input, so there is nothing to make rules from. Give one the role of Input."
    if formula and (stale := [f'"{name}"' for name in formula.columns if name not in inputs]):
        names = listed(stale) if len(stale) <= _MOST_NAMED else f"{len(stale)} ignored columns"
        yield f"The formula still reads {names}. Train again to do without {'them' if len(stale) > 1 else 'it'}."


def _hints(document: Document) -> Iterator[Note]:
    setup = document.setup
    if setup.target is None:
        return
    inputs, target = setup.table.select(setup.inputs), setup.target.name
    counts, size = setup.likely_weighting
    if counts:
        text = f'"{counts}" seems to count the cases of each row. As it is, every row counts once.'
        take = partial(changes.set_weighting, document, counts, Role.WEIGHT)
        yield Note(text, Severity.WARNING, Remedy("Count the cases", f'Take "{counts}" as the weight.', take))
    if size:
        text = f'If "{size}" is each row\'s size or time at risk, a rate of "{target}" for each unit of it says more.'
        take = partial(changes.set_weighting, document, size, Role.EXPOSURE)
        yield Note(text, Severity.INFO, Remedy("Predict the rate", f'Take "{size}" as the exposure.', take))
    settled = {*setup.loaded.asked.kinds, *setup.knowledge.directions, *(one.name for one in setup.definitions)}
    for name in (one.name for one in inputs if one.name not in settled and holds_codes(one)):
        text = f'"{name}" is read as a quantity. If its numbers are only labels, they are better read as categories.'
        read = partial(changes.set_kind, document, [name], Kind.CATEGORY)
        yield Note(text, Severity.INFO, Remedy("Read as categories", "Let each number have its own effect.", read))


class SourceWatch(QObject):
    changed = Signal()  # `path` or `is_stale` has changed.

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.path: Path | None = None  # Where the open table's file is, if that is known.
        self.is_stale = False
        self._document = document
        self._source: Source | None = None
        self._as_read: WeakKeyDictionary[Source, Stamp | None] = WeakKeyDictionary()  # Undo brings old sources back.
        self._soon = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._soon.timeout.connect(self._look)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._soon.start())
        self._watcher.directoryChanged.connect(lambda: self._soon.start())
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        source = self._document.setup.loaded.source
        if source is self._source:
            return
        self._source, self.path, self.is_stale = source, self._locate(source), False
        self._document.jobs.cancel(_WATCH_LANE)
        if source.path is not None and source not in self._as_read:
            self._as_read[source] = stamp_of(source.path)
            preferences.set_source_path(_key(source), source.path)
        if watched := [*self._watcher.files(), *self._watcher.directories()]:
            self._watcher.removePaths(watched)
        self.changed.emit()
        self._look()

    def _locate(self, source: Source) -> Path | None:
        """A project does not record it, so it is where this user last had it, or else beside the project."""
        if source.path is not None:
            return source.path.absolute()
        project = self._document.path
        places = (preferences.source_path(_key(source)), project and project.parent / Path(source.name).name)
        return next((place for place in places if place and stamp_of(place)), None)

    def _look(self) -> None:
        source, path = self._source, self.path
        if source is None or path is None:
            return
        # A spreadsheet saves by replacing the file, which only its folder tells, and which ends the file's own watch.
        watched = [*self._watcher.files(), *self._watcher.directories()]
        if unwatched := [str(one) for one in (path, path.parent) if str(one) not in watched and stamp_of(one)]:
            self._watcher.addPaths(unwatched)
        stamp = stamp_of(path)
        if stamp is None or stamp == self._as_read.get(source) or self.is_stale:
            return

        def compared(differs: bool) -> None:
            if differs:
                self.is_stale = True
                self.changed.emit()
            else:
                self._as_read[source] = stamp

        # A file that cannot be read just now is looked at again on its next change.
        self._document.jobs.start(
            _WATCH_LANE, lambda _: open_source(path).identity != source.identity, compared, refused=lambda _: None
        )


def _key(source: Source) -> str:
    """What the preferences know a table by, without holding its name or any of its cells."""
    name = source.name.encode(errors="replace")
    return f"{len(source.identity)}-{zlib.crc32(name + source.identity[:_KEY_BYTES])}"


class DataCommands(QObject):
    used = Signal()  # A command was chosen, so the Data page should come into view.

    def __init__(self, document: Document, page: DataPage) -> None:
        super().__init__(page)
        self._document, self._page = document, page
        self.watch = SourceWatch(document, self)
        tip = "Read the file as it is now, and keep the analysis."
        self.reload = self._command("Re&load the data", self._reload, tip, "Ctrl+Shift+R")
        swap = self._command("Swap in &new data…", self._swap, "Run this analysis on another file like this one.")
        tip = "Say how sentences and reports are to speak of each column."
        captions = action(self, "La&bels and units…", lambda: present(CaptionsDialog(page, document)), tip=tip)
        tip = "Add a column such as a ratio, or the days between dates."
        calculate = self._command("Calculate a c&olumn…", lambda: present(CalculationDialog(page, document)), tip)
        tip = "Stop learning from rows that meet a test."
        leave_out = self._command("&Leave out rows…", lambda: present(FilterDialog(page, document)), tip)
        tip = "Keep some rows from all training, for a last test."
        seal = self._command("&Seal a test…", lambda: page.rows.offer_sealing(), tip)
        self.file = [self.reload, swap]  # For the menus of these names.
        self.edit = [captions, calculate, leave_out, seal]
        document.changed.connect(self._enable)
        self.watch.changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for command in (*self.file, *self.edit):
            has_its_file = command is not self.reload or self.watch.path is not None
            command.setEnabled(self._document.is_open and has_its_file)

    def _command(self, text: str, work: Callable[[], object], tip: str, keys: str = "") -> QAction:
        def run() -> None:
            self.used.emit()
            work()

        return action(self, text, run, keys, tip)

    def _reload(self) -> None:
        if self.watch.path is not None:
            self._take("Reloaded", self.watch.path)

    def _swap(self) -> None:
        ask_to_open(self._page, "Swap in new data", {"Tables": TABLE_SUFFIXES}, partial(self._take, "Swapped in"))

    def _take(self, verb: str, path: Path) -> None:
        def work(state: State, job: Job) -> State:
            return with_new_data(state, open_source(path), job.progress)

        self._document.change(work, f"{verb} {path.name}", f"Reading {path.name}")
