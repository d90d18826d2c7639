"""Held-out rows keep the promise of their plan."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bann_desktop.data.splits import SplitBy, SplitPlan, make_folds, make_split
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.support.errors import UserError

SIZES = st.lists(st.integers(2, 40), min_size=3, max_size=30)


def labelled(sizes):
    """Shuffled rows with a label each, and one blank target."""
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return labels, Table.of(Column.of_numbers("Label", labels)), Target.of("y", np.r_[np.nan, labels[1:]])


@given(SIZES, st.sampled_from(SplitBy))
def test_every_row_with_a_target_is_in_one_part(sizes, by):
    _, table, target = labelled(sizes)
    split = make_split(table, target, SplitPlan(by, "Label"))
    parts = (split.fit, split.validation, split.test)
    assert all(map(len, parts))
    assert sorted(np.concatenate(parts)) == list(range(1, table.rows))


@given(SIZES)
def test_no_fit_row_is_later_than_a_held_out_one(sizes):
    times, table, target = labelled(sizes)
    plan = SplitPlan(SplitBy.TIME, "Label")
    split = make_split(table, target, plan)
    pairs = [
        (split.fit, split.validation),
        (split.validation, split.test),
        *make_folds(table, target.known_rows(), plan),
    ]
    assert all(times[earlier].max() < times[later].min() for earlier, later in pairs)


@given(SIZES, st.integers(0, 9))
def test_no_group_is_on_both_sides(sizes, seed):
    groups, table, target = labelled(sizes)
    plan = SplitPlan(SplitBy.GROUP, "Label", seed)
    split, folds = make_split(table, target, plan), make_folds(table, target.known_rows(), plan)
    pairs = [(split.fit, split.validation), (split.fit, split.test), (split.validation, split.test), *folds]
    assert all(set(groups[one]).isdisjoint(groups[other]) for one, other in pairs)
    assert sorted(np.concatenate([fold.validation for fold in folds])) == list(range(1, table.rows))


@pytest.mark.parametrize("by", SplitBy)
def test_the_shares_are_70_15_15(by):
    _, table, target = labelled([5] * 200)
    split = make_split(table, target, SplitPlan(by, "Label"))
    assert [len(split.fit), len(split.validation), len(split.test)] == pytest.approx([700, 150, 150], abs=5)


def test_rows_with_no_date_are_fit_rows():
    table = Table.of(Column.of_dates("Day", [*range(18), np.nan, np.nan]))
    assert {18, 19} <= set(make_split(table, Target.of("y", np.arange(20.0)), SplitPlan(SplitBy.TIME, "Day")).fit)


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (SplitPlan(SplitBy.GROUP, "Side"), "fewer than 3"),
        (SplitPlan(SplitBy.TIME, "Side"), "holds text"),
        (SplitPlan(SplitBy.TIME), "Choose the column"),
        (SplitPlan(SplitBy.GROUP, "Team"), "no column"),
    ],
)
def test_impossible_plans_are_refused(plan, words):
    with pytest.raises(UserError, match=words):
        make_split(Table.of(Column.of_texts("Side", "ab" * 10)), Target.of("y", np.arange(20.0)), plan)


@pytest.mark.parametrize("seed", range(5))
def test_every_part_and_fold_gets_its_share_of_the_rare_answer(seed):
    target, table = Target.of("y", (np.arange(1000) % 50 == 0) * 1.0), Table((), 1000)
    split = make_split(table, target, SplitPlan(seed=seed))
    assert [target.values[rows].sum() for rows in (split.fit, split.validation, split.test)] == [14, 3, 3]
    folds = make_folds(table, target.known_rows(), SplitPlan(seed=seed), target)
    assert [(target.values[fold.validation].sum(), len(fold.validation)) for fold in folds] == [(4, 200)] * 5


def test_testing_starts_at_the_date_given():
    table, target = Table.of(Column.of_numbers("Year", np.arange(200) // 10 + 2000)), Target.of("y", np.arange(200.0))
    split = make_split(table, target, SplitPlan(SplitBy.TIME, "Year", test_from=2012))
    assert [(rows[0], rows[-1]) for rows in (split.fit, split.validation, split.test)] == [
        (0, 99),
        (100, 119),
        (120, 199),
    ]
    for year, lack in ((2020, "no rows to test on"), (2001, "too little before it"), (1990, "too little before it")):
        with pytest.raises(UserError, match=f"{lack}.* runs from 2000 to 2019"):
            make_split(table, target, SplitPlan(SplitBy.TIME, "Year", test_from=year))
