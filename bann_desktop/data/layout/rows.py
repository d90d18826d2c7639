"""Single rows of a grid, and what the rows of a table usually look like."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from bann_desktop.data.cells.values import value_kind
from bann_desktop.data.grid import TAGS, Grid
from bann_desktop.data.markers import is_marker
from bann_desktop.model.names import fold
from bann_desktop.model.table import Kind


@dataclass(frozen=True, eq=False)
class Row:
    index: int
    width: int  # With the blank cells.
    cells: dict[int, str]  # Those that are not blank, by position.

    @classmethod
    def of(cls, grid: Grid, index: int) -> "Row":
        cells = grid.row(index)
        return cls(
            int(index),
            len(cells),
            {position: cell.lstrip(TAGS + "\ufeff") or cell for position, cell in enumerate(cells) if cell},
        )

    @cached_property
    def kinds(self) -> dict[int, Kind]:
        """The kind of each cell that says something."""
        return {at: value_kind(cell) or Kind.CATEGORY for at, cell in self.cells.items() if not is_marker(cell)}

    @property
    def first(self) -> str:
        return next(iter(self.cells.values()), "")

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.cells.values()).split())


class Body:
    """What a sample of rows, most of them data, have in common."""

    def __init__(self, rows: Sequence[Row]) -> None:
        several = [row for row in rows if len(row.cells) > 1]
        self.filled = median(len(row.cells) for row in several) if len(several) > 1 else 1
        self.rows = [row for row in rows if self.is_wide(row)]
        self._texts = Counter((at, fold(cell)) for row in rows for at, cell in row.cells.items())
        self._sampled = {row.index for row in rows}
        below = self.rows[1:] or self.rows
        counts = Counter(pair for row in below for pair in row.kinds.items())
        said = Counter(at for row in below for at in row.kinds)
        # The columns of numbers and of dates.
        self.typed = {at: kind for (at, kind), n in counts.items() if kind is not Kind.CATEGORY and 2 * n >= said[at]}
        self.usually_filled = {
            at for at, n in Counter(at for row in below for at in row.cells).items() if n > 0.8 * len(below)
        }

    def is_wide(self, row: Row) -> bool:
        """Titles and notes fill few cells."""
        return len(row.cells) > self.filled / 2

    def values_in(self, row: Row) -> int:
        return sum(row.kinds.get(at) is kind for at, kind in self.typed.items())

    def words_in(self, row: Row) -> int:
        """How many cells hold something else where numbers or dates belong."""
        return sum(row.kinds.get(at, kind) is not kind for at, kind in self.typed.items())

    def recurs(self, row: Row, at: int) -> bool:
        """Whether another row has the same text in that column."""
        return self._texts[at, fold(row.cells[at])] > (row.index in self._sampled)

    def categories_in(self, row: Row) -> int:
        """How many cells hold a category that other rows have too."""
        return sum(self.recurs(row, at) for at in row.cells if at not in self.typed)
