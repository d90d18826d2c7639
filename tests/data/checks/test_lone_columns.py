import numpy as np
import pytest

from bann_desktop.data.checks import check_table
from bann_desktop.data.checks.lone_columns import holds_codes, likely_exposure, near_spellings
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from tests.data.tables import read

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


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("District", [1, 2, 3, 4], True),
        ("SalesRegion", [10, 20, 30, np.nan], True),
        ("District", [0, 1, 1, 0], False),
        ("Zone", [1.5, 2, 3], False),
        ("Store size", [1, 2, 3], False),
        ("Tills per store", [1, 2, 3], False),
        ("Rooms", [1, 2, 3], False),
    ],
)
def test_numbers_that_label(name, values, expected):
    assert holds_codes(Column.of_numbers(name, values)) is expected


SCATTERED = np.random.default_rng(2).choice(np.arange(3_000, 90_000), 60, replace=False)


@pytest.mark.parametrize(
    ("header", "numbers", "is_set_aside"),
    [
        ("Ballots returned no.,Town", SCATTERED, False),
        ("Total passenger number,Town", SCATTERED, False),
        ("Badge no.,Town", np.sort(SCATTERED), True),
        ("Badge no.,Town", SCATTERED + 400_000, True),
        ("Customer no.,Town", SCATTERED, True),
        (",Town", np.sort(SCATTERED), True),
        (",Town", SCATTERED, True),
        (",Town", SCATTERED % 7, False),
        ("", SCATTERED, False),
    ],
)
def test_counts_are_told_from_ids_and_saved_row_numbers(header, numbers, is_set_aside):
    table = read("\n".join([header, *(f"{number},{'ab'[number % 2]}" for number in numbers)])).table
    aside = [finding.column for finding in check_table(table, None) if finding.sets_aside]
    assert (table.names[0] in aside) is is_set_aside


def test_short_codes_that_differ_only_in_case_are_named():
    assert '"Aa" and "AA"' in near_spellings(Column.of_texts("Rating", ["Aa", "Aa", "AA", "B"])).message
    assert near_spellings(Column.of_texts("Answer", ["Maybe", "MAYBE", "Yes", "yes", "B", "B "])) is None


def test_a_column_named_exposure_is_proposed_however_little_it_varies():
    random = np.random.default_rng(0)
    years = random.uniform(0.5, 1, 500)
    claims = Target.of("Claims", random.poisson(0.3 * years) * 1.0)
    for name in ("Exposure", "Person-years", "member_months", "Days observed"):
        assert likely_exposure(Table.of(Column.of_numbers(name, years)), claims) == name
    assert likely_exposure(Table.of(Column.of_numbers("Population", 1000 * years)), claims) == "Population"
    assert likely_exposure(Table.of(Column.of_numbers("Share", years)), claims) is None
