"""A forecast, through the window."""

import html
import re
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QLineEdit

from bann_desktop.bundled import EXAMPLES
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.words import words_after_amount
from bann_desktop.project.forecast import Forecast
from bann_desktop.ui.charts.effect_charts import BridgeChart
from bann_desktop.ui.widgets.grid import Grid
from bann_desktop.ui.widgets.table_view import TableView
from tests.project.forecast.series import ledger, sales, wide, with_price_and_offer


@pytest.fixture
def opening(user, tmp_path):
    def open_table(frame):
        frame.to_csv(tmp_path / "table.csv", index=False)
        user.open(tmp_path / "table.csv")

    return open_table


@pytest.fixture
def forecasting(user, opening):
    opening(with_price_and_offer(sales()))
    user.train("Sales")
    user.page("Predict")
    return user


def shown(user, heading="Forecast", table="By period"):
    return next(one.column for one in user.find(TableView, table).columns if one.column.name == heading).values


def of_place(user, place):
    user.tab(user.workspace.predict_page.forecast.tabs.tabText(2))
    values = shown(user, place, "By period and place")
    user.tab("By period")
    return values


def words(user):
    return " ".join(label.text() for label in user.window.findChildren(QLabel) if label.isVisible())


def test_from_a_file_to_a_saved_forecast_in_five_actions(user, opening, tmp_path):
    opening(sales())
    user.choose("Column to predict", "Sales")
    user.click("Train")
    assert re.search(r"growing 6(\.\d)?% a year; June is \+2[1-3]%.* Recent rows count more", words(user))
    user.page("Predict")
    user.click("Save forecast…")
    user.pick_file(tmp_path / "next year.xlsx")

    saved, truth = (
        pd.read_excel(tmp_path / "next year.xlsx", "Predictions", engine="openpyxl"),
        sales(84, noise=0).query("Date >= '2024'"),
    )
    assert len(saved) == 36
    assert saved.prediction.sum() == pytest.approx(truth.Sales.sum(), rel=0.02)
    assert shown(user)[-1] == pytest.approx(saved.prediction.sum())
    assert of_place(user, "=R&D <b>")[:-1] == pytest.approx(saved.query("City == '=R&D <b>'").prediction.values)
    view = user.find(TableView, "By period")
    assert view.viewport().height() // view.rowHeight(0) >= 13
    assert "same as a year before" in user.workspace.headline.detail.text()


def test_every_column_of_the_example_shows_on_a_small_screen(user):
    user.click(EXAMPLES[3].title)
    user.click("Train")
    user.page("Predict")
    forecast, headings = user.workspace.predict_page.forecast, set()
    for _ in user.each_tab(forecast):
        view = user.find(TableView)
        assert view.horizontalScrollBar().maximum() == 0
        headings |= {one.column.name for one in view.columns}
    assert headings >= {"A year before", *Forecast.of(user.document.state).places}


def test_a_quarter_keeps_its_capital_in_the_history(user, opening):
    frame = with_price_and_offer(sales(180))
    opening(frame[pd.to_datetime(frame.Date).dt.month % 3 == 1])
    user.train("Sales")
    user.page("Predict")
    user.tab("Future inputs")
    user.find(Grid, "Future inputs").typed.emit(1, 1 + Forecast.of(user.document.state).inputs.index("Price"), "30")
    user.settle()
    assert re.fullmatch(r"Set Price for \d{4} Q1 to 30", user.document.analysis.done[-1].description)


def test_how_far_ahead_is_a_step_and_has_a_limit(forecasting):
    user = forecasting
    user.enter("Periods ahead", "30")
    assert len(shown(user)) == 31
    user.enter("Periods ahead", "61")
    assert ("from 1 to 60" in words(user), len(shown(user))) == (True, 31)
    user.enter("Periods ahead", "30")
    user.menu("Undo")
    assert (len(shown(user)), user.find(QLineEdit, "Periods ahead").text()) == (13, "12")


def test_growth_is_an_edit_of_one_place_or_of_all(forecasting):
    user = forecasting
    austin, waco = of_place(user, "Austin"), of_place(user, "Waco")
    user.choose("Place", "Waco")
    assert shown(user).tolist() == pytest.approx(waco.tolist())
    user.enter("Growth", "50%")
    user.choose("Place", "Every City")
    assert of_place(user, "Austin").tolist() == austin.tolist()
    assert of_place(user, "Waco")[11] / waco[11] == pytest.approx(1.5 / 1.06, rel=0.02)
    user.enter("Growth", "3")
    assert "growing 3% a year" in words(user)
    user.enter("Growth", "much")
    assert "is not a number" in words(user)


def test_a_future_input_that_waits_its_turn_keeps_the_change_before_it(forecasting):
    user, document, release = forecasting, forecasting.document, threading.Event()
    user.tab("Future inputs")
    document.change(lambda state, _: release.wait(30) and Forecast.of(state).with_periods(5), "Shortened it", "Slow")
    user.find(Grid, "Future inputs").typed.emit(0, 1 + Forecast.of(document.state).inputs.index("Price"), "30")
    QApplication.processEvents()
    release.set()
    user.settle()
    assert document.state.outlook.values
    assert Forecast.of(document.state).periods == 5


