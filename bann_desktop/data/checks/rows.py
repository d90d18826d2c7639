"""Warnings about rows, which change as rows are left out: too few, far answers, and duplicates."""

from collections.abc import Iterator, Sequence

import numpy as np

from bann_desktop.data.checks.far_values import cap_for, slip_rows, wild_rows
from bann_desktop.data.checks.finding import Code, Finding, sample_of
from bann_desktop.data.checks.lone_columns import blank_code
from bann_desktop.data.exclusions import count_repeats, repeated_rows, row_numbers
from bann_desktop.data.targets import is_tick_box, pooled_answers
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import MOST_ANSWERS, OTHER, Target
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.arrays import Bools, Floats, Ints

_FAR_CODES = (Code.SLIPS, Code.OUTLIERS, Code.LONG_TAIL)
_ROW_CODES = frozenset(
    {Code.BLANK_TARGET, Code.YES_NO, Code.POOLED_ANSWERS, Code.FEW_ROWS, Code.NO_EXPOSURE, Code.DUPLICATES, *_FAR_CODES}
)

FEW_ROWS = 50
_FEW_ANSWERS = 20

# Duplicates are named only if chance explains at most this share of them. Different IDs call for more evidence.
_MOST_BY_CHANCE = 0.1
_MOST_BY_CHANCE_WITH_IDS = 0.001
_CHANCE_ROWS = 5_000  # Enough to tell how often two cells of a column are alike.


def row_cautions(
    table: Table,
    answers: Target | None,
    learnt: Target | None,
    left_out: Bools,
    findings: Sequence[Finding],
    counts: Floats | None = None,
) -> Iterator[Finding]:
    """`learnt` is `answers` with its weights, and without the rows `left_out`. `findings` say which columns are IDs.

    `counts` are each row's cases, in a table of counts.
    """
    if answers is not None and learnt is not None:
        yield from _how_answers_are_read(table, answers)
        yield from _answer_cautions(answers, learnt, counts)
        yield from _far_answers(table, answers, learnt, left_out)
        yield from _amounts_with_no_exposure(table, answers, learnt, left_out)
    yield from _duplicates(table, left_out, findings)


def is_about_rows(finding: Finding, answers: Target | None) -> bool:
    """Whether it comes from `row_cautions`."""
    is_in_target = answers is not None and finding.column == answers.name
    return finding.code in _ROW_CODES or (finding.code is Code.BLANK_CODE and is_in_target)


def duplicate_rows(table: Table, left_out: Bools, findings: Sequence[Finding]) -> Ints:
    """Those that are the same as an earlier row that is still in use."""
    return repeated_rows(_without_ids(table, findings), ~left_out)


def copy_numbers(table: Table, among: Bools) -> Ints | None:
    """A number for each row, which its copies share. None unless more of `among` are alike than chance explains."""
    repeats = count_repeats(table, among)
    return row_numbers(table) if repeats and _expected_repeats(table) <= _MOST_BY_CHANCE * repeats else None


def _how_answers_are_read(table: Table, answers: Target) -> Iterator[Finding]:
    name = answers.name
    if blanks := int(np.count_nonzero(np.isnan(answers.values))):
        rows = PLAIN.count(blanks, "row")
        message = f'"{name}" is blank in {rows}: left out of training, and still given a prediction.'
        yield Finding(name, Code.BLANK_TARGET, message)
    if message := answers.kind.coding(answers, "a blank" if is_tick_box(table[name]) else "any other answer"):
        yield Finding(name, Code.YES_NO, message)
    if pooled := pooled_answers(table[name], answers):
        named = listed(quoted(pooled)) if len(pooled) <= MOST_ANSWERS else f"{len(pooled)} answers"
        yield Finding(name, Code.POOLED_ANSWERS, f'In "{name}", these count together as "{OTHER}": {named}.')


