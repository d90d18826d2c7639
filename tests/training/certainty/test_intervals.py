from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.certainty.intervals import estimate
from bann_desktop.training.certainty.noise import t_quantile

REFERENCE = Path(__file__).parents[4] / "shared" / "tables" / "reference"
TRUTHS = {
    "add": "y = 5 + 2 if a > 0.7 + 3 per b from 0.2 to 0.9",
    "percent": "y = 4 * 1.3 if a > 0.7 * 2 per b from 0.2 to 0.9",
    "odds": "y = -25 points + 20 if a > 0.7 + 40 per b from 0.2 to 0.9",
}


def drawn(scale, seed, rows=300, shared_by=1):
    """Rows whose noise is far from even, and the formula that they follow."""
    random, truth = np.random.default_rng(seed), parse_formula(TRUTHS[scale])
    table = Table.of(*(Column.of_numbers(name, random.random(rows // shared_by).repeat(shared_by)) for name in "ab"))
    expected = truth.predict(table)
    noise = random.normal(size=rows) + random.normal(size=rows // shared_by).repeat(shared_by)
    values = {
        "add": expected + noise * (0.3 + 2 * table["a"].values),
        "percent": expected * random.gamma(3, 1 / 3, rows),
        "odds": 1.0 * (random.random(rows) < expected),
    }[scale]
    return truth, table, Target.of("y", values)


def ranges(estimates):
    return [estimates.range_of(contrast) for contrast in np.eye(len(estimates.effects))]


def coverage(draws, clusters=None):
    covered = []
    for truth, table, target in draws:
        found = ranges(estimate(truth, table, target, clusters))
        covered += [one.low <= rule.effect <= one.high for one, rule in zip(found, truth.rules, strict=True)]
    return np.mean(covered)


@pytest.mark.parametrize("degrees", [1, 2, 3, 5, 30, 1000])
def test_students_percentile(degrees):
    assert t_quantile(0.975, degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-3)


@pytest.mark.parametrize("scale", TRUTHS)
def test_ranges_cover_the_truth_about_95_times_in_100(scale):
    assert 0.92 <= coverage(drawn(scale, seed) for seed in range(400)) <= 0.98


def test_rows_of_one_group_are_not_separate_evidence():
    draws = [drawn("add", seed, rows=400, shared_by=10) for seed in range(300)]
    assert coverage(draws) < 0.8
    assert 0.9 <= coverage(draws, np.arange(400) // 10) <= 0.98


def test_the_covariance_is_that_of_leaving_each_row_out(monkeypatch):
    monkeypatch.setattr("bann_desktop.training.fitting.rows._BLOCK_ROWS", 64)
    truth, table, target = drawn("add", 0, rows=150)
    weights = np.random.default_rng(0).uniform(0.5, 3, 150)
    design = np.column_stack([np.ones(150), *(rule.activity(table) for rule in truth.rules)]) * weights[:, None] ** 0.5

    def fit(rows):
        return np.linalg.lstsq(design[rows], (target.values * weights**0.5)[rows])[0][1:]

    moves = np.array([fit(np.arange(150) != row) for row in range(150)]) - fit(slice(None))
    found = estimate(truth, table, target.weighted(weights))
    assert found.effects == pytest.approx(fit(slice(None)))
    assert found.covariance == pytest.approx(moves.T @ moves)


def test_a_rule_that_the_rows_cannot_measure_has_no_range():
    _, table, target = drawn("add", 0)
    text = "y = 0 + 0 if a <= 0.7 + 1 if a > 0.7 + 1 if b > 5 + 1 if b > 0.5; off"
    assert [found is None for found in ranges(estimate(parse_formula(text), table, target))] == [
        True,
        False,
        True,
        True,
    ]

    split = Target.of("y", np.where(table["a"].values > 0.9, 1.0, drawn("odds", 0)[2].values))
    formula = parse_formula("y = -20 points + 150 if a > 0.9 + 25 if b > 0.5")
    assert [found is None for found in ranges(estimate(formula, table, split))] == [True, False]


@pytest.mark.skipif(not REFERENCE.exists(), reason="needs the reference tables beside the checkout")
def test_the_pay_gap_has_the_reference_range():
    table = read_table(open_source(REFERENCE / "salaries.csv")).table
    formula = parse_formula(
        'salary = 0 + 1 if sex is "Female" + 1 if rank is "Prof" + 1 if rank is "AssocProf" + 1 if discipline is "B"'
        " + 1 * [yrs.since.phd] + 1 * [yrs.service]"
    )
    found = ranges(estimate(formula, table, Target.of("salary", table["salary"].values)))[0]
    assert (found.low + found.high) / 2 == pytest.approx(-4783, abs=1)
    # The reference takes 1.96 standard errors each way, where we take Student's t.
    assert (found.high - found.low) * 1.959964 / t_quantile(0.975, 390) == pytest.approx(31 + 9598, abs=1)


def test_counts_are_never_surer_than_chance_allows():
    table = Table.of(Column.of_numbers("a", [0, 1] * 50))
    target = Target.of("y", np.array([2.0, 4] * 50)).per("Years", np.ones(100))
    (found,) = ranges(estimate(parse_formula("y per Years = 2 * 2 if a > 0"), table, target))
    assert found.high - np.log(2) == pytest.approx(t_quantile(0.975, 98) * (1 / 100 + 1 / 200) ** 0.5)
