"""Scored rows arranged for reading on screen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bann_desktop.data.listings import left_out_listing
from bann_desktop.model.arrays import Floats, Ints
from bann_desktop.model.table import Column, Table
from bann_desktop.project.scoring import Scored

_RANGE_DIGITS = 3  # Of a range's width. Its ends are worth no more.


class Subset(StrEnum):
    ALL = "All rows"
    WARNED = "Rows with warnings"
    UNKNOWN = "Rows with a blank target"


@dataclass(frozen=True, eq=False)
class ScoredView:
    """Holds whatever takes a pass over the rows, so that it is worked out away from the window."""

    scored: Scored
    is_own_table: bool  # The formula learnt from these rows, so they cannot test it.
    prediction: Column
    ends: tuple[Column, ...]  # The low and the high end of each row's range, if there are ranges.
    subsets: Mapping[Subset, Ints]  # Only those that have rows.
    covered: float | None
    cautions: tuple[str, ...]
    left_out: Table

    @classmethod
    def of(cls, scored: Scored, is_own_table: bool) -> "ScoredView":
        unknown = np.arange(0) if scored.actual is None else np.flatnonzero(np.isnan(scored.actual))
        subsets = zip(Subset, (np.arange(scored.rows), scored.warnings.rows, unknown), strict=True)
        return cls(
            scored,
            is_own_table,
            Column.of_numbers("Prediction", scored.predictions),
            tuple(map(Column.of_numbers, ("Low", "High"), _rounded(*scored.ranges))) if scored.ranges else (),
            {subset: rows for subset, rows in subsets if len(rows)},
            scored.covered,
            scored.warnings.messages if is_own_table else scored.cautions,
            left_out_listing(scored.loaded),
        )

    @property
    def reasons(self) -> list[Column]:
        return [replace(column, name=f"Reason {rank}") for rank, column in enumerate(self.scored.reasons, 1)]

    @property
    def warnings(self) -> Column:
        return replace(self.scored.warnings.column, name="Warnings")

    def row_words(self, row: int) -> str:
        """All that was found for one row, which its cells may be too narrow for."""
        style = self.scored.style
        low_high = f" (likely {' to '.join(style.cell(end, row) for end in self.ends)})" if self.ends else ""
        text = f"Row {style.exact(row + 1)} gets {style.cell(self.prediction, row)}{low_high}."
        if reasons := [str(reason) for column in self.scored.reasons if (reason := column.cell(row))]:
            text += f" Main reasons: {'; '.join(reasons)}."
        if warning := self.warnings.cell(row):
            text += f" Take care: {warning}."
        return text


def _rounded(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    width = float(np.min(high - low, initial=np.inf))
    if not 0 < width < np.inf:
        return low, high
    places = _RANGE_DIGITS - 1 - math.floor(math.log10(width))
    return np.round(low, places), np.round(high, places)