def test_a_future_input_is_typed_in_the_grid(forecasting):
    user = forecasting
    before = shown(user)

    def type_in(line, name, text):
        user.tab("Future inputs")
        grid = user.find(Grid, "Future inputs")
        grid.setCurrentCell(line, 0)
        grid.edit_in_current_row(1 + Forecast.of(user.document.state).inputs.index(name))
        editor = next(one for one in grid.findChildren(QLineEdit) if one.isVisible())
        editor.setText(text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        user.settle()
        user.tab("By period")
        return shown(user)[:3] / before[:3]

    assert type_in(2, "Offer", "YES") == pytest.approx([1, 1.3, 1], abs=0.02)
    assert type_in(2, "Offer", "maybe")[1] > 1.2
    assert '"maybe" is not a value of "Offer"' in words(user)
    assert type_in(2, "Offer", "") == pytest.approx([1, 1, 1])
    assert type_in(0, "Price", "30").max() < 0.25


def test_recent_rows_can_be_switched_off_and_back_by_undo(forecasting):
    user, trained = forecasting, forecasting.document.formula
    user.click("Recent rows count more")
    assert user.document.formula != trained
    assert "describes the present" not in words(user)
    user.menu("Undo")
    assert (user.document.formula, user.find(QCheckBox, "Recent rows count more").isChecked()) == (trained, True)


def test_scoring_other_rows_and_coming_back(forecasting):
    user = forecasting
    user.menu("Score the open table")
    assert user.find(TableView, "Scored rows").model().rowCount() == 216
    user.click("Forecast")
    assert (len(shown(user)), user.document.analysis.scoring) == (13, None)


def test_a_ledger_is_told_what_to_do_and_summed_in_one_step(user, opening):
    opening(ledger())
    user.train("Sales")
    user.page("Predict")
    user.click("Forecast")
    assert "sum them by period first" in words(user)
    user.page("Data")
    user.click("Sum by period…")
    user.choose("And for each", "Region")
    user.click("Gather the rows")
    assert user.document.setup.table.rows == 76
    user.menu("Undo")
    assert user.document.setup.table.rows == 6000
    user.menu("Redo")
    user.page("Predict")
    user.click("Forecast")
    assert len(of_place(user, "North")) == 13


def test_columns_of_months_are_turned_in_one_step(user, opening):
    opening(wide(sales()))
    user.click("Turn them into rows")
    assert "a column for each period" not in words(user)
    user.click("Train")
    assert user.document.state.series.place == "City"


def test_the_reports_amounts_give_each_places_forecast(forecasting):
    forecast = Forecast.of(forecasting.document.state)
    (_, *starts), *rules = forecast.amounts_by_place(PLAIN).rows
    formula, rows = forecast.formula, forecast.rows.take(np.arange(len(forecast.places)))
    by_words = {words_after_amount(replace(rule.shape, lookup=None)): rule for rule in formula.rules[1:]}
    score = formula.scale.score(np.array([*map(PLAIN.parse, starts)]))
    for said, *amounts in rules:
        effects = [formula.scale.effect(formula.scale.parse_amount(one, PLAIN)) for one in amounts]
        score += by_words[said].shape.times(rows) * effects
    assert formula.scale.prediction(score) == pytest.approx(formula.predict(rows), rel=1e-3)


def test_the_report_opens_on_the_forecast_and_every_view_works(forecasting, tmp_path):
    user = forecasting
    user.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    total = f"{shown(user)[-1]:,.0f}"
    assert page.index("Forecast of Sales</h1>") < page.index(total) < page.index("How it is worked out")
    assert ("<b></td>" in page, html.escape("=R&D <b>") in page) == (False, True)
    user.document.select_row(5)
    for title in ("Model", "Predict", "Explain"):
        user.page(title)
        for _ in user.each_tab(getattr(user.workspace, f"{title.lower()}_page")):
            user.window.grab()
    user.ask("What matters?")
    user.ask("Why do two differ?")
    assert {move.name for move in user.find(BridgeChart).figure.moves} == {"Austin", "Waco", "=R&D <b>"}
    user.choose("Averages or totals", "Totals")
    assert "Trend of Date" in {move.name for move in user.find(BridgeChart).figure.moves}


def test_growth_in_amounts_says_that_it_is_for_each_place(user, opening):
    frame = sales()
    opening(frame.assign(Sales=frame.Sales - 400))
    user.train("Sales")
    user.page("Predict")
    assert "a year for each City" in words(user)
    user.choose("Place", "Waco")
    assert "a year for each City" not in words(user)


def test_the_report_of_a_ledger_does_not_take_its_sums_for_the_files_rows(user, opening, tmp_path):
    opening(ledger())
    user.choose("Column to predict", "Sales")
    user.click("Sum by period…")
    user.click("Gather the rows")
    user.click("Train")
    user.save_report(tmp_path / "report.html")
    assert "From table.csv, summed by month into 38 rows." in (tmp_path / "report.html").read_text(encoding="utf-8")
