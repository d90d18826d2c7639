"""`bann forecast`, as a user calls it."""

from pathlib import Path

import pandas as pd
import pytest

from bann_desktop.cli import main
from tests.project.forecast.series import ledger, sales, wide


@pytest.fixture
def bann(tmp_path, monkeypatch, capsys):
    """Returns what a command prints, or with `fails`, its complaint."""
    monkeypatch.chdir(tmp_path)
    for name, frame in {"sales": sales(), "ledger": ledger(), "wide": wide(sales())}.items():
        frame.to_csv(f"{name}.csv", index=False)

    def run(line, fails=False):
        assert main(line.split()) == (1 if fails else 0)
        out, err = capsys.readouterr()
        return err if fails else out

    return run


def test_the_forecast_is_that_of_training_and_predicting(bann):
    printed = bann("forecast sales.csv --target sales --periods 15 -o out.csv --save out.bann")
    assert "From 2024-01 to 2025-03" in printed
    assert bann("show out.bann") in bann("train sales.csv --target Sales --style plain")
    made = pd.read_csv("out.csv")
    assert (list(made), len(made)) == (["Date", "City", "prediction", "prediction_low", "prediction_high"], 45)
    made.assign(City=made.City.str.removeprefix("'"))[["Date", "City"]].to_csv("future.csv", index=False)
    bann("predict out.bann future.csv -o again.csv")
    assert pd.read_csv("again.csv")[list(made)].equals(made)
    bann("forecast wide.csv --target Value --periods 15 -o out.xlsx")
    assert pd.read_excel("out.xlsx", engine="openpyxl").prediction_high.values == pytest.approx(
        made.prediction_high.values
    )


@pytest.mark.parametrize(("flags", "rows", "level"), [("", 2, 14_000), ("--by Region", 4, 7000), ("--average", 2, 90)])
def test_a_ledger_is_gathered_first(bann, flags, rows, level):
    printed = bann(f"forecast ledger.csv --target Sales --periods 2 --per month {flags} -o out.csv")
    made = pd.read_csv("out.csv")
    assert (len(made), made.Date[0], made.prediction.mean()) == (rows, "2024-03-01", pytest.approx(level, rel=0.15))
    assert "2024-03 is left out as unfinished" in printed


def test_blank_places_join_those_that_are_called_so(bann):
    frame = ledger()
    frame.loc[::3, "Region"], frame.loc[1::9, "Region"] = "(blank)", None
    frame.to_csv("ledger.csv", index=False)
    bann("forecast ledger.csv --target Sales --periods 1 --per month --by Region -o out.csv")
    assert sorted(pd.read_csv("out.csv").Region.str.removeprefix("'")) == ["(blank)", "North", "South"]


def test_a_year_and_a_month_stand_for_their_date(bann):
    frame = ledger(days=1095)
    frame.assign(Year=frame.Date.dt.year, Month=frame.Date.dt.month).drop(columns="Date").to_csv("t.csv", index=False)
    bann("forecast t.csv --target Sales --periods 1 --per month --date Year -o out.csv")
    assert pd.read_csv("out.csv").Date.tolist() == ["2024-01-01"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("sales.csv --periods 61 -o out.csv", "from 1 to 60"),
        ("sales.csv --periods 0 -o out.csv", "from 1 to 60"),
        ("sales.csv --periods 3 -o out.csv --date City", '"City" does not hold dates'),
        ("sales.csv --periods 3 -o out.csv --by Town", 'no column called "Town"'),
        ("sales.csv --periods 3 -o out.csv --by Date", "cannot be both"),
        ("sales.csv --periods 3 -o out.csv --per week", "not a series"),
        ("sales.csv --periods 3 -o out.txt", "must end in .csv or .xlsx"),
        ("sales.csv --periods 3 -o out.csv --save out.json", "must end in .bann"),
        ("sales.csv --periods 3 -o sales.csv", '"sales.csv" is a file that this was made from'),
        ("ledger.csv --periods 3 -o out.csv", "--per month"),
        ("ledger.csv --periods 3 -o out.csv --per month --weight Sales", "cannot have a weight"),
        ("sales.csv --periods 3 -o out.csv --average", "only with --per"),
        ("ledger.csv --periods 3 -o out.csv --per month --date Region", '"Region" does not hold dates'),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(bann, flags, complaint):
    assert complaint in bann(f"forecast {flags} --target Sales", fails=True)
    assert not list(Path().glob("out.*"))
