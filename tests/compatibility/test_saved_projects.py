"""Files that earlier releases wrote. They are never regenerated: a new format version adds files beside them."""

import json
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from bann_desktop.data.loaded import Source, pasted_source
from bann_desktop.data.reader import read_again
from bann_desktop.model.dates import to_seconds
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.scoring.decisions import Costs
from bann_desktop.model.table import Column, Table
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.run import Run
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.storage.archive import VERSION, open_model, open_project, save_project
from bann_desktop.training.options import Options
from tests.project.analyses import own_errors

HERE = Path(__file__).parent


def test_a_project_of_every_version_is_kept():
    assert {path.name for path in HERE.glob("*.bann")} >= {f"project-v{n + 1}.bann" for n in range(VERSION)}


def validation_rows(name):
    """Of the present step, straight from the file. The writing release measured its figure on these."""
    with zipfile.ZipFile(HERE / name) as archive:
        saved = json.loads(archive.read("project.json"))
        split = saved["setups"][saved["history"][saved["position"]]["setup"]]["split"]
        return np.frombuffer(archive.read(split["validation"]), "<i4")


def test_a_version_1_project():
    analysis = open_project(HERE / "project-v1.bann")
    assert (len(analysis.entries), analysis.position, analysis.options.seed) == (8, 5, 3)
    assert analysis.entries[3].note == "Agreed <by> phone\n☎"
    assert analysis.entries[6].state.setup.plan.by is FoldsBy.TIME
    assert analysis.entries[7].state.formula.positive == "no"

    state, loaded = analysis.state, analysis.state.setup.loaded
    assert (loaded.table.rows, loaded.used.separator, loaded.unreadable["Living area"].texts) == (200, ";", ("ask",))
    assert state.setup.inputs == ("ID", "Living area", "Heating", "Sold", "Lift")
    assert (len(state.background), state.formula.rules[-1].locked) == (199, True)
    trained = analysis.entries[2].state
    assert np.isclose(own_errors(trained.at_step(2)).mse, trained.curve.steps[2].fit_mse)  # As its release measured.


def test_a_version_1_formula():
    formula = open_model(HERE / "formula-v1.txt")[0].formula
    table = Table.of(
        Column.of_numbers("Area [m²]", [80, 70.5, np.nan]),
        Column.of_numbers("if", [1, 2, np.nan]),
        Column.of_texts("Plan", ['12" PRO', "new", None]),
        Column.of_dates("Seen", [to_seconds(datetime(2024, 3, 1, 9, 31)), to_seconds(datetime(2024, 5, 5)), np.nan]),
    )
    assert (formula.target, formula.positive, formula.rules[0].name) == ("Left", "Yes", "Large")
    assert formula.predict(table).tolist() == [0.5 + 1 + 4 + 16 + 128, 0.5 - 2 + 8 + 16 + 32 + 256, 0.5 + 64]
    assert f"{formula}\n" == (HERE / "formula-v1.txt").read_text(encoding="utf-8")


def test_a_version_1_project_with_a_yes_no_target_a_time_split_and_edits():
    analysis = open_project(HERE / "project-v1-yes-no.bann")
    state, ((fit, held_out),) = analysis.state, analysis.state.setup.folds.folds
    assert str(state.formula).splitlines() == [
        '(Left is "Yes") = 0.08',
        '  + 0.45 if Calls > 5; name "Many calls"; locked',
        '  + 0.21 if Plan is "basic"',
        "  - 0.05 if Spend - 2 * Calls > 60",
    ]
    assert [entry.description for entry in analysis.entries[-2:]] == ["Edited a rule", "Added a rule"]
    assert (state.setup.plan.by, state.setup.plan.column, state.is_edited) == (FoldsBy.TIME, "Joined", True)
    assert (len(fit), len(held_out)) == (280, 120)
    assert np.isclose(
        state.assessment.among(np.isin(held_out, validation_rows("project-v1-yes-no.bann"))).errors.mse, 0.17683
    )


def test_a_version_1_formula_whose_columns_have_the_names_of_later_keywords():
    formula = open_model(HERE / "formula-v1-names.txt")[0].formula
    numbers = {"per": [3, 0], "from": [2, 3], "between": [5, 6], "down": [1, np.nan], "points": [4, 0]}
    numbers |= {"where": [0, 0], "hour": [8, 8], "year": [1999, 2001]}
    table = Table.of(*map(Column.of_numbers, numbers, numbers.values()), Column.of_texts("to", ["a", "b"]))
    assert formula.predict(table).tolist() == [10 + 1 + 2 + 4 + 8 + 16 + 64, 10 + 32 + 128]
    assert f"{formula}\n" == (HERE / "formula-v1-names.txt").read_text(encoding="utf-8")


