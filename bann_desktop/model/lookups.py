"""An amount for each level of a column, so that one line can price hundreds of products."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from bann_desktop.model.decimals import exact_text
from bann_desktop.model.scale import Scale
from bann_desktop.model.spelling import name_text, quoted
from bann_desktop.model.table import Column, Kind, Table, commonest, fold
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError

MOST_LEVELS = 2000
_ENTRIES_IN_A_LINE = 5


@dataclass(frozen=True)
class Lookup:
    """`amounts` are as printed on the `scale`. A blank, or a level that is not listed, gets nothing."""

    column: str
    levels: tuple[str, ...]
    amounts: tuple[float, ...]
    scale: Scale

    needs: ClassVar = Kind.CATEGORY
    cuts: ClassVar[tuple[float, ...]] = ()
    pieces: ClassVar = 12  # No one reads it through, but to look an entry up takes as long as a list of a dozen.

    def __post_init__(self) -> None:
        if not 0 < len(self.levels) <= MOST_LEVELS:
            raise UserError(f"A rule can have amounts for 1 to {MOST_LEVELS:,} categories.")
        if "" in self.places:
            raise UserError('A category cannot be empty. To test for empty cells, use "is blank".')
        if twice := [level for place, level in enumerate(self.levels) if self.places[fold(level)] != place]:
            raise UserError(f'"{twice[0]}" has two amounts in one rule.')
        for amount in set(self.amounts):
            self.scale.require_amount(amount)

    @classmethod
    def unfitted(cls, column: str, levels: Iterable[str], scale: Scale) -> "Lookup":
        levels = tuple(levels)
        return cls(column, levels, (scale.neutral,) * len(levels), scale)

    @classmethod
    def of(cls, column: Column, scale: Scale) -> "Lookup":
        """Unfitted, for the levels that have rows. Of too many, those with the most."""
        codes = np.sort(commonest(column.level_counts())[:MOST_LEVELS])
        return cls.unfitted(column.name, (column.levels[code] for code in codes.tolist()), scale)

    @cached_property
    def places(self) -> Mapping[str, int]:
        """Each level's place, by its folded spelling."""
        return {fold(level): place for place, level in enumerate(self.levels)}

    @cached_property
    def _effects(self) -> Floats:
        return np.array([*map(self.scale.effect, self.amounts), 0.0])

    def places_in(self, table: Table) -> Ints:
        """Each row's place in `levels`, or -1."""
        column = table[self.column]
        codes = column.codes
        return np.array([*(self.places.get(key, -1) for key in column.level_codes), -1])[codes]

    def effects(self, table: Table) -> Floats:
        """What each row's level adds to the score."""
        return self._effects[self.places_in(table)]

    def with_amount(self, level: str, amount: float) -> "Lookup":
        place = self.places[fold(level)]
        return replace(self, amounts=(*self.amounts[:place], amount, *self.amounts[place + 1 :]))

    def __str__(self) -> str:
        """The entries follow on lines of their own, a few to each."""
        entries = [*map("{} = {}".format, map(quoted, self.levels), map(exact_text, self.amounts))]
        lines = (", ".join(entries[at : at + _ENTRIES_IN_A_LINE]) for at in range(0, len(entries), _ENTRIES_IN_A_LINE))
        sign = self.scale.amount_text(self.scale.neutral)[0]
        return f"{sign} depending on {name_text(self.column)} (\n      " + ",\n      ".join(lines) + ")"
