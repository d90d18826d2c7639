import numpy as np
import pytest

from bann_desktop.model.metrics import Errors, Lean, measure
from bann_desktop.model.target import Target


def test_errors_skip_rows_with_no_truth():
    errors = measure(Target.of("y", np.array([1, 5, np.nan])), np.array([2.0, 2, 99]))
    assert errors == Errors(2, 2, 5, 1 - 5 / 4, -1, 2 / 3)
    assert measure(Target.of("y", np.array([np.nan])), np.ones(1)) is None


@pytest.mark.parametrize("value", [1, 0.1])
def test_a_truth_that_does_not_vary_has_no_r2(value):
    assert measure(Target.of("y", np.full(3, value)), np.zeros(3)).r2 is None


@pytest.mark.parametrize(
    ("bias", "rows", "lean"),
    [(-5, 400, Lean.LOW), (5, 400, Lean.HIGH), (5, 10, None), (0.5, 100_000, None), (5, 1, None)],
)
def test_a_lean_is_both_beyond_chance_and_large_enough_to_mind(bias, rows, lean):
    misses = bias + np.resize([10.0, -10], rows)
    assert measure(Target.of("y", np.full(rows, 50.0)), 50 + misses).lean is lean
