import io

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QTableView, QToolButton

from bann_desktop.model.scoring.decisions import Costs, CutOff, Top
from tests.project.scoring.tables import LEAVERS, PRICES, leavers, naive_counts, prices


def start(user, folder, frame, formula):
    frame.to_csv(folder / "table.csv", index=False)
    user.open(folder / "table.csv")
    user.give_formula(formula)
    user.page("Predict")
    return user.workspace.predict_page


@pytest.fixture
def selecting(user, tmp_path):
    return start(user, tmp_path, leavers(1000, 0), LEAVERS).selecting


def table_action(user, name, text):
    next(one for one in user.find(QToolButton, name).menu().actions() if one.text() == text).trigger()


def tallies(selecting):
    """Counted, and then expected: selected, caught, missed and wrongly taken."""
    figures = [one.text() for one in selecting.tallies.findChildren(QLabel) if one.property("role") == "strong"]
    return figures[:4], figures[4:]


def test_from_a_file_to_a_ranked_call_list(user, tmp_path):
    user.click("Customer churn")
    user.menu("Seal a test…")
    user.enter("Sealed test", "15%")
    user.click("Train")
    customers = pd.read_csv(io.BytesIO(user.document.setup.loaded.source.content))
    coming = customers.iloc[user.document.setup.folds.sealed]
    coming.drop(columns="Left").to_csv(tmp_path / "coming.csv", index=False, sep=";", decimal=",")
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(tmp_path / "coming.csv")
    user.choose("How to select rows", "The top N")
    user.enter("Number of rows to select", "100")
    assert user.window.minimumSizeHint().height() <= 650  # What a 1080-line screen leaves at 150% scaling.
    view = user.find(QTableView, "Scored rows")
    assert view.viewport().height() >= 12 * view.rowHeight(0)
    last_reason = list(user.columns_of()).index("Reason 3")
    assert view.columnViewportPosition(last_reason) + view.columnWidth(last_reason) <= view.viewport().width()
    user.click("Save predictions…")
    user.click("The 100 selected rows")
    user.pick_file(tmp_path / "calls.csv")
    user.click("Save predictions…")
    user.click(f"All {len(coming):,} listed rows")
    user.pick_file(tmp_path / "all.csv")
    assert len(pd.read_csv(tmp_path / "all.csv", sep=";")) == len(coming)
    user.choose("Rows to show", "Selected rows (100)")

    calls = pd.read_csv(tmp_path / "calls.csv", sep=";", decimal=",")
    assert "prediction" in calls.columns[:2]
    assert calls.prediction.equals(calls.prediction.round(6))
    assert calls["rank"].tolist() == list(range(1, 101))
    assert calls.prediction.round(9).is_monotonic_decreasing
    assert calls.prediction.between(0, 1).all()
    assert calls.reason_1.str.contains(r": \+.* point").all()
    assert calls["Customer ID"].astype(str).tolist() == user.columns_of()["Customer ID"]
    assert "Selected" not in user.columns_of()
    left = coming.set_index("Customer ID").Left == user.document.formula.positive
    selected, caught, _, _ = tallies(user.workspace.predict_page.selecting)[1]
    assert (selected, int(caught)) == ("100", pytest.approx(left[calls["Customer ID"]].sum(), abs=12))
    assert int(caught) > 2 * 100 * left.mean()

    user.menu("Save")
    user.pick_file(tmp_path / "calls.bann")
    user.open(tmp_path / "calls.bann")
    user.page("Predict")
    assert user.document.state.decision == Top(100)
    assert user.columns_of()["Customer ID"][:100] == calls["Customer ID"].astype(str).tolist()
    assert not user.document.is_modified


def test_a_cut_off_is_typed_as_a_percentage_and_can_be_undone(user, selecting):
    user.choose("How to select rows", "From a cut-off")
    user.enter("Cut-off", "35")
    assert (user.document.state.decision, user.find(QLineEdit, "Cut-off").text()) == (CutOff(0.35), "35%")
    assert user.document.analysis.done[-1].description == "Selected rows with a chance of at least 35%"
    user.enter("Cut-off", "150%")
    assert (user.document.state.decision, "0% to 100%" in selecting.complaint.text()) == (CutOff(0.35), True)
    user.menu("Undo")
    user.menu("Undo")
    assert user.find(QComboBox, "How to select rows").currentText() == "No selection"
    assert not selecting.complaint.isVisible()


