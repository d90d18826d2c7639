"""What a column becomes as the one to predict."""

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.loaded import ReadSettings, pasted_source
from bann_desktop.data.reader import read_table
from bann_desktop.data.targets import answers_of, make_target, weights_from
from bann_desktop.estimator.inputs import table_from_frame
from bann_desktop.support.errors import UserError


def target_of(values, name="Outcome", positive=None):
    return make_target(table_from_frame(pd.DataFrame({"Outcome": values})), name, positive)


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("Yes", "No", "Yes"),
        ("no", "yes", "yes"),
        ("True", "False", "True"),
        ("Stayed", "Left", "Left"),
        ("Paid", "Not paid", "Paid"),
    ],
)
def test_the_yes_or_else_the_rarer_answer_is_one(common, rare, positive):
    assert target_of([common] * 7 + [rare] * 3).positive == positive


def test_two_answers_with_blanks():
    target = target_of(["Yes", "yes ", "No", None, "N/A"] * 3, "outcome", positive="no")
    assert (target.name, target.positive) == ("Outcome", "No")
    np.testing.assert_array_equal(target.values[:5], [0, 0, 1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [(1, 2, "2"), (2, 1, "1"), (0, 1, None), (-1, 1, "1"), (0, 2.5, "2.5"), (None, "X", "X"), (np.nan, 1, "1")],
)
def test_two_answers_however_coded(no, yes, positive):
    target = target_of([no] * 7 + [yes] * 3)
    assert (target.is_yes_no, target.positive, target.values.tolist()) == (True, positive, [0] * 7 + [1] * 3)


def test_two_numbers_can_stay_numbers_or_have_their_yes_named():
    table = table_from_frame(pd.DataFrame({"y": [1, 2, 2, np.nan] * 4}))
    assert not make_target(table, "y", keep_numbers=True).is_yes_no
    named = make_target(table, "y", "2.0", keep_numbers=True)
    assert named.positive == "2"
    np.testing.assert_array_equal(named.values[:4], [0, 1, 1, np.nan])


def test_one_answer_against_the_rest():
    table = table_from_frame(pd.DataFrame({"y": ["Mild", "Severe", "None", "N/A", None, "Gone", "Mild"] * 3}))
    assert make_target(table, "y").codes[:6].tolist() == [0, 3, 2, -1, -1, 1]
    assert answers_of(table["y"]) == {"Mild": 6, "Gone": 3, "None": 3, "Severe": 3}
    np.testing.assert_array_equal(make_target(table, "y", "severe").values[:6], [0, 1, 0, np.nan, np.nan, 0])


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        (range(20), {"name": "Outcomes"}, 'Did you mean "Outcome"'),
        ([3.0] * 20, {}, "same value in every row"),
        (["yes"] * 20, {}, "same value in every row"),
        ([np.nan] * 20, {}, "blank in every row"),
        ([1, 2, 3, *[np.nan] * 20], {}, "too few rows"),
        (list("abcdefghijklm") * 9, {}, "13 different values"),
        (list("ab") * 9, {"positive": "c"}, 'never "c"'),
        (pd.date_range("2024-01-01", periods=20), {}, "holds dates"),
    ],
)
def test_targets_that_are_refused(values, options, words):
    with pytest.raises(UserError, match=words):
        target_of(values, **options)


@pytest.mark.parametrize(
    ("turned", "name", "where"), [(False, "2022", "file's row 3"), (True, "Value", "table's row 6")]
)
def test_a_bad_weight_is_named_by_a_row_that_can_be_found(turned, name, where):
    source = pasted_source("Shop,2020,2021,2022,2023\nA,1,2,3,4\nB,5,6,-7,8")
    loaded = read_table(source, ReadSettings(turns_columns=turned))
    with pytest.raises(UserError, match=f"negative in the {where}"):
        weights_from(loaded.table[name], "weight", np.ones(loaded.table.rows, dtype=bool), loaded)
