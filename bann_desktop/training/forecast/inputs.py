"""What a forecast reads besides its calendar: days that stand out each year, and the table's other inputs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bann_desktop.model.conditions import Between, OneOf, Test, Threshold, all_of
from bann_desktop.model.dates import MONTHS, WEEKDAYS, Part, PeriodLength
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.rules import Shape
from bann_desktop.model.series import Layout
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_MOST_HOLIDAYS, _LONGEST_HOLIDAY, _HOLIDAY_YEARS = 10, 10, 8
_CLEAR_HOLIDAY = 45  # Times the variance. The best of thousands of spans seldom gains so much by luck.
_RECURRING = 0.6  # A holiday accounts for this share of what is odd about its days, which one odd day cannot.
_NEIGHBOURS = {PeriodLength.DAY: 4, PeriodLength.WEEK: 3}  # Weeks on each side, that tell what a day should be.
_WORKDAYS = 5

_MOST_LEVELS = 12
_BENDS = (0.25, 0.5, 0.75)
_CLEAR, _CLEAR_BEND = 13, 18  # Squared t statistics. A bend, or a holiday, is the best of several.
_IN_STEP = 0.7  # A column moves in step with the target if their ratio varies by under this share as much.


def holidays(layout: Layout, scores: Floats, day_of_month: Column, table: Table) -> Iterator[Shape]:
    """Greedily, the spans of days in a month, perhaps on one weekday or on workdays, that stand out year after year."""
    series, day = layout.series, day_of_month.name
    if series.per not in _NEIGHBOURS or not series.has_two_years:
        return
    recent = layout.steps > -_HOLIDAY_YEARS * series.rhythm.year
    rows, dates = layout.rows.max(axis=1)[recent], table[series.date]
    months, weekdays = (dates.part(part).codes[rows] for part in (Part.MONTH, Part.WEEKDAY))
    cells = months, day_of_month.values[rows].astype(int), weekdays
    odd = _beside_neighbours(layout, scores)[recent]
    variance = (np.median(np.abs(odd)) / 0.675) ** 2 + 1e-300
    lengths = np.arange(32) - np.arange(32)[:, None]  # [the day before the first, the last]
    is_short, is_a_week = (lengths > 0) & (lengths <= _LONGEST_HOLIDAY), lengths == 7
    # Each choice is some weekdays, and allows some spans. A span of a week has a single weekday just once.
    if series.per is PeriodLength.DAY:
        choices = np.array([np.ones(7), np.arange(7) < _WORKDAYS, *np.eye(7)])
        is_allowed = np.dstack([is_short, is_short, *[is_a_week] * 7])
    else:
        choices, is_allowed = np.ones((1, 7)), np.dstack([is_a_week])
    is_free = np.ones(len(odd), dtype=bool)
    for _ in range(_MOST_HOLIDAYS):
        tallies = np.zeros((3, len(MONTHS), 32, 7))
        for tally, values in zip(tallies, (np.ones(len(odd)), odd * is_free, odd**2 * is_free), strict=True):
            np.add.at(tally, cells, values)
        running = tallies.cumsum(axis=2) @ choices.T
        counts, sums, squares = running[:, :, None] - running[:, :, :, None]
        gains = sums**2 / np.maximum(counts, 1)
        gains *= is_allowed & (counts > 1) & (gains > _RECURRING * squares)
        month, before, last, choice = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains.max() < _CLEAR_HOLIDAY * variance:
            return
        in_month = OneOf(series.date, (MONTHS[month],), part=Part.MONTH)
        tests: list[Test] = [in_month, Between(day, before + 1.0, float(last))]
        if choice:
            names = tuple(name for name, taken in zip(WEEKDAYS, choices[choice], strict=True) if taken)
            tests.append(OneOf(series.date, names, part=Part.WEEKDAY))
        yield (shape := Shape(all_of(*tests)))
        is_free &= ~shape.condition.holds(Table.of(dates, day_of_month).take(rows))


def _beside_neighbours(layout: Layout, scores: Floats) -> Floats:
    """How far each period is from the median of the same weekday in the weeks around it, over the average place."""
    centred = (scores - scores.sum(axis=0) / layout.known.sum(axis=0)) * layout.known
    means, odd = centred.sum(axis=1) / np.maximum(layout.known.sum(axis=1), 1), np.zeros(len(scores))
    weekdays, reach = Part.WEEKDAY.codes(layout.series.times(layout.steps)), _NEIGHBOURS[layout.series.per]
    for weekday in np.unique(weekdays):
        own = means[weekdays == weekday]
        neighbours = sliding_window_view(np.pad(own, reach, "edge"), 2 * reach + 1)
        odd[weekdays == weekday] = own - np.median(neighbours, axis=1)
    return odd


def shapes_of(column: Column) -> list[Shape]:
    """The simplest first. `column` has the rows that are learnt from."""
    if column.kind is Kind.CATEGORY:
        counts = column.level_counts()
        codes = np.argsort(-counts, kind="stable")[int(not column.blank.any()) : _MOST_LEVELS]
        return [Shape(OneOf(column.name, (column.levels[code],))) for code in codes if counts[code]]
    values = column.values[~column.blank]
    if column.kind is Kind.DATE or len(distinct := np.unique(values)) < 2:
        return []
    if len(distinct) == 2:
        return [Shape(Threshold(column.name, True, float(distinct[0])))]
    unit = 10.0 ** np.clip(math.floor(math.log10(values.std() or 1) + 0.3), -50, 50)
    around = np.quantile(values, np.add.outer(_BENDS, [-0.06, 0.06]))
    bends = sorted({shortest_between(low, high) for low, high in around if distinct[0] < low < high})
    return [Shape(slope=Slope(column.name, origin, unit=float(unit))) for origin in (None, *bends)]


def moves_in_step(column: Column, layout: Layout) -> bool:
    """As units sold do with revenue. Such a column is no easier to know in advance than the target itself."""
    if column.kind is not Kind.NUMBER:
        return False
    values = column.values[layout.rows]
    both = layout.known & (values > 0) & (layout.values > 0)
    if 2 * both.sum() < layout.known.sum():
        return False
    own, target = (np.ma.log(np.ma.array(one, mask=~both)) for one in (values, layout.values))
    return bool((target - own).std(axis=0).mean() < _IN_STEP * target.std(axis=0).mean())


def clear_shapes(products: Floats, freedom: float, given: int, shapes: Sequence[Shape]) -> tuple[float, list[Shape]]:
    """Forward selection: those of `shapes` that gain beyond noise, and their gain.

    `products` is of the `given` inputs, then these shapes, and last the target.
    """
    products, least = products.copy(), 1e-6 * products.diagonal() + 1e-300

    def sweep(place: int) -> None:
        if products[place, place] > least[place]:
            products[:] -= np.outer(products[place], products[place]) / products[place, place]

    for place in range(given):
        sweep(place)
    is_best_of_several = [len(shape.parts) > 1 or bool(shape.slope and shape.slope.cuts) for shape in shapes]
    bars = np.where(is_best_of_several, _CLEAR_BEND, _CLEAR)
    before, taken = products[-1, -1], []
    while products[-1, -1] > least[-1]:
        spreads = products.diagonal()[given:-1]
        gains = products[-1, given:-1] ** 2 / np.where(spreads > least[given:-1], spreads, np.inf)
        clearness = gains * freedom / np.maximum(products[-1, -1] - gains, least[-1]) / bars
        if clearness.max(initial=0) < 1:
            break
        taken.append(best := int(np.argmax(gains / bars)))
        sweep(given + best)
    return float(before - products[-1, -1]), [shapes[place] for place in sorted(taken)]
