"""The report, and the other exports, from the window."""

import json
import re
import sqlite3
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QListWidget, QPlainTextEdit

from bann_desktop.model.number_style import PLAIN, Caption
from bann_desktop.model.scoring.decisions import Top
from bann_desktop.project.report import FOR_A_REVIEWER, Cells, Drawing, Exhibit, GroupPair, ReportChoices
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.support.progress import SILENT
from bann_desktop.training.options import Options
from bann_desktop.ui.charts.effect_charts import ImportanceChart
from bann_desktop.ui.report.appendix import for_a_reviewer
from bann_desktop.ui.report.blocks import Heading, Paragraph, Report, TableBlock
from bann_desktop.ui.report.composing import OUTDATED, Material
from bann_desktop.ui.report.dialog import ReportPreview
from bann_desktop.ui.report.pages import Pages
from bann_desktop.ui.widgets.grid import Grid
from tests.ui.shop import FORMULA, THRESHOLD, type_formula, write_shops

HOSTILE = '<script>alert("x")</script> & <b>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.addresses = "", set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data + " "


def export(user, entry, path):
    user.menu(entry)
    user.pick_file(path)
    assert user.window.notice.text.startswith("Saved"), user.window.notice.text
    return path


def blocks_of(user, appendix=False):
    analysis = user.document.analysis
    choices = analysis.report.including(FOR_A_REVIEWER, appendix)
    return Material.gather(replace(analysis, report=choices), user.document.style).report(choices).blocks


def headings_of(blocks):
    return [block.text for block in blocks if isinstance(block, Heading)]


def words_of(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Heading | Paragraph))


def table_with(blocks, heading):
    found = next(block for block in blocks if isinstance(block, TableBlock) and heading in block.headings)
    return pd.DataFrame(found.rows, columns=found.headings)


