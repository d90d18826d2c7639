"""Each command, as a user calls it."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest

from bann_desktop.bundled import EXAMPLES
from bann_desktop.cli import main
from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import ADD
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.training.options import Method, Options, Style
from tests.data.tables import workbook
from tests.project.analyses import flats_csv, opened, trained

HOUSING = Path(__file__).parents[3] / "shared" / "tables" / "housing.csv"
TRAIN = ("train", "flats.csv", "--target", "Price", "-o", "new.bann")


@pytest.fixture
def bann(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has `flats.csv`, its project `p.bann` and a formula `f.txt`."""
    monkeypatch.chdir(tmp_path)
    Path("flats.csv").write_bytes(flats_csv())
    Path("f.txt").write_text('Price = 1000 + 600 if [Living area] > 70 - 250 if Heating is "fioul"')
    save_project(trained(), Path("p.bann"))

    def run(*words, fails=False):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert status in ((1, 2) if fails else (0,)), err
        assert len(err.splitlines()) == fails
        return SimpleNamespace(out=out, err=err)

    return run


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def numbers_of(name, column="prediction"):
    return np.array([float(row[column]) for row in rows_of(name)])


def used_by_inspect(bann, *flags):
    columns = json.loads(bann("inspect", "flats.csv", "--json", *flags).out)["columns"]
    return [column["name"] for column in columns if column["use"]]


def saved():
    return open_project(Path("new.bann"))


def test_inspect_accounts_for_rows_and_columns(bann):
    lines = [" ".join(line.split()) for line in bann("inspect", "flats.csv", "--target", "price").out.splitlines()]
    assert lines[0] == "flats.csv: 200 rows, 8 columns"
    assert "header on row 2" in lines[1]
    assert "ID number set aside 0 1 to 200" in lines
    assert any(line.startswith("Price number target 1 ") for line in lines)


@pytest.mark.parametrize(
    ("flags", "inputs"),
    [
        ((), ["Living area", "Floor", "Heating", "Sold", "Lift"]),
        (
            ("--use", "commission", "--ignore", "LivingArea", "--ignore", "Sold"),
            ["Floor", "Heating", "Lift", "Commission"],
        ),
    ],
)
def test_inspect_and_train_run_the_same_checks(bann, flags, inputs):
    inspected, report = bann("inspect", "flats.csv", "--target", "Price", *flags).out, bann(*TRAIN, *flags).out
    checks = inspected[inspected.index("Notices:") :]
    assert checks in report
    assert '"ID"' in checks
    assert '"Commission"' in checks
    assert used_by_inspect(bann, "--target", "Price", *flags) == list(saved().state.setup.inputs) == inputs


def test_reading_can_be_corrected(bann):
    Path("odd.txt").write_bytes("Zoné|Day|Sum\n1|03/04/2025|1,250\n2|05/04/2025|2,500\n".encode("cp850"))
    flags = ["--encoding=cp850", "--separator=|", "--header-row=1", "--as-category=ZONÉ"]
    for order, mark, day, total in [("day", "comma", "2025-04-03", 1.25), ("month", "point", "2025-03-04", 1250)]:
        out = bann("inspect", "odd.txt", "--json", *flags, f"--date-order={order}-first", f"--decimal={mark}").out
        zone, days, sums = json.loads(out)["columns"]
        assert (zone["name"], zone["kind"], days["min"], sums["min"]) == ("Zoné", "category", day, total)


def test_a_sheet_can_be_chosen(bann):
    rows = [["a", "b"], *([n, n * n] for n in range(9))]
    Path("two.xlsx").write_bytes(workbook({"Long": rows, "Short": rows[:4]}))
    assert json.loads(bann("inspect", "two.xlsx", "--json", "--sheet", "Short").out)["rows"] == 3


def test_train_holds_rows_out_and_finds_the_formula(bann):
    out = bann(*TRAIN).out
    state = saved().state
    assert out.startswith(f"{state.formula}\n")
    assert all(words in out for words in ("This formula", "Guessing the average", "Straight line", "at random"))
    assert f"±{PLAIN.rounded(state.assessment.errors.typical_miss)} " in out
    assert set(state.formula.columns) >= {"Living area", "Heating"}
    assert state.scoring_model().promised.r2 > 0.9
    assert state.formula == state.curve.steps[state.curve.recommended].formula


@pytest.mark.parametrize("rules", [0, 1])
def test_a_number_of_rules_is_fitted_on_all_rows(bann, rules):
    out = bann(*TRAIN, "--rules", rules).out
    assert "No rows were held out" in out
    assert (len(saved().state.formula.rules), len(saved().state.setup.folds.learnt)) == (rules, 199)


def test_train_without_an_output_prints_the_formula_and_saves_nothing(bann):
    before = set(Path().iterdir())
    out = bann("train", "flats.csv", "--target", "Price", "--rules", "2").out
    assert len(parse_formula(out.partition("\n\n")[0]).rules) == 2
    assert "Nothing was saved" in out
    assert set(Path().iterdir()) == before


