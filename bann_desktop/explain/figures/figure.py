"""What figures share, such as rows gathered by a column: into its categories, bands or periods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bann_desktop.model.dates import DAY, Part, PeriodLength, date_text
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Column, Kind, place_in
from bann_desktop.model.words import rule_words, shape_words
from bann_desktop.support.arrays import Floats, Ints

MOST_LINES = 10  # A ranked chart has no more, counting the line of the pooled rest.
NO_RULES = "No rule is switched on, so every row gets the same prediction."

BLANKS = "(blank)"  # The name of the group of rows that have no value.
_MOST_LEVELS = 16
_BANDS = 10
_CUT_LEEWAY = 0.2  # A cut may move by this share of a band, for the sake of being round.

_K = TypeVar("_K")


@dataclass(frozen=True, eq=False)
class Figure:
    """The numbers that one chart plots. A subclass adds them to these words."""

    sentence: str  # What the chart shows, in plain words.
    caption: str  # The method, and whether the dots are a sample.


@dataclass(frozen=True, eq=False)
class Pairs(Figure):
    """Actual beside predicted, for some groups of rows."""

    title: str
    axis: str  # What the groups are.
    quantity: str
    numbers: NumberStyle  # For its values.
    names: tuple[str, ...]
    actual: Floats  # NaN where it is not known.
    predicted: Floats
    notes: tuple[str, ...]  # What is written beside each group's bars.

    @property
    def cells(self) -> list[tuple[str | float, ...]]:
        actual, predicted = ((side * self.numbers.times).tolist() for side in (self.actual, self.predicted))
        return [(self.axis, "Actual", "Predicted"), *zip(self.names, actual, predicted, strict=True)]


class RankedLine(NamedTuple, Generic[_K]):
    name: str
    key: _K | None  # None for the pooled rest.
    places: list[int]  # Of the keys that it stands for.


def ranked_lines(
    keys: Sequence[_K], name: Callable[[_K], str], sizes: Floats, noun: str, style: NumberStyle, most: int = MOST_LINES
) -> list[RankedLine[_K]]:
    """The largest first. Where there are more than `most`, the last line pools the rest, and counts them by `noun`."""
    order = np.argsort(-sizes, kind="stable").tolist()
    own, pooled = (order, []) if len(order) <= most else (order[: most - 1], order[most - 1 :])
    lines = [RankedLine(name(keys[place]), keys[place], [place]) for place in own]
    return [*lines, RankedLine(style.count(len(pooled), noun), None, pooled)] if pooled else lines


def dot_sample(count: int, most: int, *spreads: Floats) -> Ints:
    """About `most` positions, the same each time, with the two ends of every spread among them."""
    if count <= most:
        return np.arange(count)
    known = [values for values in spreads if not np.isnan(values).all()]
    ends = [end(values) for values in known for end in (np.nanargmin, np.nanargmax)]
    return np.union1d(np.random.default_rng(0).choice(count, most, replace=False), np.array(ends, dtype=np.intp))


def dots_note(drawn: int, count: int, noun: str, style: NumberStyle) -> str:
    if drawn == count:
        return f"A dot for each of {style.count(count, noun)}."
    return f"The dots are a sample of {style.exact(drawn)} of {style.count(count, noun)}; the figures use them all."


def jitter(count: int, reach: float = 0.3) -> Floats:
    """Offsets that keep dots of one category apart."""
    return np.random.default_rng(0).uniform(-reach, reach, count)


def color_shares(values: Floats, low: float, high: float) -> Floats:
    """From 0 at `low` to 1 at `high`, and no further. NaN stays NaN."""
    if high > low:
        return np.clip((values - low) / (high - low), 0, 1)
    return np.where(np.isnan(values), np.nan, 0.5)


def color_span(values: Floats) -> tuple[float, float]:
    """The 5th to the 95th percentile, so that one outlier does not wash out the rest; everything, if those agree."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0, 0.0
    low, high = np.percentile(known, [5, 95], method="nearest")
    return (float(low), float(high)) if low < high else (float(known.min()), float(known.max()))


