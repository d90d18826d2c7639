"""Whether a column was made by cutting the target into bands, such as cheap, middling and dear."""

from itertools import pairwise

import numpy as np

from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats

_MOST_NUMBERED_BANDS = 12
_FEWEST_ROWS_PER_BAND = 20
_WIDEST_GAP = 0.25  # Between two bands, as a share of the narrower.
_MOST_THINNING = 1.4  # How many times further apart the rows may lie at a band's edge than in its middle.


def holds_bands(column: Column, actual: Floats) -> bool:
    """Bands meet edge to edge. Groups that merely differ a lot overlap, or leave a gap. The column has no blanks."""
    count = len(np.unique(column.data))
    if count < 2 or len(actual) < _FEWEST_ROWS_PER_BAND * count:
        return False
    if column.kind is not Kind.CATEGORY and count > _MOST_NUMBERED_BANDS:
        return False
    order = np.argsort(actual, kind="stable")
    labels = column.data[order]
    edges = np.flatnonzero(labels[1:] != labels[:-1]) + 1
    if len(edges) != count - 1:  # Some label comes up in two stretches of the target.
        return False
    bands = np.split(actual[order], edges)
    if not all(_meet(low, high) for low, high in pairwise(bands)):
        return False
    if column.kind is Kind.CATEGORY:
        return True
    return bool(np.median([_thinning(low, high) for low, high in pairwise(bands)]) <= _MOST_THINNING)


def _meet(low: Floats, high: Floats) -> bool:
    """Tied rows keep their order in the file, which may be sorted by this column, so a tie proves nothing."""
    return bool(0 < high[0] - low[-1] <= _WIDEST_GAP * min(np.ptp(low), np.ptp(high)))


def _thinning(low: Floats, high: Floats) -> float:
    """A cut goes through the thick of the rows. Two heaps that happen not to overlap meet only with their tails."""
    near = max(min(len(low), len(high)) // 4, 1)  # The rows on each side that count as the edge.
    spacing_at_edge = (high[near - 1] - low[-near]) / (2 * near - 1)
    spacing_in_middle = max(np.ptp(np.quantile(band, [0.25, 0.75])) / (len(band) / 2) for band in (low, high))
    return float(spacing_at_edge / spacing_in_middle)