def test_json_gives_the_formula_and_the_one_figure_that_the_project_has(bann):
    said = json.loads(bann(*TRAIN, "--json", "--split-at-random").out)
    state, errors = saved().state, saved().state.assessment.errors
    assert (said["formula"], said["rows"], said["folds"], said["sealed"]) == (str(state.formula), 199, "random", None)
    assert said["held_out"] == {"rows": 199, "typical_miss": errors.typical_miss, "mse": errors.mse, "r2": errors.r2}
    assert json.loads(bann(*TRAIN, "--json", "--rules", 1).out)["held_out"] is None


def test_a_refit_learns_from_the_sealed_rows_and_their_figure_is_from_before(bann):
    sealed, refitted = (json.loads(bann(*TRAIN, "--json", "--split-at=25%", *more).out) for more in ([], ["--refit"]))
    assert (sealed["rows"], sealed["sealed"]["rows"], refitted["rows"]) == (149, 50, 199)
    assert (refitted["sealed"], refitted["held_out"]) == (sealed["sealed"], sealed["held_out"])
    assert refitted["formula"] != sealed["formula"]


def test_the_plain_style_gives_the_windows_formula_and_no_advice_about_years(bann):
    out = bann("train", EXAMPLES[0].path, "--target", "Price", "--style", "plain").out
    analysis = Analysis.starting_from(
        Setup.of(read_table(open_source(EXAMPLES[0].path))).with_sure_orders(), Options(style=Style.PLAIN)
    )
    run = Run(State(analysis.state.setup.with_target("Price")), analysis.options)
    assert out.startswith(f"{run.outcome(list(run.steps())).formula}\n")
    assert "--split-by-time" not in out


def test_training_flags_reach_the_project(bann):
    flags = ["--method=paper", "--max-columns=1", "--max-formula-columns=1", "--without=and", "--seed=7"]
    assert "to predict later ones" in bann(*TRAIN, *flags, "--split-by-time=sold", "--refit").out
    assert saved().options == Options(Method.PAPER, 1, frozenset(RuleKind) - {RuleKind.AND}, 20, 1, 7)
    assert saved().state.setup.plan == FoldPlan(FoldsBy.TIME, "Sold", 7)
    bann(*TRAIN, "--split-by-group=Floor")
    assert saved().state.setup.plan == FoldPlan(FoldsBy.GROUP, "Floor", 0)


def test_a_yes_no_target_is_a_rate(bann):
    out = bann("train", "flats.csv", "--target=Lift", "--positive=NO", "--rules=1", "-o", "new.bann").out
    assert out.startswith('(Lift is "no") = ')
    formula, setup = saved().state.formula, saved().state.setup
    assert formula.scale is ADD
    assert formula.predict(setup.table).mean() == pytest.approx(setup.target.values.mean(), abs=0.01)


def test_every_form_of_a_model_shows_and_predicts_the_same(bann):
    state = trained().state
    for model in ("p.bann", "m.json", "m.txt"):
        if model != "p.bann":
            bann("export", "p.bann", "-o", model)
        assert bann("show", model).out == f"{state.formula}\n"
        bann("predict", model, "flats.csv", "-o", "out.csv")
        assert np.array_equal(numbers_of("out.csv"), state.formula.predict(state.setup.table))
    assert rows_of("out.csv")[7]["Living area"] == "ask"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_formula_saved_by_notepad(bann, encoding):
    Path("n.TXT").write_bytes("Prix = 1\r\n + 2 if Étage > 3\r\n".encode(encoding))
    assert parse_formula(bann("show", "n.TXT").out).columns == ("Étage",)


@pytest.mark.parametrize(("command", "model"), [("predict", "f.txt"), ("explain", "p.bann")])
def test_a_renamed_column_is_asked_about(bann, command, model):
    Path("next.csv").write_bytes(flats_csv().replace(b"Living area", b"Living areas m2"))
    assert '--rename "Living area" "Living areas m2"' in bann(command, model, "next.csv", "-o", "a.csv", fails=True).err
    bann(command, model, "next.csv", "-o", "a.csv", "--rename", "living area", "Living areas m2")
    bann(command, model, "flats.csv", "-o", "b.csv")
    assert np.array_equal(numbers_of("a.csv"), numbers_of("b.csv"))


def test_explained_rows_add_up(bann):
    bann("explain", "p.bann", "flats.csv", "-o", "shap.csv")
    *parts, last = rows_of("shap.csv")[0]
    assert (parts, last) == (["baseline", *trained().state.formula.columns], "prediction")
    assert sum(numbers_of("shap.csv", part) for part in parts) == pytest.approx(numbers_of("shap.csv"))


def test_sql_and_workbook_exports_take_their_flags(bann):
    bann("export", "f.txt", "-o", "f.sql", "--table", "my flats", "--dialect", "sqlite")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("""CREATE TABLE "my flats" AS SELECT 80 AS "Living area", 'fioul' AS Heating""")
        assert database.execute(Path("f.sql").read_text(encoding="utf-8")).fetchall() == [(80, "fioul", 1350)]
    bann("export", "f.txt", "-o", "f.xlsx", "--data", "flats.csv")
    assert openpyxl.load_workbook("f.xlsx")["Predictions"].max_row == 201