def test_a_version_2_project():
    analysis = open_project(HERE / "project-v2.bann")
    state, setup = analysis.state, analysis.state.setup
    assert str(state.formula).splitlines() == [
        "Claims per Years = 2.86",
        "  * 0.97 per Age from 30 to 60",
        '  * 1.81 if Cover is "high"',
        "  where Years = Days / 365",
    ]
    assert (setup.knowledge.directions, setup.knowledge.orders) == ({"Age": -1}, {"Cover": ("low", "mid", "high")})
    assert (len(setup.left_out[0][1]), len(state.retrainings), state.decision.count) == (12, 30, 20)
    assert (analysis.options.style, analysis.kept[0].name, analysis.report.title) == ("plain", "First", "Who claims?")
    assert state.formula in state.curve.formulas
    is_validation = np.isin(state.assessment.rows, validation_rows("project-v2.bann"))
    assert np.isclose(state.assessment.among(is_validation).errors.mse, 3.6931452)


def test_a_version_2_formula():
    formula = open_model(HERE / "formula-v2.txt")[0].formula
    seen = [to_seconds(datetime(2024, 1, 1)), to_seconds(datetime(2019, 1, 1, 9))]
    table = formula.completed(Table.of(Column.of_numbers("Age", [30, 10]), Column.of_dates("Seen", seen)))
    assert np.allclose(formula.predict(table), [2 * 2 * 1.5**4 * 0.5, 2 * 4 * 3])
    assert f"{formula}\n" == (HERE / "formula-v2.txt").read_text(encoding="utf-8")


def test_version_2_formulas_that_use_the_rest_of_the_grammar():
    seen = [to_seconds(datetime(2024, 3, 3)), to_seconds(datetime(2024, 3, 10, 9))]
    table = Table.of(
        Column.of_numbers("Age", [30, 35]),
        Column.of_numbers("Floor [m²]", [40, np.nan]),
        Column.of_texts("Plan", ["a", "c"]),
        Column.of_dates("Seen", seen),
    )
    expected = {
        "amounts": [-0.5 + 60 + 8 + 32 + 64 + 128 + 256 + 512 + 33 * 1024, -0.5 + 70 - 40 + 72 + 64 + 56 * 1024],
        "points": [0.8, 1 / (1 + 2**0.5)],
        "no-rules": [250, 250],
        "typed": [100 * 1.5 * 0.5 * 3 * 2, 100 * 0.5**0.5 * 2],
    }
    for name, predictions in expected.items():
        path = HERE / f"formula-v2-{name}.txt"
        formula = open_model(path)[0].formula
        assert np.allclose(formula.predict(formula.completed(table)), predictions, rtol=1e-12)
        assert name == "typed" or f"{formula}\n" == path.read_text(encoding="utf-8")


def test_a_version_3_formula_with_bounds():
    path = HERE / "formula-v3-bounds.txt"
    formula = open_model(path)[0].formula
    assert formula.predict(formula.completed(Table.of(Column.of_numbers("Calls", [-9, 0, 9])))).tolist() == [1, 3.5, 5]
    assert f"{formula}\n" == path.read_text(encoding="utf-8")


def test_a_version_3_formula_with_doublings_and_an_amount_for_each_level():
    path = HERE / "formula-v3-levels.txt"
    formula = open_model(path)[0].formula
    table = Table.of(Column.of_numbers("Pack size", [8, 64, 1]), Column.of_texts("Product", ["tea", "Coffee", "Milk"]))
    assert formula.predict(table).tolist() == [100 + 20 - 48 + 4, 100 + 30 + 61, 100]
    assert f"{formula}\n" == path.read_text(encoding="utf-8")


def test_version_3_files_with_several_answers():
    analysis = open_project(HERE / "project-v3-answers.bann")
    assert analysis.entries[1].state.setup.target.answers == ("Rows", "Too little")
    assert analysis.state.assessment.errors.share_right == 0.525
    row = Table.of(Column.of_texts("Country", ["USA"]), Column.of_numbers("Age", [50]))
    odds = 2 ** (np.array([26 - 11 - 5, -41 + 36 - 12, -16 - 28 + 41]) / 20)
    for name in ("project-v3-answers.bann", "model-v3-answers.json", "formula-v3-answers.txt"):
        formula = open_model(HERE / name)[0].formula
        assert formula.outputs(row)[:, 0] == pytest.approx(odds / odds.sum())
        assert formula.positive == "Rows"


def test_a_version_3_formula_that_says_what_blanks_count_as():
    path = HERE / "formula-v3-blanks.txt"
    formula = open_model(path)[0].formula
    table = Table.of(Column.of_numbers("Age", [np.nan, 10]), Column.of_numbers("Net debt", [1, np.nan]))
    assert formula.predict(table).tolist() == [1 + 80 + 100, 1 + 20 + 1000]
    assert f"{formula}\n" == path.read_text(encoding="utf-8")


