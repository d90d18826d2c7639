"""Trying other values of one input on one row: the curve of the prediction, the slope, and the nearest steps.

A row is a table of one row. Its inputs are the formula's source columns, from which the calculated ones follow. Only a
curve can be had for an input that is blank. A date moves so that one thing about it changes, and its other parts stay.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from bann_desktop.explain.games import players_of
from bann_desktop.model.calculated import needed_definitions
from bann_desktop.model.conditions import ALWAYS, LARGEST_NUMBER, WeightedSum, require_finite
from bann_desktop.model.dates import DAY, EARLIEST, LATEST, Part
from bann_desktop.model.decimals import decimal_places, shortest_between
from bann_desktop.model.editing.parts import Subject, levels_of, subject_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import RulePart
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Floats, Ints

Cell = float | str | None  # As `Column.cell` gives it.

_SEARCH_POINTS = 120
_NARROWINGS = 5
_NARROWING = 128  # Each narrowing looks this many times more closely.
_TIE_ROOM = 1e-11  # Values that differ by a smaller share than this could count as a tie in a weighted sum.

_CURVE_POINTS = 80
_BESIDE_CUT = 1e-9  # The share by which a value lies beside a cut, and not on it.
_NOISE = 1e-12  # Rules that cancel leave a move of less than this share of the largest effect.
_STEP_DIGITS = 5  # A cut with more digits is named by a rounder value beyond it.
_MOST_PLACES = 6
_PLACES_OF_A_DOUBLE = 17
_TRIALS = 3  # In each stretch between cuts: at its start, and at two places within it.

_HOUR, _WEEK = 3600, 7 * DAY
_FEWEST_YEARS = 4  # Over a shorter time, a date a year would be too few to draw.
_MOST_DATES = 2000


def row_of(table: Table, index: int) -> Table:
    return table.take(np.array([index]))


def changed_row(row: Table, name: str, value: Cell) -> Table:
    """The row with one cell replaced. A date is in seconds, and None is a blank."""
    kind = row[name].kind
    if value is None:
        changed = Column.of_a_blank(name, kind)
    elif kind is Kind.CATEGORY:
        changed = Column.of_texts(name, [str(value)])
    else:
        require_finite(float(value))
        changed = Column(name, kind, np.array([round(float(value)) if kind is Kind.DATE else value], dtype=np.float64))
    return Table.of(*(changed if column.name == name else column for column in row))


def tried_rows(formula: Formula, row: Table, tried: Column) -> Table:
    """The row once for each value of `tried` in place of its own, with its calculated columns worked out again."""
    others = row.select(name for name in formula.source_columns if name != tried.name)
    return formula.completed(Table.of(tried, *others.take(np.zeros(len(tried), np.intp))))


def _rows_at(formula: Formula, row: Table, name: str, values: Floats) -> Table:
    return tried_rows(formula, row, Column(name, row[name].kind, values))


def parts_reading(formula: Formula, name: str) -> list[RulePart]:
    return [part for part in formula.parts if part.column == name]


def _parts_on(formula: Formula, player: Subject) -> Iterator[RulePart]:
    return (part for part in parts_reading(formula, player.column) if subject_of(part) == player)


def named_levels(formula: Formula, name: str) -> list[str]:
    return [level for part in _parts_on(formula, Subject(name)) for level in levels_of(part)]


def written_cuts(formula: Formula, player: Subject) -> list[float]:
    """The thresholds, and the ends of the slopes, ascending."""
    return sorted({cut for part in _parts_on(formula, player) for cut in part.cuts})


def calculated_from(formula: Formula, name: str) -> list[str]:
    """The calculated columns that the rules read and that change with this input."""
    return [
        column
        for column in formula.columns
        if any(name in definition.reads for definition in needed_definitions(formula.definitions, [column]))
    ]


def without_parts(formula: Formula, name: str) -> Formula:
    """The formula without its rules on this date's month, weekday or hour, which come round again and are no trend."""
    rules = formula.active_rules
    kept = (rule for rule in rules if not any(one.column == name and one.part for one in players_of(rule.shape)))
    return replace(formula, rules=tuple(kept))


