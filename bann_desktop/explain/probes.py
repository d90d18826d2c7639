"""Trying many values of one input on one row, and the values at which a rule's answer can change.

A row is a table of one row. Its inputs are the formula's source columns, from which the calculated ones follow.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from bann_desktop.explain.players import players_of
from bann_desktop.model.calculated.definitions import needed_definitions
from bann_desktop.model.conditions import LARGEST_NUMBER, WeightedSum, require_finite
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import RulePart, levels_of, subject_of
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Floats

Cell = float | str | None  # As `Column.cell` gives it.

_SEARCH_POINTS = 120
_NARROWINGS = 5
_NARROWING = 128  # Each narrowing looks this many times more closely.
TIE_ROOM = 1e-11  # Values that differ by a smaller share than this could count as a tie in a weighted sum.


def row_of(table: Table, index: int) -> Table:
    return table.take(np.array([index]))


def changed_row(row: Table, name: str, value: Cell) -> Table:
    """The row with one cell replaced. A date is in seconds, and None is a blank."""
    kind = row[name].kind
    if kind is Kind.CATEGORY:
        changed = Column.of_texts(name, [None if value is None else str(value)])
    elif value is None:
        changed = Column(name, kind, np.array([np.nan]))
    else:
        require_finite(float(value))
        changed = Column(name, kind, np.array([round(float(value)) if kind is Kind.DATE else value], dtype=np.float64))
    return Table.of(*(changed if column.name == name else column for column in row))


def tried_rows(formula: Formula, row: Table, tried: Column) -> Table:
    """The row once for each value of `tried` in place of its own, with its calculated columns worked out again."""
    others = row.select(name for name in formula.source_columns if name != tried.name)
    return formula.completed(Table.of(tried, *others.take(np.zeros(len(tried), np.intp))))


def _parts_on(formula: Formula, player: Subject) -> Iterator[RulePart]:
    return (part for rule in formula.active_rules for part in rule.shape.parts if subject_of(part) == player)


def named_levels(formula: Formula, name: str) -> list[str]:
    return [level for part in _parts_on(formula, Subject(name)) for level in levels_of(part)]


def written_cuts(formula: Formula, player: Subject) -> list[float]:
    """The thresholds, and the ends of the slopes, ascending."""
    return sorted({cut for part in _parts_on(formula, player) for cut in part.cuts})


def calculated_from(formula: Formula, name: str) -> list[str]:
    """The calculated columns that the rules read and that change with this input."""
    return [
        column
        for column in formula.columns
        if any(name in definition.reads for definition in needed_definitions(formula.definitions, [column]))
    ]


def without_parts(formula: Formula, name: str) -> Formula:
    """The formula without its rules on this date's month, weekday or hour, which come round again and are no trend."""
    rules = formula.active_rules
    kept = (rule for rule in rules if not any(one.column == name and one.part for one in players_of(rule.shape)))
    return replace(formula, rules=tuple(kept))


def cuts_between(formula: Formula, row: Table, name: str, low: float, high: float) -> Floats:
    """Where a test flips or a slope bends as one number or date moves from `low` to `high`, ascending."""
    found = written_cuts(formula, Subject(name))
    if calculated_from(formula, name):
        found += _search(formula, row, name, low, high, found)
    else:
        sums = [rule.condition for rule in formula.active_rules if isinstance(rule.condition, WeightedSum)]
        completed = formula.completed(row)
        found += [cut for condition in sums if (cut := _solve(condition, completed, name)) is not None]
    cuts = np.unique(np.array(found, dtype=np.float64))
    return cuts[(low <= cuts) & (cuts <= high)]


def _solve(condition: WeightedSum, row: Table, name: str) -> float | None:
    """The value that puts the sum on its threshold, worked out in decimals as on paper; None if no value does."""
    weight, gap = Fraction(0), _decimal(condition.value)
    for term in condition.terms:
        if term.column == name and term.level is None:
            weight += _decimal(term.weight)
        elif np.isnan(value := term.inputs(row)[0]):
            return None
        else:
            gap -= _decimal(term.weight) * _decimal(value)
    return float(gap / weight) if weight and abs(gap / weight) <= LARGEST_NUMBER else None


def _decimal(number: float) -> Fraction:
    return Fraction(repr(float(number)))


def _search(formula: Formula, row: Table, name: str, low: float, high: float, known: list[float]) -> list[float]:
    """A calculation cannot in general be solved for its input, so its cuts are closed in on between trial values."""

    def differing(values: Floats) -> Bools:
        """Whether the rules answer each value unlike the next one along the last axis."""
        states = _states(formula, tried_rows(formula, row, Column(name, row[name].kind, values.ravel())))
        return np.asarray(np.diff(states.reshape(-1, *values.shape)).any(axis=0))

    values = np.linspace(low, high, _SEARCH_POINTS)
    before = np.flatnonzero(differing(values))
    lows, highs = values[before], values[before + 1]
    for _ in range(_NARROWINGS if len(before) else 0):
        values = np.linspace(lows, highs, _NARROWING + 1, axis=1)
        lines, before = np.arange(len(lows)), differing(values).argmax(axis=1)
        lows, highs = values[lines, before], values[lines, before + 1]
    room = TIE_ROOM * (high - low)
    brackets = zip((lows - room).tolist(), (highs + room).tolist(), strict=True)
    return [shortest_between(start, end) for start, end in brackets if not any(start <= cut <= end for cut in known)]


def _states(formula: Formula, table: Table) -> Bools:
    """`[facts, rows]`: whether each rule's tests pass, and on which side of each of its bends a slope is."""
    rules = formula.active_rules
    slopes = [rule.slope for rule in rules if rule.slope]
    return np.array([
        *(rule.condition.holds(table) for rule in rules),
        *(table[slope.column].values > cut for slope in slopes for cut in slope.cuts),
    ])  # fmt: skip
