"""Conditions as spreadsheet formulas. They hold only references, never a user's text or a rule's numbers.

A spreadsheet takes a blank for 0 and ranks text above every number, so each comparison is guarded by ISNUMBER.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from bann_desktop.export.rules_sheet import PieceCells, RuleCells
from bann_desktop.model.conditions import TIE_MARGIN, Blank, Condition, OneOf, Term, Test, WeightedSum
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.table import Kind, Table

ROW = "{row}"  # Stands for the row's number.
_CALENDAR_CYCLES = 730_485  # Days in 2,000 years, after which dates fall on the same weekdays again.


@dataclass(frozen=True)
class CellFormulas:
    table: Table
    letters: Mapping[str, str]  # Of each column on the sheet.
    early: frozenset[str]  # Columns with dates that a spreadsheet's calendar does not reach.

    def amount(self, condition: Condition, cells: RuleCells) -> str:
        """The rule's amount where it holds, and otherwise 0."""
        if isinstance(condition, WeightedSum):
            return f"IF({self._sum(condition, cells)},{cells.amount},0)"
        pieces = zip(condition.parts, cells.pieces, strict=True)
        tests = [self._test(test, piece.values) for test, piece in pieces if not isinstance(test, Term)]
        return f"IF({_all(tests)},{cells.amount},0)"

    def text_check(self, names: list[str]) -> str:
        """A message where one of these number or date columns has text, which would silently count as a blank."""
        count = "+".join(f"ISTEXT({cell})*IFERROR(LEN(TRIM({cell}))>0,0)" for cell in map(self._cell, names))
        return f'IF({count}>0,"Text where a number or date belongs counts as blank","")'

    def _cell(self, name: str) -> str:
        return f"${self.letters[name]}{ROW}"

    def _test(self, test: Test, values: str) -> str:
        cell = self._cell(test.column)
        if isinstance(test, Blank):
            textual = self.table[test.column].kind is Kind.CATEGORY
            filled = f"IFERROR({_length(cell)}>0,FALSE)" if textual else f"ISNUMBER({cell})"
            return filled if test.negated else f"NOT({filled})"
        if isinstance(test, OneOf):
            return self._calendar(test, test.part, values) if test.part else _category(test, cell, values)
        sides = [f"ROUND({side}*{DAY},0)" if test.is_date else side for side in (cell, values)]
        return f"IF(ISNUMBER({cell}),{_comparison(test.above).join(sides)},FALSE)"

    def _calendar(self, test: OneOf, part: Part, values: str) -> str:
        cell = self._cell(test.column)
        day = f"{cell}+{_CALENDAR_CYCLES}*({cell}<61)" if test.column in self.early else cell
        position = f"MONTH({day})" if part is Part.MONTH else f"WEEKDAY({day},2)"
        names = ",".join(f'"{level}"' for level in part.levels)
        found = f"COUNTIF({values},CHOOSE({position},{names})){'=' if test.negated else '>'}0"
        return f"IFERROR(IF(ISNUMBER({cell}),{found},FALSE),FALSE)"

    def _sum(self, condition: WeightedSum, cells: RuleCells) -> str:
        terms = [self._term(term, piece) for term, piece in zip(condition.terms, cells.pieces, strict=True)]
        margin = f"{TIE_MARGIN:.0E}*({'+'.join(f'ABS({part})' for part in (*terms, cells.bar))})"
        compared = f"{'+'.join(terms)}-{cells.bar}{_comparison(condition.above)}{margin}"
        known = [f"ISNUMBER({self._cell(term.column)})" for term in condition.terms if term.test is None]
        return f"IF({_all(known)},{compared},FALSE)" if known else compared

    def _term(self, term: Term, cells: PieceCells) -> str:
        return f"{cells.weight}*{self._test(term.test, cells.values) if term.test else self._cell(term.column)}"


def _category(test: OneOf, cell: str, levels: str) -> str:
    """A cell is a level if only padding is left once the level is taken out of it.

    `=` and MATCH would not do: they have wildcards, or ignore more than case, and TRIM also merges inner spaces.
    """
    rest = f'SUBSTITUTE(LOWER({cell}),LOWER({levels}),"",1)'
    found = f"SUMPRODUCT(--({_length(rest)}=0)){'=' if test.negated else '>'}0"
    return f"IFERROR(AND({_length(cell)}>0,{found}),FALSE)"


def _length(text: str) -> str:
    return f'LEN(TRIM(CLEAN(SUBSTITUTE({text},"\xa0"," "))))'


def _all(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"AND({','.join(tests)})"


def _comparison(above: bool) -> str:
    return ">" if above else "<="
