"""What the plain style finds in made-up tables, and how it words it."""

import numpy as np
import pytest

from bann_desktop.model.conditions import Between, OneOf, RuleKind, Threshold
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.folds import Folds, FoldsBy
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import Direction, Knowledge, allowed_sign
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.growth import learner_for
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.plain.ruler import Ruler
from bann_desktop.training.trainer import grow
from tests.training.tables import FIRST_DAY, drawn, mixed, noisy, numbers, problem, smooth


def plain(rules, scale=ADD, **options):
    return Options(style=Style.PLAIN, max_rules=rules, scale=ScaleChoice(scale.name), **options)


def trained(table, target, rules, scale=ADD, options=None, **given):
    return list(grow(table, target, plain(rules, scale, **options or {}), **given))[-1].formula


def one_column(values):
    return Table.of(Column.of_numbers("x", values))


def test_a_straight_line_is_one_slope_for_each_column():
    random = np.random.default_rng(0)
    feet, rooms = random.integers(400, 3000, 500), random.integers(1, 8, 500)
    table = Table.of(Column.of_numbers("feet", feet), Column.of_numbers("rooms", rooms))
    formula = trained(table, noisy(70 + 0.9 * feet + 58 * rooms, 5), 2)
    assert {rule.slope.column: rule.amount / rule.slope.unit for rule in formula.rules} == pytest.approx(
        {"feet": 0.9, "rooms": 58}, rel=0.02
    )


def test_a_bend_and_a_step_are_found_at_their_round_values():
    random = np.random.default_rng(0)
    bmi, age = random.uniform(16, 50, 3000).round(1), random.integers(18, 90, 3000)
    smoker = random.random(3000) < 0.3
    table = Table.of(
        Column.of_numbers("bmi", bmi),
        Column.of_numbers("age", age),
        Column.of_texts("smoker", np.where(smoker, "yes", "no").tolist()),
    )
    slope, step = trained(table, noisy(14 * smoker * np.maximum(bmi - 30, 0) + 40 * (age >= 67), 3), 2).rules
    assert (slope.slope.origin, slope.condition) == (30, OneOf("smoker", ("yes",)))
    assert step.condition == Threshold("age", True, 67, ties_above=True)


def test_a_dip_is_two_slopes_and_not_a_staircase():
    x = np.random.default_rng(0).normal(size=3000)
    assert [rule.shape.kind for rule in trained(one_column(x), noisy(np.abs(x), 0.1), 2).rules] == [RuleKind.SLOPE] * 2


def test_a_heap_is_at_least_its_value():
    random = np.random.default_rng(0)
    carat = np.where(random.random(2000) < 0.1, 1, random.uniform(0.2, 1.5, 2000).round(2))
    (rule,) = trained(one_column(carat), noisy(5.0 * (carat >= 1), 0.1), 1).rules
    assert rule.condition == Threshold("x", True, 1, ties_above=True)


def test_a_flag_reads_as_yes_even_where_that_is_usual():
    flag = np.random.default_rng(0).random(500) < 0.9
    (rule,) = trained(one_column(flag), noisy(5.0 * flag, 0.1), 1).rules
    assert rule.condition == Threshold("x", True, 1, ties_above=True)


def test_a_bump_is_one_range():
    hour = np.random.default_rng(0).integers(0, 60, 2000)
    (rule,) = trained(one_column(hour), noisy(5.0 * ((hour >= 17) & (hour <= 33)), 0.3), 1).rules
    assert rule.condition == Between("x", 17, 33)


def test_a_slope_stops_a_little_past_the_values_seen_and_ignores_a_slip():
    x = np.random.default_rng(0).uniform(3, 97, 500).round(1)
    y = noisy(x, 1)
    x[0] = 9_999_999
    (rule,) = trained(one_column(x), y, 1).rules
    assert (rule.slope.origin, rule.slope.end) == (0, 100)


@pytest.mark.parametrize(("scale", "least", "most"), [(ADD, 0.1, 10), (PERCENT, 0.5, 75), (ODDS, 4, 60)])
@pytest.mark.parametrize("size", [0.001, 1, 100_000])
def test_a_slope_has_a_round_unit_whose_amount_reads_well(scale, least, most, size):
    x = np.random.default_rng(0).uniform(0, 1, 3000)
    (rule,) = trained(one_column(x * size), drawn(4 * x - 1, scale), 1, scale).rules
    assert least <= scale.reading(rule.amount) <= most
    assert f"{rule.slope.unit:e}".startswith(("1.000", "2.000", "5.000"))


