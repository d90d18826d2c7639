from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.scoring.decisions import Costs, CutOff, Top
from bann_desktop.project.run import Run
from bann_desktop.project.scoring.selection import Selector
from bann_desktop.project.state import State
from bann_desktop.training.options import Options, Style
from tests.project.analyses import finished
from tests.project.scoring.tables import LEAVERS, leavers, leaving, naive_counts, priced, score, state_of


def held_out(state):
    return state.assessment.predicted, state.assessment.actual == 1


@pytest.mark.parametrize("decision", [CutOff(0), CutOff(0.3), CutOff(0.5), CutOff(1), Costs(4, 1)])
def test_the_counts_are_those_of_the_held_out_rows(decision):
    weights = np.ones(len(leaving().assessment.rows))
    assert Selector.of(leaving(), None).counted(decision) == naive_counts(leaving(), decision, weights)


@pytest.mark.parametrize("decision", [Top(2000), CutOff(0.45)])
def test_what_is_expected_of_a_new_file_comes_about(decision):
    scored = score(replace(leaving(), decision=decision), leavers(8000, 1))
    expected, left = Selector.of(leaving(), scored.predictions).expected(decision), scored.actual == 1
    assert expected.selected == scored.selected.sum() == expected.caught + expected.wrongly_taken
    # Shares of 900 held-out rows have a standard error of about 7%.
    assert expected.caught == pytest.approx((scored.selected & left).sum(), rel=0.15)
    assert expected.missed == pytest.approx((~scored.selected & left).sum(), rel=0.15)


def test_a_dragged_cut_off_is_short_and_falls_between_two_predictions():
    selector, (chances, _) = Selector.of(leaving(), None), held_out(leaving())
    for share in np.linspace(0, 1, 21):
        cut_off = selector.cut_off_at(share)
        assert len(str(cut_off.least)) <= 5
        assert np.abs(chances - cut_off.least).min() > 1e-6
        assert selector.share(cut_off) == pytest.approx(share, abs=0.07)
    assert selector.top_at(0.25) == Top(750)


def test_rows_count_by_their_weights():
    frame = leavers(1000, 0).assign(Count=lambda rows: 1 + 4 * (rows.Plan == "Monthly"))
    state = state_of(frame, LEAVERS)
    state = state.with_setup(state.setup.with_weighting("Count", None))
    weights = frame.Count.to_numpy()[state.assessment.rows]
    assert Selector.of(state, None).counted(CutOff(0.4)) == naive_counts(state, CutOff(0.4), weights)


def test_costs_are_set_against_taking_none():
    selector = Selector.of(leaving(), None)
    tally = selector.counted(Costs(2, 1))
    cost, of_none = 2 * tally.missed + tally.wrongly_taken, 2 * (tally.missed + tally.caught)
    assert f"cost {cost:,}, against {of_none:,} for taking none" in selector.reading(Costs(2, 1), PLAIN)


def test_a_number_has_no_yeses_to_count():
    assert Selector.of(priced(), None) is None


def trained_on_two_flags():
    random = np.random.default_rng(0)
    late, new = random.random((2, 3000)) < [[0.2], [0.3]]
    left = random.random(3000) < 0.1 + 0.4 * late + 0.15 * new
    frame = pd.DataFrame({"Late": late, "New": new, "Left": np.where(left, "yes", "no")})
    state = state_of(frame, '(Left is "yes") = 0 points')
    return finished(Run(State(state.setup), Options(style=Style.PLAIN)))


def test_each_listed_cut_off_takes_the_share_that_the_formula_itself_would():
    state = trained_on_two_flags()
    chances = state.formula.predict(state.setup.table)[state.assessment.rows]
    rows = Selector.of(state, None).by_cut_off(PLAIN).rows
    assert len(rows) == len(np.unique(chances)) - 1
    for least, _, share, *_ in rows:
        assert PLAIN.for_shares.parse(share) == round(np.mean(chances >= PLAIN.for_shares.parse(least)), 3)


def test_a_sound_formula_expects_the_sum_of_its_chances_and_a_belied_one_the_held_out_rate():
    state = trained_on_two_flags()
    chances = np.random.default_rng(0).uniform(0.05, 0.45, 1000)
    sums = np.sort(chances)[-100:].sum(), chances.sum()
    expected = Selector.of(state, chances).expected(Top(100))
    assert (expected.caught, expected.caught + expected.missed) == tuple(map(round, sums))
    assert "add up to" not in Selector.of(state, chances).yield_words(Top(100), PLAIN)
    gloomy = state.with_formula(replace(state.formula, start=state.formula.start + 60))
    expected = Selector.of(gloomy, None).expected(Top(1000))
    assert expected.caught + expected.missed == pytest.approx(state.setup.target.values.sum(), rel=0.05)
    assert "ran too high on held-out rows" in Selector.of(gloomy, None).yield_words(Top(1000), PLAIN)


def test_a_top_n_of_safer_rows_expects_what_the_same_cut_off_does():
    state = trained_on_two_flags()
    gloomy = state.with_formula(replace(state.formula, start=state.formula.start + 20))
    chances = np.linspace(0.15, 0.35, 500)
    selector = Selector.of(gloomy, chances)
    assert selector.expected(Top(25)) == selector.expected(CutOff(chances[-25]))


@pytest.mark.parametrize(
    ("highest", "remark"), [(0.3, "so expect fewer than there"), (0.95, "so expect more than there")]
)
def test_a_top_n_has_one_share_in_the_sentence_and_the_table_however_unlike_the_file_is(highest, remark):
    selector, top = Selector.of(trained_on_two_flags(), np.linspace(0.1, highest, 1500)), Top(200)
    (chosen,) = (line for line in selector.by_cut_off(PLAIN, top).rows if line[0] == "Chosen: top 200")
    flagged, rate, caught = chosen[2:5]
    rate, caught = (PLAIN.percent(PLAIN.for_shares.parse(cell)) for cell in (rate, caught))
    reading = selector.reading(top, PLAIN)
    assert flagged == "13.3%"
    assert f"the top 13.3% catches {caught} of the" in reading
    assert f"{rate} of those taken" in reading
    assert remark in reading


def test_a_file_like_the_table_needs_no_remark():
    scored = score(leaving(), leavers(1500, 1))
    assert Selector.of(leaving(), scored.predictions).unlike_words(Top(200), PLAIN) == ""
