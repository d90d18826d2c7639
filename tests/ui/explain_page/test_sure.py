"""How sure, through the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.report import GroupPair
from bann_desktop.project.storage.archive import open_project
from bann_desktop.training.certainty.intervals import RETRAININGS
from bann_desktop.ui.explain_page.comparing import GapCard
from bann_desktop.ui.explain_page.model_views import FOUND, RANGE, AmountsView
from bann_desktop.ui.explain_page.side_by_side import SideBySideView
from bann_desktop.ui.theme import DARK
from bann_desktop.ui.widgets.controls import TickList
from tests.ui.shop import BLANK, THRESHOLD


@pytest.fixture
def user_on_page(shops):
    shops.ask("How sure is it?")
    return shops


def reopened(user, path):
    user.menu("Save")
    user.pick_file(path)
    return open_project(path)


def test_a_range_that_includes_no_effect_is_marked(user_on_page):
    view = user_on_page.find(AmountsView)
    assert [view.rules.text_at(line, RANGE).endswith("?") for line in (THRESHOLD, BLANK)] == [False, True]
    assert "could be zero" in view.sentence.text()
    assert view.rules.isColumnHidden(FOUND)
    assert not view.chart.isVisible()


def test_the_mark_on_a_range_follows_the_theme(user_on_page):
    user_on_page.menu("Dark theme")
    ink = user_on_page.find(AmountsView).rules.item(BLANK, RANGE).foreground().color().name()
    user_on_page.menu("System theme")
    assert ink.upper() == DARK.warning


def test_stability_is_one_saved_step_that_outlasts_an_edit(user_on_page, tmp_path):
    user, document = user_on_page, user_on_page.document
    view = user.find(AmountsView)
    user.click("Check stability")
    assert int(view.rules.text_at(THRESHOLD, FOUND).rstrip("%")) > 80
    assert int(view.rules.text_at(BLANK, FOUND).rstrip("%")) < 20
    assert view.chart.sentence.text().startswith(f"Area came up in {RETRAININGS} of {RETRAININGS}")
    columns = user.find(QComboBox, "Column")
    for option in [columns.itemText(place) for place in range(columns.count())]:
        user.choose("Column", option)
        assert len(view.chart.cells()) > 1
        assert view.chart.details_at(0, 0).startswith(option.partition(":")[0])

    document.delete_rule(BLANK)
    assert reopened(user, tmp_path / "p.bann").state.retrainings == document.state.retrainings != ()
    for _ in range(2):
        user.menu("Undo")
    assert view.rules.isColumnHidden(FOUND)


def test_a_cancelled_check_changes_nothing(user_on_page):
    document, state = user_on_page.document, user_on_page.document.state
    user_on_page.click("Check stability", wait=False)
    document.jobs.cancel("stability")
    user_on_page.settle()
    assert document.state is state


def test_comparing_two_groups(user_on_page, tmp_path):
    user = user_on_page
    user.ask("Why do two differ?")
    user.choose("What to compare", "Region")
    user.choose("From group", "North")
    user.choose("To group", "North")
    card = user.find(GapCard)
    assert card.notice.text == "Choose two different groups."
    user.choose("From group", "South")
    assert "With Area, Age, Staff, Floor and Opened held equal" in card.sentence.text()
    assert "lower where Region is North than where it is South" in card.sentence.text()
    assert user.document.analysis.report.gap is None

    user.click("Lead the report with this gap")
    user.find(TickList).item(0).setCheckState(Qt.CheckState.Unchecked)
    user.choose("Within each", "Age")
    assert card.sentence.text().startswith("With Age, Staff, Floor and Opened held equal")
    assert card.table.rowCount() == 5
    assert reopened(user, tmp_path / "shops.bann").report.gap == GroupPair("Region", "North", "South", ("Area",), "Age")


def test_the_gap_speaks_of_the_formulas_own_amount_only_while_it_has_one(user_on_page):
    user, document = user_on_page, user_on_page.document
    user.ask("Why do two differ?")
    user.choose("What to compare", "Region")
    said = []
    for rule in ('Region is "North"', "Area > 50"):
        formula = parse_formula(f"{document.formula.target} = 100 + 5 if {rule}")
        document.step(lambda state, formula=formula: state.with_formula(formula), "Typed")
        user.settle()
        said.append("own amount for Region" in user.find(GapCard).sentence.text())
    assert said == [True, False]


def test_keeping_comparing_and_taking_back_a_formula(user_on_page, tmp_path):
    user, document = user_on_page, user_on_page.document
    first = document.formula
    user.menu("Keep this formula")
    user.enter("Name", "R&D <b>first")
    document.delete_rule(THRESHOLD)
    user.ask("Why do two differ?")
    user.choose("What to compare", "Two formulas")
    view = user.find(SideBySideView)
    assert view.sentence.text().endswith("“R&D <b>first” is better, beyond noise.")
    assert view.panes[0].card.rowCount() < view.panes[1].card.rowCount()
    assert view.rows.rowCount() > 10

    (kept,) = reopened(user, tmp_path / "p.bann").kept
    assert (kept.name, kept.state.formula) == ("R&D <b>first", first)
    user.click("Make current")
    assert document.formula == first
    user.menu("Undo")
    assert len(document.analysis.kept) == 1
    user.click("Forget")
    user.click("Forget it")
    assert not document.analysis.kept


def test_the_straight_line_can_be_taken_as_a_formula(user_on_page):
    user, line = user_on_page, user_on_page.document.review.scorecard.line
    user.ask("Why do two differ?")
    user.choose("What to compare", "Two formulas")
    user.click("Make current")
    assert any(rule.slope for rule in user.document.formula.rules)
    assert user.document.state.assessment.errors.typical_miss == pytest.approx(line.typical_miss, rel=0.01)
