from dataclasses import replace
from itertools import combinations, count, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bann_desktop.data.fold_plans import FoldPlan, make_folds
from bann_desktop.model.conditions import AllOf, OneOf, RuleKind, Threshold, WeightedSum
from bann_desktop.model.decimals import significant_digits
from bann_desktop.model.folds import Fold, Folds, FoldsBy
from bann_desktop.model.formula import Formula
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.target import Target
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress
from bann_desktop.training.options import Method, Options, Style
from bann_desktop.training.trainer import Evidence, Step, grow, recommend
from tests.training.tables import last, mixed, noisy, numbers, sized, smooth

both_methods = pytest.mark.parametrize("method", Method)


def mse(formula, table, target):
    return np.mean((formula.predict(table) - target.values) ** 2)


@both_methods
@settings(max_examples=20)
@given(
    rows=st.integers(2, 300),
    seed=st.integers(0, 10_000),
    noise=st.sampled_from([0, 0.3, 30]),
    scale=st.sampled_from([1e-9, 1, 1e12]),
    max_columns=st.integers(1, 3),
)
def test_the_printed_formulas_error_never_rises(method, rows, seed, noise, scale, max_columns):
    table = mixed(rows, seed)
    target = Target.of("y", scale * smooth(table, noise, seed).values)
    steps = list(grow(table, target, Options(method, max_columns, max_rules=7, seed=seed)))
    assert [len(step.formula.rules) for step in steps] == list(range(len(steps)))
    errors = [mse(parse_formula(str(step.formula)), table, target) for step in steps]
    assert errors == pytest.approx([step.fit_mse for step in steps], rel=1e-7, abs=1e-20 * scale**2)
    assert all(later <= earlier for earlier, later in pairwise(errors))


@pytest.mark.parametrize(
    "rule",
    [
        "a > 40",
        "c is blank",
        'shop is one of ("east", "web")',
        "a > 30 and a <= 60",
        'shop is "north" and b > 50',
        "a + b > 120",
        "a - b > 20",
        "day > 2024-03-01",
        'month(day) is one of ("May", "June")',
        'weekday(day) is one of ("Saturday", "Sunday")',
    ],
)
def test_finds_a_planted_rule(rule):
    table, planted = mixed(3000), parse_formula(f"y = 10 + 5 if {rule}")
    found = last(table, noisy(planted.predict(table), 0.2), max_rules=1).formula
    assert np.mean(np.abs(found.predict(table) - planted.predict(table)) > 0.1) < 0.005
    assert type(found.rules[0].condition) is type(planted.rules[0].condition)


def test_finds_a_planted_pair_among_many_columns():
    wide = np.random.default_rng(0).normal(size=(1500, 150))
    target = noisy(2.0 * (wide[:, 7] + 0.3 * wide[:, 140] > 0.5), 0.5)
    assert last(numbers(wide), target, max_rules=1).formula.columns == ("x7", "x140")


def test_a_simple_truth_is_printed_simply():
    table, planted = mixed(2000), parse_formula('y = 10 + 5 if a > 40 + 2 if shop is "web"')
    assert last(table, noisy(planted.predict(table), 0.05), max_rules=2).formula == planted.with_stand_ins({"a": 50})


@both_methods
def test_rules_are_short_large_enough_and_unlike(method):
    table = mixed(1500)
    formula = last(table, smooth(table), method=method, max_rules=12).formula
    held = [rule.holds(table) for rule in formula.rules]
    assert all(10 <= rows.sum() <= table.rows - 10 for rows in held)
    assert all(abs(np.corrcoef(one, other)[0, 1]) < 0.97 for one, other in combinations(held, 2))
    assert all(significant_digits(rule.amount) <= 3 for rule in formula.rules)
    for rule in formula.rules:
        if isinstance(rule.condition, WeightedSum):
            assert rule.condition.terms[0].weight == 1
            assert significant_digits(rule.condition.value) <= 5


