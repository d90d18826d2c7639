"""What the Predict page was asked to score, and the answer, kept in step with the formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from bann_desktop.data.loaded import LoadedTable, ReadSettings, RefusedError, Source, open_source, pasted_source
from bann_desktop.export.rows import has_workbook_suffix
from bann_desktop.project.analysis import ScoringRequest
from bann_desktop.project.own_rows import rows_still_no
from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.project.scoring.scored import score_request
from bann_desktop.project.scoring.scored_files import marks_like, write_scored
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.state import State
from bann_desktop.project.workbooks import USUAL_LIVE_ROWS, export_workbook
from bann_desktop.support.arrays import Ints
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.widgets.reading_controls import Adjustment

_LANE = "score"


@dataclass(frozen=True)
class Outcome:
    request: ScoringRequest
    state: State
    result: ScoredView | MissingColumnsError

    @property
    def loaded(self) -> LoadedTable:
        return self.result.scored.loaded if isinstance(self.result, ScoredView) else self.result.loaded

    def predicts_as(self, state: State) -> bool:
        """Whether that state gives the same predictions and ranges, whatever its decision."""
        ours, theirs = ((one.setup, one.formula, one.validation) for one in (self.state, state))
        return ours == theirs


class Scorer(QObject):
    """A request that is refused or cancelled leaves the last outcome as it was."""

    changed = Signal()
    unreadable = Signal(object)  # The `RefusedError` of a new file, which other settings might read.

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.outcome: Outcome | None = None
        self.problem = ""
        self.is_busy = False
        self._tried: State | None = None  # So that cancelled work is not begun again unasked.
        document.opened.connect(self._forget)
        document.jobs.changed.connect(self._follow_jobs)

    @property
    def result(self) -> ScoredView | MissingColumnsError | None:
        """Only ever that of the present formula. While a new decision is applied, the last one's rows still show."""
        outcome, state = self.outcome, self._document.state
        if outcome is None:
            return None
        is_current = outcome.state is state and not self.is_busy
        is_deciding = self.is_busy and outcome.state.decision != state.decision and outcome.predicts_as(state)
        return outcome.result if is_current or is_deciding else None

    def score_file(self, path: Path) -> None:
        self._start(lambda: ScoringRequest(open_source(path)), is_new_file=True)

    def score_read_as(self, source: Source, settings: ReadSettings) -> None:
        self._start(lambda: ScoringRequest(source, settings), is_new_file=True)

    def score_pasted(self, text: str) -> None:
        self._start(lambda: ScoringRequest(pasted_source(text)))

    def score_open_table(self) -> None:
        self._start(ScoringRequest)

    def score_rows_still_no(self) -> None:
        self._start(partial(rows_still_no, self._document.state))

    def score_again(self, **changes: Any) -> None:
        """With any `changes` to the last request."""
        assert self.outcome is not None
        request = replace(self.outcome.request, **changes) if changes else self.outcome.request
        self._start(lambda: request)

    def change_reading(self, adjust: Adjustment) -> None:
        assert self.outcome is not None
        request = self.outcome.request
        old, new = request.settings, adjust(request.settings)
        # Any setting but these two may change the columns' names.
        keeps_names = new == replace(old, decimal=new.decimal, date_order=new.date_order)
        self.score_again(settings=new, renames=request.renames if keeps_names else {})

    def rename(self, renames: Mapping[str, str]) -> None:
        assert self.outcome is not None
        self.score_again(renames={**self.outcome.request.renames, **renames})

    def compare_with(self, column: str | None) -> None:
        """The column stands in for the target."""
        assert self.outcome is not None
        target = self.outcome.state.require_formula().target
        others = {old: new for old, new in self.outcome.request.renames.items() if old != target}
        self.score_again(renames=others | ({target: column} if column else {}))

    def keep_up(self) -> None:
        """Score again if the formula has changed, or if a project was opened that had a file scored."""
        state, request = self._document.state, self._document.analysis.scoring
        is_behind = state is not self._tried and (self.outcome is None or state is not self.outcome.state)
        if request and is_behind and state.formula is not None and not self.is_busy:
            self._start(lambda: request)

    def put_away(self) -> None:
        """Nothing is scored any more."""
        self._forget()
        self._document.amend(lambda analysis: replace(analysis, scoring=None))
        self.changed.emit()

    def cancel(self) -> None:
        self._document.jobs.cancel(_LANE)

    def save(
        self, view: ScoredView, rows: Ints, path: Path, live: int = USUAL_LIVE_ROWS, extras: Sequence[str] | None = None
    ) -> None:
        """`rows` picks and orders those of `view` that are written."""
        document = self._document
        if self.is_busy or view is not self.result:
            self._refused("The predictions changed while the name was being chosen. Save them again.")
            return
        analysis, marks = document.analysis, marks_like(view.scored.loaded, document.style.decimal)
        count = document.style.count(len(rows), "scored row")

        def work(job: Job) -> None:
            analysis.state.setup.protect_source(path)
            if has_workbook_suffix(path):
                export_workbook(view.scored.model, analysis, path, view.scored, rows, live, extras, job.progress)
            else:
                firsts = view.own_columns(analysis.state.setup)[0]
                write_scored(view.scored, path, rows=rows, marks=marks, firsts=firsts, progress=job.progress)

        def done(_: None) -> None:
            document.announced.emit(f"Saved {count} in {path}")

        self._refused("")
        document.jobs.start(
            f"save {path}", work, done, label=f"Saving {path.name}", refused=self._refused, exports=True
        )

    def _start(self, make_request: Callable[[], ScoringRequest], *, is_new_file: bool = False) -> None:
        state, style, last = self._document.state, self._document.style, self.outcome
        self._tried, self.problem = state, ""

        def work(job: Job) -> Outcome | RefusedError:
            request = make_request()
            if last and last.request is request and last.predicts_as(state) and isinstance(last.result, ScoredView):
                scored = last.result.scored  # Only the decision is new, so the file need not be read a second time.
                scored = replace(scored, model=replace(scored.model, decision=state.decision), progress=job.progress)
                return Outcome(request, state, ScoredView.of(scored))
            try:
                return Outcome(request, state, ScoredView.of(score_request(request, state, style, job.progress)))
            except MissingColumnsError as error:  # The traceback would keep the reader's working data alive.
                return Outcome(request, state, error.with_traceback(None))
            except RefusedError as refusal:
                if is_new_file:
                    return refusal
                raise  # The page has this file's reading controls already.

        def done(outcome: Outcome | RefusedError) -> None:
            if isinstance(outcome, RefusedError):
                self.unreadable.emit(outcome)
                return
            self.outcome, self._tried = outcome, None
            self._document.amend(lambda analysis: replace(analysis, scoring=outcome.request))

        self._document.jobs.start(_LANE, work, done, label="Scoring", refused=self._refused)

    def _refused(self, message: str) -> None:
        self.problem = message
        self.changed.emit()

    def _follow_jobs(self) -> None:
        if self.is_busy != self._document.jobs.is_busy(_LANE):
            self.is_busy = not self.is_busy
            self.changed.emit()

    def _forget(self) -> None:
        self.outcome, self.problem, self._tried = None, "", None
        self.cancel()