def test_the_counts_follow_a_drag_which_is_one_step(user, selecting):
    user.click("Score the open table")
    user.choose("How to select rows", "The top N")
    user.tab("Cut-offs")
    steps, during = len(user.document.analysis.done), []
    user.drag(selecting.chart, (0.1, 0.5), (0.5, 0.5), lambda: during.append(tallies(selecting)[1][0]))
    count = user.document.state.decision.count
    assert (count, during, len(user.document.analysis.done)) == (pytest.approx(500, abs=10), [str(count)], steps + 1)
    user.tab("Predictions")
    assert user.columns_of()[f"Top {count}"] == ["yes"] * count + ["no"] * (1000 - count)


def test_costs_set_the_cut_off(user, selecting):
    user.choose("How to select rows", "By costs")
    user.enter("Cost of a missed yes", "3")
    assert user.document.state.decision == Costs(3, 1)
    assert selecting.sentence.text().startswith("On the 1,000 held-out rows, taking the top ")
    by_costs = tallies(selecting)
    user.choose("How to select rows", "From a cut-off")
    user.enter("Cut-off", "25%")
    assert tallies(selecting) == by_costs


def test_a_scorecard_is_shown_and_cut_in_the_usual_points(user, selecting):
    user.click("Score the open table")
    user.tab("Cut-offs")
    user.choose("Show points as", "Score: lower for a yes")
    user.choose("How to select rows", "From a cut-off")
    user.enter("Cut-off in points", "600")
    assert user.document.state.decision.least == pytest.approx(1 / 51, rel=0.01)

    table_action(user, "Copy the cut-offs", "Add to report")
    misses, cells = user.document.state.assessment, user.document.analysis.report.exhibits[0].parts[0]
    assert cells.rows
    for _, most, *shares in cells.rows:
        cut_off, rows = CutOff(1 / (1 + 2 ** ((int(most) - 487) / 20))), len(misses.rows)
        taken, caught, missed, _ = naive_counts(user.document.state, cut_off, np.ones(rows))
        assert shares[0] == f"{taken / rows:.1%}"
        among_them, among_the_rest = (float(shares[at].rstrip("%")) / 100 for at in (1, 4))
        assert (among_them * taken, among_the_rest * (rows - taken)) == pytest.approx((caught, missed), abs=1.5)
    user.tab("Predictions")
    chance = user.document.review.predictions.max()
    assert float(user.columns_of()["Score"][0]) == pytest.approx(487 - 20 * np.log2(chance / (1 - chance)), abs=0.05)


def test_numbers_get_a_top_n_once_they_are_scored(user, tmp_path):
    frame = prices(300, 0).assign(Shop=["A", "B", "C"] * 100, ID=range(80_000, 80_300))
    page = start(user, tmp_path, frame, PRICES)
    assert not page.selecting.isVisible()
    user.click("Score the open table")
    assert (list(user.columns_of())[-1], user.columns_of()["ID"][0]) == ("Shop", "80000")
    user.choose("How to select rows", "The top N")
    assert user.columns_of()["Shop"][0] == frame.Shop[user.document.review.predictions.argmax()]
    table_action(user, "Copy the scored rows", "Add to report")
    cells = user.document.analysis.report.exhibits[0].parts[0]
    assert (len(cells.rows), cells.rows[0][cells.headings.index("Rank")]) == (40, "1")
    assert cells.headings[0] == "Row"
    assert len({row[0] for row in cells.rows}) == 40


def test_a_call_list_can_be_of_those_who_have_not_left_yet(user, selecting):
    user.click("Score those not yet “Yes”")
    current = np.flatnonzero(user.document.setup.target.values == 0)
    assert user.columns_of()["Row of the table"] == [str(row + 1) for row in current]
    assert "Left" not in user.columns_of()