def cuts_between(formula: Formula, row: Table, name: str, low: float, high: float) -> Floats:
    """Where a test flips or a slope bends as one number or date moves from `low` to `high`, ascending."""
    found = written_cuts(formula, Subject(name))
    if calculated_from(formula, name):
        found += _search(formula, row, name, low, high, found)
    else:
        sums = [rule.condition for rule in formula.active_rules if isinstance(rule.condition, WeightedSum)]
        completed = formula.completed(row)
        found += [cut for condition in sums if (cut := _solve(condition, completed, name)) is not None]
    cuts = np.unique(np.array(found, dtype=np.float64))
    return cuts[(low <= cuts) & (cuts <= high)]


def _solve(condition: WeightedSum, row: Table, name: str) -> float | None:
    """The value that puts the sum on its threshold, worked out in decimals as on paper; None if no value does."""
    weight, gap = Fraction(0), _decimal(condition.value)
    for term in condition.terms:
        if term.column == name and term.level is None:
            weight += _decimal(term.weight)
        elif np.isnan(value := term.inputs(row)[0]):
            return None
        else:
            gap -= _decimal(term.weight) * _decimal(value)
    return float(gap / weight) if weight and abs(gap / weight) <= LARGEST_NUMBER else None


def _decimal(number: float) -> Fraction:
    return Fraction(repr(float(number)))


def _search(formula: Formula, row: Table, name: str, low: float, high: float, known: list[float]) -> list[float]:
    """A calculation cannot in general be solved for its input, so its cuts are closed in on between trial values."""

    def differing(values: Floats) -> Bools:
        """Whether the rules answer each value unlike the next one along the last axis."""
        states = _states(formula, _rows_at(formula, row, name, values.ravel()))
        return np.asarray(np.diff(states.reshape(-1, *values.shape)).any(axis=0))

    values = np.linspace(low, high, _SEARCH_POINTS)
    before = np.flatnonzero(differing(values))
    lows, highs = values[before], values[before + 1]
    for _ in range(_NARROWINGS if len(before) else 0):
        values = np.linspace(lows, highs, _NARROWING + 1, axis=1)
        lines, before = np.arange(len(lows)), differing(values).argmax(axis=1)
        lows, highs = values[lines, before], values[lines, before + 1]
    room = _TIE_ROOM * (high - low)
    brackets = zip((lows - room).tolist(), (highs + room).tolist(), strict=True)
    return [shortest_between(start, end) for start, end in brackets if not any(start <= cut <= end for cut in known)]


def _states(formula: Formula, table: Table) -> Bools:
    """`[facts, rows]`: whether each rule's tests pass, and on which side of each of its bends a slope is."""
    rules = formula.active_rules
    slopes = [rule.slope for rule in rules if rule.slope]
    return np.array([
        *(rule.condition.holds(table) for rule in rules),
        *(table[slope.column].values > cut for slope in slopes for cut in slope.cuts),
    ])  # fmt: skip


@dataclass(frozen=True, eq=False)
class Sweep:
    """Straight lines join its points. A step has a point just either side of its cut."""

    places: Floats
    predictions: Floats

    @property
    def is_flat(self) -> bool:
        return not np.diff(self.predictions).any()

    @property
    def turns(self) -> int:
        """How often it changes between rising and falling."""
        directions = np.sign(np.diff(self.predictions))
        return int(np.count_nonzero(np.diff(directions[directions != 0])))


@dataclass(frozen=True)
class Jump:
    """Once the input reaches `value`, tests flip that move the score by `move`. They flip exactly at `boundary`."""

    value: float
    boundary: float
    rising: bool
    move: float


@dataclass(frozen=True)
class Rate:
    """The score's `move` for each unit of `slope` as the input grows from `low` to `high`, which may be infinite."""

    slope: Slope | None  # None for a stretch that no slope covers.
    move: float
    low: float
    high: float


def curve_at(formula: Formula, row: Table, name: str, places: Floats) -> Sweep:
    """The predictions at these values of one input, with the row's other inputs held."""
    return Sweep(places, formula.predict(_rows_at(formula, row, name, places)))


