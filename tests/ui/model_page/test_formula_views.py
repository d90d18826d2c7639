"""Reading the formula, typing it, judging an edit, and the history."""

import numpy as np
import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTextBrowser

from bann_desktop.ui.charts.rule_charts import RuleBars, RuleChart, RuleHistogram, RuleScatter
from bann_desktop.ui.model_page import rule_list
from bann_desktop.ui.model_page.page import CHANGE, STEP
from bann_desktop.ui.widgets.grid import Grid
from tests.ui.shop import FORMULA, LEVELS, SUM, THRESHOLD, type_formula


def listed(user, column=rule_list.WORDS):
    rules = user.find(Grid, "Rules")
    return [rules.text_at(row, column) for row in range(1, rules.rowCount())]


def test_each_rule_is_listed_with_its_amount_rows_and_importance(shops):
    table, _ = shops.document.state.fit_rows()
    big = table["Area"].values > 60
    assert listed(shops)[:2] == ["if Area is over 60", "if Region is North or R&D <b>"]
    assert listed(shops, rule_list.AMOUNT) == ["+50", "−20", "+30", "+15", "+10", "+5"]
    assert listed(shops, rule_list.ROWS)[0] == f"{big.mean():.0%} ({big.sum()})"
    assert sum(int(share[:-1]) for share in listed(shops, rule_list.IMPORTANCE)) == pytest.approx(100, abs=3)


def test_sorting_and_grouping_leave_the_formula_alone(shops):
    analysis = shops.document.analysis
    shops.choose("Order of the rules", "By amount")
    assert listed(shops, rule_list.AMOUNT) == ["+50", "+30", "+15", "+10", "+5", "−20"]
    shops.choose("Order of the rules", "Grouped by column")
    assert listed(shops)[::2] == ["Age and Area", "Age and Staff", "Area", "Floor", "Opened", "Region"]
    assert shops.document.analysis is analysis


def test_the_notation_has_an_indicator_for_each_test(shops):
    shops.tab("As maths")
    text = shops.find(QTextBrowser).toPlainText()
    assert "1{ Area > 40 } · 1{ Age ≤ 30 }" in text
    assert "Region in {North, R&D <b>}" in text


@pytest.mark.parametrize(
    ("rule", "warning"),
    [("Area > 1000", "no rows"), ("Area > 0", "all rows"), ("Area > 60.01", "same rows as rule 1")],
)
def test_a_pointless_rule_is_warned_about(shops, rule, warning):
    type_formula(shops, f"{FORMULA}\n + 1 if {rule}")
    shops.tab("In words")
    assert warning in listed(shops)[-1]


def test_a_mistake_in_the_text_is_pointed_at_and_changes_nothing(shops):
    analysis = shops.document.analysis
    type_formula(shops, FORMULA.replace("Staff", "Staf"))
    view = shops.workspace.model_page.formula.text
    assert "Line 4" in view.problem.text
    assert 'Did you mean "Staff"?' in view.problem.text
    assert view.editor.textCursor().blockNumber() == 3
    assert shops.document.analysis is analysis
    shops.click("Revert")
    assert view.editor.toPlainText() == FORMULA