@pytest.mark.parametrize("seed", range(4))
def test_lists_on_one_category_name_no_level_twice_and_leave_the_longest_out(seed):
    random = np.random.default_rng(seed)
    effects, codes = np.array([0, 0, 0, 0, 2, 2, 5, -3]), random.integers(0, 8, 1500)
    table = Table.of(Column.of_codes("town", codes, list("abcdefgh")))
    formula = trained(table, noisy(effects[codes] * 1.0, 0.5, seed), 3)
    assert {rule.condition.levels for rule in formula.rules} == {("e", "f"), ("g",), ("h",)}


def test_an_ordered_category_is_cut_only_between_neighbours():
    order = ("Poor", "Fair", "Good", "Great", "Best")
    codes = np.random.default_rng(0).integers(0, 5, 1000)
    table, target = Table.of(Column.of_codes("grade", codes, order)), noisy(np.array([0.0, 4, 1, 6, 7])[codes], 0.3)
    formula = trained(table, target, 10, knowledge=Knowledge(orders={"grade": order}))
    sides = [order[:cut] for cut in range(1, 5)] + [order[cut:] for cut in range(1, 5)]
    assert len(formula.rules) == 4
    assert all(rule.condition.levels in sides for rule in formula.rules)


def test_no_rule_stands_beside_its_opposite_though_blanks_tell_them_apart():
    table = mixed()
    c = table["c"].values
    formula = trained(table, noisy(3.0 * (c > 0) - 4.0 * (c <= 0), 0.1), 4)
    conditions = [rule.condition for rule in formula.rules]
    assert not any(condition.opposite in conditions for condition in conditions)
    assert np.std(formula.predict(table) - (3.0 * (c > 0) - 4.0 * (c <= 0))) < 0.2


def test_a_second_column_must_earn_its_place_however_long_the_table():
    x = np.random.default_rng(0).uniform(size=(8000, 2)).round(2)
    (rule,) = trained(numbers(x), noisy(1.0 * ((x[:, 0] > 0.5) & (x[:, 1] > 0.03)), 1), 1).rules
    assert rule.columns == ("x0",)


def test_two_columns_that_show_nothing_alone_are_paired():
    x = np.random.default_rng(0).uniform(size=(2000, 6)).round(2)
    y = 4.0 * ((x[:, 1] > 0.5) != (x[:, 4] > 0.5))
    assert np.std(trained(numbers(x), noisy(y, 0.3), 3).predict(numbers(x)) - y) < 0.4


def test_three_columns_in_a_rule_when_allowed():
    x = np.random.default_rng(0).integers(0, 2, (2000, 4))
    (rule,) = trained(numbers(x), noisy(5.0 * x[:, :3].all(axis=1), 0.2), 1, options={"max_columns": 3}).rules
    assert sorted(rule.columns) == ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    "kind", [RuleKind.SLOPE, RuleKind.THRESHOLD, RuleKind.CATEGORIES, RuleKind.BLANK, RuleKind.AND]
)
def test_a_kind_that_is_left_out_is_never_used(kind):
    formula = trained(mixed(), smooth(mixed()), 8, options={"kinds": frozenset(RuleKind) - {kind}})
    used = {rule.shape.kind for rule in formula.rules} | {
        one.kind for rule in formula.rules for one in rule.condition.tests
    }
    assert len(formula.rules) > 3
    assert not used & {kind, RuleKind.SUM}


def test_the_limits_on_columns():
    table = mixed()
    assert all(
        len(rule.shape.parts) == 1 for rule in trained(table, smooth(table), 8, options={"max_columns": 1}).rules
    )
    assert len(trained(table, smooth(table), 8, options={"max_formula_columns": 2}).columns) == 2


def test_the_order_of_the_columns_changes_nothing():
    table = mixed()
    twins = Table.of(*table, Column.of_numbers("twin", table["a"].values))
    assert trained(twins, smooth(table), 7) == trained(twins.select(twins.names[::-1]), smooth(table), 7)


def test_each_rule_obeys_a_direction_by_itself():
    table, knowledge = mixed(), Knowledge({"b": Direction.DOWN, "a": Direction.UP})
    formula = trained(table, smooth(table), 8, knowledge=knowledge)
    assert "b" in formula.columns
    assert all(allowed_sign(rule.shape, knowledge) * rule.effect >= 0 for rule in formula.rules)


