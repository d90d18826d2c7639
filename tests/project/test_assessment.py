"""One figure for a formula: where it comes from, what an edit does to it, and that nothing flatters it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.findings import card_of
from bann_desktop.project.run import Run
from bann_desktop.project.shaping.account import with_rows_left_out
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import effect_of
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.project.verdicts.review import review
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.fitting.straight_line import straight_line
from bann_desktop.training.options import Method, Options, Style
from bann_desktop.training.trainer import last_formula
from tests.project.analyses import OPTIONS, finished, opened, setup_for_y, trained, with_rule

PLAIN_STYLE = Options(style=Style.PLAIN, max_rules=8)
OVERFITTING = Options(method=Method.PAPER, max_columns=1, max_rules=8)


def noise(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 6)).round(2), columns=list("abcdey"))


def overfitted():
    return finished(Run(State(setup_for_y(noise(100))), OVERFITTING, keep_largest=True))


def test_the_papers_amounts_are_least_squares_after_an_edit_too():
    state = overfitted()
    table, target = state.fit_rows()
    activities = np.column_stack([np.ones(table.rows), *(rule.activity(table) for rule in state.formula.rules)])
    least_squares = np.linalg.lstsq(activities, target.values, rcond=None)[0][1:]
    edited = state.with_formula(state.formula.with_rule(0, state.formula.rules[0].with_amount(20.0)))
    carried_on = next(Run.carrying_on(edited, OVERFITTING, keep_largest=True).steps())
    for formula in (edited.refitted().formula, carried_on.formula):
        assert [rule.amount for rule in formula.rules] == pytest.approx(least_squares, rel=0.1)
    assert state.refitted() is state


def test_each_row_is_predicted_by_a_training_that_never_saw_it():
    state = trained().state
    setup, assessment = state.setup, state.assessment
    assert sorted(assessment.rows) == setup.target.known_rows().tolist() == state.background.tolist()
    by_hand = []
    for fit, held_out in setup.folds.folds:
        inputs = setup.table.select(setup.inputs)
        options = replace(OPTIONS, max_rules=len(state.formula.rules))
        by_hand += (
            last_formula(inputs.take(fit), setup.target.take(fit), options).predict(inputs.take(held_out)).tolist()
        )
    assert assessment.predicted == pytest.approx(by_hand)


def test_the_headline_the_curve_the_history_and_the_model_have_one_figure():
    analysis = trained().measured()
    state, miss = analysis.state, review(analysis.state).scorecard.own.errors.typical_miss
    others = state.curve.steps[state.curve.recommended].held_out_figure, analysis.entries[-1].effect.figure
    assert [*others, state.scoring_model().promised.typical_miss] == pytest.approx([miss] * 3)
    assert "about" not in review(state).scorecard.headline(PLAIN).figure


def test_the_yardsticks_are_judged_on_the_same_folds():
    state = trained().state
    target, inputs = state.setup.target, state.setup.table.select(state.setup.inputs)
    guesses, lines = [], []
    for fit, held_out in state.setup.folds.folds:
        guesses += (target.values[held_out] - target.values[fit].mean()).tolist()
        lines += (target.values[held_out] - straight_line(inputs, target, fit).predict(inputs)[held_out]).tolist()
    scorecard = Scorecard.of(state)
    assert (scorecard.average.mse, scorecard.line.mse) == pytest.approx(np.mean(np.square([guesses, lines]), axis=1))


def test_an_edit_keeps_the_optimism_that_the_folds_measured_and_says_about():
    state = overfitted()
    nudged = state.with_formula(replace(state.formula, start=state.formula.start + 0.001))
    on_own_rows = np.mean((state.formula.predict(state.setup.table) - state.setup.target.values) ** 2)
    assert nudged.assessment.errors.mse == pytest.approx(state.assessment.errors.mse, rel=0.01)
    assert nudged.assessment.errors.mse > 1.2 * on_own_rows
    assert Scorecard.of(nudged).headline(PLAIN).figure.startswith("Typical miss about ±")
    locked = state.with_formula(state.formula.with_rule(0, replace(state.formula.rules[0], locked=True)))
    assert locked.assessment.errors == state.assessment.errors


def test_deleting_the_rules_takes_their_optimism_with_them():
    state = overfitted()
    emptied = state.with_formula(replace(state.formula, rules=())).refitted()
    average = Scorecard.of(state).average.mse
    assert abs(emptied.assessment.errors.mse - average) < (state.assessment.errors.mse - average) / 4


def test_a_whole_column_of_noise_makes_the_figure_worse_and_not_better():
    frame = noise(200).assign(Code=[f"k{row % 40}" for row in range(200)])
    state = finished(Run(State(setup_for_y(frame)), PLAIN_STYLE))
    longer = with_rule(state, "\n".join(f'+ 0 if Code is "k{code}"' for code in range(1, 40))).refitted()
    assert longer.assessment.errors.mse > 1.1 * state.assessment.errors.mse
    assert effect_of(state, longer).change.standing is Standing.WORSE


@pytest.mark.parametrize("locks", [False, True])
def test_more_rules_do_not_let_the_folds_keep_what_was_found_on_all_rows(locks):
    state = overfitted()
    rules = tuple(replace(rule, locked=locks) for rule in state.formula.rules)
    run = Run.carrying_on(state.with_formula(replace(state.formula, rules=rules)), OVERFITTING, keep_largest=True)
    assert finished(run).assessment.errors.r2 < 0


def test_nothing_learns_from_sealed_rows_and_they_get_a_figure_of_their_own():
    setup = trained().state.setup.with_plan(FoldPlan(sealed_share=0.2))
    state, values = finished(Run(State(setup), OPTIONS)), setup.target.values.copy()
    values[setup.folds.sealed] *= -7
    spoilt = finished(Run(State(replace(setup, target=replace(setup.target, values=values))), OPTIONS))
    assert spoilt.curve == state.curve
    assert spoilt.scoring_model().error_range == state.scoring_model().error_range
    misses = (state.formula.predict(setup.table) - setup.target.values)[setup.folds.sealed]
    assert Scorecard.of(state).sealed.mse == pytest.approx(np.mean(misses**2))


def test_rows_that_were_learnt_from_cannot_be_sealed_without_training_again():
    sealed = finished(Run(State(trained().state.setup.with_plan(FoldPlan(sealed_share=0.2))), OPTIONS))
    unsealed = sealed.with_setup(sealed.setup.with_plan(FoldPlan())).refitted()
    for state in (trained().state, unsealed):
        late = state.with_setup(state.setup.with_plan(sealed.setup.plan))
        assert Scorecard.of(late).sealed is None
        assert "Train again" in late.caveat
        with pytest.raises(UserError, match="Start afresh"):
            Run.carrying_on(late, OPTIONS, keep_largest=False)


def test_another_way_of_testing_keeps_the_formula_and_its_figure_until_it_is_trained_again():
    before = trained().state
    state = before.with_setup(before.setup.with_plan(FoldPlan(FoldsBy.TIME, "Sold")))
    assert (state.formula, state.curve, state.assessment.errors) == (before.formula, None, before.assessment.errors)
    assert "Train again" in state.caveat
    again = finished(Run(state, OPTIONS))
    assert (again.caveat, again.assessment.folds.by) == ("", FoldsBy.TIME)


def test_rows_that_are_left_out_leave_the_figure():
    before = trained().state
    state = before.with_setup(with_rows_left_out(before.setup, np.arange(20), "odd"))
    kept = before.assessment.rows >= 20
    assert state.assessment.predicted.tolist() == before.assessment.predicted[kept].tolist()
    assert state.caveat == ""


def test_typed_rules_have_their_amounts_tested_and_say_so():
    state = opened().state.with_formula(parse_formula("Price = 1 + 1 if [Living area] > 70")).refitted()
    setup, misses = state.setup, []
    is_large = setup.table["Living area"].values > 70
    for fit, held_out in setup.folds.folds:
        means = [setup.target.values[fit[is_large[fit] == side]].mean() for side in (False, True)]
        misses += (setup.target.values[held_out] - np.take(means, is_large[held_out] * 1)).tolist()
    assert state.assessment.errors.mse == pytest.approx(np.mean(np.square(misses)), rel=0.01)
    assert "has not tested these rules" in state.caveat


@pytest.mark.parametrize("seed", range(3))
def test_customers_and_copies_are_not_memorised(seed):
    each = noise(60, seed)
    months = each.loc[each.index.repeat(12)].assign(Customer=lambda rows: "C" + rows.index.astype(str))
    months["y"] += np.random.default_rng(seed).normal(0, 0.2, len(months)).round(2)
    for frame in (months, pd.concat([each] * 4)):
        state = finished(Run(State(setup_for_y(frame)), PLAIN_STYLE))
        assert len(state.formula.rules) <= 1
        assert state.assessment.errors.r2 < 0.2


def test_the_card_sets_actual_against_held_out_predictions():
    state = overfitted()
    assessment, band = state.assessment, card_of(state, PLAIN).card.blocks[0].bands[0]
    members = band.condition.holds(state.setup.table)[assessment.rows]
    assert band.tally.predicted == pytest.approx(assessment.predicted[members].mean())


def test_on_a_series_no_verdict_on_an_edit_goes_against_the_figure():
    months, wave = np.arange(240), np.cumsum(np.random.default_rng(0).normal(0, 5, 240))
    frame = pd.DataFrame(
        {"Month": pd.date_range("2000-01-01", periods=240, freq="MS"), "x": (months / 9 + wave / 9).round(1)}
    )
    setup = setup_for_y(frame.assign(y=(300 + months + 3 * wave).round()))
    state = finished(Run(State(setup), PLAIN_STYLE, keep_largest=True))
    assert state.formula.rules
    for place in range(len(state.formula.rules)):
        edited = state.with_formula(state.formula.without_rule(place))
        is_lower = edited.assessment.errors.mse < state.assessment.errors.mse
        assert effect_of(state, edited).change.standing is not (Standing.WORSE if is_lower else Standing.BETTER)


def test_a_formula_with_no_rule_ranks_as_a_coin_does_on_any_folds():
    frame = pd.DataFrame(
        {"Day": pd.date_range("2020-01-01", periods=300), "y": (np.arange(300) % 9 < np.arange(300) // 60) * 1}
    )
    scorecard = Scorecard.of(State(setup_for_y(frame)).with_formula(parse_formula("y = 0.3")))
    for errors in (scorecard.own.errors, scorecard.average):
        assert (errors.auc, errors.top_tenth) == pytest.approx((0.5, 0.1))
