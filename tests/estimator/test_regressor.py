import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from bann_desktop.estimator import BANNRegressor
from bann_desktop.model.parsing import parse_formula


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


def differs_by_design(estimator):
    reason = "The least number of rows for a rule counts rows, so fifteen weighted rows are not their repeats."
    return {"check_sample_weight_equivalence_on_dense_data": reason} if estimator.style == "network" else {}


@parametrize_with_checks(
    [BANNRegressor(n_rules=4), BANNRegressor(n_rules=4, method="paper"), BANNRegressor(n_rules=4, style="plain")],
    expected_failed_checks=differs_by_design,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scikit_learn_check_of_column_names():
    check_dataframe_column_names_consistency("BANNRegressor", BANNRegressor(n_rules=1))


@pytest.mark.parametrize("seed", range(3))
def test_chooses_its_size_from_text_dates_and_blanks(shop, seed):
    model = BANNRegressor(random_state=seed).fit(*shop)
    assert len(model.formula_.rules) == 3
    assert model.score(*shop) > 0.99
    truth = parse_formula('sales = 5 + 4 if size > 50 + 3 if region is "north" + 2 if day > 2024-07-01')
    assert [rule.shape for rule in model.formula_.rules] == [rule.shape for rule in truth.rules]
    assert (model.formula_.target, model.formula_.start) == ("sales", pytest.approx(5, abs=0.02))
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
    [
        ({"method": "best"}, "search"),
        ({"n_rules": 2.5}, "whole"),
        ({"n_rules": -1}, "0 to"),
        ({"max_columns": 4}, "1, 2 or 3"),
        ({"style": "fancy"}, "plain"),
        ({"scale": "log"}, "percent"),
        ({"scale": "odds"}, "yes/no"),
        ({"monotonic_cst": {"width": 1}}, "not a column"),
        ({"monotonic_cst": {"size": 2}}, "1, -1 or 0"),
        ({"monotonic_cst": [1, 0]}, "each of the 4"),
        ({"monotonic_cst": {"region": 1}}, "no order"),
    ],
)
def test_bad_settings(shop, settings, message):
    with pytest.raises(ValueError, match=message):
        BANNRegressor(**settings).fit(*shop)


def test_off_the_add_scale_shap_values_add_up_to_the_logarithm(shop):
    X, y = shop
    weights = np.arange(len(y)) % 3
    model = BANNRegressor(4, style="plain", scale="percent").fit(X, y, sample_weight=weights)
    values = model.shap_values(X)
    np.testing.assert_allclose(model.expected_value_ + values.sum(axis=1), np.log(model.predict(X)))
    np.testing.assert_allclose(np.average(values, axis=0, weights=weights), 0, atol=1e-9)


def test_rows_of_weight_zero_are_not_fitted(shop):
    X, y = shop
    is_kept = np.arange(len(y)) % 4 > 0
    model = BANNRegressor(3).fit(X, y.where(is_kept, 1000), sample_weight=is_kept)
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused_with_its_row(shop, weight):
    with pytest.raises(ValueError, match="first at 7"):
        BANNRegressor().fit(*shop, sample_weight=np.where(np.arange(400) == 7, weight, 1))


@pytest.mark.parametrize("style", ["plain", "network"])
def test_directions_hold_for_numbers_and_ordered_categories(style):
    random, grades = np.random.default_rng(0), ["poor", "fair", "good", "best"]
    x, codes = random.uniform(0, 10, 600), random.integers(0, 4, 600)
    X = pd.DataFrame({"x": x, "grade": pd.Categorical.from_codes(codes, grades, ordered=True)})
    y = np.sin(x) - x / 3 + np.array([0, 3, 1, 4])[codes]
    model = BANNRegressor(6, style=style, monotonic_cst={"x": -1, "grade": 1}).fit(X, y)
    grid = pd.MultiIndex.from_product([np.linspace(-5, 15, 81), grades], names=X.columns).to_frame(index=False)
    predictions = model.predict(grid).reshape(81, 4)
    assert np.diff(predictions, axis=0).max() <= 1e-9
    assert np.diff(predictions, axis=1).min() >= -1e-9
    assert model.score(X, y) > 0.6


