"""What there is to say of a table and its set-up before any training."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bann_desktop.data.checks.identifiers import is_named_like_id
from bann_desktop.data.listings import unreadable_listing
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.profiles import ColumnProfile, profile
from bann_desktop.data.shaping.exclusions import excluded
from bann_desktop.data.splits import SplitBy, SplitPlan, group_columns, time_columns
from bann_desktop.data.targets import answers_of
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.support.progress import SILENT, Progress


class Role(StrEnum):
    INPUT = "Input"
    TARGET = "To predict"
    IGNORED = "Ignored"
    WEIGHT = "Weight"
    EXPOSURE = "Exposure"


class RowUse(StrEnum):
    WAITING = "Read"  # There is no target yet.
    FIT = "Fit"
    VALIDATION = "Validation"
    TEST = "Test"
    BLANK_TARGET = "Blank target"
    NO_WEIGHT = "Weight of 0"
    LEFT_OUT = "Left out"


@dataclass(frozen=True, eq=False)
class Overview:
    """The part that depends on the table alone, and is slow on a long one."""

    table: Table
    profiles: Mapping[str, ColumnProfile]
    split_columns: Mapping[SplitBy, tuple[str, ...]]  # Those worth offering, the likeliest first.
    advised_plan: SplitPlan | None  # What may well be a fairer test than a random one.
    unreadable: Table


def overview(setup: Setup, style: NumberStyle, earlier: Overview | None, progress: Progress = SILENT) -> Overview:
    """Columns that the `earlier` table had too are not looked at again."""
    table, profiles = setup.table, {}
    known = {column: earlier.profiles[column.name] for column in earlier.table} if earlier else {}
    for column in table:
        progress.check()
        profiles[column.name] = known.get(column) or profile(column, style)
    times, groups = time_columns(table), group_columns(table)
    advised = [
        *(SplitPlan(SplitBy.TIME, name) for name in times if table[name].kind is Kind.DATE),
        *(SplitPlan(SplitBy.GROUP, name) for name in groups if is_named_like_id(name, or_subject=True)),
    ]
    split_columns = {SplitBy.TIME: times, SplitBy.GROUP: groups}
    return Overview(table, profiles, split_columns, next(iter(advised), None), unreadable_listing(setup.loaded))


def roles(setup: Setup) -> dict[str, Role]:
    special = {
        setup.weight: Role.WEIGHT,
        setup.exposure: Role.EXPOSURE,
        setup.target and setup.target.name: Role.TARGET,
    }
    plain = dict.fromkeys(setup.table.names, Role.IGNORED) | dict.fromkeys(setup.inputs, Role.INPUT)
    return {name: special.get(name, role) for name, role in plain.items()}


def possible_answers(setup: Setup) -> tuple[str | None, ...]:
    """What could count as yes, if there is anything to choose. None stands for predicting a column's numbers."""
    if setup.answers is None:
        return ()
    column = setup.table[setup.answers.name]
    answers = sorted(answers_of(column), key=float if column.kind is Kind.NUMBER else fold)
    if len(answers) < 2 or (column.is_flag and setup.answers.positive is None):
        return ()
    return (None, *answers) if column.kind is Kind.NUMBER and not column.is_flag else tuple(answers)


def rows_by_use(setup: Setup) -> dict[RowUse, Ints]:
    """Every row of the table once, leaving out uses that no row has."""
    left_out = excluded(setup.table, setup.exclusions)
    uses: dict[RowUse, Ints]
    if setup.answers is None or setup.target is None:
        uses = {RowUse.WAITING: np.flatnonzero(~left_out)}
    else:
        is_blank = np.isnan(setup.answers.values)
        uses = {
            RowUse.FIT: setup.split.fit,
            RowUse.VALIDATION: setup.split.validation,
            RowUse.TEST: setup.split.test,
            RowUse.BLANK_TARGET: np.flatnonzero(is_blank & ~left_out),
            RowUse.NO_WEIGHT: np.flatnonzero(np.isnan(setup.target.values) & ~is_blank & ~left_out),
        }
    uses[RowUse.LEFT_OUT] = np.flatnonzero(left_out)
    return {use: rows for use, rows in uses.items() if len(rows)}


def use_column(uses: Mapping[RowUse, Ints], rows: int) -> Column:
    codes = np.full(rows, -1, dtype=np.int32)
    for code, members in enumerate(uses.values()):
        codes[members] = code
    return Column("Used for", Kind.CATEGORY, codes, tuple(use.value for use in uses))


def left_out_counts(loaded: LoadedTable) -> Counter[str]:
    """Rows by reason."""
    counts: Counter[str] = Counter()
    for run in loaded.left_out:
        counts[run.reason] += run.count
    return counts


def split_words(setup: Setup, style: NumberStyle) -> str:
    """What the split asks of a formula."""
    plan = setup.plan
    if plan is None:
        return "No rows are held out, so nothing tests the formula."
    if plan.by is SplitBy.RANDOM or plan.column is None:
        return ""
    if plan.by is SplitBy.GROUP:
        return f'Rows with the same "{plan.column}" stay together, so the test is on ones that training never saw.'
    if setup.target is None:
        return "The formula will learn from the earlier rows, and be tested on the later ones."
    column = setup.table[plan.column]
    starts = (float(np.nanmin(column.values[rows])) for rows in (setup.split.validation, setup.split.test))
    validation, test = (style.for_size(start).value(start, column.kind) for start in starts)
    return f"Validation rows begin at {validation}, and test rows at {test}."
