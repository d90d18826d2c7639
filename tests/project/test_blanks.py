"""What a blank counts as, from training to what explains it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.explain.card.band_edits import with_band_amount
from bann_desktop.explain.card.rate_card import rate_card
from bann_desktop.explain.shap import Explainer, importances
from bann_desktop.model.conditions import Blank, RuleKind, Threshold
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import Shape
from bann_desktop.model.spelling import FormulaTextError
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.trials import best_rule, try_rule
from bann_desktop.training.blanks import typical_values
from bann_desktop.training.options import Options, ScaleChoice, Style
from tests.project.analyses import finished

RULES = "+ 2 per a from 1 to 8 if b < 5 + 3 if a between 3 and 6 + 5 if a + 2 * b > 9 - 1 * b + 7 if a > 3 and b >= 2"
FORMULA = parse_formula(f"y = 1; blanks count as (a = 4, b = 3) {RULES}")
CELLS = np.random.default_rng(0).choice([np.nan, *range(9)], (2, 200))
TABLE = Table.of(*map(Column.of_numbers, "ab", CELLS))
FILLED = Table.of(*map(Column.of_numbers, "ab", np.where(np.isnan(CELLS), [[4], [3]], CELLS)))
OPTIONS = Options(max_rules=4, style=Style.PLAIN, scale=ScaleChoice.ADD)


def source_of(**columns):
    return Source("table.csv", pd.DataFrame(columns).to_csv(index=False).encode())


@cache
def trained(blank_share, blanks_add=0, options=OPTIONS):
    """Blank areas are in truth typical ones, but for `blanks_add`."""
    random = np.random.default_rng(1)
    area, is_blank = random.uniform(0, 50, 600).round(1), random.random(600) < blank_share
    price = 500 + 2 * np.where(is_blank, 25, area) + blanks_add * is_blank + random.normal(0, 3, 600)
    source = source_of(Area=np.where(is_blank, np.nan, area), Age=random.integers(20, 61, 600), Price=price.round(1))
    analysis = Analysis.of(read_table(source))
    return analysis.then(finished(Run(State(analysis.state.setup.with_target("Price")), options)), "Trained")


def test_every_kind_of_rule_and_shap_read_a_blank_as_its_stand_in():
    plain = parse_formula(f"y = 1 {RULES}")
    assert np.array_equal(FORMULA.predict(TABLE), plain.predict(FILLED))
    assert np.allclose(Explainer(FORMULA, TABLE).values(TABLE), Explainer(plain, FILLED).values(FILLED))
    known = {}  # What was measured without the stand-ins must not be reused with them.
    importances(plain, TABLE, known=known)
    assert np.allclose(importances(FORMULA, TABLE, known=known).connections, importances(plain, FILLED).connections)
    assert np.array_equal(FORMULA.with_stand_ins({}).predict(TABLE), plain.predict(TABLE))


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        ("a = 1, a = 2", "only one number"),
        ("a = 1,500", "no thousands marks"),
        ("c = 1", 'no column called "c"'),
        ("kind = 1", "holds categories"),
        ("a = 1e200", "too large"),
    ],
)
def test_mistakes_in_the_text(said, problem):
    with pytest.raises(FormulaTextError, match=f"Line 1: .*{problem}"):
        parse_formula(f"y = 1; blanks count as ({said})\n+ 2 * a", Table.of(*TABLE, Column.of_texts("kind", "x" * 200)))


@pytest.mark.parametrize(
    ("values", "weights", "expected"),
    [
        ([0, 0, 1, 1, np.nan], None, {"x": 0}),
        ([812.3, 1487.6, 2230.1], None, {"x": 1500}),
        ([1, 2, 3], np.array([1.0, 1, 9]), {"x": 3}),
        ([np.nan, np.nan], None, {}),
    ],
)
def test_the_typical_value_is_a_rounded_median(values, weights, expected):
    target = Target("y", np.zeros(len(values)), None, False, weights)
    assert typical_values([Column.of_numbers("x", values)], target, np.arange(len(values))) == expected


@pytest.mark.parametrize("style", Style)
@pytest.mark.parametrize("blanks_add", [0, 60])
def test_blanks_get_a_rule_only_if_they_differ(style, blanks_add):
    state = trained(0.15, blanks_add, replace(OPTIONS, style=style, max_columns=1)).state
    assert (Shape(Blank("Area")) in [rule.shape for rule in state.formula.rules]) == bool(blanks_add)
    blank = Table.of(Column.of_numbers("Area", [np.nan]), Column.of_numbers("Age", [40]))
    assert state.formula.predict(blank)[0] == pytest.approx(550 + blanks_add, abs=5)
    assert state.refitted() is state
    assert state.curve.steps[state.curve.recommended].held_out_mse == pytest.approx(state.assessment.errors.mse)


def test_blanks_get_no_rule_if_that_kind_is_ruled_out():
    formula = trained(0.15, 60, replace(OPTIONS, kinds=frozenset(RuleKind) - {RuleKind.BLANK})).state.formula
    assert " is blank" not in str(formula)


def test_a_blank_that_training_never_saw_is_typical_and_is_warned_of():
    scored = score_source(trained(0).state.scoring_model(), source_of(Area=[np.nan], Age=[40]))
    assert scored.predictions[0] == pytest.approx(550, abs=5)
    assert scored.warnings.messages[0].endswith(f"A blank counts as {scored.model.formula.stand_ins[-1][1]:g}.")


def test_the_straight_line_needs_no_rule_for_blanks():
    line = trained(0.15).state.setup.straight_line
    assert all(rule.slope for rule in line.rules)
    assert line.active_stand_ins["Area"] == pytest.approx(25, abs=2)


@pytest.mark.parametrize("stand_ins", [{}, {"Area": 3.0}])
def test_an_edited_stand_in_is_judged_and_outlasts_more_training(stand_ins):
    state = trained(0.15).state
    edited = state.with_edit(state.formula.with_stand_ins(stand_ins))
    assert edited.assessment.errors.mse > 5 * state.assessment.errors.mse
    more = finished(Run.carrying_on(edited, OPTIONS, keep_largest=True)).formula
    assert more.active_stand_ins.get("Area") == stand_ins.get("Area")


def test_a_new_rule_brings_its_columns_stand_in_unless_the_formula_says_none():
    state, shape = trained(0.15).state, Shape(Threshold("Age", True, 30))
    longer = try_rule(state, best_rule(state, shape)).trial.state
    assert longer.formula.active_stand_ins["Age"] == np.median(state.setup.table["Age"].values)
    assert (
        longer.with_edit(longer.formula.without_rule(len(state.formula.rules))).formula.stand_ins
        == state.formula.stand_ins
    )
    silent = state.with_formula(state.formula.with_stand_ins({}))
    assert not try_rule(silent, best_rule(silent, shape)).trial.formula.stand_ins


def test_a_project_keeps_them_in_its_curve_and_its_folds(tmp_path):
    save_project(trained(0.15), tmp_path / "areas.bann")
    before, after = trained(0.15).state, open_project(tmp_path / "areas.bann").state
    for old, new in zip(before.curve.formulas, after.curve.formulas, strict=True):
        assert np.array_equal(old.predict(before.setup.table), new.predict(before.setup.table))
    assert np.array_equal(after.assessment.predicted, before.assessment.predicted)


def test_on_the_card_a_blank_goes_with_its_band():
    formula, target = parse_formula("y = 0; blanks count as (a = 4) + 5 if a > 3"), Target.of("y", np.arange(200.0))
    (block,) = rate_card(formula, TABLE, target).blocks
    assert [(band.label, band.step.effect) for band in block.bands] == [("up to 3", 0), ("over 3", 5), ("blank", 5)]
    assert [rule.amount for rule in with_band_amount(formula, block, block.bands[1], 8).rules] == [8]
    assert str(with_band_amount(formula, block, block.bands[2], 8).rules[-1]) == "+ 3 if a is blank"
    assert len(rate_card(formula, FILLED, target).blocks[0].bands) == 2
