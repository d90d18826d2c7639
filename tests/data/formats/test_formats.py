"""Encodings, separators, quotes and workbooks; and files that are no tables, or too large."""

import csv
import gzip
import io
import shutil
import struct
import subprocess
import sys
import zipfile
from datetime import date, datetime, time

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from bann_desktop.data.formats import delimited
from bann_desktop.data.formats import workbook as workbook_reader
from bann_desktop.data.loaded import Source, open_source, pasted_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.table import ColumnFormat, Kind
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress
from tests.data.tables import as_typed, contents, read, said, workbook

TABLE = [["Farm", "Cows"], ["Elm", 12], ["Oak", 31], ["Ash", 7]]
CLEAN = {"Farm": ["Elm", "Oak", "Ash"], "Cows": [12, 31, 7]}


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def with_saved_results(formula, results):
    """A workbook whose column b has the formula, in which {0} is the row's number, and these results for it."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as written:
        sheet = written.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, formula.format(row + 1), None, result)
    return saved.getvalue()


def ods(rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def ods_row(rows, columns, value=None):
    held = "" if value is None else f' office:value-type="float" office:value="{value}"'
    cell = f'<table:table-cell table:number-columns-repeated="{columns}"{held}/>'
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((name, "Zürich 東京") for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        ("cp1252", "Crème €5 Größe m² São_João"),
        ("cp1252", "Þórshöfn Ísafjörður Reykjavík"),
        ("cp1250", "Łódź Gdańsk Wrocław Białystok"),
        ("cp1250", "Plzeň Třebíč Děčín Přerov Brno Ostrava Olomouc České_Budějovice"),
        ("cp1254", "İstanbul Eskişehir Muğla Aydın"),
        ("mac_roman", "Zürich Genève Café Köln"),
        ("cp850", "Zürich Genève Café Köln"),
        ("cp1251", "Москва Казань Самара Новосибирск"),
        ("cp1253", "Αθήνα Θεσσαλονίκη Πάτρα Ηράκλειο"),
        ("cp932", "東京都 大阪府 さいたま市 名古屋"),
        ("gb18030", "北京市 上海市 广州市 深圳市"),
        ("big5", "台北市 高雄市 新竹縣 台中市"),
        ("cp949", "서울특별시 부산광역시 대구 인천"),
    ],
)
def test_encodings(encoding, words):
    text = "Town,Size\n" + "".join(f"{word},{size}\n" for size, word in enumerate(words.split()))
    loaded = read(text.encode(encoding))
    assert contents(loaded)["Town"] == words.split()
    assert ("not UTF-8" in said(loaded)) != encoding.startswith("utf")


@pytest.mark.parametrize(("encoding", "words"), [("cp1252", "£5 Niño Åre"), ("cp1250", "Plzeň Třebíč Děčín Přerov")])
def test_too_few_words_to_tell_the_encoding_get_a_notice_and_can_be_put_right(encoding, words):
    content = ("Town,Size\n" + "".join(f"{word},1\n" for word in words.split())).encode(encoding)
    guessed = read(content)
    assert f'gives "{contents(guessed)["Town"][0]}". If that looks wrong' in said(guessed)
    assert contents(read(content, encoding=encoding))["Town"] == words.split()


@pytest.mark.parametrize("ending", [bytes(500), b"\x1a"], ids=["zeros", "end-of-file mark"])
def test_padding_after_the_last_row(ending):
    assert contents(read(b"Farm,Cows\nElm,12\nOak,31\nAsh,7\n" + ending)) == CLEAN


def test_one_accent_among_many_digits():
    content = "Size,Größe\n" + "".join(f"{row},{row * 7.25}\n" for row in range(300))
    assert read(content.encode("cp1252")).table.names == ("Size", "Größe")


def test_a_stray_byte_does_not_spoil_utf8():
    loaded = read("a,b\nZürich,1\nKöln,2\n".encode() + b"Caf\xe9,3\n", encoding="utf-8")
    assert contents(loaded)["a"] == ["Zürich", "Köln", "Caf\ufffd"]
    assert "could not be read as UTF-8" in said(loaded)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("1,5;2,5\n3,5;4,5\n", {"Column 1": [1.5, 3.5], "Column 2": [2.5, 4.5]}),
        ("Price, net;Tax, due\n1,5;2\n3;4,5\n", {"Price, net": [1.5, 3], "Tax, due": [2, 4.5]}),
        ("Tags,N\na;b;c,1\nd;e;f,2\n", {"Tags": ["a;b;c", "d;e;f"], "N": [1, 2]}),
        ("Net price\n1,5\n2,25\n", {"Net price": [1.5, 2.25]}),
        ("Town\nLe Mans\nParis, Texas\nSan Remo\nRome\n", {"Town": ["Le Mans", "Paris, Texas", "San Remo", "Rome"]}),
        ('Pipe,N\n5" wide,1\n6" wide,2\n', {"Pipe": ['5" wide', '6" wide'], "N": [1, 2]}),
        ('Pipe,N\n"open,1\nshut,2\n"a, b",3\n', {"Pipe": ['"open', "shut", "a, b"], "N": [1, 2, 3]}),
        ('Pipe,N\n"the "big", old one",1\nx,2\n', {"Pipe": ['the "big", old one', "x"], "N": [1, 2]}),
        ('N, Pipe\n1, "a, b"\n2, "c"\n', {"N": [1, 2], "Pipe": ["a, b", "c"]}),
        ('"Pipe,N"\n"a,1"\n"b,2"\n', {"Pipe": ["a", "b"], "N": [1, 2]}),
    ],
)
def test_separators_and_quotes(text, table):
    assert contents(read(text)) == table


@given(
    rows=st.lists(st.lists(st.text('ab,"\r\n é', max_size=6), min_size=2, max_size=4), min_size=1, max_size=12),
    end=st.sampled_from(["\r\n", "\n", "\r"]),
    chunk=st.integers(8, 60),
)
def test_splitting_undoes_the_csv_module_across_chunks(rows, end, chunk):
    text = io.StringIO()
    csv.writer(text, lineterminator=end, quoting=csv.QUOTE_MINIMAL if end == "\r\n" else csv.QUOTE_ALL).writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_RUN_BYTES", chunk)
        patch.setattr(delimited, "_RUN_BYTES_PER_COLUMN", 0)
        grid = delimited.split_cells("table.csv", text.getvalue().encode(), ",")
    assert [grid.row(index) for index in range(grid.height)] == [[cell.strip() for cell in row] for row in rows]


def test_pasted_cells():
    assert contents(read_table(pasted_source("Farm\tCows\r\nElm\t12\r\nOak\t31\r\nAsh\t7\r\n"))) == CLEAN


def test_the_sheet_with_the_table_is_chosen_and_can_be_changed():
    content = workbook(
        {"Notes": [["About"], ["Cows", "head of cattle"], ["Farm", "its name"]], "Void": [], "Herd": TABLE}
    )
    loaded = read(content)
    assert (contents(loaded), loaded.used.sheet, loaded.sheets) == (CLEAN, "Herd", ("Notes", "Void", "Herd"))
    assert '"Notes"' in said(loaded)
    assert read(content, sheet="Notes").used.sheet == "Notes"
    with pytest.raises(UserError, match='no sheet called "Flock"'):
        read(content, sheet="Flock")
    with pytest.raises(UserError, match="empty"):
        read(content, sheet="Void")


def test_scoring_finds_the_sheet_with_the_known_columns():
    content = workbook({"Big": [["x", "y"], *[[row, 2.5] for row in range(30)]], "Herd": TABLE})
    assert contents(read(content, {"cows": ColumnFormat(Kind.NUMBER)})) == CLEAN


def test_a_workbook_keeps_its_own_values_and_row_numbers():
    row = [1.234, "2,5", date(2024, 3, 4), datetime(2024, 3, 4, 5, 6), True, "007", time(8, 30)]
    loaded = read(workbook({"S": [[], [], [None, *"abcdefg"], [None, *row]]}))
    assert [cells[0] for cells in contents(loaded).values()] == [
        *(1.234, 2.5, "2024-03-04", "2024-03-04 05:06", "TRUE", "007", 8.5 * 3600)
    ]
    assert [cells[0] for cells in as_typed(loaded)] == row
    assert loaded.used.header_row == 3


def test_merged_cells_cover_their_rows_and_columns():
    def merge(book):
        for cells in ("A1:C1", "A2:A3", "B2:C2", "A4:A5"):
            book["S"].merge_cells(cells)

    rows = [["Herds"], ["Farm", "Cows"], [None, "old", "young"], ["Elm", 1, 2], [None, 3, 4], ["Oak", 5, 9]]
    assert contents(read(workbook({"S": rows}, merge))) == {
        "Farm": ["Elm", "Elm", "Oak"],
        "Cows old": [1, 3, 5],
        "Cows young": [2, 4, 9],
    }


def test_formulas_that_were_never_calculated_get_a_notice():
    assert "no saved result" in said(read(workbook({"S": [["a", "b"], [1, "=A2*2"], [2, "=A3*2"]]})))


@pytest.mark.parametrize(("results", "read_as"), [([0, 0], [None, None]), ([0, 4], [0, 4])])
def test_the_zeros_that_a_library_stores_for_formulas_are_no_results(results, read_as):
    loaded = read(with_saved_results("=(A{0}-1)*4", results))
    assert (contents(loaded)["b"], "no saved result" in said(loaded)) == (read_as, None in read_as)


def test_hidden_rows_are_read_and_counted():
    loaded = read(workbook({"S": TABLE}, lambda book: book["S"].row_dimensions.group(2, 3, hidden=True)))
    assert (contents(loaded), "hidden or filtered rows (2)" in said(loaded)) == (CLEAN, True)
    filtered = ods_row(1, 2, 2.5).replace("<table:table-row ", '<table:table-row table:visibility="filter" ')
    assert "hidden or filtered rows (1)" in said(read(ods(ods_row(3, 2, 1.5) + filtered)))


@pytest.mark.parametrize("suffix", ["xlsx", "xlsm", "xls", "ods"])
def test_each_kind_of_workbook_as_a_spreadsheet_program_saves_it(tmp_path, suffix):
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice (soffice) is not installed")
    rows = [["Farm", "Cows", "Seen"], ["Elm", "=3*4", date(2024, 3, 4)], ["Oak", 31.5, date(2024, 3, 25)]]
    (tmp_path / "herd.xlsx").write_bytes(workbook({"S": rows}))
    profile = f"-env:UserInstallation={(tmp_path.parent / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", suffix, "--outdir", "saved", "herd.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=600)
    loaded = read_table(open_source(tmp_path / "saved" / f"herd.{suffix}"))
    assert contents(loaded) == {"Farm": ["Elm", "Oak"], "Cows": [12, 31.5], "Seen": ["2024-03-04", "2024-03-25"]}


def test_a_refusal_gives_the_loader_s_own_cause():
    with pytest.raises(UserError, match=r"as a workbook \(\w+Error: .+\)"):
        read(b"\xd0\xcf\x11\xe0" + bytes(600))


def test_repeated_ods_cells_are_read_and_empty_ones_cost_nothing():
    loaded = read(ods(ods_row(3, 2, 1.5) + ods_row(1_000_000, 16_000)), header_row=0)
    assert contents(loaded) == {"Column 1": [1.5] * 3, "Column 2": [1.5] * 3}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n,,\r\n", "empty"),
        (b"Farm,Cows\n", "no rows"),
        (b"Herd report\n\nFarm,Cows,Milk\n", "no rows"),
        (b"%PDF-1.7 a,b", "PDF"),
        (bytes(range(256)) * 9, "binary"),
        (bytes(999), "binary"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), "compressed"),
        (b"<html><table>", "web page"),
        (b"<div>\n<table>\n<tr><td>1</td></tr>", "web page"),
        ("<style>td {}</style><table border=1>".encode("utf-16"), "web page"),
        (b"MIME-Version: 1.0\nContent-Type: multipart/related;", "web archive"),
        (b"<rows>\n <row><a>1</a></row>\n</rows>", "XML"),
        (b"[\n [1, 2],\n [3, 4]\n]", "JSON"),
        (b'[{"a": 1},\n{"a": 2}]', "JSON"),
        (zipped({"word/document.xml": "<a/>"}), "zip archive or a document"),
        (workbook({"S": TABLE})[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"a," * 6000 + b"\n1,2\n", "columns"),
        (b"a,b\n1," + b"x" * 200_000 + b"\n", "too long"),
        (b'a,b\n1,"' + b"x\n" * 100_000 + b'"\n', "too long"),
        (workbook({"S": TABLE}, lambda book: book["S"].cell(1_000_000, 4_000, 1)), "too large"),
        (ods(ods_row(1_000_000, 1_000, 1)), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_cause(content, words):
    with pytest.raises(UserError, match=words):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_ROWS", "a\n" + "1\n" * 20),
        ("MAX_CELLS", "a,b\n" + "1,2\n" * 6),
        ("MAX_UNPACKED_BYTES", workbook({"S": TABLE})),
    ],
    ids=["rows", "cells", "unpacked"],
)
def test_limits(monkeypatch, limit, content):
    monkeypatch.setattr(f"bann_desktop.data.loaded.{limit}", 10)
    with pytest.raises(UserError, match="too large"):
        read(content)


def test_files_that_cannot_be_opened(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="no file called"):
        open_source(tmp_path / "gone.csv")
    with pytest.raises(UserError, match="not an ordinary file"):
        open_source(tmp_path)
    (tmp_path / "big.csv").write_bytes(b"a,b\n1,2\n")
    monkeypatch.setattr("bann_desktop.data.loaded.MAX_FILE_BYTES", 5)
    with pytest.raises(UserError, match="too large"):
        open_source(tmp_path / "big.csv")


@pytest.mark.parametrize(
    "setting", [{"encoding": "rot13"}, {"encoding": "ascii"}, {"separator": "ab"}, {"decimal": "x"}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(UserError, match=next(iter(setting.values()))):
        read("é,b\n1,2\n", **setting)


@pytest.mark.parametrize("content", [b"a,b\n1,x\n2,y\n", workbook({"S": TABLE})], ids=["text", "workbook"])
def test_progress_rises_to_one_and_any_step_can_be_cancelled(content):
    source, shares = Source("table", content), []
    read_table(source, progress=Progress(shares.append))
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for stop in range(len(shares)):
        seen = []
        with pytest.raises(CancelledError):
            read_table(source, progress=Progress(seen.append, lambda seen=seen, stop=stop: len(seen) >= stop))


def test_the_notice_shows_a_word_as_it_was_read():
    assert '"Größe"' in said(read("Town,Größe\nKöln,1\nMünchen,2\n".encode("cp1252")))


def test_a_table_that_starts_like_a_bitmap_is_text():
    assert read("BMI,Größe\n21.5,180\n25.5,170\n".encode("cp1252")).table.names == ("BMI", "Größe")


@pytest.mark.parametrize("shift", range(3))
def test_a_sample_that_ends_within_a_character_is_still_utf8(shift):
    assert read("Town" + "s" * shift + "\n" + ("東京" * 10 + "\n") * 5000).used.encoding == "utf-8"


def test_an_accent_far_into_a_file_is_noticed():
    content = ("Town,Size\n" + "Bern,1\n" * 40_000 + "Zürich,2\n").encode("cp1252")
    assert read(content).table["Town"].levels == ("Bern", "Zürich")


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_the_usual_encoding_settles_all_but_unicode(encoding):
    source = Source("t.csv", "Town,Size\nPlzeň,1\n".encode(encoding))
    assert contents(read_table(source, usual_encoding="cp1250"))["Town"] == ["Plzeň"]


def test_the_usual_encoding_may_be_one_that_is_never_guessed():
    source = Source("t.csv", "Town,Size\nŠiauliai,1\nPanevėžys,2\n".encode("cp1257"))
    assert contents(read_table(source, usual_encoding="cp1257"))["Town"] == ["Šiauliai", "Panevėžys"]


@pytest.mark.parametrize("sign", ["£", "€", "¥"])
@pytest.mark.parametrize("encoding", [None, "cp1250", "cp1251", "mac-roman", "cp850"])
def test_a_currency_sign_in_any_encoding(sign, encoding):
    content = f'Shop,Sales\nElm,"{sign}1,200.50"\nOak,{sign}7.25\n'.encode("cp1252")
    assert contents(read(content, encoding=encoding))["Sales"] == [1200.5, 7.25]


def test_markup_in_a_table_s_cells_is_text():
    text = '<b>Farm</b>,<i>Cows</i>\n"<table>\n<tr>",1\nOak,2\n'
    assert contents(read(text)) == {"<b>Farm</b>": ["<table>\n<tr>", "Oak"], "<i>Cows</i>": [1, 2]}


def test_a_stray_cell_in_a_far_corner_is_left_out():
    loaded = read(workbook({"S": TABLE}, lambda book: book["S"].cell(1_048_576, 20, "x")))
    assert contents(loaded) == CLEAN
    assert "T1048576" in said(loaded)


def test_formulas_that_give_empty_text_were_calculated():
    loaded = read(with_saved_results('=IF(A{0}=2,"",A{0}*2)', [2, "", 6]))
    assert (contents(loaded)["b"], loaded.notices) == ([2, None, 6], ())


def test_a_workbook_with_its_parts_at_the_top_of_the_archive():
    def without_folders(text):
        return text.replace("xl/", "").replace("worksheets/", "")

    with zipfile.ZipFile(io.BytesIO(workbook({"S": TABLE}))) as archive:
        moved = {without_folders(name): without_folders(archive.read(name).decode()) for name in archive.namelist()}
    assert contents(read(zipped(moved))) == CLEAN


def test_a_binary_workbook():
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    rows = b""
    for index, (farm, cows) in enumerate(TABLE):
        second = (
            record(6, struct.pack("<II", 1, 0) + text(cows))
            if index == 0
            else record(5, struct.pack("<IId", 1, 0, cows))
        )
        rows += record(0, struct.pack("<I", index) + bytes(21)) + record(6, bytes(8) + text(farm)) + second
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    members = {
        "_rels/.rels": link.format(kinds + "officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": link.format(kinds + "worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": record(156, bytes(8) + text("rId1") + text("Herd")) + record(144) + record(132),
        "xl/worksheets/sheet1.bin": record(148, struct.pack("<4I", 0, 3, 0, 1))
        + record(145)
        + rows
        + record(146)
        + record(130),
    }
    assert contents(read(zipped(members))) == CLEAN


def test_a_loader_that_dies_is_only_a_refusal(monkeypatch):
    monkeypatch.setattr(workbook_reader, "_command", lambda: [sys.executable, "-c", "import os; os._exit(134)"])
    with pytest.raises(UserError, match="too large for the memory"):
        read(workbook({"S": TABLE}))


def test_a_loader_that_will_not_start_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(workbook_reader, "_command", lambda: [str(tmp_path / "gone")])
    with pytest.raises(UserError, match='gone" would not start'):
        read(workbook({"S": TABLE}))


def test_a_workbook_under_a_path_with_accents(tmp_path):
    path = tmp_path / "Größe 東京.xlsx"
    path.write_bytes(workbook({"Étable": TABLE}))
    assert contents(read_table(open_source(path))) == CLEAN


def test_a_loader_that_hangs_can_be_cancelled(monkeypatch):
    started = []
    monkeypatch.setattr(
        workbook_reader, "_command", lambda: started.append(1) or [sys.executable, "-c", "import time; time.sleep(600)"]
    )
    with pytest.raises(CancelledError):
        read_table(Source("t.xlsx", workbook({"S": TABLE})), progress=Progress(cancelled=lambda: bool(started)))
