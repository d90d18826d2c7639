"""Every command and flag. They are a promise, and docs/command-line.md describes them.

Choices are spelt out here, not imported, so that `--help` and a mistyped command do not wait for numpy.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from bann_desktop import __version__
from bann_desktop.cli.console import complain

_KINDS = ("number", "category", "date")
_RULE_KINDS = ("threshold", "sum", "categories", "blank", "and", "slope")
_TABLE = "a table: CSV, TSV, text, xlsx, xls or ods"
_MODEL = "a .bann project, a .json export or a .txt formula"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f'{message[0].upper()}{message[1:]}. See "{self.prog} --help".')
        self.exit(2)


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    # An abbreviated flag would stop working as soon as a new flag began the same way.
    parser = _Parser(
        prog="bann",
        description="Turn a spreadsheet into a short formula. For the window, run bann-desktop.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"BANN Desktop {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary, add_flags in (
        ("inspect", "show how a table is read, and which columns would be used", _inspect),
        ("train", "grow a formula, print it, and save it as a project", _train),
        ("show", "print a model's formula", _show),
        ("predict", "add predictions to every row of a table", _predict),
        ("explain", "write each row's SHAP values", _explain),
        ("export", "write a model as JSON, text, SQL, a workbook or a report", _export),
        ("gap", "compare two groups, with other things equal", _gap),
        ("self-test", "drive the real window through the main job", lambda parser: None),
    ):
        description = f"{summary[0].upper()}{summary[1:]}."
        add_flags(commands.add_parser(name, help=summary, description=description, allow_abbrev=False))
    return parser.parse_args(words)


def _inspect(parser: _Parser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    parser.add_argument("--json", action="store_true", help="print JSON")
    _add_question(parser, needs_target=False)
    _add_reading(parser)


def _train(parser: _Parser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    parser.add_argument("-o", "--output", metavar="PROJECT.bann", type=Path, help="save the project to this file")
    _add_question(parser, needs_target=True)

    add = parser.add_argument_group("training").add_argument
    add("--style", choices=("network", "plain"), default="network", help="which rules may be used (default: network)")
    add(
        "--scale",
        choices=("add", "percent", "odds", "auto"),
        help="how rules combine (default: add for a network, auto for plain)",
    )
    add("--method", choices=("search", "paper"), default="search", help="how rules are found (default: search)")
    add("--max-columns", metavar="N", type=_whole, default=2, help="columns in one rule: 1, 2 or 3 (default: 2)")
    add("--max-formula-columns", metavar="N", type=_whole, help="columns in the whole formula (default: any number)")
    add(
        "--without",
        metavar="KIND",
        choices=_RULE_KINDS,
        action="append",
        default=[],
        help=f"a kind of rule to leave out: {', '.join(_RULE_KINDS)} (repeatable)",
    )
    add("--seed", metavar="S", type=_whole, default=0, help="for the split and for sampling (default: 0)")

    group = parser.add_argument_group("size and split", "By default, rows held out at random choose the size.")
    add = group.add_mutually_exclusive_group().add_argument
    add("--rules", metavar="K", type=_whole, help="fit at most K rules on all rows, holding nothing out")
    add("--split-by-time", metavar="COL", help="hold out the latest rows by this date column")
    add("--split-by-group", metavar="COL", help="keep rows together that share a value of this column")
    add("--from", dest="given", metavar="FORMULA.txt", type=Path, help="fit these rules' amounts on all rows; add none")
    group.add_argument("--split-at", metavar="DATE", help="with a split by time, the date at which testing starts")
    group.add_argument("--refit", action="store_true", help="at the end, refit the amounts on all rows")
    _add_reading(parser)


def _show(parser: _Parser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)


def _predict(parser: _Parser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help=_MODEL)
    _add_scoring(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--cut-off", metavar="P", type=float, help="select the rows predicted P or more; adds rank and selected")
    add("--top", metavar="N", type=_whole, help="select the N rows predicted highest; adds rank and selected")
    parser.add_argument("--like-input", action="store_true", help="write a CSV as FILE was written")


def _explain(parser: _Parser) -> None:
    parser.add_argument("model", metavar="PROJECT", type=Path, help="a .bann project")
    _add_scoring(parser)


def _export(parser: _Parser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help=f"{_MODEL}; a report needs a project")
    _add_output(parser, "OUT.json|txt|sql|xlsx|csv|html|pdf")
    add("--table", metavar="NAME", help="for SQL: the table to score (default: data)")
    add("--dialect", metavar="D", help="for SQL: the database's dialect (default: sqlite)")
    add("--data", metavar="FILE", type=Path, help="for a workbook: the rows that it holds (default: the project's)")


def _gap(parser: _Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help=_TABLE)
    add("--between", nargs=3, metavar=("COL", "A", "B"), required=True, help="the groups; the gap is A minus B")
    add("--json", action="store_true", help="print JSON")
    _add_question(parser, needs_target=True)
    _add_reading(parser)


def _add_output(parser: _Parser, metavar: str) -> None:
    parser.add_argument("-o", "--output", metavar=metavar, type=Path, required=True, help="the file to write")


def _add_question(parser: _Parser, needs_target: bool) -> None:
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COL", required=needs_target, help="the column to predict")
    add("--positive", metavar="LEVEL", help="which value of a two-valued target counts as 1")
    add("--use", metavar="COL", action="append", default=[], help="use a column that was set aside (repeatable)")
    add("--ignore", metavar="COL", action="append", default=[], help="do not use a column (repeatable)")
    add("--weight", metavar="COL", help="how much each row counts")
    add("--exposure", metavar="COL", help="what the target is a rate of, such as policy-years")
    add = partial(parser.add_argument_group("what you know", "Each can be repeated.").add_argument, action="append")
    add("--only-up", metavar="COL", default=[], help="the prediction may only rise with this column")
    add("--only-down", metavar="COL", default=[], help="the prediction may only fall with this column")
    add("--order", metavar=("COL", "LEVEL"), nargs="+", default=[], help="a category's levels, the lowest first")
    add("--calculate", metavar="TEXT", default=[], help='a new column, such as "DTI = Debt / Income"')
    add("--leave-out", metavar="TEXT", default=[], help='rows not to learn from, such as "Year < 2010"')


def _add_scoring(parser: _Parser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=_TABLE)
    _add_output(parser, "OUT.csv|xlsx")
    parser.add_argument(
        "--rename",
        nargs=2,
        metavar=("OLD", "NEW"),
        action="append",
        default=[],
        help="the model's column OLD is called NEW in FILE (repeatable)",
    )
    _add_reading(parser, kinds=False)  # The model knows each column's kind.


def _add_reading(parser: _Parser, kinds: bool = True) -> None:
    add = parser.add_argument_group("reading FILE", "Each of these is guessed unless it is given.").add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--header-row", metavar="N", type=_whole, help="the row of column names, from 1; 0 if there is none")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--separator", metavar="CHAR", type=_separator, help='one character, or "tab"')
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--date-order", choices=("day-first", "month-first"), help="how to read 03/04/2025")
    parser.set_defaults(**{kind: [] for kind in _KINDS})
    for kind in _KINDS if kinds else ():
        add(f"--as-{kind}", dest=kind, metavar="COL", action="append", help=f"read a column as a {kind} (repeatable)")


def _whole(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number of 0 or more')
    return int(text)


def _separator(text: str) -> str:
    if text in ("tab", r"\t"):
        return "\t"
    if len(text) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError(f'"{text}" is not a separator; give one character, or "tab"')
    return text
