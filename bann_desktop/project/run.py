"""A training run on an analysis's rows, and the state that it leads to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.data.splits import make_folds
from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.lines import Rule
from bann_desktop.model.split import Fold
from bann_desktop.project.state import Curve, State
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.options import Options
from bann_desktop.training.step import Step
from bann_desktop.training.suggest import best_replacement, suggest_rules
from bann_desktop.training.trainer import grow, recommend, wants_folds

MORE_RULES = 5


@dataclass(frozen=True)
class Run:
    state: State
    options: Options
    start: Formula | None = None  # Carry on from this formula.
    keep_largest: bool = False  # Take the last size reached, and not the recommended one.

    def __post_init__(self) -> None:
        target = self.state.setup.require_target()
        if not self.state.setup.inputs:
            raise UserError(f'No usable column is left to predict "{target.name}" from: all are set aside or ignored.')

    @classmethod
    def carrying_on(cls, state: State, options: Options, keep_largest: bool) -> "Run":
        """From the present formula: a few more rules, or else up to the usual limit and then the best size."""
        start = state.require_formula()
        most = max(len(start.rules) + MORE_RULES, 0 if keep_largest else options.max_rules)
        return cls(state, replace(options, max_rules=min(most, MOST_RULES)), start, keep_largest)

    def steps(self, progress: Progress = SILENT) -> Iterator[Step]:
        setup = self.state.setup
        return grow(
            setup.table.select(dict.fromkeys((*setup.inputs, *(self.start.all_columns if self.start else ())))),
            setup.require_target(),
            self.options,
            fit=setup.split.fit,
            validation=setup.split.validation if len(setup.split.validation) else None,
            folds=self._folds(),
            start=self.start,
            usable=setup.inputs,
            progress=progress,
        )

    def earlier_steps(self) -> tuple[Step, ...]:
        """The part of the old curve that the new one continues."""
        if self.start is None or self.state.curve is None:
            return ()
        return tuple(step for step in self.state.curve.steps if len(step.formula.rules) < len(self.start.rules))

    def outcome(self, steps: Sequence[Step]) -> State:
        earlier = self.earlier_steps()
        best = len(earlier) + recommend(steps)
        curve = Curve((*earlier, *steps), best)
        state = State(self.state.setup, curve=curve, resplit=self.state.resplit and self.start is not None)
        return state.at_step(len(curve.steps) - 1 if self.keep_largest else best)

    def description(self, outcome: State, stopped: bool = False) -> str:
        rules = PLAIN.count(len(outcome.require_formula().rules), "rule")
        return (f"Carried on training, to {rules}" if self.start else f"Trained {rules}") + " (stopped early)" * stopped

    def _folds(self) -> tuple[Fold, ...]:
        setup = self.state.setup
        rows = np.union1d(setup.split.fit, setup.split.validation)
        # A starting formula has seen the fit rows, so folds of them would not be a fair test of it.
        if setup.plan is None or self.start is not None or not wants_folds(len(rows)):
            return ()
        return make_folds(setup.table, rows, setup.plan)


def next_rules(state: State, options: Options, progress: Progress = SILENT) -> list[Rule]:
    setup, formula = state.setup, state.require_formula()
    target, fit = setup.require_target(), setup.split.fit
    return suggest_rules(formula, setup.table, target, options, fit=fit, usable=setup.inputs, progress=progress)


def alternative(state: State, index: int, options: Options, progress: Progress = SILENT) -> Rule | None:
    setup, formula = state.setup, state.require_formula()
    target, fit = setup.require_target(), setup.split.fit
    return best_replacement(
        formula, index, setup.table, target, options, fit=fit, usable=setup.inputs, progress=progress
    )