@both_methods
def test_the_same_seed_gives_the_same_formula(method):
    table = mixed(20_000)
    first, second = (last(table, smooth(table), method=method, max_rules=3, seed=7) for _ in range(2))
    assert first == second


@both_methods
@pytest.mark.parametrize("max_columns", [1, 2, 3])
def test_columns_per_rule(method, max_columns):
    table = mixed(1500)
    a, b, c = (np.nan_to_num(table[name].values) for name in "abc")
    target = noisy(5.0 * (a + b + 30 * c > 100), 0.1)
    rules = last(table, target, method=method, max_columns=max_columns, max_rules=3).formula.rules
    assert max(len(rule.columns) for rule in rules) == max_columns


@both_methods
@pytest.mark.parametrize("most", [1, 2])
def test_columns_in_the_whole_formula(method, most):
    table = mixed()
    formula = last(table, smooth(table), method=method, max_formula_columns=most, max_rules=5).formula
    assert len(formula.columns) == most
    assert len(formula.rules) == 5


@both_methods
def test_a_users_slope_stays_and_counts_toward_the_formulas_columns(method):
    table, start = mixed(), parse_formula("y = 0 + 1 per b from 20 up")
    *_, step = grow(table, smooth(table), Options(method, max_rules=4, max_formula_columns=2), start=start)
    assert step.formula.rules[0].shape == start.rules[0].shape
    assert len(step.formula.columns) == 2


@both_methods
@pytest.mark.parametrize(
    ("kinds", "types"),
    [
        ({RuleKind.THRESHOLD}, {Threshold}),
        ({RuleKind.CATEGORIES}, {OneOf}),
        ({RuleKind.SUM}, {WeightedSum}),
        ({RuleKind.THRESHOLD, RuleKind.AND}, {Threshold, AllOf}),
    ],
)
def test_kinds_of_rule(method, kinds, types):
    table = mixed()
    conditions = [
        r.condition for r in last(table, smooth(table), method=method, kinds=kinds, max_rules=4).formula.rules
    ]
    assert conditions
    assert set(map(type, conditions)) <= types
    assert {type(test) for rule in conditions if isinstance(rule, AllOf) for test in rule.parts} <= types


@both_methods
def test_rows_outside_the_fit_do_not_shape_the_formula(method):
    table, rows, options = mixed(), np.arange(600), Options(method, max_rules=4)
    target = smooth(table)
    spoiled = Target.of("y", np.where(rows < 400, target.values, 1000))
    *_, step = grow(table, spoiled, options, folds=Folds(rows[:400], (Fold(rows[:400], rows[400:]),), FoldsBy.RANDOM))
    *_, alone = grow(table.take(rows[:400]), target.take(rows[:400]), options)
    assert step.formula == alone.formula
    assert step.held_out_mse == pytest.approx(mse(step.formula, table.take(rows[400:]), spoiled.take(rows[400:])))


def test_folds_are_judged_by_formulas_of_their_own():
    table, options = mixed(300), Options(max_rules=2)
    target = smooth(table)
    folds = make_folds(table, target, table.names, FoldPlan(FoldsBy.RANDOM))
    *_, step = grow(table, target, options, folds=folds)
    formulas = [list(grow(table, target, options, folds=Folds(fold.fit)))[-1].formula for fold in folds.folds]
    errors = [mse(f, table.take(rows), target.take(rows)) for f, (_, rows) in zip(formulas, folds.folds, strict=True)]
    assert step.held_out_mse == pytest.approx(np.mean(errors))


def test_noise_seldom_gets_rules():
    formulas = [sized(mixed(300), noisy(np.zeros(300), 1, seed), Options(max_rules=3)) for seed in range(8)]
    assert sum(bool(formula.rules) for formula in formulas) <= 2


@pytest.mark.parametrize("rows", [500, 4000])
def test_chooses_the_true_size(rows):
    table, planted = mixed(rows), parse_formula('y = 10 + 3 if a > 40 + 2 if shop is "web" + 2 if c is blank')
    sizes = [len(sized(table, noisy(planted.predict(table), 1, seed), Options(max_rules=6)).rules) for seed in range(5)]
    assert min(sizes) == np.median(sizes) == 3


