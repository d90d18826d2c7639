import numpy as np
import pytest

from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.race import choose_scale
from tests.training.tables import mixed, noisy, problem

PLAIN = Options(style=Style.PLAIN)


def chosen(target, options=PLAIN):
    return choose_scale(problem(mixed(len(target.values)), target, options=options))


def effects(rows):
    table = mixed(rows)
    return table["a"].values / 50 + table["b"].values / 70 + table["shop"].is_one_of(["web", "north"])


@pytest.mark.parametrize("rows", [300, 5000])
def test_the_scale_that_made_the_table_wins(rows):
    adding, multiplying = (chosen(noisy(values, 0.2)) for values in (2 + 3 * effects(rows), 2 * np.exp(effects(rows))))
    assert (adding.scale, multiplying.scale) == (ADD, PERCENT)
    assert "held-out" in adding.reason
    assert "held-out" in multiplying.reason


def test_one_wild_row_does_not_win_the_race():
    values = 2 * np.exp(effects(5000))
    values[17] = 3000
    assert chosen(noisy(values, 0.2)).scale is PERCENT


def test_a_tie_goes_to_amounts():
    assert chosen(noisy(1000 + effects(3000), 0.5)).scale is ADD


def test_some_targets_need_no_race():
    values = effects(100)
    assert chosen(Target.of("y", (values > 2) * 1.0)).scale is ODDS
    assert chosen(Target.of("y", values).per("days", np.full(100, 2.0))).scale is PERCENT
    assert "negative" in chosen(Target.of("y", values - 2)).reason
    assert chosen(Target.of("y", values[:8])).scale is ADD


def test_a_network_adds_without_a_race():
    assert chosen(Target.of("y", np.exp(effects(100))), Options(style=Style.NETWORK)) == (ADD, "")


def test_the_users_choice_is_taken_without_a_word_or_refused():
    multiplying = Target.of("y", np.exp(effects(100)))
    assert chosen(multiplying, Options(style=Style.PLAIN, scale=ScaleChoice.ADD)) == (ADD, "")
    with pytest.raises(UserError, match="negative"):
        chosen(Target.of("y", effects(100) - 2), Options(scale=ScaleChoice.PERCENT))


@pytest.mark.parametrize("seed", range(6))
def test_many_products_do_not_hide_the_scale(seed):
    random = np.random.default_rng(seed)
    product, size = random.integers(80, size=1200), np.exp(random.uniform(0, 6, 1200))
    price = 200 + random.normal(0, 30, 80)[product] + 10 * np.log2(size) + random.normal(0, 4, 1200)
    table = Table.of(Column.of_texts("product", [f"P{one}" for one in product]), Column.of_numbers("size", size))
    for values, scale in ((price, ADD), (np.exp(price / 80), PERCENT)):
        assert choose_scale(problem(table, Target.of("y", values), options=PLAIN)).scale is scale
