import csv
import io
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from bann_desktop.data.loaded import open_source
from bann_desktop.export.rows import CsvMarks, write_rows
from bann_desktop.project.scoring.matching import match_table
from bann_desktop.project.scoring.scored import Scored, score_source
from bann_desktop.project.scoring.scored_files import marks_like, write_explained, write_scored
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import SILENT, Progress
from tests.export.shops import NAMES, csv_rows, shop_analysis, shop_model, shop_rows, source_of

ADDED = ["prediction", "prediction_low", "prediction_high", "reason_1", "reason_2", "reason_3", "warnings"]
TYPED = [
    ["Code", "Week", "Region", "Floor area", "Staff", "Prediction"],
    ["007", "03/04/2024", " south ", "130,50", "8", 'says "hi";\nthen goes'],
    ["012", "3/5/2024", "NORTH", "n/a", "-1", "Été"],
]


def scored_into(path, rows=TYPED):
    write_scored(score_source(shop_model(), source_of(rows)), path)
    return path


def test_a_csv_has_every_row_as_typed_and_then_the_added_columns(tmp_path):
    header, first, second = written = csv_rows(scored_into(tmp_path / "out.csv"))
    assert [row[:6] for row in written] == TYPED
    assert header[6:] == ["prediction_2", *ADDED[1:]]
    assert (first[6], second[6]) == ("156", "100")
    assert float(first[7]) < 156 < float(first[8])
    assert first[9].startswith("Floor area is 130.5: +2")
    assert (first[-1], second[-1]) == ("", "unexpected blank: Floor area; out of range: Staff")


@pytest.mark.parametrize("split_now", [[TYPED[0], TYPED[2], *TYPED[1:]], [["Extra", *row] for row in TYPED]])
def test_rows_keep_their_own_cells_where_an_earlier_release_split_the_file_otherwise(tmp_path, split_now):
    model = shop_model()
    stored = replace(score_source(model, source_of(TYPED)).loaded, source=source_of(split_now))
    write_scored(Scored(model, match_table(model, stored, {})), tmp_path / "out.csv")
    assert [(row[0], row[6]) for row in csv_rows(tmp_path / "out.csv")[1:]] == [("007", "156"), ("012", "100")]


def test_a_workbook_has_numbers_as_numbers_and_codes_as_text(tmp_path):
    header, first, second = openpyxl.load_workbook(scored_into(tmp_path / "out.xlsx")).worksheets[0].values
    assert list(header[:6]) == TYPED[0]
    assert first[:7] == ("007", "03/04/2024", " south ", 130.5, 8, TYPED[1][5], 156)
    assert second[3:5] == ("n/a", -1)


@pytest.mark.parametrize(
    ("typed", "kept"), [("3.0999999046325684", pytest.approx(3.1)), ("3.0999999046325684123",) * 2]
)
def test_a_long_decimal_is_a_number_unless_that_would_lose_digits(tmp_path, typed, kept):
    rows = [TYPED[0], ["007", "03/04/2024", "south", typed, "8", ""]]
    _, row = openpyxl.load_workbook(scored_into(tmp_path / "out.xlsx", rows)).worksheets[0].values
    assert row[3] == kept


def test_a_workbooks_own_dates_and_truth_values_come_back_as_they_were(tmp_path):
    book, row = openpyxl.Workbook(), (datetime(2024, 4, 8), "South", 130.5, 8, True, datetime(2024, 1, 2, 3, 4), "007")
    book.active.append([*NAMES[:4], "Open", "Seen", "Code"])
    book.active.append(row)
    book.save(tmp_path / "next.xlsx")
    scored = score_source(shop_model(), open_source(tmp_path / "next.xlsx"))
    write_scored(scored, tmp_path / "out.xlsx")
    write_scored(scored, tmp_path / "out.csv")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1][:8] == (*row, 156)
    as_text = ["2024-04-08", "South", "130.5", "8", "TRUE", "2024-01-02 03:04:00", "007", "156"]
    assert csv_rows(tmp_path / "out.csv")[1][:8] == as_text


RUNNABLE = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "-1+2", "+1-555-0100", "-5\0+A1"]
HARMLESS = ["-5", "+3%", "-1 234,50 €", "-$7", "-1e-9", "-", "--", "a=b", "'=1", "", "x\0=1"]


