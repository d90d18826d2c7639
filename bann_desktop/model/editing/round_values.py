"""Round values from among a column's own, for a new rule to start with."""

import numpy as np

from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import shortest_between
from bann_desktop.support.arrays import Floats

_MOST_VALUES = 20_000  # Enough to find the middle of a column.
_LEEWAY = 0.1  # The share of the rows by which a first value may be off, for the sake of being round.


def filled_sample(values: Floats) -> Floats:
    """Enough of the values that are not blank; a single 0 if all are."""
    filled = values[~np.isnan(values)]
    return filled[:: len(filled) // _MOST_VALUES + 1] if len(filled) else np.zeros(1)


def round_quantile(values: Floats, share: float = 0.5, *, is_date: bool = False) -> float:
    """A round value that about that share of the values are not over. Some are over it, unless all are the same."""
    filled = filled_sample(values)
    if is_date:
        return float(np.quantile(filled, share) // DAY * DAY)
    leeway = min(_LEEWAY, share, 1 - share)
    low, high = np.quantile(filled, [share - leeway, share + leeway], method="lower")
    if low == filled.max() > filled.min():
        low = filled[filled < low].max()
    return shortest_between(low, high)
