"""What Train makes of a series."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import ADD, PERCENT
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.run import Run, forecasting
from bann_desktop.project.shaping.carrying_over import with_new_data
from bann_desktop.project.state import State
from bann_desktop.project.trials import best_rule, try_rule
from bann_desktop.project.verdicts.review import review
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT
from bann_desktop.training.forecast.regression import BY_MONTH, LEVEL, TREND, Regression, Seasons
from bann_desktop.training.options import Method, Options, Style
from tests.project.forecast.series import (
    forecast_of,
    months,
    one_place,
    sales,
    setup_of,
    source_of,
    train,
    with_price_and_offer,
)


def remarks(forecast):
    return " ".join(forecast.remarks(PLAIN))


def amount_of(formula, text):
    (rule,) = [rule for rule in formula.rules if text in str(rule)]
    return rule.amount


def test_the_formula_finds_the_level_the_growth_and_the_months():
    forecast = forecast_of(sales(noise=0.005))
    assert forecast.formula.scale is PERCENT
    assert re.fullmatch(  # The true level is 2,823.
        r"Sales for Austin is at 2,8[23]0 in a typical month, growing 6% a year; June is \+22% and January is −20%.",
        forecast.formula_words(forecast.places.index("Austin"), PLAIN),
    )
    truth = sales(84, noise=0).query("Date >= '2024'").sort_values(["Date", "City"], key=lambda one: one.astype(str))
    assert forecast.scored["prediction"].values == pytest.approx(truth.Sales.values, rel=0.012)
    assert not any(facts.warning for facts in review(forecast.state).rules)
    assert parse_formula(str(forecast.formula)) == forecast.formula


def test_with_rows_counted_alike_it_is_least_squares_for_each_place():
    frame = sales(40).drop([3, 50, 51, 119])
    state = train(setup_of(frame))
    layout = state.setup.layout(state.series)
    regression = Regression(layout, PERCENT, [30], 10, favours_recent=False, progress=SILENT)
    seasons = Seasons(trend=True, months=True, by_place=True)
    design = regression.design(seasons, 40)
    (own, _), (levels, _) = regression._fits(regression.scores, seasons, design)
    for place, known in enumerate(layout.known.T):
        known = known & np.append(False, known[:-1])  # A row is fitted together with the one before it.
        columns = design[:, [LEVEL, TREND, *range(BY_MONTH.start, BY_MONTH.stop)]]
        best = np.linalg.lstsq(columns[known], np.log(layout.values[known, place]))[0]
        assert design @ own[place] + levels[0, place] == pytest.approx(columns @ best, abs=0.002)


def test_a_fold_never_sees_the_stretch_that_it_forecasts():
    frame = one_place()
    changed = frame.assign(Sales=frame.Sales * np.where(frame.Date >= "2023", 1.02, 1))
    state = train(setup_of(frame))
    one, other, rows = state.validation, train(setup_of(changed)).validation, state.setup.table
    assert one.fold_formulas[0].predict(rows) == pytest.approx(other.fold_formulas[0].predict(rows), rel=0.006)
    assert other.formula.start / one.formula.start > 1.012


def test_the_level_follows_the_latest_rows_unless_that_is_switched_off():
    frame = one_place(96)
    frame.loc[frame.Date >= "2025-04", "Sales"] *= 1.3
    truth = 1.3 * one_place(108, noise=0).Sales[96:].sum()
    recent = forecast_of(frame)
    alike = Forecast.of(recent.state.favouring_recent(False))
    assert recent.estimate().value == pytest.approx(truth, rel=0.06)
    assert alike.estimate().value < 0.93 * truth
    assert ("Recent rows count more" in remarks(recent), "Recent rows" in remarks(alike)) == (True, False)
    assert not alike.state.is_edited


def test_places_get_their_own_months_only_where_they_differ():
    frame = sales()
    assert sum(rule.lookup is not None for rule in forecast_of(frame).formula.rules) <= 3
    frame.loc[(frame.City == "Austin") & (frame.Date.dt.month == 1), "Sales"] *= 2
    forecast = forecast_of(frame)
    assert "January is +" in forecast.formula_words(forecast.places.index("Austin"), PLAIN)
    assert "January is −" in forecast.formula_words(forecast.places.index("Waco"), PLAIN)


def test_a_straight_line_is_carried_on_in_amounts_and_stops_at_zero():
    forecast = forecast_of(pd.DataFrame({"Date": months(40), "Sales": 88 - 2 * np.arange(40)}))
    assert forecast.formula.scale is ADD
    assert forecast.scored["prediction"].values == pytest.approx([8, 6, 4, 2, *[0] * 8], abs=0.3)
    assert forecast.scored["prediction_low"].values.min() == 0


def test_days_get_weekdays_and_holidays_and_skip_the_days_that_are_shut():
    days, random = pd.bdate_range("2020-01-01", "2023-10-31"), np.random.default_rng(0)

    def truth(days):
        is_thanksgiving = (days.month == 11) & (days.day_of_week == 3) & (days.day >= 22) & (days.day <= 28)
        is_shut = is_thanksgiving | ((days.month == 12) & (days.day >= 24))
        return 100 * np.where(days.day_of_week == 4, 1.2, 1) * np.where(is_shut, 0.4, 1)

    frame = pd.DataFrame({"Day": days, "Sales": (truth(days) * random.lognormal(0, 0.03, len(days))).round(1)})
    forecast, later = forecast_of(frame), pd.bdate_range("2023-11-01", periods=91)
    assert np.array_equal(pd.to_datetime(forecast.rows["Day"].values, unit="s"), later)
    assert forecast.scored["prediction"].values == pytest.approx(truth(later), rel=0.07)
    assert sum("Day of Day" in rule.columns for rule in forecast.formula.rules) == 2
    assert forecast.state.refitted() is forecast.state


@pytest.mark.parametrize(
    ("freq", "following"),
    [
        ("ME", ["2022-01-31", "2022-02-28", "2022-03-31"]),
        ("QS", ["2030-01-01", "2030-04-01", "2030-07-01"]),
        ("W-SAT", ["2018-12-08", "2018-12-15", "2018-12-22"]),
        ("YE", ["2066-12-31", "2067-12-31", "2068-12-31"]),
    ],
)
def test_future_dates_are_written_as_the_table_writes_them(freq, following):
    forecast = forecast_of(one_place(48, freq=freq))
    assert [PLAIN.cell(forecast.rows["Date"], row) for row in range(3)] == following
    assert "weekday" not in str(forecast.formula)


def test_years_as_numbers_are_a_series():
    forecast = forecast_of(pd.DataFrame({"Year": range(2005, 2024), "Sales": 50 + 3 * np.arange(19)}))
    assert forecast.rows["Year"].values.tolist() == [2024, 2025, 2026]
    assert forecast.scored["prediction"].values == pytest.approx([107, 110, 113], abs=0.3)


def test_under_two_years_gives_no_yearly_pattern_and_says_so():
    short, enough = forecast_of(one_place(23)), forecast_of(one_place(24))
    assert ("month(" in str(short.formula), "no yearly pattern" in remarks(short)) == (False, True)
    assert ("month(" in str(enough.formula), "no yearly pattern" in remarks(enough)) == (True, False)


def test_what_is_irregular_is_handled_and_named():
    frame = sales(levels={"Old": 100, "New": 200, "Gone": 300, "Patchy": 400, "Shut": 50})
    frame.loc[(frame.City == "Shut") & (frame.Date >= "2022-05"), "Sales"] = 0
    frame.loc[frame.Date == "2023-12-01", "Sales"] *= 0.3
    absent = (
        "City == 'New' and Date < '2023-03' or City == 'Gone' and Date > '2021-06-01' or '2019-03' <= Date < '2019-04'"
    )
    frame = frame.query(f"not ({absent} or City == 'Patchy' and '2022-08' <= Date < '2022-09')")
    forecast = forecast_of(frame)
    assert (forecast.places, forecast.series.name_of(1)) == (("New", "Old", "Patchy"), "2023-12")
    truth = sales(83, {"New": 200, "Old": 100, "Patchy": 400}, noise=0).query("Date >= '2023-12'")
    assert forecast.scored["prediction"].values == pytest.approx(truth.sort_values(["Date", "City"]).Sales, rel=0.05)
    for words in ("looks unfinished", "no row for 2019-03", 'missing for "Patchy"', '"New" (2023-03)'):
        assert words in remarks(forecast)
    assert 'not forecast: "Gone" (2021-06) and "Shut" (2022-04)' in remarks(forecast)

    brought_back = Forecast.of(train(forecast.state.setup.with_exclusions(())))
    assert brought_back.series.name_of(1) == "2024-01"
    assert "2023-12 is so low" in remarks(brought_back)


def test_a_month_that_is_always_low_is_not_taken_for_unfinished():
    frame = one_place()
    frame.loc[frame.Date.dt.month == 12, "Sales"] *= 0.3
    assert "unfinished" not in remarks(forecast_of(frame))


def test_inputs_are_learnt_but_not_noise_nor_a_twin_of_the_target():
    frame, random = with_price_and_offer(one_place()), np.random.default_rng(2)
    frame = frame.assign(Units=(frame.Sales / frame.Price).round(), Luck=random.normal(size=72).round(2))
    forecast = forecast_of(frame)
    assert set(forecast.inputs) == {"Price", "Offer"}
    assert amount_of(forecast.formula, "per Price") == pytest.approx(0.92, abs=0.01)
    assert amount_of(forecast.formula, "Offer") == pytest.approx(1.3, abs=0.03)
    assert '"Price" is its usual value of late' in remarks(forecast)
    assert '"Units" is not used' in remarks(forecast)
    limited = train(setup_of(frame).with_direction(["Price"], Direction.UP))
    assert (limited.series is not None, "Price" in limited.formula.columns) == (True, False)


def test_the_tables_own_later_rows_give_future_inputs():
    frame = with_price_and_offer(one_place(74))
    frame.loc[72:, ["Sales", "Price"]] = [[np.nan, 20], [np.nan, 21]]
    assert forecast_of(frame).rows["Price"].values[:3].tolist() == [20, 21, 10]


@pytest.mark.parametrize("frame", [sales(), with_price_and_offer(sales()), one_place(14)], ids=range(3))
def test_refit_straight_after_train_changes_nothing(frame):
    trained = train(setup_of(frame))
    for state in map(trained.at_step, range(len(trained.curve.steps))):
        assert state.refitted() is state


def test_refit_takes_in_new_rows_and_keeps_what_is_locked():
    forecast = forecast_of(one_place())
    state = forecast.state.with_formula(forecast.with_growth(None, 1.03))
    assert Forecast.of(state).estimate().value / forecast.estimate().value == pytest.approx(0.985, abs=0.004)
    later = one_place(78)
    later.loc[72:, "Sales"] *= 1.2
    state = with_new_data(state, source_of(later))
    assert "has not learnt from them" in state.caveat
    refitted = Forecast.of(state.refitted())
    assert (refitted.growth(None), refitted.state.caveat, refitted.series.name_of(1)) == (1.03, "", "2024-07")
    assert refitted.estimate(slice(1)).value == pytest.approx(1.2 * one_place(79, noise=0).Sales[78], rel=0.06)


def test_a_new_rule_leaves_the_level_where_it_is():
    frame = one_place(120).assign(Luck=np.random.default_rng(0).normal(size=120).round(2))
    frame.loc[:60, "Sales"] *= 3
    forecast = forecast_of(frame)
    rule = best_rule(forecast.state, parse_formula("Sales = 1 * 2 if Luck > 2").rules[0].shape)
    tried = Forecast.of(try_rule(forecast.state, rule).trial.state)
    assert tried.estimate().value == pytest.approx(forecast.estimate().value, rel=0.02)


def test_carrying_on_is_a_refit():
    state = train(setup_of(one_place()))
    edited = state.with_formula(replace(state.formula, start=9.0))
    run = Run.carrying_on(edited, Options(style=Style.PLAIN), keep_largest=False)
    assert run.outcome(list(run.steps())).formula == state.formula


@pytest.mark.parametrize("method", Method)
def test_a_network_trains_on_a_series_as_on_any_table(method):
    setup = setup_of(one_place())
    options = {"style": Style.NETWORK, "method": method, "max_rules": 3}
    fresh, after_a_forecast = train(setup, **options), train(train(setup).setup, **options)
    assert (fresh.series, after_a_forecast.series, fresh.setup) == (None, None, setup)
    assert fresh.formula == after_a_forecast.formula


def test_a_test_at_random_gives_an_ordinary_formula_until_a_forecast_is_asked_for():
    state = train(setup_of(sales()).with_plan(FoldPlan(FoldsBy.RANDOM)))
    assert state.series is None
    assert forecasting(state, Options()).series.place == "City"


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (one_place().assign(Date=np.arange(72) % 7), "no column of dates"),
        (one_place(7), "at least 8"),
        (pd.concat([one_place()] * 3), "sum them by period"),
        (one_place().assign(Sales=["yes", "no"] * 36), "holds answers"),
    ],
)
def test_a_table_that_is_no_series_is_told_why(frame, message):
    with pytest.raises(UserError, match=message):
        forecasting(State(setup_of(frame)), Options())


def test_places_of_unlike_sizes_are_not_taken_for_bands_of_the_target():
    frame = sales(levels={"Small": 100, "Middling": 200, "Large": 400}, count=36)
    frame["Sales"] = np.random.default_rng(0).uniform(0, 100, 108).round(1) + np.repeat([0, 100, 200], 36)
    assert "City" in setup_of(frame).inputs
    assert "City" not in setup_of(frame.assign(Date=months(108))).inputs


def test_months_that_are_still_at_zero_are_forecast():
    frame = sales()
    filled_in = frame.assign(Sales=frame.Sales.where(frame.Date < "2023-08", 0))
    assert forecast_of(filled_in).estimate() == forecast_of(frame.query("Date < '2023-08'")).estimate()


@pytest.mark.parametrize(("most", "rules"), [(0, 1), (5, 3)])
def test_a_lowered_limit_on_rules_leaves_whole_parts_out(most, rules):
    assert len(forecast_of(sales(), max_rules=most).formula.rules) == rules


@pytest.mark.parametrize(("other_weekend", "tables"), [(1.3, 0), (0.6, 7)])
def test_places_get_their_own_weekdays_only_where_they_differ(other_weekend, tables):
    days, random = pd.date_range("2023-01-01", periods=400), np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame({"Day": days, "Shop": shop, "Sales": np.where(days.day_of_week > 4, weekend, 1) * size})
        for shop, size, weekend in (("A", 100, 1.3), ("B", 250, 1.3), ("C", 150, other_weekend))
    )
    state = forecast_of(frame.assign(Sales=(frame.Sales * random.lognormal(0, 0.1, len(frame))).round())).state
    assert sum(bool(rule.lookup and rule.condition.parts) for rule in state.formula.rules) == tables
    assert state.refitted() is state


@pytest.mark.parametrize("open_days", [5, 6])
def test_days_that_are_always_zero_stay_so_and_do_not_widen_the_others(open_days):
    days = pd.date_range("2021-01-01", periods=1001)
    orders = np.where(days.day_of_week < open_days, np.random.default_rng(0).poisson(60 + 0.1 * np.arange(1001)), 0)
    forecast = forecast_of(pd.DataFrame({"Day": days, "Sales": orders}))
    is_open = pd.to_datetime(forecast.rows["Day"].values, unit="s").day_of_week < open_days
    value, low, _ = (column.values for column in forecast.scored.columns[1:])
    assert (value[~is_open].max() < 0.05, low[~is_open].max()) == (True, 0)
    assert value[is_open].mean() == pytest.approx(165, rel=0.05)
    assert (low[is_open] > 0.75 * value[is_open]).all()
    assert forecast.state.refitted() is forecast.state
