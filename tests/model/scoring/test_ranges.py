"""A range holds its share of new rows: cheap and dear, in each sizeable group, and of counts."""

import numpy as np
import pytest
from scipy import stats

from bann_desktop.model.scoring.ranges import Bands, Counts, ErrorRange, HeldOutMisses
from bann_desktop.model.table import Column, Table


def range_of(actual, predicted, *groupers, weights=None, rows_per_cluster=1, **more):
    misses = HeldOutMisses(actual, predicted, np.ones(len(actual)) if weights is None else weights, rows_per_cluster)
    return ErrorRange.of(misses, Table(groupers, len(actual)), actual, **more)


def inside(error_range, actual, predicted, grouper=None):
    low, high = error_range.around(predicted, grouper)
    return (low <= actual) & (actual <= high)


def growing_misses(rows, random):
    predicted = random.choice([10.0, 20, 40, 80], rows)
    return predicted * random.lognormal(0, 0.3, rows), predicted


@pytest.mark.parametrize(("held_out", "share"), [(9, 0.8), (19, 0.9), (39, 0.9), (2000, 0.9)])
def test_a_range_covers_the_share_it_states(held_out, share):
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        error_range = range_of(*growing_misses(held_out, random))
        covered.append(inside(error_range, *growing_misses(500, random)).mean())
    assert error_range.share == share
    assert np.mean(covered) == pytest.approx(share, abs=0.02)


def test_too_few_rows_promise_no_range():
    assert range_of(*growing_misses(8, np.random.default_rng(0))) is None


@pytest.mark.parametrize(
    "spread", [lambda level: 5, lambda level: level / 10, lambda level: 1 + 9 * (level > 70), lambda level: 300 / level]
)
def test_cheap_and_dear_rows_each_get_their_share(spread):
    random = np.random.default_rng(0)
    held_out, new = (random.uniform(30, 100, rows) for rows in (2000, 20_000))
    error_range = range_of(random.normal(held_out, spread(held_out)), held_out)
    holds = inside(error_range, random.normal(new, spread(new)), new)
    assert [holds[new < 50].mean(), holds[new > 80].mean()] == pytest.approx([0.9, 0.9], abs=0.05)


def test_a_short_table_gets_ranges_in_proportion_only_if_its_misses_are():
    random = np.random.default_rng(0)
    actual, predicted = growing_misses(300, random)
    assert range_of(actual, predicted).spread.power == 1
    assert range_of(predicted + random.normal(0, 2, 300), predicted).spread.power == 0


def test_days_that_are_always_0_do_not_widen_the_others():
    random = np.random.default_rng(0)
    predicted = np.where(np.arange(700) % 7 > 4, 0.1, random.uniform(60, 160, 700))
    low, high = range_of(random.poisson(predicted) * (predicted > 1.0) * 1.0, predicted).around(np.array([0.1, 61]))
    assert (low[0], high[0]) == (0, 1)
    assert low[1] > 40


@pytest.mark.parametrize("kind", ["category", "flag", "weekday"])
def test_a_noisy_group_gets_a_range_of_its_own(kind):
    random, days = np.random.default_rng(0), np.arange(2100)
    is_noisy, predicted = days % 7 == 2, np.zeros(2100)
    grouper = {
        "category": Column.of_texts("g", np.where(is_noisy, "Auction", "Shop").tolist()),
        "flag": Column.of_numbers("g", is_noisy),
        "weekday": Column.of_dates("g", 86_400 * days),
    }[kind]
    other = Column.of_texts("other", random.choice(list("abc"), 2100).tolist())
    held_out, new = random.normal(0, np.where(is_noisy, 12, 2), (2, 2100))
    error_range = range_of(held_out, predicted, other, grouper)
    holds = inside(error_range, new, predicted, grouper)
    assert [holds[is_noisy].mean(), holds[~is_noisy].mean()] == pytest.approx([0.9, 0.9], abs=0.05)
    assert inside(error_range, new, predicted).mean() == pytest.approx(0.9, abs=0.03)
    assert range_of(held_out, predicted, other).groups == ()


def test_a_few_customers_do_not_make_a_group():
    random = np.random.default_rng(0)
    actual, towns = random.normal(size=60).repeat(12), Column.of_texts("Town", [f"T{row // 72}" for row in range(720)])
    assert range_of(actual, np.zeros(720), towns).groups
    assert not range_of(actual, np.zeros(720), towns, rows_per_cluster=12).groups


