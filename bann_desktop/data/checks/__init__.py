"""What an analyst should know before training: columns to set aside, and warnings."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from bann_desktop.data.checks.disguises import twins
from bann_desktop.data.checks.finding import Code, Finding
from bann_desktop.data.checks.leaks import leaks, made_from, sources_of_target
from bann_desktop.data.checks.lone_columns import blank_code, divided_by_zero, near_spellings, uninformative
from bann_desktop.data.checks.rows import is_about_rows, row_cautions
from bann_desktop.data.loaded import made_up_name
from bann_desktop.model.calculated import Definition
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats

__all__ = ["Code", "Finding", "check_added_columns", "check_rows_again", "check_table", "input_names"]


def check_table(
    table: Table, answers: Target | None, definitions: Sequence[Definition] = (), quantities: Collection[str] = ()
) -> tuple[Finding, ...]:
    """Reasons to set columns aside come first, at most one for each column.

    `quantities` are columns known to measure something, such as durations and prices, which are never IDs or codes.
    """
    findings = _check_columns(table, table.names, answers, definitions, quantities=quantities)
    return _in_order([*findings, *row_cautions(table, answers, answers, np.zeros(table.rows, dtype=bool), findings)])


def check_added_columns(
    table: Table,
    added: Sequence[str],
    answers: Target | None,
    definitions: Sequence[Definition],
    so_far: Sequence[Finding],
) -> tuple[Finding, ...]:
    """`so_far`, and the findings for calculated columns that are new, without going over the others again."""
    return _in_order([*so_far, *_check_columns(table, added, answers, definitions, so_far=so_far)])


def check_rows_again(
    table: Table,
    answers: Target | None,
    learnt: Target | None,
    left_out: Bools,
    so_far: Sequence[Finding],
    counts: Floats | None,
) -> tuple[Finding, ...]:
    """`so_far`, with the warnings about rows brought up to date after some were left out or weighted."""
    about_columns = [finding for finding in so_far if not is_about_rows(finding, answers)]
    return _in_order([*about_columns, *row_cautions(table, answers, learnt, left_out, about_columns, counts)])


def input_names(
    table: Table, target_name: str | None, findings: Sequence[Finding], overrides: Mapping[str, bool]
) -> tuple[str, ...]:
    """The columns to learn from. `overrides` is the user's word, which beats any finding.

    Of the columns that hold one measure, the next takes over if the first is not used.
    """
    aside = {finding.column for finding in findings if finding.sets_aside and finding.same_as is None}
    used = {name for name in table.names if name != target_name and overrides.get(name, name not in aside)}
    repeats = [(one.column, one.same_as) for one in findings if one.column in used and one.same_as]
    covered = used | {measure for name, measure in repeats if name in overrides}
    for name, measure in repeats:
        if measure in covered and name not in overrides:
            used.discard(name)
        covered.add(measure)
    return tuple(name for name in table.names if name in used)


def _check_columns(
    table: Table,
    names: Sequence[str],
    answers: Target | None,
    definitions: Sequence[Definition],
    *,
    quantities: Collection[str] = (),
    so_far: Sequence[Finding] = (),
) -> list[Finding]:
    """The findings for the columns called `names`. One that is set aside is spared the later checks."""
    target = answers.name if answers else None
    checked, calculated = table.select(names), {definition.name for definition in definitions}
    measured = {*quantities, *calculated}
    findings: list[Finding] = []

    def inputs() -> tuple[str, ...]:
        return input_names(checked, target, findings, {})

    index = table.names[0] if made_up_name(1) in table.names[:1] and made_up_name(2) not in table else None
    findings += filter(None, [uninformative(table[name], name in measured, name == index) for name in inputs()])
    if answers is not None:
        findings += sources_of_target(definitions, answers.name, inputs())
        findings += made_from([answers.name], definitions, answers.name, inputs())
        findings += leaks(table.select(inputs()), answers)
        leaking = [one.column for one in (*so_far, *findings) if one.code is Code.GIVES_AWAY and one.column]
        findings += made_from(leaking, definitions, answers.name, inputs())
    for column in table.select(input_names(checked, None, findings, {})):
        # A code in the target is looked for with the rows, since leaving rows out can remove it.
        may_hold_codes = column.name not in measured and column.name != target
        findings += filter(None, (blank_code(column) if may_hold_codes else None, near_spellings(column)))
    findings += twins(table.select(name for name in inputs() if name not in calculated))
    findings += filter(None, (divided_by_zero(one, table) for one in definitions if one.name in checked))
    return findings


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: not finding.sets_aside))
