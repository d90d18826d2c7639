"""From flags to a table and a question. `inspect` and `train` both come this way, so they run the same checks."""

from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say_list
from bann_desktop.data.loaded import LoadedTable, ReadSettings
from bann_desktop.data.reader import read_again, read_table
from bann_desktop.data.shaping.exclusions import Filter, parse_filter
from bann_desktop.data.sources import open_source
from bann_desktop.data.splits import SplitBy, SplitPlan, parse_time, time_columns
from bann_desktop.data.targets import answers_of, needs_an_answer
from bann_desktop.model.column_format import DateOrder
from bann_desktop.model.knowledge import Direction, Knowledge
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.names import match_name, no_such_column
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.text.expressions import parse_definition
from bann_desktop.model.text.tokens import FormulaTextError
from bann_desktop.project.setup import Setup
from bann_desktop.support.errors import UserError

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_LONGEST_QUOTE = 60


def read_settings(arguments: Namespace) -> ReadSettings:
    return ReadSettings(
        sheet=arguments.sheet,
        header_row=arguments.header_row,
        encoding=arguments.encoding,
        separator=arguments.separator,
        decimal=_DECIMAL_MARKS.get(arguments.decimal),
        date_order=arguments.date_order and DateOrder(arguments.date_order),
    )


def load(arguments: Namespace) -> LoadedTable:
    source, settings = open_source(arguments.file), read_settings(arguments)
    with progress_bar("Reading") as report:
        loaded = read_table(source, settings, progress=report)
        # Only a first reading tells how the file spells the columns whose kinds are to change.
        kinds = _kinds(arguments, loaded.table.names)
        return read_again(loaded, replace(settings, kinds=kinds), report) if kinds else loaded


def _kinds(arguments: Namespace, names: Collection[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for kind in Kind:
        for name in (column_called(wanted, names) for wanted in getattr(arguments, kind)):
            if kinds.setdefault(name, kind) is not kind:
                raise UserError(f'"{name}" is given two kinds. Choose one.')
    return kinds


def ask(setup: Setup, arguments: Namespace) -> Setup:
    """`setup` with all that the flags of `inspect` or `train` say of the columns, the rows and the split."""
    for text in arguments.calculate:
        with _blaming("--calculate", text):
            setup = setup.with_calculated(parse_definition(text, setup.table))
    for text in arguments.leave_out:
        with _blaming("--leave-out", text):
            setup = setup.leaving_out(Filter(parse_filter(text, setup.table)))
    names = setup.table.names
    weight, exposure = (wanted and column_called(wanted, names) for wanted in (arguments.weight, arguments.exposure))
    setup = setup.with_weighting(weight, exposure).with_knowledge(_knowledge(arguments, names))
    if arguments.command == "train":
        setup = setup.with_plan(_plan(arguments, setup.table))
    setup = _with_target(setup, arguments)
    return setup.with_roles(_overrides(arguments, setup))


@contextmanager
def _blaming(flag: str, text: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        problem = error.problem if isinstance(error, FormulaTextError) else error
        raise UserError(f"{flag} {text[:_LONGEST_QUOTE]!r}: {problem}") from None


def _with_target(setup: Setup, arguments: Namespace) -> Setup:
    if arguments.target is None:
        if arguments.positive is not None:
            raise UserError("--positive needs --target, the column that it is a value of.")
        return setup
    column = setup.table[column_called(arguments.target, setup.table.names)]
    if column.name in setup.weighting:
        raise UserError(f'"{column.name}" is the column to predict, so it cannot also be the weight or the exposure.')
    if arguments.positive is None and needs_an_answer(column):
        answers = answers_of(column)
        raise UserError(
            f'"{column.name}" holds text with {len(answers)} different values. Name the one to predict against the '
            f'rest, such as: --positive "{next(iter(answers))}"'
        )
    return setup.with_target(column.name, arguments.positive, keep_numbers=not _may_use_odds(arguments))


def _may_use_odds(arguments: Namespace) -> bool:
    """Only then is a column of two numbers, such as 1 and 2, taken for yes and no without --positive."""
    if arguments.command != "train" or arguments.exposure is not None:
        return False
    return arguments.style == "plain" if arguments.scale is None else arguments.scale in ("odds", "auto")


def _overrides(arguments: Namespace, setup: Setup) -> dict[str, bool]:
    names = setup.table.names
    used = {column_called(name, names): True for name in arguments.use}
    ignored = {column_called(name, names): False for name in arguments.ignore}
    if both := [name for name in used if name in ignored]:
        raise UserError(f'"{both[0]}" is given to both --use and --ignore. Choose one.')
    if setup.target is not None and setup.target.name in used:
        raise UserError(f'"{setup.target.name}" is the column to predict, so it cannot also be an input.')
    return used | ignored


def _knowledge(arguments: Namespace, names: Collection[str]) -> Knowledge:
    up = {column_called(name, names): Direction.UP for name in arguments.only_up}
    down = {column_called(name, names): Direction.DOWN for name in arguments.only_down}
    if both := [name for name in up if name in down]:
        raise UserError(f'"{both[0]}" is given to both --only-up and --only-down. Choose one.')
    orders: dict[str, tuple[str, ...]] = {}
    for wanted, *levels in arguments.order:
        name = column_called(wanted, names)
        if orders.setdefault(name, tuple(levels)) != tuple(levels):
            raise UserError(f'"{name}" is given two orders. Choose one.')
    return Knowledge(up | down, orders)


def _plan(arguments: Namespace, table: Table) -> SplitPlan | None:
    holds_nothing_out = arguments.rules is not None or arguments.given is not None
    times, groups = arguments.split_by_time, arguments.split_by_group
    if arguments.split_at is not None and times is None:
        candidates = time_columns(table)
        if holds_nothing_out or groups is not None or len(candidates) != 1:
            raise UserError("--split-at needs --split-by-time, the column whose dates it cuts.")
        times = candidates[0]
    if holds_nothing_out:
        return None
    if times is not None:
        column = table[column_called(times, table.names)]
        test_from = None if arguments.split_at is None else parse_time(arguments.split_at, column)
        return SplitPlan(SplitBy.TIME, column.name, arguments.seed, test_from)
    if groups is not None:
        return SplitPlan(SplitBy.GROUP, column_called(groups, table.names), arguments.seed)
    return SplitPlan(seed=arguments.seed)


def column_called(wanted: str, names: Collection[str]) -> str:
    name = match_name(wanted, names)
    if name is None:
        raise UserError(no_such_column(wanted, names))
    return name


def say_checks(setup: Setup) -> None:
    aside = [finding for finding in setup.findings if finding.sets_aside]
    say_list("Notices:", setup.loaded.notices)
    say_list(
        "Set aside (--use COL brings one back):",
        (finding.message for finding in aside if finding.column not in setup.inputs),
    )
    say_list("Overruled by --use:", (finding.message for finding in aside if finding.column in setup.inputs))
    say_list("Left out:", (f"{PLAIN.count(len(rows), 'row')}: {one.words(PLAIN)}" for one, rows in setup.left_out))
    say_list("Warnings:", (finding.message for finding in setup.findings if not finding.sets_aside))
