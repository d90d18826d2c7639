"""Every command and flag. They are a promise, and docs/command-line.md describes them.

Choices are spelt out here, not imported, so that `--help` and a mistyped command do not wait for numpy.
"""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from bann_desktop import __version__
from bann_desktop.cli.console import complain

_BAD_USAGE = 2
_MOST_DIGITS = 18  # Such a number fits in 64 bits.
_KINDS = ("number", "category", "date")
_RULE_KINDS = ("threshold", "sum", "categories", "blank", "and", "slope")
_PERIODS = ("day", "week", "month", "quarter", "year")
_DIALECTS = "sqlite, duckdb, postgresql, spark, mysql or sqlserver"
_TABLE = "a table: a CSV or other text file, or an Excel or OpenDocument workbook"
_MODEL = "a .bann project, a .json export or a .txt formula"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f'{_sentence(message)} See "{self.prog} --help".')
        self.exit(_BAD_USAGE)


# Adds a command, given its usage line and its summary.
_NewCommand = Callable[[str, str], _Parser]


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """The result's `run` names the module and the function that carry it out."""
    # An abbreviated flag would stop working as soon as a new flag began the same way.
    parser = _Parser(
        prog="bann",
        description="Turn a spreadsheet into a short formula.",
        epilog='"bann COMMAND --help" lists the options of a command. "bann FILE" opens a table or a project in the '
        'window, as "bann-desktop FILE" does.',
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"BANN Desktop {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", prog="bann", required=True)

    def command(usage: str, summary: str) -> _Parser:
        name, about = usage.split()[0], _sentence(summary)
        return commands.add_parser(name, usage=f"bann {usage}", help=summary, description=about, allow_abbrev=False)

    for declare in (_inspect, _train, _forecast, _show, _predict, _explain, _export, _gap, _self_test):
        declare(command)
    if len(words) == 1 and words[0] not in commands.choices and _is_file_name(words[0]):
        return argparse.Namespace(command="window", run="window_commands:run_window", file=Path(words[0]))
    return parser.parse_args(words)


def _is_file_name(word: str) -> bool:
    """A file that is dropped on the program arrives as its only word. No command has a dot in its name."""
    if word.startswith("-"):
        return False
    return "." in word or os.path.isfile(word)  # noqa: PTH113  # Path.is_file raises on a name that is too long.


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}{'' if clause.endswith('?') else '.'}"


def _inspect(command: _NewCommand) -> None:
    parser = command("inspect FILE [options]", "show how a table is read, and which columns would be used")
    parser.set_defaults(run="table_commands:run_inspect")
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    parser.add_argument("--json", action="store_true", help="print JSON")
    _add_question(parser, needs_target=False)
    _add_reading(parser)


