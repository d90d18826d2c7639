"""Each shortcut against the slow, obvious way to the same number."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge, lars_path

from bann_desktop.model.conditions import Term, Threshold, WeightedSum
from bann_desktop.model.scale import ADD
from bann_desktop.training.fitting.bitsets import SetTotals, overlaps, pack, stack, unpack
from bann_desktop.training.network.admission import Admission
from bann_desktop.training.network.cuts import SortedValues
from bann_desktop.training.network.directions import cut_column
from bann_desktop.training.network.lasso import lasso_support
from bann_desktop.training.network.least_squares import SampleFit
from bann_desktop.training.network.sample import NetworkSample
from bann_desktop.training.network.search.choice import BARRED, Lineup
from bann_desktop.training.network.search.histograms import MEMBERSHIP, Binned
from bann_desktop.training.network.search.neighbours import neighbours
from bann_desktop.training.network.search.pool import BitSetPool
from bann_desktop.training.network.search.prices import price
from bann_desktop.training.network.search.screen import ConditionScreen
from bann_desktop.training.network.standard_form import threshold
from bann_desktop.training.options import Options
from tests.training.tables import mixed, problem, smooth

TABLE = mixed(333)
SAMPLE = NetworkSample(problem(TABLE, smooth(TABLE)))
SAMPLE.aim(ADD, np.zeros(333), np.zeros(333))
ADMISSION = Admission(SAMPLE, Options(), SAMPLE.bits([]))
CANDIDATES = list(dict.fromkeys(ConditionScreen(ADMISSION).candidates(SAMPLE.response, 1.0, ())))
RIDGE, LOSS_PER_PRICE = 3.0, 0.4


def regress(conditions, table, goal, ridge):
    """The amounts, the residuals and the penalised loss."""
    held = np.column_stack([condition.holds(table) for condition in conditions]).astype(float)
    held, goal = held - held.mean(axis=0), goal - goal.mean()
    amounts = np.linalg.solve(held.T @ held + ridge * np.eye(len(conditions)), held.T @ goal)
    residuals = goal - held @ amounts
    return amounts, residuals, residuals @ residuals + ridge * amounts @ amounts


def cost(conditions):
    return regress(conditions, SAMPLE.table, SAMPLE.response, RIDGE)[2] + LOSS_PER_PRICE * sum(
        price(c, SAMPLE) for c in conditions
    )


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 70_000])
def test_bit_sets(rows):
    random = np.random.default_rng(rows)
    held, values = random.random((9, rows)) < 0.97, random.normal(size=rows)
    bits = stack([pack(one) for one in held], rows)
    np.testing.assert_array_equal(unpack(bits, rows), held)
    np.testing.assert_array_equal(overlaps(bits[:4], bits), held[:4].astype(int) @ held.T)
    np.testing.assert_allclose(SetTotals(values).over(bits), held @ values)


def test_the_samples_rows_agree_with_the_one_definition():
    assert len({type(condition) for condition in CANDIDATES}) >= 4
    for condition in CANDIDATES:
        for near in (condition, *neighbours(SAMPLE, condition, SAMPLE.response)):
            np.testing.assert_array_equal(SAMPLE.holds(near), near.holds(SAMPLE.table))


@pytest.mark.parametrize("rows", [None, np.arange(0, 333, 2)])
def test_histograms_give_every_tests_count_and_total(rows):
    seen = Binned(ADMISSION).histograms(SAMPLE.response, rows)
    inside = np.isin(np.arange(333), np.arange(333) if rows is None else rows)
    tests = [(index, test, seen.test(index, test)) for index, test in np.argwhere(np.isfinite(seen.prices)).tolist()]
    assert sum(condition is not None for *_, condition in tests) > 150
    for index, test, condition in tests:
        if condition is not None:
            held = condition.holds(SAMPLE.table) & inside
            assert seen.counts[index] @ MEMBERSHIP[test] == held.sum()
            assert seen.totals[index] @ MEMBERSHIP[test] == pytest.approx(SAMPLE.response[held].sum())


def test_gains_of_additions_and_swaps_survive_the_pools_changes():
    pool, chosen = BitSetPool(ADMISSION), [CANDIDATES[0], CANDIDATES[2], CANDIDATES[20]]
    pool.offer(CANDIDATES[:25])
    Lineup(pool, pool.offer(chosen[:2]), RIDGE, LOSS_PER_PRICE)
    pool.offer(CANDIDATES[25:])
    pool.keep(np.arange(len(pool)) % 3 != 1)
    choice = Lineup(pool, pool.offer(chosen), RIDGE, LOSS_PER_PRICE)
    assert choice.cost == pytest.approx(cost(chosen))
    additions, swaps = choice.addition_gains(), choice.swap_gains
    assert (additions > BARRED).sum() > 15
    assert (additions[list(choice.members)] == BARRED).all()
    for candidate in np.flatnonzero(additions > BARRED):
        condition = pool.conditions[candidate]
        assert additions[candidate] == pytest.approx(cost(chosen) - cost([*chosen, condition]))
        for place in range(3):
            swapped = [*chosen[:place], condition, *chosen[place + 1 :]]
            assert swaps[place, candidate] == pytest.approx(cost(chosen) - cost(swapped), abs=1e-8)


def test_weighted_gains_are_those_of_weighted_least_squares():
    wanted = np.random.default_rng(0).lognormal(size=333)
    sample = NetworkSample(problem(TABLE, smooth(TABLE).weighted(wanted)))
    sample.aim(ADD, np.zeros(333), np.zeros(333))
    weights, chosen = sample.weights.values, [CANDIDATES[0], CANDIDATES[2], CANDIDATES[20]]
    held = np.column_stack([condition.holds(sample.table) for condition in chosen])
    peer = Ridge(alpha=RIDGE).fit(held, sample.response, weights)
    residuals = sample.response - peer.predict(held)
    np.testing.assert_allclose(SampleFit.of(sample, tuple(chosen), RIDGE).residuals(), weights * residuals)
    pool = BitSetPool(Admission(sample, Options(), sample.bits([])))
    expected = weights @ residuals**2 + RIDGE * peer.coef_ @ peer.coef_
    assert Lineup(pool, pool.offer(chosen), RIDGE, 0).cost == pytest.approx(expected)


def test_residuals_with_and_without_a_rule():
    fit = SampleFit.of(SAMPLE, tuple(CANDIDATES[:4]), RIDGE)
    _, residuals, loss = regress(CANDIDATES[:4], SAMPLE.table, SAMPLE.response, RIDGE)
    assert fit.loss == pytest.approx(loss)
    np.testing.assert_allclose(fit.residuals(), residuals)
    np.testing.assert_allclose(fit.residuals(0), regress(CANDIDATES[1:4], SAMPLE.table, SAMPLE.response, RIDGE)[1])


@pytest.mark.parametrize("name", ["a", "c", "day"])
def test_the_best_threshold(name):
    def gain(condition):
        return SAMPLE.squares - regress([condition], SAMPLE.table, SAMPLE.response, 0)[2]

    source = SAMPLE.ordered[name]
    every = [threshold(source, above, value) for value in np.unique(source.ranked.values) for above in (True, False)]
    best = max(gain(test) for test in every if 10 <= test.holds(TABLE).sum() <= 323)
    cut = cut_column(SAMPLE, source, SAMPLE.response)
    assert cut.gain == pytest.approx(gain(cut.condition))
    assert cut.gain >= 0.995 * best


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        (Threshold("a", True, 20), Threshold("a", True, 73)),
        (
            WeightedSum((Term("a", 1), Term("b", 0.45)), True, 70),
            WeightedSum((Term("a", 1), Term("b", 0.5)), True, 76),
        ),
    ],
)
def test_a_line_search_reaches_the_rows_that_pull(rule, wanted):
    held = wanted.holds(SAMPLE.table)
    assert any((near.holds(SAMPLE.table) == held).all() for near in neighbours(SAMPLE, rule, held - 0.5))


@given(st.integers(0, 10_000), st.integers(1, 3))
def test_the_lassos_support(seed, most):
    random = np.random.default_rng(seed)
    X = random.normal(size=(50, 6)) @ (np.eye(6) + random.normal(size=(6, 6)))
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), random.normal(size=50)
    knots = lars_path(X, y, method="lasso")[2].T
    supports = [np.flatnonzero(np.abs(one + other) > 1e-12).tolist() for one, other in pairwise(knots)]
    expected = next(support for support, following in pairwise(supports) if len(following) > most)
    assert sorted(lasso_support(X.T @ y / 50, lambda index: X.T @ X[:, index] / 50, most, np.full(6, True))) == expected


@given(st.lists(st.floats(-(2.0**40), 2.0**40, width=32), min_size=2, max_size=30))
def test_a_cut_falls_between_its_ranks(values):
    ranked = SortedValues(np.array([*values, np.nan]))
    assert len(ranked.ends) == len(set(values)) - 1
    for rank in ranked.ends.tolist():
        assert sum(value <= ranked.cut(rank) for value in values) == rank
