from datetime import datetime
from itertools import product

import numpy as np
import pytest

from bann_desktop.explain import extremes, what_if
from bann_desktop.explain.extremes import OutputRange, output_range
from bann_desktop.model.conditions import WeightedSum
from bann_desktop.model.dates import DAY, to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.scoring.seen import SeenColumn
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.parsing import parse_formula
from tests.explain.samples import EVERY_RULE, mixed_table

TABLE = mixed_table(60)


def predict_changed(row, name, value):
    return EVERY_RULE.predict(what_if.changed_row(row, name, value))[0]


def nearest(formula, row, name):
    return what_if.nearest_changes(formula, row, name, SeenColumn.of(row[name]))


def test_the_receipt_adds_up_and_leaves_out_rules_that_are_off():
    for index, prediction in enumerate(EVERY_RULE.predict(TABLE)):
        receipt = what_if.receipt(EVERY_RULE, what_if.row_of(TABLE, index))
        assert receipt.total == prediction
        assert receipt.start + sum(line.rule.amount for line in receipt.lines if line.holds) == pytest.approx(
            prediction
        )
        assert [line.rule for line in receipt.lines] == list(EVERY_RULE.active_rules)


def test_flips_name_the_rules_that_changed():
    formula = parse_formula('y = 0 + 9 if a > 1; off + 1 if a > 5 + 2 if a <= 3 + 4 if kind is "x"')
    row = Table.of(Column.of_numbers("a", [2]), Column.of_texts("kind", ["x"]))
    flips = what_if.flips(formula, row, what_if.changed_row(row, "a", 6))
    assert [(flip.index, flip.holds) for flip in flips] == [(1, True), (2, False)]
    assert [flip.index for flip in what_if.flips(formula, row, what_if.changed_row(row, "kind", None))] == [3]


@pytest.mark.parametrize("name", ["a", "b", "c", "day"])
def test_a_step_profile_is_what_changing_the_input_gives(name):
    seen, random = SeenColumn.of(TABLE[name]), np.random.default_rng(0)
    for row in (what_if.row_of(TABLE, index) for index in range(8)):
        profile = what_if.step_profile(EVERY_RULE, row, name, seen.low, seen.high)
        assert np.all(np.diff(profile.predictions) != 0)
        for value in random.uniform(seen.low, seen.high, 15):
            assert profile.predictions[np.searchsorted(profile.edges, value) - 1] == predict_changed(row, name, value)


def test_a_level_profile_is_what_changing_the_category_gives():
    row = what_if.row_of(TABLE, 3)
    profile = what_if.level_profile(EVERY_RULE, row, "kind", TABLE["kind"].levels)
    assert len(profile.levels) == 4
    assert profile.predictions.tolist() == [predict_changed(row, "kind", level) for level in profile.levels]


@pytest.mark.parametrize(("name", "step"), [("a", 0.0173), ("b", 0.0173), ("day", DAY)])
def test_the_nearest_change_changes_the_prediction_and_nothing_nearer_does(name, step):
    for row in (what_if.row_of(TABLE, index) for index in np.flatnonzero(~TABLE[name].blank)[:12]):
        now, value = EVERY_RULE.predict(row)[0], row[name].cell(0)
        changes = what_if.nearest_changes(EVERY_RULE, row, name, SeenColumn.of(TABLE[name]))
        assert changes
        for change in changes:
            assert change.prediction == predict_changed(row, name, change.value) != now
            end = change.value if change.boundary is None else change.boundary
            between = np.arange(value, end, step if change.rising else -step)
            assert all(predict_changed(row, name, nearer) == now for nearer in between)


def test_changes_in_words():
    formula = parse_formula("""y = 0 + 1 if a > 1850 + 2 if a <= 100 + 4 if c - 0.1 * b > 0.2
        + 8 if month(day) is "May" + 1 if kind is "x" + 5 if kind is "y" """)
    row = Table.of(
        Column.of_numbers("a", [1800]),
        Column.of_numbers("b", [0]),
        Column.of_numbers("c", [0.3]),
        Column.of_dates("day", [to_seconds(datetime(2024, 4, 20))]),
        Column.of_texts("kind", ["z"]),
    )
    assert [(c.words(), c.value) for c in nearest(formula, row, "a")] == [("over 1,850", 1851), ("at most 100", 100)]
    assert [c.words() for c in nearest(formula, row, "b")] == ["at least 1"]
    assert [c.words() for c in nearest(formula, row, "day")] == ["on or after 2024-05-01", "on or before 2023-05-31"]
    assert [c.words() for c in nearest(formula, row, "kind")] == ["y", "x"]
    assert nearest(formula, what_if.changed_row(row, "c", None), "b") == ()


def test_the_output_range_knows_that_rules_exclude_each_other():
    formula = parse_formula("y = 0.1 + 5 if a > 3 + 7 if a <= 1 - 2 if a > 2 and b > 0 - 1 if a is blank")
    assert output_range(formula) == OutputRange(-1.9, 7.1, exact=True)
    assert output_range(Formula("y", 4)) == OutputRange(4, 4, exact=True)


def test_the_output_range_is_that_of_trying_everything(monkeypatch):
    rules = tuple(rule for rule in EVERY_RULE.rules if not isinstance(rule.condition, WeightedSum))
    formula = Formula("y", 10, rules)
    days = [np.nan, *(to_seconds(datetime(2024, 3, 10)) + DAY * np.arange(35))]
    cases = product([np.nan, 0, 0.2, 0.45, 0.6, 1], [np.nan, 0, 1], [0, 2], ["red", "blue", "other", ""], days)
    a, b, c, kind, day = zip(*cases, strict=True)
    numbers = map(Column.of_numbers, "abc", (a, b, c))
    everything = Table.of(*numbers, Column.of_texts("kind", kind), Column.of_dates("day", day))
    predictions = formula.predict(everything)
    assert output_range(formula) == OutputRange(predictions.min(), predictions.max(), exact=True)

    monkeypatch.setattr(extremes, "_MOST_CASES", 4)
    for too_hard in (formula, EVERY_RULE):
        limits, predictions = output_range(too_hard), too_hard.predict(everything)
        assert not limits.exact
        assert limits.lowest <= predictions.min() <= predictions.max() <= limits.highest
