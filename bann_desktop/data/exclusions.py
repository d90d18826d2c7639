"""Rows that the user leaves out. They stay in the table and are scored, but nothing is learnt from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from bann_desktop.model.conditions import Condition
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.parsing import parse_condition
from bann_desktop.model.spelling import LONGEST_TEXT, Cursor, name_text, quoted, read_whole, value_text
from bann_desktop.model.table import Column, Kind, Table, fold
from bann_desktop.model.words import condition_words
from bann_desktop.support.arrays import Bools, Ints

Keys = NDArray[np.uint64]  # A hash of each row. With 64 bits, rows that share one are taken to be the same.

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # The multiplier of Fibonacci hashing: 2 to the 64th over the golden ratio.
_FIRST_COLUMNS = 5
_HEAD = 200  # Enough rows to tell which columns vary most.


@dataclass(frozen=True, eq=False)
class Filter:
    """The rows that meet a condition, apart from any `rows` that were brought back one by one."""

    condition: Condition
    rows: Ints = field(default_factory=lambda: np.arange(0))

    def holds(self, table: Table) -> Bools:
        held = self.condition.holds(table).copy()
        held[self.rows] = False
        return held

    def sparing(self, rows: Ints) -> "Filter":
        return replace(self, rows=np.union1d(self.rows, rows))

    def words(self, style: NumberStyle) -> str:
        return condition_words(self.condition, style)


@dataclass(frozen=True, eq=False)
class PickedRows:
    reason: str  # A short phrase: "picked by hand", "duplicate".
    rows: Ints
    are_slips: bool = False  # The app picked them for this target, so they come back if another is chosen.

    def holds(self, table: Table) -> Bools:
        held = np.zeros(table.rows, dtype=bool)
        held[self.rows] = True
        return held

    def sparing(self, rows: Ints) -> "PickedRows":
        return replace(self, rows=np.setdiff1d(self.rows, rows))

    def words(self, style: NumberStyle) -> str:
        return self.reason


Exclusion = Filter | PickedRows


def parse_filter(text: str, table: Table) -> Condition:
    """A rule's condition. People also pick rows with `Year = 2020` or `Town = "Leeds"`, which a rule does not take."""
    cursor = Cursor(text[:LONGEST_TEXT], None)
    if not cursor.at("=", ahead=1):
        return parse_condition(text, table)

    def in_rule_words(cursor: Cursor) -> str:
        name = cursor.column()
        cursor.expect("=")
        cursor.accept("=")  # Programmers write two.
        kind = table[name].kind
        if kind is Kind.CATEGORY:
            level = cursor.take(cursor.next.kind, "") if cursor.next.kind in ("word", "number") else cursor.level()
            return f"{name_text(name)} is {quoted(level)}"
        value = value_text(cursor.value(kind is Kind.DATE), kind is Kind.DATE)
        return f"{name_text(name)} between {value} and {value}"

    return parse_condition(read_whole(text, table, in_rule_words), table)


def is_of_slips(exclusion: Exclusion) -> bool:
    return isinstance(exclusion, PickedRows) and exclusion.are_slips


def excluded(table: Table, exclusions: Sequence[Exclusion]) -> Bools:
    held = np.zeros(table.rows, dtype=bool)
    for exclusion in exclusions:
        held |= exclusion.holds(table)
    return held


def rows_of_each(table: Table, exclusions: Sequence[Exclusion]) -> list[Ints]:
    """A row that several of them leave out counts for the first."""
    taken = np.zeros(table.rows, dtype=bool)
    each: list[Ints] = []
    for exclusion in exclusions:
        held = exclusion.holds(table)
        each.append(np.flatnonzero(held & ~taken))
        taken |= held
    return each


