import numpy as np
import pytest

from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.certainty.noise import standard_errors, totals
from bann_desktop.training.options import Options, Style
from bann_desktop.training.sizing import beats_luck, size_to_take
from tests.training.tables import numbers, sized


def curve(effects, rows=5000):
    """Each size's losses, where each rule explains one more of these effects."""
    random = np.random.default_rng(0)
    parts = random.normal(size=(len(effects), rows)) * np.array(effects)[:, None]
    noise = random.normal(size=rows)
    return [(noise + parts[size:].sum(axis=0)) ** 2 for size in range(len(effects) + 1)]


def test_rules_that_nobody_would_miss_are_left_out():
    assert size_to_take(curve([3, 2, 1, 0.03, 0.03])) == 3


@pytest.mark.parametrize("sign", [1, -1])
def test_one_wild_row_does_not_decide(sign):
    losses = curve([3, 2, 1, 0.03, 0.03])
    for size, row_losses in enumerate(losses):
        row_losses[0] = (1e7 + sign * 100 * size) ** 2
    assert size_to_take(losses) == 3


@pytest.mark.parametrize(("sureness", "size"), [(2.0, 0), (2.6, 1)])
def test_a_fall_that_luck_could_bring_at_one_of_many_sizes_is_no_find(sureness, size):
    guessing = np.full(400, 10.0)
    savings = np.tile([1.0, -1.0], 200) + sureness / 20
    assert size_to_take([guessing, guessing - savings]) == size


def test_a_rare_answer_that_is_well_ranked_is_a_find():
    # A tenth of the rows have a chance of 20%, and the rest 3.3%. The few yeses make the losses very uneven.
    is_yes = np.concatenate([np.arange(180) < 36, np.arange(1620) < 54])
    chances = np.repeat([0.3, 0.025], [180, 1620])
    guessing, ranked = (-np.log(np.where(is_yes, chance, 1 - chance)) for chance in (is_yes.mean(), chances))
    assert 1.5 < (guessing - ranked).sum() / standard_errors(guessing - ranked) < 2.3
    assert [size_to_take([guessing, ranked], is_clear=well) for well in (True, False)] == [1, 0]
    assert size_to_take([ranked, guessing], is_clear=True) == 0


def test_rules_must_beat_the_best_of_as_many_candidates_as_there_were():
    slope, step = (parse_formula(f"y = 0 + 1 {rule}").rules[0].shape for rule in ("* x", "if x > 1"))
    table, flag = (Table.of(Column.of_numbers("x", np.arange(30.0) % values)) for values in (30, 2))
    assert [beats_luck([slope], 6, table, columns) for columns in (3, 30)] == [True, False]
    assert [beats_luck([step], gain, table, 3) for gain in (6, 10)] == [False, True]
    assert beats_luck([step], 6, flag, 3)
    assert [beats_luck([slope, step], gain, table, 3) for gain in (10, 13)] == [False, True]


def test_weights_count():
    losses = [np.tile(pair, 200) for pair in ([2.0, 2.0], [1.0, 2.5])]
    assert [size_to_take(totals(np.array(losses), np.tile(weights, 200), None)) for weights in ([1, 1], [1, 10])] == [
        1,
        0,
    ]


def test_a_long_formula_must_earn_more_for_each_piece():
    losses = curve([3] * 3 + [0.25] * 17)
    assert size_to_take(losses) == 20
    assert size_to_take(losses, pieces=range(0, 84, 4)) == 14


def test_a_trifle_on_the_few_rows_that_carry_the_error_earns_no_rule():
    few = np.arange(20_000) < 10
    assert size_to_take([np.arange(20_000) % 100 == 0, few * 1.0, few * 0.98]) == 1


def test_every_rule_of_a_nearly_perfect_formula_is_kept():
    assert size_to_take(curve([100] * 3 + [2] * 17), pieces=range(0, 84, 4)) == 20


def test_no_loss_at_all_and_a_single_row():
    assert size_to_take([np.zeros(9)] * 3) == 0
    assert size_to_take([np.array([4.0])]) == 0


@pytest.mark.parametrize("style", Style)
class TestWithTraining:
    def test_nothing_is_found_in_noise(self, style):
        random, sizes = np.random.default_rng(0), []
        for rows in (30, 60, 200, 4000) * 3:
            x = random.normal(size=(rows, 7)).round(3)
            formula = sized(numbers(x[:, 1:]), Target.of("y", x[:, 0]), Options(style=style, max_rules=5))
            sizes.append(len(formula.rules))
        assert np.count_nonzero(sizes) <= 1

    def test_ten_yeses_in_a_thousand_rows(self, style):
        x = np.random.default_rng(0).uniform(0, 10, (1000, 2)).round(3)
        target = Target.of("y", (x[:, 0] > np.sort(x[:, 0])[-11]) * 1.0)
        for seed in range(3):
            assert sized(numbers(x), target, Options(style=style, seed=seed, max_rules=5)).columns == ("x0",)

    def test_five_levels_need_at_most_four_rules(self, style):
        random = np.random.default_rng(0)
        for _ in range(3):
            codes = random.integers(0, 5, 150)
            table, values = (
                Table.of(Column.of_codes("grade", codes, list("abcde"))),
                2 * codes + random.normal(0, 3, 150),
            )
            assert 1 <= len(sized(table, Target.of("y", values), Options(style=style)).rules) <= 4

    @pytest.mark.parametrize("seed", range(3))
    def test_a_rare_level_that_decides_a_long_table_is_one_rule(self, style, seed):
        random, rows = np.random.default_rng(seed), 300_000
        hit = random.random(rows) < 0.001
        yes = random.random(rows) < np.where(hit, 0.9, 0.0001)
        table = Table.of(
            Column.of_numbers("noise", random.integers(0, 99, rows)), Column.of_codes("flag", hit * 1, ["none", "hit"])
        )
        (rule,) = sized(table, Target.of("y", yes * 1.0), Options(style=style, max_rules=4)).rules
        assert str(rule).endswith('if flag is "hit"')


def test_a_long_tail_does_not_crowd_out_true_rules():
    found = []
    for seed in range(5):
        random = np.random.default_rng(seed + 2)
        x = np.column_stack([random.integers(18, 80, 2000), random.random(2000) < 1 / 3])
        claims = np.exp(7 + x @ [0.015, 0.7] + random.normal(0, 1.6, 2000)).round()
        found.append(len(sized(numbers(x), Target.of("y", claims), Options(style=Style.PLAIN, max_rules=4)).columns))
    assert sum(found) >= 9


def test_a_gain_within_noise_does_not_lengthen_the_formula():
    random = np.random.default_rng(0)
    guessing = random.chisquare(1, 4000)
    wobble = random.normal(0, 0.1, 4000)
    wobble -= wobble.mean()
    losses = [guessing, guessing + wobble + 0.002, guessing + wobble + 0.001, guessing + wobble - 0.0005]
    assert size_to_take(losses, is_clear=True) == 1
