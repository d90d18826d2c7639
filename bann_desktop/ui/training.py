"""Training from the window: a run in the background, whose steps so far can be shown as they come."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from bann_desktop.model.rules import MOST_RULES
from bann_desktop.model.words import listed
from bann_desktop.project.run import MORE_RULES, Run
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Effect, effect_of
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Options, ScaleChoice
from bann_desktop.training.trainer import Step, carried_rules
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.panel import when_up_to_date
from bann_desktop.ui.widgets.controls import action
from bann_desktop.ui.widgets.dialogs import ask

_LANE = "train"
_FIRST_LOOK_MS, _REDRAW_MS = 20, 150  # The first rule shows at once. Redrawing takes time from training.


class Training(QObject):
    started = Signal()
    progressed = Signal()  # There are new steps, or the run is over.
    finished = Signal()  # Its formula is now the document's.

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(document)
        self._document, self._window = document, window
        self.run: Run | None = None
        self.steps: tuple[Step, ...] = ()  # The curve so far, while there is a run.
        self._reached: list[Step] = []  # The worker appends, and the timer reads.
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._take_new_steps)

        def when_ready(start: Callable[[], None]) -> Callable[[], None]:
            return partial(when_up_to_date, document, window, start)

        self.train = action(self, "&Train", when_ready(self._train), "Ctrl+T", "Grow a formula, one rule at a time.")
        tip = "Stop training, and keep the rules found so far."
        self.stop = action(self, "&Stop", lambda: document.jobs.stop(_LANE), "Ctrl+.", tip)
        tip = f"Add up to {MORE_RULES} rules. Locked rules stay as they are."
        self.more = action(self, "&More rules", when_ready(self._more), "Ctrl+M", tip)
        document.changed.connect(self._follow)
        document.jobs.changed.connect(self._follow)
        self._follow()

    @property
    def scale_reason(self) -> str:
        """Why the scale of the formula on screen was taken, if it was left to training."""
        state = self._document.state
        if self.run:
            return self.steps[-1].scale_reason if self.steps else ""
        if state.curve is None or state.formula is None or state.trained is None:
            return ""
        return state.curve.scale_reason if state.formula.scale is state.trained.scale else ""

    def _train(self) -> None:
        state = self._document.state
        if not state.is_edited:
            self._start()
            return
        ask(
            self._window,
            "This formula has your own edits.",
            f"{_what_carrying_on_does(state, self._document.analysis.options)} Starting afresh sets all edits aside. "
            "Either way, Undo brings this formula back.",
            {"Carry on from it": lambda: self._start(carry_on=True), "Start afresh": self._start},
        )

    def _more(self) -> None:
        self._start(carry_on=True, keep_largest=True)

    def _start(self, *, carry_on: bool = False, keep_largest: bool = False) -> None:
        document = self._document
        state, options = document.state, document.analysis.options
        try:
            run = Run.carrying_on(state, options, keep_largest) if carry_on else Run(state, options)
        except UserError as error:
            document.refused.emit(str(error))
            return
        reached: list[Step] = []

        def work(job: Job) -> Callable[[], None]:
            """Returns what the window is then to do."""
            for step in run.steps(job.progress):
                reached.append(step)
            stopped = job.stop.is_set()
            has_new_rule = len(reached) > 1  # The first step is the formula that the run began from.
            if not has_new_rule and (stopped or keep_largest):
                cause = "Training was stopped" if stopped else "No further rule helps, so training ended"
                return partial(document.announced.emit, f"{cause} before it added a rule. Nothing changed.")
            # The figures are worked out here too, so that the window has only to draw them.
            outcome = run.outcome(reached)
            return partial(self._finish, review(outcome), effect_of(state, outcome), run.description(outcome, stopped))

        document.jobs.start(_LANE, work, lambda finish: finish())
        self.run, self.steps, self._reached = run, run.earlier_steps(), reached
        self._timer.start(_FIRST_LOOK_MS)
        self._follow()
        self.started.emit()
        self.progressed.emit()

    def _take_new_steps(self) -> None:
        assert self.run is not None
        steps = (*self.run.earlier_steps(), *self._reached)
        if len(self._reached) > 1 and len(steps) > len(self.steps):
            self._timer.setInterval(_REDRAW_MS)
            self.steps = steps
            self.progressed.emit()

    def _finish(self, reviewed: Review, effect: Effect, description: str) -> None:
        self.run = None
        self._document.commit_reviewed(reviewed, effect, description)
        self.finished.emit()

    def _follow(self) -> None:
        document = self._document
        if self.run and self.run.state is not document.state:  # Its result would answer a question no longer asked.
            self.run = None
            document.jobs.cancel(_LANE)
            document.announced.emit("Training was stopped, because the analysis changed.")
        if self._timer.isActive() and not (self.run and document.jobs.is_busy(_LANE)):
            self._timer.stop()
            self.run, self.steps = None, ()
            self.progressed.emit()
        ready = document.is_open and document.setup.target is not None and not self.run and not document.is_changing
        self.train.setEnabled(ready)
        self.more.setEnabled(ready and document.formula is not None and len(document.formula.rules) < MOST_RULES)
        self.stop.setEnabled(self.run is not None)


def _what_carrying_on_does(state: State, options: Options) -> str:
    formula = state.require_formula()
    sentences = ["Carrying on keeps your locked rules as they are, and may refit or replace the others."]
    kept = carried_rules(formula, state.setup.inputs)
    dropped = (name for rule in formula.rules if rule not in kept for name in rule.columns)
    if unused := [f'"{name}"' for name in dict.fromkeys(dropped) if name not in state.setup.inputs]:
        sentences.append(f"It drops the unlocked rules on {listed(unused)}, which training may not use.")
    if options.scale_choice not in (ScaleChoice.AUTO, formula.scale.name):
        sentences.append("It stays on this formula's scale, and not the one chosen beside Train.")
    return " ".join(sentences)
