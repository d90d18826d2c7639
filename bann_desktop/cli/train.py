"""`bann train`: the window's Train button, and then Save."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say, say_list, say_table, write
from bann_desktop.cli.table_commands import read_file, say_checks, with_question
from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.knowledge import broken_limits
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.scale import SCALES
from bann_desktop.model.spelling import column_called
from bann_desktop.model.table import Table, match_name
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import SUFFIX, read_formula, require_project_name, save_project, what_it_holds
from bann_desktop.project.verdicts.review import Review, breach_sentence, limit_costs, review
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination
from bann_desktop.support.saved import Json
from bann_desktop.training.fitting.edits import on_scale
from bann_desktop.training.options import Method, Options, ScaleChoice, Style
from bann_desktop.training.trainer import Step

_ALWAYS_GIVEN = ("rows", "typical_miss", "mse", "r2")
_GIVEN_IF_KNOWN = ("log_loss", "auc", "gini", "ks", "top_tenth", "share_right", "lifts")


def run(arguments: Namespace) -> None:
    options, output = _options(arguments), arguments.output
    if output is not None:
        require_project_name(output)
        check_destination(output, arguments.file, arguments.formula_file)

    analysis = Analysis.of(read_file(arguments), options)
    setup = analysis.state.setup.with_plan(None)  # The rows are dealt once, when all the flags have been taken.
    if options.style is Style.PLAIN:
        setup = setup.with_sure_orders()
    setup = with_question(setup, arguments, keep_numbers=not _may_use_odds(arguments))
    setup = setup.with_plan(_plan(arguments, setup.table))
    analysis = analysis.then(State(setup), f"Chose to predict {setup.require_target().name}")
    if arguments.formula_file is None:
        analysis = _trained(analysis, keep_largest=arguments.rules is not None)
    else:
        fitted = _fitted(analysis.state, arguments)
        analysis = analysis.then(fitted, f"Fitted the rules of {arguments.formula_file.name}")
    result = review(analysis.state)  # After a refit, nothing would be left that is sealed.
    if arguments.refit and setup.plan is not None and len(setup.folds.sealed):
        setup = analysis.state.setup  # Training may have made a series of it.
        opened = analysis.state.with_setup(setup.with_plan(setup.plan and setup.plan.unsealed))
        analysis = analysis.then(opened.refitted(), "Refitted the amounts on the sealed rows too")
    if output is not None:
        save_project(analysis.measured(), output)
    if arguments.json:
        write(json.dumps(_as_json(analysis.state, result)))
        return
    write(str(analysis.state.formula))
    _say_errors(result, options)
    say_checks(analysis.state.setup)
    if output is None:
        say("", f"Nothing was saved. To keep this project, add: -o NAME{SUFFIX}")
    else:
        say("", f'Saved "{output}". {what_it_holds(analysis)}')


def _as_json(state: State, result: Review) -> Json:
    def figures(errors: Errors) -> Json:
        named = {name: getattr(errors, name) for name in (*_ALWAYS_GIVEN, *_GIVEN_IF_KNOWN)}
        return {name: figure for name, figure in named.items() if figure is not None or name in _ALWAYS_GIVEN}

    scorecard, folds = result.scorecard, result.scorecard.own.folds
    return {
        "formula": str(state.formula),
        "rows": len(state.background),
        "folds": folds.by,
        "folds_column": folds.column,
        "held_out": figures(scorecard.own.errors) if folds.by else None,
        "sealed": scorecard.sealed and figures(scorecard.sealed),
        "warnings": [*result.caveats, *(found.message for found in state.setup.findings if not found.sets_aside)],
    }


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


def _may_use_odds(arguments: Namespace) -> bool:
    """Only then is a column of two numbers, such as 1 and 2, taken for yes and no without --positive."""
    if arguments.exposure is not None:
        return False
    return arguments.style == "plain" if arguments.scale is None else arguments.scale in ("odds", "auto")


def _plan(arguments: Namespace, table: Table) -> FoldPlan | None:
    plan = FoldPlan(FoldsBy.RANDOM if arguments.split_at_random else None, seed=arguments.seed)
    for by, wanted in ((FoldsBy.TIME, arguments.split_by_time), (FoldsBy.GROUP, arguments.split_by_group)):
        if wanted is not None:
            plan = FoldPlan(by, column_called(wanted, table.names), arguments.seed)
    holds_nothing_out = arguments.rules is not None or arguments.formula_file is not None
    if arguments.split_at is None:
        return None if holds_nothing_out else plan
    if holds_nothing_out:
        raise UserError("--split-at cannot be used with --rules or --from, which hold nothing out.")
    if not plan.can_seal(arguments.split_at, table):
        raise UserError("--split-at needs --split-by-time, the column whose dates it cuts.")
    return plan.sealing(arguments.split_at, table)


def _trained(analysis: Analysis, keep_largest: bool) -> Analysis:
    setup = analysis.state.setup
    if not setup.inputs:
        raise UserError(
            f'No usable column is left to predict "{setup.require_target().name}" from: all are set aside or ignored. '
            '"bann inspect" gives the reasons, and --use brings a column back.'
        )
    training = Run(analysis.state, analysis.options, keep_largest=keep_largest)
    steps: list[Step] = []

    def latest() -> str:
        return f"{PLAIN.count(len(steps[-1].formula.rules), 'rule')}, MSE {PLAIN.rounded(steps[-1].fit_mse)}"

    with progress_bar("Training", latest) as progress:
        for step in training.steps():
            steps.append(step)
            progress(len(step.formula.rules) / max(training.options.max_rules, 1))
    outcome = training.outcome(steps)
    return analysis.then(outcome, training.description(outcome))


def _fitted(state: State, arguments: Namespace) -> State:
    """The given rules with their best amounts, on their own scale unless the flag names another."""
    setup, target = state.setup, state.setup.require_target()
    formula = read_formula(arguments.formula_file, setup.table, target.name)
    if match_name(formula.target, setup.table.names) != target.name:
        raise UserError(
            f'"{arguments.formula_file.name}" predicts "{formula.target}", and --target is "{target.name}".'
        )
    state = state.with_formula(formula)
    formula = state.require_formula()
    scale = SCALES.get(arguments.scale, formula.scale)
    return state.with_formula(on_scale(formula, scale, *state.fit_rows(), knowledge=setup.knowledge)).refitted()


def _say_errors(result: Review, options: Options) -> None:
    cells = result.scorecard.cells(result.state.setup.style(PLAIN))
    say_table([cells.headings, *cells.rows], numeric=cells.numeric)
    if remarks := list(filter(None, _remarks(result, options))):
        say("", *remarks)
    warned = ((number, facts.warning) for number, facts in enumerate(result.rules, 1) if facts.warning)
    say_list("Rules to look at:", (f"Rule {number}: {warning}" for number, warning in warned))


def _remarks(result: Review, options: Options) -> Iterator[str]:
    state, style = result.state, result.state.setup.style(PLAIN)
    if state.curve is not None:
        yield state.curve.scale_reason
    if state.setup.folds.by:
        yield state.setup.folds.sentence
    if forecast := Forecast.of(state):
        yield forecast.formula_words(None, style)
        yield from forecast.remarks(style)
    yield result.scorecard.headline(style).verdict
    yield from result.caveats
    yield from map(breach_sentence, broken_limits(state.require_formula(), state.setup.knowledge))
    yield from (cost.sentence(style) for cost in limit_costs(state, options))
