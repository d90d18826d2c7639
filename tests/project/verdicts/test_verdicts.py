import re

import numpy as np
import pandas as pd
import pytest

from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.target import Measure
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import effect_of
from bann_desktop.project.verdicts.headline import Scorecard, difference_words
from bann_desktop.project.verdicts.review import review
from bann_desktop.training.certainty.noise import Standing
from tests.project.analyses import opened, setup_for_y, trained, with_rule

X, NOISE = np.arange(100.0), np.random.default_rng(0).normal(0, 10, 100)


def said(y, text=None):
    """The headline for a target of x, with a formula that is typed or else has no rule."""
    frame = pd.DataFrame({"x": X + 0.5, "y": y.round(2)})
    state = State(setup_for_y(frame))
    return Scorecard.of(state.with_formula(parse_formula(text or "y = 1")).refitted()).headline(PLAIN)


@pytest.mark.parametrize(
    ("y", "text", "verdict"),
    [
        (X + NOISE, "y = 0 + 1 * x", ""),
        (X + NOISE, "y = 0 + 1 per x from 1 to 98", ""),
        (X + NOISE, "y = 0 + 1 if x > 50", "A straight line does better."),
        (X + NOISE, None, "A straight line does better."),
        (NOISE, "y = 0 + 1 if x > 50", "It is within noise of guessing the average."),
        (NOISE, None, "No rule was found that predicts y better than its average."),
    ],
)
def test_a_yardstick_wins_only_beyond_noise(y, text, verdict):
    assert said(y, text).verdict == verdict


def test_a_line_that_misses_a_few_rows_by_far_does_not_win():
    y = X / 10 + NOISE / 30 + 25 * (X > 89)
    assert said(y, "y = 0 + 1 if x > 90").verdict == ""


def test_the_percent_scale_also_gives_the_miss_in_percent():
    assert re.fullmatch(r"Typical miss about ±[\d.]+ \(\d+%\)", said(50 + X + NOISE, "y = 5 * 2 if x > 50").figure)


def test_saying_no_to_every_row_is_judged_worse():
    fair = opened().state.with_formula(parse_formula('(Lift is "no") = 0.5'))
    effect = effect_of(fair, fair.with_formula(parse_formula('(Lift is "no") = 0')))
    assert (effect.measure, effect.change.standing) == (Measure.LOG_LOSS, Standing.WORSE)
    assert fair.assessment.errors.figure == pytest.approx(np.log(2), rel=0.01)
    assert effect.figure > 2 * fair.assessment.errors.figure
    assert Scorecard.of(fair).headline(PLAIN).figure == 'The top tenth holds about 10% of the "no" rows'


def test_a_formula_that_reads_a_leak_is_not_shown_as_fine():
    found = review(with_rule(trained().state, "+ 30 * Commission"))
    assert "give the target away" in found.rules[-1].warning
    assert found.caveats[0].startswith('The formula reads "Commission"')
    assert review(trained().state).caveats == ()


def test_a_difference_of_chances_is_in_percentage_points():
    assert difference_words(Measure.LOG_LOSS, 0.031, PLAIN) == "+3.1 percentage points"
    assert difference_words(Measure.TYPICAL_MISS, -4213, PLAIN, signed=False) == "4,210"
