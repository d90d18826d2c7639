"""A forecast's figure and ranges, which are the same wherever they are shown."""

import csv

import numpy as np
import pandas as pd
import pytest

from bann_desktop.export.model_json import read_model, write_model
from bann_desktop.export.rows import STANDARD_MARKS
from bann_desktop.export.sql.query import sql_text
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.number_style import PLAIN
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.explanation import Basis, Explanation, GapIn, group_bridge
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_view import ScoredView
from bann_desktop.project.shaping.account import with_rows_left_out
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.project.workbooks import export_workbook, write_forecast
from bann_desktop.support.errors import UserError
from tests.export.engines import duckdb_engine, sqlite_engine
from tests.export.libreoffice import columns_of, recalculate, stored_results
from tests.project.forecast.series import forecast_of, one_place, sales, source_of, with_price_and_offer

FIGURES = "prediction", "prediction_low", "prediction_high"


def analysis_of(state):
    return Analysis((Entry(state, "Trained"),))


@pytest.fixture(scope="module", params=["percent", "amounts"])
def forecast(request):
    frame = with_price_and_offer(sales())
    if request.param == "amounts":
        frame["Sales"] -= 400
    forecast = forecast_of(frame)
    forecast = Forecast.of(forecast.with_periods(18))
    return Forecast.of(forecast.with_input("Price", forecast.rows_in(slice(2, 4), 1), "14", PLAIN))


@pytest.fixture
def future(forecast, tmp_path):
    write_forecast(analysis_of(forecast.state), tmp_path / "future.csv", STANDARD_MARKS, for_a_program=True)
    with (tmp_path / "future.csv").open(encoding="utf-8-sig") as file:
        frame = pd.DataFrame(csv.DictReader(file)).astype(dict.fromkeys((*FIGURES, "Price"), float))
    assert frame.City[0] == "'=R&D <b>"  # A spreadsheet must not run it.
    return frame.assign(City=frame.City.str.removeprefix("'"))


def test_a_file_for_a_person_has_six_digits(forecast, future, tmp_path):
    write_forecast(analysis_of(forecast.state), tmp_path / "read.csv", STANDARD_MARKS)
    assert pd.read_csv(tmp_path / "read.csv").prediction_low.tolist() == [
        float(f"{low:.6g}") for low in future.prediction_low
    ]


def test_a_scored_file_of_future_dates_has_the_same_numbers(forecast, future, tmp_path):
    assert list(future)[:5] == ["Date", "City", *FIGURES]
    assert future.Price.tolist().count(14) == 2
    write_model(forecast.state.scoring_model(), tmp_path / "model.json")
    rows = future.drop(columns=list(FIGURES))
    scored = score_source(read_model(tmp_path / "model.json"), source_of(rows))
    assert pytest.approx(future[list(FIGURES)].values, rel=1e-12) == np.array([scored.predictions, *scored.ranges]).T
    assert not any("Date" in message for message in scored.warnings.messages)
    too_far = score_source(scored.model, source_of(rows.assign(Date="2040-01-01")))
    assert any("too far ahead" in message for message in too_far.warnings.messages)


@pytest.mark.parametrize("engine", [sqlite_engine, duckdb_engine])
def test_a_query_has_the_same_numbers(forecast, future, engine):
    types = {"Date": "TEXT", "City": "TEXT", "Price": "DOUBLE", "Offer": "TEXT"}
    with engine() as run:
        query = sql_text(forecast.state.scoring_model(), dialect=engine.__name__.removesuffix("_engine"))
        found = pd.DataFrame(run(types, future[list(types)].values.tolist(), query))
    assert found[list(FIGURES)].values == pytest.approx(future[list(FIGURES)].values, rel=1e-9)


def test_a_workbook_works_out_the_same_numbers(forecast, future, tmp_path):
    write_forecast(analysis_of(forecast.state), path := tmp_path / "live.xlsx", STANDARD_MARKS)
    assert stored_results(path).active.title == "Forecast"
    book = recalculate(path)["live"]
    found = pd.DataFrame(columns_of(book))
    assert found[list(FIGURES)].values.astype(float) == pytest.approx(future[list(FIGURES)].values, rel=1e-9)
    (total,) = [row for row in book["Forecast"].values if row[0] == "Total"]
    by_place = future.groupby("City").prediction.sum()[list(forecast.places)]
    assert total[1:8] == pytest.approx([*forecast.estimate(), *by_place], rel=1e-8)


def test_only_the_dates_to_come_have_a_range(forecast, tmp_path):
    model, rows = forecast.state.scoring_model(), with_price_and_offer(sales(74)).assign(Sales=10**6)
    is_past = (rows.Date < "2024").tolist()
    scored = score_source(model, source_of(rows))
    assert np.isnan(scored.ranges).tolist() == [is_past, is_past]
    assert scored.outside.blank.tolist() == is_past
    assert "range" not in ScoredView.of(score_source(model, source_of(rows[is_past]))).outside_words()
    export_workbook(model, None, path := tmp_path / "live.xlsx", scored)
    found = pd.DataFrame(columns_of(recalculate(path)["live"]))
    assert pd.to_numeric(found.prediction_high).values == pytest.approx(scored.ranges[1], rel=1e-9, nan_ok=True)


def test_periods_that_are_left_out_after_training_are_forecast_with_ranges():
    state = forecast_of(one_place()).state
    month, _, lows, *_ = Forecast.of(
        state.with_setup(with_rows_left_out(state.setup, np.arange(66, 72), "odd"))
    ).by_period()
    assert (month.cell(0), lows.blank.any()) == ("2023-07", False)