def curve_over(formula: Formula, row: Table, name: str, low: float, high: float) -> Sweep:
    cuts = cuts_between(formula, row, name, low, high)
    beside = np.maximum(_BESIDE_CUT * (high - low), _TIE_ROOM * np.abs(cuts))
    slopes = [rule.slope for rule in formula.active_rules if rule.slope and rule.slope.column == name]
    is_curved = calculated_from(formula, name) or any(slope.doubles or formula.bounds for slope in slopes)
    count = _CURVE_POINTS if is_curved else formula.scale.points_on_a_slope if slopes else 2
    places = np.concatenate([np.linspace(low, high, count), cuts - beside, cuts + beside])
    return curve_at(formula, row, name, np.unique(places.clip(low, high)))


def last_move(formula: Formula, row: Table, name: str, start: float) -> float | None:
    """Going from `start` to the row's own value, the last value at which the rules on that input change anything."""
    value = float(row[name].values[0])
    low, high = sorted((start, value))
    formula = without_parts(formula, name)
    ends = np.union1d(cuts_between(formula, row, name, low, high), [low, high])
    # Trials inside each stretch tell a slope there from a step at one of its ends.
    places = np.append(np.linspace(ends[:-1], ends[1:], _TRIALS, endpoint=False, axis=1), high)
    scores = formula.score(_rows_at(formula, row, name, places))
    moving = np.flatnonzero(np.diff(scores))
    if not len(moving):
        return None
    # The furthest move belongs to the nearer end of its stretch. One in the middle is a slope, which runs on outwards.
    is_rising = value > start
    stretch, trial = divmod(int(moving[-1] if is_rising else moving[0]), _TRIALS)
    is_at_upper_end = trial > 0 if is_rising else trial == _TRIALS - 1
    return float(ends[stretch + 1 if is_at_upper_end else stretch])


def rate_at(formula: Formula, row: Table, name: str) -> Rate | None:
    """The rate of the slopes that the row is on, taken together; None if no slope on this input applies to the row."""
    completed, value = formula.completed(row), float(row[name].values[0])
    applying = [
        (rule.slope, float(rule.lookup.effects(completed)[0]) if rule.lookup else rule.effect)
        for rule in formula.active_rules
        if rule.slope and rule.slope.column == name and rule.condition.holds(completed)[0]
    ]
    spans = [slope.span for slope, _ in applying]
    if not spans:
        return None
    if not any(start <= value < end for start, end in spans) and any(value == end for _, end in spans):
        value = math.nextafter(value, -math.inf)  # A row at the very end of a slope is still on it.
    ends = [-math.inf, math.inf, *(end for span in spans for end in span)]
    low, high = max(end for end in ends if end <= value), min(end for end in ends if end > value)
    inside = [one for one, (start, end) in zip(applying, spans, strict=True) if start <= value < end]
    if not inside:
        return Rate(None, 0.0, low, high)
    first, _ = inside[0]  # The others are converted to its unit.
    stride = first.stride_at(value)
    move = sum((effect if slope.rises else -effect) * stride / slope.stride_at(value) for slope, effect in inside)
    return Rate(first, move, low, high)


def nearest_steps(formula: Formula, row: Table, name: str, candidates: Floats, boundaries: Floats) -> tuple[Jump, ...]:
    """The nearest step on each side of the row's value, among ascending `candidates`. The nearer comes first."""
    own, tried = formula.completed(row), _rows_at(formula, row, name, candidates)
    moves, value = np.zeros(len(candidates)), float(row[name].values[0])
    for rule in formula.active_rules:
        distance = 1 if rule.shape.is_step else replace(rule.shape, condition=ALWAYS).activity(tried)
        flips = rule.condition.holds(tried).astype(np.float64) - rule.condition.holds(own)
        moves += rule.adds_at(distance * flips)
    steps = np.abs(moves) > _NOISE * max((abs(rule.effect) for rule in formula.active_rules), default=0)
    nearest = [*np.flatnonzero(steps & (candidates > value))[:1], *np.flatnonzero(steps & (candidates < value))[-1:]]
    return tuple(
        Jump(float(candidates[i]), float(boundaries[i]), bool(candidates[i] > value), float(moves[i]))
        for i in sorted(nearest, key=lambda i: abs(candidates[i] - value))
    )


