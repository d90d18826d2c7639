import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QTableView, QWidget

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.explain.figures import what_matters
from bann_desktop.model.folds import FoldsBy
from bann_desktop.ui import document as document_module
from bann_desktop.ui.charts.accuracy_charts import AgreementChart
from bann_desktop.ui.charts.effect_charts import BeeswarmChart, DependenceChart, ImportanceChart, WaterfallChart
from bann_desktop.ui.charts.model_charts import Box, NetworkChart
from bann_desktop.ui.charts.profile import ProfileChart
from bann_desktop.ui.explain_page.accuracy_views import ScoreTable
from bann_desktop.ui.explain_page.row_views import ReceiptCard, WhatIfView
from bann_desktop.ui.predict_page.results import ScoredRows
from bann_desktop.ui.widgets.dialogs import Placeholder
from tests.ui.explained import FORMULA, complaint, drawn, explain, flats

FLATS = flats().assign(Town=lambda frame: frame["Town"].mask(frame.index == 0, "Elm"))
FLATS.loc[0, ["Area", "Floor", "Sold"]] = 60, 5, pd.Timestamp("2024-03-01")


@pytest.fixture
def analyst(user):
    return explain(user, FLATS, FORMULA)


@pytest.fixture
def what_if(analyst):
    analyst.ask("Why this row?")
    analyst.enter("Find a row", "7001")
    analyst.ask("What if?")
    return analyst.find(WhatIfView)


def double_first_amount(user):
    user.document.edit_rule(0, lambda rule: replace(rule, amount=2 * rule.amount))


def test_an_empty_page_says_what_to_do(analyst):
    analyst.menu("Undo")
    assert "press Train" in analyst.find(Placeholder).advice.text()


def test_views_follow_edits_and_undo_and_hidden_ones_wait(analyst):
    analyst.ask("How does a column act?")
    hidden = analyst.find(DependenceChart)
    analyst.ask("What matters?")
    chart, waiting = analyst.find(ImportanceChart), hidden.figure
    size = chart.figure.ranks[0].size
    double_first_amount(analyst)
    assert chart.figure.ranks[0].size == pytest.approx(2 * size)
    assert hidden.figure is waiting
    analyst.ask("How does a column act?")
    assert hidden.figure.effects == pytest.approx(2 * waiting.effects)
    analyst.menu("Undo")
    assert hidden.figure.effects == pytest.approx(waiting.effects)


def test_the_background_is_all_rows(analyst):
    assert len(analyst.find(BeeswarmChart).figure.rows) == len(FLATS)


def test_a_columns_bar_opens_that_column(analyst):
    chart = analyst.find(ImportanceChart)
    analyst.click_chart(chart, 1, 1)
    assert analyst.find(DependenceChart).figure.column.name == chart.figure.ranks[1].name


def test_clicking_a_rule_selects_it_in_the_formula(analyst):
    analyst.document.edit_rule(0, lambda rule: replace(rule, enabled=False))
    analyst.ask("What is the network?")
    chart = analyst.find(NetworkChart)
    box = next(box for box in drawn(chart, Box) if box.name.startswith("3. "))
    analyst.click_chart(chart, np.mean(box.across), box.middle)
    assert analyst.document.selected_rule == 2
    assert analyst.workspace.model_page.isVisible()
    analyst.page("Explain")
    assert [one.name for one in drawn(chart, Box) if one.selected] == [box.name]


@pytest.mark.parametrize(
    ("tab", "kind"),
    [
        ("What matters?", BeeswarmChart),
        ("How does a column act?", DependenceChart),
        ("How good is it?", AgreementChart),
    ],
)
def test_clicking_a_dot_explains_its_row(analyst, tab, kind):
    analyst.ask(tab)
    chart = analyst.find(kind)
    dots = np.column_stack(chart.canvas.pixels(chart.dots.x, chart.dots.y))
    dot = np.sort(np.linalg.norm(dots[:, None] - dots, axis=2))[:, 1].argmax()  # The one that stands most alone.
    point, row = (chart.dots.x[dot], chart.dots.y[dot]), chart.figure.rows[dot % len(chart.figure.rows)]
    analyst.click_chart(chart, *(point[::-1] if chart.canvas.sideways else point))
    assert analyst.document.selected_row == analyst.find(QTableView, "Rows to explain").chosen_row == row
    assert analyst.find(WaterfallChart).figure.end.value == analyst.document.review.predictions[row]
    analyst.ask(tab)
    assert chart.caption.text().endswith(f"A ring marks row {row + 1}.")


