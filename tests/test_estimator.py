import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from bann_desktop.estimator import BANNRegressor
from bann_desktop.model.text.parsing import parse_formula


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.integers(10, 90, 400).astype(float),
            "unused": 1.0,
            "region": random.choice(["north", "south", "east", None], 400),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, 400), unit="D"),
        }
    )
    X.loc[::9, "size"] = np.nan
    y = 5 + 4 * (X["size"] > 50) + 3 * (X.region == "north") + 2 * (X.day > "2024-07-01")
    return X, (y + random.normal(0, 0.1, 400)).rename("sales")


@parametrize_with_checks([BANNRegressor(n_rules=4), BANNRegressor(n_rules=4, method="paper")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scikit_learn_check_of_column_names():
    check_dataframe_column_names_consistency("BANNRegressor", BANNRegressor(n_rules=1))


def test_chooses_its_size_from_text_dates_and_blanks(shop):
    model = BANNRegressor().fit(*shop)
    assert len(model.formula_.rules) == 3
    assert model.score(*shop) > 0.99
    assert str(model.formula_).startswith("sales = 5")
    assert parse_formula(str(model.formula_)) == model.formula_


def test_shap_values_follow_the_columns_of_x_and_add_up(shop):
    X, y = shop
    model = BANNRegressor(n_rules=3).fit(X, y)
    values = model.shap_values(X[:50])
    assert np.abs(values).any(axis=0).tolist() == [True, False, True, True]
    np.testing.assert_allclose(model.expected_value_ + values.sum(axis=1), model.predict(X[:50]))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).shap_values(X[:50]), values)
    model.fit(X, -y)
    np.testing.assert_allclose(model.expected_value_ + model.shap_values(X).sum(axis=1), model.predict(X))


def test_one_row_with_blanks_and_an_unseen_level_is_read_as_in_training(shop):
    model = BANNRegressor(n_rules=3).fit(*shop)
    row = pd.DataFrame({"size": [None], "unused": [None], "region": ["west"], "day": [None]})
    assert model.predict(row) == pytest.approx([5], abs=0.1)


def test_a_yes_no_target(shop):
    X, y = shop
    model = BANNRegressor(n_rules=2).fit(X, np.where(y > 8.5, "yes", "no"))
    assert model.formula_.positive == "yes"
    assert np.mean((model.predict(X) > 0.5) == (y > 8.5)) > 0.9


def test_cross_validation(shop):
    assert cross_val_score(BANNRegressor(n_rules=3), *shop, cv=3).min() > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"method": "best"}, "search"), ({"n_rules": 2.5}, "whole"), ({"n_rules": -1}, "0 to"), ({"max_columns": 4}, "3")],
)
def test_bad_settings(shop, settings, message):
    with pytest.raises(ValueError, match=message):
        BANNRegressor(**settings).fit(*shop)


def test_without_scikit_learn():
    script = """
import sys
sys.modules["sklearn"] = None
from bann_desktop.estimator import BANNRegressor
X, y = [[x] for x in range(40)], [x > 20 for x in range(40)]
model = BANNRegressor().fit(X, y)
print(model.predict([[30]]), model.shap_values([[30]]).shape)
model.score(X, y)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert run.stdout.strip() == "[1.] (1, 1)"
    assert "needs scikit-learn" in run.stderr
