import numpy as np
import pytest

from bann_desktop.explain.row_warnings import rule_drift
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Column, Table


def warns(then, holds):
    model = ScoringModel(parse_formula("y = 0 + 1 if x > 0"), rows=1000, shares=(then,))
    return bool(rule_drift(model, Table.of(Column.of_numbers("x", holds)))[0].warning)


@pytest.mark.parametrize("rows", [1, 6, 30, 1000])
def test_chance_alone_is_hardly_ever_called_drift(rows):
    random = np.random.default_rng(0)
    shares = random.choice([0.005, 0.05, 0.3, 0.5], 1000)
    assert sum(warns(random.binomial(1000, share) / 1000, random.random(rows) < share) for share in shares) <= 1


@pytest.mark.parametrize(
    ("then", "now", "rows", "expected"),
    [
        (0.31, 1, 10, True),
        (0.31, 1, 3, False),
        (0.5, 0.55, 100_000, False),
        (0.05, 0.2, 500, True),
        (0.02, 0, 5000, True),
    ],
)
def test_drift_must_be_both_large_and_beyond_chance(then, now, rows, expected):
    assert warns(then, np.arange(rows) < now * rows) == expected
