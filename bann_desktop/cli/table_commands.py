"""From flags to a table and a question, and the commands that stop short of training on it: `inspect` and `gap`.

`train` and `forecast` also come this way, so all four run the same checks.
"""

import json
from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from bann_desktop.cli.console import progress_bar, say, say_list, say_table, write
from bann_desktop.data.exclusions import Filter, is_of_slips, parse_filter
from bann_desktop.data.loaded import LoadedTable, ReadSettings, open_source
from bann_desktop.data.reader import read_again, read_table
from bann_desktop.data.targets import answers_keeping, answers_of, needs_a_choice
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.knowledge import Direction, Knowledge
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_definition
from bann_desktop.model.spelling import FormulaTextError, column_called
from bann_desktop.model.table import DateOrder, Kind
from bann_desktop.model.target import MOST_ANSWERS
from bann_desktop.project.overview import describe, values_in_words
from bann_desktop.project.report import GroupPair
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.account import offered_cap
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import Json

if TYPE_CHECKING:
    from bann_desktop.training.certainty.gap import Gap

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


def read_file(arguments: Namespace) -> LoadedTable:
    source, settings = open_source(arguments.file), read_settings(arguments)
    with progress_bar("Reading") as progress:
        loaded = read_table(source, settings, progress=progress)
        # Only a first reading tells how the file spells the columns whose kinds are to change.
        kinds = _kinds(arguments, loaded.table.names)
        return read_again(loaded, replace(settings, kinds=kinds), progress) if kinds else loaded


def _kinds(arguments: Namespace, names: Collection[str]) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for kind in Kind:
        for name in (column_called(wanted, names) for wanted in getattr(arguments, f"as_{kind}")):
            if kinds.setdefault(name, kind) is not kind:
                raise UserError(f'"{name}" is given two kinds. Choose one.')
    return kinds


def with_question(setup: Setup, arguments: Namespace, *, keep_numbers: bool = True) -> Setup:
    """`setup` with all that the flags say of the columns and the rows. `keep_numbers` is as for `make_target`."""
    for text in arguments.calculate:
        with _blaming("--calculate", text):
            setup = setup.with_calculated(parse_definition(text, setup.table))
    for text in arguments.leave_out:
        with _blaming("--leave-out", text):
            setup = setup.leaving_out(Filter(parse_filter(text, setup.table)))
    names = setup.table.names
    weight, exposure = (wanted and column_called(wanted, names) for wanted in (arguments.weight, arguments.exposure))
    setup = setup.with_weighting(weight, exposure).with_knowledge(_knowledge(arguments, names, setup.knowledge))
    for part in ("label", "unit"):
        for wanted, text in getattr(arguments, part):
            name = column_called(wanted, names)
            setup = setup.with_captions({name: replace(setup.caption(name), **{part: text.strip()})})
    setup = _with_target(setup, arguments, keep_numbers)
    if arguments.keep_slips:
        setup = setup.with_slips_kept()
    if arguments.cap is not None:
        setup = setup.with_cap(arguments.cap)
    return setup.with_roles(_overrides(arguments, setup))


@contextmanager
def _blaming(flag: str, text: str) -> Iterator[None]:
    """A flag can be repeated, so a message says which of its texts is at fault."""
    try:
        yield
    except UserError as error:
        problem = error.problem if isinstance(error, FormulaTextError) else error
        raise UserError(f"{flag} {text[:_LONGEST_QUOTE]!r}: {problem}") from None


def _with_target(setup: Setup, arguments: Namespace, keep_numbers: bool) -> Setup:
    if arguments.target is None:
        for flag in ("answer", "positive"):
            if getattr(arguments, flag):
                raise UserError(f"--{flag} needs --target, the column that it is a value of.")
        if arguments.cap is not None:
            raise UserError("--cap needs --target, the column to cap.")
        return setup
    column = setup.table[column_called(arguments.target, setup.table.names)]
    if column.name in setup.weighting:
        raise UserError(f'"{column.name}" is the column to predict, so it cannot also be the weight or the exposure.')
    if arguments.positive and arguments.answer:
        raise UserError("Use --positive for a yes or no, or --answer for the chance of each, but not both.")
    if not (arguments.positive or arguments.answer) and needs_a_choice(column):
        answers = answers_of(column)
        raise UserError(
            f'"{column.name}" holds text with {len(answers)} different values. Name up to {MOST_ANSWERS - 1} to keep '
            f'with --answer, or those that count as yes, such as: --positive "{next(iter(answers))}"'
        )
    among = answers_keeping(column, arguments.answer) if arguments.answer else ()
    positive = tuple(arguments.positive) or None
    return setup.with_target(column.name, positive, among=among, keep_numbers=keep_numbers)


def _overrides(arguments: Namespace, setup: Setup) -> dict[str, bool]:
    names = setup.table.names
    used = {column_called(name, names): True for name in arguments.use}
    ignored = {column_called(name, names): False for name in arguments.ignore}
    if both := [name for name in used if name in ignored]:
        raise UserError(f'"{both[0]}" is given to both --use and --ignore. Choose one.')
    if setup.target_name in used:
        raise UserError(f'"{setup.target_name}" is the column to predict, so it cannot also be an input.')
    return used | ignored


