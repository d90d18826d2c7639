"""Seeded simulations of the one test by which an edit is called better or worse."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_condition, parse_formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.slopes import Slope
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.comparison import Rival, compare
from bann_desktop.project.verdicts.effects import change_between, effect_of
from bann_desktop.training.certainty.noise import Standing
from tests.project.analyses import setup_for_y, trained, with_rule

SCALES = pytest.mark.parametrize("scale", [ADD, PERCENT, ODDS])
SEEDS = range(30)


@cache
def lacking_a_rule(scale, seed):
    """The target goes with Size and with Member, and the formula has only the first."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"Size": random.integers(0, 11, 400), "Luck": random.random(400).round(2)})
    frame["Member"] = random.choice(["yes", "no"], 400)
    signal = (frame.Size - 5) / 5 + (frame.Member == "yes")
    frame["y"] = {
        ADD: (10 + signal + random.normal(0, 1.5, 400)).round(2),
        PERCENT: random.poisson(np.exp(signal - 1.5)),
        ODDS: 1 * (random.random(400) < 1 / (1 + np.exp(1.5 - 1.4 * signal))),
    }[scale]
    formula = Formula("y", scale.neutral, (Rule.of(Shape(slope=Slope("Size")), scale.neutral, scale),), scale=scale)
    return State(setup_for_y(frame)).with_formula(formula).refitted()


def standings(scale, edit):
    states = [lacking_a_rule(scale, seed) for seed in SEEDS]
    return np.array([change_between(edit(state), state).standing for state in states])


def adding(condition):
    def edit(state):
        scale = state.formula.scale
        return state.with_formula(
            state.formula.plus_rule(Rule(parse_condition(condition), scale.neutral, scale=scale))
        ).refitted()

    return edit


@SCALES
def test_a_noise_rule_is_seldom_called_better(scale):
    assert np.mean(standings(scale, adding("Luck > 0.5")) == Standing.BETTER) <= 0.1


@SCALES
def test_a_missing_true_rule_is_called_better(scale):
    assert np.mean(standings(scale, adding('Member is "yes"')) == Standing.BETTER) >= 0.8


@SCALES
def test_a_start_cut_to_a_quarter_is_always_worse(scale):
    def quartered(state):
        start = state.formula.start - 2 * POINTS_TO_DOUBLE if scale is ODDS else state.formula.start / 4
        return state.with_formula(replace(state.formula, start=start))

    assert set(standings(scale, quartered)) == {Standing.WORSE}


def test_predicting_too_few_claims_is_worse_although_the_typical_miss_falls():
    random = np.random.default_rng(0)
    years = random.uniform(0.2, 1, 3000).round(2)
    setup = setup_for_y(pd.DataFrame({"Years": years, "y": random.poisson(0.2 * years)})).with_weighting(None, "Years")
    right, low = (State(setup).with_formula(Formula("y", start, scale=PERCENT)) for start in (0.2, 0.05))
    assert low.assessment.errors.typical_miss < right.assessment.errors.typical_miss
    assert effect_of(right, low).words(PLAIN).endswith("% worse")
    assert compare(low, Rival("Low", low), Rival("Right", right)).sentence(PLAIN).count("“Right” is better") == 1


def test_a_customers_rows_are_one_piece_of_evidence():
    better = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        each = pd.DataFrame({"Customer": [f"C{n}" for n in range(60)], "Town": [f"T{n % 20}" for n in range(60)]})
        frame = each.assign(y=random.normal(size=60)).loc[each.index.repeat(12)]
        state = State(setup_for_y(frame.assign(y=(frame.y + random.normal(0, 0.1, 720)).round(2))))
        state = state.with_formula(parse_formula("y = 0")).refitted()
        towns = with_rule(state, "\n".join(f'+ 0 if Town is "T{n}"' for n in range(1, 20))).refitted()
        better += change_between(towns, state).standing is Standing.BETTER
    assert better <= 1


def test_a_rule_for_no_row_changes_nothing():
    effect = effect_of(trained().state, with_rule(trained().state, "+ 5 if Floor > 99"))
    assert (effect.words(PLAIN), effect.rows_affected) == ("no change", 0)
    assert effect.figure == pytest.approx(trained().state.assessment.errors.figure, rel=0.002)
