"""Choosing folds that are a fair test of a table, and dealing its rows into them."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from bann_desktop.data.checks.lone_columns import (
    FEW_ROWS_EACH,
    is_named_like_id,
    is_named_like_individual,
    is_named_like_measure,
    is_whole,
    name_words,
)
from bann_desktop.data.checks.rows import copy_numbers
from bann_desktop.data.series import YEAR_WORDS, find_series, stretches
from bann_desktop.model.dates import to_seconds
from bann_desktop.model.folds import Fold, Folds, FoldsBy
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.series import Layout
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError

FOLDS = 5
_ENOUGH_HELD_OUT = 2500  # Rows, or groups. With so many, a further fold would hardly move the figure.
_MOST_CELLS = 7_500_000  # Over all the folds, which grow side by side, each with its own sorted columns.
_FEWEST_STARTS = 3  # One stretch of time can be unusual, however many rows it has.
_FEWEST_VALUES = 3
_MOST_SEALED = 0.5
_MOST_CASES = 100_000  # Beyond this, one listed case stands for several.

_FEWEST_GROUPS = _FEWEST_PERIODS = 8
_FEWEST_UNNAMED_GROUPS = 20
_LARGEST_UNNAMED = 1 / 8  # A value with a larger share of the rows is a usual value, and not one customer's.
_MOST = 0.7  # The share of a pattern that makes it the rule, whatever the exceptions.
_NEARLY_ALL = 0.9
_REPEATED = 0.2  # If a smaller share of the rows repeat a group, a formula gains little by knowing them again.
_SPARSE = 0.1  # A measurement repeats by chance only where it takes more than this share of its possible values.
_EVEN_GAP = 0.12  # Months differ from each other by up to this much.
_HEAD = 5000  # These first rows settle most questions, without a sort of a long column.

FoldColumns = Mapping[FoldsBy, tuple[str, ...]]


@dataclass(frozen=True)
class FoldPlan:
    """What the user asked for. With no `by`, the app chooses."""

    by: FoldsBy | None = None
    column: str | None = None  # The dates, or the groups.
    seed: int = 0
    sealed_from: float | None = None  # By time only: the date (or year) from which rows are sealed.
    sealed_share: float = 0.0
    forecasts: bool = False  # If the folds go by time and the table is a series, they test a forecast.

    def suited_to(self, table: Table) -> "FoldPlan":
        """The app chooses again if the table lacks the plan's column, or has it of a kind that will not do."""
        if self.column is None:
            return self
        suits = self.column in table and (self.by is FoldsBy.GROUP or table[self.column].kind is not Kind.CATEGORY)
        return self if suits else self.automatic

    @property
    def automatic(self) -> "FoldPlan":
        return replace(self, by=None, column=None, sealed_from=None)

    @property
    def unsealed(self) -> "FoldPlan":
        return replace(self, sealed_from=None, sealed_share=0.0)

    def sealing(self, text: str, table: Table) -> "FoldPlan":
        """With the sealed test as typed: nothing, a share such as `20%`, or the date that it starts from."""
        text = text.strip()
        if not text:
            return self.unsealed
        if text.endswith("%"):
            share = PLAIN.parse(text[:-1].strip()) / 100
            if not 0 <= share <= _MOST_SEALED:
                raise UserError(f"A sealed test can take up to {PLAIN.percent(_MOST_SEALED)} of the rows.")
            return replace(self, sealed_from=None, sealed_share=share)
        if not self.can_seal(text, table):
            raise UserError("To seal the rows from a date on, test by time. Or give a share of the rows, such as 20%.")
        name = self.column or time_columns(table)[0]
        return replace(self.unsealed, by=FoldsBy.TIME, column=name, sealed_from=parse_time(text, table[name]))

    def can_seal(self, text: str, table: Table) -> bool:
        """A date needs to be that of one column."""
        has_dates = self.by is FoldsBy.TIME or (self.by is None and len(time_columns(table)) == 1)
        return has_dates or text.strip().endswith("%")

    def seal_text(self, table: Table) -> str:
        """What `sealing` reads."""
        if self.column is not None and self.sealed_from is not None:
            return PLAIN.lone_value(self.sealed_from, table[self.column].kind)
        return f"{PLAIN.rounded(100 * self.sealed_share)}%" if self.sealed_share else ""


def parse_time(text: str, column: Column) -> float:
    """A moment as typed: a number for a column of years, and otherwise a date, a month or a year."""
    if column.kind is Kind.NUMBER:
        return PLAIN.parse(text)
    for completion in ("", "-01", "-01-01"):
        with suppress(ValueError):
            return to_seconds(datetime.fromisoformat(text.strip() + completion))
    raise UserError(f'"{text.strip()}" is not a date. Write it as year-month-day, like 2024-03-01.')