def test_recommends_the_shortest_formula_that_is_about_the_best():
    formula = Formula("y", 0)
    judged = [np.full(500, error) for error in (9, 5, 3.001, 3, 4)]
    assert recommend([Step(formula, 0, evidence=Evidence(one, False, True)) for one in judged], Options()) == 2
    assert recommend([Step(formula, 0)] * 3, Options()) == 2


def test_a_yes_no_target_keeps_its_level_and_blank_targets_are_skipped():
    table = mixed()
    values = np.where(np.arange(600) % 7, table["a"].values > 40, np.nan)
    formula = last(table, Target.of("Paid", values, "yes")).formula
    assert str(formula) == '(Paid is "yes") = 0; blanks count as (a = 50)\n  + 1 if a > 40'


@pytest.mark.parametrize("seed", range(6))
def test_a_handful_of_yeses_in_a_tail_get_one_threshold(seed):
    columns = np.random.default_rng(seed).uniform(0, 10, (700, 2)).round(3)
    is_yes = columns[:, 0] > np.sort(columns[:, 0])[-8]
    (rule,) = last(numbers(columns), Target.of("y", is_yes * 1.0)).formula.rules
    assert (rule.columns, rule.amount) == (("x0",), 1)


def test_no_target_values():
    with pytest.raises(UserError, match="no rows"):
        last(mixed(), Target.of("y", np.full(600, np.nan)))


@both_methods
@pytest.mark.parametrize("checks", [0, 10, 40, 90])
def test_a_cancel_keeps_the_sizes_reached(method, checks):
    table, options, calls = mixed(), Options(method, max_rules=10), count()
    stopped = list(grow(table, smooth(table), options, progress=Progress(cancelled=lambda: next(calls) >= checks)))
    assert len(stopped) < 11
    assert next(calls) == checks + 1
    assert (
        stopped
        == list(grow(table, smooth(table), replace(options, max_rules=max(0, len(stopped) - 1))))[: len(stopped)]
    )


@both_methods
def test_carrying_on_leaves_locked_and_switched_off_rules_alone(method):
    table = mixed()
    target = smooth(table)
    start = parse_formula(
        'y = 0 + 0.123 if b > 77; name "mine"; locked\n + 9 if a > 50; off\n + 7 if c is blank; name "gap"'
    )
    steps = list(grow(table, target, Options(method, max_rules=7), start=start))
    assert [len(step.formula.rules) for step in steps] == [3, 4, 5, 6, 7]
    errors = [mse(formula, table, target) for formula in (start, *(step.formula for step in steps))]
    assert errors == sorted(errors, reverse=True)
    assert steps[0].formula.rules[2].name == "gap"
    for step in steps:
        assert step.formula.rules[:2] == start.rules[:2]
        assert len({rule.holds(table).tobytes() for rule in step.formula.rules}) == len(step.formula.rules)


@both_methods
def test_carrying_on_from_odd_rules_drops_those_on_a_column_set_aside(method):
    table = mixed()
    start = parse_formula(
        'y = 0 + 1 if a > 50 + 1 if a > 50.5 + 1 if b > 1000 + 1 if shop is "mars" + 1 if c - 3 * b <= 1 + 1 if b > -1'
    )
    *_, step = grow(table, smooth(table), Options(method, max_rules=9), start=start, usable=["b", "c", "shop"])
    assert len(step.formula.rules) == 9
    assert "a" not in step.formula.all_columns


@pytest.mark.parametrize("rows", [60, 300])
def test_the_best_formula_is_the_one_that_the_whole_curve_recommends(rows):
    table, options = mixed(rows), Options(style=Style.PLAIN)
    target = noisy(smooth(table).values, 0.3 * smooth(table).values.std())
    steps = list(grow(table, target, options, folds=make_folds(table, target, table.names, FoldPlan(seed=0))))
    assert not steps[-1].evidence.is_believable
    assert sized(table, target, options) == steps[recommend(steps, options)].formula
