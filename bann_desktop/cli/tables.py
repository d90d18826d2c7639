"""From flags to a table and a question. `inspect` and `train` both come this way, so they run the same checks."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say_list
from bann_desktop.data.loaded import LoadedTable, ReadSettings
from bann_desktop.data.reader import read_table
from bann_desktop.data.sources import open_source
from bann_desktop.model.column_format import DateOrder
from bann_desktop.model.names import match_name, no_such_column
from bann_desktop.model.table import Kind
from bann_desktop.project.setup import Setup
from bann_desktop.support.errors import UserError

_DECIMAL_MARKS = {"point": ".", "comma": ","}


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
        return read_table(source, replace(settings, kinds=kinds), progress=report) if kinds else loaded


def _kinds(arguments: Namespace, names: Collection[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for kind in Kind:
        for name in (column_called(wanted, names) for wanted in getattr(arguments, kind)):
            if kinds.setdefault(name, kind) is not kind:
                raise UserError(f'"{name}" is given two kinds. Choose one.')
    return kinds


def ask(setup: Setup, arguments: Namespace) -> Setup:
    """`setup` with the target and the roles that the flags give."""
    names = setup.table.names
    used = {column_called(name, names): True for name in arguments.use}
    ignored = {column_called(name, names): False for name in arguments.ignore}
    if both := [name for name in used if name in ignored]:
        raise UserError(f'"{both[0]}" is given to both --use and --ignore. Choose one.')
    if arguments.target is not None:
        target = column_called(arguments.target, names)
        if target in used:
            raise UserError(f'"{target}" is the column to predict, so it cannot also be an input.')
        if arguments.positive is not None and setup.table[target].kind is not Kind.CATEGORY:
            raise UserError(f'--positive is for a target of two categories, such as yes and no. "{target}" is not one.')
        setup = setup.with_target(target, arguments.positive)
    elif arguments.positive is not None:
        raise UserError("--positive needs --target, the column that it is a value of.")
    return setup.with_roles(used | ignored)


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
    say_list("Warnings:", (finding.message for finding in setup.findings if not finding.sets_aside))