def test_a_row_is_picked_in_the_table_by_id_or_by_number(analyst):
    analyst.ask("Why this row?")
    table = analyst.click_row("Rows to explain", 3)
    assert analyst.document.selected_row == 3
    analyst.enter("Find a row", "7200")
    assert analyst.document.selected_row == table.chosen_row == 199
    analyst.choose("Find by", "Row number")
    assert complaint(analyst).text == 'There is no row "7200". Type a number from 1 to 240.'
    analyst.enter("Find a row", "12")
    assert analyst.document.selected_row == 11
    analyst.choose("Find by", "Town")
    analyst.enter("Find a row", " oak")
    assert table.model().rowCount() == sum(FLATS["Town"] == "Oak")
    analyst.document.select_row(0)
    assert (table.model().rowCount(), table.chosen_row) == (240, 0)


def test_the_receipt_ticks_the_rules_that_hold(analyst):
    analyst.ask("Why this row?")
    analyst.click_row("Rows to explain", 0)
    receipt = analyst.find(ReceiptCard)
    lines = [(receipt.lines.item(line, 0), receipt.lines.text_at(line, 1)) for line in range(2)]
    assert [(not rule.icon().isNull(), rule.text(), amount) for rule, amount in lines] == [
        (True, "2. Town is Elm and Floor is over 2", "−20"),
        (False, "1. Area is over 90", "–"),
    ]
    receipt.lines.copy_cells()
    assert QApplication.clipboard().text().splitlines()[1::2] == ["The formula's start\t100", "Prediction\t80"]
    assert (receipt.start.text(), receipt.total.text()) == ("100", "80")
    QTest.keyClick(analyst.click_row("Receipt", 0), Qt.Key.Key_Return)
    assert analyst.document.selected_rule == 1


def test_what_if_by_typing_and_choosing(analyst, what_if):
    assert analyst.find(ProfileChart).sentence.text() == "+50 if over 90"
    analyst.enter("Value of Area", "400")
    assert what_if.prediction.text().endswith(": 130")
    assert "Rule 1 (+50) now holds" in what_if.outcome.text()
    assert "Area is outside its range in training" in what_if.notice.text
    analyst.choose("Value of Town", "Oak")
    analyst.enter("Value of Sold", "2024-07-01")
    assert what_if.prediction.text().endswith(": 158")
    double_first_amount(analyst)
    assert what_if.prediction.text().endswith(": 208")
    analyst.click("Reset inputs")
    assert (what_if.prediction.text()[-4:], what_if.notice.text) == (": 80", "")
    assert analyst.document.setup.table["Area"].cell(0) == 60


def test_what_if_refuses_a_bad_value_and_takes_a_blank(analyst, what_if):
    analyst.enter("Value of Floor", "top")
    assert "is not a number" in what_if.notice.text
    assert what_if.prediction.text().endswith(": 80")
    analyst.enter("Value of Floor", "")
    assert (what_if.prediction.text()[-5:], what_if.notice.text) == (": 100", "")
    analyst.click_row("Rows to explain", 1)
    assert what_if.prediction.text() == f"Prediction for row 2: {analyst.document.review.predictions[1]:.0f}"


@pytest.mark.parametrize(("name", "text"), [("Area", "1e100"), ("Sold", "9999-12-31")])
def test_what_if_draws_a_far_out_value(analyst, what_if, name, text):
    analyst.enter(f"Value of {name}", text)
    profile = analyst.find(QWidget, f"What if {name} changed").parent().figure
    assert profile.curve.places[0] < profile.place <= profile.curve.places[-1]
    assert "outside its range" in what_if.notice.text


def test_dragging_a_line_redraws_every_plot(analyst, what_if):
    area, other = analyst.find(ProfileChart), analyst.find(ProfileChart, index=1)
    before = other.figure.curve.predictions
    analyst.drag(area, (60, 100), (120, 100))
    assert int(analyst.find(QLineEdit, "Value of Area").text()) == pytest.approx(120, abs=2)
    assert other.figure.curve.predictions.tolist() == (before + 50).tolist()


