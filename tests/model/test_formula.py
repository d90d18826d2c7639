"""What slopes, scales, bands and calculated columns give, against values worked out on paper."""

import pickle
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from bann_desktop.model.dates import to_seconds
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.table import Column, Table
from bann_desktop.support.errors import UserError

MOMENTS = [datetime(2019, 1, 1), datetime(2020, 1, 1), datetime(2024, 1, 1), datetime(2024, 1, 1, 6)]
TABLE = Table.of(
    Column.of_numbers("x", [-10, 10, 20, 40, np.nan]),
    Column.of_numbers("z", [0.2, 0.2, 0.2, 0.2, 0.2]),
    Column.of_texts("c", ["a", "a", "b", "a", "a"]),
    Column.of_dates("d", [*map(to_seconds, MOMENTS), np.nan]),
)


@pytest.mark.parametrize(
    ("text", "predictions"),
    [
        ("y = 1 + 2 per x from 10 to 30", [1, 1, 21, 41, 1]),
        ("y = 0 + 2 per 10 of x from 30 to 0", [6, 4, 2, 0, 0]),
        ("y = 0 + 2 per 10 of x from 30 down to 0", [6, 4, 2, 0, 0]),
        ("y = 0 + 1 per x from 15 down", [25, 5, 0, 0, 0]),
        ('y = 0 + 1 per x from 5 up if c is "a"', [0, 5, 0, 35, 0]),
        ("70 + 0.5 * x - 10 * [z]", [63, 73, 78, 88, 68]),
        ("y = 0.5 * x + 70", [65, 75, 80, 90, 70]),
        ("y = 0 + 3 per year of d from 2020-01-01 to 2024-01-01", [0, 0, 12, 12, 0]),
        ("y = 0 + 4 per day of d from 2024-01-01 up", [0, 0, 0, 1, 0]),
        ("y = 100 * 2 per 10 of x from 10 to 30 * 0.5 if x < 10", [50, 100, 200, 400, 100]),
        ("y = 100 + 15% if x >= 20 - 50% if x is blank", [100, 100, 115, 115, 50]),
        ("y = 0 points + 20 if x between 10 and 20 - 40 if x > 20", [1 / 2, 2 / 3, 2 / 3, 1 / 5, 1 / 2]),
        ('y = 0 + 1 if hour(d) is "06"', [0, 0, 0, 1, 0]),
        # A tenth and a fifth make 0.3, as on paper.
        ("y = 0 + 1 if 0.01 * x + z >= 0.3 + 2 if 0.01 * x + z > 0.3 + 4 if 0.01 * x + z < 0.3", [4, 1, 3, 3, 0]),
        ("y = 0 + 1 * r where s = x - 10 where r = 10 / s", [-0.5, 0, 1, 1 / 3, 0]),
    ],
)
def test_predictions(text, predictions):
    formula = parse_formula(text, TABLE)
    assert formula.predict(formula.completed(TABLE)) == pytest.approx(predictions)


@pytest.mark.parametrize(
    ("rule", "pieces"),
    [
        ("+ 41000 if Area > 1850", 3),
        ("+ 58 per 100 of Area from 500 to 3000", 4),
        ('+ 1 if Town is one of ("a", "b", "c", "d", "e", "f", "g") and Area > 3', 11),
    ],
)
def test_length_in_pieces(rule, pieces):
    assert parse_formula(f"y = 1 {rule}").pieces == pieces


@pytest.mark.parametrize("scale", [ADD, PERCENT, ODDS])
def test_a_scale_is_kept_by_the_text_and_by_a_pickle_even_with_no_rules(scale):
    formula = parse_formula({ADD: "y = 5", PERCENT: "y = 5; percent", ODDS: "y = 5 points"}[scale])
    assert parse_formula(str(formula)).scale is pickle.loads(pickle.dumps(formula)).scale is scale


@pytest.mark.parametrize("scale", [ADD, PERCENT, ODDS])
def test_the_gradient_and_curvature_are_those_of_the_loss(scale):
    actual, score, nudge = np.array([0.0, 1, 1]), np.array([-1, 0.3, 2]), 1e-4
    below, here, above = (scale.loss(actual, score + step) / 2 for step in (-nudge, 0, nudge))
    assert (above - below) / (2 * nudge) == pytest.approx(scale.prediction(score) - actual, abs=1e-6)
    assert (above - 2 * here + below) / nudge**2 == pytest.approx(scale.curvature(scale.prediction(score)), abs=1e-5)


@pytest.mark.parametrize("text", ["y = 0 * 2 if x > 1", "y = 5 - 100% if x > 1"])
def test_a_factor_is_more_than_zero(text):
    with pytest.raises(UserError, match="more than 0"):
        parse_formula(text)


def test_another_amount_gives_the_rule_that_would_be_built_afresh():
    rule = parse_formula('y = 1 * 2 per a from 1 to 3 if b > 2; name "A"; locked').rules[0]
    assert (rule.with_amount(1.5), rule.amount) == (replace(rule, amount=1.5), 2)
    with pytest.raises(UserError, match="more than 0"):
        rule.with_amount(-1)


def test_giving_a_rule_other_amounts_never_changes_the_rule_itself():
    text = 'y = 1 points + depending on shop ("a" = 2, "b" = 3)'
    formula = parse_formula(text)
    formula.rules[0].with_amounts([4, 5, 6], 1)
    assert formula == parse_formula(text)
