import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import MOST_RULES
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.fitting.straight_line import straight_line
from tests.training.tables import drawn, mixed, numbers

TABLE, FIT = mixed(4000).select(["a", "c", "shop"]), np.arange(3000)
SCORE = parse_formula('y = -1 + 0.02 * a + 0.5 * c - 0.7 if shop is "web" + 0.5 if shop is "east"').score(TABLE)


@pytest.mark.parametrize(
    ("scale", "peer"),
    [(ADD, LinearRegression()), (ODDS, LogisticRegression(C=np.inf)), (PERCENT, PoissonRegressor(alpha=0))],
    ids=str,
)
def test_is_close_to_an_independent_regression(scale, peer):
    exposures = np.random.default_rng(1).uniform(0.5, 3, TABLE.rows)
    if scale is PERCENT:
        target = drawn(SCORE + np.log(exposures), scale).per("years", exposures)
    else:
        target = drawn(SCORE, scale).weighted(exposures)
    c, shop = TABLE["c"].values, TABLE["shop"]
    levels = [shop.codes == code for code in np.argsort(-shop.take(FIT).level_counts())[1:]]
    design = np.column_stack([TABLE["a"].values / 50, np.nan_to_num(c, nan=np.nanmean(c[FIT])), *levels])
    peer.fit(design[FIT], target.values[FIT], target.weights[FIT])
    line = straight_line(TABLE, target, FIT)
    assert (line.scale, line.exposure) == (scale, target.exposure)
    assert np.abs(line.score(TABLE) - design @ peer.coef_.ravel() - peer.intercept_).mean() < 0.04
    assert parse_formula(str(line)) == line


def test_does_not_see_held_out_targets():
    target = drawn(SCORE, ADD)
    hidden = Target.of("y", np.where(np.arange(TABLE.rows) < len(FIT), target.values, np.nan))
    assert straight_line(TABLE, target, FIT) == straight_line(TABLE, hidden, FIT)


@pytest.mark.parametrize("values", [[7, 7, 7, 7], [np.nan] * 4, [1, 2, 1.7e308, 3]])
def test_a_useless_column_gives_the_average(values):
    table, target = Table.of(Column.of_numbers("x", values)), Target.of("y", np.array([1.0, 2, 6, 50]))
    assert str(straight_line(table, target, np.arange(3))) == "y = 3"


@pytest.mark.parametrize(("size", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
@pytest.mark.parametrize("scale", [ADD, ODDS], ids=str)
def test_does_not_mind_a_columns_units(size, shift, scale):
    x, rows = np.arange(500.0)[:, None], np.arange(500)
    target, odd = drawn(x[:, 0] / 100 - 2, scale), numbers(x * size + shift)
    expected = straight_line(numbers(x), target, rows).predict(numbers(x))
    assert straight_line(odd, target, rows).predict(odd) == pytest.approx(expected, abs=0.05)


def test_a_date_gives_a_trend_and_its_parts():
    table = mixed(2000).select(["day"])
    truth = parse_formula('y = 5 + 3 per year of day from 2023-01-01 up + 2 if weekday(day) is "Sunday"')
    line = straight_line(table, Target.of("y", truth.predict(table)), np.arange(2000))
    assert line.predict(table) == pytest.approx(truth.predict(table), abs=0.02)


def test_a_wide_table_keeps_its_strongest_columns():
    wide = np.random.default_rng(0).normal(size=(400, 600))
    line = straight_line(numbers(wide), drawn(3 * wide[:, 555], ADD), np.arange(400))
    assert len(line.rules) <= MOST_RULES
    assert max(line.rules, key=lambda rule: rule.amount).columns == ("x555",)


def test_it_reads_well_and_predicts_what_least_squares_does():
    random = np.random.default_rng(0)
    town, income, latitude = random.integers(20, size=2000), random.uniform(0, 1e5, 2000), random.uniform(48, 49, 2000)
    table = Table.of(
        Column.of_numbers("latitude", latitude),
        Column.of_texts("town", [f"T{one}" for one in town]),
        Column.of_numbers("income", income),
    )
    exact = 50 + town + 0.002 * income + 10 * (latitude - 48)
    line = straight_line(table, Target.of("y", exact + random.normal(0, 0.1, 2000)), np.arange(2000))
    by_income, by_town, by_latitude = line.rules
    assert str(by_income) == "+ 0.2 per 100 of income"
    assert (len(by_town.lookup.levels), by_latitude.slope.origin, line.bounds.least) == (19, 47, 0)
    assert line.predict(table) == pytest.approx(exact, abs=0.3)
