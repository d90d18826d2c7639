"""Settling what 1,234 and 03/04/2025 mean: by the user's word, the column, the file, the training, and last a guess."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from bann_desktop.data.cells.dates import read_dates
from bann_desktop.data.cells.number_shapes import OTHER_MARK, is_measure
from bann_desktop.data.cells.numbers import Numbers
from bann_desktop.data.grid import Strip
from bann_desktop.model.column_format import DateOrder

_T = TypeVar("_T")


@dataclass(frozen=True)
class Evidence(Generic[_T]):
    """What is known of one convention, by column name."""

    asked: _T | None
    proven: Mapping[str, _T]  # By this file's cells.
    trained: Mapping[str, _T]

    @property
    def of_file(self) -> _T | None:
        """What the columns that prove anything agree on."""
        return _unanimous(self.proven)

    def settle(self, name: str, own: _T | None) -> _T | None:
        """`own` is what the whole of the column proves. None leaves it to be guessed."""
        saved_alike = all(self.trained.get(other) == proof for other, proof in self.proven.items())
        trained = self.trained.get(name) or _unanimous(self.trained)
        if saved_alike:  # This file is written as the training table was.
            return self.asked or own or trained or self.of_file
        return self.asked or own or self.of_file or trained


@dataclass(frozen=True)
class Conventions:
    decimals: Evidence[str]
    orders: Evidence[DateOrder]
    separator: str | None


def _unanimous(by_name: Mapping[str, _T]) -> _T | None:
    values = set(by_name.values())
    return values.pop() if len(values) == 1 else None


def looks_grouped(numbers: Numbers) -> bool:
    """870 beside 12.500: a column with three decimals would have 870.000, or else 12.5."""
    is_money = numbers.scaled_row is None and any(
        unit not in ("", "%") and not is_measure(unit) for unit in numbers.units
    )
    return not numbers.ungrouped_thousands and (is_money or (numbers.under_a_thousand > 0 and numbers.round_thousands))


def guess_decimal(numbers: Numbers, separator: str | None) -> tuple[str, bool]:
    """The likelier decimal mark for a column of ambiguous cells, and whether there is real doubt."""
    mark = numbers.ambiguous.most_common(1)[0][0]
    grouped = looks_grouped(numbers)
    if separator == ",":  # Where the comma is the decimal mark, spreadsheets separate by semicolons.
        return ".", mark == "," or grouped
    usually_groups = separator != ";" if mark == "," else separator == ";" and numbers.under_a_thousand > 0
    if grouped or (usually_groups and not numbers.ungrouped_thousands):
        return OTHER_MARK[mark], True
    return mark, True


def guess_order(strip: Strip, example: str) -> DateOrder:
    """The order in which the dates run more evenly; failing that, the one that usually goes with how they look."""
    usual = DateOrder.DAY_FIRST
    if "/" in example and (example.lower().endswith("m") or min(map(len, example.split("/")[:2])) == 1):
        usual = DateOrder.MONTH_FIRST

    def merits(order: DateOrder) -> tuple[bool, bool, bool]:
        values = read_dates(strip, order).values
        steps = np.diff(values[~np.isnan(values)])
        gaps = np.diff(np.unique(values[~np.isnan(values)]))
        is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
        is_evenly_spaced = len(gaps) > 1 and bool(gaps.max() <= 1.2 * gaps.min())
        return is_sorted, is_evenly_spaced, order is usual

    return max(DateOrder, key=merits)