def step_candidates(
    formula: Formula, row: Table, name: str, low: float, high: float, unit: float
) -> tuple[Floats, Floats]:
    """Values from `low` to `high` at and just either side of each cut, and the boundary to name for each.

    With a `unit`, the values are multiples of it. A cut that no one would type is named by a rounder value beyond it.
    """
    cuts = cuts_between(formula, row, name, low, high).tolist()
    boundaries: dict[float, float] = {}
    fewest_places = min(max(decimal_places(low), decimal_places(high)), _MOST_PLACES)
    for lower, cut, upper in zip([-math.inf, *cuts], cuts, [*cuts[1:], math.inf], strict=False):
        places = max(_STEP_DIGITS - 1 - math.floor(math.log10(abs(cut) or 1)), fewest_places)
        if unit:
            values = [(cut // unit + offset) * unit for offset in (-1, 0, 1)]
            is_round = cut % unit == 0 and row[name].kind is Kind.NUMBER
        elif is_round := decimal_places(cut) <= places:
            values = [_just_past(cut, lower, fewest_places), cut, _just_past(cut, upper, fewest_places)]
        else:
            values = [_just_past(cut, limit, places) for limit in (lower, upper)]
        # A value that lies between two cuts is named as itself.
        boundaries |= {value: cut if is_round and value not in boundaries else value for value in values}
    candidates = sorted(value for value in boundaries if low <= value <= high)
    return np.array(candidates, dtype=np.float64), np.array([boundaries[value] for value in candidates], np.float64)


def _just_past(cut: float, limit: float, fewest_places: int) -> float:
    """The first round number beyond `cut`, on the side of `limit` and short of halfway to it."""
    side = 1 if limit > cut else -1
    for places in range(fewest_places, _PLACES_OF_A_DOUBLE):
        rounded = round(cut, places)
        candidate = rounded if side * (rounded - cut) > 0 else round(rounded + side * 10.0**-places, places)
        if _TIE_ROOM * abs(cut) < abs(candidate - cut) < abs(limit - cut) / 2:
            return candidate
    return cut + side * min(abs(limit - cut) / 2, _BESIDE_CUT * abs(cut))


def with_each_level(date: float, part: Part) -> Floats:
    """For each level of the part, the nearest date that has it and keeps the other parts."""
    levels, own = np.arange(len(part.levels)), part.codes(np.array([date]))[0]
    if part is Part.HOUR:
        return np.asarray(date + _HOUR * (levels - own), dtype=np.float64)
    if part is Part.MONTH:
        return _in_months(date, _month_of(date) + (levels - own))
    dates = date + DAY * ((levels - own + 3) % 7 - 3.0)  # From three days before to three days after.
    has_left_month = Part.MONTH.codes(dates) != Part.MONTH.codes(np.array([date]))
    return np.asarray(dates - has_left_month * _WEEK * np.sign(dates - date))


def like_dates(date: float, parts: Collection[Part], low: float, high: float) -> tuple[Floats, list[Part]]:
    """Dates from `low` to `high` that show the trend, and which of the date's `parts` they all share with it."""
    if Part.MONTH in parts and high - low > _FEWEST_YEARS * 365 * DAY:
        first, last = (int((end - date) / (365.25 * DAY)) for end in (low, high))
        dates, kept = _in_months(date, _month_of(date) + 12 * np.arange(first - 1, last + 2)), list(parts)
    else:
        stride = _WEEK if Part.WEEKDAY in parts else DAY
        stride *= 1 + int((high - low) / (stride * _MOST_DATES))
        dates = date + stride * np.arange((low - date) // stride, (high - date) // stride + 1)
        kept = [part for part in parts if part is not Part.MONTH]
    return np.union1d(dates[(max(low, EARLIEST) <= dates) & (dates <= min(high, LATEST))], date), kept


def _month_of(date: float) -> int:
    """Months are counted from January 1970."""
    return int(np.datetime64(int(date // DAY), "D").astype("datetime64[M]").astype(np.int64))


def _first_days(months: Ints) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(np.float64)


def _in_months(date: float, months: Ints) -> Floats:
    """The same time on the same weekday of each month: its first, second, third or fourth, as the date is."""
    first_days = _first_days(months)
    own_first_day = _first_days(np.array([_month_of(date)]))[0]
    weeks = min((date - own_first_day) // _WEEK, 3)
    return np.where(first_days == own_first_day, date, first_days + (date - first_days) % _WEEK + weeks * _WEEK)