def test_the_text_applies_from_the_keyboard_and_follows_undo(shops):
    shops.menu("Edit as text")
    editor = shops.find(QPlainTextEdit)
    QTest.keyClick(editor, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(editor, " + 2 if staff>15")
    QTest.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    shops.settle()
    assert editor.toPlainText() == FORMULA + "\n  + 2 if Staff > 15"
    shops.menu("Undo")
    assert editor.toPlainText() == FORMULA


def test_a_draft_outlives_another_edit(shops):
    shops.menu("Edit as text")
    shops.find(QPlainTextEdit).setPlainText("Sales = 7")
    shops.menu("Refit amounts")
    shops.tab("As text")
    assert shops.find(QPlainTextEdit).toPlainText() == "Sales = 7"
    assert "has changed" in shops.workspace.model_page.formula.text.problem.text


def test_copying_the_formula(shops):
    shops.menu("Copy the formula")
    assert QApplication.clipboard().text() == FORMULA


def test_the_mse_shown_is_that_of_the_held_out_rows_and_follows_a_refit(shops):
    document, shown = shops.document, shops.workspace.model_page.verdict.mse.figure
    typed = document.state.assessment.errors.mse
    assert document.style.parse(shown.text()) == pytest.approx(typed, rel=0.005)
    shops.menu("Refit amounts")
    refitted = document.state.assessment.errors.mse
    assert document.style.parse(shown.text()) == pytest.approx(refitted, rel=0.005)
    assert refitted < 0.9 * typed


def test_an_edit_is_judged_beside_the_last_and_beside_training(shops):
    shops.click("Train")
    shops.click("Start afresh")
    shops.document.select_rule(0)
    document, verdict = shops.document, shops.workspace.model_page.verdict
    table, trained = document.setup.table, document.rule.amount
    assert not verdict.change.isVisible()
    shops.enter("Amount", "1")
    assert verdict.change.figure.text().endswith("worse")
    assert shops.workspace.headline.figure.text().startswith("Typical miss about ±")
    shops.enter("Amount", f"{0.998 * trained:.3f}")
    assert verdict.change.figure.text().endswith("better")
    assert verdict.since_training.figure.text() == "Within noise"
    assert verdict.change.detail.text() == f"{document.rule.holds(table).sum()} rows"


def test_the_history_goes_back_and_takes_notes(shops):
    shops.document.select_rule(THRESHOLD)
    shops.enter("Threshold", "65")
    shops.enter("Amount", "500")
    shops.tab("History")
    steps = shops.find(Grid, "History")
    assert steps.text_at(2, STEP) == "Changed “Area is over 60” to “Area is over 65”"
    assert [steps.text_at(row, CHANGE).split()[1] for row in (2, 3)] == ["better", "worse"]

    cell = steps.visualItemRect(steps.item(2, STEP))
    QTest.mouseClick(steps.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    assert str(shops.document.rule) == "+ 50 if Area > 65"
    steps.setFocus()
    QTest.keyClick(steps, Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), "Agreed with sales")
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    shops.settle()
    assert [entry.note for entry in shops.document.analysis.entries] == ["", "", "Agreed with sales", ""]

    QTest.keyClick(steps, Qt.Key.Key_Down)
    QTest.keyClick(steps, Qt.Key.Key_Return)
    assert shops.document.rule.amount == 500


def test_the_pictures_plot_the_fit_rows(shops):
    table, target = shops.document.state.fit_rows()
    actual = target.values
    shops.document.select_rule(THRESHOLD)
    bins = shops.find(RuleHistogram).picture.figure
    assert bins.counts.sum() == table.rows
    assert np.nansum(bins.counts * bins.means) == pytest.approx(actual.sum())

    shops.document.select_rule(LEVELS)
    bars = shops.find(RuleBars).picture.figure
    assert list(bars.means) == pytest.approx([actual[table["Region"].is_one_of([name])].mean() for name in bars.names])
    assert {name for name, held in zip(bars.names, bars.held, strict=True) if held} == {"North", "R&D <b>"}

    shops.document.select_rule(SUM)
    scatter = shops.find(RuleScatter)
    assert sorted(scatter.plot.items[0].getData()[0]) == sorted(table["Age"].values)
    assert scatter.sentence.text() == "10 more of Age counts as much as 5 more of Staff."


def test_every_shape_of_rule_has_a_picture(shops, tmp_path):
    rules = [
        "Area > 30 and Area <= 50",
        "Area > 30 and Area <= 50 and Age > 3",
        'Area > 30 and Region is "North" and Floor is blank',
        'Region is not "North" and month(Opened) is "May"',
        'Opened > 2024-03-01 and weekday(Opened) is "Monday"',
        'Age + 12 * (Region is "North") > 30',
        "Age + 2 * Staff - 0.1 * Area <= 30",
        "0 * Age + 0 * Staff > 1",
        "Age + Floor > 1000000",
        'Region is "Nowhere"',
        'weekday(Opened) is "Monday"',
        "Area is blank",
        "Area between 30 and 30",
        "Area between 30 and 60 and Age >= 20",
        'hour(Opened) is "00"',
        "Area > 5 and Age > 5 and Staff is blank",
    ]
    slopes = [
        "* Area",
        "per 10 of Area from 30 to 80",
        "per Floor from 3 down",
        'per Age from 10 up if Region is "Nowhere"',
        "per month of Opened from 2024-03-01 up if Area between 30 and 60",
    ]
    lines = [*(f"if {rule}" for rule in rules), *slopes]
    type_formula(shops, "Sales = 1" + "".join(f"\n + 1 {line}" for line in lines))
    shops.tab("In words")
    for index in range(len(lines)):
        shops.document.select_rule(index)
        chart = shops.find(RuleChart)
        assert chart.picture.rule == shops.document.rule
        assert chart.sentence.text()
        assert isinstance(chart.details_at(*chart.plot.vb.viewRect().center().toTuple()), str)
        assert len({len(row) for row in chart.cells()}) == 1
        chart.save(tmp_path / "picture.svg")


class TestInGerman:
    @pytest.fixture(autouse=True)
    def german(self):
        usual = QLocale()
        QLocale.setDefault(QLocale("de_DE"))
        yield
        QLocale.setDefault(usual)

    def test_the_list_follows_the_locale_and_the_text_does_not(self, shops):
        shops.document.select_rule(SUM)
        shops.enter("Amount", "1.234,5")
        assert listed(shops, rule_list.AMOUNT)[SUM] == "+1.234,5"
        assert listed(shops)[SUM] == "if 0,5 × Age + Staff is over 20"
        shops.tab("As text")
        assert "+ 1234.5 if 0.5 * Age" in shops.find(QPlainTextEdit).toPlainText()


def test_rows_fit_their_text_when_the_width_changes(qtbot):
    grid = Grid("Changes", ["Now", "Rounded"], wide=[0, 1])
    qtbot.addWidget(grid)
    grid.setRowCount(1)
    for side in (0, 1):
        grid.put(0, side, "a rule in so many words " * 3)
    grid.fit_to_text()
    grid.show()
    heights = []
    for width in (1300, 350, 1300):
        grid.resize(width, 400)
        qtbot.waitUntil(lambda width=width: grid.columnWidth(1) == pytest.approx(width / 2, abs=20))
        needed = max(grid.sizeHintForRow(0), grid.verticalHeader().sectionSizeHint(0))
        qtbot.waitUntil(lambda needed=needed: grid.rowHeight(0) == needed)
        heights.append(grid.rowHeight(0))
    assert heights[0] == heights[2] < heights[1]


def test_an_edited_formulas_figures_and_present_step_fit_a_small_screen(shops):
    page = shops.workspace.model_page
    shops.window.resize(1280, 660)
    shops.document.select_rule(THRESHOLD)
    shops.tab("History")
    for amount in ("51,000", "52,000", "53,000", "54,000"):
        shops.enter("Amount", amount)
    assert shops.window.size().toTuple() == (1280, 660)
    for cell in (page.verdict.mse, page.verdict.change):
        assert cell.width() >= cell.sizeHint().width()
    steps = page.history.steps
    # Wrapping the text and then scrolling takes several turns of the event loop.
    shops.wait_until(lambda: steps.viewport().rect().contains(steps.visualRect(steps.currentIndex())))


def test_the_editor_never_covers_its_own_rule(opened):
    type_formula(opened, "Sales = 1" + "".join(f" + 1 if Area > {20 + step}" for step in range(30)))
    opened.tab("In words")
    opened.document.select_rule(29)
    opened.settle()
    rules = opened.find(Grid, "Rules")
    assert rules.viewport().rect().contains(rules.visualRect(rules.currentIndex()))