def test_a_pickle_holds_the_formulas_text_and_no_private_class(shop):
    X, y = shop
    model = BANNRegressor(4, style="plain").fit(X, y, sample_weight=np.arange(400))
    values = model.shap_values(X)
    saved = pickle.dumps(model)
    assert str(model.formula_).encode() in saved
    assert saved.count(b"bann_desktop") == 1
    assert pickle.loads(saved).formula_ == model.formula_
    np.testing.assert_array_equal(pickle.loads(saved).shap_values(X), values)


class OtherFrame:
    """What the estimator uses of a polars frame."""

    def __init__(self, frame):
        self.columns, self._frame = list(frame), frame

    def __getitem__(self, name):
        return self._frame[name].to_numpy()


def test_another_librarys_frame_keeps_its_names_and_types(shop):
    X, y = shop
    model = BANNRegressor(3).fit(OtherFrame(X), y)
    assert model.formula_ == BANNRegressor(3).fit(X, y).formula_
    with pytest.raises(ValueError, match="same order"):
        model.predict(OtherFrame(X[X.columns[::-1]]))


def test_durations_are_numbers():
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(0, 400, 2), unit="min")})
    model = BANNRegressor(1).fit(X, (X.wait > "3h") * 5.0)
    assert model.predict(pd.DataFrame({"wait": pd.to_timedelta([1, 999], unit="min")})).tolist() == [0, 5]


def test_no_random_state_follows_numpys_global_seed():
    X = np.random.default_rng(0).normal(size=(20_000, 3))

    def formula(seed):
        np.random.seed(seed)
        return BANNRegressor(3, random_state=None).fit(X, np.sin(X).sum(axis=1)).formula_

    assert formula(1) == formula(1) != formula(2)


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
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert run.stdout.strip() == "[1.] (1, 1)"
    assert "needs scikit-learn" in run.stderr


def test_the_public_names(shop):
    model = BANNRegressor(1).fit(*shop)
    from_scikit_learn = {*dir(BaseEstimator), *dir(RegressorMixin), "set_fit_request", "set_score_request"}
    assert {name for name in dir(model) if not name.startswith("_")} - from_scikit_learn == {
        *("n_rules", "method", "max_columns", "random_state", "style", "scale", "monotonic_cst"),
        *("fit", "predict", "shap_values"),
        *("formula_", "expected_value_", "n_features_in_", "feature_names_in_"),
    }


@pytest.mark.parametrize("name", ["a]b", ' "two"\nlines ', "if", "1", "größe; off", "#"])
def test_a_pickle_keeps_awkward_names(name):
    X = pd.DataFrame({name: np.arange(60), "level": [name, "other"] * 30})
    model = BANNRegressor(2).fit(X, (2.0 * (X[name] > 20) + (X.level == name)).rename(name + "!"))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_pickle_from_a_newer_release_is_refused(shop):
    state = BANNRegressor(1).fit(*shop).__getstate__()
    state["_saved"]["version"] += 1
    with pytest.raises(ValueError, match="newer release"):
        BANNRegressor().__setstate__(state)


@pytest.mark.parametrize(("fitted_as", "given_as"), [(bool, float), (bool, int), (bool, str), (int, bool)])
def test_truth_values_and_numbers_stand_for_each_other(fitted_as, given_as):
    members = pd.DataFrame({"Member": np.arange(100) % 3 == 0})
    model = BANNRegressor(n_rules=1).fit(members.astype(fitted_as), 10.0 * members.Member)
    assert model.predict(members.astype(given_as)) == pytest.approx(10 * members.Member, abs=0.2)
