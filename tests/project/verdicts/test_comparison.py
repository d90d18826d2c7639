from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.comparison import Rival, compare, made_current, rivals_of
from bann_desktop.project.verdicts.effects import edit_change, effect_of
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.options import Method, Options
from tests.project.analyses import finished, opened, setup_for_y, trained, with_rule


def beside(other):
    state = trained().state
    return compare(state, Rival("Trained", state), Rival("Other", other))


def test_a_difference_is_beyond_noise_or_within_it():
    state = trained().state
    assert beside(state.at_step(0)).sentence(PLAIN).endswith("“Trained” is better, beyond noise.")
    assert "within noise" in beside(with_rule(state, "+ 1 if Floor > 3")).sentence(PLAIN)
    assert "the same prediction on every row" in beside(state).sentence(PLAIN)


def test_the_rows_listed_are_those_that_differ_the_largest_first():
    comparison = beside(with_rule(trained().state, "+ 9 * Floor"))
    floors = trained().state.setup.table["Floor"].values
    assert floors[comparison.disagreements].tolist() == sorted(floors[floors > 0], reverse=True)[:50]


def overfitted(rows, plan):
    """Twelve rules on pure noise, and none, from one table."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 13)).round(2), columns=list("abcdefghijkly"))
    setup = setup_for_y(frame)
    state = finished(Run(State(setup.with_plan(plan)), Options(method=Method.PAPER, max_rules=12), keep_largest=True))
    return state, state.at_step(0)


def test_no_formula_is_judged_on_rows_that_it_learnt_from():
    long, empty = overfitted(150, FoldPlan())
    assert edit_change(long.setup, long.formula, empty.formula).standing is Standing.BETTER  # What must not be said.
    for other in (empty, overfitted(150, FoldPlan(seed=9))[1]):
        comparison = compare(other, Rival("Long", long), Rival("Empty", other))
        assert (comparison.change.standing, comparison.caveat) == (Standing.WORSE, "")
        assert effect_of(replace(other, setup=long.setup), long).change.standing is Standing.WORSE


def test_formulas_that_were_tested_in_different_ways_are_not_ranked():
    by_time, at_random = overfitted(150, FoldPlan(FoldsBy.TIME, "a"))[0], overfitted(150, FoldPlan())[1]
    comparison = compare(at_random, Rival("A", by_time), Rival("B", at_random))
    assert comparison.change is None
    assert "neither can be called better" in comparison.sentence(PLAIN)
    assert "Train again" in made_current(Rival("A", by_time), at_random).caveat


def test_rules_that_training_never_tested_are_owned_up_to():
    assert "flatters" in beside(opened().state.with_formula(parse_formula("Price = 1 + 2 if Floor > 3"))).caveat


def test_the_headline_and_side_by_side_agree_about_the_straight_line():
    for state in (trained().state, trained().state.at_step(0), overfitted(150, FoldPlan())[0]):
        present, *_, line = rivals_of(state, ())
        assert compare(state, present, line).change.standing is Scorecard.of(state).beside_line
        assert made_current(line, state).assessment.errors == Scorecard.of(state).line


def test_a_formula_for_another_column_cannot_be_compared():
    with pytest.raises(UserError, match="predicts Floor"):
        beside(trained().state.with_formula(parse_formula("Floor = 3")))


@pytest.mark.parametrize(("name", "message"), [(" first ", "already kept"), (" ", "a name"), ("x" * 99, "a name")])
def test_a_kept_formula_needs_a_name_of_its_own(name, message):
    with pytest.raises(UserError, match=message):
        trained().keeping("First").keeping(name)
