"""What an analyst should know before training: columns to set aside, and warnings."""

from collections.abc import Mapping, Sequence

from bann_desktop.data.checks.cautions import blank_code, duplicate_rows, near_spellings, target_cautions
from bann_desktop.data.checks.finding import Code, Finding
from bann_desktop.data.checks.identifiers import uninformative
from bann_desktop.data.checks.leaks import leaks
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target

__all__ = ["Code", "Finding", "check_table", "input_names"]


def check_table(table: Table, target: Target | None) -> tuple[Finding, ...]:
    """Reasons to set columns aside come first, at most one for each column."""
    others = [column for column in table if target is None or column.name != target.name]
    findings = [finding for column in others if (finding := uninformative(column))]
    labels = {finding.column for finding in findings if finding.code is Code.IDENTIFIER}
    if target is not None:
        findings += leaks(table.select(input_names(table, target.name, findings, {})), target)
        findings += target_cautions(target)
    for column in table.select(input_names(table, None, findings, {})):
        findings += filter(None, (blank_code(column), near_spellings(column)))
    findings += filter(None, [duplicate_rows(table, labels)])
    return tuple(sorted(findings, key=lambda finding: not finding.sets_aside))


def input_names(
    table: Table, target_name: str | None, findings: Sequence[Finding], overrides: Mapping[str, bool]
) -> tuple[str, ...]:
    """The columns to learn from. `overrides` is the user's word, which beats any finding."""
    aside = {finding.column for finding in findings if finding.sets_aside}
    return tuple(name for name in table.names if name != target_name and overrides.get(name, name not in aside))
