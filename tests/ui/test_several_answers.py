"""A question with several answers, through the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QListWidget

from bann_desktop.ui.report.composing import write_report
from bann_desktop.ui.widgets.grid import Grid
from tests.project.surveys import ANSWERS, TYPED, survey
from tests.ui.shop import type_formula


def open_survey(user, folder, frame):
    frame.to_csv(folder / "survey.csv", index=False)
    user.open(folder / "survey.csv")
    return user


@pytest.fixture
def typed(user, tmp_path):
    type_formula(open_survey(user, tmp_path, survey()), TYPED)
    return user


def type_in(user, grid, row, heading, text):
    column = [grid.horizontalHeaderItem(index).text() for index in range(grid.columnCount())].index(heading)
    grid.setFocus()
    grid.setCurrentCell(row, column)
    grid.edit(grid.currentIndex())
    QTest.keyClicks(grid.focusWidget(), text)
    QTest.keyClick(grid.focusWidget(), Qt.Key.Key_Return)
    user.settle()


def tick(user, *places):
    listing = user.find(QListWidget, "Answers")
    for place in range(listing.count()):
        listing.item(place).setCheckState(Qt.CheckState.Checked if place in places else Qt.CheckState.Unchecked)


def test_three_actions_give_a_formula_that_every_view_and_the_report_show(user, tmp_path):
    open_survey(user, tmp_path, survey()).train("View")
    assert set(user.document.formula.among) == set(ANSWERS)
    assert user.workspace.headline.figure.text().startswith("Right ")
    user.document.select_row(3)
    seen = []
    for title, page in (("Model", user.workspace.model_page), ("Explain", user.workspace.explain_page)):
        user.page(title)
        for _ in user.each_tab(page):
            seen += [one.text() for one in page.findChildren(QLabel) if one.isVisible()]
    for words in ("an answer's score", "Its chances are", "The commonest mistake"):
        assert any(words in text for text in seen), words
    write_report(user.document.analysis, tmp_path / "report.html")
    assert "“Too &lt;b&gt;much” is " in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_list_of_rules_has_a_column_to_edit_for_each_answer(typed):
    typed.tab("In words")
    rules = typed.find(Grid, "Rules")
    for in_view in ANSWERS[::-1]:
        typed.choose("Answer in view", in_view)
        assert [line[2:5] for line in rules.cells()[:3]] == [[*ANSWERS], ["10", "0", "−30"], ["−10", "−5", "+45"]]
    type_in(typed, rules, 1, ANSWERS[2], "60")
    type_in(typed, rules, 0, ANSWERS[1], "7")
    assert (typed.document.formula.rules[0].by_answer, typed.document.formula.starts) == ((-10, -5, 60), (10, 7, -30))
    assert typed.document.analysis.done[-2].description.endswith("from +45 points to +60 points")
    typed.menu("Undo")
    typed.menu("Undo")
    assert str(typed.document.formula) == TYPED


def test_the_card_has_a_column_to_edit_for_each_answer(typed):
    typed.tab("Card")
    card = typed.find(Grid, "Rate card")
    bands = [card.text_at(row, 0).strip() for row in range(card.rowCount())]
    assert [card.text_at(bands.index("20 to 80"), column) for column in (1, 2, 3)] == [
        "−4 per 10",
        "+0.5 per 10",
        "+6 per 10",
    ]
    type_in(typed, card, bands.index("USA"), ANSWERS[2], "30")
    type_in(typed, card, bands.index("Sweden"), ANSWERS[1], "8")
    assert [rule.by_answer for rule in typed.document.formula.rules] == [(-10, -5, 30), (-4, 0.5, 6), (0, 8, 0)]


def test_adding_refitting_and_rounding_fit_every_answer(typed):
    typed.tab("In words")
    typed.click("Add a whole column…")
    typed.choose("Column", "Country")
    typed.click("Add")
    typed.click("Refit amounts")
    typed.click("Round…")
    typed.dialog.confirm.click()
    typed.settle()
    formula, (table, target) = typed.document.formula, typed.document.state.fit_rows()
    in_usa = table["Country"].is_one_of(["USA"])
    assert formula.outputs(table)[:, in_usa].mean(axis=1) == pytest.approx(
        target.truths[:, in_usa].mean(axis=1), abs=0.04
    )


def test_several_answers_can_together_count_as_yes(user, tmp_path):
    frame = survey().assign(Shoe=lambda rows: rows.Shoe % 5 + 1)
    open_survey(user, tmp_path, frame).choose("Column to predict", "Shoe")
    assert user.document.setup.target.kind.has_units
    user.choose("Answer that counts as yes", "Several of them…")
    tick(user, 3, 4)
    user.click("Predict them")
    assert user.document.setup.target.values.tolist() == (frame.Shoe >= 4).tolist()
    user.choose("Answer that counts as yes", "None: a chance for each")
    assert user.document.setup.target.among == tuple("12345")


def test_of_too_many_answers_it_asks_which_to_keep(user, tmp_path):
    open_survey(user, tmp_path, survey().assign(View=[f"A{row % 15:02}" for row in range(900)]))
    user.choose("Column to predict", "View")
    user.click("Cancel")
    assert (user.document.setup.target, user.workspace.headline.target.currentIndex()) == (None, -1)
    user.choose("Column to predict", "View")
    tick(user, *range(12))
    assert not user.dialog.confirm.isEnabled()
    tick(user, 0, 2)
    user.click("Predict them")
    assert user.document.setup.target.among == ("A00", "A02", "Other")
