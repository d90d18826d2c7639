"""Where pages end, as read back from the PDF."""

import shutil
import subprocess

import pytest

from bann_desktop.ui.report.blocks import Heading, Paragraph, Report, TableBlock, Voice
from bann_desktop.ui.report.pages import Pages, column_widths


@pytest.fixture
def words_by_page():
    if not shutil.which("pdftotext"):
        pytest.skip("poppler's pdftotext is not installed")

    def read(*blocks):
        pdf = Pages(Report("", blocks)).pdf()
        text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True).stdout
        return [page.split() for page in text.decode().split("\f")[:-1]]

    return read


def filler(lines):
    return Paragraph("\n".join(["filler"] * lines))


def listing(rows, **options):
    return TableBlock(("Heading",), [(f"r{row}",) for row in range(rows)], **options)


def rows_on(page):
    return [int(word[1:]) for word in page if word.startswith("r")]


@pytest.mark.parametrize("lines", range(54, 76, 2))
def test_a_short_table_stays_whole_with_its_title_and_its_small_print(words_by_page, lines):
    pages = words_by_page(filler(lines), Heading("Title"), listing(3), Paragraph("Small", Voice.SMALL))
    assert any({"Title", "Heading", "r0", "r1", "r2", "Small"} <= set(page) for page in pages)


@pytest.mark.parametrize("lines", range(2, 74, 7))
def test_a_long_table_has_each_row_once_under_its_headings_and_no_stragglers(words_by_page, lines):
    pages = [page for page in words_by_page(filler(lines), listing(70)) if rows_on(page)]
    assert [row for page in pages for row in rows_on(page)] == list(range(70))
    assert all(page.count("Heading") == 1 and len(rows_on(page)) >= 3 for page in pages)


def test_a_page_ends_between_the_cards_blocks(words_by_page):
    pages = words_by_page(listing(140, group_starts=range(0, 140, 7)))
    assert len(pages) > 2
    assert all(rows_on(page)[0] % 7 == 0 for page in pages)


def test_text_and_cells_longer_than_a_page_lose_nothing(words_by_page):
    long = " ".join(f"r{word}" for word in range(3000))
    for block in (Paragraph(long), TableBlock(("Heading",), [(long,)])):
        assert {row for page in words_by_page(block) for row in rows_on(page)} == set(range(3000))


def test_a_heading_that_wraps_keeps_all_its_lines(words_by_page):
    (page,) = words_by_page(TableBlock(["Words", "Actual ($)"], [["many words " * 40, "1"]], numeric=[1]))
    assert {"Words", "Actual", "($)"} <= set(page)


def test_a_table_too_wide_for_the_page_is_made_to_fit(words_by_page):
    cells = [f"{'9' * 25}{column}" for column in range(10)]
    (page,) = words_by_page(TableBlock(["Heading"] * 10, [cells], numeric=range(10)))
    assert set(cells) <= set(page)


def test_a_name_too_long_for_its_column_breaks_between_its_words(words_by_page):
    name = "total_finished_living_area_above_ground_level_measured_in_square_feet"
    (page,) = words_by_page(TableBlock(["Column", "Effect"], [[name, "many words " * 40]]))
    pieces = [word.replace("\N{ZERO WIDTH SPACE}", "") for word in page if "_" in word or word == "feet"]
    assert len(pieces) > 1
    assert "".join(pieces) == name
    assert all(piece.endswith("_") for piece in pieces[:-1])


def test_ranges_give_way_where_the_words_beside_them_have_no_room():
    cells = ["total_eve_minutes", "number_customer_service_calls is 4", "for each 10 that it is above 200 " * 2]
    widths = column_widths(TableBlock([*"abcdef"], [[*cells, "+14.6 to +17.5 points each", "1,795", "16%"]], [3, 4, 5]))
    assert widths[2] > widths[3]
