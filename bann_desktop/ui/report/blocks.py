"""What a report is made of. Every string here is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from bann_desktop.explain.figures.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    starts_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    look: str = "plain"  # Or "lead", "small".


@dataclass(frozen=True)
class Listing:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()  # The columns to align right.
    strong_row: int | None = None


@dataclass(frozen=True)
class Picture:
    figure: Figure
    height: int


Block = Heading | Paragraph | Listing | Picture


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]