def time_columns(table: Table) -> tuple[str, ...]:
    """Dates first, then years."""
    dates = [column for column in table if column.kind is Kind.DATE]
    years = [column for column in table if column.kind is Kind.NUMBER and _is_year(column)]
    return tuple(column.name for column in dates + years if _distinct(column) >= _FEWEST_VALUES)


def group_columns(table: Table) -> tuple[str, ...]:
    """Columns whose values name something that has several rows, the likeliest first."""
    counts = {column.name: _distinct(column) for column in table if could_label(column)}
    repeating = [name for name, count in counts.items() if _FEWEST_GROUPS <= count < np.sum(~table[name].blank)]
    return tuple(sorted(repeating, key=lambda name: (not is_named_like_id(name), -counts[name])))


def fold_columns(table: Table) -> FoldColumns:
    """After the likely ones come other numbers that could serve: any that only rise, and any that repeat."""
    head = [column.take(np.arange(min(table.rows, _HEAD))) for column in table if column.kind is Kind.NUMBER]
    rising = (one.name for one in head if (np.diff(one.values) >= 0).all() and _distinct(one) >= _FEWEST_PERIODS)
    repeating = (column.name for column in head if _repeats(column))
    return {
        FoldsBy.TIME: tuple(dict.fromkeys((*time_columns(table), *rising))),
        FoldsBy.GROUP: tuple(dict.fromkeys((*group_columns(table), *repeating))),
    }


