"""A slope by doublings, and one line with an amount for every level, through the real widgets."""

import numpy as np
import pandas as pd
import pytest

from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.ui.model_page import rule_list
from bann_desktop.ui.widgets.grid import Grid
from tests.ui.shop import type_formula


@pytest.fixture
def products(user, tmp_path):
    """Trained on the prices of 80 products."""
    random = np.random.default_rng(0)
    product, size = random.integers(80, size=1200), np.exp(random.uniform(0, 6, 1200)).round(1)
    price = 200 + random.normal(0, 30, 80)[product] + 10 * np.log2(size) + random.normal(0, 4, 1200)
    table = pd.DataFrame({"Product": [f"<P{one}>" for one in product], "Size": size, "Price": price.round(1)})
    table.to_csv(tmp_path / "prices.csv", index=False)
    user.open(tmp_path / "prices.csv")
    user.train("Price")
    return user


def test_training_finds_both_and_they_outlast_a_refit_and_saving(products, tmp_path):
    formula = products.document.formula
    looked_up, doubled = formula.rules
    assert (len(looked_up.lookup.levels), doubled.slope.doubles) == (80, True)
    assert doubled.amount == pytest.approx(10, abs=0.3)
    assert products.document.state.refitted().formula == formula
    save_project(products.document.analysis, tmp_path / "prices.bann")
    assert open_project(tmp_path / "prices.bann").state.formula == formula


def test_a_levels_amount_is_changed_on_the_card_and_undone(products):
    before = products.document.formula
    products.tab("Card")
    products.type_in_card("<P7>", "99")
    old, new = (
        dict(zip(one.rules[0].lookup.levels, one.rules[0].amounts, strict=True))
        for one in (before, products.document.formula)
    )
    assert new == old | {"<P7>": 99}
    products.menu("Undo")
    assert products.document.formula == before


def test_every_view_draws_them(products):
    products.tab("In words")
    assert " to +" in products.find(Grid, "Rules").text_at(1, rule_list.AMOUNT)
    for place in range(2):
        products.document.select_rule(place)
        products.settle()
    for title, page in (("Model", products.workspace.model_page), ("Explain", products.workspace.explain_page)):
        products.page(title)
        for _ in products.each_tab(page):
            assert not products.window.grab().isNull()


def test_a_slope_becomes_doublings_by_its_unit_and_is_refitted(opened):
    type_formula(opened, "Sales = 100\n + 1 per Area from 25 to 100")
    opened.tab("In words")
    opened.document.select_rule(0)
    opened.enter("Unit of the slope", "doubling")
    assert str(opened.document.rule).endswith("per doubling of Area from 25 to 100")
    assert opened.document.rule.amount > 20
    opened.enter("From", "0")
    assert "above 0" in opened.workspace.model_page.formula.editor.problem.text
