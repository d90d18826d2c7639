"""What the Predict page was asked to score, and the answer, kept in step with the formula."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.data.sources import open_source, pasted_source
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.scoring.scored import MissingColumnsError, score_loaded, score_source, write_scored
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.state import State
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.widgets.reading_bar import Adjustment

_LANE = "score"


@dataclass(frozen=True)
class Request:
    source: Source | None = None  # None for the open table.
    settings: ReadSettings = field(default_factory=ReadSettings)
    renames: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    request: Request
    state: State
    result: ScoredView | MissingColumnsError

    @property
    def loaded(self) -> LoadedTable:
        return self.result.scored.loaded if isinstance(self.result, ScoredView) else self.result.loaded


class Scorer(QObject):
    """A request that is refused or cancelled leaves the last outcome as it was."""

    changed = Signal()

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
        """Only ever that of the present formula."""
        is_current = self.outcome and self.outcome.state is self._document.state and not self.is_busy
        return self.outcome.result if self.outcome and is_current else None

    def score_file(self, path: Path) -> None:
        self._start(lambda: Request(open_source(path)))

    def score_pasted(self, text: str) -> None:
        self._start(lambda: Request(pasted_source(text)))

    def score_open_table(self) -> None:
        self._start(Request)

    def score_again(self) -> None:
        self._amend(lambda request: request)

    def change_reading(self, adjust: Adjustment) -> None:
        def amended(request: Request) -> Request:
            settings = adjust(request.settings)
            # Any setting but these two may change the columns' names.
            keeps_names = settings == replace(
                request.settings, decimal=settings.decimal, date_order=settings.date_order
            )
            return Request(request.source, settings, request.renames if keeps_names else {})

        self._amend(amended)

    def rename(self, renames: Mapping[str, str]) -> None:
        self._amend(lambda request: replace(request, renames={**request.renames, **renames}))

    def forget_renames(self) -> None:
        self._amend(lambda request: replace(request, renames={}))

    def keep_up(self) -> None:
        """Score again if the formula has changed."""
        state = self._document.state
        is_behind = self.outcome and state is not self.outcome.state and state is not self._tried
        if is_behind and state.formula is not None and not self.is_busy:
            self.score_again()

    def cancel(self) -> None:
        self._document.jobs.cancel(_LANE)

    def save(self, path: Path) -> None:
        document, view = self._document, self.result
        if not isinstance(view, ScoredView):
            self._refused("The predictions changed while the name was being chosen. Save them again.")
            return
        setup = document.setup

        def work(job: Job) -> None:
            setup.protect_source(path)
            write_scored(view.scored, path, progress=job.progress)

        def done(_: None) -> None:
            document.announced.emit(f"Saved {document.style.count(view.scored.rows, 'scored row')} in {path}")

        self._refused("")
        document.jobs.start(
            f"save {path}", work, done, label=f"Saving {path.name}", refused=self._refused, exports=True
        )

    def _amend(self, change: Callable[[Request], Request]) -> None:
        assert self.outcome is not None
        request = change(self.outcome.request)
        self._start(lambda: request)

    def _start(self, make_request: Callable[[], Request]) -> None:
        state, style = self._document.state, self._document.style
        self._tried, self.problem = state, ""

        def work(job: Job) -> Outcome:
            request = make_request()
            return Outcome(request, state, _score(request, state, style, job))

        def done(outcome: Outcome) -> None:
            self.outcome, self._tried = outcome, None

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


def _score(request: Request, state: State, style: NumberStyle, job: Job) -> ScoredView | MissingColumnsError:
    model, own = state.scoring_model(), state.setup.loaded
    if request.source is None:
        return ScoredView.of(score_loaded(model, own, style), is_own_table=True)
    try:
        scored = score_source(
            model,
            request.source,
            request.settings,
            renames=request.renames,
            style=style,
            progress=job.progress,
        )
    except MissingColumnsError as error:
        return error.with_traceback(None)
    is_own_table = (request.source.content, scored.loaded.used.sheet) == (own.source.content, own.used.sheet)
    return ScoredView.of(scored, is_own_table)
