"""`bann train`: the window's Train button, and then Save."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say, say_table, write
from bann_desktop.cli.tables import ask, load, say_checks
from bann_desktop.data.splits import SplitBy, time_columns
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import SUFFIX, save_project
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination
from bann_desktop.training.options import Method, Options, ScaleChoice, Style
from bann_desktop.training.step import Step

_CLEARLY_LESS = 0.995  # A smaller gap would not show in the printed figures.


def run(arguments: Namespace) -> None:
    options, output = _options(arguments), arguments.output
    if output is not None:
        if output.suffix.lower() != SUFFIX:
            raise UserError(f'A project\'s name must end in {SUFFIX}, and "{output.name}" does not.')
        check_destination(output, arguments.file)

    analysis = Analysis.of(load(arguments), options)
    setup = ask(analysis.state.setup, arguments)
    analysis = analysis.then(State(setup), f"Chose to predict {setup.require_target().name}")
    try:
        training = Run(analysis.state, options, keep_largest=arguments.rules is not None)
    except UserError as no_inputs:
        raise UserError(f'{no_inputs} "bann inspect" gives the reasons, and --use brings a column back.') from None
    outcome = _train(training)
    analysis = analysis.then(outcome, training.description(outcome))
    if arguments.refit and setup.plan is not None:
        analysis = analysis.then(outcome.refitted_on_all_rows(), "Refitted the amounts on all rows")
    if output is not None:
        save_project(analysis.measured(), output)

    write(str(analysis.state.formula))
    _say_errors(review(analysis.state))
    say_checks(setup)
    say("", f'Saved "{output}".' if output else f"Nothing was saved. To keep this project, add: -o NAME{SUFFIX}")


def _options(arguments: Namespace) -> Options:
    options = Options(
        method=Method(arguments.method),
        max_columns=arguments.max_columns,
        kinds=frozenset(kind for kind in RuleKind if kind not in arguments.without),
        max_formula_columns=arguments.max_formula_columns,
        seed=arguments.seed,
        style=Style(arguments.style),
        scale=arguments.scale and ScaleChoice(arguments.scale),
    )
    return options if arguments.rules is None else replace(options, max_rules=arguments.rules)


def _train(training: Run) -> State:
    steps: list[Step] = []

    def latest() -> str:
        return f"{PLAIN.count(len(steps[-1].formula.rules), 'rule')}, fit MSE {PLAIN.rounded(steps[-1].fit_mse)}"

    with progress_bar("Training", latest) as report:
        for step in training.steps():
            steps.append(step)
            report(len(step.formula.rules) / max(training.options.max_rules, 1))
    return training.outcome(steps)


def _say_errors(result: Review) -> None:
    judged_on, rivals = result.state.setup.judging_name, result.yardsticks
    figures = {"Fit rows": result.fit, "Validation rows": result.validation, "Test rows": result.test}
    if rivals is not None:
        figures[f"Guessing the average, on {judged_on} rows"] = rivals.average
        figures[f"A straight line, on {judged_on} rows"] = rivals.straight_line
    rows = [
        (
            label,
            PLAIN.exact(errors.rows),
            PLAIN.rounded(errors.typical_miss),
            PLAIN.rounded(errors.mse, 4),
            "" if errors.r2 is None else f"{round(errors.r2, 3) + 0.0:.3f}",
        )
        for label, errors in figures.items()
        if errors is not None
    ]
    say_table([("", "Rows", "Typical miss", "MSE", "R2"), *rows], numeric=range(1, 5))
    if remarks := list(_remarks(result)):
        say("", *remarks)


def _remarks(result: Review) -> Iterator[str]:
    state, rivals = result.state, result.yardsticks
    plan = state.setup.plan
    if plan is not None and not state.require_formula().rules:
        yield "No rule helped on held-out rows, so the formula is just the average."
    if rivals is not None and rivals.straight_line.typical_miss < _CLEARLY_LESS * result.judging.typical_miss:
        yield "A straight line misses by less than this formula does."
    if state.caveat:
        yield state.caveat
    if plan is not None and plan.by is SplitBy.RANDOM and (dates := time_columns(state.setup.table)):
        yield f'To judge the formula on the latest rows, as a forecast, add: --split-by-time "{dates[0]}"'