def test_text_that_a_spreadsheet_would_run_is_guarded_in_a_csv_and_stays_text_in_a_workbook(tmp_path):
    texts = [*RUNNABLE, *HARMLESS]
    for name in ("out.csv", "out.xlsx"):
        write_rows(["=name", "n"], [texts, [-0.5] * len(texts)], len(texts), tmp_path / name, SILENT)
    expected = ["'=name", *("'" + text for text in RUNNABLE), *HARMLESS]
    assert [row[0] for row in csv_rows(tmp_path / "out.csv")] == expected
    assert {row[1] for row in csv_rows(tmp_path / "out.csv")[1:]} == {"-0.5"}
    assert "f" not in {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]}


def test_text_shaped_like_excels_own_markup_stays_text_in_a_scored_workbook(tmp_path):
    name, texts = "<r>name</r>", ["<r>a & b</r>", "<r><t>c</t></r>"]
    write_rows([name], [texts], len(texts), tmp_path / "out.xlsx", SILENT)
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]] == [name, *texts]


def test_a_long_file_keeps_its_order_and_reports_progress(tmp_path):
    rows, shares = [[*row, number] for number, row in enumerate(shop_rows(5000, seed=2))], []
    scored = score_source(shop_model(), source_of([[*NAMES, "Number"], *rows]))
    write_scored(scored, tmp_path / "out.csv", progress=Progress(shares.append))
    written = np.array([row[6:8] for row in csv_rows(tmp_path / "out.csv")[1:]], dtype=float)
    assert written.T.tolist() == [list(range(5000)), scored.predictions.tolist()]
    assert (len(shares) > 1, shares[-1], sorted(shares)) == (True, 1, shares)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_stopped_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(CancelledError):
        write_scored(
            score_source(shop_model(), source_of(TYPED)), tmp_path / name, progress=Progress(cancelled=lambda: True)
        )
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_source_is_never_overwritten(tmp_path):
    path, content = tmp_path / "next.csv", source_of(TYPED).content
    path.write_bytes(content)
    with pytest.raises(UserError, match="Choose another name"):
        write_scored(score_source(shop_model(), open_source(path)), tmp_path / ".." / tmp_path.name / "next.csv")
    with pytest.raises(UserError, match="Choose another name"):
        write_explained(shop_analysis(), open_source(path), path)
    with pytest.raises(UserError, match="Choose another name"):
        write_scored(score_source(shop_model(), source_of(TYPED)), path)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.pdf", ".csv or .xlsx"), ("gone/out.csv", "does not exist"), ("out.xlsx", "at most 1 rows")],
)
def test_a_destination_that_will_not_do_is_refused(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr("bann_desktop.export.book.MOST_ROWS", 1)
    with pytest.raises(UserError, match=cause):
        scored_into(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_explained_rows_add_up_from_the_average_of_the_fit_rows(tmp_path):
    state = shop_analysis().state
    write_explained(shop_analysis(), source_of(TYPED), tmp_path / "out.csv")
    header, *rows = csv_rows(tmp_path / "out.csv")
    values = np.array(rows, dtype=float)
    assert header == ["baseline", "Floor area", "Region", "Week", "Staff", "prediction"]
    assert values[:, 0] == pytest.approx([state.formula.predict(state.setup.table)[state.background].mean()] * 2)
    assert values[:, :-1].sum(axis=1) == pytest.approx([156, 100])
    assert values[:, -1].tolist() == [156, 100]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_text_stays_text_whatever_a_spreadsheet_splits_the_file_on(tmp_path, separator):
    texts = ["x;=1+1;y", "one\n=2+3", "a,@SUM(A1)", "b\t+A1", "\r=1", 'c;"=1"', "d; -A1", "7;-5"]
    write_rows(["Note"], [texts], len(texts), tmp_path / "out.csv", SILENT, CsvMarks(separator))
    content = (tmp_path / "out.csv").read_bytes().decode("utf-8-sig")
    for other in set(",;\t") - {separator}:
        pieces = [piece.strip('" ') for piece in re.split(f"[{other}\r\n]", content)]
        assert [piece for piece in pieces if piece.startswith(tuple("=@+-"))] in ([], ["-5"])
    read = [row[0].replace("'", "") for row in csv.reader(io.StringIO(content, newline=""), delimiter=separator)]
    assert read == ["Note", *texts]


def test_a_csv_can_be_written_as_its_source_was_with_chosen_rows(tmp_path):
    scored, path = score_source(shop_model(), source_of(TYPED)), tmp_path / "out.csv"
    write_scored(scored, path, rows=np.array([1, 0]), marks=marks_like(scored.loaded))
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file, delimiter=";")
    assert [row[:6] for row in rows] == [TYPED[2], TYPED[1]]
    assert rows[1][7] == str(scored.ranges[0][0]).replace(".", ",").removesuffix(",0")
    assert "," in rows[0][7] + rows[0][8] + rows[1][7] + rows[1][8]