def _answer_cautions(answers: Target, learnt: Target, counts: Floats | None) -> Iterator[Finding]:
    name, rows = answers.name, learnt.known_rows()
    if coded := blank_code(Column.of_numbers(name, answers.values[rows])):
        yield coded
    by_answer = np.bincount(answers.kind.strata(answers)[rows], None if counts is None else counts[rows])
    if by_answer.sum() < FEW_ROWS:
        message = (
            f"There are very few rows to learn from ({len(rows)}). Expect a short formula, and trust its figures "
            "only roughly."
        )
        yield Finding(name, Code.FEW_ROWS, message)
    elif (rarer := int(by_answer.min())) < _FEW_ANSWERS:
        message = f'Very few rows ({rarer}) have the least common answer in "{name}", so its rate is uncertain.'
        yield Finding(name, Code.FEW_ROWS, message)


def _far_answers(table: Table, answers: Target, learnt: Target, left_out: Bools) -> Iterator[Finding]:
    name, rows = answers.name, learnt.known_rows()
    actual = answers.values[rows]
    middle = float(np.median(actual))

    def beside_typical(far: Ints) -> str:
        furthest = float(answers.values[far[np.abs(answers.values[far] - middle).argmax()]])
        return f"as far out as {PLAIN.rounded(furthest, 9)} where {PLAIN.rounded(middle)} is typical"

    slips = slip_rows(table, answers)
    if len(slips := slips[left_out[slips]]):
        message = (
            f'"{name}" has {PLAIN.count(len(slips), "likely typing slip")}, {beside_typical(slips)}. Such rows are '
            "left out of training and of the figures, and still get predictions."
        )
        yield Finding(name, Code.SLIPS, message)
    if len(wild := wild_rows(table, answers, learnt)):
        message = (
            f'"{name}" has {PLAIN.count(len(wild), "wild outlier")}, {beside_typical(wild)}. Such rows pull the '
            "formula towards them: correct any typing mistakes, or leave the rows out."
        )
        yield Finding(name, Code.OUTLIERS, message)
    elif not (learnt.exposure and answers.kind.are_counts(actual)) and (cap := cap_for(actual)) is not None:
        message = (
            f'"{name}" has a long tail, with {PLAIN.count(int(np.count_nonzero(actual > cap)), "row")} over '
            f"{PLAIN.exact(cap)}. The formula learns from all of it. A cap there would steady the rules, but the "
            "predictions would leave out whatever lies over the cap."
        )
        yield Finding(name, Code.LONG_TAIL, message)


def _amounts_with_no_exposure(table: Table, answers: Target, learnt: Target, left_out: Bools) -> Iterator[Finding]:
    if learnt.exposure is None:
        return
    is_lost = (table[learnt.exposure].values == 0) & (np.abs(answers.values) > 0)
    if lost := int(np.count_nonzero(is_lost & ~left_out)):
        message = (
            f'"{learnt.exposure}" is 0 in {PLAIN.count(lost, "row")} where "{answers.name}" is not. Such rows have no '
            "rate and are not learnt from, so predicted totals will fall short by that much."
        )
        yield Finding(learnt.exposure, Code.NO_EXPOSURE, message)


def _without_ids(table: Table, findings: Sequence[Finding]) -> Table:
    """A row entered twice may have got a new ID."""
    ids = {finding.column for finding in findings if finding.code is Code.IDENTIFIER}
    return table.select(name for name in table.names if name not in ids)


def _duplicates(table: Table, left_out: Bools, findings: Sequence[Finding]) -> Iterator[Finding]:
    compared = _without_ids(table, findings)
    has_ids = len(compared.columns) < len(table.columns)
    repeats = count_repeats(compared, ~left_out)
    if repeats and _expected_repeats(compared) <= (_MOST_BY_CHANCE_WITH_IDS if has_ids else _MOST_BY_CHANCE) * repeats:
        message = (
            f"The table has {PLAIN.count(repeats, 'duplicate row')}, the same as an earlier row in every column"
            f"{' but the ID' if has_ids else ''}. If they were entered twice, they count double. "
            "If they are different cases that happen to match, keep them."
        )
        yield Finding(None, Code.DUPLICATES, message)


def _expected_repeats(table: Table) -> float:
    """How many pairs of rows would be alike by chance, as they often are when columns have few values."""
    sample = sample_of(np.arange(table.rows), _CHANCE_ROWS)
    pairs = table.rows * (table.rows - 1) / 2
    for column in table:
        counts = np.unique(column.data[sample], return_counts=True)[1]
        pairs *= float(counts @ (counts - 1)) / (len(sample) * (len(sample) - 1))
    return pairs