def test_a_version_2_project_that_uses_the_rest_of_the_format():
    analysis = open_project(HERE / "project-v2-everything.bann")
    state, setup = analysis.state, analysis.state.setup
    assert (len(analysis.entries), analysis.position, state.decision) == (15, 6, Costs(5, 1))
    assert (setup.weight, setup.plan.by) == ("Count", FoldsBy.GROUP)
    assert np.array_equal(state.background, setup.target.known_rows())
    assert (state.trained_with.style, analysis.entries[-3].state.trained_with.method) == ("plain", "paper")
    assert sum(entry.effect is not None for entry in analysis.measured().entries) == 10
    request = analysis.scoring
    scored = score_source(state.scoring_model(), request.source, request.settings, renames=request.renames)
    assert scored.matched.inputs["Spend"].values.tolist() == [1_500_000, 500_000]


def test_a_version_2_project_loses_its_workbooks_other_sheets_when_it_is_saved_again(tmp_path):
    before = open_project(HERE / "project-v2-everything.bann")
    save_project(before, tmp_path / "again.bann")
    whole, kept = (one.entries[-1].state.setup.loaded for one in (before, open_project(tmp_path / "again.bann")))
    assert (read_again(whole, whole.asked).sheets, read_again(kept, kept.asked).sheets) == (
        ("Notes", "Rows"),
        ("Rows",),
    )


@pytest.mark.parametrize("path", sorted(HERE.glob("project-v[12]*.bann")), ids=lambda path: path.stem)
def test_an_old_split_is_an_assessment_with_one_fold_that_outlasts_saving(path, tmp_path):
    analysis = open_project(path)
    save_project(analysis, tmp_path / "again.bann")
    for entry, again in zip(analysis.entries, open_project(tmp_path / "again.bann").entries, strict=True):
        state = entry.state
        if state.formula is None:
            continue
        assert again.state.assessment.errors == state.assessment.errors
        if state.validation and not state.is_edited and len(state.background) < len(state.setup.unsealed_rows):
            ((fit, held_out),) = state.assessment.folds.folds
            assert not np.isin(held_out, fit).any()
            assert state.assessment.predicted == pytest.approx(state.formula.predict(state.setup.table)[held_out])


def test_training_an_old_project_again_learns_from_every_row():
    state = open_project(HERE / "project-v2.bann").state
    run = Run(state, Options(max_rules=1))
    again = run.outcome(list(run.steps()))
    assert len(state.background) < len(again.background) == len(state.setup.target.known_rows())
    assert len(again.assessment.folds.folds) == 5


def test_a_version_3_project():
    analysis = open_project(HERE / "project-v3.bann")
    state, folds = analysis.state, analysis.state.setup.folds
    assert (folds.by, folds.column, len(folds.folds), len(folds.sealed)) == (FoldsBy.GROUP, "Customer", 5, 120)
    assert (state.validation.had_given_rules, state.assessment.errors.is_estimate) == (True, True)
    for entry in analysis.entries[2:]:  # The writing release measured these.
        assert entry.state.assessment.errors.mse == pytest.approx(entry.effect.mse)


def test_a_project_and_a_model_keep_the_values_that_stood_for_blanks():
    new_rows = Source("new.csv", b"Id,Ends,Seats\na,9999-12-31,-999\nb,,\nc,NA,NA\n")
    for name in ("project-v3-stand-ins.bann", "model-v3-stand-ins.json"):
        model, _ = open_model(HERE / name)
        assert score_source(model, new_rows).added["prediction"].values == pytest.approx([361.81] * 3)


def test_a_project_with_a_typing_slip_and_one_measure_in_two_columns():
    setup = open_project(HERE / "project-v3-slip-and-twin.bann").state.setup
    assert (7 in setup.folds.learnt, "Cents" in setup.inputs) == (False, False)
    assert 7 in setup.with_target("Income").folds.learnt
    assert "Cents" in setup.with_roles({"Debt": False}).inputs


def test_a_project_and_a_model_with_forecasts():
    years, quarters, months = (
        Forecast.of(one.state) for one in open_project(HERE / "project-v3-forecasts.bann").entries
    )
    assert [one.estimate().value for one in (years, quarters, months)] == pytest.approx([264, 1451.98116, 15910.4572])
    loaded = quarters.state.setup.loaded
    assert read_again(loaded, loaded.asked).table.rows == loaded.table.rows == 24
    future = pasted_source("Date,City,Offer,Price\n2021-02-28,Austin,no,12")
    scored = score_source(open_model(HERE / "model-v3-forecast.json")[0], future)
    expected = pytest.approx([1715.00517, 1634.62167, 1795.38867])
    assert [one[0] for one in (scored.predictions, *scored.ranges)] == expected
    assert [one.values[2] for one in months.scored.columns[2:5]] == expected


def test_a_report_names_rows_only_if_its_project_said_so():
    assert open_project(HERE / "project-v3-listed.bann").report.names_rows
    assert not open_project(HERE / "project-v2-everything.bann").report.names_rows
