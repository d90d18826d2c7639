import numpy as np
import pandas as pd
import pytest

from bann_desktop.estimator import BANNRegressor
from bann_desktop.estimator.inputs import table_from_frame, two_dimensional
from bann_desktop.model.table import Kind
from bann_desktop.support.errors import UserError
from tests.data.tables import cells

MONTHS = pd.period_range("2015-01", periods=120, freq="M")


@pytest.mark.parametrize(
    "months",
    [MONTHS, MONTHS.astype(object), MONTHS.strftime("%Y-%m"), MONTHS.strftime("%Y-%m-01")],
    ids=["periods", "objects", "months as text", "days as text"],
)
def test_a_trend_over_periods_or_iso_dates_is_found(months):
    X, y = pd.DataFrame({"Month": months}), np.arange(120.0)
    model = BANNRegressor(style="plain", n_rules=2).fit(X, y)
    assert np.abs(model.predict(X) - y).mean() < 5


def test_iso_dates_keep_their_clock_time_and_their_blanks():
    texts = ["2024-03-25T08:30:00+02:00", "2024-07-01 09:00Z", "2024-07-02", "", None]
    (column,) = table_from_frame(pd.DataFrame({"When": texts}))
    assert cells(column) == ["2024-03-25 08:30", "2024-07-01 09:00", "2024-07-02", None, None]


@pytest.mark.parametrize("texts", [["2011-12", "2012-13"], ["2024", "2025"], ["2024-03-25", "soon"], ["", ""]])
def test_other_text_is_a_category(texts):
    assert table_from_frame(pd.DataFrame({"When": texts}))["When"].kind is Kind.CATEGORY


def test_a_frame_keeps_its_types_and_blanks():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "loose": pd.Series([None, 2.5], dtype=object),
            "code": ["007", None],
            "grade": pd.Categorical([1, 2]),
            "flag": [True, False],
            "when": pd.to_datetime(["2024-03-01 08:00", None]).tz_localize("UTC"),
        }
    )
    assert {column.name: cells(column) for column in table_from_frame(frame)} == {
        "count": [1, None],
        "loose": [None, 2.5],
        "code": ["007", None],
        "grade": ["1", "2"],
        "flag": ["True", "False"],
        "when": ["2024-03-01 08:00", None],
    }


def test_known_kinds_hold_for_new_rows():
    known = {"x0": Kind.CATEGORY, "x1": Kind.NUMBER}
    assert [cells(column) for column in table_from_frame([[1.0, "2.5"], [np.nan, None]], known)] == [
        ["1", None],
        [2.5, None],
    ]
    with pytest.raises(UserError, match='"x1" should hold numbers'):
        table_from_frame([[1, "many"]], known)


@pytest.mark.parametrize(
    ("array", "words"), [([1, 2], "2 dimensions"), ([[np.inf]], "infinity"), (np.array([[1j]]), "Complex")]
)
def test_arrays_that_are_refused(array, words):
    with pytest.raises(UserError, match=words):
        table_from_frame(two_dimensional(array))
