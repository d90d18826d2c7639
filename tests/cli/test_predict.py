import io
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from bann_desktop.cli import main
from bann_desktop.export.model_json import write_model
from bann_desktop.model.scoring.decisions import Top
from tests.project.scoring.tables import CLAIMS, LEAVERS, leavers, leaving


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    """Runs `bann predict` in a folder with a model that selects its top 7, and gives the status and what was said."""
    monkeypatch.chdir(tmp_path)
    write_model(replace(leaving(), decision=Top(7)).scoring_model(), Path("m.json"))
    leavers(200, 1).drop(columns="Left").to_csv("new.csv", index=False)

    def run(*flags, model="m.json", output="out.csv"):
        status = main(["predict", model, "new.csv", "-o", output, *flags])
        return status, "".join(capsys.readouterr())

    return run


def test_a_saved_decision_is_carried_and_a_flag_takes_its_place(predict):
    predict()
    assert pd.read_csv("out.csv").selected.sum() == 7
    _, said = predict("--top", "30")
    rows = pd.read_csv("out.csv")
    assert rows.Calls.tolist() == leavers(200, 1).Calls.tolist()
    assert rows["rank"].tolist() == rows.prediction.round(9).rank(method="first", ascending=False).tolist()
    assert rows.selected.tolist() == (rows["rank"] <= 30).tolist()
    assert "Selected 30 of 200 rows" in said


def test_a_cut_off_includes_its_own_value_and_the_reasons_are_for_the_decision(predict):
    predict("--cut-off", "0.5")
    rows = pd.read_csv("out.csv")
    assert rows.selected.tolist() == (10 * rows.Calls + 30 * (rows.Plan == "Monthly") >= 60).tolist()
    assert rows.reason_1[rows.selected == 1].str.contains(": +", regex=False).all()
    assert not rows.reason_1[rows.selected == 0].dropna().str.contains(": +", regex=False).any()


def test_a_text_formula_can_select_too(predict):
    Path("f.txt").write_text(LEAVERS)
    predict("--top", "5", model="f.txt")
    assert list(pd.read_csv("out.csv")) == ["Calls", "Plan", "prediction", "rank", "selected", "points"]


@pytest.mark.parametrize(
    ("flags", "output", "cause"),
    [
        (["--cut-off", "30"], "out.csv", "from 0 to 1"),
        (["--cut-off", "nan"], "out.csv", "must be a number"),
        (["--top", "0"], "out.csv", "must be from 1"),
        (["--like-input"], "out.xlsx", "is for a CSV"),
    ],
)
def test_a_flag_that_cannot_be_followed_is_refused(predict, flags, output, cause):
    status, said = predict(*flags, output=output)
    assert (status, cause in said, Path(output).exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("text", "separator", "decimal"),
    [
        ("Age;Years\n20;1,5\n40;2,5\n", ";", ","),
        ("Age;Years\n20;1.5\n40;2.5\n", ";", "."),
        ("Age\tYears\n20\t1.5\n40\t2.5\n", "\t", "."),
        ('Age,Years\n20,"1,5"\n40,"2,5"\n', ",", ","),
    ],
)
def test_like_input_keeps_the_separator_and_the_decimal_mark(predict, text, separator, decimal):
    Path("f.txt").write_text(CLAIMS)
    Path("new.csv").write_text(text)
    predict("--like-input", model="f.txt")
    rows = pd.read_csv(io.StringIO(Path("out.csv").read_text("utf-8-sig")), sep=separator, decimal=decimal)
    assert rows[["Years", "prediction", "rate"]].round(9).to_numpy().tolist() == [[1.5, 0.6, 0.4], [2.5, 0.5, 0.2]]
    predict(model="f.txt")
    assert pd.read_csv("out.csv").prediction.round(9).tolist() == [0.6, 0.5]
