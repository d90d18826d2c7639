"""Ledgers, sheets with a column for each month, and a year and a month apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.exclusions import Filter
from bann_desktop.data.loaded import Summary
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.parsing import parse_condition
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.scoring.matching import match_table
from bann_desktop.project.scoring.scored import Scored, score_source
from bann_desktop.project.scoring.scored_files import write_scored
from bann_desktop.project.series import has_period_columns, offered_summary
from bann_desktop.project.shaping.carrying_over import with_new_data
from bann_desktop.project.shaping.reshaping import with_columns_turned, with_summary
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.support.errors import UserError
from tests.project.forecast.series import forecast_of, ledger, one_place, sales, setup_of, source_of, train, wide

MONTHLY = Summary("Date", PeriodLength.MONTH, "Region")


@pytest.mark.parametrize(("averages", "how"), [(False, "sum"), (True, "mean")])
@pytest.mark.parametrize(("per", "freq"), [("week", "W-SUN"), ("month", "M"), ("quarter", "Q")])
def test_a_summary_is_what_pandas_makes_without_the_unfinished_periods(averages, how, per, freq):
    frame = ledger()
    setup = with_summary(setup_of(frame), replace(MONTHLY, per=PeriodLength(per), averages=averages))
    expected = frame.groupby([frame.Date.dt.to_period(freq), "Region"]).Sales.agg(how).values
    assert setup.table["Sales"].values == pytest.approx(expected[2 * (per == "week") : -2])
    assert setup.table.names == ("Date", "Region", "Sales", "Rows")
    assert setup.inputs == ("Date", "Region")
    assert any("The rows end on 2024-03-15" in notice for notice in setup.loaded.notices)
    assert Forecast.of(train(setup)).total_name == ("Average" if averages else "Total")


def test_a_period_with_no_sale_is_zero_but_only_while_the_place_is_open():
    frame = ledger(1095).query("Region == 'North' or Date >= '2021-04' and Date < '2023' and Date.dt.month != 7")
    setup = with_summary(setup_of(frame), MONTHLY)
    south = setup.table["Sales"].values[setup.table["Region"].is_one_of(["South"])]
    assert (len(south), np.flatnonzero(south == 0).tolist()) == (21, [3, 15])
    assert not any("unfinished" in notice for notice in setup.loaded.notices)


def test_rows_that_were_left_out_stay_out_of_the_sums():
    frame = ledger(1095)
    setup = setup_of(frame)
    setup = with_summary(setup.leaving_out(Filter(parse_condition("Sales > 200", setup.table))), MONTHLY)
    assert setup.table["Sales"].values.sum() == pytest.approx(frame.query("Sales <= 200").Sales.sum())


def test_each_reshaping_is_offered_only_where_it_applies():
    tables = {"ledger": ledger(), "wide": wide(sales()), "series": sales(), "other": sales().drop(columns="Date")}
    setups = {name: setup_of(frame, None) for name, frame in tables.items()}
    assert [name for name, setup in setups.items() if offered_summary(setup)] == ["ledger"]
    assert [name for name, setup in setups.items() if has_period_columns(setup)] == ["wide"]


def test_too_few_periods_are_refused():
    with pytest.raises(UserError, match="too few years"):
        with_summary(setup_of(ledger(700)), replace(MONTHLY, per=PeriodLength.YEAR))


def test_columns_of_months_give_the_forecast_that_rows_do():
    setup = with_columns_turned(setup_of(wide(sales()), None))
    assert setup.table.names == ("Date", "City", "Value")
    assert Forecast.of(train(setup)).estimate() == forecast_of(sales()).estimate()


def test_a_row_for_each_year_and_a_column_for_each_month():
    frame = one_place()
    sheet = pd.DataFrame(frame.Sales.values.reshape(6, 12), columns=frame.Date[:12].dt.strftime("%b"))
    setup = with_columns_turned(setup_of(sheet.assign(Year=range(2018, 2024)), None))
    assert Forecast.of(train(setup)).estimate() == forecast_of(frame).estimate()


@pytest.mark.parametrize("written", ["%m", "%B"])
def test_a_year_and_a_month_in_two_columns_with_numbered_stores(written):
    def apart(frame):
        dates = frame.pop("Date").dt
        return frame.rename(columns={"City": "Store"}).assign(
            Year=dates.year, Month=dates.strftime(written).str.lstrip("0")
        )

    levels = {1: 2000, 2: 300, 3: 900}
    forecast = forecast_of(apart(sales(levels=levels)))
    assert (
        forecast.estimate()
        == forecast_of(sales(levels={f"No {one}": level for one, level in levels.items()})).estimate()
    )
    later = apart(sales(84, levels).query("Date >= '2024'").sort_values(["Date", "City"]))
    scored = score_source(forecast.state.scoring_model(), source_of(later))
    assert scored.ranges[1].tolist() == forecast.scored["prediction_high"].values.tolist()


@pytest.mark.parametrize(
    ("reshape", "before", "after", "rows"),
    [
        (lambda setup: with_summary(setup.with_target("Sales"), MONTHLY), ledger(1095), ledger(1126), 74),
        (with_columns_turned, wide(sales(40)), wide(sales(41)), 123),
    ],
)
def test_a_reshaping_survives_saving_and_a_reload(reshape, before, after, rows, tmp_path):
    state = train(reshape(setup_of(before, None)))
    save_project(
        Analysis((Entry(State(setup_of(before, None)), "Opened"), Entry(state, "Trained")), 1), tmp_path / "p.bann"
    )
    reloaded = with_new_data(open_project(tmp_path / "p.bann").state, source_of(after))
    assert (reloaded.setup.table.rows, reloaded.formula) == (rows, state.formula)
    model = reloaded.scoring_model()
    write_scored(Scored(model, match_table(model, reloaded.setup.loaded, {})), tmp_path / "scored.csv")
    assert len(pd.read_csv(tmp_path / "scored.csv").prediction.dropna()) == rows
