"""One measure in two columns, such as square metres and square feet, or a code and its name."""

from collections.abc import Iterator

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, sample_of
from bann_desktop.data.checks.relations import on_a_line
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_FEWEST_ROWS = 20
_SAMPLE_ROWS = 2_000  # A row's number fits in 16 bits.
_SCREENED_ROWS = 250
_BLOCK = 500  # Columns correlated at once, which bounds the memory that a wide table takes.
_CLOSE = 0.9  # Low enough for twins whose blanks differ.
_FEWEST_EACH = 5  # Rows for each label, on average. With fewer, two columns could match by chance.
_FEWEST_UNUSUAL = 10  # Rows without the commonest label.


def twins(inputs: Table) -> Iterator[Finding]:
    if inputs.rows < _FEWEST_ROWS:
        return
    rows = sample_of(np.arange(inputs.rows), _SAMPLE_ROWS)
    columns = (inputs if len(rows) == inputs.rows else inputs.take(rows)).columns
    earlier = _relabelled(columns) | _rescaled([column for column in columns if column.kind is Kind.NUMBER])
    for name in sorted(earlier, key=inputs.names.index):
        message = (
            f'"{name}" says the same as "{earlier[name]}", in other units or words. Rules may use either, which '
            "splits their importance by chance. One of them is enough."
        )
        yield Finding(name, Code.SAME_MEASURE, message)


def _relabelled(columns: tuple[Column, ...]) -> dict[str, str]:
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
    codes = np.unique(column.values[~column.blank])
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
