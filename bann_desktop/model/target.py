"""The column to predict, as numbers."""

from dataclasses import dataclass, field, replace

import numpy as np

from bann_desktop.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Target:
    """`values` has NaN for a blank. For a yes/no column it is 1 where the level is `positive`, and otherwise 0."""

    name: str
    values: Floats = field(repr=False)
    positive: str | None = None

    def known_rows(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    def take(self, rows: Ints) -> "Target":
        return replace(self, values=self.values[rows])