def test_a_saved_project_gives_the_same_forecast(forecast, tmp_path):
    save_project(analysis_of(forecast.state), tmp_path / "saved.bann")
    state = open_project(tmp_path / "saved.bann").state
    assert (Forecast.of(state).estimate(), state.refitted()) == (forecast.estimate(), state)


def test_ranges_widen_and_those_of_totals_are_narrower_than_their_sum():
    forecast = forecast_of(sales(noise=0.05))
    value, low, high = (forecast.scored[name].values.reshape(12, 3) for name in FIGURES)
    assert (np.diff((high - low) / value, axis=0) > 0).all()
    assert forecast.estimate(slice(4, 5), 1)[:3] == pytest.approx((value[4, 1], low[4, 1], high[4, 1]))
    total = forecast.estimate()
    assert np.sqrt(np.sum((high - value) ** 2)) < total.high - total.value < 0.7 * np.sum(high - value)


def test_ranges_hold_their_share_of_a_drifting_series():
    random, inside, totals = np.random.default_rng(0), [], []
    for seed in range(30):
        frame = sales(108, seed=seed)
        frame["Sales"] *= np.exp(random.normal(0, 0.02, (3, 108)).cumsum(axis=1).ravel())
        forecast, later = forecast_of(frame.query("Date < '2026'")), frame.query("Date >= '2026'")
        actual = later.pivot(index="Date", columns="City", values="Sales")[list(forecast.places)].values
        low, high = (forecast.scored[name].values.reshape(12, 3) for name in FIGURES[1:])
        inside.append((low <= actual) & (actual <= high))
        totals.append(forecast.estimate().low <= actual.sum() <= forecast.estimate().high)
    first_months, last_months = np.mean(inside, axis=(0, 2)).reshape(2, 6).mean(axis=1)
    assert 0.83 < first_months < 0.97
    assert 0.83 < last_months < 0.97
    assert np.mean(totals) >= 0.8


def test_the_rival_is_the_same_month_a_year_before():
    frame = sales()
    forecast = forecast_of(frame)
    scorecard = Scorecard.of(forecast.state)
    expected = frame.groupby("City").Sales.diff(12).abs()[scorecard.own.rows].mean()
    assert scorecard.line.figure == pytest.approx(expected)
    assert [column.values[-1] for column in forecast.record()[1:]] == pytest.approx(
        [scorecard.own.errors.figure, expected]
    )
    assert "same as a year before" in str(scorecard.headline(PLAIN))
    assert forecast.estimate().before == pytest.approx(frame.query("Date >= '2023'").Sales.sum())


def test_it_says_so_when_last_years_figures_do_better():
    frame, random = one_place(120), np.random.default_rng(0)
    frame["Sales"] = (500 + random.normal(0, 60, (10, 12)).cumsum(axis=0).cumsum(axis=0) / 3).ravel().round() + 3000
    forecast = forecast_of(frame)
    assert "the figures of a year before did better" in forecast.record_words(None, PLAIN)
    assert Scorecard.of(forecast.state).headline(PLAIN).verdict == "The figures of a year before do better."
    assert "better" not in forecast_of(sales()).record_words(None, PLAIN)


@pytest.mark.parametrize("periods", [0, 1.5, 61])
def test_a_horizon_past_the_limit_is_refused(forecast, periods):
    with pytest.raises(UserError, match="from 1 to 60 whole months"):
        forecast.with_periods(periods)


def test_two_years_differ_in_total_by_place_and_never_by_the_same_months_and_cities():
    frame = sales()
    frame.loc[frame.City == "Waco", "Sales"] *= 1.3 ** (np.arange(72) / 12)
    explanation, years = Explanation(forecast_of(frame).state), Basis("Date", PeriodLength.YEAR)
    totals = frame.groupby([frame.Date.dt.year, "City"]).Sales.sum()

    def bridge(gap):
        figure = group_bridge(explanation, years, None, PLAIN, gap).figure
        return figure, {move.name: move.size for move in figure.moves}

    figure, moves = bridge(GapIn(totals=True, by="City"))
    assert moves == pytest.approx(dict(totals[2023] - totals[2022]), abs=1)
    for gap, count in ((GapIn(totals=True), 1), (GapIn(), 36)):
        figure, moves = bridge(gap)
        assert (figure.start.value, figure.end.value) == pytest.approx(totals.groupby("Date").sum()[-2:] / count, abs=1)
        assert {name for name, size in moves.items() if size} == {"Trend of Date", "The formula's misses"}


def test_more_rows_are_a_part_of_a_larger_total():
    frame = sales().query("City != 'Waco' or Date >= '2023'")
    explanation = Explanation(forecast_of(frame).state)
    figure = group_bridge(explanation, Basis("Date", PeriodLength.YEAR), None, PLAIN, GapIn(totals=True)).figure
    assert figure.moves[0].name == "Number of rows"
    assert figure.moves[0].size == pytest.approx(figure.start.value / 2, abs=1)
    assert sum(move.size for move in figure.moves) == pytest.approx(figure.end.value - figure.start.value)


def test_three_quiet_years_with_inputs_get_a_narrow_range():
    total = forecast_of(with_price_and_offer(sales(36))).estimate()
    assert total.high < 1.15 * total.value


def test_the_days_of_a_month_stand_beside_those_of_52_weeks_before():
    frame = pd.DataFrame({"Date": pd.date_range("2021-01-01", "2023-12-31")})
    month, *_, before = forecast_of(frame.assign(Sales=100 + frame.index % 7)).by_period(briefly=True)
    days = pd.date_range("2024-01-01", "2024-01-31") - pd.Timedelta(weeks=52)
    assert (month.cell(0), before.name) == ("2024-01", "52 weeks before")
    assert before.values[0] == sum(100 + frame.index[frame.Date.isin(days)] % 7)
