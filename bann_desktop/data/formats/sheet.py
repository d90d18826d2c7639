"""A grid of cells, with what was guessed on the way to it."""

from dataclasses import dataclass

from bann_desktop.data.grid import CellGrid
from bann_desktop.data.loaded import ReadSettings


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: CellGrid
    used: ReadSettings  # The sheet, or the encoding and the separator.
    notices: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    starts_with_hint: bool = False  # The first row is a line such as `sep=;`.
