"""Cells that training did not prepare the formula for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from bann_desktop.model.conditions import Blank, OneOf, Term
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.language.words import listed
from bann_desktop.model.scoring_model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Ints

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40


class Problem(StrEnum):
    NEW_CATEGORY = "new category"
    OUT_OF_RANGE = "out of range"
    UNREADABLE = "unreadable cell"
    UNEXPECTED_BLANK = "unexpected blank"


@dataclass(frozen=True, eq=False)
class RowWarnings:
    column: Column  # Each row's warnings in words; blank for none.
    counts: Mapping[Problem, int]  # Of rows.
    messages: tuple[str, ...]  # A sentence per column and problem.
    flagged: Mapping[str, Bools] = field(repr=False)  # The rows of each of those, by its words in `column`.

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(~self.column.blank)


@dataclass(frozen=True, eq=False)
class _Flag:
    problem: Problem
    column: str
    rows: Bools = field(repr=False)
    what: str  # Completes '"Area" ... in 3 rows'.
    sequel: str  # And what follows that.

    @property
    def words(self) -> str:
        return f"{self.problem}: {self.column}"


def row_warnings(
    model: ScoringModel, table: Table, unreadable: Mapping[str, Ints], style: NumberStyle = PLAIN
) -> RowWarnings:
    """`table` has the formula's columns; `unreadable`, their rows that were read as blanks although they are not."""
    seen = {} if model.is_bare else {name: model.columns[name] for name in _read_by_value(model.formula)}
    new = {name: found for name in seen if (found := _new_categories(table[name], seen[name]))}
    flags = []
    for column in table:
        name, lost = column.name, np.zeros(table.rows, dtype=bool)
        lost[unreadable.get(name, [])] = True
        flags.append(_Flag(Problem.UNREADABLE, name, lost, f"is not a {column.kind}", ". Such cells count as blanks."))
        if not model.is_bare and not model.columns[name].has_blanks:
            sequel = ', and never was in training. A blank fails every test except "is blank".'
            flags.append(_Flag(Problem.UNEXPECTED_BLANK, name, column.blank & ~lost, "is blank", sequel))
        if name in new:
            flags.append(_new_category_flag(column, new[name], style))
        elif name in seen:
            flags.extend(_range_flags(column, seen[name], style))
    flags = [flag for flag in flags if flag.rows.any()]
    messages, flagged = tuple(_message(flag, style) for flag in flags), {flag.words: flag.rows for flag in flags}
    return RowWarnings(_in_words(flags, table.rows), _counts(flags), messages, flagged)


def _read_by_value(formula: Formula) -> list[str]:
    """A column that is only asked whether it is blank, or for its month or weekday, can hold no surprising value."""
    pieces = [piece for rule in formula.active_rules for piece in rule.condition.parts]
    indifferent = [p for p in pieces if isinstance(p, Blank) or (isinstance(p, OneOf | Term) and p.part is not None)]
    return [piece.column for piece in pieces if piece not in indifferent]


def _new_categories(column: Column, seen: SeenColumn) -> list[str]:
    """The commonest first."""
    if column.kind is not Kind.CATEGORY:
        return []
    counts = column.take(~column.is_one_of(seen.levels)).level_counts()
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return [column.levels[code] for code in commonest.tolist()]


def _new_category_flag(column: Column, levels: Sequence[str], style: NumberStyle) -> _Flag:
    examples = [f'"{level[:_EXAMPLE_LENGTH]}"' for level in levels[:_EXAMPLES]]
    if len(levels) > _EXAMPLES:
        examples.append(style.count(len(levels) - _EXAMPLES, "other"))
    sequel = f": {listed(examples)}. The formula has learnt nothing about {'them' if len(levels) > 1 else 'it'}."
    return _Flag(Problem.NEW_CATEGORY, column.name, column.is_one_of(levels), "has a new category", sequel)


def _range_flags(column: Column, seen: SeenColumn, style: NumberStyle) -> Iterator[_Flag]:
    if seen.low is not None and seen.high is not None:
        span = f"{style.value(seen.low, seen.kind)} to {style.value(seen.high, seen.kind)}"
        outside = (column.values < seen.low) | (column.values > seen.high)
        sequel = ". The formula does not follow a trend beyond that range."
        yield _Flag(Problem.OUT_OF_RANGE, column.name, outside, f"is outside its range in training ({span})", sequel)


def _message(flag: _Flag, style: NumberStyle) -> str:
    return f'"{flag.column}" {flag.what} in {style.count(int(np.count_nonzero(flag.rows)), "row")}{flag.sequel}'


def _counts(flags: Sequence[_Flag]) -> dict[Problem, int]:
    rows = defaultdict(list)
    for flag in flags:
        rows[flag.problem].append(flag.rows)
    return {problem: int(np.count_nonzero(np.any(rows[problem], axis=0))) for problem in Problem if problem in rows}


def _in_words(flags: Sequence[_Flag], rows: int) -> Column:
    """Each combination of warnings is put in words once, however many rows have it."""
    codes = np.full(rows, -1, dtype=np.int32)
    texts: list[str] = []
    for flag in flags:
        earlier, positions = np.unique(codes[flag.rows], return_inverse=True)
        codes[flag.rows] = len(texts) + positions
        texts += [flag.words if code < 0 else f"{texts[code]}; {flag.words}" for code in earlier.tolist()]
    return Column("warnings", Kind.CATEGORY, codes, tuple(texts))
