"""One line with an amount for every level: when training takes it, and the amounts that it gets."""

import numpy as np
import pytest

from bann_desktop.model.lookups import Lookup
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.table import Column, Table
from bann_desktop.training.fitting.edits import refit
from bann_desktop.training.fitting.level_amounts import expected_gain
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.options import Options, ScaleChoice, Style
from tests.training.tables import drawn, noisy, sized

PRODUCTS = 150


def sales(rows=3000):
    """A table, each row's product, and each product's own effect."""
    random = np.random.default_rng(0)
    products = random.integers(PRODUCTS, size=rows)
    columns = (
        Column.of_texts("Product", [f"P{one}" for one in products]),
        Column.of_numbers("Size", random.random(rows)),
    )
    return Table.of(*columns), products, random.normal(size=PRODUCTS)


def lookups(formula):
    return [rule.lookup for rule in formula.rules if rule.lookup]


@pytest.mark.parametrize("scale", [ADD, PERCENT, ODDS], ids=lambda scale: type(scale).__name__)
def test_products_with_their_own_amounts_get_one_line(scale):
    table, products, own = sales(6000)
    target = drawn(own[products] + 2 * table["Size"].values - 1, scale)
    formula = sized(table, target, Options(style=Style.PLAIN, max_rules=4, scale=ScaleChoice(scale.name)))
    (lookup,) = lookups(formula)
    found = [scale.effect(lookup.amounts[lookup.levels.index(f"P{one}")]) for one in range(PRODUCTS)]
    assert np.corrcoef(found, own)[0, 1] > 0.9
    assert formula.columns == ("Product", "Size")


@pytest.mark.parametrize("dear_products", [0, 3])
def test_it_is_not_taken_where_a_list_or_nothing_would_do(dear_products):
    table, products, _ = sales()
    target = noisy(3.0 * (products < dear_products) + table["Size"].values, 1)
    formula = sized(table, target, Options(style=Style.PLAIN, max_rules=4))
    assert not lookups(formula)
    assert ("Product" in formula.columns) == bool(dear_products)


def test_a_level_is_shrunk_by_its_own_lack_of_rows():
    table, products, own = sales()
    values = own[products] + np.random.default_rng(1).normal(0, 2, table.rows)
    names = [f"P{one}" for one in products] + ["rare"] + ["common"] * 100
    table = Table.of(Column.of_texts("Product", names))
    target = noisy(np.append(values, [2.0] * 101), 0)
    entries = ", ".join(f'"{level}" = 0' for level in table["Product"].levels)
    (lookup,) = lookups(refit(parse_formula(f"y = 0 + depending on Product ({entries})"), table, target))
    amounts = dict(zip(lookup.levels, lookup.amounts, strict=True))
    # With noise of 2 beside effects of 1, a level of n rows keeps n / (n + 4) of its difference.
    assert amounts["rare"] == pytest.approx(2 / 5, abs=0.15)
    assert amounts["common"] == pytest.approx(2 * 100 / 104, abs=0.2)


def test_a_few_huge_levels_among_many_get_no_lists_beside_the_lookup():
    table, products, own = sales()
    target = noisy(own[products] + 20.0 * (products < 4), 0.5)
    formula = sized(table, target, Options(style=Style.PLAIN, max_rules=6, scale=ScaleChoice.ADD))
    assert [bool(rule.lookup) for rule in formula.rules if "Product" in rule.columns] == [True]


def test_it_is_not_taken_only_to_mend_the_rounding_of_the_start():
    table, _, _ = sales()
    rows = Rows(table, noisy(np.full(table.rows, 10.004), 0.001))
    assert expected_gain(Lookup.of(table["Product"], ADD), np.full(table.rows, 10.0), rows) == 0
