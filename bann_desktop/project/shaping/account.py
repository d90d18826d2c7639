"""Where every row of the file went: leaving rows out, bringing them back, and the account of it all in words."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bann_desktop.data.checks import Code
from bann_desktop.data.checks.far_values import cap_for, slip_rows, wild_rows
from bann_desktop.data.checks.rows import duplicate_rows
from bann_desktop.data.exclusions import Exclusion, Filter, PickedRows, bringing_back
from bann_desktop.data.loaded import LoadedTable, left_out_listing
from bann_desktop.data.targets import BadWeightsError
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.words import listed, quoted
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Ints

_DIRECTION_WORDS = {Direction.UP: "can only raise the prediction", Direction.DOWN: "can only lower the prediction"}

BY_HAND = "picked by hand"
WARNED_ROWS = {Code.DUPLICATES: "duplicate", Code.OUTLIERS: "wild outlier"}  # The warnings that one click answers.

_CELLS_QUOTED = 4


class RowUse(StrEnum):
    WAITING = "Read"  # There is no target yet.
    LEARNT = "Learnt from"
    HELD_OUT = "Held out"  # Only a formula from an earlier release has not learnt from these.
    SEALED = "Sealed"
    BLANK_TARGET = "Blank target"
    NO_WEIGHT = "Weight of 0"
    LEFT_OUT = "Left out"


_PURPOSES = {
    RowUse.WAITING: "rows; choose a column to predict",
    RowUse.LEARNT: "teach the formula",
    RowUse.HELD_OUT: "test it; train again to learn from them too",
    RowUse.SEALED: "are kept for a last test",
    RowUse.BLANK_TARGET: "are only predicted",
    RowUse.NO_WEIGHT: "are only predicted",
}


@dataclass(frozen=True)
class AccountLine:
    use: RowUse
    rows: int
    why: str  # What such rows do, or the reason why they are left out.


def account(setup: Setup, style: NumberStyle, private: Collection[str] = ()) -> list[AccountLine]:
    """Every row of the file but its header, once. The last line is for rows that are not data, if there are any."""
    uses = rows_by_use(setup)
    lines = [AccountLine(use, len(rows), _PURPOSES[use]) for use, rows in uses.items() if use is not RowUse.LEFT_OUT]
    lines += [AccountLine(RowUse.LEFT_OUT, len(rows), _why_out(one, style, private)) for one, rows in setup.left_out]
    if not_data := left_out_counts(setup.loaded):
        lines.append(AccountLine(RowUse.LEFT_OUT, not_data.total(), ", ".join(not_data)))
    return lines


def _why_out(exclusion: Exclusion, style: NumberStyle, private: Collection[str]) -> str:
    if isinstance(exclusion, Filter) and any(name in private for name in exclusion.condition.columns):
        return "a condition on " + listed(quoted(exclusion.condition.columns))
    return exclusion.words(style)


def rows_by_use(setup: Setup) -> dict[RowUse, Ints]:
    """Every row of the table once, leaving out uses that no row has."""
    left_out = setup.is_left_out
    uses: dict[RowUse, Ints]
    if setup.answers is None or setup.target is None:
        uses = {RowUse.WAITING: np.flatnonzero(~left_out)}
    else:
        is_blank = np.isnan(setup.answers.values)
        uses = {
            RowUse.LEARNT: setup.folds.learnt,
            RowUse.HELD_OUT: np.setdiff1d(setup.unsealed_rows, setup.folds.learnt, assume_unique=True),
            RowUse.SEALED: setup.folds.sealed,
            RowUse.BLANK_TARGET: np.flatnonzero(is_blank & ~left_out),
            RowUse.NO_WEIGHT: np.flatnonzero(np.isnan(setup.target.values) & ~is_blank & ~left_out),
        }
    uses[RowUse.LEFT_OUT] = np.flatnonzero(left_out)
    return {use: rows for use, rows in uses.items() if len(rows)}


def use_column(uses: Mapping[RowUse, Ints], rows: int) -> Column:
    """Each row's use, to show beside the table."""
    codes = np.full(rows, -1, dtype=np.int32)
    for code, members in enumerate(uses.values()):
        codes[members] = code
    return Column("Used for", Kind.CATEGORY, codes, tuple(use.value for use in uses))


def left_out_counts(loaded: LoadedTable) -> Counter[str]:
    """How many rows of the file were not read as data, for each reason."""
    counts: Counter[str] = Counter()
    for run in loaded.left_out:
        counts[run.reason] += run.count
    return counts


