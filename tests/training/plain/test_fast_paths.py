"""The search's shortcuts, against doing it the slow way."""

import numpy as np
import pytest

from bann_desktop.model.dates import to_seconds
from bann_desktop.training.options import Options, Style
from bann_desktop.training.plain.factors import rule_shape
from bann_desktop.training.plain.ruler import roundest
from bann_desktop.training.plain.scan import PlainCatalogue
from tests.training.tables import mixed, problem, smooth


@pytest.fixture(scope="module")
def catalogue():
    table = mixed()
    target = smooth(table).weighted(np.random.default_rng(0).uniform(0.2, 3, table.rows))
    asked = problem(table, target, options=Options(style=Style.PLAIN))
    return PlainCatalogue(asked)


def test_an_axis_bins_give_each_factors_own_values(catalogue):
    random = np.random.default_rng(0)
    for subject in catalogue.subjects:
        axis = catalogue.axis(subject)
        offered = axis.factors(random.normal(size=axis.size), np.ones(axis.size), [], alone=False)
        (moments,) = axis.moments(np.eye(catalogue.sample.rows, dtype=np.float32))
        values = offered.linear @ moments[: offered.linear.shape[1]]
        squares = offered.quadratic @ moments.sum(axis=1)
        np.testing.assert_allclose(squares, (values**2).sum(axis=1), rtol=1e-4)
        for index in range(0, len(values), 3):
            factor = offered.factor(index)
            # A range includes its end, where the bins of a column with fractions do not.
            compared = catalogue.sample.column(subject.column).data != (*factor.cuts, None, None)[1]
            # Doublings are taken to be straight within each bin.
            np.testing.assert_allclose(
                values[index, compared],
                catalogue.sample.activity(rule_shape([factor]))[0][compared],
                atol=0.1 if getattr(factor, "doubles", False) else 1e-5,
            )
            assert offered.penalties[index] == pytest.approx(axis.penalty(factor, alone=False), abs=1.5)


def test_a_gate_multiplies_each_row(catalogue):
    random, rows = np.random.default_rng(0), catalogue.sample.rows
    values, gates = random.random((rows, 4), dtype=np.float32), random.random((2, rows), dtype=np.float32)
    for axis in map(catalogue.axis, catalogue.subjects):
        for gate, found in zip(gates, axis.moments(values, gates), strict=True):
            np.testing.assert_allclose(found, axis.moments(values * gate[:, None])[0], rtol=1e-4)
            np.testing.assert_allclose(found[: axis.size, 0], axis.sums(values[:, 0] * gate), rtol=1e-4)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1946, 1958, 1950), (0.97, 1.3, 1), (-3, 8, 0), (21.2, 27, 25), (0.1226, 0.1232, 0.123), (7.3, 7.3, 7.3)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


def test_the_roundest_date():
    low, high, expected = (
        to_seconds(np.datetime64(day, "s").item()) for day in ("2023-02-20", "2023-03-09", "2023-03")
    )
    assert roundest(low, high, is_date=True) == expected