def rule_label(number: int, rule: Rule, style: NumberStyle) -> str:
    """`3. Area is over 90`, or `4. +58 for each 100 of Area`: a slope says little without its amount."""
    return f"{number}. {rule.name or (rule_words(rule, style) if rule.slope else shape_words(rule.shape, style))}"


def rule_in_full(number: int, rule: Rule, style: NumberStyle) -> str:
    name = f" ({rule.name})" if rule.name else ""
    return f"Rule {number}{name}: {rule_words(rule, style)}"


@dataclass(frozen=True, eq=False)
class Groups:
    """Which group each row is in. No group is empty."""

    names: tuple[str, ...]
    codes: Ints  # Each row's group; -1 for a row with no date, which has no place among periods.
    periods: Floats | None = None  # [groups, 2]: when each starts and ends, in seconds.

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes + 1, values, len(self.names) + 1)[1:], dtype=np.float64)

    def means(self, values: Floats) -> Floats:
        return self.sums(values) / self.counts


def by_level(column: Column, values: Floats, style: NumberStyle) -> Groups:
    """Categories in order of their mean value, the highest first. Those whose values come to least are pooled."""
    groups = _with_blanks(column.levels, column.codes)
    lines = ranked_lines(groups.names, str, groups.sums(np.abs(values)), "other", style, _MOST_LEVELS)
    means, recode = groups.means(values), np.zeros(len(groups.names), dtype=np.intp)
    lines.sort(key=lambda line: np.inf if line.key is None else -means[line.places[0]])
    for code, line in enumerate(lines):
        recode[line.places] = code
    return Groups(tuple(line.name for line in lines), recode[groups.codes])


def in_order(groups: Groups, order: Sequence[str]) -> Groups:
    listed = np.argsort(list(map(place_in(order), groups.names)), kind="stable")
    return Groups(tuple(groups.names[code] for code in listed), np.argsort(listed)[groups.codes])


def by_each_value(column: Column, style: NumberStyle) -> Groups:
    """Every category or number alone, however many there are."""
    if column.kind is Kind.CATEGORY:
        return _with_blanks(column.levels, column.codes)
    distinct, numbers = column.distinct_values(), style.for_column(column.name)
    names = [numbers.lone_value(value, column.kind) for value in distinct.tolist()]
    names = ["no", "yes"] if style.wording(column.name).is_flag and distinct.tolist() == [0, 1] else names
    return _with_blanks(names, np.where(column.blank, -1, np.searchsorted(distinct, column.values)))


def by_band(column: Column, style: NumberStyle, bands: int = _BANDS) -> Groups:
    """Bands of about as many rows each, cut at round numbers; or each value alone, if there are few."""
    blank = column.blank
    ordered = np.sort(column.values[~blank])
    distinct = np.unique(ordered)
    is_whole = not np.any(distinct % 1)
    if len(distinct) <= (_MOST_LEVELS * bands / _BANDS if is_whole else bands):
        return by_each_value(column, style)
    cuts = np.unique([_round_cut(ordered, distinct, band, bands) for band in range(1, bands)])
    cuts = cuts[np.unique(np.searchsorted(distinct, cuts, "right"), return_index=True)[1]]  # No band is left empty.
    cuts = np.floor(cuts) if is_whole else cuts
    numbers = style.for_column(column.name)
    brief, write = (one.for_size(np.abs(cuts).max()).exact for one in (numbers.brief, numbers))

    def between(low: float, high: float) -> str:
        if not is_whole:
            return f"over {brief(low)} to {write(high)}"
        return write(high) if high == low + 1 else f"{brief(low + 1)} to {write(high)}"

    lowest = write(cuts[0]) if cuts[0] == distinct[0] else f"up to {write(cuts[0])}"
    highest = f"{write(cuts[-1] + 1)} or more" if is_whole and 0 <= cuts[-1] < _BANDS else f"over {write(cuts[-1])}"
    names = [lowest, *starmap(between, pairwise(cuts.tolist())), highest]
    return _with_blanks(names, np.where(blank, -1, np.searchsorted(cuts, column.values)))


