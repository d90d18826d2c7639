from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bann_desktop.data.loaded import ReadSettings, Source, open_source
from bann_desktop.data.reader import read_table
from bann_desktop.explain.shap import importances
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.parsing import parse_definition, parse_formula
from bann_desktop.model.table import Kind
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.trials import try_next_rules, with_best_replacement
from bann_desktop.project.verdicts.certainty import with_stability_checked
from bann_desktop.project.verdicts.effects import effect_of
from bann_desktop.project.verdicts.review import review
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT
from bann_desktop.training.options import Style
from tests.project.analyses import OPTIONS, finished, flats_csv, opened, own_errors, trained, with_rule

HOUSING = Path(__file__).parents[3] / "shared" / "tables" / "housing.csv"


def edited():
    return trained().then(with_rule(trained().state, "+ 50 if Floor > 3; locked"), "Added")


def reread(state, content=None, **settings):
    loaded = read_table(Source("flats.csv", content or flats_csv()), ReadSettings(**settings))
    return state.with_setup(state.setup.with_table(loaded))


def test_undo_and_redo_bring_back_the_very_states():
    analysis = edited()
    assert analysis.at(2).state is trained().state
    assert analysis.at(2).at(3).state is analysis.state
    assert (analysis.at(-1).position, analysis.at(99).position) == (0, 3)


def test_a_new_step_keeps_those_that_were_undone():
    analysis = edited().at(2)
    analysis = analysis.then(analysis.state.at_step(0), "Took size 0")
    assert [entry.description for entry in analysis.entries[2:]] == ["Trained", "Added", "Took size 0"]
    assert [entry.description for entry in analysis.done[2:]] == ["Trained", "Took size 0"]
    assert (analysis.undo_position, analysis.redo_position, analysis.at(2).redo_position) == (2, None, 4)
    assert analysis.at(3).redo_position is None
    effects = [entry.effect for entry in analysis.measured().entries]
    assert (
        effects[4]
        == effect_of(analysis.entries[2].state, analysis.state)
        != effect_of(analysis.entries[3].state, analysis.state)
    )


def test_a_change_that_changes_nothing_is_no_step():
    analysis = edited().at(2)
    assert analysis.then(analysis.state.with_formula(parse_formula(str(analysis.state.formula))), "Typed") is analysis
    refitted = edited().state.refitted()
    assert refitted.refitted() is refitted


def test_a_steps_effect_is_its_held_out_error_and_the_rows_that_it_moved():
    analysis = edited().measured()
    setup, effect = analysis.state.setup, analysis.entries[-1].effect
    misses = analysis.state.assessment.values
    assert (effect.figure, effect.mse) == pytest.approx((np.abs(misses).mean(), (misses**2).mean()))
    assert effect.rows_affected == np.sum(setup.table["Floor"].values > 3)
    assert not analysis.missing_effects()


@pytest.mark.parametrize(
    ("rule", "message"),
    [("+ 1 if Price > 1", "being predicted"), ("+ 1 if Flor > 1", 'mean "Floor"'), ("+ 1 if Lift > 1", "categories")],
)
def test_a_rule_that_does_not_fit_the_table_is_refused(rule, message):
    with pytest.raises(UserError, match=message):
        with_rule(trained().state, rule)


def test_a_pasted_formula_brings_its_target():
    state = trained().state.with_formula(parse_formula('(lift is "NO") = 0.5'))
    assert (state.formula.target, state.formula.positive, state.curve) == ("Lift", "no", None)
    assert np.array_equal(state.setup.target.values, state.setup.table["Lift"].is_one_of(["no"]))


def test_reading_again_keeps_what_is_still_true():
    state = trained().state
    assert reread(state, kinds={"ID": Kind.CATEGORY}).curve is state.curve
    other_areas = reread(state, flats_csv().replace(b"0;", b"5;").replace(b",", b"0,"))
    assert (other_areas.formula, other_areas.curve) == (state.formula, None)
    assert reread(state, kinds={"Living area": Kind.CATEGORY}).formula is None
    assert reread(state, kinds={"Price": Kind.CATEGORY}).setup.target is None


def test_ignoring_a_column_after_training_is_no_edit():
    state = trained().state
    assert not state.with_setup(state.setup.with_roles({state.formula.columns[0]: False})).is_edited


def test_no_size_keeps_an_old_definition_that_gives_the_same_values():
    state = opened().state.with_formula(parse_formula("Price = 1 + 1 if Size > 70; locked where Size = [Living area]"))
    state = finished(Run.carrying_on(state, OPTIONS, keep_largest=False))
    state = state.with_setup(state.setup.with_definitions([parse_definition("Size = MIN([Living area], 500)")]))
    assert (state.curve, state.is_edited) == (None, False)
    assert str(state.trained).endswith("where Size = MIN([Living area], 500)")


def test_the_options_of_training_outlast_edits_and_are_those_that_check_stability():
    state = with_rule(trained().state.at_step(0), "+ 5 * [Living area]")
    assert state.trained_with == OPTIONS
    checked = with_stability_checked(state, replace(OPTIONS, style=Style.PLAIN, kinds=frozenset({RuleKind.SLOPE})))
    assert {formula.rules[0].slope for formula in checked.retrainings} == {None}


def test_carrying_on_leaves_locked_rules_alone():
    state = edited().state
    outcome = finished(Run.carrying_on(state, OPTIONS, keep_largest=True))
    assert state.formula.rules[-1] in outcome.formula.rules
    assert own_errors(outcome).mse <= own_errors(state).mse
    assert outcome.curve.steps[0] == state.curve.steps[0]


def test_suggestions_read_only_inputs():
    state = trained().state.at_step(0)
    state = with_rule(state.with_setup(state.setup.with_roles({"Living area": False})), "+ 1 if Floor > 3")
    replacement = with_best_replacement(state, 0, OPTIONS, SILENT).formula.rules[0]
    rules = [*(new.rule for new in try_next_rules(state, OPTIONS, SILENT)), replacement]
    assert "Heating" in rules[0].columns
    assert {name for rule in rules for name in rule.columns} <= set(state.setup.inputs)


def test_idle_twin_and_suspect_rules_get_warnings():
    text = "Price = 0 + 1 if Floor > 9 + 1 if Lift is not blank + 1 if Floor > 3 + 1 if Floor > 3.5 + 1 if ID > 9"
    warnings = [facts.warning for facts in review(opened().state.with_formula(parse_formula(text))).rules]
    for warning, words in zip(warnings, ["no rows", "all rows", "", "as rule 3", "not an input"], strict=True):
        assert words in warning if words else not warning


def test_a_rules_importance_is_the_share_that_the_network_shows():
    state = edited().state
    fit_rows = state.setup.table.take(state.background)
    shares = importances(state.formula, fit_rows, None).rule_shares
    assert [facts.importance for facts in review(state).rules] == pytest.approx(shares)


@pytest.mark.skipif(not HOUSING.exists(), reason="needs the California housing table beside the checkout")
def test_the_authors_housing_formula_typed_in_and_refitted():
    formula = parse_formula(
        "MedValue = 1 + 1.27 if 0.08 * MedAge + MedInc > 65.46 + 1.01 if 0.59 * MedAge + MedInc > 63.56"
        " + 0.6 if MedInc > 28.2 + 0.36 if TotalBed > 622 + 0.27 if MedAge > 20"
    )
    state = Analysis.of(read_table(open_source(HOUSING))).state.with_formula(formula)
    assert round(own_errors(state).mse, 4) == 0.6696
    assert round(own_errors(state.refitted()).mse, 3) == 0.666