def choices_in_words(setup: Setup, private: Collection[str] = ()) -> Iterator[str]:
    """The weight, the exposure, the calculated columns, the orders and the limits, a sentence each."""
    if setup.weight is not None:
        yield f'Each row counts as much as its "{setup.weight}".'
    if setup.exposure is not None:
        yield f'The formula gives a rate for each unit of "{setup.exposure}".'
    for definition in setup.definitions:
        yield f'"{definition.name}" is calculated as {definition.expression}.'
    for name, levels in setup.knowledge.orders.items():
        if name not in private:
            yield f'The order of "{name}", from the lowest, is {", ".join(levels)}.'
    for name, direction in setup.knowledge.directions.items():
        yield f'A higher "{name}" {_DIRECTION_WORDS[direction]}.'


def with_rows_left_out(setup: Setup, rows: Ints, reason: str) -> Setup:
    """They join any rows that were left out for the same reason."""
    rows = rows[~setup.is_left_out[rows]]
    if not len(rows):
        return setup
    exclusions: list[Exclusion] = list(setup.exclusions)
    for place, exclusion in enumerate(exclusions):
        if isinstance(exclusion, PickedRows) and exclusion.reason == reason:
            exclusions[place] = PickedRows(reason, np.union1d(exclusion.rows, rows))
            return setup.with_exclusions(exclusions)
    return setup.leaving_out(PickedRows(reason, np.unique(rows)))


def with_rows_brought_back(setup: Setup, rows: Ints) -> Setup:
    exclusions = bringing_back(setup.table, setup.exclusions, rows)
    return setup if exclusions == setup.exclusions else setup.with_exclusions(exclusions)


def without_warned_rows(setup: Setup, code: Code) -> Setup:
    """`code` is one of `WARNED_ROWS`."""
    if code is Code.DUPLICATES:
        rows = duplicate_rows(setup.table, setup.is_left_out, setup.findings)
    else:
        rows = wild_rows(setup.table, setup.answers or setup.require_target(), setup.require_target())
    return with_rows_left_out(setup, rows, WARNED_ROWS[code])


def with_slips_brought_back(setup: Setup) -> Setup:
    return with_rows_brought_back(setup, slip_rows(setup.table, setup.answers or setup.require_target()))


def offered_cap(setup: Setup) -> float | None:
    """For a target with a long tail."""
    if setup.answers is None or not any(finding.code is Code.LONG_TAIL for finding in setup.findings):
        return None
    return cap_for(setup.answers.values[setup.require_target().known_rows()])


def bad_weights(setup: Setup, weight: str | None, exposure: str | None) -> BadWeightsError | None:
    """What stands in the way of these roles, if leaving rows out would mend it."""
    if any(setup.table[name].kind is not Kind.NUMBER for name in (weight, exposure) if name is not None):
        return None
    try:
        replace(setup, weight=weight, exposure=exposure).learnt_target()
    except BadWeightsError as error:
        return error
    return None


def all_left_out(setup: Setup, style: NumberStyle) -> Table:
    """A line for each of the user's exclusions, and then one for each run of rows that are not data."""
    file_rows, shown = setup.loaded.file_rows(), setup.table.columns[:_CELLS_QUOTED]
    first_rows = [int(rows[0]) if len(rows) else None for _, rows in setup.left_out]
    # These are the cells of the listing's four columns: first row, rows, why, and what the first row holds.
    own: tuple[Sequence[object], ...] = (
        [np.nan if row is None else file_rows[row] + 1 for row in first_rows],
        [len(rows) for _, rows in setup.left_out],
        [exclusion.words(style) for exclusion in setup.exclusions],
        ["" if row is None else ", ".join(style.cell(column, row) for column in shown) for row in first_rows],
    )
    return Table.of(*map(_with_cells_on_top, left_out_listing(setup.loaded), own))


def _with_cells_on_top(column: Column, cells: Sequence[object]) -> Column:
    if column.kind is Kind.NUMBER:
        return Column.of_numbers(column.name, np.concatenate([np.array(cells, dtype=float), column.values]))
    codes = np.concatenate([len(column.levels) + np.arange(len(cells)), column.codes]).astype(np.int32)
    return Column(column.name, Kind.CATEGORY, codes, (*column.levels, *map(str, cells)))
