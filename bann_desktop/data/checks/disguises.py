"""One column that is another in disguise, such as square metres and square feet, or a code and its name.

Callers of `on_a_line` silence numpy's warnings.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, sample_of, set_aside
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

AGREEING = 0.95  # A few corrected or mistyped rows do not hide a copy.
_EXACT = 1e-5  # The share of variance left over that still counts as none.
_ROUNDED = 5e-3  # The most that may be put down to the rounding of a column.
_MANY_ROWS = 40
_MOST_STEPS_OFF = 0.6  # Rounding moves a value by half a step, and the line is a little off too.

_FEWEST_ROWS = 20
_SAMPLE_ROWS = 2_000  # A row's number fits in 16 bits.
_SCREENED_ROWS = 250
_BLOCK = 500  # Columns correlated at once, which bounds the memory that a wide table takes.
_CLOSE = 0.9  # Low enough for twins whose blanks differ.
_FEWEST_EACH = 5  # Rows for each label, on average. With fewer, two columns could match by chance.
_NEGLIGIBLE = 0.01  # Standard deviations by which a row may be off the line.
_FEWEST_UNUSUAL = 10  # Rows without the commonest label.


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


def _rounding_step(values: Floats) -> float:
    """The largest power of ten of which all the values are multiples."""
    for power in range(9, -10, -1):
        scaled = values / 10.0**power
        if np.abs(scaled).max() >= 1 and np.allclose(scaled, np.rint(scaled), rtol=0, atol=1e-6):
            return 10.0**power
    return 0.0


def twins(inputs: Table) -> Iterator[Finding]:
    """A column is set aside only if another tells all that it does. Where a few rows differ, those may matter."""
    if inputs.rows < _FEWEST_ROWS:
        return
    rows = sample_of(np.arange(inputs.rows), _SAMPLE_ROWS)
    sample = inputs if len(rows) == inputs.rows else inputs.take(rows)
    # The one to keep comes first: the fullest, and a name before its code, since that reads better.
    columns = sorted(sample, key=lambda one: (np.count_nonzero(inputs[one.name].blank), one.kind is not Kind.CATEGORY))
    relabelled = _relabelled(columns)
    earlier = _rescaled([column for column in columns if column.kind is Kind.NUMBER]) | relabelled
    kept: dict[str, str] = {}
    for name in (column.name for column in columns if column.name in earlier):
        other = kept.get(earlier[name], earlier[name])
        if _tells_all(inputs[other], inputs[name], as_labels=name in relabelled):
            kept[name] = other
            reason = f'it says the same as "{other}", in other units or words'
            yield replace(set_aside(name, Code.SAME_MEASURE, reason), same_as=other)
        else:
            message = (
                f'"{name}" says the same as "{other}" in nearly every row. Rules may use either, which splits their '
                "importance by chance. Unless the rows that differ matter, one of them is enough."
            )
            yield Finding(name, Code.SAME_MEASURE, message)


def _tells_all(column: Column, twin: Column, as_labels: bool) -> bool:
    """Whether it gives the twin's value in every row that has one, give or take the rounding of both."""
    column, twin = column.take(~twin.blank), twin.take(~twin.blank)
    if column.blank.any():
        return False
    if as_labels:
        _, firsts, codes = np.unique(column.data, return_index=True, return_inverse=True)
        return np.array_equal(twin.data[firsts[codes]], twin.data)
    with np.errstate(all="ignore"):
        cause, values = (one.values - one.values.mean() for one in (column, twin))
        slope = (cause @ values) / (cause @ cause)
        rounding = _rounding_step(twin.values) + abs(slope) * _rounding_step(column.values)
        return bool(np.abs(values - slope * cause).max() <= max(_MOST_STEPS_OFF * rounding, _NEGLIGIBLE * values.std()))


def _relabelled(columns: list[Column]) -> dict[str, str]:
    """Each column that parts the rows into the same groups as an earlier one, with that one."""
    first_with: dict[bytes, str] = {}
    found = {}
    for column in filter(_holds_labels, columns):
        _, firsts, codes, counts = np.unique(column.data, return_index=True, return_inverse=True, return_counts=True)
        if len(counts) * _FEWEST_EACH <= len(column) and len(column) - counts.max() >= _FEWEST_UNUSUAL:
            pattern = firsts[codes].astype(np.int16).tobytes()  # Each row, as the first row that has its value.
            if (first := first_with.setdefault(pattern, column.name)) != column.name:
                found[column.name] = first
    return found


def _holds_labels(column: Column) -> bool:
    """Names, or codes that count up. A shop's floor area also marks out the shop, but says more than its name."""
    if column.kind is not Kind.NUMBER:
        return column.kind is Kind.CATEGORY
    codes = column.distinct_values()
    return len(codes) <= 2 or bool((codes[1:] == codes[:-1] + 1).all())


def _rescaled(columns: list[Column]) -> dict[str, str]:
    """Each column that lies on a line with an earlier one. Only the most correlated is tried."""
    if len(columns) < 2:
        return {}
    found = {}
    with np.errstate(all="ignore"):
        step = len(columns[0]) // _SCREENED_ROWS + 1
        standard = np.array([_standardised(column.values[::step]) for column in columns], dtype=np.float32)
        for start in range(0, len(columns), _BLOCK):
            # The lower triangle holds each column's correlations with the columns before it.
            closeness = np.tril(np.abs(standard[start : start + _BLOCK] @ standard.T), start - 1)
            for place in np.flatnonzero(closeness.max(axis=1) > _CLOSE):
                column, other = columns[start + place], columns[int(closeness[place].argmax())]
                if _in_other_units(column.values, other.values):
                    found[column.name] = other.name
    return found


def _standardised(values: Floats) -> Floats:
    """Centred, and of length 1, with blanks at the centre."""
    known = ~np.isnan(values)
    centred = np.where(known, values - values[known].sum() / np.count_nonzero(known), 0)
    return np.asarray(np.nan_to_num(centred / np.linalg.norm(centred)))


def _in_other_units(values: Floats, others: Floats) -> bool:
    both = ~np.isnan(values + others)
    values, others = values[both], others[both]
    return len(values) >= _FEWEST_ROWS and (on_a_line(values, others) or on_a_line(others, values))