def _knowledge(arguments: Namespace, names: Collection[str], known: Knowledge) -> Knowledge:
    up = {column_called(name, names): Direction.UP for name in arguments.only_up}
    down = {column_called(name, names): Direction.DOWN for name in arguments.only_down}
    if both := [name for name in up if name in down]:
        raise UserError(f'"{both[0]}" is given to both --only-up and --only-down. Choose one.')
    orders: dict[str, tuple[str, ...]] = {}
    for wanted, *levels in arguments.order:
        name = column_called(wanted, names)
        if orders.setdefault(name, tuple(levels)) != tuple(levels):
            raise UserError(f'"{name}" is given two orders. Choose one.')
    return Knowledge(up | down, {**known.orders, **orders})


def say_checks(setup: Setup) -> None:
    aside = [finding for finding in setup.standing_findings if finding.sets_aside]
    say_list("Notices:", setup.loaded.notices)
    say_list("Set aside (--use COL brings one back):", (one.message for one in aside if one.column not in setup.inputs))
    say_list("Overruled by --use:", (one.message for one in aside if one.column in setup.inputs))
    say_list("Left out:", (f"{PLAIN.count(len(rows), 'row')}: {one.words(PLAIN)}" for one, rows in setup.left_out))
    say_list("Warnings:", (finding.message for finding in setup.findings if not finding.sets_aside))
    if any(map(is_of_slips, setup.exclusions)):
        say("", "To learn from the likely typing slips too, add: --keep-slips")
    if (cap := offered_cap(setup)) is not None:
        say("", f"To cap the long tail, add: --cap {exact_text(cap)}")
    counts, size = setup.likely_weighting
    if counts:
        say("", f'If "{counts}" counts the cases of each row, add: --weight "{counts}"')
    if size:
        say("", f'If "{size}" is each row\'s size or time at risk, a rate says more. Add: --exposure "{size}"')


def run_inspect(arguments: Namespace) -> None:
    """How a table is read, and what training would use of it."""
    setup = with_question(Setup.of(read_file(arguments)), arguments)
    loaded, table, style = setup.loaded, setup.table, setup.style(PLAIN)
    if arguments.json:
        write(json.dumps(describe(replace(loaded, table=table), setup.standing_findings, setup.inputs), indent=2))
        return
    say(f"{loaded.source.name}: {PLAIN.count(table.rows, 'row')}, {PLAIN.count(len(table.names), 'column')}")
    say(f"Read with: {_settings_words(loaded.used)}")
    rows = [("Column", "Kind", "Role", "Blanks", "Values")]
    for column in table:
        blanks = PLAIN.exact(int(column.blank.sum()))
        rows.append((column.name, column.kind, _role(column.name, setup), blanks, values_in_words(column, style)))
    say_table(rows, numeric=[3])
    say_checks(setup)


def _settings_words(used: ReadSettings) -> str:
    words = (
        used.sheet and f'sheet "{used.sheet}"',
        f"header on row {used.header_row}" if used.header_row else "no header",
        used.encoding and f"encoding {used.encoding}",
        used.separator and ("separator tab" if used.separator == "\t" else f'separator "{used.separator}"'),
        used.decimal and f"decimal {'comma' if used.decimal == ',' else 'point'}",
        used.date_order and f"dates {used.date_order}",
    )
    return ", ".join(filter(None, words))


def _role(name: str, setup: Setup) -> str:
    if name == setup.target_name:
        return "target"
    if name in setup.weighting:
        return "weight" if name == setup.weight else "exposure"
    if name in setup.inputs:
        return "input"
    return "ignored" if name in setup.overrides else "set aside"


def run_gap(arguments: Namespace) -> None:
    """Two groups compared, with other things equal."""
    # This brings in all of training, which `inspect` need not wait for.
    from bann_desktop.project.verdicts.gaps import compare_groups

    setup = with_question(Setup.of(read_file(arguments)), arguments)
    (column, first, second), names = arguments.between, setup.table.names
    within = arguments.within and column_called(arguments.within, names)
    with progress_bar("Comparing") as progress:
        compared = compare_groups(setup, GroupPair(column_called(column, names), first, second, (), within), progress)
    gap, style = compared.gap, setup.style(PLAIN)
    if arguments.json:
        notes: Json = {"accounted_for": compared.accounted_for, "warnings": compared.cautions(style)}
        if within:
            notes["within"] = {name: one and _gap_figures(one) for name, one in compared.within.items()}
        write(json.dumps(_gap_figures(gap) | notes))
        return
    say(compared.sentences(style), "", compared.disclaimer(style))
    if within:
        cells = compared.cells(style)
        say_table([cells.headings, *cells.rows], numeric=cells.numeric)
    say_list("Take care:", compared.cautions(style))
    say_checks(setup)


def _gap_figures(gap: "Gap") -> Json:
    low, high = (gap.adjusted.low, gap.adjusted.high) if gap.adjusted else (None, None)
    return {"raw": gap.raw, "gap": gap.estimate, "low": low, "high": high}