def test_locked_and_switched_off_rules_are_not_repeated():
    table = mixed()
    start = parse_formula('y = 0\n + 1 if shop is "east"; locked\n + 1 if a >= 50; off')
    target = noisy(3.0 * table["shop"].is_one_of(["east"]) + 5.0 * (table["a"].values >= 50), 0.3)
    formula = trained(table, target, 6, start=start)
    assert formula.rules[:2] == start.rules
    likeness = np.corrcoef([rule.activity(table) for rule in formula.rules])[:2, 2:]
    assert np.abs(likeness).max() <= 0.96


def test_a_users_weighted_sum_and_open_slope_are_carried_on():
    table = mixed()
    a, b = table["a"].values, table["b"].values
    start = parse_formula("y = 0\n + 1 if a + b > 100\n + 1 * a")
    formula = trained(table, noisy(9.0 * (a + b > 100) + a + 4 * table["c"].blank, 0.3), 3, start=start)
    assert [rule.shape for rule in formula.rules[:2]] == [rule.shape for rule in start.rules]
    assert formula.rules[2].columns == ("c",)


def test_heavy_rows_decide_which_rule_is_chosen():
    x = np.random.default_rng(0).integers(0, 2, (20_000, 2))
    is_heavy = np.arange(len(x)) % 10 == 0
    target = noisy(np.where(is_heavy, x[:, 0], x[:, 1]) * 1.0, 0.1)
    assert trained(numbers(x), target, 1).columns == ("x1",)
    assert trained(numbers(x), target.weighted(np.where(is_heavy, 100.0, 1)), 1).columns == ("x0",)


@pytest.mark.parametrize("scale", [ADD, PERCENT])
@pytest.mark.parametrize("keeps_growing", [True, False])
def test_a_trend_runs_on_only_if_the_latest_rows_bear_it_out(keeps_growing, scale):
    days = np.arange(1000)
    table = Table.of(Column.of_dates("day", (FIRST_DAY + days) * DAY))
    truth = scale.prediction(3 + (days if keeps_growing else np.minimum(days, 850)) / 1000)
    formula = trained(table, noisy(truth, 0.02), 1, scale, folds=Folds(days, by=FoldsBy.TIME, column="day"))
    (slope,) = (rule.slope for rule in formula.rules)
    assert slope.is_closed != keeps_growing
    assert slope.end > (FIRST_DAY + 950) * DAY
    assert formula.predict(table).mean() == pytest.approx(truth.mean(), rel=0.005)


def test_with_no_later_rows_a_trend_is_closed():
    days = np.arange(700)
    (rule,) = trained(Table.of(Column.of_dates("day", (FIRST_DAY + days) * DAY)), noisy(days / 100, 0.1), 1).rules
    assert rule.slope.is_closed


def test_the_night_is_one_run_of_hours():
    hours = np.arange(24 * 60)
    table = Table.of(Column.of_dates("when", FIRST_DAY * DAY + 3600 * hours))
    (rule,) = trained(table, noisy(5.0 * ((hours + 2) % 24 < 8), 0.3), 1).rules
    assert (rule.condition.part, set(map(int, rule.condition.levels))) == (Part.HOUR, {22, 23, 0, 1, 2, 3, 4, 5})


def test_a_line_is_found_in_a_dozen_rows():
    x = np.arange(58.0, 70)
    assert trained(one_column(x), noisy(3.4 * x, 0.5), 1).rules[0].slope


def test_one_column_is_found_among_a_thousand():
    x = np.random.default_rng(0).normal(size=(300, 1000))
    assert trained(numbers(x), noisy(x[:, 777], 0.5), 1).columns == ("x777",)


@pytest.mark.parametrize("scale", [ADD, PERCENT, ODDS])
def test_awkward_columns_break_nothing(scale):
    random, rows = np.random.default_rng(0), 120
    signal = random.uniform(size=rows)
    table = Table.of(
        Column.of_numbers("blank", np.full(rows, np.nan)),
        Column.of_numbers("same or blank", np.where(signal > 0.8, np.nan, 7)),
        Column.of_numbers("huge", np.where(signal > 0.9, 1.7e308, signal * 1e200)),
        Column.of_numbers("tiny", signal * 1e-300),
        Column.of_numbers("close", 1e15 + signal.round(1) * 10),
        Column.of_texts("ids", [f"row {row}" for row in range(rows)]),
        Column.of_texts("one level", ["a" if value > 0.3 else None for value in signal]),
        Column.of_dates("seconds", 1e9 + (signal * 40).round()),
    )
    target = drawn(5 * signal - 2, scale)
    for names in [table.names, *([name] for name in table.names)]:
        formula = trained(table.select(names), target, 3, scale)
        assert parse_formula(str(formula)) == formula
        assert np.isfinite(formula.predict(table)).all()


