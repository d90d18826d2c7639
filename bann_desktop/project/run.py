"""A training run on an analysis's rows, and the state that it leads to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bann_desktop.data.reshaping import calendar_columns
from bann_desktop.explain.extremes import bounds_in_reach
from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.calculated import Calculation, Definition, Operation, Reference
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.model.table import Kind, Table, unused_name
from bann_desktop.project.series import for_forecasting, for_training
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Curve, State
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.forecast.forecaster import Forecaster
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.problem import Problem
from bann_desktop.training.trainer import Step, carried_rules, grow, problem_on, recommend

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
        if not state.is_seal_whole:
            raise UserError("These rules were chosen with the sealed rows in view. Start afresh, or seal no rows.")
        a_few_more = len(start.rules) + MORE_RULES
        most = a_few_more if keep_largest else max(a_few_more, options.max_rules)
        return cls(state, replace(options, max_rules=min(most, MOST_RULES)), start, keep_largest)

    def steps(self, progress: Progress = SILENT) -> Iterator[Step]:
        setup = self._dealt.setup
        problem = problem_of(replace(self._dealt, formula=self.start), self.options, progress)
        own = self.start.bounds if self.start else UNBOUNDED
        offered = problem.target.kind.bounds(problem.target.values[problem.fit])
        if self.start:  # A bound that it could pass already, and does not have, is one that the user does not want.
            offered = offered.without(bounds_in_reach(self.start, offered))
        if setup.folds.series:
            yield from self._forecasts(problem, own, offered)
            return
        steps = grow(
            problem.table,
            setup.require_target(),
            self.options,
            folds=setup.folds,
            start=self.start,
            picked=self.state.picked,
            found_before=self._found_before(),
            usable=problem.usable,
            knowledge=problem.knowledge,
            bounds=own.filled_from(offered),
            progress=progress,
        )
        for step in steps:
            formula = replace(step.formula, bounds=own.filled_from(bounds_in_reach(step.formula, offered)))
            yield replace(step, formula=formula.defined_by(setup.definitions))

    def _forecasts(self, problem: Problem, own: PredictionBounds, offered: PredictionBounds) -> Iterator[Step]:
        setup = self._dealt.setup
        series, definitions, day = setup.folds.series, setup.definitions, None
        assert series is not None
        if not series.per.months:
            definitions = (*definitions, _day_of_month(setup, series.date))
            day = definitions[-1].column(setup.table)
        # The forecast has a calendar of its own.
        dated = {
            *calendar_columns(setup.table),
            *(one.name for one in definitions if one.reads.keys() == {series.date}),
        }
        table = problem.table if day is None or day.name in problem.table else Table.of(*problem.table, day)
        problem = replace(problem, table=table, usable=tuple(name for name in problem.usable if name not in dated))
        if self.start:
            problem = replace(problem, options=replace(problem.options, scale=ScaleChoice(self.start.scale.name)))
        forecaster = Forecaster(problem, setup.folds, own.filled_from(offered))
        if self.start:
            with suppress(CancelledError):
                yield forecaster.refitted(replace(self.start, rules=carried_rules(self.start, setup.inputs)))
            return
        for place, step in enumerate(forecaster.steps(day, setup.insisted)):
            # Days need more rules than the usual limit, so only one that the user has lowered counts.
            if place and self.options.max_rules < min(len(step.formula.rules), Options().max_rules):
                return
            # In amounts, a range can reach below the least value although the forecast itself does not.
            floor = PredictionBounds(offered.least if step.formula.scale.is_linear else None)
            formula = replace(step.formula, bounds=bounds_in_reach(step.formula, offered).filled_from(floor))
            yield replace(step, formula=formula.defined_by(tuple(dict.fromkeys(definitions))))

    def earlier_steps(self) -> tuple[Step, ...]:
        """The part of the old curve that the new one continues."""
        if self.start is None or self._dealt.curve is None:
            return ()
        size, scale = len(carried_rules(self.start, self._dealt.setup.inputs)), self.start.scale
        steps = self._dealt.curve.steps
        return tuple(step for step in steps if len(step.formula.rules) < size and step.formula.scale is scale)

    def outcome(self, steps: Sequence[Step]) -> State:
        earlier = self.earlier_steps()
        # Each row's loss is needed only to recommend a size, and is too bulky to keep in the history.
        kept = (*earlier, *(replace(step, evidence=None) for step in steps))
        setup = self._dealt.setup
        setup = setup.with_definitions((*setup.definitions, *steps[-1].formula.definitions))
        state = self._dealt.with_setup(setup).with_curve(
            Curve(kept, len(earlier) + recommend(steps, self.options)), self.options
        )
        return state.at_step(len(kept) - 1) if self.keep_largest else state

    def description(self, outcome: State, stopped: bool = False) -> str:
        rules = PLAIN.count(len(outcome.require_formula().rules), "rule")
        made = f"a forecast of {rules}" if outcome.series else rules
        done = f"Carried on training, to {rules}" if self.start else f"Trained {made}"
        return f"{done} (stopped early)" if stopped else done

    @cached_property
    def _dealt(self) -> State:
        """A forecast is in the plain style, and has kinds of rule and a trend that the user must not have ruled out."""
        state, options = self.state, self.options
        is_free = options.style is Style.PLAIN and options.kinds >= {RuleKind.SLOPE, RuleKind.CATEGORIES}
        setup = for_training(state.setup, may_forecast=is_free and (self.start is None or state.series is not None))
        series = setup.folds.series
        if series and (options.max_formula_columns or not setup.knowledge.directions.keys().isdisjoint(series.columns)):
            setup = for_training(state.setup, may_forecast=False)
        return state.with_setup(setup)

    def _found_before(self) -> list[Rule]:
        """The start's rules that came from training. A locked one that the user has changed is their own."""
        trained = self.state.trained
        if self.start is None or trained is None:
            return []
        found = [rule for rule in trained.rules if rule.shape in self.state.picked]
        columns, amounts = {rule.columns for rule in found}, {(rule.shape, rule.by_answer) for rule in found}
        return [
            rule
            for rule in self.start.active_rules
            if ((rule.shape, rule.by_answer) in amounts if rule.locked else rule.columns in columns)
        ]


def _day_of_month(setup: Setup, date: str) -> Definition:
    """What tells a holiday, with the month and the weekday."""
    day = Calculation(Operation.DAY, (Reference(date, Kind.DATE),))
    known = (one for one in setup.definitions if one.expression == day)
    return next(known, Definition(unused_name(f"Day of {date}", setup.table.names), day))


def forecasting(state: State, options: Options, progress: Progress = SILENT) -> State:
    """Trained as a forecast, whatever the style and the way of testing were."""
    options = Options(
        style=Style.PLAIN,
        scale=options.scale if options.style is Style.PLAIN else None,
        favours_recent=options.favours_recent,
    )
    run = Run(state.with_setup(for_forecasting(state.setup, state.setup.folds.time_column)), options)
    steps = list(run.steps(progress))
    progress.check()
    if (trained := run.outcome(steps)).series is None:
        raise UserError("A forecast cannot keep a limit on its dates or its places. Remove that on the Data page.")
    return trained


def problem_of(state: State, options: Options, progress: Progress = SILENT) -> Problem:
    """What training may see: the inputs, any other columns that the formula already reads, and the folds' own."""
    setup, read = state.setup, state.formula.all_columns if state.formula else ()
    table = setup.table.select(dict.fromkeys((*setup.inputs, *read, *setup.folds.reads)))
    return problem_on(table, setup.require_target(), options, setup.folds, setup.inputs, setup.limits, progress)
