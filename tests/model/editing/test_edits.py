from dataclasses import replace

import numpy as np
import pytest

from bann_desktop.model.decimals import significant_digits
from bann_desktop.model.editing.rounding import Boldness, friendlier
from bann_desktop.model.language.changes import describe_change
from bann_desktop.model.metrics import measure
from bann_desktop.model.target import Target
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.training.fitting.refit import best_amount, recentre, refit
from tests.model.strategies import homes

TABLE, PRICES = homes()
FORMULA = parse_formula("""
Price = 912.345
  + 387.12 if [Living area] > 71.4
  - 141.7 if Heating is "oil"
  - 63.21 if Age + 0.0137 * [Living area] > 47.318
  + 12.34 if Sold > 2023-12-29 and Floor <= 4.5
""")


def mse(formula, table=TABLE, actual=PRICES):
    return float(np.mean((formula.predict(table) - actual) ** 2))


def changed(index, **changes):
    return FORMULA.with_rule(index, replace(FORMULA.rules[index], **changes))


def least_squares(masks, actual):
    """The amounts, start first, and their MSE."""
    design = np.column_stack([np.ones(len(actual)), *masks])
    amounts = np.linalg.lstsq(design, actual)[0]
    return amounts, float(np.mean((design @ amounts - actual) ** 2))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-7, 0), (1e6, 0), (1, 1e9)])
def test_refitting_is_least_squares_in_short_decimals(seed, scale, shift):
    table, prices = homes(rows=30 + 40 * seed, seed=seed)
    prices = prices * scale + shift
    refitted = refit(FORMULA, table, prices)
    _, best = least_squares([rule.holds(table) for rule in FORMULA.rules], prices)
    assert mse(refitted, table, prices) == pytest.approx(best, rel=6e-4, abs=0)
    assert all(significant_digits(rule.amount) <= 5 for rule in refitted.rules)
    assert refit(refitted, table, prices) == refitted


def test_refitting_spares_locked_and_switched_off_rules():
    formula = changed(0, locked=True).with_rule(1, replace(FORMULA.rules[1], enabled=False))
    refitted = refit(formula, TABLE, PRICES)
    assert refitted.rules[:2] == formula.rules[:2]
    rest = PRICES - formula.rules[0].amount * formula.rules[0].holds(TABLE)
    assert mse(refitted) == pytest.approx(least_squares([r.holds(TABLE) for r in formula.rules[2:]], rest)[1], rel=6e-4)


def test_refitting_copes_with_empty_full_and_twin_rules():
    formula = parse_formula("y = 0 + 7.25 if Age > 500 + 3 if Age > -1 + 5 if Age > 40 + 5 if Age > 40.5")
    refitted = refit(formula, TABLE, PRICES)
    assert [rule.amount for rule in refitted.rules[:2]] == [7.25, 3]
    assert mse(refitted) == pytest.approx(least_squares([TABLE["Age"].values > 40], PRICES)[1], rel=6e-4)


def test_refitting_finds_an_exact_formula_exactly():
    blank = replace(FORMULA, start=0, rules=tuple(replace(rule, amount=0) for rule in FORMULA.rules))
    assert refit(blank, TABLE, FORMULA.predict(TABLE)) == FORMULA


def test_refitting_never_raises_the_error():
    amounts, best = least_squares([rule.holds(TABLE) for rule in FORMULA.rules], PRICES)
    rules = tuple(replace(rule, amount=amount) for rule, amount in zip(FORMULA.rules, amounts[1:], strict=True))
    assert mse(refit(replace(FORMULA, start=amounts[0], rules=rules), TABLE, PRICES)) <= best * (1 + 1e-12)


def test_the_best_amount_for_a_new_rule_is_the_gap_between_its_sides():
    others, condition = FORMULA.without_rule(1), FORMULA.rules[1].condition
    residuals, holds = PRICES - others.predict(TABLE), condition.holds(TABLE)
    gap = residuals[holds].mean() - residuals[~holds].mean()
    assert best_amount(others, condition, TABLE, PRICES) == pytest.approx(gap, rel=0.02)


def test_recentring_moves_only_the_start():
    centred = recentre(FORMULA, TABLE, PRICES)
    assert centred.rules == FORMULA.rules
    assert abs(measure(Target.of("y", PRICES), centred.predict(TABLE)).bias) < 0.03 * np.sqrt(mse(centred))


def test_rounding_gives_friendly_numbers():
    assert str(friendlier(FORMULA, TABLE, Boldness.MEDIUM)).splitlines()[:3] == [
        "Price = 910",
        "  + 390 if [Living area] > 70",
        '  - 140 if Heating is "oil"',
    ]
    assert "Sold > 2024-01-01 " in str(friendlier(FORMULA, TABLE, Boldness.MEDIUM))


@pytest.mark.parametrize("boldness", Boldness)
def test_rounding_moves_no_more_rows_than_it_may(boldness):
    rounded = friendlier(FORMULA, TABLE, boldness)
    assert len(str(rounded)) < len(str(FORMULA))
    for old, new in zip(FORMULA.rules[:3], rounded.rules, strict=False):
        held = old.holds(TABLE)
        assert np.sum(held != new.holds(TABLE)) <= boldness.moved * min(held.sum(), (~held).sum())
        assert significant_digits(new.amount) <= boldness.digits


def test_rounding_spares_locked_and_unchosen_rules():
    formula = changed(0, locked=True)
    rounded = friendlier(formula, TABLE, Boldness.BOLD, only=[0, 1])
    assert rounded == formula.with_rule(1, replace(formula.rules[1], amount=-100))


@pytest.mark.parametrize("text", ["y = 0", "y = 0 + 0 if Age > 0", "y = 0 + 1 if 0 * Age + 0 * Floor > 0"])
def test_rounding_leaves_zeros_alone(text):
    assert str(friendlier(parse_formula(text), TABLE, Boldness.BOLD)) == str(parse_formula(text))


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        (changed(1, amount=-1500), "Changed the amount of “Heating is oil” from −141.7 to −1,500"),
        (changed(1, locked=True), "Locked “Heating is oil”"),
        (changed(1, enabled=False), "Switched off “Heating is oil”"),
        (changed(1, name="Oil"), "Named “Heating is oil” as “Oil”"),
        (changed(1, condition=FORMULA.rules[0].condition), "Changed “Heating is oil” to “Living area is over 71.4”"),
        (FORMULA.without_rule(1), "Deleted −141.7 if Heating is oil"),
        (FORMULA.plus_rule(FORMULA.rules[1]), "Added −141.7 if Heating is oil"),
        (replace(FORMULA, start=900), "Changed the start from 912.345 to 900"),
        (replace(FORMULA, rules=FORMULA.rules[::-1]), "Put the rules in another order"),
        (replace(FORMULA, rules=FORMULA.rules[:1]), "Rewrote the formula: 3 rules out, 0 rules in"),
    ],
)
def test_an_edit_describes_itself(edited, words):
    assert describe_change(FORMULA, edited) == words