def bringing_back(table: Table, exclusions: Sequence[Exclusion], rows: Ints) -> tuple[Exclusion, ...]:
    """The exclusions without these rows. One that loses its last row goes."""
    kept: list[Exclusion] = []
    for exclusion in exclusions:
        held = exclusion.holds(table)
        spared = np.unique(rows[held[rows]])
        if not len(spared):
            kept.append(exclusion)
        elif len(spared) < np.count_nonzero(held):
            kept.append(exclusion.sparing(spared))
    return tuple(kept)


def moved_to(new: Table, old: Table, exclusions: Sequence[Exclusion]) -> tuple[Exclusion, ...]:
    """The exclusions for another table, in which single rows are found again by what they hold."""
    if not any(len(exclusion.rows) for exclusion in exclusions):
        return tuple(exclusions)
    places = places_in(new, old)
    moved = (replace(one, rows=np.setdiff1d(places[one.rows], [-1])) for one in exclusions)
    return tuple(one for one in moved if isinstance(one, Filter) or len(one.rows))


def count_repeats(table: Table, among: Bools | None = None) -> int:
    """How many rows are the same as an earlier one. `among` picks the rows to compare."""
    # Its most varied columns tell the rows of most long tables apart, and then the others need not be read.
    by_variety = sorted(table, key=lambda column: -len(np.unique(column.data[:_HEAD])))
    for columns in (by_variety[:_FIRST_COLUMNS], by_variety):
        keys = _mixed(map(_own_bits, columns), table.rows)
        keys = np.sort(keys if among is None else keys[among])
        if not (repeats := int(np.count_nonzero(keys[1:] == keys[:-1]))):
            break
    return repeats


def repeated_rows(table: Table, among: Bools) -> Ints:
    """The rows that `count_repeats` counts."""
    keys = _mixed(map(_own_bits, table), table.rows)[among]
    return np.flatnonzero(among)[occurrences(keys) > 0]


def row_numbers(table: Table) -> Ints:
    """For each row, the number of the first that is the same."""
    _, firsts, kinds = np.unique(_mixed(map(_own_bits, table), table.rows), return_index=True, return_inverse=True)
    return firsts[kinds]


def places_in(new: Table, old: Table) -> Ints:
    """Where each row of `old` is in `new`, or -1. Rows that are alike are paired in their order."""
    shared = [column.name for column in old if column.name in new and new[column.name].kind is column.kind]
    if not shared:
        return np.full(old.rows, -1)
    old_keys, new_keys = _unique_keys(old.select(shared)), _unique_keys(new.select(shared))
    _, in_old, in_new = np.intersect1d(old_keys, new_keys, return_indices=True)
    places = np.full(old.rows, -1)
    places[in_old] = in_new
    return places


def _unique_keys(table: Table) -> Keys:
    """Rows that are alike get different keys, by how many came before."""
    keys = _mixed(map(_portable_bits, table), table.rows)
    return _mixed((keys, occurrences(keys).astype(np.uint64)), table.rows)


def _own_bits(column: Column) -> NDArray[np.unsignedinteger]:
    return column.data.view(np.uint32 if column.kind is Kind.CATEGORY else np.uint64)


def _portable_bits(column: Column) -> Keys:
    """The same for the same value in any table, which a category's code is not."""
    if column.kind is not Kind.CATEGORY:
        return np.where(column.blank, np.nan, column.values + 0.0).view(np.uint64)  # Adding 0 turns -0 into 0.
    hashes = [*(hash(fold(level)) for level in column.levels), 0]  # The last is where a blank's -1 lands.
    return np.array(hashes, dtype=np.int64).view(np.uint64)[column.codes]


def _mixed(parts: Iterable[NDArray[np.unsignedinteger]], rows: int) -> Keys:
    keys = np.zeros(rows, dtype=np.uint64)
    for part in parts:
        keys ^= part
        keys ^= keys >> np.uint64(32)
        keys *= _MIXER
    return keys


def occurrences(keys: Keys | Ints) -> Ints:
    """For each row, how many earlier rows have its key."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    earlier = np.empty(len(keys), dtype=np.intp)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return earlier
