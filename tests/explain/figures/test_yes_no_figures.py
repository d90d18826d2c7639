import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.chances import Calibration, accuracy_figures, calibration, gains, lift
from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.explain.figures.over_time import Summing
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target

FORMULA = parse_formula('(Left is "Yes") = 0 + 1 * chance')


def misses_of(chances, actual, weights=None, *columns):
    target = Target("Left", np.asarray(actual, dtype=float), "Yes", True, weights)
    table = Table.of(Column.of_numbers("chance", chances), *columns)
    return Misses.of(FORMULA, table, target, np.arange(table.rows), "test row")


def sample(rows, seed=0, places=2):
    random = np.random.default_rng(seed)
    chances = random.beta(1, 3, rows).round(places)
    return chances, random.random(rows) < chances, random.integers(1, 4, rows)


def test_auc_gini_and_ks_agree_with_scikit_learn():
    chances, actual, weights = sample(3000, places=6)
    errors = misses_of(chances, actual, weights).errors
    auc = roc_auc_score(actual, chances, sample_weight=weights)
    wrongly_taken, caught, _ = roc_curve(actual, chances, sample_weight=weights)
    ks = np.max(caught - wrongly_taken)
    assert (errors.auc, errors.gini, errors.ks) == pytest.approx((auc, 2 * auc - 1, ks))


def test_gains_and_lift_count_the_top_tenth():
    actual = np.isin(np.arange(100), [0, 1, 2, 3, 20, 30, 60, 70, 80, 90])
    misses = misses_of(np.linspace(0.9, 0.1, 100), actual)
    assert gains(misses, PLAIN).sentence == 'The top tenth holds 40% of the "Yes" rows, and the top half 60%.'
    assert lift(misses, PLAIN).actual == pytest.approx(np.array([4, 0, 1, 1, 0, 0, 1, 1, 1, 1]) / 10)
    assert lift(misses, PLAIN).predicted == pytest.approx(misses.predicted.reshape(10, 10).mean(axis=1))
    assert lift(misses, PLAIN).sentence.endswith("is 40%: 4.0 times their average of 10%. In the lowest, it is 10%.")


def test_a_weight_of_two_is_the_row_twice():
    chances, actual, weights = sample(2000)
    weighted, repeated = misses_of(chances, actual, weights), misses_of(*np.repeat([chances, actual], weights, axis=1))
    assert gains(weighted, PLAIN).caught == pytest.approx(gains(repeated, PLAIN).caught)
    assert lift(weighted, PLAIN).actual == pytest.approx(lift(repeated, PLAIN).actual)


def test_rows_of_one_answer_cannot_be_ranked():
    assert [*map(type, accuracy_figures(misses_of([0.1, 0.2], [0, 0]), PLAIN))] == [Calibration]


def test_each_band_gives_its_own_rows_share_and_ties_stay_together():
    chances, weights = np.repeat([0.1, 0.3, 0.7], [500, 100, 100]), np.resize([1.0, 3], 700)
    actual = np.random.default_rng(0).random(700) < chances
    figure = calibration(misses_of(chances, actual, weights), PLAIN)
    assert (figure.counts.tolist(), figure.predicted.tolist()) == ([500, 100, 100], pytest.approx([0.1, 0.3, 0.7]))
    assert figure.actual[1] == pytest.approx(np.average(actual[500:600], weights=weights[500:600]))
    assert np.all((figure.lows < figure.actual) & (figure.actual < figure.highs))


def test_true_chances_are_seldom_called_off_and_false_ones_are():
    said = [calibration(misses_of(*sample(1000, seed)[:2]), PLAIN).sentence for seed in range(40)]
    assert sum(not sentence.startswith("No band is clearly off") for sentence in said) <= 3
    chances, actual, _ = sample(2000)
    assert calibration(misses_of(chances / 2, actual), PLAIN).sentence.startswith("Some chances run low: of the rows")


def test_of_the_bands_that_are_clearly_off_the_furthest_off_is_named():
    chances = np.repeat([0.01, 0.5], [20_000, 200])
    actual = np.append(np.arange(20_000) % 50 == 0, np.arange(200) < 122)
    assert "given about 50%, 61% were" in calibration(misses_of(chances, actual), PLAIN).sentence


def test_a_group_is_judged_by_its_share_of_the_answer():
    towns = Column.of_texts("town", ["Ash"] * 200 + ["Elm"] * 200)
    actual = np.arange(400) % 10 < np.repeat([2, 6], 200)
    found = breakdown(misses_of(np.full(400, 0.2), actual, None, towns), [Basis("town")], Summing.AVERAGE, PLAIN)
    assert "Where town is Elm, actual is 3.00 of predicted." in found.figure.sentence