BAD_FILES = {
    "empty.csv": b"",
    "binary.csv": bytes(range(256)) * 20,
    "few.csv": b"x,y\n1,2\n3,5\n",
    "flat.csv": b"x,y,blank,same\n" + b"".join(b"%d,%d,,7\n" % (n * n % 11, n % 7) for n in range(30)),
    "useless.csv": b"ID,y\n" + b"".join(b"%d,%d\n" % (n, n % 7) for n in range(30)),
    "wrong.txt": b"y = 1\n + 2 if x = 3",
    "cut.bann": b"PK\x03\x04",
    "other.json": b"{}",
}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required: COMMAND"),
        ("trian", "invalid choice"),
        ("train flats.csv -o p.bann", "required: --target"),
        ("train flats.csv --targ Price -o p.bann", "--target"),
        ("train gone.csv --target y -o p.bann", 'no file called "gone.csv"'),
        ("train empty.csv --target y -o p.bann", "is empty"),
        ("train binary.csv --target y -o p.bann", '"binary.csv" is a binary file'),
        ("train few.csv --target y -o p.bann", "too few rows"),
        ("train flat.csv --target same -o p.bann", "constant"),
        ("train flat.csv --target blank -o p.bann", "blank in every row"),
        ("train useless.csv --target y -o p.bann", "No usable column"),
        ("train flats.csv --target Prise -o p.bann", 'Did you mean "Price"?'),
        ("train flats.csv --target Heating --scale add -o p.bann", "several answers"),
        ("train flats.csv --target Price -o flats.csv", "must end in .bann"),
        ("train flats.csv --target Price -o gone/p.bann", "folder does not exist"),
        ("train flats.csv --target Price -o p.bann --rules -1", "not a whole number"),
        ("train flats.csv --target Price -o p.bann --rules 201", "from 0 to 200"),
        ("train flats.csv --target Price -o p.bann --max-columns 4", "1, 2 or 3"),
        ("train flats.csv --target Price -o p.bann --rules 2 --split-by-time Sold", "not allowed with"),
        ("train flats.csv --target Price -o p.bann --split-by-time Heating", "order of time"),
        ("inspect .", "not an ordinary file"),
        ("inspect flats.csv --use ID --ignore id", "both --use and --ignore"),
        ("inspect flats.csv --ignore Flor", 'Did you mean "Floor"?'),
        ("inspect flats.csv --target Price --use Price", "cannot also be an input"),
        ("inspect flats.csv --target Price --positive 1", "two categories"),
        ("inspect flats.csv --positive yes", "needs --target"),
        ("inspect flats.csv --as-number Floor --as-date floor", "two kinds"),
        ("inspect flats.csv --encoding klingon", "klingon"),
        ("inspect flats.csv --separator ;;", "one character"),
        ("inspect flats.csv --header-row 5000", "cannot be at row 5000"),
        ("show flats.csv", "is not a model"),
        ("show wrong.txt", "Line 2"),
        ("show cut.bann", "damaged"),
        ("show other.json", '"other.json" is damaged, or is not a BANN model'),
        ("show untrained.bann", "no formula yet"),
        ("predict p.bann few.csv -o out.csv", '"Living area"'),
        ("predict p.bann flats.csv -o flats.csv", "made from"),
        ("predict p.bann copy.csv -o flats.csv", "made from"),
        ("predict p.bann flats.csv -o out.doc", ".xlsx"),
        ("predict f.txt flats.csv -o out.csv --rename Area x", "model's name first"),
        ("explain f.txt flats.csv -o out.csv", "only a .bann project"),
        ("export f.txt -o f.txt", "made from"),
        ("export f.txt -o out.pdf", "only a .bann project"),
        ("export p.bann -o out.doc", ".pdf or .docx"),
        ("export p.bann -o out.json --table t", "only to an .sql"),
        ("export p.bann -o out.sql --dialect oracle", "sqlite"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(bann, line, cause):
    for name, content in {**BAD_FILES, "copy.csv": flats_csv()}.items():
        Path(name).write_bytes(content)
    save_project(opened(), Path("untrained.bann"))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = bann(*line.split(), fails=True)
    assert cause in result.err
    assert result.out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(not HOUSING.exists(), reason="needs the California housing table beside the checkout")
def test_five_trained_rules_beat_the_authors_five_on_housing(bann):
    Path("f.txt").write_text(
        "MedValue = 1 + 1.27 if 0.08 * MedAge + MedInc > 65.46 + 1.01 if 0.59 * MedAge + MedInc > 63.56"
        " + 0.6 if MedInc > 28.2 + 0.36 if TotalBed > 622 + 0.27 if MedAge > 20"
    )
    bann("train", HOUSING, "--target", "MedValue", "--rules", "5", "-o", "new.bann")
    mse = {}
    for model in ("f.txt", "new.bann"):
        bann("predict", model, HOUSING, "-o", "out.csv")
        mse[model] = np.mean((numbers_of("out.csv") - numbers_of("out.csv", "MedValue")) ** 2)
    assert round(mse["f.txt"], 4) == 0.6696
    assert mse["new.bann"] <= 0.5
