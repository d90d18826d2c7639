"""Slopes, factors, points, the card and the chooser, through the real widgets."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMessageBox, QTextBrowser

from bann_desktop.explain.rule_plots import knob
from bann_desktop.model.knowledge import Direction, Knowledge, broken_limits
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.training.options import Method, Style
from bann_desktop.ui.charts.rule_charts import RuleSlope
from bann_desktop.ui.model_page import formula_views, rule_list
from bann_desktop.ui.widgets.grid import Grid
from tests.project.analyses import own_errors
from tests.ui.shop import THRESHOLD, type_formula

Key = Qt.Key
FACTORS = """Sales = 100
  * 1.05 per 10 of Area from 30 to 90
  * 0.9 if Region is "North"
  * 1.1 if Staff >= 10"""


@pytest.fixture
def factors(opened):
    type_formula(opened, FACTORS)
    opened.tab("In words")
    return opened


def test_a_formula_that_names_no_target_predicts_the_chosen_column(opened):
    type_formula(opened, "70 + 0.9 * [Area] + 58 * staff")
    assert "Choose the column" in opened.workspace.model_page.formula.text.problem.text
    opened.choose("Column to predict", "Sales")
    opened.click("Apply")
    assert str(opened.document.formula) == "Sales = 70\n  + 0.9 * Area\n  + 58 * Staff"


def test_a_slope_is_edited_by_its_fields(factors):
    editor = factors.workspace.model_page.formula.editor
    assert not editor.isVisible()
    factors.document.select_rule(0)
    for field, text in (("Amount", "2.6"), ("Unit of the slope", "5"), ("From", "40"), ("To", "down")):
        factors.enter(field, text)
    assert str(factors.document.rule) == "* 1.026 per 5 of Area from 40 down"
    assert factors.find(Grid, "Rules").text_at(1, rule_list.AMOUNT) == "+2.6%"
    factors.enter("To", "40")
    assert "must differ" in editor.problem.text
    factors.click("Done")
    assert not editor.isVisible()


def test_a_slopes_end_and_steepness_are_dragged(factors):
    factors.document.select_rule(0)
    factors.settle()
    chart = factors.find(RuleSlope)
    factors.drag(chart, (90, 5), (70, 5))
    assert factors.document.rule.slope.cuts == (30, 70)
    x, y = knob(factors.document.rule, chart.picture.figure.across)
    factors.drag(chart, (x, y), (x, y / 2))
    assert 1.02 <= factors.document.rule.amount <= 1.03  # Half as steep, to the nearest round number.
    assert len(factors.document.analysis.entries) == 4


def test_a_step_becomes_a_slope_with_its_best_amount_and_back(shops):
    shops.document.select_rule(THRESHOLD)
    shops.click("Use a slope")
    assert shops.document.rule.slope.column == "Area"
    assert abs(own_errors(shops.document.state).bias) < 0.5
    shops.click("Add a test")
    shops.choose("Comparison", "is between")
    shops.enter("Upper end", "49")
    assert shops.document.rule.condition.high == 49
    shops.choose("Column of the slope", "Opened")
    shops.choose("Unit of the trend", "year")
    assert " per year of Opened from " in str(shops.document.rule)
    shops.click("Remove this part")
    assert shops.document.rule.slope is None


def test_the_card_is_edited_in_place_and_copied_as_cells(factors):
    factors.tab("Card")
    factors.type_in_card("North", "-20")
    factors.type_in_card("South", "15%")
    factors.type_in_card("30 to 90", "4")
    assert [rule.amount for rule in factors.document.formula.rules] == [1.04, 0.8, 1.1, 1.15]
    assert factors.document.analysis.done[-2].description == "Changed “Region: South” from 0% to +15%"
    factors.type_in_card("East", "-100")
    assert "more than 0" in factors.workspace.model_page.formula.card.problem.text

    QTest.keyClick(factors.find(Grid, "Rate card"), Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    header, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    north = next(dict(zip(header, row, strict=True)) for row in rows if row[1] == "North")
    table, _ = factors.document.state.fit_rows()
    assert (north["Column"], north["Effect"]) == ("Region", "-20%")
    assert int(north["Rows"]) == table["Region"].is_one_of(["North"]).sum()


def test_a_card_that_starts_from_a_typical_row_keeps_its_other_figures_through_an_edit(opened):
    type_formula(opened, "Sales = 0.1 * 2 per doubling of Area from 0.05 to 90 * 1.1 if Area > 80")
    opened.tab("Card")
    card = opened.find(Grid, "Rate card")

    def effects():
        return [card.text_at(row, formula_views.EFFECT) for row in (0, 3, 4)]

    start, slope, beyond = effects()
    assert (start, slope) == ("160", "+100% for each doubling above 80")
    opened.type_in_card("Start", "150")
    assert effects() == ["150", slope, beyond]
    opened.type_in_card("0.05 to 80", "80")
    assert effects()[:2] == ["150", slope.replace("100%", "80%")]


def test_the_card_marks_a_range_that_includes_no_effect(shops):
    shops.tab("Card")
    card = shops.find(Grid, "Rate card")
    ranges = {card.text_at(row, 0).strip(): card.text_at(row, 2) for row in range(card.rowCount())}
    assert ranges["after 2024-06-01"].endswith("?")
    assert " to " in ranges["over 60"]
    assert not ranges["over 60"].endswith("?")


def test_a_whole_column_gives_each_level_its_own_fit(factors):
    factors.click("Add a whole column…")
    factors.choose("Column", "Region")
    assert "replace 1 rule" in factors.dialog.outcome.text()
    factors.click("Add")
    formula, (table, target) = factors.document.formula, factors.document.state.fit_rows()
    assert [rule.columns for rule in formula.rules] == [("Area",), ("Staff",), *[("Region",)] * 3]
    totals = [np.bincount(table["Region"].codes, values) for values in (formula.predict(table), target.values)]
    assert totals[0] == pytest.approx(totals[1], rel=0.005)


def test_rounding_and_the_notation_follow_the_scale(factors):
    factors.document.select_rule(0)
    factors.enter("Amount", "4.873")
    factors.enter("To", "88.7")
    factors.click("Round…")
    factors.click("Round")
    assert str(factors.document.rule) == "* 1.049 per 10 of Area from 30 to 90"
    factors.tab("As maths")
    assert "(clip(Area, 30, 90) − 30) / 10" in factors.find(QTextBrowser).toPlainText()


def test_maths_keeps_thousands_marks_apart_from_its_commas(opened):
    type_formula(opened, "Sales = 100 + 2 per Area from 3000 to 15000")
    opened.tab("As maths")
    assert "clip(Area; 3,000; 15,000)" in opened.find(QTextBrowser).toPlainText()


def test_the_chooser_shows_what_was_taken_and_leads_to_the_papers_network(opened):
    chooser, document = opened.workspace.headline.chooser, opened.document
    opened.train("Sales")
    assert (chooser.text(), document.formula.scale) == ("Plain, amounts", ADD)
    assert "Amounts were chosen" in opened.workspace.model_page.formula.reason.text()
    opened.pick_beside_train("The paper's method")
    opened.pick_beside_train("Percentages that multiply")
    opened.click("Train")
    assert (document.analysis.options.style, document.analysis.options.method) == (Style.NETWORK, Method.PAPER)
    assert (chooser.text(), document.formula.scale) == ("Paper's BANN, percentages", PERCENT)
    assert not any(rule.slope for rule in document.formula.rules)


def test_one_of_several_answers_is_picked_and_gets_points(opened):
    opened.choose("Column to predict", "Region")
    opened.page("Data")
    opened.choose("Answer that counts as yes", "North")
    opened.click("Train")
    assert (opened.document.formula.positive, opened.document.formula.scale) == ("North", ODDS)
    assert opened.workspace.model_page.formula.chances.isVisible()
    type_formula(opened, '(Region is "North") = -30 points')
    assert "No rule was found" in opened.workspace.headline.verdict.text()


def test_arrow_keys_after_training_browse_the_rules_and_never_change_the_target(opened):
    target = opened.workspace.headline.target
    opened.choose("Column to predict", "Sales")
    target.setFocus()
    opened.menu("Train")
    formula = opened.document.formula
    QTest.keyClick(opened.window.focusWidget(), Key.Key_Down)
    assert opened.document.selected_rule == 0
    opened.settle()
    assert opened.document.formula is formula


def test_ignoring_a_column_is_no_edit_and_carrying_on_drops_its_rules(opened):
    document = opened.document
    opened.train("Sales")
    document.change_setup(lambda setup, _: setup.with_roles({"Region": False}), "Ignored Region", "")
    opened.settle()
    opened.click("Train")
    assert opened.dialog is None
    assert "Region" not in document.formula.columns
    type_formula(opened, FACTORS)
    opened.click("Train")
    assert 'drops the unlocked rules on "Region"' in opened.find(QMessageBox).text()
    opened.click("Carry on from it")
    assert "Region" not in document.formula.columns


def test_the_size_box_counts_the_edited_formula(opened):
    opened.train("Sales")
    size, trained = opened.find(QComboBox, "Size"), opened.document.formula
    opened.document.delete_rule(0)
    assert (size.currentText() or size.placeholderText()) == f"{len(trained.rules) - 1} rules"
    opened.choose("Size", f"{len(trained.rules)} rules")
    assert opened.document.formula == trained


def test_fourteen_rules_show_without_scrolling_even_beside_the_editor(opened):
    type_formula(opened, "Sales = 1" + "".join(f" + 1 per Area from {20 + 5 * step} to 100" for step in range(14)))
    opened.tab("In words")
    opened.document.select_rule(0)
    opened.settle()
    assert opened.window.height() <= 768
    assert opened.find(Grid, "Rules").verticalScrollBar().maximum() == 0
    assert opened.workspace.model_page.curve.isVisible()


def test_an_edit_that_breaks_a_limit_is_flagged_and_a_costly_limit_says_so(opened):
    document, notes = opened.document, opened.workspace.model_page.formula.limits
    known = Knowledge({"Area": Direction.DOWN})
    document.change_setup(lambda setup, _: setup.with_knowledge(known), "Limited Area", "")
    opened.settle()
    opened.train("Sales")
    assert 'pull against your limit that "Area"' in notes.costs.text
    assert not notes.breaches.isVisible()
    type_formula(opened, "Sales = 100 + 50 if Area > 65")
    assert notes.breaches.text.startswith('Rule 1 breaks your limit that "Area"')
    assert not notes.costs.isVisible()


def test_rounding_keeps_a_limit_that_rests_on_two_thresholds(opened):
    known = Knowledge({"Area": Direction.UP})
    opened.document.change_setup(lambda setup, _: setup.with_knowledge(known), "Limited Area", "")
    opened.settle()
    type_formula(opened, "Sales = 100 + 54 if Area > 61.3; locked - 53.7 if Area > 61.3")
    opened.menu("Round")
    opened.choose("How much", "a lot")
    opened.click("Round")
    assert opened.document.formula.rules[1].amount == -50
    assert not broken_limits(opened.document.formula, known)


def test_maths_says_a_column_of_0_and_1_as_no_and_yes(opened):
    type_formula(opened, "Sales = 100 + 2 if Big >= 1\nwhere Big = MIN(1, MAX(0, Staff - 9))")
    opened.tab("As maths")
    assert "Big = yes" in opened.find(QTextBrowser).toPlainText()
