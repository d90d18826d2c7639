"""The open analysis, and the one route by which it changes. Panels talk to this, never to each other."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.scoring.decisions import Decision
from bann_desktop.model.words import describe_change
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.report import Exhibit, ReportChoices
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Effect, effect_of
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Options
from bann_desktop.ui.jobs import Job, Jobs
from bann_desktop.ui.numbers import local_style

_T = TypeVar("_T")
_Description = str | Callable[[State, State], str]  # Of a step, for the history. It may depend on before and after.
_MOST_ROWS_AT_ONCE = 60_000  # Past this, figures are worked out in the background.
_CHANGE, _REVIEW, _PREVIEW = "change", "review", "preview"  # Lanes of jobs.


class Document(QObject):
    opened = Signal()  # Another analysis took the place of the last; `changed` follows.
    changed = Signal()  # Also sent when a long table's `review` arrives.
    stepped = Signal()  # The user changed something or opened something, so the last complaint is out of date.
    overtaking = Signal()  # Slow work is about to replace the state, so what was asked about that state is void.
    selection_changed = Signal()
    previewed = Signal(object)  # The Effect of a drag so far, or None when it ends.
    refused = Signal(str)  # Bad input that has no better place to be shown.
    announced = Signal(str)  # A passing remark, for the status bar.
    informed = Signal(str)  # Something went well, and the user should read about it.
    rule_pointed_at = Signal()  # Another page asks that the selected rule be shown.
    draft_pointed_at = Signal()  # The same for a formula that is typed and not applied.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self._locale = local_style()
        self.path: Path | None = None
        self.review: Review | None = None  # Of the present state; None without a formula, or while it is worked out.
        self.selected_rule: int | None = None  # An index into the formula's rules, switched-off ones included.
        self.selected_row: int | None = None
        self.revision = 0  # Counts the changes that saving would keep.
        self._saved_revision: int | None = 0  # None for work that is saved nowhere.
        self._analysis: Analysis | None = None
        self._queue: deque[Callable[[], None]] = deque()  # Each begins a slow step.
        self._waiting: deque[Callable[[], object]] = deque()  # For the queue to empty.
        self.jobs.refused.connect(self.refused)
        self.jobs.changed.connect(self._carry_on)

    @property
    def is_open(self) -> bool:
        return self._analysis is not None

    @property
    def analysis(self) -> Analysis:
        assert self._analysis is not None
        return self._analysis

    @property
    def state(self) -> State:
        return self.analysis.state

    @property
    def setup(self) -> Setup:
        return self.state.setup

    @property
    def style(self) -> NumberStyle:
        """The user's locale, and the wording of the open table's columns."""
        return self.setup.style(self._locale) if self.is_open else self._locale

    @property
    def formula(self) -> Formula | None:
        return self.state.formula if self.is_open else None

    @property
    def rule(self) -> Rule | None:
        return None if self.formula is None or self.selected_rule is None else self.formula.rules[self.selected_rule]

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.setup.loaded.source.name

    @property
    def is_modified(self) -> bool:
        return self.revision != self._saved_revision

    @property
    def is_changing(self) -> bool:
        return bool(self._queue) or self.jobs.is_busy(_CHANGE)

    def open(self, analysis: Analysis, path: Path | None = None, *, modified: bool = False) -> None:
        self.overtaking.emit()
        self._queue.clear()
        self._waiting.clear()
        for lane, job in self.jobs.current().items():
            if not job.exports:
                self.jobs.cancel(lane)
        self._analysis, self.path, self.review = analysis, path, None
        self.selected_rule = self.selected_row = None
        self.revision += 1
        self._saved_revision = None if modified else self.revision
        self.opened.emit()
        self._announce_state()

    def mark_saved(self, path: Path, revision: int) -> None:
        self.path, self._saved_revision = path, revision
        self.changed.emit()

    def commit(self, state: State, description: _Description) -> None:
        """One undoable step."""
        words = description(self.state, state) if callable(description) else description
        self._replace(self.analysis.then(state, words))

    def commit_reviewed(self, reviewed: Review, effect: Effect, description: str) -> None:
        """A step that brings a whole new formula, whose figures were worked out with it in the background."""
        self.selected_rule, self.review = None, reviewed
        self._replace(self.analysis.then(reviewed.state, description).with_effects({reviewed.state: effect}))

    def edit(self, change: Callable[[Formula], Formula], description: str = "") -> None:
        """A quick edit of the formula, which describes itself. A bad one raises UserError and changes nothing."""
        self.step(lambda state: state.with_edit(change(state.require_formula())), description or self.describe_edit)

    def describe_edit(self, old: State, new: State) -> str:
        return describe_change(old.require_formula(), new.require_formula(), self.style)

    def edit_rule(self, index: int, change: Callable[[Rule], Rule]) -> None:
        def edited(formula: Formula) -> Formula:
            if index >= len(formula.rules):  # The edit waited behind a change that removed its rule.
                raise UserError("That rule is no longer in the formula.")
            return formula.with_rule(index, change(formula.rules[index]))

        self.edit(edited)

    def delete_rule(self, index: int) -> None:
        self.edit(lambda formula: formula.without_rule(index))

    def change(self, work: Callable[[State, Job], State], description: _Description, label: str) -> None:
        """A step that takes time. Such steps queue, so that each starts from the result of the last."""

        def begin() -> None:
            self.jobs.start(_CHANGE, partial(run, self.state), partial(done, self.state), label=label, refused=refused)

        def run(state: State, job: Job) -> State:
            changed = work(state, job)
            if changed.formula is not None:  # Fits the straight line here, and not in the window's thread.
                Scorecard.of(changed)
            return changed

        def done(state: State, changed: State) -> None:
            if self.state is not state:  # Training ended meanwhile, so the change is made again on its formula.
                self._queue.appendleft(begin)
            elif changed is state:
                self.announced.emit("That changed nothing.")
            else:
                for kept in self.analysis.put_by_for(changed):
                    self.announced.emit(f"The formula that you had is kept as “{kept.name}”.")
                self.overtaking.emit()
                self.commit(changed, description)

        def refused(message: str) -> None:
            self.changed.emit()  # The control that asked goes back to what is true.
            self.refused.emit(message)

        self._queue.append(begin)
        self._carry_on()

    def when_settled(self, proceed: Callable[[], object]) -> None:
        """Once the changes that were asked for have been made, refused or cancelled."""
        self._waiting.append(proceed)
        self._carry_on()

    def change_setup(self, work: Callable[[Setup, Job], Setup], description: str, label: str) -> None:
        self.change(lambda state, job: state.with_setup(work(state.setup, job)), description, label)

    def set_decision(self, decision: Decision | None, description: str) -> None:
        self.step(lambda state: state if decision == state.decision else replace(state, decision=decision), description)

    def step(self, work: Callable[[State], State], description: _Description) -> None:
        """A quick change. It is made at once, unless it must wait its turn behind slow ones."""
        if self.is_changing:
            self.change(lambda state, _: work(state), description, "Editing")
        elif (changed := work(self.state)) is not self.state:
            self.commit(changed, description)

    def undo(self) -> None:
        self.go_to(self.analysis.undo_position or 0)

    def redo(self) -> None:
        self.go_to(self.analysis.redo_position or self.analysis.position)

    def go_to(self, position: int) -> None:
        self._queue.clear()
        self._waiting.clear()
        self.jobs.cancel(_CHANGE)
        self._replace(self.analysis.at(position))

    def set_note(self, position: int, note: str) -> None:
        self.amend(lambda analysis: analysis.with_note(position, note))

    def set_options(self, options: Options) -> None:
        self.amend(lambda analysis: replace(analysis, options=options))

    def set_report(self, choices: ReportChoices) -> None:
        self.amend(lambda analysis: replace(analysis, report=choices))

    def add_to_report(self, exhibit: Exhibit) -> None:
        try:
            self.set_report(self.analysis.report.plus_exhibit(exhibit, self.formula))
        except UserError as error:
            self.refused.emit(str(error))
        else:
            self.announced.emit(f'Added "{exhibit.title}" to the report, which is under Export.')

    def amend(self, change: Callable[[Analysis], Analysis]) -> None:
        """A change that is saved but is no step of the history, so that Undo does not take it back."""
        self._replace(change(self.analysis))

    def preview(self, formula: Formula) -> None:
        """Announce what an edit would do, without making it."""
        state = self.state
        self.compute(_PREVIEW, lambda: effect_of(state, state.with_formula(formula)), self.previewed.emit)

    def end_preview(self) -> None:
        self.jobs.cancel(_PREVIEW)
        self.previewed.emit(None)

    def select_rule(self, index: int | None) -> None:
        if index != self.selected_rule:
            self.selected_rule = index
            self.selection_changed.emit()

    def point_at_rule(self, index: int | None) -> None:
        """Select a rule, and bring it into view from whatever page is showing."""
        self.select_rule(index)
        self.rule_pointed_at.emit()

    def select_row(self, row: int | None) -> None:
        if row != self.selected_row:
            self.selected_row = row
            self.selection_changed.emit()

    def compute(self, lane: str, work: Callable[[], _T], done: Callable[[_T], None]) -> None:
        """Work that passes over the rows a few times: at once on an ordinary table, in the background on a long one."""
        if self.setup.table.rows > _MOST_ROWS_AT_ONCE:
            self.jobs.start(lane, lambda _: work(), done)
            return
        if self.jobs.is_busy(lane):  # It was begun when the table was longer, and its result would arrive last.
            self.jobs.cancel(lane)
        done(work())

    def _carry_on(self) -> None:
        if self._queue and not self.jobs.is_busy(_CHANGE):
            self._queue.popleft()()
        while self._waiting and not self.is_changing:
            self._waiting.popleft()()

    def _replace(self, analysis: Analysis) -> None:
        if analysis != self.analysis:
            self._analysis = analysis
            self.revision += 1
            self._announce_state()

    def _announce_state(self) -> None:
        self.stepped.emit()
        self._keep_selection_valid()  # First, since every listener may use the selection.
        if self.review is None or self.review.state is not self.state:
            self._review_afresh()
            if self.review is not None:  # It was worked out at once, and `_reviewed` has announced the change.
                return
        self.changed.emit()

    def _keep_selection_valid(self) -> None:
        rules = len(self.formula.rules) if self.formula else 0
        if self.selected_rule is not None and self.selected_rule >= rules:
            self.selected_rule = rules - 1 if rules else None
        if self.selected_row is not None and self.selected_row >= self.setup.table.rows:
            self.selected_row = None

    def _review_afresh(self) -> None:
        self.review = None
        self.jobs.cancel(_PREVIEW)
        self.jobs.cancel(_REVIEW)
        if self.formula is not None:
            analysis = self.analysis
            self.compute(_REVIEW, lambda: (review(analysis.state), analysis.missing_effects()), self._reviewed)

    def _reviewed(self, result: tuple[Review, dict[State, Effect]]) -> None:
        self.review, effects = result
        self._analysis = self.analysis.with_effects(effects)
        self.changed.emit()
