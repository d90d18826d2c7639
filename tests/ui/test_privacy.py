"""What leaves the app by default holds no cell that the analysis does not need."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QListWidget

from bann_desktop.cli import main
from bann_desktop.data.exclusions import Filter, parse_filter
from bann_desktop.data.loaded import ReadSettings, open_source
from bann_desktop.data.reader import read_again, read_cells
from bann_desktop.project.analysis import Analysis, ScoringRequest
from bann_desktop.project.shaping.carrying_over import with_new_data
from bann_desktop.project.storage.archive import open_project, save_project, what_it_holds

ROWS = 300
PRIVATE = ["SSN", "Email", "Notes", "Manager", "Bonus"]
SECRET = "Board pay, for nobody's eyes"


@pytest.fixture(scope="module")
def staff():
    random, people = np.random.default_rng(0), range(ROWS)
    years, grades = random.integers(0, 30, ROWS), random.choice(["junior", "senior"], ROWS)
    return pd.DataFrame(
        {
            "SSN": [f"{100 + one}-{10 + one % 80}-{7000 + 3 * one}" for one in people],
            "Employee": [f"Person{one:03} Surname" for one in people],
            "Email": [f"person{one}@example.com" for one in people],
            "Notes": [f"Was spoken to about matter {one} in private" for one in people],
            "Manager": random.choice(["Ann Leigh", "Ann  Leigh", "Bo Tran"], ROWS),
            "Bonus": ["disputed in court", *(random.integers(10**6, 10**7, ROWS - 1) + 0.25)],
            "Grade": ["chief executive", *grades[1:]],
            "Years": years,
            "Pay": 30_000 + 900 * years + 9_000 * (grades == "senior") + random.integers(0, 2_000, ROWS),
        }
    )


@pytest.fixture
def workbook(staff, tmp_path):
    with pd.ExcelWriter(tmp_path / "staff.xlsx", engine="xlsxwriter") as book:
        staff.to_excel(book, sheet_name="Staff", index=False)
        pd.DataFrame({"Who": [SECRET, "b", "c"], "Sum": [1, 2, 3]}).to_excel(book, sheet_name="Board", index=False)
        book.sheets["Board"].hide()
    return tmp_path / "staff.xlsx"


@pytest.fixture
def project(workbook, tmp_path):
    """Trained without the first person, who is left out by name."""
    flags = ["--target", "Pay", "--ignore", "Manager", "--ignore", "Bonus", "--style", "plain"]
    flags += ["--leave-out", 'Employee is "Person000 Surname"', "--order", "Manager", "Bo Tran", "Ann Leigh"]
    assert main(["train", str(workbook), *flags, "-o", str(tmp_path / "staff.bann")]) == 0
    return tmp_path / "staff.bann"


def all_text(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as packed:
        return "".join(packed.read(name).decode("latin-1") for name in packed.namelist())


def quoted_columns(staff, path):
    text = all_text(path)
    return [name for name in ("Employee", *PRIVATE) if any(str(cell)[:25] in text for cell in staff[name])]


@pytest.mark.parametrize("suffix", ["html", "json", "txt", "sql", "csv"])
def test_an_export_without_rows_quotes_no_column_that_is_set_aside(staff, project, suffix):
    analysis = open_project(project)
    setup = analysis.state.setup
    by_name = Filter(parse_filter('Email is "person7@example.com"', setup.table))
    state = analysis.state.with_setup(setup.leaving_out(by_name))
    save_project(analysis.then(state, "Left out rows where Email is person7@example.com"), project)
    exported = project.with_suffix(f".{suffix}")
    assert main(["export", str(project), "-o", str(exported)]) == 0
    assert "Grade" in all_text(exported)
    assert not quoted_columns(staff, exported)


def test_a_workbook_has_the_columns_that_it_needs_and_the_rows_in_use(staff, project, capsys):
    exported = project.with_name("live.xlsx")
    assert main(["export", str(project), "-o", str(exported)]) == 0
    assert '"Employee", "Grade", "Years" and "Pay" for 299 rows' in capsys.readouterr().out
    assert quoted_columns(staff, exported) == ["Employee"]
    assert "Person000" not in all_text(exported)
    assert "chief executive" not in all_text(exported)


def test_a_workbook_does_not_name_its_rows_by_a_column_that_the_user_ignores(staff, project):
    analysis, exported = open_project(project), project.with_name("live.xlsx")
    state = analysis.state.with_setup(analysis.state.setup.with_roles({"Employee": False}))
    save_project(analysis.then(state, "Ignored Employee"), project)
    assert main(["export", str(project), "-o", str(exported)]) == 0
    assert not quoted_columns(staff, exported)


def test_the_window_shows_a_workbooks_columns_before_saving(staff, project, user):
    user.open(project)
    user.menu("Excel workbook")
    listed = user.find(QListWidget, "Other columns")
    items = {listed.item(row).text(): listed.item(row) for row in range(listed.count())}
    assert [name for name, item in items.items() if item.checkState() is Qt.CheckState.Checked] == ["Employee"]
    items["Employee"].setCheckState(Qt.CheckState.Unchecked)
    items["Manager"].setCheckState(Qt.CheckState.Checked)
    user.click("Choose a file…")
    user.pick_file(project.with_name("live.xlsx"))
    assert quoted_columns(staff, project.with_name("live.xlsx")) == ["Manager"]


def test_the_window_keeps_a_table_that_was_edited_after_the_project_was_saved(staff, workbook, project, user):
    staff[1:].to_excel(workbook, index=False)
    before = workbook.read_bytes()
    user.open(project)
    user.menu("Excel workbook")
    user.click("Choose a file…")
    user.dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.pick_file(workbook)
    assert "Choose another name" in user.window.notice.text
    assert workbook.read_bytes() == before


def holds_the_hidden_sheet(project):
    with zipfile.ZipFile(project) as packed:
        has_workbook = any(packed.read(name).startswith(b"PK") for name in packed.namelist())
    return has_workbook or "Board" in all_text(project)


def test_a_project_holds_only_the_sheet_that_was_read_and_says_what_it_holds(capsys, project, workbook):
    assert "holds every row and column" in capsys.readouterr().out
    analysis = open_project(project)
    assert not holds_the_hidden_sheet(project)
    with_scored_file = replace(analysis, scoring=ScoringRequest(open_source(workbook)))
    save_project(with_scored_file, project)
    assert not holds_the_hidden_sheet(project)
    assert (workbook.name in what_it_holds(analysis), workbook.name in what_it_holds(with_scored_file)) == (False, True)


def test_a_sheet_that_was_seen_on_the_way_is_not_saved(project, workbook):
    trained = open_project(project).state
    analysis = Analysis.of(
        read_again(replace(trained.setup.loaded, source=open_source(workbook)), ReadSettings("Board"))
    )
    save_project(analysis.then(trained, "Trained"), project)
    assert [entry.description for entry in open_project(project).entries] == ["Trained"]
    assert not holds_the_hidden_sheet(project)


def test_the_sheet_that_is_kept_stands_for_its_workbook(project, workbook, capsys):
    state = open_project(project).state
    kept = state.setup.loaded
    whole = with_new_data(state, open_source(workbook)).setup.loaded
    assert (kept.sheets, whole.sheets) == (("Staff",), ("Staff", "Board"))
    assert kept.source.checksum == whole.source.checksum
    for settings in (ReadSettings(), ReadSettings(header_row=0)):
        one, other = (read_cells(read_again(loaded, settings)) for loaded in (kept, whole))
        assert (one.names, [*map(list, one.columns)]) == (other.names, [*map(list, other.columns)])
    assert main(["export", str(project), "-o", str(workbook)]) == 1
    assert "made from" in capsys.readouterr().err


@pytest.mark.parametrize("rate", ["", " per Months"])
def test_a_card_gives_no_actual_figure_for_a_band_of_one_person(staff, tmp_path, rate):
    staff[["Grade", "Years"]].assign(Months=1.5, Pay=staff.Pay + 0.25).to_csv(tmp_path / "staff.csv", index=False)
    (tmp_path / "typed.txt").write_text(f'Pay{rate} = 1 + 1 if Grade is "senior" + 1 if Grade is "junior"')
    project, typed = str(tmp_path / "staff.bann"), ["--from", str(tmp_path / "typed.txt")]
    flags = ["--target", "Pay", *typed, *(["--exposure", "Months"] if rate else [])]
    assert main(["train", str(tmp_path / "staff.csv"), *flags, "-o", project]) == 0
    for name in ("report.html", "book.xlsx"):
        assert main(["export", project, "-o", str(tmp_path / name)]) == 0
    assert all_text(tmp_path / "report.html").count(">too few<") == 1
    card = pd.read_excel(tmp_path / "book.xlsx", "Card", header=None, engine="calamine")
    actual = card.columns[(card == "Actual").any()][0]
    assert card.set_index(0).loc[["chief executive", "senior"], actual].isna().tolist() == [True, False]


@pytest.mark.parametrize(("bound", "highest"), [("", 70_000), ("never above 68000", 68_000)])
def test_a_model_file_gives_nobodys_own_target(staff, workbook, tmp_path, bound, highest):
    (typed := tmp_path / "typed.txt").write_text(f"Pay = 1 + 1 * Years {bound}")
    assert main(["train", str(workbook), "--target", "Pay", "--from", str(typed), "-o", str(tmp_path / "a.bann")]) == 0
    assert main(["export", str(tmp_path / "a.bann"), "-o", str(tmp_path / "model.json")]) == 0
    target = json.loads((tmp_path / "model.json").read_bytes())["target"]
    assert (target["low"], target["high"]) == (30_000, highest)
    assert 30_000 < staff.Pay.min() < staff.Pay.max() < 68_000


def test_a_weighted_card_says_that_its_averages_are(workbook, tmp_path):
    flags = ["--target", "Pay", "--weight", "Years", "--rules", "1", "-o", project := str(tmp_path / "a.bann")]
    assert main(["train", str(workbook), *flags]) == main(["export", project, "-o", str(tmp_path / "a.html")]) == 0
    assert "rows, weighted by Years, with nothing held equal" in all_text(tmp_path / "a.html")
