"""A new file's columns, codes, units and answers, against those of training."""

import numpy as np
import pytest

from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.project.scoring.matching import MissingColumnsError, read_for_model
from bann_desktop.project.storage.archive import read_formula
from bann_desktop.support.progress import SILENT


def source_of(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return Source("t.csv", "\n".join(map(";".join, rows)).encode())


def match(text, trained, new):
    formula, loaded = parse_formula(text), read_table(source_of(trained))
    seen = {column.name: SeenColumn.of(column, loaded.formats[column.name]) for column in loaded.table}
    model = ScoringModel(formula, {name: seen[name] for name in formula.source_columns}, seen.get(formula.target))
    return read_for_model(model, source_of(new), ReadSettings(), {}, SILENT)


@pytest.mark.parametrize(
    ("levels", "old", "new"),
    [
        (["1", "2", "X", "Y"], "2", "2.0"),
        (["01", "02", "10"], "02", "2"),
        (["TRUE", "FALSE"], "TRUE", "1"),
        (["TRUE", "FALSE"], "FALSE", "FALSCH"),
    ],
)
def test_codes_that_passed_through_a_spreadsheet(levels, old, new):
    matched = match(f'y = 0 + 1 if Code is "{old}"', {"Code": levels}, {"Code": [new]})
    assert matched.inputs["Code"].cell(0) == old
    assert f'"{new}" was taken for "{old}"' in matched.loaded.doubts[0]


def test_a_code_that_could_be_either_of_two_is_left_alone():
    matched = match('y = 0 + 1 if Code is "01"', {"Code": ["01", "001"]}, {"Code": ["1"]})
    assert (matched.inputs["Code"].cell(0), matched.loaded.doubts) == ("1", ())


def test_a_flag_that_became_true_and_false():
    matched = match("y = 0 + 1 if Flag > 0.5", {"Flag": ["1", "0", "1"]}, {"Flag": ["TRUE", "FALSE"]})
    assert matched.inputs["Flag"].values.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "is_said"),
    [("$5", "¥5", True), ("5 kg", "5 lb", True), ("5 lbs", "1 lb", False), ("$5", "5", False)],
)
def test_a_change_of_unit_is_named(old, new, is_said):
    matched = match("y = 0 + 1 if Size > 2", {"Size": [old, old]}, {"Size": [new]})
    assert any("in training" in doubt for doubt in matched.loaded.doubts) == is_said


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("y = 0; blanks count as (x = 5) + 1 * x", 5),
        ("y = 0 + 1 * x + 7 if x is blank", 7),
        ("y = 0 + 1 if x < -500", 1),
    ],
)
def test_a_text_formula_that_knows_of_blanks_takes_a_code_for_one(text, last):
    model, source = ScoringModel.bare(parse_formula(text)), source_of({"x": ["3", "40", "-999", "-999"]})
    assert model.formula.predict(read_for_model(model, source, ReadSettings(), {}, SILENT).inputs)[-1] == last


@pytest.mark.parametrize(
    ("positive", "trained", "new", "actual"),
    [
        ("Yes", ["Yes", "No"], ["yes", "No", "", "Maybe"], [1, 0, np.nan, np.nan]),
        ("Yes", ["Yes", "No"], ["1", "0"], [1, 0]),
        ("X", ["X", ""], ["", "x"], [0, 1]),
        ("2", ["1", "2"], ["2.0", "1", ""], [1, 0, np.nan]),
        ("1", ["1", ""], ["", "1"], [0, 1]),
        ("Bus", ["Bus", "Car", "Bike"], ["Car", "Bus"], [0, 1]),
        ("2", ["1", "2"], ["Yes", "No"], None),
    ],
)
def test_a_yes_no_target_however_it_is_coded(positive, trained, new, actual):
    def table(answers):
        return {"x": ["5"] * len(answers), "Left": answers}

    matched = match(f'(Left is "{positive}") = 0 + 1 if x > 2', table(trained), table(new))
    np.testing.assert_equal(matched.actual, actual)


def test_only_source_columns_are_needed_and_the_exposure_is_optional():
    text = "Claims per Years = 0.1\n * 2 if Ratio > 1\n where Ratio = Debt / Income"
    trained = {"Debt": ["1", "6"], "Income": ["2", "3"]}
    matched = match(text, trained, {"income": ["4"], "DEBT": ["6"], "years": ["0.5"]})
    assert (matched.inputs["Ratio"].cell(0), matched.exposure.tolist()) == (1.5, [0.5])
    assert match(text, trained, trained).exposure is None
    with pytest.raises(MissingColumnsError, match="Income"):
        match(text, trained, {"Debt": ["1"], "Ratio": ["2"]})


def test_a_calculated_exposure_is_worked_out_if_it_can_be():
    text = "Claims per Years = 0.1\n * 2 if Age > 30\n where Years = DAYS(Ended, Began) / 365"
    ages = {"Age": ["40"]}
    assert match(text, ages, ages | {"began": ["2021-01-01"], "ended": ["2023-01-01"]}).exposure.tolist() == [2]
    assert match(text, ages, ages | {"Years": ["3"]}).exposure.tolist() == [3]
    assert match(text, ages, ages | {"Began": ["2021-01-01"]}).exposure is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_formula_file_in_any_usual_encoding(tmp_path, encoding):
    text = 'Preis = 1\n  + 2 if Größe > 3\n  + 4 if Stadt is "München"'
    (tmp_path / "f.txt").write_bytes(text.encode(encoding))
    assert str(read_formula(tmp_path / "f.txt")) == text
