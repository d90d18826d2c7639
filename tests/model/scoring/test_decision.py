import numpy as np
import pytest

from bann_desktop.model.metrics import ranks
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import (
    Costs,
    CutOff,
    Top,
    decision_from_json,
    decision_to_json,
    selected,
    tied_with_last,
)
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import DAMAGE


@pytest.mark.parametrize("least", [0.5, 0.3, 0.001, 0, -2.5, 215_000, 1e-30, 123456.789])
def test_a_prediction_at_the_cut_off_is_selected_whatever_its_last_digits(least):
    step = abs(least) or 1
    predictions = least + step * np.array([-1e-7, -1e-13, 0, 1e-13, 1e-7])
    assert selected(CutOff(least), predictions).tolist() == [False, True, True, True, True]


def test_costs_select_the_rows_that_are_cheaper_to_take():
    chances = np.random.default_rng(0).random(500)
    assert selected(Costs(missed=9, wrongly_taken=2), chances).tolist() == (9 * chances > 2 * (1 - chances)).tolist()


def test_a_top_n_is_exact_and_ties_go_to_the_earlier_row():
    predictions = np.array([0.2, 0.9, 0.5, np.nan, 0.5, 0.5])
    assert ranks(predictions).tolist() == [5, 1, 2, 6, 3, 4]
    assert np.flatnonzero(selected(Top(3), predictions)).tolist() == [1, 2, 4]
    assert tied_with_last(Top(3), predictions) == 1
    assert selected(Top(99), predictions).tolist() == [True, True, True, False, True, True]


def test_rows_that_reach_the_same_points_by_different_rules_tie():
    scores = np.array([ODDS.effect(points) + ODDS.effect(47 - points) for points in range(47)])
    assert len(set(scores)) > 1
    assert ranks(ODDS.prediction(scores)).tolist() == list(range(1, 48))


@pytest.mark.parametrize("decision", [CutOff(0.3), Top(200), Costs(500, 12.5)])
def test_a_decision_is_saved_whole(decision):
    assert decision_from_json(decision_to_json(decision)) == decision


@pytest.mark.parametrize(
    "saved",
    [{}, [1], {"top": 0}, {"top": 2.5}, {"top": True}, {"cut_off": "1"}, {"cut_off": 1, "top": 1}, {"costs": {}}],
)
def test_a_damaged_decision_is_refused(saved):
    with pytest.raises(DAMAGE):
        decision_from_json(saved)


@pytest.mark.parametrize("make", [lambda: Costs(0, 1), lambda: Costs(1, -1), lambda: CutOff(np.nan), lambda: Top(0)])
def test_a_decision_that_means_nothing_is_refused(make):
    with pytest.raises(UserError):
        make()