@pytest.mark.parametrize("seed", range(5))
def test_the_range_of_a_count_with_many_zeros_grows_with_the_prediction(seed):
    random = np.random.default_rng(seed)
    means = random.lognormal(0.4, 0.4, 1000)
    error_range = range_of(random.poisson(means * random.lognormal(-0.6, 1.1, 1000)) * 1.0, means)
    assert (np.diff(error_range.around(np.sort(means))[1]) >= 0).all()


def test_counts_get_whole_ends_that_hold_however_small_or_large_the_count():
    random = np.random.default_rng(0)
    held_out, new = random.lognormal(-2, 1.5, (2, 20_000))
    error_range = range_of(random.poisson(held_out) * 1.0, held_out)
    low, high = error_range.around(new)
    holds = inside(error_range, random.poisson(new), new)
    assert np.array_equal([low, high], np.round([low, high]))
    assert min(holds[new < 0.2].mean(), holds[low > 0].mean()) >= 0.88


@pytest.mark.parametrize("overdispersion", [1e-6, 0.3, 1])
def test_the_ends_for_a_count_are_close_to_its_true_quantiles(overdispersion):
    means = np.geomspace(0.05, 50, 40)
    size = 1 / overdispersion
    true = [stats.nbinom.ppf(share, size, size / (size + means)) for share in (0.05, 0.95)]
    assert np.round(Counts(overdispersion).ends(means, 0.9)) == pytest.approx(np.array(true), abs=1, rel=0.02)


def test_a_cost_that_is_mostly_0_can_be_0():
    random = np.random.default_rng(0)
    predicted = random.uniform(-20, 300, 3000)
    actual = (random.random(3000) < 0.2) * random.exponential(5 * predicted.clip(1))
    assert not range_of(actual, predicted).around(predicted)[0].clip(0).any()


def test_later_rows_that_all_ran_high_do_not_give_a_range_on_one_side():
    predicted = np.full(100, 50.0)
    low, high = range_of(predicted + np.linspace(1.5, 9.5, 100), predicted, is_promised=False).around(np.array([50.0]))
    assert high[0] - 50 == pytest.approx(9.2, abs=0.2)
    assert 50 / low[0] == pytest.approx(high[0] / 50, abs=0.005)


def test_later_rows_that_ran_to_three_times_their_predictions_do_not_take_the_low_end_to_nothing():
    predicted = np.geomspace(10, 1000, 200)
    actual = predicted * np.random.default_rng(0).uniform(0.8, 3.1, 200)
    low, high = range_of(actual, predicted, is_promised=False).around(np.array([300.0]))
    assert (low[0], high[0]) == pytest.approx((100, 900), rel=0.05)


def test_the_ends_of_a_range_are_short_numbers_that_contain_the_exact_ones():
    error_range = ErrorRange(0.9, Bands((1.0,), (-0.12345, -31234.5), (0.3, 20000.1)))
    low, high = error_range.around(np.array([0.6, 92000]))
    assert (low.tolist(), high.tolist()) == ([0.476, 60700], [0.9, 112000])


def test_a_perfect_fit_has_a_range_of_no_width():
    predictions = np.tile([0.0, 0.3, 1234.5], 10)
    assert [end.tolist() for end in range_of(predictions, predictions).around(predictions)] == [[*predictions]] * 2


@pytest.mark.parametrize(("values", "lowest"), [([0, 5.5], 0), ([-1, 5.5], -1)])
def test_a_range_is_negative_only_if_the_target_can_be(values, lowest):
    assert range_of(np.tile(values, 15), np.full(30, 2.0 + values[0])).around(np.array([1.0]))[0][0] == lowest


def test_a_weight_moves_a_range_as_repeating_the_row_does():
    predicted, weights = np.full(150, 50.0), np.tile([1, 9], 75)
    actual = predicted + np.linspace(-10, 10, 150) * (weights == 9)
    weighted, repeated, unweighted = (
        one.around(predicted)[1][0]
        for one in (
            range_of(actual, predicted, weights=weights),
            range_of(*np.repeat([actual, predicted], weights, 1)),
            range_of(actual, predicted),
        )
    )
    assert weighted == pytest.approx(repeated, abs=0.3)
    assert weighted > 0.5 + unweighted


def test_a_range_holds_its_own_prediction():
    low, high = ErrorRange(0.9, Bands((), (1.0,), (2.0,)), never_negative=True).around(np.array([-3.0, 0, 5]))
    assert (low.tolist(), high.tolist()) == ([-3, 0, 5], [0, 2, 7])