def test_many_inputs_are_turned_to(user):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (40, 9))).add_prefix("x")
    explain(user, frame, "x8 = 0" + "".join(f"\n + {3**i} if x{i} > 0" for i in range(8))).document.select_row(0)
    user.ask("Why this row?")
    user.ask("What if?")
    user.click("Next inputs")
    shown = filter(ProfileChart.isVisible, user.window.findChildren(ProfileChart))
    assert [chart.figure.name for chart in shown] == ["x1", "x0"]


def test_the_scores_and_the_chart_are_of_the_held_out_rows(analyst):
    analyst.ask("How good is it?")
    assessment, cells = analyst.document.state.assessment, analyst.find(ScoreTable).cells
    misses, actual = assessment.values, FLATS["Price"].to_numpy()
    mse = np.mean(misses**2)
    printed = [analyst.document.style.parse(cell.removeprefix("about ±")) for cell in cells.rows[0][1:]]
    assert printed == pytest.approx([240, np.abs(misses).mean(), mse**0.5, mse, 1 - mse / actual.var()], rel=0.005)
    assert [line[0] for line in cells.rows] == ["This formula", "Guessing the average", "Straight line"]
    assert analyst.find(AgreementChart).figure.predicted.tolist() == assessment.predicted.tolist()


def test_with_nothing_held_out_the_rows_learnt_from_are_judged(user):
    explain(user, FLATS, FORMULA, plan=None).ask("How good is it?")
    assert "240 rows" in user.find(AgreementChart).caption.text()


def test_dear_and_cheap_rows_are_sorted_either_way_and_explained(analyst):
    analyst.ask("Which rows stand out?")
    differences = FLATS["Price"] - analyst.document.review.predictions
    shares, rows = differences / analyst.document.review.predictions, analyst.find(ScoredRows)
    assert rows.listed[0] == differences.idxmax()
    assert rows.view.model().index(0, [one.heading for one in rows.view.columns].index("In percent")).data() == (
        f"{shares[differences.idxmax()]:+.0%}"
    )
    analyst.choose("Order of the rows", "Furthest below, in percent, first")
    analyst.click_row("Scored rows", 1)
    analyst.click("Explain this row")
    assert analyst.document.selected_row == shares.nsmallest(2).index[1]
    assert analyst.find(WaterfallChart).isVisible()


def test_growing_sales_show_as_predictions_that_run_low_lately(user):
    weeks = np.repeat(np.arange(156), 10)
    sales = 1000 * 1.08 ** (weeks / 52) + np.random.default_rng(0).normal(0, 40, len(weeks))
    frame = pd.DataFrame({"Week": pd.Timestamp("2022-01-03") + pd.to_timedelta(7 * weeks, "D"), "Sales": sales.round()})
    explain(user, frame, "Sales = 1040\n + 85 if Week > 2023-01-15", plan=FoldPlan(FoldsBy.TIME, "Week"))
    user.ask("What about each group?")
    user.choose("Group by", "Years of Week")
    years, *_, notes = (shown.column for shown in user.find(QTableView, "Groups").columns)
    assert (years.cell(len(years) - 2)[:4], notes.cell(len(years) - 2)) == ("2024", "predicted too low")


def test_a_long_table_is_explained_in_the_background(analyst, monkeypatch):
    release, real = threading.Event(), what_matters.swarm
    monkeypatch.setattr(document_module, "_MOST_ROWS_AT_ONCE", 10)
    monkeypatch.setattr(what_matters, "swarm", lambda *arguments: release.wait(30) and real(*arguments))
    chart = analyst.find(ImportanceChart)
    size = chart.figure.ranks[0].size
    double_first_amount(analyst)
    double_first_amount(analyst)
    veil = next(one for one in analyst.window.findChildren(QLabel) if one.property("role") == "veil")
    assert veil.isVisible()
    release.set()
    analyst.settle()
    assert not veil.isVisible()
    assert chart.figure.ranks[0].size == pytest.approx(4 * size)