@pytest.fixture
def leavers(user, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Age": random.integers(18, 80, 400), "Plan": random.choice(["basic", "plus", ""], 400)})
    frame["Left"] = np.where(random.random(400) < np.where(frame.Age < 30, 0.7, 0.15), "yes", "no")
    frame.to_csv(tmp_path / "leavers.csv", index=False)
    user.open(tmp_path / "leavers.csv")
    rules = (
        '+ 60 if Age < 30 + 3 if Plan is blank - 2 if Plan is not "plus" + 1 per Age from 70 up if Plan is not "basic"'
    )
    type_formula(user, f'(Left is "yes") = -50 points {rules}')
    return user


def test_the_web_page_is_self_contained_and_tells_of_each_edit(shops, tmp_path):
    document = shops.document
    document.select_rule(THRESHOLD)
    shops.enter("Name of the rule", HOSTILE)
    shops.enter("Amount", "500")
    document.set_note(document.analysis.position, f"Because {HOSTILE}")
    shops.enter("Amount", "7")
    shops.menu("Undo")
    page = Page(shops.save_report(tmp_path / "report.html", "Appendix for a reviewer"))
    assert "script" not in page.tags
    assert len(page.addresses) > 5
    assert all(address.startswith("data:image/png") for address in page.addresses)
    affected = document.analysis.done[-1].effect.rows_affected
    assert re.search(rf"from \+50 to \+500 Note: Because {re.escape(HOSTILE)} \S+ far worse {affected} ", page.text)
    assert "to +7 " not in page.text


def test_the_report_has_the_result_then_the_card_then_the_one_figure(shops):
    review, style, blocks = shops.document.review, shops.document.style, blocks_of(shops)
    assert headings_of(blocks) == ["What goes with Sales?", "What matters most", "The card", "How far to trust it"]
    assert blocks[2].text.startswith("Over 400 rows, Sales averages ")
    assert "±" not in words_of(blocks[:-1])
    assert re.findall(r"±([\d.]*\d)", blocks[-1].text) == [
        style.rounded(errors.typical_miss) for _, errors in review.scorecard.scores
    ]
    assert "+50" in list(table_with(blocks, "Band")["Effect"])
    assert list(table_with(blocks_of(shops, True), "Amount")["Amount"]) == [
        "100",
        "+50",
        "−20",
        "+30",
        "+15",
        "+10",
        "+5",
    ]


def test_a_report_on_a_gap_has_no_card_to_give_a_second_answer(shops):
    shops.document.set_report(ReportChoices(gap=GroupPair("Region", "North", "South")))
    assert [one for one in headings_of(blocks_of(shops)) if one in ("The card", "The rules")] == []
    assert "The rules" in headings_of(blocks_of(shops, appendix=True))


def test_the_word_document_has_the_same_content_as_real_headings_and_tables(shops, tmp_path):
    shops.document.set_report(ReportChoices(f"{HOSTILE}\x0b", "Open larger shops."))
    written, blocks = docx.Document(shops.save_report(tmp_path / "report.docx")), blocks_of(shops)
    headings = [one.text for one in written.paragraphs if one.style.name.startswith("Heading")]
    assert headings == [HOSTILE, *headings_of(blocks)[1:]]
    assert {one.text for one in blocks if isinstance(one, Paragraph)} <= {one.text for one in written.paragraphs}
    cells = [[cell.text for cell in row.cells] for row in written.tables[0].rows[1:]]
    assert cells == table_with(blocks, "Band").to_numpy().tolist()
    assert len(written.inline_shapes) == 1


def test_a_yes_no_report_has_chances_the_decision_and_how_blanks_and_new_categories_score(leavers):
    for count in (4, 40):
        leavers.document.set_decision(Top(count), f"Top {count}")
    blocks = blocks_of(leavers, True)
    assert [line for line in table_with(blocks, "Step").to_numpy().tolist() if "Top" in line[0]] == [["Top 40", ""]]
    assert blocks[2].text.startswith(
        "The list holds 40 of the 400 rows of leavers.csv: those predicted highest. Expect"
    )
    assert "typical miss" not in words_of(blocks).lower()
    assert table_with(blocks, "Total points")["0"].item() == "50%"
    assert table_with(blocks, "If it is blank").to_numpy().tolist() == [
        ["Plan", "rule 2 applies (+3 points)", "rule 3 applies (−2 points); rule 4 may apply"],
    ]
    leavers.menu("Report…")
    assert [field.accessibleName() for field in leavers.dialog.findChildren(QLineEdit)] == ["Title"]


def test_the_appendix_has_what_it_takes_to_repeat_the_analysis(shops):
    type_formula(shops, "Sales = 90 * 1.01 per crowding * 1.4 if Area > 65 where crowding = Staff / Area")
    shops.document.change_setup(lambda setup, _: setup.with_weighting("Age", None), "Weighted", "")
    shops.settle()
    blocks = blocks_of(shops, True)
    assert table_with(blocks, "Count")["Count"].astype(int).sum() == 400
    settings = dict(table_with(blocks, "Setting").to_numpy().tolist())
    assert (settings["File"], settings["Folds"], settings["Seed of the folds"]) == ("shops.csv", "5", "0")
    assert "held out at random" in words_of(blocks)
    assert settings["How rules combine"] == "As percentages that multiply"
    for words in ("calculated as Staff / Area", 'as much as its "Age"', str(shops.document.formula)):
        assert words in words_of(blocks)


def test_the_appendix_gives_the_options_of_training_and_not_those_set_since(shops):
    analysis = replace(shops.document.analysis, options=Options(seed=99))

    def settings(trained_with):
        state = replace(analysis.state, trained=analysis.state.formula, trained_with=trained_with)
        blocks = for_a_reviewer(analysis.then(state, "Trained"), PLAIN, SILENT)
        return dict(table_with(blocks, "Setting").to_numpy().tolist())

    assert settings(Options(seed=7))["Seed of the training"] == "7"
    assert "Seed of the training" not in settings(None)


def test_the_last_paragraph_never_has_a_page_to_itself(shops):
    material = Material.gather(shops.document.analysis, PLAIN)
    for lines in range(0, 40, 2):
        *before, _, _ = blocks = material.report(ReportChoices(conclusion="word\n" * lines)).blocks
        assert len(Pages(Report("", before))) == len(Pages(Report("", blocks)))


def test_a_card_that_would_pass_three_pages_gives_way_to_the_rules(shops):
    type_formula(
        shops, "\n".join(["Sales = 5", *(f"+ 1 if Area between {20 + n}.1 and {20 + n}.6" for n in range(85))])
    )
    blocks = blocks_of(shops)
    assert headings_of(blocks)[-2:] == ["The rules", "How far to trust it"]
    assert len(Pages(Report("", blocks))) <= 3


def test_the_users_words_and_sections_reach_the_preview_the_file_and_the_project(shops, tmp_path):
    shops.menu("Report…")
    preview = shops.find(ReportPreview)
    pages = len(preview.pages)
    shops.click("Appendix for a reviewer")
    assert len(preview.pages) > pages
    shops.click("Labels and units…")
    for place, text in ((1, "Weekly takings"), (2, "€")):
        shops.find(Grid).setCurrentCell(0, place)
        shops.find(QLineEdit).setText(text)
    shops.click("OK")
    shops.enter("Title", HOSTILE)
    shops.find(QPlainTextEdit, "Conclusion").setPlainText("Open larger shops.")
    shops.click("Save as web page…")
    shops.pick_file(tmp_path / "report.html")

    page = Page(tmp_path / "report.html")
    for words in (HOSTILE, "Open larger shops.", "Weekly takings averages €", "+€50", "Appendix"):
        assert words in page.text
    assert "script" not in page.tags
    save_project(shops.document.analysis, tmp_path / "shops.bann")
    reopened = open_project(tmp_path / "shops.bann")
    assert reopened.report == ReportChoices(HOSTILE, "Open larger shops.", frozenset())
    assert reopened.state.setup.caption("Sales") == Caption("Weekly takings", "€")


def test_what_is_added_follows_the_result_once_and_under_a_heading_of_its_own(shops):
    for rows in (5, 5, 6):
        shops.document.add_to_report(Exhibit("Calls", (Cells(("Name",), (("x",),) * rows),)))
    assert headings_of(blocks_of(shops))[2:6] == ["A closer look", "Calls", "Calls (2)", "The card"]


def test_the_preview_follows_work_that_ends_while_it_is_up(shops):
    shops.menu("Report…")
    shops.click("Appendix for a reviewer")
    pages = len(shops.find(ReportPreview).pages)
    shops.document.edit(lambda formula: replace(formula, rules=()))
    shops.settle()
    assert len(shops.find(ReportPreview).pages) < pages
    shops.document.go_to(0)
    shops.settle()
    assert shops.dialog is None


def test_what_is_on_screen_can_be_added_moved_and_removed_and_says_when_it_is_old(shops, tmp_path):
    shops.page("Explain")
    chart = shops.find(ImportanceChart)
    next(action for action in chart.findChildren(QAction) if action.text() == "Add to report").trigger()
    shops.document.add_to_report(Exhibit("Calls", (Cells(("Name",), ((HOSTILE,),)),)))
    picture, calls = shops.document.analysis.report.exhibits
    assert (picture.title, type(picture.parts[0])) == (chart.title.text(), Drawing)
    assert picture.parts[0] in blocks_of(shops)
    assert OUTDATED not in words_of(blocks_of(shops))

    save_project(shops.document.analysis, tmp_path / "shops.bann")
    assert open_project(tmp_path / "shops.bann").report.exhibits == (picture, calls)
    shops.document.delete_rule(0)
    assert OUTDATED in words_of(blocks_of(shops))
    shops.menu("Report…")
    shops.click("Down")
    assert shops.document.analysis.report.exhibits == (calls, picture)
    shops.click("Remove")
    assert shops.document.analysis.report.exhibits == (calls,)
    assert shops.find(QListWidget).item(0).text() == "Calls (from an earlier formula)"


@pytest.mark.parametrize(
    ("formula", "pages"),
    [("Sales = 5", 1), ("Sales = 5" + "".join(f"\n + 1 if Area > {20 + n}" for n in range(70)), 3)],
    ids=["no rules", "70 rules"],
)
def test_the_pdf_takes_the_pages_that_it_needs(shops, tmp_path, formula, pages):
    type_formula(shops, formula)
    content = shops.save_report(tmp_path / "report.pdf").read_bytes()
    assert max(pages - 1, 1) <= len(re.findall(rb"/Type /Page\b", content)) <= pages


@pytest.mark.parametrize(("answer", "rows"), [("1,000 rows", 1000), ("All 1,050 rows", 1050)])
def test_a_long_tables_workbook_has_a_thousand_live_rows_unless_all_are_asked_for(user, tmp_path, answer, rows):
    user.open(write_shops(tmp_path / "shops.csv", rows=1050))
    type_formula(user, FORMULA.partition("\n  -")[0])
    user.menu("Excel workbook")
    user.choose("Rows with live formulas", answer)
    user.click("Choose a file…")
    user.pick_file(tmp_path / "live.xlsx")
    predictions = pd.read_excel(tmp_path / "live.xlsx", "Predictions", engine="calamine")["prediction"]
    assert list(predictions) == list(user.document.review.predictions[:rows])
    assert ("the first 1,000" in user.window.notice.text) == (rows == 1000)
    accuracy = pd.read_excel(tmp_path / "live.xlsx", "Accuracy", engine="calamine").iloc[:, 0].tolist()
    assert ("Now, on the Predictions sheet" in accuracy) == (rows == 1050)
    listed = pd.read_excel(tmp_path / "live.xlsx", header=3, engine="calamine")["Prediction"]
    assert list(listed) == list(user.document.review.predictions)


def test_the_rules_go_to_a_csv_with_their_ranges_and_stability(shops, tmp_path):
    type_formula(shops, "Sales = 100 + 55 if Area > 65 + 9 if Age > 3; off + 5 if Opened > 2024-06-01")
    rules = pd.read_csv(export(shops, "Rules as CSV", tmp_path / "rules.csv"))
    assert list(rules) == ["line", "amount", "low", "high", "found_again"]
    real, idle = rules.itertuples()
    assert (real.line, real.amount, idle.line) == ("Area is over 65", 55, "Opened is after 2024-06-01")
    shown = certainty_of(shops.document.state).of_rule(0)
    assert (real.low, real.high) == pytest.approx((shown.low, shown.high), rel=1e-5)
    assert idle.low < 0 < idle.high
    assert real.found_again > 0.9 > 0.2 > idle.found_again


def test_the_query_scores_the_table_that_was_named(shops, tmp_path):
    shops.menu("SQL query")
    shops.enter("Table", "our shops")
    shops.pick_file(tmp_path / "score.sql")
    database = sqlite3.connect(":memory:")
    pd.read_csv(tmp_path / "shops.csv").to_sql("our shops", database)
    scored = pd.read_sql((tmp_path / "score.sql").read_text(encoding="utf-8"), database)
    database.close()
    assert list(scored["prediction"]) == list(shops.document.review.predictions)


def test_the_model_file_says_that_it_names_categories(shops, tmp_path):
    assert json.loads(export(shops, "Model file", tmp_path / "model.json").read_bytes())
    assert 'every category of "Region"' in shops.window.notice.text


def test_a_failed_export_says_why(shops, tmp_path):
    assert not shops.save_report(tmp_path / "report.odt").exists()
    assert ".html, .docx or .pdf" in shops.window.notice.text


@pytest.mark.parametrize(
    ("project", "said"),
    [
        ("cut-off.bann", "The others were held out for a test."),
        ("by-time.bann", "The others were held out for a test or have no value of Spend."),
    ],
)
def test_the_report_of_an_earlier_release_says_that_rows_were_held_out(user, tmp_path, project, said):
    user.open(Path(__file__).parents[2] / "compatibility" / "release-2" / project)
    assert said in Page(user.save_report(tmp_path / "report.html")).text
