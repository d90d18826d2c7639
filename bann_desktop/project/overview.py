"""What there is to say of a table and its set-up before any training."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bann_desktop.data.checks.identifiers import is_named_like_id
from bann_desktop.data.listings import left_out_listing, unreadable_listing
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.data.profiles import Profile, profile
from bann_desktop.data.splits import SplitBy, SplitPlan, group_columns, time_columns
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints
from bann_desktop.support.progress import SILENT, Progress


class Role(StrEnum):
    INPUT = "Input"
    TARGET = "To predict"
    IGNORED = "Ignored"


class RowUse(StrEnum):
    FIT = "Fit"
    VALIDATION = "Validation"
    TEST = "Test"
    BLANK_TARGET = "Blank target"


@dataclass(frozen=True, eq=False)
class Overview:
    """The part that depends on the table alone, and is slow on a long one."""

    profiles: Mapping[str, Profile]
    split_columns: Mapping[SplitBy, tuple[str, ...]]  # Those worth offering, the likeliest first.
    advised_plan: SplitPlan | None  # What may well be a fairer test than a random one.
    left_out: Table
    unreadable: Table


def overview(loaded: LoadedTable, style: NumberStyle, progress: Progress = SILENT) -> Overview:
    table, profiles = loaded.table, {}
    for column in table:
        progress.check()
        profiles[column.name] = profile(column, style)
    times, groups = time_columns(table), group_columns(table)
    advised = [
        *(SplitPlan(SplitBy.TIME, name) for name in times if table[name].kind is Kind.DATE),
        *(SplitPlan(SplitBy.GROUP, name) for name in groups if is_named_like_id(name, or_subject=True)),
    ]
    return Overview(
        profiles,
        {SplitBy.TIME: times, SplitBy.GROUP: groups},
        advised[0] if advised else None,
        left_out_listing(loaded),
        unreadable_listing(loaded),
    )


def roles(setup: Setup) -> dict[str, Role]:
    target = {setup.target.name: Role.TARGET} if setup.target else {}
    return dict.fromkeys(setup.table.names, Role.IGNORED) | dict.fromkeys(setup.inputs, Role.INPUT) | target


def answers(setup: Setup) -> tuple[str, ...]:
    """The two levels of a yes/no target; none for any other."""
    target = setup.target
    if target is None or target.positive is None:
        return ()
    negative = setup.table[target.name].cell(int(np.argmax(target.values == 0)))
    return tuple(sorted((target.positive, str(negative))))


def rows_by_use(setup: Setup) -> dict[RowUse, Ints]:
    """Every row of the table once, leaving out uses that no row has. Nothing, until there is a target."""
    if setup.target is None:
        return {}
    split, blank = setup.split, np.flatnonzero(np.isnan(setup.target.values))
    parts = zip(RowUse, (split.fit, split.validation, split.test, blank), strict=True)
    return {use: rows for use, rows in parts if len(rows)}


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
