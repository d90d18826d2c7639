"""On a short table, luck offers many cuts and bands. The simplest shape stands until the rows prove another."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from bann_desktop.model.conditions import Between, Threshold
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.trainer import last_formula
from tests.training.tables import sized

OPTIONS = Options(style=Style.PLAIN, scale=ScaleChoice.ADD, max_rules=6)


def table_of(**columns):
    return Table.of(*(Column.of_numbers(name, values.round(2)) for name, values in columns.items()))


def formulas(signal, rows, count=20, others=3, grow=sized):
    """For seeded tables of x from 0 to 10, beside some columns of noise."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        table = table_of(**{name: random.uniform(0, 10, rows) for name in ["x", *"abcdefg"[:others]]})
        yield grow(table, Target.of("y", signal(table["x"].values) + random.normal(0, 1, rows)), OPTIONS)


def on_x(formula):
    return [rule for rule in formula.rules if rule.columns == ("x",)]


def is_whole(rule):
    return rule.slope is not None and rule.slope.origin == 0 and rule.slope.end > 10


def test_fifteen_rows_on_a_line_give_its_slope():
    for formula in formulas(lambda x: x, 15, others=1):
        assert on_x(formula)[0].slope
        assert np.diff(formula.predict(table_of(x=np.array([1.0, 9]), a=np.zeros(2)))) == pytest.approx(8, abs=2.8)


def test_a_faint_line_is_a_whole_slope_with_no_bend_or_cliff():
    assert sum([*map(is_whole, on_x(formula))] == [True] for formula in formulas(lambda x: x / 5, 60)) >= 18


def test_noise_gets_no_step_or_band_even_if_rules_are_asked_for():
    grown = formulas(np.zeros_like, 60, others=7, grow=last_formula)
    parts = [part for formula in grown for rule in formula.rules for part in rule.shape.parts]
    assert sum(isinstance(part, Threshold | Between) for part in parts) <= 2


@pytest.mark.parametrize(
    ("signal", "is_right"),
    [
        (
            lambda x: 4.0 * (x > 6),
            lambda rule: isinstance(rule.condition, Threshold) and abs(rule.condition.value - 6) < 0.4,
        ),
        (lambda x: 2 * np.maximum(x - 6, 0), lambda rule: rule.slope and abs(rule.slope.origin - 6) < 0.7),
        (lambda x: 4.0 * (abs(x - 5) < 2), lambda rule: isinstance(rule.condition, Between)),
    ],
    ids=["a step", "a bend", "a band"],
)
def test_a_shape_that_the_rows_prove_is_still_found(signal, is_right):
    assert all(any(map(is_right, on_x(formula))) for formula in formulas(signal, 100, count=5))


@pytest.mark.parametrize(
    ("signal", "fewest"), [(lambda x: 30 * np.sqrt(x), 1), (lambda x: x**2 / 2, 2)], ids=["a root", "a square"]
)
def test_a_curve_is_told_as_slopes_that_meet_and_never_overlap(signal, fewest):
    for formula in formulas(signal, 40, count=8):
        spans = sorted(sorted(rule.slope.cuts) for rule in on_x(formula) if rule.slope)
        assert len(spans) >= fewest
        assert all(before[1] <= after[0] for before, after in pairwise(spans))


def test_a_size_that_works_in_proportion_is_one_slope_by_doublings():
    random = np.random.default_rng(0)
    size = np.exp(random.uniform(1, 8, 200))
    formula = sized(table_of(size=size), Target.of("y", 3 * np.log2(size) + random.normal(size=200)), OPTIONS)
    assert [(rule.slope.doubles, rule.amount) for rule in formula.rules] == [(True, pytest.approx(3, abs=0.1))]


def test_two_odd_rows_get_no_rule_of_their_own():
    for seed in range(5):
        random = np.random.default_rng(seed)
        x, z = random.uniform(0, 10, 200), np.arange(200) // 8
        y = x + random.normal(size=200) + 25 * (np.arange(200) < 2)
        formula = last_formula(table_of(x=x, z=z), Target.of("y", y), replace(OPTIONS, max_rules=2))
        assert np.ptp(formula.predict(table_of(x=np.zeros(2), z=np.array([0.0, 2])))) < 1


def test_a_level_of_many_must_beat_the_luckiest_of_them():
    found = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        table = Table.of(Column.of_texts("town", [f"T{code}" for code in random.integers(0, 15, 150)]))
        found += bool(last_formula(table, Target.of("y", random.normal(size=150)), OPTIONS).rules)
    assert found <= 14


def test_a_smooth_column_gets_no_cliff_for_a_trifle_however_long_the_table():
    random = np.random.default_rng(0)
    x, flag = np.repeat(np.arange(100.0), 80), np.tile([0.0, 0, 1, 1], 2000)
    y = np.sqrt(1.012) * 2 * (x >= 50) + 2 * flag + np.tile([-1, 1], 4000)
    order = random.permutation(8000)
    formula = last_formula(
        table_of(x=x[order], flag=flag[order]), Target.of("y", y[order]), replace(OPTIONS, max_rules=1, max_columns=1)
    )
    assert formula.columns == ("flag",)
