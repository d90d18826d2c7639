import numpy as np
import pytest

from bann_desktop.data.checks import check_table
from bann_desktop.data.checks.lone_columns import holds_codes, near_spellings
from bann_desktop.model.table import Column
from tests.data.tables import read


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
