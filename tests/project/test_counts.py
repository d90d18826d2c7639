"""A table of counts is its cases, and other weights are not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.checks import Code
from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.reader import read_table
from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.over_time import Summing
from bann_desktop.model.number_style import PLAIN
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.explanation import bases
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.project.verdicts.effects import change_between, shared_rows
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.options import Options, Style
from tests.project.analyses import finished, with_rule
from tests.project.shaping.loans import source_of

OPTIONS = Options(style=Style.PLAIN, max_rules=6)


def counts(strength=1.0, seed=0, size=300):
    random, rows = np.random.default_rng(seed), []
    for plan, channel, region in product(("Basic", "Plus", "Pro"), ("Web", "Shop"), ("North", "South", "East")):
        left = random.binomial(size, 1 / (1 + np.exp(1 - strength * ((plan == "Basic") + 0.7 * (channel == "Web")))))
        rows += [(plan, channel, region, "yes", left), (plan, channel, region, "no", size - left)]
    return pd.DataFrame(rows, columns=["Plan", "Channel", "Region", "Left", "Customers"])


def listed(frame):
    return frame.loc[frame.index.repeat(frame.Customers)].drop(columns="Customers")


def setup_of(frame):
    setup = Setup.of(read_table(source_of(frame))).with_target("Left")
    return setup.with_weighting("Customers" if "Customers" in frame else None, None)


def trained(setup):
    return finished(Run(State(setup), OPTIONS))


@pytest.fixture(scope="module")
def state():
    return trained(setup_of(counts()))


def test_it_gives_the_formula_figure_and_ranges_of_its_cases_listed(state):
    one_by_one = trained(setup_of(listed(counts())))
    assert set(state.formula.columns) == {"Plan", "Channel"}
    assert state.formula.predict(state.setup.table) == pytest.approx(
        one_by_one.formula.predict(state.setup.table), abs=0.005
    )
    assert state.assessment.errors.figure == pytest.approx(one_by_one.assessment.errors.figure, rel=0.02)
    ours, theirs = (certainty_of(one).range_of(np.array([1.0, 0])) for one in (state, one_by_one))
    assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.02)
    assert state.refitted() is state


def test_it_is_spoken_of_as_cases_and_lists_each_row_once(state):
    scorecard = Scorecard.of(state)
    assert scorecard.beside_average is Standing.BETTER
    assert "on 3,240 cases held out at random" in str(scorecard.headline(PLAIN))
    assert Code.FEW_ROWS not in {found.code for found in state.setup.findings}
    assert breakdown(state.assessment, bases(state)[:1], Summing.TOTAL, PLAIN).table["Rows"].values[-1] == 36


def test_edits_and_other_trainings_are_judged_on_the_cases(state):
    assert change_between(with_rule(state, '+ 10 if Region is "East"'), state).standing is Standing.WORSE
    ours, theirs = shared_rows(state.assessment, trained(state.setup.with_plan(FoldPlan(seed=1))).assessment)
    assert len(ours.rows) > 2500
    assert np.array_equal(ours.rows, theirs.rows)


def test_noise_gets_no_rule():
    assert sum(bool(trained(setup_of(counts(0, seed))).formula.rules) for seed in range(10)) <= 1


def test_it_reopens_with_its_figure(state, tmp_path):
    save_project(Analysis.of(state.setup.loaded).then(state, "Trained").measured(), tmp_path / "p.bann")
    assert open_project(tmp_path / "p.bann").state.assessment.errors == state.assessment.errors


def test_millions_of_cases_are_dealt_in_bundles():
    setup = setup_of(counts(size=10**7))
    cases = setup.folds.cases(setup.folds.learnt)
    assert 90_000 < len(cases) < 110_000
    assert setup.folds.by_case(setup.target).weights[cases].sum() == pytest.approx(18 * 10**7)


@pytest.mark.parametrize(
    "frame",
    [
        counts().assign(Customers=lambda frame: frame.Customers + 0.5),
        listed(counts(size=10)).assign(Customers=np.arange(180) % 7 + 100),
        counts().iloc[::2].assign(Left=np.arange(18) % 5),
    ],
    ids=["not whole", "a survey", "one row for each group"],
)
def test_other_weights_leave_a_row_one_piece_of_evidence(frame):
    assert len(setup_of(frame).folds.held_out) == len(frame)
