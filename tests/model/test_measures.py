import numpy as np
import pytest

from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.split import random_folds, random_split
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.fitting.baselines import straight_line
from tests.model.strategies import homes


def test_errors_skip_rows_with_no_truth():
    assert measure(Target.of("y", np.array([1, 5, np.nan])), np.array([2.0, 2, 99])) == Errors(
        2, 2, 5, 1 - 5 / 4, -1, 2 / 3
    )
    assert measure(Target.of("y", np.array([np.nan])), np.ones(1)) is None


@pytest.mark.parametrize("value", [1, 0.1])
def test_a_truth_that_does_not_vary_has_no_r2(value):
    assert measure(Target.of("y", np.full(3, value)), np.zeros(3)).r2 is None


def test_the_straight_line_is_close_to_least_squares():
    table, prices = homes()
    table, fit = table.select(["Living area", "Age", "Heating"]), np.arange(300)
    design = np.column_stack([np.ones(400), *(table[name].values for name in table.names[:2])])
    design = np.column_stack([design, *(table["Heating"].codes == code for code in range(3))])
    expected = design @ np.linalg.lstsq(design[fit], prices[fit])[0]
    assert straight_line(table, prices, fit) == pytest.approx(expected, abs=0.1 * prices.std())


def test_the_straight_line_does_not_see_held_out_targets():
    table, prices = homes()
    fit, hidden = np.arange(300), np.concatenate([prices[:300], np.full(100, np.nan)])
    assert np.array_equal(straight_line(table, prices, fit), straight_line(table, hidden, fit))


@pytest.mark.parametrize("values", [[7, 7, 7, 7], [np.nan] * 4])
def test_a_useless_column_gives_the_average(values):
    table = Table.of(Column.of_numbers("x", values))
    assert straight_line(table, np.array([1.0, 2, 6, 50]), np.arange(3)).tolist() == [3] * 4


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_straight_line_does_not_mind_a_columns_scale(scale):
    x = np.arange(20.0)
    assert straight_line(Table.of(Column.of_numbers("x", x * scale)), x, np.arange(20)) == pytest.approx(x, abs=0.01)


def test_splits_and_folds_use_each_row_once():
    rows = np.arange(0, 200, 2)
    split, folds = random_split(rows, seed=1), random_folds(rows, seed=1)
    assert [len(split.fit), len(split.validation), len(split.test)] == [70, 15, 15]
    assert sorted([*split.fit, *split.validation, *split.test]) == rows.tolist()
    assert sorted(row for fold in folds for row in fold.validation) == rows.tolist()
    assert all(sorted([*fold.fit, *fold.validation]) == rows.tolist() for fold in folds)