def test_suggestions_are_new_and_unlike_each_other():
    table = mixed()
    formula = Formula("y", 0, (Rule(Threshold("a", True, 50), 2),))
    shapes = learner_for(problem(table, smooth(table), options=plain(20)), formula).suggestions(formula, 4)
    likeness = np.corrcoef([shape.activity(table) for shape in shapes]) - np.eye(4)
    assert np.abs(likeness).max() <= 0.7
    assert formula.rules[0].shape not in shapes


def test_a_constant_target_has_no_rules():
    assert not trained(mixed(), Target.of("y", np.full(600, 3.0)), 3, PERCENT).rules


def test_a_narrow_bump_loses_to_a_plainer_rule_that_gains_less():
    random = np.random.default_rng(0)
    x, flag = random.uniform(100, 300, 1500).round(1), random.integers(0, 2, 1500)
    target = noisy(1.5 * ((x > 185) & (x < 195)) + 0.4 * flag, 1)
    assert trained(numbers(np.column_stack([x, flag])), target, 1).columns == ("x1",)


def test_one_hour_of_the_day_is_not_too_narrow():
    hours = np.arange(2400) % 24
    (rule,) = trained(one_column(hours), noisy(5.0 * (hours == 8), 0.3), 1).rules
    assert rule.condition == Between("x", 8, 8)


def test_a_short_event_is_not_too_narrow():
    days = np.arange(1200)
    table = Table.of(Column.of_dates("day", (FIRST_DAY + days) * DAY))
    (rule,) = trained(table, noisy(5.0 * ((days >= 580) & (days < 720)), 0.3), 1, options={"max_columns": 1}).rules
    assert isinstance(rule.condition, Between)


@pytest.mark.parametrize(("jump", "columns"), [(0.9, {"x0"}), (-0.9, {"x0", "x1"}), (-8, {"x0"})])
def test_a_step_against_a_slope_must_gain_much_more_than_one_with_it(jump, columns):
    random = np.random.default_rng(0)
    x, flag = random.uniform(0, 100, 3000).round(1), random.integers(0, 2, 3000)
    target = noisy(x / 5 + jump * (x >= 50) + 0.25 * flag, 1)
    assert set(trained(numbers(np.column_stack([x, flag])), target, 2).columns) == columns


def test_of_two_rules_that_gain_about_alike_the_one_on_few_rows_loses():
    rows = np.arange(2000)
    few, many = rows < 12, rows % 2 == 0
    table = Table.of(Column.of_numbers("few", few), Column.of_numbers("many", many))
    target = Target.of("y", 2.1 * few + 0.3 * many + np.where(rows % 4 < 2, 1.0, -1.0))
    assert trained(table, target, 1).columns == ("many",)


def test_blanks_are_not_told_by_a_step_at_the_least_value():
    age = np.where(np.arange(400) % 7 == 0, np.nan, np.arange(400) % 20)
    (rule,) = trained(one_column(age), noisy(3.0 * np.isnan(age), 0.3), 1).rules
    assert rule.shape.kind is RuleKind.BLANK


def test_a_columns_slopes_have_one_unit():
    x = np.random.default_rng(0).uniform(2000, 6000, 600).round()
    score = 3 + 0.0007 * np.minimum(x, 3500) + 0.0002 * np.maximum(x - 3500, 0)
    rules = trained(one_column(x), noisy(np.exp(score), 10), 2, PERCENT).rules
    assert [rule.slope.unit for rule in rules] in ([10, 10], [100, 100])


def test_a_cut_at_a_heap_is_said_in_few_digits():
    weeks = np.random.default_rng(0).choice(np.float32([92, 180, 359, 547, 727]) / np.float32(7), 2000).astype(float)
    for target in (5.0 * (weeks > 50), np.maximum(weeks - 51.3, 0)):
        (rule,) = trained(one_column(weeks), noisy(target, 0.3), 1).rules
        assert all(cut == round(cut, 1) for cut in rule.shape.parts[0].cuts)
        assert np.corrcoef(rule.adds(one_column(weeks)), target)[0, 1] > 0.999


def test_the_stretch_between_two_heaps_is_narrow_however_many_rows_they_hold():
    ruler = Ruler(Column.of_numbers("x", np.repeat([80, 170, 212, 214, 340, 528, 1000], [10, 10, 15, 15, 20, 20, 10])))
    assert (ruler.is_narrow(211, 214), ruler.is_narrow(170, 340)) == (True, False)
