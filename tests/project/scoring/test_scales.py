"""Scoring with slopes, percentages, points, an exposure, weights and a series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.model.scoring.decisions import Top
from bann_desktop.project.scoring.scored_view import cautions, summary
from tests.project.scoring.tables import CLAIMS, claiming, claims, leavers, leaving, priced, prices, score, state_of


def test_ranges_on_the_percent_scale_are_in_proportion_and_cover_what_they_claim():
    scored = score(priced(), prices(5000, 1))
    low, high = scored.ranges
    assert (high - low) / scored.predictions == pytest.approx(0.33, abs=0.06)
    assert scored.covered == pytest.approx(0.9, abs=0.03)
    assert not any(drift.warning for drift in scored.drift)


def test_a_value_out_of_range_is_told_where_its_slope_stops_or_that_it_carries_on():
    said = cautions(score(priced(), {"Area": [900, 50], "Age": [10, 300]}))
    assert said[0].endswith("in 1 row. The formula stops following it above 120.")
    assert said[1].endswith("in 1 row. Its slope carries on out there, past all that it was fitted on.")
    assert cautions(score(priced(), {"Area": [1, 50], "Age": [10, 10]}))[0].endswith("stops following it below 30.")
    assert cautions(score(priced(), {"Area": [1, 900], "Age": [10, 10]}))[0].endswith("it below 30 and above 120.")


def test_a_change_of_units_under_a_slope_is_noticed_although_the_same_rows_are_touched():
    frame = prices(200, 1)
    scored = score(priced(), frame.assign(Age=frame.Age * 12))
    assert [bool(drift.warning) for drift in scored.drift] == [False, True]
    assert 'in "Age". Unless you expect that, check that it is in the same units' in scored.drift[1].warning


def test_points_give_chances_and_are_judged_by_their_ranking():
    scored = score(leaving(), {"Calls": [6, 0], "Plan": ["Yearly", "Yearly"]})
    assert scored.predictions == pytest.approx([1 / 2, 1 / 9])
    assert scored.ranges is None
    said = summary(score(leaving(), leavers(500, 1)))
    assert "Each prediction is a chance" in said[1]
    assert said[-2].startswith("The top tenth holds 1")
    assert "over 500 rows of this file (AUC 0.7" in said[-2]
    assert said[-1].startswith("The predictions are spread much as in training")


def test_zeros_and_ones_are_yes_no_and_nobody_is_told_that_too_few_were_held_out():
    frame = leavers(2000, 0)
    frame["Left"] = (frame.Left == "Yes").astype(int)
    said = " ".join(summary(score(state_of(frame, "Left = 0.1 + 0.4 if Calls > 3"), frame)))
    assert "estimated rate" in said
    assert "too few" not in said


def test_with_the_exposure_a_prediction_is_a_total_and_without_it_a_rate():
    state = replace(claiming(), decision=Top(4))
    totals = score(state, {"Age": [20, 40, 40, 40], "Years": [10, 100, None, -1]})
    np.testing.assert_allclose(totals.added["prediction"].values, [4, 20, np.nan, np.nan])
    assert totals.added["rate"].values == pytest.approx([0.4, 0.2, 0.2, 0.2])
    assert (totals.ranks.tolist(), totals.selected.tolist()) == ([2, 1, 3, 4], [True, True, False, False])
    assert totals.warnings.column.cell(2) == "no exposure: Years"
    rates = score(state, {"Age": [20, 40], "Claims": [3, 4]})
    assert (rates.predictions.tolist(), rates.ranges, rates.errors) == (pytest.approx([0.4, 0.2]), None, None)
    assert "each prediction is a rate" in summary(rates)[1]


def test_ranges_with_an_exposure_cover_the_totals():
    scored = score(claiming(), claims(4000, 1))
    assert scored.covered == pytest.approx(0.9, abs=0.03)
    assert scored.errors.typical_miss == pytest.approx(scored.model.promised.typical_miss, rel=0.15)


def test_a_larger_exposure_has_a_relatively_narrower_range():
    low, high = score(state_of(claims(300, 0), CLAIMS), {"Age": [40, 40], "Years": [25, 400]}).ranges
    assert (high - low)[1] / (high - low)[0] == pytest.approx(4, rel=0.15)


def test_a_count_below_zero_is_warned_of_and_stays_inside_its_range():
    frame = pd.DataFrame({"x": np.arange(400) % 20}).assign(Units=lambda rows: rows.x // 10 * 7)
    scored = score(state_of(frame, "Units = -1.5 + 0.5 * x"), {"x": [0, 19], "Other": [1, 2]})
    assert [scored.warnings.column.cell(row) for row in (0, 1)] == ["impossible prediction: Units", None]
    assert np.all((scored.ranges[0] <= scored.predictions) & (scored.predictions <= scored.ranges[1]))


def test_a_series_is_promised_no_share_and_training_reaches_its_last_day():
    days = pd.date_range("2024-01-01", periods=100)
    state = state_of({"Day": days, "y": np.arange(100) + np.arange(100) % 3}, "y = 10 + 40 if Day > 2024-02-01")
    scored = score(state, {"Day": ["2024-09-01"], "Other": [1]})
    assert "%" not in " ".join(summary(scored))
    assert "promise no share" in summary(scored)[1]
    assert f"(2024-01-01 to {days[99].date()})" in cautions(scored)[0]


def test_a_calculated_column_is_checked_as_well_as_its_sources():
    frame = prices(300, 0).assign(Age=lambda rows: rows.Age + 1)
    scored = score(
        state_of(frame, "Price = 900 + 2 * Ratio\n where Ratio = Area / Age"), {"Area": [50, 9e4], "Age": [0, 1]}
    )
    assert [scored.warnings.column.cell(row) for row in (0, 1)] == ["unexpected blank: Ratio", "out of range: Ratio"]


def test_a_predicted_duration_is_also_written_as_on_a_clock():
    frame = {"Stops": np.arange(60) % 5, "Trip": [f"1:{10 * (row % 5):02}:{row % 7:02}" for row in range(60)]}
    added = score(state_of(frame, "Trip = 3600 + 600 * Stops"), {"Stops": [1, 7], "Other": [1, 2]}).added
    assert (added["prediction"].cell(0), added["prediction_as_time"].cell(0)) == (4200, "1:10:00")


def test_a_new_file_is_judged_by_its_weights_if_it_has_them():
    frame = prices(400, 0).assign(Count=lambda rows: 1 + rows.Area // 50)
    state = state_of(frame, "Price = 2000")
    state = state.with_setup(state.setup.with_weighting("Count", None))
    misses = (frame.Price - 2000).abs()
    assert score(state, frame).errors.typical_miss == pytest.approx(np.average(misses, weights=frame.Count))
    assert score(state, frame.drop(columns="Count")).errors.typical_miss == pytest.approx(misses.mean())
