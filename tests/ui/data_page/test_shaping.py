"""Shaping the table through the real widgets."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QListWidget, QPushButton, QTableView

from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import Caption
from bann_desktop.ui.data_page.column_model import Fact
from tests.project.shaping.loans import loans
from tests.ui.data_page.sales import account, cells, click_cell, facts, notes


@pytest.fixture
def open_loans(user, open_text):
    def open_them(frame):
        page = open_text(frame.to_csv(index=False), "loans.csv")
        user.choose("Column to predict", "Loss")
        return page

    return open_them


@pytest.fixture
def page(open_loans):
    return open_loans(loans())


def left_out(page):
    return [(int(count), why) for name, count, why in account(page) if name == "Left out"]


def test_at_first_there_is_one_thing_to_press(user, page):
    controls = [*page.tabs.findChildren(QPushButton), *page.tabs.findChildren(QComboBox)]
    assert [control.text().replace("&", "") for control in controls if control.isVisible()] == ["Edit the table"]


def test_a_column_is_calculated_from_pick_lists_changed_and_removed(user, page):
    user.menu("Calculate a column…")
    user.choose("First column", "Debt")
    user.choose("Second column", "Income")
    debt, income, ratio = map(float, cells(user.find(QTableView, "Preview"))[0])
    assert ratio == pytest.approx(debt / income, rel=1e-3)
    user.click("Add the column")
    assert facts(user, Fact.VALUES)["Debt per Income"].startswith("= Debt / Income · ")
    assert "Debt per Income" in user.document.setup.inputs

    click_cell(user, "Debt per Income")
    user.click("Change…")
    user.type_in("Calculation", "Debt / (Count - 1)")
    zeros = f"divides by zero in {(loans().Count == 1).sum()} rows"
    assert zeros in user.dialog.notice.text
    user.click("Change")
    assert zeros in notes(page)
    user.click("Remove")
    assert user.document.setup.definitions == ()


def test_mistakes_and_leaks_show_while_typing(user, page):
    user.menu("Calculate a column…")
    for text, words, can_add in (
        ("Debt / Incme", 'Did you mean "Income"', False),
        ("Loss + Debt", 'gives "Loss" away', True),
    ):
        user.type_in("Calculation", text)
        assert words in user.dialog.notice.text
        assert user.find(QPushButton, "Add the column").isEnabled() == can_add
    user.type_in("Name", "income")
    assert "already" in user.dialog.notice.text
    user.click("Cancel")


def test_rows_are_left_out_by_a_condition_and_brought_back(user, page):
    user.tab("Rows")
    user.menu("Leave out rows…")
    user.choose("Column", "Grade")
    user.choose("Category", "Poor")
    assert len(cells(user.find(QTableView, "Preview"))) == (loans().Grade == "Poor").sum()
    user.choose("Column", "Year")
    user.type_in("Value", "2007")
    assert user.dialog.summary.text() == "Year is under 2007: 20 of 200 rows."
    user.click("Leave them out")
    assert left_out(page) == [(20, "Year is under 2007")]
    user.click_row("Rows", 3)
    user.click("Bring back")
    user.tab("Left out (19)")
    user.click_row("Left out", 0)
    user.click("Bring back")
    assert left_out(page) == []


def test_the_list_of_rows_left_out_follows_a_new_label(user, page):
    user.menu("Leave out rows…")
    user.type_in("Condition", "Year < 2007")
    user.click("Leave them out")
    user.document.step(lambda state: state.with_captions({"Year": Caption("Vintage")}), "Labelled a column")
    assert cells(page.left_out.view)[0][2] == "Vintage is under 2007"


def test_selected_rows_are_left_out_or_taken_for_no_data(user, page):
    user.tab("Rows")
    user.click_row("Rows", 2)
    user.click_row("Rows", 4, Qt.KeyboardModifier.ShiftModifier)
    user.click("Leave out selected")
    user.click_row("Rows", 0)
    user.click("Not data")
    assert left_out(page) == [(3, "picked by hand"), (1, "your choice")]
    assert list(user.document.setup.left_out[0][1]) == [1, 2, 3]
    user.tab("Left out (4)")
    user.click_row("Left out", 1)
    user.click("Bring back")
    assert (user.document.setup.table.rows, list(user.document.setup.left_out[0][1])) == (200, [2, 3, 4])


def test_a_typing_slip_is_left_out_unasked_and_brought_back_from_its_notice(user, open_loans):
    frame = loans()
    frame.loc[7, "Loss"] = 61_500
    page = open_loans(frame)
    assert left_out(page) == [(1, "likely typing slip")]
    assert "61,500" in notes(page)
    user.click("Bring back")
    assert left_out(page) == []
    user.click("Leave them out")
    assert left_out(page) == [(1, "wild outlier")]
    assert "outlier" not in notes(page)


def test_a_long_tail_is_kept_and_capped_in_one_step(user, open_loans):
    frame = loans()
    page = open_loans(frame.assign(Loss=(frame.Loss * np.random.default_rng(1).lognormal(0, 2, 200)).round()))
    assert (left_out(page), "long tail" in notes(page), "outlier" in notes(page)) == ([], True, False)
    (offer,) = (one.text() for one in page.notes.findChildren(QPushButton) if one.isVisible())
    user.click(offer)
    cap = int(offer.removeprefix("Cap at ").replace(",", ""))
    setup = user.document.setup
    assert (setup.target_name, setup.target.values.max()) == (f"Loss capped at {cap}", cap)
    assert "Loss" not in setup.inputs
    user.document.undo()
    assert (user.document.setup.target_name, user.document.setup.definitions) == ("Loss", ())


def test_a_second_column_of_one_measure_is_set_aside_while_the_first_is_used(user, open_loans):
    page = open_loans(loans().assign(Cents=lambda frame: 100 * frame.Debt))
    assert '"Cents" is set aside: it says the same as "Debt"' in notes(page)
    user.click("Use it anyway")
    assert {"Debt", "Cents"} <= set(user.document.setup.inputs)


def test_an_exposure_with_bad_rows_offers_to_leave_them_out(user, open_loans):
    frame = loans()
    frame.loc[7, "Months"] = -2
    page = open_loans(frame)
    click_cell(user, "Months")
    user.choose("Role", "Exposure")
    assert "negative in the file's row 9" in user.dialog.text()
    user.click("Leave them out")
    assert (user.document.setup.target.exposure, left_out(page)) == ("Months", [(1, "no usable Months")])
    user.choose("Role", "Weight")
    assert (user.document.setup.weight, user.document.setup.exposure) == ("Months", None)
    user.choose("Role", "Input")
    assert user.document.setup.target.weights is None


def test_an_order_is_proposed_rearranged_and_given_a_direction(user, page):
    click_cell(user, "Grade")
    user.click("Order…")
    assert user.dialog.levels == ["Poor", "Fair", "Good"]
    user.find(QListWidget).model().moveRow(QModelIndex(), 2, QModelIndex(), 0)  # What a drop does.
    user.click("Reverse")
    user.click("Use this order")
    user.choose("Direction", "Only lowers")
    assert facts(user, Fact.VALUES)["Grade"] == "Only lowers · In order: Fair, Poor, Good"
    rows = loans().Grade.value_counts()
    assert user.find(QTableView, "Columns").model().bars("Grade") == (rows.Fair, rows.Poor, rows.Good)
    assert user.document.setup.knowledge.directions == {"Grade": Direction.DOWN}
    user.click("Order…")
    user.click("No order")
    assert (user.document.setup.knowledge.directions, facts(user, Fact.KIND)["Grade"]) == ({}, "Category")


def test_the_order_dialog_names_what_it_could_not_place(user, open_loans):
    open_loans(loans().assign(Grade=["Poor", "Good", "Fair", "Mint"] * 50))
    click_cell(user, "Grade")
    user.click("Order…")
    assert user.dialog.levels == ["Poor", "Fair", "Good", "Mint"]
    assert '"Mint"' in user.dialog.notice.text
    user.click("Cancel")


def test_one_answer_against_the_rest_or_the_number(user, page):
    click_cell(user, "Grade")
    user.choose("Role", "To predict")
    user.choose("Answer that counts as yes", "Good")
    assert np.array_equal(user.document.setup.target.values, loans().Grade == "Good")
    click_cell(user, "Count")
    user.choose("Role", "To predict")
    user.choose("Answer that counts as yes", "3")
    assert user.document.setup.target.is_yes_no
    user.choose("Answer that counts as yes", "None: predict the number")
    assert not user.document.setup.target.is_yes_no


def test_a_sealed_test_starts_at_a_typed_date_or_takes_a_share(user, page):
    user.menu("Seal a test…")
    user.enter("Sealed test", "20%")
    assert len(user.document.setup.folds.sealed) == 40
    user.choose("How to test", "By time")
    user.enter("Sealed test", "2015")
    assert user.document.setup.folds.sealed[0] == 100
    user.enter("Sealed test", "2040")
    assert "no rows to test on" in user.window.notice.text
    assert user.find(QLineEdit, "Sealed test").text() == "2015"


def test_a_changed_file_is_noticed_and_reloaded_in_one_step(user, page, tmp_path):
    user.give_formula("Loss = 20 + 100 * DTI where DTI = Debt / Income")
    before = user.document.state
    pd.concat([loans(), loans(30, seed=1)]).to_csv(tmp_path / "loans.csv", index=False)
    user.wait_until(lambda: page.stale.text)
    user.click("Reload")
    assert (user.document.setup.table.rows, user.document.formula, page.stale.text) == (230, before.formula, "")
    assert "30 new or changed rows. On the new rows" in page.news.text
    user.menu("Undo")
    assert user.document.state is before


def test_a_change_is_noticed_after_reopening_the_project(user, page, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    user.menu("Save as")
    user.pick_file(tmp_path / "elsewhere" / "p.bann")
    user.open(tmp_path / "elsewhere" / "p.bann")
    assert not page.stale.text
    user.menu("House prices")
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    user.open(tmp_path / "elsewhere" / "p.bann")
    assert "has changed" in page.stale.text


def test_another_file_is_swapped_in(user, page, tmp_path):
    user.give_formula("Loss = 20 + 1 * Debt + 1 * Months")
    loans(seed=1).drop(columns="Months").to_csv(tmp_path / "next.csv", index=False)
    user.menu("Swap in new data")
    user.pick_file(tmp_path / "next.csv")
    assert user.document.formula.columns == ("Debt",)
    assert 'lost 1 rule on "Months"' in page.set_back.text


def test_hints_lead_to_a_rate_by_district(user, open_text):
    random = np.random.default_rng(0)
    holders = np.rint(np.exp(random.uniform(2, 8, 60)))
    claims = {"District": random.integers(1, 5, 60), "Holders": holders, "Claims": random.poisson(0.1 * holders)}
    page = open_text(pd.DataFrame(claims).to_csv(index=False))
    user.choose("Column to predict", "Claims")
    user.click("Predict the rate")
    user.click("Read as categories")
    assert user.document.setup.exposure == "Holders"
    assert facts(user, Fact.KIND)["District"] == "Category"
    assert "Holders" not in notes(page)
    assert "District" not in notes(page)


def test_a_hint_leads_to_counting_the_cases_of_a_table_of_counts(user, open_text):
    rows = [
        f"{mood},{home},{7 * len(mood) + len(home)}"
        for mood in ("Low", "Medium", "High")
        for home in ("A", "BB", "CCC")
    ]
    page = open_text("\n".join(["Mood,Home,People", *rows]))
    user.choose("Column to predict", "Mood")
    user.click("Count the cases")
    assert (user.document.setup.weight, "People" in notes(page)) == ("People", False)