def _train(command: _NewCommand) -> None:
    parser = command("train FILE --target COL [options]", "grow a formula, print it, and save it as a project")
    parser.set_defaults(run="train:run")
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    parser.add_argument("-o", "--output", metavar="PROJECT.bann", type=Path, help="save the project to this file")
    _add_question(parser, needs_target=True)

    add = parser.add_argument_group("training").add_argument
    add(
        "--style",
        choices=("network", "plain"),
        default="network",
        help="a binary network of thresholds, or the plain steps and slopes that the window starts with "
        "(default: network)",
    )
    add(
        "--scale",
        choices=("add", "percent", "odds", "auto"),
        help="whether rules add amounts, multiply, or add points to the odds of a yes "
        "(default: add for a network, auto for plain)",
    )
    add("--method", choices=("search", "paper"), default="search", help="how a network is grown (default: search)")
    add("--max-columns", metavar="N", type=_whole, default=2, help="columns in one rule: 1, 2 or 3 (default: 2)")
    add("--max-formula-columns", metavar="N", type=_whole, help="columns in the whole formula (default: any number)")
    meaning = f"a kind of rule to leave out: {', '.join(_RULE_KINDS)} (repeatable)"
    add("--without", metavar="KIND", choices=_RULE_KINDS, action="append", default=[], help=meaning)
    add("--seed", metavar="S", type=_whole, default=0, help="for the folds and for sampling (default: 0)")

    group = parser.add_argument_group(
        "size and test", "By default, folds that suit the table choose the size. Give at most one of the first five."
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--rules", metavar="K", type=_whole, help="fit at most K rules on all rows, holding nothing out")
    add("--split-at-random", action="store_true", help="hold rows out at random, whatever the table looks like")
    add("--split-by-time", metavar="COL", help="predict later rows from earlier ones, by this column of dates or years")
    add("--split-by-group", metavar="COL", help="keep rows together that share a value of this column")
    meaning = "fit these rules' amounts on all rows, and add no rule"
    add("--from", dest="formula_file", metavar="FORMULA.txt", type=Path, help=meaning)
    group.add_argument("--split-at", metavar="DATE", help="seal the rows from this date on, or a share such as 20%%")
    group.add_argument("--refit", action="store_true", help="at the end, refit the amounts on the sealed rows too")
    parser.add_argument("--json", action="store_true", help="print the formula and its figures as JSON")
    _add_reading(parser)


def _forecast(command: _NewCommand) -> None:
    parser = command("forecast FILE --target COL --periods N -o OUT [options]", "forecast a series, with ranges")
    parser.set_defaults(run="forecast:run")
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help=_TABLE)
    add("--periods", metavar="N", type=_whole, required=True, help="how many days, weeks, months, quarters or years")
    _add_output(parser, "the file to write: .csv, or .xlsx with live formulas")
    add("--save", metavar="PROJECT.bann", type=Path, help="also save the project")
    add("--date", metavar="COL", help="the column of dates or years (default: the one that makes a series)")
    add("--by", metavar="COL", help="the column of places or products (default: the one that makes a series)")
    add("--per", choices=_PERIODS, help="first sum the rows by this period, and --by")
    add("--average", action="store_true", help="with --per, average the rows")
    add("--scale", choices=("add", "percent", "auto"), default="auto", help="amounts or percentages (default: auto)")
    add("--count-rows-alike", action="store_true", help="do not let recent rows count more")
    _add_question(parser, needs_target=True)
    _add_reading(parser)


def _show(command: _NewCommand) -> None:
    parser = command("show MODEL", "print a model's formula")
    parser.set_defaults(run="model_commands:run_show")
    parser.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)
    parser.epilog = (
        'To keep the formula in a file, use "bann export MODEL -o FORMULA.txt". PowerShell garbles accents in text '
        "that is redirected with >."
    )


def _predict(command: _NewCommand) -> None:
    parser = command("predict MODEL FILE -o OUT [options]", "add predictions to every row of a table")
    parser.set_defaults(run="model_commands:run_predict")
    parser.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)
    _add_scoring(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--cut-off", metavar="P", type=_number, help="select the rows predicted P or more; adds rank and selected")
    add("--top", metavar="N", type=_whole, help="select the N rows predicted highest; adds rank and selected")
    parser.add_argument("--like-input", action="store_true", help="write a CSV with FILE's separator and decimal mark")


def _explain(command: _NewCommand) -> None:
    parser = command(
        "explain PROJECT FILE -o OUT [options]", "write how far each column moves each prediction (SHAP values)"
    )
    parser.set_defaults(run="model_commands:run_explain")
    parser.add_argument("model", metavar="PROJECT", type=Path, help="a .bann project")
    _add_scoring(parser)


def _export(command: _NewCommand) -> None:
    parser = command("export MODEL -o OUT [options]", "write a model as JSON, text, SQL, a workbook, a CSV or a report")
    parser.set_defaults(run="model_commands:run_export")
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help=f"{_MODEL}; a report or a CSV needs a project")
    _add_output(
        parser,
        "the file to write: .json (a model file), .txt (the formula), .sql (a query), .xlsx (a workbook with live "
        "formulas), .csv (the rules with their ranges), or .pdf, .docx or .html (a report)",
    )
    add("--appendix", action="store_true", help="for a report: add the appendix for a reviewer")
    add("--table", metavar="NAME", help="for SQL: the table to score (default: data)")
    add("--dialect", metavar="D", help=f"for SQL: {_DIALECTS} (default: sqlite)")
    add("--data", metavar="FILE", type=Path, help="for a workbook: the rows that it holds (default: the project's)")


