"""What the user has chosen for the report. It is saved with the project, and is not a step of the history."""

from collections.abc import Set
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain, count

from bann_desktop.model.formula import Formula
from bann_desktop.support.errors import UserError

MOST_EXHIBITS = 30
MOST_EXHIBIT_ROWS, MOST_EXHIBIT_COLUMNS = 200, 10  # A longer or wider table belongs in a file of its own.


class ReportSection(StrEnum):
    """The parts that can be left out, in the report's order."""

    GAP = "gap"
    CARD = "card"
    SURE = "sure"
    RULES = "rules"
    MATTERS = "matters"
    ACCURACY = "accuracy"
    APPENDIX = "appendix"
    HISTORY = "history"


FOR_A_REVIEWER = frozenset(ReportSection) - {ReportSection.GAP, ReportSection.CARD}


@dataclass(frozen=True)
class GroupPair:
    """Two values of one column, to be compared with the other inputs held equal."""

    column: str
    first: str
    second: str
    left_free: tuple[str, ...] = ()  # Inputs that are not held equal.
    within: str | None = None  # A column in each of whose levels the gap is measured too.


@dataclass(frozen=True)
class Drawing:
    """A picture for white paper. The size is that at which it was on screen; the PNG may be finer."""

    png: bytes
    width: int
    height: int


@dataclass(frozen=True)
class Cells:
    """A table, as it reads on screen."""

    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[int, ...] = ()  # The columns to align right.


@dataclass(frozen=True)
class Exhibit:
    """Something that was on screen, kept as it was then."""

    title: str
    parts: tuple[Drawing | Cells, ...]
    sentence: str = ""  # Its reading, which goes above it.
    caption: str = ""  # The small print, which goes below.
    formula: str = ""  # The text of the formula of the time, if there was one.

    def is_outdated_by(self, formula: Formula) -> bool:
        return self.formula not in ("", str(formula))


@dataclass(frozen=True)
class ReportChoices:
    title: str = ""  # If empty, the report asks the question that the formula answers.
    conclusion: str = ""
    left_out: frozenset[ReportSection] = FOR_A_REVIEWER
    gap: GroupPair | None = None  # The groups that were last compared.
    exhibits: tuple[Exhibit, ...] = ()
    names_rows: bool = False  # Those of the scored file. No other part of a report names a row.

    def including(self, sections: Set[ReportSection], is_included: bool) -> "ReportChoices":
        return replace(self, left_out=self.left_out - sections if is_included else self.left_out | sections)

    def plus_exhibit(self, exhibit: Exhibit, formula: Formula | None) -> "ReportChoices":
        exhibit = replace(exhibit, formula=str(formula) if formula else "")
        if any(replace(one, title=exhibit.title) == exhibit for one in self.exhibits):
            return self
        titles = {one.title for one in self.exhibits}
        numbered = (f"{exhibit.title} ({number})" for number in count(2))
        exhibit = replace(exhibit, title=next(one for one in chain([exhibit.title], numbered) if one not in titles))
        if len(self.exhibits) >= MOST_EXHIBITS:
            raise UserError(f"A report holds at most {MOST_EXHIBITS} added charts and tables. Remove one first.")
        return replace(self, exhibits=(*self.exhibits, exhibit))

    def without_exhibit(self, index: int) -> "ReportChoices":
        return replace(self, exhibits=self.exhibits[:index] + self.exhibits[index + 1 :])

    def with_exhibit_moved(self, index: int, to: int) -> "ReportChoices":
        others = self.without_exhibit(index).exhibits
        return replace(self, exhibits=(*others[:to], self.exhibits[index], *others[to:]))