def make_folds(
    table: Table,
    target: Target,
    inputs: Collection[str],
    plan: FoldPlan,
    insisted: Collection[str] = (),
    counts: Floats | None = None,
) -> Folds:
    """Folds of the rows that have a target. `insisted` are inputs by the user's word, and so never taken for groups.

    Given each row's `counts`, its cases are dealt, unless whole groups are to be held out.
    """
    rows = target.known_rows()
    if plan.by is None:
        others = table.select(name for name in table.names if name != target.name)
        others = others if len(rows) == table.rows else others.take(rows)
        by, name = _fair_way(others, target.values[rows], inputs, insisted)
        plan = replace(plan, by=by, column=name)
    clusters = _clusters(table, target, inputs, plan)
    order = _order(table, plan, clusters)
    if plan.by is not FoldsBy.RANDOM and len(np.unique(order[rows])) < _FEWEST_VALUES:
        raise UserError(
            f'"{plan.column}" has fewer than {_FEWEST_VALUES} different values, so it cannot set rows apart to test '
            "the formula. Choose another column, or test at random."
        )
    strata = target.kind.strata(target) * (plan.by is FoldsBy.RANDOM)
    is_sealed = _sealed(table, rows, plan, order, strata)
    learnt = rows[~is_sealed]
    if plan.forecasts and target.kind.has_units and plan.by is FoldsBy.TIME and plan.column and plan.column in inputs:
        places = [name for name in inputs if table[name].kind is Kind.CATEGORY]
        series = find_series(table, learnt, plan.column, places)
        if series and (tests := stretches(Layout.of(series, table, target.values, learnt))):
            return Folds(learnt, tuple(tests), plan.by, plan.column, rows[is_sealed], series=series)
    cases, turns = learnt, order[learnt]
    if counts is not None and plan.by is not FoldsBy.GROUP:
        listings = np.ceil(counts[learnt] / math.ceil(counts[learnt].sum() / _MOST_CASES))
        cases, clusters = np.repeat(learnt, listings.astype(np.intp)), None
        turns = order[cases] if plan.by is FoldsBy.TIME else np.random.default_rng(plan.seed).permutation(len(cases))
    units = len(cases) if clusters is None else len(np.unique(clusters[cases]))
    count = max(math.ceil(FOLDS * _ENOUGH_HELD_OUT / max(units, 1)), _FEWEST_STARTS if plan.by is FoldsBy.TIME else 1)
    count = min(count, FOLDS, max(_MOST_CELLS // max(len(cases) * len(inputs), 1), 1))
    dealt = _dealt(cases, _positions(turns, strata[cases]), plan.by is FoldsBy.TIME)
    folds = [fold for fold in dealt if len(fold.fit) and len(fold.held_out)][:count]
    if not folds:
        return Folds(learnt, sealed=rows[is_sealed])
    return Folds(learnt, tuple(folds), plan.by, plan.column, rows[is_sealed], clusters)


def _fair_way(
    table: Table, actual: Floats, inputs: Collection[str], insisted: Collection[str]
) -> tuple[FoldsBy, str | None]:
    """A formula that may read the group's own column is usually meant for the same groups again, not for new ones."""
    labels = [column for column in table if is_named_like_id(column.name, or_subject=True) and could_label(column)]
    named = sorted(filter(_repeats, labels), key=lambda one: (not is_named_like_individual(one.name), _distinct(one)))
    head = table.take(np.arange(min(table.rows, _HEAD)))
    unnamed = [_Grouping.of(column, head.select(inputs)) for column in head if _has_many_small_groups(column)]
    hidden = (
        *(column.name for column in named if column.name not in inputs),
        *(one.key.name for one in unnamed if one.key.name not in inputs and one.attributes),
        *(one.key.name for one in unnamed if one.key.name in inputs and one.stands_in_for_an_id),
    )
    if hidden:
        return FoldsBy.GROUP, hidden[0]
    if name := next((name for name in time_columns(table) if _is_series(table[name], table)), None):
        return FoldsBy.TIME, name
    individuals = (
        *(column for column in named if is_named_like_individual(column.name)),
        *(one.key for one in unnamed if one.key.name in inputs and one.labels_individuals(actual[: head.rows])),
    )
    for column in individuals:
        if len(column) < FEW_ROWS_EACH * _distinct(column) and column.name not in insisted:
            return FoldsBy.GROUP, column.name
    return FoldsBy.RANDOM, None


class _Grouping(NamedTuple):
    """A column that repeats, whose name does not tell whether it is a customer's or the like."""

    key: Column
    groups: Ints
    attributes: list[Column]  # The inputs that stay the same within each group, as an age does.

    @classmethod
    def of(cls, key: Column, inputs: Table) -> "_Grouping":
        groups = np.unique(key.data, return_inverse=True, equal_nan=False)[1]
        order = np.argsort(groups, kind="stable")
        is_same_group = np.diff(groups[order]) == 0
        tied = [one for one in inputs if one.name != key.name and _is_tied(one.take(order), is_same_group)]
        return cls(key, groups, tied)

    @property
    def stands_in_for_an_id(self) -> bool:
        """As an income does where the ID was removed: it is too fine to repeat by chance, and nothing else names it."""
        if self.key.kind is not Kind.NUMBER or not self.attributes or self.groups.max() < _FEWEST_UNNAMED_GROUPS:
            return False
        has_label = any(_is_label(one) and _distinct(one) >= _NEARLY_ALL * self.groups.max() for one in self.attributes)
        return not has_label and _is_sparse(self.key)

    def labels_individuals(self, actual: Floats) -> bool:
        """Either each group has measurements of its own, or the rows are numbered in blocks that show no trend."""
        name = self.key.name
        if is_named_like_measure(name) or is_named_like_id(name, or_subject=True) or not _is_label(self.key):
            return False
        is_measured = any(one.kind is Kind.NUMBER and not one.is_flag for one in self.attributes)
        if is_measured and len(self.attributes) > 1 and self.groups.max() >= _FEWEST_UNNAMED_GROUPS:
            return True
        means = np.bincount(self.groups, actual) / np.bincount(self.groups)
        is_in_blocks = np.count_nonzero(np.diff(self.groups)) == self.groups.max()
        return self.key.kind is Kind.NUMBER and is_in_blocks and bool(np.mean(np.diff(means) ** 2) > means.var())


def _is_label(column: Column) -> bool:
    if column.kind is Kind.NUMBER:
        return is_whole(column) and not _is_sparse(column)
    return column.kind is Kind.CATEGORY


def _is_sparse(column: Column) -> bool:
    """Whether it takes few of the values that its precision allows."""
    gaps = np.diff(column.distinct_values())
    return len(gaps) > 0 and bool(gaps.min() < _SPARSE * np.median(gaps))


def _has_many_small_groups(column: Column) -> bool:
    sizes = np.unique(column.data[~column.blank], return_counts=True)[1]
    is_shared = column.kind is not Kind.DATE and sizes[sizes > 1].sum() >= _NEARLY_ALL * len(column)
    return is_shared and len(sizes) >= _FEWEST_GROUPS and sizes.max() <= _LARGEST_UNNAMED * len(column)


def _repeats(column: Column) -> bool:
    """Whether it has many groups, and many rows that share one."""
    sizes = np.unique(column.data[~column.blank], return_counts=True)[1]
    is_shared = sizes[sizes > 1].sum() >= _REPEATED * len(column)
    return len(sizes) >= _FEWEST_GROUPS and is_shared and sizes.max() <= len(column) / _FEWEST_VALUES


def _is_tied(column: Column, is_same_group: Bools) -> bool:
    """Whether it stays the same within the groups, and between them goes up and down, as no band or twin would."""
    steps = np.diff(np.nan_to_num(column.data.astype(np.float64)))
    between = steps[~is_same_group]
    goes_both_ways = min(np.mean(between > 0), np.mean(between < 0)) > _REPEATED / 2
    return bool(goes_both_ways and np.mean(steps[is_same_group] != 0) <= (1 - _NEARLY_ALL) * np.mean(between != 0))


def _is_series(times: Column, table: Table) -> bool:
    """A regular run of periods, with one row for each, or one for each of some places."""
    periods, codes, sizes = np.unique(times.values[~times.blank], return_inverse=True, return_counts=True)
    if len(periods) < _FEWEST_PERIODS or len(codes) < _NEARLY_ALL * len(times):
        return False
    gaps = np.diff(periods)
    if np.mean(np.abs(gaps / np.median(gaps) - 1) <= _EVEN_GAP) < _MOST:
        return False
    if np.mean(np.diff(sizes) == 0) >= _MOST:
        return True
    for column in filter(could_label, table):
        names, places = np.unique(column.data[~times.blank], return_inverse=True)
        is_half_full = 2 * len(codes) >= len(names) * len(periods)
        if is_half_full and len(np.unique(codes * len(names) + places)) == len(codes):
            return True
    return False


def _clusters(table: Table, target: Target, inputs: Collection[str], plan: FoldPlan) -> Ints | None:
    if plan.by is FoldsBy.RANDOM:
        answers = Column.of_numbers(target.name, target.values)
        return copy_numbers(Table.of(answers, *table.select(inputs)), ~answers.blank)
    if plan.by is FoldsBy.TIME:
        return None
    column = _column_of(table, plan)
    labels, groups = np.unique(column.data, return_inverse=True)
    return np.where(column.blank, len(labels) + np.arange(len(column)), groups)  # With no group, a row is its own.


def _order(table: Table, plan: FoldPlan, clusters: Ints | None) -> Ints:
    """Each row's turn. Rows that must stay together share one, and leaving a row out changes no other's."""
    if plan.by is not FoldsBy.TIME:
        units = np.arange(table.rows) if clusters is None else clusters
        return np.random.default_rng(plan.seed).permutation(int(units.max(initial=0)) + 1)[units]
    column = _column_of(table, plan)
    if column.kind is Kind.CATEGORY:
        raise UserError(f'"{column.name}" holds text, so it cannot put the rows in order of time. Choose a date.')
    # A row with no date cannot be shown to be late, so it goes with the earliest.
    earliest = np.min(column.values, where=~column.blank, initial=np.finfo(np.float64).max)
    return np.unique(np.where(column.blank, earliest, column.values), return_inverse=True)[1]


def _column_of(table: Table, plan: FoldPlan) -> Column:
    if plan.column is None:
        raise UserError(f"Choose the column that gives each row's {plan.by}.")
    return table[plan.column]


def _positions(order: Ints, strata: Ints) -> Floats:
    """How far each row's turn is through the rows of its stratum, between 0 and 1."""
    positions = np.empty(len(order))
    for stratum in np.flatnonzero(np.bincount(strata)):
        members = strata == stratum
        sizes = np.bincount(order[members])
        positions[members] = ((np.cumsum(sizes) - sizes / 2) / sizes.sum())[order[members]]
    return positions


def _sealed(table: Table, rows: Ints, plan: FoldPlan, order: Ints, strata: Ints) -> Bools:
    if plan.sealed_from is None:
        if not plan.sealed_share:
            return np.zeros(len(rows), dtype=bool)
        is_sealed = _positions(order[rows], strata[rows]) > 1 - plan.sealed_share
        if not is_sealed.any():
            raise UserError(f"{plan.seal_text(table)} of these rows is too few to seal. Give a larger share.")
        return is_sealed
    times = _column_of(table, plan).take(rows)
    is_sealed = times.values >= plan.sealed_from
    if not is_sealed.any() or len(np.unique(order[rows[~is_sealed]])) < 2:
        start, first, last = (
            PLAIN.lone_value(float(moment), times.kind)
            for moment in (plan.sealed_from, np.nanmin(times.values), np.nanmax(times.values))
        )
        lack = "too little before it to learn from" if is_sealed.any() else "no rows to test on"
        raise UserError(f'Sealing the rows from {start} leaves {lack}: "{times.name}" runs from {first} to {last}.')
    return is_sealed


def _dealt(rows: Ints, positions: Floats, is_by_time: bool) -> Iterator[Fold]:
    """By time, the latest stretch comes first. Each learns from at least half, or short formulas would be favoured."""
    parts = ((1 - positions) * 2 * FOLDS if is_by_time else positions * FOLDS).astype(np.intp)
    for part in range(FOLDS):
        yield Fold(rows[parts > part if is_by_time else parts != part], rows[parts == part])


def _distinct(column: Column) -> int:
    return len(np.unique(column.data[~column.blank]))


def _is_year(column: Column) -> bool:
    words = name_words(column.name)
    return len(words) <= 2 and not YEAR_WORDS.isdisjoint(words) and is_whole(column)


def could_label(column: Column) -> bool:
    if column.kind is Kind.NUMBER:
        return is_named_like_id(column.name, or_subject=True) and is_whole(column)
    return column.kind is Kind.CATEGORY
