"""The column to predict, as numbers, with how much each row counts."""

from dataclasses import dataclass, field, replace

import numpy as np

from bann_desktop.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Target:
    """`values` has NaN for a row that is not learnt from. For two answers, `positive` is 1 and the other is 0.

    With an `exposure` column, `values` are rates per unit of it, and it is a factor of the `weights`.
    """

    name: str
    values: Floats = field(repr=False)
    positive: str | None
    is_yes_no: bool
    weights: Floats | None = field(default=None, repr=False)  # Positive wherever there is a value; None counts as 1.
    exposure: str | None = None

    @classmethod
    def of(cls, name: str, values: Floats, positive: str | None = None) -> "Target":
        """Whether it is yes/no is settled here, on all the rows: a few of them may be 0 or 1 by chance."""
        is_yes_no = positive is not None or bool(np.all((values == 0) | (values == 1) | np.isnan(values)))
        return cls(name, values, positive, is_yes_no)

    def weighted(self, weights: Floats) -> "Target":
        """Rows of weight 0 are no longer learnt from."""
        weights = weights if self.weights is None else weights * self.weights
        return replace(self, values=np.where(weights > 0, self.values, np.nan), weights=weights)

    def per(self, exposure: str, exposures: Floats) -> "Target":
        """As a rate per unit of exposure, which also weighs each row."""
        rates = self.values / np.where(exposures > 0, exposures, np.nan)
        return replace(self, values=rates, is_yes_no=False, exposure=exposure).weighted(exposures)

    def known_rows(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    def take(self, rows: Ints) -> "Target":
        return replace(self, values=self.values[rows], weights=self.weights_of(rows))

    def weights_of(self, rows: Ints) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def mean(self, rows: Ints) -> float:
        return float(np.average(self.values[rows], weights=self.weights_of(rows)))
