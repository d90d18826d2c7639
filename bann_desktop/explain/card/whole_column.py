"""A rule for every level or band of a column. The commonest is the base that the others are measured from."""

import math
from itertools import pairwise

import numpy as np

from bann_desktop.model.conditions import Conjunction
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import Span, blank_test, levels_test, span_condition
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.lines import Shape
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

_MOST_LEVELS = 60
_BANDS = 5
_LEEWAY = 0.03  # The share of the rows by which a band's edge may be off, for the sake of being round.
_MOST_VALUES = 8  # Up to this many, each value has a band of its own.


def whole_column(
    subject: Subject, table: Table, weights: Floats | None = None, style: NumberStyle = PLAIN
) -> list[Shape]:
    column = subject.values(table)
    filled = _levels(subject, column, style) if column.kind is Kind.CATEGORY else _bands(column)
    shares = {one: float(np.average(one.holds(table), weights=weights)) for one in (*filled, blank_test(column.name))}
    present = [condition for condition, share in shares.items() if share]
    if len(present) < 2:
        raise UserError(f'"{subject}" is the same in every fit row, so there is nothing to tell apart.')
    base = max(filled, key=shares.__getitem__)
    return [Shape(condition) for condition in present if condition != base]


def _levels(subject: Subject, column: Column, style: NumberStyle) -> list[Conjunction]:
    levels = [column.levels[code] for code in np.flatnonzero(column.level_counts())]
    if len(levels) > _MOST_LEVELS:
        raise UserError(
            f'"{subject}" has {style.exact(len(levels))} categories, and a whole column can have up to {_MOST_LEVELS}. '
            "Add rules for those that matter."
        )
    places = {fold(level): place for place, level in enumerate(style.wording(column.name).order)}
    levels.sort(key=lambda level: places.get(fold(level), len(places)))
    return [levels_test(subject, [level]) for level in levels]


def _bands(column: Column) -> list[Conjunction]:
    """Bands of about equal rows, from round values. Those of whole numbers read `3 to 5`, or just `3`."""
    is_date = column.kind is Kind.DATE
    known = np.sort(column.values[~column.blank])
    distinct = np.unique(known)
    if len(distinct) <= _MOST_VALUES:
        starts = distinct[1:].tolist()
    else:
        shares = np.arange(1, _BANDS) / _BANDS
        lows, highs = (np.quantile(known, shares + reach, method="lower") for reach in (-_LEEWAY, _LEEWAY))
        near = zip(lows.tolist(), highs.tolist(), strict=True)
        starts = [high // DAY * DAY if is_date else shortest_between(low, high) for low, high in near]
    is_whole = not is_date and np.array_equal(distinct, distinct.round())
    edges = [-math.inf, *sorted(set(np.ceil(starts).tolist() if is_whole else starts)), math.inf]
    spans = (Span(low, high - 1) if is_whole else Span(low, high, has_high=False) for low, high in pairwise(edges))
    return [span_condition(column.name, span, is_date) for span in spans]
