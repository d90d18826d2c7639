"""Whether one column of numbers is another in disguise. Callers silence numpy's warnings of overflow."""

import numpy as np

from bann_desktop.support.arrays import Floats

AGREEING = 0.95  # A few corrected or mistyped rows do not hide a copy.
FEWEST_POINTS = 8  # Some curve passes through any fewer.
_EXACT = 1e-5  # The share of variance left over that still counts as none.
_ROUNDED = 5e-3  # The most that may be put down to the rounding of a column.
_MANY_ROWS = 40
_MOST_STEPS_OFF = 0.6  # Rounding moves a value by half a step, and the line is a little off too.


def rank_correlation(values: Floats, others: Floats) -> float:
    """Spearman's, without its sign."""
    return float(abs(np.corrcoef(_middle_ranks(values), _middle_ranks(others))[0, 1]))


def in_same_order(values: Floats, others: Floats) -> bool:
    """Whether `values` never falls, or never rises, as `others` rises."""
    return any(bool((np.diff(way[np.lexsort((way, others))]) >= 0).all()) for way in (values, -values))


def on_a_line(cause: Floats, values: Floats) -> bool:
    """Whether `values` is `a + b * cause` in nearly every row, give or take its own rounding."""
    usable = np.isfinite(cause) & np.isfinite(values)
    if usable.mean() < AGREEING:
        return False
    cause, values = _without_strays(cause[usable], values[usable])
    if len(np.unique(values)) < 3:  # A line passes through any two points.
        return False
    centred = cause - cause.mean()
    slope = (centred @ values) / (centred @ centred)
    misses = values - values.mean() - slope * centred
    spread = np.mean(np.abs(values - np.median(values))) ** 2  # A few giants sway this less than the variance.
    left_over = np.mean(misses**2) / spread
    if left_over <= _EXACT:
        return True
    if left_over > _ROUNDED:
        return False
    step = _rounding_step(values)
    # A few rows of any smooth relation lie within rounding of some line, though seldom of one through zero.
    is_telling = len(values) >= _MANY_ROWS or abs(values.mean() - slope * cause.mean()) <= step
    return bool(is_telling and np.abs(misses).max() <= _MOST_STEPS_OFF * step)


def _without_strays(cause: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The `AGREEING` share of the rows that lie nearest to a rough line, or no rows if `cause` hardly varies."""
    # Its slope is the median of those between the two halves of the rows, which a few wild rows cannot tilt.
    order, half = np.argsort(cause), len(cause) // 2
    low, high = order[:half], order[-half:]
    slopes = (values[high] - values[low]) / (cause[high] - cause[low])
    if not np.isfinite(slopes).any():
        return cause[:0], values[:0]
    offsets = values - np.median(slopes[np.isfinite(slopes)]) * cause
    kept = np.argsort(np.abs(offsets - np.median(offsets)))[: int(np.ceil(AGREEING * len(cause)))]
    return cause[kept], values[kept]


def _middle_ranks(values: Floats) -> Floats:
    """Values that tie share the middle of their places."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes], dtype=np.float64)


def _rounding_step(values: Floats) -> float:
    """The largest power of ten of which all the values are multiples."""
    for power in range(9, -10, -1):
        scaled = values / 10.0**power
        if np.abs(scaled).max() >= 1 and np.allclose(scaled, np.rint(scaled), rtol=0, atol=1e-6):
            return 10.0**power
    return 0.0
