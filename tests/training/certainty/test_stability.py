import numpy as np

from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from bann_desktop.training.certainty.intervals import RETRAININGS, resamples, rules_found_again
from tests.model.strategies import homes


def test_resamples_differ_and_draw_each_group_whole():
    rows = np.arange(100, 300)
    samples = list(resamples(rows, rows // 4, seed=1))
    assert len({drawn.tobytes() for drawn in samples}) == RETRAININGS
    assert all(
        len(drawn) == 200 and not np.ptp(np.bincount(drawn, minlength=300).reshape(-1, 4), axis=1).any()
        for drawn in samples
    )


def test_a_rule_is_found_again_in_one_on_its_columns_that_moves_the_same_rows_the_same_way():
    retrainings = ["+ 9 if Age > 42", "- 3 if Age <= 38", "- 5 if Age > 40", "+ 5 if Age > 80"]
    formulas = [parse_formula(f"y = 0 {text}") for text in retrainings]
    rules = parse_formula("y = 0 + 5 if Age > 40 + 5 if Floor > 3").rules
    assert rules_found_again(rules, formulas, homes()[0]) == [0.5, 0]


def test_levels_are_found_again_whichever_of_them_is_the_base():
    table = Table.of(Column.of_texts("Rank", ["a", "b", "c"] * 50))
    rules = parse_formula('y = 0 - 40 if Rank is "a" - 25 if Rank is "b"').rules
    retrainings = ['+ 15 if Rank is "b" + 40 if Rank is "c"', '+ 15 if Rank is "a" - 40 if Rank is "c"']
    assert rules_found_again(rules, [parse_formula(f"y = 0 {text}") for text in retrainings], table) == [0.5, 0.5]


def test_a_rule_that_adds_the_same_to_every_row_is_not_found_again_by_rounding_noise():
    table = Table.of(Column.of_numbers("Age", np.arange(150)))
    formula = parse_formula("y = 0 + 0.1 if Age >= 0")
    assert rules_found_again(formula.rules, [formula], table) == [0]