def by_period(column: Column, span: PeriodLength) -> Groups:
    blank = column.blank
    if blank.all():
        return _with_blanks((), np.full(len(column), -1))
    dates = column.values[~blank]
    starts, positions = np.unique(span.bounds(dates)[0], return_inverse=True)
    codes = np.full(len(column), -1)
    codes[~blank] = positions
    return Groups(tuple(map(span.name_of, starts.tolist())), codes, np.stack(span.bounds(starts), axis=1))


@dataclass(frozen=True)
class Basis:
    """A way to deal the rows into groups: by a column's categories or bands, or by a date's periods or `part`."""

    column: str
    span: PeriodLength | None = None
    part: Part | None = None
    each_value: bool = False  # Its numbers are years or shops, and not amounts to put in bands.

    @classmethod
    def all_of(cls, column: Column) -> list["Basis"]:
        if column.kind is not Kind.DATE:
            return [cls(column.name)]
        known = column.values[~column.blank]
        ends = np.array([known.min(), known.max()]) if len(known) else known
        spans = [cls(column.name, span) for span in reversed(PeriodLength) if len(set(span.bounds(ends)[0])) > 1]
        return spans + [cls(column.name, part=part) for part in column.useful_parts]

    def words(self, style: NumberStyle) -> str:
        name = style.name(self.column)
        if self.span:
            return f"{self.span.capitalize()}s of {name}"
        return f"{name}, by {self.part}" if self.part else name

    def groups(self, column: Column, style: NumberStyle, bands: int = _BANDS) -> Groups:
        if self.part:
            return _with_blanks(self.part.levels, column.part(self.part).codes)
        if self.span:
            return by_period(column, self.span)
        if column.kind is Kind.NUMBER and not self.each_value:
            return by_band(column, style, bands)
        return in_order(by_each_value(column, style), style.wording(column.name).order)


def with_parts_marked(groups: Groups, column: Column) -> Groups:
    """The first and the last period say so if the column's dates do not fill them, since their totals would mislead."""
    days = np.unique(column.values[~column.blank] // DAY) * DAY
    if groups.periods is None or len(days) < 2:
        return groups
    names, widest_gap = list(groups.names), np.diff(days).max()
    if days[0] - groups.periods[0, 0] >= widest_gap:
        names[0] += f" (from {date_text(days[0])})"
    if groups.periods[-1, 1] - days[-1] > widest_gap:
        names[-1] += f" (to {date_text(days[-1])})"
    return replace(groups, names=tuple(names))


def _round_cut(ordered: Floats, distinct: Floats, band: int, bands: int) -> float:
    """A round number with about so many of the bands at or below it, and some value above it."""
    low, high = (ordered[int((band + slack) / bands * len(ordered))] for slack in (-_CUT_LEEWAY, _CUT_LEEWAY))
    if low == high:  # Many rows have this value, and any cut short of the next one is the same.
        low = min(low, distinct[-2])
        high = low if low % 1 == 0 else np.nextafter(distinct[np.searchsorted(distinct, low) + 1], low)
    return shortest_between(low, high) if low < high else float(low)


def _with_blanks(names: Sequence[str], codes: Ints) -> Groups:
    """A code of -1 is a blank, and they make the last group."""
    names, codes = [*names, BLANKS], np.where(codes < 0, len(names), codes)
    present = np.bincount(codes, minlength=len(names)) > 0
    return Groups(tuple(name for name, kept in zip(names, present, strict=True) if kept), np.cumsum(present)[codes] - 1)
