from itertools import combinations, permutations
from math import factorial

import numpy as np
import pytest

from bann_desktop.explain import importance
from bann_desktop.explain.importance import importances
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.support.errors import UserError
from tests.explain.samples import EVERY_RULE, mixed_table


def mixed(table, row, background, coalition):
    """Every background row, with the coalition's columns taken from one row of `table`."""
    repeated = table.take(np.full(background.rows, row))
    return Table.of(*((repeated if name in coalition else background)[name] for name in background.names))


def brute_force(formula, table, background, names):
    """Shapley's definition, over every coalition of `names`."""
    values = np.zeros((table.rows, len(names)))
    coalitions = [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]
    for row in range(table.rows):
        worth = {chosen: formula.predict(mixed(table, row, background, chosen)).mean() for chosen in coalitions}
        for order in permutations(names):
            for place, name in enumerate(order):
                gain = worth[frozenset(order[: place + 1])] - worth[frozenset(order[:place])]
                values[row, names.index(name)] += gain / factorial(len(names))
    return values


@pytest.mark.parametrize("seed", range(3))
def test_values_equal_brute_force_shapley_values(seed):
    background, table = mixed_table(60, seed), mixed_table(12, seed + 10)
    explainer = Explainer(EVERY_RULE, background)
    expected = brute_force(EVERY_RULE, table, background, explainer.columns)
    np.testing.assert_allclose(explainer.values(table), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("position", range(len(EVERY_RULE.active_rules)))
def test_each_rule_is_divided_among_its_columns_as_brute_force_does(position):
    background, table, rule = mixed_table(80), mixed_table(40, 1), EVERY_RULE.active_rules[position]
    explainer = Explainer(EVERY_RULE, background)
    expected = brute_force(Formula("y", 0, (rule,)), table, background, rule.columns)
    np.testing.assert_allclose(explainer.connection_values(table, position), expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(explainer.rule_values(table)[:, position], expected.sum(axis=1), rtol=0, atol=1e-8)


def test_baseline_and_values_add_up_to_the_prediction():
    background, table = mixed_table(500), mixed_table(300, 1)
    explainer = Explainer(EVERY_RULE, background)
    assert explainer.baseline == pytest.approx(EVERY_RULE.predict(background).mean())
    np.testing.assert_allclose(explainer.baseline + explainer.values(table).sum(axis=1), EVERY_RULE.predict(table))


def test_a_pair_of_rows_exactly_on_the_threshold_does_not_pass_it():
    formula = parse_formula("y = 0 + 1 if 0.1 * a + b > 0.3")
    background = Table.of(Column.of_numbers("a", [0]), Column.of_numbers("b", [0.2]))
    row = Table.of(Column.of_numbers("a", [1]), Column.of_numbers("b", [0.3]))
    assert Explainer(formula, background).values(row).tolist() == [[0.5, 0.5]]


def test_a_wholly_blank_background_column():
    formula = parse_formula("y = 0 + 2 if a + b <= 5")
    background = Table.of(Column.of_numbers("a", [1, 9]), Column.of_numbers("b", [np.nan, np.nan]))
    table = Table.of(Column.of_numbers("a", [1]), Column.of_numbers("b", [1]))
    expected = brute_force(formula, table, background, ("a", "b"))
    np.testing.assert_allclose(Explainer(formula, background).values(table), expected)


def test_no_rules_and_no_rows():
    table = mixed_table(5)
    explainer = Explainer(Formula("y", 7), table)
    assert (explainer.baseline, explainer.values(table).shape, importances(explainer).total) == (7, (5, 0), 0)
    assert Explainer(EVERY_RULE, table).values(mixed_table(0)).shape == (0, 5)
    with pytest.raises(UserError, match="no rows"):
        Explainer(EVERY_RULE, mixed_table(0))


def literal_importance(rule, name, table):
    total, players = 0.0, len(rule.columns)
    others = [other for other in rule.columns if other != name]
    for size in range(players):
        weight = factorial(size) * factorial(players - size - 1) / factorial(players)
        for coalition in combinations(others, size):
            for row in range(table.rows):
                without = rule.holds(mixed(table, row, table, coalition))
                joined = rule.holds(mixed(table, row, table, (*coalition, name)))
                total += weight * np.sum(without != joined)
    return abs(rule.amount) * total / table.rows**2


def test_importances_equal_literal_loops_over_pairs_of_rows():
    table = mixed_table(40)
    found = importances(Explainer(EVERY_RULE, table))
    expected = np.array([
        [literal_importance(rule, name, table) if name in rule.columns else 0 for rule in EVERY_RULE.active_rules]
        for name in found.columns
    ])  # fmt: skip
    assert not found.sampled
    np.testing.assert_allclose(found.connections, expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(found.features, expected.sum(axis=1))
    np.testing.assert_allclose(found.neurons, expected.sum(axis=0))


def test_three_columns_on_a_long_table_are_sampled_and_say_so(monkeypatch):
    explainer = Explainer(EVERY_RULE, mixed_table(500))
    sampled = importances(explainer)
    assert sampled.sampled
    np.testing.assert_array_equal(sampled.connections, importances(explainer).connections)
    assert not importances(Explainer(parse_formula("y = 0 + 1 if a + b > 0"), mixed_table(500))).sampled
    monkeypatch.setattr(importance, "MOST_PAIRS", 500**2)
    np.testing.assert_allclose(sampled.connections, importances(explainer).connections, atol=0.005)
