"""The same analysis on another file, and after saving."""

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Kind
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.shaping.account import account, choices_in_words, with_rows_brought_back, with_rows_left_out
from bann_desktop.project.shaping.carrying_over import new_data_words, set_back_between, with_new_data
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Options
from tests.project.analyses import finished
from tests.project.shaping.loans import calculating, leaving_out, loans, setup_of, source_of


@pytest.fixture
def state():
    setup = leaving_out(calculating(setup_of(loans()), "DTI = Debt / Income"), "Year < 2007")
    setup = with_rows_brought_back(with_rows_left_out(setup, np.array([40]), "odd"), np.array([2]))
    setup = setup.with_sure_orders().with_direction(["DTI", "Grade"], Direction.UP).with_weighting("Count", None)
    setup = setup.with_roles({"Months": False}).with_plan(FoldPlan(FoldsBy.TIME, "Year", sealed_from=2021))
    return State(setup).with_formula(parse_formula('Loss = 20 + 100 * DTI + 1 if Grade is "Good"', setup.table))


def test_it_is_all_saved(state, tmp_path):
    save_project(Analysis.of(state.setup.loaded).then(state, "Shaped").measured(), tmp_path / "p.bann")
    old, new = state.setup, open_project(tmp_path / "p.bann").state.setup
    assert (new.plan, new.findings, new.inputs) == (old.plan, old.findings, old.inputs)
    assert (account(new, PLAIN), list(choices_in_words(new))) == (account(old, PLAIN), list(choices_in_words(old)))
    np.testing.assert_array_equal([new.target.values, new.target.weights], [old.target.values, old.target.weights])


def test_a_longer_file_in_another_order_and_spelling_keeps_everything(state):
    later = loans(50, seed=1).assign(Year=2025, Loss=lambda frame: frame.Loss + 30)
    frame = pd.concat([later, loans()]).rename(columns={"Income": "INCOME"}).iloc[:, ::-1]
    after = with_new_data(state, source_of(frame, "next.csv"))
    old, new = state.setup, after.setup
    assert (after.formula, new.plan, set(new.inputs)) == (state.formula, old.plan, set(old.inputs))
    assert list(choices_in_words(new)) == list(choices_in_words(old))
    assert [list(rows) for _, rows in new.left_out] == [[50 + row for row in rows] for _, rows in old.left_out]
    assert set_back_between(state, after, PLAIN) == ""
    misses = (later.Loss - 20 - 100 * later.Debt / later.Income - (later.Grade == "Good")).abs()
    said = new_data_words(state, after, PLAIN)
    assert "50 new or changed rows." in said
    assert f"is ±{np.average(misses, weights=later.Count):.3g}" in said


def test_what_no_longer_fits_is_said_and_the_rest_is_kept(state):
    frame = loans(seed=2).drop(columns="Income").assign(Extra=loans().Debt)
    frame.loc[60, ["Count", "Grade"]] = -1, "Superb"
    after = with_new_data(state, source_of(frame))
    assert [rule.columns for rule in after.formula.rules] == [("Grade",)]
    said = set_back_between(state, after, PLAIN)
    for words in (
        "lost 1 rule",
        'no "Income"',
        '"DTI" can no longer be',
        "no weight",
        '"Superb"',
        '"Extra"',
        "1 could not",
    ):
        assert words in said


def test_kinds_hold_though_the_new_cells_would_be_guessed_otherwise():
    state = State(setup_of(loans().assign(Code=["1", "2", "X", "Y"] * 50)))
    after = with_new_data(state, source_of(loans().assign(Code=[1, 2] * 100)))
    assert after.setup.table["Code"].kind is after.setup.loaded.asked.kinds["Code"] is Kind.CATEGORY


def test_the_figure_follows_its_rows_into_a_new_file_or_is_owned_up_to():
    state = finished(Run(State(setup_of(loans()).with_plan(FoldPlan(FoldsBy.RANDOM))), Options(max_rules=3)))
    longer = with_new_data(state, source_of(pd.concat([loans(seed=1), loans()])))
    assert (longer.assessment.rows - 200).tolist() == state.assessment.rows.tolist()
    assert longer.assessment.errors == state.assessment.errors
    assert "leaves out the rows that have come since" in longer.caveat
    assert "has not tested these rules" in with_new_data(state, source_of(loans(seed=1))).caveat


def test_the_same_file_changes_nothing_and_one_without_answers_is_refused(state):
    assert with_new_data(state, source_of(loans())) is state
    with pytest.raises(UserError, match="Predict page"):
        with_new_data(state, source_of(loans().drop(columns="Loss")))
    with pytest.raises(UserError, match="constant"):
        with_new_data(state, source_of(loans().assign(Loss=1)))
