"""What training saw of a column."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.table import Column, Kind


@dataclass(frozen=True)
class SeenColumn:
    """How it was written, and the span of its numbers or dates, or else its categories."""

    format: ColumnFormat
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    has_blanks: bool = False
    is_flag: bool = False  # Its numbers were 0 and 1, and nothing else.

    @classmethod
    def of(cls, column: Column, column_format: ColumnFormat | None = None) -> "SeenColumn":
        column_format, blank = column_format or ColumnFormat(column.kind), column.blank
        if column.kind is Kind.CATEGORY:
            seen = tuple(level for level, count in zip(column.levels, column.level_counts(), strict=True) if count)
            return cls(column_format, levels=seen, spellings=column.spellings, has_blanks=bool(blank.any()))
        if blank.all():
            return cls(column_format, has_blanks=True)
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        return cls(column_format, low, high, has_blanks=bool(blank.any()), is_flag=column.is_flag)

    @property
    def kind(self) -> Kind:
        return self.format.kind

    @property
    def is_tick_box(self) -> bool:
        """It had one value besides blanks. In a yes/no target, a blank then means no."""
        return len(self.levels) == 1 or (self.low is not None and self.low == self.high)

    def excludes(self, value: float) -> bool:
        """Is this number or date outside the span seen in training?"""
        return self.low is not None and self.high is not None and (value < self.low or value > self.high)