def _gap(command: _NewCommand) -> None:
    parser = command("gap FILE --target COL --between COL A B [options]", "compare two groups, with other things equal")
    parser.set_defaults(run="table_commands:run_gap")
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help=_TABLE)
    meaning = "a column and two of its values; the gap is A minus B"
    add("--between", nargs=3, metavar=("COL", "A", "B"), required=True, help=meaning)
    add("--within", metavar="COL", help="also give the gap within each level of this column")
    add("--json", action="store_true", help="print JSON")
    _add_question(parser, needs_target=True)
    _add_reading(parser)


def _self_test(command: _NewCommand) -> None:
    parser = command("self-test", "check that the app works here, by driving its window")
    parser.set_defaults(run="window_commands:run_self_test")


def _add_output(parser: _Parser, meaning: str) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help=meaning)


def _add_question(parser: _Parser, needs_target: bool) -> None:
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COL", required=needs_target, help="the column to predict")
    repeatable = partial(add, action="append", default=[])
    repeatable("--positive", metavar="LEVEL", help="an answer that counts as yes, against the rest (repeatable)")
    repeatable("--answer", metavar="LEVEL", help="an answer to give its own chance; the rest are pooled (repeatable)")
    repeatable("--use", metavar="COL", help="use a column that was set aside (repeatable)")
    repeatable("--ignore", metavar="COL", help="do not use a column (repeatable)")
    add("--weight", metavar="COL", help="how much each row counts")
    add("--exposure", metavar="COL", help="predict a rate for each unit of this column, such as policy-years")
    add("--keep-slips", action="store_true", help="learn from target values that look like typing slips")
    add("--cap", metavar="N", type=_number, help="predict the target capped at N, to steady a long tail")
    group = parser.add_argument_group("what you know", "Each can be repeated.")
    add = partial(group.add_argument, action="append", default=[])
    add("--only-up", metavar="COL", help="as this column rises, the prediction may only rise")
    add("--only-down", metavar="COL", help="as this column rises, the prediction may only fall")
    add("--order", metavar=("COL", "LEVEL"), nargs="+", help="a column's categories, the lowest first")
    add("--label", metavar=("COL", "TEXT"), nargs=2, help="what sentences and reports call a column")
    add("--unit", metavar=("COL", "TEXT"), nargs=2, help='the unit of its numbers, such as $ or "sq ft"')
    add("--calculate", metavar="TEXT", help='a new column, such as "DTI = Debt / Income"')
    add("--leave-out", metavar="TEXT", help='rows not to learn from, such as "Year < 2010"')


def _add_scoring(parser: _Parser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    _add_output(parser, "the file to write: .csv or .xlsx")
    meaning = "the model's column OLD is called NEW in FILE (repeatable)"
    parser.add_argument("--rename", nargs=2, metavar=("OLD", "NEW"), action="append", default=[], help=meaning)
    _add_reading(parser, kinds=())  # The model knows each column's kind.


def _add_reading(parser: _Parser, kinds: Sequence[str] = _KINDS) -> None:
    add = parser.add_argument_group("reading FILE", "Each of these is guessed unless it is given.").add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--header-row", metavar="N", type=_whole, help="the row of column names, from 1; 0 if there is none")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--separator", metavar="CHAR", type=_separator, help='one character, or "tab"')
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--date-order", choices=("day-first", "month-first"), help="how to read 03/04/2025")
    for kind in kinds:
        add(f"--as-{kind}", metavar="COL", action="append", default=[], help=f"read a column as a {kind} (repeatable)")


def _whole(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number of 0 or more')
    return int(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not a number; write it like 0.25') from None


def _separator(text: str) -> str:
    if text in ("tab", r"\t"):
        return "\t"
    if len(text) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError(f'"{text}" is not a separator; give one character, or "tab"')
    return text
