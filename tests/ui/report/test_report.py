"""The report, and the other exports, from the window."""

import json
import re
import sqlite3
from html.parser import HTMLParser

import pandas as pd
import pytest

from bann_desktop.ui.report.blocks import Heading, Listing, Paragraph
from bann_desktop.ui.report.files import compose
from tests.ui.shop import THRESHOLD, type_formula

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


def test_the_web_page_is_self_contained_and_tells_of_each_edit(shops, tmp_path):
    document = shops.document
    document.select_rule(THRESHOLD)
    shops.enter("Name of the rule", HOSTILE)
    shops.enter("Amount", "500")
    document.set_note(document.analysis.position, f"Because {HOSTILE}")
    shops.enter("Amount", "7")
    shops.menu("Undo")
    page = Page(export(shops, "Report as a web page", tmp_path / "report.html"))
    assert "script" not in page.tags
    assert len(page.addresses) == 5
    assert all(address.startswith("data:image/png") for address in page.addresses)
    effect = document.analysis.done[-1].effect
    assert re.search(
        rf"from \+50 to \+500 Note: Because {re.escape(HOSTILE)} \S+ \S+% worse {effect.rows_affected} ", page.text
    )
    assert "to +7" not in page.text


def test_the_first_page_has_the_question_the_figures_and_every_rule(shops):
    review, style = shops.document.review, shops.document.style
    blocks = compose(shops.document.analysis, style).blocks
    first = blocks[: next(i for i, block in enumerate(blocks) if isinstance(block, Heading) and block.starts_page)]
    rivals = shops.document.setup.yardsticks(shops.document.setup.split.test)
    lead = next(block.text for block in first if isinstance(block, Paragraph) and block.look == "lead")
    assert first[0].text == "What goes with Sales?"
    assert re.findall(r"±([\d.]*\d)", lead) == [
        style.rounded(errors.typical_miss) for errors in (review.test, rivals.average, rivals.straight_line)
    ]
    (formula,) = (block for block in first if isinstance(block, Listing))
    assert [row[1] for row in formula.rows] == ["100", "+50", "−20", "+30", "+15", "+10", "+5"]


@pytest.mark.parametrize(
    ("formula", "pages"),
    [("Sales = 5", 3), ("Sales = 5" + "".join(f"\n + 1 if Area > {20 + n}" for n in range(70)), 5)],
    ids=["no rules", "70 rules"],
)
def test_the_pdf_takes_the_pages_that_it_needs(shops, tmp_path, formula, pages):
    type_formula(shops, formula)
    content = export(shops, "Report as PDF", tmp_path / "report.pdf").read_bytes()
    assert pages - 1 <= len(re.findall(rb"/Type /Page\b", content)) <= pages + 1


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
    shops.menu("Report as PDF")
    shops.pick_file(tmp_path / "report.docx")
    assert ".pdf or .html" in shops.window.notice.text
    assert not (tmp_path / "report.docx").exists()
