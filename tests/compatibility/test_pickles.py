"""Estimators that each release pickled. They are never regenerated: a new version adds files beside them."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bann_desktop.estimator.pickling import VERSION

HERE = Path(__file__).parent
SOLD = pd.to_datetime(["2024-06-15", "2023-02-01"])
HOMES = pd.DataFrame({"Area": [150.0, 40.0], "Age": [10, np.nan], "Town": ["Elm", "Oak"], "Sold": SOLD})


def loaded(name):
    return pickle.loads((HERE / name).read_bytes())


def test_a_pickle_of_every_version_is_kept():
    assert {path.name for path in HERE.glob("regressor-*")} == {f"regressor-v{n + 1}.pickle" for n in range(VERSION)}


def test_a_version_1_regressor():
    model = loaded("regressor-v1.pickle")
    assert model.predict(HOMES).tolist() == [125.0, -0.5]
    explained = [[23.925, 6.796333, 17.043, 31.200667], [-16.4585, -11.991167, -4.186, -13.899333]]
    assert model.shap_values(HOMES) == pytest.approx(np.array(explained), abs=1e-6)
    assert model.expected_value_ == pytest.approx(46.035)
    assert str(model.formula_).startswith("Price = -0.1\n  + 50.1 if Area - Age > 70\n")
    assert model.get_params()["n_rules"] == 6
    assert len(model.fit(pd.concat([HOMES] * 10), [1, 5] * 10).formula_.rules) == 1


def test_a_version_2_regressor():
    model = loaded("regressor-v2.pickle")
    assert model.predict(HOMES) == pytest.approx([90.18 * 1.00505**110 * 1.338 * 1.293 * 1.349, 90.18])
    explained = [[0.129366, 0.048018, 0.175873, 0.137177], [-0.424736, -0.251345, -0.115303, -0.119788]]
    assert model.shap_values(HOMES) == pytest.approx(np.array(explained), abs=1e-6)
    assert model.expected_value_ == pytest.approx(5.41298)
    assert str(model.formula_).startswith("Price = 90.18\n  * 1.00505 per Area from 40 to 195\n")
    assert (model.scale, model.monotonic_cst) == ("percent", {"Area": 1})


def test_a_version_2_classifier():
    model = loaded("classifier-v2.pickle")
    points = np.array([-132 + 12 * 11 + 63, -132])
    assert model.predict_proba(HOMES)[:, 1] == pytest.approx(1 / (1 + 2 ** (-points / 20)))
    assert model.predict(HOMES).tolist() == ["sold", "listed"]
    explained = [[1.115412, 0, 1.364634, 0], [-3.459359, 0, -0.81878, 0]]
    assert model.shap_values(HOMES) == pytest.approx(np.array(explained), abs=1e-6)


def test_a_version_3_regressor():
    model = loaded("regressor-v3.pickle")
    elm, oak = 40.2 * np.log2(150 / 20) + 12 - 0.798 * 10, 40.2 - 3 - 0.798 * 30 - 8.4
    assert model.predict(HOMES) == pytest.approx([121.2 + elm, 121.2 + oak])
    explained = [[23.296332, 16.278189, 11.467942, 0], [-53.36067, -8.081811, -3.532058, 0]]
    assert model.shap_values(HOMES) == pytest.approx(np.array(explained), abs=1e-6)
    assert model.expected_value_ == pytest.approx(191.03454)


def test_a_version_3_classifier():
    model = loaded("classifier-v3.pickle")
    odds = 2 ** ((np.array([64, -38, -13]) + np.array([[-78, 90, -47], [-9 * 5, 1.8 * 5, 6.8 * 5]])) / 20)
    assert model.predict_proba(HOMES) == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    assert model.predict(HOMES).tolist() == ["sold", "withdrawn"]
    explained = [[-1.563393, 1.803916, -0.942045], [1.531509, -0.306302, -1.15714], [0, 0, 0], [0, 0, 0]]
    assert model.shap_values(HOMES)[0] == pytest.approx(np.array(explained), abs=1e-6)


def test_release_1s_regressor_is_pickled_again_with_no_private_class():
    old = loaded("regressor-v1.pickle")
    saved = pickle.dumps(old)
    assert saved.count(b"bann_desktop") == 1
    np.testing.assert_array_equal(pickle.loads(saved).shap_values(HOMES), old.shap_values(HOMES))


@pytest.mark.parametrize(
    "name",
    ["model.formula.Rule", "model.conditions.Blank", "model.column_format.DateOrder", "explain.ranks.Rows"],
)
def test_release_1s_names_are_found_although_the_kept_pickle_may_not_use_them(name):
    module, _, kind = f"bann_desktop.{name}".rpartition(".")
    assert isinstance(pickle.Unpickler(io.BytesIO()).find_class(module, kind), type)
