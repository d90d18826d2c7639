import numpy as np
import pandas as pd
import pytest

from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.over_time import Summing
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.number_style import PLAIN
from tests.project.scoring.tables import claiming, priced, prices, score


@pytest.fixture(scope="module")
def frame():
    days = pd.Timestamp("2023-11-20") + pd.to_timedelta(np.arange(300) * 7 % 200, unit="D")
    return prices(300, 1).assign(Sold=days, Shop=np.resize(["B", "A", None], 300), Year=days.year)


def totals(scored, basis, summing=Summing.TOTAL):
    return breakdown(scored.misses, [basis], summing, PLAIN)


@pytest.mark.parametrize(
    ("span", "code", "first"),
    [
        (PeriodLength.DAY, "D", "2023-11-20"),
        (PeriodLength.WEEK, "W", "week of 2023-11-20"),
        (PeriodLength.MONTH, "M", "2023-11 (from 2023-11-20)"),
        (PeriodLength.QUARTER, "Q", "2023 Q4 (from 2023-11-20)"),
        (PeriodLength.YEAR, "Y", "2023 (from 2023-11-20)"),
    ],
)
def test_totals_by_period_agree_with_pandas(frame, span, code, first):
    scored = score(priced(), frame)
    table = totals(scored, Basis("Sold", span)).table
    expected = frame.assign(Predicted=scored.predictions).groupby(frame.Sold.dt.to_period(code))
    assert table["Predicted"].values == pytest.approx([*expected.Predicted.sum(), scored.predictions.sum()])
    assert table["Actual"].values[:-1] == pytest.approx(expected.Price.sum().to_numpy())
    assert table.columns[0].cell(0) == first


def test_every_group_is_listed_and_blanks_have_their_own(frame):
    scored = score(priced(), frame)
    assert totals(scored, Basis("Shop")).figure.names == ("A", "B", "(blank)")
    assert totals(scored, Basis("Year")).figure.names == ("2023", "2024")


def test_a_group_with_some_answers_missing_has_no_actual_total():
    scored = score(priced(), {"Area": [50, 50, 60], "Age": [1, 1, 2], "Price": [900, None, 800]})
    np.testing.assert_array_equal(totals(scored, Basis("Age")).table["Actual"].values, [np.nan, 800, np.nan])


def test_rates_are_never_added_up():
    table = totals(score(claiming(), {"Age": [20, 40], "Town": ["A", "A"]}), Basis("Town")).table
    assert table["Predicted"].values == pytest.approx([0.3, 0.3])


@pytest.mark.parametrize(
    ("first", "step", "count", "names"),
    [
        ("2024-01-01", "D", 100, ("2024 Q1", "2024 Q2 (to 2024-04-09)")),
        ("2024-01-01", "MS", 6, ("2024 Q1", "2024 Q2")),
        ("2024-01-31", "ME", 6, ("2024 Q1", "2024 Q2")),
        ("2024-02-01", "MS", 4, ("2024 Q1 (from 2024-02-01)", "2024 Q2 (to 2024-05-01)")),
    ],
)
def test_only_a_period_that_the_rows_do_not_fill_is_marked(first, step, count, names):
    scored = score(priced(), prices(count, 0).assign(Sold=pd.date_range(first, periods=count, freq=step)))
    assert totals(scored, Basis("Sold", PeriodLength.QUARTER)).figure.names == names


def test_with_an_exposure_a_group_gets_its_rate():
    scored = score(claiming(), {"Age": [20, 40, 40], "Years": [10, 30, None], "Town": ["A", "A", "B"]})
    table = totals(scored, Basis("Town"), Summing.AVERAGE).table
    assert table["Years"].values.tolist() == [40, 0, 40]
    np.testing.assert_allclose(table["Predicted"].values, [0.25, np.nan, 0.25])
    assert totals(scored, Basis("Town")).table["Predicted"].cell(1) is None
