import re

import numpy as np
import pytest

from bann_desktop.explain.drift import rule_drift
from bann_desktop.explain.reasons import top_reasons
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.parsing import parse_formula
from tests.explain.samples import EVERY_RULE, mixed_table


def reasons_of(formula, shares, table):
    reasons = top_reasons(formula, shares, [rule.holds(table) for rule in formula.active_rules], table)
    return [[column.cell(row) for column in reasons] for row in range(table.rows)]


def test_the_reasons_are_the_three_largest_moves_from_the_average():
    explainer, table = Explainer(EVERY_RULE, mixed_table(200)), mixed_table(100, seed=1)
    for moves, reasons in zip(
        explainer.rule_values(table),
        reasons_of(EVERY_RULE, [game.mean for game in explainer.games], table),
        strict=True,
    ):
        largest = np.argsort(-np.abs(moves), kind="stable")[:3]
        stated = [re.search(r"\((\S+), rule (\d+)\)$", reason).groups() for reason in reasons]
        assert [int(number) - 1 for _, number in stated] == largest.tolist()
        assert [float(move.replace("−", "-")) for move, _ in stated] == pytest.approx(moves[largest], rel=0.006)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("x > 5", ["x is over 5", "x is at most 5", "x is blank"]),
        ('k is "a"', ["k is a", "k is not a", "k is blank"]),
        ("x is not blank", ["x is not blank", "x is not blank", "x is blank"]),
        ("x is blank", ["x is not blank", "x is not blank", "x is blank"]),
        ("x > 0 and x <= 5", ["x is over 5", "x is over 0 and at most 5", "x is blank"]),
        ('x > 0 and k is "a"', ["x is over 0 and k is a", "k is not a", "x is blank and k is blank"]),
        ('x + (k is "a") > 5', ["x + (1 if k is a) is over 5", "x + (1 if k is a) is at most 5", "x is blank"]),
    ],
)
def test_a_reason_says_what_is_true_of_the_row(condition, expected):
    table = Table.of(Column.of_numbers("x", [9, 1, np.nan]), Column.of_texts("k", ["a", "b", None]))
    reasons = reasons_of(parse_formula(f"y = 0 + 2 if {condition}"), [0.5], table)
    assert [first.rpartition(" (")[0] for first, _, _ in reasons] == expected
    assert {reason for row in reasons for reason in row[1:]} == {None}


def test_a_rule_that_always_holds_is_no_reason():
    assert reasons_of(parse_formula("y = 0 + 2 if x > 0"), [1.0], Table.of(Column.of_numbers("x", [1]))) == [[None] * 3]


def warns(then, holds):
    card = ScoringModel(parse_formula("y = 0 + 1 if x > 0"), rows=1000, shares=(then,))
    return bool(rule_drift(card, [holds])[0].warning)


@pytest.mark.parametrize("rows", [1, 6, 30, 1000])
def test_chance_alone_is_hardly_ever_called_drift(rows):
    random = np.random.default_rng(0)
    shares = random.choice([0.005, 0.05, 0.3, 0.5], 1000)
    assert sum(warns(random.binomial(1000, share) / 1000, random.random(rows) < share) for share in shares) <= 1


@pytest.mark.parametrize(
    ("then", "now", "rows", "expected"),
    [
        (0.31, 1, 10, True),
        (0.31, 1, 3, False),
        (0.5, 0.55, 100_000, False),
        (0.05, 0.2, 500, True),
        (0.02, 0, 5000, True),
    ],
)
def test_drift_must_be_both_large_and_beyond_chance(then, now, rows, expected):
    assert warns(then, np.arange(rows) < now * rows) == expected
