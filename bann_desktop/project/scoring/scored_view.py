"""Scored rows arranged for reading on screen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bann_desktop.data.listings import left_out_listing
from bann_desktop.model.table import Column, Table
from bann_desktop.project.scoring.scored import Scored
from bann_desktop.support.arrays import Bools, Floats, Ints

_RANGE_DIGITS = 3  # Of a range's width. Its ends are worth no more.


ALL_ROWS = "All rows"


class Order(StrEnum):
    FILE = "In the file's order"
    HIGHEST = "Highest prediction first"
    LOWEST = "Lowest prediction first"


@dataclass(frozen=True, eq=False)
class ScoredView:
    """Holds whatever takes a pass over the rows, so that it is worked out away from the window."""

    scored: Scored
    is_own_table: bool  # The formula learnt from these rows, so they cannot test it.
    prediction: Column
    ends: tuple[Column, ...]  # The low and the high end of each row's range, if there are ranges.
    subsets: Mapping[str, Bools]  # Rows worth listing alone, by name. Only `ALL_ROWS` can be empty.
    orders: Mapping[Order, Ints]
    covered: float | None
    cautions: tuple[str, ...]
    left_out: Table

    @classmethod
    def of(cls, scored: Scored, is_own_table: bool) -> "ScoredView":
        orders = (np.arange(scored.rows), *(np.argsort(sign * scored.predictions, kind="stable") for sign in (-1, 1)))
        return cls(
            scored,
            is_own_table,
            Column.of_numbers("Prediction", scored.predictions),
            tuple(map(Column.of_numbers, ("Low", "High"), _rounded(*scored.ranges))) if scored.ranges else (),
            _subsets(scored),
            dict(zip(Order, orders, strict=True)),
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

    def counts(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(members)) for name, members in self.subsets.items()}

    def rows(self, subset: str, order: Order) -> Ints:
        return self.orders[order][self.subsets[subset][self.orders[order]]]

    def row_words(self, row: int) -> str:
        """All that was found for one row, which its cells may be too narrow for."""
        style = self.scored.style
        prediction, *ends = (style.rounded(column.values[row], 12) for column in (self.prediction, *self.ends))
        low_high = f" (likely {' to '.join(ends)})" if ends else ""
        text = f"Row {style.exact(row + 1)} gets {prediction}{low_high}."
        if reasons := [str(reason) for column in self.scored.reasons if (reason := column.cell(row))]:
            text += f" Main reasons: {'; '.join(reasons)}."
        if warning := self.warnings.cell(row):
            text += f"\nWarnings: {warning}."
        return text


def _subsets(scored: Scored) -> dict[str, Bools]:
    subsets = {ALL_ROWS: np.ones(scored.rows, dtype=bool)}
    if scored.actual is not None and (unknown := np.isnan(scored.actual)).any():
        subsets["Rows with a blank target"] = unknown
    if flagged := scored.warnings.flagged:
        subsets["Rows with warnings"] = ~scored.warnings.column.blank
    if len(flagged) > 1:
        subsets |= {words[0].upper() + words[1:]: rows for words, rows in flagged.items()}
    return subsets


def _rounded(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    width = float(np.min(high - low, initial=np.inf))
    if not 0 < width < np.inf:
        return low, high
    places = _RANGE_DIGITS - 1 - math.floor(math.log10(width))
    return np.round(low, places), np.round(high, places)
