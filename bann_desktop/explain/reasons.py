"""Each row's top reasons in words: the rules that move it furthest from the average prediction."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from bann_desktop.model.conditions import AllOf, Blank, Condition, OneOf, Term, Test, WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.language.words import condition_words
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Ints

REASONS = 3


class _Outcome(IntEnum):
    """Of one piece of a condition. A row's case has a digit for each piece, in base 3."""

    PASSES = 0
    FAILS = 1
    BLANK = 2


def top_reasons(
    formula: Formula, shares: Sequence[float], held: Sequence[Bools], table: Table, style: NumberStyle = PLAIN
) -> tuple[Column, ...]:
    """The strongest reason first. `shares` (in training) and `held` (in `table`) have an entry per active rule.

    A rule that fails is a reason too: the row misses an amount that the average row has a share of.
    """
    sides = [
        (rule.amount * (holds - share), number, rule.condition, rows, holds)
        for (number, rule), share, rows in zip(formula.numbered_rules, shares, held, strict=True)
        for holds in (True, False)
    ]
    codes = np.full((REASONS, table.rows), -1, dtype=np.int32)
    found = np.zeros(table.rows, dtype=np.uint8)
    texts: list[str] = []
    for move, number, condition, where, holds in sorted(sides, key=lambda side: -abs(side[0])):
        rows = np.flatnonzero((where == holds) & (found < REASONS))
        if move and len(rows):
            cases, positions = np.unique(_cases(condition, table, rows), return_inverse=True)
            codes[found[rows], rows] = len(texts) + positions
            found[rows] += 1
            facts = [condition_words(condition, style) if holds else _why_not(condition, case, style) for case in cases]
            texts += [f"{fact} ({style.signed(move, 3)}, rule {number})" for fact in facts]
    return tuple(Column(f"reason_{rank}", Kind.CATEGORY, ranked, tuple(texts)) for rank, ranked in enumerate(codes, 1))


def _cases(condition: Condition, table: Table, rows: Ints) -> Ints:
    cases = np.zeros(len(rows), dtype=np.uint8)
    for place, piece in enumerate(condition.parts):
        cases += (_outcomes(piece, Table.of(table[piece.column].take(rows))) * 3**place).astype(np.uint8)
    return cases


def _outcomes(piece: Test | Term, table: Table) -> Ints:
    if isinstance(piece, Term):
        return np.where(np.isnan(piece.inputs(table)), _Outcome.BLANK, _Outcome.PASSES)
    failure = np.where(table[piece.column].blank, _Outcome.BLANK, _Outcome.FAILS)
    return np.where(piece.holds(table), _Outcome.PASSES, failure)


def _why_not(condition: Condition, case: int, style: NumberStyle) -> str:
    """What is true of a row that fails. A blank fails a test and its opposite, so it is named as a blank."""
    facts: list[Test] = []
    for place, piece in enumerate(condition.parts):
        outcome = case // 3**place % 3
        if outcome == _Outcome.BLANK:
            facts.append(Blank(piece.column))
        elif outcome == _Outcome.FAILS and not isinstance(piece, Term):
            facts.append(_opposite(piece))
    if isinstance(condition, WeightedSum) and not facts:
        return condition_words(replace(condition, above=not condition.above), style)
    distinct = tuple(dict.fromkeys(facts))
    return condition_words(AllOf(distinct) if len(distinct) > 1 else distinct[0], style)


def _opposite(test: Test) -> Test:
    if isinstance(test, OneOf | Blank):
        return replace(test, negated=not test.negated)
    return replace(test, above=not test.above)
