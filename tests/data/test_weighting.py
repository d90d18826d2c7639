import numpy as np
import pytest

from bann_desktop.data.weighting import likely_exposure
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target

RANDOM = np.random.default_rng(0)
POLICIES = np.rint(np.exp(RANDOM.uniform(2, 8, 200)))
INPUTS = Table.of(Column.of_numbers("Age", RANDOM.uniform(1, 90, 200)), Column.of_numbers("Policies", POLICIES))


def test_a_count_in_proportion_to_a_column_suggests_it_as_the_exposure():
    claims = np.random.default_rng(1).poisson(0.1 * POLICIES).astype(float)
    assert likely_exposure(INPUTS, Target("Claims", claims, None, False)) == "Policies"


@pytest.mark.parametrize(
    "values",
    [POLICIES * 300, POLICIES * 0.013, np.rint(np.sqrt(POLICIES)), np.arange(200.0) % 7, np.zeros(200)],
    ids=["money", "fractions", "slower growth", "unrelated", "constant"],
)
def test_other_targets_suggest_no_exposure(values):
    assert likely_exposure(INPUTS, Target("Target", values, None, False)) is None


def test_a_column_named_exposure_is_proposed_however_little_it_varies():
    random = np.random.default_rng(0)
    years = random.uniform(0.5, 1, 500)
    claims = Target.of("Claims", random.poisson(0.3 * years) * 1.0)
    for name in ("Exposure", "Person-years", "member_months", "Days observed"):
        assert likely_exposure(Table.of(Column.of_numbers(name, years)), claims) == name
    assert likely_exposure(Table.of(Column.of_numbers("Population", 1000 * years)), claims) == "Population"
    assert likely_exposure(Table.of(Column.of_numbers("Share", years)), claims) is None
