"""What the app leaves out or sets aside unasked, and how the user's own choice outlasts it."""

import numpy as np
import pytest

from bann_desktop.data.checks import Code
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import PLAIN
from bann_desktop.project.shaping.carrying_over import set_back_between, with_new_data
from bann_desktop.project.state import State
from tests.project.shaping.loans import loans, setup_of, source_of


def with_losses(changes, rows=200):
    frame = loans(rows)
    frame.loc[list(changes), "Loss"] = list(changes.values())
    return frame


def left_out(setup):
    return [row for _, rows in setup.left_out for row in rows]


def codes(setup):
    return {found.code for found in setup.standing_findings}


@pytest.mark.parametrize(
    ("frame", "rows", "code"),
    [
        (with_losses({7: 61_500}), [7], Code.SLIPS),
        (with_losses({7: 61_500, 9: -48_000}), [7, 9], Code.SLIPS),
        (with_losses({7: 61_500}, rows=20), [7], Code.SLIPS),
        (with_losses({7: 61_500, 8: 50_000, 9: 48_000}), [], Code.OUTLIERS),
        (with_losses({7: 61_500}).assign(Debt=lambda one: one.Debt.mask(one.index == 7, 30_000)), [], Code.OUTLIERS),
    ],
    ids=["one", "two", "short table", "three", "a giant"],
)
def test_only_a_value_or_two_that_stand_alone_are_left_out(frame, rows, code):
    setup = setup_of(frame)
    assert (left_out(setup), codes(setup) - {Code.FEW_ROWS}) == (rows, {code})


@pytest.mark.parametrize("share_with_a_claim", [1, 0.1])
def test_a_long_tail_is_never_called_wild(share_with_a_claim):
    random, frame, found = np.random.default_rng(0), loans(2000), set()
    for _ in range(20):
        claims = (1000 * random.pareto(1.5, 2000) * (random.random(2000) < share_with_a_claim)).round()
        found |= codes(setup_of(frame.assign(Loss=claims)))
    assert found == {Code.LONG_TAIL}


def test_a_slip_belongs_to_its_target_but_outlasts_a_cap():
    setup = setup_of(with_losses({7: 61_500}))
    assert left_out(setup.with_target("Income")) == []
    assert left_out(setup.with_cap(150)) == [7]


def test_new_data_has_its_own_slips_unless_the_user_kept_the_old():
    state = State(setup_of(with_losses({7: 61_500})))
    mended = with_new_data(state, source_of(with_losses({30: 70_000})))
    assert (left_out(mended.setup), set_back_between(state, mended, PLAIN)) == ([30], "")
    kept = State(state.setup.with_slips_kept())
    assert left_out(with_new_data(kept, source_of(with_losses({7: 61_500, 8: 50}))).setup) == []


def test_a_twin_is_used_if_it_has_a_limit_or_the_first_is_not_used():
    setup = setup_of(loans().assign(Cents=lambda frame: 100 * frame.Debt))
    assert "Cents" not in setup.inputs
    assert "Cents" in setup.with_direction(["Cents"], Direction.UP).inputs
    alone = setup.with_roles({"Debt": False})
    assert ("Cents" in alone.inputs, codes(alone)) == (True, set())


def test_a_code_that_is_set_aside_for_its_name_is_no_hidden_group():
    shops = np.random.default_rng(0).integers(0, 10, 600)
    setup = setup_of(
        loans(600).drop(columns="Year").assign(**{"Store ID": shops, "Town": np.array(list("ABCDEFGHIJ"))[shops]})
    )
    assert ("Store ID" in setup.inputs, "Town" in setup.inputs, setup.folds.by) == (False, True, FoldsBy.RANDOM)
