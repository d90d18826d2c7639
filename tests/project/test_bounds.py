"""A formula's bounds, from training to what explains and exports it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.estimator import BANNRegressor
from bann_desktop.explain.extremes import OutputRange, output_range
from bann_desktop.explain.figures.bridges import BridgeEnd, bridge
from bann_desktop.explain.figures.profiles import Profiler
from bann_desktop.explain.figures.waterfalls import receipt, waterfall
from bann_desktop.explain.shap import Explainer, importances
from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.spelling import FormulaTextError
from bann_desktop.model.table import Column, Table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.training.options import Options, ScaleChoice, Style
from tests.project.analyses import finished

RANDOM = np.random.default_rng(0)
INPUTS = pd.DataFrame(RANDOM.uniform(0, 1, (500, 3)).round(2), columns=list("abc"))
TARGETS = {
    "Units": RANDOM.poisson(60 * INPUTS.prod(axis=1)),
    "Rating": (9 * INPUTS.mean(axis=1) - 1.5 + RANDOM.normal(0, 0.3, 500)).round().clip(1, 5),
    "Won": np.where(INPUTS.sum(axis=1) + RANDOM.normal(0, 0.1, 500) > 1.5, "yes", "no"),
    "Price": (100 + 9 * INPUTS.a + RANDOM.normal(0, 1, 500)).round(1),
    "Profit": (9 * INPUTS.a - 1 + RANDOM.normal(0, 1, 500)).round(1),
}
OPTIONS = Options(max_rules=4, max_columns=1, style=Style.PLAIN, scale=ScaleChoice.ADD)
ROWS = Table.of(Column.of_numbers("x", [-4, 0, 1, 9]))


def source_of(target):
    return Source("table.csv", INPUTS.assign(**{target: TARGETS[target]}).to_csv(index=False).encode())


@cache
def trained(target, options=OPTIONS):
    analysis = Analysis.of(read_table(source_of(target)))
    state = State(analysis.state.setup.with_target(target))
    return analysis.then(finished(Run(state, options)), "Trained")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (RANDOM.normal(1, 1, 300), ""),
        (RANDOM.lognormal(8, 1, 300), "never below 0"),
        (RANDOM.integers(1, 6, 60), "never below 1 or above 5"),
        (RANDOM.integers(0, 11, 200), "never below 0 or above 10"),
        (RANDOM.uniform(20, 100, 300), "never below 0 or above 100"),
        (RANDOM.uniform(0, 1, 300), "never below 0 or above 1"),
        (np.repeat([0, 1, 2, 3, 4, 5], [300, 200, 90, 30, 12, 6]), "never below 0"),  # A count that ran out at 5.
        (RANDOM.integers(18, 91, 300), "never below 0"),
        (1 + RANDOM.poisson(9 * RANDOM.random(300) ** 2), "never below 1"),
    ],
)
def test_the_bounds_that_a_target_plainly_has(values, expected):
    assert str(PredictionBounds.shown_by(values.astype(float))) == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("y = 1\nnever below 5 or above 5", "Line 2: The lower bound must be less"),
        ("y = 1\nnever under 5", 'Line 2: Expected "below" or "above"'),
        ("y = 1\nnever below 0 or below 1", 'Line 2: Expected "above"'),
        ("y = 1\nnever below 0\n+ 2 if x > 1", "Line 3: The bounds come once"),
        ("y = 1 points\nnever below 5", "Line 2: The bounds leave no room"),
    ],
)
def test_mistakes_in_the_text(text, problem):
    with pytest.raises(FormulaTextError, match=problem):
        parse_formula(text)


def test_a_column_may_be_called_never_and_bounds_may_follow_definitions():
    formula = parse_formula("never = 1 + 2 * never where z = never never above 3 NEVER below -1")
    assert str(formula) == "never = 1\n  + 2 * never\n  never below -1 or above 3\n  where z = never"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("Units", "never below 0"),
        ("Rating", "never below 1 or above 5"),
        ("Won", "never below 0 or above 1"),
        ("Price", ""),
        ("Profit", ""),
    ],
)
def test_training_adds_only_bounds_that_are_needed_and_the_figure_counts_them(target, expected):
    state = trained(target).state
    assert str(state.formula.bounds) == expected
    held_out, (least, most) = state.assessment.predicted, state.formula.bounds.span
    assert least <= held_out.min() <= held_out.max() <= most
    step = state.curve.steps[state.curve.recommended]
    assert step.held_out_mse == pytest.approx(state.assessment.errors.mse)
    assert step.fit_mse == pytest.approx(state.scoring_model().fitted.mse)
    assert state.refitted() is state


def test_the_network_gets_them_but_percentages_and_the_estimator_do_not():
    assert trained("Units", Options(max_rules=6, max_columns=1)).state.formula.bounds == PredictionBounds(0)
    assert not trained("Units", replace(OPTIONS, scale=ScaleChoice.PERCENT)).state.formula.bounds
    assert (
        BANNRegressor(style="plain", scale="add", max_columns=1).fit(INPUTS, TARGETS["Units"]).predict(INPUTS).min() < 0
    )


@pytest.mark.parametrize("bounds", [UNBOUNDED, PredictionBounds(0), PredictionBounds(2, 20)])
def test_edited_bounds_are_judged_and_outlast_more_training(bounds):
    state = trained("Units").state
    edited = state.with_formula(replace(state.formula, bounds=bounds))
    assert (edited.assessment.errors.mse > state.assessment.errors.mse) == (edited is not state)
    assert finished(Run.carrying_on(edited, OPTIONS, keep_largest=True)).formula.bounds == bounds


def test_a_project_keeps_them_in_its_curve_and_its_folds(tmp_path):
    save_project(trained("Rating"), tmp_path / "rating.bann")
    before, after = trained("Rating").state, open_project(tmp_path / "rating.bann").state
    assert (after.formula, after.curve) == (before.formula, before.curve)
    assert np.array_equal(after.assessment.predicted, before.assessment.predicted)


def test_ranges_stop_only_at_a_bound_that_the_target_kept_to():
    state = trained("Rating").state
    lows, highs = score_source(state.scoring_model(), source_of("Rating")).ranges
    assert (lows.min(), highs.max()) == (1, 5)
    capped = state.with_formula(replace(state.formula, bounds=PredictionBounds(1, 4)))
    assert score_source(capped.scoring_model(), source_of("Rating")).ranges[1].max() > 4


@pytest.mark.parametrize(
    ("text", "step", "total"),
    [
        ("y = 3 + 1 * x never below 1 or above 5", "−7", "5"),
        ("y = 1 * 2 per x never above 128", "−75%", "128"),
        ("y = 0 points + 20 * x never above 0.8", "−140 points", "80%"),
    ],
)
def test_a_bound_is_a_step_of_its_own_and_leaves_shap_alone(text, step, total):
    formula = parse_formula(text)
    explainer, free = Explainer(formula, ROWS), Explainer(replace(formula, bounds=UNBOUNDED), ROWS)
    row, inside = ROWS.take(np.array([3])), ROWS.take(np.array([1]))
    (bound, *moves), lines = waterfall(explainer, row, PLAIN).moves, receipt(explainer.reading, row, PLAIN)
    assert (bound.name, bound.text, bound.reached) == ("Bound", step, formula.bounds.most)
    assert tuple(moves) == waterfall(free, row, PLAIN).moves
    assert waterfall(explainer, inside, PLAIN).moves == waterfall(free, inside, PLAIN).moves
    assert (lines.lines[-1].amount, lines.total) == (f"down to {total}", total)
    assert output_range(formula).highest == formula.bounds.most


def test_a_bridge_gives_the_bounds_their_own_part():
    formula = parse_formula("y = 3 + 1 * x never below 1 or above 5")
    first, second = (BridgeEnd(str(row), ROWS.take(np.array([row])), None, None) for row in (0, 3))
    moves = bridge(Explainer(formula, ROWS), first, second, PLAIN).moves
    assert [(move.name, move.size) for move in moves] == [("x", 13), ("Bounds", -9)]
    assert output_range(formula) == OutputRange(1, 5)


def test_what_if_moves_only_as_far_as_a_bound():
    formula = parse_formula("y = 3 + 1 * x never above 5")
    profiler = Profiler.of(Explainer(formula, ROWS).reading, importances(formula, ROWS), ROWS)
    sentence = profiler.trial(ROWS.take(np.array([1])), {"x": 9.0}, PLAIN).sentence
    assert sentence.startswith("+2 from the row's own 3.")
    assert sentence.endswith("The rules come to 12, but the prediction is never above 5.")
